"""What Python code uses of a package, and what an upgrade does to that. Nothing is imported or run."""

import re
from functools import partial

from depbump.api.analysis import AnalysisRequest, Analyzer
from depbump.api.context import Context
from depbump.records.analysis import Analysis
from depbump.records.errors import DepbumpError
from depbump.system.files import Files
from depbump.system.workers import parallel

from .model.evaluator import Evaluator
from .model.module_cache import ModuleCache, module_cache
from .model.package import PackageModel
from .model.source_tree import SourceTree
from .model.values import numbers
from .model.version_pair import VersionPair
from .rules.observer import Observer
from .usage.scan import UsageScan
from .usage.tools import Scripts

OLDEST_PYTHON = 3, 8
"""For a project that does not say."""


def analyzer(files: Files, context: Context) -> Analyzer:
    return PythonAnalyzer(files)


class PythonAnalyzer:
    def __init__(self, files: Files) -> None:
        self.tree = SourceTree(files)
        self.scripts = Scripts(files, self.tree.texts)

    def compare(self, request: AnalysisRequest) -> Analysis:
        with module_cache(request.dependency.name) as modules:
            return self._compare(request, modules)

    def _compare(self, request: AnalysisRequest, modules: ModuleCache) -> Analysis:
        name = request.dependency.name
        old, new = parallel(
            lambda version: _package(request, version, modules), [request.current, request.target]
        )
        pair = VersionPair(
            self._evaluator(request, old),
            self._evaluator(request, new),
            _provided(request),
            request.breaks_only,
        )
        if not request.breaks_only:
            pair.neighbour = partial(self._neighbour, request, modules)
            pair.gained = lambda: _required(request, request.target) - _required(request, request.current)
        pair.new.roots = sorted({*pair.old.roots, *pair.new.roots})
        pair.new.callers, pair.new.fixtures, pair.new.hosts = (
            pair.old.callers,
            pair.old.fixtures,
            pair.old.hosts,
        )
        scan = UsageScan(self.tree, pair, request.covers)
        found = Observer(pair, scan, self.scripts).run()
        runs, found.configures = self.scripts.tool(name, pair.old.roots, old.archive, request.covers)
        found.runs += runs
        found.gaps += [
            f"{path} {why}" for path, why in sorted(self.tree.unreadable.items()) if request.covers(path)
        ]
        return found

    def _neighbour(
        self, request: AnalysisRequest, modules: ModuleCache, root: str, version: str
    ) -> Evaluator | None:
        """The oldest release that this version of the package accepts of the one imported as `root`."""
        name = root.lower().replace("_", "-")
        try:
            wanted = request.registry.metadata(request.dependency.name, version).requires.get(name, "")
            if floor := re.search(r"[>=~]=([\d.]*\d)", wanted):
                releases = getattr(request.registry.package(name), "releases", [])
                oldest = next(one.version for one in releases if numbers(one.version) >= numbers(floor[1]))
                return self._evaluator(
                    request, PackageModel(request.registry.archive(name, oldest), oldest, modules)
                )
        except (DepbumpError, StopIteration):
            pass
        return None

    def _evaluator(self, request: AnalysisRequest, package: PackageModel) -> Evaluator:
        near = "" if request.project.root.endswith(".py") else request.project.root
        floor = re.search(r"(?:^|[>=~^] ?)3\.(\d+)", request.project.runtime or "")
        evaluator = Evaluator(
            self.tree,
            package,
            request.dependency.name,
            near,
            (3, int(floor[1])) if floor else OLDEST_PYTHON,
        )
        evaluator.roots = [root for root in package.roots if not self.tree.shadows(root, near)]
        return evaluator


def _package(request: AnalysisRequest, version: str, modules: ModuleCache) -> PackageModel:
    """For a package with no code of its own, that of the namesake which it pins."""
    name, registry = request.dependency.name, request.registry
    package = PackageModel(registry.archive(name, version), version, modules)
    for other, wanted in () if package.names else sorted(registry.metadata(name, version).requires.items()):
        if other.startswith(name) and (pin := re.fullmatch(r"==([\w.]*\w)", wanted)):
            return PackageModel(registry.archive(other, pin[1]), pin[1], modules)
    return package


def _provided(request: AnalysisRequest) -> set[str]:
    project = request.project
    names = {each.name for each in project.dependencies} | {each.name for each in project.locked}
    names |= {f"{request.dependency.name}-{extra}" for extra in request.dependency.features}
    return set(map(_as_module, names)) | _required(request, request.target)


def _required(request: AnalysisRequest, version: str) -> set[str]:
    return set(map(_as_module, request.registry.metadata(request.dependency.name, version).requires))


def _as_module(name: str) -> str:
    return name.lower().replace("-", "_")
