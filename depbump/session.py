"""How a command starts and ends."""

import contextlib
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from depbump import plugins, settings
from depbump.console import say
from depbump.context import Context
from depbump.files import Files
from depbump.records.impact import VERDICTS
from depbump.records.plan import Behind, Listing, Plan


@contextlib.contextmanager
def opened(arguments: Namespace, config: Files | None) -> Iterator[Context]:
    context = Context(settings.load(arguments, config), config)
    try:
        yield context
    finally:
        if context.cache.written:
            context.cache.trim(context.cache.limit)


def show(context: Context, document: object) -> None:
    sys.stdout.write(plugins.report(context.settings.format).render(document))


def finish(context: Context, document: Listing | Behind | Plan) -> int:
    """Prints the document and its problems, and gives the exit status."""
    show(context, document)
    sys.stdout.flush()
    for problem in document.problems:
        say(f"depbump: {problem.subject}: {problem.message}")
    return max((problem.status for problem in document.problems), default=0)


def finish_plan(context: Context, plan: Plan, folder: Path) -> int:
    status, limit = finish(context, plan), context.settings.fail_on
    if context.settings.format == "terminal":
        shown = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
        say(f"The whole plan is in {shown / 'plan.md'} and {shown / 'plan.html'}.")
    failing = VERDICTS[: VERDICTS.index(limit) + 1] if limit else ()
    return status or int(any(upgrade.verdict in failing for upgrade in plan.upgrades))
