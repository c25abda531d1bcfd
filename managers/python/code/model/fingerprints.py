"""Reduces code to what decides its behaviour, and lists the names that it refers to.

Layout, comments, docstrings, the names of local variables and unused annotations leave no trace.
"""

import ast
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from ....analysis.bodies import EVERY_MEMBER
from .parsing import parse_function

Chain = tuple[str, ...]
"""A dotted name, such as `("os", "path", "join")`."""
_IGNORED_FIELDS = frozenset(["ctx", "kind", "type_comment", "type_params"])
_SELECTS_BY_NAME = {"getattr": 1, "hasattr": 1, "methodcaller": 0, "attrgetter": 0, "__getattribute__": -1}
"""Functions that look a member up, each with the position of the argument that names it."""
_DOTTED = ast.Name, ast.Attribute
_PATH = re.compile(r"[\w/*{}%-]*\.[\w.:/-]+")
_SEES_LOCALS = re.compile(r"(locals|vars|eval|exec)\(| class ")


class Import(NamedTuple):
    """One name that an import statement binds. A relative module keeps its leading dots."""

    alias: str
    module: str
    attributes: Chain
    """The way from the module to what is bound."""
    loads: str
    """The deepest module that the statement may run."""


def imports_of(node: ast.Import | ast.ImportFrom) -> Iterator[Import]:
    for each in node.names:
        if isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            loads = module + each.name if module.endswith(".") else f"{module}.{each.name}"
            yield Import(each.asname or each.name, module, () if each.name == "*" else (each.name,), loads)
        else:
            root = each.name.partition(".")[0]
            yield Import(each.asname or root, each.name if each.asname else root, (), each.name)


def chain_of(node: ast.expr) -> Chain:
    """Return the parts of a dotted name. The first is empty if it starts with anything but a name."""
    return (
        (*chain_of(node.value), node.attr) if isinstance(node, ast.Attribute) else (getattr(node, "id", ""),)
    )


class _Name(NamedTuple):
    id: str


class Fingerprint:
    """Collects the tokens and names of code. Unreadable code raises `SyntaxError` or `RecursionError`."""

    def __init__(self, *, annotations: bool = False) -> None:
        """Start empty. `annotations` makes them count, as a decorator or a base class may read them."""
        self.tokens: list[object] = []
        self.chains: dict[Chain, None] = {}
        self.selects: set[str] = set()
        """The members that it looks up on anything but a dotted name."""
        self.imports: list[Import] = []
        self.strings: set[str] = set()
        """The strings that may name a module or a file."""
        self.handed: set[tuple[Chain, Chain]] = set()
        """Each dotted name that is an argument, after the one that is called with it."""
        self.stored: set[str] = set()
        self.declared: set[str] = set()
        """The parameters and globals, whose names are not the code's own to choose."""
        self.annotations = annotations
        self._texts: Mapping[int, str] = {}

    def add(self, node: ast.AST, texts: Mapping[int, str]) -> None:
        """Add a node of an outline, whose functions have their code in `texts`."""
        self._texts = texts
        self._visit(node)

    def _visit(self, node: Any) -> None:
        match node:
            case ast.Name() | ast.Attribute():
                self._dotted(node)
            case list():
                for each in node:
                    self._visit(each)
                self.tokens.append("]")
            case ast.Pass() | ast.Expr(value=ast.Constant()):
                pass
            case ast.AnnAssign() if not self.annotations:
                self._visit(ast.Assign([node.target], node.value) if node.value else ast.Pass())
            case ast.FunctionDef() | ast.AsyncFunctionDef() if node.lineno in self._texts:
                self._visit(node.decorator_list)
                inner = of_function(self._texts[node.lineno], self.annotations)
                self.tokens.append(tuple(inner.tokens))
                self.chains |= inner.chains
                self.selects |= inner.selects
                self.imports += inner.imports
                self.strings |= inner.strings
                self.handed |= inner.handed
            case ast.Constant(value):
                self.tokens.append(repr(value))
                if isinstance(value, str) and _PATH.fullmatch(value):
                    self.strings.add(value)
            case ast.AST():
                self._fields(node)
            case _:
                self.tokens.append(repr(node))

    def _dotted(self, node: ast.expr) -> None:
        attributes: list[str] = []
        while isinstance(node, ast.Attribute):
            attributes.insert(0, node.attr)
            node = node.value
        if isinstance(node, ast.Name):
            self.chains[node.id, *attributes] = None
            self.tokens.append(_Name(node.id))
            if isinstance(node.ctx, ast.Store):
                self.stored.add(node.id)
        else:
            self.selects.update(attributes)
            self._visit(node)
        self.tokens.append(".".join(["", *attributes]))

    def _fields(self, node: ast.AST) -> None:
        self.tokens.append(type(node).__name__)
        for field, value in ast.iter_fields(node):
            if field in ("annotation", "returns"):
                self._annotation(value)
            elif field == "name" and isinstance(node, ast.ExceptHandler):
                self.tokens.append(_Name(value))
                self.stored.add(value)
            elif field not in _IGNORED_FIELDS:
                self._visit(value)
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            self.imports += imports_of(node)
        elif isinstance(node, ast.Call):
            self._lookup(node)
            given = (*node.args, *(each.value for each in node.keywords))
            self.handed.update(
                (chain_of(node.func), chain_of(each)) for each in given if isinstance(each, _DOTTED)
            )
        elif isinstance(node, (ast.arg, ast.Global)):
            self.declared.update([node.arg] if isinstance(node, ast.arg) else node.names)
        elif isinstance(node, ast.MatchClass):
            self.selects.update(node.kwd_attrs)

    def _annotation(self, node: ast.expr | None) -> None:
        if node and self.annotations:
            self._visit(node)
            quoted = (str(each.value) for each in ast.walk(node) if isinstance(each, ast.Constant))
            self.chains |= {tuple(name.split(".")): None for name in re.findall(r"[\w.]+", " ".join(quoted))}

    def _lookup(self, call: ast.Call) -> None:
        position = _SELECTS_BY_NAME.get(getattr(call.func, "id", getattr(call.func, "attr", "")))
        if position is not None and len(call.args) > max(position, 0):
            name = call.args[position]
            self.selects.update(
                str(name.value).split(".") if isinstance(name, ast.Constant) else EVERY_MEMBER
            )


@lru_cache(maxsize=2048)
def of_function(text: str, annotations: bool = False) -> Fingerprint:
    """Return the fingerprint of one of an outline's functions."""
    node, found = parse_function(text), Fingerprint(annotations=annotations)
    found.add(node.args, {})
    outside, parameters = dict(found.chains), set(found.declared)
    found.tokens.append(type(node).__name__)
    found._annotation(node.returns)
    found._visit(node.body)
    if not _SEES_LOCALS.search(text):
        renamed, numbers = found.stored - found.declared, dict[str, int]()
        found.tokens = [
            numbers.setdefault(token.id, len(numbers))
            if type(token) is _Name and token.id in renamed
            else token
            for token in found.tokens
        ]
    for chain in [chain for chain in found.chains if chain[0] in parameters and chain not in outside]:
        found.selects.update(chain[1:])
        del found.chains[chain]
    return found
