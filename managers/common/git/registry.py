"""The registry of an ecosystem whose packages are git repositories, and whose versions are their tags."""

import contextlib
import os
import time
from abc import abstractmethod
from urllib.parse import quote

from depbump.api.context import Context
from depbump.api.reading import Registry
from depbump.records.errors import Unlisted, Unreachable
from depbump.records.project import Dependency
from depbump.records.registry import Metadata, NotAsked, Origin, Package, Release
from depbump.system import secrets
from depbump.system.archives import Archive, LooseFiles
from depbump.system.net.guard import is_confidential, origin
from depbump.system.net.http import Endpoint, Request, basic, netloc
from depbump.system.workers import once

from .. import tags
from ..cutoffs import DAY
from ..defaults import netrc_login
from .remote import Remote

PUBLIC_GITHUB = "https://github.com"
_PUBLIC_FORGES = "github.com", "gitlab.com", "codeberg.org", "bitbucket.org"
MOST_DATED = 200
LARGEST_FILE = 1 << 20


class GitRegistry(Registry):
    described_by: tuple[str, ...] = ()
    """The files at a repository's top that stand for its archive."""

    def __init__(self, context: Context) -> None:
        self.context, self.github = context, Endpoint.at(context.settings.github_url)

    @abstractmethod
    def address(self, name: str) -> str:
        """Return the http(s) address of a package's repository, without `.git`."""

    def package(self, name: str) -> Package | None:
        found = tags.package(name, self._commits(name))
        if not found.releases:
            raise NotAsked("its repository has no tag that names a version")
        return found

    def current(self, dependency: Dependency) -> str | None:
        """Return the tag in use. A comment beside a commit counts only if no tag says better."""
        commits, said = self._commits(dependency.name), dependency.current
        if not dependency.pin or commits.get(said or "", "").startswith(dependency.pin):
            return said
        if version := tags.most_precise(commits, dependency.pin) or said:
            return version
        raise NotAsked("it is pinned to a commit that no tag names")

    def choices(self, dependency: Dependency, current: str) -> list[Release]:
        commits = self._commits(dependency.name)
        releases = tags.choices(commits, current, fill_gaps=True)
        if newer := tags.offered_after(releases, current)[:MOST_DATED]:
            in_use = [release for release in releases if release.version == current]
            with contextlib.suppress(Unreachable):  # the look-up then says that it has no dates
                self._date(self._remote(dependency.name), newer + in_use, commits)
        return releases

    def _date(self, remote: Remote, releases: list[Release], commits: dict[str, str]) -> None:
        """Date the releases. A server that sends all files with a commit is asked as little as can be."""
        old_enough = time.time() - self.context.settings.min_age * DAY
        for batch in [releases] if remote.can_filter else [[release] for release in releases]:
            for release, made in zip(
                batch, remote.times([commits[one.version] for one in batch]), strict=True
            ):
                release.published = made
            if (batch[-1].published or 0) <= old_enough:
                return

    def pin(self, name: str, version: str) -> str | None:
        return self._commits(name).get(version)

    def origin(self, name: str) -> Origin:
        if "forge" not in self.context.settings.sources or self._remote(name).is_private:
            return "private"
        is_known = self._on_github(name) or netloc(self.address(name)) in _PUBLIC_FORGES
        return "public" if is_known else "mirror"

    def metadata(self, name: str, version: str) -> Metadata:
        return Metadata(repository=self.address(name))

    def archive(self, name: str, version: str) -> Archive:
        commit = self.pin(name, version)

        def fetch() -> dict[str, bytes]:
            found = {path: self.file(name, commit, path) for path in self.described_by} if commit else {}
            return {path: data for path, data in found.items() if data is not None}

        return LooseFiles(f"{name} {version}", f"{self.address(name)}@{commit}", fetch)

    def commit(self, dependency: Dependency, version: str) -> str:
        """Return the commit of a version: the dependency's own pin, if that is the version in use."""
        is_in_use = version == self.current(dependency)
        if commit := (dependency.pin if is_in_use else None) or self.pin(dependency.name, version):
            return commit
        raise Unlisted(f"{dependency.name} has no tag {version}.")

    def file(self, name: str, commit: str, path: str) -> bytes | None:
        """Return a file of a commit, or None if it has none."""

        def fetch() -> list[bytes]:
            data = self._raw_file(name, commit, path) or self._remote(name).file(commit, path)
            return [] if data is None else [data[:LARGEST_FILE]]

        key = self.address(name), commit, path
        return next(iter(self.context.cache.remember("git", key, list[bytes], fetch)), None)

    def link(self, name: str, version: str, path: str, line: int = 0) -> str:
        """Return where a person can read a file of a version."""
        if slug := self._on_github(name):
            return f"{self.github.url}/{slug}/blob/{quote(f'{version}/{path}')}" + (
                f"#L{line}" if line else ""
            )
        return f"{name} {version}: {path}" + (f":{line}" if line else "")

    def _raw_file(self, name: str, commit: str, path: str) -> bytes | None:
        """Return a public file from GitHub in one small request. Git's protocol has the last word."""
        if (slug := self._on_github(name)) and not self._remote(name).is_private:
            raw = Endpoint.at(self.context.settings.github_raw_url)
            request = Request(f"{raw.url}/{slug}/{commit}/{quote(path)}", raw, limit=LARGEST_FILE, seconds=10)
            with contextlib.suppress(Unreachable):
                return self.context.http.send(request).check().body
        return None

    def _on_github(self, name: str) -> str | None:
        """Return `OWNER/REPO` for a repository on the GitHub that the user has configured."""
        for site in PUBLIC_GITHUB, self.github.url:
            if self.address(name).startswith(f"{site}/"):
                return self.address(name)[len(site) + 1 :]
        return None

    def _commits(self, name: str) -> dict[str, str]:
        if "forge" not in self.context.settings.sources:
            raise NotAsked("its tags are on a forge, which --sources leaves out")
        if listing := self._remote(name).listing():
            return listing.commits
        way_in = "GITHUB_TOKEN" if self._on_github(name) else "a login in ~/.netrc"
        raise NotAsked(f"its repository is private or gone. For a private one, give {way_in} access to it.")

    def _remote(self, name: str) -> Remote:
        slug = self._on_github(name)
        return self._connect(f"{self.github.url}/{slug}" if slug else self.address(name))

    @once
    def _connect(self, url: str) -> Remote:
        site = self.github if url.startswith(f"{self.github.url}/") else Endpoint(url)
        login = (self._github_login() if site is self.github else None) or netrc_login(origin(url)[1])
        authorization = site.authorization or (basic(*login) if login and is_confidential(url) else "")
        secrets.add_authorization(authorization)
        return Remote(self.context, f"{url}.git", Endpoint(site.url, authorization))

    def _github_login(self) -> tuple[str, str] | None:
        """Return the user's token as git takes it, unless a workflow of another GitHub issued it."""
        token = (os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN") or "").strip()
        issuer = os.environ.get("GITHUB_SERVER_URL") or self.github.url
        return ("x-access-token", token) if token and netloc(issuer) == netloc(self.github.url) else None
