"""Finds what a repo no longer needs, and what it needs without declaring it."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from depbump.api.context import Context
from depbump.assess.analyzer_pool import AnalyzerPool, Question
from depbump.assess.repo_text import RepoText
from depbump.assess.unused import unused
from depbump.lookup.candidate import Candidate
from depbump.lookup.environment import Environment, PackageVersion
from depbump.lookup.lookup import Lookup
from depbump.project.selection import Selection, matches
from depbump.records.clutter import CleanUp, Clutter
from depbump.records.errors import DepbumpError
from depbump.records.project import Problem
from depbump.records.wording import join_names
from depbump.system.console import Progress
from depbump.system.repo import Repo
from depbump.system.workers import parallel


def find_clutter(context: Context, repo: Repo, selection: Selection) -> CleanUp:
    """Return all that could be cleaned up in the selected projects."""
    # Every dependency is looked up, as an ignored one may be what needs another.
    context = Context(replace(context.settings, only=[], ignore=[], sources=["registry"]), context.config)
    lookup = Lookup(context, Selection(context.settings, selection.inventory), thorough=False)
    environments = [one for one in lookup.environments if one.candidates[0].ecosystem.runtime]
    result = CleanUp(
        found=list(_holds(context, lookup)), problems=selection.inventory.problems + lookup.problems
    )
    pool, text = AnalyzerPool(context, repo, selection.inventory.projects, lookup.candidates), RepoText(repo)
    with pool.processes, Progress("Reading", len(environments)) as progress:
        for environment in environments:
            home = environment.projects[0].manifest
            try:
                result.found += _Cleaning(pool, text, environment, selection).everything()
            except DepbumpError as error:
                result.problems.append(Problem(home, str(error), error.status))
            progress.advance(home)
    result.found = sorted(set(result.found))
    return result


def _holds(context: Context, lookup: Lookup) -> Iterator[Clutter]:
    file = "depbump.toml" if context.config and "depbump.toml" in context.config else "pyproject.toml"
    declared = [one for project in lookup.selection.inventory.projects for one in project.dependencies]
    locked = {one.name for project in lookup.selection.inventory.projects for one in project.locked}
    for hold in context.settings.hold:
        rows = [row for row in lookup.candidates if matches(hold.name, row.dependency)]
        if hold.expired:
            yield Clutter("hold", hold.name, file, 0, f"It ended on {hold.until}.")
        elif rows and all(row.order(row.current) >= row.order(hold.below) for row in rows):
            yield Clutter("hold", hold.name, file, 0, f"The repo is already past {hold.below}.")
        elif hold.name.rpartition(":")[2] not in locked and not any(
            matches(hold.name, one) for one in declared
        ):
            yield Clutter("hold", hold.name, file, 0, "The repo no longer has that package.")


class _Cleaning:
    """The search of one environment."""

    def __init__(
        self, pool: AnalyzerPool, text: RepoText, environment: Environment, selection: Selection
    ) -> None:
        self.pool, self.text, self.environment, self.selection = pool, text, environment, selection
        self.first = environment.candidates[0]
        self.versions, self.editor = self.first.versions, self.first.ecosystem.editor(pool.repo)
        self.lock = self.first.project.lock or self.first.project.manifest
        self.copies: dict[str, list[str]] = defaultdict(list)
        for name, version in environment.locked:
            self.copies[name].append(version)

    def everything(self) -> list[Clutter]:
        reason = "Nothing in the repo names it, and no other package needs it."
        rows = unused(self.pool, self.text, self.environment)
        idle = [row.dependency for row in rows if not self.selection.ignores(row.dependency)]
        declared = [Clutter("unused", one.name, one.manifest, one.line, reason) for one in idle]
        stubs = filter(None, parallel(self._shipped_stubs, self.environment.candidates))
        return [*declared, *stubs, *self._overrides(), *self._duplicates(), *self._undeclared()]

    def _shipped_stubs(self, row: Candidate) -> Clutter | None:
        """Return the row if it is stubs for a package whose installed version has types of its own."""
        name = self.versions.canonical(row.registry.metadata(row.name, row.current).describes or "")
        described = [other for other in self.environment.candidates if other.name == name]
        if not described or self.selection.ignores(row.dependency):
            return None
        if not all(self.editor.has_types(one.registry.archive(name, one.current)) for one in described):
            return None
        reason = f"{name} {described[0].current} ships its own types."
        return Clutter("stubs", row.name, row.dependency.manifest, row.dependency.line, reason)

    def _ranges_on(self, name: str) -> list[str] | None:
        """Return each range that a manifest or a locked package puts on a package; None if one is unknown."""
        environment = self.environment
        dependents = [package for package, entry in environment.locked.items() if name in entry.requires]
        relations = parallel(environment.relations, dependents, limit=8)
        ranges = [one.requires.get(name, one.caps.get(name)) for one in relations]
        ranges += [caps[name] for entry in environment.locked.values() if name in (caps := entry.caps or {})]
        ranges += [
            one.range for project in environment.projects for one in project.dependencies if one.name == name
        ]
        return [one for one in ranges if one is not None] if ranges and None not in ranges else None

    def _overrides(self) -> Iterator[Clutter]:
        for override in self.editor.overrides(self.first.project) if self.copies else []:
            name, admits = override.name, self.versions.admits
            if name not in self.copies:
                yield Clutter("override", name, override.file, 0, f"{self.lock} no longer holds {name}.")
            elif (ranges := self._ranges_on(name)) and (releases := self.environment.releases(name)):
                possible = [one for one in releases if any(admits(range, one) for range in ranges)]
                stays = all(admits(range, one) for range in ranges for one in self.copies[name])
                if stays and all(admits(override.range, one) for one in possible):
                    reason = f"Every dependent already asks for a version within {override.range}."
                    yield Clutter("override", name, override.file, 0, reason)

    def _duplicates(self) -> Iterator[Clutter]:
        for name, copies in self.copies.items():
            ranges = self._ranges_on(name) if len(copies) > 1 and not self.first.ecosystem.one_copy else None
            serving = [
                one for one in copies if ranges and all(self.versions.admits(range, one) for range in ranges)
            ]
            if serving:
                best = max(serving, key=self.first.order)
                reason = f"It is locked at {join_names(copies, 5)}, and {best} would serve every dependent."
                yield Clutter("duplicate", name, self.lock, 0, reason)

    def _undeclared(self) -> Iterator[Clutter]:
        """Yield the indirect packages that the repo imports. For Go, `go mod tidy` declares them."""
        projects = self.selection.inventory.projects
        declared = {one.name for project in projects for one in project.dependencies}
        declared |= {one.name for project in projects for one in project.skipped}
        for package in self.environment.locked if not self.first.ecosystem.takes_lowest else ():
            if package.name not in declared and self.text.may_import(package.name):
                yield from self._imports_of(package)

    def _imports_of(self, package: PackageVersion) -> Iterator[Clutter]:
        analysis = self.pool.compare(self.first, Question(package.name, package.version, package.version))
        sites = sorted(use.site for use in analysis.uses if not use.guarded) if analysis else []
        through = join_names(self.environment.through(package.name)) or "another package"
        for site in sites[:1]:
            reason = f"The repo imports it, but gets it only through {through}. Declare it."
            yield Clutter("undeclared", package.name, site.path, site.line, reason)
