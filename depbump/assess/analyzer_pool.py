"""Has each language's analyzer compare two versions, against the repo's code or a client's."""

import re
from collections import defaultdict
from collections.abc import Callable
from posixpath import dirname

from msgspec import Struct
from msgspec.structs import replace

from depbump.api import plugins
from depbump.api.analysis import AnalysisRequest, Analyzer
from depbump.api.context import Context
from depbump.lookup.candidate import Candidate
from depbump.lookup.environment import PackageVersion
from depbump.records.analysis import Analysis
from depbump.records.project import Project
from depbump.system.process_pool import ProcessPool, available
from depbump.system.repo import Repo
from depbump.system.workers import once

UPGRADES_A_PROCESS = 3
"""With fewer, another process would spend longer loading the analyzers than it saves."""
_NOT_RUN = re.compile(
    r"^(examples?|docs?|benchmarks?)/|(^|/)(_?_?tests?_?_?/|conftest\.|test_[^/]*$)|[._]test\."
)


class Question(Struct):
    old: str
    new: str
    moves: dict[str, str] = {}
    client: PackageVersion | None = None
    """Whose published code to judge, in place of the repo's."""
    transitive: str | None = None
    """The package to compare, in place of the direct dependency that makes it move."""


class AnalyzerPool:
    """The only part of planning that reads the user's code."""

    def __init__(self, context: Context, repo: Repo, projects: list[Project], rows: list[Candidate]) -> None:
        self.context, self.repo, self.rows = context, repo, rows
        self._numbers = {row: number for number, row in enumerate(rows)}
        self._roots: dict[tuple[str, str], set[str]] = defaultdict(set)
        """For each package, the folders and scripts that declare it."""
        self._locks = {(project.ecosystem, project.root): project.lock for project in projects}
        for project in projects:
            for dependency in project.dependencies:
                self._roots[dependency.ecosystem, dependency.name].add(project.root)
        self.cores = ProcessPool(self._answer, min(available(), len(rows) // UPGRADES_A_PROCESS))

    def compare(self, row: Candidate, question: Question) -> Analysis:
        comparison, had_failure = self.cores(row.name, self._numbers[row], question)
        self.context.http.had_failure |= had_failure
        return comparison

    def _answer(self, number: int, question: Question) -> tuple[Analysis, bool]:
        row = self.rows[number]
        subject = AnalysisRequest(
            project=row.project,
            dependency=row.dependency,
            current=question.old,
            target=question.new,
            registry=row.registry,
            covers=self._scope(row),
            moves=question.moves,
        )
        if question.client:
            analyzer = row.ecosystem.analyzer(row.registry.archive(*question.client), self.context)
            subject.project = replace(row.project, root="", dependencies=[], locked=[])
            subject.dependency = replace(row.dependency, alias=None, features=[])
            subject.covers, subject.breaks_only = lambda path: not _NOT_RUN.search(path), True
        else:
            analyzer = self._analyzer(row.ecosystem.name)
        if question.transitive:
            subject.dependency = replace(row.dependency, name=question.transitive, alias=None, features=[])
            subject.breaks_only = True
        return analyzer.compare(subject), self.context.http.had_failure

    @once
    def _analyzer(self, ecosystem: str) -> Analyzer:
        return plugins.ecosystem(ecosystem).analyzer(self.repo, self.context)

    def _scope(self, row: Candidate) -> Callable[[str], bool]:
        """A file gets the copy of the nearest project above it that declares the package.

        With none above it, it may get any: a sibling's through their lock, or that of a folder beside it.
        """
        ecosystem, project = row.ecosystem.name, row.project
        roots = self._roots[ecosystem, row.name] | {project.root}
        is_script = project.root == project.manifest

        def covers(path: str) -> bool:
            is_apart = is_script
            while path not in roots:
                is_apart |= self._locks.get((ecosystem, path), project.lock) != project.lock
                if not path:
                    return not is_apart
                path = dirname(path)
            return path == project.root

        return covers
