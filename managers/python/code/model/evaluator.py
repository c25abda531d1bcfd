"""Evaluates terms as they would turn out with one version of the package installed."""

import builtins
import re
from collections.abc import Callable
from itertools import filterfalse
from typing import Any

from .conditions import Conditions, answer
from .definitions import Class, Event, Function, Module
from .terms import (
    ANYTHING,
    COMPILED,
    NONE,
    UNKNOWN,
    Constant,
    Term,
    constant,
    entries,
    known,
    literal,
    plain,
    substitute,
)
from .values import (
    MOST_VALUES,
    VAGUE,
    Foreign,
    Instance,
    Method,
    Plain,
    Table,
    Values,
    Version,
    builtin_type,
    class_of,
    compare,
    is_none,
    is_published,
    is_vague,
    kind_of,
    numbers,
    union,
)

DEEPEST = 48
MOST_CALLERS = 8
VERSION_NAME = re.compile(r"(?i)_*version(_info|_tuple)?_*")
TEXT_METHODS = frozenset("join format strip lstrip rstrip replace lower upper".split())


class Evaluator(Conditions):
    """Works out the values that terms may have. It is not shared between threads."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.evaluated: dict[Term, Values] = {}
        self._pending: set[Term] = set()
        self._cuts = 0
        """How often a cycle, or the limit on depth, has cut an evaluation short."""
        self._ran_deep = False
        self._provisional: set[Term] = set()
        self._testing: set[Function] = set()

    def evaluate(self, term: Term) -> Values:
        if term.op == "value":
            return (term.data,)
        if (values := self.evaluated.get(term)) is not None:
            self._cuts += term in self._provisional
            return values
        if term in self._pending or len(self._pending) >= DEEPEST:
            self._cuts += 1
            self._ran_deep |= term not in self._pending
            return VAGUE
        cuts = self._cuts
        self._pending.add(term)
        self.evaluated[term] = values = getattr(self, f"_{term.op}")(term.data, *term.parts) or VAGUE
        self._pending.remove(term)
        if self._pending and self._cuts > cuts and is_vague(values):
            self._provisional.add(term)
        elif not self._pending:
            self._forget_provisional()
        return values

    def forget(self) -> None:
        super().forget()
        self.evaluated.clear()

    def _forget_provisional(self) -> None:
        """Forget what stayed unknown inside a cycle, now that the rest of the cycle is known."""
        for each in self._provisional:
            del self.evaluated[each]
        self._provisional.clear()
        if self._ran_deep:  # a base class or a member may have been out of reach
            self._ran_deep = False
            super().forget()

    def _each(self, term: Term, step: Callable[[object], Values]) -> Values:
        if (values := self.evaluate(term)) == VAGUE:
            return VAGUE
        return union(map(step, filterfalse(is_none, values)))

    def _module(self, name: str) -> Values:
        return (self.module(name) or (ANYTHING if name.startswith("~") else Foreign(name)),)

    def _attribute(self, name: str, owner: Term) -> Values:
        return self._each(owner, lambda value: self._member_values(value, name))

    def _member_values(self, value: object, name: str) -> Values:
        if isinstance(value, Module) and value.published and VERSION_NAME.fullmatch(name):
            if not isinstance(self.member(value, name).values[0], (Module, Class, Function)):
                return (Version(numbers(self.package.version)),)
        elif isinstance(value, Module) and name == "__name__":  # any file of the repo may be run as a script
            return self.evaluate(
                constant(value.name) if value.published or self.tree.is_archive else plain("str")
            )
        elif isinstance(value, Version):
            return (value.part({"major": 0, "minor": 1}.get(name)),)
        elif isinstance(value, Foreign):
            if (value.name, name) == ("sys", "version_info"):
                return (Version(self.python, is_floor=True),)
            if name in ("PY2", "PY3"):
                return answer(name == "PY3")
            own = self.reexport(value.name, name)
            return self.evaluate(own) if own else (Foreign(f"{value.name}.{name}"),)
        elif isinstance(value, (Constant, Plain, Table)):
            return (Foreign(name, value),)
        elif isinstance(value, Instance) and name == "__class__":
            return (value.of,)
        elif isinstance(value, Instance) and is_published(value) and not self.member(value, name).present:
            return union([VAGUE, tuple(filter(is_published, self._through(value, "__getattr__")))])[::-1]
        return (value,) if value is ANYTHING or value is COMPILED else self.member(value, name).values

    def _global(self, name: str, here: Term) -> Values:
        if here.data.stars and (found := self.member(here.data, name)).present:
            return found.values
        return (Foreign(f"builtins.{name}"),) if hasattr(builtins, name) else VAGUE

    def _parameter(self, which: tuple[Function, str]) -> Values:
        function, name = which
        parameters = function.body.parameters
        index = [each.name for each in parameters].index(name)
        parameter = parameters[index]
        if parameter.kind in ("*", "**"):
            return (Plain("tuple" if parameter.kind == "*" else "dict"),)
        if index == 0 and function.owner and function.takes_receiver:
            return (self.host(function.owner) if function.on_class else Instance(self.host(function.owner)),)
        if parameter.hint is UNKNOWN and function.module.published and parameter.default:
            classes = (each for each in self.evaluate(parameter.default) if isinstance(each, Class))
            return (*classes, ANYTHING)  # a factory that is told which class to make
        if parameter.hint is not UNKNOWN or function.module.published:
            return union([self.evaluate(parameter.hint), VAGUE if parameter.hint is NONE else ()])
        return union([VAGUE, *map(self.evaluate, self._sources(function, name, index))])

    def _sources(self, function: Function, name: str, index: int) -> list[Term]:
        """Return what tells of an unannotated argument: the overridden method, a fixture or callers."""
        if function.owner:
            inherited = self.member(self._super(function.owner)[0], function.name)
            for base in inherited.values if inherited.published else ():
                if isinstance(base, Method):
                    return [each.hint for each in base.function.body.parameters[index : index + 1]]
        if function.name.startswith("test") or "fixture" in function.decorators:
            fixtures = self.fixtures.get(name, [])
            nearest = [each for each in fixtures if each.module is function.module] or fixtures
            return nearest[0].body.results("yield") or nearest[0].body.results("return") if nearest else []
        called = function.owner.name if function.owner and function.name == "__init__" else function.name
        calls = [
            call for call in self.callers.get(called, [])[: MOST_CALLERS * 4] if self._calls(call, function)
        ]
        position = index - function.takes_receiver
        return [
            argument
            for call in calls[:MOST_CALLERS]
            if (given := call.arguments)
            for argument in (given.keywords.get(name), *given.positional[position : position + 1])
            if argument
        ]

    def _calls(self, call: Event, function: Function) -> bool:
        targets = [target for value in self.evaluate(call.target) for target in self.callables(value)]
        return any(target is function and (bound or not function.takes_receiver) for target, bound in targets)

    def _call(self, _: None, callee: Term, *arguments: Term) -> Values:
        return self._each(callee, lambda value: self.result(value, *arguments))

    def result(self, callee: object, *arguments: Term) -> Values:
        match callee:
            case Class():
                return (Instance(callee),)
            case Function():
                return self._version_test(callee, arguments) or self.returns(callee, None)
            case Method():
                return self.returns(callee.function, callee.receiver)
            case Instance():
                return self._through(callee, "__call__")
            case Foreign():
                return self._foreign_result(callee, *arguments)
        return (callee,) if isinstance(callee, Version) or callee is COMPILED else VAGUE

    def _version_test(self, helper: Function, arguments: tuple[Term, ...]) -> Values:
        """Return what a helper of the repo that compares versions answers to these arguments."""
        if helper.module.published or "version" not in helper.text.lower() or helper in self._testing:
            return ()
        body = helper.body
        given = zip(body.parameters, arguments, strict=False)
        bound = {(helper, each.name): argument for each, argument in given if each.kind[0] != "*"}
        tests = body.results("return")[:MOST_VALUES]
        if not any(test.op in ("compare", "not", "and", "or") for test in tests):
            return ()
        self._testing.add(helper)
        answers = union(self.evaluate(substitute(test, bound)) for test in tests)
        self._testing.remove(helper)
        return answers

    def _through(self, value: object, *names: str) -> Values:
        """Return the result of the first of these methods that the value has."""
        for name in names:
            if (found := self.member(value, name)).present:
                return union(self.result(method) for method in found.values if isinstance(method, Method))
        return ()

    def _foreign_result(self, callee: Foreign, first: Term = UNKNOWN, second: Term = NONE) -> Values:
        name, receiver = callee.name.removeprefix("builtins."), callee.receiver
        if isinstance(receiver, Table) and name in ("get", "pop"):
            return self._look_up(receiver, first, second)
        if isinstance(receiver, (Table, Plain)) and name in ("keys", "copy"):
            return (receiver,)
        if isinstance(receiver, Plain) and name in ("values", "get", "pop"):
            return (Plain("", receiver.item),) if name == "values" else self._element(None, known(receiver))
        if receiver is not None:
            is_text = kind_of(receiver) in ("str", "bytes") and name in TEXT_METHODS
            kind = kind_of(receiver) if is_text else {"encode": "bytes", "decode": "str"}.get(name)
            return (Plain(kind),) if kind else VAGUE
        if name in ("copy.copy", "copy.deepcopy", "contextlib.closing"):
            return self.evaluate(first)
        if name == "type":
            return tuple(class_of(value) or ANYTHING for value in self.evaluate(first))
        if name in ("list", "sorted", "reversed", "iter", "tuple", "set"):
            kind = {"sorted": "list", "reversed": "iterator", "iter": "iterator"}.get(name, name)
            return (Plain(kind, Term("element", None, (first,))),)
        if callee.name.startswith(("builtins.", "typing", "functools.")):
            return (Plain(name),) if builtin_type(name) else VAGUE
        return (Foreign(f"{name}()"),)

    def _look_up(self, whole: Table, key: Term, default: Term) -> Values:
        keys = self.evaluate(key)
        if len(keys) != 1 or not isinstance(keys[0], Constant):
            named = (
                each for each in whole.term.parts[:MOST_VALUES] if each.op == "attribute" and not each.open
            )
            functions = (each for part in named for each in self.evaluate(part) if isinstance(each, Function))
            return union([tuple(functions), VAGUE])
        if (held := compare("In", keys[0], whole)) is None:
            return VAGUE
        return self.evaluate(entries(whole.term)[keys[0].value] if held else default)

    def returns(self, function: Function, receiver: Instance | Class | None) -> Values:
        body = function.body
        bound = {(function, each.name): known(receiver) for each in body.parameters[:1] if receiver}
        hints = [each.body.hint for each in function.overloads[:4] if body.hint is UNKNOWN] or [body.hint]
        hinted = union(self.evaluate(substitute(hint, bound)) for hint in hints)
        if function.module.is_stub:
            return hinted if len(hinted) <= 2 else VAGUE
        if yields := body.results("yield"):
            return (Plain("iterator", yields[0]),) if is_vague(hinted) else hinted
        may_test_version = hinted == (Plain("bool"),) and not function.module.published
        if not (is_vague(hinted) or may_test_version or any(map(self.is_protocol, map(class_of, hinted)))):
            return (*hinted, ANYTHING) if len(hinted) == 1 and isinstance(hinted[0], Constant) else hinted
        results = body.results("return")[:MOST_VALUES]
        inferred = union(self.evaluate(substitute(result, bound)) for result in results)
        return union([hinted, VAGUE]) if is_vague(inferred) else inferred

    def _instance(self, _: None, annotation: Term) -> Values:
        def described(value: object) -> Values:
            if isinstance(value, Foreign) and builtin_type(name := value.name.removeprefix("builtins.")):
                return VAGUE if name in ("object", "type") else (Plain(name),)
            if isinstance(value, Foreign) and not value.name.startswith(("typing", "collections.abc.")):
                return (Foreign(f"{value.name}()"),)
            if isinstance(value, Table):
                return union(self._instance(None, each) for each in value.term.parts)
            return (Instance(value),) if isinstance(value, Class) else VAGUE

        return self._each(annotation, described)

    def _super(self, owner: Class) -> Values:
        return (Instance(self.host(owner), after=owner),)

    def _item(self, _: None, owner: Term, key: Term) -> Values:
        def item(value: object) -> Values:
            if isinstance(value, Version):
                return (value.part(literal(key)),)
            if isinstance(value, Table):
                return self._look_up(value, key, UNKNOWN) if value.kind == "dict" else VAGUE
            if isinstance(value, Plain):
                is_alike = value.kind != "tuple" and key is not UNKNOWN
                return self._element(None, known(value)) if is_alike else VAGUE
            return (value,) if isinstance(value, Class) else self._through(value, "__getitem__") or VAGUE

        return self._each(owner, item)

    def _element(self, _: None, source: Term) -> Values:
        return self._each(source, self._element_of)

    def _element_of(self, value: object) -> Values:
        if isinstance(value, Table) and value.kind != "dict":
            return union([VAGUE, self.evaluate(entries(value.term).get(..., UNKNOWN))])
        if isinstance(value, Plain):
            return union([VAGUE, self.evaluate(value.item)])
        iterators = self._through(value, "__iter__", "__aiter__")
        return union(self._element_of(each) for each in iterators if isinstance(each, Plain)) or VAGUE

    def _entered(self, _: None, manager: Term) -> Values:
        def entered(value: object) -> Values:
            if isinstance(value, Plain):
                return self.evaluate(value.item)
            return self._through(value, "__aenter__", "__enter__") or (value,)

        return self._each(manager, entered)

    def _either(self, _: None, *options: Term) -> Values:
        return union(map(self.evaluate, options))

    def _table(self, shape: tuple[str, tuple[object, ...]], *values: Term) -> Values:
        return (Table(shape[0], Term("table", shape, values)),)

    def _plain(self, kind: str, item: Term) -> Values:
        return (Plain(kind, item),)

    def _format(self, _: None, *parts: Term) -> Values:
        if any(part.open or part.op == "call" for part in parts):
            return (Plain("str"),)
        pieces = [values[0] for values in map(self.evaluate, parts) if len(values) == 1]
        texts = [str(piece.value) for piece in pieces if isinstance(piece, Constant)]
        return (Constant("".join(texts)[:1000], "str") if len(texts) == len(parts) else Plain("str"),)
