"""Rules on whether each name that the repo takes is still there, and is still what it was."""

from depbump.records.analysis import Observation
from depbump.records.findings import Site

from ....common.syntax import text
from ..model.declarations import Part, Shape
from ..model.package import callable_of
from ..model.values import Foreign, Object, Value, is_nullish, kind_of, options
from ..resolution import is_builtin
from ..source import parameters
from . import loading
from .visit import Visit, definition_of, function_of

MOST_REMOVED, FEW = 10, 3
LISTING_RESERVE = 3000
"""How much the model may load only to list what a module exports."""
EVERYWHERE = frozenset(
    "length name message code then catch finally toString valueOf map filter forEach push slice concat join"
    " split replace trim indexOf includes keys values entries get set has delete size data value type default"
    " on once emit end write pipe call apply bind prototype constructor hasOwnProperty stack"
    " off addListener removeListener read pause resume unpipe destroy close match test exec search substring"
    " substr startsWith endsWith toLowerCase toUpperCase find some every reduce sort pop shift add".split()
)
"""Members of the language's and the runtime's own values."""
DEFINED = (
    r"""(?<![\w$.]){}['"]?\s*[:,]|(?<![\w$.])(?<!function ){} ?\([^()]*\)\s*\{|\.{}\s*=[^=]|function {}\("""
)
_ASSIGNED = r"\w\.{}\s*=[^=]"
_AS_MEMBER = r"""\.{}(?![\w$])|['"]{}['"]|(?<![\w$]){}\s*:|[{,] ?{} ?[,}]|^\s*{},?$|as {}\b|""" + (
    r"(?<![\w$.])(?<!function ){} ?\([^()]*\)\s*\{|export [\w ]*{}\b"
)
"""Any way in which code can give an object the member, or take it from one."""
_OF_ALL_OBJECTS = "constructor", "default", "hasOwnProperty", "prototype", "toString", "valueOf"
_SET_LATER = r"(?:this|self|that|me|_this\d*)\.{}\s*=[^=]"


def presence(visit: Visit) -> tuple[bool | None, bool | None]:
    """Return whether the old and the new version have the member. None stands for undecided."""
    assert visit.parent
    old, new, name = visit.pair.old, visit.pair.new, visit.reference.name
    if _is_added_by_repo(visit):
        return False, None
    before, after = visit.parent.before.value, visit.parent.after.value
    was, now = old.has(before, name), new.has(after, name)
    if now or was is False:
        return was, now
    if now is False and _may_be_set_later(visit, after):
        now = None
    elif now is None and was and _is_nowhere(visit, after):
        now = False
    if was is None and now is False and (visit.is_api or (_is_instance(after) and visit.is_called)):
        was = old.mentions(name) or visit.is_called or None  # the repo works today
    return (was, now) if was and now is False else _by_declarations(visit, was, now)


def _is_added_by_repo(visit: Visit) -> bool:
    """Return whether the repo supplies the member itself. Setting one of the package's options is a use."""
    if "written" in visit.reference.fates:
        return visit.before.kind == "function"
    maker = visit.parent
    while maker and visit.reference.name not in maker.reference.keywords:
        maker = maker.parent
    if maker and not visit.pair.old.mentions(visit.reference.name):
        return True  # it is named after a key that the repo passed
    added = visit.pair.added.get(visit.reference.name, ())
    return visit.name in added if visit.is_api else bool(added)


def removed_exports(imports: list[Visit]) -> list[str]:
    """Return a few public names that the imported modules have lost."""
    return sorted(
        {
            f"{visit.name}.{name}"
            for visit in dict.fromkeys(one.first for one in imports)
            if visit.after.path
            for name in visit.pair.old.keys(visit.before.value, reserve=LISTING_RESERVE)
            if name[:1].isalpha() and not name.startswith(("unstable", "experimental", "default"))
            if visit.pair.new.has(visit.after.value, name) is False and not _is_in_another_build(visit, name)
        }
    )[:MOST_REMOVED]


def vanished(visit: Visit) -> Observation | None:
    """Return that a member which the model could not decide is in the old version, and not in the new."""
    pair, name = visit.pair, visit.reference.name
    if pair.compatible or "written" in visit.reference.fates:
        return None
    if not visit.checked and _is_undeclared(visit):
        summary = f"The types no longer declare `{visit.name}`"
        return visit.observe("name-undeclared", "likely", summary, sites=visit.all_sites)
    if name in EVERYWHERE or len(name) < 3 or not (visit.is_api or visit.is_called) or _may_have_moved(visit):
        return None
    is_nowhere = len(name) > 3 and not pair.new.mentions(name) and pair.old.mentions(name, DEFINED)
    if is_nowhere or (not pair.new.mentions(name, _AS_MEMBER) and pair.old.mentions(name, _ASSIGNED)):
        summary = f"{pair.name} no longer defines `{name}`"
        return visit.observe("name-nowhere", "likely", summary, subject=f"{pair.name}.{name}")
    return None


def _is_undeclared(visit: Visit) -> bool:
    """Return whether the new version's own types surely lack a member that was public."""
    old, new = visit.pair.old, visit.pair.new
    if not new.own_typings.exist or visit.shape(new) or visit.reference.name in _OF_ALL_OBJECTS:
        return False
    if old.typings:
        return is_named(visit.shape(old))
    is_public = visit.is_api and visit.is_called and not visit.reference.name.startswith("_")
    return is_public and old.mentions(visit.reference.name, DEFINED)


def is_named(shape: Shape) -> bool:
    """Return whether something declares it by its name, and not only as any key."""
    return any(one and not (isinstance(one, Part) and one.node.type == "index_signature") for one in shape)


def _may_have_moved(visit: Visit) -> bool:
    """Return whether it may be in a package that was not opened, or in one that was split off."""
    old, new = visit.pair.old, visit.pair.new
    added = new.layout.requirements().keys() - old.layout.requirements().keys()
    is_foreign = any(isinstance(one, Foreign) for one in options(visit.after.owner))
    return is_foreign or None in new.others.values() or any(visit.pair.name in name for name in added)


def _may_be_set_later(visit: Visit, owner: Value) -> bool:
    """Return whether code that the model did not go through may set the member."""
    new, name = visit.pair.new, visit.reference.name
    if _is_instance(owner):
        return new.mentions(name, _SET_LATER)
    if visit.is_api:
        is_built = kind_of(owner) == "function" and new.mentions(name, _SET_LATER)
        return is_built or _is_in_another_build(visit.root, name)
    return kind_of(owner) in ("object", "function") and new.mentions(name, DEFINED)


def _is_in_another_build(root: Visit, name: str) -> bool:
    """Return whether the entry picks a build by the environment, and one of the builds exports the name."""
    new, entry = root.pair.new, root.after.path
    picks = entry is not None and b"process.env" in new.archive.read(entry)[:2000]
    return picks and new.mentions(name, r"\bexports\.{}\s*=[^=]")


def _by_declarations(visit: Visit, was: bool | None, now: bool | None) -> tuple[bool | None, bool | None]:
    """Decide by the types what the model could not. A name is gone only if the code lacks it too."""
    old, new, name = visit.pair.old, visit.pair.new, visit.reference.name
    if not (visit.checked or new.own_typings.exist):
        return was, now
    after = visit.shape(new)
    if now is None and any(after):
        return was, True
    was = was or (any(visit.shape(old)) and old.mentions(name)) or None
    return was, False if now is None and was and not after and not new.mentions(name) else now


def _is_instance(value: Value) -> bool:
    return all(
        isinstance(one, Object) and isinstance(one.proto, Object)
        for one in options(value)
        if not is_nullish(one)
    )


def _is_nowhere(visit: Visit, after: Value) -> bool:
    """Return whether no code that could define the name holds it, though the model left it open."""
    new = visit.pair.new
    if not all(isinstance(one, Object) or is_nullish(one) for one in options(after)):
        return visit.is_api and bool(new.modules.skipped) and not new.mentions(visit.reference.name)
    takes_any_name = any(isinstance(holder, Object) and holder.computed for holder in new.lineage(after))
    if takes_any_name or new.mentions(visit.reference.name):
        return False
    return all(
        isinstance(one, Object) or (isinstance(one, Foreign) and one.specifier == "events")
        for one in new.lineage(after)
    )


def removed(visit: Visit) -> Observation:
    """Observe a member that is gone, by its cause where that is the module's shape."""
    assert visit.parent
    reference, owner = visit.reference, visit.parent
    moved_under_default = _is_under_default(visit)
    if (
        moved_under_default
        and owner.name == visit.root.name
        and not reference.declared
        and not visit.is_guarded
    ):
        return now_wrapped(owner)
    if reference.name == "default":
        return _default_removed(visit)
    if "written" in reference.fates:
        return visit.observe(
            "member-removed", "likely", f"`{visit.name}` is gone, so setting it does nothing"
        )
    is_top = owner.is_api and owner.name == visit.root.name and not _is_instance(owner.before.value)
    summary = f"`{visit.name}` is gone in {visit.pair.request.target}"
    observed = visit.observe(
        "name-removed" if is_top else "member-removed", "proven", summary, sites=visit.all_sites
    )
    if where := definition_of(visit.before.value):
        observed.source += f" (it was at {where.place})"
    if moved_under_default:
        observed.fix = "It is now a member of the default export."
    else:
        observed.fix = visit.deprecation(0) or ""
    return observed


def _is_under_default(visit: Visit) -> bool:
    new, owner = visit.pair.new, visit.after.owner
    return visit.is_api and bool(new.has(new.member(owner, "default"), visit.reference.name))


def now_wrapped(module: Visit) -> Observation:
    """Return that a module's members moved under `default`: at the import, and at its uses if few."""
    if loading.turned_esm(module):
        return no_longer_itself(module, [])
    failing = [one.reference.site for one in module.children if one.reference.step == "member"]
    sites = sorted({module.reference.site, *(failing if module.pair.imports * len(failing) <= FEW else ())})
    summary = f"What `{module.name}` exported is now under its `default` export"
    return module.observe("now-under-default", "proven", summary, sites=sites)


def _default_removed(visit: Visit) -> Observation:
    root = visit.root.reference
    summary, sites = f"`{root.name}` no longer has a default export", sorted({root.site, *visit.all_sites})
    return visit.observe("default-removed", "proven", summary, subject=f"{visit.name}.default", sites=sites)


def not_callable(visit: Visit) -> Observation | None:
    assert visit.parent
    before, after = callable_of(visit.parent.before.value), callable_of(visit.parent.after.value)
    kinds = {kind_of(one) for one in options(after)}
    was = any(kind_of(one) == "function" for one in options(before)) or (
        visit.parent.is_api and not kind_of(before)
    )
    if not was or kinds & {"", "function", "undefined"}:
        return None
    if visit.name != visit.root.name or not visit.parent.is_api:
        return visit.observe("not-callable", "proven", f"`{visit.name}` is no longer a function")
    return None if visit.is_guarded else no_longer_itself(visit.parent, [visit.reference.site])


def no_longer_itself(module: Visit, sites: list[Site]) -> Observation:
    """Observe a module that was a function, or its default export, and is now a set of names."""
    if loading.turned_esm(module):
        return loading.now_esm(module, "so `require` gives a namespace in place of what it exported")
    summary = f"`{module.name}` can no longer be called itself"
    return module.observe(
        "module-not-callable", "proven", summary, sites=sorted({module.root.reference.site, *sites})
    )


def overridden(visit: Visit) -> Observation | None:
    """Observe a method of the repo's subclass that no longer matches the one that it overrides."""
    was, now = presence(visit)
    if was and now is False:
        return visit.observe(
            "override-changed", "likely", f"`{visit.name}` is gone, so nothing calls this override"
        )
    old, new = function_of(visit.before.value), function_of(visit.after.value)
    if not old or not new or not old.node or not new.node:
        return None
    before, after = (
        [text(one).partition("=")[0].strip() for one in parameters(node)] for node in (old.node, new.node)
    )
    taken = len(visit.reference.arguments)
    moved = any(
        name in after and after.index(name) != at and len(name) > 2 for at, name in enumerate(before[:taken])
    )
    if moved or len(after) < min(len(before), taken):
        summary = f"`{visit.name}` now takes ({', '.join(after)}), where it took ({', '.join(before)})"
        return visit.observe("override-changed", "likely", summary)
    if text(old.node).startswith("async") and not text(new.node).startswith("async"):
        return visit.observe("override-changed", "likely", f"`{visit.name}` is no longer async")
    return None


def now_read_only(visit: Visit) -> Observation | None:
    old, new, name = visit.pair.old, visit.pair.new, visit.reference.name
    if new.is_read_only(visit.after.owner, name) and not old.is_read_only(visit.before.owner, name):
        return visit.observe("now-read-only", "proven", f"`{visit.name}` is now read-only")
    return None


def read_throws(visit: Visit) -> Observation | None:
    if not (thrown := visit.after.thrown) or visit.before.thrown:
        return None
    facts = {"source": thrown.where.place, "quote": thrown.message}
    return visit.observe("read-throws", "proven", f"Reading `{visit.name}` now throws", **facts)


def deprecated(visit: Visit) -> Observation | None:
    """Observe a new deprecation. An old one of Node's counts too, if it gives advice."""
    if (advice := visit.deprecation(1)) is None:
        return None
    if visit.deprecation(0) is not None and not (is_builtin(visit.root.reference.name) and "`" in advice):
        return None
    return visit.observe(
        "deprecated", "hint", f"`{visit.name}` is deprecated in {visit.pair.request.target}", quote=advice
    )
