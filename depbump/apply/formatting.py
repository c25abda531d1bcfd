"""Runs the project's formatters on what the fixes edit, and makes the result part of the fixes."""

import contextlib
from collections.abc import Iterable

from msgspec.structs import replace

from depbump.api import plugins
from depbump.api.editing import Formatter
from depbump.apply.choice import Group
from depbump.apply.copy import Copy
from depbump.apply.edits import by_path, differences, fit_together
from depbump.apply.moving import Mover
from depbump.apply.output import label
from depbump.records.errors import DepbumpError
from depbump.system.console import say

TIMEOUT = 300


def format_fixes(mover: Mover, copy: Copy, groups: list[Group]) -> None:
    """Replace each group's fixes with their formatted form. The copy is left as it was.

    A formatter gets only the files that it leaves alone before the edits, so nothing else is restyled.
    """
    repo = copy.original_repo
    for group in (group for group in groups if group.fixes):
        project, paths = mover.home(group.upgrades[0]), list(by_path(group.fixes))
        formatters = plugins.host(project).editor(repo).formatters(project, str(repo.root))
        settled = [(one, _left_alone(copy, one, paths)) for one in formatters]
        if not any(files for _, files in settled):
            continue
        copy.edit(group.fixes)
        with contextlib.suppress(DepbumpError):  # the checks will tell whether the edits need it
            for formatter, files in settled:
                _run(copy, formatter, files)
            fixes = [
                edit for path in paths for edit in differences(path, repo.text(path), copy.repo.text(path))
            ]
            if fit_together(
                repo, [*fixes, *(edit for one in groups if one is not group for edit in one.fixes)]
            ):
                group.unformatted, group.fixes = group.fixes, fixes
        copy.reset()


def _left_alone(copy: Copy, formatter: Formatter, paths: Iterable[str]) -> list[str]:
    before = {path: copy.repo.read(path) for path in paths if path.endswith(formatter.suffixes)}
    try:
        _run(copy, formatter, list(before))
        return [path for path, data in before.items() if copy.repo.read(path) == data]
    except DepbumpError:
        say(f"`{label(formatter.command)}` cannot be run, so the edits are not formatted with it.")
        return []
    finally:
        copy.reset()


def _run(copy: Copy, formatter: Formatter, paths: list[str]) -> None:
    if paths:
        argv = [*formatter.command.argv, *(str(copy.root / path) for path in paths)]
        copy.run(replace(formatter.command, argv=argv), TIMEOUT)
