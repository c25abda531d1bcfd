"""The value of each operator, where its operands decide it."""

import operator
from collections.abc import Callable

from tree_sitter import Node

from ....common.syntax import text
from ..source import field
from .machine import EXPRESSIONS, Machine, rule
from .values import (
    BOOLEAN,
    MISSING,
    NUMBER,
    STRING,
    UNDEFINED,
    UNKNOWN,
    UNSEEN,
    Function,
    Object,
    Scope,
    Value,
    agreed,
    concatenate,
    is_nullish,
    is_primitive,
    join,
    kind_of,
    options,
    same,
    spelt,
    truth,
)

_ARITHMETIC: dict[str, Callable[[float, float], Value]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul,
    "<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge,
}  # fmt: skip


@rule(EXPRESSIONS, "augmented_assignment_expression")
def _augment(machine: Machine, node: Node, scope: Scope) -> Value:
    value = _operate(machine, node, scope, text(field(node, "operator"))[:-1])
    machine.bind(field(node, "left"), value, scope, None)
    return value


@rule(EXPRESSIONS, "update_expression")
def _update(machine: Machine, node: Node, scope: Scope) -> Value:
    target, sign = field(node, "argument"), field(node, "operator")
    before = machine.evaluate(target, scope)
    after = before + (1 if text(sign) == "++" else -1) if isinstance(before, float) else NUMBER
    machine.bind(target, after, scope, None)
    return after if after is NUMBER or (sign and sign.start_byte == node.start_byte) else before


@rule(EXPRESSIONS, "ternary_expression")
def _ternary(machine: Machine, node: Node, scope: Scope) -> Value:
    condition, yes, no = field(node, "condition"), field(node, "consequence"), field(node, "alternative")
    decided = truth(machine.evaluate(condition, scope))
    if decided is not None:
        return machine.evaluate(yes if decided else no, scope)
    return join(machine.fork(lambda: machine.evaluate(yes, scope), lambda: machine.evaluate(no, scope)))


@rule(EXPRESSIONS, "unary_expression")
def _unary(machine: Machine, node: Node, scope: Scope) -> Value:
    sign, argument = text(field(node, "operator")), field(node, "argument")
    if sign == "delete":
        machine.bind(argument, UNDEFINED, scope, None)
        return True
    value = machine.evaluate(argument, scope)
    if sign == "!":
        decided = truth(value)
        return BOOLEAN if decided is None else not decided
    if sign == "typeof":
        return join(map(_typeof, options(value)))
    if sign == "void":
        return UNDEFINED
    if isinstance(value, float) and abs(value) < 2**31:
        return {"-": -value, "~": float(~int(value))}.get(sign, value)
    return NUMBER


def _typeof(value: Value) -> Value:
    kind = kind_of(value)
    return "object" if kind in ("array", "promise", "null", "regexp", "namespace") else kind or STRING


@rule(EXPRESSIONS, "binary_expression")
def _binary(machine: Machine, node: Node, scope: Scope) -> Value:
    return _operate(machine, node, scope, text(field(node, "operator")))


def _operate(machine: Machine, node: Node, scope: Scope, sign: str) -> Value:
    left = machine.evaluate(field(node, "left"), scope)
    if sign in ("&&", "||", "??"):
        return _short_circuit(machine, node, scope, sign, left)
    right = machine.evaluate(field(node, "right"), scope)
    if sign in ("===", "!==", "==", "!="):
        equal = agreed(
            equals(one, other, len(sign) == 3) for one in options(left) for other in options(right)
        )
        return BOOLEAN if equal is None else equal == (sign[0] == "=")
    if sign == "instanceof":
        return _instance_of(machine, left, right)
    if sign == "in":
        name = spelt(left)
        found = machine.find(right, name) if name and isinstance(right, Object) else UNSEEN
        return BOOLEAN if found is UNSEEN or UNDEFINED in options(found) else found is not MISSING
    if isinstance(left, float) and isinstance(right, float) and sign in _ARITHMETIC:
        return _ARITHMETIC[sign](left, right)
    if sign == "+":
        kinds = kind_of(left), kind_of(right)
        return concatenate([left, right]) if "string" in kinds else NUMBER if all(kinds) else UNKNOWN
    if sign in ("<", ">", "<=", ">="):
        return False if left is UNDEFINED or right is UNDEFINED else BOOLEAN
    return NUMBER


def _short_circuit(machine: Machine, node: Node, scope: Scope, sign: str, left: Value) -> Value:
    def stops(value: Value) -> bool | None:
        if sign == "??":
            return not is_nullish(value) if kind_of(value) else None
        decided = truth(value)
        return None if decided is None else decided == (sign == "||")

    decided = agreed(map(stops, options(left)))
    if decided is not None:
        return left if decided else machine.evaluate(field(node, "right"), scope)
    right = machine.maybe(lambda: machine.evaluate(field(node, "right"), scope))
    if sign == "&&" and truth(right) is False:
        return False
    if sign == "||" and right is True:
        return True
    return join([*(one for one in options(left) if stops(one) is not False), right])


def equals(left: Value, right: Value, strict: bool) -> bool | None:
    kinds = kind_of(left), kind_of(right)
    if not all(kinds):
        return None
    if not strict and (is_nullish(left) or is_nullish(right)):
        return is_nullish(left) and is_nullish(right)
    if kinds[0] != kinds[1]:
        return False if strict else None
    known = all(is_primitive(one) or isinstance(one, Object) for one in (left, right))
    return same(left, right) if known else None


def _instance_of(machine: Machine, value: Value, maker: Value) -> Value:
    if is_primitive(value) or kind_of(value) in ("string", "number", "boolean"):
        return False
    if not isinstance(value, Object):
        return BOOLEAN
    prototype = machine.get(maker, "prototype")
    ancestors = list(machine.lineage(value))
    if any(ancestor is prototype for ancestor in ancestors):
        return True
    seen = all(isinstance(ancestor, Object) for ancestor in ancestors)
    return False if seen and isinstance(maker, Function) else BOOLEAN
