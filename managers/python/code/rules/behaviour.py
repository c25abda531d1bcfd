"""Rules on the code that a call runs: new raises, deprecations, and the shape of its result."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from depbump.records.analysis import Certainty
from depbump.system.cache import digest

from ..model.call_trace import MOST_FUNCTIONS, CallTrace, Signal, essentials, follow, is_limit, is_remote
from ..model.calls import Passed, Target
from ..model.definitions import Function
from ..model.evaluator import Evaluator
from ..model.lazy_names import message
from ..model.terms import Constant, literal
from ..model.values import Instance, Plain, Table, builtin_type, class_of, kind_of
from ..model.version_pair import VersionPair
from .change import Change
from .signatures import Call

SEQUENCES = {"list", "tuple"}


class Behaviour:
    def __init__(self, pair: VersionPair) -> None:
        self.pair = pair
        self._traces: dict[object, CallTrace] = {}

    def changes(self, call: Call) -> Iterator[Change]:
        old, new = call.old.definition, call.new.definition
        if new.module.is_stub:
            yield from call.defaults()
            return
        if self.pair.breaks_only and (old.text == new.text or "raise" not in new.text):
            return
        if (form := _form(call)) in self.pair.quiet_calls:
            return
        if not (found := list(self._followed(call))) and form:
            self.pair.quiet_calls.add(form)
        yield from found

    def _followed(self, call: Call) -> Iterator[Change]:
        trace = self._trace(self.pair.new, call.new, call.gives, call)
        if refusal := self._refusal(call, trace):
            yield refusal
        elif not self.pair.breaks_only:
            yield from call.defaults()
            yield from self._deprecations(call, trace)
            yield from self._raises(call, trace)
            yield from self._result(call)

    def _trace(self, evaluator: Evaluator, target: Target, given: Passed, call: Call) -> CallTrace:
        positional, keywords, more = essence = essentials(given, *_texts(call))
        key = evaluator, target, essence, frozenset(given.sometimes)
        if key not in self._traces:
            same = Passed(positional, dict(keywords), more, given.sometimes)
            most = 1 if self.pair.breaks_only else MOST_FUNCTIONS
            self._traces[key] = follow(evaluator, target, same, most)
        return self._traces[key]

    def _old_trace(self, call: Call) -> CallTrace:
        return self._trace(self.pair.old, call.old, call.gave, call)

    def _raised(self, signal: Signal, change: Change) -> Change:
        """Return the change with the raise as its evidence."""
        source = self.pair.new.package.archive.cite(signal.visit.function.module.path, signal.event.line)
        quote = message(self.pair.new, signal.event, signal.visit.bindings)
        return replace(change, quote=quote, error=signal.event.name, source=source)

    def _deprecations(self, call: Call, trace: CallTrace) -> Iterator[Change]:
        """Yield a deprecation if this call warns only in the new version."""
        now = _warnings(self.pair.new, call.new, trace)
        if now and not _warnings(self.pair.old, call.old, self._old_trace(call)):
            text = "warns of a deprecation when called this way"
            yield call.change("call-deprecated", "deprecated", "hint", text, quote=now[0][:400])

    def _refusal(self, call: Call, trace: CallTrace) -> Change | None:
        """Return a new raise that these arguments are certain to come to."""
        signal = next((each for each in trace.raises if each.certain), None)
        if not signal or any(each.certain for each in self._old_trace(call).raises):
            return None
        said = message(self.pair.new, signal.event, signal.visit.bindings)
        keyword = next((name for name in call.gives.keywords if re.search(rf"\b{name}\b", said)), "")
        occasion = f"it is given `{keyword}`" if keyword else "called this way"
        text = f"now raises `{signal.event.name}` when {occasion}"
        certainty: Certainty = "proven" if signal.visit.depth <= 2 else "likely"
        return self._raised(signal, call.change("always-raises", "feature-removed", certainty, text, keyword))

    def _raises(self, call: Call, trace: CallTrace) -> Iterator[Change]:
        if call.gives.more:  # what only an unseen keyword would bring on is too remote
            trace = self._trace(self.pair.new, call.new, replace(call.gives, more=False), call)
        for signal in filter(self._may_be_met, trace.raises):
            if all(each.event.name != signal.event.name for each in self._old_trace(call).raises):
                text = f"can now raise `{signal.event.name}`"
                yield self._raised(signal, call.change("raise-added", "raise-added", "likely", text))
                return

    def _may_be_met(self, signal: Signal) -> bool:
        """Return whether working code may meet a raise. Most only turn down what never worked.

        Those that do more use a new exception class, or set a new limit in the called function itself.
        """
        event, old = signal.event, self.pair.old.package.module(signal.visit.function.module.name)
        if event.guard.handling or is_remote(signal) or (old and event.note and event.note in old.text):
            return False
        if raised := class_of(self.pair.new.evaluate(event.target)[0]):
            return not (raised.name.startswith("_") or self.pair.counterpart(raised, self.pair.old))
        return not signal.visit.depth and event.name not in ("TypeError", "OSError") and is_limit(signal)

    def _result(self, call: Call) -> Iterator[Change]:
        old, new = call.old.definition, call.new.definition
        if call.event.note == "dropped" or not isinstance(old, Function) or not isinstance(new, Function):
            return
        if new.name in ("__init__", "__new__"):
            return
        was = _shapes(self.pair.old, old, call.old)
        if not was or not (now := _shapes(self.pair.new, new, call.new)) or was & now:
            return
        iterable = SEQUENCES | ({"iterator", "set"} if call.event.note == "iterated" else set())
        kinds = [{shape.partition(" ")[0] for shape in shapes} for shapes in (was, now)]
        is_alike = kinds[0] & kinds[1] or kinds[0] | kinds[1] <= iterable
        if not is_alike or all(" of " in shape for shape in was | now):
            text = f"now returns {' or '.join(sorted(now))}, not {' or '.join(sorted(was))}"
            yield call.change("result-shape", "return-changed", "likely", text, error="")


def _texts(call: Call) -> tuple[str, str]:
    """Return the callee's module in both versions, as a value that only one spells may be what it refuses."""
    return call.old.definition.module.text, call.new.definition.module.text


def _form(call: Call) -> str | None:
    """Return a digest of all that these rules read of a call; None if the repo's own class takes part."""
    parts: list[object] = [call.event.note]
    for target, given in (call.old, call.gave), (call.new, call.gives):
        definition, receiver = target.definition, target.receiver
        classes = list(filter(None, [class_of(receiver), getattr(receiver, "after", None)]))
        if not all(each.module.published for each in (definition, *classes)):
            return None
        positional, keywords, more = essentials(given, *_texts(call))
        values = [repr(literal(each)) for each in (*positional, *dict(keywords).values())]
        places = [(each.module.path, each.line) for each in (definition, *classes)]
        names = list(map(repr, dict(keywords))), sorted(map(repr, given.sometimes))  # `...` stands for others
        parts += [places, isinstance(receiver, Instance), values, names, more]
    return digest(parts)


def _warnings(evaluator: Evaluator, target: Target, trace: CallTrace) -> list[str]:
    marks = [words for name, words in target.definition.decorators.items() if name == "deprecated"]
    near = (each for each in trace.deprecations if each.certain and each.visit.depth <= 1)
    return marks + [message(evaluator, each.event, each.visit.bindings) for each in near]


def _shapes(evaluator: Evaluator, function: Function, target: Target) -> set[str]:
    """Return the kinds of object that it returns; none if any is not known."""
    shapes = set()
    for value in evaluator.returns(function, target.receiver):
        if issubclass(builtin_type(kind_of(value)) or object, BaseException):
            shapes.add("an exception")
        elif isinstance(value, Constant) and isinstance(value.value, tuple):
            shapes.add(f"tuple of {len(value.value)}")
        elif isinstance(value, Table | Plain | Constant) and value.kind:
            shapes.add(value.kind)
        elif isinstance(value, Instance) and evaluator.lineage(value.of) == evaluator.classes(value.of):
            shapes.add("an object of the package")
        else:
            return set()
    return shapes - {"NoneType"} or ({"None"} if not function.module.is_stub and shapes else set())
