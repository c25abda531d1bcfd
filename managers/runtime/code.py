"""Finds what a new runtime does to the repo's code, and the places that its upgrade leaves behind."""

import re
from collections.abc import Iterator

from depbump.api import plugins
from depbump.api.analysis import AnalysisRequest
from depbump.api.context import Context
from depbump.records.analysis import Analysis, Observation
from depbump.records.findings import Site
from depbump.system.files import Files

from ..analysis.observations import Change, merged
from .places import Place, Places
from .readers import NAME, hosted
from .versions import numbers

_CEILING = re.compile(r"< ?(\d+(?:\.\d+)?)")


class RuntimeAnalyzer:
    def __init__(self, files: Files, context: Context) -> None:
        self.files, self.context = files, context

    def compare(self, request: AnalysisRequest) -> Analysis:
        """Report the runtime as a tool, as all code depends on it and only a run can clear it."""
        name, language = request.dependency.name, plugins.language(request.dependency.name)
        projects = hosted(self.files, request.project, name)
        analysis = language.interpreter.compare(self.files, self.context, request, projects)
        analysis.runs = [Site(request.dependency.manifest, request.dependency.line)]
        places = Places(self.files, request.project.members, name)
        analysis.observations += self._left(places, language.runtime, request.target)
        analysis.observations = merged(analysis.observations)
        return analysis

    def _left(self, places: Places, title: str, target: str) -> Iterator[Observation]:
        def observed(change: Change, place: Place) -> Observation:
            return change.observed(NAME, title, place.path, [Site(place.path, place.line)])

        moving = places.moving(target)
        raises_floor = any(place.role == "floor" for place in moving)
        for place in places.library_floors(target):
            if place in moving:
                predicate = f"below {target} would no longer be supported for this package's users"
                fix = "Raise the floor only if you mean to drop them."
                yield observed(
                    Change("floor-raised", "runtime-needed", "likely", predicate, "floor", fix), place
                )
            else:
                predicate = f"{place.version} stays this package's floor, as its users rely on that"
                fix = "Decide whether to raise it. Until then, the code must work on both."
                yield observed(Change("floor-kept", "runtime-needed", "hint", predicate, "floor", fix), place)
        for place in places.of("floor"):
            rest = self.files.text(place.path)[place.start :].partition("\n")[0]
            if any(numbers(ceiling) <= numbers(target) for ceiling in _CEILING.findall(rest)):
                predicate, fix = f"{target} is above this range", "Raise its upper bound."
                yield observed(Change("ceiling", "runtime-needed", "proven", predicate, "range", fix), place)
        matrix = places.of("matrix")
        for place in matrix:
            if raises_floor and place.is_below(target):
                predicate, fix = "is tried here at a version below the new floor", "Remove the old versions."
                yield observed(Change("matrix", "runtime-needed", "likely", predicate, "matrix", fix), place)
            elif all(other.is_below(target) for other in matrix):
                predicate, fix = f"{target} is not among the versions that are tried here", "Add it."
                yield observed(Change("matrix", "runtime-needed", "hint", predicate, "matrix", fix), place)


analyzer = RuntimeAnalyzer
