"""An environment of its own for a throwaway copy."""

import contextlib
import os
import posixpath
import sys
from collections.abc import Iterator
from functools import lru_cache
from importlib.util import find_spec

from depbump.api.editing import Command
from depbump.records.project import Project
from depbump.system import programs

from ..readers import read
from ..readers.survey import Survey, kind
from ..versions import series
from .locking import PDM, PIPENV, categories

RUNNERS = "pytest", "py.test", "coverage", "mypy", "django-admin", "sphinx-build"
"""If the project does not install one of these, the user's own would run, and pass with the old packages."""
_SHIELD = """
import os, sys
for name in sys.argv[2:]:
    path = os.path.join(sys.argv[1], name + ".cmd" * (os.name == "nt"))
    with open(path, "w") as file:
        file.write("@echo off" if os.name == "nt" else "#!/bin/sh")
        file.write(f"\\necho {name} is not a dependency of the project. Declare it.\\nexit 1\\n")
    os.chmod(path, 0o755)
"""


def _venv(scratch: str) -> str:
    return os.path.join(scratch, "venv")


def _bin(scratch: str) -> str:
    return os.path.join(_venv(scratch), "Scripts" if os.name == "nt" else "bin")


def environment(scratch: str) -> dict[str, str]:
    return {
        "PATH": os.pathsep.join([_bin(scratch), scratch, os.environ.get("PATH", os.defpath)]),
        "VIRTUAL_ENV": _venv(scratch),
        "UV_PROJECT_ENVIRONMENT": _venv(scratch),
        "PYTHONDONTWRITEBYTECODE": "1",  # two trials may edit a file within its timestamp's one second
    }


def _interpreter(project: Project) -> str:
    """Our own, unless the project needs another."""
    wanted = series(project.runtime or "")
    for minor in () if sys.version_info.minor in wanted else wanted:
        with contextlib.suppress(programs.Missing):
            return programs.find(f"python3.{minor}", ".")
    return sys.executable


@lru_cache(maxsize=1)
def _projects(survey: Survey) -> list[Project]:
    candidates = [path for path in survey.candidates if kind(path) != "script"]
    return [one for one in read(survey.files, candidates) if isinstance(one, Project)]


def neighbours(survey: Survey, project: Project) -> list[Project]:
    """The projects whose dependencies the same code uses, such as those of a file of test requirements."""
    roots = project.root, *(posixpath.join(project.root, name) for name in ("test", "tests"))
    return [one for one in _projects(survey) if one.root in roots] or [project]


def install(survey: Survey, project: Project, scratch: str) -> list[Command]:
    shield = Command(argv=[sys.executable, "-I", "-S", "-c", _SHIELD, scratch, *RUNNERS])
    venv = [_interpreter(project), "-m", "venv", "--clear", _venv(scratch)]
    python = os.path.join(_bin(scratch), "python.exe" if os.name == "nt" else "python")
    if command := _by_its_manager(survey, project, python):
        command.folder = posixpath.dirname(project.lock or survey.workspace(project.manifest))
        command.env = environment(scratch) | command.env
        is_uv = command.argv[:2] == ["uv", "sync"]  # it finds a fitting Python by itself
        return [*([] if is_uv else [Command(argv=[*venv, "--without-pip"])]), command, shield]
    pip = [python, "-m", "pip"]
    if find_spec("pip"):  # borrowing ours saves seconds in every trial
        venv, pip = [*venv, "--without-pip"], [sys.executable, "-m", "pip", "--python", python]
    pip += ["install", "--no-input", "--disable-pip-version-check", "--no-compile", "--no-user"]
    folder = posixpath.dirname(project.root) if kind(project.manifest) == "script" else project.root
    distinct = dict.fromkeys(tuple(words) for words in [*_by_pip(survey, project)][::-1] if words)
    runs = [Command(argv=[*pip, *words], folder=folder) for words in reversed(distinct)]
    return [Command(argv=venv), *runs, shield]


def _by_its_manager(survey: Survey, project: Project, python: str) -> Command | None:
    if kind(project.manifest) == "script" or project.lock in survey.pip.all:
        return None
    match project.manager:
        case "uv":
            conflicts = survey.document(survey.workspace(project.manifest)).get("tool", "uv", "conflicts")
            everything = [] if conflicts else ["--all-extras", "--all-groups"]
            lock = "--frozen" if project.lock else "--upgrade"
            return Command(argv=["uv", "sync", lock, "--all-packages", *everything])
        case "poetry":
            return Command(argv=["poetry", "install", "--no-interaction", "--all-extras"])
        case "pdm":
            return Command(
                argv=["pdm", "sync" if project.lock else "install"], env=PDM | {"PDM_PYTHON": python}
            )
        case "pipenv":
            argv = [
                "pipenv",
                "sync" if project.lock else "install",
                "--categories",
                categories(survey, project),
            ]
            return Command(
                argv=argv, env=PIPENV | {"PIPENV_IGNORE_VIRTUALENVS": "0", "PIPENV_VENV_IN_PROJECT": "0"}
            )
        case "pylock":
            return Command(
                argv=["uv", "pip", "install", f"--requirements={posixpath.basename(project.lock or '')}"]
            )
    return None


def _by_pip(survey: Survey, project: Project) -> Iterator[list[str]]:
    """One run for each manifest, as some have hashes and some none. Where they differ, this one's is last."""
    if kind(project.manifest) == "script":
        lock = survey.lock(project.manifest)
        pins = [f"{one.name}=={one.version}" for one in lock.pins if not one.marker] if lock else []
        yield _declared(survey, project) + pins
        return
    ours = {one.name: one.current for one in project.dependencies}

    def agrees(other: Project) -> bool:
        return all(ours.get(one.name, one.current) == one.current for one in other.dependencies)

    for one in sorted(
        neighbours(survey, project), key=lambda one: one.manifest == project.manifest or agrees(one)
    ):
        if one.lock in survey.pip.all or kind(one.manifest) == "requirements":
            yield from _files(survey, one, project.root)
        elif not one.lock and one.manager in ("pip", "setuptools"):
            yield ["--upgrade", *_declared(survey, one)] if one.dependencies else []
    if _is_package(survey, project.root):
        yield ["--no-deps", "--editable", "."]


def _files(survey: Survey, project: Project, root: str) -> Iterator[list[str]]:
    """A file that others include is installed through them, with their options and constraints."""
    above = survey.pip.above(project.manifest)
    for path in survey.pip.outputs(project.manifest)[::-1] if project.lock else above[-1:]:
        yield ["--upgrade", "--requirement", posixpath.relpath(path, root or ".")]


def _is_package(survey: Survey, root: str) -> bool:
    pyproject = posixpath.join(root, "pyproject.toml")
    builds = pyproject in survey.files and "build-system" in survey.document(pyproject).data
    return builds or posixpath.join(root, "setup.py") in survey.files


def _declared(survey: Survey, project: Project) -> list[str]:
    declared = survey.manifest(project.manifest).requirements
    return [str(one) for one in declared if not one.elsewhere and one.name != project.name]
