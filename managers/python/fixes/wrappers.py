"""Reads a function that only warns and hands its work to another, so that a call can do without it."""

import ast
import re
from typing import Self

from ..code.model.definitions import Definition, Function
from ..code.model.evaluator import Evaluator
from ..code.model.expressions import last_name
from ..code.model.linking import Linker
from ..code.model.parsing import parse_function

LONGEST_TEMPLATE = 100


class Wrapper:
    def __init__(self, version: Evaluator, function: Function) -> None:
        self.version, self.function, self.node = version, function, parse_function(function.text)
        self.work = [each for each in self.node.body if not _only_warns(each)]
        self.receiver = self.node.args.args[0].arg if function.takes_receiver and self.node.args.args else ""
        self.imports = {
            name.asname or name.name: f"{each.module}.{name.name}"
            for each in self.node.body
            if isinstance(each, ast.ImportFrom) and not each.level
            for name in each.names
        }

    @classmethod
    def of(cls, version: Evaluator, definition: Definition | None) -> Self | None:
        if not isinstance(definition, Function) or not definition.text or definition.body.unreadable:
            return None
        return cls(version, definition)

    def forwards_to(self) -> str:
        """Return the function that gets the same arguments in the same places, if that is all it does."""
        result = self._result()
        if self.function.is_property and isinstance(result, ast.Attribute):
            return self._public(result)
        if not isinstance(result, ast.Call):
            return ""
        given = self.node.args
        own = [each.arg for each in (*given.posonlyargs, *given.args) if each.arg != self.receiver]
        own += [f"*{given.vararg.arg}"] if given.vararg else []
        own += [each.arg for each in given.kwonlyargs] + ([f"**{given.kwarg.arg}"] if given.kwarg else [])
        handed = [
            *map(ast.unparse, result.args),
            *(re.sub(r"^(\w+)=\1$", r"\1", ast.unparse(each)) for each in result.keywords),
        ]
        return self._public(result.func) if handed == own else ""

    def template(self) -> str:
        """Return its work as a lambda that takes its parameters and spells the package's names in full."""
        result, given = self._result(), self.node.args
        if not isinstance(result, ast.Call) or given.vararg or given.kwarg or self.function.is_property:
            return ""
        names = {each.arg for each in ast.walk(given) if isinstance(each, ast.arg)}
        uses = [each.id for each in ast.walk(result) if isinstance(each, ast.Name) and each.id in names]
        arguments = [*result.args, *(each.value for each in result.keywords)]
        arguments = [each.operand if isinstance(each, ast.UnaryOp) else each for each in arguments]
        is_plain = all(
            isinstance(each, ast.Constant) or getattr(each, "id", "") in names for each in arguments
        )
        is_plain &= all(
            isinstance(each, ast.Constant | None) for each in (*given.defaults, *given.kw_defaults)
        )
        if not is_plain or len(uses) != len(set(uses)) or not (callee := self._public(result.func)):
            return ""
        listed = [each.arg for each in given.args if each.arg != self.receiver]
        defaults = [""] * len(listed) + [f"={ast.unparse(each)}" for each in given.defaults]
        parameters = ", ".join(
            map("".join, zip(listed, defaults[len(defaults) - len(listed) :], strict=True))
        )
        spelled = ", ".join(map(ast.unparse, [*result.args, *result.keywords]))
        is_whole = names - {self.receiver} == set(listed) and self.receiver not in map(ast.unparse, arguments)
        return (
            f"lambda {parameters}: {callee}({spelled})"
            if is_whole and len(spelled) < LONGEST_TEMPLATE
            else ""
        )

    def changes_arguments(self, callee: str) -> bool:
        """Return whether it calls this function with values that it works out from its own arguments."""
        given = [
            each
            for call in self._calls(callee)
            for each in (*call.args, *(one.value for one in call.keywords))
        ]
        own = [each.arg for each in self.node.args.args]
        placed = [
            each.id
            for call in self._calls(callee)
            for each in call.args
            if isinstance(each, ast.Name) and each.id in own
        ]
        return placed != sorted(placed, key=own.index) or not all(
            isinstance(each, ast.Name | ast.Starred) for each in given
        )

    def changes_result(self, callee: str) -> bool:
        """Return whether it calls this function, but returns something else that it makes of the result."""
        calls = self._calls(callee)
        results = [each.value for one in self.work for each in ast.walk(one) if isinstance(each, ast.Return)]
        return bool(calls) and not all(each in calls or isinstance(each, ast.Name) for each in results)

    def _calls(self, callee: str) -> list[ast.Call]:
        nodes = (each for statement in self.work for each in ast.walk(statement))
        return [each for each in nodes if isinstance(each, ast.Call) and last_name(each) == callee]

    def _result(self) -> ast.expr | None:
        match self.work:
            case [
                ast.Return(value=ast.Await(value=result)) | ast.Return(value=result) | ast.Expr(value=result)
            ]:
                return result
        return None

    def _public(self, node: ast.expr) -> str:
        """Return a dotted name as other code would spell it: from the owner on, or in full."""
        first, *rest = spelled = ast.unparse(node).split(".")
        if not all(map(str.isidentifier, spelled)) or spelled[-1].startswith("_"):
            return ""
        if first == self.receiver or first in self.imports:
            return ".".join(rest if first == self.receiver else [self.imports[first], *rest])
        link = Linker(self.version.package).resolve(self.function.module.name, tuple(spelled))
        return link.dotted if link else ""


def _only_warns(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value=ast.Constant()) | ast.Import() | ast.ImportFrom():
            return True
        case ast.Assign(
            value=ast.Constant(value=str()) | ast.JoinedStr(), targets=[ast.Name("msg" | "message")]
        ):
            return True
        case ast.Expr(value=ast.Call(func=callee)):
            return bool(re.search("warn|deprecat", ast.unparse(callee)))
    return False
