"""A cache that is bounded by the size of the source that its values stem from."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class Recent(Generic[T]):
    """Keeps the values that were asked for last, until their sizes add up to `most`. Callers take turns."""

    def __init__(self, most: int) -> None:
        self._room = most
        self._kept: dict[Hashable, tuple[T, int]] = {}

    def get(self, key: Hashable, size: int, make: Callable[[], T]) -> T:
        if not (entry := self._kept.pop(key, None)):
            entry = make(), size
            self._room -= size
        self._kept[key] = entry
        while self._room < 0:
            self._room += self._kept.pop(next(iter(self._kept)))[1]
        return entry[0]

    def keep(self, is_wanted: Callable[[T], bool]) -> None:
        for key in [key for key, (value, _) in self._kept.items() if not is_wanted(value)]:
            self._room += self._kept.pop(key)[1]
