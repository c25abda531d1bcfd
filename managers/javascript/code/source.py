"""One parsed file of JavaScript or TypeScript, and small readings of its nodes."""

import re
from functools import cached_property

from tree_sitter import Node

from ...common.syntax import captures, check_size, parse, text
from .outline import Outline

SCRIPTS = ".js", ".cjs", ".mjs"
TYPED = ".ts", ".tsx", ".mts", ".cts"
COMPONENTS = ".vue", ".svelte"
SOURCES = *SCRIPTS, ".jsx", *TYPED, *COMPONENTS
DECLARATIONS = ".d.ts", ".d.mts", ".d.cts"
FUNCTIONS = frozenset(
    "function_declaration function_expression arrow_function method_definition generator_function"
    " generator_function_declaration".split()
)
CLASSES = frozenset(("class", "class_declaration", "abstract_class_declaration"))
INTEROP = re.compile(r"(?:\(0, )?(?:\w+\.)?_+(?:interop\w+|import(?:Default|Star)|toESM)(?:\$\d+)?\)?")
"""The helpers that compilers put around a `require` that stands for an `import`."""
DEEPEST = 1000
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_CODE = re.compile(
    rb"""(?<![^\s;{(,])(?://[^\n]*|/\*.*?(?:\*/|\Z))"""
    rb"""|(/?(?:[^"'/]++|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?)*+)""",
    re.DOTALL,
)
"""A comment, or all the code up to the next slash."""
_STRINGS = re.compile(rb"""("(?:[^"\\\n]++|\\.)*+"?)""")
_DECLARING = re.compile(rb"(?:var(?<!\wvar)|let(?<!\wlet)|const(?<!\wconst))\s")


class Source:
    def __init__(self, path: str, content: str, in_outline: bool = False) -> None:
        self.path, self.content = path, content
        self.typed = path.endswith(TYPED)
        self.grammar, self.is_too_deep = "javascript", False
        if path.endswith(COMPONENTS):
            self.typed = bool(re.search(r"""<script[^>]{0,200}lang=["']ts""", content))
            content = _scripts_of(content)
        if self.typed:
            self.grammar = "typescript.tsx" if path.endswith("x") else "typescript.typescript"
        self.data = content.encode()
        self._is_ascii = content.isascii()
        self.outline = Outline(self.data)
        if in_outline and not self.typed:
            check_size(content)
            self.root = self.outline.whole()
        else:
            self.root = parse(self.grammar, content)
        if self.root.has_error and not self.typed and "@flow" in content[:2000]:
            self.grammar = "typescript.tsx"  # the nearest grammar that has annotations
            self.root = parse(self.grammar, content)

    def column(self, node: Node) -> int:
        """In characters, where tree-sitter counts bytes."""
        column = node.start_point[1]
        if self._is_ascii:
            return column
        return len(self.data[node.start_byte - column : node.start_byte].decode(errors="replace"))

    def at(self, start: int, end: int, within: Node) -> Node | None:
        """None where the code is nested so deeply that each step up from the node would be slow."""
        if within.descendant_count > 4 * DEEPEST:
            cursor = within.walk()
            if all(cursor.goto_first_child_for_byte(start) is not None for _ in range(DEEPEST)):
                self.is_too_deep = True
                return None
        return within.descendant_for_byte_range(start, end)

    def words(self, word: str, within: Node | None = None) -> list[Node]:
        """The tokens spelt so. Searching the bytes is far quicker than walking the tree."""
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


def _scripts_of(component: str) -> str:
    """The component with all but its scripts blanked, so that lines and columns hold."""
    data, kept, at = component.encode(), list[str](), 0
    scripts = captures("html", "(script_element (raw_text) @code)", parse("html", component)).get("code", [])
    for script in sorted(scripts, key=lambda node: node.start_byte):
        kept += re.sub(r"[^\n]", " ", data[at : script.start_byte].decode()), text(script)
        at = script.end_byte
    return "".join(kept)


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def parts(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


def first(node: Node | None) -> Node | None:
    head = node.named_child(0) if node and node.named_child_count else None
    return next(iter(parts(node)), None) if head and head.type == "comment" else head


def child(node: Node | None, *types: str) -> Node | None:
    for one in node.children if node else ():
        if one.type in types:
            return one
    return None


def string(node: Node | None) -> str | None:
    """The value of a string literal, or of a template with nothing put in."""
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
    """The name that a property's key gives; None where it is computed."""
    if node and node.type == "computed_property_name":
        return string(first(node))
    return string(node) if node and node.type == "string" else text(node) or None


def parameters(function: Node) -> list[Node]:
    lone = field(function, "parameter")
    return [lone] if lone else parts(field(function, "parameters"))


def without_comments(code: bytes) -> bytes:
    return b"".join(_CODE.findall(code))


def essence(code: bytes) -> bytes:
    """Equal for code that differs only in comments, spacing, quotes and the keywords that declare."""
    pieces = _STRINGS.split(without_comments(code).replace(b"'", b'"'))
    rest = _DECLARING.sub(b"", b'"'.join(pieces[::2])).translate(None, b" \t\r\n\f\v;,")
    return b"".join([rest, *pieces[1::2]])
