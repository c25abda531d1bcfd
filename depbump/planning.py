"""The pipeline: read, look up, research, assess, consolidate, plan."""

import contextlib
from collections import defaultdict
from functools import partial
from operator import call

from depbump import steps, store
from depbump.changes.results import keep_failures
from depbump.console import Progress
from depbump.consolidation import consolidate, highlights
from depbump.context import Context
from depbump.cores import share_one_heap
from depbump.discovery import discover
from depbump.impact.assessor import Assessor
from depbump.impact.comparing import Comparer
from depbump.impact.judge import Judge
from depbump.impact.reach import scout
from depbump.impact.upgrades import conclude
from depbump.lookup.candidate import Candidate
from depbump.lookup.offers import LEVELS
from depbump.lookup.survey import Survey
from depbump.records.plan import Exposure, Plan, Upgrade
from depbump.records.project import Problem
from depbump.records.research import Research, Topic
from depbump.repo import Repo
from depbump.research.researcher import Researcher
from depbump.selection import Selection
from depbump.wording import count
from depbump.workers import Once, parallel

WORKERS = 12
"""Enough to keep the network busy. Each holds two archives in memory."""


def make_plan(
    context: Context, repo: Repo, selection: Selection | None = None, base: str | None = None
) -> Plan:
    """Plans the selection, by default what the settings select, and writes the output folder."""
    share_one_heap()
    output = store.Store(context, repo)
    selection = selection or Selection(context.settings, discover(repo, context.settings.exclude))
    inventory = selection.inventory
    survey = Survey(context, selection, thorough=True)
    rows = sorted(survey.behind, key=_risk)
    library = Library(context, output, rows)
    comparer = Comparer(context, repo, inventory.projects, rows)
    with comparer.cores:
        assessor = Assessor(comparer, inventory.projects)
        judges = [Judge(assessor, place, survey.links[place], library.read) for place in survey.environments]
        judge_of = {row: judge for judge in judges for row in judge.rows}
        _research_and_assess(library, {row: judge_of[row] for row in rows})
        passes = None
        if context.settings.uses_model:
            from depbump.ai.passes import Passes

            passes = Passes(context, repo, output, library.read, {row: judge_of[row] for row in rows})
            passes.run()
        concluded = {row: upgrade for part in parallel(conclude, judges, 4) for row, upgrade in part.items()}
    for row, upgrade in concluded.items():
        upgrade.research, upgrade.highlights = library.write(row), highlights(library.read(row))
    upgrades = [concluded[row] for row in survey.behind]
    _name_groups_apart({row: (judge_of[row], concluded[row]) for row in survey.behind})

    together = (reason for upgrade in upgrades for reason in upgrade.together)
    consolidated = consolidate(
        map(output.read_research, sorted({one.research for one in upgrades})), together
    )

    failures = [problem for row in survey.behind if (problem := judge_of[row].at_target(row).problem)]
    plan = Plan(
        base=base,
        upgrades=upgrades,
        current=survey.current,
        floating=sum(candidate.dependency.current is None for candidate in survey.candidates),
        held=survey.held,
        exposures=_stranded(survey) + survey.exposures,
        skipped=survey.skipped,
        notices=inventory.notices + survey.notices + sorted(context.notices),
        problems=inventory.problems + survey.problems + sorted(library.problems, key=str) + failures,
        inputs=store.inputs(repo, inventory.projects),
        fingerprint=repo.fingerprint,
    )
    if passes:
        passes.annotate(plan, concluded, consolidated)
    output.write_notes("consolidated.md", consolidated)
    keep_failures(context, repo, plan)
    steps.arrange(plan, repo, inventory.projects)
    output.write_plan(plan)
    output.record(finished=True)
    return plan


class Library:
    """The research of a run. A worker writes its files and hands back a path; readers start from there."""

    def __init__(self, context: Context, output: store.Store, rows: list[Candidate]) -> None:
        self.researcher, self.output = Researcher(context), output
        self.researcher.expect(list(dict.fromkeys(map(topic, rows))))
        self.problems: list[Problem] = []
        self._once = Once()

    def write(self, row: Candidate) -> str:
        return self._once(topic(row), lambda: self._research(row))

    def read(self, row: Candidate) -> Research:
        return self.output.read_research(self.write(row))

    def _research(self, row: Candidate) -> str:
        subject, state = topic(row), "done"
        try:
            research = self.researcher.research(subject, row.registry)
        except Exception as error:  # it costs this upgrade alone
            state, gap = "failed", f"The research failed ({error!r}). Please report this."
            self.problems.append(Problem(row.name, gap, 3))
            research = Research(
                ecosystem=subject.ecosystem,
                name=row.name,
                current=row.current,
                target=subject.target,
                gaps=[gap],
            )
        research.advisories = row.advisories
        path = self.output.write_research(research)
        line = f"{count(len(research.releases), 'release')} with notes, {len(research.missing)} without"
        self.output.workers[path.removesuffix(".md")] = {"state": state, "result": line}
        return path


def _research_and_assess(library: Library, judge_of: dict[Candidate, Judge]) -> None:
    def work(row: Candidate) -> None:
        library.write(row)
        verdict = judge_of[row].at_target(row).verdict
        scout(judge_of[row], row)
        progress.advance(f"{row.name}: {verdict}")

    def hear_clients(row: Candidate) -> None:
        """They are judged without the notes, so the other processes have work while this one researches."""
        with contextlib.suppress(Exception):  # the row's own worker meets the same failure, and reports it
            judge_of[row].hear_clients(row, topic(row).target)

    teams = partial(parallel, work, judge_of, WORKERS), partial(parallel, hear_clients, judge_of, 2)
    with Progress("Researching and assessing", len(judge_of)) as progress:
        parallel(call, teams)


def topic(row: Candidate) -> Topic:
    assert row.target
    return Topic(row.ecosystem.name, row.name, row.current, row.target)


def _risk(row: Candidate) -> tuple[bool, int, int]:
    return row.blocked, -LEVELS.index(row.level(topic(row).target)), -len(row.newer)


def _name_groups_apart(upgrades: dict[Candidate, tuple[Judge, Upgrade]]) -> None:
    """Separate projects may move the same packages; each is a step of its own."""
    homes: dict[tuple[str, str], dict[tuple[Judge, str], str]] = defaultdict(dict)

    def place(judge: Judge, upgrade: Upgrade) -> tuple[Judge, str]:
        return judge, "" if upgrade.together else upgrade.current

    for judge, upgrade in upgrades.values():
        label = f"{upgrade.group} ({upgrade.current} in {upgrade.manifest})"
        homes[upgrade.ecosystem, upgrade.group].setdefault(place(judge, upgrade), label)
    for judge, upgrade in upgrades.values():
        if len(labels := homes[upgrade.ecosystem, upgrade.group]) > 1:
            upgrade.group = labels[place(judge, upgrade)]


def _stranded(survey: Survey) -> list[Exposure]:
    """Vulnerable direct dependencies that the plan has no upgrade for."""
    return [
        Exposure(
            ecosystem=row.ecosystem.name,
            name=row.name,
            version=row.current,
            file=row.dependency.manifest,
            through=[],
            advisories=row.advisories,
        )
        for row in survey.candidates
        if row.advisories and not row.target
    ]
