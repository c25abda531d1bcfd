"""TOML and YAML from strangers. Nesting that would stall or crash the libraries raises `RecursionError`."""

import re
import tomllib
from typing import Any

DEEPEST = 200
MOST_ALIASED = 20_000
"""Values that a YAML document's aliases may stand for."""
_DOTTED_KEY = re.compile(
    rf"""\.(?:[ \t]*+(?:[\w-]++|"(?>(?:[^"\\\n]|\\.)*)"|'[^'\n]*+')[ \t]*+\.){{{DEEPEST}}}"""
)
_NESTED_BLOCK = re.compile(rf"[\r\n][-?: \t\ufeff]{{{2 * DEEPEST}}}")


def toml(text: str) -> dict[str, Any]:
    """Parse a TOML document."""
    if _DOTTED_KEY.search(text):
        raise RecursionError
    return tomllib.loads(text)


def yaml(text: str) -> Any:
    """Parse a YAML document, or several into a list."""
    import yaml_rs

    if _NESTED_BLOCK.search(f"\n{text}"):
        raise RecursionError
    return yaml_rs.loads(text, parse_datetime=False, alias_limits=yaml_rs.AliasLimits(MOST_ALIASED))
