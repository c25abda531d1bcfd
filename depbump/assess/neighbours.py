"""Adds to a move's evidence what follows from the packages and the code that are installed beside it."""

from collections.abc import Iterator
from functools import partial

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
from depbump.records.analysis import Analysis, Gap, Observation
from depbump.records.errors import DepbumpError
from depbump.records.evidence import Evidence
from depbump.records.plan import Blocker, IndirectMove
from depbump.system.workers import once, parallel


class Neighbours:
    def __init__(
        self, collector: EvidenceCollector, environment: Environment, moving: dict[PackageVersion, Candidate]
    ) -> None:
        self.collector, self.environment, self.moving = collector, environment, moving
        self.dependents = Dependents(collector.pool, collector.cache, environment)
        self.sharing = Sharing(environment)

    @once
    def absent(self, row: Candidate) -> list[AbsentCode]:
        collector = self.collector
        return absent_code(row, self.environment.projects, collector.text, collector.pool.scope(row))

    def add(self, row: Candidate, evidence: Evidence, moves: dict[str, str]) -> list[Link]:
        """Add what the other packages have against the move, and return those that must move with it.

        `moves` are the others of its group.
        """
        version, environment = evidence.version, self.environment
        evidence.dependents = [one.name for one in self.dependents.declared(row)]
        verdict = policy.decide(evidence).verdict
        if verdict != "safe" and version != row.target:
            return []  # they could change nothing
        resolution = resolve(environment, row, version)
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
        reached = {one for body in bodies for one in body.dependencies}
        upgraded = PackageVersion(row.name, evidence.version)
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
        if absent := [*(one.path for one in self.absent(row)), *(evidence.analysis or Analysis()).absent]:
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

    def prefetch(self, row: Candidate) -> None:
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
