"""Writes HTML in which every string is escaped unless this module made it."""

from collections.abc import Iterable
from html import escape

from depbump.system.console import printable

from ..wording import address, line, pieces

VOID = "meta", "input"


class Html(str):
    """Markup that needs no more escaping."""


Content = str | Iterable["Content"] | None


def tag(selector: str, *children: Content, **attributes: str | float) -> Html:
    """`selector` is a name and its classes, as in `p.note`. In attributes, `_` stands for `-`."""
    name, *classes = selector.split(".")
    attributes = ({"class": " ".join(classes)} if classes else {}) | attributes
    written = "".join(f' {key.replace("_", "-")}="{_write(str(value))}"' for key, value in attributes.items())
    return Html(f"<{name}{written}>" + ("" if name in VOID else f"{_write(children)}</{name}>"))


def _write(content: Content) -> str:
    if isinstance(content, str):
        return content if isinstance(content, Html) else escape(printable(content))
    return "".join(map(_write, content or ()))


def prose(words: str) -> list[str]:
    """What it has between backticks becomes code."""
    return [tag("code", piece) if is_code else piece for piece, is_code in pieces(line(words))]


def link(label: str, source: str) -> Html:
    url = address(source)
    return tag("a", label, href=url, rel="noreferrer") if url else tag("span.source", source or label)


def bullets(items: Iterable[Content]) -> Html | None:
    written = [tag("li", item) for item in items]
    return tag("ul", written) if written else None


def fold(summary: Content, *children: Content) -> Html:
    return tag("details", tag("summary", summary), *children)
