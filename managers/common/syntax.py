"""The tree-sitter plumbing that the languages share."""

import functools
from collections.abc import Iterator
from importlib import import_module

from tree_sitter import Language, Node, Parser, Query, QueryCursor, Range

from depbump.records.errors import Unreadable

LARGEST = 8 << 20
MOST_OPEN = 20_000


@functools.cache
def language(grammar: str) -> Language:
    """Return a grammar: "go" for tree-sitter-go, or "typescript.tsx" for one of a package's several."""
    package, _, dialect = grammar.partition(".")
    load = getattr(import_module(f"tree_sitter_{package}"), f"language_{dialect}" if dialect else "language")
    return Language(load())


def parse(grammar: str, source: str) -> Node:
    check_size(source)
    return Parser(language(grammar)).parse(source.encode()).root_node


def parse_ranges(grammar: str, data: bytes, ranges: list[Range]) -> Node:
    """Parse only these ranges, keeping their positions. Call `check_size` first."""
    return Parser(language(grammar), included_ranges=ranges).parse(data).root_node


def check_size(source: str) -> None:
    """Raise `Unreadable` for a file on which the parser would take gigabytes or minutes."""
    if len(source) > LARGEST:
        raise Unreadable("A source file", f"is over the limit of {LARGEST >> 20} MB")
    if len(source) > MOST_OPEN and sum(map(source.count, "([{")) - sum(map(source.count, ")]}")) > MOST_OPEN:
        raise Unreadable("A source file", f"leaves over {MOST_OPEN:,} brackets open")


@functools.cache
def _query(grammar: str, pattern: str) -> Query:
    return Query(language(grammar), pattern)


def captures(grammar: str, pattern: str, node: Node) -> dict[str, list[Node]]:
    return QueryCursor(_query(grammar, pattern)).captures(node)


def text(node: Node | None) -> str:
    return (node.text or b"").decode("utf-8", "replace") if node else ""


def line(node: Node) -> int:
    return node.start_point[0] + 1


def child(node: Node, field: str) -> Node | None:
    return node.child_by_field_name(field)


def walk(node: Node) -> Iterator[Node]:
    """Yield the node and all below it, in source order and at any depth."""
    stack = [node]
    while stack:
        yield (current := stack.pop())
        stack.extend(reversed(current.children))
