"""Finds the Python and the version of a tool that a project is locked with."""

import contextlib
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from depbump.system import programs

from ..versions import admits, series

_SAY_VERSION = "import platform, sys; print(platform.python_version(), sys.executable)"


@cache
def ask(*argv: str) -> str:
    """Return what a program prints when it runs outside the repo; "" if it is missing or fails."""
    with contextlib.suppress(programs.Missing, programs.TimedOut, OSError):
        with tempfile.TemporaryDirectory(prefix="depbump-") as folder:
            done = programs.run(argv, folder, timeout=60)
        return "" if done.returncode else done.stdout.decode(errors="replace").strip()
    return ""


def tool_version(*argv: str) -> str:
    found = re.search(r"\d+(\.\d+)+", ask(*argv, "--version"))
    return found[0] if found else ""


def find_python(runtime: str) -> str | None:
    """Return the path of a working Python in this range, or None. One on PATH comes before others."""
    for candidate in _candidates(series(runtime)):
        version, _, path = ask(candidate, "-I", "-c", _SAY_VERSION).partition(" ")
        if version and admits(runtime, version):
            return path
    return None


def _candidates(minors: tuple[int, ...]) -> Iterator[str]:
    yield from ("python3", "python", *(f"python3.{minor}" for minor in minors), sys.executable)
    home = Path(os.path.expanduser("~"))
    managed = {
        Path(os.environ.get("PYENV_ROOT") or home / ".pyenv", "versions"): "3.{}.*",
        Path(os.environ.get("UV_PYTHON_INSTALL_DIR") or home / ".local/share/uv/python"): "cpython-3.{}.*",
        Path(os.environ.get("RUNNER_TOOL_CACHE") or home / ".cache", "Python"): "3.{}.*/*",
    }
    for minor in minors:
        for folder, pattern in managed.items():
            for program in "bin/python3", "python.exe":
                yield from map(str, sorted(folder.glob(f"{pattern.format(minor)}/{program}"), reverse=True))


def fetched(requirement: str, program: str, python: str | None = None) -> list[str] | None:
    """Return the words that fetch a package and run its program, or None without uv and pipx."""
    interpreter = ["--python", python] if python else []
    runners = {
        "uv": ["uv", "tool", "run", "--quiet", *interpreter, "--from", requirement, program],
        "pipx": ["pipx", "run", *interpreter, "--spec", requirement, program],
    }
    return next((argv for name, argv in runners.items() if tool_version(name)), None)
