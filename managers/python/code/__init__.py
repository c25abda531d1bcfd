"""What Python code uses of a package, and what an upgrade does to that. Nothing is imported or run."""

import re
from functools import partial

from depbump.api.analysis import AnalysisRequest, Analyzer
from depbump.api.context import Context
from depbump.records.analysis import Analysis
from depbump.records.errors import DepbumpError
from depbump.system.files import Files
from depbump.system.workers import parallel

from .client import Client
from .comparison import Assessment
from .library import Library
from .pair import Pair
from .shelf import Shelf, shelf_of
from .survey import Survey
from .tools import Scripts
from .values import numbers
from .world import World

OLDEST_PYTHON = 3, 8
"""For a project that does not say."""


def analyzer(files: Files, context: Context) -> Analyzer:
    return PythonAnalyzer(files)


class PythonAnalyzer:
    def __init__(self, files: Files) -> None:
        self.client = Client(files)
        self.scripts = Scripts(files, self.client.texts)

    def compare(self, subject: AnalysisRequest) -> Analysis:
        with shelf_of(subject.dependency.name) as modules:
            return self._compare(subject, modules)

    def _compare(self, subject: AnalysisRequest, modules: Shelf) -> Analysis:
        name = subject.dependency.name
        old, new = parallel(
            lambda version: _library(subject, version, modules), [subject.current, subject.target]
        )
        pair = Pair(
            self._world(subject, old), self._world(subject, new), _provided(subject), subject.breaks_only
        )
        if not subject.breaks_only:
            pair.neighbour = partial(self._neighbour, subject, modules)
            pair.gained = lambda: _required(subject, subject.target) - _required(subject, subject.current)
        pair.new.roots = sorted({*pair.old.roots, *pair.new.roots})
        pair.new.callers, pair.new.fixtures, pair.new.hosts = (
            pair.old.callers,
            pair.old.fixtures,
            pair.old.hosts,
        )
        survey = Survey(self.client, pair, subject.covers)
        found = Assessment(pair, survey, self.scripts).run()
        runs, found.configures = self.scripts.tool(name, pair.old.roots, old.archive, subject.covers)
        found.runs += runs
        found.gaps += [
            f"{path} {why}" for path, why in sorted(self.client.unreadable.items()) if subject.covers(path)
        ]
        return found

    def _neighbour(self, subject: AnalysisRequest, modules: Shelf, root: str, version: str) -> World | None:
        """The oldest release that this version of the package accepts of the one imported as `root`."""
        name = root.lower().replace("_", "-")
        try:
            wanted = subject.registry.metadata(subject.dependency.name, version).requires.get(name, "")
            if floor := re.search(r"[>=~]=([\d.]*\d)", wanted):
                releases = getattr(subject.registry.package(name), "releases", [])
                oldest = next(one.version for one in releases if numbers(one.version) >= numbers(floor[1]))
                return self._world(subject, Library(subject.registry.archive(name, oldest), oldest, modules))
        except (DepbumpError, StopIteration):
            pass
        return None

    def _world(self, subject: AnalysisRequest, library: Library) -> World:
        near = "" if subject.project.root.endswith(".py") else subject.project.root
        floor = re.search(r"(?:^|[>=~^] ?)3\.(\d+)", subject.project.runtime or "")
        world = World(
            self.client,
            library,
            subject.dependency.name,
            near,
            (3, int(floor[1])) if floor else OLDEST_PYTHON,
        )
        world.roots = [root for root in library.roots if not self.client.shadows(root, near)]
        return world


def _library(subject: AnalysisRequest, version: str, modules: Shelf) -> Library:
    """For a package with no code of its own, that of the namesake which it pins."""
    name, registry = subject.dependency.name, subject.registry
    library = Library(registry.archive(name, version), version, modules)
    for other, wanted in () if library.names else sorted(registry.metadata(name, version).requires.items()):
        if other.startswith(name) and (pin := re.fullmatch(r"==([\w.]*\w)", wanted)):
            return Library(registry.archive(other, pin[1]), pin[1], modules)
    return library


def _provided(subject: AnalysisRequest) -> set[str]:
    project = subject.project
    names = {each.name for each in project.dependencies} | {each.name for each in project.locked}
    names |= {f"{subject.dependency.name}-{extra}" for extra in subject.dependency.features}
    return set(map(_as_module, names)) | _required(subject, subject.target)


def _required(subject: AnalysisRequest, version: str) -> set[str]:
    return set(map(_as_module, subject.registry.metadata(subject.dependency.name, version).requires))


def _as_module(name: str) -> str:
    return name.lower().replace("-", "_")
