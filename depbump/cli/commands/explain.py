"""`depbump explain`: prints all that the stored plan knows of one upgrade."""

import sys
from argparse import ArgumentParser, Namespace

from msgspec.structs import replace

from depbump.api import plugins
from depbump.cli import session, stored_plan
from depbump.cli.commands import options
from depbump.plan import store
from depbump.system.console import say
from depbump.system.repo import Repo


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the package; * is a wildcard")
    for add in options.path, options.folder, options.output:
        add(parser)
    options.switch(parser, "--all-notes", "also print the features and fixes of the release notes")


def run(arguments: Namespace) -> int:
    repo = Repo(arguments.path)
    with session.opened(arguments, repo) as context:
        commands = session.commands(arguments.path, context.settings)
        plan, upgrades = stored_plan.find(context, repo, arguments.name, commands)
        beside = session.report_context(context, arguments.path)
        part = replace(session.with_commands(plan, beside.commands), upgrades=upgrades)
        if context.settings.format in ("terminal", "markdown"):
            report = plugins.report(context.settings.format)
            sys.stdout.write(report.render_in_full(part, beside, all_notes=bool(arguments.all_notes)))
        else:
            told = [
                {"upgrade": one, "evidence": beside.evidence(one), "research": beside.research(one)}
                for one in upgrades
            ]
            session.show(context, {"schema": plan.schema, "upgrades": told})
        sys.stdout.flush()
        if store.is_stale(plan, repo):
            say(f"Files have changed since this plan was made. Run `{commands.repeating(plan).plan()}`.")
        return 0
