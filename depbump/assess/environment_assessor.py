"""Assesses the upgrades of one environment: each against the repo, its dependents and what moves with it."""

from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from depbump.assess import policy
from depbump.assess.collector import EvidenceCollector, bare_evidence
from depbump.assess.neighbours import Neighbours
from depbump.lookup import groups
from depbump.lookup.candidate import Candidate
from depbump.lookup.environment import Environment, PackageVersion, member
from depbump.lookup.fit import Link
from depbump.project.selection import matches
from depbump.records.analysis import Gap
from depbump.records.errors import DepbumpError, Unlisted
from depbump.records.evidence import Evidence, ModelEvidence
from depbump.records.findings import Site, Verdict
from depbump.records.project import Problem
from depbump.records.research import Research
from depbump.records.run import RunEvidence
from depbump.system.workers import once

FindRun = Callable[[str, str, list[Site]], RunEvidence | None]
"""From an `Upgrade.id`, a version and the package's uses, to the run of the checks that still holds."""


class Assessment(Struct):
    evidence: Evidence
    decision: policy.Decision
    needs: list[Link] = []
    """The dependents that it breaks unless they move too."""
    problem: Problem | None = None

    @property
    def verdict(self) -> Verdict:
        return self.decision.verdict


class EnvironmentAssessor:
    def __init__(
        self,
        collector: EvidenceCollector,
        environment: Environment,
        links: list[Link],
        research: Callable[[Candidate], Research],
        find_run: FindRun,
    ) -> None:
        self.collector, self.environment = collector, environment
        self.research, self.find_run = research, find_run
        self.rows = [candidate for candidate in environment.candidates if candidate.target]
        self.moving = {member(row): row for row in self.rows if not row.blocked or row.named}
        self.neighbours = Neighbours(collector, environment, self.moving)
        self.coupled = list(groups.coupled_packages(environment, list(self.moving.values())))
        self.links = links + self.coupled
        self._companions = groups.components(self.moving, self.links)
        self._model: dict[Candidate, ModelEvidence] = {}

    def at_target(self, row: Candidate) -> Assessment:
        return self.assess(row, row.target or row.current)

    def add_model_evidence(self, row: Candidate, evidence: ModelEvidence) -> None:
        """Add a model's checked claims on the row's target. Later assessments take them into account."""
        self._model[row] = evidence

    def assess(self, row: Candidate, version: str) -> Assessment:
        """Return the evidence on one version, and its verdict. A failure costs this upgrade alone."""
        return self._assess(row, version, row in self._model)

    def is_safe(self, package: PackageVersion, version: str) -> bool:
        """Return whether it is safe in each workspace. Those where the target is not are asked first."""
        rows = self.environment.direct[package]
        rows = sorted(rows, key=lambda row: bool(row.target) and self.at_target(row).verdict == "safe")
        return all(self.assess(row, version).verdict == "safe" for row in rows)

    def all_links(self) -> list[Link]:
        return self.links + [link for row in self.moving.values() for link in self.at_target(row).needs]

    def runs_of(self, row: Candidate, versions: Iterable[str], evidence: Evidence) -> Iterator[RunEvidence]:
        """Yield the stored runs of these versions. `evidence` gives the package's uses."""
        analysis, upgrade_id = evidence.analysis, row.row().id
        sites = [*evidence.sites, *analysis.runs, *analysis.configures] if analysis else []
        return filter(None, (self.find_run(upgrade_id, version, sites) for version in versions))

    @once
    def _assess(self, row: Candidate, version: str, has_model: bool) -> Assessment:
        evidence, needs, problem = bare_evidence(row, version), [], None
        try:
            if member(row) in self.moving:
                evidence = self._collect(row, version)
                evidence.model = self._model_evidence(row, version) if has_model else None
                needs = self.neighbours.add(row, evidence, self._moves_with(row, version))
        except Exception as error:
            is_known = isinstance(error, DepbumpError)
            message = str(error) if is_known else f"depbump failed on it ({error!r}). Please report this."
            problem = None if isinstance(error, Unlisted) else Problem(f"{row.name} {version}", message, 3)
            evidence.gaps.append(Gap("failure", f"It could not be assessed: {message}"))
        if row.blocked and version == row.target:
            evidence.blockers = row.blockers + evidence.blockers
        return Assessment(evidence, policy.decide(evidence), needs, problem)

    def _moves_with(self, row: Candidate, version: str) -> dict[str, str]:
        companions = self._companions[member(row)] if version == row.target else []
        return {other.name: self.moving[other].target or "" for other in companions if other != member(row)}

    def _collect(self, row: Candidate, version: str) -> Evidence:
        """Return the evidence on a version. Short of the target, a quick comparison mostly does.

        That leaves all uses in doubt once one has changed, which is too coarse where a run, an acceptance or
        a note bears on single uses.
        """
        evidence = self._gather(row, version, verdict_only=version != row.target)
        if version != row.target and (evidence.run or evidence.accepted or evidence.entries):
            return self._gather(row, version, verdict_only=False)
        return evidence

    def _gather(self, row: Candidate, version: str, *, verdict_only: bool) -> Evidence:
        moves = self._moves_with(row, version)
        evidence = self.collector.collect(row, version, self.research(row), moves, verdict_only=verdict_only)
        if version == row.target:
            evidence.observations += row.observations
            evidence.gaps += row.gaps
        evidence.gaps += filter(None, (one.gap for one in self.neighbours.absent(row)))
        accepts = self.collector.context.settings.accept
        evidence.accepted = {
            one.finding: one.reason
            for one in accepts
            if not one.expired and matches(one.name, row.dependency)
        }
        # What fails at one version is taken to fail at the later ones, until a run of those passes.
        earlier = (one for one in row.offers if row.order(one) < row.order(version))
        runs = self.runs_of(row, [version, *earlier], evidence)
        evidence.run = next(
            (run for run in runs if run.check.version == version or not run.check.passed), None
        )
        return evidence

    def _model_evidence(self, row: Candidate, version: str) -> ModelEvidence | None:
        """Return a model's evidence for a version. It read the target, so it clears no other."""
        model = self._model[row]
        if version == row.target:
            return model
        is_before = model.since and row.order(version) < row.order(model.since)
        return None if is_before else ModelEvidence(observations=model.observations)


Assessors = dict[Candidate, EnvironmentAssessor]
"""Each row of a plan, with the assessor of its environment."""
