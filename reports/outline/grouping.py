"""Grouping that keeps the order of its input."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

T = TypeVar("T")


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """Group the items by key, in the order in which each key first appears."""
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def unique(lists: Iterable[Iterable[T]]) -> list[T]:
    """Join the lists, without repeats."""
    return list(dict.fromkeys(item for items in lists for item in items))
