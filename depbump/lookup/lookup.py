"""Looks every dependency up, and chooses its target."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from depbump.api import plugins
from depbump.api.context import Context
from depbump.api.reading import Registry
from depbump.lookup import offers, tools
from depbump.lookup.candidate import Candidate
from depbump.lookup.environment import Environment, PackageVersion
from depbump.lookup.fit import Fit, Link
from depbump.lookup.runtimes import Runtimes, is_runtime
from depbump.project.selection import Selection, matches
from depbump.records.errors import DepbumpError
from depbump.records.plan import Exposure, Held
from depbump.records.project import Dependency, Problem, Project, Runtime, Skipped
from depbump.records.registry import NotAsked
from depbump.records.wording import join_names
from depbump.system.console import Progress
from depbump.system.tuning import share_one_heap
from depbump.system.workers import once, parallel


class Lookup:
    """Looks the selected dependencies up. Each of them ends in `behind`, `current` or `skipped`."""

    def __init__(self, context: Context, selection: Selection, *, thorough: bool) -> None:
        share_one_heap()  # before the first threads start
        self.context, self.selection, self.thorough = context, selection, thorough
        self.skipped = [skipped for project in selection.projects for skipped in project.skipped]
        self.current: list[Dependency] = []
        self.held: list[Held] = []
        self.exposures: list[Exposure] = []
        self.notices: list[str] = []
        self.problems: list[Problem] = []
        self.links: dict[Environment, list[Link]] = {}
        self.asked: list[tuple[Registry, str]] = []
        """The direct dependencies that a registry answered for, whatever then became of them."""
        self._projects = {(project.ecosystem, project.manifest): project for project in selection.projects}
        self._failed: dict[tuple[str, str], dict[str, DepbumpError | None]] = defaultdict(dict)
        self._runtimes = Runtimes(context, selection, self._offer)
        self.candidates = self._look_up()
        self._runtimes.host(self.candidates)
        self.environments = self._environments()
        parallel(Environment.ground, self.environments, limit=8)
        self._ask_advisories()
        for candidate in self.candidates:
            if not self._runtimes.leads(candidate.dependency):
                self._offer(candidate)
        self.tools = tools.copies(self.candidates)
        """The sets of rows that are one tool."""
        self._align_tools()
        parallel(self._fit, self.environments, limit=8)
        self._align_tools()  # as the fit may have lowered one of them
        if thorough:
            self._add_lock_moves()
        for candidate in self.candidates:
            self._runtimes.support.note(candidate)
        self._add_runtimes()
        self.behind = [candidate for candidate in self.candidates if candidate.target]
        self._remark()

    @once
    def _registry(self, ecosystem: str, manifest: str) -> Registry:
        return plugins.ecosystem(ecosystem).registry(self.context, self._projects[ecosystem, manifest])

    @once
    def _likely_runtime(self, ecosystem: str, manifest: str) -> Runtime | None:
        files, project = self.context.config, self._projects[ecosystem, manifest]
        return plugins.ecosystem(ecosystem).likely_runtime(files, project) if files else None

    def _ignores(self, dependency: Dependency) -> bool:
        """Return whether a dependency is ignored. Naming a runtime does not name its image."""
        if self._runtimes.leads(dependency):
            return any(matches(pattern, dependency) for pattern in self.context.settings.ignore)
        return self.selection.ignores(dependency)

    def _add_runtimes(self) -> None:
        """Add each runtime that moves, tied to the images and types that move along."""
        runtimes = self._runtimes
        for row, *along in runtimes.plan(self.candidates, thorough=self.thorough):
            environment = Environment([row.project], row.registry, self.thorough)
            environment.candidates.append(row)
            self.environments.append(environment)
            self.links[environment] = []
            self.candidates.append(row)
            self.tools.append([row, *along])
        self.current += runtimes.current
        self.skipped += runtimes.skipped
        self.notices += runtimes.notices
        self.problems += runtimes.problems

    def _look_up(self) -> list[Candidate]:
        wanted = []
        for project in (one for one in self.selection.projects if not is_runtime(one)):
            for dependency in project.dependencies:
                if not self.selection.wants(dependency) and not self._runtimes.leads(dependency):
                    continue
                if self._ignores(dependency):
                    self._skip(dependency, "ignored")
                else:
                    wanted.append((project, dependency))

        def look_up(pair: tuple[Project, Dependency]) -> Candidate | DepbumpError | str:
            project, dependency = pair
            try:
                registry = self._registry(project.ecosystem, project.manifest)
                package = registry.package(dependency.name)
                if package:
                    self.asked.append((registry, dependency.name))
                if package and package.releases:
                    likely = partial(self._likely_runtime, project.ecosystem, project.manifest)
                    return Candidate(project, dependency, registry, package, likely)
                private = registry.origin(dependency.name) == "private"
                return (
                    "no private registry that may be asked has it"
                    if private
                    else "its registry has no such package"
                )
            except DepbumpError as error:
                return error
            finally:
                progress.advance(dependency.name)

        for project, _ in wanted:
            with contextlib.suppress(DepbumpError):  # each dependency reports it
                self._registry(project.ecosystem, project.manifest)
        with Progress("Looking up", len(wanted)) as progress:
            outcomes = parallel(look_up, wanted)
        return self._sort_out([dependency for _, dependency in wanted], outcomes)

    def _sort_out(
        self, wanted: list[Dependency], outcomes: list[Candidate | DepbumpError | str]
    ) -> list[Candidate]:
        candidates = []
        failed: dict[tuple[str, int], list[str]] = defaultdict(list)
        for dependency, outcome in zip(wanted, outcomes, strict=True):
            if not isinstance(outcome, Candidate):
                error = outcome if isinstance(outcome, DepbumpError) else None
                self._failed[dependency.ecosystem, dependency.manifest][dependency.name] = error
            if isinstance(outcome, NotAsked):
                self._skip(dependency, str(outcome))
            elif isinstance(outcome, DepbumpError):
                self._skip(dependency, f"not looked up: {outcome}")
                failed[str(outcome), outcome.status].append(dependency.name)
            elif isinstance(outcome, str):
                self._skip(dependency, outcome)
            elif not outcome.current:
                self._skip(dependency, f"no release is in its range {dependency.range}")
            elif not outcome.versions.parse(outcome.current):
                self._skip(dependency, f"{outcome.current} is not a version that can be compared")
            else:
                outcome.find_newer()
                candidates.append(outcome)
        self.problems += [Problem(join_names(names), *failure) for failure, names in failed.items()]
        return candidates

    def _skip(self, dependency: Dependency, reason: str) -> None:
        self.skipped.append(Skipped.of(dependency, reason))

    def _environments(self) -> list[Environment]:
        """Return the environments: the manifests of one folder or one lock are installed together."""
        places: dict[tuple[str, str], str] = {}

        def key(project: Project) -> tuple[str, str]:
            return project.ecosystem, places.setdefault(
                (project.ecosystem, project.root), project.lock or project.root
            )

        projects, environments = defaultdict(list), {}
        for project in self.selection.projects:
            projects[key(project)].append(project)
        for candidate in self.candidates:
            if (place := key(candidate.project)) not in environments:
                environments[place] = Environment(projects[place], candidate.registry, self.thorough)
            environments[place].candidates.append(candidate)
        for place, together in projects.items():  # an indirect package may be all that is asked for
            if place not in environments and any(map(self.selection.names_indirect, together)):
                environments[place] = Environment(
                    together, self._registry(place[0], together[0].manifest), self.thorough
                )
        for place, environment in environments.items():
            for project in projects[place]:
                environment.failed |= self._failed[project.ecosystem, project.manifest]
        return list(environments.values())

    def _ask_advisories(self) -> None:
        """Ask for advisories. A quick look does so only where a fix could waive the minimum age."""
        settings = self.context.settings
        if "advisories" not in settings.sources:
            return
        young = [one for one in self.candidates if one.newer and offers.is_young(one.newer[-1], settings)]
        if self.thorough or young:
            from depbump.lookup.exposure import ask

            locks = self.environments if self.thorough and self.selection.is_whole else []
            self.exposures = ask(self.context, self.candidates if self.thorough else young, locks)

    def _offer(self, candidate: Candidate) -> None:
        settings = self.context.settings
        self.held += offers.held(candidate, settings)
        wanted = self.selection.version(candidate.dependency)
        try:
            reason = offers.request(candidate, wanted) if wanted else offers.allow(candidate, settings)
        except DepbumpError as error:
            reason = str(error)
            self.problems.append(Problem(candidate.dependency.manifest, reason))
        if reason:
            self._skip(candidate.dependency, reason)
        elif not candidate.offers:
            self.current.append(candidate.dependency)

    def _add_lock_moves(self) -> None:
        """Add the indirect packages that move by themselves, in environments of their own."""
        if not (self.exposures or self.selection.only or self.context.settings.refresh_lock):
            return
        from depbump.lookup.lock_moves import LockMoves

        for home in list(self.environments):
            first = home.projects[0]
            place = first.ecosystem, first.lock or first.manifest
            exposures = [one for one in self.exposures if (one.ecosystem, one.file) == place]
            if (environment := LockMoves(self.context, self.selection, home).plan(exposures)).candidates:
                self._fit(environment)
                self.environments.append(environment)
                self.candidates += environment.candidates

    def _align_tools(self) -> None:
        for rows in self.tools:
            for row, reason in tools.align(rows):
                self._skip(row.dependency, reason)

    def _fit(self, environment: Environment) -> None:
        choices: dict[PackageVersion, list[str]] = {
            package: rows[0].offers for package, rows in environment.direct.items() if rows and rows[0].offers
        }
        fit = Fit(
            environment, choices, {package for package in choices if environment.direct[package][0].named}
        )
        self.links[environment] = fit.links() if self.thorough else []
        for package, wanted in choices.items():
            for row in environment.direct[package]:
                row.blockers = list(fit.blockers[package])
                row.blocked = bool(row.blockers) and (row.named or not fit.choices[package])
                row.offers = fit.choices[package]
                row.target = (row.offers or wanted)[-1]

    def _remark(self) -> None:
        settings = self.context.settings
        self.notices += sorted(why for place in self.environments for why in place.unread.values())
        for candidate in self.candidates:
            if not candidate.target:
                self.notices += [f"{candidate.name} {notice}" for notice in candidate.notices()]
        undated = [
            one.name
            for one in self.behind
            if not one.ecosystem.is_interpreter
            and not any(release.published for release in one.package.releases)
        ]
        if undated and settings.min_age:
            self.notices.append(
                f"The index gives no dates for {join_names(undated)}, so --min-age was not applied."
            )
        projects = self.selection.inventory.projects
        for rule, exemptions in ("hold on", settings.hold), ("accepted finding of", settings.accept):
            for one in exemptions:
                if one.expired:
                    self.notices.append(f"The {rule} {one.name} ended on {one.until}.")
                elif not any(matches(one.name, each) for project in projects for each in _installed(project)):
                    self.notices.append(f"The {rule} {one.name} names no dependency. Check its spelling.")


def _installed(project: Project) -> Iterator[Dependency]:
    """Yield what a project declares, then what its lock holds."""
    yield from project.dependencies
    indirect = partial(Dependency, ecosystem=project.ecosystem, manifest=project.manifest, is_indirect=True)
    yield from (indirect(name=one.name, current=one.version) for one in project.locked)
