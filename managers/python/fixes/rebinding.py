"""Tells where a name may hold an object that the analysis did not see.

The analysis reads a loop's body once, and of an attribute's values it keeps those that it knows.
"""

from bisect import bisect_left
from collections.abc import Iterator

from tree_sitter import Node

from ...common import syntax
from .source_file import SourceFile, enclosing, reference

DEEPEST = 4
"""Assignments through which a value is followed."""
_LOOPS = "for_statement", "while_statement"
_INNER = {"attribute": "object", "call": "function", "subscript": "value"}


def may_be_rebound(file: SourceFile, value: Node | None, depth: int = DEEPEST) -> bool:
    """Return whether an expression starts from an attribute or a variable that also gets other values."""
    while value and value.type in _INNER:
        name = syntax.child(value, "attribute")
        if name and syntax.text(syntax.child(value, "object")) in ("self", "cls"):
            return _has_several_makers(file, syntax.text(name))
        value = syntax.child(value, _INNER[value.type])
    if not (value and value.type == "identifier" and depth):
        return False
    scope, bindings = enclosing(value, "function_definition"), file.bindings(syntax.text(value))

    def bound_between(start: int, end: int) -> Iterator[Node]:
        low, high = (bisect_left(bindings, at, key=lambda each: each.start_byte) for at in (start, end))
        found = (each for each in reversed(bindings[low:high]) if reference(each) == each)
        return (each for each in found if enclosing(each, "function_definition") == scope)

    earlier = bound_between(scope.start_byte if scope else 0, value.start_byte)
    last = next((each for each in earlier if _precedes(each, value)), None)
    loops = (each for each in _loops_around(value) if not (last and _holds(each, last)))
    if any(any(bound_between(*loop.byte_range)) for loop in loops):
        return True
    return may_be_rebound(file, last and _assigned(last), depth - 1)


def _has_several_makers(file: SourceFile, attribute: str) -> bool:
    """Return whether the file stores in an attribute a choice, or the values of different expressions."""
    values = [_assigned(reference(each)) for each in file.bindings(attribute) if reference(each) != each]
    makers = {syntax.text(each and (syntax.child(each, "function") or each)) for each in values}
    is_choice = any(each and each.type in ("boolean_operator", "conditional_expression") for each in values)
    return is_choice or len(makers - {"None"}) > 1


def _assigned(target: Node) -> Node | None:
    is_plain = target.parent and target.parent.type == "assignment"
    return syntax.child(target.parent, "right") if target.parent and is_plain else None


def _precedes(binding: Node, use: Node) -> bool:
    """Return whether every way to the use leads through this binding."""
    block, statement = enclosing(binding, "block", "module"), enclosing(binding, "assignment") or binding
    return bool(block and _holds(block, use)) and statement.end_byte <= use.start_byte


def _loops_around(node: Node) -> Iterator[Node]:
    while (outer := enclosing(node.parent, *_LOOPS, "function_definition")) and outer.type in _LOOPS:
        yield (node := outer)


def _holds(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte < outer.end_byte
