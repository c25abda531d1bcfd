"""The value of each kind of expression."""

from tree_sitter import Node

from ....common.syntax import text
from ..source import STAR_HELPER, child, field, first, number, parts, string, unescape
from .machine import EXPRESSIONS, REST, Machine, rule
from .natives import global_value
from .values import (
    MISSING,
    NUMBER,
    STRING,
    UNDEFINED,
    UNKNOWN,
    Accessor,
    Either,
    Foreign,
    Function,
    Lazy,
    Object,
    Scope,
    Unknown,
    Value,
    concatenate,
    is_nullish,
    kind_of,
)

_CONSTANTS: dict[str, Value] = {"true": True, "false": False, "null": None, "undefined": UNDEFINED}
"""What compilers write for `export *`."""


@rule(EXPRESSIONS, "true false null undefined")
def _constant(machine: Machine, node: Node, scope: Scope) -> Value:
    return _CONSTANTS[node.type]


@rule(EXPRESSIONS, "number")
def _number(machine: Machine, node: Node, scope: Scope) -> Value:
    value = number(node)
    return NUMBER if value is None else value


@rule(EXPRESSIONS, "string")
def _string(machine: Machine, node: Node, scope: Scope) -> Value:
    return string(node) if node.end_byte - node.start_byte < 5000 else STRING


@rule(EXPRESSIONS, "template_string")
def _template(machine: Machine, node: Node, scope: Scope) -> Value:
    return concatenate([
        machine.evaluate(first(part), scope) if part.type == "template_substitution" else unescape(text(part))
        for part in node.named_children
    ])  # fmt: skip


@rule(EXPRESSIONS, "regex")
def _regex(machine: Machine, node: Node, scope: Scope) -> Value:
    return Unknown("regexp")


@rule(EXPRESSIONS, "identifier shorthand_property_identifier this")
def _name(machine: Machine, node: Node, scope: Scope) -> Value:
    name = scope.unit.source.data[node.start_byte : node.end_byte].decode()
    owner: Scope | None = scope
    while owner:
        if name in owner.slots:
            value = owner.slots[name]
            return machine.force(value) if type(value) in (Lazy, Either) else value
        owner = owner.parent
    return global_value(machine, name)


@rule(EXPRESSIONS, "parenthesized_expression sequence_expression")
def _sequence(machine: Machine, node: Node, scope: Scope) -> Value:
    value: Value = UNKNOWN
    for part in parts(node):
        value = machine.evaluate(part, scope)
    return value


@rule(EXPRESSIONS, "function_expression arrow_function generator_function")
def _function(machine: Machine, node: Node, scope: Scope) -> Value:
    return machine.new(Function(node, scope, text(field(node, "name"))))


@rule(EXPRESSIONS, "class class_declaration")
def _class(machine: Machine, node: Node, scope: Scope) -> Value:
    scope = machine.new(Scope(scope, scope.unit, is_frame=True))
    made = machine.new(Function(None, scope, text(field(node, "name"))))
    made.class_node, made.home = node, made
    scope.slots.update({made.name: made, "this": made})
    prototype = machine.get(made, "prototype")
    assert isinstance(prototype, Object)
    if heritage := child(node, "class_heritage"):
        made.proto = machine.defer(first(heritage), scope)
        prototype.proto = machine.member(made.proto, "prototype")
    for member in parts(field(node, "body")):
        holder = made if child(member, "static", "static get") else prototype
        if member.type == "class_static_block":
            machine.execute(field(member, "body"), scope)
        elif member.type == "field_definition" and holder is made:
            machine.put(
                made,
                machine.key(field(member, "property"), scope),
                machine.defer(field(member, "value"), scope),
            )
        elif member.type == "field_definition":
            made.fields.append(member)
        elif text(field(member, "name")) == "constructor":
            made.node = member
        elif member.type == "method_definition":
            _add_method(machine, holder, member, scope, made)
    return made


def _add_method(machine: Machine, holder: Object, node: Node, scope: Scope, home: Function | None) -> None:
    name = machine.key(field(node, "name"), scope)
    method = machine.new(Function(node, scope, name or ""))
    method.home, held = home, holder.slots.get(name or "")
    if name is None:
        holder.open = True
    elif child(node, "set"):
        holder.slots[name] = Accessor(held.getter if isinstance(held, Accessor) else UNKNOWN, settable=True)
    else:
        holder.slots[name] = (
            Accessor(method, isinstance(held, Accessor)) if child(node, "get", "static get") else method
        )
        holder.hidden.update([name] if home else ())


@rule(EXPRESSIONS, "object")
def _object(machine: Machine, node: Node, scope: Scope) -> Value:
    made = machine.new(Object())
    if node.named_child_count > 1500:  # a table of data
        made.open = True
        return made
    for part in node.named_children:
        if part.type == "pair":
            name = machine.key(field(part, "key"), scope)
            machine.put(made, name, machine.defer(field(part, "value"), scope, name or ""))
        elif part.type == "shorthand_property_identifier":
            machine.put(made, text(part), machine.defer(part, scope))
        elif part.type == "method_definition":
            _add_method(machine, made, part, scope, None)
        elif part.type == "spread_element":
            machine.copy(made, [machine.defer(first(part), scope)])
    return made


@rule(EXPRESSIONS, "array")
def _array(machine: Machine, node: Node, scope: Scope) -> Value:
    items: list[Value] = _list(machine, node, scope) if node.named_child_count < 600 else [REST]
    return machine.array(None if items and items[-1] is REST else items)


def _list(machine: Machine, node: Node | None, scope: Scope) -> list[Value]:
    values: list[Value] = []
    for part in parts(node):
        if part.type != "spread_element":
            values.append(machine.evaluate(part, scope))
        elif isinstance(spread := machine.evaluate(first(part), scope), Object) and spread.items is not None:
            values += spread.items[:1000]
        else:
            return [*values, REST]
    return values


def _access(machine: Machine, node: Node, scope: Scope) -> tuple[Value, Value]:
    """Return the owner and the value of `a.b` or `a[b]`."""
    holder, named = node.child_by_field_name("object"), node.child_by_field_name("property")
    if holder and holder.type == "super":
        this, base = _inherited(machine, scope)
        base = base if kind_of(this) == "function" else machine.get(base, "prototype")
        return this, machine.get(base, text(named) or None, this)
    owner = machine.evaluate(holder, scope)
    if (owner is None or owner is UNDEFINED) and field(node, "optional_chain"):
        return owner, UNDEFINED
    name = text(named) if named else machine.index(field(node, "index"), scope)
    if isinstance(owner, Foreign) and (owner.specifier, owner.path) == ("process", ("env",)) and name:
        return owner, "production" if name == "NODE_ENV" else UNDEFINED
    return owner, machine.get(owner, name)


def _inherited(machine: Machine, scope: Scope) -> tuple[Value, Value]:
    frame = scope.owner("[[home]]")
    home = frame.slots["[[home]]"] if frame else None
    if not frame or not isinstance(home, Function) or home.proto is MISSING:
        return UNKNOWN, UNKNOWN
    return frame.slots["this"], machine.force(home.proto)


@rule(EXPRESSIONS, "member_expression subscript_expression")
def _member(machine: Machine, node: Node, scope: Scope) -> Value:
    return _access(machine, node, scope)[1]


@rule(EXPRESSIONS, "call_expression")
def _call(machine: Machine, node: Node, scope: Scope) -> Value:
    target, listed = node.child_by_field_name("function"), node.child_by_field_name("arguments")
    if not target or not listed or listed.type != "arguments":
        return UNKNOWN
    if machine.loading and target.end_byte - target.start_byte < 40 and STAR_HELPER.fullmatch(text(target)):
        given = [machine.defer(part, scope) for part in parts(listed)]
        if len(given) > 1:
            source, *receivers = given[1::-1] + given[2:] if "reExport" in text(target) else given
            for receiver in map(machine.force, receivers):
                if isinstance(receiver, Object):
                    receiver.donors.append(source)
            return UNKNOWN
    this: Value = UNDEFINED
    if target.type == "import":
        specifier = string(first(listed))
        return machine.promise(machine.force(scope.unit.require(specifier, True)) if specifier else UNKNOWN)
    if target.type == "super":
        this, base = _inherited(machine, scope)
        return machine.construct(
            base, _list(machine, listed, scope), this if isinstance(this, Object) else None
        )
    if target.type in ("member_expression", "subscript_expression"):
        this, callee = _access(machine, target, scope)
        if callee is UNKNOWN and not isinstance(
            this, Object
        ):  # a method of data, which changes no object of ours
            machine.hand_on(_list(machine, listed, scope))
            return (
                machine.promise(UNKNOWN) if text(field(target, "property")) in ("then", "catch") else UNKNOWN
            )
    else:
        callee = machine.evaluate(target, scope)
    if is_nullish(callee) and field(node, "optional_chain"):
        return UNDEFINED
    if callee is UNDEFINED and isinstance(this, Object):  # working code, so the model has missed something
        this.open = True
    return machine.call(callee, this, _list(machine, listed, scope))


@rule(EXPRESSIONS, "new_expression")
def _new(machine: Machine, node: Node, scope: Scope) -> Value:
    callee = machine.evaluate(field(node, "constructor"), scope)
    return machine.construct(callee, _list(machine, field(node, "arguments"), scope))


@rule(EXPRESSIONS, "await_expression yield_expression")
def _await(machine: Machine, node: Node, scope: Scope) -> Value:
    return machine.awaited(machine.evaluate(first(node), scope))


@rule(EXPRESSIONS, "assignment_expression")
def _assign(machine: Machine, node: Node, scope: Scope) -> Value:
    left, value = field(node, "left"), machine.evaluate(field(node, "right"), scope)
    if isinstance(value, Function) and not value.name:
        value.name = text(field(left, "property") or left)
    machine.bind(left, value, scope, None)
    return value
