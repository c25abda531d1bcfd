"""Finds what a new line of Python or Node means for the packages that are installed on it."""

import re
from collections.abc import Callable, Iterator

from depbump.api import plugins
from depbump.api.context import Context
from depbump.lookup.candidate import Candidate
from depbump.lookup.environment import Environment, PackageVersion
from depbump.records.analysis import Certainty, Gap, Observation
from depbump.records.errors import DepbumpError, Unlisted
from depbump.records.findings import Site
from depbump.records.project import Dependency, Project
from depbump.records.registry import Release
from depbump.records.wording import join_names
from depbump.system.workers import parallel

_ENTRY = re.compile(
    r'name = "(.+)"|([\w.-]+)==| *"(?:.*node_modules/)?([^"]+)": [{\[]| {0,2}["\'/]?(@?[\w./-]+)@'
)
"""The line at which a lock's entry starts, in TOML, a requirements file, JSON, and Yarn's or pnpm's form."""


class RuntimeEffects:
    """What a runtime's target means for the packages that are installed on it."""

    def __init__(
        self, context: Context, runtime: Candidate, projects: list[Project], along: list[Candidate]
    ) -> None:
        self.targets = {(row.name, row.current): row.target or row.current for row in along}
        self.context, self.runtime, self.line = context, runtime, runtime.target or runtime.current
        self.language = plugins.language(runtime.name)
        self.projects = [project for project in projects if project.ecosystem == self.language.name]
        self._later: dict[str, list[Release]] = {}
        """For each installed package, the releases that could take its place."""
        self.title = f"{self.language.runtime} {self.line}"

    def add(self, stuck: list[Dependency], limits: Callable[[str | None], bool]) -> None:
        """Give the runtime its findings. `stuck` are the dependencies that should follow it and do not.

        `limits` tells whether a project's range moves with it.
        """
        locks: dict[str, list[Project]] = {}
        for project in self.projects:
            locks.setdefault(project.lock or project.manifest, []).append(project)
        for projects in locks.values():
            self._add_packages(projects)
        for one in stuck:
            summary = f"{one.name} {one.current or one.range} does not move to {self.title}"
            self._observe("left-behind", "likely", one.name, summary, one.site, "Move it by hand.")
        moving = [one for one in self.projects if limits(one.runtime)]
        if unlocked := sorted({one for project in moving for one in self._unlocked(project)}):
            summary = f"{self.title} unlocks {join_names(unlocked, 12)}"
            self._observe("unlocks", "hint", self.runtime.name, summary, self.runtime.dependency.site, "")

    def _unlocked(self, project: Project) -> Iterator[str]:
        """Yield each dependency's newest release that runs on the line, if the project cannot take it now."""
        versions, interpreter = self.language.versions, self.language.interpreter
        now = project.runtime or interpreter.range_of(self.runtime.current)
        for dependency in project.dependencies:
            later = self._later.get(dependency.name, [])
            fitting = [one for one in later if interpreter.is_in(one.runtime or "", self.line)]
            if fitting and fitting[-1].runtime and not versions.supports(now, fitting[-1].runtime):
                yield f"{dependency.name} {fitting[-1].version}"

    def _add_packages(self, projects: list[Project]) -> None:
        declared = [one for project in projects for one in project.dependencies if one.current]
        sites = {one.name: one.site for one in declared}
        installed = {PackageVersion(one.name, one.current or "") for one in declared}
        try:
            environment = Environment(projects, self.language.registry(self.context, projects[0]), False)
        except DepbumpError as error:
            self.runtime.gaps.append(Gap("requirements", str(error)))
            return
        copies: dict[str, list[str]] = {}
        for name, version in sorted(installed | environment.locked.keys()):
            copies.setdefault(name, []).append(self.targets.get((name, version), version))
        lock = projects[0].lock or projects[0].manifest
        sites = dict.fromkeys(copies, Site(lock, 1)) | self._entries(lock) | sites
        parallel(lambda name: self._judge(environment, name, copies[name], sites[name]), copies)
        self.runtime.observations.sort(key=lambda one: one.summary)

    def _entries(self, lock: str) -> dict[str, Site]:
        """Return the line at which a lock's entry for each package starts."""
        files, canonical = self.context.config, self.language.versions.canonical
        lines = files.text(lock).split("\n") if files and lock in files else []
        found = ((_ENTRY.match(line), number) for number, line in enumerate(lines, 1))
        named = [(canonical(one[one.lastindex or 0]), Site(lock, number)) for one, number in found if one]
        return dict(reversed(named))

    def _judge(self, environment: Environment, name: str, versions: list[str], site: Site) -> None:
        """Judge a package's newest copy: a lock may hold older ones for older runtimes."""
        registry, parse, interpreter = (
            environment.registry,
            self.language.versions.parse,
            self.language.interpreter,
        )
        parsed = {key: version for version in versions if (key := parse(version))}

        def runs(release: Release) -> bool:
            return not release.runtime or interpreter.is_in(release.runtime, self.line)

        def is_built(release: Release) -> bool:
            return registry.is_built_for(name, release.version, self.line)

        try:
            package = registry.package(name) if parsed else None
            later = [
                one
                for one in (package.releases if package else [])
                if (key := parse(one.version)) and key >= max(parsed)
            ]
            live = [
                one for one in later[1:] if one.yanked is None and (key := parse(one.version)) and not key.pre
            ]
            self._later[name] = live
            if not later or parse(later[0].version) not in parsed or (runs(later[0]) and is_built(later[0])):
                return
            least = next((one for one in live if runs(one) and is_built(one)), None)
        except DepbumpError as error:
            if not isinstance(error, Unlisted):
                self.runtime.gaps.append(
                    Gap("requirements", f"The releases of {name} could not be read: {error}")
                )
            return
        now = later[0]
        if not least:
            fix = f"No release of {name} does yet."
        elif interpreter.is_in(least.runtime or "", self.runtime.current):
            fix = f"Move it first, with `--only {name}@{least.version}` or a later release."
        else:
            fix = (
                f"Take it in the same step, as it needs {least.runtime}: add `--only {name}@{least.version}`."
            )
        if runs(now):
            summary = f"{name} {now.version} has no wheel for {self.title}, so it must be compiled"
            self._observe("no-build", "likely", name, summary, site, fix)
        else:
            summary = f"{name} {now.version} does not run on {self.title}: it needs {now.runtime}"
            self._observe(
                "misfit", "proven" if interpreter.refuses_misfits else "likely", name, summary, site, fix
            )

    def _observe(
        self, rule: str, certainty: Certainty, name: str, summary: str, site: Site, fix: str
    ) -> None:
        self.runtime.observations.append(
            Observation(
                rule=f"runtime.{rule}",
                kind="runtime-needed" if rule == "left-behind" else "tool-changed",
                certainty=certainty,
                subject=name,
                summary=summary,
                source="the registry",
                sites=[site],
                fix=fix,
            )
        )
