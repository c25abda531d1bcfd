"""Objects and their properties, branches that are tried and merged, and lazy values."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from .values import (
    MISSING,
    NUMBER,
    UNDEFINED,
    UNKNOWN,
    UNSEEN,
    Accessor,
    Either,
    Foreign,
    Function,
    Lazy,
    Object,
    Table,
    Thrown,
    Trace,
    Unknown,
    Value,
    is_nullish,
    join,
    kind_of,
    options,
)

T = TypeVar("T")
Born = TypeVar("Born", bound=Table)
LOAD_FUEL = 25_000
"""The nodes that one module's top level may visit before its calls are skipped."""
OVERDRAFT = 10_000
"""How far past the budget a module that has begun to load may still load others."""
_COMPLETE = "Object", "Array", "Reflect", "Buffer", "Promise"
"""Whatever function a package asks these for is taken to be there."""
EMITTER = frozenset(
    "on once off emit addListener removeListener removeAllListeners prependListener prependOnceListener"
    " listeners rawListeners listenerCount eventNames setMaxListeners getMaxListeners".split()
)


class Heap(ABC):
    def __init__(self) -> None:
        self.tables: list[Table] = []
        self.branches: list[tuple[int, dict[tuple[Table, str], Value]]] = []
        self.trace = Trace()
        self.fuel = self.reserve = self.depth = 0
        self.loading = self.deferring = False
        self.opener: Callable[[Foreign], Value] | None = None
        """Set while the repo's own step is looked up, which may lead into another package."""

    @abstractmethod
    def call(self, callee: Value, this: Value, arguments: list[Value]) -> Value: ...

    @abstractmethod
    def builtin_member(self, owner: Value, name: str) -> Value: ...

    def new(self, table: Born) -> Born:
        table.born = len(self.tables)
        self.tables.append(table)
        return table

    def array(self, items: list[Value] | None) -> Object:
        return self.new(Object("array", items=items))

    def promise(self, value: Value) -> Object:
        made = self.new(Object("promise"))
        made.slots["[[value]]"] = self.awaited(value)
        return made

    def awaited(self, value: Value) -> Value:
        return join(
            (one.slots.get("[[value]]", UNKNOWN) if isinstance(one, Object) else UNKNOWN)
            if kind_of(one) == "promise"
            else one
            for one in options(value)
        )

    def close(self) -> None:
        """Break the cycles, which would keep whole syntax trees until the next full collection."""
        for table in self.tables:
            table.__dict__.clear()
        self.__dict__.clear()

    def is_older(self, table: Table) -> bool:
        return bool(self.branches) and table.born < self.branches[-1][0]

    def store(self, table: Table, name: str, value: Value) -> None:
        if self.branches and table.born < self.branches[-1][0]:
            self.branches[-1][1].setdefault((table, name), table.slots.get(name, MISSING))
        table.slots[name] = value

    def fork(self, *ways: Callable[[], T]) -> list[T]:
        """Try each way from the same state, and merge what they write. Ways that throw are left out."""
        results, writes, failures = [], [], []
        for way in ways:
            before: dict[tuple[Table, str], Value] = {}
            self.branches.append((len(self.tables), before))
            try:
                results.append(way())
                writes.append({(table, name): table.slots.get(name, MISSING) for table, name in before})
            except Thrown as thrown:
                failures.append(thrown.with_traceback(None))
            finally:
                self.branches.pop()
                for (table, name), value in before.items():
                    table.slots[name] = value
                    if value is MISSING:
                        del table.slots[name]
        if not results:
            raise failures.pop(0)  # a name for it here would tie it and this frame in a cycle
        for table, name in {place: None for written in writes for place in written}:
            kept = table.slots.get(name, UNDEFINED)
            self.store(table, name, join(written.get((table, name), kept) for written in writes))
        return results

    def maybe(self, way: Callable[[], Value]) -> Value:
        results = self.fork(way, lambda: MISSING)
        return UNKNOWN if results[0] is MISSING else results[0]

    def force(self, value: Value) -> Value:
        if type(value) is not Lazy:
            is_partly = type(value) is Either and Lazy in map(type, value.options)
            return join(map(self.force, options(value))) if is_partly else value
        if value.job:
            may_finish = self.loading and (not value.may_offer or self.reserve > -OVERDRAFT)
            if self.reserve <= 0 and not may_finish:
                self.trace.complete = False
                return UNKNOWN
            self._settle(value, value.job)
        if value.trace and value.definition and value.definition.node.id not in self.trace.definitions:
            self.trace.definitions[value.definition.node.id] = value.definition
            self.trace.absorb(value.trace)
        return value.value

    def _settle(self, lazy: Lazy, job: Callable[[], Value]) -> None:
        """Work a value out as at load time, outside the branch and the call that first need it."""
        outer = self.branches, self.trace, self.fuel, self.depth, self.loading, self.deferring, self.opener
        self.branches, self.trace, self.fuel, self.depth = [], Trace(), LOAD_FUEL, 0
        self.loading, self.deferring, self.opener, lazy.job = True, True, None, None
        try:
            lazy.value = self.force(job())
        except (Thrown, RecursionError):
            self.trace.complete = False
        finally:
            lazy.trace = self.trace
            self.reserve -= LOAD_FUEL - self.fuel
            self.branches, self.trace, self.fuel, self.depth, self.loading, self.deferring, self.opener = (
                outer
            )

    def opened(self, value: Value) -> Value:
        value = self.force(value)
        if isinstance(value, Either):
            return join(map(self.opened, value.options))
        is_package = isinstance(value, Foreign) and not value.builtin
        return self.opener(value) if self.opener and is_package and isinstance(value, Foreign) else value

    def lineage(self, start: Object, name: str = "") -> Iterator[Value]:
        """Yield the object and all that it takes properties from, less modules that cannot have `name`."""
        todo: list[Value] = [start]
        seen: set[int] = set()
        while todo:
            current = todo.pop()
            if name and isinstance(current, Lazy) and current.may_offer and not current.may_offer(name):
                continue
            current = self.opened(current)
            if id(current) in seen or current is MISSING or is_nullish(current):
                continue
            seen.add(id(current))
            if isinstance(current, Either):
                todo += current.options
                continue
            yield current
            if isinstance(current, Object):
                todo.append(current.proto)
                if name != "default" or current.kind != "namespace":
                    todo += sorted(current.donors, key=lambda donor: not isinstance(donor, Foreign))

    def find(self, owner: Object, name: str) -> Value:
        """Return the property as it is stored; MISSING if surely there is none, UNSEEN if there may be."""
        if name in owner.slots:
            return owner.slots[name]
        if name == "prototype" and isinstance(owner, Function):
            prototype = owner.slots[name] = self.new(Object())
            prototype.born, prototype.slots["constructor"] = owner.born, owner
            prototype.hidden.add("constructor")
            owner.hidden.add(name)
            return prototype
        missing: Value = MISSING
        for holder in self.lineage(owner, name):
            if isinstance(holder, Object):
                if name in holder.slots:
                    return holder.slots[name]
                missing = UNSEEN if holder.open else missing
            elif isinstance(holder, Foreign) and holder.specifier == "events":
                if name in EMITTER:
                    return Foreign("function", specifier="events", path=(name,), builtin=True)
            else:
                missing = UNSEEN
        builtin = self.builtin_member(owner, name)
        return missing if builtin is MISSING else builtin

    def get(self, owner: Value, name: str | None, this: Value = MISSING) -> Value:
        if isinstance(owner, Either):
            present = [one for one in owner.options if not is_nullish(one)]
            return join(self.get(self.force(one), name) for one in present)
        if isinstance(owner, Foreign) and name:
            if name == "workerData" and owner.specifier == "worker_threads":
                return None  # the repo loads the package, and not as one of the package's own workers
            is_static = owner.specifier in _COMPLETE and not owner.path and name != "prototype"
            return owner.at(name, "function" if is_static else "")
        if name is None:
            few = isinstance(owner, Object) and owner.items is not None and 0 < len(owner.items) < 4
            return join(owner.items or ()) if few and isinstance(owner, Object) else UNKNOWN
        if not isinstance(owner, Object):
            found = self.builtin_member(owner, name)
            return (
                found if found is not MISSING else UNKNOWN if isinstance(owner, Unknown) else _absent(owner)
            )
        if owner.kind == "array" and (name == "length" or name.isdecimal()):
            return _element(owner.items, name)
        found = self.force(self.find(owner, name))
        if isinstance(found, (Accessor, Either)):
            this = owner if this is MISSING else this
            return join(
                self.call(one.getter, this, []) if isinstance(one, Accessor) else one
                for one in options(found)
            )
        return UNDEFINED if found is MISSING else UNKNOWN if found is UNSEEN else found

    def put(self, owner: Value, name: str | None, value: Value) -> None:
        if isinstance(value, Object):
            value.handed_on = True
        for one in options(owner):
            if not isinstance(one, Object):
                continue
            if one.kind == "array" and (name is None or name == "length" or name.isdecimal()):
                one.items = None
            elif name is None:
                one.open = one.computed = True
            elif name == "__proto__":
                one.proto = value
            elif not isinstance(one.slots.get(name), Accessor):
                self.store(
                    one, name, value if one is owner else join((one.slots.get(name, UNDEFINED), value))
                )

    def keys(self, owner: Value, hidden: bool = False) -> tuple[list[str], bool]:
        """Return an object's own keys, and whether those are all."""
        if not isinstance(owner, Object):
            return [], is_nullish(owner) or isinstance(owner, bool | float)
        if owner.kind == "array":
            return [str(index) for index in range(len(owner.items or ()))], owner.items is not None
        names = [name for name in owner.slots if hidden or name not in owner.hidden]
        whole, donors, owner.donors = not owner.open, owner.donors, []  # emptied, as modules can form a ring
        try:
            for donor in donors:
                more, complete = self.keys(self.force(donor))
                names, whole = names + more, whole and complete
        finally:
            owner.donors = donors
        return list(dict.fromkeys(names)), whole

    def copy(self, target: Value, sources: Sequence[Value]) -> None:
        """Copy properties as `Object.assign` does, without loading a module that is not loaded yet."""
        for one in options(target):
            for source in sources if isinstance(one, Object) else ():
                assert isinstance(one, Object)
                if isinstance(source, Foreign) or (isinstance(source, Lazy) and source.may_offer):
                    one.donors.append(source)
                else:
                    self._copy(one, self.force(source))

    def _copy(self, target: Object, sources: Value) -> None:
        for source in options(sources):
            names, whole = self.keys(source)
            for name in names:
                value = source.slots.get(name, MISSING) if isinstance(source, Object) else MISSING
                if value is MISSING or isinstance(value, Accessor):
                    value = self.get(source, name)
                kept = target.slots.get(name, UNDEFINED)
                self.store(target, name, value if source is sources else join((kept, value)))
            if not whole:
                target.open = True
                for name, kept in list(target.slots.items()):
                    if name not in names and not isinstance(kept, Function | Accessor | Lazy):
                        self.store(target, name, join((kept, UNKNOWN)))


def _absent(primitive: Value) -> Value:
    return UNKNOWN if is_nullish(primitive) else UNDEFINED


def _element(items: list[Value] | None, name: str) -> Value:
    if items is None:
        return NUMBER if name == "length" else UNKNOWN
    if name == "length":
        return float(len(items))
    return items[int(name)] if len(name) < 9 and int(name) < len(items) else UNDEFINED
