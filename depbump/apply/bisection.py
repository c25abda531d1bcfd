"""Finds the items that make an attempt fail."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")
F = TypeVar("F")


def bisect(items: Sequence[T], attempt: Callable[[list[T]], F | None]) -> Iterator[tuple[T, F | None]]:
    """Yield each item with its failure, or with None. The items that pass have passed together.

    An item is tried on top of those that passed before it, so two that clash are caught as well.
    """
    passed: list[T] = []
    left = list(items)
    while left and (failure := attempt(passed + left)):
        good, bad = 0, len(left)
        while bad - good > 1:
            middle = (good + bad) // 2
            if found := attempt(passed + left[:middle]):
                bad, failure = middle, found
            else:
                good = middle
        yield left[good], failure
        passed, left = passed + left[:good], left[bad:]
    yield from ((item, None) for item in passed + left)
