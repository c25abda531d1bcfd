"""Cargo.toml, in a repo or in a published crate."""

import posixpath
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from depbump.records.errors import Unreadable
from depbump.system import formats
from depbump.system.files import Files
from depbump.system.workers import once

from ..common import toml

Keys = tuple[str, ...]
TABLES = "dependencies", "build-dependencies", "build_dependencies", "dev-dependencies", "dev_dependencies"


class Source(Struct, rename="kebab"):
    """The right-hand side of a dependency."""

    version: str = ""
    package: str | None = None
    path: str | None = None
    git: str | None = None
    registry: str | None = None
    registry_index: str | None = None
    workspace: bool = False
    optional: bool = False
    features: list[str] = []
    default_features: bool | None = None
    old_default_features: bool | None = msgspec.field(default=None, name="default_features")

    @property
    def defaults(self) -> bool:
        return False not in (self.default_features, self.old_default_features)


class Declaration(NamedTuple):
    """One entry of a dependency table, with what it inherits filled in."""

    keys: Keys
    source: Source
    home: "Manifest"
    """The manifest that holds its version."""
    home_keys: Keys

    @property
    def key(self) -> str:
        return self.keys[-1]

    @property
    def name(self) -> str:
        return self.source.package or self.key

    @property
    def dev(self) -> bool:
        return self.keys[-2].startswith("dev")

    @property
    def version(self) -> toml.Value | None:
        values = self.home.values(self.home_keys)
        return next(
            (value for value in values if value.keys[len(self.home_keys) :] in ((), ("version",))), None
        )


class _Library(Struct, rename="kebab"):
    name: str | None = None
    path: str = "src/lib.rs"


class _Package(Struct, rename="kebab"):
    name: str
    edition: str | dict[str, Any] = "2015"
    workspace: str | None = None
    rust_version: str | dict[str, Any] | None = None
    repository: str | dict[str, Any] | None = None
    homepage: str | dict[str, Any] | None = None
    documentation: str | dict[str, Any] | None = None


class _Workspace(Struct):
    exclude: list[str] = []
    members: list[str] = []
    package: dict[str, Any] = {}


class _Document(Struct):
    package: _Package | None = None
    workspace: _Workspace | None = None
    lib: _Library = msgspec.field(default_factory=_Library)
    features: dict[str, list[str]] = {}
    patch: dict[str, dict[str, str | Source]] = {}
    replace: dict[str, Source] = {}


class Manifest:
    def __init__(self, files: Files, path: str) -> None:
        self.files, self.path, self.folder = files, path, posixpath.dirname(path)
        self.data, document, self.sources = files.parse(path, _parse)
        self.package, self.workspace, self.lib = document.package, document.workspace, document.lib
        self.features, self.patch, self.replace = document.features, document.patch, document.replace
        self.edition = self.package.edition if self.package else ""

    def beside(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self.folder, path.replace("\\", "/")))

    def values(self, keys: Keys) -> list[toml.Value]:
        """Return the values at or below these keys."""
        return self._values.get(keys, [])

    @cached_property
    def _values(self) -> dict[Keys, list[toml.Value]]:
        found: dict[Keys, list[toml.Value]] = {}
        for value in toml.values(self.files.text(self.path)):
            for length in range(1, min(len(value.keys), 5) + 1):
                found.setdefault(value.keys[:length], []).append(value)
        return found

    @property
    def requirements(self) -> list[tuple[str, Source]]:
        """What a published crate's library is built with."""
        return [(keys[-1], source) for keys, source in self.sources.items() if keys[-2] == "dependencies"]

    def enabled(self, features: Iterable[str]) -> set[str]:
        """Return these features, and all that they turn on: features, `dep:name` and `name/feature`."""
        found, todo = set(), list(features)
        while todo:
            if (feature := todo.pop()) not in found:
                found.add(feature)
                dependency, slash, _ = feature.partition("/")
                todo += [dependency] if slash else self.features.get(feature, [])
        return found

    @cached_property
    def offered(self) -> set[str]:
        """The features that a user may name. An optional dependency is one, unless `dep:` hides it."""
        named = {entry for entries in self.features.values() for entry in entries}
        optional = {keys[-1] for keys, source in self.sources.items() if source.optional}
        return {"default", *self.features, *(key for key in optional if f"dep:{key}" not in named)}


class Manifests:
    """The manifests of one tree, each read once."""

    def __init__(self, files: Files) -> None:
        self.files = files

    @once
    def at(self, path: str) -> Manifest:
        return Manifest(self.files, path)

    def root(self, manifest: Manifest) -> Manifest:
        """Return the manifest beside the lock: that of its workspace, or itself."""
        if manifest.workspace is not None:
            return manifest
        if manifest.package and manifest.package.workspace:
            return self.at(manifest.beside(f"{manifest.package.workspace}/Cargo.toml"))
        folder = manifest.folder
        while folder:
            folder = posixpath.dirname(folder)
            path = posixpath.join(folder, "Cargo.toml")
            if path in self.files and _includes(self.at(path), manifest):
                return self.at(path)
        return manifest

    def declarations(self, manifest: Manifest) -> Iterator[Declaration]:
        for keys, source in manifest.sources.items():
            if keys[0] != "workspace":
                own = Declaration(keys, source, manifest, keys)
                yield self._inherit(own) if source.workspace else own

    def _inherit(self, own: Declaration) -> Declaration:
        root, keys = self.root(own.home), ("workspace", "dependencies", own.key)
        if (shared := root.sources.get(keys)) is None:
            remedy = "Add it there." if root.workspace else "Run depbump on the workspace's root folder."
            reason = f"inherits `{own.key}`, but no [workspace.dependencies] here has it. {remedy}"
            raise Unreadable(own.home.path, reason)
        source = msgspec.structs.replace(
            shared,
            features=shared.features + own.source.features,
            default_features=shared.defaults or bool(own.source.default_features),
            old_default_features=None,
        )
        return Declaration(own.keys, source, root, keys)


def identifier(name: str) -> str:
    return name.replace("-", "_")


def features_for(key: str, features: Iterable[str]) -> list[str]:
    """Return the features of one dependency among entries such as `key/name` and `key?/name`."""
    return [one.partition("/")[2] for one in features if one.startswith((f"{key}/", f"{key}?/"))]


def _includes(root: Manifest, member: Manifest) -> bool:
    def holds(folders: list[str]) -> bool:
        return any(member.path.startswith(f"{root.beside(folder)}/") for folder in folders)

    return root.workspace is not None and (holds(root.workspace.members) or not holds(root.workspace.exclude))


def _parse(text: str) -> tuple[dict[str, Any], _Document, dict[Keys, Source]]:
    data = formats.toml(text)
    document = msgspec.convert({"package": data.get("project")} | data, _Document)
    parents: dict[Keys, Any] = {(): data, ("workspace",): data.get("workspace", {})}
    parents |= {("target", platform): tables for platform, tables in data.get("target", {}).items()}
    sources = {
        (*keys, table, key): Source(entry) if isinstance(entry, str) else msgspec.convert(entry, Source)
        for keys, parent in parents.items()
        for table in TABLES
        for key, entry in parent.get(table, {}).items()
    }
    return data, document, sources
