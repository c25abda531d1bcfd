"""Decides tests: of constants, of versions, and of what the package has."""

import re
from collections.abc import Iterable

from .definitions import Function, Module
from .members import Members
from .terms import ANYTHING, NONE, Constant, Term, literal, substitute, term
from .values import (
    FALSE,
    MIRRORED,
    TRUE,
    VAGUE,
    Doubt,
    Instance,
    Plain,
    Values,
    Version,
    agreed,
    builtin_type,
    class_of,
    compare,
    compare_version,
    definition_of,
    is_published,
    kind_of,
    numbers,
    truth,
    union,
)

DEEPEST = 8


def answer(decided: bool | None, *sources: Values) -> Values:
    if decided is not None:
        return (TRUE if decided else FALSE,)
    values = union(sources)
    of_version = (Doubt() for value in values if isinstance(value, Version) and not value.is_floor)
    return (ANYTHING, *(value for value in values if isinstance(value, Doubt)), *of_version)


class Conditions(Members):
    def holds(self, conditions: Iterable[Term]) -> bool | None:
        result: bool | None = True
        for condition in conditions:
            if (decided := truth(self.evaluate(condition))) is False:
                return False
            result = result and decided
        return result

    def tests_what_is_installed(self, test: Term, depth: int = 0) -> bool:
        """Return whether a test asks about a version or a package, unlike one of the repo's own flags."""
        if test.op in ("has", "fails", "version") or test.data in ("PY2", "PY3") or depth > DEEPEST:
            return True
        if any(isinstance(value, Version) or is_published(value) for value in self.evaluate(test)):
            return True
        bound: list[Term] = []
        for value in self.evaluate(test.parts[0]) if test.op in ("attribute", "call") else ():
            if test.op == "call" and isinstance(helper := definition_of(value), Function):
                bound += helper.body.results("return")
            elif home := value if isinstance(value, Module) else class_of(value):
                bound += filter(None, [home.scope.names.get(test.data)])
        return any(self.tests_what_is_installed(each, depth + 1) for each in (*test.parts, *bound))

    def _choice(self, _: None, test: Term, then: Term, otherwise: Term) -> Values:
        tested = self.evaluate(substitute(test, {}, shallow=True) if test.open else test)
        if (decided := truth(tested)) is not None:
            return self.evaluate(then if decided else otherwise)
        is_flag = isinstance(literal(then), bool) or isinstance(literal(otherwise), bool)
        return union(
            [self.evaluate(then), self.evaluate(otherwise), answer(None, tested)[1:] if is_flag else ()]
        )

    def _version(self, function: str, result: Term, argument: Term) -> Values:
        name = literal(argument) if re.search("version|distribution", function) else None
        if isinstance(name, str) and re.sub(r"[-_.]+", "-", name).lower() == self.distribution:
            return (Version(numbers(self.package.version)),)
        versions = tuple(value for value in self.evaluate(argument) if isinstance(value, Version))
        return versions or self.evaluate(result)

    def _not(self, _: None, operand: Term) -> Values:
        decided = truth(values := self.evaluate(operand))
        return answer(None if decided is None else not decided, values)

    def _and(self, _: None, *parts: Term) -> Values:
        if (decided := self.holds(parts[:-1])) is False or truth(self.evaluate(parts[-1])) is False:
            return (FALSE,)
        return self.evaluate(parts[-1]) if decided else answer(None, *map(self.evaluate, parts))

    def _or(self, _: None, *parts: Term) -> Values:
        possible = []
        for part in parts[:-1]:
            if (decided := truth(values := self.evaluate(part))) is not False:
                possible.append(tuple(value for value in values if truth((value,)) is not False))
            if decided:
                return union(possible)
        return union([*possible, self.evaluate(parts[-1])])

    def _compare(self, op: str, left: Term, right: Term) -> Values:
        lefts, rights = self.evaluate(left), self.evaluate(right)
        for values, other, way in (lefts, right, op), (rights, left, MIRRORED.get(op, op)):
            if version := next((value for value in values if isinstance(value, Version)), None):
                decided = compare_version(way, version, self._numbers(other))
                return answer(decided, () if version.is_floor else (Doubt(),))
        return answer(agreed({compare(op, one, other) for one in lefts for other in rights}), lefts, rights)

    def _numbers(self, written: Term) -> tuple[int, ...]:
        while written.op == "version":
            written = written.parts[1]
        value = self.evaluate(written)[0]
        return numbers(value.value) if isinstance(value, Constant) else ()

    def _has(self, name: str, owner: Term) -> Values:
        owners = self.evaluate(owner)
        decided = agreed({self.has(value, name) for value in owners})
        return answer(decided, (Doubt(name),), (Doubt(),) if any(map(is_published, owners)) else ())

    def _isinstance(self, _: None, value: Term, kinds: Term) -> Values:
        actual = self.evaluate(value)
        kind = builtin_type(kind_of(actual[0])) if len(actual) == 1 else None
        if actual == (NONE.data,) or not kind or (isinstance(actual[0], Plain) and kind is not str):
            return (FALSE,) if actual == (NONE.data,) else VAGUE
        options = self.evaluate(term("instance", None, kinds))
        types = [builtin_type(kind_of(option)) for option in options]
        if any(each and issubclass(kind, each) for each in types):
            return (TRUE,)
        return (FALSE,) if all(isinstance(each, (Plain, Instance)) for each in options) else VAGUE

    def _fails(self, _: None, *probes: Term) -> Values:
        answers = {probe: self.resolves(probe) for probe in probes}
        if False in answers.values():
            return (TRUE,)
        doubts = tuple(Doubt(probe.data) for probe, result in answers.items() if result is None)
        doubts += tuple(Doubt() for probe in probes if probe.op == "module" and not answers[probe])
        return (ANYTHING, *doubts) if doubts or not probes else (FALSE,)

    def resolves(self, probe: Term) -> bool | None:
        if probe.op == "module":
            module = self.module(probe.data)
            return True if module and module.published else False if self.owns(probe.data) else None
        return agreed({self.has(value, probe.data) for value in self.evaluate(probe.parts[0])})
