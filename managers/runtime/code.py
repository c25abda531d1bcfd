"""Finds what a new runtime does to the repo's code, and the places that its upgrade leaves behind."""

from collections.abc import Iterator

from depbump.api import plugins
from depbump.api.analysis import AnalysisRequest
from depbump.api.context import Context
from depbump.records.analysis import Analysis, BodyDiff, Certainty, Observation
from depbump.records.findings import Site
from depbump.system.files import Files

from ..analysis.observations import Change, merged
from .moving import RuntimeMove
from .readers import NAME, hosted, places_of
from .versions import FLOOR


class RuntimeAnalyzer:
    def __init__(self, files: Files, context: Context) -> None:
        self.files, self.context = files, context

    def compare(self, request: AnalysisRequest) -> Analysis:
        """Report the runtime as a tool, as all code depends on it and only a run can clear it."""
        name, language = request.dependency.name, plugins.language(request.dependency.name)
        projects = hosted(self.files, request.project, name)
        analysis = language.interpreter.compare(self.files, self.context, request, projects)
        analysis.runs = [Site(request.dependency.manifest, request.dependency.line)]
        # Unread code would let a note on any namesake's removal count, and removals are read from stubs.
        analysis.bodies = [BodyDiff(use=one, status="changed") for one in {use.name for use in analysis.uses}]
        move = RuntimeMove(places_of(self.files, request.project, name), name, request.target)
        analysis.observations += _left(move, language.runtime, request.current)
        analysis.observations = merged(analysis.observations)
        return analysis


def _left(move: RuntimeMove, title: str, current: str) -> Iterator[Observation]:
    """Yield what the move leaves to a person."""
    places, target = move.places, move.line

    def observed(
        rule: str, certainty: Certainty, sites: list[Site], predicate: str, fix: str
    ) -> list[Observation]:
        change = Change(rule, "runtime-needed", certainty, predicate, rule, fix)
        return [change.observed(NAME, title, sites[0].path, sites)] if sites else []

    floors = [Site(one.path, one.line) for one in places.library_floors if move.is_floor]
    predicate = f"below {target} would no longer be supported for this package's users"
    yield from observed(
        "floor-raised", "likely", floors, predicate, "Raise the floor only if you mean to drop them."
    )
    for place in move.kept:
        predicate = f"{place.version} stays this package's floor, as its users rely on that"
        fix = f"The code must work on both. To raise the floor: `--only {places.name}{FLOOR}@{target}`."
        yield from observed("floor-kept", "hint", [Site(place.path, place.line)], predicate, fix)
    predicate = f"is still named here at a version below {target}"
    yield from observed("leftover", "likely", move.leftovers(), predicate, "Edit or remove it by hand.")
    deciding = places.deciding
    if deciding and not deciding.is_below(target) and not move.is_floor:  # a branch has made the move
        behind = [Site(one.path, one.line) for one in places.of("pin", "set-up") if one.version == current]
        yield from observed("left-behind", "likely", behind, f"{current} is still named here", "Move it too.")


analyzer = RuntimeAnalyzer
