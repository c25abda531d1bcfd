"""YAML whose strings know where they stand, which the parser does not say.

Each word of the text gets a mark with its offset before it is parsed. The marks are plain characters to
YAML, so they end up inside the strings, where they are read and removed.
"""

import re
from typing import Any

from depbump.system import formats

from .shapes import table

LARGEST = 4 << 20
_WORD_START = re.compile(r"""^(?:%.*|\.\.\.(?!\S))|(?<![^\s\[{,"'])(?=[\w$./@])()""", re.MULTILINE)
_MARK = re.compile("\ue000(\\d{1,9})\ue001")


class Text(str):
    """A scalar as it is written, so that `1.10` stays "1.10"."""

    offset = 0
    """Where its first word starts in the file."""


def parse(text: str) -> dict[Text, Any]:
    """Return a file's mappings, lists and `Text`s. Documents are merged, and a list counts as none."""
    if len(text) > LARGEST:
        raise ValueError(f"it is over the limit of {LARGEST >> 20} MB")
    formats.yaml(text)  # so that an error quotes the file itself
    marked = _WORD_START.sub(_with_mark, text.replace("\ue000", "?"))
    data = _unmarked(formats.yaml(marked))
    documents = data if isinstance(data, list) and re.search(r"(?m)^---", text[1:]) else [data]
    return {key: value for one in documents if isinstance(one, dict) for key, value in one.items()}


def _with_mark(found: re.Match[str]) -> str:
    return found[0] if found[1] is None else f"\ue000{found.start()}\ue001"


def _unmarked(value: Any) -> Any:
    if isinstance(value, dict):
        own = {_unmarked(str(key)): _unmarked(item) for key, item in value.items()}
        merged = own.pop("<<", None)
        for base in items(merged) or [merged]:
            own |= {key: item for key, item in table(base).items() if key not in own}
        return own
    if isinstance(value, list):
        return list(map(_unmarked, value))
    if value is None:
        return None
    text, first = Text(_MARK.sub("", str(value))), _MARK.search(str(value))
    text.offset = int(first[1]) if first else 0
    return text


def items(value: Any) -> list[Any]:
    """Return the value if it is a list, and no items otherwise."""
    return value if isinstance(value, list) else []


def comment_after(text: str, value: Text) -> tuple[str, int]:
    """Return the comment that follows a value on its line, without the `#`, and where that starts."""
    found = re.compile(r"""["']?[ \t]+#(.*)""").match(text, value.offset + len(value))
    return (found[1], found.start(1)) if found else ("", 0)
