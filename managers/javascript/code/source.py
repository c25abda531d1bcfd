"""One parsed file of JavaScript or TypeScript, and small readings of its nodes."""

import re
from functools import cached_property

from tree_sitter import Node

from ...common.syntax import check_size, parse, text
from .markup import MARKUP, code_of, is_typescript
from .outline import Outline

SCRIPTS = ".js", ".cjs", ".mjs"
TYPED = ".ts", ".tsx", ".mts", ".cts"
SOURCES = *SCRIPTS, ".jsx", ".es6", *TYPED, *MARKUP
DECLARATIONS = ".d.ts", ".d.mts", ".d.cts"
FUNCTIONS = frozenset(
    "function_declaration function_expression arrow_function method_definition generator_function"
    " generator_function_declaration".split()
)
CLASSES = frozenset(("class", "class_declaration", "abstract_class_declaration"))
INTEROP = re.compile(r"(?:\(0, )?(?:\w+\.)?_+(?:interop\w+|import(?:Default|Star)|toESM)(?:\$\d+)?\)?")
"""The helpers that compilers put around a `require` that stands for an `import`."""
STAR_HELPER = re.compile(r"(?:\(0, )?(?:\w+\.)?_+(?:exportStar|export_star|reExport)\d*\)?")
"""The helpers that compilers call in place of `export *`."""
_COPIES_ALL = re.compile(
    rb"Object\.keys\(([\w$]+)\)\.forEach\((?s:.{0,600}?)(?:exports\[|defineProperty\(exports)"
)
DEEPEST = 1000
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_CODE = re.compile(
    rb"""(?<![^\s;{(,])(?://[^\n]*|/\*.*?(?:\*/|\Z))"""
    rb"""|(/?(?>(?:[^"'/]++|"(?>(?:[^"\\\n]++|\\.)*)"?|'(?>(?:[^'\\\n]++|\\.)*)'?)*))""",
    re.DOTALL,
)
"""A comment, or all the code up to the next slash."""
_STRINGS = re.compile(rb"""("(?>(?:[^"\\\n]++|\\.)*)"?)""")
_DECLARING = re.compile(rb"(?:var(?<!\wvar)|let(?<!\wlet)|const(?<!\wconst))\s")


TYPE_IMPORT = "import$"
"""Starts the name that stands in for an `import("x")` in a type, which the grammar often cannot read."""
_UNKNOWN_SYNTAX = re.compile(
    r"""(?x) type (?<=\bexport\ type) (?=\ \*)
    | \ (?:assert(?<=["']\ assert)|with(?<=["']\ with)) \ ?\{\ ?type\ ?:[^{}\n]*\}
    | defer (?<=\bimport\ defer) (?=\ [*\w])(?!\ from)
    | source (?<=\bimport\ source) (?=\ [*\w])(?!\ from)
    | global (?<=\ \ global) (?=\ \{)  # inside `declare module`
    | accessor (?<=\baccessor) (?=\ [\#\w])
    | in (?:(?<=[<\t]in)|(?<=[,\ ]\ in)) (?:\ out)? (?=\ [A-Z])  # the variance of a type's parameter
    | out (?:(?<=[<\t]out)|(?<=[,\ ]\ out)) (?=\ [A-Z])
    | < (?<=[\w)]<) [^<>`]{1,300}> (?=`)  # the type given to a tagged template
    """
)
"""Words that the grammars trip on, and that make no difference here. Each form starts with a plain
letter, which makes the search several times as fast."""
_IMPORT_IN_TYPE = re.compile(r"""import(?<=\bimport)\(["'][ -~]{1,200}?["']\)(?=\.[A-Z$_]|\s*>)""")


class Source:
    def __init__(self, path: str, content: str, in_outline: bool = False) -> None:
        """`in_outline` parses each block only when it is needed. It suits a package's files."""
        self.path, self.content, self.is_too_deep = path, content, False
        self.is_markup = path.endswith(MARKUP)
        self.typed = path.endswith(TYPED) or (self.is_markup and is_typescript(path, content))
        code = code_of(path, content) if self.is_markup else content
        self.data = self.written = code.encode()
        """What was parsed, and the same before any syntax was mended."""
        self._is_ascii = code.isascii()
        self.outline = Outline(self.data)
        grammar = "typescript.tsx" if path.endswith("x") else "typescript.typescript"
        if in_outline and not self.typed:
            check_size(code)
            self.root = self.outline.whole()
        else:
            self.root = parse(grammar if self.typed else "javascript", code)
        if self.root.has_error and (self.typed or not in_outline):
            others = [] if path.endswith(DECLARATIONS) else ["typescript.tsx"]
            self._mend(code, [grammar if self.typed else "javascript", *others])

    def _mend(self, code: str, grammars: list[str]) -> None:
        """Parse again without the syntax that the grammars lack. TypeScript's also reads most of Flow."""
        as_written, code = code, _UNKNOWN_SYNTAX.sub(lambda found: re.sub(r"[!-~]", " ", found[0]), code)
        code = _IMPORT_IN_TYPE.sub(lambda found: TYPE_IMPORT.ljust(len(found[0]), "_"), code)
        for grammar in list(dict.fromkeys(grammars))[code == as_written :]:
            root = parse(grammar, code)
            if _error_size(root) < _error_size(self.root):
                self.root, self.data = root, code.encode()
            if not root.has_error:
                return

    @cached_property
    def errors(self) -> list[Node]:
        return _errors(self.root)

    def column(self, node: Node) -> int:
        """Return a node's column in characters. Tree-sitter counts bytes."""
        column = node.start_point[1]
        if self._is_ascii:
            return column
        return len(self.data[node.start_byte - column : node.start_byte].decode(errors="replace"))

    def at(self, start: int, end: int, within: Node) -> Node | None:
        """Return the node that spans these bytes, or None if it lies too deep to step up from quickly."""
        if within.descendant_count > 4 * DEEPEST:
            cursor = within.walk()
            if all(cursor.goto_first_child_for_byte(start) is not None for _ in range(DEEPEST)):
                self.is_too_deep = True
                return None
        return within.descendant_for_byte_range(start, end)

    def words(self, word: str, within: Node | None = None) -> list[Node]:
        """Return the tokens that are spelt so. Searching the bytes is far quicker than walking the tree."""
        within, wanted = within or self.root, word.encode()
        found, at, end = [], within.start_byte, within.end_byte
        while wanted and (at := self.data.find(wanted, at, end)) >= 0:
            stop = at + len(wanted)
            if not (self.data[stop : stop + 1].isalnum() or self.data[max(at - 1, 0) : at].isalnum()):
                node = self.at(at, stop, within)
                if node and node.start_byte == at and node.end_byte == stop:
                    found.append(node)
            at = stop
        return found

    @cached_property
    def is_module(self) -> bool:
        return any(node.type in ("import_statement", "export_statement") for node in self.root.children)


def _errors(root: Node) -> list[Node]:
    """Return the stretches that the parser could not make sense of, and the tokens that it had to make up."""
    found, pending = [], [root]
    while pending:
        node = pending.pop()
        if node.is_error or node.is_missing:
            found.append(node)
        elif node.has_error:
            pending += node.children
    return found


def _error_size(root: Node) -> int:
    return sum(one.end_byte - one.start_byte + 1 for one in _errors(root))


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def parts(node: Node | None) -> list[Node]:
    return [one for one in node.named_children if not one.is_extra or one.type != "comment"] if node else []


def first(node: Node | None) -> Node | None:
    head = node.named_child(0) if node and node.named_child_count else None
    return next(iter(parts(node)), None) if head and head.type == "comment" else head


def child(node: Node | None, *types: str) -> Node | None:
    for one in node.children if node else ():
        if one.type in types:
            return one
    return None


def string(node: Node | None) -> str | None:
    """Return the value of a string literal, or of a template with nothing put in."""
    kind = node.type if node else ""
    is_plain = kind == "string" or (kind == "template_string" and not child(node, "template_substitution"))
    return unescape(text(node)[1:-1]) if is_plain else None


def unescape(raw: str) -> str:
    return (
        re.sub(r"(?s)\\([^ux])", lambda match: _ESCAPES.get(match[1], match[1]), raw) if "\\" in raw else raw
    )


def number(node: Node) -> float | None:
    spelt = text(node).replace("_", "").removesuffix("n")
    try:
        return float(int(spelt, 0) if spelt[:2].lower() in ("0x", "0o", "0b") else spelt)
    except (ValueError, OverflowError):
        return None


def key_of(node: Node | None) -> str | None:
    """Return the name that a property's key gives, or None if it is computed."""
    if node and node.type == "computed_property_name":
        return string(first(node))
    return string(node) if node and node.type == "string" else text(node) or None


def parameters(function: Node) -> list[Node]:
    lone = field(function, "parameter")
    return [lone] if lone else parts(field(function, "parameters"))


def copied_whole(node: Node, source: Source) -> str | None:
    """Return the variable whose members a loop puts in `exports`, as Babel writes `export *`."""
    found = _COPIES_ALL.match(source.data, node.start_byte, node.end_byte)
    return found[1].decode() if found else None


def without_comments(code: bytes) -> bytes:
    return b"".join(_CODE.findall(code))


def essence(code: bytes) -> bytes:
    """Return the code without comments, spacing, kinds of quotes and the keywords that declare."""
    pieces = _STRINGS.split(without_comments(code).replace(b"'", b'"'))
    rest = _DECLARING.sub(b"", b'"'.join(pieces[::2])).translate(None, b" \t\r\n\f\v;,")
    return b"".join([rest, *pieces[1::2]])
