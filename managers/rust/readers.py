"""Cargo packages, each with its workspace's lock."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch

from depbump.records.errors import Unreadable
from depbump.records.project import Dependency, Problem, Project, Skipped
from depbump.system.files import Files
from depbump.system.workers import once

from .lock import Entry, Lock
from .manifest import Declaration, Manifest, Manifests, Source, features_for
from .versions import VERSIONS


def read(files: Files, candidates: Sequence[str]) -> Iterator[Project | Problem]:
    reader = _Reader(files)
    for path in candidates:
        vendored = path[: -len("Cargo.toml")] + ".cargo-checksum.json" in files
        try:
            if not vendored and (manifest := reader.at(path)).package:
                yield reader.project(manifest, manifest.package.name)
            elif not vendored and manifest.workspace is None:
                yield Problem(path, "has neither [package] nor [workspace]. Restore it, or exclude it.")
        except Unreadable as error:
            yield Problem(error.path, error.reason)


class _Reader(Manifests):
    def project(self, manifest: Manifest, name: str) -> Project:
        root = self.root(manifest)
        project = Project(
            ecosystem="cargo", manager="cargo", manifest=manifest.path, root=manifest.folder, name=name
        )
        project.runtime, project.runtime_source = _rust_version(manifest, root)
        needs: list[Entry] = []
        if (lock := self._lock(root)) and ((member := lock.member(name)) or _is_listed(manifest, root)):
            project.lock, project.locked = lock.path, lock.locked
            needs = lock.needs(member) if member else []
        for declaration in self.declarations(manifest):
            entry = _locked(declaration, needs)
            if reason := _why_skipped(declaration, entry, root):
                if (skipped := Skipped(declaration.name, manifest.path, reason)) not in project.skipped:
                    project.skipped.append(skipped)
                continue
            if project.lock and not entry:
                project.notices.append(
                    f"{project.lock} does not lock {declaration.name} as {manifest.path} asks. "
                    "Run `cargo update --workspace`."
                )
            if registry := declaration.source.registry or declaration.source.registry_index:
                project.sources[declaration.name] = registry
            _add(project, _dependency(manifest, declaration, entry))
        _tie_indirect(project)
        return project

    @once
    def _lock(self, root: Manifest) -> Lock | None:
        return Lock(self.files, path) if (path := root.beside("Cargo.lock")) in self.files else None


def _tie_indirect(project: Project) -> None:
    """Tie each crate of the lock to the named registry that a direct one from the same source comes from."""
    named = {one.source: project.sources[one.name] for one in project.locked if one.name in project.sources}
    if any(named):
        indirect = {
            one.name: named[one.source] for one in project.locked if one.source and one.source in named
        }
        direct = {one.name for one in project.dependencies}
        project.sources |= {name: registry for name, registry in indirect.items() if name not in direct}


def _is_listed(manifest: Manifest, root: Manifest) -> bool:
    """Return whether a package is a member. A sample in a workspace's folder is not in its lock."""
    folders = root.workspace.members if root.workspace else []
    return manifest is root or any(
        fnmatch(manifest.path, root.beside(f"{one}/Cargo.toml")) for one in folders
    )


def _rust_version(manifest: Manifest, root: Manifest) -> tuple[str | None, str]:
    stated = manifest.package and manifest.package.rust_version
    if isinstance(stated, dict) and root.workspace:
        stated, manifest = root.workspace.package.get("rust-version"), root
    if isinstance(stated, str):
        return stated, f"rust-version in {manifest.path}"
    return _pinned_toolchain(root)


def _pinned_toolchain(root: Manifest) -> tuple[str | None, str]:
    """Return the numbered toolchain, which is the only compiler that builds here, and its file."""
    for path in map(root.beside, ("rust-toolchain", "rust-toolchain.toml")):
        if path in root.files:
            text = root.files.text(path)
            stated = re.findall(r"""(?m)^ *channel *= *["']([\w.-]+)""", text)
            if VERSIONS.parse(channel := (stated or [text])[0].strip()):
                return channel, f"the toolchain in {path}"
    return None, ""


def _locked(declaration: Declaration, needs: list[Entry]) -> Entry | None:
    fitting = [
        entry
        for entry in needs
        if entry.name == declaration.name and VERSIONS.admits(declaration.source.version, entry.version)
    ]
    return max(fitting, key=lambda entry: (entry.published, VERSIONS.parse(entry.version)), default=None)


def _why_skipped(declaration: Declaration, entry: Entry | None, root: Manifest) -> str:
    source = declaration.source
    if source.path is not None or source.git:
        return "a git dependency" if source.git else "a path dependency"
    if not VERSIONS.readable(source.version):
        return f"its requirement {source.version!r} cannot be read"
    patched = any(
        isinstance(patch, Source) and (patch.package or key) == declaration.name and (patch.git or patch.path)
        for table in root.patch.values()
        for key, patch in table.items()
    )
    if not entry.published if entry else patched:
        return "patched to a git or path source"
    spellings = (f"{declaration.name}{mark}{entry.version}" for mark in ":@" if entry)
    return "replaced by a git or path source" if any(name in root.replace for name in spellings) else ""


def _dependency(manifest: Manifest, declaration: Declaration, entry: Entry | None) -> Dependency:
    source, key = declaration.source, declaration.key
    forwarded = features_for(key, (one for entries in manifest.features.values() for one in entries))
    return Dependency(
        ecosystem="cargo",
        name=declaration.name,
        manifest=manifest.path,
        current=entry.version if entry else VERSIONS.pin(source.version),
        range=source.version,
        line=next((value.line for value in manifest.values(declaration.keys)), 0),
        dev=declaration.dev,
        alias=key if key != declaration.name else None,
        features=sorted({*source.features, *forwarded, *(["default"] if source.defaults else [])}),
    )


def _add(project: Project, new: Dependency) -> None:
    """Add a dependency. A crate in several tables is one, unless they get different versions."""
    for old in project.dependencies:
        if (old.name, old.current) == (new.name, new.current) and (old.current or old.range == new.range):
            if new.range != old.range:
                old.range = ", ".join(filter(None, [old.range, new.range]))
            old.dev, old.features = old.dev and new.dev, sorted({*old.features, *new.features})
            return
    project.dependencies.append(new)
