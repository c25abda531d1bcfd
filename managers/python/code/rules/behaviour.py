"""Rules on the code that a call runs: new raises, deprecations, and the shape of its result."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from depbump.records.analysis import Certainty
from depbump.records.findings import FindingKind

from ..model.call_trace import (
    MOST_FUNCTIONS,
    CallTrace,
    Signal,
    Visit,
    essentials,
    follow,
    is_aimed,
    is_idle,
    is_limit,
    is_narrow,
    needs_state,
    needs_type,
    text_of,
)
from ..model.calls import Passed, Target
from ..model.definitions import Class, Function
from ..model.evaluator import Evaluator
from ..model.terms import Constant
from ..model.values import Instance, Plain, Table, builtin_type, class_of, kind_of
from ..model.version_pair import VersionPair
from .change import Change
from .signatures import Call

WITHDRAWS = re.compile(r"(?i)no longer|not supported$|been removed|was removed|now required")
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
        trace = self._trace(self.pair.new, call.new, call.gives)
        if refusal := self._refusal(call, trace):
            yield refusal
        elif not self.pair.breaks_only:
            for change in call.defaults():
                if not (trace.visits and is_idle(self.pair.new, trace.visits[0], change.parameter)):
                    yield change
            yield from self._deprecations(call, trace)
            yield from self._raises(call, trace)
            yield from self._result(call, trace)

    def _trace(self, evaluator: Evaluator, target: Target, given: Passed) -> CallTrace:
        positional, keywords, more = essence = essentials(given, target.definition.module.text)
        key = evaluator, target, essence, frozenset(given.sometimes)
        if key not in self._traces:
            same = Passed(positional, dict(keywords), more, given.sometimes)
            self._traces[key] = follow(
                evaluator, target, same, 1 if self.pair.breaks_only else MOST_FUNCTIONS
            )
        return self._traces[key]

    def _old_trace(self, call: Call) -> CallTrace:
        return self._trace(self.pair.old, call.old, call.gave)

    def _earlier(self, call: Call, visit: Visit) -> Function | None:
        """Return the old version of a function that the call comes to."""
        found = self.pair.counterpart(visit.function, self.pair.old) if visit.depth else call.old.definition
        return found if isinstance(found, Function) else None

    def _raised(
        self, call: Call, signal: Signal, rule: str, kind: FindingKind, certainty: Certainty, text: str
    ) -> Change:
        source = self.pair.new.package.archive.cite(signal.visit.function.module.path, signal.event.line)
        quote = text_of(self.pair.new, signal)
        return call.change(rule, kind, certainty, text, quote=quote, error=signal.event.name, source=source)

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
        message = text_of(self.pair.new, signal)
        keyword = next((name for name in call.gives.keywords if re.search(rf"\b{name}\b", message)), "")
        text = f"now raises `{signal.event.name}` " + (
            f"when it is given `{keyword}`" if keyword else "when called this way"
        )
        certainty: Certainty = "proven" if signal.visit.depth <= 2 else "likely"
        change = self._raised(call, signal, "always-raises", "feature-removed", certainty, text)
        return replace(change, parameter=keyword)

    def _raises(self, call: Call, trace: CallTrace) -> Iterator[Change]:
        if call.gives.more:  # what only an unseen keyword would bring on is too remote
            trace = self._trace(self.pair.new, call.new, replace(call.gives, more=False))
        for signal in trace.raises:
            if (rule := self._ground(call, signal)) and self._is_new(call, signal):
                error = signal.event.name
                if rule in ("raise-for-arguments", "raise-withdraws") or all(
                    each.event.name != error for each in self._old_trace(call).raises
                ):
                    yield self._raised(
                        call, signal, rule, "raise-added", "likely", f"can now raise `{error}`"
                    )
                    return

    def _ground(self, call: Call, signal: Signal) -> str:
        """Return the rule by which working code may meet a raise. Most only turn down what never worked."""
        event, depth = signal.event, signal.visit.depth
        if event.guard.handling or needs_state(signal) or needs_type(signal):
            return ""
        if not re.fullmatch(r"[A-Z]\w*[a-z]\w*", event.name):
            return ""
        if depth <= 2 and is_aimed(self.pair.new, signal, self._earlier(call, signal.visit)):
            return "raise-for-arguments"
        if is_narrow(signal):
            return ""
        if depth <= 1 and WITHDRAWS.search(event.note):
            return "raise-withdraws"
        if raised := class_of(self.pair.new.evaluate(event.target)[0]):
            return (
                "raise-own"
                if depth == 0
                else ""
                if self.pair.counterpart(raised, self.pair.old)
                else "raise-new-class"
            )
        return "raise-limit" if depth == 0 and event.name != "TypeError" and is_limit(signal) else ""

    def _is_new(self, call: Call, signal: Signal) -> bool:
        """Return whether the raise is new, rather than moved or reworded."""
        event, old = signal.event, self._earlier(call, signal.visit)
        raises = re.compile(rf"raise [\w.]*(?:{event.name.replace('OSError', '(?:OS|IO)Error')})\b")
        is_reworded = old and len(raises.findall(old.text)) >= len(raises.findall(signal.visit.function.text))
        if is_reworded and not WITHDRAWS.search(event.note):
            return False
        words = max(re.findall(r"[\w ;]+", event.note), key=len, default="").strip()
        visit: Visit | None = signal.visit
        while visit and " " in words:
            home = self.pair.old.package.module(visit.function.module.name)
            if home and words in home.text:
                return False
            visit = visit.caller
        return True

    def _result(self, call: Call, trace: CallTrace) -> Iterator[Change]:
        old, new = call.old.definition, call.new.definition
        if call.event.note == "dropped" or not isinstance(old, Function) or not isinstance(new, Function):
            return
        earlier = (self._earlier(call, visit) is visit.function for visit in trace.visits)
        if new.name in ("__init__", "__new__") or all(earlier):
            return
        was = _shapes(self.pair.old, old, call.old)
        if not was or not (now := _shapes(self.pair.new, new, call.new)) or was & now:
            return
        iterable = SEQUENCES | ({"iterator", "set"} if call.event.note == "iterated" else set())
        kinds = [{shape.partition(" ")[0] for shape in shapes} for shapes in (was, now)]
        if all(" of " in shape for shape in was | now) or not (
            kinds[0] & kinds[1] or kinds[0] | kinds[1] <= iterable
        ):
            text = f"now returns {' or '.join(sorted(now))}, not {' or '.join(sorted(was))}"
            yield call.change("result-shape", "return-changed", "likely", text, error="")


def _warnings(evaluator: Evaluator, target: Target, trace: CallTrace) -> list[str]:
    marks = [words for name, words in target.definition.decorators.items() if name == "deprecated"]
    near = (each for each in trace.deprecations if each.certain and each.visit.depth <= 1)
    return marks + [text_of(evaluator, each) for each in near]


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
        elif isinstance(value, Instance) and all(
            isinstance(each, Class) for each in evaluator.lineage(value.of)
        ):
            shapes.add("an object of the package")
        else:
            return set()
    return shapes - {"NoneType"} or ({"None"} if not function.module.is_stub and shapes else set())
