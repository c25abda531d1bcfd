"""The module proxy protocol."""

import hashlib
import json
import re
import time
from bisect import bisect_left
from collections.abc import Callable
from datetime import datetime
from typing import TypeVar

from msgspec import Struct

from depbump.api.context import Context
from depbump.api.reading import Registry
from depbump.records.errors import Refused, Rejected, Unlisted, Unreachable
from depbump.records.project import Project
from depbump.records.registry import Artifact, Metadata, Origin, Package, Release
from depbump.system.archives import Archive
from depbump.system.files import decode
from depbump.system.net.download import go_hash
from depbump.system.net.http import FOREVER, Endpoint, Reply, Request
from depbump.system.workers import once, parallel

from .gomod import ModFile, deprecation
from .proxies import Proxies
from .versions import (
    VERSIONS,
    is_incompatible,
    is_pseudo,
    major,
    order,
    path_at,
    path_of_major,
    split_major,
)

T = TypeVar("T")
LIST_SECONDS = 300
"""Proxies seldom say how long a list of versions stays fresh."""
MAJORS_SKIPPED = 1
"""Newer majors are found by asking for their paths. Publishers sometimes leave out a number."""
MOST_MAJORS = 400
_PATH = re.compile(r"[\w~-][\w.~-]*(/[\w~+-][\w.~+-]*)*", re.ASCII)
_FORGE = re.compile(r"((?:github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)/[^/]+/[^/]+)/?(.*)")


class Info(Struct):
    version: str
    published: float | None
    repository: str | None
    directory: str


class Declared(Struct):
    """What depbump keeps of a published go.mod."""

    path: str
    go: str | None
    requires: dict[str, str]
    deprecated: str | None
    retracted: list[tuple[str, str, str]]
    """The lowest and highest version of each span, and the reason."""
    real: bool
    """False for the one line that a proxy makes up for a module with no go.mod."""
    digest: str
    """Its hash, as go.sum has it."""


def connect(context: Context, project: Project | None) -> "GoProxy":
    return GoProxy(context, project)


class GoProxy(Registry):
    def __init__(self, context: Context, project: Project | None) -> None:
        self.context, self.project, self.proxies = context, project, Proxies(context)
        self.locked = {one.name: one.version for one in project.locked} if project else {}
        self.hashes = {(one.name, one.version): one.hashes for one in project.locked} if project else {}

    def origin(self, name: str) -> Origin:
        if self.proxies.is_private(name):
            return "private"
        first = [proxy.endpoint.url for proxy in self.proxies.listed[:1]]
        return "public" if first == [self.proxies.public] else "mirror"

    def origins(self) -> set[Origin]:
        """Return the kind of the configured proxies. Only the first can be a mirror."""
        own = [proxy for proxy in self.proxies.listed if proxy.endpoint.url != self.proxies.public]
        is_mirror = own == self.proxies.listed[:1] and not self.proxies.private_globs
        return {"public" if not own else "mirror" if is_mirror else "private"}

    def package(self, name: str) -> Package | None:
        """Return the releases under this path, and under those of its newer majors."""
        listed = self._listed(name)
        if listed is None:
            return None
        own = self._with_untagged(name, self._preferred(name, listed))
        lines = {name: own} | self._newer_majors(name, listed)
        releases: dict[object, Release] = {}
        for line in parallel(lambda path: self._releases(name, path, lines[path]), lines, limit=8):
            releases |= {order(release.version): release for release in line}
        return Package(name, sorted(releases.values(), key=lambda release: order(release.version)))

    def relations(self, name: str, version: str) -> Metadata:
        """Return a module's floors. A build holds one copy of each, at the highest floor.

        As a cap, a floor makes the plan move the two together. It is left open where the plan cannot choose
        the other's version, as Go then raises that by itself and nothing is blocked.
        """
        floors = self._declared(path_at(name, version), version).requires
        requires = {module: f">={floor}" for module, floor in floors.items()}
        is_partial = bool(self.context.settings.only)
        caps = {module: "" if is_partial or is_pseudo(range) else range for module, range in requires.items()}
        return Metadata(requires=requires, caps=caps)

    def metadata(self, name: str, version: str) -> Metadata:
        metadata, info = self.relations(name, version), self._info(path_at(name, version), version)
        stated = info and info.repository and (info.repository, info.directory)
        metadata.repository, metadata.directory = stated or _repository(name)
        return metadata

    def archive(self, name: str, version: str) -> Archive:
        path = path_at(name, version)
        endpoint = self._source(path, version)[0]
        artifact = Artifact(
            f"{endpoint.url}/{_escape(f'{path}/@v/{version}')}.zip", self._hash(path, version, "h1:")
        )
        return self.context.archives.open(artifact, endpoint, f"{path} {version}", f"{path}@{version}/")

    def _hash(self, path: str, version: str, kind: str) -> str:
        """Return go.sum's hash of this kind; "" for a version that the project does not use yet."""
        return next((one for one in self.hashes.get((path, version), []) if one.startswith(kind)), "")

    def _preferred(self, name: str, listed: list[str]) -> list[str]:
        """Return the tags that Go considers: once there is a go.mod, not the higher ones from before it."""
        proper = [version for version in listed if not is_incompatible(version)]
        if not proper or proper == listed or is_incompatible(self.locked.get(name, "")):
            return listed
        return proper if self._declared(name, proper[-1]).real else listed

    def _with_untagged(self, name: str, versions: list[str]) -> list[str]:
        """Add the version in use, which a proxy need not list, and an untagged module's newest commit."""
        known = {*versions, *filter(None, [self.locked.get(name)])}
        is_untagged = all(map(is_pseudo, versions))
        if is_untagged and (found := self._ask(name, "@latest", _parse_info, Info, LIST_SECONDS)):
            known.add(found[1].version)
        return sorted(filter(VERSIONS.parse, known), key=order)

    def _newer_majors(self, name: str, own: list[str]) -> dict[str, list[str]]:
        """Return the versions under each newer major's path. Some have dozens, so it asks in batches."""
        number = highest = split_major(name)[1]
        if own and is_incompatible(own[-1]):
            number = (highest := major(own[-1])) - 1
        found: dict[str, list[str]] = {}
        while number <= highest + MAJORS_SKIPPED and len(found) < MOST_MAJORS:
            batch = range(number + 1, highest + MAJORS_SKIPPED + 2 + len(found) // 2)
            paths = [path_of_major(name, number) for number in batch]
            for number, path, versions in zip(batch, paths, parallel(self._probe, paths, 8), strict=True):
                if versions and number <= highest + MAJORS_SKIPPED + 1:
                    found[path], highest = versions, max(highest, number)
        return found

    def _probe(self, path: str) -> list[str]:
        """Return the tags under a path that may not exist.

        A proxy with a list of allowed modules says no with 400 or 403, which `--offline` has to remember.
        """
        cache, key = self.context.cache, ([one.endpoint.url for one in self.proxies.listed], path)
        try:
            versions = [version for version in self._listed(path) or [] if not is_pseudo(version)]
        except Unreachable as error:
            if isinstance(error, Rejected) and error.code in (400, 403):
                cache.put("go-refusals", key, True)
            elif not (self.context.settings.offline and cache.get("go-refusals", key, bool)):
                raise
            return []
        return versions if versions and self._declared(path, versions[-1]).path == path else []

    def _releases(self, name: str, path: str, versions: list[str]) -> list[Release]:
        releases = [Release(version) for version in versions]
        if not releases:
            return []
        finals = [one for one in releases if not order(one.version).pre and not is_pseudo(one.version)]
        newest = self._declared(path, (finals or releases)[-1].version)
        for release in releases:
            release.deprecated = newest.deprecated
            release.yanked = self._withdrawal(path, release.version, newest)
        current = order(self.locked.get(name, ""))
        ahead = [one for one in releases if order(one.version) > current and one.yanked is None]
        ahead = [one for one in ahead if not order(one.version).pre]
        in_use = [one for one in releases if order(one.version) == current]
        parallel(lambda release: self._date(path, release), in_use + ahead[-1:])
        if newest.path != path:
            ahead = self._drop_moved(path, ahead)
        same_minor = [one for one in ahead if order(one.version).release[:2] == current.release[:2]]
        for candidates in [ahead, same_minor] if self.context.settings.level == "patch" else [ahead]:
            self._date_newest(path, candidates)
            self._date_newest(path, self._fitting(path, candidates))
        return releases

    def _withdrawal(self, path: str, version: str, newest: Declared) -> str | None:
        if (path, version) in self._excluded():
            return f"excluded in {self.project and self.project.manifest}"
        spans = (why for low, high, why in newest.retracted if order(low) <= order(version) <= order(high))
        return next(spans, None)

    @once
    def _excluded(self) -> set[tuple[str, ...]]:
        files, project = self.context.config, self.project
        if not files or not project or project.manifest not in files:
            return set()
        return {tuple(line.values) for line in ModFile(files.text(project.manifest), False).all("exclude")}

    def _drop_moved(self, path: str, releases: list[Release]) -> list[Release]:
        """Return the releases from before a rename. A proxy lists later ones, which Go refuses here."""
        first = bisect_left(releases, True, key=lambda one: self._declared(path, one.version).path != path)
        for release in releases[first:]:
            release.yanked = f"it is published as {self._declared(path, releases[-1].version).path}"
        if first < len(releases):
            moved = self._declared(path, releases[-1].version).path
            self.context.notices.add(f"{path} continues as {moved}, from {releases[first].version} on.")
        return releases[:first]

    def _fitting(self, path: str, releases: list[Release]) -> list[Release]:
        """Return the releases that suit the project's Go. It bisects, as a `go` line rises over time."""

        def too_new(release: Release) -> bool:
            release.runtime = self._declared(path, release.version).go
            return not VERSIONS.supports((self.project and self.project.runtime) or "", release.runtime or "")

        if not releases or not too_new(releases[-1]):
            return releases
        first = bisect_left(releases, True, key=too_new)
        for below, release in zip(releases[first:], releases[first + 1 :], strict=False):
            release.runtime = release.runtime or below.runtime
        return releases[:first]

    def _date_newest(self, path: str, releases: list[Release]) -> None:
        """Date the newest releases, down to the first that is old enough: each date costs a request."""
        for release in reversed(releases):
            if (self._date(path, release) or 0) <= time.time() - self.context.settings.min_age * 86400:
                return

    def _date(self, path: str, release: Release) -> float | None:
        info = self._info(path, release.version)
        release.published = info.published if info else None
        return release.published

    def _listed(self, path: str) -> list[str] | None:
        found = self._ask(path, "@v/list", lambda reply: _parse_list(path, reply), list[str], LIST_SECONDS)
        return found[1] if found else None

    def _info(self, path: str, version: str) -> Info | None:
        found = self._ask(path, f"@v/{version}.info", _parse_info, Info, FOREVER)
        return found[1] if found else None

    def _declared(self, path: str, version: str) -> Declared:
        return self._source(path, version)[1]

    def _source(self, path: str, version: str) -> tuple[Endpoint, Declared]:
        found = VERSIONS.parse(version) and self._ask(
            path, f"@v/{version}.mod", _parse_mod, Declared, FOREVER
        )
        if not found:
            raise Unlisted(f"No module proxy serves {path} {version}. Check the version and GOPROXY.")
        if self._hash(path, version, "mod-h1:") not in ("", f"mod-{found[1].digest}"):
            raise Refused(f"The go.mod of {path} {version} does not match go.sum. Check GOPROXY and go.sum.")
        return found

    def _ask(
        self, path: str, what: str, parse: Callable[[Reply], T], kind: type[T], max_age: float
    ) -> tuple[Endpoint, T] | None:
        """Return the first proxy that has an answer, and the answer."""
        if not self.proxies.listed and not self.proxies.is_private(path):
            raise Unreachable("GOPROXY names no http(s) proxy. Set DEPBUMP_GO_URL to one.")
        failure = None
        for endpoint, optional in self.proxies.serving(path) if _PATH.fullmatch(path) else []:
            request = Request(f"{endpoint.url}/{_escape(f'{path}/{what}')}", endpoint, limit=16 << 20)
            try:
                if (value := self.context.http.fetch(request, parse, kind, max_age)) is not None:
                    return endpoint, value
                failure = None
            except Unreachable as error:
                if not optional:
                    raise
                failure = error
        if failure:
            raise failure
        return None


def _escape(text: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"!{capital[0].lower()}", text)


def _parse_list(path: str, reply: Reply) -> list[str]:
    """Return the tags; or else the newest commit that is listed, as a proxy need not answer `@latest`."""
    listed = {line.split()[0] for line in decode(reply.body).splitlines() if line.strip()}
    versions = [version for version in listed if VERSIONS.parse(version)]
    if listed and not versions:
        raise ValueError("no versions")
    own = [version for version in versions if path_at(path, version) == path or is_incompatible(version)]
    own.sort(key=lambda one: (order(one), one))
    return [version for version in own if not is_pseudo(version)] or own[-1:]


def _parse_info(reply: Reply) -> Info:
    info = json.loads(reply.body)
    origin, stamp = info.get("Origin") or {}, info.get("Time")
    published = datetime.fromisoformat(stamp).timestamp() if stamp and stamp > "1971" else None
    address = _FORGE.fullmatch(origin.get("URL", "").removeprefix("https://").removesuffix(".git"))
    return Info(
        str(info["Version"]), published, address and f"https://{address[0]}", origin.get("Subdir", "")
    )


def _parse_mod(reply: Reply) -> Declared:
    mod = ModFile(decode(reply.body), strict=False)
    module, go = mod.all("module")[0], mod.value("go")
    spans = [
        ([value for value in one.values if value not in "[,]"], one.comment) for one in mod.all("retract")
    ]
    return Declared(
        path=module.values[0],
        go=go if go and VERSIONS.supports(go, "1.21") else None,  # Go enforces the line from 1.21 on
        requires=mod.requires,
        deprecated=deprecation(module.comment),
        retracted=[(span[0], span[-1], " ".join(why.split())) for span, why in spans if span],
        real=reply.body != f"module {module.values[0]}\n".encode(),
        digest=go_hash([("go.mod", hashlib.sha256(reply.body).hexdigest())]),
    )


def _repository(path: str) -> tuple[str | None, str]:
    """Return the repository and folder that a path implies."""
    stem = split_major(path)[0]
    match stem.split("/"):
        case ["gopkg.in", name]:
            stem = f"github.com/go-{name}/{name}"
        case ["gopkg.in", *rest]:
            stem = "/".join(["github.com", *rest])
        case ["golang.org", "x", *rest]:
            stem = "/".join(["github.com/golang", *rest])
    forge = _FORGE.fullmatch(stem)
    return (f"https://{forge[1]}", forge[2]) if forge else (None, "")
