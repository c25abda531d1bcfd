"""The researcher: finds what code missed about one upgrade. It reads the web, so it never sees the repo."""

import contextlib
import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from depbump.ai.file_tools import RejectedClaim, data, find_quote, squeezed
from depbump.ai.published import LINK, ArchiveDesk, Published
from depbump.ai.task import Task, prompt
from depbump.api.context import Context
from depbump.lookup.candidate import Candidate
from depbump.lookup.privacy import is_public
from depbump.records.errors import DepbumpError
from depbump.records.registry import Metadata
from depbump.records.research import Entry, ReleaseNotes, Research
from depbump.records.wording import count, join_names
from depbump.research.remote import DAY, SETTLED

NOTES = "@notes"
NOTES_SHOWN = 1500
LONGEST = 500
WEB_SEARCH = {
    "type": "web_search_20260318",
    "name": "web_search",
    "max_uses": 3,
    "allowed_callers": ["direct"],
}


class Change(Struct):
    version: str
    kind: Literal["breaking", "deprecation", "security"]
    summary: str
    source: str
    quote: str
    names: list[str] = []
    migration: str = ""


class Coverage(Struct):
    version: str
    source: str


class Findings(Struct):
    releases: dict[str, list[Entry]] = {}
    covered: list[str] = []
    """The releases whose notes code lacked, and the model has read."""


class Researcher(Task[Findings]):
    stage = "research"
    claims = {"changes": Change, "covered": Coverage}
    turns = 8
    desk: ArchiveDesk

    def __init__(self, context: Context, row: Candidate, research: Research) -> None:
        settings = context.settings
        self.row, self.research = row, _public(research, context)
        web = "web" in settings.sources and is_public(context, row.registry, row.name)
        self.published = Published(context, row, research.target, web=web)
        self.desk = ArchiveDesk(self.published)
        name = f"{research.ecosystem}-{row.name}-{row.current}-{research.target}"
        super().__init__(name, self._brief(), Findings(), self.desk)
        self.system += f"\n\n{prompt(f'research-{research.ecosystem}')}".rstrip()
        self.server_tools = [WEB_SEARCH] * (web and settings.ai_web_search)
        self.inputs = self.desk.papers.copy(), [archive.key for archive in self.published.archives.values()]

    def _brief(self) -> str:
        research = self.research
        lines = [
            f"{research.ecosystem} package {research.name}, from {research.current} to {research.target}."
        ]
        if folders := [f"`{folder}`" for folder in self.published.archives]:
            lines.append(f"Its published archives are the folders {', '.join(folders)}.")
        lines.append("You may read web pages." if self.published.web else "Web pages cannot be read.")
        if facts := "\n".join(self._facts()):
            lines.append(data(facts))
        if entries := _weightiest_first(research):
            listed = "\n".join(
                f"{version} {entry.kind}: {squeezed(entry.text)}" for version, entry in entries
            )
            lines += ["The notes found so far:", self.desk.excerpt(NOTES, listed, NOTES_SHOWN)]
        return "\n".join(lines)

    def _facts(self) -> Iterator[str]:
        if missing := self.research.missing:
            leaps = [version for version in missing if version in leaps_of(self.row)]
            versions = join_names(leaps + missing, 8)
            yield f"No notes were found for {count(len(missing), 'release')}: {versions}."
        yield from (f"Gap: {gap[:150]}" for gap in self.research.gaps[:3])
        yield from (f"Tried: {line[:150]}" for line in self.research.tried[:5])
        if self.published.web:
            metadata = Metadata()
            with contextlib.suppress(DepbumpError):
                metadata = self.row.registry.metadata(self.row.name, self.research.target)
            links = {"Repository": metadata.repository or "", **metadata.links}
            yield from [f"{label[:30]}: {url[:150]}" for label, url in links.items() if url][:6]

    def admit(self, claim: Change | Coverage) -> None:
        version = self._version(claim.version)
        if isinstance(claim, Coverage):
            self._admit_coverage(version, claim.source)
            return
        if len(claim.quote) > LONGEST:
            raise RejectedClaim(f"Quote at most {LONGEST} characters.")
        reading = squeezed(f"{claim.summary[:LONGEST]} {claim.migration[:LONGEST]}")
        text = f"{claim.quote.strip()}\n\nAs a model reads it: {reading}"
        names = [name[:100] for name in claim.names[:12]]
        entry = Entry(text, claim.kind, self._citation(claim), names=names, by_model=True)
        self.result.releases.setdefault(version, []).append(entry)

    def _version(self, given: str) -> str:
        order = self.row.order
        release = self.row.release(given.removeprefix("v")) or self.row.release(given)
        if not release or not order(self.row.current) < order(release.version) <= order(self.research.target):
            raise RejectedClaim(
                f"{given[:40]} is not a release after {self.row.current} and up to the target."
            )
        return release.version

    def _citation(self, claim: Change) -> str:
        if claim.source == NOTES:
            for _, entry in _weightiest_first(self.research):
                if find_quote(claim.quote, entry.text):
                    return entry.source
        elif claim.source not in self.desk.seen or claim.source in self.desk.papers:
            raise RejectedClaim(f"You have not read {claim.source[:100]}.")
        elif line := find_quote(claim.quote, self.desk.text(claim.source)):
            return self.published.cite(claim.source, line)
        raise RejectedClaim("The quote is not in that source. Copy at least a few words of it exactly.")

    def _admit_coverage(self, version: str, source: str) -> None:
        """A manifest or a banner also holds the number, so the source must be a page or a document."""
        numbers = self.desk.seen.get(source)
        rows = self.desk.text(source).split("\n") if numbers else []
        shown = "\n".join(rows[number - 1] for number in numbers or ())
        is_prose = LINK.match(source) or re.search(r"\.(mdx?|rst|txt|html?)$|/[A-Z]+$", source)
        number = re.sub(r"(\.0){1,2}$", "", version.removeprefix("v"))
        if not is_prose or not re.search(rf"(?<![\d.]){re.escape(number)}(\.0){{0,2}}(?!\.?\d)", shown):
            raise RejectedClaim(f"What you read of {source[:100]} is not notes that name {version}.")
        self.result.covered.append(version)

    def finish(self) -> None:
        if self.dropped:  # what was dropped may have been a real change, misquoted
            self.result.covered = []

    def lifetime(self) -> float:
        return DAY if self.published.had_failure else SETTLED


def leaps_of(row: Candidate) -> set[str]:
    """The releases that the package's own versioning does not call compatible with the one before."""
    versions = [release.version for release in row.newer]
    steps = zip([row.current, *versions], versions, strict=False)
    return {new for old, new in steps if not row.versions.compatible(old, new)}


def with_findings(research: Research, findings: Findings, row: Candidate) -> Research:
    """`missing` stays as code found it, so that no verdict of code's rests on a model's word."""
    releases = {release.version: list(release.entries) for release in research.releases}
    for version, entries in findings.releases.items():
        releases.setdefault(version, []).extend(entries)
    line = f"model: {count(sum(map(len, findings.releases.values())), 'change')}"
    line += f"; it read the notes of {join_names(findings.covered)}" * bool(findings.covered)
    return replace(
        research,
        releases=[ReleaseNotes(version, releases[version]) for version in sorted(releases, key=row.order)],
        tried=[*research.tried, line],
    )


def _public(research: Research, context: Context) -> Research:
    """Without the notes that the repo's config adds, which may be its own files."""
    own = tuple(place for places in context.settings.notes.values() for place in places)
    releases = [
        ReleaseNotes(release.version, [one for one in release.entries if not one.source.startswith(own)])
        for release in research.releases
    ]
    tried, gaps = (
        [line for line in lines if not line.startswith("notes: ")]
        for lines in (research.tried, research.gaps)
    )
    return replace(research, releases=releases, tried=tried, gaps=gaps)


def _weightiest_first(research: Research) -> list[tuple[str, Entry]]:
    entries = [(release.version, entry) for release in research.releases for entry in release.entries]
    return sorted(entries, key=lambda pair: (pair[1].kind != "breaking", pair[1].kind != "deprecation"))
