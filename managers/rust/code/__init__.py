"""Judges Rust code against two releases of a crate, from their archives alone."""

import gc
import threading
from collections.abc import Iterable, Iterator

from depbump.api.analysis import AnalysisRequest
from depbump.api.context import Context
from depbump.records.analysis import Analysis
from depbump.records.errors import Unreadable
from depbump.records.findings import Finding, Site
from depbump.system.files import Files
from depbump.system.workers import once, parallel

from ..manifest import Declaration, Manifest, identifier
from ..registry import Crates
from ..versions import VERSIONS
from .model.crates import Sources
from .model.inference import Inference
from .model.linking import Release, Workspace
from .rules.changes import Changes
from .rules.copies import duplicates
from .usage.scan import UsageScan

_DOWNLOADED, _PARSED = threading.Semaphore(6), threading.Lock()
"""How many pairs of releases are held at once. More would only cost memory."""
_MOST_SPENT = 1_000_000
"""Characters whose syntax trees may wait to be freed: scopes hold them in cycles."""


class RustAnalyzer:
    def __init__(self, files: Files, context: Context) -> None:
        self.workspace, self.context = Workspace(Sources(files)), context
        self._spent = 0

    def compare(self, request: AnalysisRequest) -> Analysis:
        registry = request.registry
        registry = registry if isinstance(registry, Crates) else Crates(self.context, request.project)
        with _DOWNLOADED:
            archives = [
                registry.archive(request.dependency.name, one) for one in (request.current, request.target)
            ]
            parallel(lambda archive: archive.names, archives)
            with _PARSED:
                comparison = self._compare(request, registry)
                if self._spent > _MOST_SPENT:
                    self._spent = 0
                    gc.collect(1)  # the oldest generation is the repo, which stays
        return comparison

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
        if not compatible and not request.breaks_only:
            usage.guess()
        changes = Changes(inference, before, after, compatible)
        for reference in usage.references:
            changes.judge(reference)
        comparison = changes.comparison
        comparison.findings += _lost_features(manifest, declarations, before, after)
        if not workspace.is_published:
            sites = [use.site for use in comparison.uses]
            comparison.findings += duplicates(request, registry, workspace.sources, sites)
        comparison.gaps = sorted({*comparison.gaps, *usage.gaps, *before.failures, *after.failures})
        # Within a series, macros and bodies are left to the crate's promise.
        comparison.harmless = bool(comparison.uses) and not comparison.gaps and not compatible
        self._spent += sum(crate.sources.parsed for crate in before.opened + after.opened)
        return comparison

    def _dependents(
        self, workspace: Workspace, manifest: Manifest, request: AnalysisRequest
    ) -> list[Manifest]:
        """The repo's other packages that can get the crate only through this one."""
        found = [manifest]
        others = [
            other
            for other in map(workspace.at, [] if workspace.is_published else self._manifests())
            if not _declaring(workspace.declarations(other), request)
        ]
        for one in found:
            for other in others:
                if other not in found and one in workspace.siblings(other).values():
                    found.append(other)
        return found[1:]

    @once
    def _manifests(self) -> list[str]:
        """Those that can be read. The others are reported when the repo is read."""
        workspace, found = self.workspace, []
        for path in (name for name in workspace.files.names if name.rpartition("/")[2] == "Cargo.toml"):
            try:
                found += [path] if workspace.siblings(workspace.at(path)) else []
            except Unreadable:
                continue
        return found


def analyzer(files: Files, context: Context) -> RustAnalyzer:
    return RustAnalyzer(files, context)


def _declaring(declarations: Iterable[Declaration], request: AnalysisRequest) -> list[Declaration]:
    """A branch under review already asks for the target."""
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
    named = {name for name, _ in _feature_sites(manifest, declarations)}
    return tuple(sorted(named | {"default" for one in declarations if one.source.defaults}))


def _feature_sites(manifest: Manifest, declarations: list[Declaration]) -> Iterator[tuple[str, Site]]:
    """Each feature that is turned on: with the dependency, in the workspace, or by a feature of our own."""
    for one in declarations:
        for holder, keys in dict.fromkeys([(manifest, one.keys), (one.home, one.home_keys)]):
            yield from (
                (value.text, Site(holder.path, value.line)) for value in holder.values((*keys, "features"))
            )
        for value in manifest.values(("features",)):
            owner, slash, name = value.text.partition("/")
            if slash and owner.removesuffix("?") == one.key:
                yield name, Site(manifest.path, value.line)


def _lost_features(
    manifest: Manifest, declarations: list[Declaration], before: Release, after: Release
) -> Iterator[Finding]:
    from difflib import get_close_matches

    old, new = before.crate.manifest.offered, after.crate.manifest.offered
    for name, site in _feature_sites(manifest, declarations):
        if name in old - new:
            likely = get_close_matches(name, sorted(new - old), n=1, cutoff=0.5)
            yield Finding(
                effect="breaks",
                kind="feature-removed",
                subject=f"{identifier(before.crate.package)}/{name}",
                summary=f"The feature `{name}` was removed",
                source=after.crate.cite("Cargo.toml"),
                sites=[site],
                fix=f"Drop it, or see whether the new `{likely[0]}` takes its place."
                if likely
                else "Drop it.",
            )
