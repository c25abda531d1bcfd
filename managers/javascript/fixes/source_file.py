"""A file of the repo, with the edits that put one name in place of another."""

import re
from functools import cached_property

from tree_sitter import Node

from depbump.records.findings import Edit

from ...analysis.node_edits import NodeEditor
from ...common.positions import Lines
from ...common.syntax import line, text
from ..code.source import FUNCTIONS, Source, child, field, parts
from ..code.usage.references import Reference
from ..code.usage.scopes import Scopes, enclosing, is_assigned

_CALLS = frozenset(("call_expression", "new_expression", "jsx_opening_element", "jsx_self_closing_element"))
_NEVER_WAITS = {"field_definition", "public_field_definition", "class_static_block", "formal_parameters"}
_DOTTED = "member_expression", "nested_type_identifier", "nested_identifier"
_RESERVED = frozenset(
    "arguments await break case catch class const continue debugger default delete do else enum eval export"
    " extends false finally for function if implements import in instanceof interface let new null package"
    " private protected public return static super switch this throw true try typeof var void while with"
    " yield".split()
)


class SourceFile:
    def __init__(self, path: str, content: str, claims: dict[str, int]) -> None:
        """`claims` holds what the edits of this file have claimed so far, each with the edit's first byte."""
        self.path, self.source, self._rows = path, Source(path, content), content.split("\n")
        self.scopes, self._claims = Scopes(self.source), claims
        self._parsed_rows = self.source.data.decode().split("\n")

    @cached_property
    def editor(self) -> NodeEditor:
        return NodeEditor(self.path, self.source.written.decode())

    def node_at(self, reference: Reference) -> Node | None:
        """Return the token at which a step stands, if that is in this file."""
        if reference.path != self.path:
            return None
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

    def parses_after(self, edits: list[Edit]) -> bool:
        """Return whether these edits, which do not overlap, bring in no syntax error."""
        content, pieces, done = self.source.content, list[str](), 0
        lines = Lines(content)
        for edit in sorted(set(edits)):
            start = lines.offset(edit.line, edit.column)
            pieces += content[done:start], edit.new
            done = start + len(edit.old)
        return len(Source(self.path, "".join([*pieces, content[done:]])).errors) <= len(self.source.errors)

    def indent_of(self, node: Node) -> str:
        row = self._rows[line(node) - 1]
        return row[: len(row) - len(row.lstrip())]

    def may_join_line_before(self, node: Node) -> bool:
        """Return whether a bracket in front of a node would make a call of the statement before it."""
        statement = enclosing(node, frozenset(("expression_statement",)))
        before = (
            statement.prev_named_sibling if statement and statement.start_byte == node.start_byte else None
        )
        return before is not None and not text(before).endswith(";")

    def may_await(self, node: Node) -> bool:
        function = enclosing(node, FUNCTIONS | _NEVER_WAITS)
        return bool(child(function, "async")) if function else self.path.endswith((".mjs", ".mts"))

    def is_in_markup(self, node: Node) -> bool:
        is_lone = node.parent is not None and node.parent.type == "expression_statement"
        return self.source.is_markup and (is_lone or self._rows[line(node) - 1].lstrip().startswith("<"))

    def declares(self, name: str) -> bool:
        """Return whether the file has a variable of this name, which would hide a global one."""
        return any(self.scopes.declaration(one) for one in self.source.words(name) if _is_variable(one))

    def is_free(self, name: str, at: Node) -> bool:
        """Return whether a variable of this name can be declared at a node, which then has it to itself."""
        is_taken = (
            name in _RESERVED or self.source.is_markup or any(map(_is_variable, self.source.words(name)))
        )
        return not is_taken and self.claim(name, at)

    def claim(self, thing: str, at: Node) -> bool:
        """Return whether the edit at this node is the first to need something that only one can have."""
        return self._claims.setdefault(thing, at.start_byte) == at.start_byte

    def rename(self, label: Node | None, way: str, levels: int = 0) -> list[Edit]:
        """Return the edits that put a plain or dotted name in place of a member, an import or a key.

        `levels` is how many of the members that are written before it go too.
        """
        holder = label.parent if label else None
        if not label or not holder or self.is_in_markup(label) or holder.type == "import_clause":
            return []
        if holder.type in _DOTTED:
            return [
                one for each in (holder, self._closing(holder)) for one in self._rewrite(each, way, levels)
            ]
        if levels:
            return []
        if local := bound_by(label):
            return self._rebind(label, local, way)
        if "." in way:
            return []
        is_short = holder.type == "export_specifier" and not field(holder, "alias")
        if is_short or label.type.startswith("shorthand_property"):
            return [self.replace(label, f"{way}{' as' if is_short else ':'} {text(label)}")]
        return [self.replace(label, text(label).replace(text(label).strip("'\"`"), way))]

    def _rewrite(self, dotted: Node | None, way: str, levels: int) -> list[Edit]:
        start = dotted
        for _ in range(levels):
            start = parts(start)[0] if start and start.type in _DOTTED else None
        if not dotted or not start or start.type not in _DOTTED:
            return []
        return [self.replace(start.children[-1], way, dotted.children[-1])]

    def _closing(self, tag_name: Node) -> Node | None:
        """Return the name in the closing tag, if this is the name of a JSX element with children."""
        tag = tag_name.parent
        if tag and tag.type == "member_expression":
            return field(self._closing(tag), "object")
        is_opening = tag is not None and tag.type == "jsx_opening_element" and field(tag, "name") == tag_name
        return field(field(tag.parent, "close_tag"), "name") if tag and is_opening else None

    def _rebind(self, label: Node, local: Node, way: str) -> list[Edit]:
        """Bind the first name of `way`. The variable takes that name too where nothing else has it."""
        name, dot, rest = way.partition(".")
        uses = self.scopes.uses(local)
        is_public = enclosing(label, frozenset(("export_statement", "statement_block")))
        is_fixed = bool(is_public and is_public.type == "export_statement") or self.source.is_markup
        is_tag = any(one.parent and one.parent.type.startswith("jsx_") for one in uses)
        is_fixed |= is_tag and name[0].islower() and not dot  # it would name an element of HTML
        is_fixed |= (
            self.scopes.declaration(local) != local
            or any(map(is_assigned, uses))
            or bool(self.source.words("eval"))
        )
        follows = local == label and not is_fixed and self.is_free(name, label)
        edits = self.respell(uses, (name if follows else text(local)) + dot + rest) if follows or dot else []
        if edits is None or (dot and is_fixed):
            return []
        sign = " as" if label.parent and label.parent.type == "import_specifier" else ":"
        binding = name if follows or local != label else f"{name}{sign} {text(local)}"
        return [self.replace(label, binding), *edits]

    def respell(self, uses: list[Node], new: str) -> list[Edit] | None:
        """Return the edits that put a plain or dotted name at a variable's uses, or None if one refuses."""
        edits = []
        for use in uses:
            holder = use.parent
            is_exported = holder is not None and holder.type == "export_specifier"
            if (is_exported and not re.fullmatch(r"[\w$]+", new)) or self.is_in_markup(use):
                return None
            if use.type == "shorthand_property_identifier":
                edits.append(self.replace(use, f"{text(use)}: {new}"))
            else:
                is_short = is_exported and not field(holder, "alias")
                edits.append(self.replace(use, f"{new} as {text(use)}" if is_short else new))
        return edits


def bound_by(label: Node) -> Node | None:
    """Return the variable that an import or a pattern binds a member to."""
    holder = label.parent
    if holder and holder.type == "import_specifier":
        return field(holder, "alias") or label
    local = field(holder, "value") if holder and holder.type == "pair_pattern" else None
    if local and local.type == "identifier":
        return local
    return label if holder and holder.type == "object_pattern" else None


def _is_variable(word: Node) -> bool:
    return word.type not in ("property_identifier", "string_fragment", "jsx_text")
