"""What the declarations say: changes to types, which count where the repo checks types."""

from collections.abc import Iterator

from depbump.records.impact import Finding

from ...syntax import text
from . import calls, overloads
from .declarations import Part, member
from .model.values import kind_of
from .source import field
from .visit import Visit


def check(visit: Visit) -> Iterator[Finding]:
    if not visit.pair.new.typings or not visit.pair.old.typings:
        return
    if visit.reference.step in ("call", "new"):
        yield from _call(visit)
    elif visit.checked and visit.reference.step in ("import", "member") and (visit.parent or visit.children):
        was, now = visit.shapes
        if any(was) and not now and (visit.parent or visit.reference.typed or not visit.after.path):
            yield _undeclared(visit)


def _undeclared(visit: Visit) -> Finding:
    typings = visit.pair.new.typings
    assert typings
    owners = [one for one in (visit.parent.shapes[1] if visit.parent else ()) if isinstance(one, Part)]
    source = owners[0].place if owners else typings.archive.cite(typings.layout.types("", "bundled") or "")
    advice = next((one.deprecation for one in visit.shapes[0] if isinstance(one, Part)), None) or ""
    summary = f"The types no longer declare `{visit.name}{'.default' * (visit.reference.name == 'default')}`"
    return visit.finding("breaks", "type-changed", summary, source=source, fix=advice[:300])


def _call(visit: Visit) -> Iterator[Finding]:
    assert visit.parent
    reference = visit.reference
    before, after = (overloads.signatures(shape, reference.step == "new") for shape in visit.parent.shapes)
    if not before or not after or any(one.kind == "spread" for one in reference.arguments):
        return
    was, now = (
        [one for one in each if overloads.fits(one, len(reference.arguments))] for each in (before, after)
    )
    if was and now:
        yield from _options(visit, was, now)
        yield from _now_async(visit, was, now)
    elif was and visit.checked and not reference.rendered:
        takes = " ".join(text(field(after[0].node, "parameters")).split())[:160]
        summary = f"`{visit.name}` is now declared to take `{takes}`"
        yield visit.finding("breaks", "type-changed", summary, source=after[0].place)


def _options(visit: Visit, was: list[Part], now: list[Part]) -> Iterator[Finding]:
    for position, argument in enumerate(visit.reference.arguments):
        old, new = (overloads.parameter(one, position) if argument.keys else [] for one in (was, now))
        for key, _ in argument.keys:
            is_gone = any(member(old, key)) and not member(new, key)
            if is_gone and (visit.checked or not visit.pair.new.mentions(key)):
                yield visit.finding(
                    "breaks" if visit.checked else "review",
                    "parameter-removed",
                    f"`{visit.name}` no longer takes the option `{key}`",
                    subject=f"{visit.name}({key})",
                    sites=[visit.key_site(key)],
                    source=now[0].place,
                )


def _now_async(visit: Visit, was: list[Part], now: list[Part]) -> Iterator[Finding]:
    if not all("Promise" in text(field(one.node, "return_type")) for one in now):
        return
    gave, gives = overloads.result(was, []), overloads.result(now, [])
    was_plain = (
        all(gave) and not any(map(overloads.is_promise, gave)) and kind_of(visit.before.value) != "promise"
    )
    if (
        was_plain
        and gives
        and all(map(overloads.is_promise, gives))
        and (finding := calls.awaits_missing(visit))
    ):
        finding.source = now[0].place
        yield finding
