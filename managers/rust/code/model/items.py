"""What one Rust module or block declares. Nothing here resolves a name."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from depbump.records.errors import Unreadable
from depbump.system.workers import once

from ....common.syntax import child, line, text
from .crates import Crate
from .nodes import contents, declarations, parts, reparse, segments, tokens

DEEPEST = 200
KINDS = {
    "mod_item": "module",
    "struct_item": "struct",
    "union_item": "struct",
    "enum_item": "enum",
    "trait_item": "trait",
    "type_item": "type",
    "associated_type": "type",
    "function_item": "function",
    "function_signature_item": "function",
    "const_item": "constant",
    "static_item": "constant",
    "macro_definition": "macro",
    "enum_variant": "variant",
    "field_declaration": "field",
    "impl_item": "impl",
}


@dataclass(eq=False)
class Item:
    kind: str
    name: str
    node: Node
    scope: "Scope"
    """Where the names in it are looked up."""
    attributes: list[str] = field(default_factory=list)
    gates: tuple[str, ...] = ()
    """The `cfg` conditions that it is under."""
    public: bool = True
    parent: "Item | None" = None
    generated: bool = False
    """It stands in a macro's input, so the macro may add to it."""
    _by_name: dict[str, list["Item"]] | None = None

    @property
    def crate(self) -> Crate:
        return self.scope.crate

    @property
    def sort(self) -> str:
        """Its kind, where a struct, an enum and an alias can stand in for each other."""
        return "type" if self.kind in ("struct", "enum") else self.kind

    @property
    def source(self) -> str:
        return self.crate.cite(self.scope.file, line(self.node))

    @property
    def head(self) -> str:
        """Its code, without its body."""
        body = child(self.node, "body")
        length = body.start_byte - self.node.start_byte if body else None
        return (self.node.text or b"")[:length].decode(errors="replace")

    def attribute(self, name: str) -> str | None:
        return next((one for one in self.attributes if re.match(rf"{name}\b", one)), None)

    @property
    @once
    def members(self) -> list["Item"]:
        """Its fields, its variants, or the items of a trait or an impl."""
        body = child(self.node, "body")
        if not body or self.kind not in ("struct", "enum", "variant", "trait", "impl"):
            return []
        if body.type == "ordered_field_declaration_list":
            return list(self._positions(body))
        inherits = self.kind in ("enum", "variant", "trait") or bool(child(self.node, "trait"))
        return [
            Item(
                KINDS[node.type],
                _name(node),
                node,
                self.scope,
                notes,
                gates,
                inherits or _is_public(node),
                self,
            )
            for node, notes, gates, _ in self.scope.expand(body, self.gates)
            if node.type in KINDS
        ]

    def member(self, name: str) -> Iterator["Item"]:
        if self._by_name is None:
            by_name = defaultdict(list)
            for member in self.members:
                by_name[member.name].append(member)
            self._by_name = by_name
        return iter(self._by_name.get(name, ()))

    @property
    @once
    def module(self) -> "Scope":
        return self.scope if self.node is self.scope.node else self.scope.open(self)

    def _positions(self, body: Node) -> Iterator["Item"]:
        for number, node in enumerate(body.children_by_field_name("type")):
            public = self.kind == "variant" or text(node.prev_sibling) == "pub"
            yield Item("field", str(number), node, self.scope, [], self.gates, public, self)


class Import(NamedTuple):
    name: str
    """"*" for a glob."""
    path: tuple[str, ...]
    written: list[Node]
    """The part of the path that is this import's own, after any `{`."""
    public: bool
    gates: tuple[str, ...]
    attributes: list[str]


class Scope:
    def __init__(
        self, crate: Crate, file: str, node: Node, parent: "Scope | None", item: Item | None = None
    ) -> None:
        """Read a module or a block. A root has no parent, and a block or an included file no item."""
        self.crate, self.file, self.node, self.parent, self.item = crate, file, node, parent, item
        self.is_block = bool(parent) and not item
        self.path: tuple[str, ...] = (*parent.path, *([item.name] if item else [])) if parent else ()
        self.items: dict[str, list[Item]] = defaultdict(list)
        self.imports: dict[str, list[Import]] = defaultdict(list)
        self.impls: list[Item] = []
        self.parts: list[Scope] = []
        """The files that it includes."""
        self.invocations: list[Node] = []
        """The macro calls among its items and in their bodies, and what does not parse."""
        self.expanded: set[str] = set()
        inner = [text(one.named_child(0)) for one in node.children if one.type == "inner_attribute_item"]
        self.gates: tuple[str, ...] = (item.gates if item else ()) + gates_of(inner)
        for declared in self.expand(node, self.gates):
            self._declare(*declared)

    def expand(
        self, body: Node, gates: tuple[str, ...], generated: bool = False
    ) -> Iterator[tuple[Node, list[str], tuple[str, ...], bool]]:
        """Yield the declarations of a body, with those that a macro such as `cfg_if!` is handed whole."""
        for node, attributes in declarations(body):
            own = gates + gates_of(attributes)
            if node.type == "foreign_mod_item" and (block := child(node, "body")):
                yield from self.expand(block, own, generated)
            elif node.type == "ERROR" and not generated:
                self.invocations.append(node)
                yield from self.expand(node, own, True)
            elif node.type == "macro_invocation" and body is self.node and (file := self._included(node)):
                self._include(file)
            elif node.type == "macro_invocation" and body is self.node and (fixed := self._fixed(node)):
                yield from self.expand(fixed, own, generated)
            elif node.type == "macro_invocation" and self.node.type != "block":
                passed = self.crate.passed_gates(text(child(node, "macro")))
                branches = list(contents(node))
                if passed is None or any(part.has_error for part, _ in branches):
                    self.invocations.append(node)
                for part, condition in branches:
                    yield from self.expand(
                        part, own + (passed or ()) + condition, generated or passed is None
                    )
            else:
                yield node, attributes, own, generated

    def _fixed(self, call: Node) -> Node | None:
        """Return the expansion of a published macro that takes no input. Each is expanded once."""
        name, given = text(child(call, "macro")), tokens(call)
        is_new = all(name not in scope.expanded for scope in self.outwards())
        if not (self.crate.published and given and given.child_count == 2 and is_new):
            return None
        macros = (item for item in self.items.get(name, []) if item.kind == "macro")
        own = [item.node for item in macros if not self.crate.switched_off(item.gates)]
        rules = [rule for one in own or self.crate.definitions(name) for rule in parts(one)[1:]]
        if len(rules) != 1 or not (body := child(rules[0], "right")):
            return None
        self.expanded.add(name)
        return reparse(body)

    def _included(self, call: Node) -> str | None:
        """Return the file of `include!("file.rs")`, if there is one."""
        stated = text(child(call, "macro")) == "include" and re.search(r'\(\s*"([^"]+)"\s*\)$', text(call))
        file = stated and posixpath.normpath(posixpath.join(posixpath.dirname(self.file), stated[1]))
        return file if file and self._is_new(file) else None

    def _include(self, file: str) -> None:
        self.parts.append(part := Scope(self.crate, file, self.crate.tree(file), self))
        self.invocations += part.invocations
        for name, items in part.items.items():
            self.items[name] += items
        for name, uses in part.imports.items():
            self.imports[name] += uses

    def _is_new(self, file: str) -> bool:
        return file in self.crate.files and all(file != scope.file for scope in self.outwards())

    def open(self, item: Item) -> "Scope":
        if len(self.path) > DEEPEST:
            raise Unreadable(self.file, f"nests modules over {DEEPEST} deep")
        if body := child(item.node, "body"):
            return Scope(self.crate, self.file, body, self, item)
        file = self.file_of(item)
        return Scope(self.crate, file or self.file, self.crate.tree(file), self, item)

    def file_of(self, item: Item) -> str | None:
        """Return the file of `mod name;`, or None if it is missing or leads back in a circle."""
        if stated := _stated_path(item):
            inline = self.node.type != "source_file"
            choices = [posixpath.join(self.folder if inline else posixpath.dirname(self.file), stated)]
        else:
            choices = [posixpath.join(self.folder, item.name + end) for end in (".rs", "/mod.rs")]
        return next(filter(self._is_new, map(posixpath.normpath, choices)), None)

    def outwards(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def visible(self) -> Iterator["Scope"]:
        """Yield this scope, the blocks around it, and last its module."""
        for scope in self.outwards():
            yield scope
            if not scope.is_block:
                return

    @property
    @once
    def folder(self) -> str:
        """Where the files of its modules are."""
        if self.parent and self.node.type != "source_file":
            name = (_stated_path(self.item) or self.item.name) if self.item else ""
            return posixpath.join(self.parent.folder, name)
        owns_folder = not self.item or self.file.endswith("/mod.rs") or _stated_path(self.item)
        return posixpath.dirname(self.file) if owns_folder else self.file.removesuffix(".rs")

    def _declare(self, node: Node, attributes: list[str], gates: tuple[str, ...], generated: bool) -> None:
        public = _is_public(node)
        if node.type == "use_declaration":
            for name, path, written in imports_of(child(node, "argument"), ()):
                self.imports[name].append(Import(name, path, written, public, gates, attributes))
        elif node.type == "extern_crate_declaration" and (crate := child(node, "name")):
            name, path = text(child(node, "alias") or crate), ("::", text(crate))
            self.imports[name].append(Import(name, path, [crate], public, gates, attributes))
        elif node.type in KINDS:
            item = Item(KINDS[node.type], _name(node), node, self, attributes, gates, public, None, generated)
            if item.kind == "macro":
                item.public = bool(item.attribute("macro_export"))
            elif procedural := item.attribute("proc_macro(_derive|_attribute)?"):
                derived = re.search(r"\(\s*(\w+)", procedural)
                item.kind, item.name = "macro", derived[1] if derived else item.name
            (self.impls if item.kind == "impl" else self.items[item.name]).append(item)


def _name(node: Node) -> str:
    return text(child(node, "name")).removeprefix("r#")


def _is_public(node: Node) -> bool:
    return node.child_count > 0 and text(node.child(0)) == "pub"


def gates_of(attributes: Iterable[str]) -> tuple[str, ...]:
    return tuple(one[4:-1] for one in attributes if one.startswith("cfg("))


def _stated_path(item: Item) -> str | None:
    """Return a module's `path` attribute: the first that the features and the platform allow."""
    for attribute in item.attributes:
        if stated := re.match(r'(?:cfg_attr\((.*),\s*)?path\s*=\s*"([^"]+)"', attribute, re.DOTALL):
            gates = (stated[1] or "all()",)
            if not (item.crate.switched_off(gates) or item.crate.is_off_platform(gates)):
                return stated[2]
    return None


def imports_of(
    node: Node | None, prefix: tuple[str, ...]
) -> Iterator[tuple[str, tuple[str, ...], list[Node]]]:
    if node is None:
        return
    if node.type == "use_list":
        for part in node.named_children:
            yield from imports_of(part, prefix)
    elif node.type == "scoped_use_list":
        yield from imports_of(child(node, "list"), prefix + names(segments(child(node, "path"))))
    elif node.type == "use_wildcard":
        written = segments(node.named_child(0) if node.named_child_count else None)
        yield "*", prefix + names(written), written or [node]
    elif written := segments(child(node, "path") if node.type == "use_as_clause" else node):
        path = prefix + names(written)
        path = path[:-1] if path[-1] == "self" and prefix else path
        yield text(child(node, "alias")) or path[-1], path, written


def names(nodes: Iterable[Node]) -> tuple[str, ...]:
    return tuple(text(node).removeprefix("r#") for node in nodes)
