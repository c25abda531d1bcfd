"""Parses a package's file without its blocks, and each block when it is first run.

Most functions of a package are never reached. Indentation shows where a block ends, and the parse checks it.
"""

import re
from functools import cache

from tree_sitter import Node, Range

from ...common.syntax import parse_ranges

SHORTEST, LONG = 120, 3000
"""Bytes of a block that is worth leaving out, and of code that is worth searching for such blocks."""
_OPENS = re.compile(rb"\{\n(?:(?<=\) \{\n)|(?<=\)\{\n)|(?<==> \{\n))")
_HEAD = re.compile(rb"([ \t]*+)(?![*/]|switch\b|(?:export |default )*class\b)")
_SKIPPED = "statement_block", "comment", "string_fragment", "template_string"


class Outline:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self._gaps: dict[int, Range] = {}
        """What is left out, by where its opening brace stands."""
        self._blocks: dict[int, Node] = {}

    def statements(self, block: Node) -> list[Node]:
        if (start := block.start_byte) not in self._gaps:
            return block.named_children
        if start not in self._blocks:
            self._blocks[start] = self.parse(self._gaps[start])
        return self._blocks[start].named_children

    def whole(self) -> Node:
        return self.parse(Range((0, 0), self._point(0, 0, len(self.data)), 0, len(self.data)))

    def parse(self, span: Range) -> Node:
        if gaps := self._find(span) if span.end_byte - span.start_byte > LONG else []:
            starts = [(span.start_point, span.start_byte), *((gap.end_point, gap.end_byte) for gap in gaps)]
            ends = [*((gap.start_point, gap.start_byte) for gap in gaps), (span.end_point, span.end_byte)]
            kept = [
                Range(start[0], end[0], start[1], end[1]) for start, end in zip(starts, ends, strict=True)
            ]
            root = parse_ranges("javascript", self.data, kept)
            if not root.has_error and all(_is_block(root, gap) for gap in gaps):
                self._gaps.update({gap.start_byte - 1: gap for gap in gaps})
                return root
        return parse_ranges("javascript", self.data, [span])

    def _find(self, span: Range) -> list[Range]:
        data, gaps = self.data, []
        at, counted, row = span.start_byte, span.start_byte, span.start_point[0]
        while opening := _OPENS.search(data, at, span.end_byte):
            at = opening.start() + 1
            head = _HEAD.match(data, data.rfind(b"\n", 0, at) + 1)
            if not head or len(head[1]) > 24:
                continue
            outdent = _outdent(head[1]).search(data, at, span.end_byte)
            if outdent and outdent[1] and (end := outdent.end() - 1) - at > SHORTEST:
                first = self._point(row, counted, at)
                last = self._point(first[0], at, end)
                gaps.append(Range(first, last, at, end))
                at, counted, row = end, end, last[0]
        return gaps

    def _point(self, row: int, since: int, at: int) -> tuple[int, int]:
        return row + self.data.count(b"\n", since, at), at - self.data.rfind(b"\n", 0, at) - 1


@cache
def _outdent(indent: bytes) -> re.Pattern[bytes]:
    """Return a pattern for the next line that is indented no further, and its closing brace."""
    return re.compile(rb"\n(?!%b[ \t]|[ \t]*+\n)(%b\})?" % (indent, indent))


def _is_block(root: Node, gap: Range) -> bool:
    around = root.descendant_for_byte_range(gap.start_byte - 1, gap.end_byte + 1)
    return around is not None and around.type in _SKIPPED
