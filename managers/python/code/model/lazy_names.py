"""Works out what a module's `__getattr__` answers for a name, by following its tests and tables."""

from collections.abc import Iterable
from typing import Any, Protocol

from .definitions import Class, Event, Function, Module
from .terms import ANYTHING, Constant, Term, constant, substitute
from .values import Lookup, Values

NO_SUCH_NAME = "no such name"
Bindings = dict[Any, Term]
Step = tuple[Event, Bindings]


class Resolver(Protocol):
    """The part of the evaluator that this module needs."""

    def evaluate(self, term: Term) -> Values: ...

    def holds(self, conditions: Iterable[Term]) -> bool | None: ...

    def member(self, owner: object, name: str) -> Lookup: ...


def serve(evaluator: Resolver, module: Module, name: str) -> Lookup | None:
    """Return the module's answer for a name; None if it treats the name like any unknown one."""
    if "__getattr__" not in module.scope.names or module.is_stub:
        return None
    if isinstance(table := module.scope.names["__getattr__"].data, Class):  # a decorator serves its members
        return Lookup(True, home=module) if name in table.scope.names else None
    steps, usual = _steps(evaluator, module, name), _steps(evaluator, module, NO_SUCH_NAME)
    warnings = [message(evaluator, *step) for step in steps if step[0].kind == "call"]
    exits = [step for step in steps if step[0].kind != "call"]
    if not exits:
        return None
    event, bindings = exits[-1]
    result = substitute(event.target, bindings)
    if event.kind == "return" and result.op == "call" and result.parts[0].data == "getattr":
        owner = evaluator.evaluate(result.parts[1])[0]
        if isinstance(owner, Module) and (found := evaluator.member(owner, name)).present:
            return Lookup(True, found.values, module, warning=next(iter(warnings), None))
    special = [step for step in exits if not any(step[0] is other for other, _ in usual)]
    for event, bindings in special:
        if event.kind == "return":
            values = evaluator.evaluate(substitute(event.target, bindings))
            return Lookup(True, values, module, warning=next(iter(warnings), None))
    return Lookup(values=(ANYTHING,), refusal=message(evaluator, *special[0])) if special else None


def is_closed(evaluator: Resolver, module: Module) -> bool:
    """Return whether the module raises for every name that it does not list."""
    steps = _steps(evaluator, module, NO_SUCH_NAME)
    return bool(steps) and all(event.kind != "return" or _is_own(event.target) for event, _ in steps)


def _is_own(result: Term) -> bool:
    """Return whether a result is taken from the names that the module has anyway."""
    holders = (
        result.parts[0].parts if result.op == "item" and result.parts[0].op == "either" else result.parts[:1]
    )
    names = (each.parts[0].data if each.op == "call" else each.data for each in holders)
    return result.op == "item" and any(name in ("__dict__", "globals") for name in names)


def _steps(evaluator: Resolver, module: Module, name: str) -> list[Step]:
    return _follow(evaluator, module.scope.names["__getattr__"], constant(name), depth=3)


def _follow(evaluator: Resolver, server: Term, name: Term, depth: int) -> list[Step]:
    """Return the warnings, raises and returns that a call with this name may come to."""
    function, bindings = _function(evaluator, server)
    if not function or not function.body.parameters:
        return []
    bindings[function, function.body.parameters[0].name] = name
    steps: list[Step] = []
    for event in function.body.events:
        if event.kind not in ("raise", "return") and not (event.kind == "call" and event.name == "warn"):
            continue
        reached = evaluator.holds(substitute(condition, bindings) for condition in event.guard.conditions)
        if reached is False:
            continue
        result = substitute(event.target, bindings)
        passes_on = depth and event.kind == "return" and result.op == "call" and result.parts[1:] == (name,)
        steps += (passes_on and _follow(evaluator, result.parts[0], name, depth - 1)) or [(event, bindings)]
        if reached and event.kind != "call" and not event.guard.catches:
            break
    return steps


def _function(evaluator: Resolver, server: Term) -> tuple[Function | None, Bindings]:
    """Return the function, and the arguments of the factory that made it, if one did."""
    bindings: Bindings = {}
    if server.op == "call" and isinstance(factory := evaluator.evaluate(server.parts[0])[0], Function):
        names = [(factory, parameter.name) for parameter in factory.body.parameters]
        bindings = dict(zip(names, server.parts[1:], strict=False))
    return next((each for each in evaluator.evaluate(server) if isinstance(each, Function)), None), bindings


def message(evaluator: Resolver, event: Event, bindings: Bindings) -> str:
    """Return the text of a raise or a warning, with an ellipsis for what is not known."""
    given = event.arguments.positional if event.arguments else event.target.parts[1:]
    whole = substitute(given[0], bindings) if given else constant("")
    pieces = []
    for part in whole.parts if whole.op == "format" else [whole]:
        value = evaluator.evaluate(substitute(part, {}, shallow=True))[0]
        pieces.append(str(value.value) if isinstance(value, Constant) else "…")
    text = "".join(pieces) if "".join(pieces).strip("…") else event.note
    return " ".join(text.split())[:400] if " " in text.strip() else ""
