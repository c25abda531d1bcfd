"""Reads each package.json together with its workspace's lock."""

import posixpath
from collections.abc import Iterator, Sequence
from functools import cached_property

from depbump.records.errors import Unreadable
from depbump.records.project import Dependency, Problem, Project, Skipped
from depbump.system.files import Files
from depbump.system.workers import once

from ..common.shapes import string
from . import locks, specifiers
from .deno.ownership import is_denos
from .locks.lock import Lock
from .manifests import Manifest
from .specifiers import Specifier
from .versions import VERSIONS
from .workspaces import Tree, Workspace


def read(files: Files, candidates: Sequence[str]) -> Iterator[Project | Problem]:
    reading = _Reading(Tree(files))
    members = []
    for path in (path for path in candidates if not is_denos(files, path)):
        try:
            members.append(_Member(reading, reading.tree.manifest(path)))
        except Unreadable as error:
            yield Problem(error.path, error.reason)
    for member in members:
        try:
            yield member.project()
        except Unreadable as error:
            yield Problem(error.path, error.reason)
    yield from reading.problems


class _Reading:
    """What the members of a workspace share."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.problems: list[Problem] = []
        self.members: dict[tuple[str, str], Manifest] = {}
        """By their workspace's folder and their name."""
        self.declared: set[tuple[str, str]] = set()

    @once
    def lock(self, path: str | None) -> Lock | None:
        if not path:
            return None
        try:
            lock = locks.read(self.tree.files, path)
        except Unreadable as error:
            self.problems.append(Problem(error.path, error.reason))
            return None
        if lock.unknown_version:
            message = f"has lock version {lock.unknown_version}, which is unknown and may be misread."
            self.problems.append(Problem(path, f"{message} Update depbump."))
        return lock


class _Member:
    def __init__(self, reading: _Reading, manifest: Manifest) -> None:
        self.reading, self.manifest = reading, manifest
        self.workspace = reading.tree.workspace(manifest.folder)
        self.keys = sorted({key for section in manifest.sections.values() for key in section})
        self.disagreeing: list[str] = []
        reading.members[self.workspace.folder, manifest.name] = manifest
        reading.declared.update((self.workspace.folder, key) for key in self.keys)

    @cached_property
    def home(self) -> Workspace:
        """Where its lock is: a member has its own only if the workspace's leaves it out."""
        own, shared = self.reading.tree.at(self.manifest.folder), self.workspace
        if own.locks and not (shared.lock and any(self._find(shared, key) for key in self.keys)):
            return own
        return shared

    @property
    def lock(self) -> Lock | None:
        return self.reading.lock(self.home.lock)

    def _find(self, home: Workspace, key: str) -> Specifier | None:
        lock = self.reading.lock(home.lock)
        folder = posixpath.relpath(f"/{self.manifest.folder}", f"/{home.folder}")
        return lock.find(folder, key, self._texts(key)) if lock else None

    def _texts(self, key: str) -> list[str]:
        return [place.text for place in self.workspace.places(self.manifest, key)]

    def project(self) -> Project:
        rows = [*map(self._row, self.keys), *self._indirect_overrides()]
        runtime, source = self.reading.tree.runtime(self.manifest.folder)
        return Project(
            ecosystem="npm",
            manager=self.home.manager,
            manifest=self.manifest.path,
            root=self.manifest.folder,
            name=self.manifest.name,
            lock=self.home.lock,
            runtime=runtime,
            runtime_source=source,
            dependencies=[row for row in rows if isinstance(row, Dependency)],
            skipped=[row for row in rows if isinstance(row, Skipped)],
            locked=self.lock.packages if self.lock else [],
            notices=list(self._notices()),
        )

    def _row(self, key: str) -> Dependency | Skipped:
        manifest, sections = self.manifest, self.manifest.sections_of(key)
        wanted, found = [specifiers.parse(key, text) for text in self._texts(key)], self._find(self.home, key)
        if reason := self._reason_to_skip(wanted[0], found):
            return Skipped(key, manifest.path, reason)
        agreed = next((one for one in wanted if found and _agrees(one, found)), None)
        may_be_absent = sections[0] == "peerDependencies" or (
            sections[0] == "optionalDependencies" and not found
        )
        if self.lock and not agreed and not may_be_absent:
            self.disagreeing.append(key)
        specifier = agreed or wanted[0]
        return Dependency(
            ecosystem="npm",
            name=specifier.name,
            manifest=manifest.path,
            current=found.pin if found and agreed else specifier.pin,
            range=specifier.range,
            line=manifest.literals[sections[0], key].line,
            dev=sections == ["devDependencies"],
            alias=key if key != specifier.name else None,
        )

    def _reason_to_skip(self, wanted: Specifier, found: Specifier | None) -> str:
        if reason := wanted.elsewhere or (found and found.elsewhere):
            return reason
        sibling = self.reading.members.get((self.workspace.folder, wanted.name))
        if not found and sibling and sibling is not self.manifest:
            version = string(sibling.data.get("version"))
            if wanted.range in ("", "*") or VERSIONS.admits(wanted.range, version):
                return "a workspace member"
        if self.home.lock and not self.lock:
            return f"{self.home.lock} cannot be read"
        if not found and wanted.tag not in ("", "latest"):
            return f"it follows the tag {wanted.tag}, and no lock says which version that is"
        return ""

    def _indirect_overrides(self) -> Iterator[Skipped]:
        if self.manifest.folder == self.workspace.folder:
            for name in self.workspace.overrides:
                if (self.workspace.folder, name) not in self.reading.declared:
                    yield Skipped(name, self.manifest.path, "an override of an indirect dependency")

    def _notices(self) -> Iterator[str]:
        if self.disagreeing:
            yield (
                f"{self.home.lock} disagrees with {self.manifest.path} on {', '.join(self.disagreeing)}, so"
                f" the manifest's version is used. Run `{self.home.manager} install`."
            )
        if others := [name for name in self.home.locks if locks.MANAGERS[name] != self.home.manager]:
            yield f"{self.home.lock} is read, not {' or '.join(others)}. Delete the lock that you do not use."


def _agrees(wanted: Specifier, found: Specifier) -> bool:
    anything = wanted.range in ("", "*")
    return wanted.name == found.name and (anything or VERSIONS.admits(wanted.range, found.range))
