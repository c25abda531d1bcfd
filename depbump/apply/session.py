"""What `apply` and `verify` share: a plan, the groups that are taken from it, and the way back."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from msgspec import Struct

from depbump.api.context import Context
from depbump.apply import fixes, git
from depbump.apply.choice import Group, at_safe_target, at_target, candidates, plan_groups, serves
from depbump.apply.copy import Copy
from depbump.apply.journal import FileChange, Journal
from depbump.apply.moving import Mover
from depbump.cli import session
from depbump.cli.command_formatter import CommandFormatter
from depbump.plan import steps, store
from depbump.plan.pipeline import make_plan
from depbump.project.discovery import discover
from depbump.project.selection import Selection
from depbump.records.errors import DepbumpError
from depbump.records.findings import Edit
from depbump.records.plan import Upgrade
from depbump.records.project import Problem
from depbump.system.console import printable, say
from depbump.system.files import Files
from depbump.system.repo import Repo


class Undo(Struct):
    """What `apply` did to get the repo to its present state, so that `verify` can start from before that."""

    changes: list[FileChange] = []
    fixes: dict[str, list[Edit]] = {}
    """By the id of a group's first upgrade."""


def _is_broken(group: list[Upgrade]) -> bool:
    return any(fixes.standing(one, "breaks") for one in group) and not any(one.blocked for one in group)


class ApplySession:
    def __init__(self, context: Context, root: Path, arguments: Namespace) -> None:
        self.context, self.repo = context, Repo(root)
        self.place = CommandFormatter(arguments.path, context.settings.out)
        self.journal = Journal(context, self.repo)
        self.journal.recover()
        # A plan that came with the repo may be anybody's work.
        is_committed = "plan.json" in git.tracked(store.folder(context, self.repo))
        stored = None if is_committed else store.load(context, self.repo)
        is_stale = stored is not None and store.is_stale(stored, self.repo)
        reusable = stored if stored and serves(stored, is_stale, arguments, context.settings.only) else None
        self.plan = reusable or make_plan(context, self.repo)
        self.is_named = bool(arguments.only)
        """Only a name on the command line takes an upgrade that is not safe; one in the config does not."""
        self.reassessed: dict[str, Upgrade] = {}
        self.faults: list[Problem] = []
        """This command's own problems, which the stored plan does not keep."""
        self.look_at(self.repo)

    def look_at(self, files: Files) -> None:
        inventory = discover(files, self.context.settings.exclude)
        self.projects = inventory.projects
        self.mover = Mover(self.context, self.projects)
        self.candidates = candidates(self.plan, Selection(self.context.settings, inventory))

    @property
    def pending(self) -> list[list[Upgrade]]:
        return [group for group in self.candidates if not any(one.id in self.plan.applied for one in group)]

    def choose(self, files: Files, to_fix: Copy | None, *, draft: bool = False) -> list[Group]:
        """The named groups at their targets; else each group as far as it is safe, or can be made so."""
        is_worth = _is_broken if draft else fixes.is_mendable
        reaching = [group for group in self.pending if self.is_named or (to_fix and is_worth(group))]
        whole = list(map(at_target, reaching))
        needed = list(map(at_safe_target, self._needed_by(whole)))
        if to_fix:
            self.reassessed = fixes.mend(self.context, to_fix, whole, needed)
        if draft:
            from depbump.ai import fix

            fix.draft(self, whole, needed)
        if not self.is_named:
            whole = [group for group in whole if group.fixes and self._is_safe_now(group)]
        taken = {upgrade.id for group in whole for upgrade, _ in group.members}
        rest = self._needed_by(whole) if self.is_named else self.pending
        partial = [at_safe_target(group) for group in rest if group[0].id not in taken]
        groups = [group for group in partial + whole if group.members and self._can_edit(files, group)]
        return groups if self.is_named else self._well_founded(groups)

    def _needed_by(self, groups: list[Group]) -> list[list[Upgrade]]:
        """The safe groups that these build on, and that are still to be taken."""
        found: list[list[Upgrade]] = []
        homes = {one.id: group for group in plan_groups(self.plan) for one in group}
        needs = [id for group in groups for id in group.needs]
        for id in needs:
            if id not in self.plan.applied and homes[id] not in found:
                found.append(homes[id])
                needs += at_safe_target(homes[id]).needs
        return found[::-1]

    def _well_founded(self, groups: list[Group]) -> list[Group]:
        """Without those that build on an upgrade that was left out."""
        there = {upgrade.id for group in groups for upgrade, _ in group.members} | self.plan.applied.keys()
        lacking = [group for group in groups if not there.issuperset(group.needs)]
        for group in lacking:
            say(f"{group.title} is left out, as an upgrade that it needs is.")
        return self._well_founded([group for group in groups if group not in lacking]) if lacking else groups

    def _is_safe_now(self, group: Group) -> bool:
        for upgrade, _ in group.members:
            # A new assessment does not repeat a model's doubt, so it cannot show that the doubt is gone.
            doubts = [one.summary for one in fixes.standing(upgrade, "review") if one.by_model]
            if (now := self.reassessed[upgrade.id]).verdict != "safe" or doubts:
                reason = now.reason if now.verdict != "safe" else f"A model's judgement: {doubts[0]}"
                flags = "--fix" + " --ai" * self.context.settings.uses_model
                command = self.place.command(f"depbump apply {flags} --only {upgrade.name}")
                say(f"{group.title} is not safe even with its fixes. {reason} To take it anyway: {command}")
                return False
        return True

    def _can_edit(self, files: Files, group: Group) -> bool:
        try:
            if not self.is_named:
                self.mover.respect_limits(group)
            self.mover.edits(files, [group])
        except DepbumpError as error:
            if self.is_named:
                raise
            say(f"{group.title} is left out. {error}")
            return False
        return True

    def undo(self) -> Undo | None:
        return self.context.cache.get("applied", self._state(), Undo) if self.plan.applied else Undo()

    def _state(self) -> tuple[bytes, str]:
        return os.fsencode(self.repo.root), self.plan.fingerprint

    def note_applied(self, groups: list[Group], changes: list[FileChange]) -> None:
        """The plan follows the repo, so that it is not stale for `verify` and `publish`."""
        earlier, repo = self.undo(), Repo(self.repo.root)
        self.plan.applied |= {upgrade.id: version for group in groups for upgrade, version in group.members}
        self.plan.fingerprint, self.plan.inputs = repo.fingerprint, store.inputs(repo, self.projects)
        if earlier:
            made = {group.members[0][0].id: group.fixes for group in groups}
            self.context.cache.put(
                "applied", self._state(), Undo(changes + earlier.changes, earlier.fixes | made)
            )
        store.save(self.context, repo, self.plan)

    def note_checked(self) -> None:
        steps.arrange(self.plan, self.repo, self.projects)
        store.save(self.context, self.repo, self.plan)

    def finish(self, lines: list[str], status: int = 0) -> int:
        """In another format than the terminal's, the result is the plan, and the lines are progress."""
        if self.context.settings.format == "terminal":
            sys.stdout.write(printable("".join(f"{line}\n" for line in lines)))
        else:
            say("\n".join(lines))
            session.show(self.context, self.plan)
        sys.stdout.flush()
        problems = self.plan.problems + self.faults
        for problem in problems:
            say(f"depbump: {problem.subject}: {problem.message}")
        return status or max((problem.status for problem in problems), default=0)
