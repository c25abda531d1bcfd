"""Finds the lines that may use a method or a field that is gone, on a value whose type was not followed."""

import re
from collections.abc import Container, Iterator

from depbump.records.findings import Site

from ....common.syntax import child, line, text, walk
from ...fixes.candidates import public_paths
from ..model.crates import Sources
from ..model.index import CrateIndex
from ..model.inference import STANDARD_METHODS, Inference
from ..model.items import Item
from ..model.nodes import parts


def lost_members(
    inference: Inference, old: CrateIndex, new: CrateIndex, selected: Container[str]
) -> Iterator[str]:
    """Yield the `selected` names that a public type no longer has, or has with other arguments."""
    for holder in [name for name in old.named if name in new.named]:
        before = _forms(old, holder, selected)
        if not (lost := {name for name, _ in before and before - _forms(new, holder, selected)}):
            continue
        # A trait or a macro may supply it now, or a type that this one dereferences to.
        impls = (impl for impls in new.implicit.get(holder, {}).values() for impl in impls)
        supplied = {*new.members.get("", ()), *(member.name for impl in impls for member in impl.members)}
        if lost - supplied and "deref" not in supplied and any(public_paths(inference, old.crate, holder)):
            yield from sorted(lost - supplied)


def _forms(index: CrateIndex, holder: str, selected: Container[str]) -> set[tuple[str, int]]:
    """Return a type's public fields and methods among the `selected`, with how many parameters each has."""
    members: list[Item] = [one for items in index.members.get(holder, {}).values() for one in items]
    members += [field for item in index.named[holder] if item.kind == "struct" for field in item.members]
    members = [one for one in members if one.name in selected and one.name not in STANDARD_METHODS]
    usual = (one for one in members if not index.crate.is_off_platform(tuple(sorted(index.conditions(one)))))
    return {(one.name, len(parts(child(one.node, "parameters")))) for one in usual if one.public}


def selecting(sources: Sources, files: list[str], name: str) -> Iterator[Site]:
    """Yield the lines that have this name after a dot, unless the code declares one of that name itself."""
    declared = re.compile(rf"(?m)\bfn {name}\b|^\s*(pub\S* )?{name}:")
    holding = [file for file in files if name in sources.words(file)]
    if not any(declared.search(sources.text(file)) for file in holding):
        for file in holding:
            dots = (node for node in walk(sources.tree(file)) if node.type == ".")
            yield from (Site(file, line(dot)) for dot in dots if text(dot.next_sibling) == name)
