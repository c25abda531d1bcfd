"""Joins what a manifest declares with what its lock holds."""

import contextlib
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property, reduce

from depbump.records.errors import Unreadable
from depbump.records.project import Dependency, Locked, Problem, Project, Skipped

from ...common.images import base_image
from ...common.paths import folders_above, upwards
from ...common.positions import Lines
from ..metadata import needs, ranges_on
from ..requirement import ANY_PYTHON, REMOTE, Requirement, pythons
from ..versions import admits, between, both, pin, series
from .manifests import ManifestIndex, kind
from .records import Lock, Manifest, Pin, by_name


class Projects:
    def __init__(self, manifests: ManifestIndex) -> None:
        self.manifests = manifests
        self._locked: dict[tuple[str, str | None], list[Locked]] = {}

    def read(self, manifest: Manifest) -> Iterator[Project | Problem]:
        path = manifest.path
        project = Project(
            ecosystem="pypi",
            manager=manifest.manager,
            manifest=path,
            root=self._root(path),
            name=manifest.name,
        )
        try:
            lock = self.manifests.lock(path)
        except Unreadable as error:
            names = dict.fromkeys(one.name for one in manifest.requirements)
            project.skipped = [Skipped(name, path, f"{error.path} cannot be read") for name in names]
            yield from (Problem(error.path, error.reason), project)
            return
        project.runtime, project.runtime_source = self._runtime(manifest, lock)
        if lock:
            project.lock, project.manager, project.notices = lock.path, lock.manager, list(lock.notices)
            if (lock.path, project.runtime) not in self._locked:
                self._locked[lock.path, project.runtime] = _locked(lock.pins, project.runtime)
            project.locked = self._locked[lock.path, project.runtime]
            others = [other for other, manager in self.manifests.locks(path).items() if manager != "pylock"][
                1:
            ]
            project.notices += [
                f"{path} has several locks: {lock.path} was read, not {other}." for other in others
            ]
        else:
            together = [
                file.path for file in self.manifests.pip.family(path) + self.manifests.pip.limits(path)
            ]
            own = [Pin(name=one.name, version=pin(one.range) or "") for one in manifest.requirements]
            project.locked = _locked(self.manifests.pip.lock(together).pins or own, project.runtime)
        _Declarations(self.manifests, project, lock).add(manifest)
        project.limits = self._limits(project)
        yield project

    def _limits(self, project: Project) -> dict[str, tuple[str, str]]:
        """Return the ranges that the project sets on purpose. Exact pins and declarations are none."""
        limits: dict[str, tuple[str, str]] = {}
        for one in self.manifests.constraints(project.manifest):
            declares = one.notation == "poetry" or one.path in self.manifests.pip.manifests
            if one.range and not (declares or pin(one.range)) and _is_in_force(one, project):
                earlier, file = limits.get(one.name, ("", one.path))
                limits[one.name] = both(earlier, one.range), file
        return limits

    @cached_property
    def _code_folders(self) -> set[str]:
        folders = {posixpath.dirname(path) for path in self.manifests.candidates if path.endswith(".py")}
        return {above for folder in folders for above in upwards(folder)}

    def _root(self, path: str) -> str:
        """Return the folder whose code a manifest serves.

        A requirements file serves the code around whatever includes it, often from a folder of its own.
        """
        if kind(path) != "requirements":
            return path if kind(path) == "script" else posixpath.dirname(path)
        top = posixpath.commonpath([posixpath.dirname(one) for one in self.manifests.pip.above(path)])
        return next((folder for folder in upwards(top) if folder in self._code_folders), top)

    def _runtime(self, manifest: Manifest, lock: Lock | None) -> tuple[str | None, str]:
        """Return the project's Pythons and their source: the manifest, its compiler, or the files above."""
        if manifest.runtime:
            return manifest.runtime, f"{manifest.runtime_key} in {manifest.path}"
        files = self.manifests.files
        compiled = self.manifests.pip.all.get(lock.path) if lock else None
        if compiled and compiled.python:
            return f"=={compiled.python}.*", f"the header of {compiled.path}"
        folders = folders_above(manifest.path) if kind(manifest.path) != "script" else []
        for folder in folders:
            with contextlib.suppress(Unreadable):
                for path in (posixpath.join(folder, name) for name in (".python-version", "runtime.txt")):
                    if path in files and (named := re.findall(r"(?m)^[a-z@-]*(3\.\d+)", files.text(path))):
                        return " || ".join(f"=={version}.*" for version in named), path
                for name in "pyproject.toml", "setup.cfg", "setup.py", "Pipfile":
                    if (path := posixpath.join(folder, name)) in files and self.manifests.manifest(
                        path
                    ).runtime:
                        return self._runtime(self.manifests.manifest(path), None)
        image = base_image(files, folders, "python")
        return (f"=={image[0]}.*", image[1]) if image and "." in image[0] else (None, "")


def _locked(pins: list[Pin], runtime: str | None) -> list[Locked]:
    """Return a lock's packages. One that is locked again for an extra or a group counts once."""
    found: dict[tuple[str, str], Locked] = {}
    for one in pins:
        if one.version and not one.elsewhere:
            locked = found.setdefault((one.name, one.version), Locked(one.name, one.version))
            locked.requires = sorted({*locked.requires, *one.requires} - {one.name})
            locked.source, locked.hashes = one.source or locked.source, sorted({*locked.hashes, *one.hashes})
            if one.needs is not None:
                caps = (locked.caps or {}) | ranges_on(needs(one.needs), runtime)
                locked.caps = {name: range for name, range in caps.items() if name != one.name}
    return list(found.values())


def _is_in_force(limit: Requirement, project: Project) -> bool:
    """Return whether a constraint holds: one with a marker may be for another Python or platform."""
    if not limit.marker:
        return True
    versions = [one.current for one in project.dependencies if one.name == limit.name]
    versions += [one.version for one in project.locked if one.name == limit.name]
    applies = bool(pythons(limit.marker).intersection(series(project.runtime or "")))
    return applies and all(version and admits(limit.range, version) for version in versions)


def _overlap(marker: str, other: str) -> frozenset[int]:
    """Return the Pythons on which both markers hold. One for an extra or Python 2 narrows nothing."""
    return (pythons(marker) or ANY_PYTHON) & (pythons(other) or ANY_PYTHON)


def _narrowed(runtime: str, minors: frozenset[int]) -> str | None:
    declared = series(runtime)
    used = minors.intersection(declared)
    if len(used) in (0, len(declared)):
        return None
    return between(used) if min(used) > declared[0] else both(runtime, f"<3.{max(used) + 1}")


class _Declarations:
    """Turns one manifest's requirements into the project's dependencies."""

    def __init__(self, manifests: ManifestIndex, project: Project, lock: Lock | None) -> None:
        self.project, self.lock = project, lock
        self.constraints = by_name(manifests.constraints(project.manifest))
        limits = manifests.pip.lock([file.path for file in manifests.pip.limits(project.manifest)])
        self.pins = (lock or limits).named
        self.lines = Lines(manifests.files.text(project.manifest))
        family = manifests.pip.family(project.manifest)
        self.has_no_index = any(name == "--no-index" for file in family for name, _ in file.options)

    def add(self, manifest: Manifest) -> None:
        project, unlocked, outside = self.project, [], []
        for name, declared in by_name(manifest.requirements).items():
            pins = self.pins.get(name, [])
            if reason := self._why_skipped(declared, pins):
                project.skipped.append(Skipped(name, manifest.path, reason))
                project.unpublished += [name] if reason in REMOTE else []
                continue
            copies: dict[str | None, list[tuple[Requirement, frozenset[int]]]] = {}
            for one in (one for one in declared if not one.elsewhere):
                for version, marker in self._versions(one, declared):
                    copies.setdefault(version, []).append((one, _overlap(one.marker, marker)))
                    if version and not admits(one.range, version):
                        outside.append(f"{name} {version} is not {one.range}")
                project.sources |= {name: one.source} if one.source else {}
            project.dependencies += [self._dependency(version, uses) for version, uses in copies.items()]
            if not pins and any(not one.marker and not (one.group and self._is_partial) for one in declared):
                unlocked.append(f"{name} is missing")
        if faults := outside + (unlocked if self.lock else []):
            listed = "; ".join(faults[:5]) + (f"; and {len(faults) - 5} more" if len(faults) > 5 else "")
            other = self.lock.path if self.lock else "A constraints file"
            project.notices.append(f"{other} disagrees with {manifest.path} ({listed}). Bring it up to date.")

    @property
    def _is_partial(self) -> bool:
        """Whether the lock holds only the extras and groups that its maker chose."""
        return self.lock is not None and not self.lock.path.endswith(
            ("uv.lock", "poetry.lock", "Pipfile.lock")
        )

    def _why_skipped(self, declared: list[Requirement], pins: list[Pin]) -> str:
        if declared[0].name == self.project.name:
            return "the project itself"
        if self.has_no_index:
            return "installed with --no-index"
        if all(one.elsewhere or not (one.range or one.marker) for one in declared):
            reason = next((one.elsewhere for one in declared if one.elsewhere), "")
            if reason:
                return reason
        return pins[0].elsewhere if pins and all(one.elsewhere for one in pins) else ""

    def _versions(self, one: Requirement, declared: list[Requirement]) -> list[tuple[str | None, str]]:
        """Return the versions in use for a requirement, each with the marker under which it is locked."""
        pins = [pin for pin in self.pins.get(one.name, []) if not pin.elsewhere]
        pins = [pin for pin in pins if pin.group in (None, one.group)] or pins
        pins = [pin for pin in pins if _overlap(pin.marker, one.marker)] or pins
        fitting = [pin for pin in pins if admits(one.range, pin.version)]
        if pins and (fitting or self.lock or not pin(one.range)):
            return [(pin.version, pin.marker) for pin in fitting or pins]
        alike = [other for other in declared if not other.marker and not (other.group and one.group)]
        exact = (pin(other.range) for other in [one, *alike, *self.constraints.get(one.name, [])])
        return [(next((version for version in exact if version and admits(one.range, version)), None), "")]

    def _dependency(self, version: str | None, uses: list[tuple[Requirement, frozenset[int]]]) -> Dependency:
        declared = [one for one, _ in uses]
        first, runtime = declared[0], self.project.runtime or ""
        limits = [] if version else self.constraints.get(first.name, [])
        always = [one.range for one in declared + limits if not one.marker]
        sometimes = [one.range for one in declared if one.marker]
        choice = " || ".join(dict.fromkeys(sometimes)) if all(sometimes) and not always else ""
        return Dependency(
            ecosystem="pypi",
            name=first.name,
            manifest=first.path,
            current=version,
            range=reduce(both, dict.fromkeys(always), choice),
            line=self.lines.line(first.span[0]),
            dev=all(one.dev for one in declared),
            features=sorted({extra for one in declared for extra in one.extras}),
            runtime=_narrowed(runtime, frozenset().union(*(minors for _, minors in uses))),
        )
