"""The OCI distribution API: a repository's tags, and the manifests and config of one image."""

import hashlib
import re
import time
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import urljoin

import msgspec
from msgspec import Struct

from depbump.records.errors import Refused, Unlisted, Unreachable
from depbump.system.net.http import Reply, host
from depbump.system.workers import once

from ..common.shapes import string, strings, table
from .sessions import Session

T = TypeVar("T")
FRESH = 900
"""Seconds for which the tags, and what each points at, are used without asking again."""
MOST_PAGES = 200
USUAL_PLATFORM = "linux/amd64"
_DIGEST = re.compile(r"sha256:[0-9a-f]{64}")
_MANIFESTS = {
    "accept": "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json,"
    " application/vnd.docker.distribution.manifest.list.v2+json,"
    " application/vnd.docker.distribution.manifest.v2+json"
}


class Tags(Struct):
    names: list[str]
    is_private: bool


class Image(Struct):
    """What a digest says of itself, on one platform."""

    platforms: list[str]
    config: dict[str, Any]
    """`User`, `Entrypoint`, `ExposedPorts`, `Volumes` and so on."""
    source: str
    """The address of its source repository, from its labels or annotations."""


class Repository:
    def __init__(self, session: Session) -> None:
        self.session, self.context = session, session.server.context

    @once
    def tags(self) -> Tags | None:
        """Return the repository's tags, or None if it does not exist or does not let us in."""
        return self._recent("tags", Tags, self._tags)

    def _tags(self) -> Tags | None:
        url, names = f"{self.session.url}/tags/list?n=1000", list[str]()
        for _ in range(MOST_PAGES):
            reply = self.session.send(url)
            if reply.status in (401, 403, 404) and not names:
                return None
            listed = _json(reply.check()).get("tags")
            names += filter(string, listed if isinstance(listed, list) else [])
            if not (following := re.search(r'<([^<>]+)>; *rel="?next', reply.headers.get("link", ""))):
                return Tags(names, self.session.is_private)
            url = urljoin(reply.url, following[1])
        raise Refused(f"{host(url)} lists over {MOST_PAGES} pages of tags for it. Ignore this image.")

    @once
    def digest(self, tag: str) -> str:
        """Return the digest that a tag points at. A HEAD request does not count as a pull."""

        def ask() -> str | None:
            url = f"{self.session.url}/manifests/{tag}"
            if (reply := self.session.send(url, "HEAD", _MANIFESTS)).status == 404:
                return None
            if _DIGEST.fullmatch(stated := reply.headers.get("docker-content-digest", "")):
                return stated
            return _digest_of(self.session.send(url, "GET", _MANIFESTS).check().body)

        if digest := self._recent(f"tag {tag}", str, ask):
            return digest
        raise Unlisted(f"{host(self.session.url)} has no tag {tag} of {self.session.repository}.")

    def platforms(self, digest: str) -> list[str]:
        """Return the platforms of an image. For one of several platforms, this takes its index alone."""
        return list(_variants(self._document("manifests", digest))) or self.image(digest, "").platforms

    def image(self, digest: str, platform: str) -> Image:
        """Return an image on a platform, or on the usual or its first one if it does not have that."""
        index = manifest = self._document("manifests", digest)
        if variants := _variants(index):
            wanted = (one for choice in (platform, USUAL_PLATFORM) for one in variants if serves(one, choice))
            manifest = self._document("manifests", variants[next(wanted, next(iter(variants)))])
        facts = self._document("blobs", string(table(manifest, "config").get("digest")))
        config = table(facts, "config")
        labels = strings(config.get("Labels")) | strings(manifest.get("annotations"))
        source = (labels | strings(index.get("annotations"))).get("org.opencontainers.image.source", "")
        return Image(
            list(variants) or [_platform(facts)], config, source or labels.get("org.label-schema.vcs-url", "")
        )

    @once
    def _document(self, kind: str, digest: str) -> dict[str, Any]:
        """Return a manifest or a config. What has a digest never changes, so it is asked for once."""
        if not _DIGEST.fullmatch(digest):
            raise Unreachable(f"{self.session.repository} has a manifest of a format that is not read.")

        def fetch() -> dict[str, Any]:
            reply = self.session.send(f"{self.session.url}/{kind}/{digest}", "GET", _MANIFESTS)
            if reply.status == 404:
                raise Unlisted(
                    f"{host(self.session.url)} no longer has {self.session.repository}@{digest[:19]}."
                )
            if _digest_of(reply.check().body) != digest:
                raise Refused(f"{host(self.session.url)} sent something that does not match its digest.")
            return _json(reply)

        return self.context.cache.remember("images", digest, dict[str, Any], fetch)

    def _recent(self, what: str, kind: type[T], ask: Callable[[], T | None]) -> T | None:
        """Return an answer that may change, from the cache while it is fresh or the run is offline."""
        cache, key = self.context.cache, (self.session.url, what)
        kept = cache.get("images", key, tuple[float, Any])
        if kept and (self.context.settings.offline or time.time() < kept[0]):
            return msgspec.convert(kept[1], kind)
        if answer := ask():
            cache.put("images", key, (time.time() + FRESH, answer))
        return answer


def serves(platform: str, wanted: str) -> bool:
    """Return whether an image's platform is the wanted one. `linux/arm64/v8` serves `linux/arm64`."""
    shorter, longer = sorted((f"{platform}/", f"{wanted}/"), key=len)
    return bool(wanted) and longer.startswith(shorter)


def _variants(index: dict[str, Any]) -> dict[str, str]:
    """Return the digest of each platform of an index. Attestations have the platform `unknown`."""
    listed = index.get("manifests")
    entries = map(table, listed if isinstance(listed, list) else [])
    found = {_platform(table(entry, "platform")): string(entry.get("digest")) for entry in entries}
    return {platform: digest for platform, digest in found.items() if "unknown" not in platform}


def _platform(facts: dict[str, Any]) -> str:
    return "/".join(filter(None, (string(facts.get(key)) for key in ("os", "architecture", "variant"))))


def _digest_of(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def _json(reply: Reply) -> dict[str, Any]:
    try:
        return dict(msgspec.json.decode(reply.body, type=dict[str, Any]))
    except (msgspec.DecodeError, RecursionError, ValueError):
        raise Unreachable(f"{host(reply.url)} does not answer as an image registry does.") from None
