"""A plan and its steps, at a chosen depth."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote

from depbump.records.findings import Finding, Site, Verdict
from depbump.records.plan import Plan
from depbump.records.wording import count, join_names

from .. import outline
from ..outline import Row, Task
from ..wording import line
from . import lists, notes
from .syntax import bullets, code, fence, fold, item, link, plain, table, tag, text

ICONS: dict[Verdict, str] = {"safe": "✅", "breaks": "❌", "review": "👀", "blocked": "⛔", "unknown": "❔"}
ALL = 1 << 30
FEW = 6
"""Steps. In a longer plan, those that are neither urgent nor proven to break are folded."""


class Depth(NamedTuple):
    """How many of each thing to show. The rest is counted."""

    findings: int
    sites: int
    remarks: int
    quote: int
    """Characters."""
    locate: Callable[[Site], str | None] = lambda site: None
    """The address of a line of the repo."""
    local: bool = False
    """Whether the research files lie beside this page."""


BRIEF = Depth(findings=3, sites=1, remarks=1, quote=0)
READABLE = Depth(findings=6, sites=4, remarks=4, quote=300, local=True)
COMPLETE = Depth(findings=ALL, sites=ALL, remarks=ALL, quote=2000)


def plan(document: Plan) -> Iterator[str]:
    yield f"# {outline.headline(document)}"
    yield overview(document, 8)
    yield lists.incomplete(document)
    tasks = outline.tasks(document)
    for section in outline.grouped(enumerate(tasks, 1), lambda pair: pair[1].step.kind):
        yield f"## {outline.SECTIONS[section[0][1].step.kind]}"
        for number, task in section:
            yield f"### {number}. {ICONS[task.step.verdict]} {text(task.step.title)}"
            urgent = task.step.kind in ("security", "safe") or task.step.verdict == "breaks"
            if urgent or len(tasks) <= FEW:
                yield from body(task, READABLE)
            else:
                yield text(task.rows[0].upgrade.reason, 200)
                yield fold("Details", body(task, READABLE))
    yield "---"
    yield from lists.appendices(document)
    yield f"{outline.checks(document) * bool(document.upgrades)} {footer(document)}".strip()


def impact(task: Task) -> Iterator[str]:
    yield f"# {text(task.step.title)}"
    yield from _commands(task, COMPLETE)
    for row in task.rows:
        yield f"## {move(row)}: {row.upgrade.verdict}"
        yield from _upgrade(row, COMPLETE, f"In {code(row.manifests[0])}." * (len(row.manifests) == 1))
        yield from _background([row], COMPLETE, notes_too=True)


def overview(document: Plan, names: int) -> str:
    """The first screen: what is urgent, and which packages have which verdict."""
    rows = outline.rows(document.upgrades)
    lines = []
    if urgent := [row for row in rows if row.upgrade.fixes]:
        fixes = [f"{code(row.upgrade.name, 100)} ({row.upgrade.verdict})" for row in urgent]
        lines.append(
            f"🔒 **{count(len(urgent), 'fixes', 'fix')} known vulnerabilities:** {join_names(fixes, names)}"
        )
    if exposed := outline.unique([code(one.name, 100)] for one in document.exposures):
        lines.append(
            f"🔓 **{len(exposed)} vulnerable, with no upgrade to name:** {join_names(exposed, names)}"
        )
    for verdict in outline.VERDICTS:
        same = [row for row in rows if row.upgrade.verdict == verdict]
        packages = [
            code(row.upgrade.name, 100)
            + f" ({count(row.lines, 'line')})" * (verdict == "breaks" and row.lines > 0)
            for row in same
        ]
        if same:
            lines.append(
                f"{ICONS[verdict]} **{outline.counted(verdict, len(same))}:** {join_names(packages, names)}"
            )
    return bullets(lines)


def footer(document: Plan) -> str:
    return text(" ".join(outline.footnotes(document)), 2000)


def move(row: Row) -> str:
    upgrade = row.upgrade
    return f"{code(upgrade.name, 100)} {text(upgrade.current, 60)} → {text(upgrade.target, 60)}"


def label(task: Task) -> str:
    """A step as one line of HTML."""
    first, *others = (row.upgrade for row in task.rows)
    if task.step.kind == "safe" and others:
        return _caption(task, count(len(task.rows), "upgrade"))
    along = f" with {join_names([tag(one.name) for one in others], 2)}" * bool(others)
    return _caption(task, f"{tag(first.name)} {plain(first.current)} → {plain(first.target)}{along}")


def mention(task: Task) -> str:
    """A step as one line of Markdown."""
    return _caption(task, ", ".join(map(move, task.rows)))


def _caption(task: Task, what: str) -> str:
    return f"{ICONS[task.step.verdict]} {what}" + f": {task.effort}" * bool(task.effort)


def body(task: Task, depth: Depth) -> Iterator[str]:
    if task.step.kind == "safe":
        yield from _commands(task, depth)
        yield text(task.riding)
        yield fold("Why each is safe", [batch(task.rows, depth)]) if depth.local else batch(task.rows, depth)
    else:
        yield from _work(task, depth)
        yield from _commands(task, depth)
    yield from _background(task.rows, depth, notes_too=task.step.kind != "safe")


def _work(task: Task, depth: Depth) -> Iterator[str]:
    if task.step.why_together:
        yield f"These move together: {join_names([text(why, 200) for why in task.step.why_together], 2)}."
    busy = [row for row in task.rows if row.upgrade.verdict != "safe" or row.upgrade.fixes]
    for row in busy:
        lead = f"{ICONS[row.upgrade.verdict]} **{move(row)}.**" * (len(task.rows) > 1)
        yield from _upgrade(row, depth, lead)
    if along := [move(row) for row in task.rows if row not in busy]:
        yield f"{ICONS['safe']} With no edit: {join_names(along, 20)}."


def batch(rows: Sequence[Row], depth: Depth) -> str:
    cells = []
    for row in rows:
        upgrade = row.upgrade
        why = " ".join([upgrade.reason, *outline.remarks(row)[: depth.remarks]])
        where = f" in {len(row.manifests)} manifests" * (len(row.manifests) > 1)
        cells.append(
            [_researched(row, move(row), depth) + where, text(why, 2 * depth.quote) * bool(depth.quote)]
        )
    return table(["Upgrade", "Why"], cells)


def _researched(row: Row, words: str, depth: Depth) -> str:
    return f"[{words}]({quote(row.upgrade.research)})" if depth.local and row.upgrade.research else words


def _commands(task: Task, depth: Depth) -> Iterator[str]:
    yield bullets([text(decision, 500) for decision in task.step.decisions], depth.remarks)
    if task.step.commands:
        yield fence(task.step.commands, "sh")


def _upgrade(row: Row, depth: Depth, lead: str) -> Iterator[str]:
    upgrade = row.upgrade
    where = f"Declared in {join_names([code(one) for one in row.manifests], depth.sites)}." * bool(
        row.manifests[1:]
    )
    remarks = [text(remark, 400) for remark in outline.remarks(row)]
    said = [text(upgrade.reason, 500) * (not row.findings), *remarks[: depth.remarks]]
    said += [f"(And {count(len(remarks) - depth.remarks, 'more remark')}.)"] * (len(remarks) > depth.remarks)
    research = _researched(row, "Release notes", depth) * bool(depth.local and upgrade.research)
    yield " ".join(filter(None, [lead, *said, where, research]))
    yield bullets([f"🔒 Fixes {notes.advisory(known)}" for known in upgrade.fixes], depth.remarks)
    yield "\n".join(_spot(same, depth) for same in outline.by_place(row.findings[: depth.findings]))
    if hidden := row.findings[depth.findings :]:
        subjects = join_names(outline.unique([code(finding.subject, 60)] for finding in hidden), 8)
        yield f"… and {count(len(hidden), 'more finding')}{' (in `impact/`)' * depth.local}: {subjects}."
    if upgrade.check and not upgrade.check.passed and upgrade.check.output and depth.quote:
        yield fold("What the checks printed", [fence([upgrade.check.output[-4 * depth.quote :]])])


def _spot(findings: list[Finding], depth: Depth) -> str:
    """Some lines of the repo as a box to tick, with the changes that hit them."""
    sites = findings[0].sites
    lines = [f"{_place(site, depth)} {code(site.code, 100)}".rstrip() for site in sites[: depth.sites]]
    if hidden := len(sites) - len(lines):
        lines.append(f"… and {count(hidden, 'more line')}")
    changes = bullets([_change(finding, depth) for finding in findings])
    return item(["  \n".join(lines) + f"\n{changes}"], "- [ ] ") if sites else changes


def _change(finding: Finding, depth: Depth) -> str:
    words = [
        f"**{finding.effect.capitalize()}:** {text(outline.sentence(finding.summary), 500)}",
        "*(a model's judgement)*" * finding.by_model,
        f"**Fix:** {text(finding.fix, 500)}" * bool(finding.fix),
        f"({', '.join(link('source', source) for source in outline.sources(finding))})",
    ]
    said = outline.quote(finding, depth.quote)
    return " ".join(filter(None, words)) + f"\n> {text(said)}" * bool(said)


def _background(rows: list[Row], depth: Depth, *, notes_too: bool) -> Iterator[str]:
    """What does not count for the verdict: deprecations, guarded uses, and the weightiest notes."""
    asides = [
        f"{code(row.upgrade.name, 100)}: {text(outline.sentence(finding.summary), 300)} "
        + join_names([_place(site, depth) for site in finding.sites], depth.sites)
        for row in rows
        for finding in row.asides
    ]
    entries = [
        f"{code(row.upgrade.name, 100)}: " * (len(rows) > 1) + notes.brief(entry, depth.quote)
        for row in rows * notes_too
        for entry in row.upgrade.highlights[: depth.remarks]
    ]
    for title, lines in ("Works today, but worth knowing", asides), ("From the release notes", entries):
        if lines and depth.quote:
            yield fold(f"{title} ({len(lines)})", [bullets(lines, 2 * depth.findings)])


def _place(site: Site, depth: Depth) -> str:
    place = line(f"{site.path}:{site.line}")
    url = depth.locate(site)
    return f"[{code(place)}]({url})" if url else text(place)
