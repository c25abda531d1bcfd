"""Finds the uses that a compatible version number promises nothing about, or on which it is not kept."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from depbump.records.analysis import Analysis, Gap
from depbump.records.findings import Site

from ..model.definitions import Class
from ..model.evaluator import Evaluator
from ..model.values import Instance, builtin_type, is_published
from ..model.version_pair import VersionPair
from ..usage.scan import UsageScan

_OPERATOR = re.compile(
    r"__(a?iter|a?next|len|contains|call|await|[gs]etitem|delitem|[lg][te]|int|float|index|fspath|bool"
    r"|r?(add|sub|mul|truediv|floordiv|mod|pow|matmul|and|or|xor|[lr]shift)|neg|invert)__"
)
NEAR = range(-12, 4)
"""Where the lines lie that an `except` or a `with` is likely to bear on."""
_ERROR_MODULES = "", ".exceptions", ".errors", ".error", ".exc"


def unpromised(found: Analysis, scan: UsageScan) -> Iterator[Gap]:
    """Yield a gap where the repo overrides, or privately uses, code that has itself changed.

    Makers rework when a method is called and what a private name does without calling that a break.
    """
    own = ((body.use, each.name) for body in found.bodies for each in body.changed if each.depth == 0)
    changed = {use for use, name in own if use.rpartition(".")[2] == name.rpartition(".")[2]}
    doubts: dict[str, set[Site]] = defaultdict(set)
    for use in (use for use in found.uses if use.name in changed):
        if use.kind == "override" and not use.name.endswith("__"):
            doubts[f"The repo overrides `{use.name}`, which has changed"].add(use.site)
        elif use.kind in ("call", "subclass") and re.search(r"(^|\.)_(?!_)", use.name):
            doubts[f"`{use.name}` is private, and has changed"].add(use.site)
    evaluator, is_same = scan.evaluator, all(body.status == "identical" for body in found.bodies)
    for of in (of for part in scan.parts.values() for of in part.classes if of.methods and not is_same):
        makers = (evaluator.evaluate(base.parts[0])[0] for base in of.bases if base.op == "call")
        if any(map(is_published, makers)) and not evaluator.extends_package(of):
            doubts[
                f"The package picks the base of `{of.name}` as it runs, so its overrides were not checked"
            ].update(Site(of.module.path, each.line) for each in of.methods)
    return (Gap("use", text, tuple(sorted(sites))) for text, sites in sorted(doubts.items()))


def lost_abilities(
    found: Analysis, pair: VersionPair, scan: UsageScan, handled: Collection[Class]
) -> Iterator[Gap]:
    """Yield a gap where a class has lost something that the repo may rely on, in a way that no line shows."""
    spelled = scan.tree.attributes() - {each.subject.rpartition(".")[2] for each in found.observations}
    lost_bases: dict[str, Class] = {}
    for of in dict.fromkeys([*handled, *_errors(pair)]):
        twin = pair.counterpart(of, pair.new)
        if isinstance(twin, Class):
            lost_bases = (
                dict.fromkeys(_base_names(pair.old, of) - _base_names(pair.new, twin), of) | lost_bases
            )
        if twin and of in handled and (loss := _loss(pair, of, twin, spelled)):
            own = [use for use in found.uses if of.name in use.name.split(".") and use.kind != "import"]
            sites = tuple(sorted({use.site for use in own or found.uses}))
            yield Gap("use", f"`{of.qualified}` {loss}, which the repo may rely on", sites)
    for name, of in sorted(lost_bases.items()):
        if sites := _tested_near(name, found, scan):
            yield Gap(
                "use", f"`{of.qualified}` no longer derives from `{name}`, which the repo tests for", sites
            )


def _loss(pair: VersionPair, of: Class, twin: object, spelled: set[str]) -> str:
    if not isinstance(twin, Class):
        return "is no longer a class"
    for name in sorted(_own_names(pair.old, of) - _own_names(pair.new, twin)):
        is_public = name in spelled and name[0] != "_"
        is_lost = _OPERATOR.fullmatch(name) or (
            is_public and not pair.new.member(Instance(twin), name).present
        )
        if is_lost and not pair.new.doubts(Instance(twin)):
            return f"has lost `{name}`"
    return ""


def _own_names(evaluator: Evaluator, of: Class) -> set[str]:
    return {name for each in evaluator.classes(of) for name in each.scope.names}


def _errors(pair: VersionPair) -> Iterator[Class]:
    """Yield the exception classes, which code can catch by a base without naming them."""
    old, new = pair.old.package, pair.new.package
    for name in (root + each for root in pair.old.roots[:5] for each in _ERROR_MODULES):
        if name in old.sources and old.differs(name, new) and (module := old.module(name)):
            classes = (each for each in module.body.definitions if isinstance(each, Class))
            yield from (
                each
                for each in classes
                if each.name.endswith(("Error", "Exception")) or name not in old.roots
            )


def _base_names(evaluator: Evaluator, of: Class) -> set[str]:
    names = {getattr(each, "name", "").rpartition(".")[2] for each in evaluator.lineage(of)[1:]}
    built_in = (base for name in names for base in getattr(builtin_type(name), "__mro__", ()))
    return names.union(base.__name__ for base in built_in) - {"", "object", "Exception", "BaseException"}


def _tested_near(name: str, found: Analysis, scan: UsageScan) -> tuple[Site, ...]:
    """Return the calls near a line that catches the class, or that asks `isinstance` about it."""
    pattern = re.compile(rf"(except|isinstance\(|raises\(|suppress\().*\b{re.escape(name)}\b")
    near = {
        Site(part.module.path, number + step)
        for part in scan.parts.values()
        if pattern.search(part.module.text)
        for number, line in enumerate(part.module.text.split("\n"), 1)
        if pattern.search(line)
        for step in NEAR
    }
    return tuple(sorted(near.intersection(use.site for use in found.uses if use.kind == "call")))
