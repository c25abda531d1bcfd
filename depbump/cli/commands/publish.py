"""`depbump publish`: posts the last plan to GitHub."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from depbump.api import plugins
from depbump.cli import session
from depbump.cli.commands import options
from depbump.plan import store
from depbump.records.errors import DepbumpError
from depbump.system.console import say
from depbump.system.repo import Repo


def configure(parser: ArgumentParser) -> None:
    options.path(parser)
    options.folder(parser)
    place = parser.add_mutually_exclusive_group().add_argument
    place("--pr", type=int, metavar="N", help="keep one comment on this pull request")
    place("--issue", action="store_true", help="keep one tracking issue")
    place("--weekly", action="store_true", help="push the upgrades, and keep pull requests for them")
    place("--pack", type=Path, metavar="FILE", help="only save what `apply` changed, for another job")
    add = parser.add_argument
    add(
        "--changes",
        type=Path,
        metavar="FILE",
        help="with --weekly: push what --pack, here or of `upgrade`, saved",
    )
    add("--fix", action="store_true", help="also take the source files that the fixes edited")
    add("--job", action="store_true", help="write the workflow job's summary, annotations and outputs")
    add("--repo", metavar="OWNER/NAME", help="the repository (default: GITHUB_REPOSITORY)")


def run(arguments: Namespace) -> int:
    if not (arguments.pr or arguments.issue or arguments.weekly or arguments.pack or arguments.job):
        raise DepbumpError("Say where the plan goes: --pr N, --issue, --weekly or --job.")
    if arguments.changes and not arguments.weekly:
        raise DepbumpError("Only --weekly pushes changes. Add it, or leave out --changes.")
    repo = Repo(arguments.path)
    with session.opened(arguments, repo) as context:
        if not (plan := store.load(context, repo)):
            raise DepbumpError(f"{store.folder(context, repo)} holds no plan. Run `depbump plan` first.")
        if not plan.applied and store.is_stale(plan, repo):
            say("depbump: files have changed since the plan was made, so its lines may have moved")
        publisher = plugins.report("github").Publisher(context, repo, plan, arguments.repo)
        if arguments.job:
            publisher.to_job()
        if arguments.pr:
            publisher.to_pull(arguments.pr)
        elif arguments.issue:
            publisher.to_issue()
        elif arguments.pack:
            publisher.pack(arguments.pack, fix=arguments.fix)
        elif arguments.weekly:
            return int(publisher.weekly(arguments.changes, fix=arguments.fix))
        return 0
