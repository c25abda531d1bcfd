"""What the declarations say: changes to types, which count where the repo checks types."""

from collections.abc import Iterator

from depbump.records.impact import Finding

from ...syntax import text
from . import calls, declarations
from .declarations import Part, Shape
from .model.values import kind_of
from .source import field
from .visit import Visit


def _place(visit: Visit, shape: Shape) -> str:
    part = next((one for one in shape if isinstance(one, Part)), None)
    typings = visit.pair.new.typings
    return (
        part.place
        if part
        else typings.archive.cite(typings.layout.types("", "bundled") or "")
        if typings
        else ""
    )


def check(visit: Visit) -> Iterator[Finding]:
    if not visit.pair.new.typings or not visit.pair.old.typings:
        return
    if visit.reference.step in ("call", "new"):
        yield from _call(visit)
    elif visit.checked and visit.reference.step in ("import", "member") and (visit.parent or visit.children):
        was, now = visit.shapes
        if any(was) and not now and (visit.parent or visit.reference.typed or not visit.after.path):
            source = _place(visit, visit.parent.shapes[1] if visit.parent else [])
            note = next((one.deprecation for one in was if isinstance(one, Part)), None)
            name = visit.name + ".default" * (visit.reference.name == "default")
            yield visit.finding(
                "breaks",
                "type-changed",
                f"The types no longer declare `{name}`",
                source=source,
                fix=(note or "")[:300],
            )


def _call(visit: Visit) -> Iterator[Finding]:
    assert visit.parent
    reference = visit.reference
    was, now = (declarations.signatures(shape, reference.step == "new") for shape in visit.parent.shapes)
    if not was or not now or any(one.kind == "spread" for one in reference.arguments):
        return
    count, source = len(reference.arguments), now[0].place
    was = [one for one in was if declarations.fits(one, count)]
    fitting = [one for one in now if declarations.fits(one, count)]
    if was and not fitting and visit.checked and not reference.rendered:
        takes = " ".join(text(field(now[0].node, "parameters")).split())[:160]
        yield visit.finding(
            "breaks", "type-changed", f"`{visit.name}` is now declared to take `{takes}`", source=source
        )
    if not was or not fitting:
        return
    for position, argument in enumerate(reference.arguments):
        old, new = (declarations.parameter(one, position) if argument.keys else [] for one in (was, fitting))
        for key, _ in argument.keys:
            if any(declarations.member(old, key)) and not declarations.member(new, key):
                if visit.checked or not visit.pair.new.mentions(key):
                    summary = f"`{visit.name}` no longer takes the option `{key}`"
                    facts = {
                        "subject": f"{visit.name}({key})",
                        "sites": [visit.key_site(key)],
                        "source": source,
                    }
                    yield visit.finding(
                        "breaks" if visit.checked else "review", "parameter-removed", summary, **facts
                    )
    gave, gives = (declarations.result(one, []) for one in (was, fitting))
    if (
        gives
        and all(map(declarations.is_promise, gives))
        and all(gave)
        and not any(map(declarations.is_promise, gave))
    ):
        if (
            not kind_of(visit.before.value) == "promise"
            and visit.is_call
            and (finding := calls.awaits_missing(visit))
        ):
            finding.source = source
            yield finding
