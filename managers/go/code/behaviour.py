"""Compares the code that a use reaches, for the changes that still compile."""

from collections.abc import Iterator

from depbump.workers import once

from ..sources import Declaration
from .packages import Package, Symbol
from .traits import Traits, is_retuned, is_rewritten, plain_value, traits_of
from .world import World

MOST_REACHED = 1500
NEAR = 2
"""Calls deep. A method counts by its name alone, so what lies further is seldom on the path taken."""

Key = tuple[str, str]
"""A package's path, and a name in it."""
Roots = frozenset[Key]


class Reach:
    """The definitions of one version, and which of them each mentions. A method counts by its name alone."""

    def __init__(self, world: World) -> None:
        self.world = world

    @once
    def index(self, path: str) -> dict[str, list[Declaration]]:
        """By name; methods also by `.Name`, and by `Type.`."""
        index: dict[str, list[Declaration]] = {}
        package = self.world.package(path) if self.world.is_upgraded(path) else None
        for declaration in package.declarations() if package else []:
            holder, dot, name = declaration.name.partition(".")
            for key in (declaration.name, dot + name, holder + dot) if dot else (holder,):
                index.setdefault(key, []).append(declaration)
        return index

    def defining(self, key: Key) -> list[Declaration]:
        return self.index(key[0]).get(key[1], [])

    @once
    def closure(self, roots: Roots) -> dict[Key, int] | None:
        """What the roots reach, and in how many steps."""
        reached = {(path, one.name): 0 for path, name in roots for one in self.defining((path, name))}
        for key in (pending := list(reached)):
            fresh = self._mentioned(key) - reached.keys()
            reached |= dict.fromkeys(fresh, reached[key] + 1)
            pending += fresh
            if len(reached) > MOST_REACHED:
                return None
        return reached

    @once
    def _mentioned(self, key: Key) -> set[Key]:
        package = self.world.package(key[0])
        wanted = {
            one for declaration in self.defining(key) if package for one in self._names(package, declaration)
        }
        return {(path, one.name) for path, name in wanted for one in self.defining((path, name))}

    def _names(self, package: Package, declaration: Declaration) -> Iterator[Key]:
        imports = self.world.imports(package, declaration.source)
        near = [
            package.path,
            *(path for paths in imports.values() for path in paths if self.world.is_upgraded(path)),
        ]
        tokens = declaration.tokens
        for qualifier, dot, word in set(zip(["", "", *tokens], ["", *tokens], tokens, strict=False)):
            if dot == "." and qualifier in imports:
                yield imports[qualifier][0], word
            elif dot == ".":
                yield from ((path, dot + word) for path in near)
            elif word.isidentifier() and word != "_":
                yield package.path, word

    @once
    def traits(self, key: Key) -> Traits:
        return traits_of(self.defining(key))

    @once
    def words(self, key: Key) -> set[str]:
        return {token for one in self.defining(key) for token in one.tokens}


def roots_of(symbol: Symbol, whole: bool) -> Roots:
    """`whole` takes in all methods of a type, as embedding it does."""
    holder, dot, member = symbol.name.partition(".")
    names = {symbol.name, *[f"{holder}."] * whole}
    if dot and symbol.declaration.kind != "method":
        names = {holder, f".{member}"}  # a field, or an interface's method, which any type may supply
    return frozenset((symbol.package.path, name) for name in names)


class Behaviour:
    def __init__(self, old: World, new: World) -> None:
        self.old, self.new = Reach(old), Reach(new)

    @once
    def changed(self, roots: Roots) -> list[Key] | None:
        """The reached definitions that differ; None if they are too many, or in no plain build."""
        before = self.old.closure(roots)
        after = self.new.closure(roots) if before is not None else None
        if before is None or after is None:
            return None
        if not before and not all(key[1] == "init" or self._is_same_constant(key) for key in roots):
            return None
        return sorted({key for key in before if self._differs(key)} or after.keys() - before)

    def _is_same_constant(self, key: Key) -> bool:
        packages = (reach.world.package(key[0]) for reach in (self.old, self.new))
        old, new = (package and package.find(key[1]) for package in packages)
        return bool(old and new and old.kind == "const" and _essence(old) == _essence(new))

    def is_harmless(self, roots: Roots) -> bool:
        """The code was not rewritten, starts no new failure nearby, and keeps its values."""
        if not (changed := self.changed(roots)):
            return changed is not None
        before, after = self.old.closure(roots) or {}, self.new.closure(roots) or {}
        kept = [key for key in changed if key in before and key in after]
        return not (
            any(is_retuned(self.old.traits(key), self.new.traits(key)) for key in kept)
            or self._refuses_more(before, after)
            or self._is_reset(before, after)
            or self._is_rewritten(before, after)
        )

    def _refuses_more(self, before: dict[Key, int], after: dict[Key, int]) -> bool:
        near = {key for reached in (before, after) for key, depth in reached.items() if depth <= NEAR}
        then, now = (
            sum(reach.traits(key).refusals for key in near & reached.keys())
            for reach, reached in ((self.old, before), (self.new, after))
        )
        return now > then

    def _is_reset(self, before: dict[Key, int], after: dict[Key, int]) -> bool:
        """A field or a constant that both versions have is given a value in only one, as a default is."""
        sides = (self.old, before), (self.new, after)
        for (reach, reached), (other, others) in sides, sides[::-1]:
            near = {one for key in reached if reached[key] <= 1 for one in reach.traits(key).settings}
            alone = near.difference(*(other.traits(key).settings for key in others))
            names = {name for name, _ in alone if "version" not in name.lower()}
            if any(not names.isdisjoint(other.words(key)) for key in others if names):
                return True
        return False

    def _is_rewritten(self, before: dict[Key, int], after: dict[Key, int]) -> bool:
        """The nearest code, or all of it. Finding no harm in new code proves little."""
        now = [self.new.traits(key) for key in after]
        parts = (
            [self.old.traits(key) for key in before if before[key] <= most] for most in (1, MOST_REACHED)
        )
        return any(is_rewritten(part, now) for part in parts)

    @once
    def _differs(self, key: Key) -> bool:
        before, after = self.old.defining(key), self.new.defining(key)
        if [(one.lines, one.iota) for one in before] == [(one.lines, one.iota) for one in after]:
            return False
        return sorted(map(_essence, before)) != sorted(map(_essence, after))

    def new_value(self, symbol: Symbol) -> tuple[str, str] | None:
        """The two values of a constant or variable that is set to a plain literal, if they differ."""
        key = symbol.package.path, symbol.name
        values = [plain_value(one) for reach in (self.old, self.new) for one in reach.defining(key)[:1]]
        return (values[0], values[1]) if len(set(values)) == 2 and all(values) else None

    @once
    def new_panic(self, symbol: Symbol) -> bool:
        key = symbol.package.path, symbol.name
        before, after = ("panic" in reach.words(key) for reach in (self.old, self.new))
        if before or not after:
            return False
        return not any("panic" in self.old.words(one) for one in self.old.closure(frozenset([key])) or ())


def _essence(declaration: Declaration) -> tuple[list[str], int]:
    tokens = declaration.tokens
    return tokens, declaration.iota if "iota" in tokens else 0
