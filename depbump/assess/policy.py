"""The one place where evidence becomes a verdict. It is pure, and the same for every language."""

from functools import partial

from msgspec import Struct

from depbump.assess import grounds, reasons
from depbump.assess.settlement import Settlement
from depbump.records.analysis import Gap
from depbump.records.evidence import Evidence
from depbump.records.findings import Basis, ChecklistEntry, Finding, Verdict, worst
from depbump.records.plan import Cause
from depbump.records.wording import join_names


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
    left = Settlement(evidence)
    decision = partial(Decision, findings=left.findings, entries=left.entries, gaps=left.gaps)
    standing = [finding for finding in left.findings if finding.counts]
    if broken := [finding for finding in standing if finding.effect == "breaks"]:
        return decision(verdict="breaks", reason=reasons.for_findings(broken))
    if evidence.blockers:
        reason = f"{evidence.version} does not fit: {evidence.blockers[0].reason}."
        return decision(verdict="blocked", reason=reason)
    if standing:
        return decision(verdict="review", reason=reasons.for_findings(standing))
    if left.gaps:
        return decision(verdict="unknown", cause="gap", reason=reasons.for_gaps(left.gaps))
    if not (basis := _basis(left)):
        cause = _cause(evidence)
        return decision(verdict="unknown", cause=cause, reason=reasons.for_doubt(cause, left))
    if evidence.held_by:
        found = "The checks passed with it" if basis == "tested" else "Nothing was found against it"
        reason = f"{found}, but it moves only with {join_names(evidence.held_by)}."
        verdict = worst(evidence.held_by.values())
        if verdict == "unknown":
            return decision(verdict="unknown", cause="partner", reason=reason)
        return decision(verdict="review" if verdict == "review" else "blocked", reason=reason)
    return decision(verdict="safe", basis=basis, reason=reasons.for_basis(basis, left))


def _basis(left: Settlement) -> Basis | None:
    """Return what a `safe` verdict could rest on. Whoever settled anything is named as its basis."""
    evidence, dismissed = left.evidence, left.model.dismissed
    is_comparable = grounds.may_be_unchanged(evidence)
    if is_comparable and not (evidence.dependents_in_doubt or left.in_doubt or left.settled_by):
        return "unchanged"
    is_tested = left.has_exercised(left.in_doubt)
    is_read_by_model = bool(is_comparable and evidence.sites and dismissed) and all(
        grounds.body_name(use) in dismissed for use in left.not_run
    )
    is_promised = bool(evidence.analysis) and not grounds.broken_promise(evidence)
    if not (is_tested or is_read_by_model or is_promised):
        return None
    if "model" in left.settled_by or (is_read_by_model and not is_tested):
        return "model"
    return "tested" if is_tested or left.settled_by else "compatible"


def _cause(evidence: Evidence) -> Cause:
    """Return why an upgrade with nothing against it has no basis."""
    if not evidence.analysis:
        return "not-analysed"
    if grounds.is_run(evidence.analysis):
        return "tool"
    if not evidence.analysis.uses:
        return "no-use"
    return "code-changed" if evidence.is_compatible or evidence.lists_breaks else "no-notes"
