"""A step as a `Use`, which is what the notes are tied to."""

from depbump.records.analysis import Use

from .difference import Difference
from .visit import Visit


def describe(visit: Visit, difference: Difference | None) -> Use | None:
    reference, first, step = visit.reference, visit.first, visit.reference.step
    is_call = step in ("call", "new")
    if not is_call and (step not in ("import", "member", "override") or _is_only_called(visit)):
        return None
    aliases = (first.parent.first if is_call and first.parent else first).aliases
    use = Use(name=first.name, site=reference.site, kind="read", guarded=visit.is_guarded, aliases=aliases)
    if reference.typed or step == "import" or reference.declared:
        use.kind = "type" if reference.typed else "import"
    elif is_call:
        use.kind = "call" if reference.own is None else "subclass"
        use.keywords = reference.keywords
        use.literals = [one.value for one in reference.arguments if type(one.value) is str]
        use.parameters = first.parameters[: len(reference.arguments)]
    elif step == "override":
        use.kind = "override"
    if difference:
        use.changed, use.reaches = difference.changed, difference.names
    return use


def _is_only_called(visit: Visit) -> bool:
    """The call then stands for it."""
    reference = visit.reference
    if reference.step != "member" or reference.fates or reference.declared or not visit.children:
        return False
    return all(one.reference.step in ("call", "new") for one in visit.children)
