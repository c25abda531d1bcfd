"""Takes the repo's steps in the model of one version of a package."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

from depbump.api.reading import Registry
from depbump.records.errors import DepbumpError
from depbump.system.archives import Archive

from ...versions import VERSIONS
from ..resolution import Layout, Mode, split
from ..usage.references import Argument, Reference
from .declarations import Typings
from .machine import REST
from .modules import Modules, namespace
from .natives import Interpreter
from .values import (
    MISSING,
    UNDEFINED,
    UNKNOWN,
    UNSEEN,
    Accessor,
    Foreign,
    Function,
    Native,
    Object,
    Thrown,
    Trace,
    Unknown,
    Value,
    is_nullish,
    is_primitive,
    join,
    kind_of,
    options,
)

LOOK_UP_RESERVE = 40_000
LARGEST_TYPED = 650_000
MOST_VARIANTS = 12
"""Beyond this many different calls of one function, further arguments are told apart only by kind."""
MOST_OTHER_PACKAGES = 4
_CONSTANTS: dict[str, Value] = {"spread": REST, "undefined": UNDEFINED, "null": None}
_STREAM_HOOKS = "_read", "_write", "_transform", "_flush"
Opened = list[tuple[str, str, str | None]]
"""The dependencies that a model opened: each name, its range, and the version, or None if that failed."""


@dataclass(frozen=True)
class Effort:
    largest_file: int
    fuel: int
    """The nodes that one call may visit."""
    total: int
    """The nodes after which each further call gets a tenth of that."""
    graph_bytes: int
    """How much code may be parsed for the call graph."""
    opens_types: bool = False
    """Whether types are followed into dependencies: those of `@types`, and of the package's own scope."""


@dataclass(eq=False)
class Outcome:
    value: Value = UNKNOWN
    owner: Value = UNDEFINED
    trace: Trace = field(default_factory=Trace)
    thrown: Thrown | None = None
    arguments: list[Value] = field(default_factory=list)
    received: dict[int, list[list[Value]]] = field(default_factory=dict)
    """By position, what each callback was called with."""
    path: str | None = None
    """The file that an import leads to."""

    @cached_property
    def code_alone(self) -> "Outcome":
        return Outcome(trace=self.trace)

    @property
    def kind(self) -> str:
        return kind_of(self.value)

    def takes(self, position: int) -> bool:
        """Return whether the call used this argument: False for a callback neither called nor kept."""
        given = self.arguments[position] if position < len(self.arguments) else None
        return not isinstance(given, Native) or given.handed_on or bool(self.received.get(position))


class PackageModel:
    def __init__(
        self, archive: Archive, registry: Registry, effort: Effort, typed_by: Callable[[], Archive | None]
    ) -> None:
        self.archive, self.registry, self.effort, self._typed_by = archive, registry, effort, typed_by
        self.machine = Interpreter()
        self.own_typings = Typings(archive, self._types_of)
        # Declarations can answer for a large bundle.
        largest = min(effort.largest_file, LARGEST_TYPED) if self.own_typings.exist else effort.largest_file
        self.layout = self.own_typings.layout
        self.modules = Modules(self.machine, archive, self.layout, largest)
        self.others: dict[str, Modules | None] = {}
        self.opened: Opened = []
        self._calls: dict[tuple[int, int, str], dict[tuple[Argument, ...], Outcome]] = {}
        self._kept: list[Value] = []
        """Holds the callees, so that their ids stay their own."""
        self._spent = 0

    def close(self) -> None:
        self.machine.close()
        for typings in dict.fromkeys(filter(None, (self.own_typings, self.__dict__.get("typings")))):
            typings.close()
        for modules in filter(None, (self.modules, *self.others.values())):
            modules.__dict__.clear()
        self.__dict__.clear()

    @cached_property
    def typings(self) -> Typings | None:
        archive = None if self.own_typings.exist else self._typed_by()
        return (
            Typings(archive, self._types_of)
            if archive
            else self.own_typings
            if self.own_typings.exist
            else None
        )

    def _begin(self, fuel: int, reserve: int) -> Trace:
        self.machine.fuel, self.machine.reserve, self.machine.trace = fuel, reserve, Trace()
        self.machine.opener = self._open
        return self.machine.trace

    def _look(self, job: Callable[[], Value], owner: Value = UNDEFINED, path: str | None = None) -> Outcome:
        """Take a step that only reads, which may load modules and open other packages."""
        outcome = Outcome(owner=owner, path=path, trace=self._begin(self.effort.fuel, LOOK_UP_RESERVE))
        try:
            outcome.value = self.machine.opened(job())
        except Thrown as thrown:
            outcome.thrown = thrown.with_traceback(None)
        return outcome

    def load(self, subpath: str, mode: Mode) -> Outcome:
        path = self.layout.entry(subpath, mode)
        loaded = self._look(lambda: self.modules.view(path, mode) if path else UNKNOWN, path=path)
        if is_nullish(loaded.value):  # a slot that the package's own runner fills first
            loaded.value = UNKNOWN
        return loaded

    def take(self, reference: Reference, previous: Outcome, arguments: tuple[Argument, ...]) -> Outcome:
        machine, value, step = self.machine, previous.value, reference.step
        if step == "import":
            return self.load(split(reference.name)[1], reference.mode)
        if step == "promisify":
            return previous
        if step in ("member", "override"):
            outcome = self._look(lambda: machine.get(value, reference.name), owner=value)
        elif step == "interop":
            outcome = self._look(lambda: namespace(machine, value, "compiled"))
        elif step == "await":
            outcome = Outcome(machine.awaited(value))
        elif step == "parameter":
            position, place = reference.position
            calls = previous.received.get(position, [])
            given = [UNKNOWN if REST in one[: place + 1] else [*one[place:], UNDEFINED][0] for one in calls]
            return Outcome(join(given) if given else UNKNOWN)
        elif step == "instance":
            outcome = self._look(lambda: self._instance(value))
        else:
            outcome = self.call(previous, step, arguments)
            # Of a component, only the code counts: what it throws or gives is for its framework.
            return outcome.code_alone if reference.rendered else outcome
        if previous.owner is not UNDEFINED:
            outcome.trace.absorb(previous.trace)
        return outcome

    def _instance(self, maker: Value) -> Value:
        prototype = self.machine.get(maker, "prototype")
        if not isinstance(prototype, Object):
            return UNKNOWN
        instance = self.machine.new(Object(proto=prototype))
        instance.open = True  # nothing says how it was made
        return instance

    def call(self, callee: Outcome, step: str, arguments: tuple[Argument, ...]) -> Outcome:
        function = callable_of(callee.value)
        known = self._calls.setdefault((id(function), id(callee.owner), step), {})
        if len(known) >= MOST_VARIANTS and arguments not in known:
            arguments = tuple([_of_kind(one.kind) for one in arguments])
        if arguments not in known:
            self._kept += function, callee.owner
            known[arguments] = self._call(function, callee, step, arguments)
        return known[arguments]

    def _call(self, function: Value, callee: Outcome, step: str, arguments: tuple[Argument, ...]) -> Outcome:
        machine = self.machine
        fuel = self.effort.fuel // (10 if self._spent > self.effort.total else 1)
        outcome = Outcome(trace=self._begin(fuel, fuel))
        machine.opener = None
        for position, argument in enumerate(arguments):
            outcome.arguments.append(self._argument(argument, outcome.received.setdefault(position, [])))
            if argument.kind == "spread":
                break

        def attempt() -> Value:
            try:
                given = list(outcome.arguments)
                return (
                    machine.construct(function, given)
                    if step == "new"
                    else machine.call(function, callee.owner, given)
                )
            except Thrown as thrown:
                outcome.thrown = thrown.with_traceback(None)
            except RecursionError:
                outcome.trace.complete = False
            return UNKNOWN

        outcome.value = machine.maybe(attempt)  # the repo may never get to this call
        outcome.trace.absorb(callee.trace)
        self._spent += 2 * fuel - machine.fuel - machine.reserve
        return outcome

    def _argument(self, argument: Argument, calls: list[list[Value]]) -> Value:
        if argument.kind == "function":
            return self.machine.new(Native(partial(_record, calls)))
        if argument.kind == "object":
            made = self.machine.new(Object())
            made.slots, made.open = (
                {name: self._argument(one, []) for name, one in argument.keys},
                argument.open,
            )
            return made
        if argument.kind in _CONSTANTS:
            return _CONSTANTS[argument.kind]
        return Unknown(argument.kind) if argument.value is None else argument.value

    def later(self, outcome: Outcome) -> Trace:
        """Return what a call reaches, with what runs when its result is used: a function, or a stream."""
        whole = Trace()
        whole.absorb(outcome.trace)
        owner = outcome.value
        hooks = (
            [self.member(owner, name) for name in _STREAM_HOOKS] if kind_of(owner) == "object" else [owner]
        )
        for hook in hooks:
            if isinstance(hook, Function) and not hook.class_node:
                whole.absorb(self.call(Outcome(hook, owner), "call", (Argument("spread"),)).trace)
        return whole

    def has(self, owner: Value, name: str) -> bool | None:
        """Return whether the value has the member, or None if the model cannot tell."""
        self._begin(self.effort.fuel, LOOK_UP_RESERVE)
        answers: set[bool | None] = set()
        for one in options(owner):
            if isinstance(one, Object):
                found = self.machine.find(one, name)
                answers.add(None if found is UNSEEN or found is UNDEFINED else found is not MISSING)
            elif not is_nullish(one):
                lacks = is_primitive(one) and self.machine.builtin_member(one, name) is MISSING
                answers.add(False if lacks else None)
        return True if True in answers else False if answers == {False} else None

    def is_read_only(self, owner: Value, name: str) -> bool:
        for holder in self.lineage(owner):
            if isinstance(holder, Object) and name in holder.slots:
                held = holder.slots[name]
                return name in holder.fixed or (isinstance(held, Accessor) and not held.settable)
        return False

    def member(self, owner: Value, name: str) -> Value:
        return self._look(lambda: self.machine.get(owner, name)).value

    def keys(self, owner: Value, reserve: int = LOOK_UP_RESERVE) -> list[str]:
        self._begin(self.effort.fuel, reserve)
        return self.machine.keys(owner)[0]

    def lineage(self, owner: Value) -> list[Value]:
        """Return the value and all that it takes members from, as far as they are loaded."""
        self._begin(self.effort.fuel, 0)
        return [
            holder
            for one in options(owner)
            if isinstance(one, Object)
            for holder in self.machine.lineage(one)
        ]

    def mentions(self, word: str, *pattern: str) -> bool:
        return any(one.mentions(word, *pattern) for one in (self.modules, *self.others.values()) if one)

    def _open(self, foreign: Foreign) -> Value:
        """Return a value that this package only passes on, read as if it were part of it."""
        if "()" in foreign.path:
            return foreign
        name, subpath = split(foreign.specifier)
        if (
            name not in self.others
            and len(self.others) < MOST_OTHER_PACKAGES
            and isinstance(foreign.importer, Modules)
        ):
            self.others[name] = self._other(name, foreign.importer)
        mode: Mode = "bundled" if foreign.imported else "require"
        modules = self.others.get(name)
        path = modules.layout.entry(subpath, mode) if modules else None
        if not modules or not path:
            return foreign
        value = self.machine.force(modules.view(path, mode))
        for key in foreign.path:
            value = self.machine.get(value, key)
        return foreign if value is UNDEFINED else value

    def _other(self, name: str, importer: Modules) -> Modules | None:
        archive = self._dependency(name, importer.layout)
        return Modules(self.machine, archive, Layout(archive), self.effort.largest_file) if archive else None

    def _types_of(self, name: str, importer: Layout) -> Archive | None:
        if not self.effort.opens_types:
            return None
        is_sibling = name.startswith("@") and str(importer.manifest.get("name")).startswith(
            name.partition("/")[0]
        )
        return self._dependency(
            name if is_sibling else f"@types/{name.lstrip('@').replace('/', '__')}", importer
        )

    def _dependency(self, name: str, importer: Layout) -> Archive | None:
        """Return the newest release that the importer admits."""
        wanted = importer.requirements().get(name)
        if not wanted or wanted == "*":
            return None
        archive, version = None, newest(self.registry, name, wanted)
        with suppress(DepbumpError):  # what it offers stays undecided
            found = self.registry.archive(name, version) if version else None
            archive = found if found and found.names else None
        self.opened.append((name, wanted, version if archive else None))
        return archive


def newest(registry: Registry, name: str, wanted: str) -> str | None:
    """Return the newest version in a range, if the registry has one and answers."""
    try:
        package = registry.package(name)
    except DepbumpError:
        return None
    versions = (one.version for one in reversed(package.releases if package else []))
    return next((one for one in versions if VERSIONS.admits(wanted, one)), None)


def callable_of(value: Value) -> Value:
    """Return what a call of the value runs. Compilers let `import * as` of a function be called."""
    return value.slots.get("[[exports]]", value) if isinstance(value, Object) else value


@cache
def _of_kind(kind: str) -> Argument:
    return Argument(kind, open=kind == "object")


def _record(calls: list[list[Value]], this: Value, given: list[Value]) -> Value:
    calls.append(given)
    return UNKNOWN
