"""A client of git's protocol over HTTP, in version 2 or the original one."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from depbump.api.context import Context
from depbump.records.errors import Rejected, Unreachable
from depbump.system.net.http import Endpoint, RateLimited, Reply, Request, host
from depbump.system.workers import once

from . import packs

FRESH = 300
"""Seconds for which a list of tags is used without asking again."""
LARGEST_PACK = 64 << 20
_REF = re.compile(
    rb"([0-9a-f]{40})[ \t]refs/(tags|heads)/([^\s\0^]{1,200})(?:\^\{\}| peeled:([0-9a-f]{40}))?"
)
_VERSION_2 = {"git-protocol": "version=2"}


class Listing(Struct):
    """What a server says of a repository."""

    is_version_2: bool
    can_filter: bool
    """Whether it can leave the files out of what it sends."""
    commits: dict[str, str]
    """The commit of each tag, and of each branch that is named like a version."""


class Remote:
    """One repository. It is asked anonymously first, so that it is known whether it is private."""

    def __init__(self, context: Context, url: str, endpoint: Endpoint) -> None:
        self.context, self.url, self._signed = context, url, endpoint
        self._endpoint = replace(endpoint, authorization="")

    @property
    def is_private(self) -> bool:
        return not self.listing() or bool(self._endpoint.authorization)

    @once
    def listing(self) -> Listing | None:
        """Return the repository's tags, or None if it does not exist or does not let us in."""
        for self._endpoint in dict.fromkeys([self._endpoint, self._signed]):  # noqa: B020
            try:
                if listing := self._list():
                    return listing
            except Unreachable as error:
                is_shut = isinstance(error, Rejected) and error.code in (401, 403)
                may_be_cached = self.context.settings.offline and self._endpoint != self._signed
                if isinstance(error, RateLimited) or not (is_shut or may_be_cached):
                    raise
        return None

    def _list(self) -> Listing | None:
        request = Request(f"{self.url}/info/refs?service=git-upload-pack", self._endpoint, headers=_VERSION_2)
        listing = self.context.http.fetch(request, _advertised, Listing, FRESH)
        if listing and not listing.is_version_2:
            return listing
        # The original protocol lists every pull request too. This one lists what is asked for.
        command = _lines("command=ls-refs") + b"0001"
        command += _lines("peel", "ref-prefix refs/tags/", "ref-prefix refs/heads/v") + b"0000"
        commits = self.context.http.fetch(self._command(command), _commits, dict[str, str], FRESH)
        return None if commits is None else Listing(True, bool(listing and listing.can_filter), commits)

    def file(self, commit: str, path: str) -> bytes | None:
        """Return a file of a commit, or None if it has none."""
        objects = self._fetch((commit,), "blob:none")
        try:
            blob = packs.find(objects, commit, path)
            return (objects if blob in objects else self._fetch((blob,), ""))[blob] if blob else None
        except KeyError:
            raise Unreachable(f"{host(self.url)} sent a commit without its files. Try again.") from None

    def times(self, commits: Sequence[str]) -> list[float | None]:
        """Return when each commit was made."""

        def ask() -> list[float | None]:
            objects = self._fetch(tuple(commits), "tree:0" if self.can_filter else "blob:none")
            return [packs.commit_time(objects.get(commit, b"")) for commit in commits]

        return self.context.cache.remember("git", (self.url, commits), list[float | None], ask)

    @property
    def can_filter(self) -> bool:
        listing = self.listing()
        return bool(listing and listing.can_filter)

    @once
    def _fetch(self, ids: tuple[str, ...], omitted: str) -> packs.Objects:
        """Return these objects: commits with no history and less what is `omitted`, or else files."""
        wants, listing = [f"want {id}" for id in dict.fromkeys(ids)], self.listing()
        options = ["deepen 1"] if omitted else []
        options += [f"filter {omitted}"] if omitted and self.can_filter else []
        if listing and listing.is_version_2:
            command = (
                _lines("command=fetch") + b"0001" + _lines(*wants, *options, "no-progress", "done") + b"0000"
            )
        else:
            wants[0] += " side-band-64k shallow no-progress"
            command = _lines(*wants, *options) + b"0000" + _lines("done")
        reply = self.context.http.send(self._command(command)).check()
        try:
            return packs.unpack(b"".join(line[1:] for line in _packets(reply.body) if line[:1] == b"\1"))
        except (ValueError, LookupError):
            raise Unreachable(f"{host(self.url)} did not send the commit {ids[0][:12]}.") from None

    def _command(self, body: bytes) -> Request:
        headers = {"content-type": "application/x-git-upload-pack-request", **_VERSION_2}
        return Request(f"{self.url}/git-upload-pack", self._endpoint, "POST", headers, body, LARGEST_PACK)


def _lines(*lines: str) -> bytes:
    return b"".join(b"%04x%b\n" % (len(line) + 5, line.encode()) for line in lines)


def _packets(body: bytes) -> Iterator[bytes]:
    """Yield the content of each packet. Raises `ValueError` for what is not git's protocol."""
    at = 0
    while at < len(body):
        length = max(int(body[at : at + 4], 16), 4)
        yield body[at + 4 : at + length]
        at += length


def _advertised(reply: Reply) -> Listing:
    if b"version 2\n" in list(_packets(reply.body))[:3]:
        return Listing(True, bool(re.search(rb"fetch=.*\bfilter\b", reply.body)), {})
    return Listing(False, False, _commits(reply))


def _commits(reply: Reply) -> dict[str, str]:
    """Return the commit of each name. A tag outranks a branch, and an annotated tag gives its commit."""
    if not reply.body.endswith(b"0000"):
        raise ValueError("not git's protocol")
    refs = sorted(_REF.findall(reply.body), key=lambda ref: ref[1])
    return {name.decode(errors="replace"): (peeled or id).decode() for id, _, name, peeled in refs}
