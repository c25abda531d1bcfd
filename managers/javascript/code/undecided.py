"""What the text of a package says of a member that the model could not decide."""

import re

from depbump.records.findings import Finding

from .documents import documents
from .model.values import Foreign, Object, Unknown, kind_of, options
from .side import Side, majors, requirements
from .visit import Visit

_METHOD = r"""(?<![\w$.]){}['"]?\s*[:,]|(?<![\w$.])(?<!function ){} ?\([^()]*\)\s*\{"""
DEFINED = _METHOD + r"|\.{}\s*=[^=]|function {}\("
EVERYWHERE = frozenset(
    "length name message code then catch finally toString valueOf map filter forEach push slice concat join"
    " split replace trim indexOf includes keys values entries get set has delete size data value type default"
    " on once emit end write pipe call apply bind prototype constructor hasOwnProperty stack".split()
)
"""Members of the language's and the runtime's own values."""


def vanished(visit: Visit) -> Finding | None:
    """Only the old code defines it."""
    pair, name = visit.pair, visit.reference.name
    if pair.compatible or name in EVERYWHERE or len(name) < 4 or "written" in visit.reference.fates:
        return None
    if not visit.parent or _may_have_moved(visit) or not pair.old.mentions(name, DEFINED):
        return None
    if not pair.new.mentions(name):
        is_ours = (
            visit.is_api
            or visit.is_called
            or any(name in one for one in documents(pair.old.archive).values())
        )
        summary = f"`{name}` no longer appears in {pair.name}"
        return (
            visit.finding("review", "member-removed", summary, subject=f"{pair.name}.{name}")
            if is_ours
            else None
        )
    if visit.is_api or not visit.is_called:
        return None
    was, now, holder = _holders(pair.old, name), _holders(pair.new, name), visit.parent.reference.name
    if holder in was - now or (was and not now and not pair.new.mentions(name, _METHOD)):
        called = f"{holder if holder in was else min(was)}.{name}"
        summary = f"{pair.name} no longer defines `{called}`"
        return visit.finding("review", "member-removed", summary, subject=f"{pair.name}.{called}")
    return None


def is_missed(member: Visit) -> bool:
    """No object that the new code was seen to give has it, though code that was not followed may add it."""
    objects = [one for one in options(member.after.owner) if isinstance(one, Object)]
    answers = {member.pair.new.has(one, member.reference.name) for one in objects}
    return False in answers and True not in answers and not member.is_guarded


def _may_have_moved(visit: Visit) -> bool:
    """To a package that was not opened, or to one that was split off and bears this one's name."""
    old, new = visit.pair.old, visit.pair.new
    added = requirements(new.modules).keys() - requirements(old.modules).keys()
    is_foreign = any(isinstance(one, Foreign) for one in options(visit.after.owner))
    return is_foreign or None in new.others.values() or any(visit.pair.name in name for name in added)


def _holders(side: Side, name: str) -> set[str]:
    """The variables that the package's code gives a member of this name."""
    assigns = re.compile(rb"(?<![\w$])([\w$]++)(?:\.prototype)?\.%b\s*=[^=]" % re.escape(name.encode()))
    lines = (line for one in (side.modules, *side.others.values()) if one for line in one.lines(f".{name}"))
    return {found.decode() for line in lines for found in assigns.findall(line)}


def is_not_its_own(member: Visit) -> bool:
    """Neither version defines it: it is the language's, or comes from dependencies that keep their majors."""
    old, new, name = member.pair.old, member.pair.new, member.reference.name
    owners = member.before.owner, member.after.owner
    if all(
        kind_of(one) == "array" or (type(one) is Unknown and one.kind) or isinstance(one, str)
        for one in owners
    ):
        return True
    if member.reference.step != "member" or not all(map(kind_of, owners)):
        return False
    was, now = (majors(requirements(side.modules)) for side in (old, new))
    return bool(was) and was == now and not any(side.modules.mentions(name, DEFINED) for side in (old, new))
