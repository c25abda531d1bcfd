"""The registry's document on a package. It can run to tens of megabytes, so little of it is decoded."""

import json
import re
from datetime import datetime
from itertools import pairwise
from typing import Any

import msgspec
from msgspec import Raw, Struct

from depbump.records.errors import Unreachable
from depbump.records.registry import Artifact, Metadata, Package, Release

from ..common.shapes import is_address, string, strings, table
from .specifiers import integrity_hashes
from .versions import VERSIONS

Odd = str | float | bool | list[Any] | None
"""Whatever may stand where an object should."""
_NULL = Raw(b"null")
_FORGES = {"github": "github.com", "gitlab": "gitlab.com", "bitbucket": "bitbucket.org"}


class _Dist(Struct, gc=False):
    tarball: Any = None
    integrity: Any = None
    shasum: Any = None


class Entry(Struct, rename="camel", omit_defaults=True, gc=False):
    """One version. What only research needs stays undecoded."""

    engines: Any = None
    deprecated: Any = None
    peer_dependencies: Any = None
    peer_dependencies_meta: Raw = _NULL
    dist: _Dist | Odd = None
    dependencies: Raw = _NULL
    optional_dependencies: Raw = _NULL
    repository: Raw = _NULL
    homepage: Raw = _NULL
    bugs: Raw = _NULL
    bin: Raw = _NULL


class _Alone(Entry, gc=False):
    version: Any = None


class Packument(Struct):
    name: Any = None
    versions: dict[str, Entry | Odd] | None = None
    time: Any = None
    tags: Any = msgspec.field(default=None, name="dist-tags")
    repository: Raw = _NULL

    def entries(self) -> dict[str, Entry]:
        found = {number: entry for number, entry in (self.versions or {}).items() if isinstance(entry, Entry)}
        for entry in found.values():
            if entry.repository is _NULL:
                entry.repository = self.repository
        return found


def decode(body: bytes) -> Packument:
    try:
        packument = msgspec.json.decode(body, type=Packument)
    except msgspec.DecodeError:  # a readme that the registry cut short can end in half a character
        mended = json.dumps(json.loads(body), ensure_ascii=False).encode(errors="replace")
        packument = msgspec.json.decode(mended, type=Packument)
    if packument.versions is None and not packument.name:
        raise ValueError("not a package")
    return packument


def decode_release(body: bytes, version: str) -> Entry:
    entry = msgspec.json.decode(body, type=_Alone)
    if entry.version != version:
        raise ValueError("not this release")
    return entry


def package(name: str, packument: Packument) -> Package:
    times, entries = table(packument.time), packument.entries()
    keys = {number: parsed.key for number in entries if (parsed := VERSIONS.parse(number))}
    releases = [
        _release(number, entries[number], times.get(number)) for number in sorted(keys, key=keys.__getitem__)
    ]
    for earlier, release in pairwise(releases):  # most repeat these, and a plan holds a great many
        release.caps = earlier.caps if release.caps == earlier.caps else release.caps
        release.runtime = earlier.runtime if release.runtime == earlier.runtime else release.runtime
    latest = string(table(packument.tags).get("latest"))
    return Package(name, releases, latest if latest in keys else None)


def _release(number: str, entry: Entry, time: Any) -> Release:
    deprecated = (string(entry.deprecated) or "no reason given") if entry.deprecated else None
    runtime = string(table(entry.engines).get("node")) if entry.engines else ""
    peers = strings(entry.peer_dependencies) if entry.peer_dependencies else {}
    return Release(number, _seconds(time), runtime or None, None, deprecated, peers)


def _seconds(time: Any) -> float | None:
    try:
        return datetime.fromisoformat(time).timestamp()
    except (TypeError, ValueError, OverflowError):
        return None


def metadata(name: str, entry: Entry) -> Metadata:
    raw = entry.dependencies, entry.repository, entry.homepage, entry.bugs, entry.bin
    requires, source, homepage, bugs, programs = map(_value, raw)
    source = source[0] if isinstance(source, list) and source else source
    links = {"Homepage": _address(homepage), "Issues": _address(bugs)}
    forged = [link for link in links.values() if re.match(r"https?://(github|gitlab)\.com/", link)]
    repository, directory = locate(_address(source) or next(iter(forged), ""))
    return Metadata(
        requires=strings(requires),
        caps=strings(entry.peer_dependencies),
        required_peers=[
            peer
            for peer in strings(entry.peer_dependencies)
            if not table(_value(entry.peer_dependencies_meta), peer).get("optional")
        ],
        repository=repository,
        directory=(string(table(source).get("directory")) or directory).removeprefix("./").strip("/"),
        links={label: link for label, link in links.items() if is_address(link)},
        describes=_described(name),
        commands=[name.rpartition("/")[2]] if string(programs) else list(table(programs)),
    )


def optional(entry: Entry) -> dict[str, str]:
    return strings(_value(entry.optional_dependencies))


def _value(raw: Raw) -> Any:
    try:
        return msgspec.json.decode(bytes(raw).decode(errors="replace"))
    except (msgspec.DecodeError, RecursionError):
        raise Unreachable("The registry's entry on it cannot be read.") from None


def _address(field: Any) -> str:
    return (string(field) or string(table(field).get("url"))).strip()[:2000]


def locate(address: str) -> tuple[str | None, str]:
    """Return the https address and the folder in it, from any of the ways to name a git repository."""
    address = re.split("[#?]", address)[0]
    if short := re.fullmatch(r"(?:(github|gitlab|bitbucket):)?([\w-]+/[\w./-]+)", address):
        address = f"https://{_FORGES[short[1] or 'github']}/{short[2]}"
    match = re.fullmatch(r"(?:([\w+]+)://)?(?:[^@/]*@)?(?:www\.)?([\w.-]+)(:\d+(?=/))?[:/]+(\S+)", address)
    if not match or "." not in match[2] or match[1] == "file":
        return None, ""
    port = (match[3] or "") if "http" in (match[1] or "") else ""
    deep = re.fullmatch(r"([^/]+/.+?)(?:/-)?/(?:(?:tree|blob)/[^/]+/?(.*)|issues/?)", match[4])
    path, folder = (deep[1], deep[2] or "") if deep else (match[4], "")
    return f"https://{match[2].lower()}{port}/{path.rstrip('/').removesuffix('.git')}", folder


def _described(name: str) -> str | None:
    scope, _, stub = name.partition("/")
    if scope != "@types":
        return None
    return "@" + stub.replace("__", "/", 1) if "__" in stub else stub


def hashes(entry: Entry) -> list[str]:
    """Return the hashes of a release's archive, the strongest first."""
    if not isinstance(dist := entry.dist, _Dist):
        return []
    stated = integrity_hashes(dist.integrity) + ([f"sha1:{dist.shasum}"] if string(dist.shasum) else [])
    return sorted(stated, key=len, reverse=True)


def artifact(entry: Entry) -> Artifact | None:
    if not isinstance(entry.dist, _Dist) or not is_address(entry.dist.tarball):
        return None
    return Artifact(entry.dist.tarball, next(iter(hashes(entry)), ""))
