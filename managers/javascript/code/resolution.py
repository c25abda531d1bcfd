"""Which file of a package a specifier leads to, as Node, a bundler or TypeScript would find it."""

import json
import posixpath
import re
from collections.abc import Iterator
from typing import Any, Literal

import pyjson5

from depbump.records.errors import Unreadable
from depbump.system.files import Files

from ...common.paths import beside, folders_above
from .source import DECLARATIONS

Mode = Literal["require", "compiled", "native", "bundled", "jest", "file"]
"""How code loads a package: by `require`, by an `import` that is compiled to one, by Node's own `import`,
through a bundler, by Jest's `require`, or as a file that a stylesheet or a page names."""
CONDITIONS: dict[Mode, list[tuple[str, ...]]] = {
    "require": [("node", "require", "module-sync")],
    "compiled": [("node", "require", "module-sync")],
    "jest": [("node", "require")],
    "file": [("style", "sass", "less", "import")],
    "native": [("node", "import", "module-sync")],
    "bundled": [("node", "import", "module"), ("browser", "import"), ("node", "require")],
}
_OTHER_CONDITIONS = (
    "browser development production react-native react-server worker workerd edge-light".split()
)
_TWIN = re.compile(r"\.(native|ios|android|web)\.js$")
"""A file that a bundler takes in place of the one beside it."""
BUILTINS = frozenset(
    "assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns"
    " domain events fs http http2 https inspector module net os path perf_hooks process punycode querystring"
    " readline repl stream string_decoder timers tls tty url util v8 vm worker_threads zlib".split()
)
_ENDINGS = "", ".js", ".json", ".node", "/index.js", "/index.json"


def split(specifier: str) -> tuple[str, str]:
    """Return the package's name, and the path inside it with its leading slash."""
    name = "/".join(specifier.split("/")[: 1 + specifier.startswith("@")])
    return name, specifier[len(name) :]


def is_builtin(specifier: str) -> bool:
    return (
        specifier.startswith("node:")
        or specifier in BUILTINS
        or specifier.removesuffix("/promises") in BUILTINS
    )


class Layout:
    """The manifests of a tree of files, and what they say of its modules."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self._settings: dict[str, dict[str, Any]] = {}
        self._files: dict[tuple[str, Mode], str | None] = {}

    def settings(self, path: str) -> dict[str, Any]:
        """Return a JSON file's object, which is empty if there is none to read."""
        if path not in self._settings:
            try:
                found = self.files.parse(path, pyjson5.loads) if path in self.files else {}
            except Unreadable:
                found = {}
            self._settings[path] = found if isinstance(found, dict) else {}
        return self._settings[path]

    @property
    def manifest(self) -> dict[str, Any]:
        return self.settings("package.json")

    def requirements(self, *sections: str) -> dict[str, str]:
        """Return the ranges that the manifest sets on other packages, by default on those that it loads."""
        tables = [self.manifest.get(key) for key in sections or ("peerDependencies", "dependencies")]
        return {name: str(wanted) for one in tables if isinstance(one, dict) for name, wanted in one.items()}

    def nearest(self, path: str, name: str) -> str | None:
        """Return the file of this name in the nearest folder above a path."""
        tries = (posixpath.join(folder, name) for folder in folders_above(path))
        return next((one for one in tries if one in self.files.names), None)

    def is_esm(self, path: str) -> bool:
        if path.endswith((".mjs", ".mts", ".cjs", ".cts", ".json", ".node")):
            return path.endswith((".mjs", ".mts"))
        return self.settings(self.nearest(path, "package.json") or "").get("type") == "module"

    def is_exported(self, subpath: str) -> bool:
        """Return whether `exports` lets a path be loaded under any condition."""
        exports = self.manifest.get("exports")
        return exports is None or _entry(exports, f".{subpath}")[0] is not None

    def subpaths(self) -> list[str]:
        exports = self.manifest.get("exports")
        return [key[1:] for key in exports if key.startswith(".")] if isinstance(exports, dict) else []

    def entry(self, subpath: str, mode: Mode) -> str | None:
        """Return the file that a specifier leads to, given its part behind the package's name."""
        if mode == "file" and (plain := self._asset(subpath[1:])):
            return plain
        if self.manifest.get("exports") is not None:
            return self.mapped("exports", f".{subpath}", mode)
        if subpath and mode == "native":
            return subpath[1:] if subpath[1:] in self.files else None
        return self.file(subpath[1:] or ".", mode)

    def _asset(self, path: str) -> str | None:
        """Return the file as Sass and Less find it, or any file of a folder."""
        folder, name = posixpath.split(path or str(self.manifest.get("style", "index")))
        stems = [posixpath.normpath(posixpath.join(folder, one)) for one in (name, f"_{name}")]
        tries = (stem + ending for stem in stems for ending in ("", ".css", ".scss", ".sass", ".less"))
        inside = (one for one in self.files.names if path and one.startswith(f"{stems[0]}/"))
        return next((one for one in tries if one in self.files), None) or next(inside, None)

    def builds(self, subpath: str) -> dict[str, str | None]:
        """Return the entry that each kind of bundler or test runner may take. None stands for any file."""
        manifest = self.manifest
        found = {mode: self.entry(subpath, mode) for mode in ("require", "bundled")}
        builds: dict[str, str | None] = {mode: path for mode, path in found.items() if path}
        named = set(
            re.findall(r'"([a-z-]+)":', json.dumps(_entry(manifest.get("exports"), f".{subpath}")[0]))
        )
        for condition in named.intersection(_OTHER_CONDITIONS):
            if path := self.mapped("exports", f".{subpath}", "bundled", (condition, "import", "module")):
                builds[condition] = path
        for key in "browser", "react-native":
            value = manifest.get(key)
            if isinstance(value, str) and not subpath:
                builds[f"main for {key}"] = self.file(value)
            elif isinstance(value, dict) and any(value.values()):  # it replaces single files
                builds["any"] = None
        imports = json.dumps(manifest.get("imports"))
        if any(f'"{one}":' in imports for one in _OTHER_CONDITIONS) or any(
            map(_TWIN.search, self.files.names)
        ):
            builds["any"] = None
        return builds

    def mapped(
        self, table: str, key: str, mode: Mode, first: tuple[str, ...] = (), manifest: str = "package.json"
    ) -> str | None:
        """Return where `exports` or `imports` leads for a key. The conditions in `first` are tried first."""
        target, star = _entry(self.settings(manifest).get(table), key)
        for conditions in filter(None, (first, *CONDITIONS[mode])):
            for path in (beside(manifest, one) for one in _targets(target, star, conditions)):
                return path if path in self.files or table == "imports" else None
        return None

    def file(self, path: str, mode: Mode = "require") -> str | None:
        """Return the file at a path, trying the endings and the folders' entries that `require` does."""
        if (path, mode) not in self._files:
            self._files[path, mode] = path if path in self.files else self._complete(path, mode)
        return self._files[path, mode]

    def _complete(self, path: str, mode: Mode) -> str | None:
        manifest = self.settings(posixpath.normpath(f"{path}/package.json"))
        mains = [manifest.get(key) for key in (("module", "main") if mode == "bundled" else ("main",))]
        tries = [path + ending for ending in _ENDINGS[:4] if path != "."]
        tries += [f"{path}/{main}{ending}" for main in mains if isinstance(main, str) for ending in _ENDINGS]
        tries += [path + ending for ending in _ENDINGS[4:]]
        return next((one for one in map(posixpath.normpath, tries) if one in self.files), None)

    def types(self, subpath: str, mode: Mode, by_exports: bool = True) -> str | None:
        """Return the declarations for a path. TypeScript's older resolvers do not go `by_exports`."""
        target, star = _entry(self.manifest.get("exports"), f".{subpath}")
        paths = [path for way in CONDITIONS[mode] for path in _targets(target, star, ("types", *way))]
        folder = subpath[1:] or "."
        manifest = self.settings(posixpath.normpath(f"{folder}/package.json"))
        plain = [f"{folder}/{manifest[key]}" for key in ("types", "typings", "main") if key in manifest]
        tries = [*paths, *plain, folder] if by_exports else [*plain, folder, *paths]
        return next(filter(None, map(self.declaration, tries)), None)

    def declaration(self, path: str) -> str | None:
        stem = re.sub(r"\.(?:d\.)?[cm]?[jt]s$", "", path)
        twin = re.sub(r"\.([cm]?)js$", r".d.\1ts", path)
        tries = [
            one for one in (twin, *(stem + ending for ending in DECLARATIONS)) if one.endswith(DECLARATIONS)
        ]
        return next(
            (one for one in map(posixpath.normpath, [*tries, f"{path}/index.d.ts"]) if one in self.files),
            None,
        )


def _entry(table: Any, key: str) -> tuple[Any, str]:
    """Return what an `exports` or `imports` map gives for a key, and what its `*` stood for."""
    if not isinstance(table, dict) or not any(name.startswith((".", "#")) for name in table):
        return table if key == "." else None, ""
    if key in table:
        return table[key], ""
    for pattern in sorted(table, key=lambda name: (-name.find("*"), -len(name))):
        head, star, tail = pattern.partition("*")
        if star and key.startswith(head) and key[len(head) :].endswith(tail):
            return table[pattern], key[len(head) : len(key) - len(tail)]
    return None, ""


def _targets(target: Any, star: str, conditions: tuple[str, ...]) -> Iterator[str]:
    if isinstance(target, str):
        yield posixpath.normpath(target.replace("*", star))
    elif isinstance(target, list):
        for option in target:
            yield from _targets(option, star, conditions)
    elif isinstance(target, dict):
        for condition, option in target.items():
            if condition in conditions or condition == "default":
                yield from _targets(option, star, conditions)
