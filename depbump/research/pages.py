"""Fetches one page for research: briefly, under a size limit, and never from a private address."""

import re
from urllib.parse import urlsplit

from msgspec import Struct

from depbump.api.context import Context
from depbump.records.errors import Refused
from depbump.research import limits
from depbump.system.files import decode
from depbump.system.net import guard
from depbump.system.net.http import Endpoint, Reply, Request

SECONDS = 10
LARGEST = 8 << 20


class Page(Struct):
    """A fetched page or file."""

    url: str
    """After redirects."""
    body: str
    """HTML or text; "" for anything else."""

    @property
    def text(self) -> str:
        """The body, as Markdown if it is HTML."""
        from depbump.research.notes import html

        return html.to_markdown(self.body) if html.is_html(self.body) else self.body


def brief(context: Context, url: str, endpoint: Endpoint | None) -> Request:
    """Return a request that gets one short try, as befits a source that a plan can do without."""
    return Request(url, endpoint, limit=LARGEST, seconds=min(SECONDS, context.settings.timeout))


def fetch(context: Context, url: str, trusted: bool = False) -> Page | None:
    """Return a page, or None if there is none. Raises `Unreachable`. Only the user's address is `trusted`."""
    origin, settings = guard.origin(url), context.settings
    if trusted:
        endpoint: Endpoint | None = Endpoint.at(url)
        url = Endpoint.at(url).url + ("/" if url.endswith("/") else "")
    elif "@" in urlsplit(url).netloc:
        raise Refused("A link that holds a user name was not followed")
    else:
        forges = map(Endpoint.at, (settings.github_url, settings.github_raw_url, settings.gitlab_url))
        endpoint = next((Endpoint(one.url) for one in forges if guard.origin(one.url) == origin), None)
    return limits.fetch(context, brief(context, url, endpoint), _page, Page)


def _page(reply: Reply) -> Page:
    kind = reply.headers.get("content-type", "text")
    body = decode(reply.body) if re.search("text|html|markdown|octet-stream", kind) else ""
    marked = "html" in kind and not re.match(r"\s*<(!doctype|html)", body[:200], re.IGNORECASE)
    if "\0" in body:
        return Page(reply.url, "")
    return Page(reply.url, f"<html>{body}" if marked else body)
