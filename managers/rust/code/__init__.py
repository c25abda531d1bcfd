"""Finds what Rust code uses of a crate and how that changed, from the two archives alone."""

import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, zip_longest

from depbump.api.analysis import AnalysisRequest
from depbump.api.context import Context
from depbump.records.analysis import ON_IMPORT, Analysis, BodyDiff, Gap
from depbump.records.errors import Unreadable
from depbump.records.findings import Site
from depbump.system.files import Files
from depbump.system.tuning import collect_recent
from depbump.system.workers import once, parallel

from ...analysis.bodies import MOST_CHANGES, Roots, compare_bodies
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
from .rules import proof
from .rules.changes import Changes
from .rules.copies import duplicates
from .rules.lost_members import lost_members, selecting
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
            old, new = self._graphs(request, before, after)
            result.bodies = self._bodies(usage, used, old, new)
            if compatible and any(body.status != "identical" for body in result.bodies):
                result.gaps += use_gaps(self._unfollowed(usage, old, new))
            result.observations += newer_rust(request, before.crate, after.crate)
            result.absent = [what for file, what in self._absent() if request.covers(file)]
            result.removed_names = list(islice(removed_names(changes.new, before, after), MOST_REMOVED))
        result.gaps += [Gap("failure", text) for text in sorted(before.failures | after.failures)]
        self._uncollected += sum(crate.sources.parsed for crate in before.opened + after.opened)
        return result

    def _graphs(
        self, request: AnalysisRequest, before: Release, after: Release
    ) -> tuple[CallGraph, CallGraph]:
        # Cargo gives a crate every feature that any of its dependents turns on.
        locked, package = request.project.locked, before.crate.package
        is_alone = (
            bool(locked) and not self._manifests()[1:] and all(package not in one.requires for one in locked)
        )
        old = CallGraph(before, is_alone)
        return old, CallGraph(after, is_alone, old)

    def _unfollowed(self, usage: UsageScan, old: CallGraph, new: CallGraph) -> Iterator[tuple[str, Site]]:
        """Yield the doubts about members that a release dropped, although its number promises none."""
        sources = self.workspace.sources
        files = list(filter(usage.request.covers, sources.under("")))
        followed = {(one.name, one.site) for one in usage.references}
        items = (one.found.item for one in usage.references)
        for package in sorted({item.crate.package for item in items if item and item.crate.published}):
            if (was := old.index(package)) and (now := new.index(package)):
                for name in lost_members(usage.inference, was, now, self._selected_names()):
                    doubt = (
                        f"A `{name}` changed in {now.crate.label}, and is used on a value of unknown type."
                    )
                    yield from (
                        (doubt, site)
                        for site in selecting(sources, files, name)
                        if (name, site) not in followed
                    )

    def _bodies(
        self, usage: UsageScan, used: list[tuple[Reference, Found]], old: CallGraph, new: CallGraph
    ) -> list[BodyDiff]:
        """Compare the code behind each use, and the code that takes effect with no call."""
        before = old.release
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
        bodies = compare_bodies(old, new, paired, self._selected_names())
        if all(body.status == "identical" for body in bodies):
            spelled = self._spelled(usage, before)
            for one in sorted(packages):
                if (was := old.index(one)) and (now := new.index(one)):
                    changed, crates = proof.differences(was, now, spelled)
                    for body in bodies:
                        body.dependencies = sorted({*body.dependencies, *crates - packages})
                        body.changed = [*body.changed, *changed][:MOST_CHANGES]
                        body.status = "changed" if body.changed else "identical"
        return bodies

    def _spelled(self, usage: UsageScan, release: Release) -> proof.Spelled:
        sources = self.workspace.sources
        texts = sources.under("")
        users = [sources.text(file) for file in usage.understood]
        users += [source for source in texts.values() if "macro_rules!" in source]
        wholes = {one.found.item.name for one in usage.references if one.found.item and one.is_handed_on}
        spelled = proof.Spelled.of(users, [*texts.values(), *self._templates()], wholes, release.crate.name)
        imports = (one for one in usage.references if one.role == "import")
        spelled.wholes.update(
            [one.found.item.name for one in imports if one.found.item and one.imported.name in spelled.wholes]
        )
        spelled.wholes.update([release.crate.name] if spelled.wholes & release.names else [])
        return spelled

    @once
    def _templates(self) -> list[str]:
        """Return the texts that a macro may compile: the files that the code's attributes name."""
        sources, found = self.workspace.sources, []
        attributes = (one for text in sources.under("").values() for one in re.findall(r"#!?\[[^\]]*", text))
        suffixes = {suffix for one in attributes for suffix in re.findall(r'(\.(?!rs")[a-z]\w*)"', one)}
        for name in (name for name in sources.files.names if name.endswith(tuple(suffixes))):
            with suppress(Unreadable):
                found.append(sources.files.text(name))
        return found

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
