"""How a command starts and ends."""

import contextlib
import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from depbump.api import plugins, settings
from depbump.api.context import Context
from depbump.api.reporting import PLAN_ONLY, ReportContext
from depbump.records.commands import Commands
from depbump.records.errors import DepbumpError
from depbump.records.findings import VERDICTS
from depbump.records.plan import Behind, Listing, Plan, Upgrade
from depbump.system.console import say
from depbump.system.files import Files
from depbump.system.repo import Repo


@contextlib.contextmanager
def opened(arguments: Namespace, config: Files | None) -> Iterator[Context]:
    """Give the context of one run, and trim the cache when the run ends."""
    context = Context(settings.load(arguments, config), config)
    try:
        yield context
    finally:
        if context.cache.written:
            context.cache.trim(context.cache.limit)


def commands(path: str, settings: settings.Settings) -> Commands:
    """Return the builder of commands that work where the user stands. `path` is the repo as they named it."""
    return Commands(None if os.path.samefile(path, ".") else path, settings.out)


def report_context(context: Context, path: str) -> ReportContext:
    """Return what the reports of a stored plan may read. `path` is the repo as the user named it."""
    from depbump.plan.store import Store

    repo = Repo(path)
    is_for_here = context.settings.format == "terminal"
    return ReportContext(
        repo, Store(context, repo), commands(path, context.settings) if is_for_here else None
    )


def with_commands(plan: Plan, commands: Commands) -> Plan:
    """Return a copy of the plan whose steps have these commands."""
    from depbump.plan import steps

    steps.arrange(copy := replace(plan), commands)
    return copy


def show(context: Context, document: object, beside: ReportContext = PLAN_ONLY) -> None:
    """Print a document in the format that the settings choose."""
    if context.settings.format == "sarif" and not isinstance(document, Plan):
        raise DepbumpError("DEPBUMP_FORMAT: only a plan has a SARIF form. Give another one with --format.")
    sys.stdout.write(plugins.report(context.settings.format).render(document, beside))


def finish(context: Context, document: Listing | Behind | Plan, beside: ReportContext = PLAN_ONLY) -> int:
    """Print the document and its problems, and return the exit status."""
    show(context, document, beside)
    sys.stdout.flush()
    for problem in document.problems:
        say(f"depbump: {problem.subject}: {problem.message}")
    return max((problem.status for problem in document.problems), default=0)


def finish_plan(context: Context, plan: Plan, folder: Path, path: str) -> int:
    """Print a plan that is stored in `folder`, and return the exit status."""
    beside = report_context(context, path)
    status = finish(context, with_commands(plan, beside.commands), beside)
    if context.settings.format == "terminal":
        shown = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
        say(f"The whole plan is in {shown / 'plan.html'} and {shown / 'plan.md'}.")
    return status or gate(context, plan.upgrades)


def gate(context: Context, upgrades: Iterable[Upgrade]) -> int:
    """Return 1 if an upgrade has the verdict of `--fail-on` or a worse one, or else 0."""
    limit = context.settings.fail_on
    failing = VERDICTS[: VERDICTS.index(limit) + 1] if limit else ()
    return int(any(upgrade.verdict in failing for upgrade in upgrades))
