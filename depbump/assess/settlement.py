"""Takes from the evidence what a run of the checks, a model or the owner has settled."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from depbump.assess import findings as weighing
from depbump.assess import grounds
from depbump.records.analysis import Analysis, Gap, Use
from depbump.records.evidence import Evidence, ModelEvidence
from depbump.records.findings import Basis, ChecklistEntry, Finding, Site
from depbump.records.run import Check

SILENT_KINDS = {"default-changed", "return-changed", "runtime-needed"}
"""Changes that tests pass over, so that no run settles them."""
TOOL_KINDS = {"tool-changed", "config-changed"}
_TEST_OR_CONFIG = re.compile(r"(^|[/._-])(_*tests?_*|spec|e2e|conftest|config|\w*rc)[/._-]", re.IGNORECASE)
Settled = tuple[Basis, str]
"""Who settled something, and the reason to show."""


class Settlement:
    """The entries, findings, gaps and doubts that are left."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.analysis = evidence, evidence.analysis or Analysis()
        self.model = evidence.model or ModelEvidence()
        passed = evidence.run.check if evidence.run and evidence.run.check.passed else None
        self.check = passed or Check(evidence.version, passed=False, commands=[])
        self._ran, self._type_checked = _lines(self.check.ran), _lines(self.check.type_checked)
        self.is_unchanged = grounds.is_unchanged(evidence)
        self.settled_by: set[Basis] = set()
        self.entries = list(map(self._settle_entry, evidence.entries))
        self.findings = weighing.ranked(
            map(self._settle_finding, weighing.of_evidence(evidence, self.entries))
        )
        closing = {gap: self._closing(gap) for gap in (*self.analysis.gaps, *evidence.gaps)}
        self.settled_by.update(filter(None, closing.values()))
        self.gaps = sorted(gap for gap, basis in closing.items() if not basis)
        accepted = _lines(site for one in self.findings if one.accepted is not None for site in one.sites)
        self.in_doubt = [use for use in grounds.changed_uses(evidence) if not _lines([use.site]) & accepted]
        """The uses whose code may have changed."""
        self.not_run = [use for use in self.in_doubt if not self._has_run(use)]

    def has_exercised(self, uses: list[Use]) -> bool:
        """Return whether passing checks ran these uses, and started a package that is not just imported."""
        needs_start = grounds.is_run(self.analysis) or not self.analysis.uses
        is_touched = self.check.tool_ran or (not needs_start and bool(self._ran or self._type_checked))
        return is_touched and all(map(self._has_run, uses))

    def _has_run(self, use: Use) -> bool:
        """Return whether a use ran. A type checker tries a type, and any load of the package an import."""
        line = use.site.path, use.site.line
        if use.kind == "import":
            return bool(self._ran) or line in self._type_checked
        is_static = use.kind == "type" or self.evidence.is_stubs
        return line in self._ran or (is_static and line in self._type_checked)

    def _settle_entry(self, entry: ChecklistEntry) -> ChecklistEntry:
        if entry.status == "dismissed":
            return entry
        if entry.status == "open" and entry.id in self.model.applying:
            return replace(
                entry, status="applies", reason=f"A model's judgement: {self.model.applying[entry.id]}"
            )
        if self.is_unchanged and entry.sites != [self.evidence.declaration]:
            reason = "The code that the repo reaches is the same in both versions."
        elif settled := self._entry_run(entry) or self._by_model(entry.id):
            self.settled_by.add(settled[0])
            reason = settled[1]
        else:
            return entry
        return replace(entry, status="dismissed", reason=reason, sites=[])

    def _entry_run(self, entry: ChecklistEntry) -> Settled | None:
        """Return how a run settles an entry. A silent change passes tests, unless the package is a tool."""
        if entry.loud and entry.sites and _lines(entry.sites) <= self._ran:
            return "tested", "It would raise an error, and the checks ran these lines and passed."
        if not self.has_exercised(self.analysis.uses):
            return None
        # A framework has a program too, but the product's own code calls it.
        if grounds.is_run(self.analysis) and all(
            _TEST_OR_CONFIG.search(use.site.path) for use in self.analysis.uses
        ):
            return "tested", "The checks ran the tool, and passed."
        if entry.loud and not entry.sites:
            return "tested", "It would raise an error, and the checks ran every use and passed."
        return None

    def _settle_finding(self, finding: Finding) -> Finding:
        finding.accepted = self._acceptance(finding)
        if finding.effect != "review" or finding.by_model or finding.rule == weighing.CHECKLIST:
            return finding
        if not (settled := self._finding_run(finding) or self._by_model(finding.subject)):
            return finding
        self.settled_by.add(settled[0])
        return replace(finding, effect="info", summary=f"{finding.summary.rstrip('.')}. {settled[1]}")

    def _acceptance(self, finding: Finding) -> str | None:
        """Return the owner's reason, given for the finding's subject, its kind, or all entries behind it."""
        accepted = self.evidence.accepted
        ids = [one.id for one in self.entries if one.status == "applies" and one.subject == finding.subject]
        by_entries = accepted[ids[0]] if ids and accepted.keys() >= set(ids) else None
        return accepted.get(finding.subject) or accepted.get(finding.kind) or by_entries

    def _finding_run(self, finding: Finding) -> Settled | None:
        if finding.kind in TOOL_KINDS:
            is_settled = self.check.tool_ran
        elif finding.kind == "peer-required":
            is_settled = bool(self._ran) or self.check.tool_ran
        else:
            seen = self._type_checked if finding.kind == "type-changed" else self._ran
            is_settled = finding.kind not in SILENT_KINDS and _lines(finding.sites) <= seen
        return ("tested", "The checks passed with this change.") if is_settled else None

    def _by_model(self, key: str) -> Settled | None:
        reason = self.model.dismissed.get(key)
        return None if reason is None else ("model", f"A model's judgement: {reason}")

    def _closing(self, gap: Gap) -> Basis | None:
        """Return what closes a gap, if anything does. Only a gap about a use can be closed."""
        if gap.code == "use" and gap.sites and _lines(gap.sites) <= self._ran:
            return "tested"
        return "model" if gap.code == "use" and gap.text in self.model.dismissed else None


def _lines(sites: Iterable[Site]) -> set[tuple[str, int]]:
    return {(site.path, site.line) for site in sites}
