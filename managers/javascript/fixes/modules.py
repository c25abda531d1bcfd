"""Fixes for a module whose path, format or shape has changed."""

import posixpath
import re
from collections.abc import Iterator

from depbump.records.findings import Edit

from ...analysis.replacements import Ground, Replacement, Trial
from ..code.model.package import Outcome, callable_of
from ..code.model.values import Value, kind_of
from ..code.resolution import split
from ..code.rules import loading
from ..code.rules.visit import Visit, function_of, parameter_names
from . import names
from .imports import Import
from .source_file import SourceFile
from .trials import Proposal, all_hold, fits, step_holds, steps_hold

MOST_LISTED = 8


def for_export(file: SourceFile, whole: Visit) -> Iterator[Proposal]:
    """Yield fixes for code that takes a module, or its default export, as one value."""
    new, root = whole.pair.new, whole.root
    load, must_import = Import(file, root.reference), loading.cannot_be_required(root)
    module = new.load(split(root.reference.name)[1], "native").value if must_import else root.after.value
    is_module = root.index.mode(file.path) in ("native", "bundled") and file.source.is_module
    is_doubtful = loading.turned_esm(root) and not root.pair.request.project.runtime
    if must_import and not (whole.reference.escapes or whole.is_called):
        trial = Trial(loading.ESM_FIX, load.as_import(None, is_module), steps_hold(whole, Outcome(module)))
        yield Replacement("name", "require", "import", "moved"), trial
    for name, ground in _exports_like(whole, module, load.local_name):
        edits = load.as_import(name, is_module) if must_import else load.take(name)
        sentence = (
            f"Use its `{name}` export." if not must_import else f"{loading.ESM_FIX} Use its `{name}` export."
        )
        trial = Trial(sentence, edits, fits(whole, new.member(module, name), module))
        yield Replacement("name", "", name, ground, exact=must_import or not is_doubtful), trial
        if trial.fits is False and whole.is_called and not must_import:
            yield (
                Replacement("call", "", name, ground, exact=not is_doubtful),
                _at_each_call(file, whole, module, name),
            )
    if not must_import:
        yield from _as_namespace(file, load, whole, module)
        listed = ", ".join(f"`{name}`" for name in _public(whole, module)[:MOST_LISTED])
        yield from (
            [(Replacement("name", "", listed, "likeness"), Trial(f"It exports {listed}."))] if listed else []
        )


def _at_each_call(file: SourceFile, whole: Visit, module: Value, name: str) -> Trial:
    """Return the trial of calling an export, for code that also takes other members from the module."""
    called = Outcome(whole.pair.new.member(module, name), module)
    calls = [one for one in whole.children if one.is_call]
    labels = [file.node_at(one.reference) for one in calls if one.reference.path == file.path]
    edits = [file.after(one, f".{name}") for one in labels if one and one.type == "identifier"]
    is_editable = len(edits) == len(calls) and not whole.reference.escapes and whole is whole.root
    answers = [step_holds(one, called if one.is_call else Outcome(module)) for one in whole.children]
    holds = called.kind == "function" and all_hold(answers)
    return Trial(f"Call its `{name}` export.", edits if is_editable else [], holds)


def _public(visit: Visit, module: Value) -> list[str]:
    return [name for name in visit.pair.new.keys(callable_of(module)) if re.fullmatch(r"[a-zA-Z]\w*", name)]


def _exports_like(whole: Visit, module: Value, *hints: str) -> Iterator[tuple[str, Ground]]:
    """Yield the exports that may be what the module itself was, the surest first."""
    old, new, was = whole.pair.old, whole.pair.new, whole.before.value
    exported, function = _public(whole, module), function_of(was)
    yield from ((name, "alias") for name in exported if old.member(was, name) is was)
    yield from ((name, "moved") for name in exported if name in ("default", function and function.name))
    words = {
        names.folded(one)
        for one in (*hints, _stem(whole.root.reference.name), function.name if function else "")
    }
    yield from ((name, "likeness") for name in exported if names.folded(name) in words)
    for name in exported[:50] if function else ():
        now = function_of(new.member(module, name))
        if names.has_same_body(function, now):
            yield name, "same-body"
        elif parameter_names(now) == parameter_names(function) != [] and old.has(was, name) is False:
            yield name, "likeness"


def _as_namespace(file: SourceFile, load: Import, default: Visit, module: Value) -> Iterator[Proposal]:
    """Yield `import * as` where only members of the default import are used, and rename those gone."""
    steps = default.children
    if (
        not steps
        or default.reference.is_read
        or any(one.reference.step != "member" or "written" in one.reference.fates for one in steps)
    ):
        return
    edits: list[Edit] = load.take_namespace()
    gone = [one for one in steps if not default.pair.new.has(module, one.reference.name)]
    for step in gone:
        found = next(
            (
                trial
                for _, trial in names.renamed(file, step, module)
                if trial.edits and trial.fits is not False
            ),
            None,
        )
        if not found or step.reference.path != file.path:
            return
        edits += found.edits
    holds = None if gone else steps_hold(default, Outcome(module))
    yield Replacement("name", "default", "*", "moved"), Trial("Import it with `import * as`.", edits, holds)


def for_path(file: SourceFile, root: Visit) -> Iterator[Proposal]:
    """Yield fixes for a path that is gone: the same file elsewhere, or an export of the package itself."""
    old, new, reference = root.pair.old, root.pair.new, root.reference
    package, subpath = split(reference.name)
    load, main = Import(file, reference), new.load("", reference.mode).value
    whole = next(
        (one for one in root.children if one.reference.name == "default" and one.reference.declared), root
    )
    was, old_main = whole.before.value, old.load("", reference.mode).value
    for name in (one for one in _public(root, main) if names.folded(one) == names.folded(_stem(subpath))):
        now = new.member(main, name)
        is_same = old.member(old_main, name) is was or names.has_same_body(function_of(was), function_of(now))
        taking = load.take(name)
        edits = [*load.load(package), *taking] if taking else []
        trial = Trial(f"Take `{name}` from `{package}` itself.", edits, fits(whole, now, main))
        yield Replacement("name", reference.name, name, "alias" if is_same else "likeness"), trial
    for moved in _paths_like(root, subpath):
        there = new.load(moved, reference.mode)
        is_copy = new.archive.checksum(there.path or "") == old.archive.checksum(root.before.path or "")
        holds = True if is_copy else fits(root, there.value, there.owner)
        trial = Trial(f"Load `{package}{moved}` instead.", load.load(package + moved), holds)
        is_sure = is_copy or (bool(root.children) and "internal" not in moved and bool(kind_of(there.value)))
        yield Replacement("name", reference.name, package + moved, "moved", exact=is_sure), trial
    if (
        subpath
        and load.named()
        and all(new.has(main, name) or names.is_declared(root, "", name) for name in load.named())
    ):
        trial = Trial(
            f"Take these names from `{package}` itself.", load.load(package), steps_hold(root, Outcome(main))
        )
        yield Replacement("name", reference.name, package, "likeness"), trial


def _stem(path: str) -> str:
    return posixpath.basename(re.sub(r"(/index)?(\.[cm]?js|\.json)?$", "", path))


def _paths_like(root: Visit, subpath: str) -> list[str]:
    """Return the one path of the new version that ends as the old one did, or the one at its top."""
    new, mode = root.pair.new, root.reference.mode
    bare, ending = (
        re.sub(r"(/index)?(\.[cm]?js)?$", "", subpath),
        posixpath.splitext(root.before.path or "")[1],
    )
    tries = [bare, f"{bare}.js", f"/{_stem(subpath)}", *new.layout.subpaths()]
    if new.layout.manifest.get("exports") is None:
        tries = [f"/{name}" for name in new.archive.names if name.endswith(ending)]
    found = {
        new.layout.entry(one, mode): one for one in reversed(tries) if one and _stem(one) == _stem(subpath)
    }
    found.pop(None, None)
    nearest = [one for one in found.values() if one.count("/") == 1 or len(found) == 1]
    return nearest if len(nearest) == 1 else []
