"""Whether a module, a name or a member that the code uses is gone."""

import re
from collections.abc import Sequence

from ...fixes import successors
from ..model.definitions import Class, Event, Function, Module
from ..model.evaluator import Evaluator
from ..model.members import DYNAMIC
from ..model.terms import UNKNOWN
from ..model.values import BUILTIN_MEMBERS, Foreign, Lookup, Method, class_of
from ..model.version_pair import VersionPair
from .change import Change

MOST_LOADED = 60


def module_change(pair: VersionPair, name: str, wanted: Sequence[str] = ()) -> Change | None:
    """`wanted` holds the names that are taken from it."""
    parts = name.split(".")
    for prefix in (".".join(parts[: end + 1]) for end in range(len(parts))):
        if not pair.old.owns(prefix) or not pair.old.package.has(prefix):
            continue
        new = pair.new.package.module(prefix)
        if new and pair.breaks_only and not _certain_raise(pair, new):
            continue
        old = pair.old.package.module(prefix)
        assert old
        if not new:
            return _module_removed(pair, old, wanted if prefix == name else ())
        if change := _import_failure(pair, old, new) or _new_need(pair, old, new):
            return change
    return None


def _module_removed(pair: VersionPair, old: Module, wanted: Sequence[str]) -> Change:
    above, _, last = old.name.rpartition(".")
    parent = pair.new.package.module(above)
    aliased = parent and "sys.modules" in parent.text and re.search(rf"""["'.]{last}["']""", parent.text)
    hollow = not pair.new.package.names  # it now only brings in other packages
    replacement = successors.module(pair, old) or successors.common_home(pair, old, wanted)
    return Change(
        effect="review" if aliased or hollow else "breaks",
        kind="module-removed",
        subject=old.name,
        summary=f"The module `{old.name}` is gone",
        source=pair.cite(pair.old, old),
        error="ModuleNotFoundError",
        fix=f"Import from `{replacement}`." if replacement else "",
        moved=replacement,
    )


def _import_failure(pair: VersionPair, old: Module, new: Module) -> Change | None:
    """A module that is left only to say that it is gone."""
    if old is new or not (event := _certain_raise(pair, new)) or _certain_raise(pair, old):
        return None
    return Change(
        effect="breaks",
        kind="module-removed",
        subject=new.name,
        summary=f"Importing `{new.name}` now raises `{event.name}`",
        source=pair.new.package.archive.cite(new.path, event.line),
        error=event.name,
        quote=" ".join(event.note.split())[:400],
    )


def _new_need(pair: VersionPair, old: Module, new: Module) -> Change | None:
    """A module for optional use that now imports a package which nothing installs."""
    if old is new or new.name in pair.new.roots or pair.breaks_only:
        return None
    needs = _needs(pair.new, new)
    if not (lacking := {root for root in needs if not pair.provides(root)} - _needs(pair.old, old)):
        return None
    lacking = {root for root in lacking if root not in old.text}
    if not lacking or any(all(root.lower() not in name for root in needs) for name in pair.gained()):
        return None  # a new requirement may be imported by another name than its own
    return Change(
        effect="review",
        kind="code-changed",
        subject=new.name,
        summary=f"`{new.name}` now imports `{min(lacking)}`, which the package does not bring in",
        source=pair.cite(pair.new, new),
        error="ModuleNotFoundError",
        fix=f"Add the package that provides `{min(lacking)}`.",
    )


def _needs(evaluator: Evaluator, module: Module) -> set[str]:
    """The other packages that it always imports; if it only hands names on, those of their homes too."""
    homes = [] if module.body.definitions else map(evaluator.package.module, module.imports[:2])
    names = [name for each in (module, *filter(None, homes)) for name in each.imports]
    return {name.partition(".")[0] for name in names} - {root.partition(".")[0] for root in evaluator.roots}


def _certain_raise(pair: VersionPair, module: Module) -> Event | None:
    is_shell = not any(isinstance(each, Class | Function) for each in module.body.definitions)

    def is_certain(event: Event) -> bool:
        match event.guard.conditions:
            case ():
                return not event.guard.catches
            case (test,) if test.op == "fails" and is_shell:
                imported = [probe.data for probe in test.parts if probe.op == "module"]
                return any(not (pair.new.package.has(name) or pair.provides(name)) for name in imported)
        return False

    return next((each for each in module.body.events if each.kind == "raise" and is_certain(each)), None)


def member_change(
    pair: VersionPair, old: object, new: object, event: Event, subject: str, expected: bool
) -> Change | None:
    """`old` and `new` are the owner in each version. `expected`: the code did not need the name before."""
    name = event.name
    was, now = pair.old.member(old, name), pair.new.member(new, name)
    if now.present and event.kind == "store":
        return (
            _read_only(pair, subject, now)
            if not _is_read_only(was, name) and _is_read_only(now, name)
            else None
        )
    if (
        now.present
        and _is_never_set(pair.new, new, now, name)
        and not _is_never_set(pair.old, old, was, name)
    ):
        assert now.home
        summary = f"`{subject}` is now set by an `__init__` that this class never calls"
        source = pair.cite(pair.new, now.home)
        return Change(
            effect="breaks",
            kind="member-removed",
            subject=subject,
            summary=summary,
            source=source,
            error="AttributeError",
        )
    if now.present and event.kind == "read" and (change := _left_unloaded(pair, old, new, name)):
        return change
    if now.present:
        return _still_there(pair, subject, was, now, event.note == "called")
    presumed = not was.present and isinstance(old, Module) and _was_served(pair, old, new, event)
    if not was.present and (was.refusal is not None or not (expected or presumed or now.refusal is not None)):
        if isinstance(old, Module) and isinstance(new, Module) and old.is_filled and not new.is_filled:
            pair.gaps.add(
                f"Whether `{subject}` still exists in {pair.version} is undecided: it was set at run time."
            )
        pair.compared &= not isinstance(old, Module) or _is_untouched(pair, old)
        return None
    if now.refusal is None and (doubt := _doubt(pair, old, new, name)):
        if was.present:
            pair.gaps.add(
                f"Whether `{subject}` still exists in {pair.version} is undecided: its owner {doubt}."
            )
        return None
    home = class_of(new) or new
    assert isinstance(home, Module | Class)
    is_member = isinstance(home, Class)
    change = Change(
        effect="review" if is_member and _is_set_elsewhere(pair.new, home, name) else "breaks",
        kind="member-removed" if is_member else "name-removed",
        subject=subject,
        summary=f"`{subject}` is gone",
        source=pair.cite(pair.old, successors.origin(was, name) or home),
        error="ImportError" if event.kind == "from" else "AttributeError",
        quote=now.refusal or "",
    )
    successors.advise(pair, change, old, new, name)
    is_needed = event.kind == "from" and not event.guard.conditions
    if presumed and isinstance(old, Module) and now.refusal is None and not (is_needed or _quotes(old, name)):
        change.effect = "review"
    if event.kind == "store":
        change.effect, change.error = "review", ""
        change.summary = f"`{subject}` is gone, so setting it has no effect"
    return change


def _left_unloaded(pair: VersionPair, old: object, new: object, name: str) -> Change | None:
    """A submodule that the code reads off its package, which no longer imports it."""
    if not (isinstance(old, Module) and isinstance(new, Module)) or pair.new.binds(new, name):
        return None
    inner, tree = f"{old.name}.{name}", pair.old.tree
    if inner not in old.imports or not pair.new.package.has(inner) or pair.new.doubts(new):
        return None
    imports = re.compile(rf"(?:import|from) {inner}\b|from {old.name} import")
    if any(imports.search(tree.texts()[path]) for path in tree.importers().get(name, ())):
        return None
    loaded = [new]
    for module in loaded:
        if len(loaded) > MOST_LOADED or any(f"{each}.".startswith(f"{inner}.") for each in module.imports):
            return None
        loaded += {*filter(None, map(pair.new.package.module, module.imports))}.difference(loaded)
    return Change(
        effect="review",
        kind="name-removed",
        subject=inner,
        summary=f"`{old.name}` no longer imports `{inner}`",
        source=pair.cite(pair.new, new),
        error="AttributeError",
        fix=f"Add `import {inner}`.",
    )


def result_change(pair: VersionPair, old: object, event: Event, subject: str) -> list[Change]:
    """A member of an object that a call or an attribute gave, where the package no longer has its class."""
    of, source = class_of(old), event.target
    if not (of and of.module.published and source.op in ("call", "attribute")) or old is of:
        return []
    giver = pair.new.evaluate(source.parts[0])[0]
    if source.op == "call":
        home = next((function.module for function, _ in pair.new.callables(giver)), None)
    else:
        home = pair.new.member(giver, source.data).module
    if not home or not home.published or (not of.is_named_tuple and event.name in home.text):
        return []
    if any(isinstance(value, Foreign) and not value.receiver for value in pair.new.evaluate(source)):
        return []  # the class may have moved to another package
    if not of.is_named_tuple and (event.name in BUILTIN_MEMBERS or pair.new.package.binaries):
        return []
    summary = f"This is no longer a `{of.name}`, so it may have no `{event.name}`"
    where = pair.cite(pair.old, of)
    return [Change(effect="review", kind="return-changed", subject=subject, summary=summary, source=where)]


def _was_served(pair: VersionPair, old: Module, new: object, event: Event) -> bool:
    """Code that works today must get the name from machinery that lists it, or that has since gone."""
    doubts = pair.old.doubts(old) if old.published and old is not new else None
    is_copied = isinstance(new, Module) and f" {event.name} = " in new.text  # as from an enumeration
    return bool(doubts and ((_quotes(old, event.name) and not is_copied) or not pair.new.doubts(new)))


def _is_never_set(evaluator: Evaluator, owner: object, found: Lookup, name: str) -> bool:
    home, of = found.home, class_of(owner)
    if not (of and not of.module.published and found.published and isinstance(home, Class)):
        return False
    setters = {each.name for each in home.methods if f".{name}" in each.text and name in each.body.attributes}
    own = of.scope.names.get("__init__", UNKNOWN).data
    skips_base = isinstance(own, Function) and "__init__(" not in own.text.partition("(")[2]
    return skips_base and setters == {"__init__"} and name not in home.scope.names


def _is_read_only(found: Lookup, name: str) -> bool:
    if not isinstance(home := found.home, Class):
        return False
    if found.getter:
        has_setter = any(each.name == name and "setter" in each.decorators for each in home.methods)
        return found.getter.decorators.keys() == {"property"} and not has_setter
    is_frozen = "frozen" in home.decorators or any("frozen=True" in each for each in home.decorators.values())
    return (home.is_named_tuple or is_frozen) and any(field.name == name for field in home.fields)


def _read_only(pair: VersionPair, subject: str, now: Lookup) -> Change | None:
    if not now.home:
        return None
    return Change(
        effect="breaks",
        kind="member-removed",
        subject=subject,
        summary=f"`{subject}` can no longer be set",
        source=pair.cite(pair.new, now.getter or now.home),
        error="AttributeError",
    )


def _is_untouched(pair: VersionPair, module: Module) -> bool:
    return pair.old.package.checksum(module.name) == pair.new.package.checksum(module.name)


def _still_there(pair: VersionPair, subject: str, was: Lookup, now: Lookup, is_called: bool) -> Change | None:
    if now.warning and now.home and not was.warning:
        summary, source = f"`{subject}` is deprecated", pair.cite(pair.new, now.home)
        return Change(
            effect="info",
            kind="deprecated",
            subject=subject,
            summary=summary,
            source=source,
            quote=now.warning,
        )
    for before, after, what in (was, now, "a property"), (now, was, "a method"):
        is_method = not before.getter and all(isinstance(value, Method) for value in before.values)
        if is_method and after.getter and now.home and is_called == bool(now.getter):
            summary, source = f"`{subject}` is now {what}", pair.cite(pair.new, now.getter or now.home)
            fix = "Drop the parentheses." if now.getter else "Call it."
            sure = "property" in after.getter.decorators
            return Change(
                effect="breaks" if sure else "review",
                kind="signature-changed",
                subject=subject,
                summary=summary,
                source=source,
                fix=fix,
            )
    return None


def _doubt(pair: VersionPair, old: object, new: object, name: str) -> str:
    """Why the name may exist although the source does not show it."""
    if isinstance(old, Module) and isinstance(new, Module) and not old.published:
        homes = [module for star in new.stars if (module := pair.new.module(star)) and module.published]
        return min((doubt for home in homes for doubt in pair.new.doubts(home)), default="")
    if isinstance(new, Module) and name in (pair.new.exported(new) or ()):
        return "lists it in `__all__`, but does not define it"
    doubts = pair.new.doubts(new)
    if isinstance(old, Module) and isinstance(new, Module):
        if pair.old.in_stub(old, name) and pair.new.in_stub(new, name) is False and not _quotes(new, name):
            return ""
        if pair.old.package.has(f"{old.name}.{name}") and not _quotes(new, name):
            return min(doubts - {DYNAMIC}, default="")
        home = pair.old.member(old, name).module or old
        is_written = not home.is_stub and (name in home.scope.names or _quotes(old, name))
        spelled_out = is_written and not _quotes(new, name)
    else:
        before, after = _quoted_in_bases(pair.old, old, name), _quoted_in_bases(pair.new, new, name)
        spelled_out = after <= before
    # Machinery that was there before, when the name still had to be spelled out, does not supply it now.
    excused = pair.old.doubts(old) if spelled_out else frozenset()
    return min(
        (doubt for doubt in doubts if doubt not in excused or doubt.startswith("inherits")), default=""
    )


def _quotes(module: Module, name: str) -> int:
    return module.text.count(f'"{name}"') + module.text.count(f"'{name}'")


def _quoted_in_bases(evaluator: Evaluator, owner: object, name: str) -> int:
    homes = {each.module for each in evaluator.classes(of)} if (of := class_of(owner)) else set()
    return sum(_quotes(home, name) for home in homes)


def _is_set_elsewhere(evaluator: Evaluator, home: Module | Class, name: str) -> bool:
    classes = evaluator.classes(home) if isinstance(home, Class) else []
    assigns = re.compile(rf"\b(?!self\b)\w+\.{re.escape(name)} = ")
    return any(f".{name} = " in each.module.text and assigns.search(each.module.text) for each in classes)
