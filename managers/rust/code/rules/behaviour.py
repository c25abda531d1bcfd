"""Finds the changes that still compile and can be named: another value, or a certain panic."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from depbump.api.analysis import AnalysisRequest

from ....analysis.observations import states_own_version
from ....analysis.panics import certain_panic
from ....common.syntax import child, text
from ..model.items import Item
from ..model.tokens import tokens_of
from .kinds import Change


def changes(before: Item, after: Item, request: AnalysisRequest, compatible: bool) -> Iterator[Change]:
    """Yield what became of a function or a constant that both releases have."""
    old, new = child(before.node, "value"), child(after.node, "value")
    if before.kind == "constant" and all(one and one.type.endswith("_literal") for one in (old, new)):
        if _number(old) != _number(new) and not states_own_version(request, text(old), text(new)):
            predicate = f"is `{text(new)[:80]}`, not `{text(old)[:80]}`"
            yield Change("value-changed", "hint" if compatible else "likely", predicate)
    elif before.kind == "function" and _always_panics(after) and not _always_panics(before):
        yield Change("always-panics", "proven", "now always panics")


def _always_panics(function: Item) -> bool:
    def body(item: Item) -> list[str]:
        return tokens_of(text(child(item.node, "body")))[1:]

    def callee(caller: Item, name: str) -> Item | None:
        items = caller.scope.items.get(name, [])
        is_shadowed = re.search(rf"\b{re.escape(name)}\b(?!\()", text(caller.node))
        return items[0] if len(items) == 1 and items[0].kind == "function" and not is_shadowed else None

    # A trait's default may be overridden, and an item under `cfg` may have a twin.
    is_the_one = not function.gates and not (function.parent and function.parent.kind == "trait")
    return is_the_one and bool(certain_panic(function, body, callee))


def _number(literal: Node | None) -> object:
    """Return a value that is equal for two spellings of one number."""
    spelled = re.sub(r"_?[iu](\d+|size)$|(?<=\.\d)_?f\d+$", "", text(literal))
    try:
        return int(spelled, 0)
    except ValueError:
        return spelled
