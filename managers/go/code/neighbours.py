"""The other modules of the build. An upgrade raises those that it requires, and that can break a third."""

import re
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from depbump.archives import Archive
from depbump.cache import Cache
from depbump.protocols import Subject
from depbump.workers import parallel

from ..systems import USUAL, name_suits
from ..versions import VERSIONS, order, path_at
from .assessment import Assessment, requirements
from .codebase import Codebase
from .packages import Module

Lost = dict[str, list[str]]
"""Names, by their package's folder."""
_EXPORT = re.compile(r"^(?:func (?:\([^()\n]*\) )?|type |var |const |\t)([A-Z]\w*)[^=/{`\n]*", re.MULTILINE)


def raised(subject: Subject) -> list[Subject]:
    """The moves that come with this one: Go takes the highest version that anything requires."""
    requires = requirements(subject, subject.dependency.name, subject.target)
    return [
        replace(
            subject, dependency=replace(subject.dependency, name=one.name), current=one.version, target=floor
        )
        for one in subject.project.locked
        if (floor := requires.get(one.name)) and order(floor) > order(one.version)
        if one.name != subject.dependency.name
    ]


def clashes(cache: Cache, subject: Subject, others: list[Subject]) -> Iterator[str]:
    """Where a module that stays behind uses what one that moves no longer has.

    These are gaps, not breaks, as the build may leave out the package at fault.
    """
    name = subject.dependency.name
    moves = [subject] * (path_at(name, subject.target) == name) + others
    risky = [move for move in moves if not VERSIONS.compatible(move.current, move.target)]
    moving = {move.dependency.name for move in moves} | {name, *subject.moves}
    staying = [one for one in subject.project.locked if one.name not in moving] if risky else []
    direct = {one.name for one in subject.project.dependencies}
    floors = parallel(lambda one: requirements(subject, one.name, one.version), staying)
    for move in risky:
        clients = [
            subject.registry.archive(one.name, one.version)
            for one, requires in zip(staying, floors, strict=True)
            if order(requires.get(move.dependency.name, move.target)) < order(move.target)
            if move is not subject or one.name not in direct  # the planner assesses those itself
        ]
        if clients and (lost := _lost_names(cache, move)):
            for found in parallel(partial(_clash, cache, move, lost), clients, limit=8):
                yield from found


def _archives(move: Subject) -> list[Archive]:
    return [move.registry.archive(move.dependency.name, one) for one in (move.current, move.target)]


def _lost_names(cache: Cache, move: Subject) -> Lost:
    old, new = _archives(move)
    return cache.remember("go-exports", (old.key, new.key), Lost, lambda: _reworded(old, new))


def _clash(cache: Cache, move: Subject, lost: Lost, client: Archive) -> list[str]:
    old, new = _archives(move)

    def find() -> list[str]:
        code = Codebase(client)
        suspects = {
            source.path
            for folder, names in lost.items()
            for _, source in code.importers("").get(move.dependency.name + folder, [])
            if any(f".{name}" in source.text for name in source.words.intersection(names))
        }
        project = replace(move.project, root="", dependencies=[], locked=[])
        alone = replace(move, project=project, covers=suspects.__contains__, moves={}, breaks_only=True)
        broken = [one for one in Assessment(code, alone).compile().findings if one.effect == "breaks"]
        return [
            f"{client.label} may not compile with {new.label}, which this brings in: {one.summary}"
            f" ({client.cite(one.sites[0].path, one.sites[0].line)}). Upgrade that module too."
            for one in broken[:1]
        ]

    return cache.remember("go-clashes", (client.key, old.key, new.key), list[str], find)


def _reworded(old: Archive, new: Archive) -> Lost:
    """The exported names whose declaration's first line is not the same any more. It needs no parser."""

    def heads(archive: Archive, other: Archive) -> set[tuple[str, str, str]]:
        edited = [
            (folder, name)
            for folder, names in Module("", archive, USUAL).folders.items()
            for name in names
            if name_suits(name, USUAL)
            and (name not in other or other.checksum(name) != archive.checksum(name))
        ]
        archive.prefetch(name for _, name in edited)
        found = ((folder, one) for folder, name in edited for one in _EXPORT.finditer(archive.text(name)))
        return {(folder, one[1], " ".join(one[0].split())) for folder, one in found}

    lost: Lost = {}
    for folder, name, _ in sorted(heads(old, new) - heads(new, old)):
        if "/internal/" not in f"{folder}/":
            lost.setdefault(folder, []).append(name)
    return lost
