"""Joins what the sources found, without repeats: the earliest release keeps an entry."""

import functools
import re

from msgspec.structs import replace

from depbump.records.research import Entry, ReleaseNotes
from depbump.research.found import Part
from depbump.research.notes.span import Number, Span, number

_HANDLE = r"[\w-]+(?![\w/-])(?: in\b)?"
_CREDITS = re.compile(rf"https?://\S+|by @{_HANDLE}|@{_HANDLE}|closes #\d+|#\d+")
_COMMIT = re.compile(r"(?=\w*\d)[0-9a-f]{7,40}")
_PUNCTUATION = re.compile(r"[^\w<>=!]+")
_REVERT = re.compile(
    r'(?i)(?:[^.;"]{0,60}?[:\])] )?revert(?:s|ed)?:? (?:(?:of|the|PR|changes?|in|from) ){0,4}(#\d+|"[^"]+")'
)
_IN_PART = re.compile(r"(?i)\bpart(?:s|ly|ial|ially)?\b|\bexcept\b|\bonly (?:for|on)\b|revert.{0,9}revert")
SHORT = 24
"""Words as few as these mean something only with their heading."""


def merge(parts: list[Part], span: Span) -> list[ReleaseNotes]:
    """Return each release's entries, oldest first, with each entry once."""
    releases: dict[Number, ReleaseNotes] = {}
    kept: dict[str, tuple[ReleaseNotes, int]] = {}
    for part in sorted(parts, key=lambda part: number(part.version)):
        release = releases.setdefault(number(part.version), ReleaseNotes(span.spell(part.version), []))
        for entry in part.entries:
            first, index = kept.setdefault(_gist(entry), (release, len(release.entries)))
            if first is release and index == len(release.entries):
                release.entries.append(entry)
            elif entry.kind == "breaking":  # only the final release's notes may say so
                first.entries[index] = _as_breaking(first.entries[index], entry)
    for part in parts:
        if not (release := releases[number(part.version)]).entries:
            earlier = kept[_gist(part.entries[0])][0].version
            release.entries.append(
                Entry(f"Its notes repeat those of {earlier}.", "other", part.entries[0].source)
            )
    _withdraw(list(releases.values()))
    return list(releases.values())


def _as_breaking(kept: Entry, repeat: Entry) -> Entry:
    if kept.kind == "breaking" and (kept.declared or not repeat.declared):
        return kept
    return replace(kept, kind="breaking", declared=repeat.declared, loud=repeat.loud, scope=repeat.scope)


def _withdraw(releases: list[ReleaseNotes]) -> None:
    """Mark as harmless each change of which the last that later releases say is that they revert it whole."""
    if not any(_reverted(entry.text) for release in releases for entry in release.entries):
        return
    fates: dict[str, str | None] = {}
    for release in reversed(releases):
        for index, entry in enumerate(release.entries):
            if (entry.kind == "breaking" or entry.changes_default) and not _REVERT.match(entry.text):
                later = [fates[mark] for mark in _marks(entry.text) if mark in fates]
                if later and all(later):
                    release.entries[index] = replace(
                        entry, kind="other", declared=False, changes_default=False, reverted_in=later[0]
                    )
        for entry in release.entries:
            reverted = _reverted(entry.text)
            for mark in _marks(reverted or entry.text):
                fates.setdefault(mark, release.version if reverted else None)


def _reverted(text: str) -> str | None:
    """Return the ticket or the quoted words of the change that an entry takes back."""
    revert = _REVERT.match(text) if "evert" in text else None
    return revert[1] if revert and not _IN_PART.search(text) else None


def _marks(text: str) -> list[str]:
    """Return what a later entry may know a change by: its tickets and its words."""
    words = _words(text)
    tickets = re.findall(r"(?<![\w/])#\d+", text)
    return [*tickets, words] if len(words) > SHORT else tickets


def _words(text: str) -> str:
    return "".join(map(_bare, _CREDITS.sub("", text.lower()).split()))


@functools.lru_cache(1 << 14)
def _bare(word: str) -> str:
    return "" if _COMMIT.fullmatch(bare := _PUNCTUATION.sub("", word)) else bare


def _gist(entry: Entry) -> str:
    """Return a key that is the same for one entry as a changelog and a release page word it."""
    gist = _words(entry.text)
    return gist if len(gist) > SHORT else f"{gist} {entry.heading.rpartition(' > ')[2].lower()}"
