"""Lowers wanted versions until they fit the runtime and each other's caps."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from depbump.lookup.candidate import Candidate
from depbump.lookup.environment import Environment, PackageVersion
from depbump.lookup.indirect import resolve
from depbump.records.plan import Blocker

FAR = "99999.0.0"
"""Two ranges that both admit this have no upper end, so they always meet."""


class Link(NamedTuple):
    """Two direct dependencies that must move in one step."""

    first: PackageVersion
    second: PackageVersion
    reason: str


def own_blocker(candidate: Candidate, version: str) -> Blocker | None:
    """Return what the project itself has against a version: a constraint, a cutoff or its runtime."""
    project = candidate.project
    range, file = project.limit(candidate.name, candidate.current)
    if range and not candidate.versions.admits(range, version):
        return Blocker(version, file, f"{file} limits it to {range}", f"Lift that limit in {file}.")
    release, now = candidate.release(version), candidate.release(candidate.current)
    if release and candidate.cutoff and version != candidate.current and candidate.is_past_cutoff(release):
        setting = candidate.cutoff.setting
        return Blocker(version, setting, f"it is too new for {setting}", f"Wait, or change {setting}.")
    # Asking no more than the version in use does is no new obstacle.
    if not release or not release.runtime or (now and now.runtime == release.runtime):
        return None
    language, supports = candidate.ecosystem.runtime, candidate.versions.supports
    needed = f"{language} {release.runtime}"
    if declared := candidate.runtime:
        if supports(declared, release.runtime):
            return None
        reason = f"it needs {needed}, and {project.runtime_source or project.manifest} says {declared}"
        return Blocker(version, language, reason, f"Move the project to {needed}.")
    # A version that the user named stands. So does any, if the guess does not even suit the one in use.
    likely = None if candidate.named else candidate.likely_runtime()
    if not likely or supports(likely.range, release.runtime):
        return None
    if now and now.runtime and not supports(likely.range, now.runtime):
        return None
    reason = f"it needs {needed}, and {likely.source} {likely.range.strip('=.*')}"
    return Blocker(version, language, reason, f"Move to {needed}, and declare that in {project.manifest}.")


def capped_by(environment: Environment, by: PackageVersion, name: str, version: str, range: str) -> Blocker:
    """Return the blocker for a version that another package's range refuses."""
    through = "" if by.name in environment.direct_names else ", ".join(environment.through(by.name)[:3])
    return Blocker(
        version,
        by.name,
        f"{by.name} {by.version}{through and f' (through {through})'} needs {name} {range}",
        f"Wait for a release of {by.name} that allows {name} {version}.",
    )


class Fit:
    """The newest choices that fit together. Versions only go down, and one with no choice left stays."""

    def __init__(
        self, environment: Environment, choices: dict[PackageVersion, list[str]], firm: set[PackageVersion]
    ) -> None:
        self.environment, self.firm = environment, firm
        self.choices = {package: list(versions) for package, versions in choices.items()}
        self.blockers: dict[PackageVersion, list[Blocker]] = defaultdict(list)
        self.by_name: dict[str, list[PackageVersion]] = defaultdict(list)
        for package in environment.direct:
            self.by_name[package.name].append(package)
        for package in choices:
            self._fit_project(package)
        targets = [PackageVersion(package.name, self.version(package)) for package in choices]
        environment.learn([*environment.direct, *targets] if choices else [])  # or each is a round trip
        # Needs come first: they settle which versions of the dependents there will be.
        while sum(map(self._fit_needs, choices)) or sum(map(self._fit_dependents, choices)):
            pass

    def version(self, package: PackageVersion) -> str:
        choices = self.choices.get(package)
        return choices[-1] if choices else package.version

    def links(self) -> list[Link]:
        """Return the pairs in which one package's version fits only if the other moves too."""
        links = []
        for package in filter(self._moves, self.choices):
            version, admits = self.version(package), self._row(package).versions.admits
            for dependent, range in self._caps_on(package):
                if not admits(range, version):
                    reason = f"{dependent.name} {dependent.version} needs {package.name} {range}"
                    links += [
                        Link(package, one, reason) for one in self._owners(dependent) if self._moves(one)
                    ]
            for other, range in self._needs(package, version):
                if not admits(range, other.version) and self._moves(other):
                    links.append(Link(package, other, f"{package.name} {version} needs {other.name} {range}"))
            quarrels = self._quarrels(package, version, lambda other: other.version)
            links += [Link(package, other, reason) for other, reason, _ in quarrels if self._moves(other)]
        return links

    def _moves(self, package: PackageVersion) -> bool:
        return bool(self.choices.get(package))

    def _row(self, package: PackageVersion) -> Candidate:
        return self.environment.direct[package][0]

    def _lower(self, package: PackageVersion, keep: list[str], blocker: Blocker) -> bool:
        if all(known.by != blocker.by for known in self.blockers[package]):
            self.blockers[package].append(blocker)
        if package not in self.firm:
            self.choices[package] = keep
        return package not in self.firm

    def _fit_project(self, package: PackageVersion) -> None:
        for row in self.environment.direct[package]:
            while self._moves(package) and (blocker := own_blocker(row, self.version(package))):
                if not self._lower(package, self.choices[package][:-1], blocker):
                    break

    def _caps_on(self, package: PackageVersion) -> list[tuple[PackageVersion, str]]:
        """Return each dependent's range on a package.

        A range that the version in use already breaks is about another copy or platform, and is left out.
        """
        admits, caps = self._row(package).versions.admits, self.environment.caps
        ranges = [
            (dependent, caps(dependent)[package.name])
            for dependent in self.environment.dependents.get(package.name, [])
        ]
        return [(dependent, range) for dependent, range in ranges if admits(range, package.version)]

    def _owners(self, dependent: PackageVersion) -> list[PackageVersion]:
        """Return the direct dependencies that decide a package's version."""
        if dependent in self.environment.direct:
            return [dependent]
        return [
            package for name in self.environment.through(dependent.name) for package in self.by_name[name]
        ]

    def _after(self, dependent: PackageVersion, package: PackageVersion) -> PackageVersion | None:
        """Return a dependent's version after the plan's moves; None if it leaves or follows `package`."""
        if dependent in self.environment.direct:
            return PackageVersion(dependent.name, self.version(dependent))
        owners = self._owners(dependent)
        if owners == [package]:
            return None
        for owner in filter(self._moves, owners):
            for move in resolve(self.environment, self._row(owner), self.version(owner)).moves:
                if (move.name, move.old) == dependent:
                    return PackageVersion(dependent.name, move.new) if move.new else None
        return dependent

    def _fit_dependents(self, package: PackageVersion) -> bool:
        admits, lowered = self._row(package).versions.admits, False
        for dependent, range in self._caps_on(package):
            if not self._moves(package) or admits(range, self.version(package)):
                continue
            after = self._after(dependent, package)
            if after == dependent or (after and dependent not in self.environment.direct):
                range = (
                    range
                    if after == dependent
                    else self.environment.relations(after).caps.get(package.name, "")
                )
                lowered |= self._cap(package, after or dependent, range)
        return lowered

    def _cap(self, package: PackageVersion, by: PackageVersion, range: str) -> bool:
        if not self._moves(package):
            return False
        admits, version = self._row(package).versions.admits, self.version(package)
        if admits(range, version):
            return False
        blocker = capped_by(self.environment, by, package.name, version, range)
        # What lies below stays a choice even if this range shuts it out, as `by` may yet come down too.
        keep = list(self.choices[package])
        while keep and not admits(range, keep[-1]):
            keep.pop()
        return self._lower(package, keep, blocker)

    def _needs(self, package: PackageVersion, version: str) -> list[tuple[PackageVersion, str]]:
        """Return the ranges that a new version puts on the other direct dependencies."""
        caps, admits = self.environment.caps, self._row(package).versions.admits
        before = caps(package)
        return [
            (other, range)
            for name, range in caps(PackageVersion(package.name, version)).items()
            for other in self.by_name.get(name, [])
            if name != package.name and admits(before.get(name, ""), other.version)
        ]

    def _unmet(self, package: PackageVersion, version: str) -> Blocker | None:
        """Return a blocker if a version has a need that no version left to another package meets."""
        admits = self._row(package).versions.admits
        for other, range in self._needs(package, version):
            left = self.choices.get(other, [])
            left = left[-1:] if other in self.firm else [other.version, *left]
            if not any(admits(range, choice) for choice in reversed(left)):
                reason = f"it needs {other.name} {range}, but {other.name} stays at {self.version(other)}"
                return Blocker(version, other.name, reason, f"Move {other.name} to {range} in the same step.")
        for other, reason, is_ahead in self._quarrels(package, version, self.version):
            if is_ahead or not self._moves(other) or other in self.firm:  # else the other one comes down
                remedy = f"Wait for a release of {other.name} that works with {package.name} {version}."
                return Blocker(version, other.name, reason, remedy)
        return None

    def _quarrels(
        self, package: PackageVersion, version: str, at: Callable[[PackageVersion], str]
    ) -> Iterator[tuple[PackageVersion, str, bool]]:
        """Yield the direct dependencies that want another version of an indirect package than this one does.

        Each comes with the reason, and with whether this one wants the newer of the two versions.
        """
        environment, admits = self.environment, self._row(package).versions.admits
        if not environment.thorough:
            return
        before = environment.caps(package)
        for name, range in environment.caps(PackageVersion(package.name, version)).items():
            if name in self.by_name or range == before.get(name):
                continue
            for other in self._sharers.get(name, []):
                theirs = environment.caps(PackageVersion(other.name, at(other))).get(name)
                if (
                    other.name == package.name
                    or theirs is None
                    or all(admits(one, FAR) for one in (range, theirs))
                ):
                    continue
                releases = environment.releases(name)
                if releases and not any(admits(range, one) and admits(theirs, one) for one in releases):
                    ours = f"{package.name} {version} needs {name} {range}"
                    newest = next(
                        (one for one in releases if admits(range, one) or admits(theirs, one)), None
                    )
                    is_ahead = not newest or admits(range, newest)
                    yield other, f"{ours}, and {other.name} {at(other)} needs {theirs}", is_ahead

    @cached_property
    def _sharers(self) -> dict[str, list[PackageVersion]]:
        """For each transitive package, the direct dependencies that put a range on it."""
        sharers = defaultdict(list)
        for package in self.environment.direct:
            for name in self.environment.caps(package):
                sharers[name].append(package)
        return sharers

    def _fit_needs(self, package: PackageVersion) -> bool:
        if not self._moves(package):
            return False
        version, choices = self.version(package), self.choices[package]
        if blocker := self._unmet(package, version):
            # Needs rise with versions, and each look may cost a request: bisect.
            end = 0 if package in self.firm else len(choices) - 1
            first = bisect_left(choices, True, hi=end, key=lambda choice: bool(self._unmet(package, choice)))
            return self._lower(package, choices[:first], blocker)
        by = PackageVersion(package.name, version)
        return sum(self._cap(other, by, range) for other, range in self._needs(package, version)) > 0
