"""Keeps the modules that have been read of a package, for all its versions and all the questions on it."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from .definitions import Module
from .module_index import ModuleIndex

T = TypeVar("T", Module, ModuleIndex)
S = TypeVar("S")
KEPT = 2_000_000
"""Characters of code that no comparison is using, beside that of the latest package."""
KEPT_SCANNED = 1_500_000
"""Characters of the code that uses one package, whose scans are kept for its next version."""


class ModuleCache:
    """Holds modules by their content, so a file that is the same in two versions is read once."""

    def __init__(self) -> None:
        self.modules: dict[object, Any] = {}
        self._locks: dict[object, threading.Lock] = {}
        self._scans: dict[object, tuple[object, int]] = {}
        """Each with its size, the latest last. They refer to the modules, and so must go with them."""
        self.users = self._read = 0

    @property
    def size(self) -> int:
        return self._read + sum(size for _, size in self._scans.values())

    def get(self, key: object, read: Callable[[], T]) -> T:
        if key not in self.modules:
            with self._locks.setdefault(key, threading.Lock()):
                if key not in self.modules:
                    self._read += len(self.modules.setdefault(key, read()).text)
        found: T = self.modules[key]
        return found

    def borrow(self, key: object, kind: type[S]) -> S | None:
        """Take out a scan that was kept. Only one thread may work on it."""
        with _LOCK:
            scan, _ = self._scans.pop(key, (None, 0))
        return scan if isinstance(scan, kind) else None

    def keep(self, key: object, scan: object, size: int) -> None:
        with _LOCK:
            while self._scans and self.size - self._read + size > KEPT_SCANNED:
                del self._scans[next(iter(self._scans))]
            self._scans[key] = scan, size

    def clear(self) -> None:
        self._scans.clear()
        release(self.modules.values())


def release(finished: Iterable[object]) -> None:
    """Empty modules, or what holds them. They are full of cycles, and the collector runs too seldom."""
    holders = list(finished)
    for holder in holders:
        state = vars(holder)
        if body := state.get("body") or state.get("_body"):
            holders += body.definitions
            body.scope.layers.clear()
        state.clear()


_CACHES: dict[str, ModuleCache] = {}
"""The one that was used last comes last."""
_LOCK = threading.Lock()


@contextmanager
def module_cache(package: str) -> Iterator[ModuleCache]:
    with _LOCK:
        cache = _CACHES.setdefault(package, ModuleCache())
        cache.users += 1
    try:
        yield cache
    finally:
        with _LOCK:
            cache.users -= 1
            _CACHES[package] = _CACHES.pop(package)
            idle = [name for name, each in _CACHES.items() if not each.users]
            while sum(_CACHES[name].size for name in idle[:-1]) > KEPT:
                _CACHES.pop(idle.pop(0)).clear()
