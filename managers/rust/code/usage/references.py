"""One place where code reaches the dependency."""

from dataclasses import dataclass
from typing import Literal

from tree_sitter import Node

from depbump.records.analysis import Use
from depbump.records.findings import Site

from ....common.syntax import child, fingerprint, line, text
from ..model.inference import UNKNOWN, Type
from ..model.items import Item, Scope, names
from ..model.nodes import parts
from ..model.resolver import Found, Namespace, Path

Role = Literal["import", "type", "read", "call", "method", "field", "build", "pattern", "impl", "macro"]


@dataclass(eq=False)
class Reference:
    role: Role
    scope: Scope
    written: list[Node]
    syntax: Node
    """The whole call, literal, pattern or impl."""
    path: Path
    """Empty for a member of a value or of a generic type."""
    namespace: Namespace
    found: Found
    owner: Type = UNKNOWN
    sure: bool = True
    """False where only the name suggests it."""

    @property
    def name(self) -> str:
        return (self.path or names(self.written))[-1]

    @property
    def site(self) -> Site:
        return Site(self.scope.file, line(self.written[-1]))

    @property
    def qualified(self) -> str:
        found, owner = self.found, self.owner.item
        if found.route:
            return "::".join([*found.route, *found.rest])
        if found.item:
            return "::".join([found.item.crate.name, *_lineage(found.item)])
        return "::".join([owner.crate.name, owner.name, self.name] if owner else [self.name])

    def use(self, after: Item | None) -> Use:
        """`after` is what it reaches in the new release."""
        item, arguments = self.found.item, parts(child(self.syntax, "arguments"))
        filled = parts(child(item.node, "parameters")) if item and arguments else []
        return Use(
            name=self.qualified.replace("::", "."),
            site=self.site,
            kind=_USE_KINDS.get(self.role, "read"),
            aliases=[".".join([item.crate.name, *item.scope.path, *_lineage(item)])] if item else [],
            literals=[text(one).strip('"') for one in arguments if one.type == "string_literal"],
            parameters=[text(child(one, "pattern")) for one in filled if one.type == "parameter"],
            changed=_has_changed(item, after) if item and after else None,
        )


_USE_KINDS: dict[str, Literal["import", "call", "subclass", "type"]] = {
    "import": "import",
    "type": "type",
    "call": "call",
    "method": "call",
    "macro": "call",
    "build": "call",
    "impl": "subclass",
}


def _has_changed(before: Item, after: Item) -> bool | None:
    """None for the same code, if it calls other code that could differ."""
    if before.kind not in ("function", "constant"):
        return None
    if before.node.text != after.node.text and fingerprint(before.node) != fingerprint(after.node):
        return True
    body = text(child(before.node, "body") or child(before.node, "value"))
    return False if body and "(" not in body else None


def _lineage(item: Item) -> list[str]:
    parent = item.parent
    if parent and parent.kind == "impl":
        return [text(child(parent.node, "type")).partition("<")[0], item.name]
    return [*_lineage(parent), item.name] if parent else [item.name]
