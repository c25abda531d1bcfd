"""Finds where a file loads a module by a name that it works out, and what that name can be."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import product

from tree_sitter import Node

from ....common.syntax import line, text
from ..resolution import split
from ..source import FUNCTIONS, field, first, parts, string
from .scopes import Scopes, enclosing

ANY, FILE = "*", "/"
"""Parts of a name: any text, and the start of a path on the disk."""
DEEPEST, MOST_NAMES = 12, 40
_NOT_PLAIN = r"""(?:\.resolve)?\(\s*+(?!["'`]\.|["'][^"'\n]*+["']\s*[,)])"""
_SIGNS = [re.compile(word + _NOT_PLAIN) for word in ("equire", r"import(?:\.meta)?")]
_LOADERS = "require", "import", "module.require", "require.main.require", "import.meta"
_MAKES_PATH = re.compile(r"(\w+\.)?(resolve|cwd|tmpdir|homedir|realpathSync|pathToFileURL|fileURLToPath|URL)")
_KEEPS_START = re.compile(r"(\w+\.)?(join|normalize|dirname)|String")
_PATHS = "__dirname", "__filename", "import.meta.dirname", "import.meta.filename", "import.meta.url"


def may_compute(code: str) -> bool:
    """Return whether a file is worth parsing for this."""
    return any(sign.search(code) for sign in _SIGNS)


def loads(scopes: Scopes) -> Iterator[tuple[int, set[str]]]:
    """Yield the line of each load that is not followed, and glob patterns for its specifier."""
    for call, is_followed in _calls(scopes):
        argument = first(field(call, "arguments"))
        if argument and not (is_followed and string(argument) is not None):
            yield line(call), _values(argument, scopes, DEEPEST)


def can_load(pattern: str, package: str) -> bool:
    """Return whether a specifier that fits the pattern can lead into the package."""
    pattern = pattern.rpartition("node_modules/")[2]
    return fnmatchcase(package, split(pattern)[0]) or pattern.startswith(f"{package}/")


def _calls(scopes: Scopes) -> Iterator[tuple[Node, bool]]:
    """Yield the calls of a loader, and whether a plain specifier in one is followed as an import."""
    source = scopes.source
    names = [
        one
        for one in (*source.words("require"), *source.words("import"))
        if one.type != "identifier" or not scopes.declaration(one)
    ]
    for maker in source.words("createRequire"):
        made = enclosing(maker, frozenset(["call_expression"]))
        variable = field(made.parent, "name") if made else None
        for use in scopes.uses(variable) if variable else filter(None, [made]):
            if call := _call_of(use):
                yield call, text(use).endswith(("require", "Require"))
    for call in filter(None, map(_call_of, names)):
        if text(field(call, "function")).removesuffix(".resolve") in _LOADERS:
            yield call, True


def _call_of(node: Node) -> Node | None:
    """Return the call of a value, or of one of its members."""
    while node.parent and node.parent.type in ("member_expression", "meta_property", "import"):
        node = node.parent
    return node.parent if field(node.parent, "function") == node else None


def _values(node: Node | None, scopes: Scopes, depth: int) -> set[str]:
    def of(*nodes: Node | None) -> set[str]:
        return {value for one in nodes for value in _values(one, scopes, depth - 1)}

    def joined(nodes: list[Node], between: str = "") -> set[str]:
        found = of(*nodes[:1])
        for one in nodes[1:]:
            found = set(map(between.join, product(found, of(one))))
            if len(found) > MOST_NAMES:
                return {ANY}
        return found or {ANY}

    if not node or not depth or node.descendant_count > 200:
        return {ANY}
    kind, sign = node.type, text(field(node, "operator"))
    if (written := text(node) if kind == "string_fragment" else string(node)) is not None:
        return {written}
    if text(node) in _PATHS:
        return {FILE}
    if kind == "identifier":
        return of(scopes.definition(node))
    if kind == "template_string" or sign == "+":
        return joined(parts(node))
    if kind == "ternary_expression" or sign in ("||", "??"):
        return of(*parts(node)[-2:])
    if kind in ("parenthesized_expression", "template_substitution", "as_expression", "non_null_expression"):
        return of(first(node))
    if kind == "member_expression" and text(field(node, "property")) in ("href", "pathname"):
        return of(field(node, "object"))
    callee, given = field(node, "function") or field(node, "constructor"), parts(field(node, "arguments"))
    if (function := scopes.definition(callee)) and function.type in FUNCTIONS:
        body = field(function, "body")
        returns = [first(one.parent) for one in scopes.source.words("return", body) if one.type == "return"]
        return of(*returns) if returns else of(body)
    listed = field(callee, "object")
    if listed and listed.type == "array" and text(field(callee, "property")) == "join":
        between = string(given[0]) if given else ","
        return joined(parts(listed), ANY if between is None else between)
    if _MAKES_PATH.fullmatch(text(callee)):
        return {f"{FILE}{one}" for one in joined(given, "/")}
    return joined(given, "/") if _KEEPS_START.fullmatch(text(callee)) else {ANY}
