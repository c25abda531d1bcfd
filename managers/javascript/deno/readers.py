"""Reads each of Deno's manifests as two projects: its npm packages, and its JSR packages."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from depbump.records.errors import Unreadable
from depbump.records.project import Dependency, Problem, Project, Skipped
from depbump.system.files import Files
from depbump.system.workers import once

from ...common.paths import beside
from ...common.positions import Lines
from ...common.shapes import string
from .. import specifiers
from ..manifests import Manifest
from ..versions import spans
from .configs import Config, Configs, Specifier
from .locks import Lock
from .ownership import is_denos

MANAGER = "deno"
_ENTRY = re.compile(r'//.*|/\*(?s:.*?)(?:\*/|\Z)|"((?>(?:[^"\\\n]|\\.)*))"(?:\s*+:\s*+"([^"\\\n]*+)")?')
"""A key with its string. Comments and other strings match too, so that what is in them is passed over."""


class Declaration(NamedTuple):
    key: str
    target: str
    """As a specifier of Deno's, if it is a package."""
    start: int
    """The offset at which its range starts, or would."""
    dev: bool = False


def declarations(configs: Configs, manifest: str, folder: str) -> list[Declaration]:
    """Return the entries of an import map or of a package.json, with their places."""
    lines = Lines(configs.files.text(manifest))
    if posixpath.basename(manifest) == "package.json":
        return list(_of_package(Manifest(configs.files, manifest), lines))
    ends = defaultdict(list)
    for entry in _ENTRY.finditer(lines.text):
        ends[entry[1], entry[2]].append(entry.end(2))
    config, found = configs.at(folder), []
    for key, target in dict.fromkeys(config.imports if config else []):
        tail = len(named.range + named.subpath) if (named := Specifier.parse(target)) else 0
        found += [
            Declaration(key, target, start) for start in [end - tail for end in ends[key, target]] or [0]
        ]
    return found


def _of_package(manifest: Manifest, lines: Lines) -> Iterator[Declaration]:
    for section, entries in manifest.sections.items():
        for key, text in entries.items() if section in ("dependencies", "devDependencies") else ():
            literal = manifest.literals[section, key]
            target = f"npm:{key}@{text}" if spans(text) is not None else text
            target = f"jsr:{key}@{text[4:]}" if re.match(r"jsr:[^@]", text) else target
            named, end = (
                Specifier.parse(target),
                lines.offset(literal.line, literal.column) + len(literal.text),
            )
            yield Declaration(key, target, end - len(named.range if named else ""), section != "dependencies")


def read(files: Files, candidates: Sequence[str]) -> Iterator[Project | Problem]:
    reader = _Reader(files, candidates)
    for folder in dict.fromkeys(map(posixpath.dirname, candidates)):
        try:
            yield from reader.projects(folder)
        except Unreadable as error:
            yield Problem(error.path, error.reason)


class _Reader(Configs):
    def __init__(self, files: Files, candidates: Sequence[str]) -> None:
        super().__init__(files)
        self.folders = sorted(set(map(posixpath.dirname, candidates)))

    def projects(self, folder: str) -> Iterator[Project]:
        """Yield those of a folder's config, and of each package.json that the folder's lock holds."""
        if config := self.at(folder):
            yield from self._projects(config.import_map[0], folder)
        if (path := self.lock(folder)) and posixpath.dirname(path) == folder:
            for member in dict.fromkeys(member for member, _, _ in self._lock(path).declared()):
                manifest = beside(path, f"{member}/package.json")
                if manifest in self.files and is_denos(self.files, manifest):
                    yield from self._projects(manifest, posixpath.dirname(manifest), path)

    @once
    def _lock(self, path: str) -> Lock:
        return self.files.parse(path, Lock)

    @once
    def _members(self, root: Config | None) -> set[str]:
        """Return the names that the members of a workspace are published under."""
        inside = [
            folder for folder in self.folders if root and (folder == root.folder or root.includes(folder))
        ]
        return {string(config.data.get("name")) for config in map(self.at, inside) if config}

    def _projects(self, manifest: str, folder: str, path: str | None = None) -> Iterator[Project]:
        path = path or self.lock(folder)
        lock, lines = self._lock(path) if path else None, Lines(self.files.text(manifest))
        projects = {
            name: Project(ecosystem=name, manager=MANAGER, manifest=manifest, root=folder, lock=path)
            for name in ("jsr", "npm")
        }
        seen: set[tuple[str | None, ...]] = set()
        for one in declarations(self, manifest, folder):
            wanted = Specifier.parse(one.target)
            if not wanted:
                if not one.target.startswith((".", "/")):
                    reason = specifiers.parse("a", one.target).elsewhere or "not a package of npm or JSR"
                    projects["jsr"].skipped.append(Skipped(one.key, manifest, reason))
                continue
            project, current = projects[wanted.ecosystem], lock.find(wanted) if lock else None
            if (copy := (*wanted[:2], current or wanted.range)) in seen:  # as `preact/` is, beside `preact`
                continue
            seen.add(copy)
            if wanted.ecosystem == "jsr" and wanted.name in self._members(self.root(folder)):
                project.skipped.append(Skipped(wanted.name, manifest, "a workspace member"))
            elif spans(wanted.range) is None:
                project.skipped.append(
                    Skipped(wanted.name, manifest, f"it follows the tag {wanted.range[:60]}")
                )
            else:
                dependency = Dependency(
                    ecosystem=wanted.ecosystem,
                    name=wanted.name,
                    manifest=manifest,
                    current=current or specifiers.exact(wanted.range),
                    range=wanted.range,
                    line=lines.line(one.start),
                    dev=one.dev,
                    alias=one.key if specifiers.is_name(one.key) and one.key != wanted.name else None,
                )
                project.dependencies.append(dependency)
        for project in projects.values():
            project.locked = lock.packages[project.ecosystem] if lock else []
            ranges = lock.indirect_ranges(project.ecosystem) if lock else {}
            own = {one.name for one in project.dependencies}
            project.limits = {
                copy: (one, path or "") for copy, one in ranges.items() if copy.rpartition("@")[0] not in own
            }
            if project.dependencies or project.skipped:
                yield project
