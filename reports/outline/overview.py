"""Sorts a plan under its reader's questions: what to take now, what is urgent, what needs me, what can wait.

Every row stands under exactly one of `done`, `batch`, `tasks` and `waits`, and every count is taken from
those lists, so the numbers of a report cannot disagree.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from depbump.records.commands import Commands
from depbump.records.findings import Basis
from depbump.records.plan import Exposure, Plan, Step
from depbump.records.research import Advisory
from depbump.records.wording import count, join_names

from ..wording import joined, sentence
from . import details, merging
from .grouping import grouped, unique
from .merging import Row
from .terms import BASES, STATUSES, Status, counted

BLOCKERS = 2
_IDLE = "unknown", "blocked", "waiting"


class Title(NamedTuple):
    """The heading of one of the reader's questions."""

    topic: str
    amount: str

    def __str__(self) -> str:
        return f"{self.topic}: {self.amount}"


class Take(NamedTuple):
    """A row, and the version that is safe or was applied."""

    row: Row
    version: str

    @property
    def is_whole(self) -> bool:
        return self.version == self.row.upgrade.target

    @property
    def basis(self) -> Basis | None:
        upgrade = self.row.upgrade
        if self.is_whole:
            return upgrade.basis
        return upgrade.safe_basis if self.version == upgrade.safe_target else None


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


class Wait(NamedTuple):
    """Rows that cannot be taken yet, all for one cause."""

    status: Status
    cause: str
    remedy: str
    rows: list[Row]

    @property
    def amount(self) -> str:
        return counted(self.status, len(self.rows))


class Threat(NamedTuple):
    """Known vulnerabilities of one package that the safe upgrades leave open."""

    name: str
    version: str
    advisories: list[Advisory]
    outlook: str

    @property
    def lead(self) -> str:
        return f"`{self.name}` {self.version} has"

    def sentence(self, name: Callable[[Advisory], str]) -> str:
        return f"{self.lead} {join_names(map(name, self.advisories))}. {self.outlook}"


class Overview:
    """One plan, sorted."""

    def __init__(self, plan: Plan, commands: Commands) -> None:
        self.plan, self.commands = plan, commands.repeating(plan)
        self.rows = merging.rows(plan.upgrades, plan)
        self.numbers = Counter(row.status for row in self.rows)
        self.done = _whole_first(Take(row, row.taken) for row in self.rows if row.taken)
        self.batch = _whole_first(
            Take(row, version)
            for row in self.rows
            if not row.taken and (version := row.upgrade.target if row.status == "safe" else row.halfway)
        )
        self.tasks = _tasks(plan, self.rows)
        self.waits = _waits([row for row in self.rows if row.status in _IDLE and not _needs_person(row)])
        self.threats = list(self._threats())

    def headline(self, paint: Callable[[Status, str], str] = lambda _, words: words) -> str:
        if self.rows:
            return f"{count(len(self.rows), 'upgrade')}: {_counts(self.rows, paint)}"
        if self.plan.problems:
            return "No upgrades found, but the result is incomplete"
        if not self.plan.inputs:
            return "No manifest was found"
        if self.plan.base:
            return "This branch upgrades no direct dependency"
        return "Nothing to upgrade" if self.plan.current or not self.plan.skipped else "Nothing was looked up"

    @property
    def warnings(self) -> list[str]:
        """What stands at the very top: vulnerabilities that stay open, and what was not checked."""
        warnings = [sentence(self.plan.untested)] if self.plan.untested else []
        if names := unique([f"`{threat.name}`"] for threat in self.threats):
            lead = "Still vulnerable after the safe upgrades" if self.batch else "Still vulnerable"
            warnings.append(f"{lead}: {join_names(names, 6)}.")
        if problems := self.plan.problems:
            subjects = join_names(f"`{problem.subject}`" for problem in problems)
            warnings.append(f"The result is incomplete: {count(len(problems), 'problem')}, with {subjects}.")
        return warnings + [sentence(source) for source in self.plan.unchecked]

    @property
    def command(self) -> str:
        """The one command that takes the batch; empty if there is nothing to take."""
        return self.commands.take_safe() if self.batch and self.plan.base is None else ""

    @property
    def batch_title(self) -> Title:
        lead = "Take now" if self.plan.base is None else "Safe to merge"
        return Title(lead, _amount(self.batch, "safe upgrade"))

    @property
    def batch_notes(self) -> list[str]:
        """What to know before taking the batch."""
        notes = []
        if mended := [take.row for take in self.batch if take.row.fixed_safely]:
            number = len({known.id for row in mended for known in row.fixed_safely})
            known = count(number, "known vulnerability", "known vulnerabilities")
            notes.append(f"This fixes {known}, in {names(mended, 4)}.")
        needy = [take.row for take in self.batch if take.is_whole and take.row.upgrade.needs_runtime]
        if needs := grouped(needy, lambda row: row.upgrade.needs_runtime):
            listed = "; ".join(f"{same[0].upgrade.needs_runtime} for {names(same, 2)}" for same in needs)
            notes.append(f"The project does not say what it runs on. Check that yours fits: {listed}.")
        return notes + unique(step.decisions for step in self.plan.steps if step.verdict == "safe")

    @property
    def done_title(self) -> Title:
        lines = {(edit.path, edit.line) for edit in self.plan.edits_made}
        edited = f"{count(len(lines), 'line')} of code edited" if lines else ""
        return Title("Done", joined([_amount(self.done, "upgrade"), edited], "; "))

    @property
    def tasks_title(self) -> Title:
        rows = [row for task in self.tasks for row in task.rows]
        return Title("Needs you", joined([_counts(rows), merging.effort(rows)], "; "))

    @property
    def waits_title(self) -> Title:
        lead = "Can wait" if self.plan.base is None else "Not cleared"
        return Title(lead, _counts([row for wait in self.waits for row in wait.rows]))

    @property
    def run_command(self) -> str:
        """The command that runs the checks, if a run would settle any of the waiting rows."""
        unknown = (row for wait in self.waits for row in wait.rows if row.status == "unknown")
        is_useful = self.plan.base is None and any(row.doubt.needs_run for row in unknown)
        return self.commands.try_all() if is_useful else ""

    @property
    def checks(self) -> str:
        """Whether the project's own checks were run, and what they said."""
        results = Counter(row.upgrade.check.passed for row in self.rows if row.upgrade.check)
        said = [
            f"{word} with {count(results[passed], 'upgrade')}"
            for passed, word in ((True, "passed"), (False, "failed"))
            if results[passed]
        ]
        caveats = unique(row.upgrade.check.caveats for row in self.rows if row.upgrade.check)
        outcome = f"The project's own checks {' and '.join(said) or 'were not run'}."
        return joined([outcome, *map(sentence, caveats[:2])]) if self.rows else ""

    def next_steps(self, row: Row) -> tuple[list[str], list[str]]:
        """Return the advice and the commands for one row."""
        task = next((task for task in self.tasks if row in task.rows), None)
        steps = [step for step in self.plan.steps if row.upgrade.id in step.upgrades]
        if task:
            return task.advice, task.commands
        together = [sentence(f"It moves together with others: {why}") for why in row.upgrade.together[:1]]
        return together, [] if row.status == "done" else unique(step.commands for step in steps)

    def _threats(self) -> Iterator[Threat]:
        for task in self.tasks:
            for row in task.rows:
                if advisories := row.fixed_with_work:
                    outlook = f"Step {task.number} takes {row.upgrade.target}, which has the fix."
                    yield Threat(row.name, row.upgrade.current, advisories, outlook)
        for row in self.rows:
            if advisories := row.upgrade.remains:
                yield Threat(
                    row.name, row.upgrade.current, advisories, f"{row.upgrade.target} has no fix for that."
                )
        yield from map(exposure_threat, self.plan.exposures)


def exposure_threat(exposure: Exposure) -> Threat:
    through = f", through {join_names(exposure.through)}" if exposure.through else ""
    outlook = f"It is in `{exposure.file}`{through}, and this plan has no upgrade for it."
    return Threat(exposure.name, exposure.version, exposure.advisories, outlook)


def names(rows: Iterable[Row], most: int) -> str:
    return join_names((f"`{row.name}`" for row in rows), most)


def by_basis(takes: list[Take]) -> list[list[Take]]:
    """Group the takes by whether they are whole, and by basis."""
    return grouped(takes, lambda take: (take.is_whole, take.basis))


def basis_title(same: list[Take]) -> str:
    """Return the heading of one group of `by_basis`, such as "3 part of the way, unchanged"."""
    way = "" if same[0].is_whole else "part of the way"
    return f"{len(same)} {joined([way, same[0].basis], ', ') or 'taken'}"


def _whole_first(takes: Iterable[Take]) -> list[Take]:
    return sorted(takes, key=lambda take: (not take.is_whole, list(BASES).index(take.basis)))


def _amount(takes: list[Take], noun: str) -> str:
    whole = sum(take.is_whole for take in takes)
    if not whole:
        return f"the safe part of {count(len(takes), 'upgrade')}"
    partial = f"the safe part of {len(takes) - whole} more" if whole < len(takes) else ""
    return joined([count(whole, noun), partial], ", and ")


def _counts(rows: list[Row], paint: Callable[[Status, str], str] = lambda _, words: words) -> str:
    numbers = Counter(row.status for row in rows)
    return ", ".join(paint(one, counted(one, numbers[one])) for one in STATUSES if numbers[one])


def _needs_person(row: Row) -> bool:
    """An upgrade that alone closes a vulnerability cannot wait, whatever its verdict."""
    return row.status in ("breaks", "review") or bool(row.fixed_with_work)


def _tasks(plan: Plan, rows: list[Row]) -> list[Task]:
    """Return one task for each set of rows that move together, the most pressing first."""
    row_of = {member.id: row for row in rows for member in row.members}
    order = list(STATUSES).index
    found: dict[Row, Task] = {}
    for step in plan.steps:
        members = unique([[row_of[id] for id in step.upgrades if id in row_of]])
        busy = [row for row in members if _needs_person(row)]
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
        key=lambda task: (not any(row.fixed_with_work for row in task.rows), order(task.status)),
    )
    shared = [row for row in rows if row.place]
    return [
        task._replace(number=number, namesakes=_namesakes(task.rows + task.partners, shared))
        for number, task in enumerate(tasks, 1)
    ]


def _namesakes(members: list[Row], rows: list[Row]) -> list[Row]:
    packages = {(row.upgrade.ecosystem, row.name) for row in members}
    return [row for row in rows if (row.upgrade.ecosystem, row.name) in packages and row not in members]


def _waits(rows: list[Row]) -> list[Wait]:
    """Return one `Wait` for each cause. All but the commonest blockers count as one cause."""
    blocking = Counter(row.blockers[0].by for row in rows if row.status == "blocked" and row.blockers)
    named = {by for by, _ in blocking.most_common(BLOCKERS if len(blocking) > BLOCKERS + 1 else None)}
    waits = [
        Wait(same[0].status, _cause(same[0], named), _remedy(same), same)
        for same in grouped(rows, lambda row: (row.status, _cause(row, named)))
    ]
    return sorted(waits, key=lambda wait: (_IDLE.index(wait.status), -len(wait.rows)))


def _remedy(same: list[Row]) -> str:
    """Return what would settle these rows; where that differs, what would settle the first."""
    first = same[0]
    if first.status == "unknown":
        return first.doubt.remedy
    if not first.blockers:
        return ""
    remedies = {row.blockers[0].remedy for row in same if row.blockers}
    return joined([f"For `{first.name}`:" if len(remedies) > 1 else "", sentence(first.blockers[0].remedy)])


def _cause(row: Row, named_blockers: set[str]) -> str:
    if row.status == "unknown":
        return row.doubt.cause
    if row.status == "waiting":
        return "can only move together with an upgrade that is not safe yet"
    if row.refusal:
        return "the package manager could not lock it"
    if row.blockers and row.blockers[0].by in named_blockers:
        return f"held back by `{row.blockers[0].by}`"
    return "held back by something else in the project"
