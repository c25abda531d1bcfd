"""Reads one document: which releases of the range it tells of, their entries, and where it points."""

import posixpath
import re
from itertools import pairwise
from typing import Literal

from msgspec import Struct

from depbump.records.errors import Refused
from depbump.records.research import Entry
from depbump.research.notes import cutting, html, inline, outline, scopes, titles, traits
from depbump.research.notes.cutting import Cut
from depbump.research.notes.entries import Composer
from depbump.research.notes.items import Splitter
from depbump.research.notes.outline import Heading
from depbump.research.notes.span import Span, number
from depbump.system.workers import once

LARGEST = 4 << 20
Role = Literal["changelog", "guide", "readme"]

_POINTER = re.compile(
    r"(?i)^(?!\W*(?:fix|add|feat|chore|docs)\w*\W)(?:.{0,200}?\W)??(?:"
    r"(?:see|refer to|read|check(?: out)?|view|visit|found|available|moved|full|details)\b.{0,80}?"
    r"(?:change ?log|changes|notes|blog|announcement|post|history|releases|guide|https?:)"
    r"|(?:change ?log|notes|changes)\b.{0,40}?(?:https?:|\bhere\b))",
    re.DOTALL,
)
_REMARK = re.compile(
    r"\d[\])*_`]*(?::[*_]*| [-\u2013\u2014]+) +"
    r"(?=(?:\S*[A-Za-z`]{3}\S* (?:[\d.]+ )?){2})(?!\w+ \d+\b(?!\.\d))"
)
"""Words after a version, but not a date."""
_TITLE = re.compile(r"^title: +[\"']?([^\n\"']+)", re.MULTILINE)
_MDX_MARKUP = re.compile(
    r"\{/\*(?:(?!\{/\*).){0,5000}?\*/\}|^ *</?[A-Z][^<>\n]{0,300}> *$", re.DOTALL | re.MULTILINE
)
"""Comments, and components' tags on lines of their own."""
_COURTESY = re.compile(r"(?i)releas|announc|thank|install|is out|available|happy|enjoy|\bteam\b")
_BARE = re.compile(
    r"(?i)https?://\S+|\b(?:v|release[ds]?|version|notes?|changelog|tbd|todo|unreleased)\b|[\W\d_]"
)


class Document(Struct, kw_only=True):
    """A file, a page or a release's text, with what its place says of it."""

    text: str
    path: str
    """Its name says what it is and how it is written."""
    source: str
    line_mark: str = ""
    """What joins a line's number to `source`, where that can cite a line."""
    role: Role | None = None
    version: str | None = None
    """The release that it is about, where its place says so."""
    shared: bool = False
    """It may serve other packages too."""


class Section(Struct, array_like=True):
    """What one document says of one release."""

    version: str
    entries: list[Entry]
    links: list[inline.Link]
    covers: bool
    """False for what cannot stand in for the release's notes: a guide, or a stub that points elsewhere."""


class Reading(Struct):
    """What one document says of the range."""

    sections: list[Section]
    versions: list[str]
    """All that it has headings for, in the range or not."""


def stem(path: str) -> str:
    """Return a file's name without its ending, or its folder's name if it is an index."""
    name = posixpath.basename(path.rstrip("/").removesuffix("/index.html").removesuffix("/index.md"))
    return re.sub(r"\.(?:md|mdx|markdown|rst|txt|html?|adoc|rdoc)$", "", name, flags=re.IGNORECASE)


def version_of(path: str) -> str | None:
    """Return the version in a file's name, or in a folder such as `changes-3.8` or `releases/3.8`."""
    *above, folder = posixpath.dirname(path).lower().split("/")[-2:]
    filed = re.search(titles.NOTES, folder) or any(re.fullmatch(titles.NOTES, one) for one in above)
    return titles.name_version(stem(path)) or (titles.name_version(folder) if filed else None)


def role_of(path: str) -> Role:
    """Return what kind of document a path suggests."""
    name, folder = stem(path).lower(), posixpath.basename(posixpath.dirname(path.rstrip("/"))).lower()
    if re.search(titles.GUIDE, name) or re.match(titles.GUIDE, folder):
        return "guide"
    return "readme" if name.startswith("readme") else "changelog"


def read(document: Document, span: Span) -> Reading:
    """Return what a document says of each release in the range. Raises `Refused` if that is too much."""
    source = _Source(document, span)
    end = Cut(Heading(len(source.lines), 0, 0, ""), [])
    cuts = _cut(document, source.text, list(source.headings.values()), span)
    wanted = [
        (version, cut, following.heading.line)
        for cut, following in pairwise([*cuts, end])
        for version in cut.versions
        if version in span
    ]
    if sum(len(line) for _, cut, stop in wanted for line in source.lines[cut.heading.line : stop]) > LARGEST:
        raise Refused(f"{document.source} has over the limit of {LARGEST >> 20} MB on these releases")
    sections = [source.section(*one) for one in wanted]
    return Reading(sections, [version for cut in cuts if cut.heading.level for version in cut.versions])


class _Source:
    """A document as lines. What only entries need is worked out when the first release is read."""

    def __init__(self, document: Document, span: Span) -> None:
        self.document, self.span = document, span
        self.text, self.markdown = _prepared(document, span)
        self.lines = self.text.split("\n")
        self.headings = {heading.line: heading for heading in outline.headings(self.lines, self.markdown)}
        self.line_mark = "" if _is_html(document) else document.line_mark

    def section(self, version: str, cut: Cut, end: int) -> Section:
        composer = Composer(self.span, self._known, self._cite, cut.guide)
        start = _keep_remark(self.lines, cut.heading)
        entries = list(composer.entries(Splitter(self.lines, self.markdown).split(start, end, self.headings)))
        inline.plain(cut.heading.title[:400], self._known, composer.links)
        covers = not cut.guide and not _is_stub(entries, self.span)
        own = scopes.own_entries(entries, self.span, self._scoped) if self.document.shared else entries
        return Section(version, own, composer.links, covers)

    def _cite(self, line: int) -> str:
        return self.document.source + (f"{self.line_mark}{line}" if self.line_mark else "")

    @property
    @once
    def _known(self) -> dict[str, str]:
        return inline.definitions(self.text)

    @property
    @once
    def _scoped(self) -> bool:
        return scopes.are_packages(self.text, self.span)


def _prepared(document: Document, span: Span) -> tuple[str, bool]:
    """Return the text with its comments blanked, and whether it is Markdown."""
    text = document.text.replace("\r\n", "\n").replace("\r", "\n")
    if _is_html(document):
        return html.to_markdown(html.trim(text, span)), True
    hidden = r"<!--(?:(?!<!--).){0,5000}?-->"
    text = re.sub(hidden, _blank, text, flags=re.DOTALL) if "<!--" in text else text
    if document.path.endswith(".mdx"):
        text = _MDX_MARKUP.sub(_blank, text)
    text = re.sub(r"\A---\n(?:[\w-]+:.*\n)(?:.*\n){0,40}?---\n", _blank, text)
    suffix = posixpath.splitext(document.path)[1].lower()
    return text, suffix in (".md", ".mdx", ".markdown") or (suffix != ".rst" and "\n## " in text)


def _is_html(document: Document) -> bool:
    return html.is_html(document.text) or (document.path.endswith(".html") and "</" in document.text)


def _blank(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def _cut(document: Document, text: str, headings: list[Heading], span: Span) -> list[Cut]:
    role, name = document.role or role_of(document.path), stem(document.path)
    title = _TITLE.search(document.text[:300])
    if role == "changelog" and title and titles.is_guide_name(title[1], span):
        role = "guide"
    if role == "readme":
        return cutting.readme(headings, span)
    if role == "changelog":
        version = document.version or version_of(document.path)
        return cutting.changelog(headings, span, [version] if version else [])
    stated = titles.guide_version(name, span) or _newest_mentioned(text, span)
    version = stated or (span.boundary if document.version or _names_a_line(text, span) else None)
    version = version or document.version
    return cutting.guide(headings, span, [version] if version else [])


def _newest_mentioned(text: str, span: Span) -> str | None:
    """Return the version that a guide's first lines give, for one with none in its name or headings."""
    named = re.escape(span.name.rpartition("/")[2])
    opening = re.sub(rf"(?i)\bfrom (?:{named} )?(?:v|version )?[\d.]+", "", text[:1200])
    mentions = re.findall(rf"(?i)(?:\bv|\bversion |{named} v?)(\d{{1,3}}(?:\.\d{{1,3}})?)\b", opening)
    return max(mentions, key=lambda version: (version in span, number(version)), default=None)


def _names_a_line(text: str, span: Span) -> bool:
    """Return whether a guide names a side of the upgrade. If not, it is on moving from another library."""
    lines = "|".join(re.escape(".".join(map(str, side.line))) for side in (span.low, span.high))
    return bool(re.search(rf"(?i)\b(?:v|version )(?:{lines})\b|(?<![\w.])(?:{lines})\.[0x]\b", text))


def _keep_remark(lines: list[str], heading: Heading) -> int:
    """Return the line where a release's text starts. "1.2.0: Fixed the parser" has it in its heading."""
    remark = _REMARK.search(heading.title)
    if heading.level < outline.UNMARKED or not remark:
        return heading.end
    lines[heading.line] = heading.title[remark.end() :]
    return heading.line


def _is_stub(entries: list[Entry], span: Span) -> bool:
    """Return whether the notes are empty, or only courtesies around a pointer to the real ones."""
    if len(entries) > 8 or any(entry.kind in ("breaking", "deprecation", "security") for entry in entries):
        return False
    telling = [entry for entry in entries if len(_BARE.sub("", entry.text)) > 3]
    rest = [
        entry
        for entry in telling
        if len(entry.text) > 400
        or not (_POINTER.search(entry.text) or traits.only_points(entry.text, span.names))
    ]
    if len(rest) < len(telling):
        return all(_COURTESY.search(entry.text) for entry in rest)
    return not rest
