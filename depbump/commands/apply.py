from argparse import ArgumentParser, Namespace

from depbump import session
from depbump.changes.applying import apply
from depbump.changes.job import Job
from depbump.commands import options
from depbump.repo import Repo


def configure(parser: ArgumentParser) -> None:
    for add in (
        options.path,
        options.folder,
        options.selection,
        options.targets,
        options.sources,
        options.output,
    ):
        add(parser)
    options.switch(parser, "--fix", "also make the edits to the code that the evidence proves")
    options.switch(parser, "--dry-run", "print the diff, and change nothing")
    options.switch(parser, "--allow-dirty", "change files even if they have uncommitted changes")


def run(arguments: Namespace) -> int:
    repo = Repo(arguments.path)
    with session.opened(arguments, repo) as context:
        job = Job(context, repo.root, arguments)
        return apply(job, fix=arguments.fix, dry_run=arguments.dry_run, allow_dirty=arguments.allow_dirty)
