"""Edits one file of the repo by its syntax tree. Whatever is not edited stays as it is written."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import compress

from tree_sitter import Node

from depbump.records.findings import Edit
from depbump.system.workers import once

from ...common import syntax
from ...common.positions import Lines

LONGEST_EDITED = 1_000_000
"""Characters of a file that gets edits. Its syntax tree takes over 100 times as much memory."""
IMPORTS = "import_statement", "import_from_statement"
_LABELS = {"attribute": "attribute", "keyword_argument": "name"}
"""The nodes that hold a name which is no variable, each with that field."""
_BINDS_NAME = frozenset(
    "assignment augmented_assignment for_statement for_in_clause function_definition class_definition"
    " default_parameter typed_default_parameter named_expression".split()
)
_LINE_END = re.compile(rb"[ \t]*(#.*)?(\n|$)")
_LISTS_NAMES = frozenset(
    "parameters lambda_parameters typed_parameter pattern_list tuple_pattern list_pattern as_pattern_target"
    " global_statement list_splat_pattern dictionary_splat_pattern dotted_name aliased_import"
    " delete_statement".split()
)


class SourceFile:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.lines, self._bytes = path, Lines(text), text.encode()
        self.root = syntax.parse("python", text)

    @cached_property
    def _identifiers(self) -> dict[str, list[Node]]:
        found: dict[str, list[Node]] = {}
        for node in syntax.walk(self.root):
            if node.type == "identifier":
                found.setdefault(syntax.text(node), []).append(node)
        return found

    def named(self, name: str) -> list[Node]:
        return self._identifiers.get(name, [])

    def identifier(self, name: str, line: int, column: int) -> Node | None:
        """Return the name on a line. The column only chooses, as Python 3.11 misplaces those in f-strings."""
        named = self.named(name)
        found = named[bisect_left(named, line, key=syntax.line) : bisect_right(named, line, key=syntax.line)]
        return min(found, key=lambda node: abs(node.start_point[1] - column), default=None)

    @once
    def variables(self, name: str) -> list[Node]:
        """Return where a name stands as a variable, outside imports."""

        def is_variable(node: Node) -> bool:
            label = node.parent and syntax.child(node.parent, _LABELS.get(node.parent.type, "none"))
            return node != label and not enclosing(node, *IMPORTS)

        return list(filter(is_variable, self.named(name)))

    @once
    def bindings(self, name: str) -> list[Node]:
        """Return where anything but an import gives a value to a variable or an attribute of this name."""

        def is_bound(node: Node) -> bool:
            if not (parent := node.parent) or enclosing(node, *IMPORTS):
                return False
            targets = map(parent.child_by_field_name, ("left", "name"))
            return parent.type in _LISTS_NAMES or (parent.type in _BINDS_NAME and node in targets)

        return [node for node in self.named(name) if is_bound(reference(node))]

    @once
    def is_rebound(self, name: str) -> bool:
        """Return whether anything but an import gives the variable a value."""
        return any(reference(node) == node for node in self.bindings(name))

    def may_be_anothers(self, member: Node, written: Iterable[str]) -> bool:
        """Return whether a member, or the names `written` in its place, may be the repo's own on that object.

        That is so for an untyped parameter with several callers, and for `self` if the file defines them.
        """
        function, owner = enclosing(member, "function_definition"), syntax.child(reference(member), "object")
        if not (function and owner and (listed := syntax.child(function, "parameters"))):
            return False
        if syntax.text(owner) in ("self", "cls"):
            names = "|".join(filter(str.isidentifier, [syntax.text(member), *written]))
            return bool(re.search(rf"[ \t]def ({names})\(|\bself\.({names}) =[^=]", self.lines.text))
        callers = self.named(syntax.text(syntax.child(function, "name")))[1:]
        return len(callers) > 1 and syntax.text(owner) in map(syntax.text, listed.named_children)

    @cached_property
    def quoted_names(self) -> set[str]:
        """The words of the strings that may be code: annotations, `__all__`, dotted names and doctests.

        Type comments count as strings.
        """
        strings = map(
            syntax.text, syntax.captures("python", "(string_content) @found", self.root).get("found", [])
        )
        code = [each for each in strings if ">>> " in each or not re.search(r"\w \w", each)]
        code += re.findall(r"# type:(?! *ignore)(.*)", self.lines.text)
        return {word for each in code for word in re.findall(r"(?<![\w./-])\w+", each)}

    def imports(self) -> Iterator[tuple[Node, str, str]]:
        """Yield each import statement with each name that it binds, and what that stands for."""
        pattern = "[(import_statement) (import_from_statement)] @found"
        for statement in sorted(
            syntax.captures("python", pattern, self.root).get("found", []), key=lambda node: node.start_byte
        ):
            source = syntax.text(syntax.child(statement, "module_name"))
            for item in statement.children_by_field_name("name"):
                name, alias = imported_name(item)
                first = name.partition(".")[0]
                yield statement, alias or first, f"{source}.{name}" if source else name if alias else first
            if any(child.type == "wildcard_import" for child in statement.children):
                yield statement, "*", source

    def replace(self, node: Node, new: str) -> Edit:
        return self.between(start_of(node), node.end_byte, new)

    def between(self, start: int, end: int, new: str) -> Edit:
        """Return the edit of the text between two byte offsets."""
        if len(self._bytes) != len(self.lines.text):
            start, end = (len(self._bytes[:each].decode()) for each in (start, end))
        return self.lines.edit(self.path, start, end, new)

    def add_import(self, statement: Node, line: str) -> Edit:
        """Return the edit that adds a line below an import statement."""
        end, line = self._bytes.find(b"\n", statement.end_byte) + 1, self._indent(statement) + line
        if not end:
            return self.between(len(self._bytes), len(self._bytes), f"\n{line}")
        return self.between(end, end, f"{line}\n")

    def quoted(self, code: str, at: Node) -> str:
        """Return code with the file's usual quotes, or inside an f-string with the other kind."""
        text, outer = self.lines.text, enclosing(at, "string")
        wants_double = syntax.text(outer)[-1] == "'" if outer else text.count('"') > text.count("'")
        return code.replace("'", '"') if wants_double and not re.search(r'["\\]', code) else code

    def drop_argument(self, node: Node) -> Edit:
        """Take an argument out with the comma before it, so that neighbours can go without overlap."""
        comma = node.prev_sibling
        if comma and comma.type == "," and comma.prev_sibling:
            return self.between(comma.prev_sibling.end_byte, node.end_byte, "")
        return self.between(*self.without(node), "")

    def starts_line(self, statement: Node) -> bool:
        return not self._indent(statement).strip()

    def is_alone(self, statement: Node) -> bool:
        """Return whether a statement shares its lines with no other, so that one can be added below it."""
        return self.starts_line(statement) and bool(_LINE_END.match(self._bytes, statement.end_byte))

    def _indent(self, node: Node) -> str:
        return self._bytes[node.start_byte - node.start_point[1] : node.start_byte].decode()

    def delete_line(self, statement: Node) -> list[Edit]:
        """Return the edit that removes a statement that has a line to itself and is not all of its block."""
        start, end = statement.start_byte - statement.start_point[1], statement.end_byte
        block = statement.parent.named_children if statement.parent else []
        others = (each for each in block if each.type not in (*IMPORTS, "comment"))
        is_spare = self.starts_line(statement) and (start == statement.start_byte or any(others))
        rest = _LINE_END.match(self._bytes, end)
        return [self.between(start, rest.end(), "")] if is_spare and rest and rest[2] else []

    def without(self, item: Node) -> tuple[int, int]:
        """Return the bytes that go with an item of a list, which include its comma."""
        after, before = item.next_sibling, item.prev_sibling
        if after and after.type == "," and after.next_sibling and after.next_sibling.is_named:
            return item.start_byte, after.next_sibling.start_byte
        if before and before.type == "," and before.prev_sibling:
            return before.prev_sibling.end_byte, item.end_byte
        return item.start_byte, after.end_byte if after and after.type == "," else item.end_byte

    def reimport(self, statement: Node, moves: Mapping[str, tuple[str, str]]) -> list[Edit]:
        """Return the edits that make a `from` import take some names from elsewhere.

        `moves` gives, for each name, the module and the new item. An empty module drops the name.
        """
        source, items = syntax.child(statement, "module_name"), statement.children_by_field_name("name")
        if not source:
            return []
        wanted = [
            moves.get(imported_name(item)[0], (syntax.text(source), syntax.text(item))) for item in items
        ]
        homes = [home for home, _ in wanted if home]
        if not homes:
            return self.delete_line(statement)
        kept = syntax.text(source) if syntax.text(source) in homes else homes[0]
        added: dict[str, list[str]] = {}
        for home, item_text in wanted:
            if home and home != kept:
                added.setdefault(home, []).append(item_text)
        if added and not self.is_alone(statement):
            return []
        edits = [self.replace(source, kept)]
        edits += [
            self.replace(item, new) for item, (home, new) in zip(items, wanted, strict=True) if home == kept
        ]
        edits += self._dropping(items, [home != kept for home, _ in wanted])
        edits += [
            self.add_import(statement, f"from {home} import {', '.join(names)}")
            for home, names in added.items()
        ]
        return [edit for edit in edits if edit.old != edit.new]

    def drop_import(self, statement: Node, item: Node) -> list[Edit]:
        items = statement.children_by_field_name("name")
        return (
            list(self._dropping(items, [each == item for each in items]))
            if items[1:]
            else self.delete_line(statement)
        )

    def _dropping(self, items: list[Node], dropped: list[bool]) -> Iterator[Edit]:
        """Yield the edits that take items out of a list of which at least one stays."""
        if (
            all(map(self.starts_line, items))
            and items[-1].parent
            and items[-1].parent.end_point[0] > items[-1].end_point[0]
        ):
            for item in compress(items, dropped):
                end = self._bytes.index(b"\n", item.end_byte) + 1
                yield self.between(item.start_byte - item.start_point[1], end, "")
            return
        last = max(index for index, is_dropped in enumerate(dropped) if not is_dropped)
        yield from (self.between(*self.without(items[index]), "") for index in range(last) if dropped[index])
        if last < len(items) - 1:
            yield self.between(items[last].end_byte, items[-1].end_byte, "")


def imported_name(item: Node) -> tuple[str, str]:
    """Return the name that an item of an import takes, and its alias or nothing."""
    return syntax.text(syntax.child(item, "name") or item), syntax.text(syntax.child(item, "alias"))


def enclosing(node: Node | None, *types: str) -> Node | None:
    while node and node.type not in types:
        node = node.parent
    return node


def reference(identifier: Node) -> Node:
    """Return the whole of the dotted name that ends with this identifier."""
    parent = identifier.parent
    return parent if parent and syntax.child(parent, "attribute") == identifier else identifier


def start_of(node: Node) -> int:
    """Return the byte at which an expression starts. In `[*a.b()]`, the grammar takes the star for `a`'s."""
    is_chain = node.type in ("attribute", "call", "subscript", "list_splat", "dictionary_splat")
    if not (is_chain and syntax.text(node).startswith("*")):
        return node.start_byte
    return start_of(node.named_children[0])


def is_assigned(node: Node) -> bool:
    """Return whether a dotted name is given a value, or deleted."""
    parent = node.parent
    is_target = parent and "assignment" in parent.type and syntax.child(parent, "left") == node
    return bool(is_target or enclosing(node, "delete_statement"))


def argument_list(identifier: Node) -> Node | None:
    """Return the arguments with which the name is called, if it is."""
    callee = reference(identifier)
    call = callee.parent
    found = syntax.child(call, "arguments") if call and syntax.child(call, "function") == callee else None
    return found if found and found.type == "argument_list" else None


def arguments(listed: Node) -> tuple[list[Node], dict[str, Node]]:
    """Return a call's positional arguments, and its keyword arguments by name. `**` is named so."""
    given = [node for node in listed.named_children if node.type != "comment"]
    named = {
        node: syntax.text(syntax.child(node, "name")) or "**"
        for node in given
        if node.type in ("keyword_argument", "dictionary_splat")
    }
    return [node for node in given if node not in named], {name: node for node, name in named.items()}
