from argparse import ArgumentParser, Namespace

from depbump.api import plugins
from depbump.cli.commands import options
from depbump.system.console import printable
from depbump.system.repo import Repo


def configure(parser: ArgumentParser) -> None:
    options.path(parser)
    add = parser.add_argument
    add("--action", metavar="OWNER/REPO@REF", help="the Action's address (default: where depbump came from)")
    add("--report-only", action="store_true", help="keep a tracking issue each week, and change nothing")
    add("--force", action="store_true", help="replace workflows that exist; the config is never replaced")


def run(arguments: Namespace) -> int:
    lines = plugins.report("starter").write(
        Repo(arguments.path), arguments.action, report_only=arguments.report_only, force=arguments.force
    )
    for line in lines:
        print(printable(line))
    return 0
