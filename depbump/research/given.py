"""The notes that the user names: with `--notes`, or for a package in the config."""

import re
from pathlib import Path

from depbump.api.context import Context
from depbump.records.errors import DepbumpError, Unreachable, Unreadable
from depbump.research import pages
from depbump.research.forges import addresses
from depbump.research.found import Found, outcome
from depbump.research.notes.reader import Document, role_of
from depbump.research.notes.span import Span
from depbump.system.files import decode
from depbump.system.net.http import Endpoint

LARGEST = 32 << 20


def search(context: Context, span: Span, place: str, trusted: bool) -> Found:
    """Return what a file or a page says of the range.

    A place that a config names is not `trusted`: it must be a file of the repo, or a public address.
    """
    is_link = bool(re.match(r"https?://", place, re.IGNORECASE))
    document = _page(context, place, trusted) if is_link else _file(context, place, trusted)
    document.shared = True
    if role_of(document.path) == "guide":
        document.version = span.target
    found = Found()
    found.read(document, span, document.source if is_link else "")
    found.tried.append(f"notes: {document.source}: {outcome(found.parts)}")
    return found


def _page(context: Context, url: str, trusted: bool) -> Document:
    page = pages.fetch(context, addresses.readable(context, url), trusted)
    if not page:
        raise Unreachable(f"There is no page at {Endpoint.at(url).url}. Check the address.")
    return Document(text=page.body, path=page.url.partition("?")[0], source=page.url)


def _file(context: Context, path: str, trusted: bool) -> Document:
    if trusted:
        try:
            with Path(path).open("rb") as file:
                data = file.read(LARGEST + 1)
        except OSError as error:
            raise DepbumpError(f"--notes {path}: {error.strerror}. Give a file or an address.") from None
    elif context.config and not re.search(r"(^|[/\\])\.git[/\\]", path):
        data = context.config.read(path)
    else:
        raise Unreadable(path, "is not a file of the repo. Correct `notes` in the config.")
    if len(data) > LARGEST:
        raise Unreadable(path, f"is over the limit of {LARGEST >> 20} MB. Give a part of it.")
    return Document(text=decode(data), path=path.replace("\\", "/"), source=path, line_mark=":")
