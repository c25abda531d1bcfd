"""What stands after the upgrades, so that nothing drops out unseen."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from depbump.records.plan import Behind, Listing, Plan
from depbump.records.research import Entry, Research
from depbump.records.wording import count, join_names

from .grouping import grouped, unique
from .terms import ENTRY_KINDS

UNCHECKED_AT_TOP = 3
"""This many of `Plan.unchecked` stand under the headline, and the rest in an appendix."""
_KIND_ORDER = {kind: rank for rank, kind in enumerate(ENTRY_KINDS)}


class Appendix(NamedTuple):
    title: str
    lines: Sequence[str]


def appendices(document: Listing | Behind | Plan) -> list[Appendix]:
    """Return the document's appendices that have something in them."""
    found = []
    if isinstance(document, Plan):
        found += [
            Appendix("Also not checked", document.unchecked[UNCHECKED_AT_TOP:]),
            Appendix("Also changed by the package manager", document.side_effects),
            Appendix("Accepted findings", _accepted(document)),
            Appendix("Possibly unused", _unused(document)),
        ]
    if isinstance(document, Behind | Plan):
        found.append(Appendix("Held", _held(document)))
    skipped = [
        f"`{same[0].name}` in {join_names((f'`{one.manifest}`' for one in same), 1)}: {same[0].reason}"
        for same in grouped(document.skipped, lambda one: (one.name, one.reason))
    ]
    found += [Appendix("Skipped", skipped), Appendix("Notices", document.notices)]
    return [appendix for appendix in found if appendix.lines]


def problems(document: Listing | Behind | Plan) -> list[str]:
    return [f"`{problem.subject}`: {problem.message}" for problem in document.problems]


def footnotes(plan: Plan) -> list[str]:
    """Return sentences on what is up to date, what is not locked, and what a model cost."""
    notes = []
    if plan.current:
        notes.append(f"{count(len(plan.current), 'dependency is', 'dependencies are')} up to date.")
    if plan.floating:
        subject = count(plan.floating, "dependency has", "dependencies have")
        notes.append(f"{subject} a range and no lock, so the version in use is unknown.")
    for spent in plan.spending:
        tokens = f"{spent.input:,} tokens in ({spent.cached:,} cached), {spent.output:,} out"
        dropped = f"; {count(spent.dropped, 'unproven claim')} dropped" if spent.dropped else ""
        cost = f", ${spent.cost:,.2f}" if spent.cost else ""
        requests = count(spent.requests, "request")
        notes.append(f"{spent.model}, {spent.stage}: {requests}, {tokens}{cost}{dropped}.")
    return notes


def weightiest_first(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: _KIND_ORDER[entry.kind])


def contents(research: Research) -> str:
    """Return how many entries of each kind the notes have."""
    kinds = Counter(entry.kind for release in research.releases for entry in release.entries)
    if not kinds:
        return "no release notes were found"
    detail = ", ".join(f"{kinds[kind]} {kind}" for kind in ENTRY_KINDS if kinds[kind])
    entries = count(kinds.total(), "entry", "entries")
    return f"{entries} in {count(len(research.releases), 'release')} ({detail})"


def limits(research: Research) -> list[Appendix]:
    """Return what the research lacks, and where it looked."""
    missing = [f"No notes for {join_names(research.missing, 20)}."] if research.missing else []
    found = Appendix("Gaps", research.gaps or missing), Appendix("Sources tried", research.tried)
    return [appendix for appendix in found if appendix.lines]


def _accepted(plan: Plan) -> list[str]:
    return unique(
        [f"`{upgrade.name}`, `{finding.subject}`: {finding.accepted}"]
        for upgrade in plan.upgrades
        for finding in upgrade.findings
        if finding.accepted is not None
    )


def _unused(plan: Plan) -> list[str]:
    """Name the packages in whose every manifest an analyser looked for a use and found none."""
    names = [
        f"`{same[0].name}`"
        for same in grouped(plan.upgrades, lambda upgrade: (upgrade.ecosystem, upgrade.name))
        if all(upgrade.unused and upgrade.cause != "not-analysed" for upgrade in same)
    ]
    return [f"No import, script or config file was found that uses {join_names(names, 40)}."] if names else []


def _held(document: Behind | Plan) -> list[str]:
    lines = []
    for one in document.held:
        until = f" (until {one.until})" if one.until else ""
        lines.append(f"`{one.name}` stays below {one.below} (newest: {one.latest}): {one.reason}{until}")
    return unique([lines])
