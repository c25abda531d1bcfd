from argparse import ArgumentParser, Namespace

from depbump import session, store
from depbump.commands import options
from depbump.planning import make_plan
from depbump.repo import Repo


def configure(parser: ArgumentParser) -> None:
    options.planning(parser)


def run(arguments: Namespace) -> int:
    repo = Repo(arguments.path)
    with session.opened(arguments, repo) as context:
        plan = make_plan(context, repo)
        return session.finish_plan(context, plan, store.folder(context, repo), arguments.path)
