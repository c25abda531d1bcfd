"""Go's types as plain values, so that those of two versions can be compared."""

import functools
import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

Answer = bool | None
"""None where the evidence at hand does not decide."""
Kind = Literal[
    "basic", "untyped", "named", "pointer", "slice", "array", "map", "chan", "func", "tuple", "struct",
    "interface", "member", "embedded", "union", "tilde", "parameter", "unknown", "invalid",
]  # fmt: skip


class Type(NamedTuple):
    kind: Kind
    name: str = ""
    """`path.Name` if named; an array's length; a channel's arrow; "..." for a variadic function; for an
    unknown type, the package that it came from, if it cannot be one of the upgraded module's."""
    args: tuple["Type", ...] = ()
    """A function's are three tuples: its parameters, its results and its type parameters' constraints."""

    @property
    def package(self) -> str:
        return self.name.rpartition(".")[0] if self.kind == "named" else ""

    @property
    def element(self) -> "Type":
        return self.args[-1]

    @property
    def pointee(self) -> "Type":
        return self.element if self.kind == "pointer" else self

    def walk(self) -> Iterator["Type"]:
        yield self
        for arg in self.args:
            yield from arg.walk()

    @property
    def is_invalid(self) -> bool:
        """It rests on a name that is gone, which is reported once, where it is written."""
        return any(part.kind == "invalid" for part in self.walk())


def tuple_of(types: Iterable[Type]) -> Type:
    return Type("tuple", "", tuple(types))


def wrap(kind: Kind, *types: Type) -> Type:
    return Type(kind, "", types)


UNKNOWN, INVALID, ANY = Type("unknown"), Type("invalid"), Type("interface")
INT, BYTE, RUNE = (Type("basic", name) for name in ("int", "uint8", "int32"))
TRUTH, NIL = Type("untyped", "bool"), Type("untyped", "nil")
ERROR = Type("named", "builtin.error")
NUMBERS = frozenset(
    "int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 uintptr float32 float64"
    " complex64 complex128".split()
)
PREDECLARED = {name: Type("basic", name) for name in (*NUMBERS, "string", "bool")} | {
    "byte": BYTE,
    "rune": RUNE,
    "any": ANY,
    "error": ERROR,
    "comparable": wrap("interface", Type("union", "comparable")),
}


def concrete(type: Type) -> Type:
    """Return what a variable gets from an untyped constant."""
    return PREDECLARED.get(type.name, UNKNOWN) if type.kind == "untyped" else type


def substitute(type: Type, bindings: dict[Type, Type]) -> Type:
    if type.kind == "parameter":
        return bindings.get(type, UNKNOWN)
    return type._replace(args=tuple(substitute(arg, bindings) for arg in type.args))


def every(answers: Iterable[Answer]) -> Answer:
    found = set(answers)
    return False if False in found else None if None in found else True


def some(answers: Iterable[Answer]) -> Answer:
    found = set(answers)
    return True if True in found else None if None in found else False


def is_standard(package: str) -> bool:
    return bool(package) and "." not in package.partition("/")[0]


@functools.cache
def likely_name(package: str) -> str:
    """Return the name that a package's path suggests."""
    last = re.sub(r"[/.]v\d+$", "", package).rpartition("/")[2]
    return re.sub(r"^go-|[-.]go$|-", "", last)


def show(type: Type) -> str:
    """Return a type as Go would write it."""
    shown = [show(arg) for arg in type.args]
    match type.kind:
        case "named":
            name = f"{likely_name(type.package)}.{type.name.rpartition('.')[2]}".removeprefix("builtin.")
            return f"{name}[{', '.join(shown)}]" if shown else name
        case "pointer" | "slice" | "tilde":
            return {"pointer": "*", "slice": "[]", "tilde": "~"}[type.kind] + shown[0]
        case "array":
            return f"[{type.name}]{shown[0]}"
        case "map":
            return f"map[{shown[0]}]{shown[1]}"
        case "chan":
            return f"{type.name} {shown[0]}"
        case "tuple":
            return f"({', '.join(shown)})"
        case "func":
            parameters, results = ([show(one) for one in part.args] for part in type.args[:2])
            if type.name:
                parameters[-1] = "..." + parameters[-1].removeprefix("[]")
            return (
                f"func({', '.join(parameters)}) {results[0] if len(results) == 1 else shown[1]}".removesuffix(
                    " ()"
                )
            )
        case "struct" | "interface":
            return "any" if type == ANY else type.kind + ("{…}" if shown else "{}")
        case "parameter":
            return f"T{type.name}"
        case "unknown" | "invalid":
            return "?"
    return "byte" if type == BYTE else type.name
