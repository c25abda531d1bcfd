"""Evaluates terms as they would turn out with one version of the package installed."""

import builtins
import re
from collections.abc import Callable, Iterable

from .definitions import Class, Event, Function, Module
from .members import Members
from .terms import ANYTHING, COMPILED, NONE, UNKNOWN, Constant, Term, entries, known, literal, substitute
from .values import (
    FALSE,
    MIRRORED,
    TRUE,
    Doubt,
    Foreign,
    Instance,
    Method,
    Plain,
    Table,
    Values,
    Version,
    agreed,
    builtin_type,
    class_of,
    compare,
    compare_version,
    is_published,
    is_vague,
    kind_of,
    numbers,
    truth,
)

DEEPEST = 60
MOST_VALUES = 8
MOST_CALLERS = 8
VAGUE: Values = (ANYTHING,)
VERSION_NAME = re.compile(r"(?i)_*version(_info|_tuple)?_*")
TEXT_METHODS = frozenset("join format strip lstrip rstrip replace lower upper".split())


def union(groups: Iterable[Values]) -> Values:
    return tuple(dict.fromkeys(value for group in groups for value in group))[:MOST_VALUES]


def _answer(decided: bool | None, *sources: Values) -> Values:
    if decided is not None:
        return (TRUE if decided else FALSE,)
    return (ANYTHING, *(value for value in union(sources) if isinstance(value, Doubt)))


class World(Members):
    """Not shared between threads."""

    def evaluate(self, term: Term) -> Values:
        if term.op == "value":
            return (term.data,)
        if (values := self.evaluated.get(term)) is not None:
            return values
        if self.depth >= DEEPEST:
            return VAGUE
        self.evaluated[term] = VAGUE  # what a cycle sees
        self.depth += 1
        try:
            values = getattr(self, f"_{term.op}")(term.data, *term.parts) or VAGUE
        finally:
            self.depth -= 1
        self.evaluated[term] = values
        return values

    def holds(self, conditions: Iterable[Term]) -> bool | None:
        answer: bool | None = True
        for condition in conditions:
            if (decided := truth(self.evaluate(condition))) is False:
                return False
            answer = answer and decided
        return answer

    def _each(self, term: Term, step: Callable[[object], Values]) -> Values:
        return union(step(value) for value in self.evaluate(term) if kind_of(value) != "NoneType")

    def _module(self, name: str) -> Values:
        return (self.module(name) or (ANYTHING if name.startswith("~") else Foreign(name)),)

    def _attribute(self, name: str, owner: Term) -> Values:
        return self._each(owner, lambda value: self._member_values(value, name))

    def _member_values(self, value: object, name: str) -> Values:
        if isinstance(value, Module) and value.published and VERSION_NAME.fullmatch(name):
            if not isinstance(self.member(value, name).values[0], Module | Class | Function):
                return (Version(numbers(self.library.version)),)
        elif isinstance(value, Version):
            return (value.part({"major": 0, "minor": 1}.get(name)),)
        elif isinstance(value, Foreign):
            if (value.name, name) == ("sys", "version_info"):
                return (Version(self.python, is_floor=True),)
            if name in ("PY2", "PY3"):
                return _answer(name == "PY3")
            return (Foreign(f"{value.name}.{name}"),)
        elif isinstance(value, Constant | Plain | Table):
            return (Foreign(name, value),)
        elif isinstance(value, Instance) and name == "__class__":
            return (value.of,)
        return (
            VAGUE
            if value is ANYTHING
            else (COMPILED,)
            if value is COMPILED
            else self.member(value, name).values
        )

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
            return (function.owner if function.on_class else Instance(function.owner),)
        if parameter.hint is not UNKNOWN or function.module.published:
            return union([self.evaluate(parameter.hint), VAGUE * (parameter.hint is NONE)])
        return union([VAGUE, *map(self.evaluate, self._sources(function, name, index))])

    def _sources(self, function: Function, name: str, index: int) -> list[Term]:
        """What tells of an argument with no annotation: the overridden method, a fixture, or the callers."""
        if function.owner:
            inherited = self.member(Instance(function.owner, after=function.owner), function.name)
            for base in inherited.values if inherited.published else ():
                if isinstance(base, Method):
                    return [each.hint for each in base.function.body.parameters[index : index + 1]]
        if function.name.startswith("test") or "fixture" in function.decorators:
            fixtures = self.fixtures.get(name, [])
            nearest = [each for each in fixtures if each.module is function.module] or fixtures
            return [made for each in nearest[:1] for made in each.body.yields or self.returned(each)]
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
                return self.returns(callee, None)
            case Method():
                return self.returns(callee.function, callee.receiver)
            case Instance():
                return self._through(callee, "__call__")
            case Foreign():
                return self._foreign_result(callee, *arguments)
        return (callee,) if isinstance(callee, Version) or callee is COMPILED else VAGUE

    def _through(self, value: object, *names: str) -> Values:
        """The result of the first of these methods that it has."""
        for name in names:
            if (found := self.member(value, name)).present:
                return union(self.result(method) for method in found.values if isinstance(method, Method))
        return ()

    def _foreign_result(self, callee: Foreign, first: Term = UNKNOWN, second: Term = NONE) -> Values:
        name, receiver = callee.name.removeprefix("builtins."), callee.receiver
        if isinstance(receiver, Table) and name in ("get", "pop"):
            return self._look_up(receiver, first, second)
        if isinstance(receiver, Table | Plain) and name in ("keys", "copy"):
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
            return VAGUE
        if (held := compare("In", keys[0], whole)) is None:
            return VAGUE
        return self.evaluate(entries(whole.term)[keys[0].value] if held else default)

    def returned(self, function: Function) -> list[Term]:
        return [event.target for event in function.body.events if event.kind == "return"]

    def returns(self, function: Function, receiver: Instance | Class | None) -> Values:
        body = function.body
        bound = {(function, each.name): known(receiver) for each in body.parameters[:1] if receiver}
        hints = [each.body.hint for each in function.overloads[:4] if body.hint is UNKNOWN] or [body.hint]
        hinted = union(self.evaluate(substitute(hint, bound)) for hint in hints)
        if function.module.is_stub:
            return hinted if len(hinted) <= 2 else VAGUE
        if body.yields:
            return (Plain("iterator", body.yields[0]),) if is_vague(hinted) else hinted
        if not is_vague(hinted) and not any(self.is_protocol(class_of(value)) for value in hinted):
            return union([hinted, VAGUE * (len(hinted) == 1 and isinstance(hinted[0], Constant))])
        results = self.returned(function)[:MOST_VALUES]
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
        return (Instance(owner, after=owner),)

    def _item(self, _: None, owner: Term, key: Term) -> Values:
        def item(value: object) -> Values:
            if isinstance(value, Version):
                return (value.part(literal(key)),)
            if isinstance(value, Table):
                return self._look_up(value, key, UNKNOWN) if value.kind == "dict" else VAGUE
            if isinstance(value, Plain):
                return (
                    self._element(None, known(value))
                    if value.kind != "tuple" and key is not UNKNOWN
                    else VAGUE
                )
            return (value,) if isinstance(value, Class) else self._through(value, "__getitem__") or VAGUE

        return self._each(owner, item)

    def _element(self, _: None, source: Term) -> Values:
        def element(value: object) -> Values:
            if isinstance(value, Table) and value.kind != "dict":
                return union([VAGUE, self.evaluate(entries(value.term).get(..., UNKNOWN))])
            if isinstance(value, Plain):
                return union([VAGUE, self.evaluate(value.item)])
            iterators = self._through(value, "__iter__", "__aiter__")
            return union(element(each) for each in iterators if isinstance(each, Plain)) or VAGUE

        return self._each(source, element)

    def _entered(self, _: None, manager: Term) -> Values:
        def entered(value: object) -> Values:
            if isinstance(value, Plain):
                return self.evaluate(value.item)
            return self._through(value, "__aenter__", "__enter__") or (value,)

        return self._each(manager, entered)

    def _either(self, _: None, *options: Term) -> Values:
        return union(map(self.evaluate, options))

    def _choice(self, _: None, test: Term, then: Term, otherwise: Term) -> Values:
        tested = self.evaluate(substitute(test, {}, shallow=True) if test.open else test)
        if (decided := truth(tested)) is not None:
            return self.evaluate(then if decided else otherwise)
        is_flag = isinstance(literal(then), bool) or isinstance(literal(otherwise), bool)
        return union([self.evaluate(then), self.evaluate(otherwise), _answer(None, tested)[1:] * is_flag])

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

    def _version(self, function: str, result: Term, argument: Term) -> Values:
        name = literal(argument) if re.search("version|distribution", function) else None
        if isinstance(name, str) and re.sub(r"[-_.]+", "-", name).lower() == self.distribution:
            return (Version(numbers(self.library.version)),)
        versions = tuple(value for value in self.evaluate(argument) if isinstance(value, Version))
        return versions or self.evaluate(result)

    def _not(self, _: None, operand: Term) -> Values:
        decided = truth(values := self.evaluate(operand))
        return _answer(None if decided is None else not decided, values)

    def _and(self, _: None, *parts: Term) -> Values:
        if (decided := self.holds(parts[:-1])) is False or truth(self.evaluate(parts[-1])) is False:
            return (FALSE,)
        return self.evaluate(parts[-1]) if decided else _answer(None, *map(self.evaluate, parts))

    def _or(self, _: None, *parts: Term) -> Values:
        possible = []
        for part in parts[:-1]:
            if (decided := truth(values := self.evaluate(part))) is not False:
                possible.append(tuple(value for value in values if truth((value,)) is not False))
            if decided:
                return union(possible)
        return union([*possible, self.evaluate(parts[-1])])

    def _compare(self, op: str, left: Term, right: Term) -> Values:
        lefts, rights = self.evaluate(left), self.evaluate(right)
        for values, other, way in (lefts, right, op), (rights, left, MIRRORED.get(op, op)):
            if version := next((value for value in values if isinstance(value, Version)), None):
                decided = compare_version(way, version, self._numbers(other))
                return _answer(decided, () if version.is_floor else (Doubt(),))
        return _answer(agreed({compare(op, one, other) for one in lefts for other in rights}), lefts, rights)

    def _numbers(self, written: Term) -> tuple[int, ...]:
        while written.op == "version":
            written = written.parts[1]
        value = self.evaluate(written)[0]
        return numbers(value.value) if isinstance(value, Constant) else ()

    def _has(self, name: str, owner: Term) -> Values:
        owners = self.evaluate(owner)
        decided = agreed({self.has(value, name) for value in owners})
        return _answer(decided, (Doubt(name),), (Doubt(),) * any(map(is_published, owners)))

    def _isinstance(self, _: None, value: Term, kinds: Term) -> Values:
        actual = self.evaluate(value)
        kind = builtin_type(kind_of(actual[0])) if len(actual) == 1 else None
        if actual == (NONE.data,) or not kind or isinstance(actual[0], Plain):
            return (FALSE,) if actual == (NONE.data,) else VAGUE
        options = self._instance(None, kinds)
        types = [builtin_type(kind_of(option)) for option in options]
        if any(each and issubclass(kind, each) for each in types):
            return (TRUE,)
        return (FALSE,) if all(isinstance(each, Plain | Instance) for each in options) else VAGUE

    def _fails(self, _: None, *probes: Term) -> Values:
        answers = {probe: self.resolves(probe) for probe in probes}
        if False in answers.values():
            return (TRUE,)
        doubts = tuple(Doubt(probe.data) for probe, answer in answers.items() if answer is None)
        doubts += (Doubt(),) * any(probe.op == "module" and not answers[probe] for probe in probes)
        return (ANYTHING, *doubts) if doubts or not probes else (FALSE,)

    def resolves(self, probe: Term) -> bool | None:
        if probe.op == "module":
            module = self.module(probe.data)
            return True if module and module.published else False if self.owns(probe.data) else None
        return agreed({self.has(value, probe.data) for value in self.evaluate(probe.parts[0])})
