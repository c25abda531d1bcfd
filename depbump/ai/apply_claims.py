"""Turns the assessor's checked claims into evidence. `assess.policy` draws the verdict."""

from depbump.ai.assess import Case, Line, Opinion
from depbump.ai.consolidate import Note
from depbump.ai.file_tools import squeezed
from depbump.ai.privacy import Tracked
from depbump.ai.research import leaps_of
from depbump.assess.note_subjects import ParsedNote
from depbump.records.analysis import ON_IMPORT, Observation
from depbump.records.evidence import ModelEvidence
from depbump.records.findings import Finding, Site


def model_evidence(case: Case, opinion: Opinion, covered: list[str], files: Tracked) -> ModelEvidence:
    """Return what the claims add. `covered` are the releases whose notes the researcher read."""
    lines = [line for line in opinion.lines if line.about in case.items]
    hits = [line for line in lines if line.effect != "none"]
    dismissed = {}
    for id, item in case.items.items():
        misses = [line for line in lines if line.about == id and line.effect == "none"]
        if not misses or any(line.about == id for line in hits):
            continue
        if isinstance(item, str):
            dismissed[item] = misses[0].reason
        elif isinstance(item, Finding) and {_site(line) for line in misses} >= set(item.sites):
            ids = [one.id for one in case.assessment.decision.entries if one.subject == item.subject]
            dismissed |= dict.fromkeys([item.subject, *ids], misses[0].reason)
    clearance = next((one.reason for one in opinion.cleared if one.about == case.id), None)
    if clearance and _has_seen_all(case, covered, files):
        analysis, entries = case.assessment.evidence.analysis, case.assessment.decision.entries
        names = [ON_IMPORT, *(use.name for use in (analysis.uses if analysis else []))]
        dismissed |= dict.fromkeys([*names, *(one.id for one in entries if one.status == "open")], clearance)
    versions = [item.version for line in hits if isinstance(item := case.items[line.about], Note)]
    return ModelEvidence(
        observations=[_observation(case, case.items[line.about], line) for line in hits],
        dismissed=dismissed,
        since=min(versions, key=case.row.order, default=case.row.target),
        questions=[one.question for one in opinion.questions if one.about == case.id],
    )


def _has_seen_all(case: Case, covered: list[str], files: Tracked) -> bool:
    """Missing evidence does not become safe by a model's word."""
    evidence = case.assessment.evidence
    unread = leaps_of(case.row).intersection(evidence.unnoted) - set(covered)
    return not unread and all(files.lines(path) for path in {site.path for site in evidence.sites})


def _observation(case: Case, item: Finding | Note | str, line: Line) -> Observation:
    observation = Observation(
        rule="model.line",
        kind="code-changed",
        certainty="proven" if line.effect == "breaks" else "likely",
        subject=case.row.name,
        summary=line.reason,
        source=f"{case.row.name} {case.row.target}",
        sites=[_site(line)],
        fix=_draft(line),
    )
    if isinstance(item, Note):
        observation.kind, observation.source = "noted-change", item.entry.source
        observation.subject = next(iter(item.entry.names), case.row.name)
        observation.quote = ParsedNote(item.entry, item.version).quote
    elif isinstance(item, Finding):
        observation.kind, observation.subject, observation.source = item.kind, item.subject, item.source
    return observation


def _site(line: Line) -> Site:
    return Site(line.path, line.line)


def _draft(line: Line) -> str:
    change = f"`{squeezed(line.new)}` in place of `{squeezed(line.code)}`"
    return f"A model's draft for {line.path}:{line.line}: {change}." if line.new.strip() else ""
