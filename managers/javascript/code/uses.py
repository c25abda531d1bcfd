"""A step as a `Use`, which is what the notes are tied to."""

from depbump.records.impact import Use

from .difference import Difference
from .visit import Visit


def describe(visit: Visit, difference: Difference | None) -> Use | None:
    reference, step = visit.reference, visit.reference.step
    is_call = step in ("call", "new")
    if not is_call and (step not in ("import", "member", "override") or _is_only_called(visit)):
        return None
    use = Use(name=visit.first.name, site=reference.site, kind="read", guarded=visit.is_guarded)
    if reference.typed or step == "import" or reference.declared:
        use.kind = "type" if reference.typed else "import"
    elif is_call:
        use.kind = "call" if reference.own is None else "subclass"
        use.keywords = reference.keywords
        use.literals = [one.value for one in reference.arguments if isinstance(one.value, str)]
        use.parameters = visit.first.parameters[: len(reference.arguments)]
    elif step == "override":
        use.kind = "override"
    if difference:
        use.changed, use.reaches = difference.changed, difference.names
    use.aliases = (visit.parent if is_call and visit.parent else visit).first.aliases
    return use


def _is_only_called(visit: Visit) -> bool:
    """The call then stands for it."""
    reference = visit.reference
    if reference.step != "member" or reference.fates or reference.declared or not visit.children:
        return False
    return all(one.reference.step in ("call", "new") for one in visit.children)
