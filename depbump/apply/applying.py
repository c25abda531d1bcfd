"""Carries out groups in a copy, and writes the result into the repo."""

import difflib
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from depbump.api import plugins
from depbump.apply import git
from depbump.apply.choice import Group
from depbump.apply.copy import Copy
from depbump.apply.edits import by_path, edited
from depbump.apply.isolation import carry_out_what_locks, without
from depbump.apply.journal import FileChange, contents
from depbump.apply.moving import Moved, require_tools
from depbump.apply.session import ApplySession
from depbump.records.errors import DepbumpError
from depbump.records.project import Problem
from depbump.records.wording import join_names
from depbump.system.files import decode

VENDORED = "/vendor/", "/.yarn/cache/"
"""Where a package manager keeps copies that a repo commits with its lock."""


class Applied(Struct):
    """The groups that were carried out, and all that this changed."""

    groups: list[Group]
    changes: list[FileChange]
    side_effects: list[str]


def require_readable(session: ApplySession) -> None:
    """Raise if a manifest or a lock cannot be read. It may hold a limit on what is about to move.

    With `--manager`, the manifests of the other ecosystems do not count.
    """
    settings, problems = session.context.settings, session.inventory.problems
    chosen = {
        one.ecosystem for one in session.projects if {one.ecosystem, one.manager} & set(settings.manager)
    }
    for row in plugins.ecosystems() if chosen else ():
        if row.name not in chosen:
            problems = [one for one in problems if not re.search(row.patterns, one.subject, re.IGNORECASE)]
    if problems:
        lines = [f"{problem.subject}: {problem.message}" for problem in problems]
        advice = "Nothing was changed. Fix that, or list the file under `exclude` in depbump.toml."
        raise DepbumpError("\n".join([*lines, advice]))


def require_ready(session: ApplySession, groups: list[Group], *, allow_dirty: bool) -> None:
    """Raise before any work if the only lock's tool is missing, or a file to change is not committed."""
    mover, repo = session.mover, session.repo
    if len({mover.home(upgrade).lock for group in groups for upgrade in group.upgrades}) == 1:
        require_tools(mover.relocks(repo, groups), repo)
    if not allow_dirty:
        require_committed(session, groups)


def require_committed(session: ApplySession, groups: list[Group]) -> None:
    """Raise if a file that the groups are sure to change has uncommitted changes."""
    mover, repo = session.mover, session.repo
    locks = {mover.home(upgrade).lock for group in groups for upgrade in group.upgrades}
    paths = {*by_path(mover.edits(repo, groups)), *filter(None, locks)}
    git.require_committed(repo.root, [(repo.root / path).resolve() for path in paths])


def prepare(session: ApplySession, copy: Copy, groups: list[Group]) -> Applied:
    """Carry out in the copy the groups that will lock. The others become problems of the session."""
    moved, failures = carry_out_what_locks(session.mover, copy, groups)
    causes: dict[str, list[Group]] = {}
    for group, error in failures:
        causes.setdefault(str(error), []).append(group)
        session.plan.left_out |= {upgrade.id: str(error) for upgrade in group.upgrades}
    for cause, failed in causes.items():
        session.faults.append(Problem(f"{join_names(group.title for group in failed)} left out", cause))
    return Applied(without(groups, failures), changes_in(copy, moved), moved.side_effects)


def write(session: ApplySession, applied: Applied, *, allow_dirty: bool) -> None:
    """Write the finished files into the repo, all or none, and note that in the plan."""
    if not allow_dirty:  # a tool may have changed more than was foreseen
        git.require_committed(session.repo.root, [Path(change.path) for change in applied.changes])
    session.journal.commit(applied.changes)
    session.note_applied(applied.groups, applied.changes, applied.side_effects)


def diff(session: ApplySession, groups: list[Group]) -> Iterator[str]:
    """Yield the lines of a diff of the manifests and the code. Locks are left out, as they take a tool."""
    for path, edits in by_path(session.mover.edits(session.repo, groups)).items():
        old = session.repo.read(path)
        before, after = (decode(data).removesuffix("\n").split("\n") for data in (old, edited(old, edits)))
        yield from difflib.unified_diff(before, after, f"a/{path}", f"b/{path}", lineterm="")


def changes_in(copy: Copy, moved: Moved) -> list[FileChange]:
    """Return what the tools changed, without what their builds and installs left behind."""
    written = {copy.root / path for path in moved.written}
    unignored = copy.unignored()

    def belongs(name: str) -> bool:
        return copy.top / name in written or any(folder in f"/{name}" for folder in VENDORED)

    names = [name for name in copy.changed() if name in unignored or belongs(name)]
    changes = []
    for name in sorted([*names, *filter(belongs, copy.added())]):
        old, new = copy.original(name), contents(copy.top / name)
        if old != (new := _with_line_ends(old, new)):
            changes.append(FileChange(str((copy.source / name).resolve()), old, new))
    return changes


def _with_line_ends(old: bytes | None, new: bytes | None) -> bytes | None:
    """Return the new contents with CRLF if the old had it. Some tools write their own line ends."""
    if old and new and b"\0" not in old and b"\r\n" not in new and 0 < old.count(b"\r\n") == old.count(b"\n"):
        return new.replace(b"\n", b"\r\n")
    return new
