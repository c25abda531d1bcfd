"""Rules on what the declarations say. Most count only where the repo checks types."""

from collections.abc import Iterator

from msgspec.structs import replace
from tree_sitter import Node

from depbump.records.analysis import Observation

from ....common.syntax import text
from ..model import overloads
from ..model.declarations import Part, Shape, expand, member
from ..model.package import PackageModel
from ..source import child, field, parts
from ..usage.references import Argument
from . import calls, names
from .visit import Visit

_GENERICS = "interface_declaration", "type_alias_declaration", "class_declaration"
_PLAIN, _OBJECTS = ("predefined_type", "array_type"), ("object_type", "interface_body")


def check(visit: Visit) -> Iterator[Observation]:
    if not visit.pair.new.typings or not visit.pair.old.typings:
        return
    if visit.reference.step in ("call", "new"):
        yield from _call(visit)
    elif visit.checked and visit.reference.step in ("import", "member") and (visit.parent or visit.children):
        was, now = visit.shape(visit.pair.old), visit.shape(visit.pair.new)
        if (
            not now
            and names.is_named(was)
            and (visit.parent or visit.reference.typed or not visit.after.path)
        ):
            yield _undeclared(visit)
        elif not any(now) and _is_in_no_declaration(visit):
            yield replace(_undeclared(visit), certainty="likely")
        elif visit.parent and any(now) and any(was):
            yield from _widened(visit, was, now)
            yield from _type_parameters(visit, was, now)
            yield from filter(None, [names.deprecated(visit)] if visit.before is visit.after else [])


def _is_in_no_declaration(visit: Visit) -> bool:
    """Return whether an imported name has left the text of types that were too large to read."""
    old, new, name = visit.pair.old.typings, visit.pair.new.typings, visit.reference.name
    is_listed = visit.reference.declared and visit.parent is visit.root and name != "default"
    return bool(
        is_listed and old and new and new.is_partly_read and not new.declares(name) and old.declares(name)
    )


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
    before, after = plain_types(was), plain_types(now)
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


def _type_parameters(visit: Visit, was: Shape, now: Shape) -> Iterator[Observation]:
    """Yield a generic type that no longer takes every list of type arguments that it took."""
    counts = kept_type_arguments(was, now) if visit.reference.typed else None
    if counts is not None:
        listed = ", ".join(text(field(one, "name")) for one in _generic(now) or ())
        summary = (
            f"`{visit.name}` now takes {f'the type arguments <{listed}>' if listed else 'no type arguments'}"
        )
        sites = sorted(set(visit.reference.reads)) or [visit.reference.site]
        place = next(one.place for one in now if isinstance(one, Part))
        yield visit.observe("type-arity", "likely", summary, source=place, sites=sites)


def kept_type_arguments(was: Shape, now: Shape) -> set[int] | None:
    """Return how many type arguments still mean what they did, or None if no use of the type can break."""
    old, new = _generic(was), _generic(now)
    if old is None or new is None:
        return None
    before, after = (
        set(range(sum(not field(one, "value") for one in each), len(each) + 1)) for each in (old, new)
    )
    first, *_ = [text(field(one, "name")) for one in old] or [""]
    if first in (text(field(one, "name")) for one in new[1:]):  # another now stands before it
        after &= {0}
    return None if before <= after else after


def _generic(shape: Shape) -> list[Node] | None:
    """Return a type's parameters, or None if its declaration is not known."""
    declared = (one.node for one in shape if isinstance(one, Part) and one.node.type in _GENERICS)
    return next((parts(field(one, "type_parameters")) for one in declared), None)


def plain_types(shape: Shape) -> set[str]:
    """Return the primitive and array types that make up a member's type, or none if it has others."""
    atoms = expand(shape, "value")
    nodes = [one.node for one in atoms if isinstance(one, Part)]
    is_plain = all(one.type in _PLAIN or text(one) in ("null", "undefined") for one in nodes)
    is_optional = any(isinstance(one, Part) and child(one.node, "?") for one in shape)
    found = {*map(text, nodes), *(["undefined"] if is_optional else [])}
    return found if is_plain and len(nodes) == len(atoms) else set()


def _call(visit: Visit) -> Iterator[Observation]:
    reference, old, new = visit.reference, visit.pair.old, visit.pair.new
    if any(one.kind == "spread" for one in reference.arguments):
        return
    for position, argument in enumerate(reference.arguments):
        if argument.keys and any(taken := parameter(visit, new, position)):
            yield from _options(visit, argument, parameter(visit, old, position), taken)
    after = signatures(visit, new)
    yield from _reordered(visit) or _now_an_object(visit)
    if now := fitting(visit, new):
        yield from _now_async(visit, now)
    elif (
        after
        and not reference.rendered
        and fitting(visit, old)
        and (visit.checked or _needs_more(visit, after))
    ):
        takes = " ".join(text(field(after[0].node, "parameters")).split())[:160]
        summary = f"`{visit.name}` is now declared to take `{takes}`"
        yield visit.observe(
            "type-arity", "proven" if visit.checked else "likely", summary, source=after[0].place
        )


def _needs_more(visit: Visit, declared: list[Part]) -> bool:
    """Return whether a call that nothing checks passes only options, where more arguments are needed now."""
    given = visit.reference.arguments
    return len(given) == 1 and bool(given[0].keys) and any(overloads.fits(one, 2) for one in declared)


def _reordered(visit: Visit) -> list[Observation]:
    """Return that the one declaration of a function has the same parameters in another order."""
    count, declared = len(visit.reference.arguments), visit.declared_parameters
    if declared and declared[0][:count] != declared[1][:count] and sorted(declared[0]) == sorted(declared[1]):
        was, now = map(", ".join, declared)
        summary = f"`{visit.name}` now takes ({now}), where it took ({was})"
        return [visit.observe("parameters-moved", "likely", summary)]
    return []


def _now_an_object(visit: Visit) -> list[Observation]:
    """Return that a plain argument stands where only an object is declared now."""
    old, new = visit.pair.old, visit.pair.new
    for position, argument in enumerate(visit.reference.arguments):
        if argument.kind in ("string", "number", "boolean", "array") and fitting(visit, new):
            was, now = (
                [getattr(one, "node", None) for one in parameter(visit, model, position)]
                for model in (old, new)
            )
            is_object = all(one and one.type in _OBJECTS and "length" not in text(one) for one in now)
            if is_object and any(one and one.type in _PLAIN for one in was):
                summary = f"`{visit.name}` now takes an object where it took this {argument.kind}"
                return [visit.observe("now-takes-options", "likely", summary)]
    return []


def signatures(call: Visit, model: PackageModel) -> list[Part]:
    assert call.parent
    return overloads.signatures(call.parent.shape(model), call.reference.step == "new") or []


def fitting(call: Visit, model: PackageModel) -> list[Part]:
    return [one for one in signatures(call, model) if overloads.fits(one, len(call.reference.arguments))]


def parameter(call: Visit, model: PackageModel, position: int) -> Shape:
    assert call.parent
    found = fitting(call, model)
    if found or not call.reference.rendered:
        return overloads.parameter(found, position)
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
        is_gone = names.is_named(before) and (not after or not (typings and typings.declares(key)))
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
    if visit.before.kind == "promise" or not (was := fitting(visit, visit.pair.old)):
        return
    gave, gives = overloads.result(was, []), overloads.result(now, [])
    was_plain = all(gave) and not any(map(overloads.is_promise, gave))
    is_async = bool(gives) and all(map(overloads.is_promise, gives))
    if was_plain and is_async and (observed := calls.awaits_missing(visit)):
        observed.source = now[0].place
        yield observed
