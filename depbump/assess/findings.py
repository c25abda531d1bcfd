"""Turns observations and checklist entries into findings: one a change, the gravest first."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import asdict, replace

from depbump.records.analysis import Certainty, Observation
from depbump.records.evidence import Evidence
from depbump.records.findings import ChecklistEntry, Effect, Finding
from depbump.records.wording import count

CHECKLIST = "notes.checklist"
"""The rule id of the findings that stand for checklist entries."""
FEW = 3
_EFFECTS: dict[Certainty, Effect] = {"proven": "breaks", "likely": "review", "hint": "info"}


def as_finding(observation: Observation) -> Finding:
    """Return the observation with its effect on the verdict."""
    fields = asdict(observation)
    certainty, guarded = fields.pop("certainty"), fields.pop("guarded")
    is_aside = guarded or observation.kind == "deprecated"
    return Finding(effect="info" if is_aside else _EFFECTS[certainty], **fields)


def of_evidence(evidence: Evidence, entries: list[ChecklistEntry]) -> list[Finding]:
    """Return the findings of every source, merged. `entries` stand in for the evidence's own."""
    observations = list(evidence.observations)
    for source in evidence.analysis, evidence.run:
        observations += source.observations if source else []
    found = list(map(as_finding, observations))
    if evidence.model:
        found += [replace(as_finding(one), by_model=True) for one in evidence.model.observations]
    quoted = {(one.quote, site) for one in found if one.effect == "breaks" for site in one.sites}
    applying = [
        replace(entry, sites=[site for site in entry.sites if (entry.text, site) not in quoted])
        for entry in entries
        if entry.status == "applies"
    ]
    opened = [_open_note(evidence, entry) for entry in entries if entry.status == "open"]
    return _merged([*found, *_noted_changes(applying), *opened])


def _noted_changes(entries: list[ChecklistEntry]) -> Iterator[Finding]:
    """Several entries on one name are one thing to read."""
    by_subject = defaultdict(list)
    for entry in entries:
        if entry.sites:
            by_subject[entry.subject].append(entry)
    for subject, (first, *others) in by_subject.items():
        more = f", and in {count(len(others), 'more note')}" if others else ""
        yield Finding(
            effect="review",
            kind="noted-change",
            subject=subject,
            summary=f"`{subject}` changes in {first.version}{more}",
            source=first.source,
            sites=[site for entry in (first, *others) for site in entry.sites],
            quote=first.text,
            fix=first.fix,
            rule=CHECKLIST,
        )


def _open_note(evidence: Evidence, entry: ChecklistEntry) -> Finding:
    return Finding(
        effect="review",
        kind="open-note",
        subject=entry.id,
        summary=f"A breaking change in {evidence.name} {entry.version} may apply. {entry.reason}",
        source=entry.source,
        sites=[evidence.declaration],
        quote=entry.text,
        fix=entry.fix,
        rule=CHECKLIST,
    )


def _merged(findings: Iterable[Finding]) -> list[Finding]:
    """A line that is proven broken is not also listed as a guess."""
    merged: dict[tuple[str, ...], Finding] = {}
    for finding in findings:
        key = finding.effect, finding.kind, finding.subject, finding.summary
        known = merged.setdefault(key, replace(finding, sites=[], edits=[], likely_edits=[]))
        known.sites += finding.sites
        known.edits += finding.edits
        known.likely_edits += finding.likely_edits
    proven = {(one.subject, site) for one in merged.values() if one.effect == "breaks" for site in one.sites}
    for one in merged.values():
        sites = {site for site in one.sites if one.effect == "breaks" or (one.subject, site) not in proven}
        one.sites, one.edits = sorted(sites), sorted(set(one.edits))
        one.likely_edits = sorted(set(one.likely_edits))
    return [finding for finding in merged.values() if finding.sites]


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    """Return the findings, the gravest first.

    Beside a proven break, notes that only mention a name become remarks: they would bury the lines to fix,
    and they count again once those are fixed.
    """
    found = list(findings)
    if any(one.counts and one.effect == "breaks" for one in found):
        noted = [one for one in found if one.kind == "noted-change" and one.rule == CHECKLIST]
        for finding in noted:
            if len(noted) > FEW or "(" not in finding.subject:
                finding.effect = "info"
    order = list(_EFFECTS.values())
    return sorted(
        found,
        key=lambda one: (
            order.index(one.effect),
            one.kind == "open-note",
            one.sites[0],
            one.subject,
            one.kind,
            one.summary,
        ),
    )
