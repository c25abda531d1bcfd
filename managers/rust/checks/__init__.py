"""Finds the checks of a Cargo project, and records what they compile and run."""

import re
from collections.abc import Iterator
from pathlib import Path

from depbump.api.checking import CheckCommand, CheckReport, Diagnostic, Recording, Role
from depbump.api.editing import Command
from depbump.records.project import Project
from depbump.system.files import Files

from ...common import diagnostics
from ...common.scripts import ScriptIndex
from . import coverage, suggestions

_FAILED_TEST = re.compile(r"(?m)^---- (.+?)(?: \(line \d+\))? stdout ----$")
_SAYS_FAILED = re.compile(r"(?m)^error: (could not compile|(doc)?test failed|\d+ targets? failed).*")
_PANIC = re.compile(r"panicked at .*:\n(.*)")


def checker(files: Files) -> "RustChecker":
    return RustChecker(files)


class RustChecker:
    erases_types = True

    def __init__(self, files: Files) -> None:
        self.scripts = ScriptIndex(files)

    def install(self, project: Project, scratch: Path) -> list[Command]:
        return [Command(argv=["cargo", "fetch"], folder=project.root)]

    def environment(self, project: Project, scratch: Path) -> dict[str, str | None]:
        """Share one target folder between trials, since Cargo knows what an upgrade makes stale."""
        return {"CARGO_TARGET_DIR": f"{scratch}-target", "CARGO_TERM_COLOR": "never", "RUST_BACKTRACE": "1"}

    def caveats(self, project: Project) -> list[str]:
        """Return none: rustup switches to the toolchain that the repo names, or fails."""
        return []

    def checks(self, project: Project, scratch: Path) -> list[CheckCommand]:
        runs = [one.arguments for one in self.scripts.running("cargo") if one.arguments]

        def cargo(words: str, role: Role, is_added: bool = False) -> CheckCommand:
            argv = ["cargo", *words.split(), *self._scope()]
            return CheckCommand(argv=argv, folder=project.root, role=role, is_added=is_added)

        checks = [cargo("check --all-targets", "types", is_added=True), cargo("test --no-fail-fast", "tests")]
        if any(words[0] == "clippy" for words in runs):
            checks.append(cargo("clippy --all-targets", "lint"))
        return checks

    def _scope(self) -> list[str]:
        """Return the options by which the project's own scripts widen what is tested."""
        runs = [one.arguments for one in self.scripts.running("cargo") if one.arguments[:1] == ("test",)]
        return [word for word in ("--workspace", "--all-features") if any(word in words for words in runs)]

    def prepare(self, recording: Recording) -> dict[str, str]:
        return coverage.prepare(recording)

    def report(self, recording: Recording, output: str, has_passed: bool) -> CheckReport:
        found = CheckReport(
            tests_passed=diagnostics.tests_passed(output), warnings=diagnostics.deprecations(output)
        )
        if has_passed and (said := _SAYS_FAILED.search(output)):  # a pipe can hide the exit status
            has_passed = False
            found.failures = list(_failed_tests(output)) or [
                Diagnostic("build", said[0], test="build", detail=output)
            ]
        elif not has_passed:
            found.failures = list(_failed_tests(output)) or diagnostics.errors(output)
        if not has_passed:
            found.crash = Diagnostic("", "", diagnostics.places(output), detail=output)
        if recording.role == "types" and found.failures and "help:" in output:
            suggestions.add_edits(found.failures, recording, self._scope())
        if recording.role == "types" and has_passed:
            found.type_checked = set(coverage.compiled_files(recording))
        if recording.role in ("tests", "configured") and recording.lines and "test result:" in output:
            lines = coverage.lines_that_ran(recording, output)
            found.reached = lines or set()
            found.ran = found.reached if has_passed else set()
            if lines is None:
                found.caveats = ["To see which Rust lines the tests run, `rustup component add llvm-tools`."]
        return suggestions.DIALECT.add_edits(found, recording)


def _failed_tests(output: str) -> Iterator[Diagnostic]:
    for heading, report in diagnostics.blocks(_FAILED_TEST, output):
        panic = _PANIC.search(report)
        message = panic[1] if panic else diagnostics.first_line(report)
        yield Diagnostic(heading[1], message, diagnostics.places(report), heading[1], report)
