"""The values of whole-number constants, which must fit the type that they are given to."""

import operator
import re

from .types import Answer, Type

_WIDEST = 512
"""Bits. Go's own compiler takes no wider constant."""
_OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
}


def literal(text: str) -> int | None:
    try:
        return int(text, 8 if re.match(r"0[\d_]", text) else 0)
    except ValueError:
        return None


def computed(left: int | None, sign: str, right: int | None) -> int | None:
    """Return the result of an operation, or None if it is not known."""
    if left is None or right is None or sign not in _OPERATORS:
        return None
    if sign in ("<<", ">>") and not 0 <= right <= _WIDEST:
        return None
    result = int(_OPERATORS[sign](left, right))
    return result if result.bit_length() <= _WIDEST else None


def fits(number: int | None, shape: Type) -> Answer:
    """Return whether a constant is in the range of a type, on a 64-bit machine. None if it is not known."""
    sized = re.fullmatch(r"(u?)int(\d*)(ptr)?", shape.name) if shape.kind == "basic" else None
    if not sized:
        return True
    if number is None:
        return shape.name in ("int", "int64") or None
    limit = 1 << (int(sized[2] or 64) - (not sized[1]))
    return (0 if sized[1] else -limit) <= number < limit
