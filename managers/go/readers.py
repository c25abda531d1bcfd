"""Reads go.mod, with the go.work above it. A go.mod is its own lock: go.sum holds only hashes."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from depbump.records.errors import Unreadable
from depbump.records.project import Dependency, Locked, Problem, Project, Skipped
from depbump.system.files import Files

from ..common.paths import folders_above
from .gomod import Directive, ModFile
from .versions import VERSIONS, order, owner

IN_WORKSPACE = "a module of this workspace"
Hashes = dict[tuple[str, str], list[str]]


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


def _workspace(files: Files, path: str) -> Workspace:
    work = files.parse(path, ModFile)
    folders = (use.values[0].replace("\\", "/") for use in work.all("use"))
    manifests = (posixpath.normpath(posixpath.join(path, "..", folder, "go.mod")) for folder in folders)
    return Workspace(work, {name: module_path(files, name) for name in manifests if name in files.names})


def module_path(files: Files, manifest: str) -> str:
    """Return a module's path; "" for a go.mod that cannot be read, which its own project reports."""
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
    hashes = files.parse(sums, _hashes) if project.lock else {}
    for name, line in _highest(mod).items():
        version = line.values[1]
        replacement = (workspace and workspace.file.replacement(name, version)) or mod.replacement(
            name, version
        )
        if replacement and len(replacement) == 2 and replacement[0] == name:
            version, replacement = replacement[1], None  # the same module, held at another version
        reason = _why_skipped(name, version, replacement, workspace)
        if not reason:
            project.locked.append(Locked(name, version, hashes=hashes.get((name, version), [])))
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
        project.notices += _unsummed(hashes, project)
    return project


def _highest(mod: ModFile) -> dict[str, Directive]:
    """Return each module's highest `require` line, which is the one that Go takes."""
    lines = sorted(mod.all("require"), key=lambda line: order(line.values[1]))
    highest = {line.values[0]: line for line in lines}
    return {name: highest[name] for name in mod.requires}


def _why_skipped(name: str, version: str, replacement: list[str] | None, workspace: Workspace | None) -> str:
    if workspace and name in workspace.members.values():
        return IN_WORKSPACE
    match replacement:
        case [folder]:
            return f"replaced by the folder {folder}"
        case [module, pinned]:
            return f"replaced by {module} {pinned}"
    if not re.match(r"v\d", version) or not VERSIONS.parse(version):
        return f"`{version}` is not a version; run `go mod tidy` to resolve it"
    return ""


def _unsummed(hashes: Hashes, project: Project) -> list[str]:
    missing = [one.name for one in project.dependencies if (one.name, one.current) not in hashes]
    if not missing:
        return []
    lacking = ", ".join(missing)
    return [f"{project.lock} disagrees with {project.manifest}: it lacks {lacking}. Run `go mod tidy`."]


def _hashes(text: str) -> Hashes:
    """Return go.sum's hashes for each module and version. That of a go.mod file starts with `mod-`."""
    hashes: Hashes = {}
    for number, row in enumerate(map(str.split, text.split("\n")), 1):
        if len(row) not in (0, 3):
            raise ValueError(f"line {number} is not a module, a version and a hash")
        if row:
            version, is_mod, _ = row[1].partition("/go.mod")
            hashes.setdefault((row[0], version), []).append(f"mod-{row[2]}" if is_mod else row[2])
    return hashes
