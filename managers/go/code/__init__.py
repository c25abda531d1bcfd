"""Finds what Go code uses of a module, by type-checking it against both published versions."""

from collections.abc import Iterator

from msgspec.structs import replace

from depbump.api.analysis import AnalysisRequest
from depbump.api.context import Context
from depbump.records.analysis import ON_IMPORT, Analysis, Gap, Observation
from depbump.records.findings import Site
from depbump.system.archives import Archive
from depbump.system.files import Files

from ...analysis.bodies import EVERY_MEMBER, Roots, compare_bodies
from ...analysis.observations import merged, use_gaps
from ..systems import COMMON
from ..versions import VERSIONS
from .compilation import Compilation
from .model.call_graph import CallGraph, Key
from .model.types import likely_name
from .rules import behaviour
from .rules.compile_errors import counterpart
from .usage import tools
from .usage.codebase import Codebase
from .usage.screening import suspect_files
from .usage.uses import ResolvedUse, values_escape


class GoAnalyzer:
    def __init__(self, files: Files, context: Context) -> None:
        self.code, self.cache = Codebase(files), context.cache

    def compare(self, request: AnalysisRequest) -> Analysis:
        if isinstance(self.code.files, Archive):
            if not (suspects := suspect_files(self.cache, self.code.files, request)):
                return Analysis()
            request = replace(request, covers=suspects.__contains__)
        usual = Compilation(self.code, request)
        every = [usual, *(Compilation(self.code, request, system) for system in usual.other_systems())]
        result = Analysis(observations=[found for one in every for found in one.check()])
        result.gaps += use_gaps(doubt for one in every for doubt in one.doubts)
        result.gaps += sorted({Gap("file", text) for one in every for text in one.unparsed})
        if not request.breaks_only:
            result.gaps += self.code.unread(usual.root, usual.imported_as, request.covers)
            self._add_tools(result, usual)
            self._add_uses(result, every)
            result.removed_names = usual.changes.removed_names()
        result.observations = merged(result.observations)
        return result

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
        systems = COMMON | self.code.systems(usual.root)
        old, new = CallGraph(usual.old, systems), CallGraph(usual.new, systems)
        roots: dict[str, set[Key]] = {ON_IMPORT: set()}
        for one in uses:
            for name in (one.use.name, ON_IMPORT) if one.use.kind == "import" else (one.use.name,):
                roots.setdefault(name, set()).update(one.roots)
        selects = self.code.selected_names(usual.root)
        if any(values_escape(one.old, one.before) for one in every):
            selects = frozenset([EVERY_MEMBER])
        paired = {name: Roots(tuple(sorted(keys)), tuple(sorted(keys))) for name, keys in roots.items()}
        result.bodies = compare_bodies(old, new, paired, selects)
        changed = {body.use for body in result.bodies if body.status == "changed"}
        result.observations += _behaviour(usual, old, new, [one for one in uses if one.use.name in changed])


def _behaviour(
    usual: Compilation, old: CallGraph, new: CallGraph, uses: list[ResolvedUse]
) -> Iterator[Observation]:
    compatible = VERSIONS.compatible(usual.request.current, usual.request.target)
    for use, _, before in uses:
        if before and (after := counterpart(usual.new, before)):
            for change in behaviour.changes(old, new, before, after, compatible):
                if change.certainty != "proven" or use.kind == "call":
                    yield change.observed("go", use.name, after.citation, [use.site])


def analyzer(files: Files, context: Context) -> GoAnalyzer:
    return GoAnalyzer(files, context)
