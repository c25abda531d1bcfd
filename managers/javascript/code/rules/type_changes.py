"""Rules on what the declarations say. Most count only where the repo checks types."""

from collections.abc import Iterator

from depbump.records.analysis import Observation

from ....common.syntax import text
from ..model import overloads
from ..model.declarations import Part, Shape, expand, member
from ..model.package import PackageModel
from ..source import child, field
from ..usage.references import Argument
from . import calls
from .visit import Visit


def check(visit: Visit) -> Iterator[Observation]:
    if not visit.pair.new.typings or not visit.pair.old.typings:
        return
    if visit.reference.step in ("call", "new"):
        yield from _call(visit)
    elif visit.checked and visit.reference.step in ("import", "member") and (visit.parent or visit.children):
        was, now = visit.shape(visit.pair.old), visit.shape(visit.pair.new)
        if not now and _is_named(was) and (visit.parent or visit.reference.typed or not visit.after.path):
            yield _undeclared(visit)
        elif visit.parent and any(now) and any(was):
            yield from _widened(visit, was, now)


def _is_named(shape: Shape) -> bool:
    """Return whether something declares it by its name, and not only as any key."""
    return any(one and not (isinstance(one, Part) and one.node.type == "index_signature") for one in shape)


def _undeclared(visit: Visit) -> Observation:
    old, new = visit.pair.old, visit.pair.new
    typings = new.typings
    assert typings
    owners = [one for one in (visit.parent.shape(new) if visit.parent else ()) if isinstance(one, Part)]
    source = owners[0].place if owners else typings.archive.cite(typings.layout.types("", "bundled") or "")
    advice = next((one.deprecation for one in visit.shape(old) if isinstance(one, Part)), None) or ""
    name = f"{visit.name}.default" if visit.reference.name == "default" else visit.name
    summary, sites = f"The types no longer declare `{name}`", visit.all_sites
    return visit.observe("type-removed", "proven", summary, source=source, sites=sites, fix=advice[:300])


def _widened(visit: Visit, was: Shape, now: Shape) -> Iterator[Observation]:
    """Yield a member of plain types that can now be of one more, where the repo relies on its type."""
    before, after = _plain_types(was), _plain_types(now)
    is_relied_on = visit.children or "passed" in visit.reference.fates
    if (
        before
        and after
        and after - before
        and is_relied_on
        and not visit.reference.fates & {"tested", "written"}
    ):
        old_type, new_type = (" | ".join(sorted(one)) for one in (before, after))
        summary = f"`{visit.name}` is now declared as `{new_type}`, where it was `{old_type}`"
        place = next(one.place for one in now if isinstance(one, Part))
        yield visit.observe("type-widened", "likely", summary, source=place)


def _plain_types(shape: Shape) -> set[str]:
    """Return the primitive and array types that make up a member's type, or none if it has others."""
    atoms = expand(shape, "value")
    nodes = [one.node for one in atoms if isinstance(one, Part)]
    is_plain = all(
        one.type in ("predefined_type", "array_type") or text(one) in ("null", "undefined") for one in nodes
    )
    is_optional = any(isinstance(one, Part) and child(one.node, "?") for one in shape)
    found = {*map(text, nodes), *(["undefined"] if is_optional else [])}
    return found if is_plain and len(nodes) == len(atoms) else set()


def _call(visit: Visit) -> Iterator[Observation]:
    reference, old, new = visit.reference, visit.pair.old, visit.pair.new
    if any(one.kind == "spread" for one in reference.arguments):
        return
    for position, argument in enumerate(reference.arguments):
        if argument.keys and any(taken := _parameter(visit, new, position)):
            yield from _options(visit, argument, _parameter(visit, old, position), taken)
    after = _signatures(visit, new)
    if now := _fitting(visit, new):
        yield from _now_async(visit, now)
    elif after and visit.checked and not reference.rendered and _fitting(visit, old):
        takes = " ".join(text(field(after[0].node, "parameters")).split())[:160]
        summary = f"`{visit.name}` is now declared to take `{takes}`"
        yield visit.observe("type-arity", "proven", summary, source=after[0].place)


def _signatures(call: Visit, model: PackageModel) -> list[Part]:
    assert call.parent
    return overloads.signatures(call.parent.shape(model), call.reference.step == "new") or []


def _fitting(call: Visit, model: PackageModel) -> list[Part]:
    return [one for one in _signatures(call, model) if overloads.fits(one, len(call.reference.arguments))]


def _parameter(call: Visit, model: PackageModel, position: int) -> Shape:
    assert call.parent
    fitting = _fitting(call, model)
    if fitting or not call.reference.rendered:
        return overloads.parameter(fitting, position)
    return overloads.props(call.parent.shape(model))


def _options(visit: Visit, given: Argument, was: Shape, now: Shape) -> Iterator[Observation]:
    """Yield the keys, at any depth, that the old type declared and the new one does not."""
    typings = visit.pair.new.typings
    for key, value in given.keys:
        before, after = member(was, key), member(now, key)
        if any(after):
            yield from _options(visit, value, before, after)
            continue
        # A type that is partly unknown may have any key, but hardly one that its package named and dropped.
        is_gone = _is_named(before) and (not after or not (typings and typings.declares(key)))
        is_proven = visit.checked and not after
        if is_gone and (is_proven or not visit.pair.new.mentions(key)):
            place = next((one.place for one in expand(now, "value") if isinstance(one, Part)), "")
            advice = next((one.deprecation for one in before if isinstance(one, Part)), None) or ""
            summary = f"`{visit.name}` no longer takes the option `{key}`"
            facts = {"source": place, "fix": advice[:300], **visit.about_option(key)}
            yield visit.observe("option-undeclared", "proven" if is_proven else "likely", summary, **facts)


def _now_async(visit: Visit, now: list[Part]) -> Iterator[Observation]:
    if not all("Promise" in text(field(one.node, "return_type")) for one in now):
        return
    if visit.before.kind == "promise" or not (was := _fitting(visit, visit.pair.old)):
        return
    gave, gives = overloads.result(was, []), overloads.result(now, [])
    was_plain = all(gave) and not any(map(overloads.is_promise, gave))
    is_async = bool(gives) and all(map(overloads.is_promise, gives))
    if was_plain and is_async and (observed := calls.awaits_missing(visit)):
        observed.source = now[0].place
        yield observed
