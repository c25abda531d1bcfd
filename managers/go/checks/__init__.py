"""Finds the checks of a Go module, and records what they compile and run."""

import contextlib
import os
import posixpath
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from depbump.api.checking import CheckCommand, CheckReport, Diagnostic, Recording
from depbump.api.editing import Command
from depbump.records.errors import DepbumpError
from depbump.records.project import Project
from depbump.system import programs
from depbump.system.files import Files

from ...common import diagnostics
from ...common.scripts import ScriptIndex
from ...common.suggestions import NAME, Dialect
from . import coverage

DIALECT = Dialect(offer=rf"but (?:does have (?:field|method)|have) ({NAME})\)?$", of_keyword="literal")
_RESULT = re.compile(r"(?m)^ *--- (PASS|FAIL): (\S+)")
_FAILED_PACKAGE = re.compile(r"(?m)^FAIL\t")
_HEADING = re.compile(r"(?m)^(?:=== (?:RUN|CONT|NAME)| *--- FAIL:) +(\S+).*")
_LISTING = "".join(
    "{{if .Export}}{{range ." + kind + "}}{{$.Dir}}/{{.}}\n{{end}}{{end}}" for kind in ("GoFiles", "CgoFiles")
)
"""Only a package that compiled has an export file."""
_OWN_COVERAGE = "Go's `-cover` hides which lines ran outside the test files. Leave it out of the check."
_LINTERS = {"golangci-lint": ["run"], "staticcheck": ["./..."]}


def checker(files: Files) -> "GoChecker":
    return GoChecker(files)


class GoChecker:
    erases_types = True

    def __init__(self, files: Files) -> None:
        self.files, self.scripts = files, ScriptIndex(files)

    def install(self, project: Project, scratch: Path) -> list[Command]:
        """Fetch the modules, and fail if go.mod or go.sum lacks one."""
        return [Command(argv=["go", "list", "-deps", "-test", "./..."], folder=project.root)]

    def environment(self, project: Project, scratch: Path) -> dict[str, str | None]:
        return {"GOBIN": str(scratch)}

    def caveats(self, project: Project) -> list[str]:
        """Return none: the go command switches to the toolchain that go.mod asks for, or fails."""
        return []

    def checks(self, project: Project, scratch: Path) -> list[CheckCommand]:
        root = project.root
        checks = [CheckCommand(argv=["go", "vet", "./..."], folder=root, role="types", is_added=True)]
        for name, arguments in _LINTERS.items():
            if self.scripts.running(name) and shutil.which(name):
                checks.append(CheckCommand(argv=[name, *arguments], folder=root, role="lint"))
        inside = posixpath.join(root, "")
        if any(path.startswith(inside) and path.endswith("_test.go") for path in self.files.names):
            runs = [one.arguments for one in self.scripts.running("go") if one.arguments[:1] == ("test",)]
            short = ["-short"] if runs and all("-short" in arguments for arguments in runs) else []
            checks.append(CheckCommand(argv=["go", "test", *short, "./..."], folder=root, role="tests"))
        return checks

    def prepare(self, recording: Recording) -> dict[str, str]:
        """Set GOFLAGS, which reach a `go test` inside a script too. Each command takes those it knows."""
        if recording.role not in ("tests", "configured"):
            return {}
        flags = [recording.variables.get("GOFLAGS", ""), "-v", "-count=1"]
        if recording.lines:
            flags.append(f"'-overlay={coverage.overlay(recording)}'")
        if recording.skipped:
            flags.append(f"-skip=^({'|'.join(recording.skipped)})$")
        return {"GOFLAGS": " ".join(flags).strip()}

    def report(self, recording: Recording, output: str, has_passed: bool) -> CheckReport:
        results = _RESULT.findall(output)
        passed = {name for result, name in results if result == "PASS"}
        found = CheckReport(tests_passed=len(passed))
        if recording.role in ("tests", "configured") and recording.lines:
            found.reached = coverage.lines_that_ran(recording)
            found.caveats = [_OWN_COVERAGE] if "% of statements" in output else []
        if has_passed and not _FAILED_PACKAGE.search(output):  # a pipe can hide the exit status
            found.ran = found.reached
        else:
            failed = {name.partition("/")[0] for result, name in results if result == "FAIL"}
            found.failures = list(_failed_tests(output, failed))
            without_logs = re.sub(r"(?m)^[ \t].*", "", output)  # a test's log is indented
            found.failures += diagnostics.errors(without_logs)
            if has_passed and not failed:
                found.failures = [
                    Diagnostic("build", "A package does not build.", test="build", detail=output)
                ]
            found.crash = Diagnostic("", "", diagnostics.places(output), detail=output)
        if recording.role == "types":
            found.type_checked = set(_compiled_files(recording))
        return DIALECT.add_edits(found, recording)


def _failed_tests(output: str, names: set[str]) -> Iterator[Diagnostic]:
    reports = dict.fromkeys(sorted(names), "")
    for heading, text in diagnostics.blocks(_HEADING, output):
        if (name := heading[1].partition("/")[0]) in reports:
            reports[name] += text
    for name, report in reports.items():
        said = re.search(r"(?m)^panic: .*", report) or re.search(
            r"(?m)(?<=Error:)\s+\S.*|(?<=\d: )\S.*", report
        )
        message = said[0].strip() if said else "The test fails."
        yield Diagnostic(name, message, diagnostics.places(report), name, report)


def _compiled_files(recording: Recording) -> Iterator[str]:
    """Yield the files that compile here. Those for other systems or tags are not built."""
    with contextlib.suppress(DepbumpError):
        argv = ["go", "list", "-e", "-export", "-test", "-f", _LISTING, "./..."]
        done = programs.run(argv, recording.root / recording.project.root, recording.variables, 300)
        for path in filter(None, os.fsdecode(done.stdout).splitlines()):
            yield os.path.relpath(path, recording.root).replace(os.sep, "/")
