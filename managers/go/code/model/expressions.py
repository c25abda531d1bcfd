"""The types of expressions."""

from collections.abc import Sequence

from tree_sitter import Node

from ....common import syntax
from ...sources import field_text, fields, parts
from . import constants, relations
from .build import Value
from .environment import TypeEnvironment
from .packages import Symbol
from .scopes import Scope
from .types import (
    BYTE,
    INT,
    INVALID,
    NIL,
    PREDECLARED,
    TRUTH,
    UNKNOWN,
    Answer,
    Type,
    concrete,
    every,
    some,
    substitute,
    wrap,
)

_LITERALS = {
    "int_literal": "int",
    "iota": "int",
    "float_literal": "float64",
    "imaginary_literal": "complex128",
    "rune_literal": "rune",
    "interpreted_string_literal": "string",
    "raw_string_literal": "string",
    "true": "bool",
    "false": "bool",
    "nil": "nil",
}
_VAGUENESS = {"unknown": 1, "untyped": 2}
_TWO_VALUED = "index_expression", "type_assertion_expression", "unary_expression"


class Expressions(Scope):
    """Evaluates expressions. Each kind of node is handled by the method of its name."""

    env: TypeEnvironment
    iota: int | None = None

    def map_key(self, node: Node) -> Type:
        key = self.type(node)
        if self.facts is not None:
            self.note("operand", node, relations.comparable(self.env, key), Value(key))
        return key

    def evaluate(self, node: Node) -> Value:
        """Return a node's value, which for a call may be a tuple."""
        if node.type in _LITERALS:
            number = constants.literal(syntax.text(node)) if node.type == "int_literal" else None
            number = self.iota if node.type == "iota" else number
            return Value(Type("untyped", _LITERALS[node.type]), mode="constant", number=number)
        if handle := getattr(self, f"on_{node.type}", None):
            result: Value | None = handle(node)
            return result or Value(UNKNOWN)
        if node.type.endswith("_type"):
            return Value(self.type(node), mode="type")
        for child in parts(node):
            self.evaluate(child)
        return Value(UNKNOWN)

    def value(self, node: Node | None) -> Value:
        return self.values([node], 1)[0][1] if node else Value(UNKNOWN)

    def values(self, nodes: Sequence[Node], count: int) -> list[tuple[Node, Value]]:
        """Return `count` values, from as many expressions or from one that has several."""
        if len(nodes) != 1:
            return [(node, self.value(node)) for node in nodes]
        node, value = nodes[0], self.evaluate(nodes[0])
        types = list(value.type.args) if value.type.kind == "tuple" else [value.type]
        if value.type.kind in ("unknown", "invalid"):
            types *= count
        elif count == 2 and node.type in _TWO_VALUED:
            types.append(TRUTH)
        if node.type == "call_expression":
            self.note("count", node, len(types) == count, value)
        return [
            (node, value._replace(type=type))
            for type in (types if len(types) == count else [INVALID] * count)
        ]

    def flow(self, node: Node, given: Value, wanted: Value, index: int = 0) -> None:
        if self.facts is not None:
            holds = relations.assignable(self.env, given.type, wanted.type)
            self.note("flow", node, every([holds, self.in_range(given, wanted)]), given, wanted, index=index)

    def in_range(self, given: Value, wanted: Value) -> Answer:
        """Return whether a value, if it is a whole-number constant, does not overflow the wanted type."""
        is_whole = given.number is not None or given.type == Type("untyped", "int")
        return constants.fits(given.number, self.env.underlying(wanted.type)) if is_whole else True

    def shape(self, node: Node, operand: Value, *kinds: str) -> Type:
        """Return the operand's underlying type, which the operation needs to be one of `kinds`."""
        shape = self.env.underlying(operand.type)
        if "array" in kinds and shape.kind == "pointer":
            inner = self.env.underlying(shape.element)
            shape = inner if inner.kind in ("array", "unknown") else shape
        holds: Answer = shape.kind in kinds or (shape.kind in ("basic", "untyped") and shape.name in kinds)
        if shape.kind in ("unknown", "parameter"):
            holds = None
        self.note("operand", node, holds, operand)
        return INVALID if holds is False else shape

    def origin(self, symbol: Symbol | None) -> Symbol | None:
        return symbol if symbol and self.env.is_upgraded(symbol.package.path) else None

    def on_identifier(self, node: Node) -> Value:
        name = syntax.text(node)
        if name in self.locals:
            return self.locals[name]
        if found := self.lookup(node):
            return self._global(found)
        return Value(PREDECLARED[name], mode="type") if name in PREDECLARED else Value(UNKNOWN)

    def _global(self, found: Symbol | Type) -> Value:
        if not isinstance(found, Symbol):
            return Value(self.env.unknown_from(found), mode="variable")
        key = found.package.path, found.name
        if key not in self.env.values:
            self.env.values[key] = Value(UNKNOWN)  # ends a cycle
            value = self.of(self.env, found).declared(found)
            self.env.values[key] = value._replace(origin=self.origin(found) or value.origin)
        return self.env.values[key]

    def declared(self, symbol: Symbol) -> Value:
        kind, node = symbol.declaration.kind, symbol.declaration.node
        if kind == "func":
            return Value(self.function_type(node))
        if kind in ("type", "alias"):
            return Value(self.instance(symbol, ()), mode="type")
        written, position = syntax.child(node, "type"), symbol.declaration.position
        if written and kind == "var":
            return variable(Value(self.type(written)))
        self.iota = symbol.declaration.iota
        values = self.values(parts(syntax.child(node, "value")), len(fields(node, "name")))
        value = values[position][1] if position < len(values) else Value(UNKNOWN)
        value = Value(self.type(written), number=value.number) if written else value
        return value._replace(mode="constant") if kind == "const" else variable(value)

    def on_selector_expression(self, node: Node) -> Value:
        if found := self.lookup(node):
            return self._global(found)
        operand, name = self.value(parts(node)[0]), parts(node)[-1]
        member = self.env.member(operand.type, syntax.text(name))
        self.note("member", name, member.found, operand, Value(member.type), symbol=member.symbol)
        if member.found is False:
            return Value(INVALID)
        origin = self.origin(member.symbol) or (None if member.symbol else operand.origin)
        if not member.is_method:
            held = operand.mode == "variable" or operand.type.kind == "pointer" or member.found is None
            return Value(member.type, origin, "variable" if held else "value")
        if origin:
            self.note(
                "address",
                name,
                not member.needs_address or operand.mode == "variable",
                Value(member.type, origin),
            )
        if operand.mode == "type" and member.type.kind == "func":
            inputs, *rest = member.type.args
            return Value(
                member.type._replace(args=(wrap("tuple", operand.type, *inputs.args), *rest)), origin
            )
        return Value(member.type, origin)

    def on_parenthesized_expression(self, node: Node) -> Value:
        return self.evaluate(parts(node)[0])

    def on_unary_expression(self, node: Node) -> Value:
        operator, operand = field_text(node, "operator"), self.value(parts(node)[-1])
        if operator == "&":
            fixed = operand.mode == "constant" or (operand.mode == "value" and operand.type.kind == "func")
            self.note("operand", node, not fixed, operand)
            return Value(wrap("pointer", operand.type), operand.origin)
        if operator == "*" and operand.mode == "type":
            return operand._replace(type=wrap("pointer", operand.type))
        if operator in ("*", "<-"):
            shape = self.shape(node, operand, "pointer" if operator == "*" else "chan")
            return Value(shape.element if shape.args else shape, operand.origin, "variable")
        self.shape(node, operand, *(["bool"] if operator == "!" else ["basic", "untyped"]))
        return operand._replace(
            number=None if operator == "^" else constants.computed(0, operator, operand.number)
        )

    def on_binary_expression(self, node: Node) -> Value:
        left, right = self.value(parts(node)[0]), self.value(parts(node)[-1])
        return self.combine(node, field_text(node, "operator"), left, right)

    def combine(self, node: Node, operator: str, left: Value, right: Value) -> Value:
        number = constants.computed(left.number, operator, right.number)
        if operator in ("<<", ">>"):
            self.shape(node, right, "basic", "untyped")
            is_typed = left.type.kind != "untyped" or right.mode == "constant"
            return left._replace(number=number) if is_typed else Value(UNKNOWN)
        left, right = sorted((left, right), key=lambda side: _VAGUENESS.get(side.type.kind, 0))
        if self.facts is not None and left.type.kind != "untyped":
            fits = (
                relations.assignable(self.env, *pair)
                for pair in ((right.type, left.type), (left.type, right.type))
            )
            holds = (
                every([next(fits), self.in_range(right, left)])
                if right.type.kind == "untyped"
                else some(fits)
            )
            self.note("flow", node, holds, right, left, index=-1)
        if operator not in ("==", "!="):
            self.shape(node, left, "basic", "untyped")
        elif right.type != NIL and self.facts is not None:
            self.note("operand", node, relations.comparable(self.env, left.type), left)
        type = TRUTH if operator in ("==", "!=", "<", "<=", ">", ">=") else left.type
        return Value(
            type,
            left.origin or right.origin,
            "constant" if left.mode == right.mode == "constant" else "value",
            number,
        )

    def on_index_expression(self, node: Node) -> Value:
        return self.indexed(node, self.evaluate(parts(node)[0]), parts(node)[1:])

    on_type_instantiation_expression = on_index_expression

    def on_generic_type(self, node: Node) -> Value:
        """Evaluate `f[x]` in `f[x](y)`, which the grammar reads as a conversion whatever `f` is."""
        return self.indexed(node, self.evaluate(parts(node)[0]), parts(parts(node)[-1]))

    on_type_identifier, on_qualified_type = on_identifier, on_selector_expression

    def on_type_elem(self, node: Node) -> Value:
        return self.evaluate(parts(node)[0])

    def indexed(self, node: Node, operand: Value, indexes: Sequence[Node]) -> Value:
        if operand.mode == "type":
            return operand._replace(type=self.type(node))
        if operand.type.kind == "func":
            return self.instantiate(node, operand, indexes)
        shape, index = (
            self.shape(node, operand, "slice", "array", "map", "string"),
            [*map(self.value, indexes)],
        )
        if shape.kind == "map":
            self.flow(indexes[0], index[0], Value(shape.args[0], operand.origin))
            return Value(shape.element, operand.origin)
        if shape.kind in ("unknown", "invalid", "parameter"):
            self.flow(indexes[0], index[0], Value(shape))
            return Value(UNKNOWN if index[0].mode == "type" else shape, operand.origin, "variable")
        self.shape(indexes[0], index[0], "basic", "untyped")
        return Value(shape.element if shape.args else BYTE, operand.origin, "variable")

    def instantiate(self, node: Node, function: Value, arguments: Sequence[Node]) -> Value:
        """Bind a function's first type parameters. The others keep their numbers until the call."""
        types, constraints = [self.type(argument) for argument in arguments], function.type.args[2].args
        self.note("generic", node, len(types) <= len(constraints), function)
        bindings = {Type("parameter", str(n)): Type("parameter", str(n)) for n in range(len(constraints))}
        bindings |= {Type("parameter", str(n)): type for n, type in enumerate(types)}
        inputs, outputs, constrained = substitute(function.type, bindings).args
        for argument, type, constraint in zip(arguments, types, constrained.args, strict=False):
            self.note(
                "flow",
                argument,
                relations.implements(self.env, type, constraint),
                Value(type),
                Value(constraint, function.origin),
            )
        unbound = constrained.args[len(types) :]
        rest = wrap("tuple", *[NIL] * len(types), *unbound) if unbound else wrap("tuple")
        return function._replace(type=function.type._replace(args=(inputs, outputs, rest)))

    def on_slice_expression(self, node: Node) -> Value:
        operand, *bounds = map(self.value, parts(node))
        for bound, value in zip(parts(node)[1:], bounds, strict=True):
            self.shape(bound, value, "basic", "untyped")
        shape = self.shape(node, operand, "slice", "array", "string")
        return Value(wrap("slice", shape.element) if shape.kind == "array" else operand.type, operand.origin)

    def on_type_assertion_expression(self, node: Node) -> Value:
        return self.asserted(parts(node)[-1], self.value(parts(node)[0]))

    def asserted(self, written: Node, operand: Value) -> Value:
        type = self.type(written)
        self.shape(written, operand, "interface")
        if self.env.underlying(type).kind not in ("interface", "unknown"):
            self.flow(written, Value(type), operand)
        return Value(type)

    def on_composite_literal(self, node: Node) -> Value:
        value = Value(self.type(parts(node)[0]))
        self._literal(parts(node)[-1], value)
        return value

    def _literal(self, body: Node, whole: Value) -> None:
        if self.facts is None:
            return
        whole = whole._replace(type=whole.type.pointee)
        shape, items = self.shape(body, whole, "struct", "slice", "array", "map"), parts(body)
        if shape.kind == "struct" and items and items[0].type != "keyed_element":
            blind = any(field.element.kind == "unknown" and field.kind == "embedded" for field in shape.args)
            self.note("count", body, None if blind else len(items) == len(shape.args), whole)
            shape = shape if len(items) == len(shape.args) else INVALID
        for number, item in enumerate(items):
            wanted = Value(shape.element if shape.args else shape, whole.origin)
            if item.type == "keyed_element":
                key, item = parts(item)[0], parts(item)[-1]
                if shape.kind == "struct" or (not shape.args and parts(key)[0].type == "identifier"):
                    wanted = self._field(parts(key)[0], whole, shape)
                else:
                    self._element(key, Value(shape.args[0] if shape.kind == "map" else UNKNOWN, whole.origin))
            elif shape.kind == "struct":
                wanted = Value(shape.args[number].element, self.origin(self.env.symbol(whole.type)))
            self._element(item, wanted)

    def _field(self, key: Node, whole: Value, shape: Type) -> Value:
        """Return the field that a literal's key names. It cannot be a promoted one."""
        member, name = self.env.member(whole.type, syntax.text(key)), syntax.text(key)
        if shape.kind == "invalid":
            return Value(INVALID)
        found = any(field.name == name for field in shape.args) or (None if member.found is None else False)
        self.note("member", key, found, whole, Value(member.type), symbol=member.symbol)
        return Value(INVALID if found is False else member.type, self.origin(member.symbol))

    def _element(self, item: Node, wanted: Value) -> None:
        inner = parts(item)[0] if item.type == "literal_element" else item
        if inner.type == "literal_value":
            self._literal(inner, wanted)
        else:
            self.flow(inner, self.value(inner), wanted)

    def ranged(self, node: Node) -> list[Value]:
        """Return what `range` yields."""
        operand = self.value(node)
        shape = self.shape(node, operand, "slice", "array", "map", "chan", "func", "basic", "untyped")
        match shape.kind:
            case "slice" | "array":
                types: Sequence[Type] = INT, shape.element
            case "map" | "chan":
                types = shape.args
            case "func" if (
                shape.args[0].args and (body := self.env.underlying(shape.args[0].args[0])).kind == "func"
            ):
                types = body.args[0].args
            case "basic" | "untyped":
                types = (INT, PREDECLARED["rune"]) if shape.name == "string" else (operand.type,)
            case _:
                types = [UNKNOWN if shape.args else shape] * 2
        return [Value(type, operand.origin) for type in types]


def variable(value: Value) -> Value:
    return Value(concrete(value.type), value.origin, "variable")
