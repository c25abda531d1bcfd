"""What can be told of a call's arguments from the calling file alone."""

from tree_sitter import Node

from ....common.syntax import line, text
from ..source import FUNCTIONS, field, first, key_of, number, parts, string
from .references import Argument
from .scopes import Scopes

_KINDS = {
    "template_string": "string",
    "regex": "regexp",
    "null": "null",
    "undefined": "undefined",
}
_TRANSPARENT = "as_expression", "satisfies_expression", "non_null_expression", "parenthesized_expression"
DEEPEST = 5
MOST_ITEMS = 20


def describe(node: Node | None, scopes: Scopes, lines: dict[str, int], depth: int = 0) -> Argument:
    """Return what is known of an argument, and add the line of each option key to `lines`."""
    if not node or depth > DEEPEST:
        return Argument()
    kind = node.type
    if kind in ("identifier", "shorthand_property_identifier"):
        found = describe(scopes.definition(node), scopes, lines, depth + 1)
        shared = found.kind == "object" and bool(scopes.uses(node))
        return found._replace(open=True) if shared else found
    if kind in _TRANSPARENT or kind == "jsx_expression":
        return describe(first(node), scopes, lines, depth)
    if (literal := string(node)) is not None:
        return Argument("string", literal[:500])
    if kind in ("number", "true", "false"):
        return Argument("number", number(node)) if kind == "number" else Argument("boolean", kind == "true")
    if kind == "array":
        items = parts(node)[:MOST_ITEMS]
        return Argument("array", items=tuple(describe(one, scopes, lines, depth + 1) for one in items))
    if kind == "object":
        return _merge(parts(node), scopes, lines, depth)
    if kind == "call_expression" and text(field(node, "function")).endswith(("assign", "xtend", "__assign")):
        return _merge(parts(field(node, "arguments")), scopes, lines, depth)
    if kind == "binary_expression" and text(field(node, "operator")) == "+":
        sides = (describe(field(node, side), scopes, {}, depth + 1).kind for side in ("left", "right"))
        return Argument("string" if "string" in sides else "")
    if kind == "binary_expression" and text(field(node, "operator")) in ("||", "??"):
        fallback = describe(field(node, "right"), scopes, {}, depth + 1).kind
        return Argument(fallback if fallback in ("string", "number") else "")
    return Argument(
        "function" if kind in FUNCTIONS else "spread" if kind == "spread_element" else _KINDS.get(kind, "")
    )


def attributes(element: Node, scopes: Scopes, lines: dict[str, int]) -> Argument:
    """Return a JSX element's attributes, as the one object that its component gets."""
    props = _merge(element.children_by_field_name("attribute"), scopes, lines, 0)
    return props._replace(open=True, value=props.open or None)


def _merge(members: list[Node], scopes: Scopes, lines: dict[str, int], depth: int) -> Argument:
    keys: dict[str, Argument] = {}
    is_open = False
    for member in members[:200]:
        if member.type in ("pair", "shorthand_property_identifier", "method_definition", "jsx_attribute"):
            label = field(member, "key") or field(member, "name") or first(member) or member
            value = parts(member)[-1] if member.type in ("pair", "jsx_attribute") else member
            if name := key_of(label):
                keys[name] = describe(value, scopes, lines, depth + 1)
                lines.setdefault(name, line(member))
            is_open |= not name
        else:
            inner = first(member) if member.type == "spread_element" else member
            merged = describe(inner, scopes, lines, depth + (inner is not None and inner.type != "object"))
            if merged.kind != "object" or merged.open:
                keys, is_open = dict.fromkeys(keys, Argument()), True
            keys.update(merged.keys)
    return Argument("object", keys=tuple(keys.items()), open=is_open or len(members) > 200)
