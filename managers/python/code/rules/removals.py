"""Rules on whether a module, a name or a member that the code uses is gone."""

import re
from typing import NamedTuple

from msgspec.structs import replace

from depbump.records.analysis import Certainty

from ..model.calls import Passed, Target, by_position, missing, overflows, parameters, passed, targets
from ..model.definitions import Arguments, Class, Event, Function, Module, Parameter
from ..model.evaluator import Evaluator
from ..model.members import DYNAMIC, Uncertainty
from ..model.package import changed_texts
from ..model.terms import NONE, UNKNOWN, Term
from ..model.values import (
    BUILTIN_MEMBERS,
    Foreign,
    Lookup,
    Method,
    Values,
    builtin_type,
    class_of,
    definition_of,
    kind_of,
    union,
)
from ..model.version_pair import VersionPair, cite, public_name
from .change import Change, unproven
from .unwrapping import kept_field

_MAKES_NAMES = re.compile(r"def __getattr|setattr\(|__dict__")


class Owners(NamedTuple):
    """The module, class or object that a name is looked up in, in each version."""

    old: object
    new: object


def module_change(pair: VersionPair, name: str) -> Change | None:
    """Return why importing this module, or a package above it, now fails."""
    parts = name.split(".")
    for prefix in (".".join(parts[: end + 1]) for end in range(len(parts))):
        if not pair.old.owns(prefix) or not pair.old.package.has(prefix):
            continue
        new = pair.new.package.module(prefix)
        if new and not _certain_raise(pair, new):
            continue
        old = pair.old.package.module(prefix)
        assert old
        if not new:
            return _module_removed(pair, old)
        if (event := _certain_raise(pair, new)) and not _certain_raise(pair, old):
            text = f"now raises `{event.name}` when it is imported"
            change = Change("import-raises", "module-removed", "proven", text, name=prefix, error=event.name)
            source = pair.new.package.archive.cite(new.path, event.line)
            return replace(change, source=source, quote=" ".join(event.note.split())[:400])
    return None


def _module_removed(pair: VersionPair, old: Module) -> Change:
    above, _, last = old.name.rpartition(".")
    parent = pair.new.package.module(above)
    is_aliased = parent and "sys.modules" in parent.text and re.search(rf"""["'.]{last}["']""", parent.text)
    is_hollow = not pair.new.package.names  # it now only brings in other packages
    certainty: Certainty = "likely" if is_aliased or is_hollow else "proven"
    source, error = cite(pair.old, old), "ModuleNotFoundError"
    return Change(
        "module-removed", "module-removed", certainty, "is gone", name=old.name, source=source, error=error
    )


def _certain_raise(pair: VersionPair, module: Module) -> Event | None:
    """Return the raise of a module that is left only to say that it is gone."""

    def is_certain(event: Event) -> bool:
        match event.guard.conditions:
            case ():
                return not event.guard.catches
            case (test,) if test.op == "fails" and not module.body.definitions:
                imported = [probe.data for probe in test.parts if probe.op == "module"]
                return any(not (pair.new.package.has(name) or pair.provides(name)) for name in imported)
        return False

    return next((each for each in module.body.events if each.kind == "raise" and is_certain(each)), None)


def member_change(pair: VersionPair, owners: Owners, event: Event, name: str) -> Change | str | None:
    """Return what became of a member, or why that is undecided."""
    old, new = owners
    was, now = pair.old.member(old, event.name), pair.new.member(new, event.name)
    if now.present:
        change, home = _kept(was, now, event, name), now.getter or now.home
        return replace(change, source=cite(pair.new, home), about=owners) if change and home else None
    presumed = not was.present and isinstance(old, Module) and _was_served(pair, old, new, event)
    if not was.present and (
        was.refusal is not None or not (presumed or now.refusal is not None or _is_new_path(pair, old, event))
    ):
        was_filled = (
            isinstance(old, Module) and isinstance(new, Module) and old.is_filled and not new.is_filled
        )
        return "it was set at run time" if was_filled else None
    doubt = _doubt(pair, old, new, event.name) if now.refusal is None else None
    if doubt and not (doubt is DYNAMIC and _is_never_spelled(pair, new, event.name)):
        return f"its owner {doubt.text}" if was.present else None
    owner = class_of(new) or new
    assert isinstance(owner, Module | Class)
    definition = was.getter or definition_of(was.values[0])
    is_origin = definition and definition.name == event.name and definition.module.published
    change = Change(
        "name-removed",
        "member-removed" if isinstance(owner, Class) else "name-removed",
        "likely" if doubt else "proven",
        "is gone",
        name=name,
        source=cite(pair.old, (is_origin and definition) or was.home or owner),
        error="ImportError" if event.kind == "from" else "AttributeError",
        quote=now.refusal or "",
        about=owners,
    )
    if event.kind == "store":
        return replace(
            unproven(change), rule="store-ignored", error="", predicate="is gone, so setting it has no effect"
        )
    is_needed = event.kind == "from" and not event.guard.conditions
    is_presumed = presumed and isinstance(old, Module) and not (is_needed or _quotes(old, event.name))
    return unproven(change) if is_presumed and now.refusal is None else change


def _kept(was: Lookup, now: Lookup, event: Event, name: str) -> Change | None:
    """Return how a member that is still there has changed."""
    if event.kind == "store":
        if _is_read_only(was, event.name) or not _is_read_only(now, event.name):
            return None
        return Change(
            "read-only", "member-removed", "proven", "can no longer be set", name=name, error="AttributeError"
        )
    if now.warning and not was.warning:
        return Change("name-deprecated", "deprecated", "hint", "is deprecated", name=name, quote=now.warning)
    for method, other, what in (was, now, "property"), (now, was, "method"):
        is_method = not method.getter and all(isinstance(value, Method) for value in method.values)
        if is_method and other.getter and (event.note == "called") == bool(now.getter):
            certainty: Certainty = "proven" if "property" in other.getter.decorators else "likely"
            fix = "Drop the parentheses." if now.getter else "Call it."
            return Change(
                f"now-{what}", "signature-changed", certainty, f"is now a {what}", name=name, fix=fix
            )
    return None


def result_change(pair: VersionPair, old: object, event: Event, name: str) -> Change | None:
    """Return a doubt about a member of a result whose class the package no longer has."""
    of, source = class_of(old), event.target
    if not (of and of.module.published and source.op in ("call", "attribute")) or old is of:
        return None
    giver = pair.new.evaluate(source.parts[0])[0]
    if source.op == "call":
        home = next((function.module for function, _ in pair.new.callables(giver)), None)
    else:
        home = pair.new.member(giver, source.data).module
    may_be_kept = (
        not home or event.name in home.text or event.name in BUILTIN_MEMBERS or pair.new.package.binaries
    )
    if not home or not home.published or (may_be_kept and not of.is_named_tuple):
        return None
    if any(isinstance(value, Foreign) and not value.receiver for value in pair.new.evaluate(source)):
        return None  # the class may have moved to another package
    callees = [definition_of(side.evaluate(source.parts[0])[0]) for side in (pair.old, pair.new)]
    if of.is_named_tuple and (kept := kept_field(pair, of, *callees)):
        text = f"now returns what was its result's `{kept}`, so the result has no `{event.name}`"
        change = Change(
            "result-unwrapped", "return-changed", "proven", text, name=public_name(pair.old, callees[0])
        )
        return replace(change, source=cite(pair.new, callees[1] or home), error="AttributeError", about=kept)
    text = "may be gone, as the result is no longer of that class"
    return Change(
        "result-class-removed", "return-changed", "likely", text, name=name, source=cite(pair.old, of)
    )


def result_type(pair: VersionPair, callee: Function, event: Event, calls: list[Event]) -> Change | None:
    """Return a break if a call's result is now of a built-in type that lacks the member that is read."""
    was, now = (
        [builtin_type(kind_of(each)) for each in _results(side, event.target, calls)]
        for side in (pair.old, pair.new)
    )
    had, has = (any(hasattr(each, event.name) for each in kinds if each) for kinds in (was, now))
    # Where the old result is not known, a line that converts it shows what it was.
    had |= not all(was) and event.name in ("decode", "encode") and not event.guard.conditions
    if not (all(now) and now[0] and had and not has):
        return None
    kind, name = now[0].__name__, public_name(pair.old, callee)
    source = cite(pair.new, definition_of(pair.new.evaluate(event.target.parts[0])[0]) or callee)
    text = f"now returns {kind}, which has no `{event.name}`"
    change = Change("result-type", "return-changed", "proven", text, name=name)
    return replace(change, source=source, error="AttributeError", about=kind)


def _results(version: Evaluator, result: Term, calls: list[Event]) -> Values:
    """Return what one of these calls gives. Of several overloads, the first that fits tells."""
    target = next(iter(targets(version, result.parts[0])), None)
    if not (calls and target and isinstance(target.definition, Function) and target.definition.overloads):
        return version.evaluate(result)
    overloads = [Target(each, target.receiver) for each in target.definition.overloads]
    given = (passed(version, each.arguments or Arguments()) for each in calls)
    chosen = (
        next((one for one in overloads if _fits(parameters(version, one), each)), None) for each in given
    )
    return union(version.evaluate(each.definition.body.hint if each else UNKNOWN) for each in chosen)


def _fits(listed: list[Parameter], given: Passed) -> bool:
    filled = {*by_position(listed)[: len(given.positional)], *given.keywords}
    is_none = any(each.hint is NONE for each in listed if each.name in filled)
    return not (given.more or is_none or missing(listed, given) or overflows(listed, given))


def _is_new_path(pair: VersionPair, old: object, event: Event) -> bool:
    """Return whether a name of a module is read in a branch that only the new version takes."""
    tests = event.guard.conditions
    return isinstance(old, Module) and pair.old.holds(tests) is False and pair.new.holds(tests) is True


def removed_names(pair: VersionPair, modules: list[str]) -> list[str]:
    """Return a few of the public names that these modules have lost."""
    found = []
    for name in modules:
        old, new = pair.old.package.module(name), pair.new.package.module(name)
        if old and new and old is not new and "._" not in name:
            listed = pair.old.exported(old) or [each.name for each in old.body.definitions]
            public = (each for each in map(str, listed) if each[:1] != "_" and pair.old.binds(old, each))
            lost = (
                each for each in public if not pair.new.binds(new, each) and pair.new.has(new, each) is False
            )
            found += [f"{name}.{each}" for each in lost]
    return found[:5]


def _was_served(pair: VersionPair, old: Module, new: object, event: Event) -> bool:
    """Return whether working code must get the name from machinery that lists it, or that has since gone."""
    doubts = pair.old.doubts(old) if old.published and old is not new else None
    is_copied = isinstance(new, Module) and f" {event.name} = " in new.text  # as from an enumeration
    return bool(doubts and ((_quotes(old, event.name) and not is_copied) or not pair.new.doubts(new)))


def _is_read_only(found: Lookup, name: str) -> bool:
    if not isinstance(home := found.home, Class):
        return False
    if found.getter:
        has_setter = any(each.name == name and "setter" in each.decorators for each in home.methods)
        return found.getter.decorators.keys() == {"property"} and not has_setter
    is_frozen = "frozen" in home.decorators or any("frozen=True" in each for each in home.decorators.values())
    return (home.is_named_tuple or is_frozen) and any(field.name == name for field in home.fields)


def _doubt(pair: VersionPair, old: object, new: object, name: str) -> Uncertainty | None:
    """Return why the name may exist although the source does not show it."""
    if isinstance(old, Module) and isinstance(new, Module) and not old.published:
        homes = [module for star in new.stars if (module := pair.new.module(star)) and module.published]
        return min((doubt for home in homes for doubt in pair.new.doubts(home)), default=None)
    if isinstance(new, Module) and name in (pair.new.exported(new) or ()):
        return Uncertainty("lists it in `__all__`, but does not define it")
    doubts = pair.new.doubts(new)
    if isinstance(new, Module) and "attach_stub(" in new.text and pair.new.in_stub(new, name) is False:
        return None  # by the convention for lazy loading, its stub lists all that it has
    if isinstance(new, Module) and _copies_own_classes(new) and not re.search(rf"\b{name}\b", new.text):
        doubts -= {DYNAMIC}
    if isinstance(old, Module) and isinstance(new, Module):
        if pair.old.in_stub(old, name) and pair.new.in_stub(new, name) is False and not _quotes(new, name):
            return None
        if pair.old.package.has(f"{old.name}.{name}") and not _quotes(new, name):
            return min(doubts - {DYNAMIC}, default=None)
        home = pair.old.member(old, name).module or old
        is_written = not home.is_stub and (name in home.scope.names or _quotes(old, name))
        spelled_out = is_written and not _quotes(new, name)
    else:
        spelled_out = _quoted_in_bases(pair.new, new, name) <= _quoted_in_bases(pair.old, old, name)
    # Machinery that was there before, when the name still had to be spelled out, does not supply it now.
    excused = pair.old.doubts(old) if spelled_out else frozenset()
    return min((doubt for doubt in doubts if doubt not in excused or doubt.is_unread_base), default=None)


def _is_never_spelled(pair: VersionPair, new: object, name: str) -> bool:
    """Return whether a module copies in names as it runs, but no changed source has this one any more."""
    if not (isinstance(new, Module) and "setattr(" in new.text and "__getattr__" not in new.scope.names):
        return False
    texts = changed_texts(pair.old.package, pair.new.package).values()
    return bool(texts) and not any(name in text for text in texts)


def _copies_own_classes(module: Module) -> bool:
    """Return whether a module sets names only in loops over its own classes, such as enumerations."""
    if not module.is_filled or "__getattr__" in module.scope.names:
        return False
    loops = re.findall(r"(?m)^for \w+ in (.*):\n(?: .*\n)*? +setattr\(", module.text)
    classes = {each.name for each in module.body.definitions if isinstance(each, Class)}
    fills = sum(event.kind != "raise" for event in module.body.events)
    return len(loops) >= fills and all(set(re.findall(r"\w+", each)) <= classes for each in loops)


def _quotes(module: Module, name: str) -> int:
    return module.text.count(f'"{name}"') + module.text.count(f"'{name}'")


def _quoted_in_bases(evaluator: Evaluator, owner: object, name: str) -> int:
    """Count the quotes of a name in the modules of an object's classes, less those in ordinary functions."""
    homes = {each.module for each in evaluator.classes(of)} if (of := class_of(owner)) else set()
    quoted = re.compile(rf"""["']{re.escape(name)}["']""")
    functions = [each for home in homes if _quotes(home, name) for each in home.definitions(name)]
    ordinary = (
        each.text for each in functions if isinstance(each, Function) and not _MAKES_NAMES.search(each.text)
    )
    return sum(_quotes(home, name) for home in homes) - sum(len(quoted.findall(text)) for text in ordinary)
