"""The one place where evidence becomes a verdict. It is pure, and the same for every language."""

import re
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from depbump.assess import findings as weighing
from depbump.assess.note_subjects import folded
from depbump.records.analysis import ON_IMPORT, Analysis, Gap, Use
from depbump.records.evidence import Evidence
from depbump.records.findings import Basis, ChecklistEntry, Finding, Site, Verdict, worst
from depbump.records.plan import Cause, Level
from depbump.records.run import Check
from depbump.records.wording import count, join_names

SILENT_KINDS = {"default-changed", "return-changed", "runtime-needed"}
"""Changes that tests pass over, so that no run settles them."""
_PRIVATE = re.compile(r"[./:]_[^\W_]")
TOOL_KINDS = {"tool-changed", "config-changed"}


class Decision(Struct, kw_only=True):
    verdict: Verdict
    reason: str
    basis: Basis | None = None
    cause: Cause | None = None
    findings: list[Finding] = []
    entries: list[ChecklistEntry] = []
    gaps: list[Gap] = []


def decide(evidence: Evidence) -> Decision:
    """Return the verdict that the evidence earns. `safe` needs a basis; finding nothing is not one."""
    case = _Case(evidence)
    decision = Decision(
        verdict="unknown", reason="", findings=case.findings, entries=case.entries, gaps=case.gaps
    )
    if reason := case.objection("breaks"):
        return replace(decision, verdict="breaks", reason=reason)
    if evidence.blockers:
        reason = f"{evidence.version} does not fit: {evidence.blockers[0].reason}."
        return replace(decision, verdict="blocked", reason=reason)
    if reason := case.objection("review"):
        return replace(decision, verdict="review", reason=reason)
    if case.gaps:
        more = f" (and {count(len(case.gaps) - 1, 'more gap')})" if case.gaps[1:] else ""
        return replace(decision, cause="gap", reason=f"{case.gaps[0].text.rstrip('.')}{more}.")
    if not (earned := case.basis()):
        cause, reason = case.doubt()
        return replace(decision, cause=cause, reason=reason)
    if evidence.held_by:
        reason = f"Nothing was found against it, but it moves only with {join_names(evidence.held_by)}."
        verdict = worst(evidence.held_by.values())
        if verdict == "unknown":
            return replace(decision, cause="partner", reason=reason)
        return replace(decision, verdict="review" if verdict == "review" else "blocked", reason=reason)
    return replace(decision, verdict="safe", basis=earned[0], reason=earned[1])


def is_unchanged(evidence: Evidence) -> bool:
    """Return whether all that the repo reaches of the package is the same in both versions."""
    return may_be_unchanged(evidence) and not evidence.dependents_in_doubt and not changed_uses(evidence)


def may_be_unchanged(evidence: Evidence) -> bool:
    """Return whether only uses that can be compared reach the package: the repo's, or its dependents'."""
    analysis = evidence.analysis
    return bool(analysis and (analysis.uses or evidence.dependents) and not _is_tool(analysis))


def broken_promise(evidence: Evidence) -> str:
    """Return why the version numbers cannot be relied on, or "" if they can."""
    analysis = evidence.analysis or Analysis()
    if evidence.is_stubs:
        return "the version numbers of type stubs promise nothing"
    if not evidence.is_compatible:
        return "its version number allows breaking changes"
    for body in analysis.bodies:
        if _PRIVATE.search(body.use) and any(definition.depth == 0 for definition in body.changed):
            return f"`{body.use}` is private, so no version number promises anything of it"
    if evidence.level in promised_levels(evidence):
        return ""
    if analysis.judges_code:
        return "a minor release of a tool that checks code can reject code that passed"
    if evidence.removal_in_minor:
        return f"it removes things in minor releases, as in {evidence.removal_in_minor}"
    return f"it removes things in minor releases, such as `{analysis.removed_names[0]}`"


def promised_levels(evidence: Evidence) -> set[Level]:
    """Return the sizes of bump for which the package's version numbers may be relied on."""
    analysis = evidence.analysis or Analysis()
    if evidence.is_stubs:
        return set()
    shows_removal = evidence.removal_in_minor or (evidence.is_compatible and analysis.removed_names)
    return {"patch"} if analysis.judges_code or shows_removal else {"patch", "minor", "major"}


def _is_tool(analysis: Analysis) -> bool:
    return bool(analysis.runs or analysis.configures)


def changed_uses(evidence: Evidence) -> list[Use]:
    """Return the uses whose code is not shown to be the same, counting the packages that it calls."""
    analysis = evidence.analysis or Analysis()
    staying = None if evidence.staying is None else set(map(folded, evidence.staying))
    same = {
        body.use
        for body in analysis.bodies
        if body.status == "identical"
        and (staying is None or staying.issuperset(map(folded, body.dependencies)))
    }
    loads_the_same = ON_IMPORT in same
    # An import only loads the package. What the imported name does is judged where it is used.
    changed = [
        use for use in analysis.uses if not (loads_the_same if use.kind == "import" else use.name in same)
    ]
    return changed or ([] if loads_the_same else analysis.uses)


class _Case:
    """The evidence, less what a run, a model or the owner has settled."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.analysis = evidence, evidence.analysis or Analysis()
        passed = evidence.run.check if evidence.run and evidence.run.check.passed else None
        self.check = passed or Check(evidence.version, passed=False, commands=[])
        self._ran, self._type_checked = _lines(self.check.ran), _lines(self.check.type_checked)
        self._dismissed = evidence.model.dismissed if evidence.model else {}
        self.settled_by: set[Basis] = set()
        self.is_unchanged = is_unchanged(evidence)
        self.entries = list(map(self._settle_entry, evidence.entries))
        found = weighing.of_evidence(evidence, self.entries)
        self.findings = weighing.ranked(map(self._settle_finding, found))
        self.gaps = sorted(filter(self._is_open, {*self.analysis.gaps, *evidence.gaps}))
        accepted = _lines(site for one in self.findings if one.accepted is not None for site in one.sites)
        self.in_doubt = [use for use in changed_uses(evidence) if not _lines([use.site]) & accepted]

    def _has_run(self, use: Use) -> bool:
        """A type is exercised by its checker. An import is, by loading the package from anywhere."""
        if use.kind == "import":
            return bool(self._ran) or (use.site.path, use.site.line) in self._type_checked
        is_static = use.kind == "type" or self.evidence.is_stubs
        return (use.site.path, use.site.line) in (self._ran | self._type_checked if is_static else self._ran)

    def _all_ran(self, uses: list[Use]) -> bool:
        """A tool has to be started too, and so has a package of which the repo names nothing."""
        needs_start = _is_tool(self.analysis) or not self.analysis.uses
        return (
            self.check.passed and (self.check.tool_ran or not needs_start) and all(map(self._has_run, uses))
        )

    def _settle_entry(self, entry: ChecklistEntry) -> ChecklistEntry:
        if entry.status == "dismissed":
            return entry
        applying = self.evidence.model.applying if self.evidence.model else {}
        if entry.status == "open" and entry.id in applying:
            return replace(entry, status="applies", reason=f"A model's judgement: {applying[entry.id]}")
        if self.is_unchanged and entry.sites != [self.evidence.declaration]:
            reason = "The code that the repo reaches is the same in both versions."
        elif _is_tool(self.analysis) and self._all_ran(self.analysis.uses):
            reason = self._by("tested", "The checks ran the tool, and passed.")
        elif entry.loud and entry.sites and _lines(entry.sites) <= self._ran:
            reason = self._by("tested", "It would raise an error, and the checks ran these lines and passed.")
        elif entry.loud and not entry.sites and self._all_ran(self.analysis.uses):
            reason = self._by("tested", "It would raise an error, and the checks ran every use and passed.")
        elif entry.id in self._dismissed:
            reason = self._by("model", f"A model's judgement: {self._dismissed[entry.id]}")
        else:
            return entry
        return replace(entry, status="dismissed", reason=reason, sites=[])

    def _settle_finding(self, finding: Finding) -> Finding:
        accepted = self.evidence.accepted
        ids = [
            entry.id
            for entry in self.entries
            if entry.status == "applies" and entry.subject == finding.subject
        ]
        by_entries = accepted[ids[0]] if ids and accepted.keys() >= set(ids) else None
        finding.accepted = accepted.get(finding.subject) or accepted.get(finding.kind) or by_entries
        if finding.effect != "review" or finding.by_model or finding.rule == weighing.CHECKLIST:
            return finding
        if self._run_settles(finding):
            remark = self._by("tested", "The checks passed with this change.")
        elif finding.subject in self._dismissed:
            remark = self._by("model", f"A model's judgement: {self._dismissed[finding.subject]}")
        else:
            return finding
        return replace(finding, effect="info", summary=f"{finding.summary.rstrip('.')}. {remark}")

    def _run_settles(self, finding: Finding) -> bool:
        if finding.kind in TOOL_KINDS:
            return self.check.tool_ran
        if finding.kind == "peer-required":
            return bool(self._ran) or self.check.tool_ran
        seen = self._type_checked if finding.kind == "type-changed" else self._ran
        return finding.kind not in SILENT_KINDS and _lines(finding.sites) <= seen

    def _is_open(self, gap: Gap) -> bool:
        if gap.code != "use":
            return True
        if gap.sites and _lines(gap.sites) <= self._ran:
            return not self._by("tested", gap.text)
        return gap.text not in self._dismissed or not self._by("model", gap.text)

    def _by(self, basis: Basis, reason: str) -> str:
        self.settled_by.add(basis)
        return reason

    def objection(self, effect: str) -> str:
        """Return the sentence for the findings with this effect that stand, or "" if none does."""
        hits = [one for one in self.findings if one.counts and one.effect == effect]
        at_lines = [one for one in hits if one.kind != "open-note"]
        parts = []
        if at_lines:
            lines = count(len({site for finding in at_lines for site in finding.sites}), "line")
            subjects = join_names(f"`{finding.subject}`" for finding in at_lines)
            parts.append(f"{lines} to {'fix' if effect == 'breaks' else 'read'}: {subjects}.")
        if left := len(hits) - len(at_lines):
            parts.append(f"{count(left, 'breaking note')} to read, with no line to point to.")
        if hits and all(one.by_model for one in hits):
            parts.insert(0, "A model's judgement:")
        return " ".join(parts)

    def basis(self) -> tuple[Basis, str] | None:
        """Return what a `safe` verdict could rest on, with its sentence."""
        evidence, uses = self.evidence, count(len(self.evidence.sites), "use")
        only_imports = may_be_unchanged(evidence)
        is_read = only_imports and not evidence.dependents_in_doubt
        if is_read and not self.in_doubt and not self.settled_by:
            apart = "" if self.is_unchanged else ", apart from what the config accepts"
            used = f"behind its {uses}" if evidence.sites else f"that {join_names(evidence.dependents)} uses"
            return "unchanged", f"The code {used} is the same in both versions{apart}."
        unrun = [use for use in self.in_doubt if not self._has_run(use)]
        is_tested = self._all_ran(self.in_doubt) and (
            self.check.tool_ran or bool(self.check.ran or self.check.type_checked)
        )
        is_cleared = (
            bool(self.analysis.uses)
            and only_imports
            and bool(self._dismissed)
            and all(body_name(use) in self._dismissed for use in unrun)
        )
        is_compatible = bool(evidence.analysis) and not broken_promise(evidence)
        if not (is_tested or is_cleared or is_compatible):
            return None
        if "model" in self.settled_by or (is_cleared and not is_tested):
            return "model", f"A model's judgement: {[*self._dismissed.values()][-1]}"
        if is_tested or self.settled_by:
            what = "the lines that the upgrade touches" if only_imports and evidence.sites else "it"
            return "tested", f"The project's checks ran {what}, and passed."
        return "compatible", "Its version number promises compatibility, and nothing was found against that."

    def doubt(self) -> tuple[Cause, str]:
        """Return why there is no basis, and what would give one."""
        evidence, promise = self.evidence, broken_promise(self.evidence)
        if not evidence.analysis:
            return "not-analysed", self._with_run("depbump does not read what this kind of upgrade changes")
        if _is_tool(self.analysis):
            return "tool", self._with_run(f"The project uses it as a tool or plug-in, and {promise}")
        if not self.analysis.uses:
            through = f"It is used only through {join_names(evidence.dependents)}"
            found = through if evidence.dependents else "No use of it was found to compare"
            return "no-use", self._with_run(f"{found}, and {promise}")
        lines = len({use.site for use in self.in_doubt})
        share = f"{lines} of its" if lines < len(evidence.sites) else "its"
        changed = f"The code behind {share} {count(len(evidence.sites), 'use')} may have changed"
        if not lines:
            changed = f"The code that {join_names(evidence.dependents_in_doubt)} uses may have changed"
        if evidence.is_compatible or evidence.lists_breaks:
            return "code-changed", self._with_run(f"{changed}, and {promise}")
        return "no-notes", self._with_run(f"{changed}, and no notes say what breaks")

    def _with_run(self, doubt: str) -> str:
        if not self.evidence.can_run:
            return f"{doubt}. depbump cannot run it, so let CI try it."
        if not self.check.passed:
            return f"{doubt}. A run of the checks would settle it."
        unrun = sorted({use.site for use in self.in_doubt if not self._has_run(use)})
        if not unrun or not self._ran:
            return f"{doubt}. The checks passed, but no check runs it."
        places = join_names(f"{site.path}:{site.line}" for site in unrun)
        share = f"{len(unrun)} of {count(len(self.evidence.sites), 'use')}"
        return f"{doubt}. The checks passed, but {share} never ran: {places}."


def body_name(use: Use) -> str:
    """Return the `BodyDiff.use` that tells what became of a use."""
    return ON_IMPORT if use.kind == "import" else use.name


def _lines(sites: Iterable[Site]) -> set[tuple[str, int]]:
    return {(site.path, site.line) for site in sites}
