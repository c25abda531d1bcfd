"""How Cargo carries out moves."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import unquote_plus

from depbump.api.editing import Command, Editor, Formatter, LockSummary, Move
from depbump.api.reading import Registry
from depbump.records.errors import DepbumpError
from depbump.records.findings import Edit
from depbump.records.project import Project
from depbump.system import formats
from depbump.system.files import Files

from .lock import Lock
from .manifest import Declaration, Manifests
from .versions import COMPARATOR, VERSIONS


class Cargo(Manifests, Editor):
    def edits(self, project: Project, moves: Sequence[Move]) -> list[Edit]:
        found = set()
        for move in moves:
            declarations = list(self._declaring(move))
            if not declarations:
                where = move.dependency.manifest
                raise DepbumpError(f"{where} no longer declares {move.dependency.name}. Run depbump again.")
            for one in declarations:
                if (value := one.version) and (new := _requirement(project, one, move)) != one.source.version:
                    found.add(Edit(one.home.path, value.line, value.column, value.text, new))
        return sorted(found)

    def relock(self, project: Project, moves: Sequence[Move]) -> list[Command]:
        if not project.lock:
            return []
        folder = posixpath.dirname(project.lock)
        pins = {
            Edit(one.home.path, value.line, value.column, value.text, "=" + move.version.partition("+")[0])
            for move in moves
            for one in self._declaring(move, moved=True)
            if (value := one.version)
        }
        # Exact requirements move every crate in one resolution, which `--precise` does for only one.
        unlocked = [word for spec in self._held(project.lock, moves) for word in ("--package", spec)]
        update = [*_cargo(project), "update", *(unlocked or ["--workspace"])]
        commands = [Command(argv=update, folder=folder, edits=sorted(pins))]
        unpinned = [
            move for move in moves if not any(one.version for one in self._declaring(move, moved=True))
        ]
        precise = (["--package", move.dependency.name, "--precise", move.version] for move in unpinned)
        return commands + [
            Command(argv=[*_cargo(project), "update", *words], folder=folder) for words in precise
        ]

    def move_indirect(self, project: Project, moves: Sequence[Move]) -> list[Command]:
        crate, folder = moves[0].dependency, posixpath.dirname(project.lock or "")
        words = "--package", f"{crate.name}@{crate.current}", "--precise", moves[0].version
        return [Command(argv=[*_cargo(project), "update", *words], folder=folder)]

    def repair(self, project: Project, before: Mapping[str, str], registry: Registry) -> dict[str, str]:
        """Keep the lock's format at 3, which Cargo raises whenever no `rust-version` forbids that.

        Format 4 only escapes the names of git branches and tags.
        """
        if not project.lock or not re.search(r"(?m)^version = 3\s*$", before.get(project.lock, "")):
            return {}
        text = re.sub(r"(?m)^version = 4\b", "version = 3", self.files.text(project.lock), count=1)
        return {
            project.lock: re.sub(r'(git\+[^"?]*\?)([^"#)]*)', lambda git: git[1] + unquote_plus(git[2]), text)
        }

    def formatters(self, project: Project, root: str) -> list[Formatter]:
        manifests = [project.manifest, posixpath.join(posixpath.dirname(project.lock or ""), "Cargo.toml")]
        texts = "\n".join(self.files.text(path) for path in manifests if path in self.files)
        edition = re.search(r"""(?m)^edition *= *["'](\d{4})""", texts)
        argv = ["rustfmt", f"--edition={edition[1] if edition else 2015}"]
        return [Formatter(Command(argv=argv, folder=project.root), (".rs",))]

    def summarize(self, path: str) -> LockSummary:
        lock = self.files.parse(path, formats.toml)
        manifest = posixpath.join(posixpath.dirname(path), "Cargo.toml")
        tables = self.files.parse(manifest, formats.toml).get("patch", {}) if manifest in self.files else {}
        patched = {
            entry.get("package", key)
            for table in tables.values()
            for key, entry in table.items()
            if isinstance(entry, dict)
        }
        unused = {entry["name"] for entry in lock.get("patch", {}).get("unused", [])}
        still_locked = {entry["name"] for entry in lock.get("package", [])}
        version = lock.get("version") or (1 if "metadata" in lock else 2)
        return LockSummary(format=f"version {version}", overrides=patched - (unused & still_locked))

    def _declaring(self, move: Move, moved: bool = False) -> Iterator[Declaration]:
        dependency = move.dependency
        version = move.version if moved else dependency.current
        for one in self.declarations(self.at(dependency.manifest)):
            if one.key == (dependency.alias or dependency.name) and not (one.source.git or one.source.path):
                range = one.source.version
                if VERSIONS.admits(range, version) if version else range == dependency.range:
                    yield one

    def _held(self, path: str, moves: Sequence[Move]) -> list[str]:
        """Return the locked copies that stand in the way: those in the series of a target."""
        lock = Lock(self.files, path)
        return sorted({
            f"{entry.name}@{entry.version}"
            for move in moves
            for entry in lock.named.get(move.dependency.name, [])
            if entry.published and VERSIONS.series(entry.version) == VERSIONS.series(move.version)
        })  # fmt: skip


_NO_HOOKS = [
    *("--config", 'build.rustc="rustc"'),
    *("--config", 'build.rustc-wrapper=""'),
    *("--config", 'build.rustc-workspace-wrapper=""'),
]
"""Resolving asks the compiler for its version, through whatever program the repo's config names."""
_KEEP_RUST_VERSION = ["--config", 'resolver.incompatible-rust-versions="fallback"']
"""Or else what a target brings in may need a newer Rust than the project. Cargo before 1.84 ignores it."""


def _cargo(project: Project) -> list[str]:
    return ["cargo", *_NO_HOOKS, *(_KEEP_RUST_VERSION if project.runtime else [])]


def editor(files: Files) -> Cargo:
    return Cargo(files)


def _requirement(project: Project, declaration: Declaration, move: Move) -> str:
    """Return the declaration's requirement, changed as little as it takes to admit the move's version."""
    old, version = declaration.source.version, move.version.partition("+")[0]
    if VERSIONS.admits(old, version):
        return old
    library = not project.lock and not VERSIONS.pin(old)
    bounds = list(COMPARATOR.finditer(old))
    if library and len(bounds) == 1 and bounds[0]["operator"] in ("", "^", "~") and "-" not in version:
        lowest = re.sub(r"(\.[*xX])+$", "", bounds[0]["version"])
        return f">={lowest}, <{_after(VERSIONS.series(version))}"
    new = COMPARATOR.sub(lambda bound: _moved(bound, version), old)
    return new if VERSIONS.admits(new, version) else version


def _moved(bound: re.Match[str], version: str) -> str:
    """Return the comparator with its operator, spacing and precision, but admitting `version`."""
    if VERSIONS.admits(bound[0], version):
        return bound[0]
    written, series = bound["version"].split("."), VERSIONS.series(version)
    if bound["operator"] == "<":
        numbers = [*_after(series).split("."), "0", "0"][: max(len(written), series.count(".") + 1)]
    elif "-" in version + bound["version"]:
        numbers = [version]
    else:
        numbers = version.split(".")[: max(len(written), series.count(".") + 1)]
        numbers[: len(written)] = [
            old if old in "*xX" else new for old, new in zip(written, numbers, strict=False)
        ]
    return bound[0].removesuffix(bound["version"]) + ".".join(numbers)


def _after(series: str) -> str:
    head, dot, last = series.rpartition(".")
    return f"{head}{dot}{int(last) + 1}"
