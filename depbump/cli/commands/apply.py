"""`depbump apply`: carries out the safe upgrades, or those that are named."""

from argparse import ArgumentParser, Namespace
from contextlib import ExitStack

from depbump.apply import applying
from depbump.apply.choice import Group
from depbump.apply.copy import throwaway
from depbump.apply.journal import Journal
from depbump.apply.output import label
from depbump.apply.session import ApplySession, Outcome, PassedOver
from depbump.cli.commands import options
from depbump.cli.outcome import applied_lines, changed_files, finish, telling_changes
from depbump.cli.planning import drafter, drop_model, plan_repo
from depbump.cli.session import commands, opened
from depbump.system.console import say
from depbump.system.repo import Repo


def configure(parser: ArgumentParser) -> None:
    options.choosing(parser)
    options.model(parser)
    options.switch(parser, "--fix", "also make the edits to the code that the evidence proves")
    options.deprecations(parser)
    check = "with --ai, a shell line that a draft must pass (repeatable)"
    parser.add_argument("--check", dest="checks", action="append", metavar="CMD", help=check)
    options.switch(parser, "--dry-run", "print the diff, and change nothing")
    options.switch(parser, "--allow-dirty", "change files even if they have uncommitted changes")


def run(arguments: Namespace) -> int:
    repo = Repo(arguments.path)
    arguments.fix = arguments.fix or arguments.fix_deprecations
    with opened(arguments, repo) as context, ExitStack() as stack:
        if not arguments.dry_run:
            stack.enter_context(Journal(repo).exclusively())
        elif context.settings.uses_model:
            say("A dry run asks no model, so it shows only the edits that the evidence proves.")
            drop_model(context)
        session = ApplySession(context, repo.root, arguments, plan_repo)
        applying.require_readable(session)
        copy = stack.enter_context(throwaway(repo)) if arguments.fix else None
        chosen = session.choose(
            session.repo, copy, drafter(context, verifies=False) if arguments.fix else None
        )
        groups = [group for group in chosen if _may_take(session, group)]
        if not groups:
            return finish(session, Outcome([f"Nothing to apply: {_why_nothing(session)}"]), arguments.path)
        if arguments.dry_run:
            return finish(session, _preview(session, groups), arguments.path)
        applying.require_ready(session, groups, allow_dirty=arguments.allow_dirty)
        applied = applying.prepare(session, copy or stack.enter_context(throwaway(repo)), groups)
        stack.enter_context(telling_changes(session))
        applying.write(session, applied, allow_dirty=arguments.allow_dirty)
        lines = applied_lines(session, applied, commands(arguments.path, context.settings))
        return finish(session, Outcome([*lines, _ending(session)]), arguments.path)


def _ending(session: ApplySession) -> str:
    if not session.journal.written:
        return "Nothing was changed."
    return f"Changed {changed_files(session)}. Nothing was committed or installed."


def _may_take(session: ApplySession, group: Group) -> bool:
    if group.has_failed and session.is_named:
        say(f"{group.title} failed its checks, and is taken only as you named it.")
    elif group.has_failed:
        session.passed_over.append(PassedOver(group, "It failed its checks."))
    return session.is_named or not group.has_failed


def _why_nothing(session: ApplySession) -> str:
    if session.plan.applied:
        return "what this plan allows is already done. To go further, run `depbump plan`."
    if not session.candidates:
        return "there is no upgrade to take."
    return "no upgrade is safe as the code stands. Name one with --only to take it anyway."


def _preview(session: ApplySession, groups: list[Group]) -> Outcome:
    for group in groups:
        say(f"Would take {group.title}")
    for command in session.mover.relocks(session.repo, groups):
        say(f"Would run {label(command)}")
    return Outcome(list(applying.diff(session, groups)))
