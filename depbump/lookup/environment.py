"""The packages that are installed together, and the ranges that they put on each other."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from depbump.api.reading import Registry
from depbump.lookup.candidate import Candidate
from depbump.records.errors import DepbumpError, Unlisted, Unreachable
from depbump.records.project import Locked, Project
from depbump.records.registry import Metadata
from depbump.system.workers import once, parallel


class PackageVersion(NamedTuple):
    name: str
    version: str


class Environment:
    """The packages of one lock or one folder, with their requirements, asked for as they are needed."""

    def __init__(self, projects: list[Project], registry: Registry, thorough: bool) -> None:
        self.projects, self.registry = projects, registry
        self.thorough = thorough
        """Whether to spend a request on each package's caps. A quick look spends one only on a known edge."""
        self.candidates: list[Candidate] = []
        self.unread: dict[PackageVersion, str] = {}
        """The packages whose caps could not be had, with the reason."""
        self.failed: dict[str, DepbumpError | None] = {}
        """The direct dependencies whose look-up failed, with the error; None if there is no such package."""
        self.outages: set[PackageVersion] = set()
        """Those of the `unread` whose registry did not answer."""
        self._unlisted: dict[str, str] = {}

    def ground(self) -> None:
        """Bring each range with no lock down to what the pins beside it let an installer pick."""
        floating = [row for row in self.candidates if row.floats]
        declared = (dependency for project in self.projects for dependency in project.dependencies)
        pinned = (
            sorted({PackageVersion(one.name, one.current) for one in declared if one.current})
            if floating
            else []
        )

        def caps(package: PackageVersion) -> dict[str, str]:
            try:
                return self.registry.relations(*package).caps
            except Unreachable:
                return {}  # asked again with the others' caps, and reported then

        ranges = parallel(caps, pinned if self.thorough else [])
        for row in floating:
            own = row.dependency.range
            pins = (
                one.version
                for one in pinned
                if one.name == row.name and row.versions.admits(own, one.version)
            )
            capped = [one[row.name] for one in ranges if row.name in one]
            row.current = next(pins, None) or row.newest_in(own, *capped) or row.current
            row.find_newer()

    @cached_property
    def locked(self) -> dict[PackageVersion, Locked]:
        lists = {id(project.locked): project.locked for project in self.projects}.values()
        return {PackageVersion(entry.name, entry.version): entry for entries in lists for entry in entries}

    @cached_property
    def direct(self) -> dict[PackageVersion, list[Candidate]]:
        """Each direct dependency, with its rows in the manifests that were looked up."""
        declared = [dependency for project in self.projects for dependency in project.dependencies]
        rows: dict[PackageVersion, list[Candidate]] = {
            PackageVersion(one.name, one.current): [] for one in declared if one.current
        }
        for candidate in self.candidates:
            rows.setdefault(member(candidate), []).append(candidate)
        return rows

    @cached_property
    def installed(self) -> dict[PackageVersion, None]:
        """Every package of the lock, and every direct dependency, in order."""
        return dict.fromkeys([*self.locked, *self.direct])

    @cached_property
    def installed_versions(self) -> dict[str, list[str]]:
        """The versions that are installed of each name."""
        versions: dict[str, list[str]] = {}
        for name, version in self.installed:
            versions.setdefault(name, []).append(version)
        return versions

    @cached_property
    def parents(self) -> dict[str, set[str]]:
        parents = defaultdict(set)
        for entry in self.locked.values():
            for child in entry.requires:
                parents[child].add(entry.name)
        return dict(parents)

    @cached_property
    def direct_names(self) -> set[str]:
        return {name for name, _ in self.direct}

    @once
    def through(self, name: str) -> list[str]:
        """Return the direct dependencies that bring a package in."""
        seen, queue = {name}, [name]
        for package in queue:
            queue += (fresh := self.parents.get(package, set()) - seen)
            seen |= fresh
        return sorted(seen & self.direct_names - {name})

    @once
    def relations(self, package: PackageVersion) -> Metadata:
        """Return a release's requirements. They are empty if they cannot be had, and `unread` says why."""
        rows = self.direct.get(package)
        row = rows[0] if rows else self._rows_by_name.get(package.name)
        try:
            return (row.registry if row else self.registry).relations(*package)
        except Unreachable as error:
            self.unread[package] = f"The requirements of {' '.join(package)} could not be read: {error}"
            if not isinstance(error, Unlisted):
                self.outages.add(package)
            return Metadata()

    def requires(self, package: PackageVersion) -> list[str]:
        """Return the names that an installed package brings in: the lock's word, or else the registry's."""
        if self.parents and package in self.locked:
            return self.locked[package].requires
        return sorted(self.relations(package).requires)

    def unknown(self, name: str, version: str) -> list[str]:
        """Return why it is not known whether the other packages admit this version of one.

        After an outage, any installed package counts that no edge of a lock clears. One that no registry
        serves counts only where an edge leads from it, as nothing would ever clear it.
        """
        moved = PackageVersion(name, version)
        reasons = (
            {self._unlisted[other] for other in self._unlisted.keys() & self.caps(moved).keys()}
            if self._unlisted
            else set()
        )
        for package, reason in self.unread.copy().items():
            has_edges = bool(self.parents) and package in self.locked
            may_cap = package.name in self.parents.get(name, ()) or (
                package in self.outages and not has_edges
            )
            if package == moved or (package in self.installed and (package.name == name or may_cap)):
                reasons.add(reason)
        for other, error in self.failed.items():
            if error and not isinstance(error, Unlisted) and other not in self.direct_names:
                reasons.add(f"The requirements of {other} could not be read: {error}")
        return sorted(reasons)

    def may_be_private(self, package: PackageVersion) -> bool:
        """Return whether an indirect package may have come with a direct one that its registry lacks."""
        if not self.failed or self.locked[package].source:
            return False
        if self.parents:
            return all(name in self.failed for name in self.through(package.name))
        self.relations(package)
        return package in self.unread

    def releases(self, name: str) -> list[str]:
        """Return an indirect package's installable versions, newest first; none if they cannot be had."""
        try:
            package = self.registry.package(name)
            cutoff = self.registry.cutoff(name)
        except Unreachable as error:
            if not isinstance(error, Unlisted):
                self._unlisted[name] = f"The releases of {name} could not be read: {error}"
            return []
        live = [
            release for release in reversed(package.releases if package else []) if release.yanked is None
        ]
        return [one.version for one in live if not cutoff or (one.published or 0) <= cutoff.time]

    @cached_property
    def _rows_by_name(self) -> dict[str, Candidate]:
        return {candidate.name: candidate for candidate in self.candidates}

    @cached_property
    def _moving(self) -> set[str]:
        return {candidate.name for candidate in self.candidates if candidate.offers}

    @cached_property
    def _near(self) -> set[str]:
        """The packages that the lock shows to depend on one that moves."""
        return {parent for name in self._moving for parent in self.parents.get(name, ())}

    def caps(self, package: PackageVersion) -> dict[str, str]:
        known = self._known_caps(package)
        return self.relations(package).caps if known is None else known

    @once
    def _known_caps(self, package: PackageVersion) -> dict[str, str] | None:
        """Return a package's caps if they are known without a request, or None if they are worth one."""
        locked, row = self.locked.get(package), self._rows_by_name.get(package.name)
        if locked and locked.caps is not None:
            return locked.caps
        if row and (release := row.release(package.version)) and release.caps is not None:
            return release.caps
        if package.name in self._near or (self.thorough and package in self.direct):
            return None
        if locked and self.parents:  # the lock's edges show that it does not matter
            return {}
        return None if self.thorough or (package in self.direct and not row) else {}

    def learn(self, packages: list[PackageVersion]) -> None:
        """Ask for the caps of many packages at once."""
        parallel(self.relations, [package for package in packages if self._known_caps(package) is None])

    @cached_property
    def dependents(self) -> dict[str, list[PackageVersion]]:
        """For each package that moves, the installed ones that share its copy."""
        installed = list(self.installed) if self._moving else []
        targets = [PackageVersion(one.name, one.offers[-1]) for one in self.candidates if one.offers]
        self.learn(installed + targets)
        dependents = defaultdict(list)
        for package in installed:
            for name in self.caps(package).keys() & self._moving - {package.name}:
                dependents[name].append(package)
        return dict(dependents)


def member(candidate: Candidate) -> PackageVersion:
    return PackageVersion(candidate.name, candidate.current)
