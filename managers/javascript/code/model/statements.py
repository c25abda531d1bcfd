"""The effect of each kind of statement, imports and exports included."""

import re
from collections.abc import Callable
from functools import partial

from tree_sitter import Node

from ....common.syntax import text
from ..source import child, copied_whole, field, first, key_of, parts, string
from . import expressions as expressions  # adds its rules to the machine
from .machine import STATEMENTS, Exit, Machine, rule
from .operators import equals
from .values import (
    STRING,
    UNDEFINED,
    UNKNOWN,
    Accessor,
    Definition,
    Lazy,
    Native,
    Object,
    Scope,
    Thrown,
    Unknown,
    Value,
    agreed,
    options,
    spelt,
    truth,
)

MOST_ROUNDS = 80
_ASSIGNED = re.compile(rb"(?<![\w$.])([\w$]++)\s*+(?:[-+*|&]?=(?![=>])|\+\+|--)|(?:\+\+|--)([\w$]+)")


@rule(STATEMENTS, "expression_statement")
def _expression(machine: Machine, node: Node, scope: Scope) -> Exit:
    expression = node.named_child(0)
    if machine.deferring and expression:
        if expression.type == "assignment_expression":
            left, right = field(expression, "left"), field(expression, "right")
            name = text(field(left, "property") or left)
            if text(field(right, "property")) != name or not _is_one_object(machine, left, right, scope):
                machine.bind(left, machine.defer(right, scope, name), scope, None)
            return None
        if copied := copied_whole(node, scope.unit.source):
            source, exports = (scope.owner(name) for name in (copied, "exports"))
            if source and exports and isinstance(receiver := machine.force(exports.slots["exports"]), Object):
                receiver.donors.append(source.slots[copied])
                return None
    machine.evaluate(expression, scope)
    return None


def _is_one_object(machine: Machine, left: Node | None, right: Node | None, scope: Scope) -> bool:
    """Return whether `a.x = b.x` is of one object. If it were put off, it would read itself."""
    name = text(field(right, "object"))
    if not (owner := scope.owner(name)) or not (holder := field(left, "object")):
        return False
    target, source = machine.evaluate(holder, scope), owner.slots[name]
    return isinstance(target, Object) and target is (source.value if isinstance(source, Lazy) else source)


@rule(STATEMENTS, "variable_declaration lexical_declaration")
def _declare(machine: Machine, node: Node, scope: Scope) -> Exit:
    into = scope.frame if node.type == "variable_declaration" else scope
    for declarator in node.named_children:
        pattern, value = field(declarator, "name"), field(declarator, "value")
        name = text(pattern) if pattern and pattern.type == "identifier" else ""
        into.slots.setdefault(name, UNDEFINED)
        if value:
            machine.bind(pattern, machine.defer(value, scope, name), scope, into)
    return None


@rule(STATEMENTS, "class_declaration")
def _class(machine: Machine, node: Node, scope: Scope) -> Exit:
    lazy = machine.deferring and b"static {" not in (node.text or b"")
    make = partial(machine.evaluate, node, scope)
    scope.slots[text(field(node, "name"))] = Lazy(make) if lazy else make()
    return None


@rule(STATEMENTS, "statement_block")
def _block(machine: Machine, node: Node, scope: Scope) -> Exit:
    return machine.run_block(
        scope.unit.source.outline.statements(node), machine.new(Scope(scope, scope.unit))
    )


@rule(STATEMENTS, "else_clause")
def _else(machine: Machine, node: Node, scope: Scope) -> Exit:
    return machine.execute(first(node), scope)


@rule(STATEMENTS, "labeled_statement")
def _labelled(machine: Machine, node: Node, scope: Scope) -> Exit:
    return _breakable(machine, scope, lambda: machine.execute(field(node, "body"), scope))


@rule(STATEMENTS, "return_statement")
def _return(machine: Machine, node: Node, scope: Scope) -> Exit:
    value = first(node)
    scope.frame.returns.append(machine.evaluate(value, scope) if value else UNDEFINED)
    return "return"


@rule(STATEMENTS, "break_statement continue_statement")
def _leave(machine: Machine, node: Node, scope: Scope) -> Exit:
    return node.type.partition("_")[0]


@rule(STATEMENTS, "throw_statement")
def _throw(machine: Machine, node: Node, scope: Scope) -> Exit:
    error = machine.evaluate(first(node), scope)
    message = options(machine.get(error, "message") if isinstance(error, Object) else error)[0]
    said = message.hint if isinstance(message, Unknown) else message if isinstance(message, str) else ""
    raise Thrown(Definition("", node, scope.unit), said)


@rule(STATEMENTS, "if_statement")
def _if(machine: Machine, node: Node, scope: Scope) -> Exit:
    condition, yes, no = field(node, "condition"), field(node, "consequence"), field(node, "alternative")
    value = machine.evaluate(condition, scope)
    if (decided := truth(value)) is not None:
        return machine.execute(yes if decided else no, scope)
    return _any_of(machine, scope, condition, [partial(machine.execute, way, scope) for way in (yes, no)])


def _any_of(machine: Machine, scope: Scope, guard: Node | None, ways: list[Callable[[], Exit]]) -> Exit:
    endings = machine.fork(*ways)
    if any(endings):
        scope.frame.doubt = guard
    return min(ending or "" for ending in endings) or None


def _breakable(machine: Machine, scope: Scope, body: Callable[[], Exit]) -> Exit:
    """Run a loop or a switch. After a `break` that may have been taken, no ending in it is sure."""
    doubt, deferring, machine.deferring = scope.frame.doubt, machine.deferring, False
    try:
        ending = body()
    except Thrown:
        if scope.frame.doubt is doubt:
            raise
        return None
    finally:
        machine.deferring = deferring
    return ending if ending == "return" and scope.frame.doubt is doubt else None


@rule(STATEMENTS, "switch_statement")
def _switch(machine: Machine, node: Node, scope: Scope) -> Exit:
    value, cases = machine.evaluate(field(node, "value"), scope), parts(field(node, "body"))
    scope = machine.new(Scope(scope, scope.unit))
    starts, fallback = [], len(cases)
    for position, case in enumerate(cases):
        if case.type == "switch_default":
            fallback = position
            continue
        label = machine.evaluate(field(case, "value"), scope)
        matches = agreed(equals(one, other, True) for one in options(value) for other in options(label))
        if matches or (matches is None and (field(case, "body") or position == len(cases) - 1)):
            starts.append(position)
        elif matches is None:  # it falls through to the next
            starts += [position + 1]
        if matches:
            break
    else:
        starts.append(fallback)

    def run_from(start: int) -> Exit:
        for case in cases[start:]:
            if ending := machine.run_block(case.children_by_field_name("body"), scope):
                return ending
        return None

    ways: list[Callable[[], Exit]] = [partial(run_from, start) for start in dict.fromkeys(starts)]
    sure = len(ways) == 1
    return _breakable(
        machine, scope, ways[0] if sure else lambda: _any_of(machine, scope, field(node, "value"), ways)
    )


@rule(STATEMENTS, "try_statement")
def _try(machine: Machine, node: Node, scope: Scope) -> Exit:
    handler = field(node, "handler")

    attempt = partial(machine.execute, field(node, "body"), scope)

    def recover() -> Exit:
        inner = machine.new(Scope(scope, scope.unit))
        machine.bind(field(handler, "parameter"), UNKNOWN, inner, inner)
        return machine.execute(field(handler, "body"), inner)

    ending = _any_of(machine, scope, handler, [attempt, recover]) if handler else attempt()
    return machine.execute(field(field(node, "finalizer"), "body"), scope) or ending


@rule(STATEMENTS, "for_statement while_statement do_statement")
def _loop(machine: Machine, node: Node, scope: Scope) -> Exit:
    scope = machine.new(Scope(scope, scope.unit))
    condition, body, start = field(node, "condition"), field(node, "body"), field(node, "initializer")

    def run() -> Exit:
        if start and start.type in STATEMENTS:
            machine.execute(start, scope)
        else:
            machine.evaluate(start, scope)
        doubt = scope.frame.doubt
        for count in range(MOST_ROUNDS if machine.loading else 8):
            decided = (node.type == "do_statement" and not count) or truth(machine.evaluate(condition, scope))
            if decided is False:
                return None
            if not decided or machine.fuel <= 0 or (scope.frame.doubt is not doubt and count > 2):
                break
            if (ending := machine.execute(body, scope)) in ("return", "break"):
                return ending
            machine.evaluate(field(node, "increment"), scope)
        return _some_rounds(machine, node, scope, lambda: machine.evaluate(condition, scope))

    return _breakable(machine, scope, run)


def _some_rounds(machine: Machine, loop: Node, scope: Scope, begin: Callable[[], Value]) -> Exit:
    """Run any number of rounds, as one round in which nothing that the loop assigns is known."""
    for match in _ASSIGNED.finditer(scope.unit.source.data, loop.start_byte, loop.end_byte):
        name = (match[1] or match[2]).decode()
        if owner := scope.owner(name):
            held = owner.slots[name]
            is_text = isinstance(held, str) and match[0].endswith(b"+=")
            machine.store(owner, name, STRING if is_text else UNKNOWN)
    begin()
    body = partial(machine.execute, field(loop, "body"), scope)
    return _any_of(machine, scope, field(loop, "condition"), [body, lambda: None])


@rule(STATEMENTS, "for_in_statement")
def _each(machine: Machine, node: Node, scope: Scope) -> Exit:
    over = machine.evaluate(field(node, "right"), scope)
    items: list[Value] = list(over.items or ()) if isinstance(over, Object) else []
    whole = isinstance(over, Object) and over.items is not None
    if text(field(node, "operator")) == "in":
        names, whole = machine.keys(over)
        items = list(names)

    def enter(item: Value) -> Scope:
        inner = machine.new(Scope(scope, scope.unit))
        machine.bind(field(node, "left"), item, inner, inner if field(node, "kind") else None)
        return inner

    def run() -> Exit:
        for item in items:
            if machine.fuel <= 0:
                break
            if (ending := machine.execute(field(node, "body"), enter(item))) in ("return", "break"):
                return ending
        else:
            if whole:
                return None
        return _some_rounds(machine, node, enter(UNKNOWN), lambda: None)

    return _breakable(machine, scope, run)


@rule(STATEMENTS, "import_statement")
def _import(machine: Machine, node: Node, scope: Scope) -> Exit:
    module = scope.unit.require(string(field(node, "source")) or "", True)
    clause = child(node, "import_clause")
    if not clause:
        machine.force(module)
    for part in parts(clause):
        if part.type == "identifier":
            scope.slots[text(part)] = machine.member(module, "default")
        elif part.type == "namespace_import":
            scope.slots[text(first(part))] = module
        for item in parts(part) if part.type == "named_imports" else ():
            name = field(item, "name")
            scope.slots[text(field(item, "alias") or name)] = machine.member(module, key_of(name))
    return None


@rule(STATEMENTS, "export_statement")
def _export(machine: Machine, node: Node, scope: Scope) -> Exit:
    exports = scope.frame.slots.get("[[exports]]")
    if not isinstance(exports, Object):
        return None
    specifier, declaration = string(field(node, "source")), field(node, "declaration")
    module = scope.unit.require(specifier, True) if specifier else None

    def live(name: str) -> Value:
        return Accessor(Native(lambda this, arguments: machine.force(scope.slots.get(name, UNKNOWN))))

    if declaration:
        machine.execute(declaration, scope)
        for name in _declared(declaration):
            exports.slots["default" if child(node, "default") else name] = live(name)
    elif value := field(node, "value"):
        exports.slots["default"] = machine.defer(value, scope)
    elif clause := child(node, "export_clause"):
        for item in parts(clause):
            name = key_of(field(item, "name")) or ""
            exports.slots[key_of(field(item, "alias")) or name] = (
                machine.member(module, name) if module else live(name)
            )
    elif alias := child(node, "namespace_export"):
        exports.slots[spelt(key_of(alias.children[-1])) or ""] = module
    elif module:
        exports.donors.append(module)
    return None


def _declared(node: Node) -> list[str]:
    if node.type in ("identifier", "shorthand_property_identifier_pattern"):
        return [text(node)]
    inner = (
        field(node, "name") or field(node, "left") or (node.type == "pair_pattern" and field(node, "value"))
    )
    return [name for part in ([inner] if inner else parts(node)) for name in _declared(part)]
