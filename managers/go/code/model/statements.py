"""Declarations and statements: what they bind, and which values flow where."""

from collections.abc import Sequence

from tree_sitter import Node

from ....common import syntax
from ...sources import WORD, field_text, fields, parts, receiver_type
from .build import Value
from .calls import Calls
from .expressions import variable
from .scopes import type_parameters
from .types import INVALID, UNKNOWN, Type


class Checker(Calls):
    """Checks declarations and statements. `evaluate` notes every fact in a declaration."""

    results: Sequence[Type] = ()

    def on_function_declaration(self, node: Node) -> Value:
        if self.facts is None:
            return Value(self.signature(node))
        outer = self.results
        with self.block():
            self._bind_type_parameters(node)
            self.bind_types(WORD.findall(receiver_type(node))[1:])
            signature = self.signature(node)
            bound = [
                pair for part in ("receiver", "parameters", "result") for pair in self.parameters(node, part)
            ]
            self.locals.update({name: Value(type, mode="variable") for name, type in bound})
            self.results = signature.args[1].args
            self._run(parts(syntax.child(node, "body")))
        self.results = outer
        return Value(signature)

    on_method_declaration = on_func_literal = on_function_declaration

    def _bind_type_parameters(self, node: Node) -> None:
        """Bind each type parameter, to its constraint if that has methods to select."""
        declared = type_parameters(node)
        self.bind_types([name for name, _ in declared])
        for name, written in declared:
            if self.env.member_names(constraint := self.type(written)):
                self.bind_types([name], [constraint])

    def _run(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            self.evaluate(node)

    def on_block(self, node: Node) -> None:
        with self.block():
            self._run(parts(node))

    on_communication_case = on_default_case = on_block

    def on_type_spec(self, node: Node) -> None:
        """Check a type's declaration. A local type stands for its definition."""
        with self.block():
            self._bind_type_parameters(node)
            type = self.type(syntax.child(node, "type"))
        if len(self.locals.maps) > 1:
            self.bind_types([field_text(node, "name")], [type])

    on_type_alias = on_type_spec

    def on_var_spec(self, node: Node) -> None:
        names, written = fields(node, "name"), syntax.child(node, "type")
        given = self.values(parts(syntax.child(node, "value")), len(names))
        values = [value for _, value in given] or [Value(UNKNOWN)] * len(names)
        if written:
            values = [Value(self.type(written))] * len(names)
            self._assign(given, values)
        if node.type == "const_spec":
            for at, value in given:
                self.note(
                    "constant", at, value.mode == "constant" or (None if not value.origin else False), value
                )
        if len(self.locals.maps) > 1:
            for name, value in zip(names, values, strict=False):
                constant = node.type == "const_spec"
                self.locals[syntax.text(name)] = (
                    value._replace(mode="constant") if constant else variable(value)
                )

    on_const_spec = on_var_spec

    def _assign(self, given: Sequence[tuple[Node, Value]], wanted: Sequence[Value | None]) -> None:
        for index, ((at, value), target) in enumerate(zip(given, wanted, strict=False)):
            if target:
                self.flow(at, value, target, index)

    def on_assignment_statement(self, node: Node) -> None:
        left, right = parts(syntax.child(node, "left")), syntax.child(node, "right")
        operator = field_text(node, "operator")
        given = self.values(
            parts(right) if right and right.type == "expression_list" else [*filter(None, [right])], len(left)
        )
        if operator not in ("", "=") and given:
            self.combine(node, operator[:-1], self.value(left[0]), given[0][1])
        else:
            self._store(node, left, given)

    on_short_var_declaration = on_receive_statement = on_assignment_statement

    def on_range_clause(self, node: Node) -> None:
        left, right = parts(syntax.child(node, "left")), parts(node)[-1]
        yielded = self.ranged(right)
        self.note("count", node, len(left) <= len(yielded), *yielded[:1])
        self._store(node, left, [(right, value) for value in [*yielded, Value(INVALID), Value(INVALID)]])

    def _store(self, node: Node, left: Sequence[Node], given: Sequence[tuple[Node, Value]]) -> None:
        declares = any(child.type == ":=" for child in node.children)
        targets: list[Value | None] = []
        for target, (_, value) in zip(left, given, strict=False):
            name = syntax.text(target)
            if name == "_" or (declares and name not in self.locals.maps[0]):
                self.locals[name] = variable(value)
                targets.append(None)
                continue
            targets.append(place := self.value(target))
            if place.origin and target.type != "index_expression":
                self.note("address", target, place.mode == "variable", place, index=1)
        self._assign(given, targets)

    def on_return_statement(self, node: Node) -> None:
        if listed := [one for part in parts(node) for one in parts(part)]:
            self._assign(self.values(listed, len(self.results)), [Value(type) for type in self.results])

    def on_send_statement(self, node: Node) -> None:
        channel, sent = self.value(parts(node)[0]), parts(node)[-1]
        shape = self.shape(node, channel, "chan")
        self.note("address", node, shape.name != "<-chan", channel)
        self.flow(sent, self.value(sent), Value(shape.element if shape.args else shape, channel.origin))

    def on_inc_statement(self, node: Node) -> None:
        self.shape(node, self.value(parts(node)[0]), "basic")

    on_dec_statement = on_inc_statement

    def on_if_statement(self, node: Node) -> None:
        condition = syntax.child(node, "condition")
        with self.block():
            for part in parts(node):
                if part == condition:
                    self.note_condition(part)
                else:
                    self.evaluate(part)

    def note_condition(self, node: Node) -> None:
        value = self.value(node)
        shape = self.env.underlying(value.type)
        self.note("operand", node, None if shape.kind == "unknown" else shape.name == "bool", value, index=1)

    def on_for_statement(self, node: Node) -> None:
        with self.block():
            for part in parts(node):
                if part.type in ("block", "for_clause", "range_clause"):
                    self.evaluate(part)
                else:
                    self.note_condition(part)

    def on_expression_switch_statement(self, node: Node) -> None:
        with self.block():
            self._run(fields(node, "initializer"))
            tag = [self.value(one) for one in fields(node, "value")]
            for case in _cases(node):
                for label in parts(syntax.child(case, "value")):
                    if tag:
                        self.combine(label, "==", tag[0], self.value(label))
                    else:
                        self.note_condition(label)
                with self.block():
                    self._run(_body(case))

    def on_type_switch_statement(self, node: Node) -> None:
        with self.block():
            self._run(fields(node, "initializer"))
            operand = self.value(syntax.child(node, "value"))
            for case in _cases(node):
                written = fields(case, "type")
                types = [
                    operand if syntax.text(one) == "nil" else self.asserted(one, operand) for one in written
                ]
                with self.block():
                    self.locals[field_text(node, "alias")] = variable(
                        types[0] if len(types) == 1 else operand
                    )
                    self._run(_body(case))


def _cases(switch: Node) -> list[Node]:
    return [part for part in parts(switch) if part.type.endswith("_case")]


def _body(case: Node) -> list[Node]:
    return [part for part in parts(case) if part.type == "statement_list"]
