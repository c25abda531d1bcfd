"""`depbump verify`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from textwrap import indent

from depbump.apply.bisection import bisect
from depbump.apply.choice import Group
from depbump.apply.copy import Copy, Failed, throwaway
from depbump.apply.output import essence, label
from depbump.apply.session import ApplySession, Outcome
from depbump.plan import check_results
from depbump.records.errors import DepbumpError, Unreachable
from depbump.records.project import Problem
from depbump.records.run import Check
from depbump.records.wording import count, join_names
from depbump.system.console import say
from depbump.verify.trials import CheckRunner


def verify(job: ApplySession, *, fix: bool) -> Outcome:
    with throwaway(job.repo) as copy:
        groups = _applied(job, copy) + job.choose(copy.repo, copy if fix else None)
        if not groups:
            return Outcome(["Nothing to verify: no upgrade is safe. Name one with --only to try it."])
        bench = CheckRunner(copy, job.mover, groups)
        if not bench.checks:
            raise DepbumpError(
                "No checks were found. Name one with --check, or set `checks` in depbump.toml."
            )
        bench.require_tools(groups)
        lines = list(baseline(bench))
        if not bench.checks:
            return Outcome([*lines, "No check passes as the repo stands, so no upgrade was tried."], 1)
        checked = {place for trial in bench.checks for place in trial.places}
        lines += [f"no check  {group.title}" for group in groups if not bench.places(group) & checked]
        outcomes = list(_outcomes(job, bench, [one for one in groups if bench.places(one) & checked]))
    for group, failure in outcomes:
        lines += _record(job, bench, group, failure)
    job.note_checked()
    failed = sum(failure is not None for _, failure in outcomes)
    return Outcome([*lines, f"{len(outcomes) - failed} passed, {failed} failed."], int(failed > 0))


def _applied(job: ApplySession, copy: Copy) -> list[Group]:
    """Takes back in the copy what `apply` did, so that it can be tried like the rest."""
    undo = job.undo()
    if undo is None:
        raise DepbumpError("The state from before `apply` is no longer known. Run `depbump plan`.")
    if undo.changes:
        copy.rewind({Path(one.path).relative_to(copy.source).as_posix(): one.old for one in undo.changes})
        job.look_at(copy.repo)
    taken = [
        [(one, job.plan.applied[one.id]) for one in group if one.id in job.plan.applied]
        for group in job.candidates
    ]
    return [Group(members, undo.fixes.get(members[0][0].id, [])) for members in taken if members]


def baseline(bench: CheckRunner) -> Iterator[str]:
    """Drops the checks that fail with no upgrade."""
    names = join_names((f"`{label(trial.command)}`" for trial in bench.checks), 10)
    limit = f"each for at most {bench.settings.check_timeout:g} seconds"
    say(f"This runs the project's and its packages' code in a throwaway copy: {names}, {limit}.")
    say("Trying with no upgrade")
    try:
        bench.install()
    except Failed as failure:
        bench.rule_out_outage(failure, [])
        raise DepbumpError(
            f"{failure}\nThe project cannot be installed as it stands. Mend that first."
        ) from None
    for trial in list(bench.checks):
        if failed := bench.check(trial):
            bench.checks.remove(trial)
            yield f"`{failed.command}` already fails with no upgrade, so it is left out:"
            yield indent(essence(failed.output), "    ")


def _outcomes(
    job: ApplySession, bench: CheckRunner, groups: list[Group]
) -> Iterator[tuple[Group, Failed | None]]:
    """An outage ends the trials. What they had shown until then stands."""
    try:
        yield from bisect(groups, partial(_attempt, bench))
    except Unreachable as error:
        job.faults.append(Problem("The trials were cut short", str(error), error.status))


def _attempt(bench: CheckRunner, groups: list[Group]) -> Failed | None:
    names = join_names(upgrade.name for group in groups for upgrade, _ in group.members)
    say(f"Trying {count(len(groups), 'group')}: {names}")
    return bench.attempt(groups)


def _record(job: ApplySession, bench: CheckRunner, group: Group, failure: Failed | None) -> list[str]:
    ran = [label(trial.command) for trial in bench.checks if bench.places(group) & set(trial.places)]
    commands, output = (
        ([failure.command], essence(failure.output)) if failure else (list(dict.fromkeys(ran)), "")
    )
    sites = check_results.cited(failure.output, job.repo) if failure else []
    for upgrade, version in group.members:
        check_results.record(upgrade, Check(version, not failure, commands, output), sites)
    if not failure:
        return [f"passed    {group.title}"]
    is_applied = group.members[0][0].id in job.plan.applied
    advice = ["    It is already applied to your files: take it back, or mend what fails."] * is_applied
    return [f"failed    {group.title}: `{failure.command}`", indent(output, "    "), *advice]
