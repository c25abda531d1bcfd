"""Works out what is left of a function once some of its arguments are known: a partial evaluator.

Nothing is run. Variables are replaced by the expressions that they hold, decided tests by their branch, and
warnings by nothing. A check that may fail stays, as it may be what protects the caller.
"""

import ast
import re
from collections.abc import Iterator, Mapping

from ..code.model.definitions import FunctionNode
from ..code.model.expressions import last_name, strings

Variables = dict[str, ast.expr]
LARGEST_VALUE = 60
"""Nodes of an expression that is still put in place of its variable."""
_NO_WORK = re.compile(r"(?i)warn|deprecat|simplefilter")
_ONLY_ASKS = re.compile(r"callable|len|type|_?(is(?!sue)|has)\w+")
_SILENCES = re.compile(r"(disable|ignore|suppress|reset)_?warnings\(|filter(warnings)?\('(ignore|error)'")


class Specialiser:
    """Reduces a function's statements to those that a given call would run.

    `given` has a placeholder for each of the caller's arguments, with its value if that is a literal.
    `sentinels` are the spellings of defaults that no caller passes, such as `_MISSING`. With them, a
    placeholder is taken to be neither one of those nor None.
    """

    def __init__(self, given: Mapping[str, object], sentinels: frozenset[str] | None = None) -> None:
        self.given, self.sentinels = given, sentinels
        self.steps: list[ast.expr] = []
        """The calls and reads that the assignments to variables ran."""

    def run(self, function: FunctionNode, variables: Variables) -> list[ast.stmt]:
        return self._block(function.body, dict(variables))

    def _block(self, statements: list[ast.stmt], variables: Variables) -> list[ast.stmt]:
        left: list[ast.stmt] = []
        for statement in statements:
            left += self._statement(statement, variables)
            if left and isinstance(left[-1], ast.Return | ast.Raise):
                break
        return left

    def _statement(self, node: ast.stmt, variables: Variables) -> list[ast.stmt]:
        match node:
            case _ if does_no_work(node):
                return []
            case ast.With([ast.withitem(manager)], body) if "warn" in ast.unparse(manager) and _only_warns(
                manager
            ):
                return self._block(body, variables)
            case ast.Assert(test) if self._truth(self.value(test, variables)):
                return []
            case ast.If():
                return self._branches(node, variables)
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                variables[name] = value = self.value(value, variables)
                self.steps += steps_as_run(value)
                is_kept = _size(value) > LARGEST_VALUE or isinstance(value, ast.List | ast.Dict | ast.Set)
                return _stored([name], variables) if is_kept else []
            case ast.Assign([ast.Subscript(ast.Name(name), ast.Constant(key))], value) if (
                _entries(variables.get(name)) is not None
            ):
                value = self.value(value, variables)
                self.steps += steps_as_run(value)
                variables[name] = keyword_dict({**(_entries(variables[name]) or {}), key: value})
                return []
            case ast.Expr(
                ast.Call(ast.Attribute(ast.Name(name), "setdefault"), [ast.Constant(key), value])
            ) if (held := _entries(variables.get(name))) is not None:
                variables[name] = keyword_dict(
                    held if key in held else held | {key: self.value(value, variables)}
                )
                return []
            case ast.Expr(value):
                value = self.value(value, variables)
                return [] if self._is_idle(value) else [ast.Expr(value)]
        stores = (each for each in ast.walk(node) if isinstance(each, ast.Name))
        left = _stored([each.id for each in stores if not isinstance(each.ctx, ast.Load)], variables)
        filled = self._fill(node, variables)
        assert isinstance(filled, ast.stmt)
        return [*left, filled]

    def _is_idle(self, value: ast.expr) -> bool:
        """Return whether an expression does nothing, or only checks a keyword's literal value by its name."""
        match value:
            case ast.Call(callee, [checked, ast.Constant(str())], []) if self.sentinels is not None:
                return "validate" in ast.unparse(callee) and self._literal(checked) is not ...
        return isinstance(value, ast.Name | ast.Constant)

    def _branches(self, node: ast.If, variables: Variables) -> list[ast.stmt]:
        test = self.value(node.test, variables)
        if (holds := self._truth(test)) is not None:
            return self._block(node.body if holds else node.orelse, variables)
        sides = [(self._block(each, own := dict(variables)), own) for each in (node.body, node.orelse)]
        (then, first), (otherwise, second) = sides
        variables.clear()
        # A wrapper's test has to run even if its branches come to the same.
        asked: list[ast.stmt] = [ast.Expr(test)] if self.sentinels is None and may_act(test) else []
        for (one, _), (other, kept) in (sides, sides[::-1]):
            if re.fullmatch(
                r"raise TypeError\b.*", "\n".join(spelled(one))
            ):  # it turns down what never worked
                variables.update(kept)
                return asked + other
        differing = [name for name in first | second if not _same(first.get(name), second.get(name))]
        then, otherwise = then + _stored(differing, first), otherwise + _stored(differing, second)
        variables.update(first)
        if spelled(then) == spelled(otherwise):
            return asked + then
        return [ast.If(test, then or [ast.Pass()], otherwise)]

    def value(self, node: ast.expr, variables: Variables) -> ast.expr:
        """Return an expression with what is known put in."""
        found = self._fill(node, variables)
        assert isinstance(found, ast.expr)
        return found

    def _fill(self, node: ast.AST, variables: Variables) -> ast.AST:
        """Return a copy of a node with what is known put in."""
        match node:
            case ast.Name(name, ast.Load()):
                return variables.get(name, node)
            case ast.Call(
                ast.Attribute(ast.Name(name), "pop" | "get" as how), [ast.Constant(key), *rest]
            ) if (held := _entries(variables.get(name))) is not None:
                found = held.pop(key, None) or (
                    self.value(rest[0], variables) if rest else ast.Constant(None)
                )
                variables[name] = keyword_dict(held) if how == "pop" else variables[name]
                return found
        fields = {
            name: [self._fill(each, variables) if isinstance(each, ast.AST) else each for each in value]
            if isinstance(value, list)
            else self._fill(value, variables)
            if isinstance(value, ast.AST)
            else value
            for name, value in ast.iter_fields(node)
        }
        return self._simplified(ast.copy_location(type(node)(**fields), node))

    def _simplified(self, node: ast.AST) -> ast.AST:
        match node:
            case ast.IfExp(test, then, otherwise) if (holds := self._truth(test)) is not None:
                return then if holds else otherwise
            case ast.BoolOp(op, [first, *rest]) if (holds := self._truth(first)) is not None:
                others = rest[0] if len(rest) == 1 else self._simplified(ast.BoolOp(op, rest))
                return first if holds == isinstance(op, ast.Or) else others
            case ast.UnaryOp(ast.Not(), operand) if (holds := self._truth(operand)) is not None:
                return ast.Constant(not holds)
            case ast.Subscript(whole, ast.Constant(key)) if key in (held := _entries(whole) or {}):
                return held[key]
            case ast.Call():
                node.args = [one for each in node.args for one in _unpacked(each)]
                node.keywords = [one for each in node.keywords for one in _unpacked_keywords(each)]
        return node

    def _literal(self, node: ast.expr) -> object:
        """Return a constant's value, or `...`."""
        if isinstance(node, ast.Name):
            return self.given.get(node.id, ...)
        return node.value if isinstance(node, ast.Constant) else ...

    def _truth(self, test: ast.expr) -> bool | None:
        match test:
            case ast.BoolOp(op, values):
                answers, decisive = [self._truth(each) for each in values], isinstance(op, ast.Or)
                run_first = values[: answers.index(decisive)] if decisive in answers else []
                if self.sentinels is None and any(map(may_act, run_first)):
                    return None
                return decisive if decisive in answers else None if None in answers else not decisive
            case ast.Compare(left, [op], [right]):
                is_negated = isinstance(op, ast.IsNot | ast.NotEq | ast.NotIn)
                holds = None
                if isinstance(op, ast.In | ast.NotIn):
                    holds = self._contains(right, left)
                elif isinstance(op, ast.Is | ast.IsNot | ast.Eq | ast.NotEq):
                    holds = self._equal(left, right)
                return None if holds is None else holds != is_negated
            case ast.Call(ast.Name("isinstance"), [subject, ast.Name("str" | "bool" | "bytes" as kind)]):
                return None if (known := self._literal(subject)) is ... else type(known).__name__ == kind
            case ast.Dict(items) | ast.Tuple(items):
                return bool(items)
        return None if (value := self._literal(test)) is ... else bool(value)

    def _contains(self, whole: ast.expr, item: ast.expr) -> bool | None:
        if not isinstance(whole, ast.Dict | ast.Tuple | ast.List | ast.Set):
            return None
        members = whole.keys if isinstance(whole, ast.Dict) else whole.elts
        answers = {self._equal(item, each) if each else None for each in members}
        return True if True in answers else None if None in answers else False

    def _equal(self, left: ast.expr, right: ast.expr) -> bool | None:
        values = self._literal(left), self._literal(right)
        if ... not in values:
            if values[0] == values[1] and type(values[0]) is not type(values[1]):
                return None  # 1.0 equals 1, but is not 1
            return values[0] == values[1]
        if isinstance(left, ast.Name | ast.Attribute) and _same(left, right):
            return True
        if self.sentinels is None:
            return None
        marks = [ast.unparse(each) in self.sentinels | {"None"} for each in (left, right)]
        passed = [self._literal(each) is not ... or ast.unparse(each) in self.given for each in (left, right)]
        return False if (marks[0] and passed[1]) or (marks[1] and passed[0]) else None


def does_no_work(statement: ast.stmt) -> bool:
    """Return whether a statement only documents, imports or warns."""
    match statement:
        case ast.Expr(value=ast.Constant()) | ast.Import() | ast.ImportFrom() | ast.Pass():
            return True
        case ast.Assign([ast.Name("msg" | "message" as name)], value) | ast.AugAssign(
            ast.Name("msg" | "message" as name), _, ast.Constant() as value
        ):
            is_text = isinstance(value, ast.Constant | ast.JoinedStr | ast.BinOp)
            is_own = any(isinstance(each, ast.Name) and each.id == name for each in ast.walk(value))
            return is_text and not is_own and bool(re.search(r"\S \S", "_".join(["", *strings(value), ""])))
        case ast.Expr(value=ast.Call() as call):
            return _only_warns(call)
    return False


def _only_warns(node: ast.expr) -> bool:
    callee = ast.unparse(getattr(node, "func", node))
    return bool(_NO_WORK.search(callee)) and not _SILENCES.search(ast.unparse(node))


def steps_as_run(node: ast.AST) -> Iterator[ast.expr]:
    """Yield an expression's calls and its reads of attributes and items, in the order in which they run."""
    for each in ast.iter_child_nodes(node):
        yield from steps_as_run(each)
    yield from [node] if isinstance(node, ast.Call | ast.Attribute | ast.Subscript) else ()


def may_act(test: ast.expr) -> bool:
    """Return whether a test calls anything whose name does not say that it only asks."""
    calls = (each for each in ast.walk(test) if isinstance(each, ast.Call))
    return any(not _ONLY_ASKS.fullmatch(last_name(each)) for each in calls)


def spelled(statements: list[ast.stmt]) -> list[str]:
    return [ast.unparse(ast.fix_missing_locations(each)) for each in statements]


def keyword_dict(entries: Mapping[object, ast.expr]) -> ast.Dict:
    """Return the value of a `**` parameter."""
    return ast.Dict([ast.Constant(str(key)) for key in entries], list(entries.values()))


def _entries(node: ast.expr | None) -> dict[object, ast.expr] | None:
    if not (isinstance(node, ast.Dict) and all(isinstance(key, ast.Constant) for key in node.keys)):
        return None
    return {ast.literal_eval(key): value for key, value in zip(node.keys, node.values, strict=True) if key}


def _unpacked(argument: ast.expr) -> list[ast.expr]:
    match argument:
        case ast.Starred(ast.Tuple(items)):
            return items
    return [argument]


def _unpacked_keywords(argument: ast.keyword) -> list[ast.keyword]:
    held = None if argument.arg else _entries(argument.value)
    return [argument] if held is None else [ast.keyword(str(key), value) for key, value in held.items()]


def _stored(names: list[str], variables: Variables) -> list[ast.stmt]:
    """Stop following these variables, and return the assignments that give them their values."""
    known = [name for name in sorted(set(names)) if name in variables]
    return [ast.Assign([ast.Name(name, ast.Store())], variables.pop(name)) for name in known]


def _same(left: ast.expr | None, right: ast.expr | None) -> bool:
    return left is right or bool(left and right and ast.dump(left) == ast.dump(right))


def _size(node: ast.AST) -> int:
    return sum(1 for _ in ast.walk(node))
