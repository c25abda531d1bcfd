"""Threads: many jobs at once, and one job only once."""

import functools
import threading
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar, cast

A = TypeVar("A")
T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])
_UNDONE = object()
PATIENCE = 0.002
"""Seconds. While jobs end sooner, as when the cache has every answer, more threads would only slow them."""


def parallel(job: Callable[[A], T], items: Iterable[A], limit: int = 48) -> list[T]:
    """Run a function on each item in threads, and return the results in order.

    The first failure is raised once the calls under way have ended. Unlike `ThreadPoolExecutor`'s, the
    threads are daemons, so Ctrl-C does not wait for a slow server.
    """
    todo = list(items)
    if len(todo) < 2:
        return [job(item) for item in todo]
    results: dict[int, T] = {}
    failures: list[BaseException] = []
    numbered = enumerate(todo)

    def work() -> None:
        for number, item in numbered:
            try:
                results[number] = job(item)
            except BaseException as error:
                failures.append(error)
            if failures:
                return

    def start() -> threading.Thread:
        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        return thread

    first, done = start(), -1
    while first.is_alive() and done < len(results):
        done = len(results)
        first.join(PATIENCE)
    others = [start() for _ in todo[len(results) + 1 :][: limit - 1]] if first.is_alive() else []
    for thread in first, *others:
        thread.join()
    if failures:
        raise failures[0]
    return [results[number] for number in range(len(todo))]


class Once:
    """Does each keyed job once, however many threads ask. A failure is remembered too."""

    def __init__(self) -> None:
        self._locks: dict[Hashable, threading.RLock] = {}
        self.results: dict[Hashable, Any] = {}
        self._failures: dict[Hashable, Exception] = {}

    def __call__(self, key: Hashable, job: Callable[..., T], *arguments: Any) -> T:
        if (result := self.results.get(key, _UNDONE)) is _UNDONE:
            with self._locks.setdefault(key, threading.RLock()):
                if key in self._failures:
                    raise self._failures[key]
                if (result := self.results.get(key, _UNDONE)) is _UNDONE:
                    try:
                        result = self.results[key] = job(*arguments)
                    except Exception as error:
                        self._failures[key] = error
                        raise
                    self._locks.pop(key, None)
        return cast(T, result)


def once(method: F) -> F:
    """Make a method remember its result for each instance and each set of positional arguments."""

    @functools.wraps(method)
    def remembered(self: Any, *arguments: Hashable) -> Any:
        memory = self.__dict__.get("_once") or self.__dict__.setdefault("_once", Once())
        result = memory.results.get((method, arguments), _UNDONE)  # most calls end here
        return memory((method, arguments), method, self, *arguments) if result is _UNDONE else result

    return cast(F, remembered)
