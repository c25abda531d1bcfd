"""Finds the groups that cannot be locked, so that they do not cost the others."""

from collections.abc import Sequence

from depbump.apply.bisection import bisect
from depbump.apply.choice import Group
from depbump.apply.copy import Copy, Failed
from depbump.apply.moving import Moved, Mover, UnfitTool, lock_of
from depbump.apply.output import tells_of_outage
from depbump.records.errors import DepbumpError
from depbump.system.console import say
from depbump.system.programs import Missing

Failures = list[tuple[Group, DepbumpError]]


def carry_out_what_locks(mover: Mover, copy: Copy, groups: list[Group]) -> tuple[Moved, Failures]:
    """Leave the copy with as many of the groups carried out as will lock, and return the others too."""
    result = _attempt(mover, copy, groups)
    if isinstance(result, Moved):
        return result, []
    parts = _by_lock(mover, groups)
    if len(groups) > 1:
        say("Locking failed. Looking for the upgrades at fault")
    failures: Failures = []
    for part in parts:
        failure = result if len(parts) == 1 else _attempt(mover, copy, part)
        if isinstance(failure, DepbumpError):
            failures += _at_fault(mover, copy, part, failure)
    failures += _dependents_of_failed(groups, failures)
    copy.reset()
    return mover.carry_out(copy, without(groups, failures)), failures


def without(groups: Sequence[Group], failures: Failures) -> list[Group]:
    return [group for group in groups if not any(group is failed for failed, _ in failures)]


def _attempt(mover: Mover, copy: Copy, groups: list[Group]) -> Moved | DepbumpError:
    copy.reset()
    try:
        return mover.carry_out(copy, groups)
    except DepbumpError as error:
        return error


def _by_lock(mover: Mover, groups: list[Group]) -> list[list[Group]]:
    """Split the groups into parts that share no lock. Each part keeps their order."""
    parts: list[tuple[set[tuple[str, str]], list[int]]] = []
    for number, group in enumerate(groups):
        locks, numbers = {lock_of(mover.home(upgrade)) for upgrade in group.upgrades}, [number]
        for part in [part for part in parts if part[0] & locks]:
            parts.remove(part)
            locks, numbers = locks | part[0], numbers + part[1]
        parts.append((locks, numbers))
    return [[groups[number] for number in sorted(numbers)] for _, numbers in parts]


def _at_fault(mover: Mover, copy: Copy, groups: list[Group], failure: DepbumpError) -> Failures:
    """Return the groups to leave out of some that share a lock and have failed together."""
    is_outage = isinstance(failure, Failed) and tells_of_outage(failure.output)
    if len(groups) == 1 or is_outage or isinstance(failure, Missing | UnfitTool):
        return [(group, failure) for group in groups]

    def attempt(some: list[Group]) -> DepbumpError | None:
        result = failure if some == groups else _attempt(mover, copy, some)
        return result if isinstance(result, DepbumpError) else None

    failures: Failures = []
    for group, error in bisect(groups, attempt):
        if error:
            failures.append((group, error))
        if [one for one, _ in failures] == groups[:2] and len({_cause(one) for _, one in failures}) == 1:
            return [(group, failures[0][1]) for group in groups]  # the lock fails whatever moves
    # A group may have failed only for want of one that comes after it.
    for entry in [entry for entry in failures if not isinstance(entry[1], Failed) and entry[0] != groups[-1]]:
        others = [other for other in failures if other is not entry]
        if not attempt(without(groups, others)):
            failures = others
    return failures


def _cause(error: DepbumpError) -> str:
    return error.output if isinstance(error, Failed) else str(error)


def _dependents_of_failed(groups: list[Group], failures: Failures) -> Failures:
    """Return the groups that build on one that failed, directly or not."""
    lost = {upgrade.id for group, _ in failures for upgrade in group.upgrades}
    error = DepbumpError("It needs an upgrade that could not be locked.")
    found = [(group, error) for group in without(groups, failures) if not lost.isdisjoint(group.needs)]
    return found + _dependents_of_failed(groups, failures + found) if found else []
