"""Fixes for a module whose format or shape has changed."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from depbump.records.wording import folded

from ...analysis.replacements import Ground, Replacement, Trial
from ...common.syntax import text
from ..code.model.declarations import member
from ..code.model.package import Outcome
from ..code.resolution import split
from ..code.rules import loading
from ..code.rules.visit import Visit, function_of, parameter_names
from ..code.source import field
from . import successors
from .imports import Import
from .names import Member
from .paths import stem
from .source_file import SourceFile
from .successors import History
from .trials import Attempt, Place, Proposal, all_hold, fits, is_usable, step_holds, steps_hold, was_another

MOST_LISTED, MOST_COMPARED = 8, 50
_OF_FUNCTIONS = "apply", "bind", "call", "prototype"


def for_export(file: SourceFile, whole: Visit, history: History) -> Iterator[Proposal]:
    """Yield fixes for code that takes a module, or its default export, as one value."""
    root, load = whole.root, Import(file, whole.root.reference)
    module, label = Place.of(root), file.node_at(whole.reference) if whole is not root else None
    if whole is not root and not label:
        return  # another file takes it, through one of the repo's own modules
    if must_import := loading.cannot_be_required(root):
        module = module._replace(value=root.pair.new.load(split(root.reference.name)[1], "native").value)
    is_module = root.index.mode(file.path) in ("native", "bundled") and file.source.is_module
    is_doubtful = loading.turned_esm(root) and not root.pair.request.project.runtime and not must_import
    if must_import and not (whole.reference.escapes or whole.is_called):
        holds = steps_hold(whole, module.outcome)
        yield (
            Replacement("name", "require", "import", "moved"),
            Trial(loading.ESM_FIX, load.as_import(None, is_module), holds),
        )
    for name, ground, is_named in _with_sync_twins(
        whole, module, _exports_like(whole, module, load.local_name)
    ):
        if (
            not (export := module.at([name], whole))
            or not is_usable(whole, export)
            or _became_class(whole, export)
        ):
            continue
        holds = fits(whole, export)
        has_members = all(_has(one, export, module) for one in whole.children)
        if holds is False and is_named and has_members and _is_same_sort(whole, export):
            holds = None  # it is the same thing, and the steps that fail on it are breaks of their own
        edits = load.as_import(name, is_module) if must_import else load.take(name)
        if label and not _is_default_import(label):  # `default` is spelt out, as in `require("a").default`
            edits = [] if must_import else file.rename(label, name)
        then = whole.moved_to(export.outcome, export.shape).children if holds is not False else []
        sentence = f"{loading.ESM_FIX if must_import else ''} Use its `{name}` export.".lstrip()
        yield (
            Replacement("name", "", name, ground, exact=not is_doubtful),
            Attempt(sentence, edits, holds, then),
        )
        if not has_members and not must_import and is_named and _is_same_sort(whole, export):
            trial = _through_module(file, load, whole, module, name)
            yield Replacement("call", "", name, ground, exact=not is_doubtful), trial
    if not must_import:
        yield from _as_namespace(file, load, whole, module, history)
        if listed := ", ".join(f"`{name}`" for name in _functions(module)[:MOST_LISTED]):
            yield Replacement("name", "", listed, "likeness"), Trial(f"It exports {listed}.")


def for_listed(file: SourceFile, visit: Visit) -> Iterator[Proposal]:
    """Yield a fix for a name that an import lists, and that is now a member of the default export."""
    root, load = visit.root, Import(file, visit.root.reference)
    module = Place.of(root)
    default = module.at(["default"], visit)
    if visit.parent is not root or not default or visit.reference.typed:
        return
    listed = [one for one in root.children if one.reference.name in load.named() and not one.reference.typed]
    gone = [one for one in listed if not module.at([one.reference.name], one)]
    places = [default.at([one.reference.name], one) for one in gone]
    if any(one.reference is visit.reference for one in gone) and all(places):
        local = re.sub(r"\W+(\w)", lambda found: found[1].upper(), stem(root.reference.name))
        edits = (
            load.take_from_default([one.reference.name for one in gone], local)
            if local.isidentifier()
            else []
        )
        holds = all_hold(fits(one, place) for one, place in zip(gone, places, strict=True) if place)
        old, functions = visit.pair.old, (function_of(one.value) for one in places if one)
        earlier = old.member(root.before.value, "default")
        is_other = any(was_another(one, old.member(earlier, one.reference.name)) for one in gone)
        needs_owner = any(
            one and not one.class_node and re.search(r"\bthis\b", text(one.node)) for one in functions
        )
        yield (
            Replacement("name", "", "default", "moved", exact=not (is_other or needs_owner)),
            Trial("Take it from the default export.", edits, holds),
        )


def _is_default_import(label: Node) -> bool:
    return label.parent is not None and label.parent.type == "import_clause"


def _has(step: Visit, export: Place, module: Place) -> bool:
    """Return False if a step takes a member that the export lacks, or that only the module surely has."""
    name = step.reference.name
    if step.reference.step != "member" or step.pair.old.has(step.before.owner, name) is False:
        return True
    if export.at([name], step):
        return True
    may_have = (
        member(export.shape, name) if step.reference.typed else export.model.has(export.value, name) is None
    )
    return bool(may_have) and not module.at([name], step)


def beside_default(file: SourceFile, visit: Visit) -> Iterator[Proposal]:
    """Yield a fix for a member of the default import that is now an export of its own."""
    default, root = visit.parent, visit.root
    load, module = Import(file, root.reference), Place.of(root)
    if not default or default.parent is not root or default.reference.name != "default" or not load.local:
        return
    steps = [
        one
        for one in default.children
        if one.reference.step == "member" and "written" not in one.reference.fates
    ]
    gone = [one for one in steps if not Place.of(default).at([one.reference.name], one)]
    moved = {one.reference: one.reference.name for one in gone if module.at([one.reference.name], one)}
    if visit.reference in moved and (place := module.at([visit.reference.name], visit)):
        labels = [file.node_at(one) for one in moved]
        edits = load.list_members([one for one in labels if one]) if all(labels) else []
        trial = Trial("Import it by its name.", edits, fits(visit, place))
        is_other = was_another(visit, visit.pair.old.member(root.before.value, visit.reference.name))
        yield Replacement("name", "default", visit.reference.name, "moved", exact=not is_other), trial


def _became_class(whole: Visit, export: Place) -> bool:
    """Return whether a class stands where the repo called a plain function, which made no instance of it."""
    was, now = function_of(whole.before.value), function_of(export.value)
    is_called = any(one.is_call and one.reference.step == "call" for one in whole.children)
    return bool(is_called and now and now.class_node and not (was and was.name[:1].isupper()))


def _is_same_sort(whole: Visit, export: Place) -> bool:
    """Return False for a function that gave a promise and no longer does, such as its `Sync` twin."""
    calls = [one for one in whole.children if one.is_call and one.before.kind == "promise"]
    return all(
        export.model.take(one.reference, export.outcome, one.reference.arguments).kind in ("promise", "")
        for one in calls
    )


def _through_module(file: SourceFile, load: Import, whole: Visit, module: Place, name: str) -> Trial:
    """Return the trial of writing `module.name` wherever the value itself is used. Its members stay."""
    export, uses = module.at([name], whole), file.scopes.uses(load.local) if load.local else []
    assert export
    staying = [
        one
        for one in whole.children
        if one.reference.step == "member" and one.reference.name not in _OF_FUNCTIONS
    ]
    owners = [_owner_of(file.node_at(one.reference)) for one in staying]
    edits = file.respell([one for one in uses if one not in owners], f"{load.local_name}.{name}") or []
    if whole is not whole.root:
        edits = [*edits, *taking] if edits and (taking := load.take_namespace()) else []
    # Through another variable or another file, the value and its members can no longer be told apart.
    is_direct = all(one in uses for one in owners) and not whole.reference.exports
    on_module, on_export = (whole.moved_to(one.outcome, one.shape).children for one in (module, export))
    then = [(on_module if one in staying else on_export)[at] for at, one in enumerate(whole.children)]
    holds = all_hold(
        step_holds(one, (module if one in staying else export).outcome) for one in whole.children
    )
    return Attempt(f"Call its `{name}` export.", edits if is_direct else [], holds or None, then)


def _owner_of(label: Node | None) -> Node | None:
    """Return the expression that a member is taken from, by a dot or by a pattern."""
    holder = label.parent if label else None
    holder = holder.parent if holder and holder.type in ("pair_pattern", "string") else holder
    if holder and holder.type == "object_pattern":
        return field(holder.parent, "value")
    return field(holder, "object") or field(holder, "module")


def _functions(module: Place) -> list[str]:
    return [
        one for one in module.names[:MOST_COMPARED] if function_of(module.model.member(module.value, one))
    ]


def _exports_like(whole: Visit, module: Place, local: str) -> Iterator[tuple[str, Ground, bool]]:
    """Yield the exports that may be what the module itself was, the surest first.

    The last value says whether the export is known by its name, and not only by its form.
    """
    old, new, was = whole.pair.old, whole.pair.new, whole.before.value
    exported, function = module.names[: successors.MOST_COMPARED], function_of(was)
    before = whole.root.before.value
    own = function.name if function else ""
    is_known = whole.before.kind in ("function", "object")
    is_alias = [
        name for name in exported if is_known and was in (old.member(was, name), old.member(before, name))
    ]
    yield from ((name, "alias", True) for name in sorted(is_alias, key=lambda one: one != local))
    is_default_too = new.member(module.value, own) is new.member(module.value, "default")
    moved = (own, "default") if is_default_too and own == local else ("default", own)
    yield from ((name, "moved", True) for name in moved if name in exported)
    hints = {folded(one) for one in (local, stem(whole.root.reference.name), own)}
    alike = sorted((one for one in exported if folded(one) in hints), key=lambda one: one != local)
    yield from ((name, "likeness", True) for name in alike)
    for name in exported[:MOST_COMPARED] if function else ():
        now = function_of(new.member(module.value, name))
        if successors.has_same_body(function, now):
            yield name, "same-body", True
        elif (
            _has_same_parameters(parameter_names(function), parameter_names(now))
            and old.has(was, name) is False
        ):
            yield name, "likeness", False
    fresh = [
        name
        for name in _functions(module)
        if function and not old.has(was, name) and not old.has(before, name)
    ]
    wanted = {word for one in (local, stem(whole.root.reference.name), own) for word in successors.words(one)}
    related = successors.closest([name for name in fresh if len(successors.words(name) & wanted) > 1], wanted)
    for found in related, _functions(module):
        yield from ((name, "likeness", False) for name in found if len(found) == 1 and name in fresh)


def _with_sync_twins(
    whole: Visit, module: Place, found: Iterator[tuple[str, Ground, bool]]
) -> Iterator[tuple[str, Ground, bool]]:
    """Put its `Sync` twin in place of an export that gives a promise where the repo had a value."""
    calls = [one for one in whole.children if one.is_call and one.before.kind != "promise"]
    calls = [
        one
        for one in calls
        if one.reference.is_read or any(step.reference.step == "member" for step in one.children)
    ]
    for name, ground, is_named in found:
        export, twin = (module.at([one], whole) for one in (name, f"{name}Sync"))
        kinds = (
            export.model.take(one.reference, export.outcome, one.reference.arguments).kind
            for one in calls
            if export
        )
        yield (f"{name}Sync", "likeness", False) if twin and "promise" in kinds else (name, ground, is_named)


def _has_same_parameters(was: list[str], now: list[str]) -> bool:
    return was[:2] == now[:2] != [] and (was == now or len(was) > 1)


def _as_namespace(
    file: SourceFile, load: Import, default: Visit, module: Place, history: History
) -> Iterator[Proposal]:
    """Yield `import * as` where only members of the default import are used, and each has a place there."""
    steps = default.children
    if not steps or default.reference.is_read:
        return
    if any(one.reference.step != "member" or "written" in one.reference.fates for one in steps):
        return
    then = default.moved_to(Outcome(module.value), module.shape).children
    gone = [one for one in then if not module.at([one.reference.name], one)]
    if all(any(trial.edits for _, trial in Member(file, one, history).proposals()) for one in gone):
        holds = None if gone else steps_hold(default, module.outcome) or None
        trial = Attempt("Import it with `import * as`.", load.take_namespace(), holds, then)
        yield Replacement("name", "default", "*", "moved"), trial
