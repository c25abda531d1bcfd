"""The Python manifests of one tree, each with its lock and its constraints."""

import contextlib
import posixpath
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cached_property

from depbump.records.errors import Unreadable
from depbump.system.files import Files
from depbump.system.workers import once

from ...common.paths import beside, folders_above
from ..requirement import Requirement
from . import pyproject
from .locks import read_lock
from .pipfile import read_pipfile
from .records import Lock, Manifest
from .requirements import RequirementsFiles
from .toml import Document

NAMES = "pyproject.toml", "pipfile", "setup.cfg", "setup.py"
LOCKS = {"uv": "uv.lock", "poetry": "poetry.lock", "pdm": "pdm.lock", "pylock": "pylock.toml"}
_PYLOCK = re.compile(r"(^|/)pylock(\.[^./]+)?\.toml$")


def kind(path: str) -> str:
    name = posixpath.basename(path).lower()
    return name if name in NAMES else "script" if name.endswith(".py") else "requirements"


class ManifestIndex:
    """Finds the manifests of a tree, and reads each once. Its methods raise `Unreadable`."""

    def __init__(self, files: Files, candidates: Iterable[str] | None = None) -> None:
        self.files = files
        self.candidates = list(files.names if candidates is None else candidates)

    @cached_property
    def named(self) -> list[str]:
        return [path for path in self.candidates if path.rpartition("/")[2].lower() in NAMES]

    @cached_property
    def pylocks(self) -> list[str]:
        return sorted(
            (path for path in self.candidates if "pylock" in path and _PYLOCK.search(path)), key=len
        )

    @cached_property
    def pip(self) -> RequirementsFiles:
        included = []
        for path in self.named:
            with contextlib.suppress(Unreadable):  # it is reported when the manifest itself is read
                included += self.manifest(path).includes
        return RequirementsFiles(self.files, self.candidates, included)

    @once
    def document(self, path: str) -> Document:
        if kind(path) == "script":
            return self.files.parse(path, pyproject.script_document) or Document("")
        return self.files.parse(path, Document)

    @once
    def manifest(self, path: str) -> Manifest:
        if kind(path) == "requirements":
            return self.pip.all[path]
        return self.files.parse(path, lambda text: self._read(path, text))

    def _read(self, path: str, text: str) -> Manifest:
        if kind(path) in ("setup.cfg", "setup.py"):
            from . import setuptools

            return (setuptools.read_setup_py if kind(path) == "setup.py" else setuptools.read_setup_cfg)(
                path, text
            )
        if kind(path) != "pyproject.toml":
            return (read_pipfile if kind(path) == "pipfile" else pyproject.read_script)(
                path, self.document(path)
            )
        manifest = pyproject.read_pyproject(path, self.document(path))
        if (top := self.workspace(path)) != path:
            manifest.manager = "uv"
            manifest.constraints += self.manifest(top).constraints
            pyproject.add_sources(manifest, self.document(top))
        return manifest

    @once
    def workspace(self, path: str) -> str:
        """Return the pyproject.toml of the uv workspace that this one is a member of; else itself."""
        for folder in folders_above(path)[1:] if kind(path) == "pyproject.toml" else []:
            top = posixpath.join(folder, "pyproject.toml")
            if top in self.files and "workspace" in self.files.text(top):
                table = self.document(top).table("tool", "uv", "workspace")
                member = posixpath.relpath(posixpath.dirname(path), folder or ".")
                if _listed(member, table.get("members", [])) and not _listed(
                    member, table.get("exclude", [])
                ):
                    return top
        return path

    def locks(self, path: str) -> dict[str, str]:
        """Return the lock files that could be a manifest's, with their managers. The first one counts."""
        if kind(path) in ("script", "pipfile"):
            found = {f"{path}.lock": "uv" if kind(path) == "script" else "pipenv"}
        elif kind(path) == "pyproject.toml":
            managers = sorted(LOCKS, key=lambda manager: manager != self.manifest(path).manager)
            found = {beside(self.workspace(path), LOCKS[manager]): manager for manager in managers}
            found |= {
                one: "pylock" for one in self.pylocks if posixpath.dirname(one) == posixpath.dirname(path)
            }
        else:
            found = {}
        return {lock: manager for lock, manager in found.items() if lock in self.files}

    def lock(self, path: str) -> Lock | None:
        for lock, manager in self.locks(path).items():
            return self.read_lock(lock, manager)
        outputs = self.pip.outputs(path)
        return self.pip.lock(outputs) if outputs else None

    @once
    def read_lock(self, path: str, manager: str) -> Lock:
        return read_lock(self.files, path, manager)

    def constraints(self, path: str) -> list[Requirement]:
        """Return what limits a manifest's packages from outside its own list.

        A compiled file is a lock instead.
        """
        limits = [file for file in self.pip.limits(path) if file.path not in self.pip.compiled]
        return self.manifest(path).constraints + [one for file in limits for one in file.requirements]


def _listed(folder: str, globs: list[str]) -> bool:
    patterns = map(posixpath.normpath, globs)
    return any(
        fnmatchcase(folder, one) and ("**" in one or one.count("/") == folder.count("/")) for one in patterns
    )
