"""Finds where a file loads modules, and starts a flow at each."""

import re
from collections.abc import Callable, Iterator

from tree_sitter import Node

from ....common.syntax import text
from ..resolution import Mode
from ..source import DECLARATIONS, Source, child, field, first, key_of, parts
from .flow import Flow
from .references import Reference

_QUOTED = rb"""\s{0,40}+(?:\(\s{0,80}(?:/\*[^*]{0,99}\*/\s{0,80})?)?(['"`])([^'"`\n]{1,214}+)\1"""
_LOADS = [
    re.compile(word + _QUOTED)
    for word in (b"from", b"import", rb"equire(?<=[rR]equire)(?:Actual|\.resolve)?")
]
"""A pattern that starts with one plain word is searched several times as fast as a choice of words."""


def specifiers(code: bytes) -> set[str]:
    """What the code seems to load."""
    return {name.decode(errors="replace") for pattern in _LOADS for _, name in pattern.findall(code)}


def follow(
    source: Source, mode: Mode, checked: bool, wanted: Callable[[str], bool]
) -> Iterator[Reference | str]:
    """The wanted imports; also the bare specifier of one whose code could not all be followed.

    `mode` is how this file's `import` statements are run.
    """
    flow = Flow(source, checked)
    for match in sorted(
        (one for pattern in _LOADS for one in pattern.finditer(source.data)), key=re.Match.end
    ):
        specifier = match[2].decode(errors="replace")
        node = source.at(match.start(1), match.end(), source.root) if wanted(specifier) else None
        if not node or node.start_byte != match.start(1) or not (holder := node.parent):
            continue
        if root := _start(flow, node, holder, mode):
            if not flow.finish():
                yield specifier
            if source.path.endswith(DECLARATIONS):
                _mark_typed(root)
            yield root
        elif holder.type in ("ERROR", "arguments"):
            yield specifier


def _start(flow: Flow, specifier: Node, holder: Node, mode: Mode) -> Reference | None:
    if holder.type == "arguments" and (call := holder.parent):
        if text(field(call, "function")) == "import":
            root = flow.start(specifier, "native" if mode == "require" else mode)
            root.typed = call.parent is not None and _in_type(call)
            flow.follow(call, root, () if root.typed else ("await",))
        elif text(field(call, "function")) == "require" and len(parts(holder)) > 1:
            return None  # not Node's own, but a loader that keeps the module somewhere
        else:
            root = flow.start(specifier, "require")
            if not text(field(call, "function")).endswith("resolve"):
                flow.follow(call, root)
                closing = flow.source.data[specifier.end_byte - 1 : call.end_byte].decode()
                is_plain = call.parent and call.parent.type in (
                    "variable_declarator",
                    "assignment_expression",
                    "call_expression",
                )
                root.closing = closing if is_plain and "\n" not in closing else ""
            else:
                root.meet("located")
        return root
    if holder.type == "import_require_clause":
        root = flow.start(specifier, "require")
        flow.bind(first(holder), root)
        return root
    if holder.type not in ("import_statement", "export_statement"):
        return None
    root = flow.start(specifier, "bundled" if mode == "require" else mode)
    root.declared, root.typed = True, bool(child(holder, "type", "typeof"))
    if holder.type == "export_statement":
        _re_export(flow, holder, root)
    elif names := list(_import(flow, child(holder, "import_clause"), root)):
        root.typed |= all(names)
    elif not child(holder, "import_clause"):
        root.meet("dropped")
    return root


def _import(flow: Flow, clause: Node | None, root: Reference) -> Iterator[bool]:
    """Yields for each name whether only types use it, as the compiler then drops it."""
    for part in parts(clause):
        for item in parts(part) if part.type == "named_imports" else [part]:
            label = field(item, "name") or first(item) or item
            local = field(item, "alias") or label
            typed = bool(child(item, "type")) or _only_in_types(flow, local)
            reference = root
            if item.type != "namespace_import":
                name = "default" if item.type == "identifier" else key_of(label)
                spelling = "" if item.type == "identifier" else "bound" if local == label else "aliased"
                facts = {"name": name, "spelling": spelling, "typed": typed, "declared": True}
                reference = flow.step(root, "member", label, **facts)
                reference.alone = text(item) if item.type == "identifier" and len(parts(clause)) == 1 else ""
            flow.bind(local, reference)
            yield typed


def _only_in_types(flow: Flow, name: Node) -> bool:
    uses = flow.scopes.uses(name) if flow.source.typed else []
    return bool(uses) and all(map(_in_type, uses))


def _in_type(node: Node) -> bool:
    while (parent := node.parent) and parent.type in ("member_expression", "nested_identifier"):
        node = parent
    around = parent.type if parent else ""
    return (
        node.type == "type_identifier"
        or around.startswith(("nested_type", "type_"))
        or around.endswith("_type")
    )


def _re_export(flow: Flow, statement: Node, root: Reference) -> None:
    clause, alias = child(statement, "export_clause"), child(statement, "namespace_export")
    for item in parts(clause):
        if label := field(item, "name"):
            spelling = "aliased" if field(item, "alias") else "bound"
            facts = {"name": key_of(label), "spelling": spelling, "typed": bool(child(item, "type"))}
            made = flow.step(root, "member", label, declared=True, **facts)
            made.exports.append((f".{key_of(field(item, 'alias') or label)}",))
    if not clause:
        root.exports.append((f".{key_of(alias.children[-1])}",) if alias else ())


def _mark_typed(reference: Reference) -> None:
    reference.typed = True
    for one in reference.children:
        _mark_typed(one)
