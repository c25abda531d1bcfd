"""How each package manager brings its lock to exact versions, and leaves the rest of it alone."""

import contextlib
import posixpath
import tempfile
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from depbump.api.editing import Command, Move
from depbump.records.project import Project
from depbump.system import programs

from ..readers.requirements import read_requirements
from ..readers.survey import Survey, kind
from ..versions import CLAUSE, between, series
from . import compiling
from .places import pin_exactly

PDM = {"PDM_CHECK_UPDATE": "false"}
PIPENV = {
    "PIPENV_DONT_LOAD_ENV": "1",
    "PIPENV_IGNORE_VIRTUALENVS": "1",
    "PIPENV_VENV_IN_PROJECT": "1",
    "PIP_INDEX_URL": "",  # else it adds a source to the Pipfile
}


def exact(move: Move) -> str:
    """Where a lock holds a version for each Python, only one of them moves."""
    minors = series(move.dependency.runtime) if move.dependency.runtime else ()
    clauses = CLAUSE.findall(between(minors)) if minors else []
    marker = " and ".join(f"python_version {sign} '{version}'" for sign, version in clauses)
    return f"{move.dependency.name}=={move.version}" + (f"; {marker}" if marker else "")


def upgrade_options(moves: Sequence[Move]) -> list[str]:
    return [word for pin in dict.fromkeys(map(exact, moves)) for word in ("--upgrade-package", pin)]


def relock(survey: Survey, project: Project, moves: Sequence[Move]) -> list[Command]:
    if not project.lock:
        return []
    if project.lock in survey.pip.compiled:
        names, manifests = zip(
            *((move.dependency.name, move.dependency.manifest) for move in moves), strict=True
        )
        paths = compiling.affected(survey.pip, manifests, set(names))
        return [compiling.recompile(survey, path, upgrade_options(moves)) for path in paths]
    tool = {"uv": _uv, "poetry": _poetry, "pdm": _pdm, "pipenv": _pipenv, "pylock": _pylock}[project.manager]
    return list(tool(survey, project, moves, posixpath.dirname(project.lock)))


def uv_lock(project: Project, moves: Sequence[Move]) -> Command:
    script = (
        [f"--script={posixpath.basename(project.manifest)}"] if kind(project.manifest) == "script" else []
    )
    return Command(
        argv=["uv", "lock", *script, *upgrade_options(moves)], folder=posixpath.dirname(project.lock or "")
    )


def _uv(survey: Survey, project: Project, moves: Sequence[Move], folder: str) -> Iterator[Command]:
    yield uv_lock(project, moves)
    for path in [*survey.pip.all, *survey.pylocks] if kind(project.manifest) != "script" else []:
        if posixpath.dirname(path) in (folder, posixpath.join(folder, "requirements")):
            file = read_requirements(path, survey.files.text(path)[:2000])
            if file.command[:2] == ["uv", "export"]:
                yield compiling.rerun(file, compiling.recorded_options(file.command), folder)


def _twice(survey: Survey, moves: Sequence[Move], command: Command) -> Iterator[Command]:
    """With exact pins, then without them, which keeps the versions and renews the lock's content hash."""
    yield replace(command, edits=[edit for move in moves for edit in pin_exactly(survey, move)])
    yield command


def _poetry(survey: Survey, project: Project, moves: Sequence[Move], folder: str) -> Iterator[Command]:
    argv = ["poetry", "lock", "--no-plugins", "--no-interaction", *["--no-update"] * _is_poetry_1()]
    env = {"POETRY_VIRTUALENVS_CREATE": "false"}
    return _twice(survey, moves, Command(argv=argv, folder=folder, env=env))


def _is_poetry_1() -> bool:
    """It updates everything unless it is given an option that Poetry 2 refuses."""
    with contextlib.suppress(programs.Missing):
        return (
            b"version 1."
            in programs.run(["poetry", "--no-plugins", "--version"], tempfile.gettempdir()).stdout
        )
    return False


def _pdm(survey: Survey, project: Project, moves: Sequence[Move], folder: str) -> Iterator[Command]:
    argv = ["pdm", "lock", "--update-reuse", "--skip", ":all"]
    return _twice(survey, moves, Command(argv=argv, folder=folder, env=PDM))


def _pipenv(survey: Survey, project: Project, moves: Sequence[Move], folder: str) -> Iterator[Command]:
    """Given no package, `upgrade` moves those that the lock disagrees on."""
    argv = ["pipenv", "upgrade", "--lock-only", "--categories", categories(survey, project)]
    return _twice(survey, moves, Command(argv=argv, folder=folder, env=PIPENV))


def categories(survey: Survey, project: Project) -> str:
    groups = {one.group for one in survey.manifest(project.manifest).requirements}
    return ",".join(sorted(groups, key=lambda group: (group != "packages", group)))


def _pylock(survey: Survey, project: Project, moves: Sequence[Move], folder: str) -> Iterator[Command]:
    """The standard names no tool. uv can make one that keeps the versions of the last."""
    for path, manager in survey.locks(project.manifest).items():
        locked = {pin.name for pin in survey.read_lock(path, manager).pins}
        if any(move.dependency.name in locked for move in moves):
            file = read_requirements(path, survey.files.text(path)[:2000])
            argv = compiling.recorded_options(file.command)
            if argv[:3] != ["uv", "pip", "compile"]:
                argv = [
                    "uv",
                    "pip",
                    "compile",
                    "pyproject.toml",
                    "--universal",
                    *_parts(survey, project, locked),
                ]
            yield compiling.rerun(file, argv + upgrade_options(moves), folder)


def _parts(survey: Survey, project: Project, locked: set[str]) -> Iterator[str]:
    """The extras and groups that the lock holds whole."""
    declared = [one for one in survey.manifest(project.manifest).requirements if one.name != project.name]
    extras = survey.document(project.manifest).table("project", "optional-dependencies")
    for group in dict.fromkeys(one.group for one in declared if one.group):
        if all(one.name in locked for one in declared if one.group == group):
            yield f"--{'extra' if group in extras else 'group'}={group}"
