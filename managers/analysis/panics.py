"""Proves that a call ends in a panic, for the languages whose blocks stand in braces."""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

Function = TypeVar("Function", bound=Hashable)
DEEPEST = 4
_BRANCHES = frozenset(
    "if for while loop match switch select goto go defer func fn async else { ? | || && #".split()
)
"""From one of these on, code may be skipped, put off, or recovered from."""
_PANICS = frozenset("panic unimplemented todo unreachable".split())


def certain_panic(
    function: Function,
    body: Callable[[Function], Sequence[str]],
    callee: Callable[[Function, str], Function | None],
    depth: int = 0,
) -> Function | None:
    """Return the function whose panic every call of this one comes to, if there is one.

    `body` gives the tokens inside a function's braces. `callee` gives the one function that a bare
    name means there, or None.
    """
    tokens = [";", *body(function), ";"]
    is_returning = False
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if token in _BRANCHES or (is_returning and token == ";"):
            break
        is_returning |= token == "return"
        if before in (".", "::") or after not in ("(", "!"):
            continue
        called = callee(function, token) if after == "(" else None
        if not called and token in _PANICS:
            return function
        if called and depth < DEEPEST and (found := certain_panic(called, body, callee, depth + 1)):
            return found
    return None
