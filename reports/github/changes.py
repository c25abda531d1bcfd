"""What `apply` changed, on its way to the weekly branch.

It may come from a job that ran strangers' code. So it never reaches the work tree, and what it may touch
is worked out from the commit, not taken from the plan.
"""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from depbump.api import plugins
from depbump.api.editing import Move
from depbump.project.discovery import discover
from depbump.records.errors import DepbumpError
from depbump.records.plan import Plan
from depbump.records.project import Project
from depbump.records.wording import join_names
from depbump.system import git
from depbump.system.cache import write_atomically

from .checkout import Checkout

LARGEST = 100 << 20


class Changes(Struct):
    commit: str
    files: dict[str, bytes]
    """By path within the planned folder."""
    others: list[str] = []
    """Tracked files that differ too, but are not ours to push."""


class File(NamedTuple):
    path: str
    """From the top of the repository."""
    mode: str
    data: bytes


class Proposal(NamedTuple):
    files: list[File] = []
    moves: list[tuple[str, str, str]] = []
    """Each package's name, old version and new version."""
    others: list[str] = []
    obstacle: str = ""
    """Why nothing can be pushed."""
    refused: bool = False
    """The changes broke the rules, which is worth a failed job."""


class Scope:
    """The moves that the plan says were applied, as far as the commit bears them out, and their files."""

    def __init__(self, checkout: Checkout, plan: Plan, *, fix: bool) -> None:
        self.git = partial(git.run, checkout.repo.root)
        self.git("rev-parse", "--verify", "HEAD")
        self.checkout, self.plan = checkout, plan
        self.base = git.Commit(checkout.repo, checkout.commit)
        self.projects = discover(self.base, checkout.context.settings.exclude).projects
        self.moves = [(project, move) for project in self.projects for move in self._moves(project)]
        self.paths = {path for path in self._paths(fix) if not _steers_us(checkout.prefix + path)}

    def _moves(self, project: Project) -> list[tuple[str, Move]]:
        parse = plugins.ecosystem(project.ecosystem).versions.parse
        return [
            (upgrade.current, Move(dependency, version))
            for upgrade in self.plan.upgrades
            if upgrade.manifest == project.manifest and (version := self.plan.applied.get(upgrade.id))
            if parse(upgrade.current) and parse(version)
            for dependency in project.dependencies
            if dependency.name == upgrade.name and dependency.current in (None, upgrade.current)
        ]

    def _paths(self, fix: bool) -> set[str]:
        paths = {path for project in self.projects for path in (project.manifest, project.lock) if path}
        editors = {
            name: plugins.ecosystem(name).editor(self.base) for name in {p.ecosystem for p, _ in self.moves}
        }
        for project, (_, move) in self.moves:
            paths |= {edit.path for edit in editors[project.ecosystem].edits(project, [move])}
        if fix:
            applied = [upgrade for upgrade in self.plan.upgrades if upgrade.id in self.plan.applied]
            paths |= {edit.path for upgrade in applied for one in upgrade.findings for edit in one.edits}
        return {path for path in paths if path in self.base}

    def collect(self) -> Changes:
        """From the work tree, as git would commit it: with its line ends and filters."""
        changed = self.git("diff", "--name-only", "--relative", "--no-renames", "-z", "HEAD")
        names = list(filter(None, changed.decode(errors="replace").split("\0"))) if self.moves else []
        ours = [name for name in names if name in self.paths and name in self.checkout.repo]
        blobs = {name: self.git("hash-object", "-w", "--", name) for name in ours}
        files = {name: self.git("cat-file", "blob", blob.decode().strip()) for name, blob in blobs.items()}
        return Changes(self.checkout.commit, files, [name for name in names if name not in files])

    def propose(self, changes: Changes | None) -> Proposal:
        if changes is None:
            return Proposal(obstacle="the job that applies the upgrades did not finish. Its log says why.")
        if changes.commit != self.checkout.commit:
            return _refusal("the upgrades were applied to another commit. Plan and apply them again.")
        if outside := [f"`{path}`" for path in changes.files if path not in self.paths]:
            return _refusal(
                f"the changes touch {join_names(outside, 3)}, which the upgrades give no reason to."
            )
        if not self.moves or not changes.files:
            waiting = any(upgrade.safe_target for upgrade in self.plan.upgrades)
            return Proposal(obstacle="`depbump apply` failed or was not run." * waiting)
        files = [
            File(self.checkout.prefix + path, self._mode(path), data) for path, data in changes.files.items()
        ]
        moves = {(move.dependency.name, current, move.version) for _, (current, move) in self.moves}
        return Proposal(sorted(files), sorted(moves), changes.others)

    def _mode(self, path: str) -> str:
        return self.git("ls-tree", "HEAD", "--", path).split()[0].decode()


def _steers_us(path: str) -> bool:
    parts = path.lower().split("/")
    return ".github" in parts or parts[-1] in ("depbump.toml", "action.yml", "action.yaml")


def _refusal(reason: str) -> Proposal:
    return Proposal(obstacle=reason, refused=True)


def save(changes: Changes, path: Path) -> None:
    write_atomically(path, msgspec.json.encode(changes))


def load(path: Path) -> Changes | None:
    if not path.is_file():
        return None
    if path.stat().st_size > LARGEST:
        raise DepbumpError(f"{path} is over the limit of {LARGEST >> 20} MB. Apply fewer upgrades at once.")
    try:
        return msgspec.json.decode(path.read_bytes(), type=Changes)
    except (msgspec.DecodeError, RecursionError) as error:
        raise DepbumpError(f"{path} cannot be read ({error}). Make it again with --pack.") from None
