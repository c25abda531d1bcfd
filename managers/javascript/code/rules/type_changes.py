"""What the declarations say: changes to types, which count where the repo checks types."""

from collections.abc import Iterator

from depbump.records.analysis import Observation

from ....common.syntax import text
from ..model import overloads
from ..model.declarations import Part, member
from ..model.package import PackageModel
from ..model.values import kind_of
from ..source import field
from . import calls
from .visit import Visit


def check(visit: Visit) -> Iterator[Observation]:
    if not visit.pair.new.typings or not visit.pair.old.typings:
        return
    if visit.reference.step in ("call", "new"):
        yield from _call(visit)
    elif visit.checked and visit.reference.step in ("import", "member") and (visit.parent or visit.children):
        is_gone = not visit.shape(visit.pair.new) and any(visit.shape(visit.pair.old))
        if is_gone and (visit.parent or visit.reference.typed or not visit.after.path):
            yield _undeclared(visit)


def _undeclared(visit: Visit) -> Observation:
    old, new = visit.pair.old, visit.pair.new
    typings = new.typings
    assert typings
    owners = [one for one in (visit.parent.shape(new) if visit.parent else ()) if isinstance(one, Part)]
    source = owners[0].place if owners else typings.archive.cite(typings.layout.types("", "bundled") or "")
    advice = next((one.deprecation for one in visit.shape(old) if isinstance(one, Part)), None) or ""
    name = f"{visit.name}.default" if visit.reference.name == "default" else visit.name
    summary = f"The types no longer declare `{name}`"
    return visit.observe("type-removed", "proven", summary, source=source, fix=advice[:300])


def _call(visit: Visit) -> Iterator[Observation]:
    reference = visit.reference
    after = _signatures(visit, visit.pair.new)
    if not after or any(one.kind == "spread" for one in reference.arguments):
        return
    if now := _fitting(visit, visit.pair.new):
        yield from _options(visit, now)
        yield from _now_async(visit, now)
    elif visit.checked and not reference.rendered and _fitting(visit, visit.pair.old):
        takes = " ".join(text(field(after[0].node, "parameters")).split())[:160]
        summary = f"`{visit.name}` is now declared to take `{takes}`"
        yield visit.observe("type-arity", "proven", summary, source=after[0].place)


def _signatures(call: Visit, model: PackageModel) -> list[Part]:
    assert call.parent
    return overloads.signatures(call.parent.shape(model), call.reference.step == "new") or []


def _fitting(call: Visit, model: PackageModel) -> list[Part]:
    return [one for one in _signatures(call, model) if overloads.fits(one, len(call.reference.arguments))]


def _options(visit: Visit, now: list[Part]) -> Iterator[Observation]:
    for position, argument in enumerate(visit.reference.arguments):
        new = overloads.parameter(now, position) if argument.keys else []
        for key in [key for key, _ in argument.keys if not member(new, key)]:
            was = _fitting(visit, visit.pair.old)
            is_gone = was and any(member(overloads.parameter(was, position), key))
            if is_gone and (visit.checked or not visit.pair.new.mentions(key)):
                yield visit.observe(
                    "option-undeclared",
                    "proven" if visit.checked else "likely",
                    f"`{visit.name}` no longer takes the option `{key}`",
                    source=now[0].place,
                    **visit.about_option(key),
                )


def _now_async(visit: Visit, now: list[Part]) -> Iterator[Observation]:
    if not all("Promise" in text(field(one.node, "return_type")) for one in now):
        return
    if kind_of(visit.before.value) == "promise" or not (was := _fitting(visit, visit.pair.old)):
        return
    gave, gives = overloads.result(was, []), overloads.result(now, [])
    was_plain = all(gave) and not any(map(overloads.is_promise, gave))
    if (
        was_plain
        and gives
        and all(map(overloads.is_promise, gives))
        and (observed := calls.awaits_missing(visit))
    ):
        observed.source = now[0].place
        yield observed
