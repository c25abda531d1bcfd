"""Carries out `depbump verify`: chooses what to try, and changes no file of the repo."""

from pathlib import Path

from depbump.apply.choice import Group
from depbump.apply.copy import throwaway
from depbump.apply.session import ApplySession, Outcome
from depbump.records.errors import DepbumpError
from depbump.verify.upgrading import groups_to_try
from depbump.verify.verifying import verify_groups


def verify(session: ApplySession, *, fix: bool) -> Outcome:
    """Try what is applied already, and the named upgrades or else all that a run could show to be safe."""
    undo = session.undo()
    if undo is None:
        raise DepbumpError("The state from before `apply` is no longer known. Run `depbump plan`.")
    with throwaway(session.repo) as copy:
        before = {Path(one.path).relative_to(copy.source).as_posix(): one.old for one in undo.changes}
        if before:  # what is applied is taken back, and tried like the rest
            copy.rewind(before)
            session.look_at(copy.repo)
        applied = session.plan.applied
        taken = [
            [(one, applied[one.id]) for one in group if one.id in applied] for group in session.candidates
        ]
        groups = [Group(members, undo.fixes.get(members[0][0].id, [])) for members in taken if members]
        is_open = not (session.is_named or applied)
        if is_open:
            groups += groups_to_try(session, copy, with_edits=fix, runs=True)
        else:
            groups += session.choose(copy.repo, copy if fix else None)
        if not groups:
            return Outcome(
                ["Nothing to verify: no run could clear an upgrade. Name one with --only to try it."]
            )
        done = verify_groups(
            session.context,
            session.repo,
            session.plan,
            groups,
            undo=before,
            fall_back=is_open,
            may_edit=fix and not applied,
            spare=copy,
        )
    session.plan = done.plan
    session.faults += done.problems
    return Outcome(done.lines, int(bool(done.failed or done.untested)))
