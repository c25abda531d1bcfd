"""Finds what Python code uses of a package, and what an upgrade does to that. Nothing is imported or run."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from depbump.api.analysis import AnalysisRequest, Analyzer
from depbump.api.context import Context
from depbump.records.analysis import Analysis, Gap, Observation
from depbump.records.project import Project
from depbump.system.archives import Archive
from depbump.system.cache import Cache
from depbump.system.files import Files
from depbump.system.workers import parallel

from ...analysis.bodies import EVERY_MEMBER
from ..fixes.mender import Mender
from ..fixes.settings import changed_settings
from ..versions import VERSIONS
from .model.definitions import Event, Guard, Module
from .model.module_cache import ModuleCache, module_cache, release
from .model.package import PackageModel
from .model.source_tree import SourceTree
from .model.terms import UNKNOWN
from .model.version_pair import VersionPair
from .rules.bodies import Reach, compare_bodies
from .rules.contracts import lost_abilities, unpromised
from .rules.installation import hidden_modules, hidden_names, lost_programs, lost_types
from .rules.loading import missing_imports, unloaded_submodules
from .rules.look_ups import with_look_ups
from .rules.newer_python import newer_python
from .rules.observer import Observer
from .rules.removals import removed_names
from .usage.current import Codebase, CurrentUsage
from .usage.reachability import Reachability
from .usage.tools import judges_code

MOST_SITES = 20


def analyzer(files: Files, context: Context) -> Analyzer:
    return PythonAnalyzer(files, context.cache)


class PythonAnalyzer:
    def __init__(self, files: Files, cache: Cache) -> None:
        self.files, self.cache, self.code = files, cache, Codebase(SourceTree(files))

    def compare(self, request: AnalysisRequest, /) -> Analysis:
        with module_cache(request.dependency.name) as modules, ExitStack() as stack:
            key = self._usage_key(request)
            kept = modules.borrow(key, CurrentUsage)
            versions = [request.target] if kept else [request.current, request.target]
            packages = parallel(partial(_package, request, modules), versions)
            usage = kept or CurrentUsage(self.code, request, packages[0])
            new = usage.code.evaluator(request, packages[-1])
            stack.callback(release, [new, packages[-1]])
            pair = VersionPair(usage.evaluator, new, _provided(request), request.breaks_only)
            found = self._analyse(request, pair, usage)
            if not usage.scan.is_extended:
                modules.keep(key, usage, usage.size)
            return found

    def _usage_key(self, request: AnalysisRequest) -> object:
        """Return all that the code's use of the current version follows from."""
        code = self.files.key if isinstance(self.files, Archive) else self.code
        current = request.registry.archive(request.dependency.name, request.current).key
        return code, current, request.project.manifest, request.project.runtime, request.covers

    def _analyse(self, request: AnalysisRequest, pair: VersionPair, usage: CurrentUsage) -> Analysis:
        if not (usage.scan.is_whole or request.breaks_only):
            return Analysis(gaps=[Gap("dependent", "Too much of its code uses the package")])
        usage.scan.read_where_names_are_lost(pair)
        with self._quiet_calls_kept(pair):
            found = self._compare(request, pair, usage)
        if not isinstance(self.files, Archive):
            _add_tools(found, request, usage)
            _add_settings(found, request, pair, usage)
            absent = {} if request.breaks_only else usage.code.absent.by_importer(_installed(request.project))
            found.absent = sorted({name for path, name in absent.items() if request.covers(path)})
            if not request.breaks_only and request.target != request.current:
                found.observations += self._on_installing(found, request, pair, usage)
        elif found.observations and request.entry_points is not None:
            dependent = PackageModel(self.files, "", pair.old.package.shared)
            reach = Reachability(dependent, request.entry_points)
            for each in found.observations:
                each.sites = list(filter(reach.reaches, each.sites))
            found.observations = [each for each in found.observations if each.sites]
        return found

    def _on_installing(
        self, found: Analysis, request: AnalysisRequest, pair: VersionPair, usage: CurrentUsage
    ) -> Iterator[Observation]:
        yield from hidden_modules(pair, usage.scan)
        yield from hidden_names(pair, usage.scan)
        yield from newer_python(self.cache, request, pair.old.package, pair.new.package)
        yield from lost_programs(pair, usage)
        yield from unloaded_submodules(pair, found.uses)
        imports = [use for use in found.uses if use.kind == "import"]
        if imports and _is_compatible(request):  # any other bump with new imports takes a run
            yield from missing_imports(self.cache, request, pair, imports)
        sites = sorted({use.site for use in imports})[:MOST_SITES]
        yield from (each for each in lost_types(pair, sites) if usage.code.tools.type_checks())

    @contextmanager
    def _quiet_calls_kept(self, pair: VersionPair) -> Iterator[None]:
        """Load and store `pair.quiet_calls`, since an edit seldom adds a new way to call a package."""
        versions = [(each.package.archive.key, each.python, each.roots) for each in (pair.old, pair.new)]
        key = versions, pair.breaks_only, pair.old.tree.top_level(pair.old.near)  # its imports may get those
        known = self.cache.get("calls", key, set[str]) or set()
        pair.quiet_calls |= known
        yield
        if pair.quiet_calls != known:
            self.cache.put("calls", key, pair.quiet_calls)

    def _compare(self, request: AnalysisRequest, pair: VersionPair, usage: CurrentUsage) -> Analysis:
        scan, tools, is_repo = usage.scan, usage.code.tools, not usage.scan.tree.is_archive
        # The observer may read further for one target, which must not change these.
        gaps, (keys, members) = usage.gaps, ((), set[str]()) if request.breaks_only else usage.indirect_reach
        observer = Observer(pair, scan, lambda: is_repo and bool(tools.type_checks()))
        observer.observe()
        for site, name in tools.dotted_names(pair.old.roots) if is_repo else ():
            if request.covers(site.path):
                script = Module("", site.path, published=False)
                observer.judge(Event("string", UNKNOWN, name, site.line, 0, Guard()), script, sure=False)
        found = observer.analysis(Mender(pair, request, scan).mend)
        found.gaps += gaps
        if not request.breaks_only:
            if any(use.kind == "string" for use in found.uses):  # whatever loads it may call any method
                members = members | {EVERY_MEMBER}
            named = {name: sorted(pairs) for name, pairs in observer.roots.items()}
            relied_on = sorted({use.name for use in found.uses if use.kind != "import"})
            reach = Reach(named, relied_on, sorted(observer.modules), sorted(keys))
            found.bodies = compare_bodies(self.cache, pair, reach, members, verdict_only=request.verdict_only)
            if request.target != request.current:
                found.bodies = with_look_ups(self.cache, pair, reach, usage, found.bodies)
            found.removed_names = removed_names(pair, sorted({*pair.old.roots[:5], *observer.modules}))
            if is_repo and _is_compatible(request):
                found.gaps += unpromised(found, scan)
                found.gaps += lost_abilities(found, pair, scan, observer.checks.handled)
        return found


def _is_compatible(request: AnalysisRequest) -> bool:
    return VERSIONS.compatible(request.current, request.target)


def _add_tools(found: Analysis, request: AnalysisRequest, usage: CurrentUsage) -> None:
    runs, configures = usage.as_tool
    if not (runs or found.uses or request.breaks_only):
        runs = usage.loaded_by_neighbours
    found.runs = sorted(site for site in runs if request.covers(site.path))[:MOST_SITES]
    found.configures = sorted(site for site in configures if request.covers(site.path))[:MOST_SITES]
    if runs or configures:
        name, package = usage.name, usage.evaluator.package
        found.judges_code = judges_code(name, package) or usage.code.tools.runs_as_linter(name, package)


def _add_settings(found: Analysis, request: AnalysisRequest, pair: VersionPair, usage: CurrentUsage) -> None:
    if not request.breaks_only:
        held = usage.code.keys
        keys = [*held.options(usage.scan), *held.of_tool(found.configures, found.runs)]
        keys += (each for each in held.settings() if found.uses and request.covers(each.site.path))
        found.observations += changed_settings(pair, request, keys)


def _package(request: AnalysisRequest, modules: ModuleCache, version: str) -> PackageModel:
    """Return one version of the package; if it has no code of its own, the namesake that it pins."""
    name, registry = request.dependency.name, request.registry
    package = PackageModel(registry.archive(name, version), version, modules)
    for other, wanted in () if package.names else sorted(registry.metadata(name, version).requires.items()):
        if other.startswith(name) and (pin := re.fullmatch(r"==([\w.]*\w)", wanted)):
            return PackageModel(registry.archive(other, pin[1]), pin[1], modules)
    return package


def _installed(project: Project) -> frozenset[str]:
    """Return the project's packages, spelled like module names."""
    names = [each.name for each in project.dependencies] + [each.name for each in project.locked]
    return frozenset(map(_as_module, names))


def _provided(request: AnalysisRequest) -> set[str]:
    """Return the other packages that will be installed, spelled like module names."""
    name, features = request.dependency.name, request.dependency.features
    names = [
        *(f"{name}-{extra}" for extra in features),
        *request.registry.metadata(name, request.target).caps,
    ]
    return {*_installed(request.project), *map(_as_module, names)}


def _as_module(name: str) -> str:
    return name.lower().replace("-", "_")
