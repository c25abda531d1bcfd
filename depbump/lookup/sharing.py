"""Finds the packages that may run on an upgraded copy although no cap of theirs says so."""

from depbump.lookup.candidate import Candidate
from depbump.lookup.environment import Environment, PackageVersion
from depbump.records.errors import Unreachable
from depbump.system.workers import once, parallel

MOST_UNLOCKED = 300


class Sharing:
    """Asks more than a plan otherwise needs, so it is for an upgrade that would be called `unchanged`."""

    def __init__(self, environment: Environment) -> None:
        self.environment = environment

    def users(self, row: Candidate, version: str, *, exactly: bool) -> tuple[list[PackageVersion], list[str]]:
        """Return the packages that may use the row's copy at a version, and those of which nothing is known.

        Unless asked `exactly`, it takes a lock's edges on trust, and passes over what no lock lists.
        """
        environment, one_copy = self.environment, row.ecosystem.one_copy
        if row.ecosystem.takes_lowest:  # each requirement is a cap there
            return [], []
        parents = environment.parents
        versions = environment.installed_versions
        linked = [
            PackageVersion(name, one) for name in sorted(parents.get(row.name, ())) for one in versions[name]
        ]
        if linked and not exactly:
            return linked, []
        unlinked = environment.direct if one_copy or not parents else {}
        unlocked = self._unlocked(row.name) if exactly and one_copy and not parents else ()
        asked = sorted(one for one in {*linked, *unlinked, *unlocked} if one.name != row.name)
        answers = dict(zip(asked, parallel(lambda one: self._shares(one, row, version), asked), strict=True))
        unknown = [one.name for one, answer in answers.items() if answer is None and one_copy]
        unknown += [name for project in environment.projects for name in project.unpublished]
        return [one for one, answer in answers.items() if answer], sorted(set(unknown))

    def unrelated(self, row: Candidate) -> list[PackageVersion]:
        """Return the packages that do not require the row's, and would get its copy if they imported it.

        Where each package can have a copy of its own, only the declared ones are known to lie beside it.
        """
        environment, ecosystem = self.environment, row.ecosystem
        if not ecosystem.loads_undeclared:
            return []
        beside = list(environment.installed if ecosystem.one_copy else environment.direct)
        beside += self._unlocked(row.name) if ecosystem.one_copy and not environment.parents else ()
        ranges = ((one, self._ranges(one)) for one in sorted(beside) if one.name != row.name)
        return [one for one, required in ranges if required is not None and row.name not in required]

    @once
    def _ranges(self, package: PackageVersion) -> dict[str, str] | None:
        """Return a package's requirements, or None if they cannot be had. That is no gap for others."""
        environment = self.environment
        rows = environment.direct.get(package)
        if rows is None and package in environment.locked and environment.may_be_private(package):
            return None
        try:
            relations = (rows[0].registry if rows else environment.registry).relations(*package)
        except Unreachable:
            return None
        return relations.requires | relations.caps

    @once
    def _optional(self, package: PackageVersion) -> dict[str, str]:
        return self.environment.registry.optional(*package)

    def _shares(self, package: PackageVersion, row: Candidate, version: str) -> bool | None:
        """Return whether a package gets the row's copy; None if that is not known.

        Where there is one copy, an extra is enough. Elsewhere its range must admit both versions, or else
        the installer leaves it a copy of its own.
        """
        if (ranges := self._ranges(package)) is None:
            return None
        if row.ecosystem.one_copy:
            return row.name in ranges or row.name in self._optional(package)
        range = ranges.get(row.name)
        return range is not None and all(row.versions.admits(range, one) for one in (row.current, version))

    @once
    def _unlocked(self, apart_from: str) -> list[PackageVersion]:
        """Return what an install would bring in today for the declared packages other than one."""
        environment, found = self.environment, list[PackageVersion]()
        level = [one for one in environment.installed if one.name != apart_from]
        seen = set(environment.installed_versions)
        while level and len(found) < MOST_UNLOCKED:
            wanted = {
                name: (parent.name, range)
                for parent, ranges in zip(level, parallel(self._ranges, level), strict=True)
                for name, range in (ranges or {}).items()
                if name not in seen
            }
            seen |= wanted.keys()
            level = list(filter(None, parallel(lambda item: self._newest(item[0], *item[1]), wanted.items())))
            found += level
        return found

    def _newest(self, name: str, parent: str, range: str) -> PackageVersion | None:
        environment, row = self.environment, self.environment.candidates[0]
        if (
            environment.registry.origin(parent) == "private"
            and environment.registry.origin(name) != "private"
        ):
            return None  # a public registry must not learn its name
        fitting = (one for one in environment.releases(name) if row.versions.admits(range, one))
        return next((PackageVersion(name, one) for one in fitting if not row.order(one).pre), None)
