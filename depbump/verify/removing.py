"""Removes dependencies, once the project's checks have passed without them."""

import os
from pathlib import Path

from depbump.api.context import Context
from depbump.apply import git
from depbump.apply.applying import changes_in
from depbump.apply.copy import throwaway
from depbump.apply.journal import Journal
from depbump.apply.output import essence
from depbump.apply.removal import Remover
from depbump.records.errors import DepbumpError
from depbump.records.project import Dependency, Project
from depbump.system.console import say
from depbump.system.repo import Repo
from depbump.verify.starting import run_baseline
from depbump.verify.trials import CheckRunner


class StillNeeded(DepbumpError):
    """A check fails without the dependencies."""

    status = 1


def remove(
    context: Context,
    repo: Repo,
    projects: list[Project],
    dependencies: list[Dependency],
    *,
    allow_dirty: bool,
) -> list[str]:
    """Remove all of the dependencies or none, and return the files that were changed."""
    journal, remover = Journal(repo), Remover(context, projects)
    with journal.exclusively(), throwaway(repo) as copy, throwaway(repo) as trial_copy:
        group = remover.group_for(copy, dependencies)
        changes = changes_in(copy, remover.carry_out(copy, [group]))
        if not allow_dirty:
            git.require_committed(repo.root, [Path(change.path) for change in changes])
        runner = CheckRunner(trial_copy, remover, [group])
        if runner.is_tested(group):
            run_baseline(runner)
        tested = {place for check in runner.checks if not check.command.is_added for place in check.places}
        if not runner.places(group) or not runner.places(group) <= tested:
            raise DepbumpError(
                "No check of the project passes, so no removal can be tried. Name one with --check."
            )
        say("Trying without them")
        if failure := runner.attempt([group]):
            raise StillNeeded(
                f"Without them, `{failure.command}` fails:\n{essence(failure.output)}\nNothing was changed."
            )
        journal.commit(changes)
    return [os.path.relpath(change.path, repo.root) for change in changes]
