"""Finds where each use enters the package's code and types, and has all that lies behind compared."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterator
from itertools import zip_longest

from msgspec.structs import replace

from depbump.records.analysis import ON_IMPORT, BodyDiff

from ....analysis.bodies import EVERY_MEMBER, Roots, compare_bodies
from ....analysis.bodies import CallGraph as Graph
from ...manifests import BUNDLERS
from ..model.call_graph import CallGraph, fact
from ..model.declarations import Space
from ..model.linker import FILES, INSTALL, NOTHING, TOO_LARGE, Key
from ..model.package import PackageModel
from ..model.type_graph import AMBIENT, TYPE_ONLY, VALUE_TOO, TypeGraph, TypeKey
from ..model.values import Value, kind_of, options
from ..resolution import split
from ..source import child
from ..usage.references import Reference
from .loading import turned_esm
from .visit import VersionPair, Visit, definition_of

Entries = dict[str, dict[tuple[object, object], None]]
"""By the name of a use, the pairs of an old and a new key at which it enters, in order."""
BUILDS = 2
"""How many builds of a package the budget of the last comparison allows for."""
_PLAIN = {"string", "number", "boolean", "null", "undefined"}
_WORST_FIRST = "changed", "unread", "identical"


def compare(
    pair: VersionPair, visits: list[Visit], words: Container[str], is_run: bool, is_handed_on: bool
) -> list[BodyDiff]:
    """Return diffs of the code and of the checked types, for each visit's name and for the import.

    `words` are the repo's, so it names no other member.
    """
    diffs = [BodyDiff(use=name, status="identical") for name in {ON_IMPORT, *(one.name for one in visits)}]
    old, new = _graphs(pair, pair.old.effort.graph_bytes)
    selects = {EVERY_MEMBER} if is_handed_on or not visits else words
    diffs += _code(pair, old, new, visits, selects) if is_run else []
    if is_run and any(not one.reference.typed and turned_esm(one) for one in visits):
        diffs.append(BodyDiff(use=ON_IMPORT, status="unread", reason="`require` now gets an ES module"))
    # A comparison that ended early leaves uses unread whose types would still tell something.
    settled = ("changed",) if pair.request.verdict_only else ("changed", "unread")
    in_doubt = {diff.use for diff in diffs if diff.status in settled}
    diffs += _types(pair, [one for one in visits if one.checked], words, in_doubt)
    return diffs + compare_bodies(old, new, {ON_IMPORT: Roots((INSTALL,), (INSTALL,))})


def merged(diffs: list[BodyDiff]) -> list[BodyDiff]:
    """Return the worst diff of each use, with the dependencies of all."""
    worst: dict[str, BodyDiff] = {}
    for diff in sorted(diffs, key=lambda one: (one.use, _WORST_FIRST.index(one.status))):
        kept = worst.setdefault(diff.use, diff)
        kept.dependencies = sorted({*kept.dependencies, *diff.dependencies})
    return list(worst.values())


def _graphs(pair: VersionPair, budget: int) -> tuple[CallGraph, CallGraph]:
    old, new = (CallGraph(one.archive, one.layout, pair.name, budget) for one in (pair.old, pair.new))
    return old, new


def _code(
    pair: VersionPair, old: CallGraph, new: CallGraph, visits: list[Visit], selects: Container[str]
) -> list[BodyDiff]:
    running = [
        visit
        for visit in visits
        if "mocked" not in visit.reference.fates
        and (
            not (visit.root.reference.typed or visit.reference.typed)
            or visit.index.keeps_imports(visit.reference.path)
        )
    ]
    reads_files = any(
        "located" in root.fates or split(root.name)[1].startswith("/package")
        for root in (one.root.reference for one in running)
    )
    if not reads_files and old.shipped.stands_alone_as(new.shipped):  # equal files need no parsing
        return []
    ways = list({_way_in(one): one for one in running}.values())
    entries = _entries(ways, old, new, lambda root: False)
    uses = {name: roots for name, roots in _roots(entries).items() if name != ON_IMPORT}
    diffs = compare_bodies(old, new, uses, selects, pair.request.verdict_only)
    if all(diff.status == "identical" for diff in diffs):
        diffs = compare_bodies(old, new, _roots(entries), selects, pair.request.verdict_only)
    else:  # the import takes in every module, and a run of any use settles it too
        diffs.append(BodyDiff(use=ON_IMPORT, status="unread", reason="the code behind a use differs already"))
    if all(diff.status == "identical" for diff in diffs):
        return diffs + _beyond_names(pair, ways)
    return [_without(diff, old.skipped | new.skipped) for diff in diffs]


def _beyond_names(pair: VersionPair, ways: list[Visit]) -> list[BodyDiff]:
    """Compare again with every method of the classes that are reached, and every build that may be loaded.

    Code that is not read can call a method that nothing here names, so only this proves a use identical.
    """
    has_bundler = any(one.name in BUNDLERS for one in pair.request.project.dependencies)
    old, new = _graphs(pair, pair.old.effort.graph_bytes * BUILDS)
    entries = _entries(ways, old, new, lambda root: has_bundler or root.mode == "bundled")
    return _with_every_member(old, new, entries)


def _with_every_member(old: Graph, new: Graph, entries: Entries) -> list[BodyDiff]:
    """Return diffs that name no changed definition, as the repo is not known to reach any."""
    diffs = compare_bodies(old, new, _roots(entries), {EVERY_MEMBER}, verdict_only=True)
    for diff in (one for one in diffs if one.status == "changed"):
        diff.reason = f"`{diff.changed[0].name}` differs, which may be reached without being named"
        diff.status, diff.changed = "unread", []
    return diffs


def _without(diff: BodyDiff, skipped: set[str]) -> BodyDiff:
    """Return the diff less the definitions that seem changed only because one version's was not read."""
    diff.changed = [one for one in diff.changed if one.name not in skipped]
    if diff.status == "changed" and not diff.changed:
        diff.status, diff.reason = "unread", TOO_LARGE
    return diff


def _api(visit: Visit) -> Visit:
    """Return the last step on the way to a visit that is reached from the import by names alone."""
    while not visit.is_api and visit.parent:
        visit = visit.parent
    return visit


def _is_whole(visit: Visit) -> bool:
    """Return whether any member of a value may be used: an instance leads to them, and React reads some."""
    return visit.reference.escapes or any(
        one.step == "new" or one.rendered for one in visit.reference.children
    )


def _is_named_in(graph: CallGraph, path: str | None, name: str) -> Key:
    """Return whether a file shows an export to Node, which finds those of CommonJS by their spelling."""
    code, spelt = graph.archive.read(path) if path else b"", re.escape(name.encode())
    forms = rb"""(?m)(?:^|[;}])export\b|exports(?:\.%b\b|(?:, ?|\[)["']%b["']| ?= ?\{[^:(]*\b%b\b)""" % (
        spelt,
        spelt,
        spelt,
    )
    return fact("shown", str(bool(re.search(forms, code))))


def _way_in(visit: Visit) -> Hashable:
    """Return all that a visit's entries depend on. A large repo has thousands of uses, and few ways."""
    root = visit.root.reference
    return visit.first, _is_whole(_api(visit)), "located" in root.fates, root.is_read


def _entries(
    ways: list[Visit], old: CallGraph, new: CallGraph, is_bundled: Callable[[Reference], bool]
) -> Entries:
    entries: Entries = defaultdict(dict)
    for visit in ways:
        for name, keys in _entries_of(visit, old, new, is_bundled(visit.root.reference)):
            entries[name][keys] = None
    return entries


def _entries_of(
    visit: Visit, old: CallGraph, new: CallGraph, is_bundled: bool
) -> Iterator[tuple[str, tuple[Key | None, Key | None]]]:
    """Yield the function that the model found, then the export that the use came from, in each build."""
    root, api = visit.root, _api(visit)
    called = visit.parent if visit.is_call and visit.parent else visit
    if not called.is_api:
        was, now = _function(old, called.before.value), _function(new, called.after.value)
        yield from [(visit.name, (was, now))] if was and now else []
    subpath, mode = split(root.reference.name)[1], root.reference.mode
    is_located = "located" in root.reference.fates
    own = old.layout.entry(subpath, mode), new.layout.entry(subpath, mode)
    were, are = (graph.layout.builds(subpath) if is_bundled else {} for graph in (old, new))
    others = ((were.get(kind, own[0]), are.get(kind, own[1])) for kind in sorted(were | are))
    for paths in dict.fromkeys([own, *others]):
        before, after = (
            (
                FILES if is_located or not path else Key("import", path),
                FILES
                if is_located or not path
                else graph.linker.export(path, api.members, mode, _is_whole(api)),
            )
            for graph, path in zip((old, new), paths, strict=True)
        )
        yield ON_IMPORT, (before[0], after[0])
        if mode == "native" and api.members[:1] not in ((), ("default",)):
            yield (
                ON_IMPORT,
                (_is_named_in(old, paths[0], api.members[0]), _is_named_in(new, paths[1], api.members[0])),
            )
        is_only_loaded = visit is root and not root.reference.is_read
        yield visit.name, (NOTHING, NOTHING) if is_only_loaded else (before[1], after[1])


def _function(graph: CallGraph, value: Value) -> Key | None:
    where = definition_of(value)
    is_own = where and where.place.startswith(f"{graph.archive.label}:")
    return (
        graph.linker.function_at(where.unit.source.path, where.node.start_byte) if where and is_own else None
    )


def hands_on(visit: Visit) -> bool:
    """Return whether code that is not the repo's, or a computed name, can get at the value's methods."""
    is_plain = all(kind_of(one) in _PLAIN for one in options(visit.before.value))
    return not is_plain and bool(
        visit.reference.is_stored or visit.reference.fates & {"passed", "indexed", "used"}
    )


def _types(
    pair: VersionPair, checked: list[Visit], words: Container[str], in_doubt: set[str]
) -> list[BodyDiff]:
    """Return diffs of the declarations behind the uses that are not in doubt already."""
    old, new = pair.old.own_typings, pair.new.own_typings
    left = [
        visit for visit in checked if visit.name not in in_doubt and (visit.parent or visit.reference.is_read)
    ]
    if not checked or not (old.exist or new.exist) or (ON_IMPORT in in_doubt and not left):
        return []
    is_all_checked = any(one.index.checks_libraries(one.reference.path) for one in checked)
    graphs = TypeGraph(old, pair.name, is_all_checked), TypeGraph(new, pair.name, is_all_checked)
    (ambient,) = compare_bodies(*graphs, {ON_IMPORT: Roots((AMBIENT,), (AMBIENT,))})
    if ambient.status != "identical":
        return [replace(ambient, use=name) for name in {ON_IMPORT, *(visit.name for visit in left)}]
    entries: Entries = defaultdict(dict)
    for visit in left:
        was, now = (_type_keys(_first_named(visit), model) for model in (pair.old, pair.new))
        entries[visit.name].update(dict.fromkeys(zip_longest(was, now)))
    diffs = compare_bodies(*graphs, _roots(entries), words, pair.request.verdict_only)
    # Types are matched by their structure, so a member counts even if nothing names it.
    is_same = not in_doubt and all(diff.status == "identical" for diff in diffs)
    return diffs + (_with_every_member(*graphs, entries) if is_same else [])


def _first_named(visit: Visit) -> Visit:
    """Return the step that takes the first name from the module, or the import if none does."""
    while visit.parent and visit.parent.parent:
        visit = visit.parent
    is_assigned = any(isinstance(one, Space) and one.assigned for one in visit.root.shape(visit.pair.old))
    return visit if visit.reference.step == "member" and not is_assigned else visit.root


def _type_keys(visit: Visit, model: PackageModel) -> list[TypeKey]:
    """Return what declares a name. If that is not found, its whole module stands for it."""
    if not model.own_typings.exist:
        return []
    modules = [one for one in visit.root.shape(model) if one]
    listed = (one.exported.get(visit.reference.name) for one in modules if isinstance(one, Space))
    is_type_only = any(
        one and (child(one, "type") or child(one.parent and one.parent.parent, "type")) for one in listed
    )
    found = [one for one in visit.shape(model) if one] or modules
    return [*found, TYPE_ONLY if is_type_only else VALUE_TOO] if found else []


def _roots(entries: Entries) -> dict[str, Roots]:
    return {
        name: Roots(tuple(old for old, _ in pairs), tuple(new for _, new in pairs))
        for name, pairs in entries.items()
    }
