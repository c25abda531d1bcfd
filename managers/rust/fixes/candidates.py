"""Searches the two releases for what takes the place of an item."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from ...analysis.leads import essence
from ...analysis.replacements import Replacement, advice_on
from ...common.syntax import child, text
from ..code.model.crates import Crate
from ..code.model.inference import Inference
from ..code.model.items import Item
from ..code.model.modules import items_named, root_item
from ..code.model.nodes import parts
from ..code.model.resolver import Path
from ..code.model.tokens import tokens_of

WIDEST = 400
"""Modules. The search goes breadth first, so it meets the likely places first."""


def stated(item: Item, name: str, message: str) -> Iterator[Replacement]:
    """Yield what the item's own declaration points to. `name` is the one that the repo knows it by."""
    if item.name != name:
        yield Replacement("name", name, item.name, "alias")
    target = text(child(item.node, "type" if item.kind == "type" else "value"))
    plain = re.fullmatch(r"([\w:]+)(<.*>)?", target) if item.kind in ("type", "constant") else None
    if plain and (plain[2] or "") == text(child(item.node, "type_parameters")):
        yield Replacement("name", name, plain[1], "alias")
    if call := forwarded_call(item):
        callee = text(child(call, "function"))
        if re.fullmatch(r"(self\.|(\w+::)*)\w+", callee) and callee.startswith("self.") == (
            "self" in parameter_names(item)
        ):
            yield Replacement("call", name, callee.replace(".", "::"), "forwarder")
    yield from advice_on(text(child(item.node, "body")), message, name)


def renamed(item: Item, fresh: list[Item]) -> Iterator[Replacement]:
    """Yield the one of its new siblings that has the same code or members, and any that is spelled alike."""
    code, members = tokens_of(text(item.node)), {one.name for one in item.members}
    fresh = [one for one in fresh if one.sort == item.sort and one.public]
    twins = [
        one.name
        for one in fresh
        if [item.name if token == one.name else token for token in tokens_of(text(one.node))] == code
    ]
    if len(twins) == 1:  # two constants, fields or variants can look the same and mean different things
        is_code = item.kind == "function" or (members and not item.parent)
        yield Replacement("name", item.name, twins[0], "same-body" if is_code else "likeness")
    alike = [one.name for one in fresh if members and members == {member.name for member in one.members}]
    for one in fresh:
        if [one.name] == alike or essence(one.name) == essence(item.name):
            yield Replacement("name", item.name, one.name, "likeness")


def forwarded_call(function: Item) -> Node | None:
    """Return the call that is all of a function's body."""
    body = parts(child(function.node, "body")) if function.kind == "function" else []
    return body[0] if len(body) == 1 and body[0].type == "call_expression" else None


def parameter_names(function: Item) -> list[str]:
    listed = parts(child(function.node, "parameters"))
    return ["self" if one.type == "self_parameter" else text(child(one, "pattern")) for one in listed]


def deprecation(item: Item) -> str:
    """Return the note of `#[deprecated]`."""
    note = re.search(
        r'(?s)(?:note|^deprecated)\s*=\s*"((?:[^"\\]|\\.)*)"', item.attribute("deprecated") or ""
    )
    return " ".join(re.sub(r"\\\n", "", note[1]).replace('\\"', '"').split())[:300] if note else ""


def new_home(inference: Inference, crate: Crate, old: Item) -> Path | None:
    """Return the path of the one item of this name and sort that the old release did not have elsewhere."""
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
    return min((path for path, _ in homes), key=lambda path: ("prelude" in path, len(path)))


def public_paths(inference: Inference, crate: Crate, name: str) -> Iterator[tuple[Path, Item]]:
    """Yield each path from the crate's root to an item of this name, the shortest first."""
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
    """Return False for a whole crate that is passed on, since searching it would download it."""
    return not any(len(use.path) == 1 or use.path[0] == "::" for use in module.module.imports.get(name, []))
