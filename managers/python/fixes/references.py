"""Rewrites the references of one file to names that have moved, and keeps its imports in step."""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping

from tree_sitter import Node

from depbump.records.findings import Edit

from ...common import syntax
from ..code.model.source_tree import SourceTree
from .destinations import Destination
from .source_file import SourceFile, enclosing, imported_name, reference

Move = Destination | list[Edit]
"""What becomes of an imported name: it is imported from elsewhere, or these edits replace all its uses."""


class References:
    """The imports of one file, and the edits that change what its names refer to.

    `owns` tells the modules of what is upgraded, and `imports_of` the modules that one of them loads.
    """

    def __init__(
        self,
        file: SourceFile,
        tree: SourceTree,
        owns: Callable[[str], bool],
        imports_of: Callable[[str], Collection[str]] = lambda module: (),
    ) -> None:
        self.file, self.tree, self.owns, self.imports_of = file, tree, owns, imports_of
        self.imports = list(file.imports())

    def spell(self, to: Destination, at: Node) -> tuple[str, list[Edit]] | None:
        """Return how the code at a node can spell a destination, and the import that this takes."""
        dotted, first = f"{to.module}.{to.path}".rstrip("."), to.path.partition(".")[0]
        visible = [each for each in self.imports if _is_visible(each[0], at)]
        for statement, alias, source in sorted(visible, key=lambda each: -len(each[2])):
            is_within = f"{dotted}.".startswith(f"{source}.") and (alias != "*" or dotted != source)
            spelled = (alias + dotted.removeprefix(source)).removeprefix("*.")
            is_hidden = self.file.is_rebound(spelled.partition(".")[0]) or self._is_ambiguous(alias)
            if is_within and self._is_loaded(statement, source, to) and not is_hidden:
                return spelled, []
        if to.module == "builtins":
            return (to.path, []) if self._is_free(first, f"builtins.{first}") else None
        anchors = [each for each, _, source in visible if self.owns(source) and self.file.is_alone(each)]
        root = to.module.partition(".")[0]
        options = [(dotted, root, root, f"import {to.module}")]
        if first:  # the package's own names are taken one by one, and others keep their module's name
            by_name = to.path, first, f"{to.module}.{first}", f"from {to.module} import {first}"
            options.insert(0 if self.owns(to.module) and root not in sys.stdlib_module_names else 1, by_name)
        for spelled, name, meaning, line in options if anchors else ():
            # An import in a function makes the name local, also for the lines above it.
            function = enclosing(anchors[0], "function_definition") or anchors[0]
            above = range(function.start_byte, anchors[0].start_byte)
            is_used_above = any(each.start_byte in above for each in self.file.variables(name))
            if self._is_free(name, meaning) and not is_used_above:
                return spelled, [self.file.add_import(anchors[0], line)]
        return None

    def _is_ambiguous(self, alias: str) -> bool:
        """Return whether the file's imports give a name several meanings, as a fallback does."""
        return alias != "*" and len({source for _, each, source in self.imports if each == alias}) > 1

    def _is_free(self, name: str, meaning: str) -> bool:
        """Return whether a name can be given this meaning, and no line of the file relies on another."""
        meanings = {source for _, alias, source in self.imports if alias == name}
        if not meanings and self.file.variables(name):
            meanings = {f"builtins.{name}"}  # or it comes from a `*`
        return meanings <= {meaning} and not self.file.is_rebound(name)

    def _is_loaded(self, statement: Node, source: str, to: Destination) -> bool:
        """Return whether an import of `source` makes the destination's module an attribute of it."""
        is_named = statement.type == "import_statement" and f" {to.module}" in syntax.text(statement)
        return len(source) >= len(to.module) or is_named or to.module in self.imports_of(source)

    def rename(self, node: Node, to: Destination, owner: str, sign: str = "") -> list[Edit]:
        """Return the edits that make a read, which ends at this node, get the destination instead."""
        whole = reference(node)
        if whole != node and self._is_ambiguous(syntax.text(whole).partition(".")[0]):
            return []
        if to.module in ("", owner) and to.path and whole != node and not sign:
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

    def meaning(self, node: Node) -> str:
        """Return the full name that a dotted name spells, if it starts with an import."""
        first, dot, rest = syntax.text(node).partition(".")
        return next((source + dot + rest for _, alias, source in self.imports if alias == first), "")

    def local_name(self, statement: Node, name: str) -> str:
        """Return the variable that a `from` import binds a name to."""
        items = map(imported_name, statement.children_by_field_name("name"))
        return next((alias or name for each, alias in items if each == name), "")

    def uses(self, statement: Node, name: str) -> list[Node]:
        """Return the uses of an imported name, or none unless they are all in this file and all its own."""
        local = self.local_name(statement, name)
        return self.file.variables(local) if self._is_own(local) else []

    def reimport(self, statement: Node, moves: Mapping[str, Move]) -> list[Edit]:
        """Return the edits that make a `from` import take these names from elsewhere, or do without them."""
        items, edits = {}, list[Edit]()
        listed = list(map(imported_name, statement.children_by_field_name("name")))
        for name, alias in listed:
            if isinstance(to := moves.get(name), list):
                items[name], edits = ("", ""), edits + to
            elif to and not to.path:
                line = f"import {to.module}" + (
                    "" if (alias or name) == to.module else f" as {alias or name}"
                )
                items[name], edits = ("", ""), [*edits, self.file.add_import(statement, line)]
            elif to:
                if not alias and to.path != name and self._is_own(name) and self._is_free(to.path, to.dotted):
                    edits += [self.file.replace(each, to.path) for each in self.file.variables(name)]
                    alias = to.path
                item = to.path if (alias or name) == to.path else f"{to.path} as {alias or name}"
                is_needless = (to.module, item) in (("builtins", to.path), *items.values())
                is_needless |= any(
                    _is_visible(each, statement)
                    and (bound, source) == (item, to.dotted)
                    and each != statement
                    for each, bound, source in self.imports
                )
                can_go = len(listed) > 1 or self.file.delete_line(statement)
                items[name] = "" if is_needless and can_go else to.module, item
        found = self.file.reimport(statement, items) if self.file.is_alone(statement) or not edits else []
        return found + edits if found else []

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

    def _is_own(self, name: str) -> bool:
        """Return whether one import alone binds a variable, and no other file can take it from this one."""
        binding = [each for each, alias, _ in self.imports if alias == name]
        if len(binding) != 1 or _is_in_class(binding[0]):
            return False
        scope = range(*(enclosing(binding[0], "function_definition") or self.file.root).byte_range)
        is_within = all(each.start_byte in scope for each in self.file.variables(name))
        return is_within and not (self.file.is_rebound(name) or self.is_shared(name))

    def is_shared(self, name: str) -> bool:
        """Return whether a string, or another file, may rely on this file to bind a name."""
        texts, stem = self.tree.texts(), self.file.path.removesuffix(".py").rpartition("/")[2]
        others = (texts[path] for path in self.tree.naming([stem]) if path != self.file.path)
        listed = rf"\*|\((#.*\n|[^()#])*\b{name}\b|(.*\\\n)*.*\b{name}\b"
        by_string = rf""",\s*["']{name}["']"""  # as `getattr` and `patch.object` take it
        takes = re.compile(rf"{re.escape(stem)}(\.{name}\b| +import *({listed})| +as |{by_string})")
        is_open = stem == "__init__" or any(map(self.file.variables, ("globals", "eval")))
        return is_open or name in self.file.quoted_names or any(map(takes.search, others))

    def move_module(self, node: Node, old: str, new: str) -> list[Edit]:
        """Return the edits of an import of a module that has a new name, and of the reads through it."""
        item = enclosing(node, "dotted_name")
        if not item or not item.parent or syntax.text(item) != old:
            return []
        reads = []
        if item.parent.type == "import_statement":  # with no alias, the code spells the whole name
            was, now = (each.partition(".")[0] for each in (old, new))
            for each in self.file.variables(was):
                while each.parent and each.parent.type == "attribute" and syntax.text(each) != old:
                    each = each.parent
                reads += [each] if syntax.text(each) == old else []
            is_only_import = sum(alias == was for _, alias, _ in self.imports) == 1
            is_needed = is_only_import and len(reads) < len(self.file.variables(was))
            if was != now and (is_needed or not self._is_free(now, now)):
                return []
        return [self.file.replace(each, new) for each in (item, *reads)]

    def unused_imports(self, edits: list[Edit]) -> dict[Edit, list[Edit]]:
        """Return, for the edits that remove a module's last uses, those that remove its import."""
        found: dict[Edit, list[Edit]] = defaultdict(list)
        for statement, alias, source in self.imports if edits else ():
            if any(edit.line == syntax.line(statement) for edit in edits):
                continue  # the import has an edit already
            removing = [edit for edit in set(edits) if edit.old.startswith(f"{alias}.")]
            is_kept = any(
                re.search(rf"(?<!import )(?<!from )\b{re.escape(alias)}\.", edit.new) for edit in edits
            )
            items = statement.children_by_field_name("name")
            # `import a.b` may be there for what `b` does as it loads.
            is_single = len(items) == 1 and all(
                edit.old.startswith(imported_name(items[0])[1] or syntax.text(items[0])) for edit in removing
            )
            is_unused = not is_kept and len(removing) == len(self.file.variables(alias))
            if removing and self.owns(source) and is_single and is_unused and not self.is_shared(alias):
                for edit in removing:
                    found[edit] += self.file.delete_line(statement)
        return found


def _is_visible(statement: Node, at: Node) -> bool:
    """Return whether an import has run, in a block around the node, by the time that the node does."""
    block = statement.parent
    is_around = block and statement.start_byte <= at.start_byte < block.end_byte
    return bool(is_around) and not _is_in_class(statement)


def _is_in_class(statement: Node) -> bool:
    """Return whether an import makes an attribute of a class, which its methods do not see as a variable."""
    scope = enclosing(statement, "class_definition", "function_definition")
    return bool(scope and scope.type == "class_definition")
