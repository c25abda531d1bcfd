"""Judges the upgrades of one environment: each alone, against its clients, and with its group."""

from collections.abc import Callable

from msgspec import Struct

from depbump.assess.collector import EvidenceCollector
from depbump.assess.dependents import Clients
from depbump.assess.transitive import forced_by
from depbump.assess.verdict import Evidence, decide, worst
from depbump.lookup import groups
from depbump.lookup.candidate import Candidate
from depbump.lookup.environment import Environment, PackageVersion, member
from depbump.lookup.fit import Link
from depbump.records.errors import DepbumpError, Unlisted
from depbump.records.findings import Verdict
from depbump.records.plan import Blocker
from depbump.records.project import Problem
from depbump.records.research import Research
from depbump.system.workers import once, parallel


class Judgement(Struct, kw_only=True):
    verdict: Verdict
    reason: str
    evidence: Evidence
    blockers: list[Blocker] = []
    needs: list[Link] = []
    """The clients that it breaks unless they move too."""
    decisions: list[str] = []
    since: str | None = None
    """The first version that a later pass found unsafe."""
    problem: Problem | None = None


class EnvironmentAssessor:
    def __init__(
        self,
        assessor: EvidenceCollector,
        environment: Environment,
        links: list[Link],
        research: Callable[[Candidate], Research],
    ) -> None:
        self.assessor, self.environment, self.research = assessor, environment, research
        self.clients = Clients(assessor.comparer, environment)
        self.rows = [candidate for candidate in environment.candidates if candidate.target]
        self.moving = {member(row): row for row in self.rows if not row.blocked or row.named}
        self.kin = list(groups.kinship(environment, list(self.moving.values())))
        self.links = links + self.kin
        self._companions = groups.components(self.moving, self.links)
        self._unread = dict(environment.unread)
        self._overruled: dict[Candidate, Judgement] = {}

    def at_target(self, row: Candidate) -> Judgement:
        return self._overruled.get(row) or self.judge(row, row.target or row.current)

    def overrule(self, row: Candidate, judgement: Judgement) -> None:
        """Puts a later pass's judgement of the target in place of the code's."""
        self._overruled[row] = judgement

    def is_safe(self, package: PackageVersion, version: str) -> bool:
        return all(self._is_safe(row, version) for row in self.environment.direct[package])

    def _is_safe(self, row: Candidate, version: str) -> bool:
        last = self.at_target(row)
        if last.since and row.order(version) >= row.order(last.since):
            return False
        return (last if version == row.target else self.judge(row, version)).verdict == "safe"

    def all_links(self) -> list[Link]:
        return self.links + [link for row in self.moving.values() for link in self.at_target(row).needs]

    @once
    def judge(self, row: Candidate, version: str) -> Judgement:
        """A failure costs this upgrade alone."""
        try:
            judgement = self._judge(row, version)
        except Exception as error:
            known = isinstance(error, DepbumpError)
            message = str(error) if known else f"depbump failed on it ({error!r}). Please report this."
            problem = None if isinstance(error, Unlisted) else Problem(f"{row.name} {version}", message, 3)
            evidence = Evidence(gaps=[f"It could not be assessed: {message}"])
            judgement = Judgement(
                verdict="unknown", reason=evidence.gaps[0], evidence=evidence, problem=problem
            )
        blockers = (row.blockers if row.blocked and version == row.target else []) + judgement.blockers
        if blockers and worst([judgement.verdict, "blocked"]) == "blocked":
            judgement.verdict, judgement.reason = "blocked", f"{version} does not fit: {blockers[0].reason}."
        return judgement

    def _judge(self, row: Candidate, version: str) -> Judgement:
        package = member(row)
        if package not in self.moving:
            return Judgement(verdict="blocked", reason="", evidence=Evidence())
        companions = self._companions[package] if version == row.target else []
        moves = {other.name: self.moving[other].target or "" for other in companions if other != package}
        forced = forced_by(self.environment, row, version)
        evidence = self.assessor.assess(row, version, self.research(row), moves, forced)
        names = [client.name for client in self.clients.of(row)]
        judgement = Judgement(verdict="unknown", reason="", evidence=Evidence())
        if version == row.target or decide(evidence, names)[0] == "safe":  # else they could change nothing
            judgement = self.hear_clients(row, version)
        evidence.gaps += judgement.evidence.gaps
        judgement.evidence = evidence
        judgement.blockers += filter(None, [groups.outruns(self.environment, row, version)])
        neighbours = {row.name, *self.environment.parents.get(row.name, ())}
        evidence.gaps += [why for other, why in self._unread.items() if other.name in neighbours]
        judgement.blockers.sort(key=lambda blocker: blocker.by)
        judgement.needs.sort()
        evidence.gaps.sort()
        judgement.verdict, judgement.reason = decide(evidence, names)
        return judgement

    def hear_clients(self, row: Candidate, version: str) -> Judgement:
        """What they alone have against it. Their comparisons are made once, whoever asks first."""
        judgement = Judgement(verdict="unknown", reason="", evidence=Evidence())
        clients = self.clients.of(row) if member(row) in self.moving else []
        parallel(lambda client: self._check_client(row, version, client, judgement), clients, limit=4)
        return judgement

    def _check_client(
        self, row: Candidate, version: str, client: PackageVersion, judgement: Judgement
    ) -> None:
        """The client must work as it is now, or else move too; and where both move, as it will be."""
        moves = client in self.moving and version == row.target
        try:
            now = self.clients.clash(row, version, client)
            moved = PackageVersion(client.name, self.moving[client].target or "") if moves else None
            then = moved and self.clients.clash(row, version, moved)
        except DepbumpError as error:
            judgement.evidence.gaps.append(f"Its client {client.name} could not be assessed: {error}")
            return
        if clash := then or now:
            effect = f"breaks {clash.client} ({clash.summary}; {clash.source})"
            if moves and not then:
                judgement.needs.append(Link(member(row), client, f"{row.name} {version} {effect}"))
            else:
                remedy = (
                    f"Take a release of {client.name} that works with {row.name} {version} in the same step."
                )
                judgement.blockers.append(Blocker(version, client.name, f"it {effect}", remedy))

    def suits(self, package: PackageVersion, version: str, versions: dict[PackageVersion, str]) -> bool:
        """Whether the clients that move to these versions work with this one."""
        row = self.moving[package]
        moved = [
            PackageVersion(client.name, versions[client])
            for client in self.clients.of(row)
            if client in versions
        ]
        try:
            return not any(self.clients.clash(row, version, client) for client in moved)
        except DepbumpError:
            return False
