"""What reading alone shows: whether the reached code is the same, and what the version number promises."""

import re

from depbump.records.analysis import ON_IMPORT, Analysis, Use
from depbump.records.evidence import Evidence
from depbump.records.plan import Level
from depbump.records.wording import folded

_PRIVATE = re.compile(r"[./:]_[^\W_]")


def is_unchanged(evidence: Evidence) -> bool:
    """Return whether all that the repo reaches of the package is the same in both versions."""
    return may_be_unchanged(evidence) and not evidence.dependents_in_doubt and not changed_uses(evidence)


def may_be_unchanged(evidence: Evidence) -> bool:
    """Return whether only uses that can be compared reach the package: the repo's, or its dependents'."""
    analysis = evidence.analysis
    return bool(analysis and (analysis.uses or evidence.dependents) and not is_run(analysis))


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
    if evidence.break_behind_uses:
        return f"{evidence.break_behind_uses} declares a change of behaviour that the repo may reach"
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


def is_run(analysis: Analysis) -> bool:
    """Return whether the project runs the package as a program, or has it loaded as a plug-in."""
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


def body_name(use: Use) -> str:
    """Return the `BodyDiff.use` that tells what became of a use."""
    return ON_IMPORT if use.kind == "import" else use.name
