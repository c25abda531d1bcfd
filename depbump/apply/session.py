"""What `apply`, `verify` and `upgrade` share: a plan, the groups that are taken from it, and the way back."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from depbump.api.context import Context
from depbump.apply import fixes
from depbump.apply.choice import Group, at_safe_target, at_target, candidates, own_plan, plan_groups, serves
from depbump.apply.copy import Copy
from depbump.apply.journal import FileChange, Journal, Undo
from depbump.apply.moving import Mover
from depbump.plan import store
from depbump.plan.pipeline import Planner, make_plan
from depbump.project.discovery import discover
from depbump.project.selection import Selection
from depbump.records.errors import DepbumpError
from depbump.records.plan import Upgrade
from depbump.records.project import Problem
from depbump.system.files import Files
from depbump.system.repo import Repo
from depbump.system.secrets import shown

Drafter = Callable[["ApplySession", list[Group], list[Group]], None]
"""Adds to the `fixes` of the first groups, which build on the second."""


class Outcome(Struct):
    """What a command has to tell the user, and its exit status."""

    lines: list[str]
    status: int = 0


class PassedOver(Struct):
    """A group that is not taken, and why."""

    group: Group
    reason: str
    needs_naming: bool = False
    """It would be taken, with its fixes, if the user named it."""


class ApplySession:
    """Loads or makes the plan, chooses groups from it, and keeps it in step with what is done."""

    def __init__(
        self,
        context: Context,
        root: Path,
        arguments: Namespace,
        planner: Planner = make_plan,
        *,
        afresh: bool = False,
    ) -> None:
        """`planner` makes a plan if the stored one does not serve, or if one is wanted `afresh`."""
        self.context, self.repo = context, Repo(root)
        self.journal = Journal(self.repo)
        self.journal.recover()
        stored = None if afresh else own_plan(context, self.repo)
        reusable = stored if stored and serves(context, stored, self.repo, arguments) else None
        self.plan = reusable or planner(context, self.repo)
        self.is_named = bool(arguments.only)
        """Only a name on the command line takes an upgrade that is not safe; one in the config does not."""
        self.reassessed: dict[str, Upgrade] = {}
        """By id, the upgrades as they are judged once their fixes are made."""
        self.passed_over: list[PassedOver] = []
        self.faults: list[Problem] = []
        """This command's own problems, which the stored plan does not keep."""
        self.look_at(self.repo)

    def look_at(self, files: Files) -> None:
        """Read the projects from these files, and list the groups that the options ask for."""
        self.inventory = discover(files, self.context.settings.exclude, runtimes=True)
        self.projects = self.inventory.projects
        self.mover = Mover(self.context, self.projects)
        self.candidates = candidates(self.plan, Selection(self.context.settings, self.inventory))

    @property
    def pending(self) -> list[list[Upgrade]]:
        """The candidates that are not applied yet."""
        return [group for group in self.candidates if not any(one.id in self.plan.applied for one in group)]

    def choose(self, files: Files, to_fix: Copy | None, drafter: Drafter | None = None) -> list[Group]:
        """Return the named groups at their targets; else each group as far as it is safe, or can be made so.

        Fixes are tried in `to_fix`, if that is given.
        """
        is_worth_fixing = fixes.is_broken if drafter else fixes.is_mendable
        settings = self.context.settings
        worth = [
            one
            for one in self.pending
            if to_fix and (is_worth_fixing(one) or fixes.deprecations(settings, one))
        ]
        whole = list(map(at_target, self.pending if self.is_named else worth))
        needed = list(map(at_safe_target, self.needed_by(whole)))
        if to_fix:
            self.reassessed = fixes.mend(self.context, to_fix, whole, needed)
        if drafter:
            drafter(self, whole, needed)
        if not self.is_named:
            whole = [group for group in whole if group.fixes and self._is_safe_now(group)]
        taken = {upgrade.id for group in whole for upgrade in group.upgrades}
        rest = self.needed_by(whole) if self.is_named else self.pending
        partial = [at_safe_target(group) for group in rest if group[0].id not in taken]
        groups = [group for group in partial + whole if group.members and self.can_edit(files, group)]
        return groups if self.is_named else self.with_needs_met(groups)

    def needed_by(self, groups: list[Group]) -> list[list[Upgrade]]:
        """Return the safe groups that these build on, and that are still to be taken."""
        found: list[list[Upgrade]] = []
        homes = {one.id: group for group in plan_groups(self.plan) for one in group}
        needs = [id for group in groups for id in group.needs]
        for id in needs:
            if id not in self.plan.applied and homes[id] not in found:
                found.append(homes[id])
                needs += at_safe_target(homes[id]).needs
        return found[::-1]

    def with_needs_met(self, groups: list[Group]) -> list[Group]:
        """Return the groups without those that build on an upgrade that is not among them."""
        there = {upgrade.id for group in groups for upgrade in group.upgrades} | self.plan.applied.keys()
        lacking = [group for group in groups if not there.issuperset(group.needs)]
        self.passed_over += [PassedOver(group, "It needs an upgrade that is left out.") for group in lacking]
        return self.with_needs_met([group for group in groups if group not in lacking]) if lacking else groups

    def _is_safe_now(self, group: Group) -> bool:
        if doubt := fixes.doubts_after(self.reassessed, group):
            reason = f"It is not safe even with its fixes. {doubt}"
            self.passed_over.append(PassedOver(group, reason, needs_naming=True))
        return not doubt

    def can_edit(self, files: Files, group: Group) -> bool:
        """Return whether the group's version text can be changed. For a named group, raise if not."""
        try:
            if not self.is_named:
                self.mover.respect_limits(group)
            self.mover.edits(files, [group])
        except DepbumpError as error:
            if self.is_named:
                raise
            self.passed_over.append(PassedOver(group, str(error)))
            return False
        return True

    def undo(self) -> Undo | None:
        """Return what `apply` did to reach the repo's present state, or None if that is no longer known."""
        return self.journal.undo(self.plan.fingerprint) if self.plan.applied else Undo()

    def note_applied(self, groups: list[Group], changes: list[FileChange], side_effects: list[str]) -> None:
        """Bring the plan in step with the repo, so that it is not stale for `verify` and `publish`."""
        earlier, repo = self.undo(), Repo(self.repo.root)
        self.plan.applied |= {upgrade.id: version for group in groups for upgrade, version in group.members}
        self.plan.left_out = {
            id: why for id, why in self.plan.left_out.items() if id not in self.plan.applied
        }
        # A formatter's or a model's edit may quote a secret.
        edits = (edit for group in groups for edit in group.edits)
        self.plan.edits_made += [replace(edit, old=shown(edit.old), new=shown(edit.new)) for edit in edits]
        edited = {
            upgrade.id for group in groups if group.fixes for upgrade in group.upgrades
        } & self.reassessed.keys()
        self.plan.upgrades = [
            fixes.after_edits(one, self.reassessed[one.id]) if one.id in edited else one
            for one in self.plan.upgrades
        ]
        self.plan.side_effects += side_effects
        self.plan.fingerprint, self.plan.inputs = repo.fingerprint, store.inputs(repo, self.projects)
        if earlier:
            made = {group.upgrades[0].id: group.fixes for group in groups}
            undo = Undo(changes + earlier.changes, earlier.fixes | made, self.plan.fingerprint)
            self.journal.remember(undo)
        store.save(self.context, repo, self.plan)
