"""A plan and its steps, at a chosen depth."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote

from depbump.records.impact import Finding, Site, Verdict
from depbump.records.plan import Plan

from .. import outline
from ..outline import Row, Task
from ..wording import count, line, quoted, some
from . import lists, notes
from .syntax import bullets, code, fence, fold, item, join, link, plain, table, tag, text

ICONS: dict[Verdict, str] = {"safe": "✅", "breaks": "❌", "review": "👀", "blocked": "⛔", "unknown": "❔"}
ALL = 1 << 30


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
            yield f"### {number}. {text(task.step.title)}"
            yield from body(task, READABLE)
    yield "---"
    yield from lists.appendices(document)
    yield f"{outline.checks(document) * bool(document.upgrades)} {footer(document)}".strip()


def impact(task: Task) -> Iterator[str]:
    yield f"# {text(task.step.title)}"
    yield from _commands(task, COMPLETE)
    for row in task.rows:
        yield f"## {move(row)}: {row.upgrade.verdict}"
        yield f"Declared in {', '.join(map(code, row.manifests))}."
        yield from _upgrade(row, COMPLETE, "")


def overview(document: Plan, names: int) -> str:
    """The first screen: what is urgent, and which packages have which verdict."""
    rows = outline.rows(document.upgrades)
    lines = []
    if urgent := [row for row in rows if row.upgrade.fixes]:
        fixes = [f"{code(row.upgrade.name, 100)} ({row.upgrade.verdict})" for row in urgent]
        lines.append(
            f"🔒 **{count(len(urgent), 'fixes', 'fix')} known vulnerabilities:** {some(fixes, names)}"
        )
    if exposed := outline.unique([code(one.name, 100)] for one in document.exposures):
        lines.append(f"🔓 **{len(exposed)} vulnerable, with no upgrade to name:** {some(exposed, names)}")
    for verdict in outline.VERDICTS:
        same = [row for row in rows if row.upgrade.verdict == verdict]
        packages = [
            code(row.upgrade.name, 100) + f" ({count(row.lines, 'line')})" * bool(row.lines) for row in same
        ]
        if same:
            lines.append(
                f"{ICONS[verdict]} **{outline.counted(verdict, len(same))}:** {some(packages, names)}"
            )
    return bullets(lines)


def footer(document: Plan) -> str:
    return text(" ".join(outline.footnotes(document)), 2000)


def move(row: Row) -> str:
    upgrade = row.upgrade
    return f"{code(upgrade.name, 100)} {text(upgrade.current, 60)} → {text(upgrade.target, 60)}"


def label(task: Task) -> str:
    """A step as one line of HTML."""
    first = task.rows[0].upgrade
    return _caption(task, f"{tag(first.name)} {plain(first.current)} → {plain(first.target)}")


def mention(task: Task) -> str:
    """A step as one line of Markdown."""
    return _caption(task, move(task.rows[0]))


def _caption(task: Task, first: str) -> str:
    others = len(task.rows) - 1
    if task.step.kind == "safe" and others:
        return f"{ICONS['safe']} {count(len(task.rows), 'upgrade')}"
    effort = f": {task.effort}" * bool(task.effort)
    return f"{ICONS[task.step.verdict]} {first}{f' with {others} more' * bool(others)}{effort}"


def body(task: Task, depth: Depth) -> Iterator[str]:
    if task.step.kind == "safe":
        yield from _commands(task, depth)
        yield fold("Why each is safe", [batch(task.rows, depth)])
        yield _asides([(row, finding) for row in task.rows for finding in row.asides], depth)
        return
    yield bullets([f"Together: {text(why, 300)}" for why in task.step.why_together], min(depth.remarks, 2))
    busy = [row for row in task.rows if row.upgrade.verdict != "safe" or row.upgrade.fixes]
    for row in busy:
        yield from _upgrade(row, depth, f"{ICONS[row.upgrade.verdict]} **{move(row)}.** ")
    if along := [move(row) for row in task.rows if row not in busy]:
        yield f"{ICONS['safe']} With it, and with no edit: {some(along, 20)}."
    yield from _commands(task, depth)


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
    where = f" Declared in {some([code(one) for one in row.manifests], 3)}." * bool(
        lead and row.manifests[1:]
    )
    research = f" {_researched(row, 'Release notes', depth)}." * bool(depth.local and upgrade.research)
    yield lead + text(upgrade.reason, 500) + where + research
    facts = [f"🔒 Fixes {notes.advisory(known)}" for known in upgrade.fixes]
    yield bullets(facts + [text(remark, 400) for remark in outline.remarks(row)], depth.remarks)
    yield join(_finding(finding, depth) for finding in row.findings[: depth.findings])
    if hidden := row.findings[depth.findings :]:
        subjects = some([code(finding.subject, 60) for finding in hidden], 8)
        yield f"… and {count(len(hidden), 'more finding')}{' (in `impact/`)' * depth.local}: {subjects}."
    if upgrade.check and not upgrade.check.passed and upgrade.check.output and depth.quote:
        yield fold("What the checks printed", [fence([upgrade.check.output[-4 * depth.quote :]])])
    yield _asides([(row, finding) for finding in row.asides], depth)
    if depth.quote and upgrade.highlights:
        entries = [notes.brief(entry, depth.quote) for entry in upgrade.highlights]
        yield fold("From the release notes", [bullets(entries, depth.remarks)])


def _finding(finding: Finding, depth: Depth) -> str:
    model = " *(a model's judgement)*" * finding.by_model
    sites = [
        f"{_place(site, depth)} {code(site.code, 120)}".rstrip() for site in finding.sites[: depth.sites]
    ]
    if hidden := len(finding.sites) - len(sites):
        sites.append(f"… and {count(hidden, 'more line')}")
    said = quoted(finding.quote, depth.quote) if depth.quote and finding.quote not in finding.summary else ""
    fix = f"**Fix:** {text(finding.fix, 500)} " * bool(finding.fix)
    blocks = [
        f"**{finding.effect.capitalize()}:** {text(finding.summary, 500)}{model}\n{bullets(sites)}".rstrip(),
        f"> {text(said)}" * bool(said),
        f"{fix}<sub>{finding.kind}, {link('source', finding.source)}</sub>",
    ]
    return item(blocks, "- [ ] ")


def _asides(found: list[tuple[Row, Finding]], depth: Depth) -> str:
    """Deprecations and guarded uses, which do not count for the verdict."""
    lines = [
        f"{code(row.upgrade.name, 100)}: {text(finding.summary, 300)} "
        + some([_place(site, depth) for site in finding.sites], depth.sites)
        for row, finding in found
    ]
    title = f"Works today, but worth knowing ({len(found)})"
    return fold(title, [bullets(lines, 2 * depth.findings)]) if found and depth.quote else ""


def _place(site: Site, depth: Depth) -> str:
    place = line(f"{site.path}:{site.line}")
    url = depth.locate(site)
    return f"[{code(place)}]({url})" if url else text(place)
