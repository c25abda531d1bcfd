"""Sorts a plan under its reader's questions: what to take now, what is urgent, what needs me, what can wait.

Every row stands under exactly one of `done`, `batch`, `tasks` and `waits`, and every count is taken from
those lists, so the numbers of a report cannot disagree.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from depbump.records.commands import Commands
from depbump.records.plan import Exposure, Plan
from depbump.records.research import Advisory
from depbump.records.wording import count, join_names

from ..wording import joined, sentence
from . import merging
from .appendices import UNCHECKED_AT_TOP
from .grouping import grouped, unique
from .merging import Row
from .takes import Take, amount_taken, whole_first
from .tasks import find_tasks, needs_person
from .terms import STATUSES, Status, counted
from .waits import IDLE, find_waits


class Title(NamedTuple):
    """The heading of one of the reader's questions."""

    topic: str
    amount: str

    def __str__(self) -> str:
        return f"{self.topic}: {self.amount}"


class Offer(NamedTuple):
    """A step that is assessed only when its command is run."""

    title: Title
    command: str
    note: str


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
        self.done = whole_first(Take(row, row.taken) for row in self.rows if row.taken)
        self.batch = whole_first(self._safe_takes())
        self.tasks = find_tasks(plan, self.rows)
        self.waits = find_waits([row for row in self.rows if row.status in IDLE and not needs_person(row)])
        self.untested = sentence(plan.untested)
        self.threats = list(self._threats())
        self._task_of = {row: task for task in self.tasks for row in task.rows}
        self._step_of = {id: step for step in plan.steps for id in step.upgrades}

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
        warnings = [self.untested] if self.untested else []
        if names := unique([f"`{threat.name}`"] for threat in self.threats):
            lead = "Still vulnerable after the safe upgrades" if self.batch else "Still vulnerable"
            warnings.append(f"{lead}: {join_names(names, 6)}.")
        if problems := self.plan.problems:
            subjects = join_names(f"`{problem.subject}`" for problem in problems)
            warnings.append(f"The result is incomplete: {count(len(problems), 'problem')}, with {subjects}.")
        warnings += map(sentence, self.plan.unchecked[:UNCHECKED_AT_TOP])
        if rest := self.plan.unchecked[UNCHECKED_AT_TOP:]:
            warnings.append(f"The end of this report names {count(len(rest), 'more thing')} not checked.")
        return warnings

    @property
    def command(self) -> str:
        """The `upgrade` command to offer; empty if it would neither take nor try anything."""
        is_useful = self.plan.base is None and (self.batch or self._awaits_run)
        return self.commands.take_safe() if is_useful else ""

    @property
    def command_note(self) -> str:
        """What `command` does beside taking the batch."""
        if not self.batch:
            return "It runs your checks on what is in doubt, and takes what they clear."
        plain = f"`{self.commands.apply()}` takes just these, with no checks."
        return f"It runs your checks first, and also takes what they clear. {plain}"

    @property
    def batch_title(self) -> Title:
        lead = "Take now" if self.plan.base is None else "Safe to merge"
        return Title(lead, amount_taken(self.batch, "safe upgrade") or "nothing is safe without a run")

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
        return Title("Done", joined([amount_taken(self.done, "upgrade"), edited], "; "))

    @property
    def tasks_title(self) -> Title:
        rows = [row for task in self.tasks for row in task.rows]
        return Title("Needs you", joined([_counts(rows), merging.effort(rows)], "; "))

    @property
    def waits_title(self) -> Title:
        lead = "Can wait" if self.plan.base is None else "Not cleared"
        return Title(lead, _counts([row for wait in self.waits for row in wait.rows]))

    @property
    def refresh(self) -> Offer | None:
        """The refresh of the locks, where the plan offers it and has not assessed it."""
        step = next((one for one in self.plan.steps if one.kind == "refresh" and not one.upgrades), None)
        if not step:
            return None
        amount = count(sum(self.plan.indirect.values()), "indirect package")
        locks = join_names((f"`{lock}`" for lock in self.plan.indirect), 2)
        note = f"This assesses the newer releases for {locks}, and takes what your checks clear."
        return Offer(Title(step.title, amount), self.commands.refresh(), note)

    @property
    def _awaits_run(self) -> bool:
        """Whether a run of the checks would settle any of the waiting rows."""
        unknown = (row for wait in self.waits for row in wait.rows if row.status == "unknown")
        return not self.plan.untested and any(row.doubt.needs_run for row in unknown)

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
        what = "The checks that need no tests" if self.untested and said else "The project's own checks"
        outcome = f"{what} {' and '.join(said) or 'were not run'}."
        return joined([outcome, *map(sentence, caveats[:2])]) if self.rows else ""

    def next_steps(self, row: Row) -> tuple[list[str], list[str]]:
        """Return the advice and the commands for one row."""
        if task := self._task_of.get(row):
            return task.advice, task.commands
        step = self._step_of.get(row.upgrade.id)
        together = [sentence(f"It moves together with others: {why}") for why in row.upgrade.together[:1]]
        return together, list(step.commands) if step and row.status != "done" and not row.refusal else []

    def _safe_takes(self) -> Iterator[Take]:
        for row in self.rows:
            if row.status == "safe" and not row.taken:
                yield Take(row, row.upgrade.target)
            # A branch is merged whole or not at all.
            elif row.halfway and not (row.taken or row.is_on_branch):
                yield Take(row, row.halfway)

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
        moved = {one.id for take in self.done + self.batch if take.is_whole for one in take.row.members}
        yield from (exposure_threat(one) for one in self.plan.exposures if one.upgrade not in moved)


def exposure_threat(exposure: Exposure) -> Threat:
    chain = " → ".join(exposure.path[:-1]) or join_names(exposure.through)
    where = f"It is in `{exposure.file}`" + (f", through {chain}" if chain else "")
    outlook = (
        f"{where}. {exposure.remedy}" if exposure.remedy else f"{where}, and this plan has no upgrade for it."
    )
    return Threat(exposure.name, exposure.version, exposure.advisories, outlook)


def names(rows: Iterable[Row], most: int) -> str:
    return join_names((f"`{row.name}`" for row in rows), most)


def _counts(rows: list[Row], paint: Callable[[Status, str], str] = lambda _, words: words) -> str:
    numbers = Counter(row.status for row in rows)
    return ", ".join(paint(one, counted(one, numbers[one])) for one in STATUSES if numbers[one])
