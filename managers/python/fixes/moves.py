"""Finds the module that now holds a name, or a whole module's new place."""

import keyword
import re
import sys
from collections.abc import Collection, Iterator

from ...analysis.replacements import Replacement
from ..code.model.calls import by_position
from ..code.model.definitions import Class, Definition, Function, Module
from ..code.model.evaluator import Evaluator
from ..code.model.package import MOST_SEARCHED, PackageModel
from ..code.model.parsing import words_of
from ..code.model.terms import UNKNOWN, Constant, literal
from ..code.model.values import Foreign, Lookup, definition_of
from ..code.model.version_pair import VersionPair
from .destinations import is_private, is_shim

LEAST_COMMON = 0.3
"""The share of its words that a function keeps when it moves."""
_VENDORED = re.compile(r".*\._?(?:vendor\w*|externals?|packages|third_?party|extern|deps)\.(.+)")
_NOT_OFFERED = re.compile(r"\.(tests?|conftest|setup|compat\w*|deprecated|legacy|v\d)(\.|$)")


def other_homes(pair: VersionPair, version: Evaluator, old: Module, name: str) -> Iterator[Replacement]:
    """Yield the public modules that offered the same definition in a version, and still offer the name."""
    definition = definition_of(version.member(old, name).values[0])
    roots = [each for each in version.roots if _is_near(pair, old.name, each)]
    for home in (*roots, definition.module.name) if definition else ():
        kept = _offered(pair.new, home, name) if home != old.name else None
        if kept and _offered(version, home, name) is definition:
            is_incidental = home not in version.roots and _offered(pair.new, kept.module.name, name)
            yield Replacement("name", name, f"{kept.module.name if is_incidental else home}.{name}", "moved")


def _is_near(pair: VersionPair, old: str, home: str) -> bool:
    """Return whether a module is in the same top-level package as the old one, or that package is gone."""
    root = old.partition(".")[0]
    return home.partition(".")[0] == root or not pair.new.package.has(root)


def _offered(version: Evaluator, home: str, name: str) -> Definition | None:
    found = version.member(version.package.module(home), name)
    return definition_of(found.values[0]) if found.present and not is_private(home) else None


def namesakes(pair: VersionPair, old: Module, name: str) -> Iterator[Replacement]:
    """Yield the public modules that offer something of the same name and shape. One alone is exact."""
    was, homes = pair.old.member(old, name), dict[object, tuple[str, Lookup]]()
    if not (was.present or re.search(rf"""["']{name}["']""", old.text)):
        return  # nothing says what it was
    near = old.name if old.published else next(filter(pair.old.owns, old.stars), "")
    for home in (each for each in _offering(pair.new.package, near, name) if _is_near(pair, near, each)):
        now = pair.new.member(pair.new.package.module(home), name)
        is_meant = definition_of(now.values[0]) or (now.module and name in now.module.assignments)
        if is_meant and not (now.warning or is_shim(now.module)) and _holds(pair, old, home, name):
            homes.setdefault(definition_of(now.values[0]) or now.values[0], (home, now))
    for value, (home, now) in homes.items():
        written = {
            "".join(each.module.assignments.get(name, "").split()) for each in (was, now) if each.module
        }
        is_other_value = not definition_of(value) and len(written - {""}) > 1
        is_exact = len(homes) == 1 and not (is_other_value or _is_unrelated(was.values[0], value))
        yield Replacement("name", name, f"{home}.{name}", "moved", is_exact)


def _is_unrelated(old: object, new: object) -> bool:
    """Return whether two functions of one name differ in a default, or have hardly a word in common.

    Of two classes, whether they derive from different built-ins, as errors may.
    """
    if isinstance(old, Class) and isinstance(new, Class):
        built_in = [{base.data for base in of.bases if base.op == "global"} - {"object"} for of in (old, new)]
        return all(built_in) and built_in[0] != built_in[1]
    if (
        not (isinstance(old, Function) and isinstance(new, Function))
        or old.module.is_stub
        or new.module.is_stub
    ):
        return False
    was, now = (
        {one.name: literal(one.default or UNKNOWN) for one in of.body.parameters} for of in (old, new)
    )
    if any(was[name] != now[name] and ... not in (was[name], now[name]) for name in was.keys() & now):
        return True
    before, after = (set(words_of(each.text)) - {*keyword.kwlist, each.name} for each in (old, new))
    return len(before & after) < LEAST_COMMON * min(len(before), len(after))


def _offering(package: PackageModel, near: str, name: str) -> list[str]:
    """Return the public modules that define or list a name, the shortest first."""
    parts = near.split(".")
    above = {".".join(parts[:end]) for end in range(1, len(parts) + 1)}
    public = {each for each in package.sources if not (is_private(each) or _NOT_OFFERED.search(each))} - {
        near
    }
    beside = {each for each in public if each in above or each.rpartition(".")[0] in above}
    fronts = {each for each in beside if "__init__" in package.sources[each]}
    within = {each for each in public if each.startswith(f"{near}.")}
    sizes = {each: (package.checksum(each) or (0,))[0] for each in public}
    tiers = public, beside | within, beside, fronts  # the largest that is worth reading
    searched = next((each for each in tiers if sum(map(sizes.__getitem__, each)) <= MOST_SEARCHED), ())
    word = re.escape(name)
    defines = re.compile(
        rf"""(?m)^(?:(?:class|def|async def) {word}\b|{word}(?::[^=\n]+)? = )|["']{word}["']"""
    )
    found = [
        module
        for module, text in package.texts(searched).items()
        if ("__init__" in package.sources[module] and (name in text or " import *" in text))
        or (name in text and defines.search(text))
    ]
    return sorted(found, key=lambda each: (each.count("."), each))


def _is_like(was: Lookup, now: Lookup) -> bool:
    old, new = was.values[0], now.values[0]
    if isinstance(new, Module | Foreign) or isinstance(old, Foreign):
        return False
    if isinstance(old, Function) and isinstance(new, Function):
        before, after = (by_position(each.body.parameters)[:1] for each in (old, new))
        return before == after or not before or len(old.body.parameters) == len(new.body.parameters)
    if isinstance(old, Class) and isinstance(new, Class):
        members = [{name for name in each.scope.names if name[0] != "_"} for each in (old, new)]
        return not all(members) or bool(members[0] & members[1])
    if isinstance(old, Constant) and isinstance(new, Constant):
        return old == new
    return not (isinstance(old, Function | Class) and isinstance(new, Function | Class | Constant))


def module_homes(pair: VersionPair, old: Module, used: Collection[str]) -> Iterator[Replacement]:
    """Yield the modules that can stand in for one. `used` are the names that the repo takes from it."""
    after, last = pair.new.package, old.name.rpartition(".")[2].strip("_")
    defined = {each.name for each in old.body.definitions if not each.name.startswith("_")}
    alike = [name for name in sorted(after.names) if name.rpartition(".")[2] == last and not is_private(name)]
    for names, wanted in ([each for each in alike if not pair.old.package.has(each)], defined), (alike, used):
        homes = [
            home for home in names[:4] if wanted and all(_holds(pair, old, home, each) for each in wanted)
        ]
        yield from (Replacement("name", old.name, home, "moved", len(homes) == 1) for home in homes)
    if not defined and len(old.stars) == 1 and not is_private(old.stars[0]):
        yield Replacement("name", old.name, old.stars[0], "alias")


def _holds(pair: VersionPair, old: Module, home: str, name: str) -> bool:
    """Return whether a module now has something like the name, and had nothing else by it before."""
    earlier, now = (each.member(each.package.module(home), name) for each in (pair.old, pair.new))
    was = pair.old.member(old, name)
    first, second = (definition_of(each.values[0]) for each in (was, earlier))
    return now.present and _is_like(was, now) and not (first and second and first is not second)


def unvendored(pair: VersionPair, module: Module) -> str:
    """Return the name of another package's module of which this one was a copy, or nothing.

    A module that only integrates another package is named after it too, but has no version of its own.
    """
    if match := _VENDORED.fullmatch(module.name):
        return match[1]
    last = module.name.rpartition(".")[2]
    is_installed = last in pair.provided - sys.stdlib_module_names and not pair.new.owns(last)
    return last if is_installed and "__version__" in module.scope.names else ""
