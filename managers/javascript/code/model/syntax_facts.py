"""What a node's place and spelling say of how it runs."""

import re

from tree_sitter import Node

from ....common.syntax import text
from ..source import FUNCTIONS, first, parts

_LOOPS = "for_statement", "for_in_statement", "while_statement", "do_statement"


def says_strict(statements: list[Node]) -> bool:
    """Return whether the strings at the start of a file or a function turn strict mode on."""
    for statement in (one for one in statements if one.type not in ("comment", "hash_bang_line")):
        if statement.type != "expression_statement" or statement.children[0].type != "string":
            return False
        if text(statement.children[0])[1:-1] == "use strict":
            return True
    return False


def is_in_class(function: Node) -> bool:
    """Return whether it is a member of a class or a field's value. One deeper inside counts as sloppy."""
    return function.parent is not None and function.parent.type in ("class_body", "field_definition")


def is_inert(statement: Node) -> bool:
    """Return whether a statement does nothing in its place: a comment, a `;`, or `"use strict"`."""
    if statement.type == "expression_statement":
        is_string = statement.children[0].type == "string"
        return is_string and text(statement.children[0])[1:-1] == "use strict"
    return statement.type in ("comment", "empty_statement", "hash_bang_line")


def is_captured_in_loop(node: Node) -> bool:
    """Return whether a declaration stands in a loop that makes functions, which then share its variable."""
    loop = node.parent
    while loop and loop.type not in _LOOPS and loop.type not in FUNCTIONS:
        loop = loop.parent
    is_loop = loop is not None and loop.type in _LOOPS
    return is_loop and bool(re.search(r"=>|\bfunction\b", text(loop)))


def unwrapped(node: Node | None) -> Node | None:
    """Return the expression inside parentheses, and the `f` of a compiler's `(0, f)`."""
    while node and node.type == "parenthesized_expression" and (inner := first(node)):
        listed = parts(inner) if inner.type == "sequence_expression" else []
        node = listed[1] if len(listed) == 2 and text(listed[0]) == "0" else inner
    return node
