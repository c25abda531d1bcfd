"""Follows a path through modules, `use`, globs and crates to the item that it names."""

from collections.abc import Callable, Hashable, Iterator
from itertools import chain
from typing import Literal, NamedTuple

from depbump.system.workers import once

from ....common.syntax import child
from .crates import Crate
from .items import Import, Item, Scope
from .modules import macros_named, root_item, root_scope

Namespace = Literal["type", "value", "macro", "any"]
Path = tuple[str, ...]
Linker = Callable[[Crate, str], Crate | str | None]
"""The crate that another knows by this name; just its name if it is not worth reading; None for no crate."""

_KINDS = {
    "type": {"module", "struct", "enum", "trait", "type", "variant"},
    "value": {"function", "constant", "variant"},
    "macro": {"macro"},
}


class Found(NamedTuple):
    """What a path names. With no item and nothing foreign, the last name of `route` is missing."""

    item: Item | None = None
    route: Path = ()
    """The public path from where it enters the dependency. Empty if it never does."""
    rest: Path = ()
    """The names that follow a type, a trait or a missing name."""
    foreign: Path = ()
    """Its path in a crate that is not read."""
    off: str = ""
    """The `cfg` condition that switches it off."""
    undecided: bool = False
    """It is missing, but a macro or a crate that is not read may supply it."""
    searched: tuple[Scope, ...] = ()

    @property
    def exists(self) -> bool:
        return bool(self.item or self.foreign)


class Resolver:
    def __init__(self, link: Linker) -> None:
        self.link = link
        self._known: dict[Hashable, Found] = {}
        self._trying: set[Hashable] = set()
        self._everywhere = False

    def resolve(self, scope: Scope, path: Path, namespace: Namespace) -> Found:
        """Return what a path names. Other platforms' globs are large, so they are searched last."""
        if self._trying:
            return self._follow(scope, path, namespace)
        return self._resolve(scope, path, namespace)

    @once
    def _resolve(self, scope: Scope, path: Path, namespace: Namespace) -> Found:
        self._everywhere = scope.crate.is_off_platform(scope.gates)
        found = self._follow(scope, path, namespace)
        if found.route and not found.exists:
            self._everywhere = True
            found = self._follow(scope, path, namespace)
        self._everywhere = False
        return found

    def _follow(self, scope: Scope, path: Path, namespace: Namespace) -> Found:
        external = path[0] == "::"
        name, *rest = path[external:]
        first: Namespace = "type" if rest else namespace
        found = self._crate(scope.crate, name) if external else self._start(scope, name, first)
        while rest and (item := found.item) and item.kind in ("module", "enum"):
            step = self._inside(item, rest[0], "type" if rest[1:] else namespace, scope.crate)
            if item.kind == "enum" and not step.item:
                break
            found = _after(found, step, rest.pop(0))
        if found.foreign:
            route = (*found.route, *rest) if found.route else ()
            return found._replace(foreign=(*found.foreign, *rest), route=route)
        return found._replace(rest=(*found.rest, *rest))

    @once
    def traits(self, scope: Scope) -> list[Item]:
        """Return the traits whose methods can be called here."""
        found = [self.resolve(scope, unnamed.path, "type") for unnamed in scope.imports.get("_", [])]
        found += [self.lookup(scope, name, "type") for name in self.names(scope) if name[:1].isupper()]
        outer = self.traits(scope.parent) if scope.is_block and scope.parent else []
        return [one.item for one in found if one.item and one.item.kind == "trait"] + outer

    def names(self, scope: Scope, public: bool = False) -> list[str]:
        """Return every name that a module may hold, with those of its globs."""
        found: set[str] = set()
        todo = [scope]
        for one in todo:
            found |= {*one.items, *one.imports}
            for source in self._globs(one, public or one.crate is not scope.crate):
                if source.item and source.item.kind == "module" and source.item.module not in todo:
                    todo.append(source.item.module)
        return sorted(found - {"*", "_"})

    def lookup(self, scope: Scope, name: str, namespace: Namespace, public: bool = False) -> Found:
        key = scope, name, namespace, public, self._everywhere
        if key in self._known or key in self._trying:
            return self._known.get(key, Found())
        outermost = not self._trying
        self._trying.add(key)  # each is tried once a question, however the globs are tangled
        try:
            found = self._best(scope, name, namespace, public)
        finally:
            if outermost:
                self._trying.clear()
        if found.exists or outermost:
            self._known[key] = found
        return found

    def _best(self, scope: Scope, name: str, namespace: Namespace, public: bool) -> Found:
        has_no_file = scope.crate.published and scope.node is scope.crate.tree(None)
        missing, hidden = Found(undecided=has_no_file, searched=(scope,)), None
        tiers = (self._candidates(scope, name, namespace, public, usual) for usual in (True, False))
        for found in chain.from_iterable(tiers):
            if found.exists and not found.off:
                return found
            if found.exists:
                hidden = hidden or found
            else:
                missing = Found(
                    route=missing.route or found.route,
                    undecided=missing.undecided or found.undecided,
                    searched=missing.searched + found.searched,
                )
        return hidden or missing

    def _candidates(
        self, scope: Scope, name: str, namespace: Namespace, public: bool, usual: bool
    ) -> Iterator[Found]:
        def counts(one: Item | Import) -> bool:
            return (one.public or not public) and scope.crate.is_off_platform(one.gates) != usual

        crate = scope.crate
        items = scope.items.get(name, [])
        if namespace in ("macro", "any") and not scope.parent:
            items = items + [item for item in macros_named(crate, name) if item.public]
        for item in items:
            if counts(item) and _is_in(namespace, item):
                yield Found(item, off=crate.switched_off(item.gates))
        for use in scope.imports.get(name, []):
            if counts(use):
                found = self.resolve(scope, use.path, namespace)
                if found.item and not _is_in(namespace, found.item):
                    continue
                unread = crate.published and not found.exists and not found.searched
                off = crate.switched_off(use.gates) or found.off
                yield found._replace(off=off, undecided=found.undecided or unread)
        for use in filter(counts, scope.imports.get("*", []) if usual or self._everywhere else []):
            if use.path and (source := self.resolve(scope, use.path, "type")).item:
                step = self._inside(source.item, name, namespace, None if public else crate)
                found = _after(source, step, name)
                found = found._replace(off=crate.switched_off(use.gates) or found.off)
                yield found if found.exists else found._replace(route=step.route if not source.route else ())
            else:
                yield Found(undecided=crate.published and use.public)

    def _globs(self, scope: Scope, public: bool) -> Iterator[Found]:
        for use in scope.imports.get("*", []):
            if use.path and (use.public or not public) and not scope.crate.is_off_platform(use.gates):
                yield self.resolve(scope, use.path, "type")

    def _inside(self, item: Item, name: str, namespace: Namespace, asker: Crate | None) -> Found:
        if item.kind != "module":
            variant = next(item.member(name), None) if item.kind == "enum" else None
            return Found(variant, off=item.crate.switched_off(variant.gates) if variant else "")
        if name in ("self", "super"):
            return self._start(item.module, name, "type")
        return self.lookup(item.module, name, namespace, item.crate is not asker)

    def _start(self, scope: Scope, name: str, namespace: Namespace) -> Found:
        crate = scope.crate
        if name in ("crate", "self", "super"):
            modules = [one.item or root_item(crate) for one in scope.outwards() if not one.is_block]
            return Found(root_item(crate) if name == "crate" else modules[: 1 + (name == "super")][-1])
        missing = Found()
        for one in scope.visible():
            # A crate's name is seldom also a name that a glob brings, and globs are costly to search.
            own = name in one.items or name in one.imports
            if not own and namespace == "type" and (linked := self._crate(crate, name)).exists:
                if not one.is_block:
                    return linked
            elif (found := self.lookup(one, name, namespace)).exists:
                return found
            elif not missing.route:
                missing = found
        for found in self._fallbacks(crate, name, namespace):
            if found.exists:
                return found
        return missing

    def _fallbacks(self, crate: Crate, name: str, namespace: Namespace) -> Iterator[Found]:
        if namespace in ("type", "any"):
            yield self._crate(crate, name)
        externs = [
            use for uses in root_scope(crate).imports.values() for use in uses if use.path[:1] == ("::",)
        ]
        if crate.manifest.edition == "2015" or any(use.name == name for use in externs):
            yield self.lookup(root_scope(crate), name, namespace)
        if namespace in ("macro", "any"):
            yield Found(next(iter(macros_named(crate, name)), None))
            for use in externs:
                if any("macro_use" in attribute for attribute in use.attributes):
                    found = self.resolve(root_scope(crate), (*use.path, name), "macro")
                    yield found if found.item else Found()

    def _crate(self, asker: Crate, name: str) -> Found:
        linked = asker if name == "self" else self.link(asker, name)
        if isinstance(linked, Crate):
            return Found(
                root_item(linked), (linked.name,) if linked.published and not asker.published else ()
            )
        return Found(foreign=(linked,) if linked else ())


def _is_in(namespace: Namespace, item: Item) -> bool:
    if namespace == "value" and item.kind == "struct":
        body = child(item.node, "body")
        return not body or body.type != "field_declaration_list"
    return namespace == "any" or item.kind in _KINDS[namespace]


def _after(found: Found, step: Found, name: str) -> Found:
    return step._replace(route=(*found.route, name) if found.route else step.route, off=found.off or step.off)
