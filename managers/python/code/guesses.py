"""Guesses the class of an object that nothing in the code names, from the members that are used on it."""

from collections.abc import Iterable

from .definitions import Class, Event
from .pair import Pair
from .terms import Term
from .values import BUILTIN_MEMBERS, Instance

SURE = 4
"""So many members that all fit one class leave no doubt."""
MOST_CLASSES = 40
COMMON = frozenset(
    "name value data type id path text read write close start stop run args url status message".split()
)


class Guesser:
    def __init__(self, pair: Pair, classes: Iterable[Class], own_names: set[str]) -> None:
        """`classes` are the package's that the code is seen to handle; `own_names`, members of its own."""
        self.pair, self.own_names = pair, own_names
        self.classes = list(dict.fromkeys(classes))[:MOST_CLASSES]

    def guess(self, events: list[Event]) -> tuple[Instance, bool] | None:
        """The class of the receiver that these events share, and whether that is sure."""
        names = {event.name for event in events}
        telling = names - BUILTIN_MEMBERS - COMMON - self.own_names
        for of in self.classes if telling else ():
            lineage = self.pair.old.classes(of)
            if any(name in each.module.text for name in telling for each in lineage):
                found = [self.pair.old.member(Instance(of), name) for name in sorted(names)]
                if all(each.present for each in found) and any(each.published for each in found):
                    if len(names) > 1 or len(min(telling)) > 6:
                        return Instance(of), len(names - BUILTIN_MEMBERS) >= SURE
        return None


def by_receiver(events: Iterable[Event]) -> dict[Term, list[Event]]:
    groups: dict[Term, list[Event]] = {}
    for event in events:
        groups.setdefault(event.target, []).append(event)
    return groups
