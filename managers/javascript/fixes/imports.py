"""Edits of an `import` statement or a `require` call."""

from tree_sitter import Node

from depbump.records.findings import Edit

from ...common.syntax import text
from ..code.source import child, field, first, key_of, parts
from ..code.usage.references import Reference
from ..code.usage.scopes import enclosing
from .source_file import SourceFile

_LOADS = frozenset(("import_statement", "export_statement", "call_expression"))


class Import:
    """One place where a file loads a module. A form that cannot be changed gets no edits."""

    def __init__(self, file: SourceFile, root: Reference) -> None:
        self.file, self.root, self.specifier = file, root, file.node_at(root)
        self.node = enclosing(self.specifier, _LOADS)
        self.clause = child(self.node, "import_clause")
        self.is_require = text(field(self.node, "function")) == "require"

    @property
    def local_name(self) -> str:
        """The variable that holds the module or its default export."""
        declarator = self.node.parent if self.node and self.is_require else None
        holder = (
            child(self.clause, "namespace_import") or self.clause or child(self.node, "import_require_clause")
        )
        return text(field(declarator, "name") if declarator else child(holder, "identifier"))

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
        if self.file.may_await(node) and not self.file.source.typed:  # TypeScript may compile it back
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
        if not node or not self.clause:
            return []
        moved, quote = [items[name] for name in names], text(field(node, "source"))[0]
        keyword = "import type" if child(node, "type") else "import"
        line = f"{keyword} {{ {', '.join(map(text, moved))} }} from {quote}{specifier}{quote}"
        line += text(child(node, ";"))
        return [
            file.after(node, f"\n{file.indent_of(node)}{line}"),
            *_without(file, list(items.values()), moved),
        ]


def _without(file: SourceFile, items: list[Node], gone: list[Node]) -> list[Edit]:
    """Return the edit that drops some items of a list, and keeps its spacing."""
    written = file.source.written
    gap = written[items[0].end_byte : items[1].start_byte].decode() if items[1:] else ""
    return [file.replace(items[0], gap.join(text(one) for one in items if one not in gone), items[-1])]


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
