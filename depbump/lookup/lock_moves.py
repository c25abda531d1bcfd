"""Plans moves of indirect packages within their lock, and says what it takes where no such move exists."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property, partial
from itertools import groupby

from depbump.api import plugins
from depbump.api.context import Context
from depbump.api.editing import Editor
from depbump.lookup import offers
from depbump.lookup.advisories import affects
from depbump.lookup.candidate import Candidate
from depbump.lookup.environment import Environment, PackageVersion, member
from depbump.project.selection import Selection
from depbump.records.errors import DepbumpError
from depbump.records.plan import Exposure
from depbump.records.project import INDIRECT, Dependency, Project, Runtime
from depbump.records.wording import join_names
from depbump.system.workers import once, parallel

DEEPEST = 6
"""How many levels of dependents are searched for the upgrade that frees a package."""


def range_on(environment: Environment, dependent: PackageVersion, name: str) -> str | None:
    """Return what a release asks of a package, or None if it does not need it or cannot be read."""
    found = environment.relations(dependent)
    if name in found.requires or name in found.caps or dependent in environment.unread:
        return found.requires.get(name, found.caps.get(name))
    has_edge = dependent.name in environment.parents.get(name, ())
    return environment.registry.optional(*dependent).get(name) if has_edge else None


class LockMoves:
    """The indirect packages of one lock that are to move: vulnerable or named ones, or all in a refresh.

    They form an environment of their own, so that they never hold a direct upgrade back.
    """

    def __init__(self, context: Context, selection: Selection, home: Environment) -> None:
        self.context, self.selection, self.home = context, selection, home
        self.ecosystem = plugins.ecosystem(home.projects[0].ecosystem)
        self._projects: dict[PackageVersion, Project] = {}
        """For each package, the topmost project whose lock holds it."""
        for project in sorted(home.projects, key=lambda one: (not one.lock, len(one.manifest))):
            for one in project.locked:
                self._projects.setdefault(PackageVersion(one.name, one.version), project)
        self.environment = Environment(home.projects, home.registry, home.thorough)
        self._rows: dict[PackageVersion, Candidate] = {}

    def plan(self, exposures: list[Exposure]) -> Environment:
        """Fill in each exposure's path and remedy, and return the environment of the packages that move."""
        exposed = {PackageVersion(one.name, one.version): one for one in exposures}
        indirect = [one for one in self.home.locked if one not in self.home.direct]
        chosen = [one for one in indirect if one not in exposed and self._is_chosen(one)]
        parallel(lambda package: self._fix(package, exposed[package]), exposed, limit=8)
        parallel(self._refresh, chosen, limit=16)
        self.environment.candidates = [self._rows[package] for package in sorted(self._rows)]
        return self.environment

    def _dependency(self, package: PackageVersion) -> Dependency:
        ecosystem, manifest = self.ecosystem.name, self._projects[package].manifest
        return Dependency(
            ecosystem=ecosystem,
            name=package.name,
            manifest=manifest,
            current=package.version,
            is_indirect=True,
        )

    def _is_chosen(self, package: PackageVersion) -> bool:
        dependency = self._dependency(package)
        if self._is_refresh:
            return self.selection.wants(dependency)
        return self.selection.names(dependency) and package.name not in self._declared

    @cached_property
    def _is_refresh(self) -> bool:
        settings = self.context.settings
        return settings.refresh_lock or any(request.startswith(INDIRECT) for request in settings.only)

    @cached_property
    def _declared(self) -> set[str]:
        """The names that `--only` takes to mean a direct dependency, in whichever project that is."""
        projects = (one for one in self.selection.inventory.projects if one.ecosystem == self.ecosystem.name)
        return {one.name for project in projects for one in project.dependencies}

    @cached_property
    def _editor(self) -> Editor | None:
        return self.ecosystem.editor(self.context.config) if self.context.config else None

    def _can_move(self, package: PackageVersion) -> bool:
        project = self._projects[package]
        return bool(project.lock) and plugins.host(project).moves_indirect

    @once
    def _candidate(self, package: PackageVersion) -> Candidate | None:
        """Return the package with its newer releases, or None if its registry may not or cannot be asked."""
        if rows := self.home.direct.get(package):
            return rows[0]
        try:
            found = None if self.home.may_be_private(package) else self.home.registry.package(package.name)
        except DepbumpError:
            return None
        if not found or not self.ecosystem.versions.parse(package.version):
            return None
        files, project = self.context.config, self._projects[package]

        def likely_runtime() -> Runtime | None:
            return self.ecosystem.likely_runtime(files, project) if files else None

        row = Candidate(project, self._dependency(package), self.home.registry, found, likely_runtime)
        row.find_newer()
        return row

    def _allowed(self, row: Candidate) -> list[str]:
        """Return the newer versions that the settings and the project's own limits allow, oldest first."""
        is_overridden = any(one.name == row.name for other in self.home.projects for one in other.skipped)
        if is_overridden or not self._can_move(member(row)) or self.selection.ignores(row.dependency):
            return []
        offers.allow(row, self.context.settings)
        limit = row.project.limit(row.name, row.current)[0]
        return [version for version in row.offers if not limit or row.versions.admits(limit, version)]

    @once
    def _ranges(self, package: PackageVersion) -> dict[PackageVersion, str]:
        """Return the range of each dependent that gets this copy. Go's are floors, which limit nothing."""
        home, admits = self.home, self.ecosystem.versions.admits
        if self.ecosystem.takes_lowest:
            return {}
        dependents = [
            one for one, entry in home.locked.items() if package.name in entry.requires or not home.parents
        ]
        ranges = dict(
            zip(
                dependents,
                parallel(lambda one: range_on(home, one, package.name), dependents, 8),
                strict=True,
            )
        )
        return {one: range for one, range in ranges.items() if range and admits(range, package.version)}

    def _fits(self, package: PackageVersion, version: str) -> bool:
        """Return whether every dependent of this copy would take the version."""
        versions = self.ecosystem.versions
        if self.ecosystem.takes_lowest:  # from 2 on, a major is another module
            majors = {
                max(parsed.release[0], 1)
                for parsed in map(versions.parse, (package.version, version))
                if parsed
            }
            return len(majors) == 1
        ranges = self._ranges(package).values()
        return not self._unread_dependents(package) and all(versions.admits(one, version) for one in ranges)

    def _unread_dependents(self, package: PackageVersion) -> list[str]:
        """Return the packages that the lock shows to need this one, and whose ranges could not be read."""
        return sorted(
            self.home.parents.get(package.name, set()) & {one.name for one in self.home.unread.copy()}
        )

    def _take(self, row: Candidate, versions: list[str]) -> None:
        row.offers = versions
        self._rows[member(row)] = row

    def _refresh(self, package: PackageVersion) -> None:
        if package in self._rows or not self._can_move(package) or not (row := self._candidate(package)):
            return
        if wanted := self.selection.version(row.dependency):
            offers.request(row, wanted)
            versions = row.offers
        else:
            versions = [version for version in self._allowed(row) if self._fits(package, version)]
        if versions:
            self._take(row, versions)
        elif not self.context.settings.refresh_lock and f"{INDIRECT}*" not in self.context.settings.only:
            self.context.notices.add(f"{package.name} {package.version} {self._why_it_stays(row)}.")

    def _why_it_stays(self, row: Candidate) -> str:
        if not row.newer:
            return "is up to date"
        admits, following = row.versions.admits, row.newer[0].version
        ranges = self._ranges(member(row)).items()
        holders = [f"{one.name} ({range})" for one, range in ranges if not admits(range, following)]
        return f"is held in the lock by {join_names(holders) or 'a setting or an override'}"

    def _fix(self, package: PackageVersion, exposure: Exposure) -> None:
        exposure.path = self._path(package)
        if not (row := self._candidate(package)):
            exposure.remedy = "Its releases could not be looked up."
            return
        row.advisories = exposure.advisories
        # One advisory that has no fix must not keep the others from being fixed.
        newest = row.newer[-1].version if row.newer else row.current
        fixable = [one for one in row.advisories if not affects(one, row.versions, newest)]

        def is_fixed(version: str) -> bool:
            return not any(affects(advisory, row.versions, version) for advisory in fixable)

        fixed = [release.version for release in row.newer if fixable and is_fixed(release.version)]
        fitting = [version for version in fixed if self._fits(package, version)]
        allowed = [version for version in self._allowed(row) if version in fitting]
        if not fixed:
            exposure.remedy = "No release fixes it yet."
        elif allowed:
            self._take(row, allowed if self._is_refresh else allowed[:1])
            exposure.upgrade = f"{row.ecosystem.name}:{row.name}@{row.current}:{row.project.manifest}"
            exposure.remedy = f"Move it to {allowed[0]} within the lock."
        elif unread := self._unread_dependents(package):
            exposure.remedy = (
                f"The fix is in {fixed[0]}. Whether {join_names(unread)} would take it is not known."
            )
        elif fitting:
            exposure.remedy = (
                f"Its dependents admit {fitting[0]}, but a setting or an override keeps"
                " depbump from moving it. Move it by hand."
            )
        else:
            exposure.remedy = self._freeing_upgrades(package, fixed) or self._override(package, fixed[0])

    def _freeing_upgrades(self, package: PackageVersion, fixed: list[str]) -> str:
        """Return the sentence on the least upgrades of dependents that admit a fixed version, or ""."""
        if not (upgrades := self._free(package, fixed, DEEPEST)):
            return ""
        for one, version in upgrades.items():
            row = self._candidate(one)
            if row and one not in self.home.direct and version in self._allowed(row):
                self._take(row, [version])
        moves = " and ".join(f"{one.name} to {version}" for one, version in upgrades.items())
        return f"Upgrade {moves} or later, which no longer holds it at {package.version}."

    def _free(
        self, package: PackageVersion, wanted: list[str], depth: int
    ) -> dict[PackageVersion, str] | None:
        """Return the upgrades of dependents after which one of these versions fits, if there are any."""
        admits = self.ecosystem.versions.admits
        upgrades: dict[PackageVersion, str] = {}

        def is_freeing(range: str | None) -> bool:
            return not range or any(admits(range, version) for version in wanted)

        for dependent, range in self._ranges(package).items():
            if is_freeing(range):
                continue
            row = self._candidate(dependent)
            newer = [release.version for release in row.newer] if row and depth else []
            # Within a major a range seldom goes back, so a search by halves spares most requests. An old
            # major may get a fix that the next one's first releases lack.
            frees = partial(self._frees, dependent.name, package.name, is_freeing)
            majors = [list(some) for _, some in groupby(newer, lambda one: one.lstrip("v").partition(".")[0])]
            freeing = [one for some in majors for one in some[bisect_left(some, True, key=frees) :]]
            if not freeing:
                return None
            fitting = (
                freeing
                if dependent in self.home.direct
                else [one for one in freeing if self._fits(dependent, one)]
            )
            above = {dependent: fitting[0]} if fitting else self._free(dependent, freeing, depth - 1)
            if above is None:
                return None
            upgrades |= above
        return upgrades

    def _frees(
        self, dependent: str, name: str, is_freeing: Callable[[str | None], bool], version: str
    ) -> bool:
        release = PackageVersion(dependent, version)
        return is_freeing(range_on(self.home, release, name)) and release not in self.home.unread

    def _override(self, package: PackageVersion, version: str) -> str:
        holders = join_names(one.name for one in self._ranges(package))
        setting = (
            self._editor.override(self._projects[package], package.name, version) if self._editor else ""
        )
        cause = (
            f"No release of what brings it in ({holders}) admits {version}."
            if holders
            else f"The fix is in {version}."
        )
        return f"{cause} To force it, untested: {setting}" if setting else cause

    def _path(self, package: PackageVersion) -> list[str]:
        """Return a shortest chain from a direct dependency down to this copy of a package."""
        chains, seen = [[package]], {package}
        for chain in chains:
            if chain[0] in self.home.direct:
                return [one.name for one in chain]
            dependents = [one for one in sorted(self._dependents(chain[0])) if one not in seen]
            seen.update(dependents)
            chains += [[dependent, *chain] for dependent in dependents]
        return []

    def _dependents(self, package: PackageVersion) -> list[PackageVersion]:
        """Return what brings in this copy. Ranges are asked for only where a lock's edges do not tell."""
        home = self.home
        if home.parents and home.installed_versions[package.name][1:] and self._ranges(package):
            return list(self._ranges(package))
        return [one for one, names in self._edges.items() if package.name in names]

    @cached_property
    def _edges(self) -> dict[PackageVersion, list[str]]:
        locked = list(self.home.locked)
        return dict(zip(locked, parallel(self.home.requires, locked, 8), strict=True))
