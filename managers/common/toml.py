"""Where the strings of a TOML document stand, which `tomllib` does not say."""

import re
import tomllib
from collections.abc import Iterator
from typing import NamedTuple

_TOKEN = re.compile(
    r'''"""(?>(?:[^"\\]|\\.|"(?!""))*)"{3,5}|"(?>(?:[^"\\\n]|\\.)*)"|'''
    r"""'''(?>(?:[^']|'(?!''))*)'{3,5}|'[^'\n]*+'|#[^\n]*+|[\w-]++|[\n\[\]{}=,]""",
    re.DOTALL,
)


class Value(NamedTuple):
    """One value that is not a table or an array. The items of an array all have the array's keys."""

    keys: tuple[str, ...]
    text: str
    """As written, without its quotes."""
    line: int
    column: int


def values(document: str) -> Iterator[Value]:
    """Yield the values of a document that `tomllib` accepts. A float or a date comes in parts."""
    table: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()
    opened: list[tuple[str, tuple[str, ...]]] = []
    expecting = "key"
    line, line_start = 1, 0
    for match in _TOKEN.finditer(document):
        token = match[0]
        if token == "\n" and not opened:
            table = keys if expecting == "header" else table
            keys, expecting = table, "key"
        elif token == "[" and expecting != "value":
            keys, expecting = (), "header"
        elif token in "[{":
            opened.append((token, keys))
            expecting = "key" if token == "{" else "value"
        elif token in "]}" and opened:
            opened.pop()
            expecting = "value"
        elif token == ",":
            keys, expecting = opened[-1][1], "key" if opened[-1][0] == "{" else "value"
        elif token == "=":
            expecting = "value"
        elif token[0] not in "#]\n":
            quotes = 3 if token[:3] in ('"""', "'''") else int(token[0] in "\"'")
            text = token[quotes : len(token) - quotes]
            if expecting == "value":
                yield Value(keys, text, line, match.start() - line_start + quotes)
            else:
                keys += (tomllib.loads(f"key = {token}")["key"] if "\\" in token else text,)
        if "\n" in token:
            line, line_start = line + token.count("\n"), match.start() + token.rindex("\n") + 1
