"""Assesses one upgrade against a repo, or against another package's published code."""

import threading
from collections.abc import Container, Iterator
from contextlib import closing, contextmanager
from copy import deepcopy
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from posixpath import dirname, join
from typing import get_args

from msgspec import structs

from depbump.api.analysis import AnalysisRequest
from depbump.api.context import Context
from depbump.records.analysis import ON_IMPORT, Analysis, BodyDiff, Gap, Observation
from depbump.records.findings import Site
from depbump.system.archives import Archive
from depbump.system.files import Files
from depbump.system.tuning import uncollected
from depbump.system.workers import Once, once

from ...analysis.observations import merged
from ...common.paths import upwards
from ...common.shapes import strings
from ..fixes.mender import Mender
from ..fixes.overlaps import reconciled
from ..mocks import Tests
from ..versions import VERSIONS
from .comparison_cache import ComparisonCache
from .model import parsed_files
from .model.modules import loadable
from .model.package import Effort, Opened, PackageModel
from .resolution import Mode, split
from .rules import bodies, escaped_values, jest, newer_node, stubs, tools
from .rules.comparison import Compared, Comparison
from .rules.visit import VersionPair
from .usage.index import Index
from .usage.installed import Installed
from .usage.references import Reference
from .usage.tools import Setting, Tools, is_app_code, judges_code
from .usage.unseen import Unseen

THOROUGH = Effort(largest_file=1_600_000, fuel=6000, total=40_000, graph_bytes=1_200_000, opens_types=True)
BRIEF = Effort(largest_file=200_000, fuel=1600, total=4000, graph_bytes=240_000)
"""For a bump that the package calls compatible."""
GLANCE = Effort(largest_file=300_000, fuel=400, total=2000, graph_bytes=0)
"""For another package's uses, where only a proven break counts."""
MOST_SITES, SAMPLED = 20, 8
_INSTALLED = "dependencies", "devDependencies", "optionalDependencies"
_UNPACKED, _MODELLED = threading.Semaphore(4), threading.Lock()
"""Archives and syntax trees are large, and modelling holds the interpreter's lock, so more threads at once
would only cost memory."""


class JavaScriptAnalyzer:
    def __init__(self, files: Files, context: Context | None = None) -> None:
        is_repo = context and not isinstance(files, Archive)
        self.index = Index(files, Installed(files, context).archive if context and is_repo else None)
        self.tools, self.unseen = Tools(files), Unseen(self.index) if is_repo else None
        self.context, self.tests = context, Tests(files)
        self.cache, self.tool_changes = context.cache if context else None, Once()

    def compare(self, request: AnalysisRequest) -> Analysis:
        analysis = None
        if request.bodies_only and (sample := self._sample(request)):
            analysis = self._assess(structs.replace(request, covers=sample.__eq__))
        if not analysis or all(body.status == "identical" for body in analysis.bodies):
            analysis = self._assess(request)
        self.index.release()
        return analysis

    def _sample(self, request: AnalysisRequest) -> str | None:
        """Return one of several importing files. It mostly shows a difference, and there can be hundreds."""
        found = list(islice(self.index.importers(request.dependency.name, request.covers), SAMPLED))
        return min(found, key=self.index.size) if len(found) > 1 else None

    def _assess(self, request: AnalysisRequest) -> Analysis:
        assessment = _Assessment(request, self)
        if described := stubs.described_by(assessment.local_name):
            assessment.add_stubs(described)
        else:
            assessment.add_imports(assessment.local_name)
        if not (request.breaks_only or request.bodies_only):
            assessment.add_tool()
            assessment.add_syntax()
            assessment.add_patches()
            if self.unseen and not described:
                assessment.add_unseen(self.unseen)
        return assessment.finish()


class _Assessment:
    def __init__(self, request: AnalysisRequest, analyzer: JavaScriptAnalyzer) -> None:
        self.request, self.index, self.tools, self.cache = (
            request,
            analyzer.index,
            analyzer.tools,
            analyzer.cache,
        )
        context = analyzer.context
        self._tool_changes, self.name = analyzer.tool_changes, request.dependency.name
        self.local_name = request.dependency.alias or self.name
        self.declared = {one.name: one.current for one in request.project.dependencies}
        self.is_compatible = VERSIONS.compatible(request.current, request.target)
        self.mender = Mender(analyzer.tests, request, lambda: bool(context and context.http.had_failure))
        self.result = Analysis(judges_code=judges_code(self.name))
        self._imported: set[Site] = set()
        self._entries: set[newer_node.Entry] = set()
        """What Node itself loads of the package. A bundler may rewrite the rest."""

    def finish(self) -> Analysis:
        result, covers = self.result, self.request.covers
        result.observations, result.bodies = (
            merged(reconciled(result.observations)),
            bodies.merged(result.bodies),
        )
        result.runs = sorted({site for site in result.runs if covers(site.path)})[:MOST_SITES]
        result.gaps = list(dict.fromkeys(result.gaps))
        return result

    def add_imports(self, package: str, types_only: bool = False, host: Archive | None = None) -> None:
        """Judge the imports of a package. `host` is other stubs that lead to the upgraded ones."""
        roots, gaps = self.index.imports(package, self._counts)
        if types_only and not self.index.checks_types():
            roots = [replace(root, children=[], exports=(), everywhere=None) for root in roots]
        else:
            self.result.gaps += gaps
        self._imported |= {root.site for root in roots}
        running = (root for root in roots if not (types_only or root.typed or "located" in root.fates))
        self._entries |= {(split(one.name)[1], one.mode) for one in running if one.mode != "bundled"}
        if roots:
            self._compare(roots, package if types_only else self.name, types_only, host)

    def _compare(self, roots: list[Reference], name: str, types_only: bool, host: Archive | None) -> None:
        request, index, result = self.request, self.index, self.result

        def compare(words: Container[str], opened: Opened, known: list[BodyDiff] | None) -> Compared:
            with (
                self._versions(name, types_only, host) as pair,
                closing(Comparison(pair, index, types_only, self.mender.mend)) as comparison,
            ):
                pair.old.opened = pair.new.opened = opened
                compared = comparison.run(roots, words, known)
            compared.analysis.observations = self.mender.finish(compared.analysis.observations)
            return compared

        words = () if request.breaks_only else index.words(request.covers)
        if self.cache is not None:
            key = self._key(name, types_only, host)
            mender = (
                None if types_only else self.mender
            )  # stubs take several comparisons, whose fixes interact
            compared = ComparisonCache(self.cache, roots, index).remember(
                key, request.registry, words, compare, mender
            )
        else:
            compared = compare(words, [], None)
        found = compared.analysis
        result.uses += found.uses
        result.bodies += found.bodies
        result.gaps += found.gaps
        result.removed_names += found.removed_names
        result.observations += [
            *found.observations,
            *escaped_values.at_calls(compared.lost_methods, found.uses, index, request.covers),
            *jest.check(
                request, [one for one in roots if one.name in compared.unloadable], index, self.tools
            ),
        ]

    def _key(self, name: str, types_only: bool, host: Archive | None) -> object:
        """Return all that a comparison depends on, apart from the repo's code."""
        request, project = self.request, self.request.project
        archives = [request.registry.archive(self.name, one) for one in (request.current, request.target)]
        return (
            [one and (one.label, one.key) for one in (*archives, host)],
            [self._separate_version(is_moved) for is_moved in (False, True)],
            (name, types_only, request.breaks_only, request.verdict_only, request.bodies_only),
            (project.runtime, project.runtime_source, sorted(self.declared)),
        )

    def add_stubs(self, described: str) -> None:
        is_checked, request = self.index.checks_types(), self.request
        if is_checked or not request.breaks_only:
            self.add_imports(described, types_only=True)
        if not is_checked or request.breaks_only:
            return
        self.result.observations += stubs.check(request)
        for name, version in self.declared.items():
            other = stubs.described_by(name) if described != "node" else None
            if other and version and self.name in request.registry.metadata(name, version).requires:
                self.add_imports(other, types_only=True, host=request.registry.archive(name, version))
        if not self.result.uses and described not in self.declared:  # it declares globals
            self.result.runs += _starts(self.tools.configuration("typescript", ("tsc",)))

    def add_tool(self) -> None:
        """Find where the package is run, loaded by name or configured, and judge those lines."""
        request, result, name = self.request, self.result, self.local_name
        commands = tuple(request.registry.metadata(self.name, request.current).commands)
        runs = [one for one in self.tools.runs(name, commands) if request.covers(one.site.path)]
        is_imported = any(use.kind != "type" and is_app_code(use.site.path) for use in result.uses)
        # The global types that a directive brings in are compared along with any checked use.
        is_checked = any(self.index.is_checked(use.site.path) for use in result.uses)
        directed = (one.site for one in self.index.directives(name) if not (one.is_for_types and is_checked))
        loads = [
            site for site in (*self.tools.loads(name, is_imported), *directed) if request.covers(site.path)
        ]
        if not (result.uses or runs or loads or name.startswith("@types/")):
            loads = self.index.quoting(name, request.covers)
            result.runs += [one.site for one in self.tools.hosts(name, self.declared)]
        self._entries |= {("", "file")} if runs else set()
        self._entries |= {("", "require"), ("", "native")} if loads else set()
        result.runs += [*loads, *(one.site for one in runs)]
        is_tool = bool(commands or (result.runs and not result.uses))
        settings = self.tools.configuration(name, commands) if is_tool else []
        settings = [one for one in settings if request.covers(one.site.path)]
        result.configures = _starts(settings)
        kept = request.registry.metadata(self.name, request.target).commands if runs else list(commands)
        added = sorted(set(kept) - set(commands))
        for observed in tools.commands_lost(request, sorted(set(commands) - set(kept)), kept, runs):
            result.observations.append(self.mender.mend_setting(observed, added, None))
        if not self.is_compatible and (result.runs or settings or result.judges_code):
            self._compare_tool(commands, is_tool, loads)

    def add_syntax(self) -> None:
        self.result.observations += newer_node.check(self.request, self._entries, self.cache)

    def add_patches(self) -> None:
        is_moved = self.request.current != self.request.target
        for path in filter(self.request.covers, self.tools.patches(self.local_name) if is_moved else ()):
            self.result.gaps.append(Gap("file", f"{path} patches it, and may not fit {self.request.target}"))

    def add_unseen(self, unseen: Unseen) -> None:
        """Keep the package from seeming unchanged or unused, if code may get at it without an import."""
        request, result = self.request, self.result
        if result.runs or any(body.status != "identical" for body in result.bodies):
            return
        start = f"{request.project.root}/".lstrip("/")

        def is_own(path: str) -> bool:  # that another workspace borrows the package takes an import to show
            return path.startswith(start) and request.covers(path)

        result.absent, sites = unseen.absent(is_own), unseen.computed_loads(self.local_name, is_own)
        if not result.uses:
            result.runs += sites
            return
        named = self.index.quoting(self.local_name, request.covers, r"(?:/[\w./-]*)?\\?")
        sites += sorted(
            {*named, *filter(lambda one: is_own(one.path), self.tools.loads(self.local_name, False))}
            - self._imported
        )
        if any("jsx-runtime" in one for one in request.registry.archive(self.name, request.current).names):
            sites += [Site(one, 1) for one in self.index.specifiers() if one.endswith("x") and is_own(one)]
        for site in sites[:1]:
            reason = f"{site.path}:{site.line} may load it other than by an import, and so reach any of it"
            result.bodies.append(BodyDiff(use=ON_IMPORT, status="unread", reason=reason))

    def _compare_tool(self, commands: tuple[str, ...], is_tool: bool, loads: list[Site]) -> None:
        request = self.request
        change = tools.ToolChange(request, self.cache)

        def search() -> list[Observation]:
            """Judge the lines of all workspaces, since each search reads all of the tool's code."""
            runs = [one for one in self.tools.runs(self.local_name, commands) if one.program in commands]
            settings = self.tools.configuration(self.local_name, commands) if is_tool else []
            with _UNPACKED:
                named = change.plug_in_names(self.tools.settings())
                return [*change.flags(runs), *change.configuration(settings), *named]

        key = change.old.archive.key, change.new.archive.key, self.local_name, is_tool
        for observed in self._tool_changes(key, search):
            if request.covers(observed.sites[0].path):
                self.result.observations.append(self.mender.mend_setting(deepcopy(observed), [], change.new))
        if loads:
            with self._versions(self.name) as pair:
                self.result.observations += tools.plug_in_throws(self.local_name, pair.old, pair.new, loads)

    def _counts(self, path: str) -> bool:
        """Return whether a file's uses count. In another package, a large file is a bundle for browsers."""
        if self.request.breaks_only and (
            self.index.size(path) > GLANCE.largest_file or self._has_own_copy(dirname(path))
        ):
            return False
        return self.request.covers(path) and (not self._entered or path in self._entered)

    @once
    def _has_own_copy(self, folder: str) -> bool:
        """Return whether a folder of the repo declares the package in a range that keeps it where it is."""
        if isinstance(self.index.files, Archive):
            return False
        manifests = (self.index.layout.settings(join(one, "package.json")) for one in upwards(folder))
        ranges = (strings(one.get(key)).get(self.name) for one in manifests for key in _INSTALLED)
        wanted = next((one for one in ranges if one is not None), None)
        return wanted is not None and not VERSIONS.admits(wanted, self.request.target)

    @cached_property
    def _entered(self) -> set[str]:
        """The files of a dependent that the repo's imports of it can load. It is empty if any may run."""
        layout = self.index.layout
        own, modes = str(layout.manifest.get("name")), get_args(Mode)
        paths = {name.removeprefix(own).partition(".")[0] for name in self.request.entry_points or ()}
        entries = [{layout.entry(path, mode) for mode in modes if mode != "file"} - {None} for path in paths]
        is_known = all(entries) and "browser" not in layout.manifest
        return loadable(layout, [one for found in entries for one in found if one]) if is_known else set()

    @contextmanager
    def _versions(
        self, name: str, types_only: bool = False, host: Archive | None = None
    ) -> Iterator[VersionPair]:
        effort = (
            GLANCE
            if self.request.breaks_only
            else BRIEF
            if self.is_compatible and not types_only
            else THOROUGH
        )
        with (
            _UNPACKED,
            closing(self._model(effort, host, is_moved=False)) as old,
            closing(self._model(effort, host, is_moved=True)) as new,
            _MODELLED,
            uncollected(),
        ):
            self.index.drop_trees()
            parsed_files.turn_to(self.name)
            yield VersionPair(name, self.request, old, new, self.is_compatible)

    def _model(self, effort: Effort, host: Archive | None, is_moved: bool) -> PackageModel:
        request = self.request
        archive = request.registry.archive(self.name, request.target if is_moved else request.current)
        _ = archive.names, host and host.names  # downloads, before the lock is taken
        model = PackageModel(
            host or archive, request.registry, effort, partial(self._separate_types, is_moved)
        )
        if host:
            model.own_typings.include(stubs.described_by(self.name) or "", archive)
        return model

    def _separate_types(self, is_moved: bool) -> Archive | None:
        release = self._separate_version(is_moved)
        return self.request.registry.archive(*release) if release else None

    def _separate_version(self, is_moved: bool) -> tuple[str, str] | None:
        """Return the project's `@types` package for this one, before the step or after it."""
        for name, current in self.declared.items():
            if stubs.described_by(name) == self.name and current:
                version = self.request.moves.get(name) if is_moved else current
                return (name, version) if version else None
        return None


def _starts(settings: list[Setting]) -> list[Site]:
    """Return the first line of the settings in each file."""
    return sorted({one.site.path: one.site for one in reversed(settings)}.values())
