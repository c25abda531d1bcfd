"""Rules on whether a call still returns, takes what it is given, and gives what it gave."""

import re

from depbump.records.analysis import Observation

from ....common.syntax import text
from ..model.machine import NO_CONSTRUCTOR
from ..model.values import (
    Function,
    Thrown,
    Value,
    is_nullish,
    kind_of,
    options,
)
from ..source import field, parameters
from ..usage.references import Argument
from . import names
from .visit import Visit, function_of, parameter_names

_PROMISING = re.compile(rb"Promise|\basync\b|\.then\(|promisify|__awaiter")
_CHOOSES = re.compile(rb"\b(if|switch|for|while|catch)\b|[?\[]|&&|\|\|")
_OPTIONS = re.compile(r"(?i)opt|config|settings|params|props|args")


def check(visit: Visit) -> Observation | None:
    """Observe the first way in which a call no longer works as it is written."""
    return (
        names.not_callable(visit)
        or _throws(visit)
        or _callback_dropped(visit)
        or _now_async(visit)
        or _result(visit)
    )


def _throws(visit: Visit) -> Observation | None:
    thrown = visit.after.thrown
    if not thrown or visit.before.thrown or not visit.parent:
        return None
    facts = {"source": thrown.where.place, "quote": thrown.message}
    callee, reference = visit.callees[1], visit.reference
    if callee and callee.class_node and reference.step == "call":
        return visit.observe(
            "now-a-class",
            "proven",
            f"`{visit.name}` is now a class",
            fix="Call it with `new`.",
            **facts,
        )
    if thrown.message == NO_CONSTRUCTOR and callee and thrown.where.node == callee.node:
        summary = f"`{visit.name}` is no longer a constructor"
        fix = "Call it without `new`." if reference.own is None else ""
        return visit.observe("not-a-constructor", "proven", summary, fix=fix, **facts)
    if thrown.message.startswith("Class constructor"):
        fix = "Extend it with `class … extends`, or call it with `new`."
        return visit.observe("now-a-class", "proven", f"`{visit.name}` now reaches a class", fix=fix, **facts)
    if is_stub(callee):
        return _stub(visit, thrown)
    if (anyhow := visit.pair.new.call(visit.parent.after, reference.step, (Argument("spread"),))).thrown:
        # It does not hang on the arguments. If it hangs on a state, the model may have that wrong.
        has_choices = any(_CHOOSES.search(one.node.text or b"") for one in anyhow.trace.definitions.values())
        return None if has_choices else _stub(visit, thrown)
    more = (*reference.arguments, Argument("spread"))
    missing = parameter_names(callee)[len(reference.arguments) :]
    if not visit.pair.new.call(visit.parent.after, reference.step, more).thrown:
        name = missing[0] if missing else "another argument"
        subject, fix = f"{visit.name}({name})", f"Pass `{name}`." if missing else ""
        return visit.observe(
            "parameter-required",
            "proven",
            f"`{visit.name}` now throws without `{name}`",
            subject=subject,
            fix=fix,
            **facts,
        )
    return visit.observe("call-throws", "proven", f"`{visit.name}` now throws on these arguments", **facts)


def is_stub(function: Function | None) -> bool:
    """Return whether a function does nothing but throw."""
    body = field(function.node, "body") if function else None
    listed = function.scope.unit.source.outline.statements(body) if function and body else []
    statements = [one for one in listed if one.type != "comment"]
    return (
        len(statements) in (1, 2)
        and statements[-1].type == "throw_statement"
        and statements[0].type != "if_statement"
    )


def _stub(visit: Visit, thrown: Thrown) -> Observation:
    summary = f"`{visit.name}` now always throws"
    return visit.observe("now-a-stub", "proven", summary, source=thrown.where.place, quote=thrown.message)


def passed_stub(visit: Visit) -> Observation | None:
    """Observe a function that is handed on, and that now always throws."""
    if "passed" not in visit.reference.fates:
        return None
    if is_stub(function_of(visit.after.value)) and not is_stub(function_of(visit.before.value)):
        thrown = visit.pair.new.call(visit.after, "call", (Argument("spread"),)).thrown
        return _stub(visit, thrown) if thrown else None
    return None


def _callback_dropped(visit: Visit) -> Observation | None:
    before, after, arguments = visit.before, visit.after, visit.reference.arguments
    if (last := len(arguments) - 1) < 0:
        return None
    promises = kind_of(after.value) == "promise" and kind_of(before.value) != "promise"
    has_no_place = not takes(visit.callees[1], last)
    if arguments[last].kind == "function":
        dropped = (promises or has_no_place) and before.takes(last) and not after.takes(last)
    else:  # a callback that the repo was given itself
        was = parameter_names(visit.callees[0])[last : last + 1]
        dropped = has_no_place and not arguments[last].kind and was in (["cb"], ["callback"], ["done"])
    if not dropped:
        return None
    summary = f"`{visit.name}` no longer takes a callback" + (": it returns a promise" if promises else "")
    return visit.observe("callback-dropped", "proven", summary, fix="Await its result." if promises else "")


def takes(function: Function | None, position: int) -> bool:
    """Return whether the function may read the argument at this position."""
    if not function or not function.node or re.search(r"\barguments\b", text(function.node)):
        return True
    listed = parameters(function.node)
    return position < len(listed) or any(one.type == "rest_pattern" for one in listed)


def _now_async(visit: Visit) -> Observation | None:
    before = visit.before
    if (
        kind_of(visit.after.value) != "promise"
        or "promise" in map(kind_of, options(before.value))
        or before.thrown
    ):
        return None
    if not all(map(kind_of, options(before.value))):
        reached = before.trace.definitions.values()
        if not visit.callees[0] or any(
            _PROMISING.search(one.node.text or b"")
            for one in reached
            if one.node.end_byte - one.node.start_byte < 20_000
        ):
            return None
    return awaits_missing(visit)


def awaits_missing(visit: Visit) -> Observation | None:
    """Observe a call that now returns a promise, unless the repo is ready for one."""
    fates = visit.reference.fates
    steps = [one.reference for one in visit.children if one.reference.step != "parameter"]
    if any(one.step == "await" or one.name in ("then", "catch", "finally") for one in steps):
        return None
    if (
        any(one.kind == "function" for one in visit.reference.arguments[-1:])
        and not steps
        and fates <= {"dropped", "returned"}
    ):
        return None  # it still takes the callback
    needs_value = bool(steps or fates - {"dropped", "returned"})
    return visit.observe(
        "now-async",
        "proven" if needs_value else "likely",
        f"`{visit.name}` now returns a promise",
        fix="Await it.",
    )


def _either(kinds: set[str]) -> str:
    return " or ".join(sorted(kinds)) or "nothing"


def _kinds(value: Value) -> set[str]:
    return {kind_of(one) for one in options(value) if not is_nullish(one)}


def _result(visit: Visit) -> Observation | None:
    if (
        visit.after.thrown
        or visit.before.thrown
        or not (visit.children or visit.reference.fates - {"dropped"})
    ):
        return None
    machines = visit.pair.old.machine, visit.pair.new.machine
    was, now = _kinds(machines[0].awaited(visit.before.value)), _kinds(machines[1].awaited(visit.after.value))
    if not was or "" in was | now or was & now or (not now and visit.reference.fates <= {"returned"}):
        return None
    if {*was, *now} <= {"object", "function"} and not visit.reference.fates:
        return None  # each thing that is done with it is judged by itself
    summary = f"`{visit.name}` now returns {_either(now)} instead of {_either(was)}"
    return visit.observe("result-kind", "likely", summary)


def parameters_moved(visit: Visit) -> Observation | None:
    """Observe an argument that has no parameter now, or whose parameter stands elsewhere."""
    old, new = visit.callees
    was, now, given = parameter_names(old), parameter_names(new), visit.reference.arguments
    if not old or takes(new, len(now)) or any(one.kind == "spread" for one in given):
        return None
    for at, (name, argument) in enumerate(zip(was, given, strict=False)):
        was_read = len(re.findall(rf"\b{re.escape(name)}\b", text(old.node))) > 1
        is_lost = at >= len(now) and argument.kind != "undefined" and was_read
        is_telling = len(name) > 2 and name != "options" and len(now) <= len(was)
        if is_lost or (is_telling and name in now and now.index(name) != at):
            rule = "parameter-removed" if is_lost else "parameters-moved"
            summary = f"`{visit.name}` now takes ({', '.join(now)}), where it took ({', '.join(was)})"
            return visit.observe(rule, "likely", summary, subject=f"{visit.name}({name})")
    return None


def now_options(visit: Visit) -> Observation | None:
    """Observe a plain argument that stands where the function now reads options."""
    old, new = visit.callees
    named = zip(parameter_names(old), parameter_names(new), visit.reference.arguments, strict=False)
    for was, now, argument in named if new else ():
        if argument.kind in ("object", "undefined", "null", "function", "spread") or len(was) < 3:
            continue
        if _OPTIONS.search(now) and not _OPTIONS.search(was) and old and new:
            is_object = re.search(rf"\b{re.escape(was)}\.(?!length)\w+(?![\w(])", text(old.node))
            if not is_object and not re.search(rf"typeof \(?{re.escape(now)}\b(?!\.)", text(new.node)):
                summary = f"`{visit.name}` now takes options in place of `{was}`"
                return visit.observe("now-takes-options", "likely", summary, subject=f"{visit.name}({was})")
    return None
