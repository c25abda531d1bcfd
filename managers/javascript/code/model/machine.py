"""Evaluates nodes and follows calls. The rules for each kind of node are added by the sibling modules."""

from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from tree_sitter import Node

from ....common.syntax import text
from ..source import field, first, key_of, parameters, parts
from .heap import Heap
from .values import (
    MISSING,
    UNDEFINED,
    UNKNOWN,
    Definition,
    Either,
    Foreign,
    Function,
    Lazy,
    Native,
    Object,
    Scope,
    Thrown,
    Unknown,
    Value,
    as_key,
    is_nullish,
    join,
    kind_of,
    options,
)

Exit = str | None
"""How a statement ends on all its paths: "return", "break" or "continue"; None if it can go on."""
Rule = TypeVar("Rule")
EXPRESSIONS: dict[str, Callable[["Machine", Node, Scope], Value]] = {}
STATEMENTS: dict[str, Callable[["Machine", Node, Scope], Exit]] = {}
DEEPEST = 12
REST = Unknown()
"""Stands last among arguments for any number of further ones."""
NO_CONSTRUCTOR = "An arrow function is not a constructor"
WRAPPER_BYTES = 6000
"""A function this long that runs at load time is a module's wrapper."""
_DEFERRED = frozenset(
    "call_expression new_expression object array regex member_expression template_string string number"
    " parenthesized_expression ternary_expression binary_expression class".split()
)


def rule(table: dict[str, Rule], types: str) -> Callable[[Rule], Rule]:
    def add(handler: Rule) -> Rule:
        table.update(dict.fromkeys(types.split(), handler))
        return handler

    return add


class Machine(Heap):
    def __init__(self) -> None:
        super().__init__()
        self.active: list[Function] = []

    @abstractmethod
    def call_builtin(self, callee: Foreign, this: Value, arguments: list[Value]) -> Value: ...

    def evaluate(self, node: Node | None, scope: Scope) -> Value:
        self.fuel -= 1
        if node is None or not (handler := EXPRESSIONS.get(node.type)):
            return UNKNOWN
        return handler(self, node, scope)

    def execute(self, node: Node | None, scope: Scope) -> Exit:
        handler = STATEMENTS.get(node.type) if node else None
        return handler(self, node, scope) if handler and node else None

    def defer(self, node: Node | None, scope: Scope, name: str = "") -> Value:
        """Return a value. At a module's top level, it is worked out only if something reads it."""
        if node and self.deferring:
            kind = node.type
            if kind in ("identifier", "shorthand_property_identifier") and (owner := scope.owner(text(node))):
                return owner.slots[text(node)]
            if kind == "call_expression" and (module := self._required(node, scope)):
                return module
            head = scope.unit.source.data[node.start_byte : min(node.end_byte, node.start_byte + 60)]
            if (
                kind in _DEFERRED
                and b"exports" not in head
                and b".prototype" not in head
                and not _may_fill_exports(node, scope)
            ):
                return Lazy(lambda: self.evaluate(node, scope), Definition(name, node, scope.unit))
        value = self.evaluate(node, scope)
        if isinstance(value, Function) and not value.name:
            value.name = name
        return value

    def _required(self, call: Node, scope: Scope) -> Value:
        if scope.unit.source.data.startswith(b"require(", call.start_byte):
            callee, argument = field(call, "function"), first(field(call, "arguments"))
            if callee and callee.type == "identifier" and argument and argument.type == "string":
                owner = scope.owner("require")
                if owner and isinstance(owner.slots["require"], Native):
                    return scope.unit.require(text(argument)[1:-1], False)
        return None

    def key(self, node: Node | None, scope: Scope) -> str | None:
        if node and node.type == "computed_property_name":
            return self.index(first(node), scope)
        return key_of(node)

    def index(self, node: Node | None, scope: Scope) -> str | None:
        return as_key(self.evaluate(node, scope))

    def bind(self, pattern: Node | None, value: Value, scope: Scope, into: Scope | None) -> None:
        """Declare the pattern's names in `into`, or with None, assign to them."""
        kind = pattern.type if pattern else ""
        if kind in ("identifier", "shorthand_property_identifier_pattern"):
            name = text(pattern)
            self.store(into or scope.owner(name) or scope.frame, name, value)
        elif kind == "member_expression":
            self.put(self.evaluate(field(pattern, "object"), scope), text(field(pattern, "property")), value)
        elif kind == "subscript_expression":
            owner = self.evaluate(field(pattern, "object"), scope)
            self.put(owner, self.index(field(pattern, "index"), scope), value)
        elif kind in ("assignment_pattern", "object_assignment_pattern"):
            given = options(self.force(value))
            if any(kind_of(one) in ("", "undefined") for one in given):
                default = self.evaluate(field(pattern, "right"), scope)
                value = join([*(one for one in given if one is not UNDEFINED), default])
            self.bind(field(pattern, "left"), value, scope, into)
        elif kind == "object_pattern":
            self._destructure(parts(pattern), value, scope, into)
        elif kind == "array_pattern" and pattern:
            value, position = self.force(value), 0
            for part in pattern.children:
                position += part.type == ","
                if part.is_named:
                    known = kind_of(value) == "array" and part.type != "rest_pattern"
                    self.bind(part, self.get(value, str(position)) if known else UNKNOWN, scope, into)
        elif kind in ("rest_pattern", "parenthesized_expression"):
            self.bind(first(pattern), value, scope, into)

    def _destructure(self, properties: list[Node], value: Value, scope: Scope, into: Scope | None) -> None:
        taken = []
        for part in properties:
            if part.type == "rest_pattern":
                self.copy(rest := self.new(Object()), [self.force(value)])
                rest.slots = {name: kept for name, kept in rest.slots.items() if name not in taken}
                self.bind(part, rest, scope, into)
                continue
            name = self.key(field(part, "key") or field(part, "left") or part, scope)
            taken.append(name)
            self.bind(field(part, "value") or part, self.member(value, name), scope, into)

    def member(self, owner: Value, name: str | None) -> Value:
        """Return a property, which is as lazy as its owner."""
        if isinstance(owner, Lazy):
            return Lazy(lambda: self.get(self.force(owner), name))
        return self.get(self.force(owner), name)

    def call(self, callee: Value, this: Value, arguments: list[Value]) -> Value:
        if isinstance(callee, Function):
            if callee.class_node:
                where = Definition(callee.name, callee.class_node, callee.scope.unit)
                self.trace.definitions[where.node.id] = where
                raise Thrown(where, f"Class constructor {callee.name} cannot be invoked without 'new'")
            return self.enter(callee, this, arguments)
        if isinstance(callee, Native):
            return callee.run(this, arguments)
        if isinstance(callee, Either):
            ways = [one for one in callee.options if kind_of(one) in ("function", "")] or [UNKNOWN]
            return join(self.fork(*(partial(self.call, one, this, arguments) for one in ways)))
        return self.call_unknown(callee, this, arguments)

    def call_unknown(self, callee: Value, this: Value, arguments: list[Value]) -> Value:
        if isinstance(callee, Foreign) and callee.builtin:
            return self.call_builtin(callee, this, arguments)
        if isinstance(callee, Foreign):
            self.trace.packages.add(callee.specifier)
        if arguments and isinstance(target := arguments[0], Object) and target.kind != "array":
            target.open = True
            if isinstance(callee, Foreign) and len(arguments) > 1:  # most often a helper that mixes in
                target.donors += [one for one in arguments[1:] if kind_of(one) == "object"]
        self.hand_on(arguments)
        if isinstance(callee, Foreign) and self.loading:  # a wrapper, whose maker is worth remembering
            return callee.at("()", callee.kind)
        return UNKNOWN

    def hand_on(self, arguments: list[Value]) -> None:
        """Call the functions among the arguments, as code that is not seen may do."""
        for argument in (one for value in arguments for one in options(value)):
            if isinstance(argument, Object):
                argument.handed_on = True
                is_plain = isinstance(argument, Function) and not argument.class_node
                # A function that is written in the call is meant to be run by it.
                is_fresh = argument.born > len(self.tables) - 4
                if (is_plain or isinstance(argument, Native)) and (is_fresh or not self.loading):
                    self.maybe(partial(self.call, argument, UNKNOWN, [REST]))

    def construct(self, callee: Value, arguments: list[Value], this: Object | None = None) -> Value:
        if isinstance(callee, Either):
            return join(self.construct(one, arguments, this) for one in callee.options if not is_nullish(one))
        if not isinstance(callee, Function):
            result = self.call(callee, this or UNDEFINED, arguments)
            is_plain = (
                isinstance(callee, Foreign)
                and callee.builtin
                and callee.specifier not in ("Proxy", "Function")
            )
            return this or (Unknown("object") if result is UNKNOWN and is_plain else result)
        if callee.node and callee.node.type == "arrow_function":
            where = Definition(callee.name, callee.node, callee.scope.unit)
            self.trace.definitions[where.node.id] = where
            raise Thrown(where, NO_CONSTRUCTOR)
        prototype = self.get(callee, "prototype")
        this = this or self.new(Object(proto=prototype))
        for member in callee.fields:
            scope = self.new(Scope(callee.scope, callee.scope.unit, is_frame=True))
            scope.slots["this"] = this
            name, value = self.key(field(member, "property"), scope), field(member, "value")
            self.put(this, name, self.evaluate(value, scope) if value else UNDEFINED)
        if callee.node:
            results = options(self.enter(callee, this, arguments))
            return join(one if isinstance(one, Object) else this for one in results)
        return this if callee.proto is MISSING else self.construct(self.force(callee.proto), arguments, this)

    def enter(self, function: Function, this: Value, arguments: list[Value]) -> Value:
        node = function.node
        if not node:
            return UNKNOWN
        marks = {one.type for one in node.children[:3]}
        is_async = "async" in marks
        entries = self.trace.entries[node.id] = self.trace.entries.get(node.id, 0) + 1
        size = node.end_byte - node.start_byte
        if node.id not in self.trace.definitions:
            self.trace.definitions[node.id] = Definition(function.name, node, function.scope.unit)
        # A function that is called without `new` often calls itself once, with it.
        is_new = isinstance(this, Object) and this.born == len(self.tables) - 1
        repeated = self.active.count(function) > (self.loading or is_new) or (
            entries > 4 and size > 400 and not self.loading
        )
        if repeated or self.fuel <= 0 or self.depth >= DEEPEST:
            self.trace.complete &= repeated
            for touched in (this, *arguments[:2]):
                if isinstance(touched, Object):
                    touched.open = touched.handed_on = True
            return self.promise(UNKNOWN) if is_async else UNKNOWN
        outer = self.deferring, self.opener
        self.deferring, self.opener = self.loading and size > WRAPPER_BYTES, None
        self.depth += 1
        self.active.append(function)
        try:
            if "*" in marks:
                self.maybe(lambda: self._run(function, node, this, arguments))
                return Unknown("object")
            result = self._run(function, node, this, arguments)
            return self.promise(result) if is_async else result
        except RecursionError:
            self.trace.complete = False
            return UNKNOWN
        finally:
            self.active.pop()
            self.depth -= 1
            self.deferring, self.opener = outer

    def _run(self, function: Function, node: Node, this: Value, arguments: list[Value]) -> Value:
        scope = self.new(Scope(function.scope, function.scope.unit, is_frame=True))
        endless = bool(arguments) and arguments[-1] is REST
        given = arguments[:-1] if endless else arguments
        if node.type != "arrow_function":
            listed = self.array(None if endless else list(given))
            scope.slots.update({"this": this, "arguments": listed, "[[home]]": function.home})
            if node.type == "function_expression" and (name := field(node, "name")):
                scope.slots[text(name)] = function
        for position, parameter in enumerate(parameters(node)):
            value = given[position] if position < len(given) else UNKNOWN if endless else UNDEFINED
            if parameter.type == "rest_pattern":
                value = self.array(None if endless else given[position:])
            self.bind(parameter, value, scope, scope)
        body = field(node, "body")
        if not body or body.type != "statement_block":
            return self.evaluate(body, scope)
        try:
            if not self.run_block(scope.unit.source.outline.statements(body), scope):
                scope.returns.append(UNDEFINED)
        except Thrown:
            if not scope.returns:
                raise
        return join(scope.returns)

    def run_block(self, statements: list[Node], scope: Scope) -> Exit:
        for statement in statements:
            declared = field(statement, "declaration") if statement.type == "export_statement" else statement
            if declared and declared.type in ("function_declaration", "generator_function_declaration"):
                name = text(field(declared, "name"))
                scope.slots[name] = self.new(Function(declared, scope, name))
        for statement in statements:
            if ending := self.execute(statement, scope):
                return ending
        return None


def _may_fill_exports(call: Node, scope: Scope) -> bool:
    """Return whether a call is given the module's exports, and so cannot be put off."""
    given = [text(one) for one in parts(field(call, "arguments")) if one.type == "identifier"]
    top = scope.owner("module") if given else None
    module = top.slots["module"] if top else None
    exports = module.slots.get("exports") if isinstance(module, Object) else MISSING
    return any((owner := scope.owner(name)) and owner.slots[name] is exports for name in given)


def nth(arguments: list[Value], position: int) -> Value:
    """Return the argument at a position."""
    if position < len(arguments):
        return UNKNOWN if arguments[position] is REST else arguments[position]
    return UNKNOWN if arguments and arguments[-1] is REST else UNDEFINED
