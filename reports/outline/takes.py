"""What is safe to take, or has been applied, and on what basis."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple

from depbump.records.findings import Basis
from depbump.records.wording import count

from ..wording import joined
from .grouping import grouped
from .merging import Row
from .terms import BASES

Extent = Literal["whole", "unfinished", "partial"]
_EXTENTS: dict[Extent, str] = {"whole": "", "unfinished": "with work left", "partial": "part of the way"}


class Take(NamedTuple):
    """A row, and the version that is safe or was applied."""

    row: Row
    version: str

    @property
    def is_whole(self) -> bool:
        return self.version == self.row.upgrade.target

    @property
    def extent(self) -> Extent:
        """How far it goes: to the target, to the target with work left, or part of the way."""
        if not self.is_whole:
            return "partial"
        return "whole" if self.row.status in ("safe", "done") else "unfinished"

    @property
    def basis(self) -> Basis | None:
        upgrade = self.row.upgrade
        if self.is_whole:
            return upgrade.basis
        return upgrade.safe_basis if self.version == upgrade.safe_target else None


def by_basis(takes: list[Take]) -> list[list[Take]]:
    """Group the takes by extent and by basis."""
    return grouped(takes, lambda take: (take.extent, take.basis))


def basis_title(same: list[Take]) -> str:
    """Return the heading of one group of `by_basis`, such as "3 part of the way, unchanged"."""
    return f"{len(same)} {joined([_EXTENTS[same[0].extent], same[0].basis], ', ') or 'applied'}"


def whole_first(takes: Iterable[Take]) -> list[Take]:
    return sorted(takes, key=lambda take: (list(_EXTENTS).index(take.extent), list(BASES).index(take.basis)))


def amount_taken(takes: list[Take], noun: str) -> str:
    """Return how much is taken, such as "4 safe upgrades, and the safe part of 2 more"."""
    numbers = Counter(take.extent for take in takes)
    forms: dict[Extent, str] = {
        "whole": "{}",
        "unfinished": "{} with work left",
        "partial": "the safe part of {}",
    }
    parts: list[str] = []
    for extent, form in forms.items():
        if number := numbers[extent]:
            amount = f"{number} more" if parts else count(number, noun if extent == "whole" else "upgrade")
            parts.append(form.format(amount))
    return ", and ".join(parts)
