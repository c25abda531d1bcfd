"""`depbump clean`: lists what the repo no longer needs, and clears what is named."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import groupby

import msgspec

from depbump.api.context import Context
from depbump.cli.commands import options
from depbump.cli.session import commands, opened
from depbump.plan.clean_up import declared_clutter, find_clutter
from depbump.project.discovery import discover
from depbump.project.selection import Selection, matches
from depbump.records.clutter import CleanUp, Clutter, Kind
from depbump.records.commands import Commands
from depbump.records.errors import DepbumpError
from depbump.records.wording import join_names
from depbump.system.console import printable, say
from depbump.system.repo import Repo

HEADINGS: dict[Kind, str] = {
    "duplicate": "Copies that the lock could merge",
    "hold": "Holds that hold nothing",
    "override": "Overrides that change nothing",
    "stubs": "Stubs that the package now ships",
    "undeclared": "Imported, but not declared",
    "unused": "Dependencies that look unused",
}


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "--fix and --remove run the project's code and its packages' code, with your rights."
    options.path(parser)
    options.exclusions(parser)
    options.checks(parser)
    fix = "clear what is listed, if the checks pass: all, a kind, a name or KIND:NAME (repeatable)"
    parser.add_argument("--fix", action="append", metavar="WHAT", help=fix)
    remove = "remove this dependency, listed or not, if the checks pass without it (repeatable)"
    parser.add_argument("--remove", action="append", metavar="NAME", help=remove)
    parser.add_argument("--format", choices=["terminal", "json"])
    options.switch(parser, "--offline", "use the cache alone")
    options.switch(parser, "--allow-dirty", "change files even if they have uncommitted changes")


def run(arguments: Namespace) -> int:
    repo = Repo(arguments.path)
    with opened(arguments, repo) as context:
        selection = Selection(context.settings, discover(repo, context.settings.exclude, runtimes=True))
        if arguments.fix or arguments.remove:
            result = _clear(context, repo, selection, arguments)
            lines = list(_outcome(result))
        else:
            result = find_clutter(context, repo, selection)
            lines = list(_listing(result, commands(arguments.path, context.settings)))
        if context.settings.format == "json":
            lines = [msgspec.json.format(msgspec.json.encode(result)).decode()]
    sys.stdout.write(printable("".join(f"{line}\n" for line in lines)))
    for problem in result.problems:
        say(f"depbump: {problem.subject}: {problem.message}")
    return max((problem.status for problem in result.problems), default=0)


def _clear(context: Context, repo: Repo, selection: Selection, arguments: Namespace) -> CleanUp:
    from depbump.verify.cleaning import clear

    if problems := selection.inventory.problems:
        raise DepbumpError(f"{problems[0].subject}: {problems[0].message}\nNothing was changed.")
    named = [one for name in arguments.remove or [] for one in _declarations(selection, name)]
    listed = find_clutter(context, repo, selection) if arguments.fix else CleanUp()
    named += [one for request in arguments.fix or [] for one in _requested(listed.found, request)]
    chosen = list({one.task: one for one in named}.values())
    result = clear(context, repo, selection.inventory.projects, chosen, allow_dirty=arguments.allow_dirty)
    result.found, result.problems = listed.found, listed.problems + result.problems
    return result


def _declarations(selection: Selection, name: str) -> list[Clutter]:
    declared = (one for project in selection.projects for one in project.dependencies)
    if found := [declared_clutter("unused", one, "It was named.") for one in declared if matches(name, one)]:
        return found
    raise DepbumpError(f"{name} is not a direct dependency here. `depbump deps` lists them.")


def _requested(found: list[Clutter], request: str) -> list[Clutter]:
    wanted = request.lower()
    chosen = [
        one
        for one in found
        if wanted in ("all", one.kind, one.name.lower(), f"{one.kind}:{one.name.lower()}")
    ]
    if not chosen and wanted not in ("all", *HEADINGS):
        kinds = join_names(HEADINGS, len(HEADINGS))
        raise DepbumpError(f"`depbump clean` lists no {request}. Name an entry, or one of the kinds {kinds}.")
    return chosen


def _outcome(result: CleanUp) -> Iterator[str]:
    yield from (f"Done: {one.task}" for one in result.fixed)
    yield from (f"Also changed by the package manager: {one}" for one in result.side_effects)
    yield f"Changed {join_names(result.changed, 10)}." if result.changed else "Nothing was changed."


def _listing(result: CleanUp, commands: Commands) -> Iterator[str]:
    for kind, found in groupby(result.found, key=lambda one: one.kind):
        yield HEADINGS[kind]
        for one in found:
            place = f"{one.file}:{one.line}" if one.line else one.file
            yield f"  {one.name} ({place}): {one.reason}"
    if result.found:
        yield f"To clear these, as far as your checks pass: {commands.clean('all')}"
        yield f"Or name a kind or an entry, as in: {commands.clean(result.found[0].name)}"
    else:
        yield "Nothing to clean up was found."
