"""Installs a Python project into an environment of its own."""

import os
import posixpath
import re
import sys
from collections.abc import Iterator
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

from depbump.api.editing import Command
from depbump.records.project import Project

from ..editing.interpreters import find_python
from ..editing.locking import PDM, PIPENV, categories
from ..editing.tools import launcher
from ..readers import read
from ..readers.manifests import ManifestIndex, kind
from ..versions import admits

_LEADS_ELSEWHERE = (
    "PYTHONHOME PYTHONUSERBASE PYTHONSTARTUP PYTHONPYCACHEPREFIX CONDA_PREFIX PIP_TARGET PIP_PREFIX PIP_ROOT"
    " PIP_USER PIP_PYTHON UV_SYSTEM_PYTHON UV_PYTHON UV_NO_SYNC UV_PROJECT UV_WORKING_DIR PYTEST_CURRENT_TEST"
).split()


def programs_folder(scratch: Path) -> Path:
    return scratch / "venv" / ("Scripts" if os.name == "nt" else "bin")


def python_of(scratch: Path) -> str:
    return str(programs_folder(scratch) / ("python.exe" if os.name == "nt" else "python"))


def site_packages(scratch: Path) -> Path | None:
    venv = scratch / "venv"
    return next(iter([*venv.glob("lib/*/site-packages"), *venv.glob("Lib/site-packages")]), None)


def borrows_pip(manifests: ManifestIndex, project: Project) -> bool:
    """Return whether our own pip can serve, which saves seconds a trial. It may not run on another Python."""
    ours = find_python(f"==3.{sys.version_info.minor}.*")
    return bool(find_spec("pip")) and find_python(wanted_python(manifests, project)) in (None, ours)


def pip_of(scratch: Path, is_borrowed: bool) -> list[str]:
    """Return the words that run pip on the environment."""
    python = python_of(scratch)
    return [sys.executable, "-I", "-m", "pip", "--python", python] if is_borrowed else [python, "-m", "pip"]


def environment(scratch: Path) -> dict[str, str | None]:
    # Packages on the search path would come before those under trial.
    kept = [
        folder
        for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep)
        if not os.path.isabs(folder) or not any(Path(folder).glob("*.dist-info"))
    ]
    return dict.fromkeys(_LEADS_ELSEWHERE) | {
        "PATH": os.pathsep.join([str(programs_folder(scratch)), str(scratch / "bin")]),
        "PYTHONPATH": os.pathsep.join(kept) or None,
        "PYTHONDONTWRITEBYTECODE": None,  # or each check would compile every package again
        "MYPY_FORCE_TERMINAL_WIDTH": "2000",  # or `pretty` breaks its messages into lines
        "VIRTUAL_ENV": str(scratch / "venv"),
        "UV_PROJECT_ENVIRONMENT": str(scratch / "venv"),
    }


def wanted_python(manifests: ManifestIndex, project: Project) -> str:
    """Return the range of Pythons to run on: the series of `.python-version`, or all that it supports."""
    for folder in project.root, "":
        if (path := posixpath.join(folder, ".python-version")) in manifests.files:
            series = re.search(r"(?m)^\s*(3\.\d+)", manifests.files.text(path))
            if (
                series
                and admits(project.runtime or "", f"{series[1]}.99")
                and find_python(f"=={series[1]}.*")
            ):
                return f"=={series[1]}.*"
    return project.runtime or ""


@lru_cache(maxsize=1)
def _projects(manifests: ManifestIndex) -> list[Project]:
    found = read(manifests.files, manifests.candidates)
    return [one for one in found if isinstance(one, Project) and kind(one.manifest) != "script"]


def neighbours(manifests: ManifestIndex, project: Project) -> list[Project]:
    """Return the projects whose dependencies the same code uses, such as a file of test requirements."""
    roots = project.root, *(posixpath.join(project.root, name) for name in ("test", "tests"))
    return [one for one in _projects(manifests) if one.root in roots] or [project]


def install(manifests: ManifestIndex, project: Project, scratch: Path) -> list[Command]:
    found = find_python(wanted_python(manifests, project))
    venv = [found or sys.executable, "-I", "-m", "venv", str(scratch / "venv")]
    if is_borrowed := borrows_pip(manifests, project):
        venv.append("--without-pip")
    if command := _by_its_manager(manifests, project, python_of(scratch)):
        command.folder = posixpath.dirname(project.lock or manifests.workspace(project.manifest))
        if project.manager != "uv":
            return [Command(argv=venv), command]
        command.argv += ["--python", found] if found else []  # uv may know of further Pythons
        return [command]
    folder = posixpath.dirname(project.root) if kind(project.manifest) == "script" else project.root
    distinct = dict.fromkeys(tuple(words) for words in [*_by_pip(manifests, project)][::-1] if words)
    pip = [
        *pip_of(scratch, is_borrowed),
        "install",
        "--no-input",
        "--disable-pip-version-check",
        "--no-compile",
    ]
    runs = [Command(argv=[*pip, *words], folder=folder) for words in reversed(distinct)]
    return [Command(argv=venv), *runs]


def _by_its_manager(manifests: ManifestIndex, project: Project, python: str) -> Command | None:
    if kind(project.manifest) == "script" or project.lock in manifests.pip.all:
        return None
    match project.manager:
        case "uv":
            conflicts = manifests.document(manifests.workspace(project.manifest)).get(
                "tool", "uv", "conflicts"
            )
            everything = [] if conflicts else ["--all-extras", "--all-groups"]
            lock = "--frozen" if project.lock else "--upgrade"
            return Command(argv=[*launcher(manifests, project), "sync", lock, "--all-packages", *everything])
        case "poetry":
            return Command(
                argv=[*launcher(manifests, project), "install", "--no-interaction", "--all-extras"]
            )
        case "pdm":
            return Command(
                argv=["pdm", "sync" if project.lock else "install"], env=PDM | {"PDM_PYTHON": python}
            )
        case "pipenv":
            argv = [
                "pipenv",
                "sync" if project.lock else "install",
                "--categories",
                categories(manifests, project),
            ]
            return Command(
                argv=argv, env=PIPENV | {"PIPENV_IGNORE_VIRTUALENVS": "0", "PIPENV_VENV_IN_PROJECT": "0"}
            )
        case "pylock":
            return Command(
                argv=["uv", "pip", "install", f"--requirements={posixpath.basename(project.lock or '')}"]
            )
    return None


def _by_pip(manifests: ManifestIndex, project: Project) -> Iterator[list[str]]:
    """Yield pip's arguments for each manifest, as only some have hashes. If they differ, this one is last."""
    if kind(project.manifest) == "script":
        lock = manifests.lock(project.manifest)
        pins = [f"{one.name}=={one.version}" for one in lock.pins if not one.marker] if lock else []
        yield _declared(manifests, project) + pins
        return
    ours = {one.name: one.current for one in project.dependencies}

    def agrees(other: Project) -> bool:
        return all(ours.get(one.name, one.current) == one.current for one in other.dependencies)

    together = sorted(
        neighbours(manifests, project), key=lambda one: one.manifest == project.manifest or agrees(one)
    )
    compiled = [one for one in together if one.lock in manifests.pip.all]
    merged = compiled if _fit_one_run(manifests, compiled) else []
    for one in together:
        if one in merged:
            files = (_files(manifests, other, project.root) for other in merged if one is merged[-1])
            yield [word for runs in files for words in runs for word in words]
        elif one in compiled or kind(one.manifest) == "requirements":
            yield from _files(manifests, one, project.root)
        elif not one.lock and one.manager in ("pip", "setuptools") and one.dependencies:
            yield ["--upgrade", *_declared(manifests, one)]
    if _is_package(manifests, project.root):
        yield ["--no-deps", "--editable", "."]


def _fit_one_run(manifests: ManifestIndex, projects: list[Project]) -> bool:
    """Return whether the projects' compiled files have no hashes, and agree on every pin."""
    pins = {(one.name, one.version) for project in projects for one in project.locked}
    is_plain = not any("--hash" in manifests.files.text(one.lock) for one in projects if one.lock)
    return is_plain and len(pins) == len(dict(pins))


def _files(manifests: ManifestIndex, project: Project, root: str) -> Iterator[list[str]]:
    """Yield the arguments for a file. If others include it, it is installed with their constraints."""
    above = manifests.pip.above(project.manifest)
    for path in manifests.pip.outputs(project.manifest)[::-1] if project.lock else above[-1:]:
        yield ["--upgrade", "--requirement", posixpath.relpath(path, root or ".")]


def _is_package(manifests: ManifestIndex, root: str) -> bool:
    pyproject = posixpath.join(root, "pyproject.toml")
    builds = pyproject in manifests.files and "build-system" in manifests.document(pyproject).data
    return builds or posixpath.join(root, "setup.py") in manifests.files


def _declared(manifests: ManifestIndex, project: Project) -> list[str]:
    declared = manifests.manifest(project.manifest).requirements
    return [str(one) for one in declared if not one.elsewhere and one.name != project.name]
