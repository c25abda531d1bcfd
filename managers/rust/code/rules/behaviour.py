"""What the compiler lets through: a new panic, another default, another value."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from ....common.syntax import child, fingerprint, text
from ..model.items import Item
from .signatures import Change

_PANIC = re.compile(r"^[^/\n]*?\b(panic|assert|assert_eq|assert_ne|unimplemented)!", re.MULTILINE)
_MAY_PANIC = re.compile(rf"{_PANIC.pattern}|\.(unwrap|expect)\(|# Panics", re.MULTILINE)
_INITIALIZER = re.compile(r'\b(\w+): (true|false|\d[\w.]*|"[^"\n]*"|None|Some\([\w.]+\))\s*[,}]')


def changes(before: Item, after: Item) -> Iterator[Change]:
    old, new = text(before.node), text(after.node)
    if before.kind == "constant":
        values = [child(item.node, "value") for item in (before, after)]
        if all(one and one.type.endswith("_literal") for one in values) and _number(values[0]) != _number(
            values[1]
        ):
            yield Change(
                "review", "default-changed", f"is `{text(values[1])[:80]}`, not `{text(values[0])[:80]}`"
            )
    elif before.kind == "function" and fingerprint(before.node) != fingerprint(after.node):
        if _PANIC.search(new) and not _MAY_PANIC.search(_comment_above(before.node) + old):
            yield Change("review", "raise-added", "can now panic")
        if before.name in ("new", "default", "builder"):
            was = dict(_INITIALIZER.findall(old))
            for field, value in _INITIALIZER.findall(new):
                if was.get(field, value) != value:
                    yield Change(
                        "review", "default-changed", f"sets `{field}` to `{value}`, not `{was[field]}`"
                    )


def _comment_above(node: Node) -> str:
    above = node.prev_sibling
    lines = []
    while above and above.type in ("line_comment", "attribute_item"):
        lines.append(text(above))
        above = above.prev_sibling
    return "\n".join(lines)


def _number(literal: Node | None) -> object:
    """Equal for two spellings of one value."""
    spelled = re.sub(r"_?[iu](\d+|size)$|(?<=\.\d)_?f\d+$", "", text(literal))
    try:
        return int(spelled, 0)
    except ValueError:
        return spelled
