"""`depbump verify`: runs the project's checks on the upgrades, in a throwaway copy."""

from argparse import ArgumentParser, Namespace

from depbump.apply.session import ApplySession
from depbump.cli import session
from depbump.cli.commands import options
from depbump.cli.outcome import finish
from depbump.cli.planning import plan_repo
from depbump.system.repo import Repo
from depbump.verify.command import verify


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "This runs the project's code and its packages' code, with your rights."
    options.choosing(parser)
    options.checks(parser)
    options.switch(parser, "--fix", "try the upgrades with the edits that `apply --fix` would make")
    options.switch(parser, "--if-configured", "do nothing unless checks are configured")


def run(arguments: Namespace) -> int:
    repo = Repo(arguments.path)
    with session.opened(arguments, repo) as context:
        if arguments.if_configured and not context.settings.checks:
            print("No checks are configured, so nothing was run.")
            return 0
        applying = ApplySession(context, repo.root, arguments, plan_repo)
        return finish(applying, verify(applying, fix=arguments.fix), arguments.path)
