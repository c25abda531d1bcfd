"""`depbump plan`: writes the migration plan for what is outdated."""

from argparse import ArgumentParser, Namespace

from depbump.cli import session
from depbump.cli.commands import options
from depbump.cli.planning import plan_repo
from depbump.plan import store
from depbump.system.repo import Repo


def configure(parser: ArgumentParser) -> None:
    options.planning(parser)


def run(arguments: Namespace) -> int:
    repo = Repo(arguments.path)
    with session.opened(arguments, repo) as context:
        plan = plan_repo(context, repo)
        return session.finish_plan(context, plan, store.folder(context, repo), arguments.path)
