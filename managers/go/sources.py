"""Go source files: their imports and their top-level declarations, parsed on first use."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import Literal, NamedTuple

from tree_sitter import Node

from depbump.system.files import Files

from ..common import syntax
from ..common.paths import folders_above
from .systems import SYSTEMS, USUAL, constraint_holds, name_suits

Kind = Literal["func", "method", "type", "alias", "var", "const"]
WORD = re.compile(r"[^\W\d]\w*")
GO_RUN = re.compile(r"^//go:generate .*?\bgo (?:run|tool)(?: -\S+)* ([\w./~-]+)(?!\S)", re.MULTILINE)
_HEAD_TOKEN = re.compile(r'//.*|/\*[\s\S]*?(?:\*/|\Z)|"[^"\n]*"|`[^`]*`|\w+|[().]')
_BODY = re.compile(r"^((?:func |var |\) ).*\{)(?: *//.*)?\n((?>(?:\t.*\n|\w+:\n|\n)*))", re.MULTILINE)
"""As gofmt lays it out. Other layouts are simply parsed whole."""
_TOKEN = re.compile(
    r"""//.*|/\*[\s\S]*?(?:\*/|\Z)|("(?:[^"\\\n]|\\.)*"|`[^`]*`|'(?:[^'\\\n]|\\.)*'|\d[\w.]*|\w+"""
    r"|[<>=!:]=|&&|\|\||<-|\+\+|--|\.\.\.|\S|\n)"
)
_ENDS_STATEMENT = re.compile(r"""[\w"'`)\]}]|\+\+|--""")
NEW = "n_w"
"""The grammar predates `new(value)`, so that is parsed as a plain call of this name, which is as long."""
_NEW_OF_VALUE = re.compile(r"\bnew\((?!\[|(?:map|chan|struct|func|interface)\b)")


class Import(NamedTuple):
    path: str
    alias: str
    line: int
    column: int


class Declaration(NamedTuple):
    kind: Kind
    name: str
    """`Type.Method` for a method."""
    source: "Source"
    node: Node
    """In the outline. For a constant that repeats an earlier one's expression, the earlier one's."""
    line: int
    position: int = 0
    """Which of the names of `var a, b = ...`."""
    iota: int = 0

    @property
    def lines(self) -> list[str]:
        return self.source.lines[self.node.start_point[0] : self.node.end_point[0] + 1]

    @property
    def tokens(self) -> list[str]:
        return tokens_of("\n".join(self.lines))

    @property
    def head(self) -> str:
        """Its text, without a function's body."""
        body = self.node.child_by_field_name("body")
        length = (body.start_byte if body else self.node.end_byte) - self.node.start_byte
        return (self.node.text or b"")[:length].decode(errors="replace")


class Source:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text

    @cached_property
    def root(self) -> Node:
        return _parse(self.text)

    @cached_property
    def outline(self) -> Node:
        """The tree without the bodies of functions and tables, which are most of the cost. Lines stay."""
        return _parse(_BODY.sub(_emptied, self.text))

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(WORD.findall(self.text))

    @cached_property
    def qualifiers(self) -> frozenset[str]:
        """The words that stand before a dot."""
        return frozenset(re.findall(r"\b(\w++)\.", self.text))

    @property
    def package(self) -> str:
        return self._head[0]

    @property
    def imports(self) -> list[Import]:
        return self._head[1]

    @cached_property
    def _head(self) -> tuple[str, list[Import]]:
        """Read with no parser, as most files are only asked what they import."""
        tokens = (token for token in _HEAD_TOKEN.finditer(self.text) if not token[0].startswith("/"))
        clause = [token[0] for _, token in zip(range(2), tokens, strict=False)]
        imports, alias, state, line, seen = [], "", "between", 1, 0
        for token in tokens:
            word = token[0]
            if state == "between":
                if word != "import":
                    break
                state = "single"
            elif word in ("(", ")"):
                state = "group" if word == "(" else "between"
            elif word[0] in '"`':
                line, seen = line + self.text.count("\n", seen, token.start()), token.start()
                imports.append(Import(word[1:-1], alias, line, seen - self.text.rfind("\n", 0, seen)))
                alias, state = "", "group" if state == "group" else "between"
            else:
                alias = word
        return clause[1] if clause[:1] == ["package"] and clause[1:] else "", imports

    @cached_property
    def constraint(self) -> str:
        if posixpath.basename(self.path).startswith(("_", ".")):
            return "ignore"
        head = self.text.partition("\npackage ")[0]
        if found := re.search(r"^//go:build (.{1,500})", head, re.MULTILINE):
            return found[1].strip()
        lines = re.findall(r"^// ?\+build (.{1,500})", head, re.MULTILINE)
        return "&&".join(f"({'||'.join(line.split()).replace(',', '&&')})" for line in lines)

    def is_built(self, system: str) -> bool:
        return name_suits(self.path, system) and constraint_holds(self.constraint, system)

    @cached_property
    def system(self) -> str:
        """The first that builds it."""
        return next(filter(self.is_built, SYSTEMS), USUAL)

    @cached_property
    def by_name(self) -> dict[str, Declaration]:
        return {declaration.name: declaration for declaration in self.declarations}

    @cached_property
    def declarations(self) -> list[Declaration]:
        return [found for node in self.outline.named_children for found in self._declared(node)]

    def _declared(self, node: Node) -> Iterator[Declaration]:
        if node.type == "function_declaration":
            yield Declaration("func", field_text(node, "name"), self, node, syntax.line(node))
        elif node.type == "method_declaration":
            name = f"{receiver_name(node)}.{field_text(node, 'name')}"
            yield Declaration("method", name, self, node, syntax.line(node))
        elif node.type == "type_declaration":
            for spec in specs(node):
                kind: Kind = "alias" if spec.type == "type_alias" else "type"
                yield Declaration(kind, field_text(spec, "name"), self, spec, syntax.line(spec))
        elif node.type in ("var_declaration", "const_declaration"):
            kind, defining = "var" if node.type == "var_declaration" else "const", node
            for iota, spec in enumerate(specs(node)):
                defining = spec if kind == "var" or spec.child_by_field_name("value") else defining
                for position, word in enumerate(fields(spec, "name")):
                    yield Declaration(
                        kind, syntax.text(word), self, defining, syntax.line(word), position, iota
                    )

    def comment_above(self, line: int) -> str:
        above = (self.lines[number].lstrip() for number in range(line - 2, -1, -1))
        comment = [text[2:].strip() for text in takewhile(lambda text: text.startswith("//"), above)]
        return "\n".join(reversed(comment))


@lru_cache(maxsize=256)
def tokens_of(code: str) -> list[str]:
    """Return tokens that are the same for code that differs only in comments and layout."""
    tokens: list[str] = []
    for token in filter(None, _TOKEN.findall(code + "\n")):
        if token == "\n":
            tokens += [";"] if tokens and _ENDS_STATEMENT.match(tokens[-1]) else []
        elif token in ")]}" and tokens and tokens[-1] in ",;":
            tokens[-1] = token
        else:
            tokens.append(token)
    return tokens[:-1] if tokens[-1:] == [";"] else tokens


def _parse(text: str) -> Node:
    root = syntax.parse("go", text + "\n")
    if root.has_error and _NEW_OF_VALUE.search(text):
        return syntax.parse("go", _NEW_OF_VALUE.sub(f"{NEW}(", text) + "\n")
    return root


def _emptied(block: re.Match[str]) -> str:
    opening, rows = block.groups()
    closes = block.string.startswith("}\n", block.end()) and not rows.count("`") % 2
    is_body = not opening.endswith(("struct {", "interface {")) and "//" not in opening
    return opening + "\n" * block[0].count("\n") if closes and is_body else block[0]


def parts(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


def qualified(name: Node) -> Node:
    """Return the name with its qualifier or receiver."""
    parent = name.parent
    if parent and parent.type in ("selector_expression", "qualified_type") and parts(parent)[-1] == name:
        return parent
    return name


def fields(node: Node, name: str) -> list[Node]:
    return [
        child for child in node.children_by_field_name(name) if child.is_named and child.type != "comment"
    ]


def field_text(node: Node, name: str) -> str:
    return syntax.text(node.child_by_field_name(name))


def specs(declaration: Node) -> list[Node]:
    return [spec for part in parts(declaration) for spec in (parts(part) if "list" in part.type else [part])]


def receiver_type(method: Node) -> str:
    """Return a method's receiver type as it is written, such as `*List[T]`."""
    return "".join(field_text(part, "type") for part in parts(method.child_by_field_name("receiver")))


def receiver_name(method: Node) -> str:
    return receiver_type(method).strip("(*) \t").partition("[")[0]


def is_damaged(node: Node) -> bool:
    """Return whether a node has a syntax error, other than a semicolon that Go lets one leave out."""
    if node.is_error or node.is_missing:
        return node.is_error or node.is_named
    return node.has_error and any(map(is_damaged, node.children))


def module_files(files: Files, root: str) -> list[str]:
    """Return the Go files of the module in `root`, without those of the modules inside it."""
    return [
        name
        for name in files.names
        if name.endswith(".go")
        and name.startswith(f"{root}/" if root else "")
        and module_root(files, name) in (root, None)
    ]


def module_root(files: Files, path: str) -> str | None:
    return next((one for one in folders_above(path) if posixpath.join(one, "go.mod") in files.names), None)
