"""Merges a plan's upgrades into rows, so that a move is told once however many manifests declare it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from posixpath import dirname

from msgspec.structs import replace

from depbump.api.reporting import has_checks
from depbump.records.findings import ChecklistEntry, Edit, Finding, Verdict
from depbump.records.plan import Blocker, Plan, Upgrade
from depbump.records.research import Advisory
from depbump.records.run import Check
from depbump.records.wording import count, join_names

from ..wording import joined
from .grouping import grouped, unique
from .terms import BASES, CAUSES, FOR_CI, UNTESTED, Doubt, Status

_EFFECTS = "breaks", "review", "info"
_ENTRY_STATUSES = "open", "applies", "dismissed"


@dataclass(eq=False)
class Row:
    """One move of one package, with the findings of every manifest that declares it."""

    upgrade: Upgrade
    members: list[Upgrade]
    taken: str | None = None
    """The version that `apply` has moved it to."""
    refusal: str = ""
    """Why `apply` had to leave it out."""
    edits_made: frozenset[Edit] = frozenset()
    is_on_branch: bool = False
    """Whether the branch under review has made this move."""
    place: str = ""
    """Whether it is indirect, and where it is declared if another row has the same package."""

    @property
    def name(self) -> str:
        return self.upgrade.name

    @property
    def label(self) -> str:
        return f"{self.name} ({self.place})" if self.place else self.name

    @property
    def move(self) -> str:
        return f"{self.label} {self.upgrade.current} → {self.upgrade.target}"

    @property
    def origin(self) -> str:
        """Whether its manifests declare it, or only bring it in."""
        return "An indirect dependency of" if self.upgrade.is_indirect else "Declared in"

    @property
    def manifests(self) -> list[str]:
        return unique([member.manifest] for member in self.members)

    @cached_property
    def status(self) -> Status:
        upgrade = self.upgrade
        if self.taken == upgrade.target:
            if any(finding.effect == "breaks" for finding in self.findings):
                return "breaks"
            return "review" if self.findings or self.open_entries else "done"
        if self.refusal and upgrade.verdict == "safe":
            return "blocked"
        has_own_cause = self.findings or self.open_entries or self.blockers or upgrade.blocked
        if upgrade.verdict == "unknown":
            has_own_cause = upgrade.cause != "partner"
        is_held_back = upgrade.verdict != "safe" and not has_own_cause
        return "waiting" if is_held_back else upgrade.verdict

    @cached_property
    def findings(self) -> list[Finding]:
        """The findings at lines of the repo that count for the verdict and are not yet fixed."""
        has_checklist = bool(self.upgrade.entries)  # which tells the open notes better than their findings
        return [
            finding
            for finding in self.upgrade.findings
            if finding.counts
            and not self.is_fixed(finding)
            and not (has_checklist and finding.kind == "open-note")
        ]

    def is_fixed(self, finding: Finding) -> bool:
        """Return whether `apply` has made the finding's edits."""
        return bool(_edits(finding)) and self.edits_made.issuperset(_edits(finding))

    @cached_property
    def open_entries(self) -> list[ChecklistEntry]:
        """The entries of the checklist that are open, and that the config does not accept."""
        accepted = {finding.subject for finding in self.upgrade.findings if finding.accepted is not None}
        return [
            entry for entry in self.upgrade.entries if entry.status == "open" and entry.id not in accepted
        ]

    @property
    def blockers(self) -> list[Blocker]:
        """What keeps the target from fitting."""
        return [blocker for blocker in self.upgrade.blockers if blocker.version == self.upgrade.target]

    @property
    def halfway(self) -> str | None:
        """The furthest safe version, if it lies short of the target."""
        upgrade = self.upgrade
        is_short = upgrade.safe_target not in (upgrade.current, upgrade.target)
        return upgrade.safe_target if is_short and not self.refusal else None

    @property
    def doubt(self) -> Doubt:
        """Why it is unknown, and what would settle it."""
        doubt, check = CAUSES[self.upgrade.cause], self.upgrade.check
        if doubt.needs_run and not has_checks(self.upgrade.ecosystem):
            return FOR_CI
        has_passed = check and check.passed and check.version == self.upgrade.target
        return UNTESTED if has_passed and doubt.needs_run else doubt

    @property
    def fixed_safely(self) -> list[Advisory]:
        """The vulnerabilities that the safe version, or the one already taken, fixes."""
        upgrade = self.upgrade
        if self.refusal or (self.is_on_branch and upgrade.verdict != "safe"):
            return []
        if upgrade.verdict == "safe" or self.taken == upgrade.target:
            return upgrade.fixes
        return [known for known in upgrade.fixes if upgrade.safe_target and known.id in upgrade.safe_fixes]

    @property
    def fixed_with_work(self) -> list[Advisory]:
        """The vulnerabilities that only a version past the safe one fixes."""
        easy = {known.id for known in self.fixed_safely}
        return [known for known in self.upgrade.fixes if known.id not in easy]


def effort(rows: Sequence[Row]) -> str:
    """Return the work that these rows leave to a person, such as "2 lines to fix, 1 note to read"."""
    findings = [finding for row in rows for finding in row.findings]

    def lines(effect: str) -> set[tuple[str, int]]:
        return {(site.path, site.line) for one in findings if one.effect == effect for site in one.sites}

    to_fix = lines("breaks")
    to_read = lines("review") - to_fix
    automatic = to_fix - {line for one in findings if one.effect == "breaks" for line in _left_to_hand(one)}
    notes = sum(len(row.open_entries) for row in rows)
    fixing = f"{count(len(to_fix), 'line')} to fix"
    if automatic:
        fixing += " (automatic)" if automatic == to_fix else f" ({len(automatic)} automatic)"
    reading = [count(number, noun) for number, noun in ((len(to_read), "line"), (notes, "note")) if number]
    return joined([fixing if to_fix else "", f"{' and '.join(reading)} to read" if reading else ""], ", ")


def rows(upgrades: Iterable[Upgrade], plan: Plan | None = None) -> list[Row]:
    """Merge the upgrades that make the same move with the same outcome. `plan` says what is applied."""
    plan = plan or Plan()
    applied, left_out, edits_made = plan.applied, plan.left_out, frozenset(plan.edits_made)
    merged = [
        Row(
            _merged(same),
            same,
            applied.get(same[0].id),
            left_out.get(same[0].id, ""),
            edits_made,
            bool(plan.base),
        )
        for same in grouped(upgrades, lambda one: (_identity(one), applied.get(one.id), one.id in left_out))
    ]
    for namesakes in grouped(merged, lambda row: row.name):
        for row in namesakes if namesakes[1:] else ():
            row.place = join_names((dirname(manifest) or manifest for manifest in row.manifests), 1)
    is_refresh = len(merged) > 1 and all(row.upgrade.is_indirect for row in merged)
    for row in merged:
        if row.upgrade.is_indirect and not is_refresh:
            row.place = joined(["indirect", row.place], ", ")
    return merged


def tally(plan: Plan) -> Counter[Verdict]:
    """Count the plan's distinct moves by verdict."""
    return Counter({_identity(upgrade): upgrade.verdict for upgrade in plan.upgrades}.values())


def _left_to_hand(finding: Finding) -> set[tuple[str, int]]:
    """Return the finding's lines in files that it has no edit for. An import's edit can fix a whole file."""
    edited = {edit.path for edit in finding.edits}
    return {(site.path, site.line) for site in finding.sites if site.path not in edited}


def _edits(finding: Finding) -> list[Edit]:
    return finding.edits or finding.likely_edits


def _identity(upgrade: Upgrade) -> tuple[str | None, ...]:
    versions = upgrade.current, upgrade.target, upgrade.safe_target
    return upgrade.ecosystem, upgrade.name, upgrade.verdict, *versions


def _merged(same: list[Upgrade]) -> Upgrade:
    """Return one upgrade that claims no more than holds in every manifest."""
    weakness = list(BASES).index
    alike = grouped(
        (finding for upgrade in same for finding in upgrade.findings),
        lambda one: (one.effect, one.kind, one.subject, one.summary, one.accepted, bool(_edits(one))),
    )
    entries = grouped(
        (entry for upgrade in same for entry in upgrade.entries), lambda one: (one.version, one.text)
    )
    return replace(
        max(same, key=lambda upgrade: (weakness(upgrade.basis), upgrade.cause != "partner")),
        safe_basis=max((upgrade.safe_basis for upgrade in same), key=weakness),
        findings=sorted(map(_merged_finding, alike), key=lambda finding: _EFFECTS.index(finding.effect)),
        entries=[min(copies, key=lambda one: _ENTRY_STATUSES.index(one.status)) for copies in entries],
        blockers=unique(upgrade.blockers for upgrade in same),
        gaps=unique(upgrade.gaps for upgrade in same),
        notices=unique(upgrade.notices for upgrade in same),
        indirect=unique(upgrade.indirect for upgrade in same),
        uses=sum(upgrade.uses for upgrade in same),
        unused=all(upgrade.unused for upgrade in same),
        check=_merged_check(same),
    )


def _merged_finding(alike: list[Finding]) -> Finding:
    return replace(
        alike[0],
        sites=sorted(unique(one.sites for one in alike)),
        edits=unique(one.edits for one in alike),
        likely_edits=unique(one.likely_edits for one in alike),
    )


def _merged_check(same: list[Upgrade]) -> Check | None:
    """Return a failure in any manifest, or else a pass of one version in all of them."""
    checks = [upgrade.check for upgrade in same if upgrade.check]
    if failed := next((check for check in checks if not check.passed), None):
        return failed
    if len(checks) < len(same) or len({check.version for check in checks}) > 1:
        return None
    return replace(
        checks[0],
        commands=unique(check.commands for check in checks),
        tool_ran=all(check.tool_ran for check in checks),
        ran=unique(check.ran for check in checks),
        not_ran=unique(check.not_ran for check in checks),
        caveats=unique(check.caveats for check in checks),
        type_checked=unique(check.type_checked for check in checks),
    )
