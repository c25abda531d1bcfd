"""Writes the assessments of one environment down as the plan's upgrades."""

import re

from msgspec.structs import asdict, replace

from depbump.assess import group_names, policy, safe_targets
from depbump.assess.environment_assessor import Assessors, EnvironmentAssessor
from depbump.lookup import groups
from depbump.lookup.advisories import affects
from depbump.lookup.candidate import Candidate
from depbump.lookup.environment import member
from depbump.records.errors import DepbumpError
from depbump.records.evidence import Evidence
from depbump.records.findings import Finding, Site, Verdict
from depbump.records.plan import Upgrade
from depbump.records.research import Entry, Research
from depbump.records.wording import join_names
from depbump.system.secrets import shown
from depbump.system.workers import parallel

LONGEST_EXCERPT = 200


def conclude(assessors: Assessors, tools: list[list[Candidate]]) -> dict[Candidate, tuple[Upgrade, Evidence]]:
    """Return each row's upgrade, with the evidence that its verdict was drawn from.

    Each of `tools` lists the rows, in different environments, that are copies of one tool.
    """
    reached = safe_targets.find_all(assessors, tools)
    copies = {row: rows for rows in tools for row in rows}

    def conclude_environment(assessor: EnvironmentAssessor) -> dict[Candidate, tuple[Upgrade, Evidence]]:
        links, direct = assessor.all_links(), assessor.environment.direct
        free = {member(row) for row in assessor.rows if reached[row] == row.target}
        # What is safe on its own goes into the safe batch, even if a harder upgrade builds on it.
        earlier = {link for link in links if link.second in free and link.first not in free}
        grouped = groups.components(assessor.moving, (link for link in links if link not in earlier))
        concluded = {}
        for row in assessor.rows:
            package, assessment = member(row), assessor.at_target(row)
            group, evidence = grouped.get(package, [package]), assessment.evidence
            if assessment.verdict == "safe" and reached[row] != row.target:
                partners = [other for one in group for other in direct[one]] + copies.get(row, [])
                evidence = replace(evidence, held_by=_holding_back(row, partners, assessors))
            upgrade = _upgrade(assessor, row, evidence, reached[row])
            upgrade.group = join_names([other.name for other in group])
            upgrade.together = sorted(
                {link.reason for link in links if package in link[:2] and link not in earlier}
            )
            first = sorted({link.second for link in earlier if link.first == package})
            upgrade.needs = [other.row().id for needed in first for other in direct[needed]]
            concluded[row] = upgrade, evidence
        return concluded

    parts = parallel(conclude_environment, dict.fromkeys(assessors.values()), limit=4)
    concluded = {row: pair for part in parts for row, pair in part.items()}
    upgrades = {row: concluded[row][0] for row in sorted(concluded, key=lambda row: row.dependency.manifest)}
    group_names.name_apart(upgrades, assessors)
    for rows in tools:
        group_names.join(rows, upgrades)
    return concluded


def _holding_back(row: Candidate, partners: list[Candidate], assessors: Assessors) -> dict[str, Verdict]:
    """Return the partners that keep a safe target from being taken today, with their verdicts."""
    verdicts: dict[str, Verdict] = {}
    for other in partners:
        if other is not row and other in assessors:
            name = f"{row.name} in {other.dependency.manifest}" if other.name == row.name else other.name
            verdicts[name] = assessors[other].at_target(other).verdict
    holding: dict[str, Verdict] = {name: verdict for name, verdict in verdicts.items() if verdict != "safe"}
    return holding or dict.fromkeys(verdicts or ["another package"], "blocked")


def _upgrade(
    assessor: EnvironmentAssessor, row: Candidate, evidence: Evidence, safe_target: str | None
) -> Upgrade:
    assessment = assessor.at_target(row)
    decision = assessment.decision if evidence is assessment.evidence else policy.decide(evidence)
    upgrade = Upgrade(
        **asdict(row.row()),
        verdict=decision.verdict,
        reason=decision.reason,
        basis=decision.basis,
        cause=decision.cause,
        safe_target=safe_target,
        findings=[_with_code(assessor, finding) for finding in decision.findings],
        entries=decision.entries,
        gaps=[gap.text for gap in decision.gaps],
        indirect=evidence.indirect,
        uses=len(evidence.sites),
        unused=not row.dependency.is_indirect
        and _looks_unused(evidence, decision)
        and not _is_optional(assessor, row),
        route=safe_targets.route(row, safe_target),
    )
    upgrade.blockers += [blocker for blocker in evidence.blockers if blocker not in upgrade.blockers]
    upgrade.pins = row.pins(row.target, safe_target, *upgrade.route)
    halfway = assessor.assess(row, safe_target) if safe_target else None
    upgrade.safe_basis = halfway.decision.basis if halfway else None
    run = evidence.run or (halfway.evidence.run if halfway else None)
    upgrade.check = run.check if run else None
    reached = row.order(safe_target or row.current)
    upgrade.safe_behind = sum(row.order(release.version) <= reached for release in row.newer)
    for advisory in row.advisories:
        still = affects(advisory, row.versions, upgrade.target)
        (upgrade.remains if still else upgrade.fixes).append(advisory)
    if safe_target:
        upgrade.safe_fixes = [one.id for one in upgrade.fixes if not affects(one, row.versions, safe_target)]
    upgrade.decisions = _decisions(upgrade, evidence)
    _borrow_advice(assessor, row, upgrade)
    _point_to_reading(assessor, row, upgrade)
    return upgrade


def _looks_unused(evidence: Evidence, decision: policy.Decision) -> bool:
    """What was not analysed is never unused. This is a remark to the owner, and no ground for a verdict."""
    analysis = evidence.analysis
    if not analysis or evidence.is_stubs or evidence.dependents or decision.gaps:
        return False
    applies = any(entry.status == "applies" for entry in decision.entries)
    return not (analysis.uses or analysis.runs or analysis.configures or analysis.observations or applies)


def _is_optional(assessor: EnvironmentAssessor, row: Candidate) -> bool:
    """Return whether another dependency may load it for an extra, as psycopg does psycopg-binary."""
    environment = assessor.environment
    try:
        return any(row.name in environment.registry.optional(*other) for other in environment.direct)
    except DepbumpError:
        return True


def _decisions(upgrade: Upgrade, evidence: Evidence) -> list[str]:
    decisions = [
        f"A model asks: {question}" for question in (evidence.model.questions if evidence.model else [])
    ]
    if any(
        finding.kind == "module-format" and finding.effect == "breaks" and not finding.edits
        for finding in upgrade.findings
    ):
        decisions.append(f"Change how the repo loads {upgrade.name}, or hold it below {upgrade.target}?")
    if any(finding.rule.startswith("runtime.floor-") for finding in upgrade.findings):
        runtime = upgrade.name.removesuffix("-floor")
        decisions.append(f"Stop supporting {runtime} below {upgrade.target} for this package's users?")
    return decisions


def _with_code(assessor: EnvironmentAssessor, finding: Finding) -> Finding:
    def excerpted(site: Site) -> Site:
        line = assessor.collector.text.lines(site.path)[site.line - 1 : site.line]
        return Site(site.path, site.line, shown("".join(line).strip())[:LONGEST_EXCERPT])

    return replace(finding, sites=list(map(excerpted, finding.sites)))


def _borrow_advice(assessor: EnvironmentAssessor, row: Candidate, upgrade: Upgrade) -> None:
    """The major that removes a name often says what to use, where later ones have forgotten it."""
    unadvised = [finding for finding in upgrade.findings if finding.effect == "breaks" and not finding.fix]
    if unadvised and len(upgrade.route) > 1:
        earlier = assessor.assess(row, upgrade.route[0]).decision.findings
        advice = {
            one.subject: one.fix
            for one in earlier
            if one.fix and one.kind.endswith(("removed", "deprecated"))
        }
        for finding in unadvised:
            if finding.subject in advice:
                finding.fix = f"As of {upgrade.route[0]}: {advice[finding.subject]}"


def _point_to_reading(assessor: EnvironmentAssessor, row: Candidate, upgrade: Upgrade) -> None:
    """Where a break has no advice, say so, and name the migration guide or else the notes."""
    breaks = (one for one in upgrade.findings if one.effect == "breaks")
    for finding in (one for one in breaks if not (one.fix or one.edits or one.likely_edits)):
        finding.fix = f"No fix is known. {_reading(assessor.research(row), finding)}"


def _reading(research: Research, finding: Finding) -> str:
    """Return a sentence on what to read. A page that names the finding's subject goes first."""
    word = "".join(re.findall(r"\w+", finding.subject)[-1:])
    entries = [entry for release in research.releases for entry in release.entries]
    if not entries:
        return "No migration guide or release notes were found."

    def weight(entry: Entry) -> tuple[bool, ...]:
        is_about = any(name.rpartition(".")[2] == word for name in entry.names)
        return entry.guide, is_about, entry.declared, entry.kind == "breaking"

    best = max(entries, key=weight)
    return f"See the {'migration guide' if best.guide else 'release notes'}: {best.source}"
