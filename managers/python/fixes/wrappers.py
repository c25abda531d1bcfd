"""Reads a function that hands its work to others, so that a call can do without it."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import takewhile
from typing import Self

from ..code.model.definitions import Class, Definition, Function, FunctionNode
from ..code.model.evaluator import Evaluator
from ..code.model.expressions import last_name
from ..code.model.linking import Linker
from ..code.model.parsing import parse_function
from .residual import Specialiser, Variables, does_no_work, keyword_dict, may_act, steps_as_run

RECEIVER = "_0_"
"""The placeholder for the object that a method is called on. The arguments' are numbered from 1."""
_TRANSPARENT = re.compile(
    r"(?i)^(?!.*(?:cache|memo|lazy|single|multi)).*"
    r"(?:deprecat|warn|legacy|method$|property|^doc|appender|substitution|wraps|module|dispatch|overr|final)"
)
"""Decorators that change neither a function's arguments nor its result."""


class Wrapper:
    """A function of one version of the package, with what its body does apart from warning."""

    def __init__(self, version: Evaluator, function: Function) -> None:
        self.version, self.function, self.node = version, function, parse_function(function.text)
        self.work = [each for each in self.node.body if not does_no_work(each)]
        self.receiver = self.node.args.args[0].arg if function.takes_receiver and self.node.args.args else ""
        self.is_transparent = all(
            _TRANSPARENT.search(each) or _passes_through(version.member(function.module, each).values[0])
            for each in function.decorators
        )
        self.imports = _imports(self.node, function.module.package)

    @classmethod
    def of(cls, version: Evaluator, definition: Definition | None) -> Self | None:
        if not isinstance(definition, Function) or not definition.text or definition.body.unreadable:
            return None
        return cls(version, definition)

    @classmethod
    def of_body(cls, version: Evaluator, definition: Definition | None) -> Self | None:
        """Like `of`, but also for a class that has nothing but a constructor."""
        if isinstance(definition, Class) and definition.scope.names.keys() == {"__init__"}:
            definition = next(iter(definition.methods), None)
        found = cls.of(version, definition)
        return found if found and found.is_transparent else None

    @property
    def parameters(self) -> list[str]:
        given = self.node.args
        listed = (*given.posonlyargs, *given.args, *given.kwonlyargs)
        return [each.arg for each in listed if each.arg != self.receiver]

    @property
    def drops_result(self) -> bool:
        """Whether it ends in a call, and does not return what that gives."""
        last = self.work[-1] if self.work and self.function.name != "__init__" else None
        return isinstance(last, ast.Expr) and isinstance(last.value, ast.Call | ast.Await)

    def forwards_to(self) -> str:
        """Return the function that gets the same arguments in the same places, if that is all it does."""
        result = _result(self.node, self.work) if self.is_transparent else None
        if self.function.is_property and isinstance(result, ast.Attribute):
            return self._public(result)
        if not isinstance(result, ast.Call) or self.function.is_property:
            return ""
        given = self.node.args
        own = [each.arg for each in (*given.posonlyargs, *given.args) if each.arg != self.receiver]
        own += [f"*{given.vararg.arg}"] if given.vararg else []
        own += [each.arg for each in given.kwonlyargs] + ([f"**{given.kwarg.arg}"] if given.kwarg else [])
        handed = [
            *map(ast.unparse, result.args),
            *(re.sub(r"^(\w+)=\1$", r"\1", ast.unparse(each)) for each in result.keywords),
        ]
        return self._public(result.func) if handed == own else ""

    def expanded(self, arguments: Mapping[str, str], literals: Mapping[str, object]) -> ast.expr | None:
        """Return the one expression that a call comes to, if it does.

        `arguments` has each argument's placeholder, with its keyword or nothing.
        """
        if (variables := bound(self.node, self.receiver, arguments)) is None:
            return None
        specialiser = Specialiser(literals)
        result = _result(self.node, specialiser.run(self.node, variables))
        return self._constructed(result) if result and _keeps_order(specialiser.steps, result) else None

    def _constructed(self, result: ast.expr) -> ast.expr | None:
        """Of a constructor, return the call of the base class that it stands for."""
        if self.function.name != "__init__" or not (of := self.function.owner):
            return result
        match result, of.bases:
            case ast.Call(ast.Attribute(ast.Call(ast.Name("super")), "__init__")) as call, [base]:
                return ast.Call(ast.Name(getattr(base.data, "name", base.data)), call.args, call.keywords)
        return None

    def changes_arguments(self, callee: str) -> bool:
        """Return whether it calls this function with values that it works out from its own arguments."""
        calls, own = self._calls(callee), [each.arg for each in self.node.args.args]
        given = [each for call in calls for each in (*call.args, *(one.value for one in call.keywords))]
        placed = [name for call in calls for name in map(ast.unparse, call.args) if name in own]
        is_plain = all(isinstance(each, ast.Name | ast.Starred) for each in given)
        if calls and (rest := self.node.args.kwarg):
            is_plain &= not re.search(rf"\b{rest.arg}(\.setdefault|\.update|\[.*\] = )", self.function.text)
        return placed != sorted(placed, key=own.index) or not is_plain

    def changes_result(self, callee: str) -> bool:
        """Return whether it calls this function, but returns something else that it makes of the result."""
        calls = self._calls(callee)
        results = [each.value for one in self.work for each in ast.walk(one) if isinstance(each, ast.Return)]
        return bool(calls) and not all(each in calls or isinstance(each, ast.Name) for each in results)

    def hands_to(self, callee: str) -> bool:
        """Return whether it passes its arguments on as they came, unchecked, and returns the result."""
        before = list(takewhile(lambda each: not self._calls(callee, [each]), self.work))
        acts = ast.Raise | ast.Assert | ast.Expr
        is_checked = any(
            may_act(each.test)
            if isinstance(each, ast.If)
            else isinstance(each, acts) and not does_no_work(each)
            for one in before
            for each in ast.walk(one)
        )
        is_changed = self._converts_for(callee) or self.changes_result(callee)
        return self.is_transparent and self.calls(callee) and not (is_checked or is_changed)

    def calls(self, callee: str) -> bool:
        return bool(self._calls(callee))

    def places_in(self, callee: str) -> dict[str, int | str]:
        """Return the position or the keyword by which it hands each of its parameters to this function."""
        found: dict[str, int | str] = {}
        for call in self._calls(callee):
            found |= {ast.unparse(each): at for at, each in enumerate(call.args)}
            found |= {ast.unparse(each.value): each.arg or "" for each in call.keywords}
        return {name: found[name] for name in self.parameters if name in found}

    def _converts_for(self, callee: str) -> bool:
        """Return whether it gives a parameter a new value, and passes that to this function."""
        nodes = (each for one in self.work for each in ast.walk(one) if isinstance(each, ast.Name))
        changed = {each.id for each in nodes if isinstance(each.ctx, ast.Store)} & set(self.parameters)
        return any(
            getattr(each, "id", "") in changed for call in self._calls(callee) for each in ast.walk(call)
        )

    def _calls(self, callee: str, within: list[ast.stmt] | None = None) -> list[ast.Call]:
        nodes = (each for statement in within or self.work for each in ast.walk(statement))
        return [each for each in nodes if isinstance(each, ast.Call) and last_name(each) == callee]

    def _public(self, node: ast.expr) -> str:
        """Return a dotted name as other code would spell it: from the owner on, or in full."""
        first, *rest = spelled = ast.unparse(node).split(".")
        if not all(map(str.isidentifier, spelled)) or spelled[-1].startswith("_"):
            return ""
        return ".".join(rest) if first == self.receiver else self.meaning(spelled)

    def meaning(self, chain: list[str]) -> str:
        """Return the full name of what a dotted name in its body stands for."""
        if chain[0] in self.imports:
            return ".".join([self.imports[chain[0]], *chain[1:]])
        link = Linker(self.version.package).resolve(self.function.module.name, tuple(chain))
        if link and link.name == "*":
            return ".".join([link.module, *chain])
        return link.dotted if link else ""


def defaults(node: FunctionNode) -> Variables:
    given = node.args
    found = zip(reversed([*given.posonlyargs, *given.args]), reversed(given.defaults), strict=False)
    pairs = (*found, *zip(given.kwonlyargs, given.kw_defaults, strict=True))
    return {parameter.arg: value for parameter, value in pairs if value}


def bound(node: FunctionNode, receiver: str, arguments: Mapping[str, str]) -> Variables | None:
    """Return each parameter's value in a call; None if the call does not fit."""
    given = node.args
    places = [each.arg for each in (*given.posonlyargs, *given.args) if each.arg != receiver]
    names = {*places, *(each.arg for each in given.kwonlyargs)}
    positional: list[ast.expr] = [ast.Name(each, ast.Load()) for each, name in arguments.items() if not name]
    keywords: Variables = {name: ast.Name(each, ast.Load()) for each, name in arguments.items() if name}
    found = defaults(node) | dict(zip(places, positional, strict=False))
    found |= {name: keywords.pop(name) for name in names & keywords.keys()}
    if (keywords and not given.kwarg) or (positional[len(places) :] and not given.vararg):
        return None
    found |= {receiver: ast.Name(RECEIVER, ast.Load())} if receiver else {}
    found |= {given.vararg.arg: ast.Tuple(positional[len(places) :], ast.Load())} if given.vararg else {}
    found |= {given.kwarg.arg: keyword_dict(dict(keywords.items()))} if given.kwarg else {}
    return found if names <= found.keys() else None


def _passes_through(decorator: object) -> bool:
    """Return whether a decorator's code gives back the function, or one that only passes calls on."""
    if not isinstance(decorator, Function) or not decorator.text or decorator.body.unreadable:
        return False
    nodes = list(ast.walk(parse_function(decorator.text)))
    functions = [each for each in nodes if isinstance(each, ast.FunctionDef)]
    plain = {each.name for each in functions} | {
        each.args.args[0].arg for each in functions if each.args.args
    }
    results = [ast.unparse(each.value) for each in nodes if isinstance(each, ast.Return) and each.value]
    is_touched = re.search(r"(?<!\*)\b(args|kwargs)\b", decorator.text)
    return not is_touched and all(each.removesuffix("(*args, **kwargs)") in plain for each in results)


def _keeps_order(earlier: list[ast.expr], result: ast.expr) -> bool:
    """Return whether the result alone runs each earlier call once, and each step after the same calls."""

    def placed(steps: Iterable[ast.expr]) -> Iterator[tuple[ast.expr, int]]:
        calls = 0
        for step in steps:
            yield step, calls
            calls += isinstance(step, ast.Call)

    before, after = dict(placed(dict.fromkeys(earlier))), list(placed(steps_as_run(result)))
    calls = [step for step, _ in after if isinstance(step, ast.Call)]
    runs_all = all(step in calls for step in before if isinstance(step, ast.Call))
    return (
        runs_all and len(calls) == len(set(calls)) and all(before.get(step, at) == at for step, at in after)
    )


def _result(function: FunctionNode, work: list[ast.stmt]) -> ast.expr | None:
    """Return the expression that can stand for a call. A coroutine's has to be what it awaits."""
    match work:
        case [ast.Return(ast.Await(result)) | ast.Expr(ast.Await(result))]:
            return result
        case [ast.Return(result) | ast.Expr(ast.Call() as result)] if isinstance(function, ast.FunctionDef):
            return result
    return None


def _imports(node: FunctionNode, package: str) -> dict[str, str]:
    """Return what each name that the function imports for itself stands for."""
    found: dict[str, str] = {}
    for statement in ast.walk(node):
        if isinstance(statement, ast.ImportFrom):
            above = package.split(".")[: -statement.level + 1 or None] if statement.level else []
            source = ".".join(filter(None, [*above, statement.module]))
            found |= {each.asname or each.name: f"{source}.{each.name}" for each in statement.names}
        elif isinstance(statement, ast.Import):
            for each in statement.names:
                first = each.name.partition(".")[0]
                found[each.asname or first] = each.name if each.asname else first
    return found
