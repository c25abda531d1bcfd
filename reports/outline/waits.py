"""The upgrades that cannot be taken yet, by cause."""

from collections import Counter
from typing import NamedTuple

from ..wording import joined, sentence
from .grouping import grouped
from .merging import Row
from .terms import Status, counted

BLOCKERS = 2
"""How many of the commonest blockers get a group of their own."""
IDLE = "unknown", "blocked", "waiting"


class Wait(NamedTuple):
    """Rows that cannot be taken yet, all for one cause."""

    status: Status
    cause: str
    remedy: str
    rows: list[Row]

    @property
    def amount(self) -> str:
        return counted(self.status, len(self.rows))


def find_waits(rows: list[Row]) -> list[Wait]:
    """Return one `Wait` for each cause. All but the commonest blockers count as one cause."""
    blocking = Counter(row.blockers[0].by for row in rows if row.status == "blocked" and row.blockers)
    named = {by for by, _ in blocking.most_common(BLOCKERS if len(blocking) > BLOCKERS + 1 else None)}
    waits = [
        Wait(same[0].status, _cause(same[0], named), _remedy(same), same)
        for same in grouped(rows, lambda row: (row.status, _cause(row, named)))
    ]
    return sorted(waits, key=lambda wait: (IDLE.index(wait.status), -len(wait.rows)))


def _remedy(same: list[Row]) -> str:
    """Return what would settle these rows; where that differs, what would settle the first."""
    first = same[0]
    if first.status == "unknown":
        return first.doubt.remedy
    if not first.blockers:
        return ""
    remedies = {row.blockers[0].remedy for row in same if row.blockers}
    return joined([f"For `{first.name}`:" if len(remedies) > 1 else "", sentence(first.blockers[0].remedy)])


def _cause(row: Row, named_blockers: set[str]) -> str:
    if row.status == "unknown":
        return row.doubt.cause
    if row.status == "waiting":
        return "can only move together with an upgrade that is not safe yet"
    if row.refusal:
        return "the package manager could not lock it"
    if row.blockers and row.blockers[0].by in named_blockers:
        return f"held back by `{row.blockers[0].by}`"
    return "held back by something else in the project"
