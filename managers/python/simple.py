"""A project's page of the simple API, as JSON or HTML, boiled down to one wheel and one sdist a release."""

import functools
import re
from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, datetime
from itertools import filterfalse
from operator import attrgetter, itemgetter
from typing import Any
from urllib.parse import unquote, urljoin

import msgspec
from msgspec import Raw, Struct
from packaging.version import Version

from depbump.records.registry import Artifact, Release
from depbump.system.net.http import Reply

from .versions import pep440

ACCEPT = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1"
_ANCHOR = re.compile(r"""<a\s((?>(?:[^<>"']++|"[^"]*+"|'[^']*+')*))>""", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""([\w-]++)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+)))?""")
_READABLE_SDISTS = ".tar.gz", ".zip", ".tgz"
_SDIST_ENDINGS = *_READABLE_SDISTS, ".tar.bz2", ".tar.xz"
_SDIST_ENDING = f"(?:{'|'.join(map(re.escape, _SDIST_ENDINGS))})"
_RUNTIME, _UPLOADED, _YANKED = map(attrgetter, ("requires_python", "upload_time", "yanked"))
_RETIRED = {"archived": "The project is archived", "deprecated": "The project is deprecated",
            "quarantined": "The index has quarantined the project"}  # fmt: skip


class Downloads(Struct, array_like=True, gc=False):
    wheel: Artifact | None
    sdist: Artifact | None
    hashes: list[str]
    """The SHA-256 of each of the release's files, on a `HashedPage`."""


class Page(Struct, array_like=True):
    url: str
    releases: list[Release]
    packed: bytes
    """Each release's `Downloads`. Most runs need few or none, so they are decoded on demand."""

    def downloads(self, version: str) -> Downloads | None:
        wanted = pep440(version)
        for at in reversed(range(len(self.releases))):
            if pep440(self.releases[at].version) == wanted:
                packed = msgspec.msgpack.decode(self.packed, type=list[Raw])[at]
                found = msgspec.msgpack.decode(packed, type=Downloads)
                return Downloads(self._absolute(found.wheel), self._absolute(found.sdist), found.hashes)
        return None

    def _absolute(self, artifact: Artifact | None) -> Artifact | None:
        try:
            return artifact and msgspec.structs.replace(artifact, url=urljoin(self.url, artifact.url))
        except ValueError:
            return None


class HashedPage(Page, array_like=True):
    """A page with the hash of every file. Only a comparison with a lock needs those."""


class _Hashes(Struct, gc=False):
    sha256: str = ""


class _File(Struct, rename="kebab", gc=False):
    filename: str
    url: str
    hashes: _Hashes | None = None
    requires_python: str | None = None
    upload_time: str | None = None
    yanked: bool | str | None = False
    size: int | None = None


class _Listing(Struct, rename="kebab"):
    files: list[_File]
    project_status: dict[str, Any] | None = None


_Tagged = dict[str, _File]
"""One release's files: a wheel under its tags, an sdist under its name."""


def read_page(name: str, reply: Reply, kind: type[Page] = Page) -> Page:
    is_json = re.match(rb"\s*\{", reply.body)
    listing = msgspec.json.decode(reply.body, type=_Listing) if is_json else _from_html(name, reply.body)
    grouped: dict[Version, _Tagged] = {}
    for text, files in _by_spelling(name, listing.files).items():
        if version := pep440(text):
            grouped.setdefault(version, {}).update(files)
    status = listing.project_status or {}
    retired = _RETIRED.get(str(status.get("status") or status.get("state")))
    ordered = sorted(grouped.items(), key=itemgetter(0))
    releases = [_release(str(version), files.values(), retired) for version, files in ordered]
    downloads = [_choose(files, with_hashes=kind is HashedPage) for _, files in ordered]
    return kind(reply.url, releases, msgspec.msgpack.encode(downloads))


def _by_spelling(name: str, files: list[_File]) -> dict[str, _Tagged]:
    sdist = re.compile(rf"(?i:{'[-_.]+'.join(map(re.escape, name.split('-')))})-(.+){_SDIST_ENDING}")
    found: dict[str, _Tagged] = defaultdict(dict)
    for file in files:
        parts = file.filename.split("-", 2)
        if len(parts) == 3 and _rank(parts[2]):
            found[parts[1]][parts[2]] = file
        elif match := sdist.fullmatch(file.filename):
            found[match[1]][file.filename] = file
    return found


def _release(version: str, files: Collection[_File], retired: str | None) -> Release:
    live = list(filterfalse(_YANKED, files))
    yanked = None if live else reason if isinstance(reason := next(iter(files)).yanked, str) else ""
    runtime = next(filter(None, map(_RUNTIME, live or files)), None)
    first = min(filter(None, map(_UPLOADED, files)), default=None)
    return Release(version, _seconds(first), runtime, yanked, retired)


def _seconds(stamp: str | None) -> float | None:
    try:
        moment = datetime.fromisoformat(stamp or "")
    except ValueError:
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _choose(files: _Tagged, with_hashes: bool) -> Downloads:
    wheel = max(files, key=_rank)
    sdists = [name for name in filterfalse(_rank, files) if name.endswith(_READABLE_SDISTS)]
    return Downloads(
        _artifact(files[wheel]) if _rank(wheel) else None,
        _artifact(files[min(sdists)]) if sdists else None,
        [one.hashes.sha256 for one in files.values() if one.hashes and one.hashes.sha256]
        if with_hashes
        else [],
    )


@functools.cache
def _rank(tags: str) -> tuple[Any, ...]:
    """Return how much a wheel's tags are preferred, or () for what is no wheel.

    The order is the same on every machine and for every release, so that two releases can be compared.
    """
    if not tags.endswith(".whl") or tags.count("-") < 2:
        return ()
    python, abi, platform = tags.removesuffix(".whl").split("-")[-3:]
    cpython = re.fullmatch(r"cp3(\d{1,2})", python)
    usual = "py3" in python or (cpython is not None and not abi.endswith("t"))
    system = platform == "any", "manylinux" in platform, "linux" in platform, "x86_64" in platform
    return usual, *system, int(cpython[1]) if cpython else 0, tags


def _artifact(file: _File) -> Artifact:
    digest = file.hashes and file.hashes.sha256
    return Artifact(file.url.partition("#")[0], f"sha256:{digest}" if digest else "", file.size)


def _from_html(name: str, body: bytes) -> _Listing:
    from html import unescape

    text, files = body.decode(errors="replace"), []
    for anchor in _ANCHOR.findall(text):
        facts = {key.lower(): unescape("".join(value)) for key, *value in _ATTRIBUTE.findall(anchor)}
        url, _, fragment = facts.get("href", "").partition("#")
        filename = unquote(url.partition("?")[0].rpartition("/")[2])
        if filename.endswith((".whl", *_SDIST_ENDINGS)):
            algorithm, _, digest = fragment.partition("=")
            yanked = "data-yanked" in facts and (facts["data-yanked"] or True)
            python, time = facts.get("data-requires-python"), facts.get("data-upload-time")
            files.append(
                _File(filename, url, _Hashes(digest if algorithm == "sha256" else ""), python, time, yanked)
            )
    if not files and f"links for {name}" not in text.lower() and "pypi:repository-version" not in text:
        raise ValueError("not a page of an index")
    return _Listing(files)
