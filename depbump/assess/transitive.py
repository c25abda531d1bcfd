"""The transitive packages that an upgrade drags along, where the repo imports them without declaring them."""

import re

from msgspec import Struct

from depbump.api.plugins import Ecosystem
from depbump.lookup.candidate import Candidate
from depbump.lookup.environment import Environment, PackageVersion, member
from depbump.lookup.fit import FAR
from depbump.records.errors import Unreadable
from depbump.records.project import Project
from depbump.system.files import Files


class Forced(Struct, frozen=True):
    name: str
    now: str
    """Its locked version, or else the range that holds it."""
    range: str


def forced_by(environment: Environment, row: Candidate, version: str) -> list[Forced]:
    if row.ecosystem.steady_minors:
        return []  # elsewhere the repo's code cannot count on a package that it does not declare
    declared, admits = {name for name, _ in environment.direct}, row.versions.admits
    locked, before = dict(environment.locked.keys()), environment.caps(member(row))
    found = []
    for name, range in environment.caps(PackageVersion(row.name, version)).items():
        old = before.get(name, "")
        stays = admits(range, locked[name]) if name in locked else range == old or admits(old, FAR)
        if name not in declared and not stays:
            found.append(Forced(name, locked.get(name, old), range))
    return found


def is_named(files: Files, ecosystem: Ecosystem, projects: list[Project], package: str) -> bool:
    """Whether any source file has the package's name. It saves fetching the archives of all the others."""
    word = re.sub(r"\W", "_", package).lower().encode()
    manifests = {name for project in projects for name in (project.manifest, project.lock)}
    for name in filter(re.compile(ecosystem.patterns).search, files.names):
        try:
            if name not in manifests and word in files.read(name).lower().replace(b"\0", b""):
                return True
        except Unreadable:
            continue  # the analyzer names it as a gap
    return False
