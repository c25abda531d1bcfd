"""Reads failures from what Node, the test runners and the usual tools print."""

import re
from collections.abc import Iterator

from depbump.api.checking import Diagnostic
from depbump.records.findings import Site

from ...common import diagnostics
from ...common.suggestions import NAME, Dialect

DIALECT = Dialect(
    offer=rf"""(?i:did you mean(?: to write)?):? ['"`]({NAME})['"`]\?""",
    of_keyword="literal",
    open_import=r"(?:import|export)\b[\w ,]*\{[^{}]*",
)
_TAP = re.compile(r"(?m)^ *(not )?ok \d+ (?:- )?(.*)")
_TAP_ERROR = re.compile(r"(?m)^ +(?:error|message): (?:[|>]-?\n +)?(.*)")
_JEST = re.compile(r"(?m)^(?: ?FAIL +(?:\S+ )??(\S+\.\w+).*|  ● (.+))")
_VITEST = re.compile(r"(?m)^ FAIL +(?:\|\S+\| +|\S+  )?(\S+)(?: > (.+)| \[ .*)")
_MOCHA = re.compile(r"(?m)^  \d+\) (.+(?:\n {7,}.+){0,9}?):\n")
_MARKED = re.compile(
    r"(?m)^ *(?:✖|✘ \[fail\]:|\(fail\)) (?!failing tests|\d+ problem)(.+?)(?: [(\[][\d.]+m?s[)\]])?$"
)
_STYLISH_FILE = re.compile(r"(?m)^(\S*\.\w+)\n(?= +\d+:\d+ )")
_STYLISH_ERROR = re.compile(r"(?m)^ +(\d+):\d+ +(?:error|✖) +(.+?)(?: {2,}(\S+))? *$")
_UNFORMATTED = re.compile(r"(?m)^\[warn\] (\S+\.\w+)$")
_UNMET = re.compile(r"(?m)^npm (?:error|ERR!) (invalid|missing): (@?[^@\s]+)@.*")
_ERROR = re.compile(r"(?m)^[# \t]*+(?:\[\w+\] )?((?:\w*Error\b|error\b|ERROR\b|\[error\] ).*)")
_SOME_FAILED = re.compile(
    r"(?m)^(?: *(?:Tests|Test Suites|Test Files):? +[1-9]\d* failed|  [1-9]\d* failing$|\S fail +[1-9])"
)
_FILLER = re.compile(r"(?m)^(?:> .*|npm .*|Oops! .*|\S+: [\d.]+|\$ .*|\s*)$\n?")


def says_some_failed(output: str) -> bool:
    """Return whether a test runner's summary counts failures. A script such as `jest || true` hides them."""
    return bool(_SOME_FAILED.search(output))


def in_output(output: str) -> list[Diagnostic]:
    """Return each failed test and each error."""
    readers = _vitest, _jest, _mocha, _tap, _marked
    tests = next(filter(None, (list(read(output)) for read in readers)), [])
    if tests:
        return list({test.key: test for test in tests}.values())  # a summary repeats them
    found = diagnostics.errors(output)
    for heading, block in diagnostics.blocks(_STYLISH_FILE, output):
        for line, message, rule in _STYLISH_ERROR.findall(block):
            site = Site(heading[1], int(line))
            key, text = f"{site.path} {rule or message}", f"{message} {rule}".strip()
            found.append(Diagnostic(key, text, [site], is_layout=rule.endswith("/prettier")))
    found += map(diagnostics.unformatted, _UNFORMATTED.findall(output))
    for match in _UNMET.finditer(output):
        found.append(Diagnostic(f"{match[1]} {match[2]}", match[0].split(" ", 2)[2]))
    return found


def crash(output: str) -> Diagnostic:
    """Return the error that ended a program, or else the first thing that it said."""
    error = _ERROR.search(_FILLER.sub("", output))
    message = error[1] if error else diagnostics.first_line(_FILLER.sub("", output))
    return Diagnostic("", message, diagnostics.places(output[output.find(message) :]), detail=output)


def _failed(file: str, test: str, report: str, message: str = "") -> Diagnostic:
    message = message or diagnostics.first_line(report) or "The test fails."
    return Diagnostic(f"{file} {test}".strip(), message, diagnostics.places(report), test, report)


def _vitest(output: str) -> Iterator[Diagnostic]:
    report = ""
    for heading, text in reversed(list(diagnostics.blocks(_VITEST, output))):
        report = text if text.strip() else report  # tests that fail alike share one report
        yield _failed(heading[1], heading[2] or "", report)


def _jest(output: str) -> Iterator[Diagnostic]:
    file = ""
    for heading, report in diagnostics.blocks(_JEST, output):
        file = heading[1] or file
        if file and heading[2] and heading[2] != "Console":
            is_whole_file = heading[2] == "Test suite failed to run"
            error = _ERROR.search(report) if is_whole_file else None
            yield _failed(file, "" if is_whole_file else heading[2], report, error[1] if error else "")


def _mocha(output: str) -> Iterator[Diagnostic]:
    summary = re.split(r"(?m)^  \d+ failing$", output, maxsplit=1)[1:]
    for heading, report in diagnostics.blocks(_MOCHA, "".join(summary)):
        yield _failed("", " ".join(heading[1].split()), report)


def _tap(output: str) -> Iterator[Diagnostic]:
    before = output
    for heading, text in diagnostics.blocks(_TAP, output):
        report = re.split(r"(?m)^ +\.\.\.$", text)[0]
        if heading[1] and "subtestsFailed" not in report and not re.search(r"(?i)# (todo|skip)", heading[2]):
            error = _TAP_ERROR.search(report)
            message = error[1].strip("'\"") if error else ""
            if message == "test failed":  # the whole file crashed, and Node printed why above
                cause = crash(before)
                report, message = cause.detail, cause.message
            # The first place is that of the test itself, which is the outermost.
            yield _failed("", heading[2], re.sub(r"(?m)^ +location: .*", "", report) + report, message)
        before = text


def _marked(output: str) -> Iterator[Diagnostic]:
    for heading, report in diagnostics.blocks(_MARKED, output):
        error = _ERROR.search(report)
        yield _failed("", heading[1], report, error[1] if error else "")
