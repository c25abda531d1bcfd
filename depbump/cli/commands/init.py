"""`depbump init`: writes the config and the workflows."""

from argparse import ArgumentParser, Namespace

from depbump.api import plugins, settings
from depbump.cli.commands import options
from depbump.project.discovery import discover
from depbump.system.console import printable
from depbump.system.repo import Repo
from depbump.verify.detection import detected_checks


def configure(parser: ArgumentParser) -> None:
    options.path(parser)
    add = parser.add_argument
    add("--action", metavar="OWNER/REPO@REF", help="the Action's address (default: where depbump came from)")
    add("--report-only", action="store_true", help="keep a tracking issue each week, and change nothing")
    add("--verify-reviews", action="store_true", help="also run the checks on a bot's pull requests")
    add("--enterprise-server", action="store_true", help="write workflows for a GitHub Enterprise Server")
    add("--force", action="store_true", help="replace workflows that exist; the config is never replaced")


def run(arguments: Namespace) -> int:
    repo, starter = Repo(arguments.path), plugins.report("starter")
    wishes = starter.Wishes(*(getattr(arguments, name) for name in starter.Wishes._fields))
    projects = discover(repo, settings.load(arguments, repo).exclude).projects
    for line in starter.write(repo, wishes, projects, detected_checks(repo, projects)):
        print(printable(line))
    return 0
