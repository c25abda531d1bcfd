"""Turns a model's checked claims into evidence. `depbump.assess.policy` draws the verdict from that."""

import contextlib
from collections.abc import Iterator

from depbump.ai.assessor import CheckedHit, Opinion
from depbump.ai.case import Case, Item, Note, UsedName
from depbump.ai.citations import Citation, without_marks
from depbump.ai.file_tools import find_quote, squeezed
from depbump.ai.package_files import ArchiveFolder
from depbump.assess.note_subjects import ParsedNote
from depbump.records.analysis import ON_IMPORT, Gap, Observation
from depbump.records.errors import DepbumpError
from depbump.records.evidence import ModelEvidence
from depbump.records.findings import ChecklistEntry, Finding


def model_evidence(case: Case, opinion: Opinion) -> ModelEvidence:
    """Return what an opinion adds to the evidence on an upgrade's target."""
    hit_items = {hit.item for hit in opinion.hits}
    dismissed = {number: why for number, why in opinion.dismissed.items() if number not in hit_items}
    unanswered = [
        item.subject
        for number, item in case.items.items()
        if isinstance(item.subject, Note) and number not in dismissed.keys() | hit_items
    ]
    versions = [*(_first_version(case, hit) for hit in opinion.hits), *(note.version for note in unanswered)]
    known = [version for version in versions if version]
    entries = [(case.items[hit.item].subject, hit) for hit in opinion.hits if hit.item]
    return ModelEvidence(
        observations=[
            *(_observation(case, hit) for hit in opinion.hits),
            *(_open_note(case, note) for note in unanswered),
        ],
        dismissed=_dismissed(case, dismissed),
        applying={entry.id: hit.reason for entry, hit in entries if isinstance(entry, ChecklistEntry)},
        since=min(known, key=case.row.order) if known and known == versions else None,
        questions=opinion.questions,
    )


def _dismissed(case: Case, reasons: dict[int, str]) -> dict[str, str]:
    """Return the reasons under the keys that the policy knows. The uses are cleared all together, or not."""
    uses = {number for number, item in case.items.items() if isinstance(item.subject, UsedName)}
    standing = case.items.keys() - reasons.keys()
    if standing & uses:
        standing |= uses
    # A finding and a use can have the same key, and to dismiss one is not to dismiss the other.
    barred = {key for number in standing for key in _keys(case.items[number])}
    # The policy shows the last reason, so the one for merely importing the package goes first.
    numbers = sorted(case.items.keys() - standing, key=lambda one: [*_keys(case.items[one])] != [ON_IMPORT])
    return {
        key: reasons[number] for number in numbers for key in _keys(case.items[number]) if key not in barred
    }


def _keys(item: Item) -> Iterator[str]:
    match item.subject:
        case Finding(subject=key) | ChecklistEntry(id=key) | Gap(text=key):
            yield key
        case UsedName(bodies=bodies):
            yield from (body.use for body in bodies)


def _observation(case: Case, hit: CheckedHit) -> Observation:
    used = (
        use.name
        for use in case.analysis.uses
        if use.site.path == hit.site.path and use.site.line == hit.site.line
    )
    observation = Observation(
        rule="model.line",
        kind="code-changed",
        certainty="proven" if hit.effect == "breaks" else "likely",
        subject=max(used, key=len, default=case.row.name),
        summary=hit.reason,
        source=f"{case.row.name} {case.row.target}",
        sites=[hit.site],
        fix=f"A model's draft for {hit.site.path}:{hit.site.line}: {hit.draft}." if hit.draft else "",
    )
    match case.items[hit.item].subject if hit.item else None:
        case Finding() as finding:
            observation.kind, observation.subject = finding.kind, finding.subject
            observation.source, observation.quote = finding.source, finding.quote
        case ChecklistEntry() as entry:
            observation.kind, observation.subject = "noted-change", entry.subject or observation.subject
            observation.source, observation.quote = entry.source, entry.text
        case Note() as note:
            observation.kind, observation.source = "noted-change", note.entry.source
            observation.quote = ParsedNote(note.entry, note.version).quote
        case _ if hit.citation:
            observation.kind = "noted-change" if hit.citation.kind == "notes" else "code-changed"
            observation.source, observation.quote = hit.citation.place, squeezed(hit.citation.quote)
    return observation


def _open_note(case: Case, note: Note) -> Observation:
    """Return a change that the researcher found and the assessor left unanswered, for a person to read."""
    return Observation(
        rule="model.note",
        kind="open-note",
        certainty="likely",
        subject=next(iter(note.entry.names), f"{case.row.name} {note.version}"),
        summary=f"A breaking change in {case.row.name} {note.version} may apply.",
        source=note.entry.source,
        sites=[case.evidence.declaration],
        quote=ParsedNote(note.entry, note.version).quote,
    )


def _first_version(case: Case, hit: CheckedHit) -> str | None:
    """Return the first version that a hit counts against, or None if any may have the change."""
    match case.items[hit.item].subject if hit.item else None:
        case Finding():
            return case.row.target  # code finds it for itself in each earlier version that has it
        case ChecklistEntry(version=version) | Note(version=version):
            return version
    if hit.citation and hit.citation.path:
        with contextlib.suppress(DepbumpError):
            return _after_compatible(case, hit.citation)
    return hit.citation.version if hit.citation else None


def _after_compatible(case: Case, citation: Citation) -> str | None:
    """Return the first incompatible version, if the last compatible one has the cited code as it was."""
    row, quote = case.row, without_marks(citation.quote)
    versions = sorted(row.offers, key=row.order)
    compatible = [version for version in versions if row.versions.compatible(row.current, version)]
    if not compatible or compatible == versions:
        return None
    last = ArchiveFolder(lambda: row.registry.archive(row.name, compatible[-1]))
    old, middle, new = (
        bool(find_quote(quote, side.text_or_nothing(citation.path)))
        for side in (case.move.diff.old, last, case.move.diff.new)
    )
    return versions[len(compatible)] if old == middle != new else None
