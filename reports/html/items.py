"""Findings, notes, uses and diffs on the page."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from depbump.records.findings import Site
from depbump.records.wording import count

from ..outline import grouped
from ..outline.details import Item
from ..outline.diffs import Diff
from ..wording import address
from .syntax import Content, Html, fold, link, prose, tag

SITES, MOST_SITES = 4, 50
"""Past the first, lines are folded; past the second, they are counted."""
EDITS = 2
_LINE_CLASSES = {"-": "removed", "+": "added", "@": "skipped"}


class Writer(NamedTuple):
    """Writes the items of one upgrade, and links their sources to where the page shows them."""

    anchor: str
    noted: set[str]
    """The sources of the entries of its release notes."""
    has_code: bool

    def item(self, item: Item, is_repeat: bool) -> Html:
        edits = [tag("p.quiet", prose(f"{item.edits_title}:")), _edits(item.edits)]
        credits = [[" · " if number else "", self._credit(one)] for number, one in enumerate(item.sources)]
        return tag(
            f"div.item.{item.label.replace(' ', '-')}" if item.label else "div.item",
            tag("p", tag("span.label", item.label) if item.label else None, prose(item.text)),
            tag("p.quiet", "On the same lines.") if is_repeat else _sites(item.sites),
            tag("blockquote", prose(item.quote)) if item.quote else None,
            tag("p.quiet", prose(item.remark)) if item.remark else None,
            tag("pre", item.output) if item.output else None,
            tag("p", tag("b", "Fix: "), prose(item.fix)) if item.fix else None,
            edits if item.edits else None,
            tag("p.sources", "Source: ", credits, [" · ", tag("code", item.kind)] if item.kind else None)
            if credits
            else None,
            command(item.command) if item.command else None,
        )

    def _credit(self, source: str) -> Content:
        if address(source):
            return link(source, source)
        if source in self.noted:
            return tag("a", source, href=f"#{self.anchor}-notes", data_source=source)
        return tag("a", source, href=f"#{self.anchor}-code") if self.has_code else source


def command(line: str) -> Html:
    return tag("div.command", tag("pre", line, tabindex=0), tag("button.copy", "Copy", hidden=""))


def diff(one: Diff) -> Html:
    lines = [tag(f"div.{_LINE_CLASSES.get(text[:1], 'kept')}", text) for text in one.lines]
    return tag("figure.diff", tag("figcaption", prose(one.caption)), tag("pre", lines))


def _edits(edits: Sequence[Diff]) -> Content:
    rest = edits[EDITS:MOST_SITES]
    return [
        map(diff, edits[:EDITS]),
        fold("", count(len(rest), "more edit"), map(diff, rest)) if rest else None,
    ]


def _sites(sites: Sequence[Site]) -> Content:
    folded, hidden = sites[SITES:MOST_SITES], len(sites[MOST_SITES:])
    rest = (
        tag("p.quiet", f"… and {count(hidden, 'more line')}, in the files under impact/.") if hidden else None
    )
    more = fold("", count(len(sites) - SITES, "more line"), _excerpts(folded), rest) if folded else None
    return [_excerpts(sites[:SITES]), more]


def _excerpts(sites: Sequence[Site]) -> Iterator[Html]:
    for same in grouped(sites, lambda site: site.path):
        lines = [tag("div", tag("span.line", str(one.line)), tag("code", one.code.strip())) for one in same]
        yield tag("figure.lines", tag("figcaption", same[0].path), lines)
