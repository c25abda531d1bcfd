"""From evidence to a verdict, and the sentence that explains it."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from depbump.records.findings import VERDICTS, Finding, Site, Verdict
from depbump.records.wording import count, join_names

EFFECTS = "breaks", "review", "info"


class Evidence(Struct, kw_only=True):
    """All that is known of one move against one project's code."""

    findings: list[Finding] = []
    gaps: list[str] = []
    uses: int = 0
    places: dict[str, list[Site]] = {}
    """Each name that the repo uses, and where."""
    is_run: bool = False
    harmless: bool = False
    compatible: bool = False
    unnoted: list[str] = []
    """The releases in range that have no notes."""
    noted: bool = False
    """Notes cover the range."""

    @property
    def unused(self) -> bool:
        return not (self.uses or self.is_run or self.gaps or self.findings)


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=VERDICTS.index, default="safe")


def merge(findings: Iterable[Finding]) -> list[Finding]:
    """One finding a change, the gravest first. A line that is proven broken is not also listed as a guess."""
    merged: dict[tuple[str, ...], Finding] = {}
    for finding in findings:
        key = finding.effect, finding.kind, finding.subject, finding.summary
        known = merged.setdefault(key, replace(finding, sites=[], edits=[]))
        known.sites += finding.sites
        known.edits += finding.edits
    proven = {(one.subject, site) for one in merged.values() if one.effect == "breaks" for site in one.sites}
    for finding in merged.values():
        sites = {
            site
            for site in finding.sites
            if finding.effect == "breaks" or (finding.subject, site) not in proven
        }
        finding.sites, finding.edits = sorted(sites), sorted(set(finding.edits))
    kept = [finding for finding in merged.values() if finding.sites]
    return sorted(
        kept, key=lambda one: (EFFECTS.index(one.effect), one.sites[0], one.subject, one.kind, one.summary)
    )


def decide(evidence: Evidence, clients: list[str]) -> tuple[Verdict, str]:
    """`clients` are the other dependencies that use the package, and were found to fit."""
    standing = [finding for finding in evidence.findings if finding.accepted is None]
    verdict: Verdict
    for verdict in "breaks", "review":
        if hits := [finding for finding in standing if finding.effect == verdict]:
            lines = count(len({site for finding in hits for site in finding.sites}), "line")
            subjects = join_names([f"`{finding.subject}`" for finding in hits])
            return verdict, f"{lines} to {'fix' if verdict == 'breaks' else 'read'}: {subjects}."
    if evidence.gaps:
        more = len(evidence.gaps) - 1
        return "unknown", evidence.gaps[0].rstrip(".") + f" (and {count(more, 'more gap')})" * bool(
            more
        ) + "."
    grounds = _grounds(evidence, clients)
    checked = _checked(evidence, clients)
    if grounds:
        return "safe", f"{checked}, and {grounds}."
    what = "its code changed" if evidence.uses else "the bump is not a compatible one"
    return (
        "unknown",
        f"{checked}, but {what} and no notes were found for {join_names(evidence.unnoted) or 'it'}.",
    )


def _checked(evidence: Evidence, clients: list[str]) -> str:
    if evidence.uses:
        return f"{count(evidence.uses, 'use')} still {'resolve' if evidence.uses > 1 else 'resolves'}"
    if evidence.is_run:
        return "The repo runs it without importing it"
    return f"It is used only through {join_names(clients)}" if clients else "It looks unused"


def _grounds(evidence: Evidence, clients: list[str]) -> str:
    if evidence.harmless and evidence.uses and not evidence.is_run:
        return f"no breaking change was found in the code behind {'them' if evidence.uses > 1 else 'it'}"
    if evidence.noted:
        return "the notes cover the range with no change that touches the repo"
    if evidence.compatible:
        return "its versioning calls the bump compatible"
    return "no break was found in what they use of it" if clients and evidence.unused else ""
