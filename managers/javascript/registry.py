"""The client for npm registries."""

import posixpath
from functools import lru_cache, partial
from typing import NoReturn
from urllib.parse import quote

import msgspec
from msgspec import Raw, Struct

from depbump.api.context import Context
from depbump.api.reading import Registry
from depbump.records.errors import Rejected, Unlisted, Unreachable
from depbump.records.project import Locked, Project
from depbump.records.registry import Cutoff, Metadata, Origin, Package
from depbump.system.archives import Archive
from depbump.system.net.http import FOREVER, Endpoint, Reply, Request, host
from depbump.system.workers import Once, once

from ..common.defaults import public_origin
from ..common.paths import upwards
from ..common.provenance import Provenance
from . import packuments, rcfiles
from .addresses import Addresses
from .specifiers import is_name

MANY_RELEASES = 500
OPEN_PACKUMENTS = 8
"""The entries of a thousand packages take 100 MB, and most are asked for one version."""
WEEK = 7 * 86400
_connections = Once()


class _Single(Struct):
    """What the registry's document on one release says."""

    metadata: Metadata
    hashes: list[str]


class NpmRegistry(Registry):
    def __init__(self, context: Context, addresses: Addresses, manager: str, locked: list[Locked]) -> None:
        self.context, self.addresses, self.manager = context, addresses, manager
        self._kept = lru_cache(OPEN_PACKUMENTS)(self._read_kept)
        self._looked_up: set[str] = set()
        self._serves_singles = True
        self.provenance = Provenance(
            locked,
            lambda name: [addresses.endpoint(name).url],
            addresses.is_public,
            can_be_tied=lambda name: name.startswith("@"),
        )

    @once
    def package(self, name: str) -> Package | None:
        self._looked_up.add(name)
        self.provenance.permit(name)
        found = self._listed(name) if is_name(name) else None
        self.provenance.confirm(name, partial(self._hashes, name) if found else None)
        return found

    def _listed(self, name: str) -> Package | None:
        request = self._request(name)

        def parse(reply: Reply) -> Package:
            packument = packuments.decode(reply.body)
            # Kept apart, so that a look-up reads little and research downloads nothing twice. Nightly builds
            # are most of the entries, and seldom wanted.
            entries = packument.entries()
            if len(entries) > MANY_RELEASES:
                entries = {number: entry for number, entry in entries.items() if "-" not in number}
            self.context.cache.put("packuments", request.url, msgspec.json.encode(entries))
            return packuments.package(name, packument)

        found = self.context.http.fetch(request, parse, Package)
        return found if found and found.releases else None

    def metadata(self, name: str, version: str) -> Metadata:
        return packuments.metadata(name, self._entry(name, version))

    def relations(self, name: str, version: str) -> Metadata:
        """Return a release's dependencies from its own document, unless the package's is loaded.

        A lock without peer ranges needs those of every package. Such a document is a hundredth of the size,
        and never changes. Not every registry has it.
        """
        if name in self._looked_up or not (self._serves_singles and is_name(name)):
            return self.metadata(name, version)
        self.provenance.permit(name)
        versions = {version, *(one.version for one in self.provenance.doubts(name))}
        singles = {one: found for one in sorted(versions) if (found := self._single(name, one))}
        if len(singles) == len(versions):
            self.provenance.confirm(name, lambda one: singles[one].hashes)
            return singles[version].metadata
        metadata = self.metadata(name, version)
        self._serves_singles &= version in singles
        return metadata

    def _single(self, name: str, version: str) -> _Single | None:
        def parse(reply: Reply) -> _Single:
            entry = packuments.decode_release(reply.body, version)
            return _Single(packuments.metadata(name, entry), packuments.hashes(entry))

        request = self._request(name)
        request = msgspec.structs.replace(request, url=f"{request.url}/{quote(version, safe='')}")
        try:
            return self.context.http.fetch(request, parse, _Single, FOREVER)
        except Unreachable:  # the package's document tells what is wrong, if anything is
            return None

    def optional(self, name: str, version: str) -> dict[str, str]:
        return packuments.optional(self._entry(name, version))

    def archive(self, name: str, version: str) -> Archive:
        artifact = packuments.artifact(self._entry(name, version))
        if not artifact:
            raise Unreachable(f"The registry gives no archive for {name} {version}.")
        url = self.addresses.rehome(name, artifact.url)
        endpoint = self.addresses.endpoint(name, url)
        label = f"{name} {version}"
        return self.context.archives.open(msgspec.structs.replace(artifact, url=url), endpoint, label)

    def cutoff(self, name: str) -> Cutoff | None:
        return rcfiles.release_cutoff(self.addresses.layers, self.manager, name)

    @once
    def origin(self, name: str) -> Origin:
        origin = self.provenance.origin(name, lambda: self.addresses.origin(name))
        if origin != "public" or not name.startswith("@"):
            return origin
        # The public registry also holds scoped packages that only their owners can see.
        if self.addresses.origin(name) != "public":
            return "mirror"
        return "public" if self._is_open(name) else "private"

    def origins(self) -> set[Origin]:
        keys = {key for layer in self.addresses.layers for key in layer.values if key.startswith("@")}
        found: set[Origin] = set()
        for name in "", *(key.partition(":")[0] + "/" for key in keys):
            origin = self.addresses.origin(name)
            has_token = origin == "public" and self.addresses.endpoint(name).authorization
            found.add("private" if has_token else origin)
        return found

    def _is_open(self, name: str) -> bool:
        """Return whether the registry shows a package to anybody. It is asked only if we have a token."""
        request = self._request(name)
        if not request.endpoint or not request.endpoint.authorization:
            return True
        anonymous = Request(request.url, Endpoint(request.endpoint.url, "", request.endpoint.ca_file), "HEAD")
        try:
            return bool(self.context.http.fetch(anonymous, lambda reply: True, bool, WEEK))
        except Rejected:
            return False

    def _hashes(self, name: str, version: str) -> list[str] | None:
        """Return a release's hashes. They are cached apart, so that a warm run decodes no packument."""
        if not self._has(name, version):
            return None
        key = self._request(name).url, version
        return self.context.cache.remember(
            "npm-hashes", key, list[str], lambda: packuments.hashes(self._decoded(name, version))
        )

    def _has(self, name: str, version: str) -> bool:
        listed = self._listed(name)
        return bool(listed and any(release.version == version for release in listed.releases))

    def _request(self, name: str) -> Request:
        endpoint = self.addresses.endpoint(name)
        # The abbreviated document has neither dates nor repositories.
        return Request(
            f"{endpoint.url}/{quote(name, safe='@')}", endpoint, headers={"accept": "application/json"}
        )

    @once
    def _entry(self, name: str, version: str) -> packuments.Entry:
        return self._decoded(name, version) if self.package(name) else self._absent(name, version)

    def _decoded(self, name: str, version: str) -> packuments.Entry:
        exists = self._has(name, version)
        raw = (self._kept(name).get(version) or self._fetched(name).get(version)) if exists else None
        # A copy, since the entry's undecoded parts would hold on to the whole document.
        return msgspec.json.decode(raw.copy(), type=packuments.Entry) if raw else self._absent(name, version)

    def _absent(self, name: str, version: str) -> NoReturn:
        where = host(self.addresses.endpoint(name).url)
        raise Unlisted(f"{where} has no {name} {version}. Check the name and the version.")

    def _read_kept(self, name: str) -> dict[str, Raw]:
        return _index(self.context.cache.get("packuments", self._request(name).url, bytes))

    def _fetched(self, name: str) -> dict[str, Raw]:
        """Return the entries anew, for one that was not kept, or that the cache has dropped."""

        def parse(reply: Reply) -> bytes:
            return msgspec.json.encode(packuments.decode(reply.body).entries())

        return _index(self.context.http.fetch(self._request(name), parse, bytes))


def _index(entries: bytes | None) -> dict[str, Raw]:
    return msgspec.json.decode(entries or b"{}", type=dict[str, Raw])


def connect(context: Context, project: Project | None) -> NpmRegistry:
    """Return the project's client. The members of a workspace share one."""
    manager, locked = (project.manager, project.locked) if project else ("npm", [])
    folders = upwards(posixpath.dirname(project.lock or project.manifest)) if project else []
    if project and project.lock and manager != "yarn":  # only Yarn looks above the root, which a lock marks
        folders = folders[:1]

    def make() -> NpmRegistry:
        layers, public = rcfiles.layers(context, manager, folders), public_origin(context.cache, "npm")
        return NpmRegistry(context, Addresses(context, layers, public), manager, locked)

    return _connections((context, manager, *folders, id(locked) if locked else 0), make)
