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
monitoring: Any = getattr(sys, "monitoring", None)
request: dict[str, Any] = {"lines": {}, "skipped": []}
_ignored: set[str] = set()
_files: dict[str, tuple[str, bool]] = {}
_watches: dict[tuple[str, CodeType], _Watch] = {}
_mocked: set[tuple[str, int]] = set()


def emit(*event: object) -> None:
    """Write an event at once, since a process may be killed or may leave by `os._exit`."""
    try:
        file = open_descriptor(f"{FOLDER}/python-{getpid()}", O_WRONLY | O_APPEND | O_CREAT)
        write(file, json.dumps(event).encode() + b"\n")
        close(file)
    except Exception:  # a test may have replaced the file system; a lost event only leaves a line in doubt
        pass


def _describe(filename: str) -> tuple[str, bool]:
    """Return the file's real path if it is watched, and whether its functions may be fakes."""
    if filename not in _files:
        _files[filename] = "", False  # finding the real path runs code that is traced too
        path, name = os.path.realpath(filename), os.path.basename(filename)
        is_test = name.startswith(("test_", "conftest.")) or name.endswith(("_test.py", "tests.py"))
        is_double = name == "mock.py" or (is_test and path.startswith(request["root"]))
        _files[filename] = path if path in request["lines"] else "", is_double
        if not any(_files[filename]):
            _ignored.add(filename)
    return _files[filename]


class _Watch:
    """What has yet to run of one function."""

    def __init__(self, code: CodeType, path: str) -> None:
        import dis

        self.path, self.name = path, code.co_name
        starts = dict(dis.findlinestarts(code))
        self.lines = request["lines"][path].intersection(starts.values())
        self.steps: dict[int, int] = {}
        """On the lines that branch, the line of each call or attribute, by the offset of its instruction."""
        branching, line, start = self.lines.intersection(request["branching"].get(path, ())), 0, None
        for step in dis.get_instructions(code) if branching else ():
            line = starts.get(step.offset) or line
            start = step.offset if start is None else start  # an instruction is traced at its prefix
            if line in branching and step.opname in _STEPS:
                self.steps[step.offset if monitoring else start] = line
            start = start if step.opname == "EXTENDED_ARG" else None

    def note_line(self, line: int) -> None:
        if line in self.lines:
            self.lines.remove(line)
            emit("begun" if line in self.steps.values() else "line", self.path, line, self.name)

    def note_step(self, offset: int) -> None:
        line = self.steps.pop(offset, None)
        if line and line not in self.steps.values():
            emit("line", self.path, line, self.name)


def _watch(code: CodeType) -> _Watch:
    key = code.co_filename, code
    if key not in _watches:
        _watches[key] = _Watch(code, _describe(code.co_filename)[0])
    return _watches[key]


def _note_double(code: CodeType, caller: FrameType | None) -> None:
    """Record a watched line that calls a mock, or that calls a test's function from outside the tests."""
    if caller is None:
        return
    path, is_test = _describe(caller.f_code.co_filename)
    is_fake = code.co_name == "__call__" if code.co_filename.endswith("mock.py") else not is_test
    if path and is_fake and (path, caller.f_lineno) not in _mocked:
        _mocked.add((path, caller.f_lineno))
        emit("mocked", path, caller.f_lineno)


def _on_call(frame: FrameType, event: str, argument: object) -> Any:
    code = frame.f_code
    if code.co_filename in _ignored:
        return None
    path, is_double = _describe(code.co_filename)
    if is_double:
        _note_double(code, frame.f_back)
    return _on_event if path and (_watch(code).lines or _watch(code).steps) else None


def _on_event(frame: FrameType, event: str, argument: object) -> Any:
    watch = _watch(frame.f_code)
    if event == "line":
        watch.note_line(frame.f_lineno)
        frame.f_trace_opcodes = frame.f_lineno in watch.steps.values()
        frame.f_trace_lines = bool(watch.lines or watch.steps)
    elif event == "opcode":
        watch.note_step(frame.f_lasti)
    return _on_event


def _on_start(code: CodeType, offset: int) -> Any:
    path, is_double = _describe(code.co_filename)
    if path and _watch(code).lines:
        steps = monitoring.events.INSTRUCTION if _watch(code).steps else 0
        monitoring.set_local_events(MONITOR, code, monitoring.events.LINE | steps)
    if not is_double:
        return monitoring.DISABLE
    _note_double(code, sys._getframe(1).f_back)
    return None


def _on_line(code: CodeType, line: int) -> Any:
    _watch(code).note_line(line)
    return monitoring.DISABLE


def _on_step(code: CodeType, offset: int) -> Any:
    _watch(code).note_step(offset)
    return monitoring.DISABLE


def claim_tracing() -> None:
    """Take the one trace hook of Python 3.11 and older. It is taken in every run, so that all are alike."""
    if monitoring is None:
        import threading

        tracer: Any = _on_call if request["lines"] else None
        threading.settrace(tracer)
        sys.settrace(tracer)


def _skip_known_failures() -> None:
    import unittest

    run = unittest.TestCase.run

    def run_unless_failing(case: Any, *arguments: Any, **options: Any) -> Any:
        return None if case.id() in request["skipped"] else run(case, *arguments, **options)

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
    emit("started", str(files.get("__main__")))


def start() -> None:
    with open(os.path.join(FOLDER, "request.json"), encoding="utf-8") as file:
        request.update(json.load(file))
    request["lines"] = {path: set(lines) for path, lines in request["lines"].items()}
    atexit.register(_note_modules)
    emit("started", getattr(sys, "argv", [""])[0])
    if request["skipped"]:
        _skip_known_failures()
    if monitoring is not None and request["lines"]:
        monitoring.use_tool_id(MONITOR, "depbump")
        monitoring.register_callback(MONITOR, monitoring.events.PY_START, _on_start)
        monitoring.register_callback(MONITOR, monitoring.events.LINE, _on_line)
        monitoring.register_callback(MONITOR, monitoring.events.INSTRUCTION, _on_step)
        monitoring.set_events(MONITOR, monitoring.events.PY_START)
    elif request["lines"]:
        claim_tracing()


if FOLDER and __name__ == "_depbump_recorder":
    start()
