"""A plan as every report tells it: repeats merged, the weightiest first, in the same words."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from depbump.records import findings as impact
from depbump.records.findings import Finding, Verdict
from depbump.records.plan import Behind, Listing, Plan, Step, Upgrade
from depbump.records.research import Entry, EntryKind, Research
from depbump.records.wording import count, join_names

from .wording import quoted

T = TypeVar("T")

VERDICTS: dict[Verdict, tuple[str, str]] = {
    "safe": ("safe", "safe"),
    "breaks": ("breaks", "break"),
    "review": ("to review", "to review"),
    "blocked": ("blocked", "blocked"),
    "unknown": ("unknown", "unknown"),
}
"""In the order of the headline, with the words for one and for many."""
SECTIONS = {
    "security": "Security fixes",
    "safe": "Safe to take now",
    "work": "Needs work",
    "blocked": "Blocked",
    "unknown": "Not enough evidence",
}
EFFECTS = "breaks", "review", "info"
ENTRY_KINDS: dict[EntryKind, str] = {
    "breaking": "Breaking changes",
    "security": "Security",
    "deprecation": "Deprecations",
    "feature": "Features",
    "fix": "Fixes",
    "other": "Other changes",
}


class Row(NamedTuple):
    """One upgrade, however many manifests declare it."""

    upgrade: Upgrade
    manifests: list[str]

    @property
    def findings(self) -> list[Finding]:
        """Those that count for the verdict."""
        return [one for one in self.upgrade.findings if one.effect != "info" and one.accepted is None]

    @property
    def asides(self) -> list[Finding]:
        return [one for one in self.upgrade.findings if one.effect == "info" and one.accepted is None]

    @property
    def lines(self) -> int:
        """Those that give the upgrade its verdict."""
        deciding = [finding for finding in self.findings if finding.effect == self.upgrade.verdict]
        return len({(site.path, site.line) for finding in deciding for site in finding.sites})

    @property
    def halfway(self) -> str | None:
        """A version short of the target that needs no edit."""
        upgrade = self.upgrade
        return upgrade.safe_target if upgrade.safe_target not in (upgrade.current, upgrade.target) else None


class Task(NamedTuple):
    """One step, however many projects must take it."""

    step: Step
    rows: list[Row]
    riders: Sequence[Row] = ()
    """Upgrades of other steps that the safe batch's command takes too, as far as they go with no edit."""

    @property
    def riding(self) -> str:
        moves = [f"`{row.upgrade.name}` {row.upgrade.safe_target}" for row in self.riders]
        what = f"{count(len(moves), 'upgrade')} of other steps"
        return f"This also takes {what}, as far as no edit is needed: {join_names(moves, 6)}." * bool(moves)

    @property
    def effort(self) -> str:
        sites = {(site.path, site.line) for row in self.rows for one in row.findings for site in one.sites}
        files = {path for path, _ in sites}
        return f"{count(len(sites), 'line')} in {count(len(files), 'file')}" if sites else ""


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """In the order in which each key first appears."""
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def unique(lists: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(item for items in lists for item in items))


def identity(upgrade: Upgrade) -> tuple[str, ...]:
    versions = upgrade.current, upgrade.target, upgrade.safe_target or ""
    return upgrade.ecosystem, upgrade.name, upgrade.verdict, *versions


def rows(upgrades: Iterable[Upgrade]) -> list[Row]:
    return [_row(same) for same in grouped(upgrades, identity)]


def _row(same: list[Upgrade]) -> Row:
    found = (finding for upgrade in same for finding in upgrade.findings)
    findings = [
        replace(alike[0], sites=sorted({site for one in alike for site in one.sites}))
        for alike in grouped(
            found, lambda one: (one.effect, one.kind, one.subject, one.summary, one.accepted)
        )
    ]
    checks = [upgrade.check for upgrade in same if upgrade.check]
    merged = replace(
        same[0],
        findings=sorted(findings, key=lambda finding: EFFECTS.index(finding.effect)),
        gaps=unique(upgrade.gaps for upgrade in same),
        notices=unique(upgrade.notices for upgrade in same),
        uses=sum(upgrade.uses for upgrade in same),
        unused=all(upgrade.unused for upgrade in same),
        check=min(checks, key=lambda check: check.passed, default=None),
    )
    return Row(merged, unique([upgrade.manifest] for upgrade in same))


def tasks(plan: Plan) -> list[Task]:
    upgrades = {upgrade.id: upgrade for upgrade in plan.upgrades}

    whole = [step for step in plan.steps if step.upgrades and all(id in upgrades for id in step.upgrades)]

    def shape(step: Step) -> Hashable:
        return step.kind, step.kind == "safe" or frozenset(identity(upgrades[id]) for id in step.upgrades)

    steps = [
        replace(
            same[0],
            upgrades=unique(step.upgrades for step in same),
            commands=[
                command for commands in dict.fromkeys(tuple(s.commands) for s in same) for command in commands
            ],
            why_together=unique(step.why_together for step in same),
            decisions=unique(step.decisions for step in same),
        )
        for same in grouped(whole, shape)
    ]
    return [_task(step, upgrades) for step in steps]


def _task(step: Step, upgrades: dict[str, Upgrade]) -> Task:
    own = sorted(rows(upgrades[id] for id in step.upgrades), key=_weight)
    if step.kind != "safe" or not step.commands:
        return Task(step, own)
    taken = {identity(row.upgrade) for row in own}
    return Task(
        step, own, rows(one for one in upgrades.values() if one.safe_target and identity(one) not in taken)
    )


def _weight(row: Row) -> tuple[bool, bool, int]:
    """In a group, the member that is the reason for the step comes first."""
    return not row.upgrade.fixes, not row.findings, impact.VERDICTS.index(row.upgrade.verdict)


def by_place(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Changes that hit the same lines stand together, so that those lines are shown once."""
    return grouped(findings, lambda finding: tuple(finding.sites))


def sources(finding: Finding) -> list[str]:
    return list(filter(None, dict.fromkeys([finding.source, finding.quote_source])))


def quote(finding: Finding, limit: int) -> str:
    """A check's output is shown apart, with its lines kept."""
    told = finding.quote in finding.summary or finding.kind == "check-failed"
    return quoted(finding.quote, limit) if limit and not told else ""


def tally(plan: Plan) -> Counter[Verdict]:
    return Counter({identity(upgrade): upgrade.verdict for upgrade in plan.upgrades}.values())


def counted(verdict: Verdict, number: int) -> str:
    return f"{number} {VERDICTS[verdict][number != 1]}"


def headline(plan: Plan, paint: Callable[[Verdict, str], str] = lambda _, words: words) -> str:
    if numbers := tally(plan):
        parts = [paint(one, counted(one, numbers[one])) for one in VERDICTS if numbers[one]]
        return f"{count(numbers.total(), 'upgrade')}: {', '.join(parts)}"
    if plan.problems:
        return "No upgrades found, but the result is incomplete"
    return "This branch upgrades no direct dependency" if plan.base else "Nothing to upgrade"


def checks(plan: Plan) -> str:
    """Whether the project's own checks were run, and what they said."""
    results = Counter(row.upgrade.check.passed for row in rows(plan.upgrades) if row.upgrade.check)
    if not results:
        return "The project's own checks were not run."
    said = [
        f"{word} with {count(results[passed], 'upgrade')}"
        for passed, word in ((True, "passed"), (False, "failed"))
        if results[passed]
    ]
    return f"The project's own checks {' and '.join(said)}."


class Appendix(NamedTuple):
    """What stands after the upgrades, so that nothing drops out unseen. Lines may hold `code`."""

    title: str
    lines: Sequence[str]


def appendices(document: Listing | Behind | Plan) -> list[Appendix]:
    found = []
    if isinstance(document, Plan):
        found += [Appendix("Vulnerable, with no upgrade to name", exposures(document))]
        found += [Appendix("Accepted findings", _accepted(document)), Appendix("Applied", _applied(document))]
    if isinstance(document, Behind | Plan):
        held = [
            f"`{one.name}` stays below {one.below} (newest: {one.latest}): {_excuse(one.reason, one.until)}"
            for one in document.held
        ]
        found += [Appendix("Held", unique([held]))]
    skipped = [
        f"`{same[0].name}` in {places([one.manifest for one in same])}: {same[0].reason}"
        for same in grouped(document.skipped, lambda one: (one.name, one.reason))
    ]
    found += [Appendix("Skipped", skipped), Appendix("Notices", document.notices)]
    return [appendix for appendix in found if appendix.lines]


def exposures(plan: Plan) -> list[str]:
    lines = []
    for one in plan.exposures:
        through = f", through {', '.join(one.through[:5])}" if one.through else ""
        advisories = [
            f"{known.id} ({f'fixed in {known.fixed_in}' if known.fixed_in else 'no fix yet'})"
            for known in one.advisories
        ]
        lines.append(f"`{one.name}` {one.version} in `{one.file}`{through}: {', '.join(advisories)}")
    return lines


def _accepted(plan: Plan) -> list[str]:
    return [
        f"`{row.upgrade.name}`, `{finding.subject}` ({count(len(finding.sites), 'line')}): {finding.accepted}"
        for row in rows(plan.upgrades)
        for finding in row.upgrade.findings
        if finding.accepted is not None
    ]


def _applied(plan: Plan) -> list[str]:
    taken = (one for one in plan.upgrades if one.id in plan.applied)
    return unique([f"`{one.name}` {one.current} → {plan.applied[one.id]}"] for one in taken)


def _excuse(reason: str, until: str | None) -> str:
    return f"{reason} (until {until})" if until else reason


def places(manifests: Sequence[str]) -> str:
    return f"`{manifests[0]}`" + (f" and {len(manifests) - 1} more" if manifests[1:] else "")


def footnotes(plan: Plan) -> list[str]:
    """Sentences on what the plan rests on."""
    notes = []
    if plan.current:
        notes.append(f"{count(len(plan.current), 'dependency is', 'dependencies are')} up to date.")
    if plan.floating:
        subject = count(plan.floating, "dependency has", "dependencies have")
        notes.append(f"{subject} a range and no lock, so the version in use is unknown.")
    for spent in plan.spending:
        tokens = f"{spent.input:,} tokens in ({spent.cached:,} cached), {spent.output:,} out"
        dropped = f"; {count(spent.dropped, 'unproven claim')} dropped" if spent.dropped else ""
        notes.append(f"{spent.model}, {spent.stage}: {count(spent.requests, 'request')}, {tokens}{dropped}.")
    return notes


def remarks(row: Row, *, halfway: bool = True) -> list[str]:
    """What else the reader should know of an upgrade, a sentence each. They may hold `code`."""
    upgrade = row.upgrade
    said = [f"Safe with no edit up to {row.halfway}."] if row.halfway and halfway else []
    if len(upgrade.route) > 1 and not upgrade.unused:
        said.append(f"Go one major at a time: {' → '.join(_elided(upgrade.route))}.")
    for one in upgrade.blockers:
        version = one.version if one.version == upgrade.target else f"The newer {one.version}"
        if one.reason not in upgrade.reason:
            remedy = sentence(one.remedy) * (one.version != upgrade.target)  # else the step gives it
            said.append(f"{version} does not fit: {sentence(one.reason)} {remedy}".rstrip())
    said += [f"Still open after it: {known.id}, {sentence(known.summary)}" for known in upgrade.remains]
    if check := upgrade.check:
        outcome = "passed" if check.passed else "failed"
        said.append(f"The project's checks {outcome} at {check.version}.")
    said += [f"Not checked: {sentence(gap)}" for gap in upgrade.gaps if gap not in upgrade.reason]
    return said + [sentence(notice) for notice in upgrade.notices]


def _elided(stops: list[str]) -> list[str]:
    return stops if len(stops) <= 6 else [*stops[:3], f"({len(stops) - 4} more)", stops[-1]]


def explain(finding: Finding) -> str:
    """A finding where there is room for one line."""
    fix = f" Fix: {sentence(finding.fix)}" * bool(finding.fix)
    model = " (a model's judgement)" * finding.by_model
    return f"{sentence(finding.summary)}{fix} Source: {finding.source}{model}"


def sentence(words: str) -> str:
    return words if not words or words.endswith((".", "!", "?")) else f"{words}."


def weightiest_first(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: list(ENTRY_KINDS).index(entry.kind))


def contents(research: Research) -> str:
    kinds = Counter(entry.kind for release in research.releases for entry in release.entries)
    if not kinds:
        return "no notes were found"
    detail = ", ".join(f"{kinds[kind]} {kind}" for kind in ENTRY_KINDS if kinds[kind])
    return (
        f"{count(kinds.total(), 'entry', 'entries')} in {count(len(research.releases), 'release')} ({detail})"
    )


def limits(research: Research) -> list[Appendix]:
    missing = [f"No notes for {join_names(research.missing, 20)}."] * bool(research.missing)
    found = Appendix("Gaps", research.gaps or missing), Appendix("Sources tried", research.tried)
    return [appendix for appendix in found if appendix.lines]
