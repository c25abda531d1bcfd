"""Reads a module's own statements at once, and each class and function when it is first needed."""

import ast
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from .definitions import (
    Arguments,
    Body,
    Class,
    Event,
    Function,
    FunctionNode,
    Guard,
    Module,
    Parameter,
    Scope,
)
from .expressions import last_name, strings
from .parsing import outline, outline_class, parse_function, without_long_strings
from .statements import Statements
from .terms import UNKNOWN, Term, either, known, literal, term

FEW_NAMES = 500
FILLS_MODULE = frozenset("globals locals vars exec modules __dict__".split())


def read_module(name: str, path: str, text: str, *, published: bool) -> Module:
    """Return the module with its own statements read, or raise `SyntaxError`."""
    short = without_long_strings(text)
    module = Module(name, path, published=published, text=short if published else text)
    tree, functions = outline(short)
    reader = Reader(module, module.scope, module.body, Guard(typing=module.is_stub))
    reader.texts, reader.lines = functions, short.split("\n") if published else ()
    try:
        reader.block(tree.body)
    except RecursionError:
        raise SyntaxError("nested too deeply") from None
    for names in re.findall(r" global ([\w, ]+)\n", short):
        for each in module.scope.names.keys() & set(names.replace(",", " ").split()):
            module.scope.names[each] = either([module.scope.names[each], UNKNOWN])
    for defined in module.definitions(" global ") if " global " in text and not published else ():
        if isinstance(defined, Function) and " global " in defined.text:  # such as an import that is put off
            for declared, value in defined.body.globals.items():
                module.scope.names[declared] = either([value, module.scope.names.get(declared, UNKNOWN)])
    if published:
        events = module.body.events
        for event in events:
            if event.kind == "import" and event.guard == Guard():
                inner = event.note.split() if event.name == module.package else []
                module.imports += [f"{event.name}.{last}" for last in inner] or [event.name]
        only_read = {
            each.line for each in events if each.name in ("keys", "values") and each.target.op == "call"
        }
        module.body.events = [
            each
            for each in events
            if each.kind == "raise" or (_may_fill(module, each) and each.line not in only_read)
        ]
    return module


def _may_fill(module: Module, event: Event) -> bool:
    """Return whether an event may add names to the module, as one that hands on its name may."""
    if event.name in FILLS_MODULE or not event.arguments:
        return event.name in FILLS_MODULE
    given = [*event.arguments.positional, *event.arguments.keywords.values()]
    if module.name not in map(literal, given) or (len(given) == 1 and event.note != "dropped"):
        return False
    return not (
        "__getattr__" in module.scope.names or re.search("(?i)logger|version|resource|files", event.name)
    )


def _option(keyword: ast.keyword) -> str:
    value = keyword.value.value if isinstance(keyword.value, ast.Constant) else None
    return f"{keyword.arg}={value}" if isinstance(value, bool) else keyword.arg or ""


class Reader(Statements):
    texts: dict[int, str] = {}

    def _decorators(self, node: FunctionNode | ast.ClassDef) -> dict[str, str]:
        for parameter in getattr(node, "type_params", ()):
            self.hint(getattr(parameter, "bound", None), quietly=True)
        for each in node.decorator_list:
            decorator = self.value(each)
            if not isinstance(each, ast.Call):
                self.record("call", decorator, last_name(each), each, arguments=Arguments((UNKNOWN,)))
        return {
            last_name(each): " ".join([*map(_option, each.keywords), *strings(each)])
            if isinstance(each, ast.Call)
            else ""
            for each in node.decorator_list
        }

    def _classdef_statement(self, node: ast.ClassDef) -> None:
        made = Class(
            self.module, node.name, self.prefix + node.name, node.lineno + self.offset, self._decorators(node)
        )
        made.bases = tuple(
            self.value(each.value if isinstance(each, ast.Subscript) else each) for each in node.bases
        )
        made.metaclass = {each.arg: self.value(each.value) for each in node.keywords}.get("metaclass")
        match node.bases:
            case [ast.Call(args=[meta, *bases]) as call] if last_name(call) == "with_metaclass":
                made.metaclass, made.bases = self.value(meta), tuple(map(self.value, bases))
        made.guard, made.text = self.guard, self.texts.get(node.lineno, "")
        if made.text:
            made.read = partial(_read_later, _snapshot(self.scope.names, made.text))
        else:
            made.body = _read_class(made, node.body, self.scope, self.offset, self.texts, self.lines)
        self.body.definitions.append(made)
        self.bind(node.name, known(made))

    def _functiondef_statement(self, node: FunctionNode) -> None:
        start = len(self.body.events)
        made = Function(
            self.module, node.name, self.prefix + node.name, node.lineno + self.offset, self._decorators(node)
        )
        for event in self.body.events[start:]:
            if event.arguments and event.name in made.decorators:
                event.arguments.decorated = (known(made),)
        made.owner, made.text = self.owner, self.texts.get(node.lineno, "")
        made.is_async = isinstance(node, ast.AsyncFunctionDef) or made.text.lstrip().startswith("async")
        guard = Guard() if self.module.published else Guard(self.guard.conditions, typing=self.guard.typing)
        made.read = partial(_read_function, None if made.text else node, self.scope, guard, self.offset)
        self.body.definitions.append(made)
        earlier = (self.scope.own(node.name) or UNKNOWN).data
        if isinstance(earlier, Function) and "overload" in earlier.decorators:
            made.overloads = (*earlier.overloads, earlier)
        if not made.decorators.keys() & {"setter", "deleter"}:
            self.bind(node.name, known(made))

    _asyncfunctiondef_statement = _functiondef_statement

    def signature(self, function: Function, node: FunctionNode) -> None:
        given = node.args
        ordered = [*given.posonlyargs, *given.args]
        defaults = [None] * (len(ordered) - len(given.defaults)) + given.defaults
        rows: list[tuple[ast.arg | None, Any, ast.expr | None]] = [
            *(
                (each, "either" if each in given.args else "positional", at)
                for each, at in zip(ordered, defaults, strict=True)
            ),
            (given.vararg, "*", None),
            *((each, "keyword", at) for each, at in zip(given.kwonlyargs, given.kw_defaults, strict=True)),
            (given.kwarg, "**", None),
        ]
        if function.takes_receiver and ordered:
            self.receiver = term("parameter", (function, ordered[0].arg))
        self.body.parameters = [
            Parameter(each.arg, kind, self.value(default) if default else None, self.hint(each.annotation))
            for each, kind, default in rows
            if each
        ]
        self.body.hint = self.hint(node.returns)
        if self.receiver is not UNKNOWN and self.body.hint is self.body.parameters[0].hint is not UNKNOWN:
            self.body.hint = self.receiver


def _snapshot(names: dict[str, Term], text: str) -> dict[str, Term]:
    """Return the names that a class may read. A generated module has too many to copy for each."""
    if len(names) <= FEW_NAMES:
        return dict(names)
    return {word: names[word] for word in re.findall(r"\w+", text) if word in names}


def _read_later(names: dict[str, Term], of: Class) -> Body:
    """Read a class with the module's names as they were then. Its methods see the final ones."""
    outer = Scope()
    outer.layers = [names]
    try:
        statements, texts = outline_class(of.text)
        body = _read_class(
            of, statements, outer, of.line - 1, texts, of.text.split("\n") if of.module.published else ()
        )
    except (SyntaxError, RecursionError):
        return Body(unreadable=True)
    body.scope.parent = of.module.scope
    return body


def _read_class(
    of: Class,
    statements: list[ast.stmt],
    outer: Scope,
    offset: int,
    texts: dict[int, str],
    lines: Sequence[str],
) -> Body:
    body = Body(scope=Scope(outer))
    reader = Reader(of.module, body.scope, body, of.guard, offset)
    reader.texts, reader.lines, reader.owner, reader.prefix = texts, lines, of, f"{of.inner}."
    reader.block(statements)
    if of.module.published:
        body.events = []
    return body


def _read_function(
    node: FunctionNode | None, scope: Scope, guard: Guard, offset: int, function: Function
) -> Body:
    reader = Reader(function.module, scope, Body(), guard, function.line - 2 if function.text else offset)
    try:
        node = node or parse_function(function.text)
        reader.scope = Scope(scope)
        reader.signature(function, node)
        reader.function, reader.prefix = function, f"{function.inner}."
        reader.scope = Scope(scope.parent if function.owner else scope)
        for each in reader.body.parameters:
            reader.bind(each.name, term("parameter", (function, each.name)))
        reader.block([*node.body, *_implied_return(node)])
        reader.body.globals = {name: reader.scope.own(name) or UNKNOWN for name in reader.body.globals}
    except (SyntaxError, RecursionError):
        return Body(parameters=[Parameter("args", "*"), Parameter("kwargs", "**")], unreadable=True)
    if function.module.published:
        reader.body.events = [
            each for each in reader.body.events if each.kind not in ("read", "store", "from")
        ]
    return reader.body


def _implied_return(node: FunctionNode) -> list[ast.stmt]:
    falls_off = isinstance(node.body[-1], (ast.Expr, ast.Assign, ast.Pass))
    return [ast.copy_location(ast.Return(None), node.body[-1])] if falls_off else []
