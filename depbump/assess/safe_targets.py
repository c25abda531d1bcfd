"""Finds how far each package of an environment can go today with no edit."""

from bisect import bisect_left
from collections.abc import Callable
from functools import partial
from itertools import groupby

from depbump.assess.environment_assessor import Assessment, Assessors, EnvironmentAssessor
from depbump.assess.grounds import is_unchanged, may_be_unchanged, promised_levels
from depbump.lookup.candidate import Candidate
from depbump.lookup.environment import PackageVersion, member
from depbump.lookup.fit import Fit
from depbump.lookup.tools import plain
from depbump.system.workers import parallel

GAPS_OF_EVERY_VERSION = "file", "notes"


def find_all(assessors: Assessors, tools: list[list[Candidate]]) -> dict[Candidate, str | None]:
    """Return each row's safe target. The copies of one tool get the same one, or none."""
    environments = list(dict.fromkeys(assessors.values()))
    found = dict(zip(environments, parallel(_find, environments, limit=4), strict=True))
    reached = {row: found[assessor].get(member(row)) for row, assessor in assessors.items()}
    for copies in tools:
        if copies[0].ecosystem.is_interpreter:  # with its images and types, it goes all the way or stays
            reached |= {} if all(reached[row] == row.target for row in copies) else dict.fromkeys(copies)
            continue
        ends = [reached[row] or "" for row in copies]
        lowest = plain(min(ends, key=copies[0].order)) if all(ends) else None
        versions = {row: next((one for one in row.offers if plain(one) == lowest), None) for row in copies}
        is_safe = all(
            one and assessors[row].assess(row, one).verdict == "safe" for row, one in versions.items()
        )
        reached |= versions if is_safe else dict.fromkeys(copies)
    return reached


def _find(assessor: EnvironmentAssessor) -> dict[PackageVersion, str]:
    """Return each package's furthest safe version, such that together they fit.

    Choices only shrink, so it ends.
    """
    choices = {package: _choices(row) for package, row in assessor.moving.items()}

    def search(package: PackageVersion) -> list[str]:
        return _search(assessor, package, choices[package])

    while True:
        searched = dict(zip(choices, parallel(search, choices, limit=12), strict=True))
        fitted = _keep_together(assessor, Fit(assessor.environment, searched, firm=set()).choices)
        if fitted == searched:
            return {package: versions[-1] for package, versions in fitted.items() if versions}
        choices = fitted


def prefetch(assessor: EnvironmentAssessor, row: Candidate) -> None:
    """Make the assessments that `find_all` is likely to ask for, while the archives are still open."""
    if (package := member(row)) in assessor.moving:
        _search(assessor, package, _choices(row))


def _choices(row: Candidate) -> list[str]:
    if row.ecosystem.is_interpreter:  # what was looked up for it holds for its target alone
        return row.offers[-1:]
    return row.offers[:-1] if row.blocked else list(row.offers)


def _search(assessor: EnvironmentAssessor, package: PackageVersion, versions: list[str]) -> list[str]:
    """Return `versions`, cut after the newest that is found safe. Each try costs an archive."""
    row = assessor.moving[package]
    is_safe = partial(assessor.is_safe, package)
    if not versions or is_safe(versions[-1]):
        return versions
    assessment, earlier = assessor.at_target(row), versions[:-1]
    evidence = assessment.evidence
    if any(gap.code in GAPS_OF_EVERY_VERSION for gap in assessment.decision.gaps):
        return []
    tested = (run.check.version for run in assessor.runs_of(row, reversed(earlier), evidence))
    promised = [one for one in earlier if row.versions.compatible(row.current, one)]
    last = _furthest_promised(assessor, package, _in_spite_of(assessment, row, promised))
    found = [next(filter(is_safe, tested), None), last]
    # Past that, only unchanged code is safe with no run, and code seldom changes back.
    if may_be_unchanged(evidence) and (not last or is_unchanged(assessor.assess(row, last).evidence)):
        beyond = earlier[earlier.index(last) + 1 :] if last else earlier
        found.append(_furthest_from_first(_last_of_each(row, beyond, 2), is_safe))
    best = max(filter(None, found), key=row.order, default=None)
    return versions[: versions.index(best) + 1] if best else []


def _furthest_promised(
    assessor: EnvironmentAssessor, package: PackageVersion, promised: list[str]
) -> str | None:
    """Return the last safe one of the compatible versions. Why one fails mostly tells which to try next."""
    row, is_safe = assessor.moving[package], partial(assessor.is_safe, package)
    while promised and not is_safe(promised[-1]):
        left = _in_spite_of(assessor.assess(row, promised[-1]), row, promised)
        if left == promised:
            return _furthest_from_first(_last_of_each(row, promised, 2)[:-1], is_safe)
        promised = left
    return promised[-1] if promised else None


def _in_spite_of(later: Assessment, row: Candidate, promised: list[str]) -> list[str]:
    """Return the compatible versions that are clear of what stands against a later one."""
    levels, decision = promised_levels(later.evidence), later.decision
    # Across a major, more of the same notes count.
    quotes = {one.quote for one in decision.findings if one.counts and later.evidence.is_compatible}
    noted = [row.order(one.version) for one in decision.entries if one.text in quotes]
    return [
        one for one in promised if row.level(one) in levels and all(row.order(one) < note for note in noted)
    ]


def _furthest_from_first(stops: list[str], is_safe: Callable[[str], bool]) -> str | None:
    """Return the last safe stop, going on by doubling strides for as long as they are safe."""
    low, stride = 0, 1
    while low + stride <= len(stops) and is_safe(stops[low + stride - 1]):
        low, stride = low + stride, stride * 2
    high = min(low + stride - 1, len(stops))
    end = bisect_left(stops, True, low, high, key=lambda stop: not is_safe(stop))
    return stops[end - 1] if end else None


def _last_of_each(row: Candidate, versions: list[str], numbers: int) -> list[str]:
    """Return the newest of each major (1) or each minor (2)."""
    lines = groupby(versions, key=lambda version: row.order(version).release[:numbers])
    return [list(line)[-1] for _, line in lines]


def _keep_together(
    assessor: EnvironmentAssessor, choices: dict[PackageVersion, list[str]]
) -> dict[PackageVersion, list[str]]:
    """Hold back what is tied to a package that stops short of its target."""

    def stops_short(package: PackageVersion) -> bool:
        return choices[package][-1:] != [assessor.moving[package].target]

    versions = {package: left[-1] for package, left in choices.items() if left}
    for row in assessor.moving.values():
        for package, dependent, _ in assessor.at_target(row).needs:
            if stops_short(dependent) and not stops_short(package):
                choices[package].pop()
    for package, version in versions.items():
        if version in choices[package] and not assessor.neighbours.suits(package, version, versions):
            choices[package].pop()
    for link in assessor.coupled:
        for package, other in (link.first, link.second), (link.second, link.first):
            row, partner = assessor.moving[package], assessor.moving[other]
            if (row.current, row.target) == (partner.current, partner.target):
                choices[package] = [version for version in choices[package] if version in choices[other]]
            elif stops_short(other):
                choices[package] = [version for version in choices[package] if row.level(version) != "major"]
    return choices


def route(row: Candidate, start: str | None) -> list[str]:
    """Return the stops from `start` to the target, one major or long-term line at a time."""
    ahead = [version for version in row.offers if row.order(version) > row.order(start or row.current)]
    major = row.order(start or row.current).release[0]
    stops = [version for version in _last_of_each(row, ahead, 1) if row.order(version).release[0] != major]
    wanted = {*stops, *row.stops, *ahead[-1:]}
    return [version for version in ahead if version in wanted]
