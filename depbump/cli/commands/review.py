from argparse import ArgumentParser, Namespace

from depbump.cli import session
from depbump.cli.commands import options
from depbump.plan import store
from depbump.plan.branch import Branch
from depbump.plan.pipeline import make_plan
from depbump.project.discovery import discover
from depbump.system import git
from depbump.system.repo import Repo


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--base", required=True, metavar="REF", help="the branch that this one merges into")
    options.planning(parser)


def run(arguments: Namespace) -> int:
    repo = Repo(arguments.path)
    base = git.Commit(repo, git.fork_point(repo, arguments.base))
    with session.opened(arguments, base) as context:
        exclude = context.settings.exclude
        branch = Branch(context.settings, discover(base, exclude), discover(repo, exclude), repo)
        plan = make_plan(context, repo, branch, arguments.base)
        return session.finish_plan(context, plan, store.folder(context, repo), arguments.path)
