"""Lenient views of parsed data: many tools have written it, and few checked its types."""

from typing import Any
from urllib.parse import urlsplit

from depbump.system import formats

Table = dict[str, Any]


def table(value: Any, *keys: str) -> Table:
    """Return the table under these keys, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def strings(value: Any) -> dict[str, str]:
    """Return those entries of a table that are strings."""
    return {key: item for key, item in table(value).items() if isinstance(item, str)}


def string(value: Any) -> str:
    """Return the value if it is a string, and "" otherwise."""
    return value if isinstance(value, str) else ""


def is_address(value: Any) -> bool:
    """Return whether the value is an http(s) address."""
    try:
        parts = urlsplit(string(value))
        return bool(parts.scheme in ("http", "https") and parts.hostname and parts.port != 0)
    except ValueError:
        return False


def yaml(text: str) -> Table:
    """Return the last document of a YAML text: pnpm puts its own version's lock before the project's."""
    data = formats.yaml(text)
    data = data[-1] if isinstance(data, list) and data else data
    if not isinstance(data, dict | None):
        raise ValueError("expected keys and values")
    return data or {}
