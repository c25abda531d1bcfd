"""Reads statements in order, keeping track of what each name holds and of what guards each line."""

import ast
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from .annotations import Annotations
from .definitions import Class, Function, Parameter
from .expressions import last_name, strings
from .terms import (
    DELETED,
    UNKNOWN,
    Constant,
    Term,
    attribute,
    choice,
    either,
    entries,
    literal,
    negation,
    plain,
    term,
)

MOST_CONDITIONS = 40

PROBED_ERRORS = {"ImportError", "ModuleNotFoundError", "AttributeError"}
Layer = dict[str, Term]


def _ends(block: Sequence[ast.stmt]) -> bool:
    return bool(block) and isinstance(block[-1], (ast.Return, ast.Raise, ast.Continue, ast.Break))


def _caught(handler: ast.ExceptHandler) -> set[str]:
    kinds = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    return {"Exception" if name in ("", "BaseException") else name for name in map(last_name, kinds)}


def _is_overload(value: Term) -> bool:
    return isinstance(value.data, Function) and (
        "overload" in value.data.decorators or bool(value.data.overloads)
    )


def _does_work(statement: ast.stmt) -> bool:
    """Return whether it does more than import a name or look one up."""
    is_probe = isinstance(statement, (ast.Import, ast.ImportFrom, ast.Assign, ast.Expr))
    return not is_probe or any(isinstance(node, ast.Call) for node in ast.walk(statement))


def _gives_up(handler: ast.ExceptHandler) -> bool:
    last = handler.body[-1]
    return isinstance(last, ast.Raise) or (isinstance(last, ast.Expr) and last_name(last.value) == "exit")


class Statements(Annotations):
    lines: Sequence[str] = ()
    owner: Class | None = None
    prefix = ""
    left_early: tuple[Layer, ...] = ()
    """What the names held where `break` or `continue` left the loop."""

    def block(self, statements: Sequence[ast.stmt]) -> None:
        outer = self.guard
        for statement in statements:
            getattr(self, f"_{type(statement).__name__.lower()}_statement", self.value)(statement)
        self.guard = outer

    def assume(self, condition: Term) -> None:
        """Take a condition to hold until the end of the block."""
        conditions = self.guard.conditions
        if len(conditions) >= MOST_CONDITIONS:
            conditions = (*conditions[: MOST_CONDITIONS - 2], UNKNOWN)
        self.guard = replace(self.guard, conditions=(*conditions, condition))

    def branch(self, statements: Sequence[ast.stmt], when: Term | None, start: Layer, **guard: Any) -> Layer:
        outer = self.guard
        self.guard = replace(outer, **guard)
        if when:
            self.assume(when)
        self.scope.layers.append(start)
        self.block(statements)
        self.guard = outer
        return self.scope.layers.pop()

    def merge(self, test: Term, then: Layer, otherwise: Layer) -> Layer:
        merged = {}
        for name in then | otherwise:
            before = self.scope.own(name)
            sides = [side.get(name, before) for side in (then, otherwise)]
            bound = [side for side in sides if side and side is not DELETED]
            merged[name] = choice(test, *bound) if len(bound) == 2 else bound[0] if bound else DELETED
        return merged

    def _expr_statement(self, node: ast.Expr) -> None:
        if not isinstance(node.value, ast.Constant):
            self.used(node.value, "dropped")

    def _import_statement(self, node: ast.Import) -> None:
        for each in node.names:
            self.record("import", term("module", each.name), each.name, each)
            root = each.name.partition(".")[0]
            self.bind(each.asname or root, term("module", each.name if each.asname else root))

    def _importfrom_statement(self, node: ast.ImportFrom) -> None:
        parents = self.module.package.split(".")
        parents = parents[: max(0, len(parents) + 1 - node.level)] if node.level else []
        name = ".".join(filter(None, [*parents, node.module]))
        source = term("module", name)
        self.record("import", source, name, node, note=" ".join(each.name for each in node.names))
        for each in node.names:
            if name == "__future__":
                self.module.lazy_annotations |= each.name == "annotations"
            elif each.name == "*":
                self.module.stars.append(name)
            else:
                if self.guard.catches or not self.module.published:
                    self.record("from", source, each.name, each)
                self.bind(each.asname or each.name, attribute(source, each.name))

    def _assign_statement(self, node: ast.Assign) -> None:
        value = self.value(node.value)
        for target in node.targets:
            self._assign(target, value, node.value)
            is_field = last_name(node.value) in ("field", "ib", "attrib")
            if self.owner and isinstance(target, ast.Name) and is_field:
                self._field(target.id, node.value, value, UNKNOWN)

    def _typealias_statement(self, node: Any) -> None:
        self.assign(node.name, self.value(node.value))

    def _assign(self, target: ast.expr, value: Term, source: ast.expr | None) -> None:
        self.assign(target, value)
        if source and self.lines and isinstance(target, ast.Name):
            written = "\n".join(self.lines[source.lineno - 1 : source.end_lineno])
            self.module.assignments[self.prefix + target.id] = written

    def _annassign_statement(self, node: ast.AnnAssign) -> None:
        hint = self.hint(node.annotation, quietly=self.function is not None)
        value = self.value(node.value)
        telling = value.op in ("table", "call") or (literal(value) not in (..., None) and not self.owner)
        vague = hint.op == "plain" or last_name(node.annotation) in ("Final", "TypeAlias")
        assigned = value if telling and vague else either([hint, value])
        self._assign(node.target, assigned if node.value else hint, node.value)
        if self.owner and isinstance(node.target, ast.Name) and last_name(node.annotation) != "ClassVar":
            self._field(node.target.id, node.value, value, hint)

    def _field(self, name: str, source: ast.expr | None, value: Term, hint: Term) -> None:
        """Record a field, named by its alias, or without a leading underscore outside a dataclass."""
        assert self.owner
        options = source.keywords if isinstance(source, ast.Call) else []
        aliases = [alias for each in options if each.arg == "alias" for alias in strings(each)]
        name = aliases[0] if aliases else name if "dataclass" in self.owner.decorators else name.lstrip("_")
        given = {f"{each.arg}={getattr(each.value, 'value', '')}" for each in options}
        is_bare = last_name(source) == "field" and not any(
            "default" in (each.arg or "default") for each in options
        )
        is_required = is_bare and "dataclass" in self.owner.decorators
        is_keyword = (
            "kw_only=True" in given.union(*map(str.split, self.owner.decorators.values()))
            and "kw_only=False" not in given
        )
        if "init=False" not in given:
            default = value if source and not is_required else None
            self.body.parameters.append(Parameter(name, "keyword" if is_keyword else "either", default, hint))

    def _augassign_statement(self, node: ast.AugAssign) -> None:
        old, added = self.value(node.target), self.value(node.value)
        if old.op == "table":
            self.change_table(node.target, entries(added) if added.op == "table" else {...: UNKNOWN})
        elif isinstance(node.target, ast.Name):
            value = plain(old.data.kind) if isinstance(old.data, Constant) else either([old, UNKNOWN])
            self.bind(node.target.id, value)

    def _delete_statement(self, node: ast.Delete) -> None:
        for target in node.targets:
            if isinstance(target, ast.Subscript):
                self.change_table(target.value, {}, removed=literal(self.value(target.slice)))
            elif isinstance(target, ast.Name) and self.module.published:
                self.bind(target.id, DELETED)
            if not isinstance(target, ast.Name):
                self.value(getattr(target, "value", target))

    def _global_statement(self, node: ast.Global) -> None:
        self.body.globals |= dict.fromkeys(node.names, UNKNOWN)

    def _return_statement(self, node: ast.Return) -> None:
        self.record("return", self.value(node.value or ast.Constant(None)), "", node)

    def _raise_statement(self, node: ast.Raise) -> None:
        raised = self.value(node.exc)
        self.value(node.cause)
        self.record("raise", raised, last_name(node.exc), node, note=" ".join(strings(node)))

    def _if_statement(self, node: ast.If) -> None:
        if last_name(node.test) in ("TYPE_CHECKING", "MYPY"):
            return self._typing_block(node)
        test = self.value(node.test)
        narrowed, negated = self._narrowed(test, node.test)
        then = self.branch(node.body, test, {} if negated else dict(narrowed))
        otherwise = self.branch(node.orelse, negation(test), dict(narrowed) if negated else {})
        for block, layer in (node.body, then), (node.orelse, otherwise):
            if block and isinstance(block[-1], (ast.Break, ast.Continue)):
                self.left_early = (*self.left_early, layer)
        if node.orelse and isinstance(node.body[-1], ast.Raise) and isinstance(node.orelse[-1], ast.Raise):
            self.body.events.append(replace(self.body.events[-1], guard=self.guard))  # it raises either way
        if _ends(node.body) != _ends(node.orelse):
            self.assume(negation(test) if _ends(node.body) else test)
            return self.scope.layers[-1].update(otherwise if _ends(node.body) else then)
        for name, value in narrowed.items():
            if (side := otherwise if negated else then)[name] is value:
                del side[name]
        return self.scope.layers[-1].update(self.merge(test, then, otherwise))

    def _assert_statement(self, node: ast.Assert) -> None:
        narrowed, negated = self._narrowed(self.value(node.test), node.test)
        self.value(node.msg)
        self.scope.layers[-1].update({} if negated else narrowed)

    def _narrowed(self, test: Term, node: ast.expr) -> tuple[Layer, bool]:
        """Return what an `isinstance` test tells of a name, and whether that holds in the `else` branch."""
        match node:
            case ast.UnaryOp(op=ast.Not()) if test.op == "not":
                narrowed, negated = self._narrowed(test.parts[0], node.operand)
                return narrowed, not negated
            case ast.BoolOp(op=ast.And()) if test.op == "and":
                narrowed, negated = self._narrowed(test.parts[0], node.values[0])
                return {} if negated else narrowed, False
            case ast.Call(args=[ast.Name(id=name), _]) if (
                test.op == "isinstance" and not self.module.published
            ):
                return {name: term("instance", None, test.parts[1])}, False
        return {}, False

    def _typing_block(self, node: ast.If) -> None:
        typed, running = self.branch(node.body, None, {}, typing=True), self.branch(node.orelse, None, {})
        if self.scope is self.module.scope:
            self.module.typed_only |= {
                name for name in typed if name not in running and not self.scope.own(name)
            }
        elif self.owner:  # overloads alone describe a method that is inherited
            typed = {name: value for name, value in typed.items() if not _is_overload(value)}
        self.scope.layers[-1].update(running | typed)

    def _try_statement(self, node: ast.Try) -> None:
        catches = {name for handler in node.handlers if not _gives_up(handler) for name in _caught(handler)}
        # Around real work, a catch-all hides a failure and is no plan for one.
        if "Exception" in catches and (self.module.published or not any(map(_does_work, node.body))):
            catches |= PROBED_ERRORS
        start = len(self.body.events)
        tried = self.branch(node.body, None, {}, catches=self.guard.catches | catches)
        probes = [
            event.target if event.kind == "import" else attribute(event.target, event.name)
            for event in self.body.events[start : start + 200]
            if event.kind in ("import", "from", "read")
        ]
        only_imports = all(event.kind != "call" for event in self.body.events[start : start + 200])
        fails = term("fails", None, *probes)
        passes = negation(fails) if catches & PROBED_ERRORS else self._has_key(node.body, catches)
        result = self.branch(node.orelse, passes, tried)
        for handler in node.handlers:
            caught = _caught(handler)
            test = fails if caught & PROBED_ERRORS or (only_imports and "Exception" in caught) else UNKNOWN
            error = term("instance", None, self.compared(handler.type))
            handled = self.branch(
                handler.body, test, {handler.name: error} if handler.name else {}, handling=True
            )
            if not _ends(handler.body):
                result = self.merge(test, handled, result)
            if _ends(handler.body) != _ends(node.orelse or node.body) and not _gives_up(handler):
                self.assume(negation(test) if _ends(handler.body) else test)
        self.scope.layers[-1].update(result)
        self.block(node.finalbody)

    _trystar_statement = _try_statement

    def _has_key(self, tried: list[ast.stmt], catches: set[str]) -> Term | None:
        """Return what holds once `try: value = table[key]` has passed."""
        match tried:
            case [ast.Assign(value=ast.Subscript(ast.Name() as whole, ast.Name() as key))]:
                if "KeyError" in catches and self.module.published:
                    return term("compare", "In", self.value(key), self.value(whole))
        return None

    def _with_statement(self, node: ast.With) -> None:
        catches = set()
        for item in node.items:
            manager = self.value(item.context_expr)
            protocol = "__aenter__" if isinstance(node, ast.AsyncWith) else "__enter__"
            self.record("read", manager, protocol, item.context_expr, note="compared")
            if item.optional_vars:
                self.assign(item.optional_vars, term("entered", None, manager))
            if isinstance(call := item.context_expr, ast.Call) and last_name(call) in ("suppress", "raises"):
                catches |= set(map(last_name, call.args))
        self.scope.layers[-1].update(self.branch(node.body, None, {}, catches=self.guard.catches | catches))

    _asyncwith_statement = _with_statement

    def _for_statement(self, node: ast.For) -> None:
        self.assign(node.target, term("element", None, self.used(node.iter, "iterated")))
        self._loop(node)

    _asyncfor_statement = _for_statement

    def _while_statement(self, node: ast.While) -> None:
        self.value(node.test)
        self._loop(node)

    def _loop(self, node: ast.For | ast.While) -> None:
        layers = self.scope.layers if self.function else []
        flags = [name for layer in layers for name, value in layer.items() if literal(value) is not ...]
        start = {name: either([self.scope.own(name) or UNKNOWN, UNKNOWN]) for name in flags}
        outer, self.left_early = self.left_early, self.left_early[:0]
        looped = self.branch([*node.body, *node.orelse], UNKNOWN, start)
        for early in self.left_early:
            looped = self.merge(UNKNOWN, looped, early)
        self.left_early = outer
        self.scope.layers[-1].update(self.merge(UNKNOWN, looped, {}))

    def _match_statement(self, node: ast.Match) -> None:
        self.value(node.subject)
        for case in node.cases:
            self.value(case.pattern)
            self.value(case.guard)
            captured = [getattr(each, "name", None) for each in ast.walk(case.pattern)]
            matched = self.branch(case.body, UNKNOWN, dict.fromkeys(filter(None, captured), UNKNOWN))
            self.scope.layers[-1].update(self.merge(UNKNOWN, matched, {}))
