"""One upgrade as Markdown, at a chosen depth."""

from collections.abc import Callable, Iterator, Sequence
from html import escape
from typing import NamedTuple

from depbump.api.reporting import ReportContext
from depbump.records.findings import Site
from depbump.records.plan import Plan
from depbump.records.wording import count, join_names

from ..outline import details
from ..outline.details import COMPLETE, Depth, Item, Section
from ..outline.merging import Row, effort
from ..outline.overview import Overview
from ..wording import joined, line, place, sentence
from . import notes
from .syntax import bullets, code, fence, fold, item, link, text

Locate = Callable[[Site], str | None]
"""Returns the address of a line of the repo, if it has one."""
_TO_TICK = "breaks", "review", "note"


class Writer(NamedTuple):
    """Writes the parts of an upgrade."""

    context: ReportContext
    depth: Depth
    locate: Locate = lambda site: None

    def work(self, row: Row, told: Sequence[Item] = ()) -> Iterator[str]:
        """Yield what a person has to do, but for what is `told` already, and what to know for it."""
        yield text(details.verdict(row), 600)
        for section in details.work(row, self.context):
            if left := [one for one in section.items if one not in told]:
                yield f"{section.title}:" if left[0].label == "note" else ""
                yield self.items(left)
                if accepting := details.accepting(row, left[: self.depth.items], self.context.commands):
                    yield f"Once read: {code(accepting)}"
        if self.depth.quote:
            yield from map(self.section, details.background(row, self.context))

    def section(self, section: Section) -> str:
        if section.is_open:
            return f"{section.title}:\n\n{self.items(section.items)}"
        return fold(f"{escape(section.title)} ({len(section.items)})", [self.items(section.items)])

    def items(self, items: Sequence[Item]) -> str:
        shown = items[: self.depth.items]
        written = [self._item(one, is_repeat) for one, is_repeat in details.with_repeats(shown)]
        rest = f"- … and {len(items) - len(shown)} more" if items[len(shown) :] else ""
        return joined([*written, rest], "\n")

    def _item(self, one: Item, is_repeat: bool) -> str:
        depth = self.depth
        sources = ", ".join(link("source", source) for source in one.sources) if depth.quote else ""
        lead = [
            f"**{one.label.capitalize()}:**" if one.label else "",
            text(one.text, max(2 * depth.quote, 240)),
            text(one.remark, 300) if depth.is_complete else "",
            f"**Fix:** {text(one.fix, 500)}" if one.fix else "",
            f"({sources})" if sources else "",
            code(one.kind) if one.kind and depth.is_complete else "",
        ]
        lines = ["The same lines."] if is_repeat else list(self._sites(one.sites))
        blocks = ["  \n".join([joined(lead), *lines])]
        if depth.quote:
            blocks.append(f"> {text(one.quote, depth.quote)}" if one.quote else "")
            blocks.append(fence([one.output[-4 * depth.quote :]]) if one.output else "")
            if edits := one.edits[: depth.sites]:
                patch = [text for edit in edits for text in (f"@@ {edit.caption}", *edit.lines)]
                blocks += f"{one.edits_title}:", fence(patch, "diff")
        if one.command:
            blocks[0] += f"  \n{code(one.command)}"
        return item(blocks, "- [ ] " if one.label in _TO_TICK else "- ")

    def _sites(self, sites: Sequence[Site]) -> Iterator[str]:
        for site in sites[: self.depth.sites]:
            url = self.locate(site)
            where = f"[{code(place(site))}]({url})" if url else text(line(place(site)))
            yield joined([where, code(site.code, 100)])
        if hidden := len(sites[self.depth.sites :]):
            yield f"… and {count(hidden, 'more line')}"


def move(row: Row, version: str | None = None) -> str:
    upgrade = row.upgrade
    name = joined([code(row.name, 100), text(f"({row.place})", 100) if row.place else ""])
    return f"{name} {text(upgrade.current, 60)} → {text(version or upgrade.target, 60)}"


def next_steps(advice: Sequence[str], commands: Sequence[str]) -> Iterator[str]:
    yield bullets([text(one, 500) for one in advice], 6)
    yield fence(commands, "sh") if commands else ""


def in_full(plan: Plan, context: ReportContext, *, all_notes: bool) -> Iterator[str]:
    overview, writer = Overview(plan, context.commands), Writer(context, COMPLETE)
    for row in overview.rows:
        yield f"# {move(row)}: {row.status}"
        facts = sentence(joined([effort([row]), details.halfway(row)], "; "))
        where = f"{row.origin} {join_names(map(code, row.manifests), 20)}."
        pointer = f"Its release notes are in {code(row.upgrade.research)}." if row.upgrade.research else ""
        yield joined([text(facts[:1].upper() + facts[1:]), where, pointer])
        yield from writer.work(row)
        yield from map(writer.section, details.uses(row, context))
        for change in details.changed_code(row, context):
            yield fold("The package's old and new code", [text(change.caption), fence(change.lines, "diff")])
        yield from next_steps(*overview.next_steps(row))
        if all_notes and (research := context.research(row.upgrade)):
            yield from notes.research(research)
