"""Checks whether the repo's other dependencies still work with a package that moves."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from depbump.assess.analyzer_pool import AnalyzerPool, Question
from depbump.assess.assessment_cache import AssessmentCache
from depbump.assess.modules import imported_names, top_modules
from depbump.lookup.candidate import Candidate
from depbump.lookup.environment import Environment, PackageVersion
from depbump.records.analysis import Analysis
from depbump.records.errors import DepbumpError, Unlisted
from depbump.records.plan import IndirectMove
from depbump.system.workers import once, parallel


class Clash(Struct, frozen=True):
    """A dependent's published code uses something that the new version no longer has."""

    dependent: str
    summary: str
    source: str


class Dependents:
    def __init__(self, pool: AnalyzerPool, cache: AssessmentCache, environment: Environment) -> None:
        self.pool, self.cache, self.environment = pool, cache, environment
        self._imported: dict[PackageVersion, set[str]] = {}

    def declared(self, row: Candidate) -> list[PackageVersion]:
        """Return those that require the row's copy, other than the ones that it brings in itself."""
        environment, admits = self.environment, row.versions.admits
        sharing = [
            one
            for one in environment.dependents.get(row.name, [])
            if admits(environment.caps(one)[row.name], row.current)
        ]
        return self.apart_from(row, sharing)

    def of(self, row: Candidate, move: IndirectMove) -> list[PackageVersion]:
        """Return those that may use a package that moves: the row's own, or an indirect one.

        Where any installed package can be imported, people import what their requirements bring in.
        """
        if move.name == row.name:
            found = set(self.declared(row))
        else:
            found = set(self._requiring()[move.name]) if row.ecosystem.one_copy else set()
        if (
            not row.ecosystem.steady_minors
            and row.order(move.old or "").release[:2] != row.order(move.new or "").release[:2]
        ):
            found.update(
                one for parent in self._requiring()[move.name] for one in self._requiring()[parent.name]
            )
            if move.name == row.name and self._loses_module(row, move.new or ""):
                found.update(self.environment.direct)
        return self.apart_from(row, sorted(one for one in found if one.name != move.name))

    def apart_from(self, row: Candidate, packages: Iterable[PackageVersion]) -> list[PackageVersion]:
        """Return these packages without the row's own, and those that only it brings in."""
        environment = self.environment
        return [
            one
            for one in packages
            if one.name != row.name
            and (one in environment.direct or environment.through(one.name) != [row.name])
        ]

    @once
    def _requiring(self) -> dict[str, list[PackageVersion]]:
        """Return, for each name, the installed packages that require it."""
        environment, requiring = self.environment, defaultdict(list)
        for package in environment.installed:
            locked = environment.locked.get(package)
            for name in {*environment.caps(package), *(locked.requires if locked else ())}:
                requiring[name].append(package)
        return requiring

    def _loses_module(self, row: Candidate, version: str) -> bool:
        """Return whether a whole top-level module goes. Any package may have counted on its being there."""
        archives = (row.registry.archive(row.name, one) for one in (row.current, version))
        old, new = (top_modules(archive, self.pool.context.cache) for archive in archives)
        return not old <= new

    def modules(self, row: Candidate, move: IndirectMove) -> set[str]:
        return top_modules(row.registry.archive(move.name, move.old or ""), self.pool.context.cache)

    def imports(self, row: Candidate, move: IndirectMove, dependent: PackageVersion) -> bool:
        """Return whether a dependent imports a package that leaves, with nothing to fall back on."""

        def compare() -> bool:
            uses = (self.pool.compare(row, question) or Analysis()).uses
            return any(use.kind == "import" and not use.guarded for use in uses)

        question = Question(move.name, move.old or "", move.old or "", dependent=dependent)
        return self.pool.context.cache.remember(
            "dependents", ("imports", self._key(row, question)), bool, compare
        )

    @once
    def clash(
        self, row: Candidate, version: str, move: IndirectMove, dependent: PackageVersion
    ) -> Clash | None:
        """Return how a move that comes with the row's `version` breaks a dependent, if it does.

        A dependent counts as broken only by changes that were released after it.
        Raises `DepbumpError` if its code cannot be had.
        """
        if (
            not move.old
            or not move.new
            or not (tested := self._untested_since(row, version, move, dependent))
        ):
            return None
        question = Question(move.name, move.old, move.new, dependent=dependent, breaks_only=True)
        if not self._clash(row, question):
            return None
        question.entry_points = self._entry_points(row, dependent.name)
        clash = self._clash(row, question)
        # What was already gone when it came out is behind a path that it knows not to take.
        return self._clash(row, replace(question, old=tested)) if clash and tested != move.old else clash

    def _entry_points(self, row: Candidate, name: str) -> list[str] | None:
        """Return the names that the repo uses of a dependent, or None if more of it than those may run."""
        version = next((one.version for one in self.environment.direct if one.name == name), None)
        if not version or self._requiring()[name]:
            return None

        def find() -> list[str]:
            question = Question(name, version, version, verdict_only=True)
            analysis = self.pool.compare(row, question) or Analysis()
            is_whole = not (analysis.gaps or analysis.runs or analysis.configures)
            return (
                sorted({one for use in analysis.uses for one in (use.name, *use.aliases)}) if is_whole else []
            )

        return self.cache.remember((row.dependency, name), list[str], find) or None

    def importing(self, row: Candidate, packages: list[PackageVersion]) -> list[PackageVersion]:
        """Return those whose code may import the row's package."""
        own, alias = row.registry.archive(row.name, row.current), row.dependency.alias or row.name
        names = (
            top_modules(own, self.pool.context.cache) if row.ecosystem.one_copy else {alias.partition(".")[0]}
        )
        unread = [one for one in packages if one not in self._imported]
        self._imported.update(zip(unread, parallel(self._imports, unread, 8), strict=True))
        return [one for one in packages if not names.isdisjoint(self._imported[one])]

    def _imports(self, package: PackageVersion) -> set[str]:
        environment = self.environment
        registry = next((row.registry for row in environment.direct.get(package, [])), environment.registry)
        suffixes = tuple(environment.candidates[0].ecosystem.suffixes.split())
        try:
            return imported_names(registry.archive(*package), suffixes, self.pool.context.cache)
        except Unlisted:
            return set()  # nothing of it is published that could be installed

    def reaching_change(self, row: Candidate, version: str, dependents: list[PackageVersion]) -> list[str]:
        """Return those of which some code that they use may differ in the new version."""
        return [one.name for one in dependents if self._reaches_change(row, version, one)]

    def _reaches_change(self, row: Candidate, version: str, dependent: PackageVersion) -> bool:
        def compare() -> bool:
            analysis = self.pool.compare(row, question) or Analysis()
            return bool(analysis.gaps) or {body.status for body in analysis.bodies} != {"identical"}

        question = Question(row.name, row.current, version, dependent=dependent, bodies_only=True)
        return self.pool.context.cache.remember("dependents", self._key(row, question), bool, compare)

    def _untested_since(
        self, row: Candidate, version: str, move: IndirectMove, dependent: PackageVersion
    ) -> str | None:
        """Return the version of the moving package that the dependent is known to work with, if in doubt."""
        assert move.old and move.new
        caps = self.environment.caps(dependent)
        if caps.get(move.name) and not row.versions.admits(caps[move.name], move.new):
            return None  # its cap already says that it does not fit
        made_for = self._made_for(dependent, row, caps.get(row.name, ""))
        if row.order(made_for) >= row.order(version) and (move.name == row.name or made_for != row.current):
            return None
        tested = made_for if move.name == row.name else move.old
        return None if row.ecosystem.steady_minors and row.versions.compatible(tested, move.new) else tested

    def _made_for(self, dependent: PackageVersion, row: Candidate, range: str) -> str:
        """Return the newest version that the dependent admits, and that was out when it was released."""
        try:
            package = row.registry.package(dependent.name)
        except DepbumpError:
            package = None
        releases = package.releases if package else []
        born = (
            next((one.published for one in reversed(releases) if one.version == dependent.version), None) or 0
        )
        earlier = (one.version for one in reversed(row.newer) if one.published and one.published < born)
        return next((one for one in earlier if not range or row.versions.admits(range, one)), row.current)

    def _clash(self, row: Candidate, question: Question) -> Clash | None:
        assert question.dependent
        archive = row.registry.archive(*question.dependent)

        def compare() -> list[Clash]:
            found = (self.pool.compare(row, question) or Analysis()).observations
            proven = (
                one
                for one in found
                if one.certainty == "proven" and not one.guarded and one.kind != "deprecated"
            )
            first = sorted((min(one.sites), one.summary) for one in proven if one.sites)[:1]
            return [
                Clash(archive.label, summary, archive.cite(site.path, site.line)) for site, summary in first
            ]

        clashes = self.pool.context.cache.remember(
            "dependents", self._key(row, question), list[Clash], compare
        )
        return clashes[0] if clashes else None

    def _key(self, row: Candidate, question: Question) -> object:
        assert question.dependent
        packages = question.dependent, (question.name, question.old), (question.name, question.new)
        return [row.registry.archive(*one).key for one in packages], question, row.project.runtime
