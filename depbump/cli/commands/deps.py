"""`depbump deps`: lists the direct dependencies."""

from argparse import ArgumentParser, Namespace

from depbump.api import plugins
from depbump.cli import session
from depbump.cli.commands import options
from depbump.project.discovery import discover
from depbump.project.selection import Selection
from depbump.records.plan import Listing
from depbump.records.project import Skipped
from depbump.system.repo import Repo


def configure(parser: ArgumentParser) -> None:
    for add in options.path, options.output, options.selection:
        add(parser)


def run(arguments: Namespace) -> int:
    repo = Repo(arguments.path)
    with session.opened(arguments, repo) as context:
        inventory = discover(repo, context.settings.exclude, runtimes=True)
        selection = Selection(context.settings, inventory)
        listing = Listing(notices=inventory.notices, problems=inventory.problems)
        for project in selection.projects:
            listing.skipped += project.skipped
            for dependency in filter(selection.wants, project.dependencies):
                if selection.ignores(dependency):
                    listing.skipped.append(Skipped(dependency.name, dependency.manifest, "ignored"))
                elif plugins.ecosystem(dependency.ecosystem).is_interpreter:
                    listing.runtimes.append(dependency)
                else:
                    listing.dependencies.append(dependency)
        return session.finish(context, listing)
