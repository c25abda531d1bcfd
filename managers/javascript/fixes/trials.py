"""Tries the repo's further steps on a replacement, and takes the best replacement that holds."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from depbump.records.analysis import Observation

from ...analysis.replacements import Replacement, Trial, best_fix
from ..code.model.package import Outcome, callable_of
from ..code.model.values import Value, kind_of
from ..code.rules.visit import Visit

Proposal = tuple[Replacement, Trial]


def with_best(observed: Observation, proposals: Iterable[Proposal]) -> Observation:
    """Return the observation with its best fix. One that the model could not follow is only likely."""
    trials: dict[Replacement, Trial] = {}

    def candidates() -> Iterator[Replacement]:
        for replacement, trial in proposals:
            if trial.fits is False and replacement.ground == "likeness":
                continue  # a guess that does not even fit is no advice
            graded = replace(replacement, exact=replacement.exact and trial.fits is True)
            trials[graded] = trial
            yield graded

    fix = best_fix(candidates(), trials.get)
    return fix.added_to(observed) if fix else observed


def fits(visit: Visit, value: Value, owner: Value) -> bool | None:
    """Return whether the repo can use this value of the new version as it used the old one.

    None means that the model cannot tell.
    """
    was, now = kind_of(callable_of(visit.before.value)), kind_of(callable_of(value))
    if was == "function" and now not in ("function", "") and (visit.is_called or visit.reference.escapes):
        return False
    goes_on = steps_hold(visit, Outcome(value, owner))
    return goes_on and (True if was == now and now else None)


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
    is_ignored = any(before.takes(at) and not after.takes(at) for at in before.received)
    if (after.thrown and not before.thrown) or is_kept is False or is_ignored or (is_async and before.kind):
        return False
    return steps_hold(step, after) and (None if is_async else is_kept)
