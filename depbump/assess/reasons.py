"""The sentence that explains each verdict."""

from depbump.assess import grounds
from depbump.assess.settlement import Settlement
from depbump.records.analysis import Gap
from depbump.records.findings import Basis, Finding
from depbump.records.plan import Cause
from depbump.records.wording import count, join_names


def for_findings(findings: list[Finding]) -> str:
    """Return what there is to fix or to read. The findings all have one effect."""
    if all(one.kind == "check-failed" for one in findings):
        more = f" (and {count(len(findings) - 1, 'more error')})" if findings[1:] else ""
        return f"{findings[0].summary.rstrip('.')}{more}."
    at_lines = [one for one in findings if one.kind != "open-note"]
    parts = ["A model's judgement:"] if all(one.by_model for one in findings) else []
    if at_lines:
        lines = count(len({site for finding in at_lines for site in finding.sites}), "line")
        subjects = join_names(f"`{finding.subject}`" for finding in at_lines)
        parts.append(f"{lines} to {'fix' if at_lines[0].effect == 'breaks' else 'read'}: {subjects}.")
    if notes := len(findings) - len(at_lines):
        parts.append(f"{count(notes, 'breaking note')} to read, with no line to point to.")
    return " ".join(parts)


def for_gaps(gaps: list[Gap]) -> str:
    more = f" (and {count(len(gaps) - 1, 'more gap')})" if gaps[1:] else ""
    return f"{gaps[0].text.rstrip('.')}{more}."


def for_basis(basis: Basis, left: Settlement) -> str:
    evidence = left.evidence
    match basis:
        case "unchanged":
            uses = count(len(evidence.sites), "use")
            used = f"behind its {uses}" if evidence.sites else f"that {join_names(evidence.dependents)} uses"
            apart = "" if left.is_unchanged else ", apart from what the config accepts"
            return f"The code {used} is the same in both versions{apart}."
        case "compatible":
            return "Its version number promises compatibility, and nothing was found against that."
        case "tested":
            is_imported = evidence.sites and grounds.may_be_unchanged(evidence)
            what = "the lines that the upgrade touches" if is_imported else "it"
            return f"The project's checks ran {what}, and passed."
        case "model":
            return f"A model's judgement: {[*left.model.dismissed.values()][-1]}"


def for_doubt(cause: Cause, left: Settlement) -> str:
    """Return why there is no basis, and what would give one."""
    evidence, promise = left.evidence, grounds.broken_promise(left.evidence)
    if evidence.doubt:
        return f"{evidence.doubt}. {_way_out(left) if evidence.can_run else ''}".strip()
    if cause == "not-analysed":
        doubt = "depbump does not read what this kind of upgrade changes"
    elif cause == "tool":
        doubt = f"The project uses it as a tool or plug-in, and {promise}"
    elif cause == "no-use" and evidence.dependents:
        doubt = f"It is used only through {join_names(evidence.dependents)}, and {promise}"
    elif cause == "no-use":
        doubt = f"No use of it was found to compare, and {promise}"
    else:
        why = "no notes say what breaks" if cause == "no-notes" else promise
        doubt = f"The code {_changed(left)} may have changed, and {why}"
    return f"{doubt}. {_way_out(left)}"


def _changed(left: Settlement) -> str:
    lines, uses = len({use.site for use in left.in_doubt}), len(left.evidence.sites)
    if not lines:
        return f"that {join_names(left.evidence.dependents_in_doubt)} uses"
    return (
        f"behind {lines} of its {count(uses, 'use')}" if lines < uses else f"behind its {count(uses, 'use')}"
    )


def _way_out(left: Settlement) -> str:
    if not left.evidence.can_run:
        return "depbump cannot run it, so let CI try it."
    if not left.check.passed:
        return "A run of the checks would settle it."
    sites = sorted({use.site for use in left.not_run})
    if not sites or not left.check.ran:
        return "The checks passed, but no check runs it."
    places = join_names(f"{site.path}:{site.line}" for site in sites)
    uses = count(len(left.evidence.sites), "use")
    return f"The checks passed, but {len(sites)} of {uses} never ran: {places}."
