"""The numbered steps that need a person."""

from collections.abc import Sequence
from typing import NamedTuple

from depbump.records.plan import Plan, Step
from depbump.records.wording import join_names

from ..wording import joined, sentence
from . import details, merging
from .grouping import unique
from .merging import Row
from .terms import STATUSES, Status


class Task(NamedTuple):
    """Rows that need a person, and that move together."""

    number: int
    rows: list[Row]
    partners: list[Row]
    """The rows that move with them, and stand under another question."""
    steps: list[Step]
    """One for each project that takes it."""
    namesakes: Sequence[Row] = ()
    """The other rows of the same packages."""

    @property
    def status(self) -> Status:
        return self.rows[0].status

    @property
    def title(self) -> str:
        first, *others = self.rows
        return f"{first.move} with {join_names((row.label for row in others), 2)}" if others else first.move

    @property
    def is_urgent(self) -> bool:
        return any(row.fixed_with_work for row in self.rows)

    @property
    def effort(self) -> str:
        return merging.effort(self.rows)

    @property
    def facts(self) -> str:
        """The work in it, and for a single row how far that is safe."""
        return joined(
            [self.effort or self.status, "" if self.rows[1:] else details.halfway(self.rows[0])], "; "
        )

    @property
    def commands(self) -> list[str]:
        return unique(step.commands for step in self.steps)

    @property
    def advice(self) -> list[str]:
        """What to know or decide before running the commands."""
        decisions = unique(step.decisions for step in self.steps)
        if self.partners or self.rows[1:]:
            moves = join_names((f"`{row.label}`" for row in self.partners), 6)
            lead = f"It moves together with {moves}" if moves else "These move together"
            why = unique(step.why_together for step in self.steps)
            decisions.append(sentence(joined([lead, *why[:1]], ": ")))
        if self.namesakes and self.commands:
            others = join_names(f"`{row.label}`" for row in self.namesakes)
            decisions.append(f"The command takes a package in every project, so it also moves {others}.")
        return decisions


def needs_person(row: Row) -> bool:
    """An upgrade that alone closes a vulnerability cannot wait, whatever its verdict."""
    return row.status in ("breaks", "review") or bool(row.fixed_with_work)


def find_tasks(plan: Plan, rows: list[Row]) -> list[Task]:
    """Return one task for each set of rows that move together, the most pressing first."""
    row_of = {member.id: row for row in rows for member in row.members}
    order = list(STATUSES).index
    found: dict[Row, Task] = {}
    for step in plan.steps:
        members = unique([[row_of[id] for id in step.upgrades if id in row_of]])
        busy = [row for row in members if needs_person(row)]
        # A row that several projects share is told once, in the first task that has it.
        known = next((found[row] for row in busy if row in found), None)
        task = known or Task(0, [], [], [])
        task.rows.extend(row for row in busy if row not in found)
        task.rows.sort(key=lambda row: order(row.status))
        task.partners.extend(row for row in members if row not in busy and row not in task.partners)
        task.steps.append(step)
        found.update({row: task for row in busy if row not in found})
    tasks = sorted(
        {id(task): task for task in found.values()}.values(),
        key=lambda task: (not task.is_urgent, order(task.status)),
    )
    shared = [row for row in rows if row.place]
    return [
        task._replace(number=number, namesakes=_namesakes(task.rows + task.partners, shared))
        for number, task in enumerate(tasks, 1)
    ]


def _namesakes(members: list[Row], rows: list[Row]) -> list[Row]:
    packages = {(row.upgrade.ecosystem, row.name) for row in members}
    return [row for row in rows if (row.upgrade.ecosystem, row.name) in packages and row not in members]
