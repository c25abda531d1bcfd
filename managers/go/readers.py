"""Reads go.mod, with the go.work above it. A go.mod is its own lock: go.sum holds only hashes."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from depbump.records.errors import Unreadable
from depbump.records.project import Dependency, Locked, Problem, Project, Skipped
from depbump.system.files import Files

from .gomod import Directive, ModFile
from .versions import VERSIONS, order, owner
from .workspaces import Workspaces

IN_WORKSPACE = "a module of this workspace"
Hashes = dict[tuple[str, str], list[str]]


def read(files: Files, candidates: Sequence[str]) -> Iterator[Project | Problem]:
    workspaces = Workspaces(files)
    for path in candidates:
        try:
            workspaces.at(path)
            if path.endswith("go.mod"):
                yield _project(workspaces, path)
        except Unreadable as error:
            yield Problem(error.path, error.reason)


def _project(workspaces: Workspaces, path: str) -> Project:
    files, mod, root = workspaces.files, workspaces.at(path), posixpath.dirname(path)
    work = workspaces.work_of(path)
    siblings = set(map(workspaces.module_path, workspaces.members(work))) if work else set()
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
        rule = workspaces.replace_line(path, name, version)[1]
        replacement = rule.replacement if rule else None
        if replacement and len(replacement) == 2 and replacement[0] == name:
            version, replacement = replacement[1], None  # the same module, held at another version
        reason = IN_WORKSPACE if name in siblings else _why_skipped(version, replacement)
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
    if project.lock and not work:
        project.notices += _unsummed(hashes, project)
    return project


def _highest(mod: ModFile) -> dict[str, Directive]:
    """Return each module's highest `require` line, which is the one that Go takes."""
    lines = sorted(mod.all("require"), key=lambda line: order(line.values[1]))
    highest = {line.values[0]: line for line in lines}
    return {name: highest[name] for name in mod.requires}


def _why_skipped(version: str, replacement: list[str] | None) -> str:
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
