"""Reads go.mod, with the go.work above it. A go.mod is its own lock: go.sum holds only hashes."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from depbump.records.errors import Unreadable
from depbump.records.project import Dependency, Locked, Problem, Project, Skipped
from depbump.system.files import Files

from .gomod import Directive, ModFile
from .versions import VERSIONS, order, owner

IN_WORKSPACE = "a module of this workspace"


class Workspace(NamedTuple):
    file: ModFile
    members: dict[str, str]
    """The path of each member's go.mod, to its module's path."""


def read(files: Files, candidates: Sequence[str]) -> Iterator[Project | Problem]:
    workspaces = {}
    for path in sorted(candidates, key=lambda path: not path.endswith("go.work")):
        try:
            if path.endswith("go.work"):
                workspaces[posixpath.dirname(path)] = _workspace(files, path)
            elif path.endswith("go.mod"):
                above = (workspaces[folder] for folder in folders_above(path) if folder in workspaces)
                nearest = next(above, None)
                yield _project(files, path, nearest if nearest and path in nearest.members else None)
        except Unreadable as error:
            yield Problem(error.path, error.reason)


def folders_above(path: str) -> Iterator[str]:
    """The nearest first, ending with ""."""
    while path:
        yield (path := path.rpartition("/")[0])


def _workspace(files: Files, path: str) -> Workspace:
    work = files.parse(path, ModFile)
    folders = (use.values[0].replace("\\", "/") for use in work.all("use"))
    manifests = (posixpath.normpath(posixpath.join(path, "..", folder, "go.mod")) for folder in folders)
    return Workspace(work, {name: module_path(files, name) for name in manifests if name in files.names})


def module_path(files: Files, manifest: str) -> str:
    """ "" for a go.mod that cannot be read, which is reported where it is read as a project."""
    try:
        return files.parse(manifest, lambda text: ModFile(text, strict=False)).value("module")
    except Unreadable:
        return ""


def _project(files: Files, path: str, workspace: Workspace | None) -> Project:
    mod, root = files.parse(path, ModFile), posixpath.dirname(path)
    if not mod.value("module") and mod.all("require"):
        raise Unreadable(path, "has no `module` line. Add one.")
    sums = posixpath.join(root, "go.sum")
    project = Project(
        ecosystem="golang",
        manager="go",
        manifest=path,
        root=root,
        name=mod.value("module"),
        lock=sums if sums in files else None,
        runtime=mod.value("go") or None,
        runtime_source=f"the go line of {path}",
    )
    required = mod.requires
    direct = {line.values[0] for line in mod.all("require") if not line.indirect}
    tools = {owner(tool.values[0], required) for tool in mod.all("tool")}
    for name, line in _highest(mod).items():
        version = line.values[1]
        reason = _why_skipped(name, version, mod, workspace)
        if not reason:
            project.locked.append(Locked(name, version))
        if name not in direct and name not in tools:
            continue
        if reason:
            project.skipped.append(Skipped(name, path, reason))
        else:
            project.dependencies.append(
                Dependency(
                    ecosystem="golang",
                    name=name,
                    manifest=path,
                    current=version,
                    line=line.line,
                    dev=name not in direct,
                )
            )
    if project.lock and not workspace:
        project.notices += _unsummed(files, project.lock, project)
    return project


def _highest(mod: ModFile) -> dict[str, Directive]:
    """Go takes the highest of a module's `require` lines."""
    lines = sorted(mod.all("require"), key=lambda line: order(line.values[1]))
    highest = {line.values[0]: line for line in lines}
    return {name: highest[name] for name in mod.requires}


def _why_skipped(name: str, version: str, mod: ModFile, workspace: Workspace | None) -> str:
    if workspace and name in workspace.members.values():
        return IN_WORKSPACE
    match (workspace and workspace.file.replacement(name, version)) or mod.replacement(name, version):
        case [folder]:
            return f"replaced by the folder {folder}"
        case [module, pinned]:
            return f"replaced by {module} {pinned}"
    if not re.match(r"v\d", version) or not VERSIONS.parse(version):
        return f"`{version}` is not a version; run `go mod tidy` to resolve it"
    return ""


def _unsummed(files: Files, sums: str, project: Project) -> list[str]:
    lines = files.parse(sums, _sum_lines)
    missing = [one.name for one in project.dependencies if (one.name, one.current) not in lines]
    if not missing:
        return []
    return [f"{sums} disagrees with {project.manifest}: it lacks {', '.join(missing)}. Run `go mod tidy`."]


def _sum_lines(text: str) -> set[tuple[str, str]]:
    rows = [line.split() for line in text.split("\n")]
    for number, row in enumerate(rows, 1):
        if len(row) not in (0, 3):
            raise ValueError(f"line {number} is not a module, a version and a hash")
    return {(row[0], row[1].removesuffix("/go.mod")) for row in rows if row}
