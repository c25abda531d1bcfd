"""Reads the repo's source for what a recorder cannot know: its imports, and the statement of each line."""

import contextlib
from collections.abc import Iterator

from tree_sitter import Node

from depbump.records.errors import Unreadable
from depbump.system.files import Files

from ...common import syntax

_CONDITIONAL = frozenset(
    "conditional_expression boolean_operator lambda list_comprehension set_comprehension"
    " dictionary_comprehension generator_expression".split()
)
_GUARDS = frozenset("if_statement try_statement with_statement match_statement".split())


def _above(node: Node) -> Iterator[Node]:
    while node.parent:
        yield (node := node.parent)


def plain_imports(files: Files, path: str) -> Iterator[tuple[str, str, int]]:
    """Yield the module, a statement and the line of each name that the file imports with no condition."""
    with contextlib.suppress(Unreadable):
        root = syntax.parse("python", files.text(path))
        found = syntax.captures("python", "[(import_statement) (import_from_statement)] @import", root)
        for node in found.get("import", []):
            source = syntax.child(node, "module_name")
            if any(parent.type in _GUARDS for parent in _above(node)) or syntax.text(source).startswith("."):
                continue
            for named in node.children_by_field_name("name"):
                name = syntax.text(syntax.child(named, "name") or named)
                statement = f"from {syntax.text(source)} import {name}" if source else f"import {name}"
                yield syntax.text(source) or name, statement, syntax.line(named)


class WatchedFile:
    """Tells from the interpreter's line events whether a line ran."""

    def __init__(self, text: str) -> None:
        self._root = syntax.parse("python", text)
        self._rows = text.encode().split(b"\n")

    def stand_ins(self, line: int) -> range:
        """Return the lines whose events show that this one ran. Part of a long statement may get none."""
        node, first = self._first_token(line), line
        for parent in [node, *_above(node)] if node else []:
            if parent.type in _CONDITIONAL and syntax.line(parent) < line:
                break
            if parent.parent is None or parent.parent.type in ("block", "module"):
                first = syntax.line(parent)
                break
            if parent.type.endswith("_clause") and parent.type not in ("with_clause", "for_in_clause"):
                first = syntax.line(parent)
                break
        return range(first, line + 1)

    def scopes(self, line: int) -> set[str]:
        """Return the names of the functions whose bodies start on this line. Defining one does not run it."""
        node = self._first_token(line)
        around = [node, *_above(node)] if node else []
        statement = next(
            (one for one in around if one.parent and one.parent.type in ("block", "module")), None
        )
        names = set()
        for one in syntax.walk(statement) if statement else []:
            if syntax.line(one) > line:
                break
            body = syntax.child(one, "body")
            if one.type in ("lambda", "function_definition") and body and syntax.line(body) == line:
                names.add(syntax.text(syntax.child(one, "name")) or "<lambda>")
        return names

    def _first_token(self, line: int) -> Node | None:
        if not 0 < line <= len(self._rows):
            return None
        row = self._rows[line - 1]
        column = len(row) - len(row.lstrip())
        return self._root.descendant_for_point_range((line - 1, column), (line - 1, column + 1))
