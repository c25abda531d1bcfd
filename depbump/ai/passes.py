"""Claude's three passes over the upgrades that the evidence left open."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from string import ascii_uppercase

from depbump.ai.agent import room
from depbump.ai.apply_claims import model_evidence
from depbump.ai.assess import Assessor, Case, overview
from depbump.ai.consolidate import Consolidation
from depbump.ai.privacy import Tracked
from depbump.ai.research import Findings, Researcher, with_findings
from depbump.ai.runner import Runner
from depbump.api.context import Context
from depbump.assess.environment_assessor import EnvironmentAssessor
from depbump.lookup import groups
from depbump.lookup.candidate import Candidate
from depbump.lookup.environment import member
from depbump.plan.store import Store
from depbump.records.errors import DepbumpError
from depbump.records.plan import Consolidated, Plan, Upgrade
from depbump.records.project import Problem
from depbump.records.research import Research
from depbump.records.wording import join_names
from depbump.system.console import say
from depbump.system.repo import Repo

RISKS = "unknown", "review", "breaks"
"""Within one size of bump, the least is known of the first."""
LARGEST_GROUP = 8


class Passes:
    def __init__(
        self,
        context: Context,
        repo: Repo,
        output: Store,
        research: Callable[[Candidate], Research],
        judges: dict[Candidate, EnvironmentAssessor],
    ) -> None:
        self.context, self.output, self.research, self.judges = context, output, research, judges
        self.crew, self.files = Runner(context, output), Tracked(repo)
        self.open = sorted(filter(self._is_open, judges), key=self._risk)
        self.findings: dict[Candidate, Findings] = {}
        self.unaided: dict[Candidate, str] = {}
        """The upgrades that keep their no-model result, and why."""

    def run(self) -> None:
        researches = self._research()
        self.consolidation = Consolidation(self.crew, researches, self.judges)
        self.consolidation.run()
        self._assess()

    def _is_open(self, row: Candidate) -> bool:
        """Settled are the safe, the blocked, and the breaks that code fully knows how to mend."""
        judgement = self.judges[row].at_target(row)
        standing = [one for one in judgement.decision.findings if one.counts]
        is_whole = not judgement.evidence.unnoted and not judgement.decision.gaps
        is_mended = standing and all(one.edits for one in standing) and is_whole
        return judgement.verdict in RISKS and not is_mended and not judgement.problem

    def _risk(self, row: Candidate) -> tuple[bool, bool, int, int]:
        judgement = self.judges[row].at_target(row)
        is_major = row.level(row.target or row.current) == "major"
        return (
            not row.advisories,
            not is_major,
            RISKS.index(judgement.verdict),
            -len(judgement.evidence.sites),
        )

    def _research(self) -> dict[Candidate, Research]:
        """One researcher serves all the projects that make the same move."""
        alike = defaultdict(list)
        for row in self.open:
            alike[row.ecosystem.name, row.name, row.current, row.target].append(row)
        tasks = {task: rows for rows in alike.values() if (task := self._researcher(rows))}
        results, researches = self.crew.run(list(tasks)), {}
        for (task, rows), findings in zip(tasks.items(), results, strict=True):
            if findings is None and not self.context.settings.ai_dry_run:
                self.unaided |= dict.fromkeys(rows, self.crew.failures[task])
                continue
            self.findings |= dict.fromkeys(rows, findings or Findings())
            if findings:
                self.output.write_research(with_findings(self.research(rows[0]), findings, rows[0]))
            researches[rows[0]] = self.research(rows[0])
        return researches

    def _researcher(self, rows: list[Candidate]) -> Researcher | None:
        try:
            return Researcher(self.context, rows[0], self.research(rows[0]))
        except DepbumpError:
            self.unaided |= dict.fromkeys(rows, "its archives could not be had")
            return None

    def _groups(self) -> Iterable[list[Candidate]]:
        homes = {
            judge: groups.components(judge.moving, judge.all_links()) for judge in {*self.judges.values()}
        }
        found = defaultdict(list)
        for row in self.open:
            if row in self.findings:
                judge = self.judges[row]
                found[judge, homes[judge][member(row)][0]].append(row)
        for rows in found.values():
            yield from (rows[start : start + LARGEST_GROUP] for start in range(0, len(rows), LARGEST_GROUP))

    def _assessor(self, rows: list[Candidate]) -> Assessor:
        cases = [
            Case(
                letter,
                row,
                self.judges[row].at_target(row),
                self.research(row),
                self.consolidation.standing(row),
            )
            for letter, row in zip(ascii_uppercase, rows, strict=False)
        ]
        background = [overview(self.files, rows), *self._interactions(row.name for row in rows)]
        return Assessor(cases, self.files, background, room(self.context.settings.ai_window))

    def _interactions(self, names: Iterable[str]) -> list[str]:
        ours = set(names)
        return [sentence for sentence, pair in self.consolidation.interactions.items() if pair & ours]

    def _assess(self) -> None:
        tasks = list(map(self._assessor, self._groups()))
        for task, opinion in zip(tasks, self.crew.run(tasks), strict=True):
            for case in task.cases.values():
                if opinion is None:
                    self.unaided[case.row] = self.crew.failures[task]
                else:
                    judge, covered = self.judges[case.row], self.findings[case.row].covered
                    judge.add_model_evidence(case.row, model_evidence(case, opinion, covered, self.files))

    def annotate(self, plan: Plan, upgrades: dict[Candidate, Upgrade], consolidated: Consolidated) -> None:
        self.consolidation.amend(consolidated)
        for row, upgrade in upgrades.items():
            upgrade.notices += self._interactions([row.name])
        if self.context.settings.ai_dry_run:
            say("\n".join(self.crew.estimate()))
            return
        plan.spending = list(self.crew.spending.values())
        causes = defaultdict(list)
        for row, cause in self.unaided.items():
            upgrades[row].notices.append(f"It is judged without the model, as {cause}")
            causes[cause].append(row.name)
        plan.notices += [
            f"Judged without the model, as {cause}: {join_names(sorted(names), 8)}."
            for cause, names in sorted(causes.items())
        ]
        unread = {cause for task, cause in self.crew.failures.items() if task.stage == "consolidate"}
        plan.notices += [
            f"Some notes were consolidated without the model, as {one}." for one in sorted(unread)
        ]
        if fault := self.crew.client.fault:
            plan.problems.append(Problem("--ai", fault))


def run_passes(
    context: Context,
    repo: Repo,
    output: Store,
    research: Callable[[Candidate], Research],
    assessors: dict[Candidate, EnvironmentAssessor],
) -> Passes:
    """Run the passes, and return them for `annotate`."""
    passes = Passes(context, repo, output, research, assessors)
    passes.run()
    return passes
