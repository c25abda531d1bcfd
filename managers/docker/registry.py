"""Offers an image's tags of the same variant and precision, on the platforms that the repo uses."""

import functools
import json
import re

from depbump.api.context import Context
from depbump.api.reading import Registry
from depbump.records.errors import Unlisted
from depbump.records.project import Dependency, Project
from depbump.records.registry import Metadata, NotAsked, Origin, Package, Release
from depbump.system.archives import Archive, LooseFiles
from depbump.system.workers import once

from ..common import tags
from .distribution import Repository, Tags, serves
from .references import locate
from .sessions import Server, Session

_PUBLIC = re.compile(
    r"docker\.io|ghcr\.io|quay\.io|([\w-]+\.)?gcr\.io|mcr\.microsoft\.com|public\.ecr\.aws|registry\.k8s\.io"
)
_LTS = re.compile(r"\d[02468]\.04")
MOST_PASSED_OVER = 5
"""Tags that are tried for the platforms in use. Each try counts as a pull."""


class Images(Registry):
    def __init__(self, context: Context) -> None:
        self.context = context
        self._offered: dict[tuple[str, str], str] = {}
        """For an image and a release, a tag that stands for that release."""

    def repository(self, name: str) -> Repository:
        return self._repository(*locate(name))

    @once
    def _repository(self, registry: str, repository: str) -> Repository:
        return Repository(Session(self._server(registry), repository))

    @once
    def _server(self, registry: str) -> Server:
        return Server(self.context, registry)

    def _tags(self, name: str) -> Tags:
        if found := self.repository(name).tags():
            return found
        raise NotAsked(f"{locate(name)[0]} does not show it. If it is private, run `docker login`.")

    @once
    def package(self, name: str) -> Package | None:
        found = tags.package(name, self._tags(name).names)
        if not found.releases:
            raise NotAsked("its registry has no tag of it that names a version")
        return found

    def choices(self, dependency: Dependency, current: str) -> list[Release]:
        """Return the tags. `features` has the platforms in use, and tags with the same variable."""
        name, listed = dependency.name, set(self._tags(dependency.name).names)
        releases, now = tags.choices(listed, current, fill_gaps=False), tags.tag(current)
        siblings = [one for one in dependency.features if "/" not in one]
        stays_lts = locate(name)[1] == "library/ubuntu" and _LTS.fullmatch(current)
        for release in releases:
            if release.aside or not now:
                continue
            is_missing = any(_like(one, current, release.version) not in listed for one in siblings)
            release.aside = is_missing or bool(stays_lts and not _LTS.fullmatch(release.version))
            self._offered[name, release.stands_for or ""] = release.version
        if platforms := [one for one in dependency.features if "/" in one]:
            self._require(name, releases, current, platforms)
        return releases

    def _require(self, name: str, releases: list[Release], current: str, platforms: list[str]) -> None:
        """Set aside the newest tags that lack a platform which the tag in use has."""
        repository = self.repository(name)
        for release in tags.offered_after(releases, current)[:MOST_PASSED_OVER]:
            lacking = lacks(repository.platforms(repository.digest(release.version)), platforms)
            if not lacking or lacks(repository.platforms(repository.digest(current)), lacking) == lacking:
                return
            release.aside = True
            self.context.notices.add(f"{name} {release.version} has no image for {', '.join(lacking)}.")

    def pin(self, name: str, version: str) -> str:
        return self.repository(name).digest(version)

    def origin(self, name: str) -> Origin:
        found = self.repository(name).tags()
        if not found or found.is_private:
            return "private"
        registry = locate(name)[0]
        is_replaced = registry == "docker.io" and self.context.settings.docker_url
        return "public" if _PUBLIC.fullmatch(registry) and not is_replaced else "mirror"

    def metadata(self, name: str, version: str) -> Metadata:
        source = self.repository(name).image(self._digest(name, version), "").source
        address = source.partition("#")[0].rstrip("/").removesuffix(".git")
        return Metadata(repository=address if address.startswith(("https://", "http://")) else None)

    def archive(self, name: str, version: str) -> Archive:
        digest = self._digest(name, version)

        def fetch() -> dict[str, bytes]:
            return {
                "config.json": json.dumps(self.repository(name).image(digest, "").config, indent=1).encode()
            }

        return LooseFiles(f"{name} {version}", digest, fetch)

    def _digest(self, name: str, version: str) -> str:
        """Return the digest of a tag, or of a release, which is asked for by a tag that was offered."""
        is_tag = version in self._tags(name).names
        if not is_tag and (name, version) not in self._offered:
            raise Unlisted(f"{locate(name)[0]} has no tag {version} of {name}.")
        return self.pin(name, version if is_tag else self._offered[name, version])


def lacks(platforms: list[str], wanted: list[str]) -> list[str]:
    """Return the wanted platforms that are not among an image's."""
    return [one for one in wanted if not any(serves(platform, one) for platform in platforms)]


def _like(sibling: str, current: str, version: str) -> str:
    """Return what another tag becomes when the version that it shares with `current` moves."""
    old, new = (re.split("[-_]", one)[0] for one in (current, version))
    return sibling.replace(old, new, 1)


def connect(context: Context, project: Project | None) -> Images:
    return _shared(context)


_shared = functools.lru_cache(maxsize=4)(Images)
