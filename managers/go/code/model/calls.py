"""Calls, conversions and the built-in functions."""

from collections.abc import Sequence
from typing import Literal

from tree_sitter import Node

from ....common import syntax
from ...sources import NEW, parts
from . import relations
from .build import Value
from .expressions import Expressions
from .types import ANY, INT, INVALID, NIL, UNKNOWN, Type, concrete, every, substitute, tuple_of, wrap

Arguments = list[tuple[Node, Value]]
_BUILT_IN = frozenset(f"append cap clear close copy delete len make max min new {NEW} panic recover".split())


class Calls(Expressions):
    def on_call_expression(self, node: Node) -> Value:
        callee, listed = parts(node)[0], parts(parts(node)[-1])
        spread = bool(listed) and listed[-1].type == "variadic_argument"
        listed = [parts(one)[0] if one.type == "variadic_argument" else one for one in listed]
        name = syntax.text(callee) if callee.type == "identifier" else ""
        if name in _BUILT_IN and name not in self.locals and not self.package.find(name):
            return self._built_in(name, listed, spread)
        function = self.evaluate(callee)
        if explicit := syntax.child(node, "type_arguments"):
            function = self.indexed(explicit, function, parts(explicit))
        return self._call(node, function, listed, spread)

    def on_type_conversion_expression(self, node: Node) -> Value:
        return self._call(node, self.evaluate(parts(node)[0]), parts(node)[1:], False)

    def _call(self, node: Node, function: Value, listed: Sequence[Node], spread: bool) -> Value:
        arguments = self._arguments(listed)
        if function.mode == "type" and len(arguments) == 1:
            self.type(parts(node)[0])  # read as a type, it notes missing type arguments
            at, given = arguments[0]
            holds = relations.convertible(self.env, given.type, function.type)
            self.note("flow", at, every([holds, self.in_range(given, function)]), given, function)
            mode: Literal["constant", "value"] = "constant" if given.mode == "constant" else "value"
            return Value(function.type, function.origin, mode, given.number)
        shape = self.shape(node, function, "func")
        if shape.kind != "func":
            for index, (at, given) in enumerate(arguments):
                self.flow(at, given, Value(shape, function.origin), index)
            return Value(
                self.env.unknown_from(shape, *(given.type for _, given in arguments)), function.origin
            )
        wanted = _parameters(shape, len(arguments), spread)
        could_be_several = len(arguments) == 1 and listed[0].type == "call_expression"
        undecided = could_be_several and arguments[0][1].type.kind in ("unknown", "invalid")
        holds = True if wanted is not None else None if undecided and shape.args[0].args else False
        self.note(
            "arguments",
            node,
            holds,
            Value(shape, function.origin),
            Value(tuple_of(one.type for _, one in arguments)),
        )
        outputs = shape.args[1]
        if shape.args[2].args and holds is not False:
            bindings = self._infer(node, Value(shape, function.origin), wanted or [], arguments)
            wanted = [substitute(type, bindings) for type in wanted or []]
            outputs = substitute(outputs, bindings)
        for index, ((at, given), type) in enumerate(zip(arguments, wanted or [], strict=False)):
            self.flow(at, given, Value(type, function.origin), index)
        return Value(outputs.args[0] if len(outputs.args) == 1 else outputs, function.origin)

    def _arguments(self, listed: Sequence[Node]) -> Arguments:
        if len(listed) != 1:
            return [(node, self.value(node)) for node in listed]
        value = self.evaluate(listed[0])
        types = value.type.args if value.type.kind == "tuple" else [value.type]
        self.note("count", listed[0], bool(types), value)
        return [(listed[0], value._replace(type=type)) for type in types or [INVALID]]

    def _infer(
        self, node: Node, function: Value, wanted: list[Type], arguments: Arguments
    ) -> dict[Type, Type]:
        bindings: dict[Type, Type] = {}
        for type, (_, given) in zip(wanted, arguments, strict=False):
            if not any(part.kind == "parameter" for part in given.type.walk()):
                relations.unify(self.env, type, given.type, bindings)
        bindings = {parameter: concrete(type) for parameter, type in bindings.items()}
        inputs, _, constraints = function.type.args
        waiting = {Type("parameter", str(n)): one for n, one in enumerate(constraints.args) if one != NIL}
        # `nil` has no type to infer from.
        pairs = [(type, given.type == NIL) for type, (_, given) in zip(wanted, arguments, strict=False)]
        telling = [one for one in inputs.args if (one, True) not in pairs or (one, False) in pairs]
        inferable = {part for one in (*telling, constraints) for part in one.walk()}
        self.note("generic", node, waiting.keys() <= inferable, function)
        for index, (parameter, constraint) in enumerate(waiting.items()):
            bound, constraint = bindings.get(parameter, UNKNOWN), substitute(constraint, bindings)
            holds = relations.implements(self.env, bound, constraint)
            self.note("flow", node, holds, Value(bound), Value(constraint, function.origin), index=-2 - index)
        return bindings

    def _built_in(self, name: str, listed: Sequence[Node], spread: bool) -> Value:
        first, *rest = [self.value(node) for node in listed] or [Value(UNKNOWN)]
        if not listed:
            return Value(ANY)
        match name:
            case "make":
                for node, size in zip(listed[1:], rest, strict=True):
                    self.shape(node, size, "basic", "untyped")
                return Value(self.type(listed[0]))
            case "len" | "cap":
                self.shape(listed[0], first, "slice", "array", "map", "chan", "string")
                return Value(INT)
            case "append" | "delete":
                shape = self.shape(listed[0], first, "slice" if name == "append" else "map")
                wanted = Value(shape.args[0] if shape.args and not spread else shape, first.origin)
                for node, given in zip(listed[1:], rest, strict=True):
                    if not (spread and self.env.underlying(concrete(given.type)).name == "string"):
                        self.flow(node, given, wanted)
                return Value(first.type, first.origin)
            case "max" | "min":
                for node, other in zip(listed[1:], rest, strict=True):
                    first = self.combine(node, "+", first, other)
                return first._replace(number=None)
            case "copy" | "close" | "clear" | "panic":
                for node, given in zip(listed, [first, *rest], strict=True):
                    self.flow(node, given, Value(ANY if name == "panic" else Type("unknown", "builtin")))
                return Value(INT)
        created = self.type(listed[0]) if first.mode == "type" or name == "new" else concrete(first.type)
        return Value(wrap("pointer", created), first.origin)


def _parameters(function: Type, count: int, spread: bool) -> list[Type] | None:
    """Return the type of each of `count` arguments, or None if the function takes another number."""
    inputs = list(function.args[0].args)
    if function.name and not spread:
        return (
            inputs[:-1] + [inputs[-1].element] * (count - len(inputs) + 1)
            if count >= len(inputs) - 1
            else None
        )
    return inputs if count == len(inputs) and spread == bool(function.name) else None
