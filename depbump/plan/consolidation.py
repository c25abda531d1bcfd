"""Merges all research into one list of changes, the weightiest first."""

from collections.abc import Iterable

from depbump.records.plan import Consolidated, NotedChange
from depbump.records.research import Entry, Research

WEIGHTS = {"security": 0, "breaking": 1, "deprecation": 2}
HIGHLIGHTS = 3


def consolidate(researches: Iterable[Research], interactions: Iterable[str]) -> Consolidated:
    """The packages of a monorepo often share their notes: such an entry stands once."""
    changes: dict[str, NotedChange] = {}
    gaps = []
    for research in researches:
        gaps += [f"{research.name}: {gap}" for gap in research.gaps]
        for version, entry in _weighty(research):
            change = changes.setdefault(entry.text, NotedChange(entry=entry, version=version, packages=[]))
            if research.name not in change.packages:
                change.packages.append(research.name)
    ranked = sorted(changes.values(), key=lambda change: (WEIGHTS[change.entry.kind], change.packages))
    return Consolidated(changes=ranked, interactions=sorted(set(interactions)), gaps=gaps)


def highlights(research: Research) -> list[Entry]:
    """An entry that names an API tells a reader more than one that does not."""
    entries = [entry for _, entry in reversed(_weighty(research))]
    return sorted(entries, key=lambda entry: (WEIGHTS[entry.kind], not entry.names, len(entry.text) > 400))[
        :HIGHLIGHTS
    ]


def _weighty(research: Research) -> list[tuple[str, Entry]]:
    return [
        (release.version, entry)
        for release in research.releases
        for entry in release.entries
        if entry.kind in WEIGHTS
    ]
