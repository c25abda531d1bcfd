"""Asks the compilers what they would do about the breaks that the plan has no edit for."""

import contextlib

from depbump.apply import fixes
from depbump.apply.choice import Group, at_safe_target, at_target
from depbump.apply.copy import Copy, throwaway
from depbump.apply.session import ApplySession
from depbump.records.errors import DepbumpError
from depbump.records.findings import Edit, Finding
from depbump.records.plan import Upgrade
from depbump.records.wording import join_names
from depbump.system.console import say
from depbump.verify.suggestions import SUGGESTED, suggested
from depbump.verify.trials import CheckRunner

_KINDS = {"name-removed", "member-removed", "parameter-removed", "signature-changed", "type-changed"}
"""The breaks that a compiler may have a suggestion for."""


def add_suggestions(session: ApplySession) -> None:
    """Give likely edits to the findings at whose lines a check suggests some. One install serves all."""
    groups = [at_target(group) for group in session.pending if _may_get_edits(group)]
    if not groups:
        return
    # Whatever keeps the compilers from answering only leaves these upgrades as broken as they were.
    with contextlib.suppress(DepbumpError), throwaway(session.repo) as copy:
        edits = _ask(session, copy, groups)
        for finding in (one for group in groups for one in _unedited(group.upgrades)):
            lines = {(site.path, site.line) for site in finding.sites}
            finding.likely_edits = sorted(edit for edit in edits if (edit.path, edit.line) in lines)
            finding.fix = SUGGESTED if finding.likely_edits else finding.fix


def _unedited(group: list[Upgrade]) -> list[Finding]:
    breaks = (one for upgrade in group for one in fixes.standing(upgrade, "breaks"))
    return [one for one in breaks if not (one.edits or one.likely_edits) and one.kind != "check-failed"]


def _may_get_edits(group: list[Upgrade]) -> bool:
    kinds = {one.kind for one in _unedited(group)}
    return fixes.is_broken(group) and bool(kinds) and kinds <= _KINDS


def _ask(session: ApplySession, copy: Copy, groups: list[Group]) -> set[Edit]:
    runner = CheckRunner(copy, session.mover, groups)
    checks = [check for check in runner.checks if check.command.role == "types"]
    groups = [group for group in groups if any(check in checks for check in runner.checks_of(group))]
    if not groups:
        return set()
    titles = join_names(f"`{check.title}`" for check in checks)
    say(f"Running {titles} in a throwaway copy, for suggestions on {join_names(one.title for one in groups)}")
    needed = map(at_safe_target, session.needed_by(groups))
    runner.set_up([*needed, *groups], [place for check in checks for place in check.places])
    return {
        edit
        for check in checks
        for failures in [runner.run(check, is_observed=False).report.failures]
        for edit in suggested(failures, runner.code, session.repo)
    }
