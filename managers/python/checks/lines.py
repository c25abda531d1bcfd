"""Reads the repo's source for what a recorder cannot know: its imports, and the statement of each line."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from depbump.records.errors import Unreadable
from depbump.system.files import Files

from ...common import syntax

_CONDITIONAL = frozenset(
    "conditional_expression boolean_operator lambda list_comprehension set_comprehension"
    " dictionary_comprehension generator_expression".split()
)
_SCOPES = {"function_definition": "", "lambda": "<lambda>", "generator_expression": "<genexpr>"}
_GUARD = re.compile(r"(?i)version|hasattr|_v?\d+\b|(Import|ModuleNotFound|Attribute|Type)Error")
_CATCHES_ALL = re.compile(r"except *:|(except|[\w.]*suppress)\b[^:]*\b(Base)?Exception\b")
_DEFINITION = re.compile(r"(?m)^(?:@|def |class |async def )")
_GUARDS = frozenset("if_statement try_statement with_statement match_statement".split())


def _above(node: Node) -> Iterator[Node]:
    while node.parent:
        yield (node := node.parent)


def _within_line(node: Node) -> Iterator[Node]:
    """Yield the nodes around this one, up to the first that starts on an earlier line."""
    for parent in _above(node):
        if syntax.line(parent) < syntax.line(node):
            return
        yield parent


def _is_below(node: Node | None, statement: Node) -> bool:
    """Return whether a node is in the body of a statement, and not in its header."""
    body = syntax.child(statement, "body")
    return bool(node and body and node.start_byte >= body.start_byte)


def _may_be_passed_over(node: Node) -> bool:
    parent = node.parent
    if parent is None:
        return False
    if parent.type == "boolean_operator":  # an assertion that holds has run both sides of `and`
        is_asserted = parent.parent and parent.parent.type == "assert_statement"
        return node == syntax.child(parent, "right") and not (
            is_asserted and parent.children[1].type == "and"
        )
    is_inline_body = (
        node.type == "block" and node.prev_sibling and syntax.line(node.prev_sibling) == syntax.line(node)
    )
    return parent.type in _CONDITIONAL or bool(is_inline_body)


_imports: dict[int, list[tuple[str, str, int]]] = {}
"""By the hash of a file's text, as every trial asks again."""


def is_of_build(path: str, module: str) -> bool:
    """Return whether a build supplies the import. From 3.12 on, a new environment has no setuptools."""
    is_supplied = module.partition(".")[0] in ("setuptools", "distutils", "pkg_resources")
    return is_supplied and path.rpartition("/")[2] == "setup.py"


def plain_imports(files: Files, path: str) -> list[tuple[str, str, int]]:
    """Return the module, a statement and the line of each name that the file imports with no condition."""
    try:
        text = files.text(path)
    except Unreadable:
        return []
    if (key := hash(text)) not in _imports:
        _imports[key] = list(_plain_imports(text))
    return _imports[key]


def _plain_imports(text: str) -> Iterator[tuple[str, str, int]]:
    rest = _DEFINITION.search(text, max(text.rfind("import"), 0))  # most of a file follows its last import
    root = syntax.parse("python", text[: rest.start()] if rest else text)
    root = syntax.parse("python", text) if rest and root.has_error else root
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
        node, first = None if self.is_branching(line) else self._first_token(line), line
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

    def is_guarded(self, line: int) -> bool:
        """Return whether a test of a version or name, or a handler for a missing name, is around the line."""
        token = self._first_token(line)
        tests: list[Node | None] = []
        for node in [*_above(token), *self._nodes_on(line)] if token else []:
            if node.type == "try_statement":
                tests += [one.children[1] for one in node.children if one.type == "except_clause"]
            elif node.type == "conditional_expression":
                tests.append(node.named_children[1])
            elif node.type in ("if_statement", "elif_clause"):
                tests.append(syntax.child(node, "condition"))
        return any(_GUARD.search(syntax.text(test)) for test in tests)

    def is_branching(self, line: int) -> bool:
        """Return whether this line can be reached without running a call or attribute that stands on it."""
        return any(
            node.type in ("call", "attribute") and any(map(_may_be_passed_over, [node, *_within_line(node)]))
            for node in self._nodes_on(line)
        )

    def may_run_in_part(self, line: int) -> bool:
        """Return whether each call on the line must be seen to start, as an error may cut it short.

        pytest adds calls to an `assert` that run only if it fails, and `with` has one for a clean exit.
        """
        token = self._first_token(line)
        statement = (
            next((one for one in _above(token) if one.type.endswith("_statement")), None) if token else None
        )
        is_header = statement and statement.type == "with_statement" and not _is_below(token, statement)
        return self.is_branching(line) or not (
            is_header or (statement and statement.type == "assert_statement")
        )

    def catches_all(self, line: int) -> bool:
        """Return whether a handler for any error is around the line."""
        token = self._first_token(line)
        blocks = [one for one in _above(token) if one.type == "block" and one.parent] if token else []
        parts = (part for one in blocks if one.parent for part in one.parent.children)
        heads = (syntax.text(one).partition("\n")[0] for one in parts if one.type.endswith("_clause"))
        return any(map(_CATCHES_ALL.match, heads))

    def scopes(self, line: int) -> set[str]:
        """Return the names of the functions whose bodies start on this line. Defining one does not run it."""
        names = set()
        for node in self._nodes_on(line):
            body = syntax.child(node, "body")
            if body and syntax.line(body) == line and node.type in _SCOPES:
                names.add(_SCOPES[node.type] or syntax.text(syntax.child(node, "name")))
        return names

    def _nodes_on(self, line: int) -> Iterator[Node]:
        """Yield the nodes that start on the line."""
        stack = [self._root]
        while stack:
            node = stack.pop()
            if syntax.line(node) == line:
                yield node
            stack += [one for one in node.children if one.start_point[0] < line <= one.end_point[0] + 1]

    def _first_token(self, line: int) -> Node | None:
        if not 0 < line <= len(self._rows):
            return None
        row = self._rows[line - 1]
        column = len(row) - len(row.lstrip())
        return self._root.descendant_for_point_range((line - 1, column), (line - 1, column + 1))
