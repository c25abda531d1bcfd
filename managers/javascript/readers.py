"""Reads each package.json together with its workspace's lock."""

import posixpath
from collections.abc import Iterator, Sequence

from depbump.errors import Unreadable
from depbump.files import Files
from depbump.records.project import Dependency, Problem, Project, Skipped
from depbump.workers import once

from . import locks, specifiers
from .locks.lock import Lock
from .manifests import Manifest
from .shapes import string
from .specifiers import Specifier
from .versions import VERSIONS
from .workspaces import Tree, Workspace


def read(files: Files, candidates: Sequence[str]) -> Iterator[Project | Problem]:
    reading = _Reading(Tree(files))
    members = []
    for path in candidates:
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
    def lock(self, path: str) -> Lock | None:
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
        own = reading.tree.at(manifest.folder)
        self.home: Workspace = own if own.locks and not self.workspace.locks else self.workspace
        """Where its lock is. pnpm can keep one for each member."""
        self.lock_path = self.home.path(self.home.locks[0]) if self.home.locks else None
        self.keys = sorted({key for section in manifest.sections.values() for key in section})
        self.disagreeing: list[str] = []
        reading.members[self.workspace.folder, manifest.name] = manifest
        reading.declared.update((self.workspace.folder, key) for key in self.keys)

    @property
    def lock(self) -> Lock | None:
        return self.reading.lock(self.lock_path) if self.lock_path else None

    def project(self) -> Project:
        rows = [*map(self._row, self.keys), *self._indirect_overrides()]
        runtime, source = self.reading.tree.runtime(self.manifest.folder)
        return Project(
            ecosystem="npm",
            manager=self.home.manager,
            manifest=self.manifest.path,
            root=self.manifest.folder,
            name=self.manifest.name,
            lock=self.lock_path,
            runtime=runtime,
            runtime_source=source,
            dependencies=[row for row in rows if isinstance(row, Dependency)],
            skipped=[row for row in rows if isinstance(row, Skipped)],
            locked=self.lock.packages if self.lock else [],
            notices=list(self._notices()),
        )

    def _row(self, key: str) -> Dependency | Skipped:
        manifest, sections = self.manifest, self.manifest.sections_of(key)
        texts = [place.text for place in self.workspace.places(manifest, key)]
        wanted = [specifiers.parse(key, text) for text in texts]
        folder = posixpath.relpath(f"/{manifest.folder}", f"/{self.home.folder}")
        found = self.lock.find(folder, key, texts) if self.lock else None
        if reason := self._reason_to_skip(wanted[0], found):
            return Skipped(key, manifest.path, reason)
        agreed = next((one for one in wanted if found and _agrees(one, found)), None)
        if (
            self.lock
            and not agreed
            and sections != ["peerDependencies"]
            and (found or "optional" not in sections[0])
        ):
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
        if self.lock_path and not self.lock:
            return f"{self.lock_path} cannot be read"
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
                f"{self.lock_path} disagrees with {self.manifest.path} on {', '.join(self.disagreeing)}, so"
                f" the manifest's word is taken. Run `{self.home.manager} install`."
            )
        if others := [name for name in self.home.locks if locks.MANAGERS[name] != self.home.manager]:
            yield f"{self.lock_path} is read, not {' or '.join(others)}. Delete the lock that you do not use."


def _agrees(wanted: Specifier, found: Specifier) -> bool:
    anything = wanted.range in ("", "*")
    return wanted.name == found.name and (anything or VERSIONS.admits(wanted.range, found.range))
