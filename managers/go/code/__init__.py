"""What Go code uses of a module, found by type-checking it against both published versions."""

from collections.abc import Callable

from msgspec.structs import replace

from depbump.api.analysis import AnalysisRequest
from depbump.api.context import Context
from depbump.records.analysis import Analysis
from depbump.system.cache import Cache
from depbump.system.files import Files

from . import neighbours
from .analysis import Assessment
from .usage.codebase import Codebase


def analyzer(files: Files, context: Context) -> "GoAnalyzer":
    return GoAnalyzer(files, context.cache)


class GoAnalyzer:
    def __init__(self, files: Files, cache: Cache) -> None:
        self.code, self.cache = Codebase(files), cache

    def compare(self, request: AnalysisRequest) -> Analysis:
        if request.breaks_only:
            return Analysis(findings=neighbours.dependent_breaks(self.cache, self.code, request))
        comparison = self._on_each_system(request, Assessment.assess)
        others = neighbours.raised(request)
        comparison.gaps += neighbours.clashes(self.cache, request, others)
        for raised in (other for other in others if other.dependency.name not in request.moves):
            side = self._on_each_system(raised, Assessment.compile)
            cause = f"{request.target} raises {raised.dependency.name} to {raised.target}"
            serious = (finding for finding in side.findings if finding.effect != "info")
            comparison.findings += [replace(one, summary=f"{cause}: {one.summary}") for one in serious]
            comparison.gaps += [f"{cause}: {gap}" for gap in side.gaps]
        return comparison

    def _on_each_system(self, request: AnalysisRequest, run: Callable[[Assessment], Analysis]) -> Analysis:
        comparison = run(usual := Assessment(self.code, request))
        for system in usual.other_systems():
            more = run(Assessment(self.code, request, system))
            comparison.uses += more.uses
            comparison.findings += more.findings
            comparison.gaps += more.gaps
            comparison.harmless &= more.harmless
        return comparison
