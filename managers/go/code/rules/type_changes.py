"""What became of the upgraded module's types, where the name alone stayed the same."""

from collections.abc import Iterator
from itertools import islice

from ...sources import Declaration, fields, parts
from ..model import relations
from ..model.environment import TypeEnvironment
from ..model.packages import Package, Symbol
from ..model.standard import INTERFACE_METHODS
from ..model.types import Type, is_standard, likely_name

MOST_REMOVED = 5


class TypeChanges:
    def __init__(self, old: TypeEnvironment, new: TypeEnvironment) -> None:
        self.old, self.new = old, new
        self._lost: dict[Type, set[str]] = {}

    def reshaped(self, type: Type) -> bool:
        """Return whether a type is another kind of thing now, or an interface that asks for more."""
        return any(self._reshaped(part) for part in self._upgraded(type))

    def _reshaped(self, type: Type) -> bool:
        before, after = self.old.underlying(type), self.new.underlying(type)
        if before.kind == after.kind == "interface":
            embedded = {item for item in after.args if item.kind != "member"} - set(before.args)
            names = self.new.member_names(type)
            return bool(embedded) or any(self._differs(type, name) for name in names)
        return before != after and not before.kind == after.kind == "struct"

    def leaves_open(self, given: Type, wanted: Type) -> bool:
        """Return whether something that `wanted` asks for is undecided, and has changed."""
        undecided = (name for name, has in relations.requirements(self.new, given, wanted) if not has)
        return any(
            not name or self._differs(wanted, name) or self._differs(given, name) for name in undecided
        )

    def may_stop_fitting(self, given: Type, wanted: Type) -> bool:
        """Return whether it lost a method that `wanted`, which cannot be seen, could be asking for."""
        if not self.old.involves(given) and not self.old.symbol(given.pointee):
            return False
        lost = {name for name in self.lost(given) if self.old.member(given, name).is_method}
        return bool(lost & INTERFACE_METHODS if is_standard(wanted.package or wanted.name) else lost)

    def lost(self, type: Type) -> set[str]:
        """Return a type's exported members that are gone or have another type."""
        if type not in self._lost:
            names = (name for name in self.old.member_names(type) if name[:1].isupper())
            self._lost[type] = {name for name in names if self._differs(type, name)}
        return self._lost[type]

    def _differs(self, type: Type, name: str) -> bool:
        before, after = (env.member(type, name)._replace(symbol=None) for env in (self.old, self.new))
        return before != after

    def changed_names(self) -> tuple[set[str], set[str]]:
        """Return the members that changed, and the types that were reshaped, in the packages read so far."""
        members, reshaped = set(), set()
        for package in self.old.module.loaded:
            for declaration in _edited(package, self.new.package(package.path)):
                holder, _, method = declaration.name.partition(".")
                type = Type("named", f"{package.path}.{holder}")
                if method:
                    members |= {method} if method[0].isupper() and self._differs(type, method) else set()
                elif declaration.kind == "alias":
                    reshaped.add(holder)
                else:
                    members |= self.lost(type)
                    reshaped |= {holder} if holder[0].isupper() and self._reshaped(type) else set()
        return members, reshaped

    def removed_names(self) -> list[str]:
        """Return a few exported names of the packages read so far that are gone or take other arguments."""
        pairs = ((package, self.new.package(package.path)) for package in self.old.module.loaded)
        gone = (
            Symbol(before, one.name, one)
            for before, after in pairs
            if after and "/internal" not in before.path
            for source in before.built
            if source not in after.sources
            for one in source.declarations
            if all(part[:1].isupper() for part in one.name.split(".")) and self._is_lost(one, after)
        )
        return [symbol.qualified for symbol in islice(gone, MOST_REMOVED)]

    def _is_lost(self, was: Declaration, package: Package) -> bool:
        holder, _, method = was.name.partition(".")
        if now := package.find(was.name):
            return was.kind == now.kind and "..." not in now.head and _arity(was) != _arity(now)
        if method:  # an embedded type may supply it now
            return self.new.member(Type("named", f"{package.path}.{holder}"), method).found is False
        return not package.may_hide(was.name)

    def _upgraded(self, type: Type) -> Iterator[Type]:
        return (part for part in type.walk() if self.old.is_upgraded(part.package))


def _arity(declaration: Declaration) -> int:
    listed = parts(declaration.node.child_by_field_name("parameters"))
    return sum(len(fields(one, "name")) or 1 for one in listed)


def _edited(before: Package, after: Package | None) -> Iterator[Declaration]:
    """Yield the types and methods that are no longer declared in the same words and imports."""
    kept = set(after.sources) if after else set()
    fresh = [source for source in after.built if source not in before.sources] if after else []
    now = {one.name: one for source in fresh for one in source.declarations}
    for source in before.built:
        for one in [] if source in kept else source.declarations:
            if one.kind in ("type", "alias", "method") and _wording(one) != _wording(now.get(one.name)):
                yield one


def _wording(declaration: Declaration | None) -> tuple[str, list[str]] | None:
    if not declaration:
        return None
    head, imports = declaration.head, declaration.source.imports
    return head, [one.path for one in imports if f"{one.alias or likely_name(one.path)}." in head]
