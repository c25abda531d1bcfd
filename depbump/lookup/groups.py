"""Which upgrades must move together, from their metadata alone."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from depbump.lookup.candidate import Candidate
from depbump.lookup.environment import Environment, PackageVersion, member
from depbump.lookup.fit import Link
from depbump.records.errors import Unreachable
from depbump.records.plan import Blocker
from depbump.records.registry import Metadata
from depbump.system.workers import parallel


def coupled_packages(environment: Environment, moving: list[Candidate]) -> Iterator[Link]:
    """Yield the ties that no cap enforces: type stubs, exact pins, and one monorepo's matched releases."""
    rows = {member(candidate): candidate for candidate in moving}
    by_name, by_release = defaultdict(list), defaultdict(list)
    for package in rows:
        by_name[package.name].append(package)
    for (package, row), metadata in zip(rows.items(), parallel(_at_target, rows.values()), strict=True):
        assert row.target
        if row.level(row.target) == "major":
            for other in by_name.get(metadata.describes or "", []):
                yield Link(package, other, f"{package.name} holds the types of {other.name}")
        for name in sorted(metadata.requires.keys() & by_name.keys() - {package.name}):
            pin = metadata.requires[name].lstrip("=")
            for other in by_name[name]:
                if pin == rows[other].target and _pins(environment, package, other):
                    yield Link(package, other, f"{package.name} {row.target} pins {name} {pin}")
        if metadata.repository:
            by_release[metadata.repository.lower(), package.version, row.target].append(package)
    for first, *others in by_release.values():
        for other in others:
            yield Link(first, other, f"{first.name} and {other.name} are released together")


def outruns(environment: Environment, stubs: Candidate, version: str) -> Blocker | None:
    """Return a blocker if type stubs, whose major follows their package's, would pass that package."""
    now, then = (stubs.order(one).release[0] for one in (stubs.current, version))
    described = _at_target(stubs).describes if then > now else None
    for package, rows in environment.direct.items() if described else ():
        reach = next((row.target for row in rows if row.target and not row.blocked), package.version)
        majors = (stubs.order(one).release[0] for one in (package.version, reach))
        if package.name == described and next(majors) == now and next(majors) < then:
            reason = f"it holds the types of {described} {then}, and {described} goes no further than {reach}"
            return Blocker(version, package.name, reason, f"Move {described} to {then} in the same step.")
    return None


def _at_target(row: Candidate) -> Metadata:
    try:
        return row.registry.metadata(row.name, row.target or row.current)
    except Unreachable:
        return Metadata()  # its own assessment meets the same failure, and reports it


def _pins(environment: Environment, package: PackageVersion, other: PackageVersion) -> bool:
    """Return whether one package pins the other today. A minimum that equals the target is no pin."""
    return environment.relations(package).requires.get(other.name, "").lstrip("=") == other.version


def components(
    packages: Iterable[PackageVersion], links: Iterable[Link]
) -> dict[PackageVersion, list[PackageVersion]]:
    """Return each package's group, itself included."""
    groups = {package: [package] for package in packages}
    for link in links:
        first, second = groups[link.first], groups[link.second]
        if first is not second:
            first[:] = sorted(first + second)
            groups.update(dict.fromkeys(second, first))
    return groups
