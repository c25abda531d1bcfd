"""Guesses the class of an object that nothing in the code names, from the members that are used on it."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain

from .definitions import Class
from .pair import Pair
from .successors import changed_texts
from .values import BUILTIN_MEMBERS, Instance

SURE = 4
"""So many members that all fit one class leave no doubt."""
MOST_CLASSES = 40
COMMON = frozenset(
    "name value data type id path text read write close start stop run args url status message".split()
)
_DEFINES_MEMBER = re.compile(r"    (?:async )?def (\w+)|self\.(\w+)(?= ?= |: |, self\.)")


class Guesser:
    def __init__(self, pair: Pair, classes: Iterable[Class], own_names: set[str]) -> None:
        """`classes` are the package's that the code is seen to handle; `own_names`, members of its own."""
        self.pair, self.own_names = pair, own_names
        self.classes = list(classes)[:MOST_CLASSES]

    def guess(self, names: frozenset[str]) -> tuple[Instance, bool] | None:
        """The class of the object on which these members are used, and whether that is sure."""
        telling = sorted(names - BUILTIN_MEMBERS - COMMON - self.own_names)
        if not telling or (len(names) == 1 and len(telling[0]) < 7):
            return None
        fitting = (of for of in chain(self.classes, self._losers(telling)) if self._fits(of, names, telling))
        return next(((Instance(of), len(names - BUILTIN_MEMBERS) >= SURE) for of in fitting), None)

    def is_lost(self, name: str) -> bool:
        found = self.guess(frozenset([name]))
        return bool(
            found and not self.pair.new.member(self.pair.counterpart(found[0], self.pair.new), name).present
        )

    def _fits(self, of: Class, names: frozenset[str], telling: list[str]) -> bool:
        texts = [each.module.text for each in self.pair.old.classes(of)]
        is_likely = all(any(name in text for text in texts) for name in telling)
        return is_likely and all(self.pair.old.member(Instance(of), name).present for name in sorted(names))

    def _losers(self, names: list[str]) -> Iterator[Class]:
        """The classes that had one of these members, of which the new version no longer speaks at all."""
        for name in names:
            if len(name) > 7 or "_" in name.strip("_"):
                for home in self._lost.get(name, []):
                    found = module.body.definitions if (module := self.pair.old.library.module(home)) else []
                    yield from (each for each in found if isinstance(each, Class))

    @cached_property
    def _lost(self) -> dict[str, list[str]]:
        old, new = self.pair.old.library, self.pair.new.library
        before = changed_texts(new, old)
        after = changed_texts(old, new) if before else {}
        kept = {def_ or set_ for text in after.values() for def_, set_ in _DEFINES_MEMBER.findall(text)}
        lost: dict[str, list[str]] = {}
        for home, text in sorted(before.items()) if after else ():
            for name in {def_ or set_ for def_, set_ in _DEFINES_MEMBER.findall(text)} - kept:
                lost.setdefault(name, []).append(home)
        return lost
