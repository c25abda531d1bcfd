"""Which links are worth following."""

import re
from collections.abc import Iterable, Mapping
from typing import Literal
from urllib.parse import urljoin

from msgspec import Struct

from depbump.research.notes import inline, titles
from depbump.research.notes.inline import Link

STUB = 1500
"""Characters. A longer file is no mere pointer."""
_TRACKER = re.compile(
    r"/(?:issues?|pulls?|commits?|compare|merge_requests|advisories|milestones?|tickets?|actions)(?:/|$)"
    r"|\.(?:png|gif|jpe?g|svg|zip|gz|whl|pdf)$|^mailto:|keepachangelog|semver\.org"
)
_GUIDE = re.compile(
    r"migrat(?:e|ion|ing)(?![a-z])|upgrad(?:ing|e[-_ /.](?:guide|to|from|notes|v?\d|md|html|rst))"
    r"|(?:porting|transition|update)[-_ ]guide|\bv\d+ guide|breaking[-_ ]changes|/upgrade/?$"
)
_POST = re.compile(r"\bblog\b|announc")
_NOTES = re.compile(rf"(?<![a-z])(?:{titles.NOTES})(?![a-z])")
_PATH = re.compile(r"(?<![\w:/.-])(?:\.{0,2}/)*(?:[\w-]+/)*[\w.-]+\.(?:md|rst|txt|html)\b")


class Lead(Struct, frozen=True, array_like=True):
    """A link that may lead to more notes. Within an archive, `url` may be a path of its repository."""

    url: str
    kind: Literal["guide", "post", "notes", "site"]
    version: str | None = None
    """The release whose notes hold the link."""


def resolved(base: str, link: str) -> str:
    """Return the address that a link leads to, or an empty string if it is malformed."""
    try:
        return urljoin(base, link)
    except ValueError:
        return ""


def among(links: Iterable[Link], base: str, version: str | None, stub: bool = False) -> list[Lead]:
    """Return the links that are worth following. In a `stub`, any but a tracker's may lead to the notes."""
    leads = []
    for label, link in links:
        words = f"{label} {link}".lower()
        if link.startswith("#") or _TRACKER.search(link.partition("#")[0].lower()):
            continue
        url = resolved(base, link).partition("#")[0]
        if _GUIDE.search(words):
            leads.append(Lead(url, "guide", version))
        elif _POST.search(words):
            leads.append(Lead(url, "post", version))
        elif stub or _NOTES.search(words):
            leads.append(Lead(url, "notes", version))
    return [lead for lead in dict.fromkeys(leads) if lead.url]


def of_stub(text: str, base: str) -> list[Lead]:
    """Return where a short file with no releases points: by a link, a path or an `include`."""
    if len(text) > STUB:
        return []
    links: list[Link] = []
    prose = inline.plain(text, inline.definitions(text), links)
    return among([*links, *(("", path) for path in _PATH.findall(prose))], base, None, stub=True)


def of_metadata(links: Mapping[str, str]) -> list[Lead]:
    """Return the leads among the links that a package's metadata gives."""
    leads = []
    for label, url in links.items():
        if _GUIDE.search(label.lower()) or _NOTES.search(label.lower()):
            leads.append(Lead(url.partition("#")[0], "guide" if _GUIDE.search(label.lower()) else "notes"))
    sites = [url for word in ("doc", "home") for label, url in links.items() if word in label.lower()]
    return leads + [Lead(url.partition("#")[0], "site") for url in sites]
