"""Shapes of Rust's syntax tree."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from ....common.syntax import child, parse, text

WORDS = frozenset("identifier type_identifier primitive_type self super crate".split())
_TRIVIA = frozenset("line_comment block_comment attribute_item inner_attribute_item".split())


def parts(node: Node | None) -> list[Node]:
    """Return the children that are code."""
    return [one for one in node.named_children if one.type not in _TRIVIA] if node else []


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        yield (node := node.parent)


def segments(node: Node | None) -> list[Node]:
    """Return the names of a path, or none. `<T as Trait>::f<U>` gives `Trait` and `f`."""
    found: list[Node] = []
    while node and node.type not in WORDS:
        if node.type.startswith("scoped_") and (name := child(node, "name")):
            found.append(name)
            if not (node := child(node, "path")):
                return found[::-1]
        elif node.type == "bracketed_type":
            node = node.named_child(0)
        elif node.type in (
            "generic_type",
            "generic_type_with_turbofish",
            "generic_function",
            "qualified_type",
        ):
            node = child(node, "alias") or child(node, "type") or child(node, "function")
        else:
            return []
    return [node, *reversed(found)] if node else []


def declarations(body: Node) -> Iterator[tuple[Node, list[str]]]:
    """Yield each child with the text of its attributes."""
    attributes: list[str] = []
    for node in body.named_children:
        if node.type == "attribute_item":
            attributes.append(text(node.named_child(0)))
        elif node.type not in _TRIVIA:
            wrapped = node.type == "expression_statement" and node.named_child(0)
            yield wrapped or node, attributes
            attributes = []


def tokens(invocation: Node) -> Node | None:
    return next((node for node in invocation.children if node.type == "token_tree"), None)


def reparse(tree: Node, before: str = "", after: str = "") -> Node:
    """Return the inside of a token tree as code, at the lines and columns where it stands."""
    row, column = tree.start_point
    inside = text(tree)[1:-1].replace("$crate", " crate")
    lead = before + "\n" * row + " " * (column + 1) if row else before.ljust(column + 1)
    return parse("rust", lead + inside + after)


def contents(invocation: Node) -> Iterator[tuple[Node, tuple[str, ...]]]:
    """Yield a macro's input as items. Each branch of `if #[cfg(..)]` comes with its condition."""
    tree = tokens(invocation)
    if tree and re.match(r".\s*+(?>(?://.*+\s*+)*)if\s*#", text(tree)[:2000]):
        failed: tuple[str, ...] = ()
        condition: tuple[str, ...] = ()
        for part in (part for part in tree.children if part.type == "token_tree"):
            if text(part).startswith("["):
                condition = (text(part)[1:-1].strip().removeprefix("cfg(")[:-1],)
            else:
                yield reparse(part), failed + condition
                failed, condition = failed + tuple(f"not({one})" for one in condition), ()
    elif (
        tree and text(tree)[1:2] != '"' and re.search(r"\b(pub|impl|mod|use|fn|macro_rules)\b|!", text(tree))
    ):
        yield reparse(tree), ()


def token_paths(tree: Node) -> Iterator[list[Node]]:
    """Yield the paths among tokens that do not parse as code."""
    stack = [tree]
    while stack:
        path: list[Node] = []
        joined = False
        for token in stack.pop().children:
            if token.type == "::":
                joined = True
                continue
            if path and not (joined and token.type in WORDS):
                yield path
                path = []
            if token.type in WORDS:
                path.append(token)
            elif token.child_count:
                stack.append(token)
            joined = False
        if path:
            yield path


def fields_of(pattern: Node) -> list[Node]:
    """Return the parts of a tuple or struct pattern, with each `_` and `..`."""
    head = child(pattern, "type")
    return [one for one in pattern.children if one != head and one.type not in "(){}," and not one.is_extra]
