"""Claude's passes over a plan: research, consolidation, assessment and a second look."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from depbump.ai.apply_claims import model_evidence
from depbump.ai.assessor import Assessor, SecondLook
from depbump.ai.case import Case, Note
from depbump.ai.consolidator import Consolidation
from depbump.ai.privacy import Tracked
from depbump.ai.researcher import Findings, Researcher, with_findings
from depbump.ai.runner import Runner
from depbump.ai.task import Task
from depbump.api.context import Context
from depbump.assess.environment_assessor import Assessment, EnvironmentAssessor
from depbump.lookup import groups
from depbump.lookup.candidate import Candidate
from depbump.lookup.environment import member
from depbump.plan.store import Store
from depbump.records.errors import DepbumpError
from depbump.records.plan import Consolidated, NotedChange, Plan, Upgrade
from depbump.records.project import Problem
from depbump.records.research import Research
from depbump.records.wording import join_names
from depbump.system.console import say
from depbump.system.repo import Repo
from depbump.system.workers import parallel

RISKS = "unknown", "review", "breaks", "safe"
"""Within one size of bump, the least is known of the first."""
RESEARCH_SHARE, CONSOLIDATION_SHARE = 0.35, 0.1
"""Of what is left of the budget. Research that nobody assesses is wasted, so most is kept for that."""
DRY_RUN = "Nothing was sent. Each worker's first request is in requests/ in the output folder."


def run_passes(
    context: Context,
    repo: Repo,
    output: Store,
    research: Callable[[Candidate], Research],
    assessors: dict[Candidate, EnvironmentAssessor],
) -> "Passes":
    """Add a model's evidence to the `assessors`, and return the passes for `annotate`."""
    passes = Passes(context, repo, output, research, assessors)
    passes.run()
    return passes


class Passes:
    """One run of the model over a plan's upgrades."""

    def __init__(
        self,
        context: Context,
        repo: Repo,
        output: Store,
        research: Callable[[Candidate], Research],
        assessors: dict[Candidate, EnvironmentAssessor],
    ) -> None:
        self.context, self.output, self.research, self.assessors = context, output, research, assessors
        self.runner, self.files = Runner(context, output), Tracked(repo)
        self.unaided: dict[Candidate, str] = {}
        """The upgrades that keep their result without the model, and why."""
        self.findings: dict[Candidate, Findings] = {}
        self._groups = {
            one: groups.components(one.moving, one.all_links()) for one in dict.fromkeys(assessors.values())
        }
        rows = sorted(filter(self._needs_model, assessors), key=self._risk)
        cases = [case for case in parallel(self._case, rows, 4) if case]
        self.open = [case for case in cases if case.assessment.verdict != "safe"]
        self.compatible = [case for case in cases if case.assessment.verdict == "safe" and case.bodies]
        self.consolidation = Consolidation(self.runner, self.open, assessors)

    def run(self) -> None:
        researchers, assessments = self._researchers(), self.assessments()
        tasks: list[Task[Any]] = [*researchers, *self.consolidation.tasks(), *assessments]
        estimate = self.runner.estimate(tasks)
        if self.context.settings.ai_dry_run:
            say("\n".join([*estimate, DRY_RUN]) if estimate else "Dry run: nothing would be sent.")
        else:
            self.runner.client.before_first_request = lambda: say("\n".join(estimate))
        results = self.runner.run(list(researchers), RESEARCH_SHARE, later=assessments)
        for cases, findings in zip(researchers.values(), results, strict=True):
            if findings:
                for case in cases:
                    self._add_findings(case, findings)
        self.consolidation.run(CONSOLIDATION_SHARE, later=assessments)
        self._assess()
        self.runner.report_cost()

    def annotate(self, plan: Plan, upgrades: dict[Candidate, Upgrade], consolidated: Consolidated) -> None:
        """Add to the finished plan what is not evidence: the notes found, the cost and the failures."""
        for row, findings in self.findings.items():
            self.output.write_research(with_findings(self.research(row), findings, row))
        found = {
            note.entry.text: NotedChange(entry=note.entry, version=note.version, packages=[case.row.name])
            for case in self.open
            for note in case.found_notes
        }
        consolidated.changes[:0] = found.values()
        self.consolidation.amend(consolidated)
        for row, upgrade in upgrades.items():
            upgrade.notices += self.consolidation.interactions_of(row.name)
        if not self.context.settings.ai_dry_run:
            plan.spending = list(self.runner.spending.values())
            self._report_failures(plan, upgrades)

    def _assessment(self, row: Candidate) -> Assessment:
        return self.assessors[row].at_target(row)

    def _needs_model(self, row: Candidate) -> bool:
        """Return whether a model could add anything.

        It cannot to what is blocked, what is safe on firmer ground than its version number, or what breaks
        only in ways that code can mend.
        """
        assessment = self._assessment(row)
        decision = assessment.decision
        if decision.verdict == "safe":
            return decision.basis == "compatible"
        standing = [one for one in decision.findings if one.counts]
        is_whole = not assessment.evidence.unnoted and not decision.gaps
        is_mended = standing and all(one.edits for one in standing) and is_whole
        return decision.verdict in RISKS and not is_mended and not assessment.problem

    def _risk(self, row: Candidate) -> tuple[bool, bool, int, int]:
        assessment = self._assessment(row)
        is_major = row.level(row.target or row.current) == "major"
        return (
            not row.advisories,
            not is_major,
            RISKS.index(assessment.verdict),
            -len(assessment.evidence.sites),
        )

    def _case(self, row: Candidate) -> Case | None:
        assessor = self.assessors[row]
        group = self._groups[assessor].get(member(row), [])
        partners = [assessor.moving[other] for other in group if other != member(row)]
        try:
            return Case(row, self._assessment(row), self.research(row), self.context.cache, partners)
        except DepbumpError:
            self.unaided[row] = "its archives could not be had"
            return None

    def _researchers(self) -> dict[Researcher, list[Case]]:
        """Return a researcher for each move whose notes are not whole, with the cases of that move."""
        alike = defaultdict(list)
        for case in self.open:
            row, evidence = case.row, case.evidence
            has_gap = any(gap.code == "notes" for gap in evidence.gaps)
            if evidence.unnoted or has_gap or not (evidence.is_compatible or evidence.lists_breaks):
                alike[row.ecosystem.name, row.name, row.current, row.target].append(case)
        return {
            Researcher(self.context, cases[0].row, self.research(cases[0].row)): cases
            for cases in alike.values()
        }

    def _add_findings(self, case: Case, findings: Findings) -> None:
        notes = (Note(version, entry) for version, entries in findings.releases.items() for entry in entries)
        case.add_research([note for note in notes if note.entry.kind == "breaking"])
        if all(
            (row.name, row.current, row.target) != (case.row.name, case.row.current, case.row.target)
            for row in self.findings
        ):
            self.findings[case.row] = findings

    def assessments(self) -> list[SecondLook]:
        """Return a task for each upgrade, the riskiest first, with all that is known of it by now."""
        window = self.context.settings.ai_window
        tasks: list[SecondLook] = []
        for kind, cases in (Assessor, self.open), (SecondLook, self.compatible):
            for case in cases:
                try:
                    tasks.append(kind(case, self.files, window))
                except DepbumpError:
                    self.unaided[case.row] = "the archives of a package that moves with it could not be had"
        return tasks

    def _assess(self) -> None:
        tasks = self.assessments()
        for task, opinion in zip(tasks, self.runner.run(tasks), strict=True):
            row = task.case.row
            if opinion is None:
                self.unaided[row] = self.runner.failures[task]
            elif (
                (evidence := model_evidence(task.case, opinion)).observations
                or evidence.dismissed
                or evidence.questions
            ):
                self.assessors[row].add_model_evidence(row, evidence)
            task.case.move.diff.close()

    def _report_failures(self, plan: Plan, upgrades: dict[Candidate, Upgrade]) -> None:
        for row, cause in self.unaided.items():
            upgrades[row].notices.append(f"It is judged without the model, as {cause}")
        plan.notices += _by_cause(
            "Judged without the model", ((why, row.name) for row, why in self.unaided.items())
        )
        failures = self.runner.failures.items()
        unresearched = ((why, task.row.name) for task, why in failures if isinstance(task, Researcher))
        plan.notices += _by_cause(
            "Assessed without the model's research",
            (pair for pair in unresearched if all(row.name != pair[1] for row in self.unaided)),
        )
        unread = {cause for task, cause in failures if task.stage == "consolidate"} - {*self.unaided.values()}
        plan.notices += [
            f"Some notes were consolidated without the model, as {one}." for one in sorted(unread)
        ]
        if fault := self.runner.client.fault:
            plan.problems.append(Problem("--ai", fault))


def _by_cause(opening: str, failures: Iterable[tuple[str, str]]) -> list[str]:
    """Return a sentence for each cause, from pairs of a cause and a package."""
    names = defaultdict(list)
    for cause, name in failures:
        names[cause].append(name)
    return [f"{opening}, as {cause}: {join_names(sorted(names[cause]), 8)}." for cause in sorted(names)]
