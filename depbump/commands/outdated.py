from argparse import ArgumentParser, Namespace

from depbump import session
from depbump.commands import options
from depbump.discovery import discover
from depbump.lookup.survey import Survey
from depbump.records.plan import Behind
from depbump.repo import Repo
from depbump.selection import Selection


def configure(parser: ArgumentParser) -> None:
    for add in options.path, options.output, options.selection, options.targets, options.sources:
        add(parser)


def run(arguments: Namespace) -> int:
    repo = Repo(arguments.path)
    with session.opened(arguments, repo) as context:
        inventory = discover(repo, context.settings.exclude)
        survey = Survey(context, Selection(context.settings, inventory), thorough=False)
        behind = Behind(
            dependencies=[candidate.row() for candidate in survey.behind],
            current=survey.current,
            held=survey.held,
            skipped=survey.skipped,
            notices=inventory.notices + survey.notices + sorted(context.notices),
            problems=inventory.problems + survey.problems,
        )
        return session.finish(context, behind)
