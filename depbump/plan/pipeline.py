"""The pipeline: read, look up, research, assess, consolidate, plan."""

import contextlib
from collections import defaultdict
from functools import partial
from operator import call

from depbump.api.context import Context
from depbump.assess.analyzer_pool import AnalyzerPool
from depbump.assess.collector import EvidenceCollector
from depbump.assess.environment_assessor import EnvironmentAssessor
from depbump.assess.safe_targets import scout
from depbump.assess.upgrades import conclude
from depbump.lookup.candidate import Candidate
from depbump.lookup.lookup import Lookup
from depbump.lookup.offers import LEVELS
from depbump.plan import steps, store
from depbump.plan.check_results import keep_failures
from depbump.plan.consolidation import consolidate, highlights
from depbump.project.discovery import discover
from depbump.project.selection import Selection
from depbump.records.plan import Exposure, Plan, Upgrade
from depbump.records.project import Problem
from depbump.records.research import Research, VersionChange
from depbump.records.wording import count
from depbump.research.researcher import Researcher
from depbump.system.console import Progress
from depbump.system.process_pool import share_one_heap
from depbump.system.repo import Repo
from depbump.system.workers import Once, parallel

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
    survey = Lookup(context, selection, thorough=True)
    rows = sorted(survey.behind, key=_risk)
    library = ResearchStore(context, output, rows)
    comparer = AnalyzerPool(context, repo, inventory.projects, rows)
    with comparer.cores:
        assessor = EvidenceCollector(comparer, inventory.projects)
        judges = [
            EnvironmentAssessor(assessor, place, survey.links[place], library.read)
            for place in survey.environments
        ]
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


class ResearchStore:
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


def _research_and_assess(library: ResearchStore, judge_of: dict[Candidate, EnvironmentAssessor]) -> None:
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


def topic(row: Candidate) -> VersionChange:
    assert row.target
    return VersionChange(row.ecosystem.name, row.name, row.current, row.target)


def _risk(row: Candidate) -> tuple[bool, int, int]:
    return row.blocked, -LEVELS.index(row.level(topic(row).target)), -len(row.newer)


def _name_groups_apart(upgrades: dict[Candidate, tuple[EnvironmentAssessor, Upgrade]]) -> None:
    """Separate projects may move the same packages; each is a step of its own."""
    homes: dict[tuple[str, str], dict[tuple[EnvironmentAssessor, str], str]] = defaultdict(dict)

    def place(judge: EnvironmentAssessor, upgrade: Upgrade) -> tuple[EnvironmentAssessor, str]:
        return judge, "" if upgrade.together else upgrade.current

    for judge, upgrade in upgrades.values():
        label = f"{upgrade.group} ({upgrade.current} in {upgrade.manifest})"
        homes[upgrade.ecosystem, upgrade.group].setdefault(place(judge, upgrade), label)
    for judge, upgrade in upgrades.values():
        if len(labels := homes[upgrade.ecosystem, upgrade.group]) > 1:
            upgrade.group = labels[place(judge, upgrade)]


def _stranded(survey: Lookup) -> list[Exposure]:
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
