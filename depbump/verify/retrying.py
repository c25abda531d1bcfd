"""Finds the further edits with which a group that failed is worth another trial."""

from collections import Counter
from collections.abc import Callable

from msgspec.structs import replace

from depbump.apply.choice import Group
from depbump.apply.copy import Copy, Failed
from depbump.apply.edits import by_path, fit_together
from depbump.apply.formatting import format_fixes, formatted_in_place
from depbump.system.console import say
from depbump.system.repo import Repo
from depbump.verify.suggestions import suggested
from depbump.verify.trials import CheckRunner, Failure

MOST_ROUNDS = 4
"""For one group. One error may hide the next, and each round is a trial."""


class Retrier:
    """Amends the edits of a group that failed, for at most `MOST_ROUNDS` trials."""

    def __init__(self, runner: CheckRunner, repo: Repo) -> None:
        self.runner, self.repo = runner, repo
        self._rounds: Counter[str] = Counter()

    def mended(
        self, group: Group, failure: Failure, others: list[Group], spare: Callable[[], Copy]
    ) -> Group | None:
        """Return the group with better fixes that fit the others', or None. `spare` is for formatting."""
        self._rounds[group.title] += 1
        if self._rounds[group.title] > MOST_ROUNDS:
            return None
        if paths := misformatted(group, failure):
            better = self._restyled(group, failure, paths)
        else:
            better = self._with_suggestions(group, failure, others, spare)
        is_new = better.fixes != group.fixes
        fits = is_new and fit_together(self.repo, [edit for one in (*others, better) for edit in one.fixes])
        return better if fits else None

    def _restyled(self, group: Group, failure: Failure, paths: list[str]) -> Group:
        """Format where the new versions are installed, as a formatter's plug-ins may need those."""
        say(f"{group.title}: formatting its edits")
        try:
            self.runner.set_up([group], failure.check.places if failure.check else [])
        except Failed:
            return group
        fixes = formatted_in_place(self.runner.mover, self.runner.copy, group, paths)
        return replace(group, fixes=fixes, unformatted=group.edits)

    def _with_suggestions(
        self, group: Group, failure: Failure, others: list[Group], spare: Callable[[], Copy]
    ) -> Group:
        new = set(suggested(failure.diagnostics, failure.code, self.repo)) - set(group.edits)
        if not new or not fit_together(self.repo, [*group.edits, *new]):
            return group
        say(f"{group.title}: making the edits that `{failure.command}` suggests")
        fixes, likely = sorted({*group.edits, *new}), sorted({*group.likely, *new})
        better = replace(group, fixes=fixes, likely=likely, unformatted=[])
        spare().reset()
        format_fixes(self.runner.mover, spare(), [better], beside=others)
        return better


def misformatted(group: Group, failure: Failure) -> list[str]:
    """Return the files that the group edits, and whose layout is now all that the check objects to."""
    is_format = failure.check and failure.check.command.role == "format"
    if not is_format and not all(one.is_layout for one in failure.diagnostics):
        return []
    frames = [frame for one in failure.diagnostics for frame in one.frames[:1]]
    return sorted(
        {site.path for site in failure.code.own_sites(frames, failure.folder)} & by_path(group.fixes).keys()
    )
