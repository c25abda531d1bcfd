"""The parts of the page, from top to bottom."""

import math
from collections.abc import Iterator

from depbump.records.findings import VERDICTS, Finding, Site
from depbump.records.plan import Plan, Upgrade
from depbump.records.wording import count, join_names

from .. import outline
from ..outline import Row, Task
from ..wording import age, quoted
from .syntax import Content, Html, bullets, fold, link, prose, tag

SITES, MOST_SITES, FINDINGS = 5, 200, 6
"""Past the first and the last, more is folded; past the second, it is counted."""

Anchored = tuple[str, Row]
"""A row with the id of its place on the page."""


def page(plan: Plan) -> Iterator[Content]:
    tasks = list(enumerate(outline.tasks(plan), 1))
    anchored = {n: [(f"u{n}-{i}", row) for i, row in enumerate(task.rows)] for n, task in tasks}
    yield _header(plan)
    if tasks:
        yield _toolbar(plan)
        yield _chart([one for rows in anchored.values() for one in rows])
    for section in outline.grouped(tasks, lambda pair: pair[1].step.kind):
        title = tag("h2", outline.SECTIONS[section[0][1].step.kind])
        yield tag("section.filtered", title, (_task(n, task, anchored[n]) for n, task in section))
    folds = [
        fold(f"{title} ({len(lines)})", bullets(map(prose, lines)))
        for title, lines in outline.appendices(plan)
    ]
    yield tag("footer", folds, tag("p", " ".join([outline.checks(plan), *outline.footnotes(plan)])))


def _header(plan: Plan) -> Html:
    what = f"Upgrades on this branch, against {plan.base}" if plan.base else "Migration plan"
    alerts = []
    if urgent := outline.unique([upgrade.name] for upgrade in plan.upgrades if upgrade.fixes):
        alerts.append(("Upgrade these first. They fix known vulnerabilities:", [join_names(urgent, 12)]))
    if exposed := outline.unique([one.name] for one in plan.exposures):
        alerts.append(("Vulnerable, with no upgrade to name:", [join_names(exposed, 12)]))
    if plan.problems:
        alerts.append(("This result is incomplete.", [f"`{p.subject}`: {p.message}" for p in plan.problems]))
    return tag(
        "header",
        tag("p.eyebrow", tag("b", "depbump"), f" · {what}"),
        tag("h1", outline.headline(plan)),
        (tag("div.alert", tag("b", title), bullets(map(prose, lines))) for title, lines in alerts),
    )


def _toolbar(plan: Plan) -> Html:
    numbers = outline.tally(plan)
    chips = [
        tag(f"button.chip.{one}", outline.counted(one, numbers[one]), value=one, aria_pressed="false")
        for one in outline.VERDICTS
        if numbers[one]
    ]
    hint = "Search packages, files, changes"
    search = tag("input", type="search", placeholder=hint, aria_label=hint)
    return tag("nav", tag("div.chips", chips), search, tag("output", aria_live="polite"), hidden="")


def _chart(rows: list[Anchored]) -> Html:
    most = max(1, *(row.upgrade.behind for _, row in rows))
    rows = sorted(rows, key=lambda one: (VERDICTS.index(one[1].upgrade.verdict), -one[1].upgrade.behind))
    legend = "A longer bar is more releases behind. Its green share can be taken with no edit."
    return tag(
        "section.filtered",
        tag("h2", "How far behind"),
        tag("p.quiet", legend),
        tag("div.card.chart", (_distance(anchor, row, most) for anchor, row in rows)),
    )


def _distance(anchor: str, row: Row, most: int) -> Html:
    upgrade = row.upgrade
    length = 100 * math.log1p(max(upgrade.behind, 0)) / math.log1p(most)
    share = upgrade.safe_behind / max(upgrade.behind, 1)
    # One breaking release among hundreds must still show.
    clear = length if share >= 1 else min(length * share, length - 4)
    bars = [
        tag(f"rect.{part}", width=f"{width:.1f}%", height="100%", rx=3)
        for part, width in (("whole", length), ("clear", clear))
        if width > 0
    ]
    words = f"{count(upgrade.behind, 'release')} behind, {upgrade.safe_behind} with no edit"
    return tag(
        f"a.distance.item.{upgrade.verdict}",
        tag("span.badge", upgrade.verdict),
        tag("span.name", upgrade.name),
        _versions(upgrade),
        tag("svg", tag("title", words), bars, role="img"),
        tag(
            "span.quiet",
            " · ".join(filter(None, [count(upgrade.behind, "release"), age(upgrade.days_behind)])),
        ),
        href=f"#{anchor}",
    )


def _versions(upgrade: Upgrade) -> Html:
    return tag("span.versions", f"{upgrade.current} → ", tag("b", upgrade.target))


def _task(number: int, task: Task, rows: list[Anchored]) -> Html:
    step = task.step
    together, commands = step.why_together * (step.kind != "safe"), None
    if step.commands:
        lines = tag("pre", "\n".join(step.commands), tabindex=0)
        commands = tag("div.commands", lines, tag("button", "Copy", hidden=""))
    upgrades = [_upgrade(anchor, row) for anchor, row in rows]
    return tag(
        f"article.card.step.filtered.{step.verdict}",
        tag(
            "h3",
            tag("span.number", str(number)),
            tag("span", prose(step.title)),
            tag("span.quiet", task.effort),
        ),
        fold("Why these move together", bullets(map(prose, together))) if together else None,
        bullets(map(prose, step.decisions)),
        commands,
        tag("p.quiet", prose(task.riding)) if task.riders else None,
        upgrades,
    )


def _upgrade(anchor: str, row: Row) -> Html:
    upgrade = row.upgrade
    title = [
        tag("span.badge", upgrade.verdict),
        tag("span.name", upgrade.name),
        _versions(upgrade),
        tag("span.quiet", join_names(row.manifests, 2), ", not locked" * (not upgrade.locked)),
    ]
    fixes = [["Fixes ", link(known.id, known.url), ": ", prose(known.summary)] for known in upgrade.fixes]
    check = upgrade.check
    highlights = [
        [prose(quoted(one.text, 600)), " ", link("source", one.source)] for one in upgrade.highlights
    ]
    body = [
        tag("p", prose(" ".join([upgrade.reason, *outline.remarks(row)]))),
        bullets(fixes),
        map(_spot, outline.by_place(row.findings[:FINDINGS])),
        _more(row.findings[FINDINGS:], "More findings"),
        fold("What the checks printed", tag("pre", check.output)) if check and check.output else None,
        _more(row.asides, "Works today, but worth knowing"),
        fold("From the release notes", bullets(highlights)) if highlights else None,
    ]
    brief = upgrade.verdict == "safe" and not upgrade.fixes
    content = fold(title, body) if brief else [tag("h4", title), body]
    return tag(f"div.upgrade.item.{upgrade.verdict}", content, id=anchor, data_verdict=upgrade.verdict)


def _more(findings: list[Finding], title: str) -> Html | None:
    return fold(f"{title} ({len(findings)})", map(_spot, outline.by_place(findings))) if findings else None


def _spot(findings: list[Finding]) -> Html:
    """Some lines of the repo, with the changes that hit them."""
    sites = findings[0].sites
    folded, counted = sites[SITES:MOST_SITES], sites[MOST_SITES:]
    rest = tag("p.quiet", f"… and {count(len(counted), 'more line')}, in plan.json") if counted else None
    return tag(
        "div.spot",
        _excerpts(sites[:SITES]),
        fold(count(len(sites) - SITES, "more line"), _excerpts(folded), rest) if folded else None,
        map(_change, findings),
    )


def _change(finding: Finding) -> Html:
    said = outline.quote(finding, 800)
    sources = [[" · ", link("source", source)] for source in outline.sources(finding)]
    return tag(
        f"div.finding.{finding.effect}",
        tag("p.summary", tag("span.effect", finding.effect), prose(finding.summary)),
        tag("blockquote", prose(said)) if said else None,
        tag("p", tag("b", "Fix: "), prose(finding.fix)) if finding.fix else None,
        tag("p.evidence", finding.kind, sources, " · a model's judgement" * finding.by_model),
    )


def _excerpts(sites: list[Site]) -> Iterator[Html]:
    for same in outline.grouped(sites, lambda site: site.path):
        lines = [tag("div", tag("span.line", str(one.line)), tag("code", one.code.strip())) for one in same]
        yield tag("figure", tag("figcaption", same[0].path), lines)
