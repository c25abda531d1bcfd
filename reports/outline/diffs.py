"""Turns edits, and the two versions of a definition, into the lines of a diff."""

import difflib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from depbump.records.findings import Edit

from .grouping import grouped

LONGEST_LINE = 300


class Diff(NamedTuple):
    caption: str
    lines: list[str]
    """Each starts with `-`, `+`, a space, or `@@` where lines are left out."""


def of_edits(edits: Iterable[Edit], read_lines: Callable[[str], list[str]]) -> Iterator[Diff]:
    """Yield one diff an edited line: of the whole line, or of just the edit if the file has moved on."""
    for same in grouped(sorted(edits), lambda edit: (edit.path, edit.line)):
        first = same[0]
        height = 1 + max(edit.old.count("\n") for edit in same)
        before = "\n".join(read_lines(first.path)[first.line - 1 : first.line - 1 + height])
        if before and all(before.startswith(edit.old, edit.column) for edit in same):
            after = before
            for edit in reversed(same):
                after = after[: edit.column] + edit.new + after[edit.column + len(edit.old) :]
        else:
            before, after = " … ".join(edit.old for edit in same), " … ".join(edit.new for edit in same)
        yield Diff(f"{first.path}:{first.line}", between(before, after, context=0))


def between(old: str, new: str, context: int = 3) -> list[str]:
    """Return the differences of two texts."""
    _, _, _, *lines = [*difflib.unified_diff(_split(old), _split(new), n=context, lineterm=""), "", "", ""]
    return ["@@" if line.startswith("@@") else line[:LONGEST_LINE] for line in lines if line]


def _split(text: str) -> Sequence[str]:
    return text.expandtabs(4).split("\n") if text else []
