"""Follows a call into the package: the functions that it comes to, and what they raise and warn of."""

import re
import sys
from collections import deque
from functools import lru_cache
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from .calls import Passed, Target, by_keyword, by_position, parameters, passed, targets
from .definitions import Event, Function
from .evaluator import Evaluator
from .lazy_names import Bindings
from .terms import GIVEN, UNKNOWN, Term, known, literal, parameters_among, substitute, table

DEEPEST = 4
MOST_FUNCTIONS = 24
NEVER_MEANT = frozenset(["", "NotImplementedError", "AssertionError", "StopIteration", "StopAsyncIteration"])


class Visit(Struct):
    """A function that a call comes to, with the arguments that it gets there."""

    function: Function
    bindings: Bindings
    depth: int = 0
    certain: bool = True
    """Every such call comes here."""
    catches: frozenset[str] = frozenset()


class Signal(Struct):
    """A raise or a warning."""

    event: Event
    visit: Visit
    certain: bool


class CallTrace(Struct):
    visits: list[Visit] = []
    raises: list[Signal] = []
    deprecations: list[Signal] = []


def essentials(given: Passed, *texts: str) -> tuple[tuple[Term, ...], tuple[tuple[str, Term], ...], bool]:
    """Return the arguments, less what the `texts` cannot tell apart, so that like calls are followed once."""

    def kept(argument: Term) -> Term:
        value = literal(argument)
        if isinstance(value, str) and any(_quotes(text, value) for text in texts):
            return argument
        return argument if value is None or isinstance(value, bool) else known(GIVEN)

    keywords = tuple((name, kept(value)) for name, value in sorted(given.keywords.items()))
    return tuple(map(kept, given.positional)), keywords, given.more


@lru_cache(1024)
def _quotes(text: str, value: str) -> bool:
    return f'"{value}"' in text or f"'{value}'" in text


def _bind(evaluator: Evaluator, target: Target, given: Passed) -> Bindings:
    function, receiver, listed = target.definition, target.receiver, parameters(evaluator, target)
    named = dict(zip(by_position(listed), given.positional, strict=False)) | given.keywords
    rest: dict[Any, Term] = {
        name: value for name, value in given.keywords.items() if name not in by_keyword(listed)
    }
    bindings = {(function, each.name): known(receiver) for each in function.body.parameters[:1] if receiver}
    for each in listed:
        if each.kind == "**":
            value = table("arguments", rest | ({...: UNKNOWN} if given.more else {}))
        elif each.name in named and each.name not in given.sometimes:
            value = named[each.name]
        else:
            is_stub = each.default is None or given.more or each.name in named
            value = UNKNOWN if is_stub else each.default or UNKNOWN
        bindings[function, each.name] = value
    return bindings


def follow(evaluator: Evaluator, target: Target, given: Passed, most: int) -> CallTrace:
    """Return what a call with these arguments comes to, in at most `most` functions."""
    reach = CallTrace()
    if not isinstance(target.definition, Function):
        return reach
    bindings = _bind(evaluator, target, given)
    queue, seen = deque([Visit(target.definition, bindings)]), {target.definition}
    while queue:
        reach.visits.append(visit := queue.popleft())
        for event, certain in _live_events(evaluator, visit):
            if event.kind == "raise" and event.name not in NEVER_MEANT:
                if not {event.name, "Exception"} & (visit.catches | event.guard.catches):
                    reach.raises.append(Signal(event, visit, certain))
            elif event.kind == "call" and _deprecates(event):
                reach.deprecations.append(Signal(event, visit, certain))
            elif event.kind == "call":
                for callee in _callees(evaluator, visit, event, room=len(seen) < most):
                    if callee.function not in seen:
                        seen.add(callee.function)
                        callee.certain = certain
                        queue.append(callee)
    return reach


def _live_events(evaluator: Evaluator, visit: Visit) -> list[tuple[Event, bool]]:
    """Return the events that these arguments allow, each with whether it is certain to happen."""
    live, certain = [], visit.certain
    decided: dict[tuple[Term, ...], bool | None] = {}
    for event in visit.function.body.events:
        if event.kind in ("call", "raise", "return"):
            if (conditions := event.guard.conditions) not in decided:
                tests = (substitute(each, visit.bindings, shallow=True) for each in conditions)
                decided[conditions] = evaluator.holds(tests)
            if decided[conditions] is not False:
                live.append((event, bool(certain and decided[conditions])))
                certain &= event.kind != "return"
    return live


def _deprecates(event: Event) -> bool:
    if "warn" not in event.name or not event.arguments:
        return False
    given = (*event.arguments.positional, *event.arguments.keywords.values())
    names = [
        event.name,
        *(str(getattr(each.data, "name", each.data)) for each in given if not each.parts or each.data),
    ]
    return any(re.search(r"(?i)deprecat|FutureWarning|RemovedIn", name) for name in names)


def _callees(evaluator: Evaluator, visit: Visit, event: Event, room: bool) -> list[Visit]:
    if event.target.op == "global" and not visit.function.module.stars:
        return []
    if not room or visit.depth == DEEPEST or not _is_near(event.target, visit):
        return []
    callee = substitute(event.target, dict(list(visit.bindings.items())[:1]) if visit.function.owner else {})
    found = [each for each in targets(evaluator, callee) if each.definition.module.published]
    visits, catches = [], visit.catches | event.guard.catches
    for target in found[:2]:
        if isinstance(target.definition, Function):
            bindings = _bind(evaluator, target, _onward(evaluator, visit, event))
            visits.append(Visit(target.definition, bindings, visit.depth + 1, catches=catches))
    return visits


def _is_near(callee: Term, visit: Visit) -> bool:
    """Return whether a callee is cheap to find. Each further module costs a parse."""
    steps = 0
    while callee.op == "attribute":
        callee, steps = callee.parts[0], steps + 1
    if callee.op == "parameter":
        is_receiver = bool(visit.function.owner) and callee.data[1] in ("self", "cls")
        return is_receiver and steps <= (1 if visit.depth else 2)
    if callee.op in ("module", "global"):
        is_standard = callee.data.partition(".")[0] in sys.stdlib_module_names
        return visit.depth <= 1 or is_standard
    return callee.op in ("value", "super") or (callee.op == "call" and callee.parts[0].op == "value")


def _onward(evaluator: Evaluator, visit: Visit, event: Event) -> Passed:
    def put(argument: Term) -> Term:
        return substitute(argument, visit.bindings, shallow=True)

    assert event.arguments
    given = event.arguments
    keywords = {name: put(value) for name, value in given.keywords.items()}
    positional, mappings = tuple(map(put, given.positional)), tuple(map(put, given.mappings))
    return passed(evaluator, replace(given, positional=positional, keywords=keywords, mappings=mappings))


def _tests(signal: Signal) -> list[Term]:
    """Return the conditions just above a raise."""
    last = signal.event.guard.conditions[-1:]
    return [one for test in last for one in (test.parts if test.op == "and" else [test])]


def is_limit(signal: Signal) -> bool:
    """Return whether the last test above a raise is of a size, or of a result that is missing."""
    return any(test.data in ("Gt", "GtE", "Is") for test in _tests(signal)[-1:])


def is_remote(signal: Signal) -> bool:
    """Return whether a raise waits for an exact value or type, for state, or for an unused option."""
    parts, bindings = list(tests := _tests(signal)), signal.visit.bindings
    for part in parts:
        parts += [each for each in part.parts if each.open and each not in parts]
    tested = [each.data for each in parts if each.op == "parameter"]
    is_fixed = bool(tested) and all(literal(bindings.get(each, UNKNOWN)) is not ... for each in tested)
    needs_state = any(
        each.op == "attribute" and each.parts[0].data == (signal.visit.function, "self")
        for test in tests
        for each in (test, *test.parts)
    )
    checks_type = any(each.op == "isinstance" and parameters_among(each.parts[0]) for each in parts)
    return (
        is_fixed
        or needs_state
        or checks_type
        or any(test.data == "Eq" or test.op in ("isinstance", "has") for test in tests)
    )
