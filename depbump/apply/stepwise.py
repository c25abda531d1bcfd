"""Carries out groups one after another, so that each can be a commit of its own."""

import contextlib
import os
from collections.abc import Iterable
from itertools import pairwise, starmap
from pathlib import Path

from depbump.api import plugins
from depbump.apply.applying import Applied, changes_in
from depbump.apply.choice import Group
from depbump.apply.copy import Copy
from depbump.apply.journal import FileChange
from depbump.apply.session import ApplySession
from depbump.records.commits import Commit, TakenUpgrade
from depbump.records.errors import DepbumpError
from depbump.records.plan import Level, Upgrade
from depbump.system.console import Progress


def split(session: ApplySession, copy: Copy, whole: Applied) -> list[Applied]:
    """Return the steps that lead to `whole`. After each of them the repo is locked and consistent.

    Each is locked from the start, with those before it, so that the last ends at the very files of `whole`.
    A step that does not lock without the others goes into the last.
    """
    first = in_steps(whole.groups)[:-1]
    states = [Applied([], [], [])]
    with Progress("Locking step by step", len(first)) as progress:
        for step in first:
            groups = states[-1].groups + step
            copy.reset()
            with contextlib.suppress(DepbumpError):
                moved = session.mover.carry_out(copy, groups, coming=whole.groups)
                states.append(Applied(groups, changes_in(copy, moved), moved.side_effects))
            progress.advance(step[0].title)
    states.append(whole)
    steps: list[Applied] = []
    for change in starmap(_difference, pairwise(states)):
        if change.changes or not steps:
            steps.append(change)
        else:  # the step before has already moved it
            steps[-1].groups += change.groups
    return steps


def in_steps(groups: list[Group]) -> list[list[Group]]:
    """Return the groups as steps, each after those that it needs. A move in several projects is one."""
    steps: dict[str, list[Group]] = {}
    for group in with_needs(groups, groups):
        steps.setdefault("" if is_refresh(group) else group.title, []).append(group)
    return list(steps.values())


def is_refresh(group: Group) -> bool:
    """Return whether the group only freshens indirect packages. All such groups make one step."""
    return all(upgrade.is_indirect and not upgrade.fixes for upgrade in group.upgrades)


def with_needs(groups: Iterable[Group], available: list[Group]) -> list[Group]:
    """Return the groups, each after the available ones that it builds on."""
    homes = {upgrade.id: group for group in available for upgrade in group.upgrades}
    ordered: list[Group] = []
    seen: set[int] = set()

    def add(group: Group) -> None:
        if id(group) not in seen:
            seen.add(id(group))
            for need in filter(homes.__contains__, group.needs):
                add(homes[need])
            ordered.append(group)

    for group in groups:
        add(group)
    return ordered


def as_commit(session: ApplySession, step: Applied) -> Commit:
    """Return the step with its evidence, and with its files by their paths in the planned folder."""
    planned = {upgrade.id: upgrade for upgrade in session.plan.upgrades}
    upgrades = [
        TakenUpgrade.of(judged.get(upgrade.id, upgrade), version, level_of(upgrade, version))
        for group in step.groups
        for judged in [session.reassessed if group.fixes else planned]
        for upgrade, version in group.members
    ]
    files = {Path(os.path.relpath(one.path, session.repo.root)).as_posix(): one.new for one in step.changes}
    edits = [edit for group in step.groups for edit in group.edits]
    return Commit(
        upgrades=upgrades,
        edits=edits,
        side_effects=step.side_effects,
        untested=session.plan.untested.partition("\n")[0],
        files=files,
    )


def level_of(upgrade: Upgrade, version: str) -> Level:
    return plugins.ecosystem(upgrade.ecosystem).versions.level(upgrade.current, version)


def _difference(before: Applied, after: Applied) -> Applied:
    earlier, later = ({change.path: change for change in one.changes} for one in (before, after))
    changes = []
    for path in sorted(earlier | later):
        old = earlier[path].new if path in earlier else later[path].old
        new = later[path].new if path in later else earlier[path].old
        if old != new:
            changes.append(FileChange(path, old, new))
    groups = [group for group in after.groups if not any(group is one for one in before.groups)]
    effects = [effect for effect in after.side_effects if effect not in before.side_effects]
    return Applied(groups, changes, effects)
