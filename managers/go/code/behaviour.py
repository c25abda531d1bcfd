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
_MENTION = re.compile(
    r'//.*|/\*[\s\S]*?(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*"|`[^`]*`|\'(?:[^\'\\\n]|\\.)*\'|(\.?)(\w+)'
)
_FAILURE = re.compile(r"panic|(errors\.New|\w+\.Errorf|log\.Fatal\w*|os\.Exit)")
_LITERALS = (
    "[(int_literal) (float_literal) (true) (false) (interpreted_string_literal) (raw_string_literal)] @it"
)

Key = tuple[str, str]
"""A package's path, and a name in it."""


Roots = frozenset[Key]


class Traits(NamedTuple):
    literals: frozenset[str]
    failures: int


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
        imports, previous = self.world.imports(package, declaration.source), ""
        near = [
            package.path,
            *(path for paths in imports.values() for path in paths if self.world.is_upgraded(path)),
        ]
        for dot, word in _MENTION.findall(syntax.text(declaration.node)):
            if dot and previous in imports:
                yield imports[previous][0], word
            elif dot:
                yield from ((path, dot + word) for path in near)
            elif word and word != "_":
                yield package.path, word
            previous = word

    @once
    def traits(self, key: Key) -> Traits:
        literals, failures = set(), 0
        for declaration in self.defining(key):
            calls = syntax.captures("go", "(call_expression) @it", declaration.node).get("it", [])
            failing = [call for call in calls if _FAILURE.fullmatch(syntax.text(call.children[0]))]
            failures += len(failing)
            for literal in syntax.captures("go", _LITERALS, declaration.node).get("it", []):
                if not any(call.start_byte <= literal.start_byte < call.end_byte for call in failing):
                    literals.add(syntax.text(literal))
        return Traits(frozenset(literals), failures)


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
        """The reached definitions that differ; None if there are too many to compare."""
        before = self.old.closure(roots)
        after = self.new.closure(roots) if before is not None else None
        if before is None or after is None:
            return None
        return sorted({key for key in before if self._differs(key)} or after - before)

    def is_harmless(self, roots: Roots) -> bool:
        """The code keeps its literals, and fails in no more ways. In sum, as it may move between helpers."""
        if not (changed := self.changed(roots)):
            return changed is not None
        before, after = self.old.closure(roots) or set(), self.new.closure(roots) or set()
        then = [self.old.traits(key) for key in {*changed, *before - after} & before]
        now = [self.new.traits(key) for key in {*changed, *after - before} & after]
        lost = set().union(*(one.literals for one in then)).difference(*(one.literals for one in now))
        return not lost and sum(one.failures for one in now) <= sum(one.failures for one in then)

    @once
    def _differs(self, key: Key) -> bool:
        before, after = self.old.defining(key), self.new.defining(key)
        if [(syntax.text(one.node), _number(one)) for one in before] == [
            (syntax.text(one.node), _number(one)) for one in after
        ]:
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
            any("panic(" in _code(one) for one in reach.defining(key)) for reach in (self.old, self.new)
        )
        if before or not after:
            return False
        reached = self.old.closure(frozenset([key])) or ()
        return not any("panic(" in _code(one) for key in reached for one in self.old.defining(key))


def _code(declaration: Declaration) -> str:
    return re.sub(r"//.*", "", syntax.text(declaration.node))


def _number(declaration: Declaration) -> int:
    return declaration.iota if declaration.kind == "const" and "iota" in _code(declaration) else 0


def _essence(declaration: Declaration) -> tuple[bytes, int]:
    return syntax.fingerprint(declaration.node), _number(declaration)


def _plain_value(declaration: Declaration) -> str:
    written = syntax.text(declaration.node.child_by_field_name("value"))
    if written == "iota":
        return str(declaration.iota)
    return written if re.fullmatch(r'-?[\d.]+( ?\* ?time\.\w+)?|true|false|"[^"\n]{0,80}"', written) else ""
