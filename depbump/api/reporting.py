"""What a report may read beside the plan."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Protocol, TypeVar

from depbump.api import plugins
from depbump.records.commands import Commands
from depbump.records.errors import Unreadable
from depbump.records.evidence import Evidence
from depbump.records.plan import Upgrade
from depbump.records.research import Research
from depbump.system.repo import Repo

T = TypeVar("T")


class OutputFolder(Protocol):
    def read_research(self, name: str) -> Research: ...

    def read_evidence(self, upgrade: Upgrade) -> Evidence: ...


class ReportContext:
    """The repo, and the files that a plan names. Where one is missing or damaged, a report says less."""

    def __init__(
        self, repo: Repo | None = None, output: OutputFolder | None = None, commands: Commands | None = None
    ) -> None:
        self._repo, self._output = repo, output
        self._files: dict[tuple[str, str], Any] = {}
        self.commands = commands or Commands()
        top, self.prefix = _place_in_checkout(repo.root) if repo else ("", "")
        self.name = f"{top}/{self.prefix}".rstrip("/")
        """What a person calls the planned folder, such as `shop` or `shop/web`."""

    def research(self, upgrade: Upgrade) -> Research | None:
        output = self._output
        return self._once("research", upgrade.research, output.read_research) if output else None

    def evidence(self, upgrade: Upgrade) -> Evidence | None:
        output = self._output
        return (
            self._once("evidence", upgrade.evidence, lambda _: output.read_evidence(upgrade))
            if output
            else None
        )

    def lines(self, path: str) -> list[str]:
        """Return the lines of a file of the repo."""
        repo = self._repo
        return (self._once("repo", path, lambda _: repo.text(path).split("\n")) if repo else None) or []

    def _once(self, kind: str, name: str, read: Callable[[str], T]) -> T | None:
        if (kind, name) not in self._files:
            try:
                self._files[kind, name] = read(name) if name else None
            except Unreadable:
                self._files[kind, name] = None
        found: T | None = self._files[kind, name]
        return found


@cache
def has_checks(ecosystem: str) -> bool:
    """Return whether `verify` can try an upgrade of this ecosystem. It cannot run an action or an image."""
    return any(row.name == ecosystem and row.has("checks") for row in plugins.ecosystems())


def _place_in_checkout(root: Path) -> tuple[str, str]:
    """Return the name of the checkout's top folder, and the path from there to `root`, as in `web/`."""
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    return top.name, "".join(f"{part}/" for part in root.relative_to(top).parts)


PLAN_ONLY = ReportContext()
