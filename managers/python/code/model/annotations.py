"""Turns an annotation into a term for the object that it describes."""

import ast

from msgspec.structs import replace

from .expressions import Expressions, last_name
from .parsing import parse
from .terms import NONE, UNKNOWN, Term, either, plain, term

COLLECTIONS = {
    **{name: name.lower() for name in "List list Set set Tuple tuple Dict dict frozenset".split()},
    **dict.fromkeys("Iterator Generator AsyncIterator AsyncGenerator".split(), "iterator"),
    **dict.fromkeys("Iterable Sequence Collection Mapping ContextManager AsyncContextManager".split(), ""),
}
WRAPPERS = frozenset("Annotated ClassVar Final Awaitable Required".split())


class Annotations(Expressions):
    """Reads annotations."""

    def hint(self, node: ast.expr | None, *, quietly: bool = False) -> Term:
        """Return the object that an annotation describes. `quietly` says that Python does not evaluate it."""
        outer = self.guard
        if node and (quietly or self.module.lazy_annotations):
            self.guard = replace(outer, typing=True)
        described = self._described(node) if node else UNKNOWN
        self.guard = outer
        return described

    def _described(self, node: ast.expr) -> Term:
        name = last_name(node)
        match node:
            case ast.Constant(value=str(text)):
                return self._quoted(text, node.lineno)
            case ast.Constant(value=None):
                return NONE
            case ast.BinOp():
                return either([self._described(node.left), self._described(node.right)])
            case ast.Subscript():
                return self._generic(node, name)
        if name in COLLECTIONS:
            return plain(COLLECTIONS[name])
        return self.receiver if name == "Self" else term("instance", None, self.compared(node))

    def _quoted(self, text: str, line: int) -> Term:
        try:
            statements = parse(f"({text})").body
        except SyntaxError:
            return UNKNOWN
        if not isinstance(statements[0], ast.Expr):
            return UNKNOWN
        return self.hint(ast.increment_lineno(statements[0].value, line - 1), quietly=True)

    def _generic(self, node: ast.Subscript, name: str) -> Term:
        inner = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        if name == "Literal" or not inner:
            return UNKNOWN
        if name in ("Type", "type"):
            return self.value(inner[0])
        described = [self._described(each) for each in inner]
        if name in ("Union", "Optional"):
            return either([*described, NONE] if name == "Optional" else described)
        if name in WRAPPERS or name == "Coroutine":
            return described[-1 if name == "Coroutine" else 0]
        if name in COLLECTIONS:
            return plain(COLLECTIONS[name], described[-1 if name.lower() in ("dict", "mapping") else 0])
        return term("instance", None, self.value(node.value))
