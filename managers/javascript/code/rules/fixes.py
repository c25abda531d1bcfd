"""What to write instead. An edit is given only where the archives prove it, and the uses then hold."""

import posixpath
import re

from depbump.records.analysis import Observation
from depbump.records.findings import Edit
from depbump.records.wording import join_names

from ..model.package import Outcome
from ..model.values import Function, Object, Value, kind_of
from ..resolution import split
from ..source import essence
from .visit import Visit, function_of


def point_to_export(observed: Observation, visit: Visit, module: Value) -> Observation:
    """For code that takes a module, or its default export, as one value."""
    old, new, was = visit.pair.old, visit.pair.new, visit.before.value
    names = [name for name in new.keys(module) if re.fullmatch(r"[a-zA-Z]\w*", name)]
    function, specifier = function_of(was), visit.root.reference.name
    own = function.name if function else ""
    proven = [name for name in names if name in ("default", own) or old.member(was, name) is was]
    likely = proven or [
        name for name in names if name.lower() in (re.sub(r"\W", "", specifier).lower(), own.lower())
    ]
    steps = [one.reference for one in visit.children]
    taken = {one.name if one.step == "member" and "written" not in one.fates else "" for one in steps}
    if taken and taken <= set(names) and not likely and not visit.reference.fates and visit.reference.alone:
        return _take_namespace(observed, visit, module)
    if likely:
        observed.fix = f"Use its `{likely[0]}` export."
    elif names:
        observed.fix = f"Use its named exports: {', '.join(f'`{name}`' for name in names[:8])}."
    may_load = (
        visit.pair.request.project.runtime or visit.root.reference.declared or kind_of(module) != "namespace"
    )
    if proven and may_load and _holds(visit, new.member(module, proven[0])):
        observed.edits = _take_instead(visit, specifier, proven[0])
    return observed


def _take_namespace(observed: Observation, default: Visit, module: Value) -> Observation:
    """For a default import of which only members are used, all of them named exports now."""
    reference = default.reference
    binding = f"* as {reference.alone}"
    observed.fix = "Import it with `import * as`."
    if not default.is_guarded and not reference.exports and _goes_on(default, Outcome(module)):
        observed.edits = [Edit(reference.path, reference.line, reference.column, reference.alone, binding)]
    return observed


def point_to_module(observed: Observation, root: Visit) -> Observation:
    """For a path that is gone."""
    old, new, reference = root.pair.old, root.pair.new, root.reference
    package, subpath = split(reference.name)
    if moved := _moved(root, subpath):
        observed.fix = f"Load `{package}{moved}` instead."
        there = new.load(moved, reference.mode)
        is_copy = new.archive.checksum(there.path or "") == old.archive.checksum(root.before.path or "")
        if is_copy or (root.children and _holds(root, there.value)):
            observed.edits = [
                Edit(reference.path, reference.line, reference.column, reference.name, package + moved)
            ]
        return observed
    name, main = _stem(subpath), new.load("", reference.mode).value
    if name.isidentifier() and new.has(main, name):
        observed.fix = f"Take `{name}` from `{package}` itself."
        whole = next((one for one in root.children if one.reference.alone), root)
        was, now = whole.before.value, new.member(main, name)
        is_same = old.member(old.load("", reference.mode).value, name) is was
        if (is_same or _same_body(function_of(was), function_of(now))) and _holds(whole, now):
            observed.edits = _take_instead(whole, package, name)
    return observed


def _holds(visit: Visit, value: Value) -> bool:
    is_alike = isinstance(value, Object) and kind_of(value) == kind_of(visit.before.value)
    return is_alike and not visit.is_guarded and _goes_on(visit, Outcome(value))


def _goes_on(visit: Visit, outcome: Outcome) -> bool:
    """Whether each further step of the repo goes from this outcome as it went before."""
    old, new = visit.pair.old, visit.pair.new
    for step in visit.children:
        before, name = step.before, step.reference.name
        after = new.take(step.reference, outcome, step.reference.arguments)
        is_lost = (
            step.reference.step == "member" and old.has(before.owner, name) and not new.has(after.owner, name)
        )
        is_async = kind_of(after.value) == "promise" and kind_of(before.value) != "promise"
        is_ignored = any(before.takes(at) and not after.takes(at) for at in before.received)
        if after.thrown or is_lost or (step.is_call and is_async) or is_ignored or not _goes_on(step, after):
            return False
    return True


def _take_instead(visit: Visit, specifier: str, name: str) -> list[Edit]:
    """Makes a `require` or a lone default import give that export."""
    reference, root = visit.reference, visit.root.reference
    if reference is root and root.closing:
        return [
            Edit(
                root.path,
                root.line,
                root.column,
                root.name + root.closing,
                f"{specifier}{root.closing}.{name}",
            )
        ]
    if not reference.alone or name == "default":
        return []
    binding = f"{{ {name} }}" if reference.alone == name else f"{{ {name} as {reference.alone} }}"
    moved = [Edit(root.path, root.line, root.column, root.name, specifier)] if specifier != root.name else []
    return [Edit(reference.path, reference.line, reference.column, reference.alone, binding), *moved]


def _stem(path: str) -> str:
    return posixpath.basename(re.sub(r"(/index)?(\.[cm]?js|\.json)?$", "", path))


def _moved(visit: Visit, subpath: str) -> str | None:
    """The one path of the new version that ends as the old one did, or the one at its top."""
    new, mode = visit.pair.new, visit.reference.mode
    bare = re.sub(r"(/index)?(\.[cm]?js)?$", "", subpath)
    tries = [bare, f"{bare}.js", *new.layout.subpaths()]
    if new.layout.manifest.get("exports") is None:
        tries = [
            f"/{name}"
            for name in new.archive.names
            if posixpath.splitext(name)[1] == posixpath.splitext(visit.before.path or "")[1]
        ]
    found = {
        new.layout.entry(one, mode): one for one in reversed(tries) if one and _stem(one) == _stem(subpath)
    }
    found.pop(None, None)
    nearest = [one for one in found.values() if one.count("/") == 1 or len(found) == 1]
    return nearest[0] if len(nearest) == 1 else None


def suggest(visit: Visit, observed: Observation) -> None:
    """For a member that is gone."""
    holders = [one for one in visit.pair.new.lineage(visit.after.owner) if isinstance(one, Object)]
    names = sorted({name for one in holders for name in one.slots if re.fullmatch(r"[a-zA-Z$]\w*", name)})
    twins = [name for name in names[:400] if _is_twin(visit, name)]
    if len(twins) == 1:
        observed.fix, observed.edits = f"Use `{twins[0]}`.", rename(visit, twins[0])
    elif advice := visit.deprecation(0):
        observed.fix = advice
    elif near := [f"`{name}`" for name in names if _is_near(visit, name)]:
        observed.fix = f"The nearest that it has: {join_names(near)}."


def _is_twin(visit: Visit, name: str) -> bool:
    """The old version had one function under both names, or the new name has the old one's code."""
    old, was = visit.pair.old, function_of(visit.before.value)
    if was and old.has(visit.before.owner, name):
        return old.member(visit.before.owner, name) is was
    return bool(was) and _same_body(was, function_of(visit.pair.new.member(visit.after.owner, name)))


def _is_near(visit: Visit, name: str) -> bool:
    gone, is_new = visit.reference.name, visit.pair.old.has(visit.before.owner, name) is False
    return (is_new and name.lower().startswith(gone.lower())) or gone.endswith(name[0].upper() + name[1:])


def _same_body(was: Function | None, now: Function | None) -> bool:
    if not was or not now or not was.node or not now.node:
        return False
    old, new = (essence((one.text or b"").partition(b"(")[2]) for one in (was.node, now.node))
    return len(old) > 20 and old == new and was.scope.frame.parent is None


def rename(visit: Visit, name: str) -> list[Edit]:
    reference = visit.reference
    if not reference.spelling or visit.is_guarded:
        return []
    alias = f" as {reference.name}" if reference.declared else f": {reference.name}"
    return [
        Edit(
            reference.path,
            reference.line,
            reference.column,
            reference.name,
            name + alias * (reference.spelling == "bound"),
        )
    ]
