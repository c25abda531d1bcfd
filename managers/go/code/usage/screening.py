"""Picks the few files of a dependent that are worth type-checking, since dependents are many and large."""

import re

from depbump.api.analysis import AnalysisRequest
from depbump.system.archives import Archive
from depbump.system.cache import Cache

from ...sources import Source, module_files
from ...systems import USUAL, name_suits
from ...versions import path_at, within
from ..model.packages import Module

_NOT_IMPORTED = re.compile(r"(^|/)([._]|testdata/|vendor/)|_test\.go$")
Lost = dict[str, list[str]]
"""Names, by their package's folder."""
Head = tuple[str, str, str]
"""A folder, the start of a declaration in it, and the name declared."""
_EXPORT = re.compile(
    r"^((?:func (?:\([^()\n]*\) )?|type |var |const |\t)([A-Z]\w*)"
    r"(?: interface \{\n(?>(?:\t.*\n|\n)*)|[^=/{`\n]*))",
    re.MULTILINE,
)


def suspect_files(cache: Cache, dependent: Archive, request: AnalysisRequest) -> set[str]:
    """Return the dependent's files that hold a name whose declaration the upgrade rewords."""
    name = request.dependency.name
    if path_at(name, request.target) != name:
        return set()  # it keeps the old major beside the new
    old, new = (request.registry.archive(name, one) for one in (request.current, request.target))
    lost = cache.remember("go-exports", (old.key, new.key), Lost, lambda: _reworded(old, new))
    paths = (one for one in module_files(dependent, "") if not _NOT_IMPORTED.search(one)) if lost else ()
    sources = (Source(path, dependent.text(path)) for path in paths if name_suits(path, USUAL))
    return {
        source.path
        for source in sources
        if name in source.text and request.covers(source.path)
        for one in source.imports
        if within(one.path, name) and source.is_built(USUAL) and source.package != "main"
        if any(
            f".{word}" in source.text
            for word in source.words.intersection(lost.get(one.path[len(name) :], ()))
        )
    }


def _reworded(old: Archive, new: Archive) -> Lost:
    """Return the exported names whose first line, or whole interface, differs. It needs no parser."""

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
