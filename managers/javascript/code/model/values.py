"""What the model knows of a value. Strings, floats, booleans and None (null) stand for themselves."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from ..source import Source

Value = object
Arguments = list[Value]
MOST_OPTIONS = 6
_KINDS: dict[type, str] = {str: "string", float: "number", bool: "boolean"}


class Marker:
    pass


UNDEFINED = Marker()
MISSING = Marker()
"""No such property or variable."""


@dataclass(eq=False, slots=True)
class Unknown:
    kind: str = ""
    hint: str = ""
    """What is known of a string's text."""


UNKNOWN, BOOLEAN, NUMBER, STRING = Unknown(), Unknown("boolean"), Unknown("number"), Unknown("string")
UNSEEN = Unknown()
"""A property that may or may not be there."""


@dataclass(eq=False, slots=True)
class Foreign(Unknown):
    """Something of another package or of the runtime, which is opened only if a use lands on it."""

    specifier: str = ""
    path: tuple[str, ...] = ()
    builtin: bool = False
    importer: object = None
    imported: bool = False

    def at(self, step: str, kind: str) -> "Foreign":
        path = *self.path, step
        return Foreign(kind, "", self.specifier, path, self.builtin, self.importer, self.imported)


class Either(NamedTuple):
    options: tuple[Value, ...]


class Table:
    """Variables or properties. `born` tells a branch whether the table is older than itself."""

    slots: dict[str, Value]
    born = 0


class Unit(NamedTuple):
    """A file of one version of a package."""

    source: Source
    cite: Callable[[str, int], str]
    require: Callable[[str, bool], Value]
    """Takes a specifier, and whether it is imported rather than required."""


class Scope(Table):
    def __init__(self, parent: "Scope | None", unit: Unit, is_frame: bool = False) -> None:
        self.slots, self.parent, self.unit = {}, parent, unit
        self.frame: Scope = self if is_frame or not parent else parent.frame
        self.returns: list[Value] = []
        self.doubt: Node | None = None
        """The last undecided condition under which this function may have left a block early."""

    def owner(self, name: str) -> "Scope | None":
        scope: Scope | None = self
        while scope and name not in scope.slots:
            scope = scope.parent
        return scope


class Object(Table):
    fixed: frozenset[str] = frozenset()
    """The properties that cannot be written."""
    open = False
    """It may have properties that the model did not see."""
    computed = False
    """It is given properties whose names are not known."""
    handed_on = False
    deprecation = ""

    def __init__(
        self, kind: str = "object", proto: Value = MISSING, items: list[Value] | None = None
    ) -> None:
        self.slots, self.kind, self.proto, self.items = {}, kind, proto, items
        self.donors: list[Value] = []
        """The objects whose properties it offers as well."""
        self.hidden: set[str] = set()


class Function(Object):
    def __init__(self, node: Node | None, scope: Scope, name: str = "") -> None:
        super().__init__("function")
        self.node, self.scope, self.name = node, scope, name
        self.class_node: Node | None = None
        self.home: Function | None = None
        """The class that defines it."""
        self.fields: list[Node] = []


class Native(Object):
    """A function of the language, or of the repo: it takes `this` and the arguments."""

    def __init__(self, run: Callable[[Value, list[Value]], Value]) -> None:
        super().__init__("function")
        self.run = run


class Accessor(NamedTuple):
    getter: Value
    settable: bool = False


class Definition(NamedTuple):
    name: str
    node: Node
    unit: Unit

    @property
    def place(self) -> str:
        return self.unit.cite(self.unit.source.path, self.node.start_point[0] + 1)


class Thrown(Exception):
    """Every path that got here throws."""

    def __init__(self, where: Definition, message: str) -> None:
        self.where, self.message = where, message


@dataclass(slots=True)
class Trace:
    """The code that one step of the repo reaches."""

    definitions: dict[int, Definition] = field(default_factory=dict)
    packages: set[str] = field(default_factory=set)
    prints: list[str] = field(default_factory=list)
    """What it surely writes to standard output."""
    entries: dict[int, int] = field(default_factory=dict)
    complete: bool = True

    def absorb(self, other: "Trace") -> None:
        self.definitions.update(other.definitions)
        self.packages |= other.packages
        self.complete &= other.complete


@dataclass(eq=False, slots=True)
class Lazy:
    """A module or a module's constant, worked out when first needed."""

    job: Callable[[], Value] | None
    definition: Definition | None = None
    may_offer: Callable[[str], bool] | None = None
    value: Value = UNKNOWN
    trace: Trace | None = None


def options(value: Value) -> tuple[Value, ...]:
    return value.options if type(value) is Either else (value,)


def same(left: Value, right: Value) -> bool:
    if type(left) is Unknown and type(right) is Unknown:
        return left.kind == right.kind
    return left is right or (type(left) is type(right) and type(left) in _KINDS and left == right)


def join(values: Iterable[Value]) -> Value:
    found: list[Value] = []
    for value in values:
        for option in value.options if type(value) is Either else (value,):
            for known in found:
                if known is option or same(option, known):
                    break
            else:
                found.append(option)
    if len(found) > MOST_OPTIONS:
        kinds = {kind_of(option) for option in found}
        objects = [option for option in found if isinstance(option, Object)][: MOST_OPTIONS // 2]
        found = [*objects, Unknown(kinds.pop()) if len(kinds) == 1 else UNKNOWN]
    return Either(tuple(found)) if len(found) > 1 else found[0] if found else UNDEFINED


def kind_of(value: Value) -> str:
    """Return the `typeof`, with arrays, promises and null told apart, or "" if it is not known."""
    if isinstance(value, (Object, Unknown)):
        return value.kind
    if isinstance(value, Either):
        kinds = {kind_of(option) for option in value.options}
        return kinds.pop() if len(kinds) == 1 else ""
    if value is None or value is UNDEFINED:
        return "null" if value is None else "undefined"
    return _KINDS.get(type(value), "")


def is_nullish(value: Value) -> bool:
    return value is None or value is UNDEFINED


def is_primitive(value: Value) -> bool:
    return value is None or value is UNDEFINED or type(value) in _KINDS


def agreed(answers: Iterable[bool | None]) -> bool | None:
    distinct = set(answers)
    return distinct.pop() if len(distinct) == 1 else None


def truth(value: Value) -> bool | None:
    if isinstance(value, Either):
        return agreed(map(truth, value.options))
    if is_primitive(value):
        return value is not UNDEFINED and bool(value)
    return None if kind_of(value) in ("", "string", "number", "boolean") else True


def spelt(value: Value) -> str | None:
    """Return a primitive as a property's key spells it, or None for any other value."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else str(value)
    if isinstance(value, bool):
        return str(value).lower()
    return value if isinstance(value, str) else kind_of(value) if is_nullish(value) else None


def concatenate(pieces: list[Value]) -> Value:
    known = [spelt(piece) for piece in pieces]
    hints = (piece.hint if isinstance(piece, Unknown) else "" for piece in pieces)
    whole = "".join(hint or "…" if one is None else one for one, hint in zip(known, hints, strict=True))
    return Unknown("string", whole[:300]) if None in known or len(whole) > 20_000 else whole


def as_key(value: Value) -> str | None:
    """Return the key that a value stands for. A symbol goes by its description."""
    if isinstance(value, Foreign) and value.specifier == "Symbol":
        return f"[[{'.'.join(value.path)}]]"
    return f"[[{value.hint}]]" if isinstance(value, Unknown) and value.kind == "symbol" else spelt(value)
