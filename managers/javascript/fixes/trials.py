"""Tries the repo's further steps on a replacement, and takes the best replacement that holds."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from depbump.records.analysis import Observation

from ...analysis.replacements import Replacement, Trial, best_fix
from ...common.syntax import text
from ..code.model import overloads
from ..code.model.declarations import Part, Shape, Space, expand, member
from ..code.model.package import Outcome, PackageModel, callable_of
from ..code.model.values import Object, Value, kind_of
from ..code.rules.calls import takes
from ..code.rules.names import is_named
from ..code.rules.type_changes import plain_types
from ..code.rules.visit import Visit, function_of
from ..code.source import CLASSES, field, key_of, parameters, parts

_HIDDEN = re.compile("(private|protected) ")


class Attempt(Trial):
    then: list[Visit] = []
    """The repo's next steps as they go from the replacement. They may have breaks of their own."""


Proposal = tuple[Replacement, Trial]


class Place(NamedTuple):
    """Something of the new version, as the model has it and as it is declared."""

    model: PackageModel
    value: Value
    shape: Shape
    owner: Value = None

    @classmethod
    def of(cls, visit: Visit) -> "Place":
        return cls(visit.pair.new, visit.after.value, visit.shape(visit.pair.new), visit.after.owner)

    @property
    def outcome(self) -> Outcome:
        return Outcome(self.value, self.owner)

    def at(self, names: Iterable[str], user: Visit) -> "Place | None":
        """Return what these members lead to, if they are surely there for the file that `user` is in."""
        way = tuple(names)
        question = self.model, id(self.value), tuple(self.shape), way, user.checked, user.reference.typed
        return user.pair.once(question, lambda: (self, self._at(way, user)))[1]  # keeps `self.value`'s id

    def _at(self, names: tuple[str, ...], user: Visit) -> "Place | None":
        place = self
        for name in names:
            has, shape = self.model.has(place.value, name), member(place.shape, name)
            if any(isinstance(one, Part) and _HIDDEN.match(text(one.node)[:12]) for one in shape):
                return None
            is_declared = is_named(shape) and (has is None or user.reference.typed)
            if not (has or is_declared) or (user.checked and not shape and name != "default"):
                return None
            place = Place(self.model, self.model.member(place.value, name), shape, place.value)
        return place

    @property
    def names(self) -> list[str]:
        """Its public members."""
        value = callable_of(self.value)
        holders = [one for one in self.model.lineage(value) if isinstance(one, Object)]
        found = {*self.model.keys(value), *(name for one in holders for name in one.slots)}
        found.update(declared_names(self.shape))
        found -= {"constructor", "prototype"}
        return sorted(name for name in found if name.isidentifier() and name[0] != "_")


def declared_names(shape: Shape) -> Iterator[str]:
    for atom in expand(shape, "value"):
        if isinstance(atom, Space):
            yield from (*atom.exported, *(() if atom.is_listed else atom.locals))
        elif isinstance(atom, Part) and atom.node.type.endswith(("_body", "object_type")):
            yield from filter(None, (key_of(field(one, "name")) for one in parts(atom.node)))


def with_best(observed: Observation, proposals: Iterable[Proposal]) -> tuple[Observation, list[Visit]]:
    """Return the observation with its best fix, and the steps that follow from that.

    A fix that the model could not follow is only likely.
    """
    trials: dict[Replacement, Trial] = {}

    def candidates() -> Iterator[Replacement]:
        for replacement, trial in proposals:
            if trial.fits is False and replacement.ground == "likeness":
                continue  # a guess that does not even fit is no advice
            graded = replace(replacement, exact=replacement.exact and trial.fits is True)
            if graded not in trials:
                trials[graded] = trial
                yield graded

    if not (fix := best_fix(candidates(), trials.get)):
        return observed, []
    chosen = trials[fix.replacement]
    return fix.added_to(observed), chosen.then if isinstance(chosen, Attempt) and fix.edits else []


def fits(visit: Visit, place: Place) -> bool | None:
    """Return whether the repo can use this as it used the old value. None if the model cannot tell."""
    was, now = kind_of(callable_of(visit.before.value)), kind_of(callable_of(place.value))
    if not takes_calls(visit, place):
        return False
    if visit.reference.typed:
        return any(place.shape) or None
    return steps_hold(visit, place.outcome) and (True if was == now and now else None)


def was_another(visit: Visit, value: Value) -> bool:
    """Return whether what the old version had in a replacement's place was not the repo's function."""
    was, other = function_of(visit.before.value), function_of(value)
    return bool(was and other and was.node != other.node)


def takes_calls(visit: Visit, place: Place) -> bool:
    """Return whether the repo's calls have the right number and kinds of arguments for it."""
    return is_usable(visit, place) and all(_takes_all(one, place) for one in visit.children if one.is_call)


def is_usable(visit: Visit, place: Place) -> bool:
    """Return False if the repo needs a function, and this is none."""
    was, now = kind_of(callable_of(visit.before.value)), kind_of(callable_of(place.value))
    is_needed = visit.is_called or (was == "function" and visit.reference.escapes)
    if (
        not now
        and place.shape
        and any(one.is_call and one.reference.step == "call" for one in visit.children)
    ):
        return not all(expand(place.shape, "value")) or bool(overloads.signatures(place.shape, False))
    return not is_needed or now in ("function", "")


def _takes_all(call: Visit, place: Place) -> bool:
    """Return whether a function has a parameter for each argument of a call, and needs no more."""
    count, old, new = len(call.reference.arguments), call.callees[0], function_of(place.value)
    if any(one.kind == "spread" for one in call.reference.arguments):
        return True
    assert call.parent
    shapes, constructs = (call.parent.shape(call.pair.old), place.shape), call.reference.step == "new"
    was, now = (overloads.signatures(one, constructs) or [] for one in shapes)
    if now:
        before, after = ([one for one in each if overloads.fits(one, count)] for each in (was, now))
        return any(not before or any(_are_alike(other, one, count) for other in before) for one in after)
    if not constructs and any(isinstance(one, Part) and one.node.type in CLASSES for one in place.shape):
        return False
    return not count or not old or not takes(old, count - 1) or takes(new, count - 1)


def _are_alike(was: Part, now: Part, count: int) -> bool:
    """Return False if one of the first parameters has both another name and another plain type."""
    for old, new in list(zip(parameters(was.node), parameters(now.node), strict=False))[:count]:
        before, after = plain_types([Part(old, was.space)]), plain_types([Part(new, now.space)])
        is_renamed = text(field(old, "pattern")) != text(field(new, "pattern"))
        if is_renamed and before and after and before.isdisjoint(after) and "unknown" not in after:
            return False
    return True


def steps_hold(visit: Visit, outcome: Outcome) -> bool | None:
    """Return whether each further step of the repo goes from this outcome as it went before."""
    return all_hold(step_holds(step, outcome) for step in visit.children if not step.reference.typed)


def all_hold(answers: Iterable[bool | None]) -> bool | None:
    distinct = set(answers)
    return False if False in distinct else None if None in distinct else True


def step_holds(step: Visit, outcome: Outcome) -> bool | None:
    """Return whether one step, and all behind it, go from this outcome as they went before."""
    old, new, before, name = step.pair.old, step.pair.new, step.before, step.reference.name
    after = new.take(step.reference, outcome, step.reference.arguments)
    is_kept = (
        new.has(after.owner, name)
        if step.reference.step == "member" and old.has(before.owner, name)
        else True
    )
    is_async = step.is_call and after.kind == "promise" and before.kind != "promise"
    if step.is_call and before.kind == "promise" and after.kind not in ("promise", ""):
        return False
    last = len(step.reference.arguments) - 1
    has_no_place = is_async or not takes(function_of(outcome.value), last)
    is_ignored = step.is_call and last >= 0 and has_no_place and before.takes(last) and not after.takes(last)
    if (after.thrown and not before.thrown) or is_kept is False or is_ignored or (is_async and before.kind):
        return False
    return steps_hold(step, after) and (None if is_async else is_kept)
