"""Draws a verdict from the assessor's claims, by the same rules as from code's findings."""

from msgspec.structs import replace

from depbump.ai.assess import Case, Line, Opinion
from depbump.ai.consolidate import Note
from depbump.ai.file_tools import squeezed
from depbump.ai.privacy import Tracked
from depbump.ai.research import leaps_of
from depbump.assess.collector import EvidenceCollector
from depbump.assess.environment_assessor import Judgement
from depbump.assess.match_notes import QUOTE
from depbump.assess.verdict import Evidence, decide, merge
from depbump.records.findings import Finding, Site
from depbump.records.wording import join_names

MARK = "A model's judgement"


def ruling(
    case: Case, opinion: Opinion, covered: list[str], files: Tracked, assessor: EvidenceCollector
) -> Judgement:
    """`covered` are the releases whose notes the researcher read."""
    before = case.judgement
    lines = [line for line in opinion.lines if line.about in case.items]
    hits = [line for line in lines if line.effect != "none"]
    contested = {(line.about, line.path, line.line) for line in hits}
    misses = [line for line in lines if (line.about, line.path, line.line) not in contested]
    questions = [f"A model asks: {one.question}" for one in opinion.questions if one.about == case.id]
    after = replace(before, evidence=_evidence(case, hits, misses), decisions=before.decisions + questions)
    ours = [finding for finding in after.evidence.findings if finding.by_model]
    for finding in ours:
        finding.accepted = assessor.acceptance(case.row, finding)
    after.since = _since(case, hits) if any(one.accepted is None for one in ours) else None
    verdict, reason = decide(after.evidence, [])
    if verdict in ("breaks", "review"):
        is_same = (verdict, reason) == (before.verdict, before.reason)
        return replace(after, verdict=verdict, reason=reason if is_same else f"{MARK}: {reason}")
    clearance = next((one.reason for one in opinion.cleared if one.about == case.id), None)
    obstacle = _obstacle(case, after.evidence, covered, files)
    if clearance and not obstacle:
        return replace(after, verdict="safe", reason=f"{MARK}: {clearance}")
    remark = f" A model found nothing against it, but {obstacle}." if clearance else ""
    findings = before.evidence.findings + [one for one in ours if one.accepted is not None]
    evidence = replace(before.evidence, findings=findings)
    return replace(before, evidence=evidence, reason=before.reason + remark, decisions=after.decisions)


def _obstacle(case: Case, evidence: Evidence, covered: list[str], files: Tracked) -> str:
    """Missing evidence does not become safe by a model's word."""
    if evidence.gaps:
        return "a gap is still open"
    if unread := sorted(leaps_of(case.row).intersection(evidence.unnoted) - set(covered), key=case.row.order):
        return f"it saw no notes for {join_names(unread)}"
    paths = sorted({site.path for sites in evidence.places.values() for site in sites})
    withheld = [path for path in paths if not files.lines(path)]
    return f"it may not read {join_names(withheld)}" if withheld else ""


def _evidence(case: Case, hits: list[Line], misses: list[Line]) -> Evidence:
    evidence = case.judgement.evidence
    findings = [one for one in evidence.findings if one not in case.items.values()]
    for id, item in case.items.items():
        ours, dismissed = ([line for line in lines if line.about == id] for lines in (hits, misses))
        if isinstance(item, Finding):
            findings += _revised(item, ours, dismissed)
        else:
            findings += [_new(case, item, line) for line in ours]
    closed = [case.items[line.about] for line in misses]
    return replace(
        evidence, findings=merge(findings), gaps=[gap for gap in evidence.gaps if gap not in closed]
    )


def _revised(finding: Finding, hits: list[Line], misses: list[Line]) -> list[Finding]:
    """A dismissed line stays listed, for information. Drafts go into `fix`, as `edits` are proven."""
    agreeing = [
        one for one in hits if _site(one) in finding.sites and finding.effect in (one.effect, "breaks")
    ]
    differing = [one for one in hits + misses if one not in agreeing]
    moved = set(map(_site, differing))
    kept = replace(finding, sites=[site for site in finding.sites if site not in moved])
    kept.fix = " ".join(filter(None, [finding.fix, *map(_draft, agreeing)]))
    others = [
        replace(
            finding,
            effect="info" if line.effect == "none" else line.effect,
            summary=f"{finding.summary.rstrip('.')}. {line.reason}",
            sites=[_site(line)],
            fix=_draft(line),
            edits=[],
            by_model=True,
        )
        for line in differing
    ]
    return [kept, *others]


def _new(case: Case, item: Note | str, line: Line) -> Finding:
    entry = item.entry if isinstance(item, Note) else None
    return Finding(
        effect="breaks" if line.effect == "breaks" else "review",
        kind="noted-change" if entry else "code-changed",
        subject=entry.names[0] if entry and entry.names else case.row.name,
        summary=line.reason,
        source=entry.source if entry else f"{case.row.name} {case.row.target}",
        sites=[_site(line)],
        quote=squeezed(entry.text)[:QUOTE] if entry else "",
        fix=_draft(line),
        by_model=True,
    )


def _since(case: Case, hits: list[Line]) -> str | None:
    """Code cannot see what only the model found, so no `safe_target` may step over it."""
    items = [case.items[line.about] for line in hits]
    versions = [item.version for item in items if isinstance(item, Note)]
    return min(versions, key=case.row.order, default=None)


def _site(line: Line) -> Site:
    return Site(line.path, line.line)


def _draft(line: Line) -> str:
    change = f"`{squeezed(line.new)}` in place of `{squeezed(line.code)}`"
    return f"A model's draft for {line.path}:{line.line}: {change}." if line.new.strip() else ""
