"""The names that an expression takes, and those that a pattern declares."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from tree_sitter import Node

from ....common.syntax import text
from ..source import INTEROP, field, first, parts, string


class Link(Struct, frozen=True, gc=False):
    """A variable or a module, and the members that are taken from it in turn."""

    head: str
    members: tuple[str, ...] = ()
    kind: Literal["variable", "require", "import"] = "variable"

    def at(self, *members: str) -> "Link":
        return Link(self.head, (*self.members, *members), self.kind)


def link_of(node: Node | None) -> Link | None:
    """Return what an expression names, if it is only a variable or a `require` with members behind it."""
    members: list[str] = []
    while node:
        kind = node.type
        if kind in ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern"):
            return Link(text(node), tuple(reversed(members)))
        if kind == "member_expression" and node.child_count == 3 and node.children[1].type == ".":
            members.append(text(field(node, "property")))
            node = field(node, "object")
        elif kind == "subscript_expression" and (name := string(field(node, "index"))) is not None:
            members.append(name)
            node = field(node, "object")
        elif kind == "call_expression":
            loaded = _loaded_by(node)
            return loaded.at(*reversed(members)) if loaded else None
        else:
            return None
    return None


def _loaded_by(call: Node) -> Link | None:
    callee = field(call, "function")
    if not callee or callee.end_byte - callee.start_byte > 50:
        return None
    name, argument = text(callee), first(field(call, "arguments"))
    if name == "require" and (specifier := string(argument)):
        return Link(specifier, kind="require")
    inner = link_of(argument) if INTEROP.fullmatch(name) else None
    return Link(inner.head, inner.members, "import") if inner and inner.kind == "require" else inner


def declared_names(pattern: Node | None) -> Iterator[str]:
    """Yield the variables that a parameter or the left side of a declaration introduces."""
    if pattern and pattern.type in ("identifier", "shorthand_property_identifier_pattern"):
        yield text(pattern)
    elif pattern:
        inner = field(pattern, "left") or field(pattern, "value")
        for part in [inner] if inner else parts(pattern):
            yield from declared_names(part)
