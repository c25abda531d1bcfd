"""Rules for a value that is handed on or read by computed keys, so that any of it may be needed."""

import re
from collections.abc import Callable, Container, Iterator

from msgspec.structs import replace

from depbump.records.analysis import Observation, Use
from depbump.records.wording import join_names

from ..model.values import Function, Object, kind_of, options
from ..usage.index import Index
from . import loading
from .names import EVERYWHERE, no_longer_itself, now_wrapped
from .visit import VersionPair, Visit

MOST_ESCAPED = 20
_NOT_BUILT_IN = "".join(rf"(?<!\b{one})" for one in "console Reflect Object Array Promise Math JSON".split())
_METHOD = re.compile(
    rb"(?m)(?:prototype\.|(?:^|[{};])[ \t]*+(?:static )?(?:async )?)([a-z]\w{2,40}+)"
    rb"(?: ?= ?(?:async )?function| ?\([^()]*+\) ?\{)"
)


def check(visit: Visit) -> Observation | None:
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
        return visit.observe("not-callable", "proven", f"`{visit.name}` is no longer a function", sites=sites)
    if lost and ("indexed" in reference.fates or len(lost) * 2 > len(names)):
        listed = join_names(f"`{name}`" for name in lost)
        summary = f"`{visit.name}` is used as a whole here, and no longer has {listed}"
        return visit.observe("whole-lost-members", "likely", summary, sites=sites)
    return None


def _lost(visit: Visit, names: list[str]) -> list[str]:
    old, new, fates = visit.pair.old, visit.pair.new, visit.reference.fates
    lost = [name for name in names if new.has(visit.after.value, name) is False]
    if "indexed" in fates and "looked up" not in fates:
        return [name for name in lost if kind_of(old.member(visit.before.value, name)) == "function"]
    return lost


def lost_methods(visits: list[Visit], words: Container[str]) -> list[Observation]:
    """Return the methods that an object has lost, where it is not followed. `at_calls` finds their lines."""
    lost = {one.subject.rpartition(".")[2]: one for one in _of_escaped(visits)}
    if visits and visits[0].pair.compatible:  # it would be called safe, and so rarely loses any
        lost = {name: _observed(visits[0], name) for name in _gone_from_code(visits[0].pair, words)} | lost
    return list(lost.values())


def _gone_from_code(pair: VersionPair, words: Container[str]) -> Iterator[str]:
    """Yield the repo's words that were methods in the files that it loads, and are nowhere any more."""
    old, new = pair.old.archive, pair.new.archive
    if pair.new.layout.requirements().keys() - pair.old.layout.requirements().keys():
        return  # they may have moved to the new dependency
    edited = (
        path for path in pair.old.modules.read if path not in new or old.checksum(path) != new.checksum(path)
    )
    for path in list(edited):
        kept = new.read(path) if path in new else b""
        for name in sorted(one.decode() for one in set(_METHOD.findall(old.read(path))) if one not in kept):
            if name not in EVERYWHERE and name in words and not pair.new.mentions(name):
                yield name


def _observed(visit: Visit, name: str) -> Observation:
    summary = f"`{name}` of `{visit.name}` is gone, and may be called here"
    return visit.observe(
        "escaped-member-removed", "likely", summary, subject=f"{visit.name}.{name}", sites=[]
    )


def _of_escaped(visits: list[Visit]) -> Iterator[Observation]:
    escaped: dict[int, Visit] = {}
    for visit in (one for one in visits if _is_out_of_sight(one)):
        for value in (one for one in options(visit.before.value) if isinstance(one, Object)):
            if isinstance(value.proto, Object) or value.kind != "function" or not visit.is_api:
                escaped.setdefault(id(value.proto if isinstance(value.proto, Object) else value), visit)
    for visit in list(escaped.values())[:MOST_ESCAPED]:
        for name in _methods(visit):
            if visit.pair.new.has(visit.after.value, name) is False:
                yield _observed(visit, name)


def _is_out_of_sight(visit: Visit) -> bool:
    """A major loses many methods and is not safe anyway, so there a value has to be handed on."""
    return visit.reference.escapes if visit.pair.compatible else "passed" in visit.reference.fates


def at_calls(
    lost: list[Observation], uses: list[Use], index: Index, covers: Callable[[str], bool]
) -> Iterator[Observation]:
    """Yield each lost method at the lines that call a method of that name, and were not followed."""
    names = [one.subject.rpartition(".")[2] for one in lost]
    followed = {(use.site, use.name.rpartition(".")[2]) for use in uses if lost}
    calls = index.search({name: rf"{_NOT_BUILT_IN}\.{re.escape(name)}\(" for name in names}, covers)
    for observed, name in zip(lost, names, strict=True):
        if sites := [site for site in calls.get(name, ()) if (site, name) not in followed]:
            yield replace(observed, sites=sites)


def _methods(visit: Visit) -> list[str]:
    holders = [one for one in visit.pair.old.lineage(visit.before.value) if isinstance(one, Object)]
    found = {name for one in holders for name, value in one.slots.items() if isinstance(value, Function)}
    return sorted(
        name for name in found - EVERYWHERE - visit.pair.added.keys() if len(name) > 2 and name[0].isalpha()
    )
