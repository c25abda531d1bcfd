"""Checks a runtime by running the topmost project's own checks on it."""

from pathlib import Path

from msgspec.structs import replace

from depbump.api import plugins
from depbump.api.checking import CheckCommand, Checker, CheckReport, Recording
from depbump.api.editing import Command
from depbump.records.project import Project
from depbump.system.files import Files
from depbump.system.repo import Repo
from depbump.system.workers import once

from .places import Places
from .readers import hosted


class RuntimeChecker:
    """Hands everything to the language's checker, with the project held to the runtime that is named."""

    erases_types = False

    def __init__(self, files: Files) -> None:
        self.files, self._projects = files, dict[str, Project]()

    def _hosted(self, project: Project) -> list[Project]:
        self._projects[project.manifest] = project
        return self._read(project.manifest)

    @once
    def _read(self, manifest: str) -> list[Project]:
        project = self._projects[manifest]
        name = project.dependencies[0].name
        range = plugins.language(name).interpreter.range_of(_named(self.files, project))
        return [
            replace(one, runtime=range, runtime_source=manifest) for one in hosted(self.files, project, name)
        ]

    def _first(self, project: Project) -> list[tuple[Checker, Project]]:
        """Return the project that is tried, with its checker, or nothing if there is none."""
        pairs = ((plugins.host(one).checker(self.files), one) for one in self._hosted(project)[:1])
        return [(checker, one) for checker, one in pairs if checker]

    def _untried(self, project: Project) -> list[str]:
        first, *others = self._hosted(project) or [project]
        beside = first.root, first.root + "/tests", "tests", "docs"
        return [
            one.manifest
            for one in others
            if one.root not in beside and (not one.lock or one.lock != first.lock)
        ]

    def install(self, project: Project, scratch: Path) -> list[Command]:
        return [command for checker, one in self._first(project) for command in checker.install(one, scratch)]

    def environment(self, project: Project, scratch: Path) -> dict[str, str | None]:
        return next((checker.environment(one, scratch) for checker, one in self._first(project)), {})

    def caveats(self, project: Project) -> list[str]:
        if not self._first(project):
            return ["No manifest says what to install, so the checks did not run on the new runtime."]
        found = [caveat for checker, one in self._first(project) for caveat in checker.caveats(one)]
        return found + [f"{path} was not tried on the new runtime." for path in self._untried(project)[:3]]

    def checks(self, project: Project, scratch: Path) -> list[CheckCommand]:
        return [check for checker, one in self._first(project) for check in checker.checks(one, scratch)]

    def prepare(self, recording: Recording) -> dict[str, str]:
        pairs = self._first(recording.project)
        return next((checker.prepare(replace(recording, project=one)) for checker, one in pairs), {})

    def report(self, recording: Recording, output: str, has_passed: bool) -> CheckReport:
        """Count the runtime as started only if tests ran on the very line that the tried files name."""
        project = recording.project
        for checker, one in self._first(project):
            report = checker.report(replace(recording, project=one), output, has_passed)
            name = project.dependencies[0].name
            used = plugins.language(name).interpreter.used_by(recording)
            report.started, report.loaded = report.started - {name}, report.loaded - {name}
            is_whole = recording.role in ("tests", "configured") and not self._untried(project)
            if is_whole and used == _named(Repo(recording.root), project):
                report.started.add(name)
            return report
        return CheckReport()


def _named(files: Files, project: Project) -> str:
    """Return the line that these files name, which in a trial is the new one."""
    dependency = project.dependencies[0]
    place = Places(files, project.members, dependency.name).deciding
    return place.version if place else dependency.current or ""


checker = RuntimeChecker
