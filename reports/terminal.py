"""Any document for a terminal. It is plain when piped or under NO_COLOR."""

import os
import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from depbump.records.findings import Finding
from depbump.records.plan import Behind, Listing, Outdated, Plan
from depbump.records.research import Research
from depbump.records.wording import count, join_names
from depbump.system.console import printable

from . import outline
from .outline import Row, Task
from .wording import age, line, quoted

STYLES = {
    "bold": "1", "dim": "2", "gutter": "34", "command": "36",
    "breaks": "1;31", "review": "1;33", "safe": "1;32", "blocked": "1;35", "unknown": "1;36", "info": "1;34",
    "major": "31", "minor": "33", "patch": "32",
    "breaking": "1;31", "security": "1;35", "deprecation": "33", "feature": "32", "fix": "2", "other": "2",
}  # fmt: skip
FINDINGS, SITES, REMARKS, APPENDIX = 4, 3, 4, 8
"""How many are shown of an upgrade's findings, a finding's sites, and so on. The rest is counted."""

Cell = tuple[str, str]
"""Text and the name of its style."""


def render(document: Listing | Behind | Plan | Research) -> str:
    screen = Screen()
    if isinstance(document, Research):
        blocks = list(_research(screen, document))
    elif isinstance(document, Plan):
        blocks = list(_plan(screen, document))
    else:
        body = _behind(screen, document) if isinstance(document, Behind) else _listing(screen, document)
        blocks = [*body, *_appendices(screen, document)]
    return "\n\n".join(filter(None, blocks)) + "\n"


class Screen:
    """Everything passes through `paint`, so no stranger's text can steer the terminal or a runner."""

    def __init__(self) -> None:
        live = sys.stdout.isatty()
        self.coloured = live and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        self.width = min(max(shutil.get_terminal_size().columns, 60), 140) if live else 120

    def paint(self, text: str, style: str = "") -> str:
        text = printable(text).replace("\n", " ")
        return f"\x1b[{STYLES[style]}m{text}\x1b[0m" if style and text and self.coloured else text

    def wrap(self, lead: str, text: str, lead_style: str = "", style: str = "") -> str:
        """A paragraph that hangs from `lead`."""
        room = max(self.width - len(lead), 30)
        lines = textwrap.wrap(line(text), room, break_long_words=False, break_on_hyphens=False)
        body = f"\n{' ' * len(lead)}".join(self.paint(one, style) for one in lines)
        return self.paint(lead, lead_style) + body

    def table(self, rows: Sequence[Sequence[Cell]]) -> str:
        """The last column is cut to the width of the screen."""
        widths = [max(len(text) for text, _ in column) for column in zip(*rows, strict=True)]
        room = max(self.width - 2 - sum(width + 2 for width in widths[:-1] if width), 24)
        lines = []
        for *cells, (last, last_style) in rows:
            padded = [
                self.paint(text, style) + " " * (width - len(text) + 2)
                for (text, style), width in zip(cells, widths, strict=False)
                if width
            ]
            lines.append(f"  {''.join(padded)}{self.paint(line(last, room), last_style)}".rstrip())
        return "\n".join(lines)


def _listing(screen: Screen, listing: Listing) -> Iterator[str]:
    manifests = outline.grouped(listing.dependencies, lambda one: one.manifest)
    total = count(len(listing.dependencies), "dependency", "dependencies")
    yield screen.paint(f"{total} in {count(len(manifests), 'manifest')}", "bold")
    for same in manifests:
        rows = [
            [(one.name, ""), (one.current or "not locked", "" if one.current else "dim"),
             ("dev" * one.dev, "dim"), (one.range, "dim")]
            for one in same
        ]  # fmt: skip
        yield screen.paint(same[0].manifest, "bold") + "\n" + screen.table(rows)


def _behind(screen: Screen, behind: Behind) -> Iterator[str]:
    levels = Counter(one.level for one in behind.dependencies)
    detail = ", ".join(f"{levels[level]} {level}" for level in ("major", "minor", "patch") if levels[level])
    summary = f"{len(behind.dependencies)} outdated" + (f" ({detail})" if detail else "")
    incomplete = ", and the result is incomplete" * bool(behind.problems)
    yield screen.paint(f"{summary}, {len(behind.current)} up to date{incomplete}", "bold")
    for same in outline.grouped(behind.dependencies, lambda one: one.manifest):
        rows = [[*_move(one), (age(one.days_behind), "dim"), (_caveat(one), "dim")] for one in same]
        yield screen.paint(same[0].manifest, "bold") + "\n" + screen.table(rows)
    blockers = outline.unique(
        [f"{one.name} {blocker.version}: {outline.sentence(blocker.reason)} {blocker.remedy}"]
        for one in behind.dependencies
        for blocker in one.blockers
    )
    notices = outline.unique(
        [f"{one.name}: {notice}" for notice in one.notices] for one in behind.dependencies
    )
    yield _list(screen, "What does not fit", blockers, len(blockers))
    yield _list(screen, "Worth knowing", notices, len(notices))


def _move(one: Outdated) -> list[Cell]:
    return [(one.name, ""), (one.current, ""), (f"→ {one.target}", one.level)]


def _caveat(one: Outdated) -> str:
    facts = {
        "blocked": one.blocked,
        f"newest is {one.latest}": one.latest != one.target,
        "not locked": not one.locked,
    }
    return ", ".join(fact for fact, holds in facts.items() if holds)


def _plan(screen: Screen, plan: Plan) -> Iterator[str]:
    order = list(outline.VERDICTS)
    rows = sorted(outline.rows(plan.upgrades), key=lambda row: order.index(row.upgrade.verdict))
    urgent = sum(bool(row.upgrade.fixes) for row in rows)
    headline = outline.headline(plan, lambda verdict, words: screen.paint(words, verdict))
    headline += screen.paint(f"; {count(urgent, 'fixes', 'fix')} known vulnerabilities", "security") * bool(
        urgent
    )
    yield headline
    yield screen.table([_summary(row) for row in rows])
    yield from (_task(screen, number, task) for number, task in enumerate(outline.tasks(plan), 1))
    yield from _appendices(screen, plan)
    checked = any(upgrade.check for upgrade in plan.upgrades)
    yield screen.wrap("", " ".join([outline.checks(plan)] * checked + outline.footnotes(plan)), style="dim")
    yield headline * (len(rows) > 5)  # by now the first one has scrolled away


def _summary(row: Row) -> list[Cell]:
    upgrade = row.upgrade
    facts = {
        f"fixes {join_names([known.id for known in upgrade.fixes], 1)}": upgrade.fixes,
        count(row.lines, "line"): row.lines,
        f"{count(upgrade.uses, 'use')} checked": upgrade.uses and upgrade.verdict == "safe",
        "looks unused": upgrade.unused,
        f"safe up to {row.halfway}": row.halfway,
        f"in {len(row.manifests)} manifests": row.manifests[1:],
        "not locked": not upgrade.locked,
    }
    said = ", ".join(fact for fact, holds in facts.items() if holds)
    return [(upgrade.verdict, upgrade.verdict), *_move(upgrade), (said, "dim")]


def _task(screen: Screen, number: int, task: Task) -> str:
    step = task.step
    title = step.title + f" ({task.effort})" * bool(task.effort)
    lines = [screen.wrap(f"{number}. ", title, step.verdict, step.verdict)]
    if step.kind != "safe":
        lines += [screen.wrap("   together: ", why, "dim", "dim") for why in step.why_together[:2]]
        lines += [screen.wrap("   - ", remark) for remark in _capped(_remarks(task), REMARKS)]
    lines += [screen.wrap("   ", task.riding)] * bool(task.riders)
    findings = [block for row in task.rows for block in _findings(screen, row)]
    lines += [""] * bool(findings and lines[1:]) + [f"{block}\n" for block in findings]
    lines += [screen.wrap("   next: ", one, "bold") for one in _capped(step.decisions, REMARKS)]
    lines += [screen.paint("   $ ", "dim") + screen.paint(command, "command") for command in step.commands]
    return "\n".join(lines).rstrip("\n")


def _remarks(task: Task) -> list[str]:
    """What several members of a group have to say alike is said once."""
    said = [(f"Fixes {one.id}: {one.summary}", row) for row in task.rows for one in row.upgrade.fixes[:2]]
    said += [
        (row.upgrade.reason, row) for row in task.rows if not row.findings and row.upgrade.verdict != "safe"
    ]
    said += [(remark, row) for row in task.rows for remark in outline.remarks(row, halfway=False)]
    return [
        f"{join_names([row.upgrade.name for _, row in same], 3)}: " * (len(task.rows) > 1) + same[0][0]
        for same in outline.grouped(said, lambda pair: pair[0])
    ]


def _findings(screen: Screen, row: Row) -> Iterator[str]:
    for same in outline.by_place(row.findings[:FINDINGS]):
        yield "\n".join(_finding(screen, finding, again=finding is not same[0]) for finding in same)
        # A failed check is the first finding.
        if same[0] is row.findings[0] and (check := row.upgrade.check) and check.output:
            yield "\n".join(screen.paint(f"     {one}", "dim") for one in check.output.splitlines()[-10:])
    if hidden := len(row.findings[FINDINGS:]):
        yield screen.wrap("   ", f"… and {count(hidden, 'more finding')} for {row.upgrade.name}", style="dim")


def _finding(screen: Screen, finding: Finding, *, again: bool) -> str:
    lines = [screen.wrap(f"   {finding.effect}[{finding.kind}]: ", finding.summary, finding.effect, "bold")]
    shown, others = finding.sites[:SITES], [f"{site.path}:{site.line}" for site in finding.sites[SITES:]]
    margin = " " * max([6, *(3 + len(str(site.line)) for site in shown)])
    arrow = screen.paint(f"{margin}--> ", "gutter")
    for site in [] if again else shown:
        lines.append(arrow + screen.paint(f"{site.path}:{site.line}"))
        if code := line(site.code, screen.width - len(margin) - 3):
            lines.append(screen.paint(f"{site.line:>{len(margin)}} | ", "gutter") + screen.paint(code))
    lines += [f"{arrow}the same {'lines' if shown[1:] else 'line'}"] * again
    notes = {
        "also": join_names(others, 3) * (not again),
        "says": outline.quote(finding, 240),
        "source": "; ".join(outline.sources(finding)) + " (a model's judgement)" * finding.by_model,
        "fix": finding.fix,
    }
    lines += [screen.wrap(f"{margin} = {label}: ", text, "gutter") for label, text in notes.items() if text]
    return "\n".join(lines)


def _appendices(screen: Screen, document: Listing | Behind | Plan) -> Iterator[str]:
    for title, lines in outline.appendices(document):
        yield _list(screen, title, lines, APPENDIX if isinstance(document, Plan) else len(lines))


def _list(screen: Screen, title: str, lines: Sequence[str], limit: int) -> str:
    items = [screen.wrap("  - ", one) for one in _capped(lines, limit)]
    return "\n".join([screen.paint(title, "bold"), *items]) if items else ""


def _capped(lines: Sequence[str], limit: int) -> Iterable[str]:
    return lines if len(lines) <= limit + 1 else [*lines[:limit], f"… and {len(lines) - limit} more"]


def _research(screen: Screen, research: Research) -> Iterator[str]:
    title = screen.paint(f"{research.name} {research.current} → {research.target}", "bold")
    yield f"{title}: {outline.contents(research)}"
    known = [f"{one.id}: {one.summary} {one.url}" for one in research.advisories]
    yield _list(screen, "Known vulnerabilities", known, len(known))
    for release in research.releases:
        entries = [
            screen.wrap(f"  {entry.kind:<12}", quoted(entry.text, 600), entry.kind)
            for entry in outline.weightiest_first(release.entries)
        ]
        yield "\n".join([screen.paint(release.version, "bold"), *entries])
    for title, lines in outline.limits(research):
        yield _list(screen, title, lines, len(lines))
