"""What Go code uses of a module, found by type-checking it against both published versions."""

from collections.abc import Callable

from msgspec.structs import replace

from depbump.cache import Cache
from depbump.context import Context
from depbump.files import Files
from depbump.protocols import Subject
from depbump.records.impact import Comparison

from . import neighbours
from .assessment import Assessment
from .codebase import Codebase


def analyzer(files: Files, context: Context) -> "GoAnalyzer":
    return GoAnalyzer(files, context.cache)


class GoAnalyzer:
    def __init__(self, files: Files, cache: Cache) -> None:
        self.code, self.cache = Codebase(files), cache

    def compare(self, subject: Subject) -> Comparison:
        if subject.breaks_only:
            return Comparison(findings=neighbours.client_breaks(self.cache, self.code, subject))
        comparison = self._on_each_system(subject, Assessment.assess)
        others = neighbours.raised(subject)
        comparison.gaps += neighbours.clashes(self.cache, subject, others)
        for raised in (other for other in others if other.dependency.name not in subject.moves):
            side = self._on_each_system(raised, Assessment.compile)
            cause = f"{subject.target} raises {raised.dependency.name} to {raised.target}"
            serious = (finding for finding in side.findings if finding.effect != "info")
            comparison.findings += [replace(one, summary=f"{cause}: {one.summary}") for one in serious]
            comparison.gaps += [f"{cause}: {gap}" for gap in side.gaps]
        return comparison

    def _on_each_system(self, subject: Subject, run: Callable[[Assessment], Comparison]) -> Comparison:
        comparison = run(usual := Assessment(self.code, subject))
        for system in usual.other_systems():
            more = run(Assessment(self.code, subject, system))
            comparison.uses += more.uses
            comparison.findings += more.findings
            comparison.gaps += more.gaps
            comparison.harmless &= more.harmless
        return comparison
