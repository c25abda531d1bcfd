"""Finds what `depbump upgrade` may take: all that ends as safe once the edits are made and the checks run."""

from msgspec import Struct

from depbump.api.context import Context
from depbump.apply import applying, fixes
from depbump.apply.choice import Group, at_safe_target, at_target
from depbump.apply.codemods import run_codemods, runnable
from depbump.apply.copy import Copy
from depbump.apply.formatting import format_fixes
from depbump.apply.session import ApplySession, Drafter
from depbump.plan import store
from depbump.records.errors import DepbumpError, Unreachable
from depbump.records.plan import Upgrade
from depbump.records.project import Problem
from depbump.records.wording import count
from depbump.system.console import say
from depbump.verify.consulting import add_suggestions
from depbump.verify.verifying import Verification, verify_groups


class Proof(Struct):
    """The groups that may be taken, and what to tell of the trials."""

    groups: list[Group]
    lines: list[str] = []


def groups_to_try(
    session: ApplySession,
    copy: Copy,
    *,
    with_edits: bool,
    runs: bool,
    codemods: bool = False,
    drafter: Drafter | None = None,
) -> list[Group]:
    """Return each group at its target with its edits, or at its safe target if no run could clear that.

    The project's formatters and the `codemods` are left out unless the caller `runs` things.
    """
    codemods = codemods and runs and with_edits
    if with_edits and runs:
        add_suggestions(session)
    candidates = [
        at_target(group)
        for group in session.pending
        if _may_end_safe(group) or (codemods and runnable(group)) or (drafter and fixes.is_broken(group))
    ]
    if codemods:
        run_codemods(session.mover, session.repo, candidates)
    needed = list(map(at_safe_target, session.needed_by(candidates)))
    if with_edits:
        session.reassessed = fixes.mend(session.context, copy, candidates, needed, with_likely=True)
    if drafter:
        drafter(session, candidates, needed)
    whole = [group for group in candidates if not _still_breaks(session, group)]
    if runs:
        format_fixes(session.mover, copy, whole)
    taken = {upgrade.id for group in whole for upgrade in group.upgrades}
    partial = [at_safe_target(group) for group in session.pending if group[0].id not in taken]
    groups = [group for group in partial + whole if group.members and session.can_edit(session.repo, group)]
    return session.with_needs_met(sorted(groups, key=lambda group: (bool(group.needs), group.title)))


def prove(session: ApplySession, copy: Copy, groups: list[Group], *, with_edits: bool) -> Proof:
    """Run the checks on the groups, and return what ends as safe. The session gets the plan that follows."""
    if groups:
        say(f"Locking {count(sum(len(group.members) for group in groups), 'upgrade')}")
        groups = _lockable(session, copy, groups)
    if not groups:
        return Proof([])
    left_out = session.plan.left_out
    try:
        done = verify_groups(
            session.context,
            session.repo,
            session.plan,
            groups,
            fall_back=True,
            may_edit=with_edits,
            spare=copy,
        )
    except Unreachable:
        raise
    except DepbumpError as error:
        done = Verification(plan=session.plan, untested=str(error))
    session.plan, session.reassessed = done.plan, session.reassessed | done.edited
    session.plan.left_out = left_out
    session.faults += done.problems + note_untested(session.context, done)
    store.save(session.context, session.repo, session.plan)
    others = [] if done.problems else _safe_without_proof(session, groups, done)
    remarks = [line for line in done.remarks if line not in done.untested]  # the plan has that
    planned, taken = {one.id: one for one in session.plan.upgrades}, done.proven + others
    for group in taken:  # what the runs have settled is no longer left to read
        group.members = [(planned.get(one.id, one), version) for one, version in group.members]
    return Proof(session.with_needs_met(taken), remarks + done.news)


def note_untested(context: Context, done: Verification) -> list[Problem]:
    """Put into the plan why the checks did not run, if so. That is a problem if checks are configured."""
    cause = done.untested or " ".join(problem.message for problem in done.problems if not done.proven)
    done.plan.untested = f"Not tested. {cause}" if cause else ""
    is_fault = done.untested and context.settings.checks
    return [Problem("The configured checks could not run", done.untested)] if is_fault else []


def _may_end_safe(group: list[Upgrade]) -> bool:
    """Return whether nothing stands in the group's way that neither an edit nor a run could remove."""
    breaks = [finding for upgrade in group for finding in fixes.standing(upgrade, "breaks")]
    # A failed check may fail only for want of the other findings' edits.
    can_mend = [
        bool(one.edits or one.likely_edits)
        for one in breaks
        if one.likely_edits or one.kind != "check-failed"
    ]
    is_stuck = any(upgrade.blocked for upgrade in group) or (not breaks and _is_held(group))
    return not is_stuck and all(can_mend) and (bool(can_mend) or not breaks)


def _is_held(group: list[Upgrade]) -> bool:
    return any(upgrade.verdict == "blocked" for upgrade in group)


def _still_breaks(session: ApplySession, group: Group) -> bool:
    return any(fixes.standing(session.reassessed.get(one.id, one), "breaks") for one in group.upgrades)


def _lockable(session: ApplySession, copy: Copy, groups: list[Group]) -> list[Group]:
    """Return the groups that lock together. One that does not is tried at its safe target, if it has one."""
    known = len(session.faults)
    locking = applying.prepare(session, copy, groups).groups
    failed = [group for group in groups if group not in locking]
    lower = [at_safe_target(group.upgrades) for group in failed]
    lower = [
        one for one, group in zip(lower, failed, strict=True) if one.members and one.title != group.title
    ]
    if lower:
        locking = applying.prepare(session, copy, locking + lower).groups
    # That a version in doubt does not lock is a result of trying it. Only a safe one is a problem.
    if all(one.safe_target != version for group in failed for one, version in group.members):
        del session.faults[known:]
    return locking


def _safe_without_proof(session: ApplySession, groups: list[Group], done: Verification) -> list[Group]:
    """Return, for the groups that neither failed nor were proven, what is safe by reading alone.

    No check covers them, or their likely edits were never run and are dropped.
    """
    settled = {upgrade.id for group in done.proven + done.failed for upgrade in group.upgrades}
    planned, found = {upgrade.id: upgrade for upgrade in session.plan.upgrades}, []
    for group in (group for group in groups if settled.isdisjoint(one.id for one in group.upgrades)):
        is_mended = (
            bool(group.fixes) and not group.likely and not fixes.doubts_after(session.reassessed, group)
        )
        plain = at_safe_target([planned[one.id] for one in group.upgrades if one.id in planned])
        found.append(group if is_mended else plain)
    return [group for group in found if group.members and not group.has_failed]
