"""Finds the peer ranges that a lock leaves out, as those of Yarn 1 and npm 6 do."""

from collections import defaultdict
from functools import cache
from itertools import islice

from depbump.lookup.candidate import Candidate
from depbump.lookup.environment import Environment, PackageVersion
from depbump.lookup.fit import capped_by
from depbump.records.plan import Blocker
from depbump.system.workers import parallel


def unlocked_blockers(
    environment: Environment, row: Candidate, version: str
) -> tuple[list[Blocker], list[str]]:
    """Return the indirect packages whose peer range refuses a version, and why some could not be asked.

    It costs a request for each of them, once, so it is for a bump that has nothing else against it.
    """
    if not row.ecosystem.has_peers:
        return [], []

    def counts(package: PackageVersion) -> bool:
        """What only the upgrade brings in is resolved anew with it."""
        is_apart = row.name not in (package.name, *environment.locked[package].requires)
        return is_apart and environment.through(package.name) != [row.name]

    ranges, unanswered = _peer_ranges(environment)
    admits = row.versions.admits
    blockers = [
        capped_by(environment, package, row.name, version, range)
        for package, range in ranges.get(row.name, [])
        if range and admits(range, row.current) and not admits(range, version) and counts(package)
    ]
    return blockers, [environment.unread[package] for package in islice(filter(counts, unanswered), 1)]


@cache
def _peer_ranges(
    environment: Environment,
) -> tuple[dict[str, list[tuple[PackageVersion, str]]], list[PackageVersion]]:
    """Return the ranges that the lock leaves out, by the name that they cap, and who could not be asked."""
    silent = [
        package
        for package, entry in environment.locked.items()
        if entry.caps is None
        and package not in environment.direct
        and not environment.may_be_private(package)
    ]
    ranges = defaultdict(list)
    for package, relations in zip(silent, parallel(environment.relations, silent), strict=True):
        for name, range in relations.caps.items():
            ranges[name].append((package, range))
    return ranges, [package for package in silent if package in environment.outages]
