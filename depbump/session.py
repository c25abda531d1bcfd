"""How a command starts and ends."""

import contextlib
import sys
from argparse import Namespace
from collections.abc import Iterator

from depbump import plugins, settings
from depbump.console import say
from depbump.context import Context
from depbump.files import Files
from depbump.records.impact import VERDICTS
from depbump.records.plan import Behind, Listing, Plan


@contextlib.contextmanager
def opened(arguments: Namespace, config: Files | None) -> Iterator[Context]:
    context = Context(settings.load(arguments, config), config)
    yield context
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
    statuses = [problem.status for problem in document.problems]
    if isinstance(document, Plan) and (limit := context.settings.fail_on):
        failing = VERDICTS[: VERDICTS.index(limit) + 1]
        statuses += [1 for upgrade in document.upgrades if upgrade.verdict in failing]
    return max(statuses, default=0)
