"""Runs inside the project's Python, and records the installed packages' functions that are entered.

What a package runs while it is imported does not count. See `recorder` for the rules of this file.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType, FrameType
    from typing import Any

PACKAGES = os.path.join(os.path.dirname(__file__), "")
MOST_WRAPPERS = 10
entered: dict[int, CodeType] = {}
"""By identity, as hashing code is slow."""
_loading: object = None
"""The spec of the module that was last seen in its import. It saves a walk up the stack for each call."""


def note(frame: FrameType, root: str) -> bool:
    """Record that a package's function runs, unless an import is behind it. Return whether it counted."""
    global _loading
    if getattr(_loading, "_initializing", False):
        return False
    caller: FrameType | None = frame
    while caller:
        code = caller.f_code
        if code.co_filename.startswith("<frozen importlib"):
            return False
        if code.co_filename.startswith(PACKAGES):
            if code.co_name == "<module>":
                _loading = caller.f_globals.get("__spec__")
        elif code.co_filename.startswith(root):
            break
        caller = caller.f_back
    entered[id(frame.f_code)] = frame.f_code
    return True


def functions(names: list[str]) -> Iterator[tuple[str, bool]]:
    """Yield each dotted name that is a package's function, and whether it or an override was entered."""
    for name in names:
        first, *rest = name.split(".")
        owner, value = None, sys.modules.get(first)
        for at, part in enumerate(rest, 2):
            owner, value = value, _member(value, part)
            value = sys.modules.get(".".join([first, *rest][:at])) if value is None else value
        code = _code(value)
        # The recorder watches a library of mocks for another purpose, and notes no entry there.
        if code and code.co_filename.startswith(PACKAGES) and not code.co_filename.endswith("mock.py"):
            overrides = (_code(_member(each, rest[-1])) for each in _subclasses(owner))
            yield name, any(id(each) in entered for each in (code, *overrides))


def _member(owner: Any, name: str) -> Any:
    """Look a name up in dictionaries alone, which runs no code of a proxy or a lazy module."""
    for holder in owner.__mro__ if issubclass(type(owner), type) else [owner]:
        try:
            return object.__getattribute__(holder, "__dict__")[name]
        except (AttributeError, KeyError, TypeError):
            continue
    return None


def _code(value: Any) -> CodeType | None:
    """Return the code of a function or a method, below its decorators."""
    for _ in range(MOST_WRAPPERS):
        is_method = type(value).__name__ in ("method", "classmethod", "staticmethod")
        inner = value.__func__ if is_method else _member(value, "__wrapped__")
        if inner is None:
            break
        value = inner
    return value.__code__ if type(value) is type(_code) else None


def _subclasses(owner: Any) -> list[type]:
    found = [owner] if issubclass(type(owner), type) else []
    for each in found:
        found += type.__subclasses__(each)
    return found
