"""Rewrites the references of one file to names that have moved, and keeps its imports in step."""

import ast
import re
from collections import defaultdict

from tree_sitter import Node

from depbump.records.findings import Edit

from ...common import syntax
from ..code.model.evaluator import Evaluator
from .destinations import Destination
from .source_file import SourceFile, argument_list, arguments, enclosing, imported_name, reference


class References:
    def __init__(self, file: SourceFile, new: Evaluator) -> None:
        self.file, self.new = file, new
        self.imports = list(file.imports())

    def spell(self, to: Destination, at: Node) -> tuple[str, list[Edit]] | None:
        """Return how the code at a node can spell a destination, and the import that this takes."""
        dotted, first = f"{to.module}.{to.path}", to.path.partition(".")[0]
        visible = [each for each in self.imports if _is_visible(each[0], at)]
        for _, alias, source in sorted(visible, key=lambda each: -len(each[2])):
            rest = dotted.removeprefix(source)
            if (
                f"{dotted}.".startswith(f"{source}.")
                and self._is_loaded(source, to)
                and not self.file.is_rebound(alias)
            ):
                return (alias + rest).removeprefix("*."), []
        is_taken = self.file.is_rebound(first) or any(alias == first for _, alias, _ in self.imports)
        if to.module == "builtins":
            return None if is_taken else (to.path, [])
        anchors = [
            each for each, _, source in visible if self.new.owns(source) and self.file.starts_line(each)
        ]
        root = to.module.partition(".")[0]
        if not anchors or (
            is_taken and (self.file.variables(root) or any(each[1] == root for each in self.imports))
        ):
            return None
        if is_taken:
            return dotted, [self.file.add_import(anchors[0], f"import {to.module}")]
        return to.path, [self.file.add_import(anchors[0], f"from {to.module} import {first}")]

    def _is_loaded(self, source: str, to: Destination) -> bool:
        """Return whether importing `source` makes the destination's module an attribute of it."""
        module = self.new.package.module(source)
        return len(source) >= len(to.module) or bool(module and to.module in module.imports)

    def rename(self, node: Node, to: Destination, owner: str, sign: str = "") -> list[Edit]:
        """Return the edits that make a read, which ends at this node, get the destination instead."""
        whole = reference(node)
        if to.module in ("", owner) and whole != node and not sign:
            return [self.file.replace(node, to.path)]
        if not to.module or not (spelled := self.spell(to, node)):
            return []
        needs_brackets = (
            sign and whole.parent and whole.parent.type in ("attribute", "binary_operator", "unary_operator")
        )
        return [
            *spelled[1],
            self.file.replace(whole, f"({sign}{spelled[0]})" if needs_brackets else sign + spelled[0]),
        ]

    def inline(self, node: Node, template: ast.Lambda, to: Destination, owner: str) -> list[Edit]:
        """Return the edits that replace the call of a wrapper with the call that the wrapper made."""
        listed, names = argument_list(node), [each.arg for each in template.args.args]
        if (
            not listed
            or not isinstance(template.body, ast.Call)
            or re.search(r"[(,]\s*\*|#", syntax.text(listed))
        ):
            return []
        positional, keywords = arguments(listed)
        given = dict(zip(names, map(syntax.text, positional), strict=False))
        given |= {name: syntax.text(syntax.child(each, "value")) for name, each in keywords.items()}
        values = (
            dict(zip(reversed(names), map(ast.unparse, reversed(template.args.defaults)), strict=False))
            | given
        )
        if values.keys() != set(names) or not (edits := self.rename(node, to, owner)):
            return []

        def filled(value: ast.expr) -> str:
            if isinstance(value, ast.UnaryOp):
                operand = filled(value.operand)
                operand = operand if re.fullmatch(r"[\w.]+", operand) else f"({operand})"
                return ast.unparse(ast.UnaryOp(value.op, ast.Name(operand)))
            return values[value.id] if isinstance(value, ast.Name) else ast.unparse(value)

        parts = [
            *map(filled, template.body.args),
            *(f"{each.arg}={filled(each.value)}" for each in template.body.keywords),
        ]
        return [*edits, self.file.replace(listed, f"({', '.join(parts)})")]

    def reimport(self, statement: Node, moves: dict[str, Destination]) -> list[Edit]:
        """Return the edits that make a `from` import take these names from their destinations."""
        items, edits = {}, []
        for name, alias in map(imported_name, statement.children_by_field_name("name")):
            if not (to := moves.get(name)):
                continue
            if not alias and to.path != name and self._can_rename(name, to):
                edits += [self.file.replace(each, to.path) for each in self.file.variables(name)]
                alias = to.path
            item = to.path if (alias or name) == to.path else f"{to.path} as {alias or name}"
            is_imported = any(
                each != statement and _is_visible(each, statement) and (bound, source) == (item, to.dotted)
                for each, bound, source in self.imports
            )
            is_needless = len(statement.children_by_field_name("name")) > 1 or self.file.delete_line(
                statement
            )
            items[name] = (
                ""
                if is_needless and (is_imported or (to.module, item) == ("builtins", to.path))
                else to.module,
                item,
            )
        return found + edits if (found := self.file.reimport(statement, items)) else []

    def imported_at(self, node: Node) -> Node | None:
        """Return the name in the `from` import that binds this variable."""
        name = syntax.text(node)
        statements = (each for each, alias, _ in self.imports if alias == name and _is_visible(each, node))
        items = (
            item
            for each in statements
            if each.type == "import_from_statement"
            for item in each.children_by_field_name("name")
        )
        return next((item for item in items if syntax.text(item) == name and reference(node) == node), None)

    def _can_rename(self, name: str, to: Destination) -> bool:
        """Return whether the file alone knows the imported name, and has the new one free."""
        tree, stem = self.new.tree, self.file.path.removesuffix(".py").rpartition("/")[2]
        is_shared = (
            stem == "__init__"
            or re.search(rf"""["']{name}\b""", self.file.lines.text)
            or any(
                path != self.file.path and (name in tree.texts()[path] or "import *" in tree.texts()[path])
                for path in tree.naming([stem])
            )
        )
        bindings = [
            (alias, source)
            for _, alias, source in self.imports
            if alias in (name, to.path) and source != to.dotted
        ]
        return not (
            is_shared or len(bindings) > 1 or self.file.is_rebound(name) or self.file.is_rebound(to.path)
        )

    def move_module(self, node: Node, old: str, new: str) -> list[Edit]:
        """Return the edits of an import of a module that has a new name, and of the reads through it."""
        item = enclosing(node, "dotted_name")
        if not item or not item.parent or syntax.text(item) != old:
            return []
        reads = []
        if item.parent.type == "import_statement":  # with no alias, the code spells the whole name
            for each in self.file.variables(old.partition(".")[0]):
                while each.parent and each.parent.type == "attribute" and syntax.text(each) != old:
                    each = each.parent
                reads += [each] if syntax.text(each) == old else []
        return [self.file.replace(each, new) for each in (item, *reads)]

    def unused_imports(self, edits: list[Edit]) -> dict[Edit, list[Edit]]:
        """Return, for the edits that remove a module's last uses, those that remove its import."""
        found: dict[Edit, list[Edit]] = defaultdict(list)
        for statement, alias, source in self.imports:
            removing = [edit for edit in set(edits) if edit.old.startswith(f"{alias}.")]
            is_kept = any(
                re.search(rf"\b{re.escape(alias)}\.", edit.new) or edit.new.startswith("\n") for edit in edits
            )
            is_single = len(statement.children_by_field_name("name")) == 1 and not self.file.path.endswith(
                "__init__.py"
            )
            if (
                self.new.owns(source)
                and is_single
                and not is_kept
                and len(removing) == len(self.file.variables(alias))
            ):
                for edit in removing:
                    found[edit] += self.file.delete_line(statement)
        return found


def _is_visible(statement: Node, at: Node) -> bool:
    """Return whether an import has run, in a block around the node, by the time that the node does."""
    block = statement.parent
    return bool(block and statement.start_byte <= at.start_byte < block.end_byte)
