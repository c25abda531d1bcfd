"""Compares the code behind each use in two versions of a package, for every language.

A language describes each version as a lazy call graph. The comparer walks both graphs in step, and
pairs definitions by how they are referred to, so code that only moved is still the same code.

A method is reached once its class is reached and some reached code names a member like it. That
finds every target of a dynamic call without inferring a type (rapid type analysis).
"""

from collections import deque
from collections.abc import Callable, Collection, Container, Hashable, Iterable, Mapping
from functools import cache
from itertools import zip_longest
from typing import Any

from msgspec import Struct

from depbump.records.analysis import BodyDiff, ChangedDefinition, Excerpt

MOST_DEFINITIONS = 6000
"""How many definitions one use may reach before it counts as unread."""
MOST_CHANGES = 12
FURTHER_DEFINITIONS = 40
"""How many more are compared once a use cannot be identical. They only add names to the report."""
EVERY_MEMBER = "*"
"""Stands in `Definition.selects` for a member whose name is computed."""

Key = Any
"""A hashable name of a definition, such as (module, name). It may be looked up in either version."""
Pair = tuple[Key | None, Key | None]
"""The old key and the new. None stands for a version that has no such definition."""


class Definition(Struct, kw_only=True):
    """A function, class, constant or module body of one version."""

    name: str
    """Qualified and dotted."""
    tokens: Hashable = ()
    """Equal in two versions only if the code does the same, given that its references do."""
    unreadable: str = ""
    """Why the tokens and references are not the whole story, such as "it is compiled"."""
    references: Mapping[str, Key] = {}
    """All that it can run or read, each under a label that equal code shares, such as its spelling."""
    members: Mapping[str, Key] = {}
    """For a class, the methods that run only when code names them. Implicit ones are `references`."""
    selects: Collection[str] = ()
    """The member names that it uses on values of unknown type."""
    dependencies: Collection[str] = ()
    """The other packages that it uses, by the names that it imports them with."""
    excerpt: Excerpt | None = None
    """None for a mere group of references, which adds no depth."""


CallGraph = Callable[[Key], Definition | None]
"""Returns the definition that a key leads to, through any aliases, or None if there is none."""


class Roots(Struct, frozen=True):
    """The definitions that one use names, in each version. They are paired by position."""

    old: tuple[Key, ...]
    new: tuple[Key, ...]


def compare_bodies(
    old: CallGraph,
    new: CallGraph,
    uses: Mapping[str, Roots],
    selects: Container[str] = (),
    verdict_only: bool = False,
) -> list[BodyDiff]:
    """Return what became of the code behind each use.

    `selects` holds the member names that the repo uses on values whose type is not known. All uses
    are compared together, since an object that one of them makes can be handed to another.
    With `verdict_only`, once one is not identical, only the definitions that the uses name are compared.
    """
    graphs = _Graphs(old, new, verdict_only)
    walks = {roots: _Walk(graphs, roots, selects) for _, roots in sorted(uses.items())}
    while [walk for walk in walks.values() if walk.advance()]:
        pass
    return [walks[roots].result(use) for use, roots in sorted(uses.items())]


class _Step(Struct):
    """One pair of definitions, compared."""

    old: Definition | None
    new: Definition | None
    is_changed: bool
    unreadable: str = ""
    references: list[Pair] = []
    members: dict[str, Pair] = {}
    selects: list[str] = []
    dependencies: list[str] = []


class _Graphs:
    """Both versions, and what all walks have learned of them."""

    def __init__(self, old: CallGraph, new: CallGraph, verdict_only: bool) -> None:
        self._old, self._new, self._verdict_only = cache(old), cache(new), verdict_only
        self.is_settled = False
        """A difference was found, and nobody will read of others."""
        self._steps: dict[Pair, _Step] = {}
        self.members: dict[str, list[Pair]] = {}
        """The members of every class that any use reaches, by name."""

    def step(self, pair: Pair) -> _Step:
        if pair not in self._steps:
            self._steps[pair] = step = self._compare(*pair)
            self.is_settled |= self._verdict_only and (step.is_changed or bool(step.unreadable))
            for name, member in step.members.items():
                self.members.setdefault(name, []).append(member)
        return self._steps[pair]

    def _compare(self, old_key: Key | None, new_key: Key | None) -> _Step:
        old = None if old_key is None else self._old(old_key)
        new = None if new_key is None else self._new(new_key)
        if not old and not new:
            return _Step(None, None, is_changed=False, unreadable="some of its code was not found")
        present = [one for one in (old, new) if one]
        before, after = old or Definition(name=""), new or Definition(name="")
        return _Step(
            old,
            new,
            is_changed=not old or not new or _essence(old) != _essence(new),
            unreadable=before.unreadable or after.unreadable,
            references=[  # what only one version refers to may still exist in both
                (now if was is None else was, was if now is None else now)
                for was, now in _paired(before.references, after.references).values()
            ],
            members=_paired(before.members, after.members),
            selects=sorted({name for one in present for name in one.selects}),
            dependencies=[name for one in present for name in one.dependencies],
        )


def _essence(definition: Definition) -> tuple[Hashable, set[str], set[str]]:
    return definition.tokens, set(definition.references), set(definition.dependencies)


def _paired(old: Mapping[str, Key], new: Mapping[str, Key]) -> dict[str, Pair]:
    return {label: (old.get(label), new.get(label)) for label in sorted(old.keys() | new.keys())}


class _Walk:
    """A breadth-first walk from one use. It can go on when another walk has found more classes."""

    def __init__(self, graphs: _Graphs, roots: Roots, repo_selects: Container[str]) -> None:
        self._graphs, self._repo_selects = graphs, repo_selects
        self._pending: deque[tuple[Pair, int]] = deque()
        self._seen: set[Pair] = set()
        self._selected: dict[str, int] = {}
        """The depth of the members that the reached code names."""
        self._changed: dict[str, ChangedDefinition] = {}
        self._dependencies: set[str] = set()
        self._reason = "" if roots.old or roots.new else "its code was not found"
        self._steps_left = MOST_DEFINITIONS
        self._add(zip_longest(roots.old, roots.new), 0)

    def advance(self) -> bool:
        """Compare all that is known to be reached, and return whether there was anything new."""
        if self._is_over():
            return False
        for name, depth in self._selected.items():
            self._add(self._members_named(name), depth)
        had_work = bool(self._pending)
        while self._pending and not self._is_over():
            pair, depth = self._pending.popleft()
            if not (depth and self._graphs.is_settled):
                self._visit(pair, depth)
        return had_work

    def result(self, use: str) -> BodyDiff:
        dependencies = sorted(self._dependencies)
        if self._changed:
            changed = sorted(self._changed.values(), key=lambda one: (one.depth, one.name))
            is_partial = bool(self._reason or self._pending or self._graphs.is_settled)
            return BodyDiff(
                use=use, status="changed", changed=changed, is_partial=is_partial, dependencies=dependencies
            )
        if self._graphs.is_settled:
            return BodyDiff(use=use, status="unread", reason=self._reason or "other code differs already")
        if self._reason or self._is_over():
            reason = self._reason or f"it reaches over {MOST_DEFINITIONS:,} definitions"
            return BodyDiff(use=use, status="unread", reason=reason, dependencies=dependencies)
        return BodyDiff(use=use, status="identical", dependencies=dependencies)

    def _is_over(self) -> bool:
        return self._steps_left <= 0 or len(self._changed) >= MOST_CHANGES

    def _add(self, pairs: Iterable[Pair], depth: int) -> None:
        for pair in pairs:
            if pair not in self._seen:
                self._seen.add(pair)
                self._pending.append((pair, depth))

    def _members_named(self, name: str) -> list[Pair]:
        members = self._graphs.members
        if name == EVERY_MEMBER:
            return [pair for pairs in members.values() for pair in pairs]
        return members.get(name, [])

    def _visit(self, pair: Pair, depth: int) -> None:
        step = self._graphs.step(pair)
        self._steps_left -= 1
        self._dependencies.update(step.dependencies)
        self._reason = self._reason or step.unreadable
        old, new = (one.excerpt if one else None for one in (step.old, step.new))
        if step.is_changed and (definition := step.old or step.new):
            change = ChangedDefinition(name=definition.name, depth=depth, old=old, new=new)
            self._changed.setdefault(definition.name, change)
        if step.is_changed or step.unreadable:
            self._steps_left = min(self._steps_left, FURTHER_DEFINITIONS)
        below = depth + 1 if old or new else depth
        self._add(step.references, below)
        self._add((member for name, member in step.members.items() if self._is_named(name)), below)
        for name in step.selects:
            if name not in self._selected:
                self._selected[name] = below
                self._add(self._members_named(name), below)

    def _is_named(self, member: str) -> bool:
        return any(member in names or EVERY_MEMBER in names for names in (self._selected, self._repo_selects))
