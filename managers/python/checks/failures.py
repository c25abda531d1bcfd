"""Reads failures from what pytest, unittest, Python itself and the usual tools print."""

import re

from depbump.api.checking import Diagnostic

from ...common import diagnostics
from ...common.suggestions import NAME, Dialect

DIALECT = Dialect(
    offer=rf"""(?i:did you mean(?: to write)?|; maybe):? ['"]({NAME})['"]\?""",
    of_keyword="keyword",
    open_import=r"from \S+ import (?:\([^()]*|[^\n(;]*)",
)
_UNITTEST = re.compile(r"(?m)^={70}\n(?:FAIL|ERROR): (\S+) \(([\w.]+)\).*")
UNITTEST_FAILED = re.compile(r"(?m)^FAILED \((failures|errors)=")
_PYTEST_SUMMARY = re.compile(r"(?m)^(?:FAILED|ERROR) (\S+\.py\S*)(?: - (.*))?$")
_EXCEPTION = re.compile(r"(?m)^(?:E +)?((?:\w+\.)*[A-Z]\w*(?:Error|Exception|Warning|Configured|Exist)\b.*)")
_TRACEBACK = re.compile(r"(?m)^Traceback \(most recent call last\):\n((?>(?: .*\n)*))(.*)")
_UNFORMATTED = re.compile(r"(?m)^(?:[Ww]ould reformat:? (.+)|ERROR: (.+?) Imports are incorrectly sorted.*)")
_UNMET = re.compile(
    r"(?m)^(?:The package `)?([\w.-]+)`?(?: \S+)? (?:has requirement|requires) `?([\w.-]+)"
    r".*(?:but|not installed).*"
)
_SYSTEM_CHECK = re.compile(r"(?m)^(\S+): \((\w+\.[EC]\d+)\) .*")
_MEMBER = re.compile(r"(?m)^ +\+[-+]{16,18} \d+ -{16}$")
_CHAINED = "Traceback (most recent call last):"
_GAVE_UP = "(errors prevented further checking)"


def of_pytest(test: str, message: str, report: str) -> Diagnostic:
    message = message or "".join(_EXCEPTION.findall(report)[-1:]) or diagnostics.first_line(report)
    frames = diagnostics.places(report)[::-1]
    return Diagnostic(test, message, frames, test, report, members=_members(message, report))


def _members(message: str, report: str) -> list[str]:
    """Return the error of each member of an exception group, or nothing unless the report has them all."""
    size = re.search(r"\((\d{1,9}) sub-exceptions?\)$", message)
    parts = [re.sub(r"(?m)^ +\| ", "", part) for part in _MEMBER.split(report)[1:]]
    errors = [error for part in parts for error in _EXCEPTION.findall(part.rpartition(_CHAINED)[2])[:1]]
    return errors if size and int(size[1]) == len(errors) == len(parts) else []


def in_output(output: str) -> list[Diagnostic]:
    """Return the failed tests, or else whatever other errors the output holds."""
    tests = [_of_unittest(match[1], match[2], text) for match, text in diagnostics.blocks(_UNITTEST, output)]
    tests += [of_pytest(test, message, "") for test, message in _PYTEST_SUMMARY.findall(output)]
    if tests:
        return tests
    if _GAVE_UP in output:  # it checked nothing, so its errors cannot be compared one by one
        return []
    found = diagnostics.errors(output)
    found += [diagnostics.unformatted(match[1] or match[2]) for match in _UNFORMATTED.finditer(output)]
    for pattern in _UNMET, _SYSTEM_CHECK:
        found += [Diagnostic(f"{match[1]} {match[2]}", match[0]) for match in pattern.finditer(output)]
    return found


def crash(output: str) -> Diagnostic | None:
    """Return the exception that ended a program, if the output shows one."""
    if tracebacks := _TRACEBACK.findall(output):
        frames, message = tracebacks[-1]
        return Diagnostic("", message, diagnostics.places(frames)[::-1], detail=frames)
    if messages := _EXCEPTION.findall(output):  # as when pytest cannot load a conftest.py
        return Diagnostic("", messages[-1], diagnostics.places(output)[::-1], detail=output)
    return next(iter(diagnostics.errors(output)), None) if _GAVE_UP in output else None


def tests_passed(output: str) -> int:
    ran = sum(map(int, re.findall(r"(?m)^Ran (\d{1,9}) tests? in ", output)))
    skipped = sum(map(int, re.findall(r"(?m)^(?:OK|FAILED) \(.{0,99}?\bskipped=(\d{1,9})", output)))
    return diagnostics.tests_passed(output) + max(ran - skipped - len(_UNITTEST.findall(output)), 0)


def _of_unittest(name: str, owner: str, report: str) -> Diagnostic:
    test = owner if owner.endswith(f".{name}") else f"{owner}.{name}"
    error = crash(report) or Diagnostic("", "The test fails.")
    return Diagnostic(test, error.message, error.frames, test, report)
