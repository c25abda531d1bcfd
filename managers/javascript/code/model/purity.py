"""Tells the top-level values that are only defined from those whose making is an effect of the import."""

import re

from tree_sitter import Node

from ....common.syntax import text
from ..source import FUNCTIONS, child, field, first
from .links import Link, link_of
from .variables import Variables

_PURE_CALLEE = re.compile(
    r"Symbol(\.for)?|(Weak)?(Map|Set)|\w+Array|BigInt|Text(En|De)coder|Object\.(freeze|create|keys)"
    r"|Math\.\w+|(\w+\.)?promisify|createRequire|String\.(raw|fromCharCode)"
)
_PURE_MARK = re.compile(rb"(__PURE__|@class) ?\*/\s*\(?$")
_RUNS = frozenset(
    "call_expression new_expression await_expression update_expression class_static_block decorator delete"
    " assignment_expression augmented_assignment_expression".split()
)
_EVERYWHERE = re.compile(
    r"undefined|NaN|Infinity|globalThis|console|Object|Function|Array|String|Number|Boolean|Symbol|Math|JSON|Date"
    r"|RegExp|Promise|Reflect|Proxy|(Weak)?(Map|Set)|(Type|Range|Syntax)?Error|(Ui|I)nt(8|16|32)Array|parse(Int|Float)"
    r"|is(NaN|Finite)|(en|de)codeURI(Component)?|(set|clear)(Timeout|Interval)|module"
)
"""The globals that every runtime has. Reading another may throw."""
LARGEST_WALKED = 5000
"""Bytes of a value beyond which, if it calls and assigns nothing, it is taken to be a table of data."""


def is_pure(value: Node, module: Variables) -> bool:
    """Return whether working out the value runs no code, changes nothing and cannot throw."""
    pending = [value]
    while pending:
        node = pending.pop()
        kind, size = node.type, node.end_byte - node.start_byte
        is_field = kind == "field_definition" and not child(node, "static")
        is_table = size > LARGEST_WALKED and not re.search(rb"[(=`]|await|\+\+|--|static", node.text or b"")
        if kind in FUNCTIONS or is_field or is_table:
            pending += (one for one in node.children if one.type in ("computed_property_name", "decorator"))
            continue
        if _PURE_MARK.search(module.source.data, max(node.start_byte - 20, 0), node.start_byte):
            continue
        callee = field(node, "function") or field(node, "constructor")
        own = module.variables.get(text(callee)[:40])
        if kind in _RUNS and ((own and not own.link) or not _PURE_CALLEE.fullmatch(text(callee)[:40])):
            return False
        if text(callee) == "Object.freeze" and link_of(first(field(node, "arguments"))):
            return False
        if link := link_of(node):
            if not _is_plain_read(link, module):
                return False
        elif not (kind == "unary_expression" and child(node, "typeof")):
            pending += (one for one in node.children if one != callee and one != field(node, "name"))
        if kind == "variable_declarator" and "=" in text(field(node, "name")):
            return False  # a default of its pattern may run
    return True


def _is_plain_read(link: Link, module: Variables) -> bool:
    """Return whether a name is there to be read, and leads to no getter of the module."""
    if link.kind != "variable" or link.head not in module.variables:
        return link.kind == "variable" and bool(_EVERYWHERE.fullmatch(link.head))
    place = module.place_of(link)
    variable = module.variable(place) if place else None
    return not child(variable.node, "get", "static get") if variable else len(link.members) < 2
