"""`depbump upgrade`: plans, makes the proven edits, runs the checks, and applies all that ends as safe."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from depbump.api import plugins
from depbump.api.context import Context
from depbump.apply import applying, git, stepwise
from depbump.apply.applying import Applied
from depbump.apply.batches import make_batches
from depbump.apply.choice import Group, own_plan
from depbump.apply.copy import Copy, throwaway
from depbump.apply.journal import Journal
from depbump.apply.session import ApplySession, Outcome
from depbump.cli.commands import options
from depbump.cli.outcome import applied_lines, changed_files, finish, telling_changes
from depbump.cli.planning import drafter, drop_model, plan_repo
from depbump.cli.session import commands, gate, opened
from depbump.plan import store
from depbump.plan.pipeline import plan_again
from depbump.records.errors import DepbumpError
from depbump.records.findings import VERDICTS
from depbump.records.plan import Plan, Upgrade
from depbump.records.wording import count
from depbump.system.console import say
from depbump.system.repo import Repo
from depbump.verify.upgrading import groups_to_try, prove

MOST_LEFT = 25
"""Upgrades that are listed as left. The plan has them all."""


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "This runs the project's code and its packages' code, with your rights."
    options.choosing(parser)
    options.model(parser)
    options.checks(parser)
    options.gate(parser)
    options.deprecations(parser)
    ending = parser.add_mutually_exclusive_group().add_argument
    ending("--commit", action="store_true", help="make one commit a step, with its evidence in the message")
    ending("--dry-run", action="store_true", help="say what would be tried; run and change nothing")
    pack = "save the commits for `publish --weekly --changes FILE`, and change no file of the repo"
    ending("--pack", type=Path, metavar="FILE", help=pack)
    options.switch(parser, "--codemods", "download and run the migration tools that the plan names")
    options.switch(parser, "--no-edits", "take no upgrade that needs an edit to the code")
    options.switch(parser, "--allow-dirty", "change files even if they have uncommitted changes")


def run(arguments: Namespace) -> int:
    repo = Repo(arguments.path)
    if arguments.commit and arguments.allow_dirty:
        raise DepbumpError("--commit would commit your own changes too. Leave out --allow-dirty.")
    if arguments.commit:
        git.require_identity(repo.root)
    with opened(arguments, repo) as context, ExitStack() as stack:
        if arguments.dry_run:
            drop_model(context)
        stack.enter_context(Journal(repo).exclusively())
        session = ApplySession(context, repo.root, arguments, partial(_plan, arguments), afresh=True)
        applying.require_readable(session)
        copy = stack.enter_context(throwaway(repo))
        groups = groups_to_try(
            session,
            copy,
            with_edits=not arguments.no_edits,
            runs=not arguments.dry_run,
            codemods=bool(arguments.codemods),
            drafter=None if arguments.no_edits else drafter(context, verifies=True),
        )
        if arguments.dry_run:
            return finish(
                session,
                Outcome([f"Would try {one.title}" for one in groups] or ["Nothing to try."]),
                arguments.path,
            )
        if not arguments.pack and not arguments.allow_dirty:
            applying.require_committed(session, groups)
        stack.enter_context(telling_changes(session))
        proof = prove(session, copy, groups, with_edits=not arguments.no_edits)
        taken, ending = (
            _pack(session, copy, proof.groups, arguments)
            if arguments.pack
            else _take(session, copy, proof.groups, arguments)
        )
        left = _left(session, taken, arguments)
        status = finish(session, Outcome([*proof.lines, *ending, *left]), arguments.path)
        return status or gate(
            context, (one for one in session.plan.upgrades if taken.get(one.id) != one.target)
        )


def _plan(arguments: Namespace, context: Context, repo: Repo) -> Plan:
    """Make a plan of today's releases. The weekly run keeps the options of the job that planned."""
    say("Planning")
    earlier = own_plan(context, repo)
    if earlier and earlier.base is None and arguments.pack:
        return plan_again(context, repo, earlier)
    return plan_repo(context, repo, earlier=earlier)


def _take(
    session: ApplySession, copy: Copy, groups: list[Group], arguments: Namespace
) -> tuple[dict[str, str], list[str]]:
    """Write the groups into the repo. Return the versions that were taken, and what to say of them."""
    whole = applying.prepare(session, copy, groups) if groups else Applied([], [], [])
    if not whole.groups:
        store.save(session.context, session.repo, session.plan)
        return {}, ["Nothing was changed."]
    if arguments.commit:
        git.require_committed(session.repo.root, [Path(change.path) for change in whole.changes])
        steps = stepwise.split(session, copy, whole)
        for step in steps:
            message = plugins.report("commits").message(stepwise.as_commit(session, step))
            session.journal.commit(step.changes)
            git.commit(session.repo.root, [Path(change.path) for change in step.changes], message)
        session.note_applied(whole.groups, whole.changes, whole.side_effects)
        ending = (
            f"Made {count(len(steps), 'commit')}, changing {changed_files(session)}. Nothing was installed."
        )
    else:
        applying.write(session, whole, allow_dirty=arguments.allow_dirty)
        ending = f"Changed {changed_files(session)}. Nothing was committed or installed."
    return session.plan.applied, [
        *applied_lines(session, whole, commands(arguments.path, session.context.settings)),
        ending,
    ]


def _pack(
    session: ApplySession, copy: Copy, groups: list[Group], arguments: Namespace
) -> tuple[dict[str, str], list[str]]:
    """Save the groups as commits in a file. Return the versions that were taken, and what to say of them."""
    batches = make_batches(session, copy, groups)
    store.save(session.context, session.repo, session.plan)
    publisher = plugins.report("github").Publisher(session.context, session.repo, session.plan, None)
    publisher.pack_batches(arguments.pack, batches)
    commits = [commit for batch in batches for commit in batch.commits]
    taken = {upgrade.id: upgrade.version for commit in commits for upgrade in commit.upgrades}
    return taken, [f"Packed {count(len(commits), 'commit')} into {arguments.pack}. The repo was not changed."]


def _left(session: ApplySession, taken: dict[str, str], arguments: Namespace) -> Iterator[str]:
    """Yield the upgrades that did not reach their targets, the worst first, each with its cause."""
    plan, lines = session.plan, {}
    for upgrade in sorted(plan.upgrades, key=lambda one: VERDICTS.index(one.verdict)):
        if taken.get(upgrade.id) != upgrade.target:
            move = f"{upgrade.name} {taken.get(upgrade.id, upgrade.current)} → {upgrade.target}"
            lines[f"  {move}: " + _cause(session, upgrade).replace("\n", "\n      ")] = upgrade
    if plan.untested:
        yield plan.untested
    if not plan.upgrades:
        yield "Everything is up to date." if not plan.problems else "No upgrade was found."
    if lines:
        yield f"Left: {count(len(lines), 'upgrade')}"
        yield from list(lines)[:MOST_LEFT]
        if len(lines) > MOST_LEFT:
            yield f"  and {len(lines) - MOST_LEFT} more, which the plan lists"
        explain = commands(arguments.path, session.context.settings).explain(next(iter(lines.values())).name)
        yield f"For all that is known of one: {explain}"


def _cause(session: ApplySession, upgrade: Upgrade) -> str:
    mended = session.reassessed.get(upgrade.id)
    if cause := session.plan.left_out.get(upgrade.id):
        is_told = any(problem.message == cause for problem in session.faults)
        return "it could not be locked, as told below." if is_told else cause
    if mended and mended.check and not mended.check.passed:
        return f"{upgrade.verdict}. {upgrade.reason} With its edits, `{mended.check.commands[0]}` fails."
    if not mended or upgrade.verdict != "breaks":
        return f"{upgrade.verdict}. {upgrade.reason}"
    remark = "No check ran them." if mended.verdict == "safe" else mended.reason
    return f"breaks. {upgrade.reason}" + (f" With its edits: {remark}" if remark != upgrade.reason else "")
