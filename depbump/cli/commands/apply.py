from argparse import ArgumentParser, Namespace
from contextlib import nullcontext

from depbump.apply.applying import apply
from depbump.apply.journal import Journal
from depbump.apply.session import ApplySession
from depbump.cli import session
from depbump.cli.commands import options
from depbump.system.console import say
from depbump.system.repo import Repo


def configure(parser: ArgumentParser) -> None:
    for add in (
        options.path,
        options.folder,
        options.selection,
        options.targets,
        options.sources,
        options.model,
        options.output,
    ):
        add(parser)
    options.switch(parser, "--fix", "also make the edits to the code that the evidence proves")
    check = "with --ai, a shell line that a draft must pass (repeatable)"
    parser.add_argument("--check", dest="checks", action="append", metavar="CMD", help=check)
    options.switch(parser, "--dry-run", "print the diff, and change nothing")
    options.switch(parser, "--allow-dirty", "change files even if they have uncommitted changes")


def run(arguments: Namespace) -> int:
    repo = Repo(arguments.path)
    with session.opened(arguments, repo) as context:
        if arguments.dry_run and context.settings.uses_model:
            say("A dry run asks no model, so it shows only the edits that the evidence proves.")
            context.settings.ai, context.settings.model = False, None
        with nullcontext() if arguments.dry_run else Journal(context, repo).exclusively():
            job = ApplySession(context, repo.root, arguments)
            return apply(job, fix=arguments.fix, dry_run=arguments.dry_run, allow_dirty=arguments.allow_dirty)
