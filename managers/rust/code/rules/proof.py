"""Checks a verdict of "identical" again, by a rule that needs no knowledge of what code means.

The call graph follows the uses that it understands. Macros, attributes, globs and templates make others.
So here all of a crate counts, except the named pieces whose names nothing that counts spells, be it in
code or in a string.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from depbump.records.analysis import ChangedDefinition

from ..model.index import CrateIndex
from ..model.pieces import Piece, pieces
from ..model.tokens import is_string

_NAMED_MODULE = re.compile(r'=\s*"(?:\w*::)*(\w+)"')
_BUILDS_NAMES = re.compile(r"\b(paste|concat_idents)\s*!")


class Spelled(NamedTuple):
    """What the repo's code may name of a crate."""

    names: set[str]
    members: set[str]
    """These count only as the methods of a type that is reached."""
    wholes: set[str]
    """The crates, modules and types that it hands to other code, which may use anything in them."""

    @classmethod
    def of(cls, users: Iterable[str], others: Iterable[str], wholes: set[str], crate: str) -> "Spelled":
        """`users` are the texts that can name the crate's items, and `others` can hold its values."""
        near, far = "\n".join(users), "\n".join(others)
        names = set(re.findall(r"\w+", near))
        wholes = wholes | set(_NAMED_MODULE.findall(" ".join(re.findall(r"#\[[^\]]*", near))))
        wholes |= {crate} if _BUILDS_NAMES.search(near) or _BUILDS_NAMES.search(far) else set()
        return cls(names, names | set(re.findall(r"\w+", far)), wholes)


def differences(
    old: CrateIndex, new: CrateIndex, spelled: Spelled
) -> tuple[list[ChangedDefinition], set[str]]:
    """Return the pieces that count and differ, and the other crates that those which count may use."""
    sides = [list(pieces(index)) for index in (old, new)]
    reach = _Reach([*sides[0], *sides[1]], spelled, old.crate.name, old.crate.file)
    taken = {one.name for side in sides for one in side}
    grouped: dict[tuple[str, tuple[str, ...]], tuple[list[Piece], list[Piece]]] = defaultdict(
        lambda: ([], [])
    )
    movable = _movable(sides[0]) & _movable(sides[1])
    for number, side in enumerate(sides):
        for one in filter(reach.pieces.__contains__, side):
            if not _is_wiring(one, side, movable):
                grouped[one.name, () if one.name in movable else one.place][number].append(one)
    changed = {
        name
        for (name, _), (before, after) in grouped.items()
        if [(one.place, one.code) for one in before] != [(one.place, one.code) for one in after]
        and [one.essence(taken) for one in before] != [one.essence(taken) for one in after]
    }
    used = {name for index in (old, new) for word in reach.words for name in index.linked.get(word, ())}
    return [ChangedDefinition(name=f"{old.crate.name}.{name}", depth=1) for name in sorted(changed)], used


def _movable(side: list[Piece]) -> set[str]:
    """Return the names of one plain function or constant alone, which does the same in any file."""
    declared = [one for one in side if one.kind != "own import"]
    counts = Counter(one.name for one in declared)
    return {one.name for one in declared if one.is_plain_code and counts[one.name] == 1}


def _is_wiring(piece: Piece, side: list[Piece], movable: set[str]) -> bool:
    """Return whether a private `use` or `mod` does nothing but lead to such names."""
    if piece.is_public or "#" in piece.code:
        return False
    if piece.kind != "module":
        return piece.kind == "own import" and piece.name in movable
    parts = f"/{piece.name}.rs", f"/{piece.name}/"
    return all(one.name in movable for one in side if any(part in f"/{one.place[0]}" for part in parts))


class _Reach:
    """The pieces, of either release, that the repo's words lead to."""

    def __init__(self, every: list[Piece], spelled: Spelled, crate: str, root: str) -> None:
        self.pieces: set[Piece] = set()
        self.words: set[str] = set()
        self._spelled, self._wholes = spelled, set[str]()
        self._waiting: dict[str, list[Piece]] = defaultdict(list)
        self._within: dict[str, list[Piece]] = defaultdict(list)
        for one in every:
            for word in set[str]().union(*one.needs):
                self._waiting[word].append(one)
            for word in {crate, *re.findall(r"\w+", " ".join(one.place))} if one.needs else ():
                self._within[word] += [] if one.name == one.place[0] else [one]
        self._crate, self._pending = crate, list(filter(self._is_met, every))
        self._spell({root}, spelled.wholes)
        while self._pending:
            if (one := self._pending.pop()) not in self.pieces:
                self.pieces.add(one)
                self._read(one)

    def _is_met(self, piece: Piece) -> bool:
        outside = self._spelled.members if piece.needs[1:] else self._spelled.names
        return all(
            not self.words.isdisjoint(need) or (piece.is_public and not at and not outside.isdisjoint(need))
            for at, need in enumerate(piece.needs)
        )

    def _read(self, piece: Piece) -> None:
        code = " ".join(piece.tokens)
        strings = " ".join(filter(is_string, piece.tokens))
        words = {piece.place[0], *re.findall(r"\w+", f"{piece.place[0]} {code}")}
        wholes = set(_NAMED_MODULE.findall(" ".join(re.findall(r"# \[ (?!cfg )[^\]]*", code))))
        wholes |= {self._crate} if _BUILDS_NAMES.search(code) else set()
        words |= self._waiting.keys() if re.search(r"\binclude\w* ! \( concat\b", code) else set()
        self._spell(words | set(re.findall(r"[\w.-]+\.\w+", strings)), wholes)

    def _spell(self, words: set[str], wholes: set[str]) -> None:
        fresh = words - self.words
        self.words |= fresh
        self._pending += (one for word in fresh for one in self._waiting.get(word, ()) if self._is_met(one))
        wholes, self._wholes = wholes - self._wholes, wholes | self._wholes
        for one in (one for word in wholes for one in self._within.get(word, ())):
            self._pending.append(one)
            self._spell(set(), set(one.code.split()[-3].split("::")[-1:]) if one.name == "*" else set())
