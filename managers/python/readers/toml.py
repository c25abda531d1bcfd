"""TOML together with the place of each string, for line numbers and for edits that touch nothing else."""

from collections import defaultdict, deque
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from depbump.system import formats

from ...common.positions import Lines
from ...common.toml import values

Key = tuple[str | int, ...]


class Document:
    def __init__(self, text: str) -> None:
        self.text, self.data = text, formats.toml(text)

    def get(self, *key: str | int) -> Any:
        value: Any = self.data
        for part in key:
            value = value[part] if isinstance(part, int) else value.get(part)
            if value is None:
                break
        return value

    def table(self, *key: str | int) -> dict[str, Any]:
        return dict(self._typed(key, dict) or {})

    def string(self, *key: str | int) -> str:
        return str(self._typed(key, str) or "")

    def strings(self, *key: str) -> Iterator[tuple[str, tuple[int, int]]]:
        """Yield an array's strings, each with its span. Tables in it are passed over."""
        for number, item in enumerate(self._typed(key, list) or []):
            if not isinstance(item, dict):
                yield self.string(*key, number), self.span(*key, number)

    def span(self, *key: str | int) -> tuple[int, int]:
        """Return where a string stands, inside its quotes. A table gets the empty span at its first."""
        return self._spans.get(key, (0, 0))

    def _typed(self, key: Key, kind: type) -> Any:
        value = self.get(*key)
        if value is not None and not isinstance(value, kind):
            expected = {"dict": "a table", "list": "an array", "str": "a string"}[kind.__name__]
            raise ValueError(f"{'.'.join(map(str, key))} should be {expected}")
        return value

    @cached_property
    def _spans(self) -> dict[Key, tuple[int, int]]:
        lines = Lines(self.text)
        written: dict[Key, deque[tuple[int, int]]] = defaultdict(deque)
        for value in values(self.text):
            start = lines.offset(value.line, value.column)
            if self.text[start - 1] in "'\"":
                written[value.keys].append((start, start + len(value.text)))
        spans: dict[Key, tuple[int, int]] = {}
        for key in _string_keys(self.data, ()):
            spans[key] = start, _ = written[tuple(part for part in key if isinstance(part, str))].popleft()
            for length in range(1, len(key)):
                spans.setdefault(key[:length], (start, start))
        return spans


def _string_keys(value: Any, key: Key) -> Iterator[Key]:
    if isinstance(value, str):
        yield key
    elif isinstance(value, dict | list):
        for part, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _string_keys(inner, (*key, part))
