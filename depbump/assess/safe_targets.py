"""How far each package of an environment can go today with no edit."""

from collections.abc import Callable
from itertools import groupby

from depbump.assess.environment_assessor import EnvironmentAssessor
from depbump.lookup.candidate import Candidate
from depbump.lookup.environment import PackageVersion, member
from depbump.lookup.fit import Fit
from depbump.system.workers import parallel


def find(judge: EnvironmentAssessor) -> dict[PackageVersion, str]:
    """Each version given was itself judged safe, and together they fit. Choices only shrink, so it ends."""
    choices = {package: _choices(row) for package, row in judge.moving.items()}

    def search(package: PackageVersion) -> list[str]:
        return _search(judge, package, choices[package])

    while True:
        searched = dict(zip(choices, parallel(search, choices, limit=12), strict=True))
        fitted = _keep_together(judge, Fit(judge.environment, searched, firm=set()).choices)
        if fitted == searched:
            return {package: versions[-1] for package, versions in fitted.items() if versions}
        choices = fitted


def scout(judge: EnvironmentAssessor, row: Candidate) -> None:
    """Makes the judgements that `find` is likely to ask for, while the archives are still open."""
    if (package := member(row)) not in judge.moving:
        return
    left = _search(judge, package, _choices(row))
    waiting = {link.first for link in judge.links if link.second == package and left[-1:] != [row.target]}
    if waiting:
        choices = {other: _choices(row) for other, row in judge.moving.items()} | {package: left}
        fitted = Fit(judge.environment, choices, firm=set()).choices
        parallel(lambda other: _search(judge, other, fitted[other]), waiting, limit=4)


def _choices(row: Candidate) -> list[str]:
    return row.offers[:-1] if row.blocked else list(row.offers)


def _search(judge: EnvironmentAssessor, package: PackageVersion, versions: list[str]) -> list[str]:
    return furthest(judge.moving[package], versions, lambda version: judge.is_safe(package, version))


def furthest(row: Candidate, versions: list[str], is_safe: Callable[[str], bool]) -> list[str]:
    """`versions`, cut after the newest that is found safe. Each try costs an archive, so it bisects."""
    if not versions or is_safe(versions[-1]):
        return versions
    majors = [version for version in _last_of_each(row, versions, 1) if version != versions[-1]]
    base = _bisect(majors, is_safe)
    start = versions.index(base) + 1 if base else 0
    end = next((at for at in map(versions.index, majors) if at >= start), len(versions) - 1)
    minors = _last_of_each(row, versions[start : end + 1], 2)[:-1]
    is_new_major = minors and row.order(minors[0]).release[0] != row.order(base or row.current).release[0]
    # Most breaks open their major.
    if not is_new_major or (not row.ecosystem.steady_minors and is_safe(minors[0])):
        base = _bisect(minors, is_safe) or base
    return versions[: versions.index(base) + 1] if base else []


def _bisect(stops: list[str], is_safe: Callable[[str], bool]) -> str | None:
    found, low, high = None, 0, len(stops)
    while low < high:
        middle = (low + high) // 2
        if is_safe(stops[middle]):
            found, low = stops[middle], middle + 1
        else:
            high = middle
    return found


def _last_of_each(row: Candidate, versions: list[str], numbers: int) -> list[str]:
    """The newest of each major (1) or each minor (2)."""
    lines = groupby(versions, key=lambda version: row.order(version).release[:numbers])
    return [list(line)[-1] for _, line in lines]


def _keep_together(
    judge: EnvironmentAssessor, choices: dict[PackageVersion, list[str]]
) -> dict[PackageVersion, list[str]]:
    """Holds back what is tied to a package that stops short of its target."""

    def stops_short(package: PackageVersion) -> bool:
        return choices[package][-1:] != [judge.moving[package].target]

    versions = {package: left[-1] for package, left in choices.items() if left}
    for row in judge.moving.values():
        for package, client, _ in judge.at_target(row).needs:
            if stops_short(client) and not stops_short(package):
                choices[package].pop()
    for package, version in versions.items():
        if version in choices[package] and not judge.suits(package, version, versions):
            choices[package].pop()
    for link in judge.kin:
        for package, other in (link.first, link.second), (link.second, link.first):
            row, partner = judge.moving[package], judge.moving[other]
            if (row.current, row.target) == (partner.current, partner.target):
                choices[package] = [version for version in choices[package] if version in choices[other]]
            elif stops_short(other):
                choices[package] = [version for version in choices[package] if row.level(version) != "major"]
    return choices


def route(row: Candidate, start: str | None) -> list[str]:
    """The stops from `start` to the target, one major at a time."""
    ahead = [version for version in row.offers if row.order(version) > row.order(start or row.current)]
    major = row.order(start or row.current).release[0]
    stops = [version for version in _last_of_each(row, ahead, 1) if row.order(version).release[0] != major]
    return stops or ahead[-1:]
