"""The changes to the code behind a repo's uses, cut out of both versions for a model to read."""

import re
from textwrap import dedent

from msgspec import Struct

from depbump.ai.file_tools import LONGEST_LINE, clipped
from depbump.ai.package_files import COMPILED, MOST_COMPARED, TEST, ArchiveFolder, PackageMove, unified
from depbump.records.analysis import BodyDiff, ChangedDefinition, Excerpt
from depbump.system.cache import Cache

_COMMENTARY = re.compile(
    r"""(?:\A|(?<=:\n))[ \t]*r?(\"\"\"|''')(?s:.*?)\1[ \t]*$"""
    r"|^[ \t]*/\*(?s:(?>(?:(?!\*/).)*))\*/[ \t]*$|^[ \t]*(?:#(?: .*)?|//.*)$",
    re.MULTILINE,
)
"""Docstrings, and comments on lines of their own. They are most of a typical diff, and change no result."""
_NOT_CODE = re.compile(
    r"(?i:\.(md|rst|map)$)|^\.\w+/|(^|/)(license|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGE"
    r"|README)[A-Z]*(\.txt)?$"
)


class Hunk(Struct, frozen=True):
    """How one definition changed."""

    name: str
    path: str
    depth: int
    """0 if the repo names the definition, 1 if such a one refers to it, and so on."""
    diff: str

    def __str__(self) -> str:
        return f"=== {self.name} in @diff/{self.path}\n{self.diff}"


class ChangedCode(Struct):
    """What a model has to read of one move."""

    hunks: list[Hunk] = []
    """The short ones, and those near to the repo's uses, come first."""
    files: list[str] = []
    """All the package's files that changed."""
    is_readable: bool = True
    """False if compiled or minified code changed, which no model can vouch for."""

    def code_files(self, with_tests: bool) -> list[str]:
        """Return the changed files of code and data, those that only declare types last."""
        names = (
            name
            for name in self.files
            if not _NOT_CODE.search(name) and (with_tests or not TEST.search(name))
        )
        return sorted(names, key=lambda name: bool(re.search(r"\.(pyi|d\.[cm]?ts)$", name)))


def changed_code(cache: Cache, move: PackageMove, bodies: list[BodyDiff]) -> ChangedCode:
    """Return the changes behind these uses. Raises `DepbumpError` if an archive cannot be had."""
    nearest: dict[str, ChangedDefinition] = {}
    for change in sorted((one for body in bodies for one in body.changed), key=lambda one: one.depth):
        nearest.setdefault(change.name, change)
    key = move.diff.old.archive.key, move.diff.new.archive.key, nearest
    try:
        return cache.remember("changes", key, ChangedCode, lambda: _compare(move, list(nearest.values())))
    finally:
        move.diff.close()


def _compare(move: PackageMove, changes: list[ChangedDefinition]) -> ChangedCode:
    old, new = move.diff.old, move.diff.new
    old.archive.prefetch({change.old.path for change in changes if change.old})
    new.archive.prefetch({change.new.path for change in changes if change.new})
    hunks: dict[str, Hunk] = {}
    is_readable = not any(map(COMPILED.search, move.diff.names))
    for change in changes:
        path = next((place.path for place in (change.new, change.old) if place), "")
        before, after = _code(old, change.old), _code(new, change.new)
        rows = unified(before[:MOST_COMPARED], after[:MOST_COMPARED], path, context=2)
        is_whole = max(len(before), len(after)) <= MOST_COMPARED and all(
            len(row) < LONGEST_LINE for row in rows
        )
        is_readable &= is_whole
        if diff := "\n".join(clipped(row, LONGEST_LINE if is_whole else 200) for row in rows):
            hunks.setdefault(diff, Hunk(change.name, path, change.depth, diff))
    # A short change is the likelier to be read, and one that is near the use the likelier to matter.
    ranked = sorted(hunks.values(), key=lambda one: len(one.diff) << min(one.depth, 4))
    return ChangedCode(ranked, list(move.diff.names), is_readable)


def _code(folder: ArchiveFolder, excerpt: Excerpt | None) -> list[tuple[int, str]]:
    """Return an excerpt's lines of code with their numbers, without its commentary and its indent."""
    if not excerpt:
        return []
    rows = folder.text_or_nothing(excerpt.path).split("\n")[excerpt.first_line - 1 : excerpt.last_line]
    code = dedent(_COMMENTARY.sub(lambda found: "\n" * found[0].count("\n"), "\n".join(rows)))
    return [
        (number, row.rstrip())
        for number, row in enumerate(code.split("\n"), excerpt.first_line)
        if row.strip()
    ]
