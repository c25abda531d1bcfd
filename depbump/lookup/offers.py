"""Which of a package's newer releases the settings allow: level, holds and age."""

import re
import time
from collections.abc import Callable

from msgspec.structs import replace

from depbump.api.settings import Hold, Settings
from depbump.lookup.candidate import DAY, Candidate
from depbump.project.selection import matches
from depbump.records.errors import DepbumpError
from depbump.records.plan import Held
from depbump.records.registry import Release

LEVELS = "patch", "minor", "major"


def is_young(release: Release, settings: Settings) -> bool:
    return bool(
        settings.min_age and release.published and time.time() - release.published < settings.min_age * DAY
    )


def holds(candidate: Candidate, settings: Settings) -> list[Hold]:
    ours = [hold for hold in settings.hold if matches(hold.name, candidate.dependency) and not hold.expired]
    for hold in ours:
        if not candidate.versions.parse(hold.below):
            raise DepbumpError(
                f'The hold on {hold.name}: {hold.below!r} is not a version. Write it as "2.0".'
            )
    return ours


def held(candidate: Candidate, settings: Settings) -> list[Held]:
    latest = candidate.newer[-1].version if candidate.newer else candidate.current
    manifest = candidate.dependency.manifest
    return [
        Held(candidate.name, manifest, hold.below, latest, hold.reason, str(hold.until or "") or None)
        for hold in holds(candidate, settings)
    ]


def allow(candidate: Candidate, settings: Settings) -> str:
    """Set the candidate's offers. Return the reason if that leaves none of its newer releases."""
    order = candidate.order
    fixed = [order(advisory.fixed_in) for advisory in candidate.advisories if advisory.fixed_in]
    newer = [release.version for release in candidate.newer]
    fixes = {next((version for version in newer if order(version) >= first), None) for first in fixed}
    levels = LEVELS[: LEVELS.index(settings.level) + 1]
    rules: dict[str, Callable[[Release], bool]] = {}
    if levels != LEVELS:
        rules[f"is past --level {settings.level}"] = lambda release: (
            candidate.level(release.version) in levels
        )
    if ceiling := min((hold.below for hold in holds(candidate, settings)), key=order, default=None):
        rules[f"is past the hold below {ceiling}"] = lambda release: order(release.version) < order(ceiling)
    rules[f"is under {settings.min_age:g} days old (--min-age)"] = lambda release: (
        not is_young(release, settings) or release.version in fixes
    )
    if candidate.cutoff:
        rules[f"is too new for {candidate.cutoff.setting}"] = lambda one: not candidate.is_past_cutoff(one)
    releases = candidate.newer
    for reason, rule in rules.items():
        newest, releases = releases[-1:], list(filter(rule, releases))
        if newest and not releases:
            return f"{newest[0].version} {reason}"
    candidate.offers = [release.version for release in releases]
    return ""


def request(candidate: Candidate, wanted: str) -> str:
    """Make a named version, or the newest in a named range, the target. Return why not, if it cannot be."""
    if re.fullmatch("[0-9a-f]{40}", wanted):  # a commit, as under review
        wanted = candidate.registry.current(replace(candidate.dependency, current=None, pin=wanted)) or wanted
    exact = candidate.release(wanted) if candidate.versions.parse(wanted) else None
    version = exact.version if exact else candidate.newest_in("" if wanted == "latest" else wanted)
    if not version:
        raise DepbumpError(f"{candidate.name} has no release {wanted}. `depbump outdated` shows its latest.")
    order = candidate.order
    if order(version) < order(candidate.current):
        return f"{candidate.current} is already past {version}"
    if version == candidate.current and candidate.floats:
        return ""  # a range that already admits it
    below = [release.version for release in candidate.newer if order(release.version) < order(version)]
    candidate.offers, candidate.named = [*below, version], True
    return ""
