"""Looks a name up in a module, a class or an object: present, absent or undecided."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import NamedTuple

from . import lazy_names
from .definitions import Class, Event, Function, Module
from .package import PackageModel
from .source_tree import SourceTree
from .terms import ANYTHING, COMPILED, DELETED, Constant, Term, literal
from .values import Foreign, Instance, Lookup, Method, Table, Values, class_of, is_vague

_FILLS_OBJECT = re.compile(r"setattr\((?:self|cls)\b|__dict__(?:\.update|\[| = )")
STANDARD_BASES = frozenset(
    "abc argparse ast asyncio builtins collections concurrent configparser contextlib datetime decimal email"
    " enum functools html http io json logging pathlib queue socket string threading typing unittest uuid"
    " weakref".split()
)
"""Modules of the standard library that are imported to ask what their classes have."""
TUPLE_MEMBERS = frozenset("_asdict _replace _fields _make count index".split())


class Uncertainty(NamedTuple):
    """A way in which a module or a class may have a name that its source does not show."""

    text: str
    is_unread_base: bool = False


DYNAMIC = Uncertainty("sets names as it runs")


def standard_class(name: str) -> object:
    module, _, last = name.replace("typing_extensions.", "typing.").rpartition(".")
    if module.partition(".")[0] not in STANDARD_BASES or "__" in module:
        return None
    try:
        return getattr(import_module(module), last, None)
    except ImportError:
        return None


def _listed(names: Term | None) -> tuple[object, ...] | None:
    if names and isinstance(literal(names), tuple):
        return tuple(literal(names))
    return names.data[1] if names and names.op == "table" and ... not in names.data[1] else None


class Members(ABC):
    def __init__(
        self, tree: SourceTree, package: PackageModel, distribution: str, near: str, python: tuple[int, ...]
    ):
        self.tree, self.package, self.distribution, self.near = tree, package, distribution, near
        self.python = python
        """The oldest that the project runs on."""
        self.roots = package.roots
        self.reexport: Callable[[str, str], Term | None] = lambda module, name: None
        """Returns the package's own name that another package's module offers under this one."""
        self.callers: dict[str, list[Event]] = {}
        self.fixtures: dict[str, list[Function]] = {}
        self.hosts: dict[Class, Class] = {}
        """For each mixin of the tree, a class that joins it to one of the package's."""
        self._found: dict[tuple[object, str], Lookup] = {}
        self._lineages: dict[Class, list[object]] = {}

    @abstractmethod
    def evaluate(self, term: Term) -> Values: ...

    @abstractmethod
    def holds(self, conditions: Iterable[Term]) -> bool | None: ...

    @abstractmethod
    def returns(self, function: Function, receiver: Instance | Class | None) -> Values: ...

    def forget(self) -> None:
        self._found.clear()
        self._lineages.clear()

    def owns(self, name: str) -> bool:
        return name.startswith(tuple(self.roots)) and any(
            f"{name}.".startswith(f"{root}.") for root in self.roots
        )

    def module(self, name: str) -> Module | None:
        if self.owns(name) or any(root.startswith(f"{name}.") for root in self.roots):
            return self.package.module(name)
        if path := self.tree.find(name, self.near):
            return self.tree.module(path)
        return Module(name, "", published=False) if name in self.tree.folders() else None

    def member(self, owner: object, name: str) -> Lookup:
        if (found := self._found.get((owner, name))) is None:
            self._found[owner, name] = found = Lookup()  # what a cycle sees
            if isinstance(owner, Module):
                found = self._in_module(owner, name)
            elif isinstance(owner, (Class, Instance)):
                found = self._in_class(owner, name)
            self._found[owner, name] = found
        return found

    def binds(self, module: Module, name: str) -> bool:
        """Return whether the module's own source binds a name. This reads no other module."""
        return module.scope.names.get(name, DELETED) is not DELETED and name not in module.typed_only

    def has(self, owner: object, name: str) -> bool | None:
        if not isinstance(owner, (Module, Class, Instance)):
            return None
        found = self.member(owner, name)
        if found.present:
            return True if found.published and not self._is_set_by_methods(found, name) else None
        ours = isinstance(owner, Module) and owner.published and bool(owner.path)
        return False if found.refusal is not None or (ours and not self.doubts(owner)) else None

    def _is_set_by_methods(self, found: Lookup, name: str) -> bool:
        return isinstance(found.home, Class) and name not in found.home.scope.names

    def _in_module(self, module: Module, name: str) -> Lookup:
        inner = f"{module.name}.{name}"
        bound = module.scope.names.get(name, DELETED)
        imports_itself = bound.op == "attribute" and (bound.parts[0].data, bound.data) == (module.name, name)
        values = () if bound is DELETED or imports_itself else self.evaluate(bound)
        if values and (name not in module.typed_only or not module.published):
            vague = module.published and (is_vague(values) or COMPILED in values)
            stubbed = self._in_stub(module, name) if vague else None
            return Lookup(True, stubbed.values if stubbed else values, module)
        if found := self._in_stars(module, name):
            return found
        if (not module.published or self.package.has(inner)) and (child := self.module(inner)):
            return Lookup(True, (child,), child)
        if name in ("__name__", "__file__", "__path__", "__doc__", "__dict__"):
            return Lookup(True, home=module)
        served = lazy_names.serve(self, module, name) if module.published else None
        if served and (served.refusal is not None or not is_vague(served.values)):
            return served
        if served or (module.published and self.doubts(module)):
            stubbed = self._in_stub(module, name)
            if served or stubbed or values or name in (self.exported(module) or ()):
                values = values or (stubbed.values if stubbed else (COMPILED,))
                return Lookup(True, values, module, warning=served.warning if served else None)
        return Lookup(values=values or (COMPILED if module.opaque else ANYTHING,))

    def _in_stars(self, module: Module, name: str) -> Lookup | None:
        sources = filter(None, map(self.module, reversed(module.stars)))
        return next(filter(None, (self.starred(source, name) for source in sources)), None)

    def starred(self, source: Module, name: str) -> Lookup | None:
        """Return what `from source import *` binds to a name, if anything."""
        exported = self.exported(source)
        if name in exported if exported is not None else not name.startswith("_"):
            may_hold = source.stars or name in source.text or exported
            if may_hold and (found := self.member(source, name)).present:
                return found
        return None

    def _in_stub(self, module: Module, name: str) -> Lookup | None:
        stub = None if module.is_stub else self.package.stub(module.name)
        if not stub or (name not in stub.text and not stub.stars):
            return None
        if (bound := stub.scope.names.get(name)) is None:
            return self._in_stars(stub, name)
        return Lookup(True, self.evaluate(bound), stub)

    def in_stub(self, module: Module, name: str) -> bool | None:
        """Return whether the module's stub has a name; None if it has no stub."""
        return None if module.name not in self.package.stubs else bool(self._in_stub(module, name))

    def exported(self, module: Module) -> tuple[object, ...] | None:
        """Return the module's `__all__`, if that is spelled out."""
        return _listed(module.scope.names.get("__all__"))

    def lineage(self, of: Class) -> list[object]:
        """Return the class and its bases in the order of lookup. One that is no `Class` was not read."""
        if of not in self._lineages:
            self._lineages[of] = [of]
            bases = [self._base(base) for base in of.bases]
            found = [
                one for base in bases for one in (self.lineage(base) if isinstance(base, Class) else [base])
            ]
            last_first = dict.fromkeys(one for one in reversed(found) if one is not of)
            self._lineages[of] = [of, *reversed(last_first)]
        return self._lineages[of]

    def _base(self, base: Term) -> object:
        values = self.evaluate(base)
        return next((value for value in values if isinstance(value, (Class, Foreign))), ANYTHING)

    def classes(self, of: Class) -> list[Class]:
        return [each for each in self.lineage(of) if isinstance(each, Class)]

    def extends_package(self, of: Class | None) -> bool:
        """Return whether a class is one of the package's, or derives from one."""
        return bool(of and any(each.module.published for each in self.classes(of)))

    def mixins(self, of: Class) -> list[Class]:
        """Return the bases of a class that do not themselves extend the package."""
        return [each for each in self.classes(of) if not self.extends_package(each)]

    def host(self, of: Class) -> Class:
        """Return the class of `self` in the methods of a class that may be a mixin."""
        return host if (host := self.hosts.get(of)) and of in self.lineage(host) else of

    def is_protocol(self, of: Class | None) -> bool:
        return bool(of and any(base.data == "Protocol" for base in of.bases))

    def _in_class(self, owner: Class | Instance, name: str) -> Lookup:
        of = owner.of if isinstance(owner, Instance) else owner
        lineage = self.lineage(of)
        if isinstance(owner, Instance) and owner.after:
            lineage, owner = lineage[lineage.index(owner.after) + 1 :], Instance(of)
        for each in lineage:
            if isinstance(each, Foreign) and each.name != "builtins.object":
                is_tuple = each.name.endswith(".NamedTuple") and name in TUPLE_MEMBERS
                if is_tuple or (
                    not hasattr(object, name) and hasattr(standard_class(each.name) or object, name)
                ):
                    return Lookup(True)
            elif isinstance(each, Class) and (bound := each.scope.names.get(name, DELETED)) is not DELETED:
                return self._bound(owner, each, name, bound)
        for each in lineage:
            if isinstance(each, Class) and not name.startswith("__") and (stored := each.assigned(name)):
                return Lookup(True, (*self.evaluate(stored), ANYTHING), each)
        return self._in_slots_or_metaclass(self.classes(of), name)

    def _bound(self, owner: Class | Instance, home: Class, name: str, bound: Term) -> Lookup:
        values: list[object] = []
        of = class_of(owner) or home
        for value in self.evaluate(bound):
            if isinstance(value, Function) and value.is_property:
                return Lookup(True, (*self.returns(value, Instance(of)), ANYTHING), home, getter=value)
            if isinstance(value, Function) and "staticmethod" not in value.decorators:
                receiver = of if value.on_class else owner if isinstance(owner, Instance) else None
                values.append(Method(value, receiver) if receiver else value)
            elif isinstance(value, (Constant, Table)):
                values += [value, ANYTHING]
            else:
                describes = isinstance(value, Instance) and self.member(value, "__get__").present
                values.append(ANYTHING if describes else value)
        if is_vague(tuple(values)) and (stored := home.assigned(name)):
            values += self.evaluate(stored)
        return Lookup(True, tuple(values), home)

    def _in_slots_or_metaclass(self, classes: list[Class], name: str) -> Lookup:
        for each in classes:
            if name in (_listed(each.scope.names.get("__slots__")) or ()):
                return Lookup(True, home=each)
            is_own = name in ("__init__", "__new__", "__call__")
            meta = self._base(each.metaclass) if each.metaclass and not is_own else None
            if isinstance(meta, Class) and (found := self.member(Instance(meta), name)).present:
                return found
        return Lookup(hasattr(object, name))

    def doubts(self, owner: object) -> frozenset[Uncertainty]:
        """Return the ways in which a module or a class may have a name that its source does not show."""
        if isinstance(owner, Module):
            return frozenset(self._module_doubts(owner, set()))
        found = set()
        for each in self.lineage(of) if (of := class_of(owner)) else [ANYTHING]:
            if not isinstance(each, Class):
                if not (isinstance(each, Foreign) and standard_class(each.name)):
                    base = each.name if isinstance(each, Foreign) else "unread code"
                    found.add(Uncertainty(f"inherits from {base}", is_unread_base=True))
            elif each.body.unreadable:
                found.add(Uncertainty("inherits from unread code", is_unread_base=True))
            elif each.scope.names.keys() & {"__getattr__", "__getattribute__"} or any(
                _FILLS_OBJECT.search(method.text) for method in each.methods
            ):
                found.add(DYNAMIC)
        return frozenset(found)

    def _module_doubts(self, module: Module, seen: set[Module]) -> set[Uncertainty]:
        found = set()
        if module.opaque:
            found.add(Uncertainty("cannot be parsed" if module.path.endswith(".py") else "is compiled"))
        if not seen and "__getattr__" in module.scope.names and not lazy_names.is_closed(self, module):
            found.add(DYNAMIC)
        if module.is_filled:
            found.add(DYNAMIC)
        seen.add(module)
        for name in module.stars:
            if not (source := self.module(name)):
                found.add(Uncertainty(f"takes all names of {name}"))
            elif source not in seen and self.exported(source) is None:
                found |= self._module_doubts(source, seen)
        return found

    def callables(self, callee: object) -> list[tuple[Function, Instance | Class | None]]:
        """Return the functions that a call runs, each with the receiver for its first parameter."""
        if isinstance(callee, Function):
            return [(callee, None)]
        if isinstance(callee, Method):
            return [(callee.function, callee.receiver)]
        if not (of := class_of(callee)):
            return []
        for name in ("__init__", "__new__") if callee is of else ("__call__",):
            found = self.member(Instance(of), name)
            if methods := [each for each in found.values if isinstance(each, Method)]:
                return [(each.function, each.receiver) for each in methods]
        return []
