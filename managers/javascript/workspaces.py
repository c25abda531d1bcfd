"""What a manifest gets from the folders above it: a lock, catalogs, overrides and a version of Node."""

import contextlib
import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, NamedTuple

from depbump.records.errors import Unreadable
from depbump.system.files import Files
from depbump.system.workers import once

from ..common.images import base_image
from ..common.paths import upwards
from ..common.shapes import Table, string, table, yaml
from . import specifiers
from .locks import MANAGERS
from .manifests import Keys, Manifest
from .versions import VERSIONS, ZERO, spans

PNPM_SETTINGS = "pnpm-workspace.yaml"


class Place(NamedTuple):
    """A specifier, and where it is written."""

    path: str
    keys: Keys
    text: str


class Workspace:
    """A folder where the package manager is run, with or without members below it."""

    def __init__(self, tree: "Tree", folder: str) -> None:
        self.tree, self.folder = tree, folder
        self.package = self.path("package.json")

    def path(self, name: str) -> str:
        return posixpath.join(self.folder, name)

    @once
    def settings(self, name: str) -> Table:
        path = self.path(name)
        if path not in self.tree.files:
            return {}
        return self.tree.manifest(path).data if name == "package.json" else self.tree.files.parse(path, yaml)

    @cached_property
    def patterns(self) -> list[str]:
        listed = self.settings(PNPM_SETTINGS).get("packages") or self.settings("package.json").get(
            "workspaces"
        )
        listed = listed.get("packages") if isinstance(listed, dict) else listed
        return [pattern for pattern in listed if string(pattern)] if isinstance(listed, list) else []

    def includes(self, folder: str) -> bool:
        parts = folder.removeprefix(self.folder).strip("/").split("/")
        matching = [
            pattern
            for pattern in self.patterns
            if any(
                _matches(posixpath.normpath(glob).split("/"), parts) for glob in _braces(pattern.lstrip("!"))
            )
        ]
        return bool(matching) and not any(pattern.startswith("!") for pattern in matching)

    @cached_property
    def named_manager(self) -> str:
        data = self.settings("package.json")
        name = string(data.get("packageManager")) or string(
            table(data, "devEngines", "packageManager").get("name")
        )
        return name if (name := name.partition("@")[0]) in MANAGERS.values() else ""

    @cached_property
    def locks(self) -> list[str]:
        """The names of the folder's lock files. The one that counts comes first."""
        names = [name for name in MANAGERS if self.path(name) in self.tree.files]
        return sorted(names, key=lambda name: MANAGERS[name] != self.named_manager)

    @property
    def lock(self) -> str | None:
        return self.path(self.locks[0]) if self.locks else None

    @cached_property
    def manager(self) -> str:
        marks = {PNPM_SETTINGS: "pnpm", ".yarnrc.yml": "yarn", ".yarnrc": "yarn", "bunfig.toml": "bun"}
        hinted = (manager for name, manager in marks.items() if self.path(name) in self.tree.files)
        return MANAGERS[self.locks[0]] if self.locks else self.named_manager or next(hinted, "npm")

    def _follow(self, key: str, place: Place) -> Place:
        """Return the catalog entry or the dependency that a specifier refers to, if it does."""
        if place.text.startswith("$"):
            root, name = self.tree.manifest(self.package), place.text[1:]
            for section in root.sections_of(name)[:1]:
                place = Place(root.path, (section, name), root.sections[section][name])
        if not place.text.startswith("catalog:"):
            return place
        name = place.text.removeprefix("catalog:").strip() or "default"
        tables: list[Keys] = [("catalog",), ("catalogs", name)] if name == "default" else [("catalogs", name)]
        homes: list[tuple[str, Keys]] = [(PNPM_SETTINGS, ()), (".yarnrc.yml", ())]
        for file, start in [*homes, ("package.json", ("workspaces",)), ("package.json", ())]:
            for keys in tables:
                if (value := table(self.settings(file), *start, *keys).get(key)) is not None:
                    return Place(self.path(file), (*start, *keys, key), str(value))
        return place

    @cached_property
    def overrides(self) -> dict[str, list[tuple[str, Place]]]:
        """By package: the range that each override selects, and what it puts in its place."""
        found: dict[str, list[tuple[str, Place]]] = {}
        for file, keys in _OVERRIDES[self.manager]:
            for selector, value in table(self.settings(file), *keys).items():
                name, selected = specifiers.split(str(selector).removeprefix("**/"))
                own = (".",) if isinstance(value, dict) else ()
                value = value.get(".") if own else value
                if specifiers.is_name(name) and isinstance(value, str | int | float):
                    place = Place(self.path(file), (*keys, selector, *own), str(value))
                    found.setdefault(name, []).append((selected.removeprefix("npm:"), place))
        return found

    def declared(self, manifest: Manifest, section: str, key: str) -> Place:
        return self._follow(key, Place(manifest.path, (section, key), manifest.sections[section][key]))

    def places(self, manifest: Manifest, key: str) -> list[Place]:
        """Return what decides a dependency's version: any override, then its own specifier."""
        own = self.declared(manifest, manifest.sections_of(key)[0], key)
        override = self._override(key, specifiers.parse(key, own.text).range)
        return [override, own] if override and override != own else [own]

    def _override(self, key: str, range: str) -> Place | None:
        floor = ".".join(map(str, min((low for low, _ in spans(range) or []), default=ZERO)))
        for selected, place in self.overrides.get(key, []):
            if selected in ("", range) or (self.manager != "yarn" and VERSIONS.admits(selected, floor)):
                return self._follow(key, place)
        return None


_OVERRIDES: dict[str, list[tuple[str, Keys]]] = {
    "npm": [("package.json", ("overrides",))],
    "pnpm": [
        (PNPM_SETTINGS, ("overrides",)),
        ("package.json", ("pnpm", "overrides")),
        ("package.json", ("resolutions",)),
    ],
    "yarn": [("package.json", ("resolutions",))],
    "bun": [("package.json", ("overrides",)), ("package.json", ("resolutions",))],
}


def _braces(pattern: str) -> list[str]:
    globs = [""]
    for number, piece in enumerate(re.split(r"\{([^{}]*)\}", pattern)):
        globs = [glob + choice for glob in globs for choice in (piece.split(",") if number % 2 else [piece])][
            :256
        ]
    return globs


def _matches(glob: list[str], parts: list[str]) -> bool:
    """Return whether a glob matches a folder. `*` stays within a name, and `**` spans folders."""
    reached = {0}
    for piece in glob:
        if piece == "**" and reached:
            reached = set(range(min(reached), len(parts) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(parts) and fnmatchcase(parts[at], piece)}
    return len(parts) in reached


_LTS = dict(
    zip(
        "argon boron carbon dubnium erbium fermium gallium hydrogen iron jod krypton".split(),
        range(4, 26, 2),
        strict=True,
    )
)


class Tree:
    """The JavaScript files of a repo, each read once."""

    def __init__(self, files: Files) -> None:
        self.files = files

    @once
    def manifest(self, path: str) -> Manifest:
        return Manifest(self.files, path)

    @once
    def at(self, folder: str) -> Workspace:
        return Workspace(self, folder)

    @once
    def workspace(self, folder: str) -> Workspace:
        """Return the outermost workspace that has this folder as a member, or the folder's own."""
        for parent in map(self.at, upwards(folder)[1:]):
            try:
                if parent.includes(folder):
                    return self.workspace(parent.folder)
            except Unreadable:
                if not self.at(folder).locks:  # with no lock of its own, it may well be a member
                    raise
        return self.at(folder)

    def runtime(self, folder: str) -> tuple[str | None, str]:
        """Return the nearest statement of a Node version, and where it is."""
        root = self.workspace(folder).folder
        for place in map(self.at, upwards(folder)):
            with contextlib.suppress(Unreadable):
                for text, source in self._runtimes(place, place.folder in (folder, root)):
                    text = string(text).strip().lower().removeprefix("v")
                    text = str(_LTS.get(text.removeprefix("lts/"), text))
                    if re.search("[1-9]", text) and spans(text):
                        return text, source
        return base_image(self.files, upwards(folder), "node") or (None, "")

    def _runtimes(self, place: Workspace, with_manifest: bool) -> Iterator[tuple[Any, str]]:
        data = place.settings("package.json") if with_manifest else {}
        yield table(data, "engines").get("node"), f"engines.node in {place.package}"
        for name, start in (".nvmrc", ""), (".node-version", ""), (".tool-versions", r"node(?:js)?[ \t]+"):
            if (path := place.path(name)) in self.files:
                match = re.search(rf"(?m)^[ \t]*{start}([^\s#]+)", self.files.text(path))
                yield match and match[1], path
        yield table(data, "volta").get("node"), f"volta.node in {place.package}"
