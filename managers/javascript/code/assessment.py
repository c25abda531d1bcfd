"""Judges one upgrade against a repo, or against another package's published code."""

import threading
from contextlib import closing
from dataclasses import replace
from functools import partial

from depbump.api.analysis import AnalysisRequest
from depbump.records.analysis import Analysis, Gap
from depbump.system.archives import Archive
from depbump.system.files import Files

from ..versions import VERSIONS
from .collector import uncollected
from .model.package import Effort, PackageModel
from .rules.commands import commands_lost, flags_lost
from .rules.comparison import Comparison
from .rules.visit import VersionPair
from .usage.index import Index
from .usage.references import Reference
from .usage.tools import Tools

THOROUGH = Effort(largest_file=1_600_000, fuel=6000, total=40_000, graph_bytes=1_500_000)
BRIEF = Effort(largest_file=200_000, fuel=1600, total=4000, graph_bytes=300_000)
"""For a bump that the package calls compatible."""
GLANCE = Effort(largest_file=300_000, fuel=400, total=2000, graph_bytes=0)
"""For another package's uses, where only a proven break counts."""
_UNPACKED, _MODELLED = threading.Semaphore(4), threading.Lock()
"""Archives and syntax trees are large, and modelling holds the interpreter's lock, so more threads at once
would only cost memory."""


class JavaScriptAnalyzer:
    def __init__(self, files: Files) -> None:
        self.index, self.tools = Index(files), Tools(files)

    def compare(self, request: AnalysisRequest) -> Analysis:
        name = request.dependency.name
        local = request.dependency.alias or name
        described = _described(local)
        is_unread = described and not self.index.checks_types()
        if is_unread and request.breaks_only:
            return Analysis()
        roots, gaps = self.index.imports(described or local, partial(self._counts, request))
        if is_unread:
            roots = [replace(root, children=[], exports=[], everywhere=None) for root in roots]
        if request.breaks_only:
            return self._compare_uses(request, roots, described) if roots else Analysis()
        commands = request.registry.metadata(name, request.current).commands
        runs = self.tools.runs(local, commands, request.covers)
        loads = self.tools.loads(local, request.covers, is_imported=bool(roots))
        if described and not (roots or is_unread or _declares(request, described)):
            loads += self.tools.configures("typescript", ["tsc"], request.covers)  # it declares globals
        result = self._compare_uses(request, roots, described) if roots else Analysis()
        result.gaps += [Gap("file", text) for text in gaps]
        result.runs = sorted({*loads, *(site for site, _ in runs)})
        if commands or (result.runs and not roots):
            result.configures = self.tools.configures(local, commands, request.covers)
        result.observations += [*commands_lost(request, commands, runs), *flags_lost(request, commands, runs)]
        return result

    def _counts(self, request: AnalysisRequest, path: str) -> bool:
        """In another package, a large file is a bundle for browsers or for debugging."""
        is_bundle = request.breaks_only and self.index.sizes.get(path, 0) > GLANCE.largest_file
        return request.covers(path) and not is_bundle

    def _compare_uses(
        self, request: AnalysisRequest, roots: list[Reference], described: str | None
    ) -> Analysis:
        compatible = VERSIONS.compatible(request.current, request.target)
        effort = GLANCE if request.breaks_only else BRIEF if compatible else THOROUGH
        with (
            _UNPACKED,
            closing(_model(request, effort, False)) as old,
            closing(_model(request, effort, True)) as new,
        ):
            pair = VersionPair(described or request.dependency.name, request, old, new, compatible)
            with (
                _MODELLED,
                uncollected(),
                closing(Comparison(pair, self.index, types_only=bool(described))) as comparison,
            ):
                return comparison.run(roots)


def _declares(request: AnalysisRequest, name: str) -> bool:
    return any(one.name == name for one in request.project.dependencies)


def _model(request: AnalysisRequest, effort: Effort, moved: bool) -> PackageModel:
    archive = request.registry.archive(request.dependency.name, request.target if moved else request.current)
    return PackageModel(archive, request.registry, effort, partial(_types, request, moved))


def _described(name: str) -> str | None:
    """The package that a `@types` package describes."""
    if not name.startswith("@types/"):
        return None
    stem = name.removeprefix("@types/")
    return "@" + stem.replace("__", "/") if "__" in stem else stem


def _types(request: AnalysisRequest, moved: bool) -> Archive | None:
    """The project's separate types for the package, before the step or after it."""
    for one in request.project.dependencies:
        if _described(one.name) == request.dependency.name and one.current:
            version = request.moves.get(one.name) if moved else one.current
            return request.registry.archive(one.name, version) if version else None
    return None
