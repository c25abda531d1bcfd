"""Finds the uses that are protected by a test for the name, a version check, or an optional import."""

import re

from tree_sitter import Node

from ....common.syntax import text
from ..source import FUNCTIONS, field, parts
from .references import Reference
from .scopes import enclosing

Placed = list[tuple[Node, Reference]]
_CHOICES = frozenset(("if_statement", "ternary_expression"))
_TRY = frozenset(("try_statement",)) | FUNCTIONS


def mark(placed: Placed, has_catch: bool) -> None:
    for node, reference in placed:
        if reference.step == "import" and has_catch and _is_optional_load(node):
            reference.guard = "fallback"
        elif reference.step == "member" and "tested" in reference.fates:
            _mark_tested(node, reference, placed)
        elif reference.step == "member" and re.fullmatch("(?i)version|major", reference.name):
            choice = enclosing(node, _CHOICES)
            if choice and _within(node, field(choice, "condition")):
                _cover(placed, choice.start_byte, _reach(choice))


def _is_optional_load(specifier: Node) -> bool:
    """Return whether a `try` holds nothing but this load, and goes on if it fails.

    Every `catch` takes all errors, so one around other work is no sign that the code expects this one.
    """
    attempt = enclosing(specifier, _TRY)
    body, handler = field(attempt, "body"), field(attempt, "handler")
    if not handler or not _within(specifier, body) or re.search(r"\bthrow\b|process\.exit", text(handler)):
        return False
    return all(re.search(r"\b(require|import)\b|= *true\b", text(statement)) for statement in parts(body))


def _within(node: Node, outer: Node | None) -> bool:
    return outer is not None and outer.start_byte <= node.start_byte and node.end_byte <= outer.end_byte


def _reach(choice: Node) -> int:
    """Return the byte up to which a test protects. An `if` that leaves protects the rest of its block."""
    leaves = re.search(r"\b(return|continue)\b", text(field(choice, "consequence")))
    return (choice.parent if leaves and choice.parent else choice).end_byte


def _cover(placed: Placed, start: int, end: int) -> None:
    for node, reference in placed:
        if start <= node.start_byte < end and reference.step != "import":
            reference.guard = "fallback"


def _mark_tested(test: Node, tested: Reference, placed: Placed) -> None:
    whole = test.parent or test
    while whole.parent and whole.parent.type in (
        "binary_expression",
        "unary_expression",
        "parenthesized_expression",
    ):
        whole = whole.parent
    choice = whole.parent if whole.parent and whole.parent.type in _CHOICES else whole
    end = _reach(choice) if choice.type == "if_statement" else choice.end_byte
    tested.guard = tested.guard or "tested"
    for node, reference in placed:
        if reference.step == "member" and test.end_byte <= node.end_byte <= end and not reference.guard:
            sibling = reference.parent is tested.parent
            if reference.name == tested.name or (sibling and _is_other_way(node, whole, choice)):
                reference.guard = "tested"


def _is_other_way(node: Node, condition: Node, choice: Node) -> bool:
    """Return whether a node is the `b` of `a || b`, or runs only if the test finds nothing."""
    if _within(node, condition):
        return bool(re.search(r"\|\||\?\?", text(condition)))
    negated = re.search(r"^\(?\s*!|!==?\s*['\"]function|[^!]==\s*['\"]?undefined", text(condition))
    in_first = _within(node, field(choice, "consequence"))
    return in_first if negated else not in_first
