"""Keeps the evidence on one state of the repo from one run to the next.

It quotes the repo's code, so it is stored in the output folder and never in the cache that repos share.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
from msgspec import Raw

from depbump.api.context import Context
from depbump.system.cache import digest

T = TypeVar("T")


class AssessmentCache:
    def __init__(self, context: Context, state: str, stored: bytes) -> None:
        """`state` identifies the repo's code and locks; `stored` is an earlier `dump`, or empty."""
        self._context, self._state = context, digest(context.cache.stamp, state)
        kept = msgspec.json.decode(stored, type=dict[str, dict[str, Raw]]) if stored else {}
        self._values = kept.get(self._state, {})

    def remember(self, key: Any, kind: type[T], compute: Callable[[], T]) -> T:
        """Return a fresh copy of the value. One that an outage may have spoilt is not kept."""
        if (name := digest(key)) in self._values:
            return msgspec.json.decode(self._values[name], type=kind)
        value = compute()
        if not self._context.http.had_failure:
            self._values[name] = Raw(msgspec.json.encode(value))
        return value

    def dump(self) -> bytes:
        return msgspec.json.encode({self._state: dict(sorted(self._values.items()))})
