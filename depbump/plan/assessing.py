"""Researches and assesses the upgrades that were looked up, and adds them to the plan."""

import contextlib
from collections.abc import Callable
from typing import Protocol

from depbump.api.context import Context
from depbump.assess import safe_targets
from depbump.assess.analyzer_pool import AnalyzerPool
from depbump.assess.assessment_cache import AssessmentCache
from depbump.assess.collector import EvidenceCollector
from depbump.assess.environment_assessor import Assessors, EnvironmentAssessor
from depbump.assess.upgrades import conclude
from depbump.lookup.candidate import Candidate
from depbump.lookup.lookup import Lookup
from depbump.lookup.offers import LEVELS
from depbump.plan import store
from depbump.plan.changed_code import quote_changes
from depbump.plan.check_results import StoredRuns
from depbump.plan.consolidation import consolidate, highlights
from depbump.plan.research_store import ResearchStore
from depbump.records.plan import Consolidated, Plan, Upgrade
from depbump.records.research import Research
from depbump.system.console import Progress
from depbump.system.repo import Repo
from depbump.system.workers import parallel

WORKERS = 12
"""Enough to keep the network busy. Each holds two archives in memory."""
ASSESSMENTS = "evidence/assessments.json"


class Passes(Protocol):
    """A model's passes, which have added their evidence to the assessors."""

    def annotate(self, plan: Plan, upgrades: dict[Candidate, Upgrade], consolidated: Consolidated) -> None:
        """Add to the finished plan what is not evidence: the cost, the failures and the notes it found."""


RunPasses = Callable[[Context, Repo, store.Store, Callable[[Candidate], Research], Assessors], Passes]


def add_upgrades(
    plan: Plan,
    lookup: Lookup,
    output: store.Store,
    runs: StoredRuns,
    earlier: Plan | None,
    run_passes: RunPasses | None,
) -> bool:
    """Add the upgrades to a plan that has only what was looked up, and write their files.

    Return whether every source answered.
    """
    context, repo, projects = lookup.context, output.repo, lookup.selection.inventory.projects
    rows = sorted(lookup.behind, key=_risk)
    research = ResearchStore(context, output, rows, earlier)
    cache = AssessmentCache(context, store.state(repo, projects), output.read_own(ASSESSMENTS))
    pool = AnalyzerPool(context, repo, projects, rows)
    with pool.processes:
        collector = EvidenceCollector(pool, projects, cache)
        environments = [
            EnvironmentAssessor(collector, environment, lookup.links[environment], research.read, runs.find)
            for environment in lookup.environments
        ]
        homes = {row: assessor for assessor in environments for row in assessor.rows}
        assessors = {row: homes[row] for row in rows}
        if earlier and earlier.fingerprint == repo.fingerprint:
            _keep_model_evidence(earlier, output, assessors)
        _research_and_assess(research, assessors)
        passes = run_passes(context, repo, output, research.read, assessors) if run_passes else None
        concluded = conclude(assessors, _copies_of_tools(lookup))
    output.write_own(ASSESSMENTS, cache.dump())
    upgrades = {row: concluded[row][0] for row in lookup.behind}
    for row, (upgrade, evidence) in concluded.items():
        upgrade.research, upgrade.highlights = research.write(row), highlights(research.read(row))
        evidence.code = quote_changes(row, upgrade, evidence, context.cache)
        upgrade.evidence = output.write_evidence(upgrade, evidence)

    researches = map(output.read_research, sorted({one.research for one in upgrades.values()}))
    consolidated = consolidate(researches, (reason for one in upgrades.values() for reason in one.together))
    failures = [problem for row in upgrades if (problem := assessors[row].at_target(row).problem)]
    plan.upgrades = list(upgrades.values())
    plan.problems += sorted(research.problems, key=str) + failures
    if passes:
        passes.annotate(plan, upgrades, consolidated)
    output.write_notes("consolidated.md", consolidated)
    return not (plan.problems or context.http.had_failure or research.researcher.gaps.may_close)


def _keep_model_evidence(earlier: Plan, output: store.Store, assessors: Assessors) -> None:
    upgrades = {(upgrade.id, upgrade.target): upgrade for upgrade in earlier.upgrades if earlier.spending}
    for row, assessor in assessors.items():
        upgrade = upgrades.get((row.row().id, row.target or ""))
        if upgrade and output.read_own(upgrade.evidence) and (model := output.read_evidence(upgrade).model):
            assessor.add_model_evidence(row, model)


def _research_and_assess(research: ResearchStore, assessors: Assessors) -> None:
    def work(row: Candidate) -> None:
        parallel(lambda start: start(row), [research.write, prefetch_dependents])
        verdict = assessors[row].at_target(row).verdict
        safe_targets.prefetch(assessors[row], row)
        progress.advance(f"{row.name}: {verdict}")

    def prefetch_dependents(row: Candidate) -> None:
        with contextlib.suppress(Exception):  # the assessment meets the same failure, and reports it
            assessors[row].neighbours.prefetch(row)

    with Progress("Researching and assessing", len(assessors)) as progress:
        parallel(work, assessors, WORKERS)


def _risk(row: Candidate) -> tuple[bool, int, int]:
    return row.blocked, -LEVELS.index(row.level(row.target or row.current)), -len(row.newer)


def _copies_of_tools(lookup: Lookup) -> list[list[Candidate]]:
    """Return, for each tool that several package managers pin, the rows of it that move."""
    moving = ([row for row in rows if row.target] for rows in lookup.tools)
    return [rows for rows in moving if len({row.project.manager for row in rows}) > 1]
