"""One dependency, with what its registry offers."""

from bisect import bisect_left
from collections.abc import Iterator

from msgspec.structs import asdict, replace

from depbump.api import plugins
from depbump.api.reading import Registry
from depbump.records.plan import Blocker, Level, Outdated
from depbump.records.project import Dependency, Project
from depbump.records.registry import Package, Release, Version
from depbump.records.research import Advisory

DAY = 86400
_LOWEST = Version((), (0, 0, 0), True)


class Candidate:
    def __init__(
        self, project: Project, dependency: Dependency, registry: Registry, package: Package
    ) -> None:
        self.project, self.dependency, self.registry, self.package = project, dependency, registry, package
        self.name = dependency.name
        self.ecosystem = plugins.ecosystem(dependency.ecosystem)
        self.versions = self.ecosystem.versions
        self.current = dependency.current or self.newest_in(dependency.range) or ""
        self.newer: list[Release] = []
        """The final releases above `current` that are not withdrawn, oldest first."""
        self.offers: list[str] = []
        """The versions that the settings allow, oldest first. None of them is above `target`."""
        self.target: str | None = None
        self.named = False
        """The user chose `target`, so it stays even if it does not fit."""
        self.blocked = False
        self.blockers: list[Blocker] = []
        self.advisories: list[Advisory] = []

    def order(self, version: str) -> Version:
        return self.versions.parse(version) or _LOWEST

    def release(self, version: str) -> Release | None:
        releases, wanted = self.package.releases, self.order(version)
        at = bisect_left(releases, wanted, key=lambda release: self.order(release.version))
        return releases[at] if at < len(releases) and self.order(releases[at].version) == wanted else None

    def newest_in(self, *ranges: str) -> str | None:
        """What an installer would pick: a final release if there is one."""
        for releases in self._offered(), reversed(self.package.releases):
            for release in releases:
                if all(self.versions.admits(range, release.version) for range in ranges):
                    return release.version
        return None

    def find_newer(self) -> None:
        floor, now = self.order(self.current), self.release(self.current)
        self.newer = []
        for release in self._offered():
            if self.order(release.version) <= floor:
                break
            # A deprecated release is a withdrawn one, unless the whole package is deprecated.
            is_abandoned = now and now.deprecated and (not self.newer or self.newer[0].deprecated)
            if not release.deprecated or is_abandoned:
                self.newer.append(release)
        self.newer.reverse()

    def _offered(self) -> Iterator[Release]:
        tagged = self.versions.parse(self.package.latest or "")
        for release in reversed(self.package.releases):
            version = self.order(release.version)
            if not version.pre and release.yanked is None and not (tagged and version > tagged):
                yield release

    def level(self, version: str) -> Level:
        """Under 1.0, a new minor counts as a major."""
        old, new = self.order(self.current).release, self.order(version).release
        if old[:2] == new[:2]:
            return "patch"
        return "minor" if old[0] == new[0] != 0 else "major"

    @property
    def runtime(self) -> str | None:
        return self.dependency.runtime or self.project.runtime

    def notices(self) -> list[str]:
        now, then = self.release(self.current), self.release(self.target or self.current)
        notices = []
        for release in filter(None, [now] if then is now else [now, then]):
            if release.yanked is not None:
                notices.append(
                    f"{release.version} was withdrawn" + f": {release.yanked}" * bool(release.yanked)
                )
            if release.deprecated:
                notices.append(f"{release.version} is deprecated: {release.deprecated}")
        if (
            not self.runtime
            and now
            and then
            and then.runtime
            and self._raises_floor(now.runtime, then.runtime)
        ):
            language = self.ecosystem.runtime
            needs = f"{then.version} needs {language} {then.runtime}"
            notices.append(f"{needs}, and the project declares no {language} version")
        return notices

    def _raises_floor(self, before: str | None, after: str) -> bool:
        assumed = before, self.ecosystem.usual_runtime
        return not any(one and (one == after or self.versions.supports(one, after)) for one in assumed)

    def row(self) -> Outdated:
        assert self.target
        latest = max(self.target, self.newer[-1].version if self.newer else self.target, key=self.order)
        dates = [release and release.published for release in map(self.release, (self.current, latest))]
        return Outdated(
            **asdict(replace(self.dependency, current=self.current)),
            target=self.target,
            latest=latest,
            level=self.level(self.target),
            locked=self.dependency.current is not None,
            blocked=self.blocked,
            blockers=list(self.blockers),
            notices=self.notices(),
            behind=len(self.newer),
            days_behind=max(0, int((dates[1] - dates[0]) // DAY)) if dates[0] and dates[1] else None,
        )
