"""What the researchers find out about one upgrade. None of it depends on the repo."""

from typing import Literal

from msgspec import Struct

EntryKind = Literal["breaking", "deprecation", "security", "feature", "fix", "other"]
Scope = Literal["use", "runtime", "platform", "dependency", "project"]


class VersionChange(Struct, frozen=True):
    ecosystem: str
    name: str
    current: str
    target: str


class Entry(Struct, omit_defaults=True):
    """One item of a release's notes, or one section of a guide."""

    text: str
    kind: EntryKind
    source: str
    """Where it stands: an address, or `archive/path:line`."""
    heading: str = ""
    """The headings above it within the release, outermost first, joined by " > "."""
    names: list[str] = []
    """The API names that it is about, as written but without call parentheses; not the replacement."""
    replacement: str | None = None
    reverted_in: str | None = None
    """The later release that takes it back. Its kind is then no longer breaking."""
    declared: bool = False
    """Its makers call it breaking, by a heading or a mark. Otherwise only its wording suggests so."""
    loud: bool = False
    """It makes code fail: something is removed, renamed, required or now raises."""
    changes_default: bool = False
    """It says that a default is different now, whatever heading it stands under."""
    scope: Scope = "use"
    """What it concerns: code that uses the package; only the language versions, or only the operating
    systems, browsers and databases, that it supports; only the supported versions of the one thing in
    `names`, which may be a package or something else, such as TLS; or only its own build, tests and docs."""
    guide: bool = False
    by_model: bool = False


class ReleaseNotes(Struct):
    version: str
    entries: list[Entry]


class Advisory(Struct, kw_only=True):
    """A known vulnerability of a version in use."""

    id: str
    summary: str
    url: str
    aliases: list[str] = []
    severity: str = ""
    fixed_in: str | None = None
    """The lowest version above the one in use that it does not affect."""
    affected: list[tuple[str, str | None]] = []
    """Each affected span: its first version, and the first past it or `>` and its last. See `affects`."""


class Research(Struct, kw_only=True):
    schema: int = 1
    ecosystem: str
    name: str
    current: str
    target: str
    releases: list[ReleaseNotes] = []
    """The releases in (current, target] that have notes, oldest first."""
    missing: list[str] = []
    """The published final releases in that range for which no notes were found."""
    tried: list[str] = []
    """One line a source: what was read, and what it gave."""
    gaps: list[str] = []
    unanswered: list[str] = []
    """A sentence on each source that is switched on and did not answer, with the way out."""
    advisories: list[Advisory] = []
