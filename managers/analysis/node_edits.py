"""Makes edits at the nodes of a tree-sitter tree, and leaves the text around them as it is."""

import re
from collections.abc import Sequence
from itertools import pairwise

from tree_sitter import Node

from depbump.records.findings import Edit

from ..common.positions import Lines
from ..common.syntax import text

Template = Sequence[str | Node]
"""New code: text, and the old nodes that it keeps."""
_INERT = re.compile(r"(?!.*\.[A-Z])(?:[\w.&*\s-]|\"[^\"]*\")*")
"""An argument that has no effect, and no edit of its own."""


class NodeEditor:
    def __init__(self, path: str, source: str) -> None:
        self.path, self.lines = path, Lines(source)

    def start(self, node: Node) -> int:
        return self._offset(*node.start_point)

    def end(self, node: Node) -> int:
        return self._offset(*node.end_point)

    def _offset(self, row: int, column: int) -> int:
        """Turn a row and a column in bytes into an offset in characters."""
        start = self.lines.starts[row]
        return start + len(self.lines.text[start : start + column].encode()[:column].decode(errors="replace"))

    def between(self, start: int, end: int, new: str) -> Edit:
        return self.lines.edit(self.path, start, end, new)

    def replace(self, node: Node, new: str) -> Edit:
        return self.between(self.start(node), self.end(node), new)

    def append(self, node: Node, new: str) -> Edit:
        return self.between(self.end(node), self.end(node), new)

    def indent(self, node: Node) -> str:
        """Return the blanks that the node's line starts with."""
        before = self.lines.text[self.lines.starts[node.start_point[0]] : self.start(node)]
        return before[: len(before) - len(before.lstrip())]

    def rewrite(self, call: Node, arguments: Sequence[Node], template: Template) -> list[Edit]:
        """Return the edits that turn a call into the template, or none if they would move an effect."""
        kept = [part for part in template if isinstance(part, Node)]
        is_in_order = all(one.end_byte <= other.start_byte for one, other in pairwise(kept))
        displaced = [one for one in arguments if not is_in_order or one not in kept]
        if not all(_INERT.fullmatch(text(one)) for one in displaced):
            return []
        edits, start, new = [], self.start(call), ""
        for part in template:
            if isinstance(part, str) or part in displaced:
                new += part if isinstance(part, str) else text(part)
            else:
                edits.append(self.between(start, self.start(part), new))
                start, new = self.end(part), ""
        edits.append(self.between(start, self.end(call), new))
        # A call that is laid out over several lines keeps its layout wherever only that would differ.
        return [edit for edit in edits if _bare(edit.old) != _bare(edit.new)]


def call_template(callee: Template, arguments: Template) -> Template:
    """Return the template of a call with these arguments."""
    separated = [part for argument in arguments for part in (", ", argument)]
    return [*callee, "(", *separated[1:], ")"]


def _bare(code: str) -> str:
    return "".join(code.split()).replace(",)", ")")
