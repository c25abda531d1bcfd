"""Compares the code that a use reaches, for the changes that still compile."""

from collections import Counter
from collections.abc import Iterator

from depbump.system.workers import once

from ...sources import Declaration, field_text
from ..model.environment import TypeEnvironment
from ..model.packages import Package, Symbol
from .traits import Traits, is_rewritten, plain_value, retuning, traits_of

MOST_REACHED = 1500
NEAR = 2
"""Calls deep. A method counts by its name alone, so what lies further is seldom on the path taken."""

_SHAPES = "type", "alias"

Key = tuple[str, str]
"""A package's path, and a name in it."""
Roots = frozenset[Key]
Depths = dict[Key, int]


class Reach:
    """The definitions of one version, and which of them each mentions. A method counts by its name alone."""

    def __init__(self, env: TypeEnvironment) -> None:
        self.env = env

    @once
    def index(self, path: str) -> dict[str, list[Declaration]]:
        """By name; methods also by `.Name`, and by `Type.`."""
        index: dict[str, list[Declaration]] = {}
        package = self.env.package(path) if self.env.is_upgraded(path) else None
        for declaration in package.declarations() if package else []:
            holder, dot, name = declaration.name.partition(".")
            for key in (declaration.name, dot + name, holder + dot) if dot else (holder,):
                index.setdefault(key, []).append(declaration)
        return index

    def defining(self, key: Key) -> list[Declaration]:
        return self.index(key[0]).get(key[1], [])

    @once
    def closure(self, roots: Roots) -> Depths | None:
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
        package = self.env.package(key[0])
        wanted = {
            one for declaration in self.defining(key) if package for one in self._names(package, declaration)
        }
        found = ((path, one) for path, name in wanted for one in self.defining((path, name)))
        # A type runs no code: its fields and methods are only named like some.
        is_type = all(one.kind in _SHAPES for one in self.defining(key))
        return {(path, one.name) for path, one in found if not is_type or one.kind in (*_SHAPES, "const")}

    def _names(self, package: Package, declaration: Declaration) -> Iterator[Key]:
        imports = self.env.imports(package, declaration.source)
        near = [
            package.path,
            *(path for paths in imports.values() for path in paths if self.env.is_upgraded(path)),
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
        is_field = field_text(symbol.declaration.node, "type").startswith("struct")
        names = {holder} if is_field else {holder, f".{member}"}  # any type may supply an interface's method
    return frozenset((symbol.package.path, name) for name in names)


class Behaviour:
    def __init__(self, old: TypeEnvironment, new: TypeEnvironment) -> None:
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
        packages = (reach.env.package(key[0]) for reach in (self.old, self.new))
        old, new = (package and package.find(key[1]) for package in packages)
        return bool(old and new and old.kind == "const" and _essence(old) == _essence(new))

    def doubts(self, roots: Roots) -> Iterator[str]:
        """Why the code behind the roots may behave differently. Each follows the name that is used."""
        if (changed := self.changed(roots)) is None:
            yield "reaches code that could not be compared"
        elif changed:
            before, after = self.old.closure(roots) or {}, self.new.closure(roots) or {}
            yield from self._rewriting(before, after)
            yield from self._refusals(before, after)
            yield from self._resets(before, after)
            yield from self._swaps(sorted(before.keys() & after & set(changed)), before)

    def _swaps(self, kept: list[Key], depths: Depths) -> Iterator[str]:
        """Far code counts only in a new major, whose publisher says that something breaks."""
        is_new_major = self.old.env.shared.new_path != self.old.env.module.path
        for key in sorted(kept, key=depths.__getitem__):
            is_value = self.old.defining(key)[0].kind in ("const", "var")
            counts = depths[key] <= NEAR or is_value or is_new_major
            if swap := counts and retuning(self.old.traits(key), self.new.traits(key)):
                old, new = (mark.strip("`")[:60] for mark in swap)
                yield f"reaches `{key[1]}`, where `{old}` became `{new}`"

    def _refusals(self, before: Depths, after: Depths) -> Iterator[str]:
        near = {key for reached in (before, after) for key, depth in reached.items() if depth <= NEAR}
        then, now = (
            Counter({key: reach.traits(key).refusals for key in sorted(near & reached.keys())})
            for reach, reached in ((self.old, before), (self.new, after))
        )
        if now.total() > then.total():
            yield f"can fail in more ways, as in `{(now - then).most_common(1)[0][0][1]}`"

    def _resets(self, before: Depths, after: Depths) -> Iterator[str]:
        """A field or a constant that both versions have is given a value in only one, as a default is."""
        sides = (self.old, before), (self.new, after)
        for (reach, reached), (other, others) in sides, sides[::-1]:
            near = {
                (name, value)
                for key in reached
                if reached[key] <= 1
                for name, value in reach.traits(key).settings
                if name in other.words(key) or value not in other.words(key)  # else it was set by position
            }
            alone = near.difference(*(other.traits(key).settings for key in others))
            for name in sorted({name for name, _ in alone if "version" not in name.lower()}):
                if any(name in other.words(key) for key in others):
                    yield f"reaches code that gives `{name}` another value"

    def _rewriting(self, before: Depths, after: Depths) -> Iterator[str]:
        """The nearest code, or all of it. Finding no harm in new code proves little."""
        now = [self.new.traits(key) for key in after]
        parts = (
            [self.old.traits(key) for key in before if before[key] <= most] for most in (1, MOST_REACHED)
        )
        if any(is_rewritten(part, now) for part in parts):
            yield "was mostly rewritten"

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
