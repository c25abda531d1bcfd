"""Writes HTML in which every string is escaped unless this module made it."""

from collections.abc import Iterable
from html import escape

import msgspec

from depbump.system.console import printable

from ..wording import address, line, pieces

VOID = "meta", "input"


class Html(str):
    """Markup that needs no more escaping."""


Content = str | Iterable["Content"] | None


def tag(selector: str, *children: Content, **attributes: str | float) -> Html:
    """Return an element. `selector` is its name and its classes, as in `p.note`.

    In the names of attributes, `_` stands for `-`.
    """
    name, *classes = selector.split(".")
    attributes = ({"class": " ".join(classes)} if classes else {}) | attributes
    written = "".join(f' {key.replace("_", "-")}="{_write(str(value))}"' for key, value in attributes.items())
    return Html(f"<{name}{written}>" + ("" if name in VOID else f"{_write(children)}</{name}>"))


def _write(content: Content) -> str:
    if isinstance(content, str):
        return content if isinstance(content, Html) else escape(printable(content))
    return "".join(map(_write, content or ()))


def prose(words: str) -> list[str]:
    """Return one line of prose, with what it has between backticks as code."""
    return [tag("code", piece) if is_code else piece for piece, is_code in pieces(line(words))]


def link(label: Content, source: str) -> Content:
    """Link the label to the source, if that is a web address."""
    url = address(source)
    return tag("a", label, href=url, rel="noreferrer") if url else label


def bullets(items: Iterable[Content]) -> Html | None:
    written = [tag("li", item) for item in items]
    return tag("ul", written) if written else None


def fold(
    selector: str, summary: Content, *children: Content, is_open: bool = False, **attributes: str
) -> Html:
    """Return a `details` element. `selector` holds its classes, as in `.notes`."""
    if is_open:
        attributes["open"] = ""
    return tag(f"details{selector}", tag("summary", summary), *children, **attributes)


def data(value: object) -> Html:
    """Return a value as JSON for the page's script. With `<` escaped, no text in it can end the element."""
    encoded = printable(msgspec.json.encode(value).decode()).replace("<", "\\u003c")
    return tag("script", Html(encoded), type="application/json")
