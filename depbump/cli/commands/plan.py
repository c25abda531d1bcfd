"""`depbump plan`: writes the migration plan for what is outdated."""

from argparse import ArgumentParser, Namespace

from depbump.cli import session
from depbump.cli.commands import options
from depbump.plan import store
from depbump.plan.pipeline import make_plan
from depbump.system.repo import Repo


def configure(parser: ArgumentParser) -> None:
    options.planning(parser)


def run(arguments: Namespace) -> int:
    repo = Repo(arguments.path)
    with session.opened(arguments, repo) as context:
        plan = make_plan(context, repo)
        return session.finish_plan(context, plan, store.folder(context, repo), arguments.path)
