"""One upgrade on the page: a line that unfolds into all that is known of it."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from urllib.parse import quote

from depbump.api.reporting import ReportContext
from depbump.records.research import Research
from depbump.records.wording import count, join_names

from ..outline import appendices, details, unique
from ..outline.details import Section
from ..outline.merging import Row
from ..outline.overview import Overview
from ..outline.takes import Take
from ..outline.terms import WEIGHTY
from ..wording import address, age, joined, line
from . import items
from .syntax import Content, Html, bullets, data, fold, prose, tag

MOST_ITEMS = 200
"""Of one section. The rest is counted, and stands in the step's file under impact/."""


class Upgrades:
    def __init__(self, overview: Overview, context: ReportContext) -> None:
        self.context = context
        self.anchors = {row: f"u{number}" for number, row in enumerate(overview.rows, 1)}
        self.furthest_behind = max([1, *(row.upgrade.behind for row in overview.rows)])

    def whole(self, row: Row, commands: Sequence[str] = (), *, is_open: bool = False) -> Html:
        context, anchor = self.context, self.anchors[row]
        research = context.research(row.upgrade)
        work, rest = details.work(row, context), details.background(row, context) + details.uses(row, context)
        accepting = details.accepting(row, (item for part in work for item in part.items), context.commands)
        noted = {entry.source for one in (research.releases if research else ()) for entry in one.entries}
        changes = details.changed_code(row, context)
        writer = items.Writer(anchor, noted, has_code=bool(changes))
        verdict = details.verdict(row)
        code = [items.diff(change) for change in changes]
        body = [
            tag("p", prose(verdict)) if verdict else None,
            [_section(section, writer) for section in work],
            [tag("p.quiet", "Once you have read them:"), items.command(accepting)] if accepting else None,
            [_section(section, writer) for section in rest],
            fold(".code", f"The package's old and new code ({len(code)})", code, id=f"{anchor}-code")
            if code
            else None,
            _notes(row, research, anchor) if research else None,
            map(items.command, commands),
            tag("p.quiet", f"{row.origin} {join_names(row.manifests, 20)}."),
        ]
        return fold(
            f".upgrade.{row.status}",
            self._line(row, row.upgrade.target, row.status, details.halfway(row)),
            tag("div.body", body),
            is_open=is_open,
            id=anchor,
            data_status=row.status,
            data_name=line(joined([row.name, row.upgrade.alias])),
            data_terms="\n".join(map(line, unique([_terms(row, work + rest)]))),
        )

    def pointer(self, take: Take) -> Html:
        """Return a link to an upgrade that is told further down, for the part of it that is safe or done."""
        row = take.row
        rest = "still needs you" if take.is_whole else f"{row.upgrade.target}: {row.status}"
        cells = self._line(row, take.version, "done" if row.taken else "safe", rest)
        return tag("a.pointer", cells, href=f"#{self.anchors[row]}")

    def _line(self, row: Row, version: str, status: str, remark: str) -> Content:
        upgrade = row.upgrade
        behind = f"{count(upgrade.behind, 'release')} behind"
        if upgrade.latest != version:
            behind += f" {upgrade.latest}"
        return [
            tag(f"span.badge.{status}", status),
            tag("span.name", row.name, tag("span.quiet", f" {row.place}") if row.place else None),
            tag("span.versions", f"{upgrade.current} → ", tag("b", version)),
            tag("span.remark.quiet", remark),
            tag("span.distance.quiet", self._bar(row), behind, title=age(upgrade.days_behind))
            if upgrade.behind and not row.taken
            else None,
            tag("span.match"),
        ]

    def _bar(self, row: Row) -> Html:
        """Return a bar that grows with the releases behind. Its green share is safe."""
        upgrade = row.upgrade
        length = 100 * math.log1p(max(upgrade.behind, 0)) / math.log1p(self.furthest_behind)
        share = upgrade.safe_behind / max(upgrade.behind, 1)
        # One breaking release among hundreds must still show.
        safe = length if share >= 1 else min(length * share, length - 4)
        bars = [
            tag(f"rect.{part}", width=f"{width:.1f}%", height="100%", rx=2)
            for part, width in (("all", length), ("cleared", safe))
            if width > 0
        ]
        title = (
            f"{upgrade.safe_behind} of the {count(upgrade.behind, 'release')} up to {upgrade.latest} are safe"
        )
        return tag("svg", tag("title", title), bars, role="img")


def _section(section: Section, writer: items.Writer) -> Html:
    shown = section.items[:MOST_ITEMS]
    content: list[Content] = [writer.item(item, is_repeat) for item, is_repeat in details.with_repeats(shown)]
    if hidden := len(section.items) - len(shown):
        content.append(tag("p.quiet", f"… and {hidden} more, in the files under impact/."))
    if section.is_open:
        return tag("div.part", tag("h4", section.title), content)
    return fold(".part", f"{section.title} ({len(section.items)})", content)


def _terms(row: Row, sections: list[Section]) -> Iterator[str]:
    """Yield what a search can find the row by, beside its name. The page shows the one that matched."""
    yield from row.manifests
    yield from (known.id for known in row.upgrade.fixes + row.upgrade.remains)
    yield from (alias for known in row.upgrade.fixes + row.upgrade.remains for alias in known.aliases)
    yield from (finding.subject for finding in row.findings)
    for section in sections:
        for item in section.items:
            yield from (site.path for site in item.sites)
            yield item.subject


def _notes(row: Row, research: Research, anchor: str) -> Html:
    """Return the fold of the release notes. The script writes them out when it is opened."""
    limits = [[tag("h5", title), bullets(map(prose, lines))] for title, lines in appendices.limits(research)]
    title = f"Release notes: {appendices.contents(research)}"
    if not research.releases:
        return fold(".part", "No release notes were found", limits)
    link_to = cache(address)
    releases = [
        {
            "version": release.version,
            "entries": [
                (entry.kind, entry.kind in WEIGHTY, entry.text, entry.source, link_to(entry.source))
                for entry in appendices.weightiest_first(release.entries)
            ],
        }
        for release in research.releases
    ]
    file = tag("p.quiet", tag("a", "The same as a Markdown file", href=f"./{quote(row.upgrade.research)}"))
    return fold(".part.notes", title, data(releases), tag("div.releases"), file, limits, id=f"{anchor}-notes")
