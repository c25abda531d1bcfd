"""A repository on a forge. Files and tags cost no API call; the rest is each forge's own."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import TypeVar
from urllib.parse import quote, unquote

from msgspec import Struct
from msgspec.structs import replace

from depbump.api.context import Context
from depbump.records.errors import Rejected
from depbump.research import limits, pages
from depbump.system.net.http import Endpoint, Reply

T = TypeVar("T")
DEFAULT_BRANCH = "HEAD"
_LIST_TAGS = b"0014command=ls-refs\n0001001aref-prefix refs/tags/\n0000"
"""In git's protocol, version 2. The older one would also list every pull request."""


class Release(Struct, array_like=True):
    """A release page."""

    tag: str
    body: str
    url: str


class Releases(Struct):
    """One page of a repository's releases, newest first."""

    releases: list[Release]
    next: str | None


class Commit(Struct, array_like=True):
    """A commit, by the first line of its message."""

    subject: str
    url: str


class Repository(ABC):
    """A package's repository, through what GitHub and GitLab have in common."""

    headers: Mapping[str, str] = {}
    """What each request to its API carries."""

    def __init__(self, context: Context, site: str, slug: str) -> None:
        self.context, self.slug = context, slug
        self.site = Endpoint(Endpoint.at(site).url)
        self.url = f"{self.site.url}/{slug}"

    @abstractmethod
    def raw_address(self, ref: str, path: str) -> str:
        """Return the address of a file's bare text."""

    @abstractmethod
    def file_address(self, ref: str, path: str) -> str:
        """Return the address at which people read a file."""

    @abstractmethod
    def releases(self, page: str | None) -> Releases:
        """Return the first page of releases, or the one at `page`, the `next` of the one before."""

    @abstractmethod
    def release(self, tag: str) -> Release | None:
        """Return the release page of a tag, if it has one."""

    @abstractmethod
    def paths(self, ref: str) -> list[str]:
        """Return the paths at `ref` that may hold notes. Others may be included."""

    @abstractmethod
    def commits(self, base: str, head: str) -> list[Commit]:
        """Return the commits after `base`, up to `head`."""

    def text(self, ref: str, path: str) -> str | None:
        page = pages.fetch(self.context, self.raw_address(ref, path))
        return page.body if page else None

    def tags(self) -> list[str]:
        headers = {"git-protocol": "version=2", "content-type": "application/x-git-upload-pack-request"}
        request = pages.brief(self.context, f"{self.url}.git/git-upload-pack", self.site)
        request = replace(request, method="POST", headers=headers, body=_LIST_TAGS)
        try:
            return limits.fetch(self.context, request, _tags, list[str]) or []
        except Rejected as error:
            if error.code == 401:  # git is asked to log in for a repository that is gone
                return []
            raise

    def _get(self, url: str, api: Endpoint, parse: Callable[[Reply], T], kind: type[T]) -> T | None:
        request = replace(pages.brief(self.context, url, api), headers=self.headers, limit=32 << 20)
        return limits.fetch(self.context, request, parse, kind)


def _tags(reply: Reply) -> list[str]:
    if not reply.body.endswith(b"0000"):
        raise ValueError("not git's protocol")
    return re.findall(r" refs/tags/([^\s^]{1,200})\n", reply.body.decode(errors="replace"))


def next_page(reply: Reply) -> str | None:
    """Return the address of the next page of a list, if the reply names one."""
    match = re.search(r'<([^<>]+)>; *rel="next"', reply.headers.get("link", ""))
    return match[1] if match else None


def in_path(text: str) -> str:
    """Escape a ref or a file's name for use in an address."""
    return quote(text, safe="/@")


def file_of(rest: str) -> tuple[str, str] | None:
    """Return the ref and the path in what follows a repository's address, such as `/blob/main/NEWS.md`."""
    match = re.fullmatch(
        r"(?:/-)?/(?:blob|tree|raw)/(?:refs/(?:heads|tags)/)?((?:@[^/]+/)?[^/]+)/([^?]+).*", rest
    )
    if not match or ".." in unquote(rest).split("/"):
        return None
    return unquote(match[1]), unquote(match[2])
