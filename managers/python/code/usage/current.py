"""What some code does with the version of a package that it has now."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from weakref import finalize

from depbump.api.analysis import AnalysisRequest
from depbump.records.analysis import Gap
from depbump.records.findings import Site
from depbump.system.workers import Once

from ....analysis.unread import UnreadFiles
from ..model.call_graph import Key
from ..model.evaluator import Evaluator
from ..model.module_cache import release
from ..model.package import PackageModel
from ..model.source_tree import SourceTree
from .absent import AbsentModules
from .escapes import indirect_reach
from .gaps import file_gaps
from .look_ups import LookUps
from .neighbours import Neighbours
from .scan import UsageScan
from .settings import HeldKeys
from .spelled import spelled_reach
from .tools import Tools

OLDEST_PYTHON = 3, 8
"""Assumed of a project that does not say."""
CHARACTERS_A_NAME = 80
"""What an open archive's listing weighs for each file."""


class Codebase:
    """One tree of code, with the indexes that serve every package."""

    def __init__(self, tree: SourceTree) -> None:
        self.tree, self.unread = tree, UnreadFiles(tree.files, "python", keyword="import")
        self.tools, self.keys, self.memory = Tools(tree), HeldKeys(tree), Once()
        self.look_ups, self.absent = LookUps(tree), AbsentModules(tree)
        if tree.is_archive:
            finalize(self, release, tree.parsed)

    def evaluator(self, request: AnalysisRequest, package: PackageModel) -> Evaluator:
        """Return an evaluator of this code with one version of the package installed."""
        near = "" if request.project.root.endswith(".py") else request.project.root
        floor = re.search(r"(?:^|[>=~^] ?)3\.(\d+)", request.project.runtime or "")
        python = (3, int(floor[1])) if floor else OLDEST_PYTHON
        evaluator = Evaluator(self.tree, package, request.dependency.name, near, python)
        evaluator.roots = [root for root in package.roots if not self.tree.shadow(root, near)]
        return evaluator


class CurrentUsage:
    """None of this depends on the target, so one serves all the versions that are tried."""

    def __init__(self, code: Codebase, request: AnalysisRequest, package: PackageModel) -> None:
        self.code, self.name, self.covers = code, request.dependency.name, request.covers
        self.evaluator = code.evaluator(request, package)
        finalize(self, release, [self.evaluator, package])
        self.neighbours = Neighbours(request, code.tree, package, code.memory)
        self.evaluator.reexport = cache(self.neighbours.reexport)
        self.scan = UsageScan(self.evaluator, request.covers, self.neighbours.dependents)

    @property
    def size(self) -> int:
        """About how much it holds, in characters of parsed code. Mere text takes a tenth of the room."""
        tree, package = self.code.tree, self.evaluator.package
        own = sum(map(len, tree.texts().values())) if tree.is_archive else 0
        return self.scan.size + own // 10 + CHARACTERS_A_NAME * len(package.archive.names)

    @cached_property
    def gaps(self) -> list[Gap]:
        return list(file_gaps(self.scan, self.code.unread, self.covers))

    @cached_property
    def indirect_reach(self) -> tuple[set[Key], set[str]]:
        return indirect_reach(self.scan)

    @cached_property
    def spelled_reach(self) -> set[Key]:
        return spelled_reach(self.scan)

    @cached_property
    def as_tool(self) -> tuple[set[Site], set[Site]]:
        """Where the package is run or named as a driver, and where it is configured."""
        runs, configures = self.code.tools.sites(self.name, self.evaluator.package)
        return runs.union(_named_as_driver(self.scan)), configures

    @cached_property
    def loaded_by_neighbours(self) -> set[Site]:
        return set(self.neighbours.loading())


def _named_as_driver(scan: UsageScan) -> Iterator[Site]:
    """Yield the strings that name, as a driver or a back end, a package that nothing imports."""
    unimported = set(scan.evaluator.roots) - scan.tree.importers().keys()
    for part in scan.parts.values() if unimported else ():
        for event in part.events if not part.module.path.endswith("setup.py") else ():
            if event.kind == "string" and unimported.intersection(event.name.partition("://")[0].split("+")):
                yield Site(part.module.path, event.line)
