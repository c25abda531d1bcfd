"""Tells one upgrade in full, as sections of items that each format writes in its own way."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from depbump.api.reporting import ReportContext
from depbump.records.analysis import ON_IMPORT, BodyDiff
from depbump.records.commands import Commands
from depbump.records.evidence import Evidence
from depbump.records.findings import ChecklistEntry, Finding, Site
from depbump.records.plan import IndirectMove, Outdated, Upgrade
from depbump.records.research import Advisory
from depbump.records.run import Check
from depbump.records.wording import count, join_names
from depbump.system.secrets import shown

from ..wording import joined, quoted, sentence
from . import diffs
from .diffs import Diff
from .grouping import unique
from .merging import Row
from .terms import BASES

LONGEST_NOTE = 1500
_BODIES = {"identical": "unchanged", "changed": "changed", "unread": "not compared"}


class Item(NamedTuple):
    """One thing to tell: a finding, an entry of the notes, a use or a remark."""

    text: str
    label: str = ""
    """One word that leads it, such as a finding's effect."""
    kind: str = ""
    """A finding's kind, or an entry's id: what `accept` knows it by."""
    subject: str = ""
    """The name that it is about."""
    sites: Sequence[Site] = ()
    quote: str = ""
    output: str = ""
    """What a program printed. Its lines are kept."""
    remark: str = ""
    """Why an open note could not be settled."""
    fix: str = ""
    edits: Sequence[Diff] = ()
    edits_title: str = ""
    sources: Sequence[str] = ()
    command: str = ""


class Section(NamedTuple):
    title: str
    items: list[Item]
    is_open: bool = True
    """Whether a reader who opens the upgrade needs to see it."""


class Depth(NamedTuple):
    """How much a report shows. The rest is counted."""

    items: int
    """Of each section."""
    sites: int
    quote: int
    """Characters. With none, sources and diffs are left out too."""

    @property
    def is_complete(self) -> bool:
        return self == COMPLETE


COMPLETE = Depth(items=1 << 30, sites=1 << 30, quote=LONGEST_NOTE)


def verdict(row: Row) -> str:
    """Return why the row has its status, or nothing where its findings and notes say so."""
    upgrade = row.upgrade
    if row.status == "safe":
        return joined([f"Safe ({upgrade.basis})." if upgrade.basis else "", upgrade.reason])
    if row.refusal and upgrade.verdict == "safe":
        return "Nothing was found against it, but the package manager could not lock it."
    if row.status == "done":
        return joined(["Applied.", upgrade.reason if upgrade.verdict == "safe" else ""])
    return "" if row.status in ("breaks", "review") and (row.findings or row.open_entries) else upgrade.reason


def halfway(row: Row) -> str:
    """Return how far a row that is not safe can go, or how it has moved; nothing if neither."""
    if row.taken:
        if row.status != "done":
            return f"already moved to {row.taken}"
        return "with edits" if any(map(row.is_fixed, row.upgrade.findings)) else ""
    basis = f" ({row.upgrade.safe_basis})" if row.upgrade.safe_basis else ""
    return f"safe up to {row.halfway}{basis}" if row.halfway else ""


def first_concern(row: Row) -> str:
    """Return the weightiest thing against a row, for where there is room for one line."""
    if row.findings:
        return row.findings[0].summary
    return quoted(row.open_entries[0].text) if row.open_entries else row.upgrade.reason


def explain(finding: Finding) -> str:
    """Return a finding as one line."""
    fix = f"Fix: {sentence(finding.fix)}" if finding.fix else ""
    return joined([_summary(finding), fix, f"Source: {finding.source}"])


def work(row: Row, context: ReportContext) -> list[Section]:
    """Return what a person has to do: the findings, and the notes that are open."""
    found = [
        Section("What it means for your code", [_finding(one, context) for one in row.findings]),
        Section(
            "Breaking notes that depbump could neither tie to your code nor rule out",
            [_open_entry(entry) for entry in row.open_entries],
        ),
    ]
    return [section for section in found if section.items]


def work_items(row: Row, context: ReportContext) -> list[Item]:
    return [item for section in work(row, context) for item in section.items]


def background(row: Row, context: ReportContext) -> list[Section]:
    """Return the rest of what the plan holds on a row."""
    upgrade = row.upgrade
    fixed = [one for one in upgrade.findings if one.counts and row.is_fixed(one)]
    asides = [one for one in upgrade.findings if one.effect == "info" and one.accepted is None]
    accepted = [one for one in upgrade.findings if one.accepted is not None]
    found = [
        Section("Known vulnerabilities", list(_vulnerabilities(row))),
        Section(
            "What your checks ran", list(_check(upgrade, upgrade.check, context)) if upgrade.check else []
        ),
        Section("Edits made", [_finding(one, context, is_made=True) for one in fixed]),
        Section("Good to know", list(_remarks(row, context))),
        Section("Works today, but worth a look", [_finding(one, context) for one in asides], False),
        Section("Accepted", [Item(f"{_summary(one)} Reason: {one.accepted}") for one in accepted], False),
        Section("Breaking notes that apply", _settled_entries(row, "applies"), False),
        Section("Breaking notes that were ruled out", _settled_entries(row, "dismissed"), False),
    ]
    return [section for section in found if section.items]


def uses(row: Row, context: ReportContext) -> list[Section]:
    """Return where the repo uses the package, and what became of the code behind each use."""
    evidence = evidence_of(row, context)
    analyses = [one.analysis for one in evidence if one.analysis]
    found = [body for analysis in analyses for body in analysis.bodies]
    # Where manifests disagree, the doubt is shown.
    bodies = {body.use: body for body in sorted(found, key=lambda body: body.status != "identical")}
    sites = defaultdict(list)
    for use in (use for analysis in analyses for use in analysis.uses):
        sites[ON_IMPORT if use.kind == "import" else use.name].append(use.site)
    items = [_use(name, bodies.get(name), with_code(same, context)) for name, same in sites.items()]
    if runs := unique(analysis.runs + analysis.configures for analysis in analyses):
        items.append(Item("Run or configured here", sites=with_code(runs, context)))
    items.sort(key=lambda item: item.label == _BODIES["identical"])
    return [Section("Where this repo uses it", items, False)] if items else []


def changed_code(row: Row, context: ReportContext) -> list[Diff]:
    """Return the package's old and new code behind the row's findings."""
    changes = {change.name: change for evidence in evidence_of(row, context) for change in evidence.code}
    return list(map(diffs.of_definition, changes.values()))


def with_repeats(items: Sequence[Item]) -> Iterator[tuple[Item, bool]]:
    """Yield each item, and whether it cites the same lines as the one before, which need not show twice."""
    for before, item in zip([None, *items], items, strict=False):
        yield item, bool(before and item.sites and before.sites == item.sites)


def accepting(row: Row, items: Iterable[Item], commands: Commands) -> str:
    """Return the command that accepts the open notes among `items`; nothing if there are none."""
    ids = [item.kind for item in items if item.label == "note" and item.kind]
    return commands.accept(row.name, *ids) if ids else ""


def notices(outdated: Outdated) -> list[str]:
    """Return what the registry says of the two versions, a sentence each."""
    needs = f"{outdated.target} needs {outdated.needs_runtime}, and the project does not say what it runs on"
    return [sentence(one) for one in [*outdated.notices, needs if outdated.needs_runtime else ""] if one]


def evidence_of(row: Row, context: ReportContext) -> list[Evidence]:
    return [evidence for member in row.members if (evidence := context.evidence(member))]


def with_code(sites: Iterable[Site], context: ReportContext) -> list[Site]:
    """Return the sites in order, each with the text of its line."""

    def code(site: Site) -> str:
        line = "".join(context.lines(site.path)[site.line - 1 : site.line])
        return site.code or shown(line).strip()[:200]

    return [Site(site.path, site.line, code(site)) for site in sorted(set(sites))]


def advisory_facts(known: Advisory) -> str:
    return joined(
        [known.severity.lower(), f"fixed in {known.fixed_in}" if known.fixed_in else "no fix yet"], ", "
    )


def _summary(finding: Finding) -> str:
    return joined([sentence(finding.summary), "This is a model's judgement." if finding.by_model else ""])


def _finding(finding: Finding, context: ReportContext, *, is_made: bool = False) -> Item:
    is_output = finding.kind == "check-failed"
    title = "`--fix` makes this edit" if finding.edits else "A likely edit, to be confirmed by your checks"
    return Item(
        text=_summary(finding),
        label="fixed" if is_made else finding.effect,
        kind=finding.kind,
        subject=finding.subject,
        sites=finding.sites,
        quote="" if is_output or finding.quote in finding.summary else quoted(finding.quote, LONGEST_NOTE),
        output=finding.quote if is_output else "",
        fix="" if is_made else sentence(finding.fix),
        edits=list(diffs.of_edits(finding, context.lines, is_made=is_made)),
        edits_title="The edit" if is_made else title,
        sources=unique([filter(None, [finding.source, finding.quote_source])]),
    )


def _note(entry: ChecklistEntry) -> str:
    return f"In {entry.version}: {sentence(quoted(entry.text, LONGEST_NOTE))}"


def _open_entry(entry: ChecklistEntry) -> Item:
    return Item(_note(entry), "note", entry.id, remark=entry.reason, sources=[entry.source])


def _settled_entries(row: Row, status: str) -> list[Item]:
    return [
        Item(sentence(entry.reason), sites=entry.sites, quote=_note(entry), sources=[entry.source])
        for entry in row.upgrade.entries
        if entry.status == status
    ]


def _vulnerabilities(row: Row) -> Iterator[Item]:
    for label, advisories in ("stays", row.upgrade.remains), ("fixes", row.upgrade.fixes):
        for known in advisories:
            words = f"`{known.id}` ({advisory_facts(known)}): {sentence(known.summary)}"
            yield Item(words, label, sources=[known.url] if known.url else [])


def _check(upgrade: Upgrade, check: Check, context: ReportContext) -> Iterator[Item]:
    commands = join_names((f"`{command}`" for command in check.commands), 5) or "The checks"
    if not check.passed:
        is_told = any(finding.quote == check.output for finding in upgrade.findings)
        yield Item(f"{commands} failed with {check.version}.", output="" if is_told else check.output)
    else:
        said = [f"{commands} passed with {check.version}."]
        if check.tool_ran and not check.ran:
            said.append("They started or loaded the package.")
        if check.type_checked:
            said.append(f"A compiler or type checker read {count(len(check.type_checked), 'use')}.")
        if not (check.ran or check.tool_ran or check.type_checked):
            said.append("No check was seen to run the package.")
        yield Item(joined(said))
        if check.not_ran:
            total = count(max(upgrade.uses, len(check.not_ran)), "use")
            yield Item(f"{len(check.not_ran)} of {total} never ran:", sites=with_code(check.not_ran, context))
        if check.ran:
            yield Item("These lines ran:", sites=with_code(check.ran, context))
    yield from (Item(sentence(caveat)) for caveat in check.caveats)


def _remarks(row: Row, context: ReportContext) -> Iterator[Item]:
    upgrade = row.upgrade
    if row.refusal:
        yield Item("It was left out of the last run:", output=row.refusal)
    if row.halfway and not row.taken:
        yield Item(f"Up to {row.halfway} it is safe: {BASES[upgrade.safe_basis]}.")
    has_moved = row.is_on_branch or row.taken == upgrade.target
    if upgrade.route[1:] and row.status in ("breaks", "review") and not (upgrade.together or has_moved):
        stops = join_names(upgrade.route, 5)
        command = context.commands.apply(f"{row.name}@{upgrade.route[0]}")
        yield Item(f"If you would rather go one major at a time ({stops}), start with:", command=command)
    said = [
        joined([f"{blocker.version} does not fit: {sentence(blocker.reason)}", sentence(blocker.remedy)])
        for blocker in upgrade.blockers
        if blocker.reason not in verdict(row)
    ]
    said += [f"Not checked: {sentence(gap)}" for gap in upgrade.gaps if gap.rstrip(".") not in verdict(row)]
    if not upgrade.locked:
        said.append(f"It is not locked: {upgrade.current} is the newest version that its range admits.")
    if upgrade.indirect:
        said.append(f"Indirect packages: {join_names(map(_indirect, upgrade.indirect), 12)}.")
    yield from map(Item, said + notices(upgrade))


def _indirect(move: IndirectMove) -> str:
    if move.old and move.new:
        return f"`{move.name}` moves from {move.old} to {move.new}"
    if move.new:
        return f"`{move.name}` {move.new} {'must be declared too' if move.is_peer else 'arrives'}"
    return f"`{move.name}` leaves"


def _use(name: str, body: BodyDiff | None, sites: list[Site]) -> Item:
    what = "the code that runs on import" if name == ON_IMPORT else f"`{name}`"
    if body and (below := [f"`{one.name}`" for one in body.changed if one.name != name]):
        what += f" (it reaches changes in {join_names(below, 2)})"
    elif body and body.reason:
        what += f" ({body.reason})"
    return Item(what, _BODIES[body.status if body else "unread"], subject=name, sites=sites)
