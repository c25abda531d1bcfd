"""Upgrades that leave two incompatible copies of a crate in the lock."""

import re
from collections.abc import Iterator

from depbump.api.analysis import AnalysisRequest
from depbump.records.analysis import Certainty, Observation
from depbump.records.findings import Site
from depbump.records.wording import join_names

from ...manifest import identifier
from ...registry import Crates, Published
from ...versions import VERSIONS
from ..model.crates import Sources


def duplicates(
    request: AnalysisRequest, registry: Crates, sources: Sources, sites: list[Site]
) -> Iterator[Observation]:
    """Yield each crate that the lock would hold twice. `sites` are the uses of the one that moves."""
    name, project = request.dependency.name, request.project
    direct = {one.name: one for one in project.dependencies}
    for shared, version, range in _left_behind(request, registry):
        holders = _holders(request, registry, shared, version)
        if shared != name and shared in direct and direct[shared].current == version:
            stays = VERSIONS.series(request.moves.get(shared, version)) == VERSIONS.series(version)
            holders |= {shared: version} if stays else {}
        if not holders:
            continue
        old, new = registry.release(shared, version), registry.newest(shared, range)
        links = old.links if new and new.links == old.links else None
        meeting = [
            (holder, site)
            for holder, at in holders.items()
            if holder in direct
            for site in _first_in_each_file(sites)
            if _names(sources.text(site.path), identifier(direct[holder].alias or holder))
            and (shared == name or registry.exposes(name, request.target, shared))
            and (shared == holder or registry.exposes(holder, at, shared))
        ]
        if shared != name and not links and not meeting and shared not in direct:
            continue  # two private copies, deep in the graph
        kept = sorted({holder for holder, _ in meeting} or holders)
        listed = join_names(("this package" if one == shared else one for one in kept), 4)
        certainty: Certainty = "proven" if links else "likely" if meeting else "hint"
        summary = f"The lock would hold two copies of {shared}, as {shared} {version} stays for {listed}"
        if links:
            summary += f"; both link the native library `{links}`, which Cargo refuses"
        elif meeting:
            summary += "; their types do not mix, and both meet in this file"
        yield Observation(
            rule="rust.duplicate-copy",
            certainty=certainty,
            kind="duplicate-copy",
            subject=shared,
            summary=summary,
            source=project.lock or project.manifest,
            sites=sorted({site for _, site in meeting}) or [Site(project.manifest, request.dependency.line)],
            fix=f"Move {', '.join(kept[:4])} in the same step." if links or meeting else "",
        )


def _left_behind(request: AnalysisRequest, registry: Crates) -> Iterator[tuple[str, str, str]]:
    """Yield each locked crate whose series the upgrade leaves, with the new range."""
    name = request.dependency.name
    if VERSIONS.series(request.current) != VERSIONS.series(request.target):
        yield name, request.current, f"={request.target}"
    old, new = (_ranges(registry.release(name, one)) for one in (request.current, request.target))
    built = {one for entry in request.project.locked if entry.name == name for one in entry.requires}
    kept = built & old.keys() & new.keys() - {name}
    for entry in request.project.locked:
        was_used = entry.name in kept and VERSIONS.admits(old[entry.name], entry.version)
        if was_used and not _shares(new[entry.name], entry.version):
            yield entry.name, entry.version, new[entry.name]


def _holders(request: AnalysisRequest, registry: Crates, shared: str, version: str) -> dict[str, str]:
    """Return the other locked crates that keep this copy, each at the version that it will have."""
    name, locked = request.dependency.name, request.project.locked
    leaving = {name, *request.moves}
    direct = {one.name for one in request.project.dependencies}
    count = 0
    while count < (count := len(leaving)):  # what only the moving crates bring in leaves with them
        staying = direct | {one for entry in locked if entry.name not in leaving for one in entry.requires}
        leaving |= {one for entry in locked if entry.name in leaving for one in entry.requires} - staying
    holders = {}
    for entry in locked:
        if shared in entry.requires and (entry.name in request.moves or entry.name not in leaving):
            at = request.moves.get(entry.name, entry.version)
            published = registry.published(entry.name).get(at)
            range = _ranges(published).get(shared) if published else None
            follows = range and shared == name and VERSIONS.admits(range, request.target)
            if range and _shares(range, version) and not follows:
                holders[entry.name] = at
    return holders


def _names(source: str, crate: str) -> bool:
    """Return whether code names a crate as such, and not as a variable or a word of a comment."""
    return bool(re.search(rf"\b{crate}(::|!)|\b(use|crate) {crate}\b", source))


def _ranges(published: Published) -> dict[str, str]:
    return published.optional | published.requires


def _shares(range: str, version: str) -> bool:
    """Return whether a requirement can be met in this version's series."""
    return VERSIONS.admits(range, version) or VERSIONS.series_of(range) == VERSIONS.series(version)


def _first_in_each_file(sites: list[Site]) -> list[Site]:
    return list({site.path: site for site in sorted(sites, reverse=True)}.values())
