"""Picks what to read of a dependent's code, which can be many megabytes."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from ..model.call_trace import follow
from ..model.calls import Target, by_keyword, by_position, missing, overflows, parameters, passed, targets
from ..model.definitions import Event, Module
from ..model.evaluator import Evaluator
from ..model.source_tree import SourceTree
from ..model.terms import Term, attribute, term
from ..model.values import Method, builtin_type, class_of, is_published, kind_of
from ..model.version_pair import VersionPair

BUDGET = 300_000
"""Characters that are read in full, beside the files that spell a name which is gone."""


def within_budget(tree: SourceTree, paths: list[str]) -> tuple[list[str], list[str]]:
    """Return the smallest files, which are read in any case, and the rest."""
    texts = tree.texts()
    ordered = sorted(paths, key=lambda path: len(texts[path]))
    count = bisect_right(list(accumulate(len(texts[path]) for path in ordered)), BUDGET)
    return sorted(ordered[:count]), sorted(ordered[count:])


def spells_lost_name(pair: VersionPair, text: str) -> bool:
    return any(_is_lost(pair, name) for name in _spelled(text, pair.old.roots))


def is_sound(evaluator: Evaluator, event: Event) -> bool:
    """Return whether the new version alone rules out a break. That spares reading the old one."""
    if event.kind == "call":
        return all(_fits(evaluator, event, each) for each in targets(evaluator, event.target))
    if event.kind not in ("from", "read"):
        return False
    return all(_offers(evaluator, owner, event) for owner in evaluator.evaluate(event.target))


def _offers(evaluator: Evaluator, owner: object, event: Event) -> bool:
    if isinstance(owner, Module):
        return evaluator.binds(owner, event.name) and not evaluator.package.has(f"{owner.name}.{event.name}")
    if not class_of(owner):
        return not kind_of(owner) or hasattr(builtin_type(kind_of(owner)), event.name)
    found = evaluator.member(owner, event.name)
    if not found.published:
        return found.present
    is_method = isinstance(found.values[0], Method)
    return is_method == (event.note == "called") and (is_method or is_published(owner))


def _fits(evaluator: Evaluator, event: Event, target: Target) -> bool:
    if not (event.arguments and target.definition.module.published):
        return True
    given, listed = passed(evaluator, event.arguments), parameters(evaluator, target)
    free = set(by_keyword(listed)) - set(by_position(listed)[: len(given.positional)])
    if missing(listed, given) or overflows(listed, given) or not given.keywords.keys() <= free:
        return False
    if getattr(target.definition, "is_async", False) and event.note != "awaited":
        return False
    return "raise" not in target.definition.text or not any(
        each.certain for each in follow(evaluator, target, given, 1).raises
    )


def _spelled(text: str, roots: list[str]) -> Iterator[Term]:
    """Yield the package's names in a text's imports, and the attributes that are read from those."""
    for root in map(re.escape, roots):
        bound: dict[str, Term] = {}
        for name, alias in re.findall(rf"import ({root}[\w.]*+)(?: as (\w+))?", text):
            bound[alias or name] = term("module", name)
        for name, listed in re.findall(rf"from ({root}[\w.]*+) import (\([^()]*+|[^\n]*+)", text):
            for member, alias in re.findall(r"(\w+)(?: as (\w+))?", listed):
                bound[alias or member] = attribute(term("module", name), member)
                yield term("module", name)
        for alias, owner in bound.items():
            yield owner
            yield from (attribute(owner, name) for name in sorted(set(re.findall(rf"{alias}\.(\w+)", text))))


def _is_lost(pair: VersionPair, name: Term) -> bool:
    if name.op == "module":
        return pair.old.package.has(name.data) and not pair.new.package.has(name.data)
    owner = pair.new.evaluate(name.parts[0])[0]
    if isinstance(owner, Module) and pair.new.binds(owner, name.data):
        return False
    return bool(pair.old.resolves(name)) and not pair.new.member(owner, name.data).present
