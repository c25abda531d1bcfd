"""Which declaration each name in a file stands for."""

from collections.abc import Iterable
from dataclasses import dataclass

from tree_sitter import Node

from ....common.syntax import text
from ..source import CLASSES, FUNCTIONS, Source, field

_NAMES = frozenset(
    "identifier shorthand_property_identifier shorthand_property_identifier_pattern type_identifier".split()
)
_PATTERNS = frozenset("object_pattern array_pattern rest_pattern".split())
_PATTERN_FIELDS = {
    "pair_pattern": "value",
    "assignment_pattern": "left",
    "object_assignment_pattern": "left",
    "required_parameter": "pattern",
    "optional_parameter": "pattern",
}
_BLOCKS = frozenset("statement_block program for_statement for_in_statement switch_body".split())
_NAMED_IN_BLOCK = frozenset(
    "function_declaration generator_function_declaration class_declaration abstract_class_declaration"
    " interface_declaration type_alias_declaration enum_declaration".split()
)
_IMPORTS = frozenset("import_clause namespace_import import_specifier import_require_clause".split())


def enclosing(node: Node | None, types: frozenset[str]) -> Node | None:
    while node and (node := node.parent) and node.type not in types:
        pass
    return node


@dataclass(slots=True)
class Variable:
    is_global: bool
    uses: list[Node]
    declaration: Node | None = None
    by_member: dict[str, list[Node]] | None = None
    is_reassigned: bool | None = None
    values: int | None = None


_NO_VARIABLE = Variable(False, [])


class Scopes:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._holders: dict[tuple[str, int], dict[str, list[Node]]] = {}
        self._variables: dict[int, Variable] = {}
        """By the id of each place that names one."""

    def _variable(self, name: Node) -> Variable:
        """Return the variable of a name. Its own top-level statement is searched first, as most are there."""
        if variable := self._variables.get(name.id):
            return variable
        root = self.source.root
        statement = root.child_with_descendant(name)
        if statement and statement.type != "import_statement":
            self._resolve(text(name), statement)
        if name.id not in self._variables:
            self._resolve(text(name), root)
        return self._variables.setdefault(name.id, _NO_VARIABLE)

    def _resolve(self, name: str, within: Node) -> None:
        found = [(node, node.parent) for node in self.source.words(name, within) if node.type in _NAMES]
        named = [(node, parent) for node, parent in found if parent and not _is_label(node, parent)]
        declared = {node.id: scope for node, parent in named if (scope := self._declares_in(node, parent))}
        spans = sorted({(one.start_byte, -one.end_byte, one.id) for one in declared.values()}, reverse=True)
        top = self.source.root.id
        variables: dict[int, Variable] = {}
        inside = [(0, -len(self.source.data) - 1, top)]
        for node, _ in named:
            at = node.start_byte
            while spans and spans[-1][0] <= at:
                inside.append(spans.pop())
            while -inside[-1][1] <= at:
                inside.pop()
            home = declared[node.id].id if node.id in declared else inside[-1][2]
            if home == top and within.id != top:
                continue
            variable = variables.get(home) or variables.setdefault(home, Variable(home == top, []))
            self._variables.setdefault(node.id, variable)
            if node.id not in declared:
                variable.uses.append(node)
            elif not variable.declaration:
                variable.declaration = node

    def uses(self, name: Node) -> list[Node]:
        """Return the other places where this variable stands, apart from its declaration."""
        return [node for node in self._variable(name).uses if node != name]

    def uses_by_member(self, name: Node) -> dict[str, list[Node]]:
        """Return a variable's uses by the ".member" that each takes from it, and "" for the rest."""
        variable = self._variable(name)
        variable.by_member = variable.by_member or _by_member(variable.uses)
        return variable.by_member

    def declaration(self, name: Node) -> Node | None:
        return self._variable(name).declaration

    def is_global(self, name: Node) -> bool:
        return self._variable(name).is_global

    def definition(self, node: Node | None) -> Node | None:
        """Return the expression, function or class that a name stands for, unless it is assigned again."""
        while node and node.type == "parenthesized_expression":
            node = node.named_child(0)
        if not node or node.type not in ("identifier", "shorthand_property_identifier"):
            return node
        declared = self.declaration(node)
        holder = declared.parent if declared else None
        if not declared or not holder or field(holder, "name") != declared:
            return None
        if holder.type in FUNCTIONS or holder.type in CLASSES:
            return holder
        if (variable := self._variable(declared)).is_reassigned is None:
            variable.is_reassigned = any(map(is_assigned, variable.uses))
        return None if variable.is_reassigned else field(holder, "value")

    def has_several_values(self, name: Node) -> bool:
        """Return whether a variable is given more than one value, other than an empty one."""
        variable = self._variable(name)
        if variable.values is None:
            holder = variable.declaration.parent if variable.declaration else None
            given = [
                field(holder, "value"),
                *(field(one.parent, "right") for one in variable.uses if is_assigned(one)),
            ]
            variable.values = sum(one.type not in ("null", "undefined") for one in given if one)
            variable.values += bool(holder and "parameter" in holder.type)
        return variable.values > 1

    def holders(self, word: str, owner: Node | None) -> dict[str, list[Node]]:
        """Return each `this` of a class or an object, or each `exports`, by the ".member" taken from it."""
        key = word, owner.id if owner else 0
        if key not in self._holders:
            home = owner if not owner or owner.type in CLASSES else enclosing(owner, CLASSES)
            tokens = self.source.words(word, owner)
            nodes = (one.parent if one.type == "property_identifier" else one for one in tokens)
            self._holders[key] = _by_member(
                one for one in nodes if one and (word != "this" or enclosing(one, CLASSES) == home)
            )
        return self._holders[key]

    def _declares_in(self, node: Node, parent: Node | None) -> Node | None:
        while parent and (
            parent.type in _PATTERNS
            or (parent.type in _PATTERN_FIELDS and field(parent, _PATTERN_FIELDS[parent.type]) == node)
        ):
            node, parent = parent, parent.parent
        kind = parent.type if parent else ""
        if not parent or kind in _IMPORTS:
            return self.source.root
        if kind == "formal_parameters":
            return parent.parent
        if kind in ("arrow_function", "catch_clause"):
            return parent if field(parent, "parameter") == node else None
        if kind == "for_in_statement":
            return parent if field(parent, "kind") and field(parent, "left") == node else None
        if field(parent, "name") != node:
            return None
        if kind == "variable_declarator" and parent.parent and parent.parent.type == "variable_declaration":
            return enclosing(parent, FUNCTIONS) or self.source.root
        if kind == "variable_declarator" or kind in _NAMED_IN_BLOCK:
            return enclosing(parent, _BLOCKS)
        return parent if kind in ("function_expression", "class") else None


def _by_member(nodes: Iterable[Node]) -> dict[str, list[Node]]:
    found: dict[str, list[Node]] = {}
    for node in nodes:
        label = field(node.parent, "property")
        found.setdefault(f".{text(label)}" if label else "", []).append(node)
    return found


def is_assigned(node: Node) -> bool:
    parent = node.parent
    kinds = "assignment_expression", "augmented_assignment_expression", "update_expression"
    return parent is not None and parent.type in kinds and field(parent, "right") != node


def _is_label(name: Node, parent: Node) -> bool:
    """Return whether a name is in another module's terms, as the `a` of `import {a as b}` is."""
    if parent.type == "import_specifier":
        return field(parent, "alias") not in (None, name)
    if parent.type == "export_specifier":
        statement = parent.parent.parent if parent.parent else None
        return field(parent, "name") != name or field(statement, "source") is not None
    return parent.type == "nested_type_identifier" and field(parent, "name") == name
