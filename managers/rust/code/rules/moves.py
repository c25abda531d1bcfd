"""Where an item that is gone from its path has moved to, and the edit that follows it."""

import re
from collections.abc import Iterator

from depbump.records.findings import Edit

from ....common.syntax import column, line, text
from ..model.crates import Crate
from ..model.inference import Inference
from ..model.items import Item, names
from ..model.modules import items_named, root_item
from ..model.resolver import Path
from ..usage.references import Reference
from .signatures import header

WIDEST = 400
"""Modules. The search goes breadth first, so it meets the likely places first."""


def public_paths(inference: Inference, crate: Crate, name: str) -> Iterator[tuple[Path, Item]]:
    """Each path from the crate's root to an item of this name, the shortest first."""
    todo: list[tuple[Path, Item]] = [((), root_item(crate))]
    seen = {root_item(crate)}
    for path, module in todo:
        found = inference.lookup(module.module, name, "any", True)
        if found.item and not found.off:
            yield (*path, name), found.item
        for inner in inference.names(module.module, True):
            declared = inner in module.module.items or inner in module.module.imports
            if declared and inner[0].islower() and len(todo) < WIDEST and _may_be_module(module, inner):
                item = inference.lookup(module.module, inner, "type", True).item
                if item and item.kind == "module" and item not in seen and not item.attribute(r"doc\(hidden"):
                    seen.add(item)
                    todo.append(((*path, inner), item))


def _may_be_module(module: Item, name: str) -> bool:
    """A whole crate that is passed on is not searched, as that would download it."""
    return not any(len(use.path) == 1 or use.path[0] == "::" for use in module.module.imports.get(name, []))


def new_home(inference: Inference, crate: Crate, old: Item) -> tuple[Path, bool] | None:
    """The path of the one item of this name and sort, and whether it is declared alike."""
    if old.parent:
        return None
    namesakes = {item.scope.path for item in items_named(old.crate, old.name, True)} - {old.scope.path}
    homes = [
        (path, item)
        for path, item in public_paths(inference, crate, old.name)
        if item.sort == old.sort and item.scope.path not in namesakes
    ]
    if len({item for _, item in homes}) != 1:
        return None
    path, item = min(homes, key=lambda home: ("prelude" in home[0], len(home[0])))
    members = [{one.name for one in side.members if one.public} for side in (old, item)]
    return path, header(old) == header(item) and members[0] <= members[1] and old.kind != "module"


def advice(item: Item) -> str:
    """The note of `#[deprecated]`."""
    note = re.search(
        r'(?:note|^deprecated)\s*=\s*"((?:[^"\\]|\\.)*)"', item.attribute("deprecated") or "", re.DOTALL
    )
    return " ".join(re.sub(r"\\\n", "", note[1]).replace('\\"', '"').split())[:300] if note else ""


def suggested(item: Item) -> str | None:
    """The one name that a deprecation says to use."""
    spans = re.findall(r"`(?:\w+::)*(\w+)(?:\(\))?`", advice(item))
    others = {name for name in spans if name != item.name}
    return others.pop() if len(others) == 1 else None


def rename(reference: Reference, name: str) -> list[Edit]:
    return _edit(reference, len(reference.written) - 1, name)


def repath(reference: Reference, home: Path) -> list[Edit]:
    """For a path that is written out from the crate's name, of which a `use` list may hold the start."""
    written, route = names(reference.written), reference.found.route
    if len(reference.path) != len(route) or written[-1] != route[-1]:
        return []
    path, shared = (reference.path[0], *home), len(route) - len(written)
    if path[:shared] == reference.path[:shared] and len(path) > shared:
        return _edit(reference, 0, "::".join(path[shared:]))
    return []


def _edit(reference: Reference, first: int, new: str) -> list[Edit]:
    node, old = reference.written[first], "::".join(map(text, reference.written[first:]))
    source = reference.scope.crate.sources.text(reference.scope.file).split("\n")[line(node) - 1]
    start = column(node, source)
    return [Edit(reference.scope.file, line(node), start, old, new)] if source.startswith(old, start) else []
