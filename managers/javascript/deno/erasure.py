"""Turns TypeScript into the JavaScript that it runs as, with each statement left on its line."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from ...common.syntax import child, parse, text

Change = tuple[int, int, str]
"""A span of bytes, and what to put there."""
_ONLY_TYPES = frozenset(
    "type_annotation type_arguments type_parameters asserts_annotation type_predicate_annotation"
    " interface_declaration type_alias_declaration ambient_declaration function_signature method_signature"
    " abstract_method_signature index_signature implements_clause"
    " accessibility_modifier override_modifier".split()
)
_MARKED = frozenset(
    "optional_parameter required_parameter public_field_definition method_definition non_null_expression"
    " variable_declarator abstract_class_declaration".split()
)
_MARKS = "?", "!", "readonly", "abstract"


def without_types(source: str, *, is_jsx: bool = False) -> bytes:
    """Return a module without its types. A namespace stays, and so reads as code that is not understood."""
    data, pieces, done = source.encode(), [], 0
    for start, end, new in sorted(
        _changes(parse("typescript.tsx" if is_jsx else "typescript.typescript", source))
    ):
        if start >= done:
            pieces += [data[done:start], new.encode(), re.sub(rb"[^\n]+", b"", data[start:end])]
            done = end
    return b"".join([*pieces, data[done:]])


def _changes(root: Node) -> Iterator[Change]:
    stack = [root]
    while stack:
        node = stack.pop()
        if _is_type(node):
            comma = node.next_sibling if node.next_sibling and node.next_sibling.type == "," else node
            yield node.start_byte, comma.end_byte, ""
            continue
        if node.type in ("as_expression", "satisfies_expression"):
            yield node.children[0].end_byte, node.end_byte, ""
            stack.append(node.children[0])
            continue
        if node.type in _MARKED:
            yield from ((one.start_byte, one.end_byte, "") for one in node.children if one.type in _MARKS)
        if node.type == "enum_declaration":
            yield from _enum(node)
        if node.type == "method_definition":
            yield from _parameter_properties(node)
        stack += node.named_children


def _is_type(node: Node) -> bool:
    """Return whether a node does nothing when the code runs."""
    if node.type == "export_statement" and (declaration := child(node, "declaration")):
        return declaration.type in _ONLY_TYPES
    if node.type in ("import_statement", "export_statement", "import_specifier", "export_specifier"):
        return any(one.type == "type" for one in node.children)
    if node.type == "public_field_definition":
        return any(one.type in ("declare", "abstract") for one in node.children)
    return node.type in _ONLY_TYPES or (node.type == "required_parameter" and node.children[0].type == "this")


def _enum(node: Node) -> Iterator[Change]:
    """Yield what makes an object of an enum. A member with no value counts on from the one before."""
    if body := child(node, "body"):
        yield node.start_byte, body.start_byte, f"var {text(child(node, 'name'))} = "
        last, steps = "-1", 0
        for member in (one for one in body.named_children if one.type != "comment"):
            if (value := child(member, "value")) and (name := child(member, "name")):
                last, steps = " ".join(text(value).split()), 0
                yield name.end_byte, value.start_byte, ": "
            else:
                steps += 1
                yield member.end_byte, member.end_byte, f": ({last}) + {steps}"


def _parameter_properties(method: Node) -> Iterator[Change]:
    """Yield the assignments that `constructor(private a)` stands for, after any call of `super`."""
    parameters, body = child(method, "parameters"), child(method, "body")
    kept = [
        text(child(one, "pattern"))
        for one in (parameters.named_children if parameters else [])
        if any(mark.type in ("accessibility_modifier", "readonly") for mark in one.children)
    ]
    if kept and body:
        calls = (one.end_byte for one in body.named_children if text(one).startswith("super("))
        at = next(calls, body.start_byte + 1)
        yield at, at, ";" + "".join(f"this.{name} = {name};" for name in kept)
