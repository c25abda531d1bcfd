"""What a term can turn out to be, besides a module, a class, a function, a constant or a mark."""

import builtins
import operator
import re
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any

from msgspec import Struct

from .definitions import Class, Function, Module
from .terms import ANYTHING, GIVEN, UNKNOWN, Constant, Term


class Instance(Struct, frozen=True):
    of: Class
    after: Class | None = None
    """For `super()`, the class after which the search starts."""


class Method(Struct, frozen=True):
    function: Function
    receiver: Instance | Class


class Plain(Struct, frozen=True):
    """An object of a built-in type; of any, if `kind` is empty."""

    kind: str
    item: Term = UNKNOWN


class Table(Struct, frozen=True):
    kind: str
    term: Term


class Foreign(Struct, frozen=True):
    """Something of the standard library or of a third package."""

    name: str
    receiver: object = None


class Version(Struct, frozen=True):
    numbers: tuple[int, ...]
    is_floor: bool = False
    """It may be any later one too."""

    def part(self, index: object) -> object:
        if not isinstance(index, int):
            return self
        return ANYTHING if index and self.is_floor else Version(self.numbers[index : index + 1])


class Doubt(Struct, frozen=True):
    """The result of a test of what a package offers, which could not be decided."""

    name: str = ""


class Lookup(Struct):
    """The answer to: what does this module, class or object have by this name?"""

    present: bool = False
    values: tuple[object, ...] = (ANYTHING,)
    home: Module | Class | None = None
    getter: Function | None = None
    refusal: str | None = None
    """The message with which the package turns down this very name."""
    warning: str | None = None
    """The message with which it calls it deprecated."""

    @property
    def module(self) -> Module | None:
        return self.home.module if isinstance(self.home, Class) else self.home

    @property
    def published(self) -> bool:
        return bool(self.module and self.module.published)


Values = tuple[object, ...]
VAGUE: Values = (ANYTHING,)
MOST_VALUES = 8
TRUE, FALSE = Constant(True, "bool"), Constant(False, "bool")
_ORDERS: dict[str, Callable[[Any, Any], object]] = {
    "Eq": operator.eq, "NotEq": operator.ne, "Lt": operator.lt, "LtE": operator.le, "Gt": operator.gt,
    "GtE": operator.ge, "Starts": lambda whole, start: whole[: len(start)] == start,
}  # fmt: skip
MIRRORED = {"Lt": "Gt", "LtE": "GtE", "Gt": "Lt", "GtE": "LtE"}
_BUILTIN_TYPES = str, bytes, int, float, list, dict, set, Exception, re.Match, re.Pattern
BUILTIN_MEMBERS = frozenset(name for kind in _BUILTIN_TYPES for name in dir(kind))


def kind_of(value: object) -> str:
    """Return the name of a value's built-in type, if it has one."""
    return value.kind.partition(" ")[0] if isinstance(value, (Constant, Plain, Table)) else ""


def builtin_type(name: str) -> type | None:
    found = getattr(builtins, name, None)
    return found if isinstance(found, type) else None


def class_of(value: object) -> Class | None:
    return value.of if isinstance(value, Instance) else value if isinstance(value, Class) else None


def definition_of(value: object) -> Class | Function | None:
    if isinstance(value, (Class, Function)):
        return value
    return value.of if isinstance(value, Instance) else value.function if isinstance(value, Method) else None


def is_published(value: object) -> bool:
    if isinstance(value, Module):
        return value.published and bool(value.path)
    return bool((definition := definition_of(value)) and definition.module.published)


def is_vague(values: Values) -> bool:
    return values is VAGUE or all(value is ANYTHING or is_none(value) for value in values)


def is_none(value: object) -> bool:
    return getattr(value, "kind", "") == "NoneType"


def union(groups: Iterable[Values]) -> Values:
    return tuple(dict.fromkeys(chain.from_iterable(groups)))[:MOST_VALUES]


def agreed(answers: set[bool | None]) -> bool | None:
    return next(iter(answers)) if len(answers) == 1 else None


def truth(values: Values) -> bool | None:
    return agreed(set(map(_truth, values)))


def _truth(value: object) -> bool | None:
    if isinstance(value, Constant):
        return bool(value.value)
    if isinstance(value, Table) and value.kind == "arguments":
        return None if ... in value.term.data[1] else bool(value.term.parts)
    return True if isinstance(value, (Module, Class, Function)) else None


def numbers(value: Any) -> tuple[int, ...]:
    """Return the leading numbers of a version, however it is written."""
    text = ".".join(map(str, value)) if isinstance(value, tuple) else str(value)
    match = re.match(r"v?(\d{1,9}(?:\.\d{1,9})*)", text)
    return tuple(map(int, match[1].split("."))) if match else ()


def compare(op: str, left: object, right: object) -> bool | None:
    if op in ("NotIn", "IsNot"):
        answer = compare(op.replace("Not", ""), left, right)
        return None if answer is None else not answer
    if op == "In":
        return _contains(right, left.value) if isinstance(left, Constant) else None
    if op == "Is":
        return _identical(left, right)
    if isinstance(left, Constant) and isinstance(right, Constant):
        try:
            return bool(_ORDERS[op](left.value, right.value))
        except TypeError:
            return None
    return None


def _contains(whole: object, key: object) -> bool | None:
    if isinstance(whole, Constant) and isinstance(whole.value, tuple):
        return key in whole.value
    if not isinstance(whole, Table):
        return None
    keys = whole.term.data[1]
    filled_later = not keys and whole.kind != "arguments"
    return True if key in keys else None if ... in keys or filled_later else False


def _identical(left: object, right: object) -> bool | None:
    if isinstance(left, Constant) and isinstance(right, Constant):
        return left == right
    if left == right == Plain("object"):
        return True
    definite = Constant | Table | Module | Class | Function
    sure = [side is GIVEN or side == Plain("object") or isinstance(side, definite) for side in (left, right)]
    return False if all(sure) and type(left) is not type(right) else None


def compare_version(op: str, version: Version, wanted: tuple[int, ...]) -> bool | None:
    if op not in _ORDERS or not wanted:
        return None
    actual = (*version.numbers, 0, 0, 0)[: len(wanted)]
    if version.is_floor and len(wanted) > 1 and actual <= wanted:
        return op == "GtE" if actual == wanted and op in ("GtE", "Lt") else None
    return bool(_ORDERS[op](actual, wanted))
