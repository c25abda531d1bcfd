"""Finds what a repo no longer needs, and what it needs without declaring it."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from depbump.api import plugins
from depbump.api.context import Context
from depbump.assess.analyzer_pool import AnalyzerPool, Question
from depbump.assess.modules import top_modules
from depbump.assess.repo_text import RepoText
from depbump.assess.unused import unused
from depbump.lookup.candidate import Candidate
from depbump.lookup.environment import Environment, PackageVersion
from depbump.lookup.lock_moves import range_on
from depbump.lookup.lookup import Lookup
from depbump.project.selection import Selection, matches
from depbump.records.clutter import CleanUp, Clutter, Kind
from depbump.records.errors import DepbumpError, Unlisted
from depbump.records.project import Dependency, Problem, Project
from depbump.records.wording import join_names
from depbump.system.console import Progress
from depbump.system.repo import Repo
from depbump.system.workers import parallel

_UNUSED = "Nothing in the repo uses it, and no other package needs it."


def find_clutter(context: Context, repo: Repo, selection: Selection) -> CleanUp:
    """Return all that could be cleaned up in the selected projects."""
    # Every dependency is looked up, as an ignored one may be what needs another.
    context = Context(replace(context.settings, only=[], ignore=[], sources=["registry"]), context.config)
    projects = [one for one in selection.projects if _may_have_clutter(context, one)]
    inventory = replace(selection.inventory, projects=projects)
    lookup = Lookup(context, Selection(replace(context.settings, manager=[]), inventory), thorough=False)
    environments = [one for one in lookup.environments if one.candidates[0].ecosystem.runtime]
    result = CleanUp(
        found=list(_holds(context, lookup, selection.inventory.projects)),
        problems=selection.inventory.problems + lookup.problems,
    )
    pool, text = AnalyzerPool(context, repo, selection.inventory.projects, lookup.candidates), RepoText(repo)
    with pool.processes, Progress("Reading", len(environments)) as progress:
        for environment in environments:
            home = environment.projects[0].manifest
            try:
                rows = unused(pool, text, environment)
                result.found += (
                    declared_clutter("unused", row.dependency, _UNUSED) for row in rows if not rows[row]
                )
                result.problems += _maybe_unused(home, rows)
                result.found += _Cleaning(pool, text, environment, selection).everything()
            except DepbumpError as error:
                result.problems.append(Problem(home, str(error), error.status))
            progress.advance(home)
    result.found = sorted(one for one in set(result.found) if not _is_ignored(one, selection))
    return result


def _maybe_unused(manifest: str, rows: dict[Candidate, list[str]]) -> Iterator[Problem]:
    if doubted := [row for row, absent in rows.items() if absent]:
        names, absent = join_names((row.name for row in doubted), 20), rows[doubted[0]][0]
        doubt = f"Nothing in the checkout uses {names}, but {absent} is not in it."
        yield Problem(manifest, f"{doubt} If that needs none of them, `--remove NAME` takes one out.", 0)


def _may_have_clutter(context: Context, project: Project) -> bool:
    """Return whether a project has packages that code imports, or a dependency that is held."""
    is_held = any(matches(hold.name, one) for hold in context.settings.hold for one in project.dependencies)
    return is_held or bool(plugins.ecosystem(project.ecosystem).runtime)


def _is_ignored(clutter: Clutter, selection: Selection) -> bool:
    if not clutter.ecosystem:
        return False
    return selection.ignores(
        Dependency(ecosystem=clutter.ecosystem, name=clutter.name, manifest="", current=None)
    )


def declared_clutter(kind: Kind, dependency: Dependency, reason: str) -> Clutter:
    name, manifest, version = dependency.name, dependency.manifest, dependency.current or ""
    return Clutter(kind, name, manifest, dependency.line, reason, dependency.ecosystem, manifest, version)


def _holds(context: Context, lookup: Lookup, projects: list[Project]) -> Iterator[Clutter]:
    file = "depbump.toml" if context.config and "depbump.toml" in context.config else "pyproject.toml"
    declared = [one for project in projects for one in project.dependencies]
    sharing = {id(project.locked): project for project in projects if context.settings.hold}.values()
    locked = {(project.ecosystem, one.name) for project in sharing for one in project.locked}
    declared += [Dependency(ecosystem=kind, name=name, manifest="", current=None) for kind, name in locked]
    for hold in context.settings.hold:
        rows = [row for row in lookup.candidates if matches(hold.name, row.dependency)]
        if hold.expired:
            reason = f"It ended on {hold.until}."
        elif rows and all(row.order(row.current) >= row.order(hold.below) for row in rows):
            reason = f"The repo is already past {hold.below}."
        elif not any(matches(hold.name, one) for one in declared) and not lookup.selection.inventory.problems:
            reason = "The repo no longer has that package."
        else:
            continue
        yield Clutter("hold", hold.name, file, 0, reason, version=hold.below)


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
        self.dependents: dict[str, list[PackageVersion]] = defaultdict(list)
        self.caps: dict[str, list[str]] = defaultdict(list)
        for package, entry in environment.locked.items():
            self.copies[package.name].append(package.version)
            for name in dict.fromkeys(entry.requires):
                self.dependents[name].append(package)
            for name, range in (entry.caps or {}).items():
                self.caps[name].append(range)

    def everything(self) -> list[Clutter]:
        stubs = filter(None, parallel(self._shipped_stubs, self.environment.candidates))
        return [*stubs, *self._overrides(), *self._duplicates(), *self._undeclared()]

    def _clutter(self, kind: Kind, name: str, file: str, line: int, reason: str) -> Clutter:
        return Clutter(kind, name, file, line, reason, self.first.ecosystem.name, self.first.project.manifest)

    def _shipped_stubs(self, row: Candidate) -> Clutter | None:
        """Return the row if it is stubs for a package whose installed version has types of its own."""
        name = self.versions.canonical(row.registry.metadata(row.name, row.current).describes or "")
        described = [other for other in self.environment.candidates if other.name == name]
        if not described:
            return None
        if not all(self.editor.has_types(one.registry.archive(name, one.current)) for one in described):
            return None
        reason = f"{name} {described[0].current} ships its own types."
        return declared_clutter("stubs", row.dependency, reason)

    def _ranges_on(self, name: str) -> list[str] | None:
        """Return each range that a manifest or a locked package puts on a package; None if one is unknown."""
        environment = self.environment
        ranges = parallel(lambda one: range_on(environment, one, name), self.dependents[name], limit=8)
        ranges += self.caps[name]
        ranges += [
            one.range for project in environment.projects for one in project.dependencies if one.name == name
        ]
        return [one for one in ranges if one is not None] if ranges and None not in ranges else None

    def _overrides(self) -> Iterator[Clutter]:
        for override in self.editor.overrides(self.first.project) if self.copies else []:
            name, admits = override.name, self.versions.admits
            if name not in self.copies:
                yield self._clutter(
                    "override", name, override.file, 0, f"{self.lock} no longer holds {name}."
                )
            elif (ranges := self._ranges_on(name)) and (releases := self.environment.releases(name)):
                possible = [one for one in releases if any(admits(range, one) for range in ranges)]
                stays = all(admits(range, one) for range in ranges for one in self.copies[name])
                if stays and all(admits(override.range, one) for one in possible):
                    reason = f"Every dependent already asks for a version within {override.range}."
                    yield self._clutter("override", name, override.file, 0, reason)

    def _duplicates(self) -> Iterator[Clutter]:
        """Yield each copy whose dependents all admit a newer one. An older one could bring a flaw back."""
        admits, order = self.versions.admits, self.first.order
        several = [
            name for name, copies in self.copies.items() if copies[1:] and not self.first.ecosystem.one_copy
        ]
        for name, ranges in zip(several, parallel(self._ranges_on, several, 8), strict=True):
            copies = sorted(self.copies[name], key=order)
            for number, copy in enumerate(copies):
                own = [range for range in ranges or [] if admits(range, copy)]
                serving = [
                    one for one in copies[number + 1 :] if own and all(admits(range, one) for range in own)
                ]
                if serving:
                    reason = f"Whatever gets {copy} would also take {serving[-1]}."
                    found = self._clutter("duplicate", name, self.lock, 0, reason)
                    yield replace(found, version=copy, target=serving[-1])

    def _undeclared(self) -> Iterator[Clutter]:
        """Yield the indirect packages that the repo imports. For Go, `go mod tidy` declares them."""
        projects = self.selection.inventory.projects
        declared = {one.name for project in projects for one in project.dependencies}
        skipped = {one.name for project in projects for one in project.skipped}
        declared |= skipped - {one.name for one in self.editor.overrides(self.first.project)}
        indirect = {} if self.first.ecosystem.takes_lowest else self._indirect()
        suspects = [one for one in indirect if one.name not in declared]
        found: dict[tuple[str, str], Clutter] = {}
        for package, is_named in zip(suspects, parallel(self._may_be_imported, suspects, 8), strict=True):
            for one in self._imports_of(package, indirect[package]) if is_named else ():
                other = found.setdefault((one.name, one.manifest), one)
                found[one.name, one.manifest] = max(
                    other, one, key=lambda each: self.first.order(each.version)
                )
        return iter(found.values())

    def _indirect(self) -> dict[PackageVersion, list[str]]:
        """Return the indirect packages. Where no lock has the edges, each comes with what requires it."""
        environment = self.environment
        found: dict[PackageVersion, list[str]] = {one: [] for one in environment.locked}
        direct = list(environment.direct) if not environment.parents else []
        for package, relations in zip(direct, parallel(environment.relations, direct, 8), strict=True):
            for name, range in relations.requires.items():
                versions = self.copies.get(name) or (self._releases(name) if not environment.locked else [])
                for version in [one for one in versions if self.versions.admits(range, one)][:1]:
                    found.setdefault(PackageVersion(name, version), []).append(package.name)
        return found

    def _releases(self, name: str) -> list[str]:
        """Return what a project with no lock may get of a package, if its code may import that."""
        is_worth_asking = self.first.ecosystem.one_copy or self.text.may_import(name)
        releases = self.environment.releases(name) if is_worth_asking else []
        return [one for one in releases if not self.first.order(one).pre]

    def _may_be_imported(self, package: PackageVersion) -> bool:
        if self.text.may_import(package.name) or not self.first.ecosystem.one_copy:
            return self.text.may_import(package.name)
        try:
            modules = top_modules(self.first.registry.archive(*package), self.pool.context.cache)
        except Unlisted:
            return False
        return self.text.may_import(*modules)

    def _imports_of(self, package: PackageVersion, through: list[str]) -> Iterator[Clutter]:
        """Yield the package for each project that imports it, to join the group of what brings it in."""
        question = Question(package.name, package.version, package.version)
        through = through or self.environment.through(package.name)
        for row in {row.project.root: row for row in self.environment.candidates}.values():
            analysis = self.pool.compare(row, question)
            uses = analysis.uses if analysis else []
            imports = [use for use in uses if use.kind == "import"] or uses
            sites = (use.site for use in imports if not use.guarded)
            if site := min(
                (one for one in sites if self._root_of(one.path) == row.project.root), default=None
            ):
                here = (
                    one for project in self._projects_at(row.project.root) for one in project.dependencies
                )
                beside = min(here, key=lambda one: (one.name not in through, one.dev))
                source = join_names(through) or "another package"
                reason = f"The repo imports it, but gets it only through {source}."
                found = self._clutter("undeclared", package.name, site.path, site.line, reason)
                yield replace(found, manifest=beside.manifest, version=package.version, beside=beside.name)

    def _projects_at(self, root: str) -> list[Project]:
        return [one for one in self.environment.projects if one.root == root]

    def _root_of(self, path: str) -> str | None:
        roots = (one.root for one in self.environment.projects)
        return max(
            (one for one in roots if not one or f"{path}/".startswith(f"{one}/")), key=len, default=None
        )
