"""Small pieces of text that every report needs."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from depbump.records.findings import Site
from depbump.records.wording import count
from depbump.system.console import printable

_CODE = re.compile(r"(?::[a-z:]{1,20}:)?(?<!`)(`{1,3})(?!`)([^`]{1,400})\1(?!`)")
_LINK = re.compile(r"!?\[([^\[\]]{0,200})\]\([^()\s]{1,400}\)")
_BOLD = re.compile(r"(?<![\w*])\*\*(\w[^*]{0,200}?)(?<! )\*\*(?![\w*])")


def line(text: str, limit: int | None = None) -> str:
    """Return strangers' text as one printable line of at most `limit` characters."""
    flat = printable(" ".join(printable(text.replace("\n", " ")).split()))
    return flat if limit is None or len(flat) <= limit else flat[: limit - 1].rstrip() + "…"


def quoted(notes: str, limit: int | None = None) -> str:
    """Return an entry of release notes as one line, without the marks of its links and bold type."""
    unlinked = _LINK.sub(r"\1", notes) if "](" in notes else notes
    return line(_BOLD.sub(r"\1", unlinked) if "**" in unlinked else unlinked, limit)


def pieces(text: str) -> Iterator[tuple[str, bool]]:
    """Cut a line into runs that are each prose (False) or code between backticks (True)."""
    start = 0
    for match in _CODE.finditer(text) if "`" in text else ():
        yield text[start : match.start()], False
        yield match[2], True
        start = match.end()
    yield text[start:], False


def address(source: str) -> str | None:
    """Return the source as something to link to, or None if it is not a web address."""
    if re.fullmatch(r"https?://[\w.:-]+(/\S*)?", source, re.ASCII) and len(source) < 500:
        return quote(source, safe="%/:?#=&+,~@", errors="replace")
    return None


def age(days: int | None) -> str:
    """Return a span of days in the unit that a person would use."""
    if days is None:
        return ""
    if days < 60:
        return count(max(days, 0), "day")
    return count(round(days / 30.4), "month") if days < 700 else f"{days / 365.25:.1f} years"


def sentence(words: str) -> str:
    """Return `words` with a full stop at the end."""
    return words if not words or words.endswith((".", "!", "?", "…")) else f"{words}."


def joined(parts: Iterable[str | None], separator: str = " ") -> str:
    """Join the parts that are not empty."""
    return separator.join(filter(None, parts))


def place(site: Site) -> str:
    return f"{site.path}:{site.line}"
