"""The researcher: finds what code missed about one upgrade. It reads the web, so it never sees the repo."""

import contextlib
from collections.abc import Collection, Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from depbump.ai.brief import NOTES
from depbump.ai.case import notes_of, notes_text
from depbump.ai.errors import RejectedClaim
from depbump.ai.file_tools import FileTools, Folder, as_data, find_quote, squeezed
from depbump.ai.package_files import PackageMove
from depbump.ai.task import Task, prompt
from depbump.api.context import Context
from depbump.lookup.candidate import Candidate
from depbump.lookup.privacy import is_public
from depbump.records.errors import DepbumpError, Unreadable
from depbump.records.registry import Metadata
from depbump.records.research import Entry, ReleaseNotes, Research
from depbump.records.wording import count, join_names
from depbump.research import pages
from depbump.research.forges import addresses
from depbump.research.remote import DAY, SETTLED

LONGEST = 500
WEB_SEARCH = {
    "type": "web_search_20260318",
    "name": "web_search",
    "max_uses": 3,
    "allowed_callers": ["direct"],
}


class Change(Struct):
    """The claim that a release makes a change, with the words that say so."""

    version: str
    kind: Literal["breaking", "deprecation", "security"]
    summary: str
    source: str
    quote: str
    names: list[str] = []
    migration: str = ""


class Findings(Struct):
    releases: dict[str, list[Entry]] = {}


class Web(Folder):
    """Public pages, by their addresses after `http`. They come through the same guard as all research."""

    names: Collection[str] = ()

    def __init__(self, context: Context, is_allowed: bool) -> None:
        self.context, self.is_allowed = context, is_allowed
        self.had_failure = False

    def __contains__(self, name: str) -> bool:
        return name.startswith(("://", "s://"))

    def read(self, name: str) -> bytes:
        url = f"http{name}"
        if not self.is_allowed:
            raise Unreadable(url, "no page may be fetched for this package.")
        try:
            page = pages.fetch(self.context, addresses.readable(self.context, url))
        except DepbumpError:
            self.had_failure = True
            raise
        if not page or not page.body:
            raise Unreadable(url, "there is no such page.")
        return page.text.encode(errors="replace")


class Researcher(Task[Findings]):
    """Looks for the notes of one move that code did not find."""

    stage = "research"
    claims = {"changes": Change}
    turns = 30
    effort = "low"
    usual_reads = 4
    file_tools: FileTools

    def __init__(self, context: Context, row: Candidate, research: Research) -> None:
        settings = context.settings
        self.row, self.research = row, _public(research, context)
        self.web = Web(context, "web" in settings.sources and _may_be_named(context, row))
        move = PackageMove(row.registry, row.name, row.current, research.target)
        self.archives = {"@old/": move.diff.old, "@new/": move.diff.new, "@source/": move.sources.new}
        if "registry" not in settings.sources:
            self.archives = {}
        tools = FileTools({**self.archives, "http": self.web}, settings.ai_window)
        tools.documents[NOTES] = notes_text(notes_of(self.research)) or "No notes were found."
        name = f"{research.ecosystem}-{row.name}-{row.current}-{research.target}"
        super().__init__(name, self._brief(), Findings(), tools)
        self.system += f"\n\n{prompt(f'research-{research.ecosystem}')}".rstrip()
        self.server_tools = [WEB_SEARCH] if self.web.is_allowed and settings.ai_web_search else []
        # A private package may have a public one's name and versions.
        self.inputs = tools.documents[NOTES], move.diff.new.archive.key

    def _brief(self) -> str:
        research = self.research
        lines = [
            f"{research.ecosystem} package {research.name}, from {research.current} to {research.target}."
        ]
        if self.archives:
            lines.append("Its archives are the folders `@old/` and `@new/`, and perhaps `@source/`.")
        lines.append("You may read web pages." if self.web.is_allowed else "Web pages cannot be read.")
        entries = count(sum(len(release.entries) for release in research.releases), "entry", "entries")
        lines.append(f"`{NOTES}` has {entries}.")
        return "\n".join([*lines, as_data("\n".join(self._facts()))])

    def _facts(self) -> Iterator[str]:
        if missing := self.research.missing:
            incompatible = [version for version in missing if version in _incompatible_releases(self.row)]
            versions = join_names(incompatible + missing, 8)
            yield f"No notes were found for {count(len(missing), 'release')}: {versions}."
        yield from (f"Gap: {gap[:150]}" for gap in self.research.gaps[:3])
        yield from (f"Tried: {line[:150]}" for line in self.research.tried[:5])
        if self.web.is_allowed:
            metadata = Metadata()
            with contextlib.suppress(DepbumpError):
                metadata = self.row.registry.metadata(self.row.name, self.research.target)
            links = {"Repository": metadata.repository or "", **metadata.links}
            yield from [f"{label[:30]}: {url[:150]}" for label, url in links.items() if url][:6]

    def admit(self, claim: Change) -> None:
        version = self._version(claim.version)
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
            for note in notes_of(self.research):
                if find_quote(claim.quote, note.entry.text):
                    return note.entry.source
        elif claim.source not in self.file_tools.seen or claim.source in self.file_tools.documents:
            raise RejectedClaim(f"You have not read {claim.source[:100]}.")
        elif line := find_quote(claim.quote, self.file_tools.text(claim.source)):
            prefix, _, path = claim.source.partition("/")
            folder = self.archives.get(f"{prefix}/")
            return folder.archive.cite(path, line) if folder else claim.source
        raise RejectedClaim("The quote is not in that source. Copy at least a few words of it exactly.")

    def lifetime(self) -> float:
        return DAY if self.web.had_failure else SETTLED


def _incompatible_releases(row: Candidate) -> set[str]:
    """Return the releases that the package's own versioning does not call compatible with the one before."""
    versions = [release.version for release in row.newer]
    steps = zip([row.current, *versions], versions, strict=False)
    return {new for old, new in steps if not row.versions.compatible(old, new)}


def _may_be_named(context: Context, row: Candidate) -> bool:
    try:
        return is_public(context, row.registry, row.name)
    except DepbumpError:
        return False


def with_findings(research: Research, findings: Findings, row: Candidate) -> Research:
    """Return the research with the model's entries. `missing` stays as code found it."""
    releases = {release.version: list(release.entries) for release in research.releases}
    for version, entries in findings.releases.items():
        releases.setdefault(version, []).extend(entries)
    line = f"model: {count(sum(map(len, findings.releases.values())), 'change')}"
    return replace(
        research,
        releases=[ReleaseNotes(version, releases[version]) for version in sorted(releases, key=row.order)],
        tried=[*research.tried, line],
    )


def _public(research: Research, context: Context) -> Research:
    """Return the research without the notes that the repo's config adds, which may be its own files."""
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
