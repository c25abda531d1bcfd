"""Finds where a file loads modules, and starts a flow at each."""

import re
from collections.abc import Callable, Iterator

from tree_sitter import Node

from ....common.syntax import text
from ..resolution import Mode
from ..source import DECLARATIONS, TYPE_IMPORT, child, field, first, key_of, parts, string
from .flow import Flow
from .references import Reference
from .scopes import Scopes

_QUOTED = rb"""\s{0,40}+(?:\(\s{0,80}(?:/\*[^*]{0,99}\*/\s{0,80})?)?(['"`])([^'"`\n]{1,214}+)\1"""
_LOADERS = (
    b"from",
    rb"import(?:Actual|\.meta\.resolve)?",
    rb"equire(?<=[rR]equire)(?:Actual|\.resolve)?",
    rb"\.mock",
)
_LOADS = [re.compile(word + _QUOTED) for word in _LOADERS]
"""A pattern that starts with one plain word is searched several times as fast as a choice of words."""
_AMD = re.compile(rb"""(?:define|require)\(\s*(?:["'][^"']*["'],\s*)?\[([^\]]{1,2000})\]\s*[,)]""")


def specifiers(code: bytes) -> set[str]:
    """Return what the code seems to load."""
    found = {name.decode(errors="replace") for pattern in _LOADS for _, name in pattern.findall(code)}
    return found | amd_specifiers(code)


def amd_specifiers(code: bytes) -> set[str]:
    """Return what the code loads through AMD, which is not followed."""
    lists = _AMD.findall(code) if b"define(" in code or b"require([" in code else []
    return {
        name.decode(errors="replace")
        for one in lists
        for name in re.findall(rb"""["']([\w@][^"']*)["']""", one)
    }


def follow(scopes: Scopes, mode: Mode, checked: bool, wanted: Callable[[str], bool]) -> Iterator[Reference]:
    """Yield the wanted imports, each with all the steps that the file takes from it.

    `mode` is how this file's `import` statements are run.
    """
    flow, source = Flow(scopes, checked), scopes.source
    matches = (one for pattern in _LOADS for one in pattern.finditer(source.written))
    for match in sorted(matches, key=re.Match.end):
        specifier = match[2].decode(errors="replace")
        node = source.at(match.start(1), match.end(), source.root) if wanted(specifier) else None
        if not node or not (holder := node.parent):
            continue
        is_in_jsdoc = (
            node.type == "comment" and checked and not source.typed and match[0].startswith(b"import(")
        )
        if is_in_jsdoc or text(node).startswith(TYPE_IMPORT):
            root = flow.start(node, specifier, mode)
            root.typed = root.is_stored = True
            yield root
        elif node.start_byte == match.start(1) and (started := _start(flow, node, specifier, holder, mode)):
            started.lost_in += () if flow.finish() else (source.path,)
            if source.path.endswith(DECLARATIONS):
                _mark_typed(started)
            yield started


def _start(flow: Flow, node: Node, specifier: str, holder: Node, mode: Mode) -> Reference | None:
    """Return the import that a specifier belongs to, or None if the string is no specifier."""
    if holder.type in ("import_statement", "export_statement"):
        return _declared(flow, flow.start(node, specifier, "bundled" if mode == "require" else mode), holder)
    root = flow.start(node, specifier, "require")
    if holder.type == "import_require_clause":
        flow.bind(first(holder), root)
    elif holder.type == "binary_expression" or string(node) is None:  # the rest of the path is computed
        root.name, root.mode = specifier.partition("${")[0].rpartition("/")[0], "file"
        root.meet("located")
    elif holder.type == "arguments" and (call := holder.parent):
        _called(flow, root, node, call, mode)
    elif holder.type == "ERROR":
        root.lost_in = (root.path,)
    else:
        return None
    return root if root.name else None


def _called(flow: Flow, root: Reference, specifier: Node, call: Node, mode: Mode) -> None:
    callee = text(field(call, "function"))[-40:]
    if callee.startswith(("import", "vi.")):
        root.mode = "native" if mode == "require" else mode
    if callee.endswith((".resolve", ".mock")):
        root.meet("located" if callee.endswith("resolve") else "mocked")
    elif "import" in callee:
        root.typed = call.parent is not None and _in_type(call)
        flow.follow(call, root, () if root.typed else ("await",))
    elif callee == "require" and len(parts(field(call, "arguments"))) > 1:
        root.lost_in = (root.path,)  # not Node's own, but a loader that keeps the module somewhere
    else:
        flow.follow(call, root)


def _declared(flow: Flow, root: Reference, holder: Node) -> Reference:
    root.declared, root.typed = True, bool(child(holder, "type", "typeof"))
    if holder.type == "export_statement":
        _re_export(flow, holder, root)
    elif names := list(_import(flow, child(holder, "import_clause"), root)):
        root.typed |= all(names)
    elif not child(holder, "import_clause"):
        root.meet("dropped")
    return root


def _import(flow: Flow, clause: Node | None, root: Reference) -> Iterator[bool]:
    """Follow each imported name, and yield whether only types use it, so that the compiler drops it."""
    for part in parts(clause):
        for item in parts(part) if part.type == "named_imports" else [part]:
            label = field(item, "name") or first(item) or item
            local = field(item, "alias") or label
            typed = bool(child(item, "type")) or _only_in_types(flow, local)
            reference = root
            if item.type != "namespace_import":
                name = "default" if item.type == "identifier" else key_of(label)
                facts = {"name": name, "typed": typed, "declared": True}
                reference = flow.step(root, "member", label, **facts)
            # Markup can name a component in another case, as `<my-button>` does.
            reference.is_stored |= flow.source.is_markup and not flow.scopes.uses(local)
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
            facts = {"name": key_of(label), "typed": bool(child(item, "type"))}
            made = flow.step(root, "member", label, declared=True, **facts)
            made.export((f".{key_of(field(item, 'alias') or label)}",))
    if not clause:
        root.export((f".{key_of(alias.children[-1])}",) if alias else ())
    if not (clause or alias):
        others = [
            one for one in flow.source.root.children if one.type == "export_statement" and one != statement
        ]
        root.own, root.exports_mixed = (
            frozenset(name for one in others for name in _exported(one)),
            bool(others),
        )


def _exported(statement: Node) -> Iterator[str]:
    """Yield the names that a statement exports. They hide those of an `export *`."""
    declaration = field(statement, "declaration")
    listed = parts(child(statement, "export_clause"))
    for one in listed or (
        [declaration] if declaration and field(declaration, "name") else parts(declaration)
    ):
        yield from [] if child(statement, "default") else [text(field(one, "alias") or field(one, "name"))]


def _mark_typed(reference: Reference) -> None:
    reference.typed = True
    for one in reference.children:
        _mark_typed(one)
