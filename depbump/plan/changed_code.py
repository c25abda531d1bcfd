"""Quotes the package's old and new code behind an upgrade's findings, for the reports to show."""

import textwrap

from depbump.lookup.candidate import Candidate
from depbump.records.analysis import ChangedDefinition, Excerpt
from depbump.records.errors import Unreachable, Unreadable
from depbump.records.evidence import Evidence, QuotedChange, QuotedCode
from depbump.records.plan import Upgrade
from depbump.system.archives import Archive
from depbump.system.cache import Cache

MOST_DEFINITIONS, MOST_FOR_A_USE = 8, 2
MOST_LINES = 400
LONGEST_LINE = 1000
"""Code with a longer line is minified, and tells a reader nothing."""


def quote_changes(row: Candidate, upgrade: Upgrade, evidence: Evidence, cache: Cache) -> list[QuotedChange]:
    """Return both versions of the changed definitions that are nearest to the lines with a finding."""
    if not (definitions := _behind_findings(upgrade, evidence)):
        return []
    try:
        old, new = (row.registry.archive(row.name, version) for version in (upgrade.current, upgrade.target))
        return cache.remember(
            "quotes",
            (old.key, new.key, definitions),
            list[QuotedChange],
            lambda: _quote(definitions, old, new),
        )
    except Unreachable:  # the verdict stands without the quotes
        return []


def _behind_findings(upgrade: Upgrade, evidence: Evidence) -> list[ChangedDefinition]:
    if not (analysis := evidence.analysis):
        return []
    changed = {body.use: body.changed for body in analysis.bodies}
    names_at: dict[tuple[str, int], list[str]] = {}
    for use in analysis.uses:
        for line in {use.site.line, *use.keywords.values()}:
            names_at.setdefault((use.site.path, line), []).append(use.name)
    names = [
        name
        for finding in upgrade.findings
        if finding.counts
        for site in finding.sites
        for name in names_at.get((site.path, site.line), [])
    ]
    nearest = {
        definition.name: definition
        for name in dict.fromkeys(names)
        for definition in changed.get(name, [])[:MOST_FOR_A_USE]
    }
    return list(nearest.values())[:MOST_DEFINITIONS]


def _quote(definitions: list[ChangedDefinition], old: Archive, new: Archive) -> list[QuotedChange]:
    quotes = []
    for definition in definitions:
        try:
            change = QuotedChange(definition.name, _code(old, definition.old), _code(new, definition.new))
        except Unreadable:
            continue
        lines = [line for side in (change.old, change.new) if side for line in side.text.split("\n")]
        if lines and len(lines) <= 2 * MOST_LINES and max(map(len, lines)) <= LONGEST_LINE:
            quotes.append(change)
    return quotes


def _code(archive: Archive, excerpt: Excerpt | None) -> QuotedCode | None:
    if not excerpt:
        return None
    lines = archive.text(excerpt.path).split("\n")[excerpt.first_line - 1 : excerpt.last_line]
    return QuotedCode(archive.cite(excerpt.path, excerpt.first_line), textwrap.dedent("\n".join(lines)))
