"""One place where code reaches the dependency."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from tree_sitter import Node

from depbump.records.analysis import Use
from depbump.records.findings import Site

from ....common.syntax import child, line, text
from ..model.call_graph import Key, key_of, lineage
from ..model.inference import UNKNOWN, Type
from ..model.items import Import, Scope, names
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
    """False in a file that no `mod` leads to, which may be dead."""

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
            return "::".join([found.item.crate.name, *lineage(found.item)])
        return "::".join([owner.crate.name, owner.name, self.name] if owner else [self.name])

    @property
    def dotted(self) -> str:
        return self.qualified.replace("::", ".")

    @property
    def is_handed_on(self) -> bool:
        """Whether other code gets all that the item holds: by a `pub use`, or as a macro's input."""
        if self.role != "import":
            return bool(self.found.item and self.found.item.kind == "module")
        return self.imported.public

    @property
    def imported(self) -> Import:
        """For an import, its entry of the `use`."""
        uses = (use for uses in self.scope.imports.values() for use in uses)
        return next(use for use in uses if use.written is self.written)

    def roots(self, found: Found, package: str) -> Iterator[Key]:
        """Yield the keys of the code behind it, given what it names in the release of `package`."""
        item, owner = found.item, self.owner.item
        if owner and owner.crate.published:
            yield Key(owner.crate.package, "name", owner.name)
        if found.foreign:
            yield Key(package, "foreign", "::".join(found.foreign))
        elif not item and owner:  # a macro or a trait supplies it
            yield Key(owner.crate.package, "member", self.name, owner.name)
        elif not item:
            yield from (Key(package, "name", name) for name in (*found.route[-1:], *found.rest[:1]))
        elif item.kind == "module":
            yield Key(item.crate.package, "build")
        elif item.parent and item.parent.kind in ("impl", "trait"):
            yield key_of(item)
            yield from (Key(item.crate.package, "name", one) for one in lineage(item)[:1] if not owner)
        else:
            yield key_of(item)
            if item.kind == "macro" and item.node.type != "macro_definition":
                yield Key(package, "everything")  # what a procedural macro writes may call any of it

    def use(self) -> Use:
        item, arguments = self.found.item, parts(child(self.syntax, "arguments"))
        filled = parts(child(item.node, "parameters")) if item and arguments else []
        return Use(
            name=self.dotted,
            site=self.site,
            kind=_USE_KINDS.get(self.role, "read"),
            aliases=[".".join([item.crate.name, *item.scope.path, *lineage(item)])] if item else [],
            literals=[text(one).strip('"') for one in arguments if one.type == "string_literal"],
            parameters=[text(child(one, "pattern")) for one in filled if one.type == "parameter"],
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
