"""What the declarations say: changes to types, which count where the repo checks types."""

from collections.abc import Iterator

from depbump.records.findings import Finding

from ...common.syntax import text
from . import calls, overloads
from .declarations import Part, member
from .model.values import kind_of
from .side import Side
from .source import field
from .visit import Visit


def check(visit: Visit) -> Iterator[Finding]:
    if not visit.pair.new.typings or not visit.pair.old.typings:
        return
    if visit.reference.step in ("call", "new"):
        yield from _call(visit)
    elif visit.checked and visit.reference.step in ("import", "member") and (visit.parent or visit.children):
        is_gone = not visit.shape(visit.pair.new) and any(visit.shape(visit.pair.old))
        if is_gone and (visit.parent or visit.reference.typed or not visit.after.path):
            yield _undeclared(visit)


def _undeclared(visit: Visit) -> Finding:
    old, new = visit.pair.old, visit.pair.new
    typings = new.typings
    assert typings
    owners = [one for one in (visit.parent.shape(new) if visit.parent else ()) if isinstance(one, Part)]
    source = owners[0].place if owners else typings.archive.cite(typings.layout.types("", "bundled") or "")
    advice = next((one.deprecation for one in visit.shape(old) if isinstance(one, Part)), None) or ""
    summary = f"The types no longer declare `{visit.name}{'.default' * (visit.reference.name == 'default')}`"
    return visit.finding("breaks", "type-changed", summary, source=source, fix=advice[:300])


def _call(visit: Visit) -> Iterator[Finding]:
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
        yield visit.finding("breaks", "type-changed", summary, source=after[0].place)


def _signatures(call: Visit, side: Side) -> list[Part]:
    assert call.parent
    return overloads.signatures(call.parent.shape(side), call.reference.step == "new") or []


def _fitting(call: Visit, side: Side) -> list[Part]:
    return [one for one in _signatures(call, side) if overloads.fits(one, len(call.reference.arguments))]


def _options(visit: Visit, now: list[Part]) -> Iterator[Finding]:
    for position, argument in enumerate(visit.reference.arguments):
        new = overloads.parameter(now, position) if argument.keys else []
        for key in [key for key, _ in argument.keys if not member(new, key)]:
            was = _fitting(visit, visit.pair.old)
            is_gone = was and any(member(overloads.parameter(was, position), key))
            if is_gone and (visit.checked or not visit.pair.new.mentions(key)):
                yield visit.finding(
                    "breaks" if visit.checked else "review",
                    "parameter-removed",
                    f"`{visit.name}` no longer takes the option `{key}`",
                    subject=f"{visit.name}({key})",
                    sites=[visit.key_site(key)],
                    source=now[0].place,
                )


def _now_async(visit: Visit, now: list[Part]) -> Iterator[Finding]:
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
        and (finding := calls.awaits_missing(visit))
    ):
        finding.source = now[0].place
        yield finding
