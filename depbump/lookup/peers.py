"""Finds the peer ranges that a lock leaves out, as those of Yarn 1 and npm 6 do."""

from depbump.lookup.candidate import Candidate
from depbump.lookup.environment import Environment
from depbump.lookup.fit import capped_by
from depbump.records.plan import Blocker
from depbump.system.workers import parallel


def unlocked_blockers(
    environment: Environment, row: Candidate, version: str
) -> tuple[list[Blocker], list[str]]:
    """Return the indirect packages whose peer range refuses a version, and why some could not be asked.

    It costs a request for each of them, once, so it is for a bump that would otherwise be safe.
    """
    if not row.ecosystem.has_peers:
        return [], []
    silent = [
        package
        for package, entry in environment.locked.items()
        if entry.caps is None
        and package not in environment.direct
        and row.name not in (package.name, *entry.requires)
        and environment.through(package.name) != [row.name]  # else it is resolved anew with the upgrade
        and not environment.may_be_private(package)
    ]
    admits, blockers = row.versions.admits, []
    for package, relations in zip(silent, parallel(environment.relations, silent), strict=True):
        range = relations.caps.get(row.name)
        if range and admits(range, row.current) and not admits(range, version):
            blockers.append(capped_by(environment, package, row.name, version, range))
    return blockers, [environment.unread[package] for package in silent if package in environment.outages][:1]
