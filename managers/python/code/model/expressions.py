"""Turns expressions into terms, and records the reads and calls in them."""

import ast
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any

from msgspec.structs import replace

from .definitions import Arguments, Body, Class, Event, Function, Guard, Module, Parameter, Scope
from .terms import (
    UNKNOWN,
    Term,
    attribute,
    choice,
    choices,
    constant,
    either,
    entries,
    known,
    literal,
    negation,
    plain,
    table,
    term,
)

DOTTED = re.compile(r"[A-Za-z_]\w*+(?>(?:[.:][A-Za-z_]\w*+)*)")
CONVERTS_VERSION = re.compile(r"(?i)version|^(parse|int|float|tuple|list|map|findall|get_distribution)$")
IMPORTS = re.compile(r"^_?(?:(?:try|lazy|optional|safe)_import|import(?:orskip|_(?:mod|opt|patch|dep)\w+))$")
MENU = 4
"""A dict of so many dotted names offers a choice, and may never be asked for one of them."""
MUTATORS = frozenset("update setdefault pop append add extend insert remove clear".split())


def last_name(node: ast.AST | None) -> str:
    while isinstance(node, (ast.Call, ast.Subscript)):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def strings(node: ast.AST) -> list[str]:
    found = [each for each in ast.walk(node) if isinstance(each, ast.Constant)]
    found.sort(key=lambda each: (each.lineno, each.col_offset))
    return [each.value for each in found if isinstance(each.value, str)]


class Expressions(ABC):
    def __init__(self, module: Module, scope: Scope, body: Body, guard: Guard, offset: int = 0) -> None:
        self.module, self.scope, self.body, self.guard, self.offset = module, scope, body, guard, offset
        self.function: Function | None = None
        self.receiver = UNKNOWN
        """The method's `self`."""
        self.is_summary = module.published and body is not module.body
        """In a package's classes and functions, a read matters only as what a `try` probes."""

    @abstractmethod
    def hint(self, node: ast.expr | None, *, quietly: bool = False) -> Term: ...

    def record(self, kind: Any, target: Term, name: str, node: Any, **more: Any) -> None:
        if kind == "read" and self.is_summary and not self.guard.catches:
            return
        line, column = node.lineno, node.col_offset
        if isinstance(node, ast.Attribute):
            line, column = node.end_lineno, (node.end_col_offset or 0) - len(node.attr)
        self.body.events.append(Event(kind, target, name, line + self.offset, column, self.guard, **more))

    def bind(self, name: str, value: Term) -> None:
        self.scope.layers[-1][name] = value

    def assign(self, target: ast.expr, value: Term) -> None:
        match target:
            case ast.Name():
                self.bind(target.id, value)
            case ast.Attribute():
                owner = self.value(target.value)
                self.record("store", owner, target.attr, target)
                if owner is self.receiver is not UNKNOWN:
                    self.store(target.attr, value)
                elif isinstance(owner.data, Class) and self.module.published and not self.function:
                    owner.data.scope.names.setdefault(target.attr, value)
            case ast.Tuple() | ast.List():
                for index, each in enumerate(target.elts):
                    self.assign(each, term("item", None, value, constant(index)))
            case ast.Subscript():
                self.value(target.value)
                self.change_table(target.value, {literal(self.value(target.slice)): value})
            case ast.Starred():
                self.assign(target.value, plain("list"))

    def store(self, name: str, value: Term) -> None:
        self.body.attributes[name] = either([self.body.attributes.get(name, value), value])

    def change_table(self, node: ast.expr, added: dict[Any, Term], removed: Any = ...) -> None:
        if isinstance(node, ast.Name) and (old := self.scope.own(node.id)):
            self.bind(node.id, _changed(old, added, removed))

    def under(self, condition: Term, node: ast.expr) -> Term:
        outer = self.guard
        self.guard = replace(outer, conditions=(*outer.conditions, condition))
        value = self.value(node)
        self.guard = outer
        return value

    def value(self, node: ast.AST | None) -> Term:
        if read := _READERS.get(type(node)):
            return read(self, node)
        for child in ast.iter_child_nodes(node) if node else ():
            self.value(child)
        return UNKNOWN

    def _constant(self, node: ast.Constant) -> Term:
        value = node.value
        if isinstance(value, str) and not self.module.published and DOTTED.match(value):
            self.record("string", UNKNOWN, value[:200], node)
        return UNKNOWN if value is ... else constant(value)

    def _name(self, node: ast.Name) -> Term:
        if found := self.scope.find(node.id):
            if found.op == "attribute" and found.parts[0].op == "module" and not self.module.published:
                self.record("name", found.parts[0], found.data, node)
            return found
        if node.id == "__name__":
            return (
                constant(self.module.name) if self.module.published else attribute(self.module.here, node.id)
            )
        here = self.module.here
        if self.module.stars and not self.module.published:
            self.record("read", here, node.id, node)
        return term("global", node.id, here)

    def _attribute(self, node: ast.Attribute) -> Term:
        owner = self.value(node.value)
        self.record("read", owner, node.attr, node)
        return attribute(owner, node.attr)

    def used(self, node: ast.expr, how: str) -> Term:
        return self._call(node, how) if isinstance(node, ast.Call) else self.value(node)

    def compared(self, node: ast.expr | None) -> Term:
        """Read classes that are only named, as in `except` or `isinstance`."""
        start = len(self.body.events)
        value = self.value(node)
        for event in self.body.events[start:]:
            event.note = "compared"
        return value

    def _call(self, node: ast.Call, note: str = "") -> Term:
        name, callee = last_name(node.func), self.value(node.func)
        if isinstance(node.func, ast.Attribute) and not self.is_summary:
            self.body.events[-1].note = "called"
        classes = node.args[1:] if name in ("isinstance", "issubclass") else []
        arguments = Arguments(
            tuple((self.compared if each in classes else self.value)(each) for each in node.args)
        )
        arguments.starred = any(isinstance(each, ast.Starred) for each in node.args)
        for each in node.keywords:
            if each.arg:
                arguments.keywords[each.arg] = self.value(each.value)
                arguments.places[each.arg] = each.lineno + self.offset, each.col_offset
            else:
                arguments.mappings += (self.value(each.value),)
        self.record("call", callee, name, node.func, arguments=arguments, note=note)
        first = arguments.positional[:1]
        if name in MUTATORS and isinstance(node.func, ast.Attribute):
            self._mutate(node.func.value, name, arguments)
        if callee.op == "global" and (special := self._builtin(node, name, arguments)):
            return special
        if name == "namedtuple" and len(node.args) > 1:
            return self._named_tuple(node, node.args[1])
        if name == "cast" and len(node.args) == 2:
            return self.hint(node.args[0], quietly=True)
        if IMPORTS.search(name) and first and isinstance(literal(first[0]), str):
            return term("module", literal(first[0]))
        is_prefix = name == "startswith" and first and isinstance(literal(first[0]), str)
        if is_prefix and callee.op == "attribute" and not self.module.published:
            return term("compare", "Starts", callee.parts[0], first[0])
        result = term("call", None, callee, *arguments.positional[:2])
        if first and not self.module.published and CONVERTS_VERSION.search(name):
            return term("version", name, result, arguments.positional[-1])
        return result

    def _named_tuple(self, node: ast.Call, fields: ast.expr) -> Term:
        if not (names := " ".join(strings(fields)).replace(",", " ").split()):
            return UNKNOWN
        made = Class(self.module, strings(node)[0], strings(node)[0], node.lineno + self.offset, {})
        made.bases = (attribute(term("module", "typing"), "NamedTuple"),)
        made.body = Body(
            parameters=[Parameter(name, "either", UNKNOWN if node.keywords else None) for name in names]
        )
        made.scope.names.update(dict.fromkeys(names, UNKNOWN))
        return known(made)

    def _mutate(self, node: ast.expr, method: str, arguments: Arguments) -> None:
        first, second = (*arguments.positional, UNKNOWN, UNKNOWN)[:2]
        if method in ("pop", "remove") and literal(first) is not ...:
            self.change_table(node, {}, removed=literal(first))
        elif method in ("update", "extend"):
            given = entries(first) if first.op == "table" else {...: UNKNOWN} if arguments.positional else {}
            self.change_table(node, given | arguments.keywords)
        elif method == "setdefault":
            self.change_table(node, {literal(first): either([second, UNKNOWN])})
        elif isinstance(node, ast.Name) and (self.scope.own(node.id) or UNKNOWN).op == "table":
            self.change_table(node, {literal(first): first})

    def _builtin(self, node: ast.Call, name: str, arguments: Arguments) -> Term | None:
        first, second, third = (*arguments.positional, UNKNOWN, UNKNOWN, UNKNOWN)[:3]
        member = literal(second)
        match name:
            case "super" if self.function and self.function.owner:
                return term("super", self.function.owner)
            case "hasattr" if isinstance(member, str):
                return term("has", member, first)
            case "getattr" if isinstance(member, str) and len(node.args) == 3:
                return choice(term("has", member, first), attribute(first, member), third)
            case "getattr" if isinstance(member, str):
                self.record("read", first, member, node)
                return attribute(first, member)
            case "setattr" if first is self.receiver and isinstance(member, str):
                self.store(member, third)
            case "isinstance":
                return term("isinstance", None, first, second)
            case "dict" if not node.args:
                return self._merged(arguments.keywords, arguments.mappings)
            case "frozenset" | "set" | "tuple" | "list" if first.op == "table":
                return table(name, entries(first))
            case "type" if len(node.args) == 3 and isinstance(node.args[1], ast.Tuple):
                made = Class(self.module, str(literal(first)), "", node.lineno + self.offset, {})
                made.bases, made.body = tuple(map(self.value, node.args[1].elts)), Body()
                return known(made)
            case "next":
                return term("element", None, first)
        return None

    def _merged(self, given: dict[Any, Term], mappings: Iterable[Term]) -> Term:
        for each in mappings:
            given = given | (entries(each) if each.op == "table" else {...: UNKNOWN})
        return table("dict", given)

    def _dict(self, node: ast.Dict) -> Term:
        start = len(self.body.events)
        pairs = [
            (key and self.value(key), self.value(value))
            for key, value in zip(node.keys, node.values, strict=True)
        ]
        given = {literal(key): value for key, value in pairs if key}
        offered = {text for text in map(literal, given.values()) if isinstance(text, str) and "." in text}
        for event in self.body.events[start:] if len(offered) >= MENU else ():
            if event.kind == "string" and event.name in offered:
                event.note = "offered"
        return self._merged(given, [value for key, value in pairs if not key])

    def _sequence(self, node: ast.List | ast.Tuple | ast.Set) -> Term:
        items = [self.value(each) for each in node.elts]
        values = tuple(map(literal, items))
        if isinstance(node, ast.Tuple) and ... not in values:
            return constant(values)
        others = [item for item in items if literal(item) is ...]
        given = dict(zip(values, items, strict=True)) | ({...: either(others)} if others else {})
        starred = any(isinstance(each, ast.Starred) for each in node.elts)
        sized = isinstance(node, ast.Tuple) and not starred
        return table(f"tuple of {len(items)}" if sized else type(node).__name__.lower(), given)

    def _subscript(self, node: ast.Subscript) -> Term:
        owner, key = self.value(node.value), self.value(node.slice)
        if owner.op not in ("value", "table", "global", "plain") and not self.guard.typing:
            self.record("read", owner, "__getitem__", node)
            self.record(
                "call", attribute(owner, "__getitem__"), "__getitem__", node, arguments=Arguments((key,))
            )
        return term("item", None, owner, key)

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp) -> Term:
        outer = self.guard
        self.scope.layers.append({})
        sources = []
        for loop in node.generators:
            sources.append(self.used(loop.iter, "iterated"))
            self.assign(loop.target, term("element", None, sources[-1]))
            for test in loop.ifs:
                self.guard = replace(self.guard, conditions=(*self.guard.conditions, self.value(test)))
        parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        made = [self.value(part) for part in parts]
        item, is_filtered = made[-1], self.guard is not outer
        self.scope.layers.pop()
        self.guard = outer
        if isinstance(node, ast.DictComp) and not is_filtered and (keys := choices(made[0])):
            return table("dict", dict.fromkeys(keys, item))
        kind = "iterator" if isinstance(node, ast.GeneratorExp) else type(node).__name__[:-4].lower()
        splits = last_name(node.generators[0].iter) == "split" or sources[0].op == "version"
        return term("version", "", plain(kind, item), sources[0]) if splits else plain(kind, item)

    def _lambda(self, node: ast.Lambda) -> Term:
        self.value(node.args)
        self.scope.layers.append(
            {each.arg: UNKNOWN for each in ast.walk(node.args) if isinstance(each, ast.arg)}
        )
        self.under(UNKNOWN, node.body)
        self.scope.layers.pop()
        return UNKNOWN

    def _boolean(self, node: ast.BoolOp) -> Term:
        both, outer, parts = isinstance(node.op, ast.And), self.guard, []
        for each in node.values:
            parts.append(self.value(each))
            reached = parts[-1] if both else negation(parts[-1])
            self.guard = replace(self.guard, conditions=(*self.guard.conditions, reached))
        self.guard = outer
        return term("and" if both else "or", None, *parts)

    def _unary(self, node: ast.UnaryOp) -> Term:
        operand = self.value(node.operand)
        if isinstance(node.op, ast.USub) and isinstance(literal(operand), (int, float)):
            return constant(-literal(operand))
        return negation(operand) if isinstance(node.op, ast.Not) else UNKNOWN

    def _binary(self, node: ast.BinOp) -> Term:
        rights, first = [], node
        left: ast.expr = node
        while isinstance(left, ast.BinOp):  # a long sum is deep on the left
            first, left = left, left.left
            rights.append(first.right)
        start, *others = [self.value(each) for each in [left, *reversed(rights)]]
        if isinstance(first.op, ast.BitOr) and any(
            each.op == "table" and each.data[0] == "dict" for each in (start, *others)
        ):
            return self._merged({}, [start, *others])
        is_text = isinstance(literal(start), (str, bytes)) and isinstance(first.op, (ast.Add, ast.Mod))
        return plain(start.data.kind) if is_text else UNKNOWN

    def _compare(self, node: ast.Compare) -> Term:
        sides = [self.value(each) for each in [node.left, *node.comparators]]
        tests = [term("compare", type(op).__name__, *sides[at : at + 2]) for at, op in enumerate(node.ops)]
        return tests[0] if len(tests) == 1 else term("and", None, *tests)

    def _conditional(self, node: ast.IfExp) -> Term:
        test = self.value(node.test)
        return choice(test, self.under(test, node.body), self.under(negation(test), node.orelse))

    def _format(self, node: ast.JoinedStr) -> Term:
        parts = [
            self.value(each.value) if isinstance(each, ast.FormattedValue) else constant(strings(each)[0])
            for each in node.values
        ]
        for each in node.values:
            self.value(getattr(each, "format_spec", None))
        if parts and isinstance(start := literal(parts[0]), str) and "://" in start:
            self.record("string", UNKNOWN, start, node)
        return term("format", None, *parts)

    def _await(self, node: ast.Await) -> Term:
        return self.used(node.value, "awaited")

    def _yield(self, node: ast.Yield | ast.YieldFrom) -> Term:
        value = self.value(node.value)
        self.record("yield", value if isinstance(node, ast.Yield) else term("element", None, value), "", node)
        return UNKNOWN

    def _named(self, node: ast.NamedExpr) -> Term:
        self.assign(node.target, value := self.value(node.value))
        return value


def _changed(old: Term, added: dict[Any, Term], removed: Any) -> Term:
    """Return a collection with these entries added, and the one key removed."""
    if old.op == "choice" and old.depth < 8:
        return choice(old.parts[0], *(_changed(each, added, removed) for each in old.parts[1:]))
    if old.op != "table":
        return either([old, table("dict", added | {...: UNKNOWN})]) if added.keys() - {...} else old
    kept = {key: value for key, value in entries(old).items() if key is ... or key != removed}
    return table(old.data[0], kept | added)


_READERS: dict[type, Callable[[Expressions, Any], Term]] = {
    ast.Constant: Expressions._constant,
    ast.Name: Expressions._name,
    ast.Attribute: Expressions._attribute,
    ast.Call: Expressions._call,
    ast.Dict: Expressions._dict,
    ast.Subscript: Expressions._subscript,
    ast.Lambda: Expressions._lambda,
    ast.BoolOp: Expressions._boolean,
    ast.UnaryOp: Expressions._unary,
    ast.BinOp: Expressions._binary,
    ast.Compare: Expressions._compare,
    ast.IfExp: Expressions._conditional,
    ast.JoinedStr: Expressions._format,
    ast.Await: Expressions._await,
    ast.NamedExpr: Expressions._named,
    **dict.fromkeys([ast.Yield, ast.YieldFrom], Expressions._yield),
    **dict.fromkeys([ast.List, ast.Tuple, ast.Set], Expressions._sequence),
    **dict.fromkeys([ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp], Expressions._comprehension),
}
