"""A module or an object that is handed on or read by computed keys, so that any of it may be needed."""

from depbump.records.findings import Finding
from depbump.records.wording import join_names

from . import loading
from .model.values import Object, kind_of
from .names import no_longer_itself, now_wrapped
from .visit import Visit


def check(visit: Visit) -> Finding | None:
    reference, new = visit.reference, visit.pair.new
    before, after = visit.before.value, visit.after.value
    is_exported = () in reference.exports and not reference.declared and not visit.children
    is_handed_on = is_exported or "passed" in reference.fates
    if not (is_handed_on or "indexed" in reference.fates):
        return None
    if not isinstance(before, Object) or not isinstance(after, Object):
        return None
    names = [name for name in visit.pair.old.keys(before) if name[:1] not in "_[" and name != "default"]
    lost = _lost(visit, names)
    uncallable = is_handed_on and before.kind == "function" and after.kind != "function"
    is_wrapped = loading.turned_esm(visit) and (lost or not names) and new.has(after, "default")
    if visit.name == visit.root.name and (uncallable or is_wrapped):
        return no_longer_itself(visit, list(reference.whole_uses))
    if visit.name == visit.root.name and lost and new.has(new.member(after, "default"), lost[0]):
        return now_wrapped(visit)
    sites = sorted({reference.site, *reference.whole_uses})
    if uncallable:
        return visit.finding(
            "breaks", "signature-changed", f"`{visit.name}` is no longer a function", sites=sites
        )
    if lost and ("indexed" in reference.fates or len(lost) * 2 > len(names)):
        summary = (
            f"`{visit.name}` is used as a whole, and has lost {join_names(f'`{name}`' for name in lost)}"
        )
        return visit.finding("review", "member-removed", summary, sites=sites)
    return None


def _lost(visit: Visit, names: list[str]) -> list[str]:
    old, new, fates = visit.pair.old, visit.pair.new, visit.reference.fates
    lost = [name for name in names if new.has(visit.after.value, name) is False]
    if "indexed" in fates and "looked up" not in fates:
        return [name for name in lost if kind_of(old.member(visit.before.value, name)) == "function"]
    return lost
