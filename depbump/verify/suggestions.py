"""Turns what a compiler suggests into edits. They are only likely, so a passing run has to confirm them."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from depbump.api.checking import Diagnostic
from depbump.records.findings import Edit, Site
from depbump.system.files import Files
from depbump.verify.lines import follow

SUGGESTED = "Take what the check itself suggests."


def suggested(diagnostics: list[Diagnostic], tried: Files, code: Files) -> Iterator[Edit]:
    """Yield the edits to `code` that these diagnostics of the tried code suggest."""
    for diagnostic in diagnostics:
        moved = [one for edit in diagnostic.edits if (one := _moved(edit, tried, code))]
        yield from moved if len(moved) == len(diagnostic.edits) else []


def guesses(edits: Iterable[Edit]) -> set[Edit]:
    """Return the edits that put in a name with other letters. That it compiles does not confirm one."""

    def is_guess(old: str, words: list[str]) -> bool:
        is_name = words[1:] == [] or words[-1] == old  # the old one may stay as its alias
        return is_name and words[0].isidentifier() and _letters(words[0]) != _letters(old)

    return {one for one in edits if one.old.isidentifier() and is_guess(one.old, one.new.split(" "))}


def _letters(name: str) -> str:
    return name.replace("_", "").lower()


def _moved(edit: Edit, tried: Files, code: Files) -> Edit | None:
    """Return the edit at its place in `code`, where other edits have not been made."""
    for site in follow([Site(edit.path, edit.line)], tried, code).values():
        was, now = (
            "".join(files.text(edit.path).split("\n")[number - 1 : number])
            for files, number in ((tried, edit.line), (code, site.line))
        )
        if was[: edit.column + len(edit.old)] == now[: edit.column + len(edit.old)]:
            return replace(edit, line=site.line)
        if now.endswith(was[edit.column :]):
            return replace(edit, line=site.line, column=edit.column + len(now) - len(was))
        if edit.old and was.count(edit.old) == now.count(edit.old) == 1:
            return replace(edit, line=site.line, column=now.index(edit.old))
    return None
