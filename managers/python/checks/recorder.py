"""Runs inside the project's Python, and records the watched lines that run and the modules that load.

It uses the hooks that coverage.py uses. coverage.py itself would have to be installed from the project's
index, and gives way to the project's own. This file is copied into the environment, so it imports nothing
of depbump and keeps to the syntax of Python 3.7.
"""

from __future__ import annotations

import atexit
import json
import os
import sys
from os import O_APPEND, O_CREAT, O_WRONLY, close, getpid, write
from os import open as open_descriptor

TYPE_CHECKING = False  # importing `typing` would slow the start of every process
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

FOLDER = os.environ.get("DEPBUMP_RECORDING", "")
MONITOR = 4
"""An id of `sys.monitoring` that is not set aside for debuggers, coverage or profilers."""
_STEPS = "CALL CALL_KW CALL_METHOD CALL_FUNCTION CALL_FUNCTION_KW CALL_FUNCTION_EX LOAD_ATTR".split()
_SUSPENDS = 0x20 | 0x80 | 0x200
"""The flags of a generator, a coroutine and an asynchronous generator."""
_ENDINGS = StopIteration, StopAsyncIteration, GeneratorExit
_MISUSES = AttributeError, ImportError, NameError, NotImplementedError, TypeError
"""What a call raises when an interface has changed, besides a package's own errors of removal."""
monitoring: Any = getattr(sys, "monitoring", None)
request: dict[str, Any] = {"lines": {}, "skipped": []}
entries: Any = None
"""The module that records the packages' functions, if the run is observed."""
is_paused = False
"""Set during a test that is expected to fail, whose lines prove nothing."""
_ignored: set[str] = set()
_files: dict[str, tuple[str, bool]] = {}
_watches: dict[tuple[str, CodeType], _Watch] = {}
_told: set[tuple[object, ...]] = set()


def emit(*event: object) -> None:
    """Write an event at once, since a process may be killed or may leave by `os._exit`."""
    try:
        file = open_descriptor(f"{FOLDER}/python-{getpid()}", O_WRONLY | O_APPEND | O_CREAT)
        write(file, json.dumps(event).encode() + b"\n")
        close(file)
    except Exception:  # a test may have replaced the file system; a lost event only leaves a line in doubt
        pass


def _emit_once(*event: object) -> None:
    if event not in _told:
        _told.add(event)
        emit(*event)


def _describe(filename: str) -> tuple[str, bool]:
    """Return the file's real path if it is watched, and whether its functions may be fakes."""
    if filename not in _files:
        _files[filename] = "", False  # finding the real path runs code that is traced too
        path, name = os.path.realpath(filename), os.path.basename(filename)
        is_test = name.startswith(("test_", "conftest.")) or name.endswith(("_test.py", "tests.py"))
        is_test |= not {"test", "tests"}.isdisjoint(path[len(request["root"]) :].split(os.sep))
        is_double = name == "mock.py" or (is_test and path.startswith(request["root"]))
        _files[filename] = path if path in request["lines"] else "", is_double
        if not (any(_files[filename]) or filename.startswith(entries.PACKAGES)):
            _ignored.add(filename)
    return _files[filename]


class _Watch:
    """What has yet to run of one function."""

    def __init__(self, code: CodeType, path: str) -> None:
        import dis

        self.path, self.name = path, code.co_name
        starts = dict(dis.findlinestarts(code))
        self.lines = request["lines"][path].intersection(starts.values())
        self.has_lines = bool(self.lines)
        self.steps: dict[int, tuple[int, object]] = {}
        """By offset, the line of each call or attribute, and its place: the compiler copies some code."""
        self.reads: dict[int, list[tuple[str, str]]] = {}
        """By line, each global name that it reads an attribute of, with that attribute."""
        stepped, line, start = self.lines.intersection(request["stepped"].get(path, ())), 0, None
        owner = ""
        for step in dis.get_instructions(code) if self.lines else ():
            line = starts.get(step.offset) or line
            if owner and step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
                self.reads.setdefault(line, []).append((owner, step.argval))
            owner = step.argval if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") else ""
            start = step.offset if start is None else start  # an instruction is traced at its prefix
            if line in stepped and step.opname in _STEPS:
                place: object = step.opname, getattr(step, "positions", None) or step.offset
                self.steps[step.offset if monitoring else start] = line, place
            start = start if step.opname == "EXTENDED_ARG" else None
        self.left: dict[int, set[object]] = {}
        for line, place in self.steps.values():
            self.left.setdefault(line, set()).add(place)

    def note_line(self, line: int, names: dict[str, Any]) -> None:
        """Record the first run of a line, whose global `names` are given."""
        if line in self.lines and not is_paused:
            self.lines.remove(line)
            if any(_is_patched(names.get(owner), member) for owner, member in self.reads.get(line, ())):
                _emit_once("mocked", self.path, line)
            emit("begun" if line in self.left else "line", self.path, line, self.name)

    def note_step(self, offset: int) -> None:
        line, place = self.steps.get(offset, (0, None))
        if line in self.left and not is_paused:
            self.left[line].discard(place)
            if not self.left[line]:
                del self.left[line]
                emit("line", self.path, line, self.name)


def _is_patched(owner: Any, member: str) -> bool:
    """Return whether the owner is a mock, or a foreign module whose member the repo has replaced.

    It asks only for types and dictionaries, as anything else could run the code of a proxy.
    """
    if type(owner) is not type(sys):
        return any(kind.__name__ == "NonCallableMock" for kind in type(owner).__mro__)
    value = vars(owner).get(member)
    if not issubclass(type(value), (type, type(_is_patched))):
        return False
    return _is_ours(sys.modules.get(str(getattr(value, "__module__", "")))) and not _is_ours(owner)


def _is_ours(module: object) -> bool:
    file = str(vars(module).get("__file__")) if type(module) is type(sys) else ""
    is_script = file.endswith(".py") and not os.path.isabs(file)  # before 3.9
    return is_script or (file.startswith(request["root"]) and "site-packages" not in file)


def _watch(code: CodeType) -> _Watch:
    key = code.co_filename, code
    if key not in _watches:
        _watches[key] = _Watch(code, _describe(code.co_filename)[0])
    return _watches[key]


def _note_double(code: CodeType, caller: FrameType | None) -> None:
    """Record a watched line that calls a mock, or that calls a test's function from outside the tests."""
    while caller and caller.f_code.co_filename.endswith(("mock.py", "<string>")):  # as `autospec` makes
        caller = caller.f_back
    if caller is None:
        return
    path, is_test = _describe(caller.f_code.co_filename)
    is_fake = code.co_name == "__call__" if code.co_filename.endswith("mock.py") else not is_test
    if path and is_fake:
        _emit_once("mocked", path, caller.f_lineno)


def _note_error(frame: FrameType, error: type) -> None:
    """Record a watched line that ends in an error. In a test, that is what the test expects."""
    path, is_test = _describe(frame.f_code.co_filename)
    if path and not is_test and frame.f_lineno in request["lines"][path] and not issubclass(error, _ENDINGS):
        name = error.__name__
        is_misuse = issubclass(error, _MISUSES) or "Deprecat" in name or "Removed" in name
        _emit_once("raised", path, frame.f_lineno, name, is_misuse)


def _on_call(frame: FrameType, event: str, argument: object) -> Any:
    code = frame.f_code
    if code.co_filename in _ignored or id(code) in entries.entered:
        return None
    path, is_double = _describe(code.co_filename)
    if is_double:
        _note_double(code, frame.f_back)
    elif not path and code.co_filename not in _ignored:
        if code.co_flags & _SUSPENDS:  # closing one that never started is a call too, but with no line
            return _on_first_line
        _note_entry(frame)
    return _on_event if path and _watch(code).has_lines else None


def _note_entry(frame: FrameType) -> bool:
    return not is_paused and bool(entries.note(frame, request["root"]))


def _on_first_line(frame: FrameType, event: str, argument: object) -> None:
    frame.f_trace = None
    if event == "line":
        _note_entry(frame)


def _on_event(frame: FrameType, event: str, argument: Any) -> Any:
    watch = _watch(frame.f_code)
    if event == "line":
        watch.note_line(frame.f_lineno, frame.f_globals)
        frame.f_trace_opcodes = frame.f_lineno in watch.left
        frame.f_trace_lines = bool(watch.lines or watch.left)
    elif event == "opcode":
        watch.note_step(frame.f_lasti)
    elif event == "exception":
        _note_error(frame, argument[0])
    return _on_event


def _on_start(code: CodeType, offset: int) -> Any:
    path, is_double = _describe(code.co_filename)
    if is_double:
        _note_double(code, sys._getframe(1).f_back)
    elif not path and code.co_filename.startswith(entries.PACKAGES):
        return monitoring.DISABLE if _note_entry(sys._getframe(1)) else None
    if path and _watch(code).lines:
        steps = monitoring.events.INSTRUCTION if _watch(code).steps else 0
        monitoring.set_local_events(MONITOR, code, monitoring.events.LINE | steps)
    return None if is_double else monitoring.DISABLE


def _on_line(code: CodeType, line: int) -> Any:
    frame = sys._getframe(1)
    _watch(code).note_line(line, frame.f_globals)
    _watch(code).note_step(frame.f_lasti)  # disabling this event takes that instruction's with it
    return None if is_paused else monitoring.DISABLE


def _on_step(code: CodeType, offset: int) -> Any:
    _watch(code).note_step(offset)
    return None if is_paused else monitoring.DISABLE


def _on_raise(code: CodeType, offset: int, error: BaseException) -> None:
    if code.co_filename not in _ignored:
        _note_error(sys._getframe(1), type(error))


def claim_tracing() -> None:
    """Take the one trace hook of Python 3.11 and older. It is taken in every run, so that all are alike."""
    if monitoring is None:
        import threading

        tracer: Any = _on_call if entries else None
        threading.settrace(tracer)
        sys.settrace(tracer)


def _wrap_unittest() -> None:
    """Skip the tests that are known to fail, and record nothing in those that are expected to."""
    import unittest

    run = unittest.TestCase.run

    def run_unless_failing(case: Any, *arguments: Any, **options: Any) -> Any:
        global is_paused
        if case.id() in request["skipped"]:
            return None
        owners, was_paused = (case, getattr(case, case._testMethodName, None)), is_paused
        is_paused |= any(getattr(one, "__unittest_expecting_failure__", False) is True for one in owners)
        try:
            return run(case, *arguments, **options)
        finally:
            is_paused = was_paused

    unittest.TestCase.run = run_unless_failing  # type: ignore[method-assign,assignment]


def _note_modules() -> None:
    sys.settrace(None)
    files = {}
    for name, module in sys.modules.copy().items():
        try:
            files[name] = object.__getattribute__(module, "__dict__")["__file__"]  # wakes no lazy module
        except (AttributeError, KeyError, TypeError):
            continue
    emit("loaded", [file for file in files.values() if isinstance(file, str)])
    emit(
        "modules",
        [name for name, module in sys.modules.copy().items() if module is not None and "." not in name],
    )
    emit("started", str(files.get("__main__")))
    if entries:
        emit("entered", sorted({code.co_filename for code in entries.entered.copy().values()}))
        emit("functions", list(entries.functions(request["names"])))


def start() -> None:
    global entries
    with open(os.path.join(FOLDER, "request.json"), encoding="utf-8") as file:
        request.update(json.load(file))
    request["lines"] = {path: set(lines) for path, lines in request["lines"].items()}
    atexit.register(_note_modules)
    emit("started", getattr(sys, "argv", [""])[0])
    if request["skipped"] or request["expects_failures"]:
        _wrap_unittest()
    if not request["is_observed"]:
        return
    entries = __import__("_depbump_entries")
    if monitoring is not None:
        monitoring.use_tool_id(MONITOR, "depbump")
        monitoring.register_callback(MONITOR, monitoring.events.PY_START, _on_start)
        monitoring.register_callback(MONITOR, monitoring.events.LINE, _on_line)
        monitoring.register_callback(MONITOR, monitoring.events.INSTRUCTION, _on_step)
        monitoring.register_callback(MONITOR, monitoring.events.RAISE, _on_raise)
        monitoring.set_events(MONITOR, monitoring.events.PY_START | monitoring.events.RAISE)
    else:
        claim_tracing()


if FOLDER and __name__ == "_depbump_recorder":
    start()
