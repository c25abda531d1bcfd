"""Expressions with their names looked up, and nothing else decided.

A term says "the attribute `get` of what calling `pkg.Client` gives". It holds no syntax tree and belongs to
no version, so a file is read once and its terms are then evaluated against each version of each package.
"""

import threading
from collections.abc import Iterable, Mapping
from typing import Any, Literal
from weakref import ref

from msgspec import Struct

DEEPEST = 40
MOST_ALTERNATIVES = 6

Op = Literal[
    "value", "module", "parameter", "attribute", "global", "call", "instance", "super", "item", "element",
    "entered", "either", "choice", "table", "plain", "format", "version", "not", "and", "or", "compare",
    "has", "isinstance", "fails",
]  # fmt: skip


class Term:
    __slots__ = "__weakref__", "data", "depth", "op", "open", "parts"

    def __init__(self, op: Op, data: Any, parts: tuple["Term", ...]) -> None:
        self.op, self.data, self.parts = op, data, parts
        self.depth: int = 1
        self.open: bool = op == "parameter"
        """Whether it depends on a function's arguments."""
        for part in parts:
            self.open |= part.open
            if part.depth >= self.depth:
                self.depth = part.depth + 1


class Mark(Struct, frozen=True):
    """A value of which only one thing is known."""

    meaning: str


class Constant(Struct, frozen=True):
    value: Any
    kind: str


ANYTHING = Mark("anything")
GIVEN = Mark("an argument that was passed")
COMPILED = Mark("defined in compiled code")
UNKNOWN = Term("value", ANYTHING, ())
DELETED = Term("value", ANYTHING, ())


_INTERNED: dict[object, ref[Term]] = {}
_INTERNING = threading.Lock()
_sweep_at = SWEPT_AFTER = 20_000


def term(op: Op, data: Any = None, *parts: Term) -> Term:
    """Return the one object for this term, so that it is evaluated once for all files."""
    key: object
    if op == "parameter":
        key = op, id(data[0]), data[1]
    elif len(parts) == 1:
        key = op, data, id(parts[0])
    elif parts:
        key = op, data, *map(id, parts)
    else:
        key = op, id(data) if op in ("value", "super") and type(data) is not Constant else data
    if (held := _INTERNED.get(key)) and (found := held()):
        return found
    made = Term(op, data, parts)
    if made.depth > DEEPEST:
        return UNKNOWN
    with _INTERNING:
        if found := _INTERNED.setdefault(key, held := ref(made))():
            made = found
        else:
            _INTERNED[key] = held
        if len(_INTERNED) > _sweep_at:
            _sweep()
    return made


def _sweep() -> None:
    """Drop the dead terms all at once, which is faster than a `WeakValueDictionary`."""
    global _sweep_at
    for key in [key for key, held in _INTERNED.items() if not held()]:
        del _INTERNED[key]
    _sweep_at = len(_INTERNED) + max(len(_INTERNED), SWEPT_AFTER)


def known(value: object) -> Term:
    return term("value", value)


def constant(value: object) -> Term:
    return known(Constant(value, type(value).__name__))


def attribute(owner: Term, name: str) -> Term:
    return term("attribute", name, owner)


def plain(kind: str, item: Term = UNKNOWN) -> Term:
    """Return the term for an object of a built-in type that holds such items."""
    return term("plain", kind, item)


def table(kind: str, entries: Mapping[Any, Term]) -> Term:
    """Return the term for a collection by its constant keys or members. `...` stands for any others."""
    return term("table", (kind, tuple(entries)), *entries.values())


def entries(of: Term) -> dict[Any, Term]:
    return dict(zip(of.data[1], of.parts, strict=True))


def either(options: Iterable[Term]) -> Term:
    flat = dict.fromkeys(one for each in options for one in (each.parts if each.op == "either" else [each]))
    kept = list(flat) if len(flat) <= MOST_ALTERNATIVES else [*list(flat)[: MOST_ALTERNATIVES - 1], UNKNOWN]
    return term("either", None, *kept) if len(kept) > 1 else kept[0] if kept else UNKNOWN


def choice(test: Term, then: Term, otherwise: Term) -> Term:
    if test is UNKNOWN or then is otherwise:
        return either([then, otherwise])
    return term("choice", None, test, then, otherwise)


def negation(test: Term) -> Term:
    return test if test is UNKNOWN else term("not", None, test)


def literal(of: Term) -> Any:
    """Return a constant's value; `...` for any other term."""
    return of.data.value if isinstance(of.data, Constant) else ...


def choices(variable: Term) -> list[Any]:
    """Return the literals that a loop's variable takes, or none unless all its values are literals."""
    is_first = variable.op == "item" and literal(variable.parts[1]) == 0
    element = variable.parts[0] if is_first else variable
    rows = _rows(element.parts[0]) if element.op == "element" else []
    found = [literal(next(iter(_rows(row)), UNKNOWN) if is_first else row) for row in rows]
    return [] if ... in found else found


def _rows(sequence: Term) -> list[Term]:
    if isinstance(literal(sequence), tuple):
        return list(map(constant, literal(sequence)))
    parts = sequence.parts if sequence.op == "table" and sequence.data[0] != "dict" else ()
    return [one for part in parts for one in (part.parts if part.op == "either" else [part])]


def parameters_among(options: Term) -> set[str]:
    """Return the parameters that a value may simply be."""
    if options.op == "parameter":
        return {options.data[1]}
    branches = options.parts[options.op == "choice" :] if options.op in ("either", "choice", "or") else ()
    return {
        name
        for each in branches[-MOST_ALTERNATIVES:]
        if each.open and each.depth < 9
        for name in parameters_among(each)
    }


def substitute(whole: Term, arguments: Mapping[Any, Term], *, shallow: bool = False) -> Term:
    """Put arguments in place of parameters. `shallow` forgets what only more reading could tell."""
    return _substituted(whole, arguments, shallow, {})


def _substituted(part: Term, arguments: Mapping[Any, Term], shallow: bool, done: dict[Term, Term]) -> Term:
    if part.op == "parameter":
        return arguments.get(part.data, part)
    if shallow and _needs_reading(part):
        return UNKNOWN
    if not (part.open or (shallow and part.parts and part.op != "table")):
        return part
    if part not in done:
        parts = [_substituted(each, arguments, shallow, done) for each in part.parts]
        done[part] = term(part.op, part.data, *parts)
    return done[part]


def _needs_reading(part: Term) -> bool:
    if part.op == "call":
        return part.parts[0].data not in ("get", "pop", "object")
    if part.op == "attribute":
        return part.data not in ("get", "pop") and part.parts[0].op != "module"
    return part.op in ("has", "fails", "element", "entered", "instance")


NONE = constant(None)
