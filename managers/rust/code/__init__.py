"""Finds what Rust code uses of a crate and how that changed, from the two archives alone."""

import re
import threading
from collections.abc import Iterable
from itertools import islice, zip_longest

from depbump.api.analysis import AnalysisRequest
from depbump.api.context import Context
from depbump.records.analysis import ON_IMPORT, Analysis, BodyDiff, Gap
from depbump.records.errors import Unreadable
from depbump.system.files import Files
from depbump.system.tuning import collect_recent
from depbump.system.workers import once, parallel

from ...analysis.bodies import Roots, compare_bodies
from ...analysis.observations import merged, use_gaps
from ...analysis.unread import UnreadFiles
from ..fixes.features import lost, mentions, turn_on
from ..manifest import Declaration, Manifest
from ..registry import Crates
from ..versions import VERSIONS
from .model.call_graph import CallGraph, Key
from .model.crates import Sources
from .model.inference import Inference
from .model.linking import Release, Workspace
from .model.resolver import Found
from .rules.changes import Changes
from .rules.copies import duplicates
from .rules.newer_rust import newer_rust
from .rules.removed_names import removed_names
from .usage.absent import absent_code
from .usage.references import Reference
from .usage.scan import UsageScan

MOST_REMOVED = 5
_DOWNLOADED, _PARSED = threading.Semaphore(6), threading.Lock()
"""How many pairs of releases are held at once. More would only cost memory."""
_MOST_UNCOLLECTED = 1_000_000
"""Characters whose syntax trees may wait to be freed: scopes hold them in cycles."""


class RustAnalyzer:
    def __init__(self, files: Files, context: Context) -> None:
        self.workspace, self.context = Workspace(Sources(files)), context
        self._unread = UnreadFiles(files, "rust", "::|extern crate")
        self._uncollected = 0

    def compare(self, request: AnalysisRequest) -> Analysis:
        registry = request.registry
        registry = registry if isinstance(registry, Crates) else Crates(self.context, request.project)
        with _DOWNLOADED:
            archives = [
                registry.archive(request.dependency.name, one) for one in (request.current, request.target)
            ]
            parallel(lambda archive: archive.names, archives)
            with _PARSED:
                result = self._compare(request, registry)
                if self._uncollected > _MOST_UNCOLLECTED:
                    self._uncollected = 0
                    collect_recent()
        return result

    def _compare(self, request: AnalysisRequest, registry: Crates) -> Analysis:
        workspace = self.workspace
        manifest = workspace.at("Cargo.toml" if workspace.is_published else request.project.manifest)
        declarations = _declaring(workspace.declarations(manifest), request)
        features = _features(manifest, declarations)
        before, after = (
            Release(request, registry, one, features, workspace) for one in (request.current, request.target)
        )
        before.meet(after, declarations)
        inference = Inference(before.link)
        usage = UsageScan(workspace, inference, request)
        compatible = VERSIONS.compatible(request.current, request.target) or request.current == request.target
        usage.find([manifest, *self._dependents(workspace, manifest, request)], before.names, not compatible)
        changes = Changes(inference, before, after, compatible)
        used = [(one, found) for one in usage.references if (found := changes.compare(one))]
        result = Analysis(uses=[reference.use() for reference, _ in used], observations=changes.observations)
        gone = list(
            lost(manifest, declarations, before.crate, after.crate, [gate for _, gate in changes.gated])
        )
        renames = [edit for one in gone for edit in (*one.edits, *one.likely_edits)]
        turn_on(changes.gated, manifest, declarations, after.crate, renames)
        result.observations += gone
        if not workspace.is_published:
            result.observations += duplicates(
                request, registry, workspace.sources, [one.site for one in result.uses]
            )
        result.observations = merged(result.observations)
        result.gaps += use_gaps(changes.doubts)
        result.gaps += [Gap("file", text) for text in sorted(set(usage.gaps))]
        if not request.breaks_only:
            named = "|".join(sorted(before.names)) or before.crate.name
            imports = re.compile(
                rf"\b(use|extern crate) ({named}) ?(;|::| as )|(?<![\w:])({named})::[\w:]+[(!]"
            )
            result.gaps += self._unread.gaps(imports, self._understood(usage), request.covers)
            result.bodies = self._bodies(request, used, before, after)
            result.observations += newer_rust(request, before.crate, after.crate)
            result.absent = [what for file, what in self._absent() if request.covers(file)]
            result.removed_names = list(islice(removed_names(changes.new, before, after), MOST_REMOVED))
        result.gaps += [Gap("failure", text) for text in sorted(before.failures | after.failures)]
        self._uncollected += sum(crate.sources.parsed for crate in before.opened + after.opened)
        return result

    def _bodies(
        self, request: AnalysisRequest, used: list[tuple[Reference, Found]], before: Release, after: Release
    ) -> list[BodyDiff]:
        """Compare the code behind each use, and the code that takes effect with no call."""
        package = before.crate.package
        roots: dict[str, dict[tuple[Key | None, Key | None], None]] = {}
        for reference, found in used:
            pairs = zip_longest(reference.roots(reference.found, package), reference.roots(found, package))
            roots.setdefault(reference.dotted, {}).update(dict.fromkeys(pairs))
        packages = {package} | {key.package for pairs in roots.values() for key, _ in pairs if key}
        # A name that is only imported is passed on, or is used in a way that was not seen.
        unseen = sorted(roots.keys() - {one.dotted for one, _ in used if one.role != "import"})
        roots[ON_IMPORT] = {(Key(one, "build"), Key(one, "build")): None for one in sorted(packages)}
        roots[ON_IMPORT] |= {pair: None for name in unseen for pair in roots[name]}
        paired = {
            use: Roots(tuple(one[0] for one in pairs), tuple(one[1] for one in pairs))
            for use, pairs in roots.items()
        }
        # Cargo gives a crate every feature that any of its dependents turns on.
        locked = request.project.locked
        is_alone = (
            bool(locked) and not self._manifests()[1:] and all(package not in one.requires for one in locked)
        )
        old = CallGraph(before, is_alone)
        return compare_bodies(old, CallGraph(after, is_alone, old), paired, self._selected_names())

    @once
    def _absent(self) -> list[tuple[str, str]]:
        return [] if self.workspace.is_published else list(absent_code(self.workspace.sources))

    def _understood(self, usage: UsageScan) -> set[str]:
        """Return the files that need no search. A build script may write code that uses the crate."""
        texts = self.workspace.sources.under("")
        writers = {file for file in texts if file.endswith("build.rs") and usage.is_quoted_in(texts[file])}
        return (usage.understood | texts.keys()) - writers

    @once
    def _selected_names(self) -> set[str]:
        """Return every name that follows a dot or `::` in the repo."""
        sources = self.workspace.sources.under("").values()
        return {name for source in sources for name in re.findall(r"(?:\.|::)\s*(\w+)", source)}

    def _dependents(
        self, workspace: Workspace, manifest: Manifest, request: AnalysisRequest
    ) -> list[Manifest]:
        """Return the repo's other packages that can get the crate only through this one."""
        found = [manifest]
        others = [
            other
            for other in map(workspace.at, [] if workspace.is_published else self._linked_manifests())
            if not _declaring(workspace.declarations(other), request)
        ]
        for one in found:
            for other in others:
                if other not in found and one in workspace.siblings(other).values():
                    found.append(other)
        return found[1:]

    @once
    def _manifests(self) -> list[str]:
        return [name for name in self.workspace.files.names if name.rpartition("/")[2] == "Cargo.toml"]

    @once
    def _linked_manifests(self) -> list[str]:
        """Return the readable manifests that have a path dependency."""
        workspace, found = self.workspace, []
        for path in self._manifests():
            try:
                found += [path] if workspace.siblings(workspace.at(path)) else []
            except Unreadable:
                continue
        return found


def analyzer(files: Files, context: Context) -> RustAnalyzer:
    return RustAnalyzer(files, context)


def _declaring(declarations: Iterable[Declaration], request: AnalysisRequest) -> list[Declaration]:
    """Return the entries that declare the crate. A branch under review already asks for the target."""
    named = [
        one
        for one in declarations
        if one.name == request.dependency.name and not (one.source.git or one.source.path)
    ]
    before, after = (
        [one for one in named if VERSIONS.admits(one.source.version, version)]
        for version in (request.current, request.target)
    )
    return before or after


def _features(manifest: Manifest, declarations: list[Declaration]) -> tuple[str, ...]:
    named = {one.name for one in mentions(manifest, declarations)}
    return tuple(sorted(named | {"default" for one in declarations if one.source.defaults}))
