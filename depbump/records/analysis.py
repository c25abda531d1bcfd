"""The facts that an analyser reports. It gives no verdict: `depbump.assess.policy` does."""

from typing import Literal

from msgspec import Struct

from depbump.records.findings import Edit, FindingKind, Site

Certainty = Literal["proven", "likely", "hint"]
BodyStatus = Literal["identical", "changed", "unread"]
ON_IMPORT = "(import)"
"""The `BodyDiff.use` of the code that runs when the repo imports the package."""


class Use(Struct, kw_only=True, omit_defaults=True):
    """One place where code reaches something of a package."""

    name: str
    """Qualified and dotted, as a changelog would say it: `pkg.Client.get`; the bare package for its root."""
    site: Site
    kind: Literal["import", "call", "read", "subclass", "override", "type", "string"]
    aliases: list[str] = []
    """Its other qualified names: where it is defined, the base class that supplies it."""
    keywords: dict[str, int] = {}
    """The keyword arguments or option keys of a call, nested ones too, each with its line."""
    literals: list[str] = []
    """The string literals among a call's arguments. The stored evidence has none."""
    parameters: list[str] = []
    """The names of the parameters that a call fills by position."""
    passes_more: bool = False
    """A call may pass further keywords or option keys, which could not be read."""
    guarded: bool = False
    """The code is ready for the name to be missing."""


class Observation(Struct, kw_only=True, omit_defaults=True):
    """One difference between the two versions, and the lines that it bears on."""

    rule: str
    """The id of the rule that found it, such as `python.name-removed`."""
    kind: FindingKind
    certainty: Certainty
    """`proven`: the lines fail. `likely`: a named change reaches them. `hint`: only worth a mention."""
    subject: str
    """The qualified name that changed, such as `pkg.Client(proxies)`."""
    summary: str
    source: str
    """The evidence: an address, or a place in a published archive."""
    sites: list[Site]
    guarded: bool = False
    """The code at these lines is ready for the change."""
    quote: str = ""
    quote_source: str = ""
    fix: str = ""
    edits: list[Edit] = []
    likely_edits: list[Edit] = []


class Excerpt(Struct, frozen=True, array_like=True):
    """Lines of a file in a package's archive."""

    path: str
    first_line: int
    last_line: int


class ChangedDefinition(Struct, kw_only=True, omit_defaults=True):
    """A definition that a use reaches, and that is not the same in both versions."""

    name: str
    """Qualified and dotted."""
    depth: int
    """0 for the definition that the repo names, 1 for one that it refers to, and so on."""
    old: Excerpt | None = None
    new: Excerpt | None = None
    """None on the side where it does not exist."""


class BodyDiff(Struct, kw_only=True, omit_defaults=True):
    """What became of all the code behind one used name."""

    use: str
    """A `Use.name`, or `ON_IMPORT`."""
    status: BodyStatus
    """`identical` is a proof: all that the use can reach was read, and is the same in both versions."""
    changed: list[ChangedDefinition] = []
    """The nearest first."""
    is_partial: bool = False
    """The comparison stopped before it had met all that the use reaches."""
    dependencies: list[str] = []
    """The other packages that the reached code imports, by their own names or their modules'; "*" for any."""
    reason: str = ""
    """Why it is `unread`, such as "it is compiled", or `changed` with no definition to name."""


class Gap(Struct, frozen=True, order=True, omit_defaults=True):
    """Something that is not known, and that could hide a break."""

    code: Literal["file", "use", "notes", "requirements", "dependent", "failure"]
    """What is missing: a file of the repo, the fate of a use, a source of notes, a neighbour's
    requirements, a dependent's code, or the whole assessment."""
    text: str
    sites: tuple[Site, ...] = ()
    """For a `use`, its lines. A passing run of them closes the gap."""


class Analysis(Struct, kw_only=True):
    """An analyser's answer to: what does this code use of the package, and what became of that?"""

    uses: list[Use] = []
    observations: list[Observation] = []
    bodies: list[BodyDiff] = []
    """One for each used name, and one for `ON_IMPORT`. A name that has none counts as `unread`."""
    gaps: list[Gap] = []
    absent: list[str] = []
    """The repo's own modules that it loads, but that are not among its files: generated or ignored ones.
    They may use the package in any way."""
    runs: list[Site] = []
    """Where the repo runs the package as a tool, or has it loaded as a plug-in, preset or driver."""
    configures: list[Site] = []
    """Where the repo configures that tool."""
    judges_code: bool = False
    """It is a linter, a formatter, a type checker or stubs: a new version can fail code that is unchanged."""
    removed_names: list[str] = []
    """A few public names that the target no longer has, used or not. They show a promise that is not kept."""
