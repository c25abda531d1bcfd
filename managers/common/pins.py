"""What follows from a version's commit or digest: where a pin moves, and whether the code is the same."""

import re
from collections.abc import Iterable

from depbump.api.editing import Move
from depbump.records.analysis import ON_IMPORT, BodyDiff, BodyStatus, Use
from depbump.records.errors import DepbumpError
from depbump.records.plan import Outdated


def new_pin(move: Move) -> str | None:
    """Return the pin that the plan gives for a move's version, or None if the dependency is not pinned."""
    dependency = move.dependency
    if not dependency.pin:
        return None
    pin = dependency.pins.get(move.version, "") if isinstance(dependency, Outdated) else ""
    if not re.fullmatch(r"(\w+:)?[0-9a-f]{40,128}", pin):  # a plan can be edited
        raise DepbumpError(f"The plan has no pin for {dependency.name} {move.version}. Plan again.")
    return pin


def bodies(uses: Iterable[Use], *, is_same: bool) -> list[BodyDiff]:
    """Return what became of the code behind the uses. It is known only where both versions have one pin."""
    status: BodyStatus = "identical" if is_same else "unread"
    reason = "" if is_same else "only what it declares is compared"
    names = sorted({ON_IMPORT, *(use.name for use in uses)})
    return [BodyDiff(use=name, status=status, reason=reason) for name in names]
