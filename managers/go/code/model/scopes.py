"""Names and type expressions as one place in one file sees them, and the facts that checking it yields."""

import contextlib
from collections import ChainMap
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, Self

from tree_sitter import Node

from depbump.records.findings import Site

from ....common import syntax
from ...sources import WORD, Source, field_text, fields, parts, receiver_type
from .build import Build, Value
from .packages import Package, Symbol
from .types import INVALID, PREDECLARED, UNKNOWN, Answer, Type, tuple_of, wrap

Question = Literal[
    "name", "member", "generic", "arguments", "count", "flow", "operand", "constant", "address"
]


class Fact(NamedTuple):
    """One thing that the compiler asks at one place, and the answer with one version."""

    question: Question
    source: Source
    node: Node
    holds: Answer
    values: tuple[Value, ...]
    """For a flow, what is given and what is wanted. Else the operand first."""
    symbol: Symbol | None
    """What a name or a member resolved to."""

    @property
    def site(self) -> Site:
        return Site(self.source.path, syntax.line(self.node))


Facts = dict[tuple[str, int, int, Question, int], Fact]


class Scope:
    def __init__(self, env: Build, package: Package, source: Source, facts: Facts | None = None) -> None:
        self.env, self.package, self.source, self.facts = env, package, source, facts
        self.imports = env.imports(package, source)
        self.locals: ChainMap[str, Value] = ChainMap()

    @classmethod
    def of(cls, env: Build, symbol: Symbol) -> Self:
        """Return the scope in which a symbol is declared. It notes no facts."""
        return cls(env, symbol.package, symbol.declaration.source)

    def note(
        self,
        question: Question,
        node: Node,
        holds: Answer,
        *values: Value,
        symbol: Symbol | None = None,
        index: int = 0,
    ) -> None:
        if self.facts is not None:
            key = self.source.path, node.start_byte, node.end_byte, question, index
            self.facts[key] = Fact(question, self.source, node, holds, values, symbol)

    @contextlib.contextmanager
    def block(self) -> Iterator[None]:
        self.locals.maps.insert(0, {})
        yield
        del self.locals.maps[0]

    def lookup(self, node: Node) -> Symbol | Type | None:
        """Return what a name that is not local means. A type stands in for what cannot be seen."""
        if node.type in ("qualified_type", "selector_expression"):
            qualifier, last = parts(node)[0], parts(node)[-1]
            prefix = syntax.text(qualifier)
            if qualifier.named_child_count or prefix in self.locals or prefix not in self.imports:
                return None
            return self._imported(last, self.imports[prefix])
        name = syntax.text(node)
        if name in PREDECLARED and self.package.name != "builtin":
            return None
        if declaration := self.package.find(name):
            return Symbol(self.package, name, declaration)
        return self._imported(node, self.imports["."]) if "." in self.imports and name[:1].isupper() else None

    def _imported(self, node: Node, paths: list[str]) -> Symbol | Type:
        name = syntax.text(node)
        packages = {path: self.env.package(path) for path in paths}
        for package in packages.values():
            if package and (declaration := package.find(name)):
                self.note("name", node, True, symbol=(symbol := Symbol(package, name, declaration)))
                return symbol
        unread = [path for path, package in packages.items() if not package or package.may_hide(name)]
        if not any(map(self.env.is_upgraded, paths)):
            return Type("named", f"{paths[0]}.{name}")
        gone = all(self.env.is_upgraded(path) and not packages[path] for path in unread)
        if any(packages.values()):  # else the import is what fails
            self.note("name", node, False if gone else None)
        return INVALID if gone and not self.package.archive else Type("named", f"{paths[0]}.{name}")

    def type(self, node: Node | None) -> Type:
        if not node:
            return UNKNOWN
        children = parts(node)
        match node.type:
            case "type_identifier" | "identifier" | "qualified_type" | "selector_expression":
                return self._named(node, node, [])
            case "generic_type":
                return self._named(node, children[0], parts(children[-1]))
            case "index_expression" | "type_instantiation_expression":
                return self._named(node, children[0], children[1:])
            case "pointer_type" | "unary_expression":
                return wrap("pointer", self.type(children[-1]))
            case "slice_type":
                return wrap("slice", self.type(children[-1]))
            case "negated_type":
                return wrap("tilde", self.type(children[-1]))
            case "array_type" | "implicit_length_array_type":
                return Type("array", self.length(syntax.child(node, "length")), (self.type(children[-1]),))
            case "map_type":
                return wrap("map", self.map_key(children[0]), self.type(children[-1]))
            case "channel_type":
                arrow = "".join(child.type for child in node.children if not child.is_named)
                return Type("chan", arrow, (self.type(children[-1]),))
            case "function_type":
                return self.signature(node)
            case "struct_type":
                return wrap("struct", *(item for field in parts(children[0]) for item in self._fields(field)))
            case "interface_type":
                return wrap("interface", *sorted(map(self._requirement, children)))
            case "type_elem" | "type_constraint" | "parenthesized_type" | "parenthesized_expression":
                terms = [self.type(child) for child in children]
                plain = len(terms) == 1 and terms[0].kind != "tilde"
                return terms[0] if plain else wrap("interface", wrap("union", *terms))
        return UNKNOWN

    def map_key(self, node: Node) -> Type:
        return self.type(node)

    def length(self, node: Node | None) -> str:
        """Return an array's length, or "?" unless it is written as a number."""
        return syntax.text(node) if node and node.type == "int_literal" else "?"

    def _named(self, node: Node, name: Node, arguments: Sequence[Node]) -> Type:
        if local := self.locals.get(syntax.text(name)):
            return local.type
        args = tuple(map(self.type, arguments))
        found = self.lookup(name)
        if isinstance(found, Symbol):
            return self.instance(found, args, node)
        return found._replace(args=args) if found else PREDECLARED.get(syntax.text(name), UNKNOWN)

    def instance(self, symbol: Symbol, args: tuple[Type, ...], node: Node | None = None) -> Type:
        """Return the type that a symbol names. An alias is the type behind it."""
        declaration = symbol.declaration
        if node and self.env.is_upgraded(symbol.package.path):
            fits = declaration.kind in ("type", "alias") and len(args) == len(
                type_parameters(declaration.node)
            )
            self.note("generic", node, fits, Value(tuple_of(args), symbol), symbol=symbol)
            if not fits:
                return INVALID
        if declaration.kind != "alias":
            return Type("named", f"{symbol.package.path}.{symbol.name}", args)
        key = symbol.package.path, f"{symbol.name}={args}"
        if key not in self.env.values:
            self.env.values[key] = Value(UNKNOWN)  # ends a cycle
            self.env.values[key] = Value(Scope.of(self.env, symbol).definition(symbol, args))
        return self.env.values[key].type

    def definition(self, symbol: Symbol, args: Sequence[Type]) -> Type:
        node = symbol.declaration.node
        self.bind_types([name for name, _ in type_parameters(node)], args)
        return self.type(syntax.child(node, "type"))

    def method_type(self, node: Node, args: Sequence[Type]) -> Type:
        self.bind_types(WORD.findall(receiver_type(node))[1:], args)
        return self.signature(node)

    def function_type(self, node: Node) -> Type:
        declared = type_parameters(node)
        self.bind_types(
            [name for name, _ in declared], [Type("parameter", str(n)) for n in range(len(declared))]
        )
        constraints = tuple_of(self.type(constraint) for _, constraint in declared)
        signature = self.signature(node)
        return signature._replace(args=(*signature.args[:2], constraints))

    def bind_types(self, names: Sequence[str], types: Sequence[Type] = ()) -> None:
        for number, name in enumerate(names):
            self.locals[name] = Value(types[number] if number < len(types) else UNKNOWN, mode="type")

    def signature(self, node: Node) -> Type:
        inputs, outputs = (self.parameters(node, part) for part in ("parameters", "result"))
        last = parts(syntax.child(node, "parameters"))[-1:]
        dots = "..." if last and last[0].type == "variadic_parameter_declaration" else ""
        lists = (tuple_of(type for _, type in part) for part in (inputs, outputs, []))
        return Type("func", dots, tuple(lists))

    def parameters(self, node: Node, part: str) -> list[tuple[str, Type]]:
        listed = syntax.child(node, part)
        if listed and listed.type != "parameter_list":
            return [("", self.type(listed))]
        found = []
        for one in parts(listed):
            type = self.type(syntax.child(one, "type"))
            type = wrap("slice", type) if one.type == "variadic_parameter_declaration" else type
            found += [(name, type) for name in [*map(syntax.text, fields(one, "name"))] or [""]]
        return found

    def _fields(self, node: Node) -> list[Type]:
        type = self.type(syntax.child(node, "type"))
        if names := fields(node, "name"):
            return [Type("member", syntax.text(name), (type,)) for name in names]
        name = field_text(node, "type").partition("[")[0].rpartition(".")[2]
        return [
            Type("embedded", name, (wrap("pointer", type) if syntax.text(node).startswith("*") else type,))
        ]

    def _requirement(self, node: Node) -> Type:
        if node.type == "method_elem":
            return Type("member", field_text(node, "name"), (self.signature(node),))
        return wrap("embedded", self.type(node))


def type_parameters(node: Node) -> list[tuple[str, Node | None]]:
    """Return the name and the constraint of each type parameter."""
    declared = parts(syntax.child(node, "type_parameters"))
    return [
        (syntax.text(name), syntax.child(one, "type")) for one in declared for name in fields(one, "name")
    ]
