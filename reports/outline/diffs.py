"""Turns edits, and the two versions of a definition, into the lines of a diff."""

import difflib
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from depbump.records.evidence import QuotedChange
from depbump.records.findings import Edit, Finding
from depbump.records.wording import count
from depbump.system.secrets import shown

from .grouping import grouped

LONGEST_LINE, MOST_LINES = 300, 80


class Diff(NamedTuple):
    caption: str
    lines: list[str]
    """Each starts with `-`, `+`, a space, or `@@` where lines are left out."""


def of_edits(finding: Finding, read_lines: Callable[[str], list[str]], *, is_made: bool) -> Iterator[Diff]:
    """Yield one diff an edited line: of the whole line, or of just the edit if the file has moved on."""
    planned = {(site.path, site.line): site.code for site in finding.sites}
    for same in grouped(sorted(finding.edits or finding.likely_edits), lambda edit: (edit.path, edit.line)):
        path, line = same[0].path, same[0].line
        height = 1 + max((edit.new if is_made else edit.old).count("\n") for edit in same)
        now = "\n".join(read_lines(path)[line - 1 : line - 1 + height])
        before = _undone(now, same) if is_made else now
        is_in_place = all(before.startswith(edit.old, edit.column) for edit in same)
        if before and is_in_place and before.strip().startswith(planned.get((path, line), "")):
            after = before
            for edit in reversed(same):
                after = after[: edit.column] + edit.new + after[edit.column + len(edit.old) :]
        else:
            before, after = " … ".join(edit.old for edit in same), " … ".join(edit.new for edit in same)
        yield Diff(f"{path}:{line}", between(shown(before), shown(after), context=0))


def _undone(text: str, edits: list[Edit]) -> str:
    """Return the text as it was before these edits, or nothing if it does not hold them."""
    for edit in edits:
        if not text.startswith(edit.new, edit.column):
            return ""
        text = text[: edit.column] + edit.old + text[edit.column + len(edit.new) :]
    return text


def of_definition(change: QuotedChange) -> Diff:
    """Return how one of the package's definitions differs between the two versions."""
    old, new = change.old, change.new
    fate = "changed" if old and new else "is only in the old version" if old else "is only in the new version"
    places = " → ".join(side.source for side in (old, new) if side)
    lines = between(old.text if old else "", new.text if new else "")
    if hidden := len(lines[MOST_LINES:]):
        lines[MOST_LINES:] = [f"@@ … and {count(hidden, 'more line')}"]
    return Diff(f"`{change.name}` {fate} ({places})", lines)


def between(old: str, new: str, context: int = 3) -> list[str]:
    """Return the differences of two texts."""
    lines = difflib.unified_diff(_split(old), _split(new), n=context, lineterm="")
    body = islice(lines, 3, None)  # after the names of two files, and the first hunk's numbers
    return ["@@" if line.startswith("@@") else line[:LONGEST_LINE] for line in body]


def _split(text: str) -> Sequence[str]:
    return text.expandtabs(4).split("\n") if text else []
