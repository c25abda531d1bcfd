"""What an upgrade means for the code that uses the package."""

from typing import Literal

from msgspec import Struct

Verdict = Literal["breaks", "blocked", "review", "unknown", "safe"]
VERDICTS: tuple[Verdict, ...] = ("breaks", "blocked", "review", "unknown", "safe")
"""From worst to best."""

Effect = Literal["breaks", "review", "info"]
FindingKind = Literal[
    "module-removed",
    "module-format",
    "name-removed",
    "member-removed",
    "parameter-removed",
    "parameter-required",
    "signature-changed",
    "override-changed",
    "now-async",
    "type-changed",
    "feature-removed",
    "default-changed",
    "raise-added",
    "return-changed",
    "code-changed",
    "rewritten",
    "noted-change",
    "deprecated",
    "tool-changed",
    "client-breaks",
    "duplicate-copy",
    "check-failed",
]


class Site(Struct, frozen=True, order=True, omit_defaults=True):
    path: str
    line: int
    code: str = ""
    """The line's text. The planner fills it in."""


class Edit(Struct, frozen=True, order=True):
    """Puts `new` in place of `old`, which starts at this line (from 1) and character (from 0).

    Positions and both texts are those of `Files.text`, so `\\n` stands for any line end.
    """

    path: str
    line: int
    column: int
    old: str
    new: str


class Finding(Struct, kw_only=True):
    """One change and the lines that it hits. Findings that differ only in sites and edits are merged."""

    effect: Effect
    kind: FindingKind
    subject: str
    """The qualified name that changed, such as `pkg.Client(proxies)`. With `kind`, its stable identity."""
    summary: str
    source: str
    """The evidence: an address, or a place in a published archive."""
    sites: list[Site]
    quote: str = ""
    quote_source: str = ""
    """Where the quote stands, if not at `source`."""
    fix: str = ""
    edits: list[Edit] = []
    """The mechanical fix, only where the evidence proves it."""
    accepted: str | None = None
    """The owner's reason, if the config accepts this finding; it then no longer counts for the verdict."""
    by_model: bool = False


class Use(Struct, kw_only=True):
    """One place where code reaches something of a package."""

    name: str
    """Qualified and dotted, as a changelog would say it: `pkg.Client.get`; the bare package for its root."""
    site: Site
    kind: Literal["import", "call", "read", "subclass", "override", "type", "string"]
    aliases: list[str] = []
    """Its other qualified names: where it is defined, the base class that supplies it."""
    keywords: dict[str, int] = {}
    """The keyword arguments or option keys of a call, each with its line."""
    literals: list[str] = []
    """The string literals among a call's arguments."""
    parameters: list[str] = []
    """The names of the parameters that a call fills by position."""
    guarded: bool = False
    changed: bool | None = None
    """Whether the code that it reaches differs between the versions; None if that was not decided."""
    reaches: list[str] = []
    """The plain names of the changed definitions that it reaches."""


class Analysis(Struct, kw_only=True):
    """A language's answer to: what does this code use of the package, and what became of that?"""

    uses: list[Use] = []
    findings: list[Finding] = []
    gaps: list[str] = []
    """What was left undecided and could hide a break: a name, a file that does not parse."""
    runs: list[Site] = []
    """Where the repo runs the package as a tool or loads it as a plug-in, without importing it."""
    configures: list[Site] = []
    """Where the repo configures that tool."""
    harmless: bool = False
    """The code behind every use was compared, and no change that would break that use was found."""
