"""Which crate a name stands for, before an upgrade or after it."""

from depbump.api.analysis import AnalysisRequest
from depbump.records.errors import Unreachable, Unreadable
from depbump.system.archives import Archive
from depbump.system.workers import once

from ...manifest import Declaration, Manifest, Manifests, Source, features_for, identifier
from ...registry import Crates
from ...versions import VERSIONS
from .crates import Crate, Sources
from .doctests import DocTests

STANDARD = frozenset("std core alloc proc_macro test".split())


class Workspace(Manifests):
    """The crates of the code that is judged."""

    def __init__(self, sources: Sources) -> None:
        super().__init__(sources.files)
        self.sources, self.is_published = sources, isinstance(sources.files, Archive)
        self.examples = Sources(DocTests(sources.files))

    @once
    def crate(self, manifest: Manifest, file: str) -> Crate:
        return Crate(self.sources, manifest, file)

    def library(self, manifest: Manifest) -> Crate:
        return self.crate(manifest, manifest.beside(manifest.lib.path))

    @once
    def siblings(self, manifest: Manifest) -> dict[str, Manifest]:
        """Return a package's path dependencies, by the names that its code uses."""
        found = {}
        for one in self.declarations(manifest):
            path = one.home.beside(f"{one.source.path}/Cargo.toml")
            if one.source.path and path in self.files.names:
                other = self.at(path)
                found[identifier(one.key) if one.source.package else self.library(other).name] = other
        return found


class Release:
    """One version of the dependency, with the crates behind it."""

    def __init__(
        self,
        request: AnalysisRequest,
        registry: Crates,
        version: str,
        features: tuple[str, ...],
        workspace: Workspace,
    ) -> None:
        self.request, self.registry, self.workspace = request, registry, workspace
        self.is_current = version == request.current
        self.opened: list[Crate] = []
        self.crate = self._open(request.dependency.name, version, features)
        self.names: set[str] = set()
        """What the judged code calls it."""
        self.unchanged: set[str] = set()
        """The crates behind it that the upgrade leaves as they are, and so are not read."""
        self.failures: set[str] = set()

    def meet(self, other: "Release", declarations: list[Declaration]) -> None:
        """Work out what the repo calls the crate, and which crates the two releases share."""
        for release in self, other:
            release.names = {
                identifier(one.key) if one.source.package else self.crate.name for one in declarations
            }
        theirs = {source.package or key: source for key, source in other.crate.manifest.requirements}
        for key, source in self.crate.manifest.requirements:
            if twin := theirs.get(name := source.package or key):
                locked = [entry.version for entry in self.request.project.locked if entry.name == name]
                kept = any(VERSIONS.admits(f"{source.version}, {twin.version}", one) for one in locked)
                if source.version == twin.version or kept:
                    self.unchanged.add(name)
        other.unchanged = self.unchanged

    @once
    def link(self, asker: Crate, name: str) -> Crate | str | None:
        if name in STANDARD:
            return "std"
        if not asker.published:
            return self._from_workspace(asker, name)
        for key, source in asker.manifest.requirements:
            if name in (identifier(key), identifier(key).replace("_", "")):
                return self._behind(asker, key, source)
        return None

    def mentions(self, word: str) -> bool:
        return any(crate.mentions(word) for crate in self.opened)

    def version(self, name: str, range: str) -> str | None:
        """Return the version that the lock would hold. It keeps what still fits."""
        locked = [entry.version for entry in self.request.project.locked if entry.name == name]
        moved = [self.request.moves[name]] if name in self.request.moves else []
        kept = locked + moved if self.is_current else moved + locked
        if fitting := [version for version in kept if VERSIONS.admits(range, version)]:
            return fitting[0]
        newest = self.registry.newest(name, range)
        return newest.release.version if newest else None

    def _from_workspace(self, asker: Crate, name: str) -> Crate | str | None:
        manifest = asker.manifest
        if name in self.names:
            return self.crate
        if name == asker.name and asker is not self.workspace.library(manifest):
            return self.workspace.library(manifest)
        if sibling := self.workspace.siblings(manifest).get(name):
            return self.workspace.library(sibling)
        return name if any(identifier(keys[-1]) == name for keys in manifest.sources) else None

    def _behind(self, asker: Crate, key: str, source: Source) -> Crate | str:
        name = source.package or key
        if name in self.unchanged or source.registry_index:
            return name
        features = features_for(key, asker.features or ())
        features += [*source.features, "default"] if source.defaults else source.features
        try:
            version = self.version(name, source.version)
            return self._open(name, version, tuple(sorted(set(features)))) if version else name
        except (Unreachable, Unreadable) as error:
            self.failures.add(f"{name}, which {asker.label} builds on, could not be read: {error}")
            return name

    @once
    def _open(self, name: str, version: str, features: tuple[str, ...]) -> Crate:
        archive = self.registry.archive(name, version)
        manifest = Manifest(archive, "Cargo.toml")
        root = manifest.beside(manifest.lib.path)
        self.opened.append(Crate(Sources(archive), manifest, root, manifest.enabled(features)))
        return self.opened[-1]
