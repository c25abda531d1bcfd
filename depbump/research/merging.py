"""Joins what the sources found, without repeats: the earliest release keeps an entry."""

import re

from msgspec.structs import replace

from depbump.notes.span import Number, Span, number
from depbump.records.research import Entry, ReleaseNotes
from depbump.research.found import Part

_CREDITS = re.compile(
    r"https?://\S+|(?:by )?@[\w-]+(?![\w/-])(?: in\b)?|(?:closes )?#\d+|\b(?=\w*\d)[0-9a-f]{7,40}\b"
)
_PUNCTUATION = re.compile(r"[^\w<>=!]+")
SHORT = 24
"""Words as few as these mean something only with their heading."""


def merge(parts: list[Part], span: Span) -> list[ReleaseNotes]:
    releases: dict[Number, ReleaseNotes] = {}
    kept: dict[str, tuple[ReleaseNotes, int]] = {}
    for part in sorted(parts, key=lambda part: number(part.version)):
        release = releases.setdefault(number(part.version), ReleaseNotes(span.spell(part.version), []))
        for entry in part.entries:
            first, index = kept.setdefault(_gist(entry), (release, len(release.entries)))
            if first is release and index == len(release.entries):
                release.entries.append(entry)
            elif entry.kind == "breaking":  # only the final release's notes may say so
                first.entries[index] = replace(first.entries[index], kind="breaking")
    for part in parts:
        if not (release := releases[number(part.version)]).entries:
            earlier = kept[_gist(part.entries[0])][0].version
            release.entries.append(
                Entry(f"Its notes repeat those of {earlier}.", "other", part.entries[0].source)
            )
    return list(releases.values())


def _gist(entry: Entry) -> str:
    """The same for one entry as a changelog and a release page word it."""
    gist = _PUNCTUATION.sub("", _CREDITS.sub("", entry.text.lower()))
    return gist if len(gist) > SHORT else f"{gist} {entry.heading.rpartition(' > ')[2].lower()}"
