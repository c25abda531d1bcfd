"""All that is known of one upgrade. `depbump.assess.policy.decide` turns it into a verdict."""

from msgspec import Struct

from depbump.records.analysis import Analysis, Gap, Observation
from depbump.records.findings import ChecklistEntry, Site, Verdict
from depbump.records.plan import Blocker, IndirectMove, Level
from depbump.records.run import RunEvidence


class ModelEvidence(Struct, kw_only=True):
    """A model's claims, after code has checked their citations."""

    observations: list[Observation] = []
    dismissed: dict[str, str] = {}
    """Why something does not apply, by `ChecklistEntry.id`, `Observation.subject`, `BodyDiff.use`, or the
    text of a `Gap` about a use."""
    applying: dict[str, str] = {}
    """Why an open entry applies, by `ChecklistEntry.id`. One of the `observations` has its lines."""
    since: str | None = None
    """The first version with a change that the model found. If None, any version may have it."""
    questions: list[str] = []
    """What the model would ask the owner."""


class QuotedCode(Struct):
    """Lines of a published archive, with their place."""

    source: str
    text: str


class QuotedChange(Struct):
    """One definition in both versions. It is None on the side where it does not exist."""

    name: str
    old: QuotedCode | None
    new: QuotedCode | None


class Evidence(Struct, kw_only=True):
    """One move of one package, against one project's code."""

    name: str
    version: str
    declaration: Site
    level: Level = "major"
    is_compatible: bool = False
    """Whether the version numbers promise that the new version can stand in for the old."""
    is_stubs: bool = False
    """Whether the package holds another's types. Its numbers then follow that one's, and promise nothing."""
    removal_in_minor: str = ""
    """A release that the numbers called compatible, and whose notes declare a removal."""
    break_behind_uses: str = ""
    """A release that declares a silent change of code which the repo does not name, but may reach."""
    doubt: str = ""
    """As `Candidate.doubt`."""
    can_run: bool = True
    """Whether depbump can run checks for this kind of dependency."""
    unnoted: list[str] = []
    """The releases in range that have no notes."""
    lists_breaks: bool = False
    """Whether the notes list a breaking entry for each major in range."""

    analysis: Analysis | None = None
    """None if the ecosystem has no analyser, or the assessment failed."""
    observations: list[Observation] = []
    """What the notes and the indirect packages add to the analyser's."""
    entries: list[ChecklistEntry] = []
    gaps: list[Gap] = []
    """What the other sources add to the analyser's."""

    indirect: list[IndirectMove] = []
    staying: list[str] | None = None
    """The package's requirements that keep their version, if any other does not."""
    dependents: list[str] = []
    """The other dependencies that use this copy of the package."""
    dependents_in_doubt: list[str] = []
    """Those of them that are not known to reach only unchanged code."""
    blockers: list[Blocker] = []
    held_by: dict[str, Verdict] = {}
    """The upgrades that it cannot be taken without, and that are not safe."""

    accepted: dict[str, str] = {}
    """The owner's reasons for accepting findings, by kind, subject or `ChecklistEntry.id`."""
    run: RunEvidence | None = None
    model: ModelEvidence | None = None
    code: list[QuotedChange] = []
    """The package's code behind the findings. It is for readers, and bears on no verdict."""

    @property
    def sites(self) -> list[Site]:
        """The lines that use the package."""
        return sorted({use.site for use in self.analysis.uses}) if self.analysis else []
