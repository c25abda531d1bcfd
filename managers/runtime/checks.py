"""Checks a runtime by running, on it, the checks of each project that it serves."""

import re
from collections import defaultdict
from pathlib import Path

from msgspec.structs import replace

from depbump.api import plugins
from depbump.api.checking import CheckCommand, Checker, CheckReport, Recording
from depbump.api.editing import Command
from depbump.records.findings import Site
from depbump.records.project import Project
from depbump.system.files import Files
from depbump.system.repo import Repo
from depbump.system.workers import Once

from .readers import hosted, places_of
from .versions import FLOOR, numbers

_BESIDE = "docs", "doc", "examples", "example"
_BUILD_STEP = r"(?:\d+/\d+\]|S(?:tep|TEP) \d+/\d+ ?:) "
"""How BuildKit, Docker's older builder and Podman begin the line of a step."""


def parts(files: Files, project: Project) -> list[Project]:
    """Return the project once for each dependency and each project that runs on that, which `name` holds."""
    return [
        replace(project, dependencies=[dependency], name=one.manifest, root=one.root)
        for dependency in project.dependencies
        for one in _to_check(files, project, dependency.name)
    ]


def _to_check(files: Files, project: Project, name: str) -> list[Project]:
    """Return the projects to try on a runtime. Python code that needs no package is read as none.

    Documentation and examples count only where there is nothing else, and a file that serves no code never.
    """
    every = [one for one in hosted(files, project, name) if one.root != one.manifest]
    own = [one for one in every if not set(one.root.split("/")) & set(_BESIDE)]
    if own or plugins.language(name).name != "pypi":
        return own or every
    manifest = "setup.py" if "setup.py" in files else "pyproject.toml"
    return [Project(ecosystem="pypi", manager="pip", manifest=manifest, root="")]


class RuntimeChecker:
    """Hands each of the `parts` to its language's checker, held to the line that the files name."""

    erases_types = False

    def __init__(self, files: Files) -> None:
        self.files, self._once = files, Once()

    def _hosted(self, part: Project) -> tuple[Checker, Project]:
        name = part.dependencies[0].name
        interpreter, line = (
            plugins.language(name).interpreter,
            self._once(name, lambda: _named(self.files, part)),
        )
        projects = self._once((name,), lambda: _to_check(self.files, part, name))
        project = next(one for one in projects if one.manifest == part.name)
        if interpreter.is_in(project.runtime or "", line):  # else it is on a later line already
            project = replace(project, runtime=interpreter.range_of(line), runtime_source=part.manifest)
        checker = self._once(host := plugins.host(project), lambda: host.checker(self.files))
        assert checker
        return checker, project

    def install(self, project: Project, scratch: Path) -> list[Command]:
        checker, one = self._hosted(project)
        return checker.install(one, scratch)

    def environment(self, project: Project, scratch: Path) -> dict[str, str | None]:
        checker, one = self._hosted(project)
        return checker.environment(one, scratch)

    def caveats(self, project: Project) -> list[str]:
        checker, one = self._hosted(project)
        return checker.caveats(one)

    def checks(self, project: Project, scratch: Path) -> list[CheckCommand]:
        checker, one = self._hosted(project)
        return checker.checks(one, scratch)

    def prepare(self, recording: Recording) -> dict[str, str]:
        checker, one = self._hosted(recording.project)
        return checker.prepare(replace(recording, project=one))

    def report(self, recording: Recording, output: str, has_passed: bool) -> CheckReport:
        """Count the runtime as started only if tests ran on the line that the tried files name.

        Where the old line is not installed, what failed from the start may have failed for the new one.
        """
        part = recording.project
        checker, one = self._hosted(part)
        report = checker.report(replace(recording, project=one), output, has_passed)
        name, line = part.dependencies[0].name, _named(Repo(recording.root), part)
        interpreter = plugins.language(name).interpreter
        used = interpreter.used_by(recording)
        is_ahead = used and not interpreter.is_in(one.runtime or "", line) and numbers(used) > numbers(line)
        is_fair = (has_passed and not recording.skipped) or not checker.caveats(one)
        report.started, report.loaded = report.started - {name}, report.loaded - {name}
        if recording.role in ("tests", "configured") and (used == line or is_ahead) and is_fair:
            report.started.add(name)
        if recording.role == "configured" and has_passed:
            report.ran |= _built(Repo(recording.root), part, output)
        return report


def _built(files: Files, part: Project, output: str) -> set[Site]:
    """Return the `FROM` lines that the log of a build shows. It names no file, so a shared tag shows none."""
    name, sites = part.dependencies[0].name, defaultdict(set)
    reference = rf"\bFROM +(?:--\S+ +)?(?:\S*/)?({re.escape(name)}:[\w.-]+)"
    for place in places_of(files, part, name).of("image"):
        if found := re.search(reference, files.text(place.path).split("\n")[place.line - 1]):
            sites[found[1]].add(Site(place.path, place.line))
    logged = set(re.findall(_BUILD_STEP + reference, output))
    return {site for tag in logged if len({one.path for one in sites[tag]}) == 1 for site in sites[tag]}


def _named(files: Files, part: Project) -> str:
    """Return the line that these files name, which in a trial is the new one."""
    dependency = part.dependencies[0]
    places = places_of(files, part, dependency.name)
    if dependency.name.endswith(FLOOR):
        return min((one.version for one in places.library_floors), key=numbers)
    return places.deciding.version if places.deciding else dependency.current or ""


checker = RuntimeChecker
