"""Stops asking a host for the rest of a run once it reports a rate limit."""

import threading
from collections import defaultdict
from collections.abc import Callable
from typing import TypeVar
from weakref import WeakKeyDictionary

from depbump.api.context import Context
from depbump.system.net.http import RateLimited, Reply, Request, host

T = TypeVar("T")
AT_ONCE = 8
"""Requests under way to one host. No more than these can follow the one that meets a limit."""
FRESH = 3600
"""Seconds for which an answer is used without asking again."""


class _Host:
    def __init__(self) -> None:
        self.lanes = threading.Semaphore(AT_ONCE)
        self.limit: RateLimited | None = None


_runs: WeakKeyDictionary[Context, defaultdict[str, _Host]] = WeakKeyDictionary()
_lock = threading.Lock()


def fetch(context: Context, request: Request, parse: Callable[[Reply], T], kind: type[T]) -> T | None:
    """Fetch as `Http.fetch` does, but raise a host's earlier `RateLimited` in place of asking it again."""
    with _lock:
        asked = _runs.setdefault(context, defaultdict(_Host))[host(request.url)]
    with asked.lanes:
        if asked.limit:
            raise asked.limit
        try:
            return context.http.fetch(request, parse, kind, FRESH)
        except RateLimited as error:
            asked.limit = error
            raise
