"""Threads: many jobs at once, and one job only once."""

import functools
import threading
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar, cast

A = TypeVar("A")
T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])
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
        self._outcomes: dict[Hashable, tuple[Any, Exception | None]] = {}

    def __call__(self, key: Hashable, job: Callable[[], T]) -> T:
        if key not in self._outcomes:
            with self._locks.setdefault(key, threading.RLock()):
                if key not in self._outcomes:
                    try:
                        self._outcomes[key] = job(), None
                    except Exception as error:
                        self._outcomes[key] = None, error
        result, failure = self._outcomes[key]
        if failure:
            raise failure
        return cast(T, result)


def once(method: F) -> F:
    """Make a method remember its result for each instance and each set of positional arguments."""

    @functools.wraps(method)
    def remembered(self: Any, *arguments: Hashable) -> Any:
        memory = self.__dict__.get("_once") or self.__dict__.setdefault("_once", Once())
        return memory((method, arguments), lambda: method(self, *arguments))

    return cast(F, remembered)
