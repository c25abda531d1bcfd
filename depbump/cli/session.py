"""How a command starts and ends."""

import contextlib
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from depbump.api import plugins, settings
from depbump.api.context import Context
from depbump.cli.command_formatter import CommandFormatter
from depbump.records.errors import DepbumpError
from depbump.records.findings import VERDICTS
from depbump.records.plan import Behind, Listing, Plan
from depbump.system.console import say
from depbump.system.files import Files


@contextlib.contextmanager
def opened(arguments: Namespace, config: Files | None) -> Iterator[Context]:
    context = Context(settings.load(arguments, config), config)
    try:
        yield context
    finally:
        if context.cache.written:
            context.cache.trim(context.cache.limit)


def show(context: Context, document: object) -> None:
    if context.settings.format == "sarif" and not isinstance(document, Plan):
        raise DepbumpError("DEPBUMP_FORMAT: only a plan has a SARIF form. Give another one with --format.")
    sys.stdout.write(plugins.report(context.settings.format).render(document))


def finish(context: Context, document: Listing | Behind | Plan) -> int:
    """Prints the document and its problems, and gives the exit status."""
    show(context, document)
    sys.stdout.flush()
    for problem in document.problems:
        say(f"depbump: {problem.subject}: {problem.message}")
    return max((problem.status for problem in document.problems), default=0)


def finish_plan(context: Context, plan: Plan, folder: Path, path: str) -> int:
    """`path` is the repo as the user named it."""
    for_terminal = context.settings.format == "terminal"
    printed = CommandFormatter(path, context.settings.out).plan(plan) if for_terminal else plan
    status, limit = finish(context, printed), context.settings.fail_on
    if for_terminal:
        shown = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
        say(f"The whole plan is in {shown / 'plan.md'} and {shown / 'plan.html'}.")
    failing = VERDICTS[: VERDICTS.index(limit) + 1] if limit else ()
    return status or int(any(upgrade.verdict in failing for upgrade in plan.upgrades))
