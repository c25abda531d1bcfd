"""Assesses the upgrades of one environment: each against the repo, its dependents and what moves with it."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from msgspec import Struct

from depbump.assess import grounds, policy
from depbump.assess.absent_code import AbsentCode, absent_code
from depbump.assess.collector import EvidenceCollector, bare_evidence
from depbump.assess.dependents import Dependents
from depbump.lookup import groups, peers
from depbump.lookup.candidate import Candidate
from depbump.lookup.environment import Environment, PackageVersion, member
from depbump.lookup.fit import Link
from depbump.lookup.indirect import resolve
from depbump.lookup.sharing import Sharing
from depbump.project.selection import matches
from depbump.records.analysis import Analysis, Gap, Observation
from depbump.records.errors import DepbumpError, Unlisted
from depbump.records.evidence import Evidence, ModelEvidence
from depbump.records.findings import Site, Verdict
from depbump.records.plan import Blocker, IndirectMove
from depbump.records.project import Problem
from depbump.records.research import Research
from depbump.records.run import RunEvidence
from depbump.system.workers import once, parallel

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
        self.dependents = Dependents(collector.pool, collector.cache, environment)
        self.sharing = Sharing(environment)
        self.rows = [candidate for candidate in environment.candidates if candidate.target]
        self.moving = {member(row): row for row in self.rows if not row.blocked or row.named}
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
                needs = self._add_neighbours(row, evidence)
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
        evidence.gaps += filter(None, (one.gap for one in self._absent(row)))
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

    @once
    def _absent(self, row: Candidate) -> list[AbsentCode]:
        collector = self.collector
        return absent_code(row, self.environment.projects, collector.text, collector.pool.scope(row))

    def _model_evidence(self, row: Candidate, version: str) -> ModelEvidence | None:
        """Return a model's evidence for a version. It read the target, so it clears no other."""
        model = self._model[row]
        if version == row.target:
            return model
        is_before = model.since and row.order(version) < row.order(model.since)
        return None if is_before else ModelEvidence(observations=model.observations)

    def _add_neighbours(self, row: Candidate, evidence: Evidence) -> list[Link]:
        """Add what the other packages have against the move, and return those that must move with it."""
        version, environment = evidence.version, self.environment
        evidence.dependents = [one.name for one in self.dependents.declared(row)]
        verdict = policy.decide(evidence).verdict
        if verdict != "safe" and version != row.target:
            return []  # they could change nothing
        resolution = resolve(environment, row, version)
        moves = self._moves_with(row, version)
        evidence.indirect = [move for move in resolution.moves if move.name not in moves]
        if moves or any(move.old for move in resolution.moves):
            evidence.staying = sorted(set(resolution.staying) - moves.keys())
        evidence.blockers += [
            *resolution.blockers,
            *filter(None, [groups.outruns(environment, row, version)]),
        ]
        is_promising = verdict in ("safe", "unknown")  # the plan will say to take it, or to try it
        refusals, unasked = peers.unlocked_blockers(environment, row, version) if is_promising else ([], [])
        evidence.blockers += refusals
        unread = sorted({*unasked, *environment.unknown(row.name, version)})
        evidence.gaps += [Gap("requirements", why) for why in unread + resolution.unread]
        for found in parallel(lambda move: self.collector.indirect_breaks(row, move), evidence.indirect, 4):
            evidence.observations += found
        evidence.observations += self._dropped_but_reached(row, evidence)
        needs = self._check_dependents(row, evidence)
        if grounds.is_unchanged(evidence) or (evidence.accepted and grounds.may_be_unchanged(evidence)):
            evidence.dependents_in_doubt = self._dependents_in_doubt(row, evidence, needs)
        return needs

    def _dropped_but_reached(self, row: Candidate, evidence: Evidence) -> Iterator[Observation]:
        """Yield the packages that leave although the new code behind the uses imports them."""
        bodies = (evidence.analysis or Analysis()).bodies
        reached, upgraded = (
            {one for body in bodies for one in body.dependencies},
            PackageVersion(row.name, evidence.version),
        )
        for move in evidence.indirect if row.ecosystem.one_copy and row.ecosystem.loads_undeclared else ():
            if (
                not move.new
                and reached & self.dependents.modules(row, move)
                and self.dependents.imports(row, move, upgraded)
            ):
                yield _still_needed(evidence, move, upgraded)

    def _dependents_in_doubt(self, row: Candidate, evidence: Evidence, needs: list[Link]) -> list[str]:
        """Return the dependents that may reach changed code.

        Comparing is costly, so where the version number already gives a basis, all of them are returned.
        """
        is_promised = not grounds.broken_promise(evidence)
        if is_promised and evidence.dependents:
            return evidence.dependents
        if absent := [*(one.path for one in self._absent(row)), *(evidence.analysis or Analysis()).absent]:
            return absent
        users, unknown = self.sharing.users(row, evidence.version, exactly=not is_promised)
        users = self.dependents.apart_from(row, sorted({*self.dependents.declared(row), *users}))
        if is_promised or unknown:
            return unknown or [one.name for one in users]
        moving = {link.second for link in needs}
        dependents = [
            PackageVersion(one.name, self.moving[one].target or "") if one in moving else one for one in users
        ]
        reaching = partial(self.dependents.reaching_change, row, evidence.version)
        # Finding the undeclared users takes the code of every package, so it comes last.
        return reaching(dependents) or reaching(self._undeclared_users(row))

    def _undeclared_users(self, row: Candidate) -> list[PackageVersion]:
        return self.dependents.apart_from(row, self.dependents.importing(row, self.sharing.unrelated(row)))

    def prefetch_dependents(self, row: Candidate) -> None:
        """Compare the dependents with the target. It needs no notes, so it need not wait for them."""
        if row.target and member(row) in self.moving:
            self._check_dependents(row, bare_evidence(row, row.target))

    def _check_dependents(self, row: Candidate, evidence: Evidence) -> list[Link]:
        """Add what the move does to its dependents, and return those that it breaks unless they move too.

        A dependent that moves in the same plan is checked at both of its versions.
        """
        version, replaced = evidence.version, {move.name for move in evidence.indirect if move.old}
        moves = [IndirectMove(row.name, row.current, version), *evidence.indirect]
        pairs = [
            (move, one) for move in moves for one in self.dependents.of(row, move) if one.name not in replaced
        ]

        def check(pair: tuple[IndirectMove, PackageVersion]) -> Link | Blocker | Gap | Observation | None:
            move, dependent = pair
            target = (
                self.moving[dependent].target if dependent in self.moving and version == row.target else None
            )
            try:
                if not move.new:
                    is_needed = self.dependents.imports(row, move, dependent)
                    return _still_needed(evidence, move, dependent) if is_needed else None
                now = self.dependents.clash(row, version, move, dependent)
                then = target and self.dependents.clash(
                    row, version, move, PackageVersion(dependent.name, target)
                )
            except DepbumpError as error:
                return Gap("dependent", f"{dependent.name}, which may use it, could not be read: {error}")
            if not (clash := then or now):
                return None
            through = "" if move.name == row.name else f"takes {move.name} to {move.new}, which "
            effect = f"{through}breaks {clash.dependent} ({clash.summary}; {clash.source})"
            if target and not then:
                return Link(member(row), dependent, f"{row.name} {version} {effect}")
            remedy = (
                f"Take a release of {dependent.name} that works with {row.name} {version} in the same step."
            )
            return Blocker(version, dependent.name, f"it {effect}", remedy)

        outcomes = parallel(check, pairs, limit=4)
        evidence.gaps += [one for one in outcomes if isinstance(one, Gap)]
        evidence.observations += [one for one in outcomes if isinstance(one, Observation)]
        evidence.blockers += [one for one in outcomes if isinstance(one, Blocker)]
        return [one for one in outcomes if isinstance(one, Link)]

    def suits(self, package: PackageVersion, version: str, versions: dict[PackageVersion, str]) -> bool:
        """Return whether the dependents that move to these versions work with this one."""
        row = self.moving[package]
        move = IndirectMove(row.name, row.current, version)
        moved = [
            PackageVersion(one.name, versions[one])
            for one in self.dependents.declared(row)
            if one in versions
        ]
        try:
            return not any(self.dependents.clash(row, version, move, dependent) for dependent in moved)
        except DepbumpError:
            return False


def _still_needed(evidence: Evidence, move: IndirectMove, dependent: PackageVersion) -> Observation:
    """The import may stand in a part of the dependent that the repo never loads, so it is no proven break."""
    return Observation(
        rule="indirect.leaves-dependent",
        kind="peer-required",
        certainty="likely",
        subject=move.name,
        summary=f"{evidence.name} no longer brings in {move.name}, which {' '.join(dependent)} imports",
        source=" ".join(dependent),
        sites=[evidence.declaration],
        fix=f"Declare {move.name} in {evidence.declaration.path}.",
    )


Assessors = dict[Candidate, EnvironmentAssessor]
"""Each row of a plan, with the assessor of its environment."""
