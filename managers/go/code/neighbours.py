"""The other modules of the build. An upgrade raises those that it requires, and that can break a third."""

import re
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from depbump.api.analysis import AnalysisRequest
from depbump.records.findings import Finding
from depbump.system.archives import Archive
from depbump.system.cache import Cache
from depbump.system.workers import parallel

from ..sources import Source, module_files
from ..systems import USUAL, name_suits
from ..versions import VERSIONS, order, path_at, within
from .analysis import Assessment, requirements
from .model.packages import Module
from .usage.codebase import Codebase

Lost = dict[str, list[str]]
"""Names, by their package's folder."""
Head = tuple[str, str, str]
"""A folder, the start of a declaration in it, and the name declared."""
_EXPORT = re.compile(
    r"^((?:func (?:\([^()\n]*\) )?|type |var |const |\t)([A-Z]\w*)"
    r"(?: interface \{\n(?:\t.*\n|\n)*+|[^=/{`\n]*))",
    re.MULTILINE,
)


def raised(request: AnalysisRequest) -> list[AnalysisRequest]:
    """The moves that come with this one: Go takes the highest version that anything requires."""
    requires = requirements(request, request.dependency.name, request.target)
    return [
        replace(
            request, dependency=replace(request.dependency, name=one.name), current=one.version, target=floor
        )
        for one in request.project.locked
        if (floor := requires.get(one.name)) and order(floor) > order(one.version)
        if one.name != request.dependency.name
    ]


def clashes(cache: Cache, request: AnalysisRequest, moves: list[AnalysisRequest]) -> Iterator[str]:
    """Where a module that stays behind uses what one that is raised no longer has.

    These are gaps, not breaks, as the build may leave out the package at fault.
    """
    risky = [move for move in moves if not VERSIONS.compatible(move.current, move.target)]
    moving = {move.dependency.name for move in (request, *moves)} | request.moves.keys()
    staying = [one for one in request.project.locked if one.name not in moving] if risky else []
    floors = parallel(lambda one: requirements(request, one.name, one.version), staying)
    for move in risky:
        dependents = [
            request.registry.archive(one.name, one.version)
            for one, requires in zip(staying, floors, strict=True)
            if order(requires.get(move.dependency.name, move.target)) < order(move.target)
        ]
        if dependents and _lost_names(cache, move):
            for found in parallel(partial(_clash, cache, move), dependents, limit=4):
                yield from found


def _clash(cache: Cache, move: AnalysisRequest, dependent: Archive) -> list[str]:
    old, new = _archives(move)

    def find() -> list[str]:
        project = replace(move.project, root="", dependencies=[], locked=[])
        alone = replace(move, project=project, covers=lambda _: True, moves={}, breaks_only=True)
        return [
            f"{dependent.label} may not compile with {new.label}, which this brings in: {one.summary}"
            f" ({dependent.cite(one.sites[0].path, one.sites[0].line)}). Upgrade that module too."
            for one in dependent_breaks(cache, Codebase(dependent), alone)[:1]
        ]

    return cache.remember("go-clashes", (dependent.key, old.key, new.key), list[str], find)


def dependent_breaks(cache: Cache, dependent: Codebase, move: AnalysisRequest) -> list[Finding]:
    """Dependents are many and large, so only their files that hold a reworded name are checked."""
    name = move.dependency.name
    if path_at(name, move.target) != name:
        return []  # it keeps the old major beside the new
    lost, files = _lost_names(cache, move), dependent.files
    names = (
        one for one in module_files(files, "") if not one.endswith("_test.go") and name_suits(one, USUAL)
    )
    texts = {one: text for one in names if lost and move.covers(one) and name in (text := files.text(one))}
    suspects = {
        source.path
        for source in map(Source, texts, texts.values())
        for one in source.imports
        if within(one.path, name) and source.is_built(USUAL) and source.package != "main"
        if any(
            f".{word}" in source.text
            for word in source.words.intersection(lost.get(one.path[len(name) :], ()))
        )
    }
    findings = (
        Assessment(dependent, replace(move, covers=suspects.__contains__)).compile().findings
        if suspects
        else []
    )
    return [finding for finding in findings if finding.effect == "breaks"]


def _archives(move: AnalysisRequest) -> list[Archive]:
    return [move.registry.archive(move.dependency.name, one) for one in (move.current, move.target)]


def _lost_names(cache: Cache, move: AnalysisRequest) -> Lost:
    old, new = _archives(move)
    return cache.remember("go-exports", (old.key, new.key), Lost, lambda: _reworded(old, new))


def _reworded(old: Archive, new: Archive) -> Lost:
    """The exported names whose first line, or whole interface, is not the same. It needs no parser."""

    def heads(archive: Archive, other: Archive) -> set[Head]:
        edited = [
            (folder, name)
            for folder, names in Module("", archive, USUAL).folders.items()
            if "/internal/" not in f"{folder}/"
            for name in names
            if name_suits(name, USUAL)
            and (name not in other or other.checksum(name) != archive.checksum(name))
        ]
        archive.prefetch(name for _, name in edited)
        found = ((folder, _EXPORT.findall(archive.text(name))) for folder, name in edited)
        return {(folder, head, name) for folder, listed in found for head, name in listed}

    def respaced(found: set[Head]) -> set[Head]:
        return {
            (folder, " ".join(head.split()), name)
            for folder, head, first in found
            for name in (first, *re.findall(r"\n\t([A-Z]\w*)", head))
        }

    before, after = heads(old, new), heads(new, old)
    lost: Lost = {}
    for folder, _, name in sorted(respaced(before - after) - respaced(after - before)):
        lost.setdefault(folder, []).append(name)
    return lost
