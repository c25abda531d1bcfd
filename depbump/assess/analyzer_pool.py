"""Has each language's analyser compare two versions, against the repo's code or a dependent's."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from posixpath import basename, dirname

from msgspec import Struct
from msgspec.structs import replace

from depbump.api import plugins
from depbump.api.analysis import AnalysisRequest, Analyzer
from depbump.api.context import Context
from depbump.assess.modules import is_run
from depbump.assess.secrecy import without_secrets
from depbump.lookup.candidate import Candidate
from depbump.lookup.environment import PackageVersion
from depbump.records.analysis import Analysis
from depbump.records.project import Project
from depbump.records.wording import folded
from depbump.system.process_pool import ProcessPool, available
from depbump.system.repo import Repo
from depbump.system.workers import once

UPGRADES_A_PROCESS = 3
"""With fewer, another process would spend longer loading the analysers than it saves."""


class Question(Struct):
    """Which versions of which package to compare, and against whose code."""

    name: str
    """The upgrade's own package, or an indirect one that moves with it."""
    old: str
    new: str
    moves: dict[str, str] = {}
    replacements: dict[str, str] = {}
    dependent: PackageVersion | None = None
    """Whose published code to read, in place of the repo's."""
    entry_points: list[str] | None = None
    breaks_only: bool = False
    verdict_only: bool = False
    bodies_only: bool = False


class AnalyzerPool:
    """Runs the analysers, spread over the machine's cores."""

    def __init__(self, context: Context, repo: Repo, projects: list[Project], rows: list[Candidate]) -> None:
        self.context, self.repo, self.rows = context, repo, rows
        self._numbers = {row: number for number, row in enumerate(rows)}
        self._roots: dict[tuple[str, str], set[str]] = defaultdict(set)
        """For each package, the folders and scripts that declare it."""
        self._named: dict[tuple[str, str], list[Project]] = defaultdict(list)
        """Each project, by its own name and by its folder's."""
        self._locks = {(project.ecosystem, project.root): project.lock for project in projects}
        for project in projects:
            for name in {folded(project.name), folded(basename(project.root))}:
                self._named[project.ecosystem, name].append(project)
            for dependency in project.dependencies:
                self._roots[dependency.ecosystem, dependency.name].add(project.root)
        self.processes = ProcessPool(self._answer, min(available(), len(rows) // UPGRADES_A_PROCESS))

    def compare(self, row: Candidate, question: Question) -> Analysis | None:
        """Return the analyser's answer, or None if the ecosystem has no analyser."""
        analysis, had_failure = self.processes(question.name, self._numbers[row], question)
        self.context.http.had_failure |= had_failure
        if analysis:
            analysis.observations = list(map(without_secrets, analysis.observations))
        return analysis

    def _answer(self, number: int, question: Question) -> tuple[Analysis | None, bool]:
        row = self.rows[number]
        request = AnalysisRequest(
            project=row.project,
            dependency=row.dependency,
            current=question.old,
            target=question.new,
            registry=row.registry,
            covers=self.scope(row),
            moves=question.moves,
            replacements=question.replacements,
            entry_points=question.entry_points,
            breaks_only=question.breaks_only,
            verdict_only=question.verdict_only or question.bodies_only,
            bodies_only=question.bodies_only,
        )
        if question.dependent or question.name != row.name:
            request.dependency = replace(row.dependency, name=question.name, alias=None, features=[])
        analyzer = self._analyzer(plugins.host(row.project).name)
        if analyzer and question.dependent:
            analyzer = row.ecosystem.analyzer(row.registry.archive(*question.dependent), self.context)
            request.project = replace(row.project, root="", dependencies=[], locked=[])
            request.covers = is_run
        return analyzer.compare(request) if analyzer else None, self.context.http.had_failure

    @once
    def _analyzer(self, ecosystem: str) -> Analyzer | None:
        return plugins.ecosystem(ecosystem).analyzer(self.repo, self.context)

    @once
    def scope(self, row: Candidate) -> Callable[[str], bool]:
        """Return a test of whether a file gets this copy of the package.

        A file gets the copy of the nearest project above it that declares the package. With none above it,
        it may get any: a sibling's through their lock, or that of a folder beside it. A library that the
        project installs by its path gets the project's copy too.
        """
        ecosystem, project = row.ecosystem.name, row.project
        if row.dependency.is_indirect and project.root in self._roots[ecosystem, row.name]:
            return lambda path: False  # the repo gets the copy that it declares
        own = {project.root, *(self._libraries(project) if row.ecosystem.one_copy else ())}
        roots = self._roots[ecosystem, row.name] | own
        is_script = project.root == project.manifest

        @cache
        def covers(path: str) -> bool:
            is_apart = is_script
            while path not in roots:
                is_apart |= self._locks.get((ecosystem, path), project.lock) != project.lock
                if not path:
                    return not is_apart
                path = dirname(path)
            return path in own

        return covers

    def _libraries(self, project: Project) -> set[str]:
        """Return the folders of the repo's projects that this one installs, other than those of its lock."""
        found, seen = [project], {""}
        for user in found:
            for name in {folded(one.name) for one in user.skipped} - seen:
                seen.add(name)
                found += self._named.get((project.ecosystem, name), [])
        return {one.root for one in found if not one.lock or one.lock != project.lock}
