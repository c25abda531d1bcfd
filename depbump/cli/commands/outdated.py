"""`depbump outdated`: lists the dependencies that have newer releases."""

from argparse import ArgumentParser, Namespace

from depbump.cli import session
from depbump.cli.commands import options
from depbump.lookup.lookup import Lookup
from depbump.project.discovery import discover
from depbump.project.selection import Selection
from depbump.records.plan import Behind
from depbump.system.repo import Repo


def configure(parser: ArgumentParser) -> None:
    for add in options.path, options.output, options.selection, options.targets, options.sources:
        add(parser)


def run(arguments: Namespace) -> int:
    repo = Repo(arguments.path)
    with session.opened(arguments, repo) as context:
        inventory = discover(repo, context.settings.exclude, runtimes=True)
        lookup = Lookup(context, Selection(context.settings, inventory), thorough=False)
        behind = Behind(
            dependencies=[candidate.row() for candidate in lookup.behind],
            current=lookup.current,
            held=lookup.held,
            skipped=lookup.skipped,
            notices=inventory.notices + lookup.notices + sorted(context.notices),
            problems=inventory.problems + lookup.problems,
        )
        return session.finish(context, behind)
