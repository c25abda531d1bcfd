"""Turns offsets in a file's text into lines and columns."""

import re
from bisect import bisect

from depbump.records.findings import Edit


class Lines:
    """The lines of one text. Lines count from 1, and columns and offsets from 0."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.starts = [0, *(found.end() for found in re.finditer("\n", text))]

    def line(self, offset: int) -> int:
        """Return the line that holds an offset."""
        return bisect(self.starts, offset)

    def column(self, offset: int) -> int:
        """Return how far an offset is from the start of its line."""
        return offset - self.starts[self.line(offset) - 1]

    def offset(self, line: int, column: int = 0) -> int:
        """Return the offset of a line and column."""
        return self.starts[line - 1] + column

    def edit(self, path: str, start: int, end: int, new: str) -> Edit:
        """Return the edit that puts `new` in place of the text between two offsets."""
        return Edit(path, self.line(start), self.column(start), self.text[start:end], new)
