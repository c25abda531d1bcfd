"""The answer of `explain` for a terminal: all that is known of an upgrade."""

from collections.abc import Iterator

from depbump.api.reporting import ReportContext
from depbump.records.plan import Plan
from depbump.records.wording import count, join_names

from ..outline import appendices, details
from ..outline.details import COMPLETE
from ..outline.merging import Row, effort
from ..outline.overview import Overview
from ..outline.terms import WEIGHTY
from ..wording import joined
from . import lists
from .items import diff, items
from .screen import Screen, stack


def in_full(screen: Screen, plan: Plan, context: ReportContext, *, all_notes: bool) -> Iterator[str]:
    overview = Overview(plan, context.commands)
    for row in overview.rows:
        status = screen.paint(row.status, row.status)
        where = f"{row.origin} {join_names(row.manifests, 20)}."
        facts = joined([effort([row]), details.halfway(row)], "; ")
        title = f"{screen.paint(row.move, 'bold')}: {status}" + screen.paint(f"; {facts}" if facts else "")
        yield stack([title, screen.wrap("", joined([details.verdict(row), where]))])
        for section in (
            details.work(row, context) + details.background(row, context) + details.uses(row, context)
        ):
            yield stack([screen.paint(section.title, "bold"), *items(screen, section.items, COMPLETE, "  ")])
        for change in details.changed_code(row, context):
            yield stack(
                [screen.paint(f"The package's code: {change.caption}", "bold"), diff(screen, change, "  ")]
            )
        yield from _notes(screen, row, context, all_notes=all_notes)
        advice, commands = overview.next_steps(row)
        if accepting := details.accepting(row, details.work_items(row, context), context.commands):
            advice.append("Once you have read the open notes, accept them with the first command.")
            commands.insert(0, accepting)
        if advice or commands:
            lines = [screen.wrap("  ", one) for one in advice] + [
                screen.command("  ", one) for one in commands
            ]
            yield stack([screen.paint("Next", "bold"), *lines])


def _notes(screen: Screen, row: Row, context: ReportContext, *, all_notes: bool) -> Iterator[str]:
    """Yield the weighty notes that the checklist has not shown, or else all of them."""
    if not (research := context.research(row.upgrade)):
        return
    yield screen.wrap(
        "Release notes: ", appendices.contents(research) if research.releases else "none were found", "bold"
    )
    listed = {entry.text for entry in row.upgrade.entries}
    hidden = 0
    for release in research.releases:
        new = [entry for entry in release.entries if all_notes or entry.text not in listed]
        shown = [entry for entry in new if all_notes or entry.kind in WEIGHTY]
        hidden += len(new) - len(shown)
        yield lists.release(screen, release.version, shown)
    if hidden:
        yield screen.paint(f"Add --all-notes for {count(hidden, 'more entry', 'more entries')}.", "dim")
    if research.missing or not research.releases:
        yield from (screen.bullets(*appendix) for appendix in appendices.limits(research))
