"""Compares the code that a use reaches, for the changes that still compile."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from depbump.workers import once

from ... import syntax
from ..sources import Declaration
from .packages import Package, Symbol
from .world import World

MOST_REACHED = 1500
_FAILS = frozenset("panic Errorf Fatal Fatalf Exit".split())
_MARK = re.compile(r"""[\d"`'<>!+/%^-]|[=&|]{2}|(true|false)$""")

Key = tuple[str, str]
"""A package's path, and a name in it."""


Roots = frozenset[Key]


class Traits(NamedTuple):
    marks: frozenset[str]
    """Its literals and operators."""
    failures: int


_NOTHING = Traits(frozenset(), 0)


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
    def closure(self, roots: Roots) -> set[Key] | None:
        reached, pending = (
            set(),
            [(path, one.name) for path, name in roots for one in self.defining((path, name))],
        )
        while pending:
            if (key := pending.pop()) not in reached:
                reached.add(key)
                pending += self._mentioned(key)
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
        """The words of a failure's message are not among its literals."""
        marks, failures = set(), 0
        for declaration in self.defining(key):
            tokens, message = declaration.tokens, -1
            for number, token in enumerate(tokens):
                if token in _FAILS or (token == "New" and tokens[number - 2] == "errors"):
                    failures, message = failures + 1, number + 2
                elif token == "Sprintf" and number - 2 == message:
                    message = number + 2
                elif number != message and _MARK.match(token):
                    marks.add(token)
        return Traits(frozenset(marks), failures)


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
        if before is None or after is None or not (before or all(name == "init" for _, name in roots)):
            return None
        return sorted({key for key in before if self._differs(key)} or after - before)

    def is_harmless(self, roots: Roots) -> bool:
        """No definition lost a literal or an operator, but to a new helper, and no failure was added."""
        if not (changed := self.changed(roots)):
            return changed is not None
        before, after = self.old.closure(roots) or set(), self.new.closure(roots) or set()
        lost: set[str] = set()
        failures = 0
        for key in {*changed, *before ^ after}:
            then = self.old.traits(key) if key in before else _NOTHING
            now = self.new.traits(key) if key in after else _NOTHING
            lost |= then.marks - now.marks
            failures += now.failures - then.failures
        return failures <= 0 and not lost.difference(*(self.new.traits(key).marks for key in after - before))

    @once
    def _differs(self, key: Key) -> bool:
        before, after = self.old.defining(key), self.new.defining(key)
        if [(one.lines, one.iota) for one in before] == [(one.lines, one.iota) for one in after]:
            return False
        return sorted(map(_essence, before)) != sorted(map(_essence, after))

    def new_value(self, symbol: Symbol) -> tuple[str, str] | None:
        """The two values of a constant or variable that is set to a plain literal, if they differ."""
        key = symbol.package.path, symbol.name
        values = [_plain_value(one) for reach in (self.old, self.new) for one in reach.defining(key)[:1]]
        return (values[0], values[1]) if len(set(values)) == 2 and all(values) else None

    @once
    def new_panic(self, symbol: Symbol) -> bool:
        key = symbol.package.path, symbol.name
        before, after = (
            any("panic" in one.tokens for one in reach.defining(key)) for reach in (self.old, self.new)
        )
        if before or not after:
            return False
        reached = self.old.closure(frozenset([key])) or ()
        return not any("panic" in one.tokens for key in reached for one in self.old.defining(key))


def _essence(declaration: Declaration) -> tuple[list[str], int]:
    tokens = declaration.tokens
    return tokens, declaration.iota if "iota" in tokens else 0


def _plain_value(declaration: Declaration) -> str:
    written = syntax.text(declaration.node.child_by_field_name("value"))
    if written == "iota":
        return str(declaration.iota)
    return written if re.fullmatch(r'-?[\d.]+( ?\* ?time\.\w+)?|true|false|"[^"\n]{0,80}"', written) else ""
