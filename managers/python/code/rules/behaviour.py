"""Compares the code that a call reaches: new raises, deprecations, and the shape of its result."""

import re
import sys
from collections.abc import Iterator

from msgspec.structs import replace

from depbump.records.wording import count

from ..model.call_trace import (
    MOST_FUNCTIONS,
    CallTrace,
    Signal,
    Visit,
    essentials,
    follow,
    is_aimed,
    is_brought_on,
    is_idle,
    is_limit,
    is_narrow,
    needs_state,
    needs_type,
    text_of,
)
from ..model.calls import Passed, Target, by_keyword, by_position, keyword_handling
from ..model.definitions import Class, Function
from ..model.evaluator import Evaluator
from ..model.terms import ANYTHING, Constant, Term, parameters_among
from ..model.values import Foreign, Instance, Plain, Table, builtin_type, class_of, kind_of
from ..model.version_pair import VersionPair
from .change import Change
from .signatures import Call

WITHDRAWS = re.compile(r"(?i)no longer|not supported$|been removed|was removed|now required")
FEW_WORDS = 10
SEQUENCES = {"list", "tuple"}


class Behaviour:
    def __init__(self, pair: VersionPair) -> None:
        self.pair = pair
        self._reaches: dict[object, CallTrace] = {}

    def reach(self, evaluator: Evaluator, target: Target, given: Passed) -> CallTrace:
        positional, keywords, more = essence = essentials(given, target.definition.module.text)
        key = evaluator, target, essence, frozenset(given.sometimes)
        if key not in self._reaches:
            same = Passed(positional, dict(keywords), more, given.sometimes)
            self._reaches[key] = follow(
                evaluator, target, same, 1 if self.pair.breaks_only else MOST_FUNCTIONS
            )
        return self._reaches[key]

    def earlier(self, call: Call, visit: Visit) -> Function | None:
        found = (
            call.old.definition if visit.depth == 0 else self.pair.counterpart(visit.function, self.pair.old)
        )
        return found if isinstance(found, Function) else None

    def changed(self, call: Call) -> bool:
        """Whether what it reaches may differ."""
        reach = self.reach(self.pair.new, call.new, call.gives)
        return not reach.complete or not reach.visits or self._differs(call, reach.visits)

    def _differs(self, call: Call, visits: list[Visit]) -> bool:
        return not all(
            (old := self.earlier(call, each)) and self.pair.same(old, each.function) for each in visits
        )

    def changes(self, call: Call) -> Iterator[Change]:
        reach = self.reach(self.pair.new, call.new, call.gives)
        if refusal := self._refusal(call, reach):
            yield refusal
        if refusal or self.pair.breaks_only:
            return
        self.pair.compared &= not self._is_rewritten(call, reach)
        yield from self._deprecations(call, reach)
        for change in call.defaults():
            if not (reach.visits and is_idle(self.pair.new, reach.visits[0], change.keyword)):
                yield change
        yield from self._raises(call, reach)
        yield from self._lapsed(call, reach)
        yield from self._arguments(call)
        yield from self._result(call, reach)

    def unaided(self, call: Call) -> list[Change]:
        """What the new version alone shows, where the old one made the callee as it ran."""
        if call.new.definition.module.is_stub:
            return []
        refused = [
            each
            for each in call.gives.keywords
            if keyword_handling(self.pair.new, call.new, each) == "rejected"
        ]
        changes = [
            call.change("parameter-removed", each, f"no longer takes `{each}`", "review") for each in refused
        ]
        refusal = self._refusal(call, self.reach(self.pair.new, call.new, call.gives))
        return changes or ([refusal] if refusal else [])

    def _is_rewritten(self, call: Call, reach: CallTrace) -> bool:
        """With under half the words of the nearest code left, finding no harmful change proves little."""
        near = [(self.earlier(call, visit), visit.function) for visit in reach.visits if visit.depth <= 1]
        if all(old and old.text == new.text for old, new in near):
            return False
        before = set().union(*(self.pair.words(old) for old, _ in near if old))
        lost = before.difference(*(self.pair.words(visit.function) for visit in reach.visits))
        return len(lost) > max(FEW_WORDS, len(before) / 2)

    def _cite(self, signal: Signal) -> str:
        return self.pair.new.package.archive.cite(signal.visit.function.module.path, signal.event.line)

    def _deprecations(self, call: Call, reach: CallTrace) -> Iterator[Change]:
        """Only those that come with the upgrade."""
        now = _warnings(self.pair.new, call.new, reach)
        if now and not _warnings(self.pair.old, call.old, self.reach(self.pair.old, call.old, call.gave)):
            yield call.change(
                "deprecated", "", "is deprecated as it is called here", "info", quote=now[0][:400]
            )

    def _lapsed(self, call: Call, reach: CallTrace) -> Iterator[Change]:
        """A usage that the old version warned of, and that the new one no longer looks out for."""
        if "warn" not in call.old.definition.text or not self._differs(call, reach.visits[:1]):
            return
        for signal in self.reach(self.pair.old, call.old, call.gave).deprecations:
            if signal.visit.depth or any(each.visit.depth <= 1 for each in reach.deprecations):
                return
            relies = signal.certain or is_brought_on(self.pair.old, signal, call.old, call.gave)
            self.pair.compared &= relies is False
            if relies:
                source = self.pair.old.package.archive.cite(
                    call.old.definition.module.path, signal.event.line
                )
                summary = "drops a usage that it warned of, which this call may rely on"
                quote = text_of(self.pair.old, signal)
                yield call.change("code-changed", "", summary, "review", quote=quote, source=source, error="")
                return

    def _refusal(self, call: Call, reach: CallTrace) -> Change | None:
        """A raise that these arguments are certain to come to."""
        signal = next((each for each in reach.raises if each.certain), None)
        if not signal or (call.old is not call.new and self._was_refused(call)):
            return None
        text, error = text_of(self.pair.new, signal), signal.event.name
        keyword = next((name for name in call.gives.keywords if re.search(rf"\b{name}\b", text)), "")
        effect = "breaks" if signal.visit.depth <= 2 else "review"
        summary = f"now raises `{error}` " + (
            f"when it is given `{keyword}`" if keyword else "as it is called here"
        )
        return call.change(
            "feature-removed", keyword, summary, effect, quote=text, error=error, source=self._cite(signal)
        )

    def _was_refused(self, call: Call) -> bool:
        return any(each.certain for each in self.reach(self.pair.old, call.old, call.gave).raises)

    def _raises(self, call: Call, reach: CallTrace) -> Iterator[Change]:
        fresh = [each for each in reach.raises if self._is_likely(call, each) and self._is_fresh(call, each)]
        if fresh and call.gives.more:  # what only an unseen keyword would bring on is too remote
            plain = self.reach(self.pair.new, call.new, replace(call.gives, more=False)).raises
            fresh = [each for each in fresh if any(each.event is other.event for other in plain)]
        if not fresh:
            return
        before = {each.event.name for each in self.reach(self.pair.old, call.old, call.gave).raises}
        for signal in fresh:
            error = signal.event.name
            if error not in before or WITHDRAWS.search(signal.event.note) or self._is_aimed(call, signal):
                quote, source = text_of(self.pair.new, signal), self._cite(signal)
                summary = f"can now raise `{error}`"
                yield call.change(
                    "raise-added", "", summary, "review", quote=quote, error=error, source=source
                )
                return

    def _is_aimed(self, call: Call, signal: Signal) -> bool:
        return is_aimed(self.pair.new, signal, self.earlier(call, signal.visit))

    def _is_likely(self, call: Call, signal: Signal) -> bool:
        """Most new raises only turn down, sooner or more clearly, what never worked."""
        event, depth = signal.event, signal.visit.depth
        if event.guard.handling or needs_state(signal) or needs_type(signal):
            return False
        if not re.fullmatch(r"[A-Z]\w*[a-z]\w*", event.name):
            return False
        if depth <= 2 and self._is_aimed(call, signal):
            return True
        if is_narrow(signal):
            return False
        if depth <= 1 and WITHDRAWS.search(event.note):
            return True
        if raised := class_of(self.pair.new.evaluate(event.target)[0]):
            return depth == 0 or not self.pair.counterpart(raised, self.pair.old)
        return depth == 0 and event.name != "TypeError" and is_limit(signal)

    def _is_fresh(self, call: Call, signal: Signal) -> bool:
        """It did not merely move."""
        event, old = signal.event, self.earlier(call, signal.visit)
        raises = re.compile(rf"raise [\w.]*(?:{event.name.replace('OSError', '(?:OS|IO)Error')})\b")
        is_reworded = old and len(raises.findall(old.text)) >= len(raises.findall(signal.visit.function.text))
        if is_reworded and not WITHDRAWS.search(event.note):
            return False
        words = max(re.findall(r"[\w ;]+", event.note), key=len, default="").strip()
        starts = ["'", '"'] if event.note.startswith(words) else [""]
        visit: Visit | None = signal.visit
        while visit and len(words) > 12:
            home = self.pair.old.package.module(visit.function.module.name)
            if home and any(start + words in home.text for start in starts):
                return False
            visit = visit.caller
        return True

    def _arguments(self, call: Call) -> Iterator[Change]:
        """A function that the code hands in is called in a new way, or a value is no longer handed back."""
        old, new = call.old.definition, call.new.definition
        if not isinstance(old, Function) or not isinstance(new, Function) or old.text == new.text:
            return
        given = dict(zip(by_position(call.after), call.gives.positional, strict=False)) | call.gives.keywords
        for name in given:
            was, now = _invocations(old, name), _invocations(new, name)
            for novelty in sorted(now - was)[:1] if was else ():
                yield call.change(
                    "code-changed", name, f"now calls `{name}` with {novelty}", "review", error=""
                )
            for kind in self._dropped_kinds(old, new, name, given[name])[:1]:
                yield call.change(
                    "code-changed", name, f"no longer takes {kind} for `{name}`", "review", error=""
                )
            is_kept = name in by_keyword(call.after) and call.event.note != "dropped"
            if (
                is_kept
                and _hands_back(old, name)
                and not _hands_back(new, name)
                and not _delegates(new, name)
            ):
                yield call.change(
                    "return-changed", name, f"no longer returns `{name}` as it is", "review", error=""
                )

    def _dropped_kinds(self, old: Function, new: Function, name: str, argument: Term) -> list[str]:
        """The built-in types that it had a branch for and has dropped, and that the argument may be."""
        tested = " ".join(re.findall(rf"isinstance\({name}, ([\w, (]+)", old.text))
        dropped = [kind for kind in re.findall(r"\w+", tested) if builtin_type(kind)]
        if not (
            dropped := [
                kind for kind in dropped if not re.search(rf"isinstance\({name}, [^)]*{kind}", new.text)
            ]
        ):
            return []
        was, now = (
            {
                kind_of(value)
                for each in function.body.parameters
                if each.name == name
                for value in evaluator.evaluate(each.hint)
            }
            for evaluator, function in ((self.pair.old, old), (self.pair.new, new))
        )
        values = self.pair.old.evaluate(argument)
        possible = dropped if ANYTHING in values or isinstance(values[0], Foreign) else map(kind_of, values)
        return sorted((was - now).intersection(dropped, possible)) if now - {""} else []

    def _result(self, call: Call, reach: CallTrace) -> Iterator[Change]:
        old, new = call.old.definition, call.new.definition
        if call.event.note == "dropped" or not isinstance(old, Function) or not isinstance(new, Function):
            return
        if new.name in ("__init__", "__new__") or not self._differs(call, reach.visits):
            return
        before = _makers(self.pair.old, call.old) - sys.stdlib_module_names
        if before and (after := _makers(self.pair.new, call.new)) and before.isdisjoint(after):
            summary = f"now returns an object of `{max(after)}`, not of `{max(before)}`"
            yield call.change("return-changed", "", summary, "review", error="")
        was = _shapes(self.pair.old, old, call.old)
        now = was and _shapes(self.pair.new, new, call.new)
        iterable = SEQUENCES | ({"iterator", "set"} if call.event.note == "iterated" else set())
        kinds = [{shape.partition(" ")[0] for shape in shapes} for shapes in (was, now)]
        sized = all(" of " in shape for shape in was | now)
        if (
            was
            and now
            and not was & now
            and (sized or not (kinds[0] & kinds[1] or kinds[0] | kinds[1] <= iterable))
        ):
            summary = f"now returns {' or '.join(sorted(now))}, not {' or '.join(sorted(was))}"
            yield call.change("return-changed", "", summary, "review", error="")


def _warnings(evaluator: Evaluator, target: Target, reach: CallTrace) -> list[str]:
    marks = [words for name, words in target.definition.decorators.items() if name == "deprecated"]
    return marks + [
        text_of(evaluator, each) for each in reach.deprecations if each.certain and each.visit.depth <= 1
    ]


def _invocations(function: Function, callback: str) -> set[str]:
    """How it calls one of its parameters."""
    found = set()
    for event in function.body.events:
        if (given := event.arguments) and callback in parameters_among(event.target) and not given.starred:
            found |= {f"the keyword `{name}`" for name in given.keywords}
            found |= {count(len(given.positional), "positional argument")}
    return found


def _delegates(function: Function, parameter: str) -> bool:
    """Whether it returns the result of a call that may hand the parameter back."""
    results = {each.parts[0] for each in function.body.results("return") if each.op == "call"}
    calls = [event.arguments for event in function.body.events if event.target in results and event.arguments]
    return any(
        each.data == (function, parameter)
        for call in calls
        for each in (*call.positional, *call.keywords.values())
    )


def _hands_back(function: Function, parameter: str) -> bool:
    return any(parameter in parameters_among(each) for each in function.body.results("return"))


def _makers(evaluator: Evaluator, target: Target) -> set[str]:
    """The other packages whose objects it returns."""
    assert isinstance(target.definition, Function)
    made = [
        each for each in evaluator.returns(target.definition, target.receiver) if isinstance(each, Foreign)
    ]
    return {each.name.partition(".")[0] for each in made if each.name.endswith("()") and not each.receiver}


def _shapes(evaluator: Evaluator, function: Function, target: Target) -> set[str]:
    """The kinds of object that it returns; none if any is not known."""
    shapes = set()
    for value in evaluator.returns(function, target.receiver):
        if issubclass(builtin_type(kind_of(value)) or object, BaseException):
            shapes.add("an exception")
        elif isinstance(value, Table | Plain | Constant) and value.kind:
            is_tuple = isinstance(value, Constant) and isinstance(value.value, tuple)
            shapes.add(
                f"tuple of {len(value.value)}" if isinstance(value, Constant) and is_tuple else value.kind
            )
        elif isinstance(value, Instance) and all(
            isinstance(each, Class) for each in evaluator.lineage(value.of)
        ):
            shapes.add("an object of the package")
        else:
            return set()
    return shapes - {"NoneType"} or ({"None"} if not function.module.is_stub and shapes else set())
