"""Edits of an `import` statement or a `require` call."""

import re

from tree_sitter import Node

from depbump.records.findings import Edit

from ...common.syntax import text
from ..code.source import child, field, first, key_of, parts
from ..code.usage.references import Reference
from ..code.usage.scopes import enclosing
from .source_file import SourceFile

_LOADS = frozenset(("import_statement", "export_statement", "call_expression"))
_BINDINGS = frozenset(("import_statement", "lexical_declaration", "variable_declaration"))


class Import:
    """One place where a file loads a module. A form that cannot be changed gets no edits."""

    def __init__(self, file: SourceFile, root: Reference) -> None:
        self.file, self.root, self.specifier = file, root, file.node_at(root)
        self.node = enclosing(self.specifier, _LOADS)
        self.clause = child(self.node, "import_clause")
        self.is_require = text(field(self.node, "function")) == "require"

    @property
    def local(self) -> Node | None:
        """The variable that holds the module or its default export."""
        declarator = self.node.parent if self.node and self.is_require else None
        holder = (
            child(self.clause, "namespace_import") or self.clause or child(self.node, "import_require_clause")
        )
        name = field(declarator, "name") if declarator else child(holder, "identifier")
        return name if name and name.type == "identifier" else None

    @property
    def local_name(self) -> str:
        return text(self.local)

    def load(self, specifier: str) -> list[Edit]:
        """Return the edit that loads another path."""
        is_plain = self.root.mode == "file" or text(self.specifier) == self.root.name
        if specifier == self.root.name or not is_plain:
            return []
        return [Edit(self.root.path, self.root.line, self.root.column, self.root.name, specifier)]

    def take(self, name: str) -> list[Edit]:
        """Return the edits that bind this export where the module, or its default export, was bound."""
        file, node, local = self.file, self.node, self.local_name
        binding = local if name == "default" else f"{{ {_named(name, local)} }}"
        if node and self.is_require:
            outer = node.parent
            is_wrapped = (
                outer is not None and outer.type == "arguments" and "nterop" in text(outer.parent)[:40]
            )
            is_compiled = is_wrapped or (outer is not None and "__import" in text(outer.parent)[:20])
            is_modern = outer is not None and bool(child(outer.parent, "const"))
            if self.local and local == name and is_modern and not field(outer, "type"):
                return [file.replace(self.local, binding)]
            return [] if is_compiled else [file.after(node, f".{name}")]
        if equals := child(node, "import_require_clause"):
            keyword, closing = equals.children[0], equals.children[-1]
            opening = child(equals, "(") or keyword
            return [file.replace(keyword, f"{binding} from ", opening), file.replace(closing, "")]
        lone, others = first(self.clause), parts(self.clause)[1:]
        if lone and lone.type in ("identifier", "namespace_import") and not others:
            return [] if text(lone) == binding else [file.replace(lone, binding)]
        if lone and lone.type == "identifier" and name != "default" and others[0].type == "named_imports":
            return [file.replace(lone, f"{{ {_named(name, local)},", others[0].children[0])]
        return []

    def take_namespace(self) -> list[Edit]:
        """Return the edit that makes a lone default import an `import * as`."""
        listed = parts(self.clause)
        is_lone = [one.type for one in listed] == ["identifier"]
        return [self.file.replace(listed[0], f"* as {text(listed[0])}")] if is_lone else []

    def take_from_default(self, names: list[str], local: str) -> list[Edit]:
        """Return the edits that take these listed names from the default export, bound to `local`."""
        file, node, items = self.file, self.node, self.named()
        if self.is_require:
            return self.take("default") if len(names) == len(items) else []
        listed = first(self.clause)
        if not node or not listed or listed.type != "named_imports" or not file.is_free(local, node):
            return []
        pairs = (text(items[name]).replace(" as ", ": ") for name in names)
        taking = f"\n{file.indent_of(node)}const {{ {', '.join(pairs)} }} = {local}{text(child(node, ';'))}"
        kept = [text(one) for name, one in items.items() if name not in names]
        last = node
        while (following := last.next_named_sibling) and following.type == "import_statement":
            last = following
        clause = f"{local}, {{ {', '.join(kept)} }}" if kept else local
        return [file.replace(listed, clause), file.after(last, taking)]

    def list_members(self, labels: list[Node]) -> list[Edit]:
        """Return the edits that import these members of the default import by name, and write them bare."""
        file, local, listed = self.file, self.local, child(self.clause, "named_imports")
        dotted = [
            one.parent for one in labels if one.parent and text(one.parent) == f"{text(local)}.{text(one)}"
        ]
        names = sorted({text(one) for one in labels})
        is_free = local is not None and all(file.is_free(name, local) for name in names)
        is_tag = any(
            text(one.children[-1]).islower() and one.parent and "jsx" in one.parent.type for one in dotted
        )
        if not local or local.parent != self.clause or len(dotted) < len(labels) or not is_free or is_tag:
            return []
        kept = f"{text(local)}, " if len(file.scopes.uses(local)) > len(dotted) else ""
        if listed:
            heading = file.replace(local, f"{kept}{{ {', '.join(names)},", listed.children[0])
        else:
            heading = file.replace(local, f"{kept}{{ {', '.join(names)} }}")
        return [heading, *(file.replace(one, text(one.children[-1])) for one in dotted)]

    def take_elsewhere(self, name: str, successor: str, specifier: str) -> list[Edit]:
        """Return the edits that import another export of another module in place of a listed name."""
        file, node, items = self.file, self.node, self.named()
        item = items[name]
        if len(items) == 1 and len(parts(self.clause)) < 2:
            label = field(item, "name") or field(item, "key") or item
            is_default = (
                successor == "default" and self.clause is not None and item.type == "import_specifier"
            )
            local = text(field(item, "alias") or label)
            edits = (
                [file.replace(self.clause, local)]
                if is_default and self.clause
                else file.rename(label, successor)
            )
            return [*edits, *self.load(specifier)] if edits else []
        if not node or not self.clause or child(node, "type") or child(item, "type"):
            return []
        local, quote = text(field(item, "alias") or field(item, "name")), text(field(node, "source"))[0]
        binding = local if successor == "default" else f"{{ {_named(successor, local)} }}"
        line = f"import {binding} from {quote}{specifier}{quote}{text(child(node, ';'))}"
        if len(items) == 1 and (default := first(self.clause)):
            dropping = [file.replace(self.clause, text(default))]
        else:
            dropping = _without(file, list(items.values()), [item])
        return [file.after(node, f"\n{file.indent_of(node)}{line}"), *dropping] if dropping else []

    def as_import(self, name: str | None, is_module: bool) -> list[Edit]:
        """Return the edits that load by `import` what was required; `name` is the export to take, if one.

        That takes a file that is an ES module already, or a place where the code can wait.
        """
        node = self.node
        if not node or not self.is_require:
            return []
        specifier, declarator = text(first(field(node, "arguments"))), node.parent
        statement = declarator.parent if declarator and declarator.type == "variable_declarator" else None
        is_top = (
            statement is not None and statement.parent == self.file.source.root and len(parts(statement)) == 1
        )
        clause = (
            _clause(field(declarator, "name"), name)
            if is_module and is_top and child(statement, "const")
            else ""
        )
        if statement and clause:
            return [
                self.file.replace(statement, f"import {clause} from {specifier}{text(child(statement, ';'))}")
            ]
        # TypeScript may compile it back.
        if self.file.may_await(node) and not (self.file.source.typed or self.file.may_join_line_before(node)):
            loaded = f"await import({specifier})"
            return [
                self.file.replace(
                    node, f"({loaded}).{name}" if name else loaded if statement else f"({loaded})"
                )
            ]
        return []

    def named(self) -> dict[str, Node]:
        """Return the items of its `{ }` list, by the name that each takes."""
        items = parts(child(self.clause, "named_imports") or child(self.node, "export_clause"))
        declarator = self.node.parent if self.node and self.is_require else None
        pattern = field(declarator, "name")
        items = parts(pattern) if pattern and pattern.type == "object_pattern" else items
        return {key_of(field(one, "name") or field(one, "key") or one) or "": one for one in items}

    def move(self, names: list[str], specifier: str) -> list[Edit]:
        """Return the edits that take these names from another path, and the others from where they are."""
        file, node, items = self.file, self.node, self.named()
        if len(names) == len(items) and len(parts(self.clause)) < 2:
            return self.load(specifier)
        node = node if self.clause else enclosing(node, _BINDINGS) if self.is_require else None
        if not node or (self.is_require and len(parts(node)) > 1):
            return []
        moved, quote = [items[name] for name in names], text(self.specifier and self.specifier.parent)[0]
        listed, source = f"{{ {', '.join(map(text, moved))} }}", quote + specifier + quote
        if self.is_require:
            line = f"{text(node.children[0])} {listed} = require({source})"
        else:
            line = f"import {'type ' if child(node, 'type') else ''}{listed} from {source}"
        line += text(child(node, ";"))
        dropping = _without(file, list(items.values()), moved)
        return [file.after(node, f"\n{file.indent_of(node)}{line}"), *dropping] if dropping else []

    def if_unused_after(self, edits: list[Edit]) -> tuple[set[Edit], list[Edit]]:
        """Return the edits that between them take away every use of its variable, and those that drop it."""
        local, lines, taking = self.local, self.file.editor.lines, set[Edit]()
        is_kept = re.compile(rf"(?<![\w$.]){re.escape(self.local_name)}(?![\w$])").search
        starts = {lines.offset(one.line, one.column): one for one in edits if not is_kept(one.new)}
        if any(one.line == self.root.line for one in edits):
            return set(), []  # the import has an edit already
        for use in self.file.scopes.uses(local) if local else ():
            edit = starts.get(self.file.editor.start(use))
            if not edit or not edit.old.startswith(f"{self.local_name}."):
                return set(), []
            taking.add(edit)
        return taking, without_binding(self.file, local) if local and taking else []


def without_binding(file: SourceFile, name: Node) -> list[Edit]:
    """Return the edit that drops one name of an import or a pattern, or else its whole statement."""
    item = name.parent if name.parent and name.parent.type in ("import_specifier", "pair_pattern") else name
    listed, statement, editor = item.parent, enclosing(item, _BINDINGS), file.editor
    if not statement or not statement.parent or statement.parent.type not in ("program", "statement_block"):
        return []
    if listed and listed.type in ("named_imports", "object_pattern") and len(parts(listed)) > 1:
        return [] if child(listed, "rest_pattern") else _without(file, parts(listed), [item])
    if statement.type == "import_statement":
        is_alone = len(parts(child(statement, "import_clause"))) == 1
    else:
        declarator = first(statement)
        is_plain = re.fullmatch(r"[\w$.]+|require\([^()]*\)", text(field(declarator, "value")))
        is_alone = (
            len(parts(statement)) == 1 and field(declarator, "name") in (item, listed) and bool(is_plain)
        )
    start, end, indent = editor.start(statement), editor.end(statement), file.indent_of(statement)
    if file.source.column(statement) == len(indent) and editor.lines.text[end : end + 1] == "\n":
        start, end = start - len(indent), end + 1
    return [editor.between(start, end, "")] if is_alone else []


def _without(file: SourceFile, items: list[Node], gone: list[Node]) -> list[Edit]:
    """Return the edits that drop some items of a list. Each goes with a comma that no other edit takes."""
    editor, edits = file.editor, []
    for before, item, after in zip([None, *items], items, [*items[1:], None], strict=False):
        if item not in gone:
            continue
        if before and file.claim(f"the comma after {before.end_byte}", item):
            start, end = editor.end(before), editor.end(item)
        elif after and file.claim(f"the comma after {item.end_byte}", item):
            start, end = editor.start(item), editor.start(after)
        elif not after:
            comma = item.next_sibling if item.next_sibling and item.next_sibling.type == "," else item
            start, end = editor.start(item), editor.end(comma)
        else:
            return []
        edits.append(editor.between(start, end, ""))
    return edits


def _named(name: str, local: str) -> str:
    return name if name == local else f"{name} as {local}"


def _clause(pattern: Node | None, name: str | None) -> str:
    """Return the clause of an `import` that binds what a declaration's pattern did, or "" if none can."""
    if pattern and pattern.type == "identifier":
        local = text(pattern)
        return f"* as {local}" if not name else local if name == "default" else f"{{ {_named(name, local)} }}"
    pairs = [(text(field(one, "key") or one), text(field(one, "value") or one)) for one in parts(pattern)]
    is_plain = (
        pattern and pattern.type == "object_pattern" and all(f"{a}{b}".isidentifier() for a, b in pairs)
    )
    return f"{{ {', '.join(_named(*pair) for pair in pairs)} }}" if is_plain and not name else ""
