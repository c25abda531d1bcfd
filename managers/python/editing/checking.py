"""An environment of its own for a throwaway copy, and the checks that a project seems to have."""

import contextlib
import os
import posixpath
import re
import sys
from collections.abc import Iterator
from importlib.util import find_spec

from depbump import programs
from depbump.protocols import Command
from depbump.records.project import Project

from ..readers import read
from ..readers.survey import Survey, kind
from ..versions import series
from .locking import PDM, PIPENV, categories

_TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$")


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


def _python(scratch: str) -> str:
    return os.path.join(
        _venv(scratch), *(("Scripts", "python.exe") if os.name == "nt" else ("bin", "python"))
    )


def environment(scratch: str) -> dict[str, str]:
    return {
        "PATH": os.pathsep.join(
            [os.path.dirname(_python(scratch)), scratch, os.environ.get("PATH", os.defpath)]
        ),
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


def neighbours(survey: Survey, project: Project) -> list[Project]:
    """The projects whose dependencies the same code uses, such as those of a file of test requirements."""
    candidates = [path for path in survey.candidates if kind(path) != "script"]
    found = [one for one in read(survey.files, candidates) if isinstance(one, Project)]
    tests = [posixpath.join(project.root, name) for name in ("test", "tests")]
    return [one for one in found if one.root == project.root or one.root in tests] or [project]


def install(survey: Survey, project: Project, scratch: str) -> list[Command]:
    shield = Command(argv=[sys.executable, "-I", "-S", "-c", _SHIELD, scratch, *RUNNERS])
    return [*_set_up(survey, project, scratch), shield]


def _set_up(survey: Survey, project: Project, scratch: str) -> list[Command]:
    folder, env = posixpath.dirname(project.lock or project.manifest), environment(scratch)
    if project.lock and project.lock.endswith("uv.lock"):
        has_conflicts = bool(
            survey.document(survey.workspace(project.manifest)).get("tool", "uv", "conflicts")
        )
        everything = [] if has_conflicts else ["--all-extras", "--all-groups"]
        return [
            Command(argv=["uv", "sync", "--frozen", "--all-packages", *everything], folder=folder, env=env)
        ]
    tools = {
        "poetry": (["poetry", "install", "--no-interaction", "--all-extras"], {}),
        "pdm": (
            ["pdm", "sync"] if project.lock else ["pdm", "install"],
            PDM | {"PDM_PYTHON": _python(scratch)},
        ),
        "pipenv": (
            ["pipenv", "sync" if project.lock else "install", "--categories", categories(survey, project)],
            PIPENV | {"PIPENV_IGNORE_VIRTUALENVS": "0", "PIPENV_VENV_IN_PROJECT": "0"},
        ),
        "pylock": (["uv", "pip", "install", f"--requirements={posixpath.basename(project.lock or '')}"], {}),
    }
    borrows_pip = project.manager in tools or find_spec("pip") is not None
    commands = [
        Command(
            argv=[
                _interpreter(project),
                "-m",
                "venv",
                "--clear",
                *["--without-pip"] * borrows_pip,
                _venv(scratch),
            ]
        )
    ]
    if project.manager in tools:
        argv, own = tools[project.manager]
        return [*commands, Command(argv=argv, folder=folder, env=env | own)]
    pip = (
        [sys.executable, "-m", "pip", "--python", _python(scratch)]
        if borrows_pip
        else [_python(scratch), "-m", "pip"]
    )
    pip += ["install", "--no-input", "--disable-pip-version-check", "--no-compile"]
    return commands + [Command(argv=pip + words, folder=place) for place, words in _installs(survey, project)]


def _installs(survey: Survey, project: Project) -> Iterator[tuple[str, list[str]]]:
    """One run of pip for each file, as some have hashes and some none. Pins come last, and so prevail."""
    if kind(project.manifest) == "script":
        lock = survey.lock(project.manifest)
        pins = [f"{one.name}=={one.version}" for one in lock.pins if not one.marker] if lock else []
        yield "", _declared(survey, project) + pins
        return
    projects = neighbours(survey, project)
    for one in projects:
        if kind(one.manifest) in ("pyproject.toml", "setup.cfg", "setup.py") and not one.lock:
            yield one.root, _declared(survey, one)
    listed = [one for one in projects if kind(one.manifest) == "requirements" or one.lock in survey.pip.all]
    tops = [one for one in listed if one.lock or len(survey.pip.above(one.manifest)) == 1] or listed
    for path in dict.fromkeys(one.lock or one.manifest for one in tops):
        yield project.root, ["--requirement", posixpath.relpath(path, project.root or ".")]
    if any(
        posixpath.join(project.root, name) in survey.files
        for name in ("setup.py", "setup.cfg", "pyproject.toml")
    ):
        yield from [(project.root, ["--no-deps", "--editable", "."])] * _is_package(survey, project.root)


def _is_package(survey: Survey, root: str) -> bool:
    pyproject = posixpath.join(root, "pyproject.toml")
    builds = pyproject in survey.files and "build-system" in survey.document(pyproject).data
    return builds or posixpath.join(root, "setup.py") in survey.files


def _declared(survey: Survey, project: Project) -> list[str]:
    wanted = [one for one in survey.manifest(project.manifest).requirements if not one.elsewhere]
    return [
        one.name
        + f"[{','.join(one.extras)}]" * bool(one.extras)
        + one.range
        + f"; {one.marker}" * bool(one.marker)
        for one in wanted
        if one.name != project.name
    ]


def checks(survey: Survey, project: Project) -> Iterator[Command]:
    if kind(project.manifest) == "script":
        return
    together = neighbours(survey, project)
    names = {one.name for other in together for one in other.dependencies}
    inside = posixpath.join(project.root, "")
    tests = [
        path[len(inside) :]
        for path in survey.candidates
        if path.startswith(inside) and _TEST_FILE.search(path)
    ]
    if tests and "pytest" in names:
        yield Command(argv=["python", "-m", "pytest", "-q"], folder=project.root)
    elif tests and f"{inside}manage.py" in survey.files:
        yield Command(argv=["python", "manage.py", "test"], folder=project.root)
    elif cases := [path for path in tests if "TestCase" in survey.files.text(inside + path)]:
        start = cases[0].partition("/")[0] if "/" in cases[0] else "."
        is_package = start == "." or f"{inside}{start}/__init__.py" in survey.files
        yield Command(
            argv=["python", "-m", "unittest", *([] if is_package else ["discover", "-s", start])],
            folder=project.root,
        )
    pyproject = f"{inside}pyproject.toml"
    configured = f"{inside}mypy.ini" in survey.files or (
        pyproject in survey.files and "[tool.mypy]" in survey.files.text(pyproject)
    )
    if "mypy" in names and configured:
        yield Command(argv=["python", "-m", "mypy", "."], folder=project.root)
