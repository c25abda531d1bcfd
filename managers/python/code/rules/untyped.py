"""Guesses the class of an object that nothing in the code names, from the members that are used on it."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import cache, cached_property
from itertools import chain

from ..model.calls import targets
from ..model.definitions import Class, Event, Module
from ..model.package import changed_texts
from ..model.terms import UNKNOWN, Term, attribute, known
from ..model.values import BUILTIN_MEMBERS, Instance
from ..model.version_pair import VersionPair, public_name
from ..usage.scan import ScannedModule
from .change import Change
from .signatures import Call

SURE = 4
"""So many members that fit one class leave no doubt. A variable that is named after it counts as two."""
MOST_CLASSES = 40
COMMON = frozenset(
    "name value data type id path text read write close start stop run args url status message".split()
)
_DEFINES_MEMBER = re.compile(
    r"    (?:async )?def (\w+)([^)]{0,2000})"
    r"|(?:self\.|\n    (?=\w+: [^\n]*[^,\n]\n))(\w+)(?= ?= |: |, self\.)"
)
Members = dict[str, dict[str, set[str]]]
"""For each name of a member, the modules that define it, and with which parameters."""


def label(receiver: Term) -> str:
    """Return what the code calls the object, spelled as `_folded` spells a class."""
    if receiver.op in ("parameter", "attribute"):
        return _folded(receiver.data[1] if receiver.op == "parameter" else receiver.data)
    return ""


def _folded(name: str) -> str:
    return name.replace("_", "").rstrip("0123456789").lower()


def _members(texts: dict[str, str]) -> Members:
    found: Members = {}
    for home, text in sorted(texts.items()):
        for method, parameters, stored in _DEFINES_MEMBER.findall(text):
            found.setdefault(method or stored, {}).setdefault(home, set()).add(parameters)
    return found


class Guesser:
    """Guesses among `handled`, the classes and modules that the code is seen to use."""

    def __init__(self, pair: VersionPair, handled: Collection[Class | Module]) -> None:
        self.pair, self.own_names = pair, set[str]()
        self.classes = [each for each in handled if isinstance(each, Class)][:MOST_CLASSES]
        self.modules = [each for each in handled if isinstance(each, Module)]

    def guesses(
        self, untyped: dict[ScannedModule, list[Event]], is_untyped: Callable[[Event], bool]
    ) -> Iterator[tuple[Instance, bool, Event, Event | None, Module]]:
        """Yield each read whose object gives its class away, with whether that is sure, and its call."""
        extends = self.pair.old.extends_package
        for part in untyped:
            self.own_names.update(
                *(each.body.attributes for each in part.functions if not extends(each.owner))
            )
            self.own_names.update(*(each.scope.names for each in part.classes if not extends(each)))
        guess, is_lost = cache(self.guess), cache(self.is_lost)
        for part, events in untyped.items():
            late = part.read_those(lambda function: any(map(is_lost, re.findall(r"\.(\w+)", function.text))))
            groups: dict[object, list[Event]] = {}
            for event in (*events, *filter(is_untyped, late)):
                groups.setdefault(id(event) if event.target is UNKNOWN else event.target, []).append(event)
            calls = {(each.line, each.column): each for each in part.events if each.kind == "call"}
            for group in groups.values():
                used = [event for event in group if event.kind == "read"] or group
                if found := guess(frozenset(event.name for event in used), label(group[0].target)):
                    yield from (
                        (*found, each, calls.get((each.line, each.column)), part.module) for each in group
                    )

    def guess(self, names: frozenset[str], called: str = "") -> tuple[Instance, bool] | None:
        """Return the class of the object on which these members are used, and whether that is sure."""
        telling = sorted(names - BUILTIN_MEMBERS - COMMON - self.own_names)
        if not telling or (len(names) == 1 and len(telling[0]) < 7):
            return None
        for of in chain(self._namesakes(called), self.classes, self._altered(telling, len(names) == 1)):
            if fitting := self._fitting(of, names, telling):
                is_named = _folded(of.name) == called
                if not is_named and not self._keeps(of, fitting):
                    rivals = (
                        each for each in self.classes if self._fitting(each, fitting, telling) == fitting
                    )
                    of = next((each for each in rivals if self._keeps(each, fitting)), of)
                return Instance(of), len(fitting - BUILTIN_MEMBERS) + (2 if is_named else 0) >= SURE
        return None

    def _keeps(self, of: Class, names: frozenset[str]) -> bool:
        twin = self.pair.counterpart(Instance(of), self.pair.new)
        return all(self.pair.new.member(twin, name).present for name in sorted(names))

    def is_lost(self, name: str) -> bool:
        found = self.guess(frozenset([name]))
        return bool(found and not self._keeps(found[0].of, frozenset([name])))

    def misfits(self, owner: Instance, call: Event) -> list[Change]:
        """Return the ways in which a call of one of its methods no longer fits."""
        pair = self.pair
        olds = targets(pair.old, attribute(known(owner), call.name))
        news = targets(pair.new, attribute(known(pair.counterpart(owner, pair.new)), call.name))
        if not olds or not news:
            return []
        title = f"{public_name(pair.old, owner)}.{call.name}"
        return [
            each for each in Call(pair, call, title, olds[0], news[0]).misfits() if each.certainty == "proven"
        ]

    def _fitting(self, of: Class, names: frozenset[str], telling: list[str]) -> frozenset[str]:
        """Return the members that the class has, if nearly all: code may serve several versions."""
        texts = [each.module.text for each in self.pair.old.classes(of)]
        spare = len(names - BUILTIN_MEMBERS) // (SURE + 1)
        if sum(not any(name in text for text in texts) for name in telling) > spare:
            return frozenset()
        found = frozenset(name for name in sorted(names) if self.pair.old.member(Instance(of), name).present)
        return found if len(names - found) <= spare else frozenset()

    def _namesakes(self, called: str) -> Iterator[Class]:
        for module, name in self._offered.get(called, ()):
            yield from (each for each in self.pair.old.member(module, name).values if isinstance(each, Class))

    @cached_property
    def _offered(self) -> dict[str, list[tuple[Module, str]]]:
        """The names in the imported modules that look like those of classes."""
        offered: dict[str, list[tuple[Module, str]]] = {}
        for module in self.modules:
            for name in module.scope.names:
                if name[0].isupper():
                    offered.setdefault(_folded(name), []).append((module, name))
        return offered

    def _altered(self, names: list[str], alone: bool) -> Iterator[Class]:
        """Yield the classes of the modules that no longer define one of these members as they did."""
        for name in names:
            if len(name) > 7 or "_" in name.strip("_"):
                before, after = self._members
                for home, was in before.get(name, {}).items():
                    now = after.get(name, {})
                    if was != now.get(home) and not (alone and now.keys() - {home}):
                        module = self.pair.old.package.module(home)
                        found = module.definitions() if module else []
                        yield from (each for each in found if isinstance(each, Class))

    @cached_property
    def _members(self) -> tuple[Members, Members]:
        old, new = self.pair.old.package, self.pair.new.package
        before = changed_texts(new, old)
        after = changed_texts(old, new) if before else {}
        return _members(before if after else {}), _members(after)
