"""How each package manager brings its lock to exact versions, and leaves the rest of it alone."""

import posixpath
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from depbump.api.editing import Command, Move
from depbump.records.findings import Edit
from depbump.records.project import Project
from depbump.system import formats

from ..readers.manifests import ManifestIndex, kind
from ..readers.requirements import RequirementsFile, RequirementsFiles, read_requirements
from ..versions import CLAUSE, between, canonical, pin, series
from . import compiling, tools
from .places import pin_exactly, pin_indirect

PDM = {"PDM_CHECK_UPDATE": "false"}
_PINS = "depbump-pins.txt"
PIPENV = {
    "PIPENV_DONT_LOAD_ENV": "1",
    "PIPENV_IGNORE_VIRTUALENVS": "1",
    "PIPENV_VENV_IN_PROJECT": "1",
    "PIP_INDEX_URL": "",  # else it adds a source to the Pipfile
}


def pins(moves: Sequence[Move]) -> list[str]:
    """Return an exact requirement for each move. Where a lock has a version for each Python, one moves."""
    found = []
    for move in moves:
        minors = series(move.dependency.runtime) if move.dependency.runtime else ()
        clauses = CLAUSE.findall(between(minors)) if minors else []
        marker = " and ".join(f"python_version {sign} '{version}'" for sign, version in clauses)
        found.append(f"{move.dependency.name}=={move.version}" + (f"; {marker}" if marker else ""))
    return found


def relock(manifests: ManifestIndex, project: Project, moves: Sequence[Move]) -> list[Command]:
    if not project.lock:
        return []
    if project.lock in manifests.pip.compiled:
        return list(_compiled(manifests, project, moves))
    tool = {"uv": _uv, "poetry": _poetry, "pdm": _pdm, "pipenv": _pipenv, "pylock": _pylock}[project.manager]
    return list(tool(manifests, project, moves, posixpath.dirname(project.lock)))


def _compiled(manifests: ManifestIndex, project: Project, moves: Sequence[Move]) -> Iterator[Command]:
    """Yield a command for each tied file that lacks one of the versions, or is made from one that does."""
    pip, moved = manifests.pip, [project.manifest, *(move.dependency.manifest for move in moves)]
    # A file cannot move what another one pins for it, so those packages move in every layer at once.
    layers = {one for path in compiling.tied(pip, moved) for one in compiling.upstream(pip, path)}
    held = {one.name for path in layers for one in pip.all[path].requirements}
    wanted = {move.dependency.name: move.version for move in moves}
    carried = {
        name: new for move in moves for name, new in move.carried.items() if name in held - wanted.keys()
    }
    wanted |= carried
    stale: set[str] = set()
    for path in compiling.tied(pip, moved, set(wanted)):
        ours = [one for one in pip.all[path].requirements if one.name in wanted]
        is_done = bool(ours) and all(pin(one.range) == wanted[one.name] for one in ours)
        if not is_done or not stale.isdisjoint(compiling.upstream(pip, path)):
            stale.add(path)
            # What arrives in one of several included files must be what the others have.
            known = {*wanted, *(one.name for one in pip.all[path].requirements)}
            others = {name: old for name, old in _sibling_pins(pip, path) if name not in known} | carried
            words = [*pins(moves), *(f"{name}=={new}" for name, new in others.items())]
            yield compiling.recompile(manifests, path, project, words)


def _sibling_pins(pip: RequirementsFiles, path: str) -> Iterator[tuple[str, str]]:
    """Yield the plain pins of the files that some compiled file takes in together with this one."""
    for sources in (compiling.upstream(pip, other) for other in pip.compiled):
        for one in (one for source in sources if path in sources for one in pip.all[source].requirements):
            if (version := pin(one.range)) and not one.marker:
                yield one.name, version


def exports(manifests: ManifestIndex, project: Project) -> dict[str, RequirementsFile]:
    """Return the files that `uv export` has made from the project's lock."""
    if project.manager != "uv" or kind(project.manifest) == "script":
        return {}
    folder = posixpath.dirname(project.lock or "")
    folders = folder, posixpath.join(folder, "requirements")
    paths = [path for path in (*manifests.pip.all, *manifests.pylocks) if posixpath.dirname(path) in folders]
    files = {path: read_requirements(path, manifests.files.text(path)[:2000]) for path in paths}
    return {path: file for path, file in files.items() if file.command[:2] == ["uv", "export"]}


def _uv(manifests: ManifestIndex, project: Project, moves: Sequence[Move], folder: str) -> Iterator[Command]:
    script = (
        [f"--script={posixpath.basename(project.manifest)}"] if kind(project.manifest) == "script" else []
    )
    commands = [Command(argv=["uv", "lock", *script, *compiling.upgrade_options(pins(moves))], folder=folder)]
    for file in exports(manifests, project).values():
        commands.append(compiling.rerun(file, compiling.recorded_options(file.command), folder))
    launcher, env = tools.launcher(manifests, project), tools.uv_variables(manifests, project)
    return (replace(one, argv=launcher + one.argv[1:], env=one.env | env) for one in commands)


def _twice(
    manifests: ManifestIndex, project: Project, moves: Sequence[Move], command: Command
) -> Iterator[Command]:
    """Yield it with exact pins, then without, which keeps the versions and renews the lock's content hash."""
    if moves and moves[0].dependency.is_indirect:
        yield replace(command, edits=list(pin_indirect(manifests, project, moves)))
    elif moves:
        yield replace(command, edits=[edit for move in moves for edit in pin_exactly(manifests, move)])
    yield command


def _poetry(
    manifests: ManifestIndex, project: Project, moves: Sequence[Move], folder: str
) -> Iterator[Command]:
    argv = [*tools.launcher(manifests, project), "lock", "--no-plugins", "--no-interaction"]
    if tools.is_poetry_1(manifests, project):  # it updates everything without an option that Poetry 2 refuses
        argv.append("--no-update")
    return _twice(
        manifests, project, moves, Command(argv=argv, folder=folder, env=tools.poetry_variables(project))
    )


def _pdm(manifests: ManifestIndex, project: Project, moves: Sequence[Move], folder: str) -> Iterator[Command]:
    argv = ["pdm", "lock", "--update-reuse", "--skip", ":all"]
    if not moves or not moves[0].dependency.is_indirect:
        yield from _twice(manifests, project, moves, Command(argv=argv, folder=folder, env=PDM))
        return
    # `lock` keeps a locked version even against an override, and `update` takes one group at a time.
    names, groups = {move.dependency.name for move in moves}, dict[str, set[str]]()
    for package in manifests.files.parse(project.lock or "", formats.toml).get("package", []):
        if (name := canonical(package["name"])) in names:
            groups.setdefault(next(iter(package.get("groups", [])), "default"), set()).add(name)
    listed = "".join(f"{move.dependency.name}=={move.version}\n" for move in moves)
    overrides = Edit(posixpath.join(folder, _PINS), 1, 0, "", listed)
    for group, some in sorted(groups.items()):
        update = ["pdm", "update", "--no-sync", "--skip", ":all", f"--override={_PINS}", f"--group={group}"]
        yield Command(argv=[*update, *sorted(some)], folder=folder, env=PDM, edits=[overrides])


def _pipenv(
    manifests: ManifestIndex, project: Project, moves: Sequence[Move], folder: str
) -> Iterator[Command]:
    """Yield `pipenv upgrade` with no package, which moves those that the lock disagrees on."""
    argv = ["pipenv", "upgrade", "--lock-only", "--categories", categories(manifests, project)]
    return _twice(manifests, project, moves, Command(argv=argv, folder=folder, env=PIPENV))


def categories(manifests: ManifestIndex, project: Project) -> str:
    """Return the Pipfile's sections, as Pipenv's `--categories` takes them."""
    groups = {one.group for one in manifests.manifest(project.manifest).requirements}
    return ",".join(sorted(groups, key=lambda group: (group != "packages", group)))


def _pylock(
    manifests: ManifestIndex, project: Project, moves: Sequence[Move], folder: str
) -> Iterator[Command]:
    """Yield uv's commands for a pylock.toml. The standard names no tool, and uv keeps the other versions."""
    for path, manager in manifests.locks(project.manifest).items():
        locked = {pin.name for pin in manifests.read_lock(path, manager).pins}
        if any(move.dependency.name in locked for move in moves):
            file = read_requirements(path, manifests.files.text(path)[:2000])
            argv = compiling.recorded_options(file.command)
            if argv[:3] != ["uv", "pip", "compile"]:
                argv = [
                    "uv",
                    "pip",
                    "compile",
                    "pyproject.toml",
                    "--universal",
                    *_parts(manifests, project, locked),
                ]
            yield compiling.rerun(file, argv + compiling.upgrade_options(pins(moves)), folder)


def _parts(manifests: ManifestIndex, project: Project, locked: set[str]) -> Iterator[str]:
    """Yield an option for each extra and group that the lock holds whole."""
    declared = [one for one in manifests.manifest(project.manifest).requirements if one.name != project.name]
    extras = manifests.document(project.manifest).table("project", "optional-dependencies")
    for group in dict.fromkeys(one.group for one in declared if one.group):
        if all(one.name in locked for one in declared if one.group == group):
            yield f"--{'extra' if group in extras else 'group'}={group}"
