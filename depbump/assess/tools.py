"""Ties the notes to a package that the repo runs, rather than imports."""

import re
from collections.abc import Iterator

from depbump.assess.match_notes import quote
from depbump.assess.note_subjects import ParsedNote, is_distinctive
from depbump.records.analysis import Analysis
from depbump.records.findings import Finding, Site
from depbump.records.wording import count
from depbump.research.notes.span import number
from depbump.system.files import Files

_RUNTIME = re.compile(
    r"\b(python|node(\.?js)?|pypy|cpython|msrv|rust|go)\b\W{0,4}(versions? |is now |to )?[v<>= ]{0,4}\d",
    re.IGNORECASE,
)
"""Dropping a runtime is settled by the look-up."""


def findings(
    name: str, comparison: Analysis, notes: list[ParsedNote], files: Files, compatible: bool
) -> Iterator[Finding]:
    breaking = [
        one
        for one in notes
        if one.entry.kind == "breaking" and not one.is_cosmetic and not _RUNTIME.search(one.lead[:120])
    ]
    if not breaking or not (comparison.runs or comparison.configures):
        return
    settings = _settings(comparison, files)
    tied = False
    for reading in breaking:
        words = {span.partition("=")[0] for span in reading.spans} | reading.parameters
        for word in sorted(words & settings.keys() - {name}):
            if is_distinctive(word) or "-" in word:
                tied = True
                yield _finding(
                    f"{name}({word})",
                    f"The notes of {reading.version} change `{word}`",
                    reading,
                    settings[word],
                )
    if not compatible and not tied:
        verb = "runs and configures" if comparison.configures else "runs"
        summary = f"The repo {verb} {name}, and its notes list {count(len(breaking), 'change')} of behaviour"
        yield _finding(
            name,
            summary,
            max(breaking, key=_weight),
            comparison.configures or comparison.runs,
        )


def _weight(reading: ParsedNote) -> tuple[bool, ...]:
    """A tool's user meets its options, and a major's first release holds what was saved up for it."""
    names_option = any(span.startswith("--") for span in reading.spans)
    opens_major = not any(number(reading.version).release[1:])
    return opens_major, reading.is_flagged, names_option, reading.is_removal


def _finding(subject: str, summary: str, reading: ParsedNote, sites: list[Site]) -> Finding:
    return Finding(
        effect="review",
        kind="tool-changed",
        subject=subject,
        summary=summary,
        source=reading.entry.source,
        sites=sites,
        quote=quote(reading),
        fix="Run it once at the new version, as `depbump verify` does.",
    )


def _settings(comparison: Analysis, files: Files) -> dict[str, list[Site]]:
    """Where each word stands on the lines that run the tool, and in its section of each config file."""
    words: dict[str, list[Site]] = {}
    for site in comparison.runs + comparison.configures:
        lines = files.text(site.path).split("\n")
        for at in range(site.line, len(lines) + 1) if site in comparison.configures else [site.line]:
            line = lines[at - 1]
            if at > site.line > 1 and line.startswith("["):
                break
            for word in set(re.findall(r"[\w$-]+", line)):
                words.setdefault(word, []).append(Site(site.path, at))
    return words
