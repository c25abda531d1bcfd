"""Writes the judgements of one environment down as the plan's upgrades."""

from msgspec.structs import asdict

from depbump.assess import safe_targets
from depbump.assess.environment_assessor import EnvironmentAssessor
from depbump.assess.verdict import worst
from depbump.lookup import groups
from depbump.lookup.advisories import affects
from depbump.lookup.candidate import Candidate
from depbump.lookup.environment import PackageVersion, member
from depbump.records.plan import Upgrade
from depbump.records.wording import join_names


def conclude(judge: EnvironmentAssessor) -> dict[Candidate, Upgrade]:
    reached, links = safe_targets.find(judge), judge.all_links()
    free = {package for package, version in reached.items() if version == judge.moving[package].target}
    # What is safe on its own goes into the safe batch, even if a harder upgrade builds on it.
    earlier = {link for link in links if link.second in free and link.first not in free}
    grouped = groups.components(judge.moving, (link for link in links if link not in earlier))
    upgrades = {row: _upgrade(judge, row, reached.get(member(row))) for row in judge.rows}
    for row, upgrade in upgrades.items():
        package = member(row)
        group = grouped.get(package, [package])
        upgrade.group = join_names([other.name for other in group])
        upgrade.together = sorted(
            {link.reason for link in links if package in link[:2] and link not in earlier}
        )
        first = sorted({link.second for link in earlier if link.first == package})
        upgrade.needs = [upgrades[other].id for needed in first for other in judge.environment.direct[needed]]
        if (
            all(upgrades[other].unused for other in judge.environment.direct[package])
            and upgrade.verdict != "safe"
        ):
            upgrade.decisions.append(
                f"Is {row.name} still needed? Nothing found imports, runs or depends on it."
            )
        if upgrade.verdict == "safe":
            _heed_group(judge, row, upgrade, group)
    return upgrades


def _upgrade(judge: EnvironmentAssessor, row: Candidate, safe_target: str | None) -> Upgrade:
    judgement, listed = judge.at_target(row), row.row()
    evidence = judgement.evidence
    upgrade = Upgrade(
        **asdict(listed), verdict=judgement.verdict, reason=judgement.reason, safe_target=safe_target
    )
    upgrade.findings = [judge.assessor.excerpted(finding) for finding in evidence.findings]
    upgrade.blockers += judgement.blockers
    upgrade.gaps, upgrade.uses, upgrade.decisions = evidence.gaps, evidence.uses, list(judgement.decisions)
    upgrade.unused = member(row) in judge.moving and evidence.unused and not judge.clients.of(row)
    upgrade.route = safe_targets.route(row, safe_target)
    _borrow_advice(judge, row, upgrade)
    reached = row.order(safe_target or row.current)
    upgrade.safe_behind = sum(row.order(release.version) <= reached for release in row.newer)
    for advisory in row.advisories:
        still = affects(advisory, row.versions, listed.target)
        (upgrade.remains if still else upgrade.fixes).append(advisory)
    if safe_target and safe_target != listed.target:
        closed = [one.id for one in upgrade.fixes if not affects(one, row.versions, safe_target)]
        if closed:
            upgrade.decisions.append(
                f"`depbump apply` takes {row.name} {safe_target}, which already fixes {join_names(closed)}."
            )
    if any(finding.kind == "module-format" and finding.effect == "breaks" for finding in upgrade.findings):
        upgrade.decisions.append(f"Change how the repo loads {row.name}, or hold it below {listed.target}?")
    return upgrade


def _borrow_advice(judge: EnvironmentAssessor, row: Candidate, upgrade: Upgrade) -> None:
    """The major that removes a name often says what to use, where later ones have forgotten it."""
    unadvised = [finding for finding in upgrade.findings if finding.effect == "breaks" and not finding.fix]
    if unadvised and len(upgrade.route) > 1:
        earlier = judge.judge(row, upgrade.route[0]).evidence.findings
        advice = {
            one.subject: one.fix
            for one in earlier
            if one.fix and one.kind.endswith(("removed", "deprecated"))
        }
        for finding in unadvised:
            finding.fix = (
                f"As of {upgrade.route[0]}: {advice[finding.subject]}" if finding.subject in advice else ""
            )


def _heed_group(
    judge: EnvironmentAssessor, row: Candidate, upgrade: Upgrade, group: list[PackageVersion]
) -> None:
    """`safe` promises that the target can be taken today, so it is given up where a partner holds it back."""
    partners = [other for package in group for other in judge.environment.direct[package] if other is not row]
    if upgrade.safe_target == upgrade.target:
        if names := [other.name for other in partners if other.name != row.name]:
            upgrade.reason += f" Take it together with {join_names(names)}."
        return
    holding = [other for other in partners if judge.at_target(other).verdict != "safe"]
    verdict = worst(judge.at_target(other).verdict for other in holding)
    who = join_names(
        other.name if other.name != row.name else f"{row.name} in {other.dependency.manifest}"
        for other in holding or partners
    )
    upgrade.reason = f"Nothing was found against it, but it moves only with {who or 'another package'}."
    upgrade.verdict = verdict if verdict in ("review", "unknown") else "blocked"
