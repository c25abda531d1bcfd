"""All that is known of one upgrade. `depbump.assess.policy.decide` turns it into a verdict."""

from msgspec import Struct

from depbump.records.analysis import Analysis, Gap, Observation
from depbump.records.findings import ChecklistEntry
from depbump.records.plan import IndirectMove
from depbump.records.run import RunEvidence


class ModelEvidence(Struct, kw_only=True):
    """A model's claims, after code has checked their citations."""

    observations: list[Observation] = []
    dismissed: dict[str, str] = {}
    """Why something does not apply, by `ChecklistEntry.id`, `Observation.subject` or `BodyDiff.use`."""


class Evidence(Struct, kw_only=True):
    """One move of one package, against one project's code."""

    analysis: Analysis | None = None
    """None if the ecosystem has no analyser, or the assessment failed."""
    observations: list[Observation] = []
    """What the notes and the indirect packages add to the analyser's."""
    entries: list[ChecklistEntry] = []
    gaps: list[Gap] = []
    indirect: list[IndirectMove] = []
    run: RunEvidence | None = None
    model: ModelEvidence | None = None
