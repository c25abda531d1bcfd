"""Reads `.d.ts` files lazily: what a name declares, and which members a type has."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from tree_sitter import Node

from depbump.records.errors import Unreadable
from depbump.system.archives import Archive

from ....common.paths import beside
from ....common.syntax import line, text
from ..resolution import Layout, Mode, split
from ..source import (
    DECLARATIONS,
    Source,
    child,
    field,
    first,
    key_of,
    parts,
    string,
    without_comments,
)
from .parsed_files import parsed

LARGEST = 450_000
SIGNATURES = frozenset(
    "function_signature function_declaration method_signature method_definition abstract_method_signature"
    " function_type constructor_type call_signature construct_signature".split()
)
_CLASSES = "class_declaration", "abstract_class_declaration", "class"
COMPONENT_TYPES = (
    "FC",
    "FunctionComponent",
    "ComponentType",
    "ForwardRefExoticComponent",
    "NamedExoticComponent",
)
"""React's types of a function that takes their first argument as its props."""
_OF_ERRORS = "name", "message", "stack", "cause"
_SAME_MEMBERS = "Partial", "Readonly", "Required", "NonNullable", "Omit", "Pick"


class Part(NamedTuple):
    """A declaration or a type, with the space that its names are looked up in."""

    node: Node
    space: "Space"
    static: bool = False

    @property
    def place(self) -> str:
        return self.space.typings.archive.cite(self.space.source.path, line(self.node))

    @property
    def deprecation(self) -> str | None:
        """The text after `@deprecated` in the comment above it."""
        node = self.node
        while node.parent and node.parent.type in (
            "export_statement",
            "ambient_declaration",
            "lexical_declaration",
        ):
            node = node.parent
        above = node.prev_named_sibling
        _, tag, advice = (
            text(above).partition("@deprecated") if above and above.type == "comment" else ("", "", "")
        )
        advice = re.sub(r"\{@link ([^{}]*)\}", r"`\1`", advice[:2000]).partition(" @")[0]
        return " ".join(re.sub(r"\*/|\n[ \t]*+\*(?!/)", " ", advice).split()).lstrip("- ") if tag else None


Shape = list["Part | Space | None"]
"""All that makes up a type. None stands for a part that is not understood, and may have any member."""


class Space:
    """A module or a namespace."""

    def __init__(self, typings: "Typings", source: Source, body: Node, outer: "Space | None" = None) -> None:
        self.typings, self.source, self.body, self.outer = typings, source, body, outer
        self.locals: dict[str, list[Node]] = {}
        self.exported: dict[str, Node | None] = {}
        """By name, the `export {}` item or the default's expression; None for an exported declaration."""
        self.stars: list[str] = []
        self.assigned: Node | None = None
        self.is_listed = False
        """Its exports are listed, where otherwise all that it declares is exported."""
        for statement in body.named_children:
            self._add(statement)

    def _add(self, node: Node) -> list[str]:
        if node.type == "export_statement":
            self._add_export(node)
        elif node.type in (
            "ambient_declaration",
            "expression_statement",
            "lexical_declaration",
            "variable_declaration",
        ):
            return [name for part in node.named_children for name in self._add(part)]
        elif node.type in ("import_statement", "import_clause", "named_imports"):
            for part in node.named_children:
                self._add(part)
        elif node.type != "comment":
            label = field(node, "alias") or field(node, "name") or child(node, "identifier") or node
            if name := key_of(label) if label.end_byte - label.start_byte < 200 else None:
                self.locals.setdefault(name, []).append(node)
                return [name]
        return []

    def _add_export(self, node: Node) -> None:
        declaration, clause = field(node, "declaration"), child(node, "export_clause")
        if declaration:
            for name in self._add(declaration):
                is_default = child(node, "default")
                self.exported["default" if is_default else name] = (
                    field(declaration, "name") if is_default else None
                )
        elif clause:
            self.is_listed = True
            self.exported.update({key_of(parts(item)[-1]) or "": item for item in parts(clause)})
        elif alias := child(node, "namespace_export"):
            self.exported[key_of(alias.children[-1]) or ""] = alias
        elif specifier := string(field(node, "source")):
            self.stars.append(specifier)
        elif child(node, "="):
            self.assigned = first(node)
        elif child(node, "default"):
            self.exported["default"] = first(node)

    def local(self, name: str, depth: int) -> Shape:
        if name not in self.locals:
            return self.outer.local(name, depth) if self.outer else [None]
        return [part for node in self.locals[name] for part in self._declared(node, depth + 1)]

    def _declared(self, node: Node, depth: int) -> Shape:
        if node.type not in ("identifier", "import_specifier", "namespace_import", "import_require_clause"):
            return [Part(node, self)]
        module = self._origin(node)
        if node.type in ("namespace_import", "import_require_clause"):
            return module
        return member(module, key_of(field(node, "name")) or "default", depth)

    def _origin(self, item: Node) -> Shape:
        statement: Node | None = item
        while statement and not field(statement, "source"):
            statement = statement.parent
        return self.module(string(field(statement, "source")) or "")

    def module(self, specifier: str) -> Shape:
        if specifier.startswith("."):
            return self.typings.file(self.typings.layout.declaration(beside(self.source.path, specifier)))
        return (self.outer.ambient(specifier) if self.outer else []) or self.typings.other(specifier)

    def ambient(self, name: str) -> Shape:
        return [Part(node, self) for node in self.locals.get(name, []) if node.type == "module"]

    def named(self, node: Node | None, depth: int) -> Shape:
        """Return what a plain or dotted name stands for here."""
        head, *rest = text(node).split(".")
        shape = self.local(head, depth)
        for name in rest:
            shape = member(shape, name, depth + 1) or [None]
        return shape

    def export(self, name: str, depth: int) -> Shape:
        if self.assigned:
            whole = self.named(self.assigned, depth)
            return whole if name == "default" else member(whole, name, depth + 1)
        if item := self.exported.get(name):
            if item.type == "namespace_export":
                return self._origin(item)
            if item.type == "export_specifier" and item.parent and field(item.parent.parent, "source"):
                return member(self._origin(item), key_of(first(item)) or "", depth + 1) or [None]
            return self.named(field(item, "name") or item, depth + 1)
        if name in self.exported or (name in self.locals and not self.is_listed):
            return self.local(name, depth)
        found: Shape = []
        for star in self.stars if name != "default" else ():
            if self.typings.may_export(self.source.path, star, name):
                found += member(self.module(star), name, depth + 1)
            if any(found):
                return [part for part in found if part]
        misread = self.body.has_error and re.search(rf"\b{re.escape(name)}\b", self.source.content)
        return [None] if misread else found


class Typings:
    """The declarations of one version of a package."""

    def __init__(self, archive: Archive, types_of: Callable[[str, Layout], Archive | None]) -> None:
        """`types_of` finds the archive with the types of another package that these import."""
        self.archive, self.layout, self._types_of = archive, Layout(archive), types_of
        self.others: dict[str, Typings | None] = {}
        self.included: list[Typings] = []
        """The others whose version is given, because they are what is upgraded."""
        self._spaces: dict[str, Space | None] = {}
        self.inner: dict[int, Space] = {}
        self.is_partly_read = False
        self._uncommented: dict[str, bytes] = {}

    @cached_property
    def exist(self) -> bool:
        return self.layout.types("", "bundled") is not None

    def entry(self, specifier: str, subpath: str, mode: Mode, by_exports: bool) -> Shape:
        """Return the module that a specifier names. It is empty if the package has types, but not for it."""
        path = self.layout.types(subpath, mode, by_exports)
        for space in self.file(path or self.layout.types("", mode)):
            if isinstance(space, Space) and not space.source.is_module:
                bare = specifier.removeprefix("node:")
                return space.ambient(bare) + space.ambient(f"node:{bare}") or [None]
        return (
            self.file(path)
            if path
            else []
            if self.exist and "typesVersions" not in self.layout.manifest
            else [None]
        )

    def file(self, path: str | None) -> Shape:
        if path and path not in self._spaces:
            try:
                source = (
                    parsed(path, self.archive).source if self.archive.checksum(path)[0] < LARGEST else None
                )
            except Unreadable:
                source = None
            self.is_partly_read |= not source
            self._spaces[path] = Space(self, source, source.root) if source else None
        return [self._spaces[path] if path else None]

    def include(self, name: str, archive: Archive) -> None:
        self.others[name] = other = Typings(archive, self._types_of)
        self.included.append(other)

    def other(self, specifier: str) -> Shape:
        """Return a module of another package, if its types can be had."""
        name, subpath = split(specifier)
        if name == self.layout.manifest.get("name") and self.layout.subpaths():
            return self.entry(specifier, subpath, "bundled", True) or [None]
        if name not in self.others:
            archive = self._types_of(name, self.layout)
            self.others[name] = Typings(archive, lambda name, importer: None) if archive else None
        other = self.others[name]
        return (other.entry(specifier, subpath, "bundled", True) if other else []) or [None]

    def declares(self, word: str) -> bool:
        """Return whether the word stands in any declaration, outside comments."""
        spelt = word.encode()
        whole = re.compile(rb"%b(?<=\b%b)\b" % (re.escape(spelt), re.escape(spelt)))  # found by its start
        paths = (path for path in self.archive.names if path.endswith(DECLARATIONS))
        is_here = any(whole.search(self._code_with(spelt, path)) for path in paths)
        return is_here or any(other.declares(word) for other in self.others.values() if other)

    def _code_with(self, word: bytes, path: str) -> bytes:
        """Return a file without its comments, if it may have the word. A set of icons is asked for each."""
        if path not in self._uncommented and word in (code := self.archive.read(path)):
            self._uncommented[path] = without_comments(code)
        return self._uncommented.get(path, b"")

    def space_of(self, body: Node, outer: Space) -> Space:
        """Return the space of a namespace or of an ambient module."""
        if body.id not in self.inner:
            self.inner[body.id] = Space(self, outer.source, body, outer)
        return self.inner[body.id]

    def may_export(self, importer: str, specifier: str, name: str) -> bool:
        path = self.layout.declaration(beside(importer, specifier)) if specifier.startswith(".") else None
        code = self.archive.read(path) if path and self.archive.checksum(path)[0] < LARGEST else b"export *"
        return name.encode() in code or b"export *" in code or b"export type *" in code

    def close(self) -> None:
        for space in (*self._spaces.values(), *self.inner.values()):
            if space:
                space.__dict__.clear()
        for other in filter(None, self.others.values()):
            other.close()
        self.__dict__.clear()


def expand(shape: Shape, meaning: Literal["value", "type"], depth: int = 0) -> Shape:
    """Return a shape with its names resolved, down to spaces, bodies, signatures and built-in types."""
    if depth > 14 or len(shape) > 80:
        return [None]
    return [
        atom
        for one in shape
        for atom in (_atoms(one, meaning, depth + 1) if isinstance(one, Part) else [one])
    ]


def _atoms(part: Part, meaning: Literal["value", "type"], depth: int) -> Shape:
    node, space, kind = part.node, part.space, part.node.type

    def types(*nodes: Node | None) -> Shape:
        return expand([Part(one, space) if one else None for one in nodes], "type", depth)

    if kind in SIGNATURES or kind in (
        "object_type",
        "interface_body",
        "class_body",
        "enum_body",
        "literal_type",
    ):
        return [part]
    if kind in ("internal_module", "module") and (body := field(node, "body")):
        return [space.typings.space_of(body, space)]
    if kind in _CLASSES or kind == "enum_declaration":
        bases = child(child(node, "class_heritage"), "extends_clause")
        own, base = field(node, "body"), field(bases, "value")
        inherited = space.named(base, depth) if base and text(base) != "Error" else []
        return [Part(own, space, meaning == "value") if own else None, *expand(inherited, meaning, depth)]
    if kind == "interface_declaration":
        return (
            types(field(node, "body"), *parts(child(node, "extends_type_clause")))
            if meaning == "type"
            else []
        )
    if kind == "type_alias_declaration":
        return types(field(node, "value")) if meaning == "type" else []
    if kind in (
        "variable_declarator",
        "property_signature",
        "public_field_definition",
        "index_signature",
    ) or kind.endswith("_parameter"):
        return types(field(node, "type"))
    if kind in ("type_annotation", "parenthesized_type", "union_type", "intersection_type", "readonly_type"):
        return types(*parts(node))
    if kind == "type_query":
        return expand(space.named(first(node), depth), "value", depth)
    if kind in ("generic_type", "type_identifier", "nested_type_identifier"):
        name = field(node, "name") if kind == "generic_type" else node
        if text(name) in _SAME_MEMBERS:
            return types(first(field(node, "type_arguments")))
        if text(name) in ("Promise", "Error") or text(name).rpartition(".")[2] in COMPONENT_TYPES:
            return [part]
        if kind == "type_identifier" and (parameter := _type_parameter(node)):
            return [None, *types(first(field(parameter, "value")))]  # its default, unless another is given
        return expand(space.named(name, depth), "type", depth) or [None]
    is_plain = kind == "array_type" or (kind == "predefined_type" and text(node) not in ("any", "object"))
    return [part] if is_plain else [None]


def _type_parameter(name: Node) -> Node | None:
    """Return the declaration of a type's name, if it is a parameter of a type around it."""
    around = name.parent
    while around:
        for parameter in parts(field(around, "type_parameters")):
            if text(field(parameter, "name")) == text(name):
                return parameter
        around = around.parent
    return None


def member(shape: Shape, name: str, depth: int = 0) -> Shape:
    """Return what declares a member. It is empty if surely nothing does."""
    found: Shape = []
    for atom in expand(shape, "value", depth):
        if isinstance(atom, Space):
            found += atom.export(name, depth + 1)
        elif not atom or atom.node.has_error:
            found += [None, *(_members(atom, name) if atom else ())]
        elif atom.node.type.endswith(("_body", "object_type")):
            any_key = child(atom.node, "index_signature")
            found += list(_members(atom, name)) or ([Part(any_key, atom.space)] if any_key else [])
            found += [None] if name in _OF_ERRORS and atom.node.type == "class_body" else []
        elif text(atom.node) == "Error":
            found += [None] if name in _OF_ERRORS else []
        elif atom.node.type not in SIGNATURES or name in ("call", "apply", "bind", "name", "length"):
            found += [] if text(atom.node) in ("undefined", "null", "void") else [None]
    return [part for part in found if part] or found[:1]


def _members(body: Part, name: str) -> Iterator[Part]:
    for node in body.space.source.words(name, body.node):
        holder = node.parent.parent if node.type == "string_fragment" and node.parent else node.parent
        if holder == body.node and holder and holder.type == "enum_body":
            yield Part(node, body.space)
        elif holder and holder.parent == body.node and key_of(field(holder, "name")) == name:
            is_on_this_side = body.node.type == "enum_body" or bool(child(holder, "static")) == body.static
            yield from [Part(holder, body.space)] if is_on_this_side else []
