"""Fixes that load another path: one of the same package, or another package that the project has."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress

from msgspec.structs import replace

from depbump.records.errors import DepbumpError
from depbump.records.wording import folded

from ...analysis.replacements import Replacement, Trial
from ..code.model.declarations import Shape
from ..code.model.package import PackageModel
from ..code.model.values import kind_of
from ..code.resolution import split
from ..code.rules.visit import Visit, function_of
from .imports import Import
from .source_file import SourceFile
from .successors import has_same_body
from .trials import Attempt, Place, Proposal, fits, steps_hold

MOST_PATHS, MOST_PACKAGES = 30, 3
_PACKAGE = re.compile(
    r"""(?:\bfrom|\b(?:moved|extracted|split)(?: out)? (?:in)?to|\buse)(?: the)? [`'"]"""
    r"""((?:@[\w.-]+/)?[a-z][a-z\d./-]*)[`'"]"""
)


def stem(path: str) -> str:
    return posixpath.basename(re.sub(r"(/index)?(\.[cm]?js|\.json)?$", "", path))


def _entry(model: PackageModel, specifier: str, root: Visit) -> Place:
    subpath, mode = split(specifier)[1], root.reference.mode
    shape: Shape = model.typings.entry(specifier, subpath, mode, True) if model.typings else [None]
    return Place(model, model.load(subpath, mode).value, shape)


def for_path(file: SourceFile, root: Visit) -> Iterator[Proposal]:
    """Yield fixes for a path that is gone: the same file elsewhere, or an export of the package itself."""
    old, new, reference = root.pair.old, root.pair.new, root.reference
    package, subpath = split(reference.name)
    load, main = Import(file, reference), _entry(new, package, root)
    whole = next(
        (one for one in root.children if one.reference.name == "default" and one.reference.declared), root
    )
    was, old_main = whole.before.value, old.load("", reference.mode).value
    listed = [one for one in root.children if one.reference.name in load.named()]
    for name in () if listed else (one for one in main.names if folded(one) == folded(stem(subpath))):
        if export := main.at([name], whole):
            is_same = old.member(old_main, name) is was or has_same_body(
                function_of(was), function_of(export.value)
            )
            edits = [*load.load(package), *taking] if (taking := load.take(name)) else []
            then = whole.moved_to(export.outcome, export.shape).children
            trial = Attempt(f"Take `{name}` from `{package}` itself.", edits, fits(whole, export), then)
            yield Replacement("name", reference.name, name, "alias" if is_same else "likeness"), trial
    for moved in _paths_like(root, subpath):
        there, path = _entry(new, package + moved, root), new.layout.entry(moved, reference.mode)
        is_copy = new.archive.checksum(path or "") == old.archive.checksum(root.before.path or "")
        holds = True if is_copy else fits(root, there)
        if not all(there.at([one.reference.name], one) for one in listed) and not is_copy:
            continue
        then = root.moved_to(new.load(moved, reference.mode), there.shape).children
        trial = Attempt(f"Load `{package}{moved}` instead.", load.load(package + moved), holds or None, then)
        is_sure = is_copy or (bool(root.children) and "internal" not in moved and bool(kind_of(there.value)))
        if (earlier := old.layout.entry(moved, reference.mode)) and earlier != root.before.path:
            is_sure = (
                is_copy or old.load(moved, reference.mode).value is root.before.value
            )  # it stood beside it
        yield Replacement("name", reference.name, package + moved, "moved", exact=is_sure), trial
    homes = _homes(root, [one.reference.name for one in listed], listed[0]) if listed else []
    if homes and (subpath or len(homes) == 1):
        edits = load.load(homes[0]) if homes[0] == package or len(homes) == 1 else []
        there = _entry(new, homes[0], root)
        sentence = (
            f"Take these names from {' or '.join(f'`{one}`' for one in (homes[:1] if edits else homes[:4]))}."
        )
        then = root.moved_to(there.outcome, there.shape).children
        trial = Attempt(sentence, edits, steps_hold(root, there.outcome), then)
        yield Replacement("name", reference.name, homes[0], "likeness"), trial


def _paths_like(root: Visit, subpath: str) -> list[str]:
    """Return the one path of the new version that ends as the old one did, or is a copy of its file."""
    old, new, mode = root.pair.old, root.pair.new, root.reference.mode
    before = root.before.path or ""
    bare, ending = re.sub(r"(/index)?(\.[cm]?js)?$", "", subpath), posixpath.splitext(before)[1]
    endings = (".js", ".mjs", ".cjs") if ending.endswith("js") else ending
    files = [f"/{name}" for name in new.archive.names if name.endswith(endings) and before]
    if new.layout.manifest.get("exports") is None:
        tries = files
    else:
        tries = [bare, f"{bare}.js", f"/{stem(subpath)}", *new.layout.subpaths(), *files]
    wanted = folded(stem(subpath))
    alike = [one for one in tries if one and one != subpath and folded(stem(one)) == wanted]
    if any(one.endswith(ending) and new.layout.entry(one, mode) for one in alike):  # no other build of it
        alike = [one for one in alike if one.endswith(ending) or not one.endswith(endings)]
    if not alike and before and old.archive.checksum(before)[0] > 200:
        alike = [one for one in files if new.archive.checksum(one[1:]) == old.archive.checksum(before)]
    found = {new.layout.entry(one, mode): one for one in reversed(alike)}
    nearest = [one for path, one in found.items() if path and path != root.after.path]
    nearest = [
        one
        for one in nearest
        if len(nearest) == 1 or posixpath.dirname(one) in ("/", posixpath.dirname(subpath))
    ]
    return nearest if len(nearest) == 1 else []


def _homes(root: Visit, names: list[str], user: Visit) -> list[str]:
    """Return the other entries of the package that offer all these names."""
    new, (package, here) = root.pair.new, split(root.reference.name)
    folders = [
        f"/{one.removesuffix('/package.json')}" for one in new.archive.names if one.endswith("/package.json")
    ]
    subpaths = dict.fromkeys(
        ["", *(new.layout.subpaths() or [one for one in folders if one.count("/") == 1])]
    )
    found = []
    for subpath in [one for one in subpaths if one != here and not re.search(r"\*|\.json$|internal", one)][
        :MOST_PATHS
    ]:
        path = new.layout.entry(subpath, root.reference.mode)
        code = new.archive.read(path) if path else b""
        if path and (user.reference.typed or not subpath or all(one.encode() in code for one in names)):
            there = _entry(new, package + subpath, root)
            found += [package + subpath] if all(there.at([one], user) for one in names) else []
    kept = [
        one for one in found if len(found) > 1 and all(_is_same_export(root, one, name) for name in names)
    ]
    return kept if len(kept) == 1 else found


def _is_same_export(root: Visit, specifier: str, name: str) -> bool:
    """Return whether in the old version, another entry gave the very value that the repo took."""
    old, subpath = root.pair.old, split(specifier)[1].removesuffix(".js")
    there = old.load(subpath, root.reference.mode).value
    return bool(old.has(there, name)) and old.member(there, name) is old.member(root.before.value, name)


def for_listed(file: SourceFile, visit: Visit) -> Iterator[Proposal]:
    """Yield the other entry of the package that has a name which an import lists."""
    homes = _homes(visit.root, [visit.reference.name], visit) if _is_listed(file, visit) else []
    for home in homes[:1] if len(homes) == 1 or homes[:1] == [visit.pair.name] else ():
        yield _moved(file, visit, home, _entry(visit.pair.new, home, visit.root), is_sure=len(homes) == 1)


def renamed_elsewhere(file: SourceFile, visit: Visit, advised: Iterable[Replacement]) -> Iterator[Proposal]:
    """Yield another entry of the package that has the advised name, or has the function as its default."""
    root, name = visit.root, visit.reference.name
    if not _is_listed(file, visit):
        return
    for replacement in (*advised, Replacement("name", name, "default", "likeness")):
        successor = replacement.new
        homes = _homes(root, [successor], visit) if successor.isidentifier() else []
        if successor == "default":  # as `useThing` becomes the default of `package/thing`
            homes = [one for one in homes if split(one)[1] and folded(name).endswith(folded(stem(one)))]
        for home in homes[:1] if len(homes) == 1 or homes[:1] == [visit.pair.name] else ():
            place = _entry(visit.pair.new, home, root).at([successor], visit)
            edits = Import(file, root.reference).take_elsewhere(name, successor, home)
            holds = fits(visit, place) if place else False
            sentence = (
                f"It is the default export of `{home}`."
                if successor == "default"
                else f"Import `{successor}` from `{home}`."
            )
            yield replace(replacement, exact=False), Trial(sentence, edits, holds)


def in_another_package(file: SourceFile, visit: Visit, messages: Iterable[str]) -> Iterator[Proposal]:
    """Yield the package that a message sends the reader to, or else a peer that has the name.

    There is an edit only if the project declares that package.
    """
    request, new = visit.pair.request, visit.pair.new
    versions = {one.name: request.moves.get(one.name, one.current) for one in request.project.dependencies}
    named = [
        one for message in messages for one in _PACKAGE.findall(message) if split(one)[0] != visit.pair.name
    ]
    peers = [one for one in new.layout.requirements("peerDependencies") if one in versions]
    is_listed = _is_listed(file, visit)
    for specifier in [one for one in dict.fromkeys(named + peers) if is_listed][:MOST_PACKAGES]:
        name = split(specifier)[0]
        if not (version := versions.get(name)):
            continue
        with suppress(DepbumpError):  # advice is not worth failing for
            archive = request.registry.archive(name, version)
            with closing(PackageModel(archive, request.registry, new.effort, lambda: None)) as model:
                there = _entry(model, specifier, visit.root)
                if there.at([visit.reference.name], visit):
                    yield _moved(file, visit, specifier, there, is_sure=False)


def _is_listed(file: SourceFile, visit: Visit) -> bool:
    root = visit.root
    is_direct = visit.parent is root and root.reference.path == file.path
    return is_direct and visit.reference.name in Import(file, root.reference).named()


def _moved(file: SourceFile, visit: Visit, specifier: str, there: Place, is_sure: bool) -> Proposal:
    """Return the proposal to take a listed name from another module, with the others that went there too."""
    root, name = visit.root, visit.reference.name
    load, here, place = Import(file, root.reference), Place.of(root), there.at([name], visit)
    assert place
    listed = [one for one in root.children if one.reference.name in load.named()]
    gone = [one for one in listed if one.reference.name == name or not here.at([one.reference.name], one)]
    edits = load.move([one.reference.name for one in gone if there.at([one.reference.name], one)], specifier)
    is_same = has_same_body(function_of(visit.before.value), function_of(place.value))
    holds = fits(visit, place) if there.model is visit.pair.new else None
    replacement = Replacement("name", visit.name, f"{specifier}.{name}", "moved", exact=is_same and is_sure)
    return replacement, Trial(f"Import it from `{specifier}`.", edits, holds)
