"""Runs the migration tools in the throwaway copy, and turns what they change into edits."""

import posixpath

from depbump.api.codemods import Codemod, codemods_for
from depbump.api.editing import Command
from depbump.apply.choice import Group
from depbump.apply.copy import Copy
from depbump.apply.edits import differences
from depbump.apply.moving import Mover
from depbump.records.errors import DepbumpError
from depbump.records.plan import Upgrade
from depbump.system.console import say

TIMEOUT = 900
FILES_A_RUN = 200
"""How many paths go on one command line."""


def runnable(upgrades: list[Upgrade]) -> list[tuple[Upgrade, Codemod]]:
    """Return the tools that can run unattended for the upgrades that are not safe as they are."""
    wanting = [one for one in upgrades if one.verdict != "safe" and not one.blocked]
    return [(one, tool) for one in wanting for tool in codemods_for(one) if tool.suffixes]


def run_codemods(mover: Mover, copy: Copy, groups: list[Group]) -> None:
    """Set each group's `fixes` to the edits of its tools. The copy is left as it was.

    Only changes to the project's own source files are taken, and nothing of a tool that fails.
    """
    repo = copy.original_repo
    for group in groups:
        if tools := runnable(group.upgrades):
            try:
                paths = {
                    path
                    for upgrade, tool in tools
                    for path in _run(copy, tool, upgrade, mover.home(upgrade).root)
                }
                texts = ((path, repo.text(path), copy.repo.text(path)) for path in sorted(paths))
                group.fixes = [
                    edit for path, old, new in texts if old != new for edit in differences(path, old, new)
                ]
            except DepbumpError as error:
                say(f"{group.title}: the migration tool's edits are left out. {error}")
            copy.reset()


def _run(copy: Copy, tool: Codemod, upgrade: Upgrade, root: str) -> list[str]:
    """Run a tool on a project's folder or script, and return the files that it may have changed."""
    repo, words = copy.original_repo, tool.words(upgrade)
    files = [
        name
        for name in repo.names
        if name.endswith(tool.suffixes) and f"{name}/".startswith(posixpath.join(root, ""))
    ]
    folder = posixpath.dirname(root) if root in repo else root
    paths = [str(copy.root / name) for name in files]
    batches = [paths[start : start + FILES_A_RUN] for start in range(0, len(paths), FILES_A_RUN)]
    say(f"Running `{' '.join(words)}` for {upgrade.name}.")
    for batch in [[]] if tool.takes_folder else batches:
        copy.run(Command(argv=[*words, *batch], folder=folder), TIMEOUT)
    return files
