"""Finds code that the project's Go cannot build, in a release whose `go` line the go command ignores."""

import re
from collections.abc import Iterator

from depbump.api.analysis import AnalysisRequest
from depbump.records.analysis import Observation

from ....analysis.observations import Change
from ...sources import Source
from ...versions import VERSIONS
from ..model.call_graph import CallGraph
from ..model.packages import Package

_ADDED = {
    16: "embed io/fs runtime/metrics testing/fstest",
    18: "debug/buildinfo net/netip",
    19: "go/doc/comment",
    20: "crypto/ecdh",
    21: "cmp log/slog maps slices testing/slogtest",
    22: "go/version math/rand/v2",
    23: "iter structs unique",
    24: "crypto/fips140 crypto/hkdf crypto/mlkem crypto/pbkdf2 crypto/sha3 weak",
    25: "testing/synctest",
}
_SINCE = {package: minor for minor, packages in _ADDED.items() for package in packages.split()}
_TYPE_PARAMETERS = re.compile(r"(?m)^(?:func|type) \w+\[\w+(?:, \w+)* [\w~\[]")
Need = tuple[int, str, str, int]
"""A minor of Go 1, what needs it, and its file and line."""


def newer_go(request: AnalysisRequest, old: CallGraph, new: CallGraph) -> Iterator[Observation]:
    """Yield what the imported packages newly need of Go, if the project says that it runs on less."""
    runtime, declared = request.project.runtime or "", new.manifest.value("go")
    if not runtime or (declared and VERSIONS.supports(declared, "1.21")):
        return
    before, after = (
        max(
            (need for package in side.build.module.loaded for need in _needs(package)), default=(0, "", "", 0)
        )
        for side in (old, new)
    )
    minor, what, path, line = after
    if minor > before[0] and not VERSIONS.supports(runtime, f"1.{minor}"):
        predicate = f"now has {what}, which needs Go 1.{minor}. The project's go line says {runtime}"
        change = Change("newer-go", "runtime-needed", "likely", predicate)
        yield change.observed(
            "go", request.dependency.name, new.archive.cite(path, line), [request.dependency.site]
        )


def _needs(package: Package) -> Iterator[Need]:
    for source in filter(_is_always_built, package.built):
        for one in source.imports:
            if one.path in _SINCE:
                yield _SINCE[one.path], f"an import of `{one.path}`", source.path, one.line
        if found := _TYPE_PARAMETERS.search(source.text):
            yield 18, "type parameters", source.path, source.text.count("\n", 0, found.start()) + 1


def _is_always_built(source: Source) -> bool:
    return "go1." not in source.constraint
