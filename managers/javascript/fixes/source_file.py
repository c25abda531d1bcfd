"""A file of the repo, with the edits that put one name in place of another."""

from tree_sitter import Node

from depbump.records.findings import Edit

from ...common.syntax import line, text
from ..code.source import FUNCTIONS, Source, child, field
from ..code.usage.references import Reference
from ..code.usage.scopes import enclosing

_CALLS = frozenset(("call_expression", "new_expression", "jsx_opening_element", "jsx_self_closing_element"))


class SourceFile:
    def __init__(self, path: str, content: str) -> None:
        self.path, self.source, self._rows = path, Source(path, content), content.split("\n")
        self._parsed_rows = self.source.data.decode().split("\n")

    def node_at(self, reference: Reference) -> Node | None:
        """Return the token at which a step stands."""
        row = "".join(self._parsed_rows[reference.line - 1 : reference.line])
        point = reference.line - 1, len(row[: reference.column].encode())
        return self.source.root.descendant_for_point_range(point, (point[0], point[1] + 1))

    def call_at(self, reference: Reference) -> Node | None:
        """Return the call of a step, if what it calls is written as a plain or dotted name."""
        node = self.node_at(reference)
        call = enclosing(node, _CALLS)
        callee = field(call, "function") or field(call, "constructor") or field(call, "name")
        return call if node and callee and callee.end_byte == node.end_byte else None

    def replace(self, first: Node, new: str, last: Node | None = None) -> Edit:
        """Return the edit that puts text in place of a node, or of all from one node to another."""
        written = self.source.written[first.start_byte : (last or first).end_byte].decode()
        return Edit(self.path, line(first), self.source.column(first), written, new)

    def before(self, node: Node, new: str) -> Edit:
        """Return the edit that puts text in front of a node. It touches only the first token."""
        while node.child_count:
            node = node.children[0]
        return self.replace(node, new + text(node))

    def after(self, node: Node, new: str) -> Edit:
        """Return the edit that puts text behind a node. It touches only the last token."""
        while node.child_count:
            node = node.children[-1]
        return self.replace(node, text(node) + new)

    def indent_of(self, node: Node) -> str:
        row = self._rows[line(node) - 1]
        return row[: len(row) - len(row.lstrip())]

    def may_await(self, node: Node) -> bool:
        function = enclosing(node, FUNCTIONS | {"field_definition", "public_field_definition"})
        return bool(child(function, "async")) if function else self.path.endswith((".mjs", ".mts"))

    def rename(self, label: Node | None, name: str) -> list[Edit]:
        """Return the edits that give a member, an import or a key another name. Local names stay."""
        holder = label.parent if label else None
        if not label or not holder or (self.source.is_markup and holder.type == "expression_statement"):
            return []
        if holder.type in ("import_specifier", "export_specifier") and not field(holder, "alias"):
            return [self.replace(label, f"{name} as {text(label)}")]
        if label.type.startswith("shorthand_property"):
            return [self.replace(label, f"{name}: {text(label)}")]
        is_default_import = holder.type == "import_clause"
        is_in_markup = self.source.is_markup and self._rows[line(label) - 1].lstrip().startswith("<")
        return (
            []
            if is_default_import or is_in_markup
            else [self.replace(label, name), *self._closing(holder, name)]
        )

    def _closing(self, tag_name: Node, name: str) -> list[Edit]:
        """Return the edit of the closing tag, if the name is that of a JSX element with children."""
        tag = tag_name.parent
        is_opening = tag is not None and tag.type == "jsx_opening_element" and field(tag, "name") == tag_name
        label = (
            field(field(field(tag.parent, "close_tag"), "name"), "property") if tag and is_opening else None
        )
        return [self.replace(label, name)] if label else []
