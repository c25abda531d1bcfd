"""Checks that what a model cites is really there."""

import re
from typing import Literal

from msgspec import Struct

from depbump.ai.brief import ALL_CHANGES, CHANGES, NOTES, RELATED, TESTS, Brief
from depbump.ai.errors import RejectedClaim
from depbump.ai.file_tools import find_quote, squeezed
from depbump.ai.package_files import PackageMove
from depbump.ai.privacy import Tracked

ABSENT = "@absent"
"""The source of a claim that a text stands nowhere in the repo."""
LONGEST_QUOTE = 400
_NOT_THERE = "The quote is not in that source. Copy a line or more of it exactly."


class Citation(Struct, kw_only=True):
    """A quote that code has found where the model said."""

    kind: Literal["repo", "package", "notes"]
    place: str
    """As a reader would look it up."""
    quote: str
    version: str | None = None
    """For the notes, the release that says it."""
    path: str = ""
    """For the upgraded package's own code, the file."""


def check_line(files: Tracked, path: str, line: int, code: str) -> None:
    """Raise `RejectedClaim` unless this line of the repo holds this code."""
    rows, wanted = files.lines(path), squeezed(code)
    if not 0 < line <= len(rows):
        raise RejectedClaim(f"There is no line {line} of {path[:100]} that you may read.")
    row = squeezed(rows[line - 1])
    if wanted not in row or len(wanted) < max(1, min(len(row), 6)):
        raise RejectedClaim(f"Line {line} does not hold that code. Read it again.")


def check_quote(brief: Brief, source: str, quote: str) -> Citation:
    """Return where a quote stands, or raise `RejectedClaim`."""
    case, shown = brief.case, squeezed(quote)[:LONGEST_QUOTE]
    if source == ABSENT:
        if hit := next(brief.tools.hits(quote), None):
            raise RejectedClaim(f"The repo has that text, at {hit.partition('|')[0]}.")
        return Citation(kind="repo", place="the repo", quote=shown)
    if source in (NOTES, RELATED):
        for note in *case.notes, *case.found_notes:
            if find_quote(quote, note.line(len(note.entry.text))):
                return Citation(kind="notes", place=note.entry.source, quote=shown, version=note.version)
        raise RejectedClaim(_NOT_THERE)
    if source == TESTS:
        _line_of(quote, brief.tools.text(source))
        return Citation(kind="package", place=f"the tests of {case.row.name} {case.row.target}", quote=shown)
    if source in (ALL_CHANGES, CHANGES):
        parts = (part.partition("\n") for part in re.split(r"(?m)^=== ", case.whole_diff or ""))
        source = next((name for name, _, diff in parts if find_quote(quote, diff)), CHANGES)
    if source == CHANGES or source.startswith("@diff/"):
        for hunk in case.code.hunks:
            if find_quote(quote, hunk.diff):
                return _in_package(case.move, hunk.path, quote, is_own=True)
    for move in case.move, *case.other_moves:
        prefix = case.prefix_of(move)
        if inside := re.fullmatch(rf"{re.escape(prefix)}(old|new|diff)/(.+)", source):
            sides = ("diff", "new", "old") if inside[1] == "diff" else (inside[1],)
            texts = (brief.tools.text(f"{prefix}{side}/{inside[2]}") for side in sides)
            if not any(find_quote(quote, text) for text in texts):
                raise RejectedClaim(_NOT_THERE)
            return _in_package(move, inside[2], quote, is_own=move is case.move)
    if source not in brief.files:
        raise RejectedClaim(_NOT_THERE if source == CHANGES else f"{source[:100]} is not a source to cite.")
    return Citation(kind="repo", place=f"{source}:{_line_of(quote, brief.tools.text(source))}", quote=shown)


def without_marks(quote: str) -> str:
    """Return a quote from a diff without the signs that start its lines."""
    return re.sub(r"(?m)^[-+]", "", quote)


def _line_of(quote: str, text: str) -> int:
    if not (line := find_quote(quote, text)):
        raise RejectedClaim(_NOT_THERE)
    return line


def _in_package(move: PackageMove, path: str, quote: str, is_own: bool) -> Citation:
    """Cite the new version's line, or else the old one's, or else the file."""
    sides = move.diff.new, move.diff.old
    lines = ((side, find_quote(without_marks(quote), side.text_or_nothing(path))) for side in sides)
    side, line = next((pair for pair in lines if pair[1]), (sides[0], 0))
    place = side.archive.cite(path, line or 0)
    return Citation(
        kind="package", place=place, quote=quote.strip()[:LONGEST_QUOTE], path=path if is_own else ""
    )
