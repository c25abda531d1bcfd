"""The client for npm registries."""

import functools
import posixpath
from typing import Literal
from urllib.parse import quote

import msgspec
from msgspec import Raw

from depbump.api.context import Context
from depbump.records.errors import Unlisted, Unreachable
from depbump.records.project import Project
from depbump.records.registry import Metadata, Package
from depbump.system.archives import Archive
from depbump.system.net.http import Reply, Request, host
from depbump.system.workers import once

from ..common.defaults import public_origin
from . import packuments, rcfiles
from .addresses import Addresses
from .shapes import upwards
from .specifiers import is_name


class NpmRegistry:
    def __init__(self, context: Context, addresses: Addresses) -> None:
        self.context, self.addresses = context, addresses

    def package(self, name: str) -> Package | None:
        if not is_name(name):
            return None
        request = self._request(name)

        def parse(reply: Reply) -> Package:
            packument = packuments.decode(reply.body)
            # Kept apart, so that a look-up reads little and research downloads nothing twice.
            self.context.cache.put("packuments", request.url, msgspec.json.encode(packument.entries()))
            return packuments.package(name, packument)

        found = self.context.http.fetch(request, parse, Package)
        return found if found and found.releases else None

    def metadata(self, name: str, version: str) -> Metadata:
        return packuments.metadata(name, self._entry(name, version))

    relations = metadata

    def archive(self, name: str, version: str) -> Archive:
        artifact = packuments.artifact(self._entry(name, version))
        if not artifact:
            raise Unreachable(f"The registry gives no archive for {name} {version}.")
        url = self.addresses.rehome(name, artifact.url)
        endpoint = self.addresses.endpoint(name, url)
        label = f"{name} {version}"
        return self.context.archives.open(msgspec.structs.replace(artifact, url=url), endpoint, label)

    def source_archive(self, name: str, version: str, limit: int) -> Archive | None:
        return None

    def origin(self, name: str) -> Literal["public", "mirror", "private"]:
        return self.addresses.origin(name)

    def _request(self, name: str) -> Request:
        endpoint = self.addresses.endpoint(name)
        # The abbreviated document has neither dates nor repositories.
        return Request(
            f"{endpoint.url}/{quote(name, safe='@')}", endpoint, headers={"accept": "application/json"}
        )

    @once
    def _entry(self, name: str, version: str) -> packuments.Entry:
        listed = self.package(name)
        exists = listed and any(release.version == version for release in listed.releases)
        raw = (self._kept(name).get(version) or self._fetched(name).get(version)) if exists else None
        if not raw:
            where = host(self.addresses.endpoint(name).url)
            raise Unlisted(f"{where} has no {name} {version}. Check the name and the version.")
        return msgspec.json.decode(raw, type=packuments.Entry)

    @once
    def _kept(self, name: str) -> dict[str, Raw]:
        return _index(self.context.cache.get("packuments", self._request(name).url, bytes))

    def _fetched(self, name: str) -> dict[str, Raw]:
        """For when the cache has dropped the entries, or cannot be written."""

        def parse(reply: Reply) -> bytes:
            return msgspec.json.encode(packuments.decode(reply.body).entries())

        return _index(self.context.http.fetch(self._request(name), parse, bytes))


def _index(entries: bytes | None) -> dict[str, Raw]:
    return msgspec.json.decode(entries or b"{}", type=dict[str, Raw])


def connect(context: Context, project: Project | None) -> NpmRegistry:
    if project is None:
        return _connect(context, "npm", ())
    folders = upwards(posixpath.dirname(project.lock or project.manifest))
    # Only Yarn looks above the workspace's root, which a lock marks.
    looks_up = project.manager == "yarn" or not project.lock
    return _connect(context, project.manager, tuple(folders if looks_up else folders[:1]))


@functools.lru_cache(maxsize=256)
def _connect(context: Context, manager: str, folders: tuple[str, ...]) -> NpmRegistry:
    public = public_origin(context.cache, "npm")
    return NpmRegistry(context, Addresses(context, rcfiles.layers(context, manager, folders), public))
