"""Finds the imports of a JavaScript or TypeScript file that always run."""

import contextlib
import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from depbump.records.errors import Unreadable
from depbump.system.files import Files

from ...common import syntax

SOURCE = re.compile(r"(?<!\.d)(?<!\.min)\.[cm]?[jt]sx?$")
_IMPORTS = """
(import_statement source: (string)) @static
(export_statement source: (string)) @static
(call_expression function: (identifier) @name arguments: (arguments . (string) .)
  (#eq? @name "require")) @call
"""
_UNCONDITIONAL = frozenset(
    "program expression_statement lexical_declaration variable_declaration variable_declarator"
    " member_expression call_expression assignment_expression".split()
)


class Import(NamedTuple):
    specifier: str
    is_static: bool
    names: tuple[str, ...]
    """The exports that a static import needs."""
    lines: range


def plain_imports(files: Files, path: str) -> Iterator[Import]:
    """Yield the static imports other than those of types, and each `require` that no condition guards."""
    grammar = "typescript.typescript" if path.endswith("ts") else "typescript.tsx"
    with contextlib.suppress(Unreadable):
        found = syntax.captures(grammar, _IMPORTS, syntax.parse(grammar, files.text(path)))
        for node in found.get("static", []):
            if not any(child.type == "type" for child in node.children):
                specifier = syntax.text(syntax.child(node, "source"))[1:-1]
                yield Import(specifier, True, tuple(sorted(_names(node))), _lines(node))
        for node in filter(_always_runs, found.get("call", [])):
            specifier = syntax.text(syntax.child(node, "arguments")).strip("() \n")[1:-1]
            yield Import(specifier, False, (), _lines(node))


def _lines(node: Node) -> range:
    return range(syntax.line(node), node.end_point[0] + 2)


def _names(statement: Node) -> Iterator[str]:
    for node in syntax.walk(statement):
        if node.type in ("import_specifier", "export_specifier"):
            yield syntax.text(syntax.child(node, "name"))
        elif node.type == "import_clause" and node.children[0].type == "identifier":
            yield "default"


def _always_runs(node: Node) -> bool:
    while node.parent:
        node = node.parent
        if node.type not in _UNCONDITIONAL:
            return False
    return True
