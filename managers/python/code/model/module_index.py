"""Indexes the statements of a published module by the names that they define."""

import ast
from collections.abc import Iterator, Mapping
from functools import cached_property

from .expressions import last_name
from .fingerprints import Import, imports_of
from .parsing import outline, outline_class, without_long_strings

IMPORTS = ast.Import, ast.ImportFrom
DEFINITIONS = ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef


class Statement:
    """A statement of a module or a class, with the tests of the `if` statements around it."""

    def __init__(self, node: ast.stmt, tests: list[ast.expr], texts: Mapping[int, str], offset: int) -> None:
        self.node, self.tests, self.texts, self._offset = node, tests, texts, offset

    @property
    def lines(self) -> tuple[int, int]:
        first = self.node.lineno
        last = first + self.texts[first].rstrip().count("\n") if first in self.texts else self.node.end_lineno
        return first + self._offset, (last or first) + self._offset

    @cached_property
    def body(self) -> list["Statement"]:
        """The statements of a class; none for anything else."""
        if not isinstance(self.node, ast.ClassDef):
            return []
        if text := self.texts.get(self.node.lineno):
            nodes, texts = outline_class(text)
            return list(_flattened(nodes, [], texts, self.node.lineno - 1))
        return list(_flattened(self.node.body, [], self.texts, self._offset))

    @cached_property
    def nodes(self) -> list[ast.AST]:
        """All of it that runs at once, which leaves out the bodies of definitions."""
        node = self.node
        parts: list[ast.AST] = [node]
        if isinstance(node, DEFINITIONS):
            parts = [*node.decorator_list, *getattr(node, "bases", ())]
        return [each for part in (*self.tests, *parts) for each in ast.walk(part)]

    @cached_property
    def imports(self) -> list[Import]:
        nodes = [self.node] if isinstance(self.node, (*DEFINITIONS, *IMPORTS)) else self.nodes
        return [each for node in nodes if isinstance(node, IMPORTS) for each in imports_of(node)]

    @cached_property
    def names(self) -> set[str]:
        """The names that it binds."""
        match self.node:
            case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Assign([ast.Name(name)]):
                return {name}
        found = {each.alias for each in self.imports}
        for node in () if isinstance(self.node, IMPORTS) else [self.node, *self.nodes]:
            if isinstance(node, DEFINITIONS):
                found.add(node.name)
            elif isinstance(node, ast.Name) and (node.id == "__all__" or not isinstance(node.ctx, ast.Load)):
                found.add(node.id)
        return found


class ModuleIndex:
    """A module's statements by name. Making one raises `SyntaxError` if it does not parse."""

    def __init__(self, text: str) -> None:
        self.text = text
        tree, texts = outline(without_long_strings(text))
        self.statements = list(_flattened(tree.body, [], texts, 0))
        self.bindings: dict[str, list[Statement]] = {}
        for statement in self.statements:
            for name in statement.names:
                self.bindings.setdefault(name, []).append(statement)


def _flattened(
    nodes: list[ast.stmt], tests: list[ast.expr], texts: Mapping[int, str], offset: int
) -> Iterator[Statement]:
    for node in nodes:
        match node:
            case ast.If() if _never_runs(node.test):
                yield from _flattened(node.orelse, tests, texts, offset)
            case ast.If():
                yield from _flattened(node.body, [*tests, node.test], texts, offset)
                yield from _flattened(node.orelse, [*tests, ast.UnaryOp(ast.Not(), node.test)], texts, offset)
            case ast.Pass() | ast.Expr(value=ast.Constant()):
                pass
            case ast.FunctionDef() if "overload" in map(last_name, node.decorator_list):
                pass
            case _:
                yield Statement(node, tests, texts, offset)


def _never_runs(test: ast.expr) -> bool:
    """Return whether a test is false whenever the module is imported."""
    match test:
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
            return True
    return last_name(test) == "TYPE_CHECKING"
