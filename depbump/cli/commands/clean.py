"""`depbump clean`: lists what the repo no longer needs, and removes the dependencies that are named."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import groupby

import msgspec

from depbump.api.context import Context
from depbump.cli.commands import options
from depbump.cli.session import commands, opened
from depbump.plan.clean_up import find_clutter
from depbump.project.discovery import discover
from depbump.project.selection import Selection, matches
from depbump.records.clutter import CleanUp, Kind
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
    parser.epilog = "--remove runs the project's code and its packages' code, with your rights."
    options.path(parser)
    options.exclusions(parser)
    options.checks(parser)
    remove = "remove this dependency, if the project's checks pass without it (repeatable)"
    parser.add_argument("--remove", action="append", metavar="NAME", help=remove)
    parser.add_argument("--format", choices=["terminal", "json"])
    options.switch(parser, "--offline", "use the cache alone")
    options.switch(parser, "--allow-dirty", "change files even if they have uncommitted changes")


def run(arguments: Namespace) -> int:
    repo = Repo(arguments.path)
    with opened(arguments, repo) as context:
        selection = Selection(context.settings, discover(repo, context.settings.exclude))
        if arguments.remove:
            result, lines = _remove(context, repo, selection, arguments)
        else:
            result = find_clutter(context, repo, selection)
            lines = list(_listing(result, commands(arguments.path, context.settings)))
        if context.settings.format == "json":
            lines = [msgspec.json.format(msgspec.json.encode(result)).decode()]
    sys.stdout.write(printable("".join(f"{line}\n" for line in lines)))
    for problem in result.problems:
        say(f"depbump: {problem.subject}: {problem.message}")
    return max((problem.status for problem in result.problems), default=0)


def _remove(
    context: Context, repo: Repo, selection: Selection, arguments: Namespace
) -> tuple[CleanUp, list[str]]:
    from depbump.verify.removing import remove

    for problem in selection.inventory.problems:
        raise DepbumpError(f"{problem.subject}: {problem.message}\nNothing was changed.")
    declared = {
        (one.manifest, one.name): one for project in selection.projects for one in project.dependencies
    }
    for name in arguments.remove:
        if not any(matches(name, one) for one in declared.values()):
            raise DepbumpError(f"{name} is not a direct dependency here. `depbump deps` lists them.")
    named = [one for one in declared.values() if any(matches(name, one) for name in arguments.remove)]
    changed = remove(context, repo, selection.inventory.projects, named, allow_dirty=arguments.allow_dirty)
    names = list(dict.fromkeys(one.name for one in named))
    said = f"Removed {join_names(names, 10)}, as the checks pass without. Changed {join_names(changed, 10)}."
    return CleanUp(removed=names), [said]


def _listing(result: CleanUp, commands: Commands) -> Iterator[str]:
    for kind, found in groupby(result.found, key=lambda one: one.kind):
        yield HEADINGS[kind]
        for one in found:
            place = f"{one.file}:{one.line}" if one.line else one.file
            yield f"  {one.name} ({place}): {one.reason}"
    if removable := [one.name for one in result.found if one.kind in ("unused", "stubs")]:
        yield f"To remove one if the checks pass without it: {commands.clean(removable[0])}"
    if not result.found:
        yield "Nothing to clean up was found."
