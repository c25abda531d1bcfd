"""Turns a step into `Use` records, to which the notes and the runs of the checks are tied."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from depbump.records.analysis import Use

from ..model.values import Unknown
from ..usage.references import Argument
from .visit import Visit

MOST_LITERALS = 40
_LANGUAGE_METHODS = frozenset(
    "then catch finally toString map forEach push slice concat join split replace trim indexOf includes"
    " reduce some every flat localeCompare startsWith endsWith toLowerCase toUpperCase".split()
)


def describe(visit: Visit) -> list[Use]:
    """Return the step's own use, and one for each other line that reads an imported value."""
    reference, first, step = visit.reference, visit.first, visit.reference.step
    is_call = step in ("call", "new")
    if not is_call and (step not in ("import", "member", "override") or _is_only_called(visit)):
        return []
    if _is_of_data(visit):
        return []
    aliases = (first.parent.first if is_call and first.parent else first).aliases
    use = Use(name=first.name, site=reference.site, kind="read", guarded=visit.is_guarded, aliases=aliases)
    if step == "import" or reference.declared:
        sites = sorted(set(reference.reads)) or ([reference.site] if reference.is_read else [])
        others = [replace(use, site=site, kind="type" if reference.typed else "read") for site in sites]
        return [replace(use, kind="type" if reference.typed else "import"), *others]
    if reference.typed:
        use.kind = "type"
    elif is_call:
        use.kind = "call" if reference.own is None else "subclass"
        use.keywords = dict(reference.keywords)
        use.literals = list(dict.fromkeys(literals(reference.arguments)))[:MOST_LITERALS]
        use.parameters = first.parameters[: len(reference.arguments)]
        use.passes_more = _passes_more(visit)
    elif step == "override":
        use.kind = "override"
    return [use]


def _passes_more(call: Visit) -> bool:
    """Return whether a call may pass option keys that could not be read."""
    arguments = call.reference.arguments
    if call.reference.rendered:
        return bool(arguments[0].value)
    names = [*call.first.parameters, *["options"] * len(arguments)]
    return any(
        one.open or one.kind == "spread" or (not one.kind and is_for_options(name))
        for one, name in zip(arguments, names, strict=False)
    )


def is_for_options(parameter: str) -> bool:
    return bool(re.search(r"(?i)opt|config|settings", parameter))


def _is_of_data(visit: Visit) -> bool:
    """Return whether the step is the language's own, or reads data by a name unknown to the package."""
    member = visit.parent if visit.is_call else visit
    owner = member.parent if member and member.reference.step == "member" else None
    if not member or not owner or member.is_api or member.reference.typed:
        return False
    if owner.before.kind in ("string", "number", "boolean", "array"):
        return True
    start = owner
    while start.parent and start.reference.step == "member":
        start = start.parent
    if start.reference.step not in ("call", "await") or type(start.before.value) is not Unknown:
        return False
    name, old = member.reference.name, visit.pair.old
    if member.is_called:
        return name in _LANGUAGE_METHODS
    return old.modules.is_small and not old.mentions(name) and not any(member.shape(old))


def literals(arguments: tuple[Argument, ...]) -> Iterator[str]:
    """Yield the strings among the arguments, also those in objects and arrays."""
    for one in arguments:
        yield from [one.value] if isinstance(one.value, str) else []
        yield from literals((*(value for _, value in one.keys), *one.items))


def _is_only_called(visit: Visit) -> bool:
    """Return whether the member is only called, so that the call stands for it."""
    reference = visit.reference
    if reference.step != "member" or reference.is_read or reference.declared or not visit.children:
        return False
    return all(one.reference.step in ("call", "new") for one in visit.children)
