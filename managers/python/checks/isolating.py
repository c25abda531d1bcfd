"""Isolates a project's environment from the user's own code and packages."""

import os
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

from depbump.api.checking import Recording

from .installing import pip_of, programs_folder

RUNNERS = (
    "pytest py.test coverage mypy pyright ruff flake8 pylint black isort django-admin sphinx-build".split()
)
"""If the project does not install one of these, the user's own would run, and pass with the old packages."""
_LAUNCHERS = frozenset(
    "uv uvx poetry pdm pipenv hatch tox nox pre-commit just task cmake ninja maturin node npm npx".split()
)
"""They run what they are told to, so it does not matter where they are installed."""


def isolate(recording: Recording, packages: Path) -> None:
    _repoint_editable_installs(packages, *recording.moved)
    own = programs_folder(recording.scratch)
    folders = [Path(folder) for folder in recording.variables["PATH"].split(os.pathsep)]
    foreign = [
        one for one in folders if one != own and (one.parent / "pyvenv.cfg").is_file() and one.is_dir()
    ]
    names = {*RUNNERS, *(file.name.removesuffix(".exe") for folder in foreign for file in folder.iterdir())}
    for name in names - _LAUNCHERS:
        refusal = f"echo {shlex.quote(name)} is not a dependency of the project. Declare it.\nexit 1"
        write_program(recording.scratch / "bin" / name, refusal)
    is_borrowed = bool(find_spec("pip")) and packages.parent.name == f"python3.{sys.version_info.minor}"
    pip = shlex.join(pip_of(recording.scratch, is_borrowed))
    for name in ("pip", "pip3") if os.name != "nt" else ():
        write_program(recording.scratch / "bin" / name, f'exec {pip} "$@"')


def write_program(path: Path, script: str) -> None:
    path.parent.mkdir(exist_ok=True)
    path = path.with_name(f"{path.name}.cmd") if os.name == "nt" else path
    path.write_text(f"{'@echo off' if os.name == 'nt' else '#!/bin/sh'}\n{script}\n")
    path.chmod(0o755)


def _repoint_editable_installs(packages: Path, source: Path, copy: Path) -> None:
    """Point editable installs at the copy, as a requirement may name the repo by its full path."""
    for file in [*packages.glob("*.pth"), *packages.glob("__editable__*.py")]:
        text = file.read_text(errors="surrogateescape")
        moved = text
        for ending in os.sep, "\n", "'":
            moved = moved.replace(f"{source}{ending}", f"{copy}{ending}")
        if moved != text:
            file.unlink()  # it may be a hard link into an installer's cache
            file.write_text(moved, errors="surrogateescape")
