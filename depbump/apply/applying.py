"""Carries out groups in a copy, and writes the result into the repo."""

import difflib
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from depbump.apply import git
from depbump.apply.choice import Group
from depbump.apply.copy import Copy
from depbump.apply.edits import by_path, edited
from depbump.apply.journal import FileChange, contents
from depbump.apply.moving import require_tools
from depbump.apply.session import ApplySession
from depbump.records.errors import DepbumpError
from depbump.records.project import Project
from depbump.system.files import decode

VENDORED = "/vendor/", "/.yarn/cache/"
"""Where a package manager keeps copies that a repo commits with its lock."""


class Applied(Struct):
    """The groups that were carried out, and all that this changed."""

    groups: list[Group]
    changes: list[FileChange]
    side_effects: list[str]


def apply(session: ApplySession, copy: Copy, groups: list[Group], *, allow_dirty: bool) -> Applied:
    """Carry out the groups in the copy, then write the finished files into the repo."""
    mover, repo = session.mover, session.repo
    require_tools(mover.relocks(repo, groups), repo)
    if not allow_dirty:
        locks = {mover.home(upgrade).lock for group in groups for upgrade in group.upgrades}
        paths = {*by_path(mover.edits(repo, groups)), *filter(None, locks)}
        git.require_committed(repo.root, [(repo.root / path).resolve() for path in paths])
    try:
        after = mover.carry_out(copy, groups)
    except DepbumpError as error:
        advice = "Nothing was changed. If one package is at fault, leave it out with --ignore."
        raise DepbumpError(f"{error}\n{advice}") from None
    changes = _changes(copy, after)
    if not allow_dirty:  # a tool may have changed more than was foreseen
        git.require_committed(repo.root, [Path(change.path) for change in changes])
    session.journal.commit(changes)
    session.note_applied(groups, changes)
    return Applied(groups, changes, list(mover.side_effects(groups, after)))


def diff(session: ApplySession, groups: list[Group]) -> Iterator[str]:
    """Yield the lines of a diff of the manifests and the code. Locks are left out, as they take a tool."""
    for path, edits in by_path(session.mover.edits(session.repo, groups)).items():
        old = session.repo.read(path)
        before, after = (decode(data).removesuffix("\n").split("\n") for data in (old, edited(old, edits)))
        yield from difflib.unified_diff(before, after, f"a/{path}", f"b/{path}", lineterm="")


def _changes(copy: Copy, after: list[Project]) -> list[FileChange]:
    """Return what the tools changed, without the litter of their builds and installs."""
    locks = {copy.root / project.lock for project in after if project.lock}
    unignored = copy.unignored()

    def belongs(name: str) -> bool:
        return copy.top / name in locks or any(folder in f"/{name}" for folder in VENDORED)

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
