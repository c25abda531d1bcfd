"""Prints what `apply`, `verify` and `upgrade` did."""

import contextlib
import os
import sys
from collections.abc import Iterator
from textwrap import shorten

from depbump.apply.applying import Applied
from depbump.apply.fixes import standing
from depbump.apply.session import ApplySession, Outcome
from depbump.cli.session import commands, report_context, show
from depbump.records.commands import Commands
from depbump.records.plan import Upgrade
from depbump.records.wording import count, join_names
from depbump.system.console import printable, say


def finish(session: ApplySession, outcome: Outcome, path: str) -> int:
    """Print the outcome and the problems, and return the exit status.

    In another format than the terminal's, the result is the plan, and the lines go to standard error.
    `path` is the repo as the user named it.
    """
    settings = session.context.settings
    for one in session.passed_over:
        naming = commands(path, settings).apply(one.group.upgrades[0].name, fix=True, ai=settings.uses_model)
        offer = f" To take it anyway: {naming}" if one.needs_naming else ""
        say(f"{one.group.title} is left out. {one.reason}{offer}")
    if settings.format == "terminal":
        sys.stdout.write(printable("".join(f"{line}\n" for line in outcome.lines)))
    else:
        say("\n".join(outcome.lines))
        show(session.context, session.plan, report_context(session.context, str(session.repo.root)))
    sys.stdout.flush()
    problems = session.plan.problems + session.faults
    for problem in problems:
        say(f"depbump: {problem.subject}: {problem.message}")
    return outcome.status or max((problem.status for problem in problems), default=0)


def applied_lines(session: ApplySession, applied: Applied, commands: Commands) -> Iterator[str]:
    """Yield the upgrades that were taken, what is still to do for each, and the side effects."""
    if not applied.groups:
        return
    moves = {(one.name, one.current, to) for group in applied.groups for one, to in group.members}
    yield f"Applied {count(len(moves), 'upgrade')}:"
    for group in applied.groups:
        spans = ((edit, edit.new.rstrip().count("\n") + 1) for edit in group.edits)
        lines = len({(edit.path, edit.line + row) for edit, rows in spans for row in range(rows)})
        judged = [(session.reassessed.get(one.id, one) if lines else one, to) for one, to in group.members]
        bases = {one.safe_basis if one.safe_target == version else None for one, version in judged}
        remarks: list[str] = [] if None in bases else sorted(filter(None, bases))
        remarks += [f"{count(lines, 'line')} fixed"] if lines else []
        yield f"  {group.title} ({', '.join(remarks)})" if remarks else f"  {group.title}"
        added = {name: version for move in group.moves for name, version in move.additions.items()}
        yield from (f"    added {name} {version}, which it needs" for name, version in added.items())
        for upgrade, version in group.members:
            if version == upgrade.target:
                yield from _still_to_do(session.reassessed.get(upgrade.id, upgrade), commands)
    if applied.side_effects:
        yield "Also changed by the package manager:"
        yield from (f"  {shorten(effect, 200, placeholder=' …')}" for effect in applied.side_effects)


def changed_files(session: ApplySession) -> str:
    return join_names((os.path.relpath(one.path, session.repo.root) for one in session.journal.written), 10)


@contextlib.contextmanager
def telling_changes(session: ApplySession) -> Iterator[None]:
    """Say which files were changed if anything goes wrong after they were written."""
    try:
        yield
    except BaseException as error:
        if not session.journal.written and isinstance(error, KeyboardInterrupt):
            say("depbump: no file of the repo was changed. The results of finished checks are kept.")
        elif session.journal.written:
            say(
                f"depbump: the upgrades were written before this run ended. Changed {changed_files(session)}."
            )
        raise


def _still_to_do(upgrade: Upgrade, commands: Commands) -> Iterator[str]:
    findings = standing(upgrade, "breaks", "review")
    peers = {one.name for one in upgrade.indirect if one.is_peer}
    for finding in (one for one in findings if one.kind != "open-note" and one.subject not in peers):
        (first, *others), task = finding.sites, "fix" if finding.effect == "breaks" else "read"
        more = f" (and {count(len(others), 'more line')})" if others else ""
        yield f"    still to {task}: {first.path}:{first.line}{more}: {finding.summary}"
    if notes := sum(one.kind == "open-note" for one in findings):
        yield f"    still to read: {count(notes, 'breaking note')}. See `{commands.explain(upgrade.name)}`."
