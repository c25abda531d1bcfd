"""Compares a run of a check with its runs with no upgrade, test by test and diagnostic by diagnostic."""

import re
from collections import Counter
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from depbump.api.checking import CheckReport, Diagnostic

SHORTEST_ERROR = 50
MOST_GROWTH = 2
"""A wandering error that strikes over this many times the tests that it did with no upgrade is a new one."""
_ADDRESS = re.compile(r"\b0x[0-9a-fA-F]+")
CRASH = "(the whole check)"
"""The key of a failure that could not be told apart into tests or diagnostics."""


class CheckResult(Struct):
    """One run of one check. `output` is as it was printed, so it may hold secrets."""

    has_passed: bool
    output: str
    report: CheckReport

    @property
    def crash(self) -> Diagnostic:
        return replace(self.report.crash or Diagnostic("", "", detail=self.output), key=CRASH)


class Baseline:
    """What fails and warns in a check through no fault of an upgrade."""

    def __init__(self) -> None:
        self.failures: list[Diagnostic] = []
        self.warnings: list[Diagnostic] = []
        self.doubts: list[Diagnostic] = []
        self.tests_passed = 0
        self.flaky: set[str] = set()
        """The tests that failed once, and passed when they were run again."""
        self.wandering: set[str] = set()
        """The errors that struck other tests in a second run with no upgrade, as a leak's warning does."""
        self.confirmed: set[str] = set()
        """The keys of the new failures that came twice in a row."""
        self.is_known = False
        self.is_rechecked = False
        self.is_stable = True
        """Whether a second run with no upgrade, if one was made, failed in nothing new."""
        self.bears_recording = True
        self.fragile: list[str] = []
        """The tests that fail only while lines are recorded."""

    @property
    def failing_tests(self) -> list[str]:
        return sorted({one.test for one in self.failures if one.test})

    def learn(self, result: CheckResult) -> bool:
        """Add a run with no upgrade. Return whether later runs can be compared with it."""
        report, self.is_known = result.report, True
        new = _excess(report.failures, self.failures)
        self.wandering |= _errors(new) & _errors(self.failures) - {""}
        self.failures += new
        self.warnings += _excess(report.warnings, self.warnings)
        self.doubts += _excess(report.doubts, self.doubts)
        self.tests_passed = report.tests_passed
        has_tests = any(one.test for one in report.failures)
        return result.has_passed or (bool(report.failures) and (report.tests_passed > 0 or not has_tests))

    def learn_flaky(self, first: list[Diagnostic], second: list[Diagnostic]) -> None:
        """Set aside the failures of a first run that a second run of the same code did not repeat."""
        repeated = {one.key for one in second}
        gone = [one for one in first if one.key not in repeated and one.test]
        self.failures += gone
        self.flaky.update(one.test for one in gone)
        self.confirmed |= repeated & {one.key for one in first}

    def new_failures(self, result: CheckResult) -> list[Diagnostic]:
        if result.has_passed:
            return []
        report = result.report
        steady = [one for one in report.failures if not self._wanders(one)]
        if len(report.failures) - len(steady) > MOST_GROWTH * sum(map(self._wanders, self.failures)):
            steady = report.failures
        excused = len(self.flaky) + len(report.failures) - len(steady)
        has_stopped_early = report.tests_passed < self.tests_passed - excused
        if new := _excess(steady, self.failures):
            return new
        return [result.crash] if not report.failures or has_stopped_early else []

    def _wanders(self, failure: Diagnostic) -> bool:
        """Return whether a test failed only with errors that also move between tests with no upgrade."""
        return _errors([failure]) <= self.wandering

    def new_doubts(self, result: CheckResult) -> list[Diagnostic]:
        return _excess(result.report.doubts, self.doubts)

    def new_warnings(self, result: CheckResult) -> list[Diagnostic]:
        known = {one.key for one in self.warnings}
        return [one for one in result.report.warnings if one.key not in known]


def are_steady(failures: list[Diagnostic]) -> bool:
    """Return whether all are what a compiler or a linter says of a line, which does not come and go."""
    return all(one.frames and not one.test and one.key != CRASH for one in failures)


def _errors(failures: list[Diagnostic]) -> set[str]:
    """Return the first line of each test's errors, without addresses; "" for any too short to tell apart."""
    messages = (text if one.test else "" for one in failures for text in one.members or [one.message])
    lines = (_ADDRESS.sub("", message).partition("\n")[0] for message in messages)
    return {line if len(line) >= SHORTEST_ERROR else "" for line in lines}


def _excess(found: Iterable[Diagnostic], known: list[Diagnostic]) -> list[Diagnostic]:
    """Return the diagnostics beyond the known number of each kind. Those at known lines are the old ones."""
    allowance = Counter(one.key for one in known)
    places = {(one.key, *one.frames[:1]) for one in known}
    excess = []
    for one in sorted(found, key=lambda one: (one.key, *one.frames[:1]) not in places):
        allowance[one.key] -= 1
        if allowance[one.key] < 0:
            excess.append(one)
    return excess
