"""One dependency, with what its registry offers."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator

from msgspec.structs import asdict, replace

from depbump.api import plugins
from depbump.api.reading import Registry
from depbump.records.analysis import Gap, Observation
from depbump.records.plan import Blocker, Level, Outdated
from depbump.records.project import Dependency, Project, Runtime
from depbump.records.registry import Package, Release, Version
from depbump.records.research import Advisory
from depbump.system.workers import once

DAY = 86400
_LOWEST = Version((), (0, 0, 0), True)
_UNSTABLE = re.compile(r"dev|nightly|canary|experimental|snapshot|insiders", re.IGNORECASE)


class Candidate:
    """A dependency that was looked up. `Lookup` fills in its offers, its target and what blocks it."""

    def __init__(
        self,
        project: Project,
        dependency: Dependency,
        registry: Registry,
        package: Package,
        likely_runtime: Callable[[], Runtime | None] = lambda: None,
    ) -> None:
        self.likely_runtime = likely_runtime
        """Finds the language version that the project seems to run on, for one that declares none."""
        self.project, self.dependency, self.registry, self.package = project, dependency, registry, package
        self.name = dependency.name
        self.ecosystem = plugins.ecosystem(dependency.ecosystem)
        self.versions = self.ecosystem.versions
        self.cutoff = registry.cutoff(self.name)
        self.current = registry.current(dependency) or ""
        if (tags := registry.choices(dependency, self.current)) is not None:
            self.package = Package(package.name, tags)
        self.current = self.current or self.newest_in(dependency.range) or ""
        self.newer: list[Release] = []
        """The releases above `current` that could be offered and are not withdrawn, oldest first."""
        self.offers: list[str] = []
        """The versions that the settings allow, oldest first. None of them is above `target`."""
        self.target: str | None = None
        self.named = False
        """The user chose `target`, so it stays even if it does not fit."""
        self.blocked = False
        self.blockers: list[Blocker] = []
        self.advisories: list[Advisory] = []
        self.warnings: list[str] = []
        """What is to be said of the version in use, apart from what its registry says."""
        self.stops: list[str] = []
        """The offers that a route should stop at, as their lines have long-term support."""
        self.observations: list[Observation] = []
        self.gaps: list[Gap] = []
        """With `observations`, what the look-up has found out about `target`."""
        self.doubt = ""
        """Why no reading can clear it, where the look-up knows: for a runtime, and for its image."""

    def order(self, version: str) -> Version:
        return self.versions.parse(version) or _LOWEST

    @once
    def release(self, version: str) -> Release | None:
        releases, wanted = self.package.releases, self.order(version)
        at = bisect_left(releases, wanted, key=lambda release: self.order(release.version))
        return releases[at] if at < len(releases) and self.order(releases[at].version) == wanted else None

    def exact(self, version: str) -> str:
        """Return the release that a version stands for, which differs for a tag such as `v4`."""
        release = self.release(version)
        return release.stands_for or version if release else version

    def newest_in(self, *ranges: str) -> str | None:
        """Return the newest version in all ranges, as an installer would: a final one if there is any."""
        takeable = (release for release in self._offered() if not self.is_past_cutoff(release))
        for releases in takeable, reversed(self.package.releases):
            for release in releases:
                if all(self.versions.admits(range, release.version) for range in ranges):
                    return release.version
        return None

    def is_past_cutoff(self, release: Release) -> bool:
        """Return whether the package manager's own settings refuse a release as too new."""
        return bool(self.cutoff and release.published and release.published > self.cutoff.time)

    def find_newer(self) -> None:
        """Set `newer`, from `current`."""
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
        """Yield the releases that may be a target, the newest first."""
        tagged = self.versions.parse(self.package.latest or "")
        offers_pre = self._lives_on_prereleases()
        for release in reversed(self.package.releases):
            version = self.order(release.version)
            if release.yanked is not None or release.aside:
                continue
            if version.pre:
                if offers_pre and self._continues(release.version, tagged):
                    yield release
            elif not (tagged and version > tagged):
                yield release

    def _lives_on_prereleases(self) -> bool:
        """Return whether a pre-release is in use that no final release has overtaken."""
        now = self.versions.parse(self.current)
        return bool(now and now.pre) and not any(final > self.order(self.current) for final in self._finals())

    def _finals(self) -> Iterator[Version]:
        live = (
            self.order(one.version)
            for one in reversed(self.package.releases)
            if one.yanked is None and not one.aside
        )
        return (version for version in live if not version.pre)

    def _continues(self, prerelease: str, tagged: Version | None) -> bool:
        """Return whether a pre-release is on the track of the one in use, and not a preview of another."""
        version = self.order(prerelease)
        if _UNSTABLE.search(prerelease) and not _UNSTABLE.search(self.current):
            return False
        if tagged and tagged >= self.order(self.current):
            return version <= tagged
        return version.release == self.order(self.current).release or not any(self._finals())

    def level(self, version: str) -> Level:
        """Return how large the bump to a version is."""
        return self.versions.level(self.current, version)

    @property
    def floats(self) -> bool:
        """Whether only a range is declared, so that `current` is a guess."""
        return self.dependency.current is None and not self.dependency.pin

    @property
    def runtime(self) -> str | None:
        """The language versions that the project declares for this dependency.

        A floor that a development tool is already past is there for the project's users, and not for it.
        """
        declared, now = self.dependency.runtime or self.project.runtime, self.release(self.current)
        if declared and self.dependency.dev and now and now.runtime:
            is_floor = declared.startswith(">") and "<" not in declared
            return None if is_floor and not self.versions.supports(declared, now.runtime) else declared
        return declared

    def notices(self) -> list[str]:
        """Return what the registry says against the version in use and the target."""
        now, then = self.release(self.current), self.release(self.target or self.current)
        notices = list(self.warnings)
        for release in filter(None, [now] if then is now else [now, then]):
            if release.yanked is not None:
                reason = f": {release.yanked}" if release.yanked else ""
                notices.append(f"{release.version} was withdrawn{reason}")
            if release.deprecated:
                notices.append(f"{release.version} is deprecated: {release.deprecated}")
        return notices

    def needs_runtime(self) -> str | None:
        """Return what the target newly needs, such as "Node >=22", of a project that declares nothing."""
        now, then = self.release(self.current), self.release(self.target or self.current)
        if (
            not self.runtime
            and now
            and then
            and then.runtime
            and self._raises_floor(now.runtime, then.runtime)
        ):
            return f"{self.ecosystem.runtime} {then.runtime}"
        return None

    def _raises_floor(self, before: str | None, after: str) -> bool:
        assumed = before, self.ecosystem.usual_runtime
        return not any(one and (one == after or self.versions.supports(one, after)) for one in assumed)

    def pins(self, *versions: str | None) -> dict[str, str]:
        """Return the commit or digest of each version, if the dependency is pinned to one."""
        wanted = filter(None, versions) if self.dependency.pin else ()
        return {version: pin for version in wanted if (pin := self.registry.pin(self.name, version))}

    def row(self) -> Outdated:
        """Return the record of a dependency that is behind."""
        assert self.target
        latest = max(self.target, self.newer[-1].version if self.newer else self.target, key=self.order)
        dates = [release and release.published for release in map(self.release, (self.current, latest))]
        return Outdated(
            **asdict(replace(self.dependency, current=self.current)),
            target=self.target,
            latest=latest,
            level=self.level(self.target),
            locked=not self.floats,
            blocked=self.blocked,
            blockers=list(self.blockers),
            notices=self.notices(),
            needs_runtime=self.needs_runtime(),
            pins=self.pins(self.target),
            behind=len(self.newer),
            days_behind=max(0, int((dates[1] - dates[0]) // DAY)) if dates[0] and dates[1] else None,
        )
