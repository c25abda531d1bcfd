"""Finds what Go code uses of a module, by type-checking it against both published versions."""

import posixpath
from collections.abc import Iterator

from msgspec.structs import replace

from depbump.api.analysis import AnalysisRequest
from depbump.api.context import Context
from depbump.records.analysis import ON_IMPORT, Analysis, Gap, Observation
from depbump.records.findings import Site
from depbump.system.archives import Archive
from depbump.system.files import Files
from depbump.system.workers import once

from ...analysis.bodies import EVERY_MEMBER, Roots, compare_bodies
from ...analysis.observations import merged, use_gaps
from ..sources import module_root
from ..systems import COMMON
from ..versions import path_at
from .compilation import Compilation
from .model.call_graph import CallGraph, Key
from .model.types import likely_name
from .rules import behaviour
from .rules.compile_errors import counterpart
from .rules.newer_go import newer_go
from .usage import tools
from .usage.absent import absent_code
from .usage.codebase import Codebase
from .usage.screening import suspect_files
from .usage.uses import ResolvedUse, values_escape


class _Exported:
    """The methods that may run in the end. A value can reach unread code in more ways than are followed."""

    def __contains__(self, name: object) -> bool:
        return str(name)[:1].isupper()


class GoAnalyzer:
    def __init__(self, files: Files, context: Context) -> None:
        self.code, self.cache = Codebase(files), context.cache

    def compare(self, request: AnalysisRequest) -> Analysis:
        is_published = isinstance(self.code.files, Archive)
        if isinstance(self.code.files, Archive):
            # Only breaks are looked for. With no body compared, a dependent may reach any change.
            if request.bodies_only or not (suspects := suspect_files(self.cache, self.code.files, request)):
                return Analysis()
            request = replace(request, covers=suspects.__contains__)
        roots = [request.project.root]
        if not is_published:
            request, roots = self._widened(request)
        every = [one for root in roots for one in self._compilations(request, root)]
        usual = every[0]
        result = Analysis(observations=[found for one in every for found in one.check()])
        result.gaps += use_gaps(doubt for one in every for doubt in one.doubts)
        result.gaps += sorted({Gap("file", text) for one in every for text in one.unparsed})
        if not request.breaks_only:
            result.gaps += self.code.unread(roots, usual.imported_as, request.covers)
            result.absent = (
                [] if is_published else sorted({one for root in roots for one in self._absent(root)})
            )
            self._add_tools(result, usual)
            self._add_uses(result, every)
            result.removed_names = usual.changes.removed_names()
        result.observations = merged(result.observations)
        return result

    def _widened(self, request: AnalysisRequest) -> tuple[AnalysisRequest, list[str]]:
        """Return the request with the modules that share the project's build, and the roots to check.

        A new major is another module. One of them that requires the old keeps it, and one that only
        imports it would lose it, so its files are covered and stay unread.
        """
        files, name, own = self.code.files, request.dependency.name, request.project.root
        manifests = self.code.built_with(posixpath.join(own, "go.mod"))
        others = [posixpath.dirname(one) for one in manifests if one in files.names]
        is_apart = path_at(name, request.target) != name
        covered = {one for one in others if not is_apart or name not in self.code.declared(one).requires}

        def covers(path: str) -> bool:
            root = module_root(files, path) if others else None
            return root in covered if root in others else request.covers(path)

        return replace(request, covers=covers), [own] if is_apart else [own, *others]

    def _compilations(self, request: AnalysisRequest, root: str) -> list[Compilation]:
        usual = Compilation(self.code, request, root)
        return [usual, *(Compilation(self.code, request, root, system) for system in usual.other_systems())]

    @once
    def _absent(self, root: str) -> list[str]:
        return list(absent_code(self.code, root))

    def _add_tools(self, result: Analysis, usual: Compilation) -> None:
        declared = [(one.values[0], Site(usual.manifest, one.line)) for one in usual.mod.all("tool")]
        declared = [(path, site) for path, site in declared if usual.old.is_upgraded(path)]
        declared += usual.imported_programs()
        packages = [path for path, _ in declared]
        programs = {name for path in packages for name in (likely_name(path), path.rpartition("/")[2])}
        commands = self.code.commands(usual.root, [usual.imported_as, *sorted(programs)])
        started = filter(
            lambda site: usual.request.covers(site.path), tools.runs(commands, usual.imported_as, programs)
        )
        result.runs = sorted({*started, *(site for _, site in declared)})
        if result.runs:
            result.configures = tools.configuration(self.code.files, packages or [usual.name])
            result.judges_code = tools.reads_go_code(usual.new.module)

    def _add_uses(self, result: Analysis, every: list[Compilation]) -> None:
        """Add the uses, and what became of the code behind them."""
        usual = every[0]
        if not (uses := [use for one in every for use in one.uses()]):
            return
        result.uses = [one.use for one in uses]
        modules = {one.root for one in every}
        systems = COMMON.union(*map(self.code.systems, modules))
        path_shows = any(map(self.code.shows_paths, modules))
        old, new = (CallGraph(build, systems, path_shows) for build in (usual.old, usual.new))
        roots: dict[str, set[Key]] = {ON_IMPORT: set()}
        for one in uses:
            for name in (one.use.name, ON_IMPORT) if one.use.kind == "import" else (one.use.name,):
                roots.setdefault(name, set()).update(one.roots)
        selects = frozenset[str]().union(*map(self.code.selected_names, modules))
        if any(values_escape(one.old, one.before) for one in every):
            selects = frozenset([EVERY_MEMBER])
        paired = {name: Roots(tuple(sorted(keys)), tuple(sorted(keys))) for name, keys in roots.items()}
        result.bodies = compare_bodies(old, new, paired, selects)
        if all(body.status == "identical" for body in result.bodies):
            result.bodies = compare_bodies(old, new, paired, _Exported())
        changed = {body.use for body in result.bodies if body.status == "changed"}
        result.observations += _behaviour(usual, old, new, [one for one in uses if one.use.name in changed])
        result.observations += newer_go(usual.request, old, new)


def _behaviour(
    usual: Compilation, old: CallGraph, new: CallGraph, uses: list[ResolvedUse]
) -> Iterator[Observation]:
    for use, _, before in uses:
        if before and (after := counterpart(usual.new, before)):
            for change in behaviour.changes(old, new, before, after, usual.request):
                if change.certainty != "proven" or use.kind == "call":
                    yield change.observed("go", use.name, after.citation, [use.site])


def analyzer(files: Files, context: Context) -> GoAnalyzer:
    return GoAnalyzer(files, context)
