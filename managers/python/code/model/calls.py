"""Finds what a call runs, and matches its arguments to the parameters."""

import re
from typing import Literal

from msgspec import Struct

from .definitions import Arguments, Class, Event, Function, Parameter
from .evaluator import Evaluator
from .terms import Term, entries, parameters_among
from .values import Instance, Table

MAKES_CONSTRUCTOR = frozenset("dataclass define frozen mutable".split())
Handling = Literal["named", "handled", "rejected", "ignored", "unknown"]


class Target(Struct, frozen=True):
    """What a call runs: a function, or a class whose constructor is made from its fields."""

    definition: Function | Class
    receiver: Instance | Class | None = None


class Passed(Struct):
    """A call's arguments, with those that known dicts supply."""

    positional: tuple[Term, ...]
    keywords: dict[str, Term]
    more: bool
    """There may be others."""
    sometimes: set[str] = set()


def passed(evaluator: Evaluator, arguments: Arguments) -> Passed:
    found = Passed(
        () if arguments.starred else arguments.positional, dict(arguments.keywords), arguments.starred
    )
    for mapping in arguments.mappings:
        values = evaluator.evaluate(mapping)
        tables = [entries(value.term) for value in values if isinstance(value, Table)]
        found.more |= len(tables) < len(values) or any(... in table for table in tables)
        for table in tables:
            found.keywords |= {key: value for key, value in table.items() if isinstance(key, str)}
            found.sometimes |= {key for key in table if any(key not in other for other in tables)}
    return found


def targets(evaluator: Evaluator, callee: Term) -> list[Target]:
    found = []
    for value in evaluator.evaluate(callee):
        if isinstance(value, Class) and _has_made_constructor(evaluator, value):
            found.append(Target(value))
        else:
            found += [Target(*each) for each in evaluator.callables(value)]
    return found


def _has_made_constructor(evaluator: Evaluator, of: Class) -> bool:
    for each in evaluator.classes(of):
        if "__init__" in each.scope.names or "__new__" in each.scope.names:
            return False
        options = [words for name, words in each.decorators.items() if name in MAKES_CONSTRUCTOR]
        if each.is_named_tuple or any("init=False" not in words for words in options):
            return not evaluator.doubts(of)
    return False


def parameters(evaluator: Evaluator, target: Target) -> list[Parameter]:
    """Return the parameters that the caller fills."""
    if isinstance(target.definition, Class):
        classes = reversed(evaluator.classes(target.definition))
        return list({field.name: field for each in classes for field in each.fields}.values())
    listed = target.definition.body.parameters
    return listed[1:] if target.receiver and listed and listed[0].kind != "*" else listed


def by_position(listed: list[Parameter]) -> list[str]:
    return [each.name for each in listed if each.kind in ("positional", "either")]


def by_keyword(listed: list[Parameter]) -> list[str]:
    return [each.name for each in listed if each.kind in ("either", "keyword")]


def keyword_handling(evaluator: Evaluator, target: Target, keyword: str, depth: int = 4) -> Handling:
    """Return what becomes of a keyword argument, through any `**kwargs` that hand it on."""
    listed, function = parameters(evaluator, target), target.definition
    if keyword in by_keyword(listed):
        return "named"
    if any(keyword in words.split() for words in function.decorators.values()):
        return "handled"
    rest = next((each for each in listed if each.kind == "**"), None)
    if not rest or isinstance(function, Class):
        return "rejected"
    if re.search(rf"""["']{re.escape(keyword)}["']""", function.text):
        return "handled"
    if not (onward := onward_calls(target)):
        is_read = len(re.findall(rf"\b{rest.name}\b", function.text)) != 1
        return "unknown" if is_read or function.module.is_stub else "ignored"
    handlings: set[Handling] = set()
    for event in onward[:4]:
        further = targets(evaluator, event.target) if depth else []
        handlings |= {keyword_handling(evaluator, each, keyword, depth - 1) for each in further} or {
            "unknown"
        }
    order: tuple[Handling, ...] = "named", "handled", "unknown", "ignored", "rejected"
    return min(handlings, key=order.index)


def onward_calls(target: Target) -> list[Event]:
    """Return the calls to which a function hands on its `**kwargs`."""
    body = target.definition.body
    rest = {each.name for each in body.parameters if each.kind == "**"}
    calls = ((event, event.arguments.mappings) for event in body.events if rest and event.arguments)
    return [
        event
        for event, mappings in calls
        if any(rest.intersection(parameters_among(each)) for each in mappings)
    ]


def missing(listed: list[Parameter], given: Passed) -> list[str]:
    filled = {*by_position(listed)[: len(given.positional)], *given.keywords}
    required = [each.name for each in listed if each.default is None and each.kind not in ("*", "**")]
    return [] if given.more else [name for name in required if name not in filled]


def overflows(listed: list[Parameter], given: Passed) -> bool:
    return len(given.positional) > len(by_position(listed)) and all(each.kind != "*" for each in listed)
