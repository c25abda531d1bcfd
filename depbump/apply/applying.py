"""`depbump apply`."""

import difflib
import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from depbump.apply import git
from depbump.apply.choice import Group
from depbump.apply.copy import Copy, throwaway
from depbump.apply.edits import by_path, edited
from depbump.apply.fixes import standing
from depbump.apply.journal import FileChange, contents
from depbump.apply.moving import require_tools
from depbump.apply.output import label
from depbump.apply.session import ApplySession
from depbump.records.errors import DepbumpError
from depbump.records.project import Project
from depbump.records.wording import count, join_names
from depbump.system.console import say
from depbump.system.files import decode

VENDORED = "/vendor/", "/.yarn/cache/"
"""Where a package manager keeps copies that a repo commits with its lock."""


def apply(job: ApplySession, *, fix: bool, dry_run: bool, allow_dirty: bool) -> int:
    with ExitStack() as stack:
        copy = stack.enter_context(throwaway(job.repo)) if fix else None
        chosen = job.choose(job.repo, copy, draft=fix and job.context.settings.uses_model)
        groups = [group for group in chosen if _may_take(job, group)]
        if not groups:
            return job.finish([f"Nothing to apply: {_why_nothing(job)}"])
        if dry_run:
            return job.finish(list(_preview(job, groups)))
        require_tools(job.mover.relocks(job.repo, groups), job.repo)
        if not allow_dirty:
            locks = {job.mover.home(one).lock for group in groups for one, _ in group.members}
            paths = {*by_path(job.mover.edits(job.repo, groups)), *filter(None, locks)}
            git.require_committed(job.repo.root, [(job.repo.root / path).resolve() for path in paths])
        return _carry_out(job, copy or stack.enter_context(throwaway(job.repo)), groups, allow_dirty)


def _carry_out(job: ApplySession, copy: Copy, groups: list[Group], allow_dirty: bool) -> int:
    try:
        after = job.mover.carry_out(copy, groups)
    except DepbumpError as error:
        advice = "Nothing was changed. If one package is at fault, leave it out with --ignore."
        raise DepbumpError(f"{error}\n{advice}") from None
    changes = _changes(copy, after)
    if not allow_dirty:  # a tool may have changed more than was foreseen
        git.require_committed(job.repo.root, [Path(change.path) for change in changes])
    job.journal.commit(changes)
    job.note_applied(groups, changes)
    return job.finish(list(_summary(job, groups, changes, after)))


def _may_take(job: ApplySession, group: Group) -> bool:
    if group.has_failed:
        say(
            f"{group.title} failed its checks{', and is taken only as you named it' if job.is_named else ''}."
        )
    return job.is_named or not group.has_failed


def _why_nothing(job: ApplySession) -> str:
    if job.plan.applied:
        return "what this plan allows is already done. To go further, run `depbump plan`."
    if not job.candidates:
        return "there is no upgrade to take."
    return "no upgrade is safe as the code stands. Name one with --only to take it anyway."


def _changes(copy: Copy, after: list[Project]) -> list[FileChange]:
    """What the tools changed, without the litter of their builds and installs."""
    locks = {copy.root / project.lock for project in after if project.lock}
    ours = copy.unignored()

    def belongs(name: str) -> bool:
        return copy.top / name in locks or any(folder in f"/{name}" for folder in VENDORED)

    names = [name for name in copy.changed() if name in ours or belongs(name)] + list(
        filter(belongs, copy.added())
    )
    changes = []
    for name in sorted(names):
        old, new = copy.original(name), contents(copy.top / name)
        if old != (new := _with_line_ends(old, new)):
            changes.append(FileChange(str((copy.source / name).resolve()), old, new))
    return changes


def _with_line_ends(old: bytes | None, new: bytes | None) -> bytes | None:
    """Some tools write a lock with their own line ends, whatever it had."""
    if old and new and b"\0" not in old and b"\r\n" not in new and 0 < old.count(b"\r\n") == old.count(b"\n"):
        return new.replace(b"\n", b"\r\n")
    return new


def _preview(job: ApplySession, groups: list[Group]) -> Iterator[str]:
    for path, edits in by_path(job.mover.edits(job.repo, groups)).items():
        old = job.repo.read(path)
        before, after = (decode(data).removesuffix("\n").split("\n") for data in (old, edited(old, edits)))
        yield from difflib.unified_diff(before, after, f"a/{path}", f"b/{path}", lineterm="")
    for group in groups:
        say(f"Would take {group.title}")
    for command in job.mover.relocks(job.repo, groups):
        say(f"Would run {label(command)}")


def _summary(
    job: ApplySession, groups: list[Group], changes: list[FileChange], after: list[Project]
) -> Iterator[str]:
    yield f"Applied {count(sum(len(group.members) for group in groups), 'upgrade')}:"
    for group in groups:
        lines = len({(edit.path, edit.line) for edit in group.fixes})
        yield f"  {group.title}" + f" ({count(lines, 'line')} fixed)" * bool(lines)
        for upgrade, version in group.members:
            now = job.reassessed.get(upgrade.id, upgrade)
            for finding in standing(now, "breaks", "review") if version == upgrade.target else []:
                site, task = finding.sites[0], "fix" if finding.effect == "breaks" else "read"
                more = f" (and {count(len(finding.sites) - 1, 'more line')})" * (len(finding.sites) > 1)
                yield f"    still to {task}: {site.path}:{site.line}{more}: {finding.summary}"
    if effects := list(job.mover.side_effects(groups, after)):
        yield from ("Also changed by the package manager:", *(f"  {effect}" for effect in effects))
    names = (os.path.relpath(change.path, job.repo.root) for change in changes)
    yield f"Changed {join_names(names, 10)}. Nothing was committed or installed."
