"""Finds the formatters that a project uses, at the versions that it has."""

import os
import re
from collections.abc import Iterator

from depbump.api.editing import Command, Formatter
from depbump.records.project import Project

from ..readers.manifests import ManifestIndex
from ..versions import admits
from .interpreters import fetched, tool_version

_JOBS = (
    ("isort", ["--quiet"]),
    ("ruff", ["check", "--select=I", "--fix-only", "--no-cache", "--quiet"]),
    ("ruff", ["format", "--no-cache", "--quiet"]),
    ("black", ["--quiet"]),
)
_SETTINGS = "pyproject.toml", "setup.cfg", "tox.ini", ".pre-commit-config.yaml", "Makefile"


def formatters(manifests: ManifestIndex, project: Project, root: str) -> Iterator[Formatter]:
    """Yield the project's formatters, those that sort imports first."""
    files, folders = manifests.files, dict.fromkeys([os.path.dirname(project.manifest), ""])
    paths = [f"{folder}/{name}".lstrip("/") for folder in folders for name in _SETTINGS]
    settings = "\n".join(files.text(path) for path in paths if path in files)
    pins = [one for file in manifests.pip.all.values() for one in file.requirements]
    versions = {one.name: one.range for one in pins} | {
        one.name: f"=={one.version}" for one in project.locked
    }
    for name, arguments in _JOBS:
        has_own_file = any(path in files for path in (f"{name}.toml", f".{name}.toml", f".{name}.cfg"))
        if name in versions or has_own_file or re.search(rf"\b{name}\b", settings):
            places = [os.path.join(root, folder, venv) for folder in folders for venv in (".venv", "venv")]
            program = _program(name, versions.get(name, ""), places)
            yield Formatter(Command(argv=[*program, *arguments]), (".py", ".pyi"))


def _program(name: str, range: str, environments: list[str]) -> list[str]:
    """Return the words that start the installed copy, or one on PATH that fits, or a fetched one."""
    for folder in environments:
        if os.path.isfile(path := os.path.join(folder, "bin", name)):
            return [path]
    at_hand = tool_version(name)
    return [name] if at_hand and admits(range, at_hand) else fetched(name + range, name) or [name]
