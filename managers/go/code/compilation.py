"""Type-checks the code that can reach a module, once with each version, for one operating system."""

import contextlib
import posixpath
from collections.abc import Iterator

from tree_sitter import Node

from depbump.api.analysis import AnalysisRequest
from depbump.records.analysis import Observation, Use
from depbump.records.errors import Unreachable
from depbump.records.findings import Edit, Site
from depbump.system.archives import Archive
from depbump.system.workers import once, parallel

from ...analysis.observations import Change
from ...common import syntax
from ..fixes.mender import Mender
from ..sources import WORD, Import, Source, is_damaged
from ..systems import USUAL
from ..versions import owner, path_at, within
from .model.build import SharedModules
from .model.call_graph import ON_LOAD
from .model.environment import TypeEnvironment
from .model.packages import Module, Package
from .model.scopes import Facts
from .model.statements import Checker
from .model.types import likely_name
from .rules.compile_errors import CompileErrors
from .rules.type_changes import TypeChanges
from .usage.codebase import Codebase, all_carriers, carriers
from .usage.uses import ResolvedUse, named_uses, overrides


def requirements(request: AnalysisRequest, name: str, version: str) -> dict[str, str]:
    """Return the lowest versions that a module asks for. A private one that no proxy serves cannot say."""
    try:
        requires = request.registry.relations(name, version).requires
    except Unreachable:
        if request.registry.origin(name) != "private":
            raise
        return {}
    return {module: lowest.removeprefix(">=") for module, lowest in requires.items()}


class Compilation:
    def __init__(self, code: Codebase, request: AnalysisRequest, root: str, system: str = USUAL) -> None:
        self.system = system
        self.code, self.request, self.root = code, request, root
        self.name, self.new_path = request.dependency.name, path_at(request.dependency.name, request.target)
        self.manifest = posixpath.join(self.root, "go.mod")
        self.mod = code.declared(root)
        self.locked = {one.name: one.version for one in request.project.locked}
        required = self.mod.requires
        # A branch under review already imports the new major.
        self.imported_as = (
            self.new_path if self.new_path in required and self.name not in required else self.name
        )
        modules = frozenset({*required, *code.roots()} - {"", self.imported_as} | {self.name})
        old, new = (
            Module(self.name, self._archive(one), system) for one in (request.current, request.target)
        )
        own = code.finder(self.root, system, {self.name, *self.locked})
        shared = SharedModules(old, self.new_path, modules, own, self._dependent)
        self.old, self.new = TypeEnvironment(shared, old), TypeEnvironment(shared, new)
        self.before: Facts = {}
        self.after: Facts = {}
        self.checked: set[tuple[str, int]] = set()
        self.changes = TypeChanges(self.old, self.new)
        self.mender = Mender(self.old, self.new, request)
        self.doubts: list[tuple[str, Site]] = []
        """What could not be decided, and where."""
        self.unparsed: list[str] = []

    def _archive(self, version: str) -> Archive:
        return self.request.registry.archive(self.name, version)

    @once
    def _dependent(self, name: str) -> Module | None:
        version = self.request.moves.get(name) or self.locked.get(name)
        requires = requirements(self.request, name, version) if version else {}
        if version and (self.name in requires or self.new_path in requires):
            return Module(name, self.request.registry.archive(name, version), self.system)
        return None

    def check(self) -> list[Observation]:
        """Return what no longer compiles, and what is newly deprecated."""
        if not (imports := self._imports()):
            return []
        parallel(lambda env: env.module.folders, [self.old, self.new])
        carried = {name for place in imports for name in self._check_importer(*place)}
        changed, reshaped = self.changes.changed_names()
        seeds = [path for path, _, _ in imports] + (self._dependent_paths() if changed or reshaped else [])
        is_retyped = changed or any(
            self.new.values.get(key, value).type != value.type for key, value in self.old.values.items()
        )
        self._check_downstream(seeds, carried | changed, reshaped, carried if is_retyped else set())
        errors = CompileErrors(self.changes, self.mender, self.request.target, changed)
        errors.compare(self.before, self.after)
        self.doubts += errors.doubts
        self.mender.drop_unused_imports(errors.observations)
        own = ((source, one) for _, source, one in imports if self._is_ours(source))
        return errors.observations + [found for place in own for found in self._import_errors(*place)]

    def uses(self) -> Iterator[ResolvedUse]:
        for _, source, one in self._imports():
            package = self.old.package(one.path) or self.new.package(one.path)
            if package and self._is_ours(source) and package.name != "main":
                site = Site(source.path, one.line)
                use = Use(name=package.name, site=site, kind="import", aliases=[one.path])
                yield ResolvedUse(use, [(one.path, ON_LOAD)])
        yield from named_uses(self.old, self.before)
        yield from overrides(self.old, self.before)
        # What only the target has was written for it, as by an edit. Nothing shows that it does the same.
        known = {key for key, fact in self.before.items() if fact.symbol}
        fresh = {key: fact for key, fact in self.after.items() if key not in known}
        yield from (one._replace(symbol=None) for one in named_uses(self.new, fresh))

    def imported_programs(self) -> Iterator[tuple[str, Site]]:
        """Yield the imports of `main` packages, by which a tools.go pins programs."""
        for _, source, one in self._imports():
            if (package := self.old.package(one.path)) and package.name == "main":
                yield one.path, Site(source.path, one.line)

    def _check_importer(self, path: str, source: Source, one: Import) -> set[str]:
        """Check a file that imports the module, and return the names by which values can leave it."""
        if not self._is_ours(source) and not source.is_built(self.system):
            return set()
        package = self.old.package(one.path)
        alias = {one.alias or (package.name if package else likely_name(one.path))}
        self._check(path, source, None if "." in alias else alias)
        return carriers(source, alias)

    def _check_downstream(self, seeds: list[str], marks: set[str], reshaped: set[str], far: set[str]) -> None:
        """Check the files that can get the module's types without importing it.

        The names in `reshaped` and `far` are followed through any number of other declarations.
        """
        folders, covers = self.code.folders(self.root), self.request.covers
        paths = self.code.downstream(self.root, seeds)
        near = [(path, source) for path in paths for source in folders[path] if covers(source.path)]
        marks = marks | all_carriers([source for _, source in near], reshaped | far)
        for path, source in near:
            self._check(path, source, marks | self._dependent_names(source) if reshaped else marks)

    @once
    def _imports(self) -> list[tuple[str, Source, Import]]:
        """Return each import of the module with its folder's path, as if it named the old major."""
        importers, module = self.code.importers(self.root), self.imported_as
        modules = self.old.shared.modules | {module}
        return [
            (path, source, one._replace(path=self.name + imported[len(module) :]))
            for imported in sorted(importers)
            if owner(imported, modules) == module
            for path, source in importers[imported]
            if self.request.covers(source.path)
            for one in source.imports
            if one.path == imported
        ]

    @once
    def other_systems(self) -> list[str]:
        """Return the other systems for which both the repo and the module have files of their own."""
        wanted = {source.system for _, source, _ in self._imports()} - {USUAL}
        names = " ".join(self.old.module.archive.names) if wanted else ""
        return sorted(system for system in wanted if f"_{system}" in names)

    def _is_ours(self, source: Source) -> bool:
        return self.system == (source.system if source.system in self.other_systems() else USUAL)

    @once
    def _dependent_paths(self) -> list[str]:
        """Return the imported packages of other dependencies that may hand over the module's types."""
        owners = {path: owner(path, self.old.shared.modules) for path in self.code.importers(self.root)}
        others = sorted({name for name in owners.values() if name and name in self.locked} - {self.name})
        dependents = {
            name for name, found in zip(others, parallel(self._dependent, others), strict=True) if found
        }
        return [path for path, name in owners.items() if name in dependents]

    def _dependent_names(self, source: Source) -> set[str]:
        return {
            one.alias or likely_name(one.path)
            for one in source.imports
            if one.path in self._dependent_paths()
        }

    def _check(self, path: str, source: Source, marks: set[str] | None) -> None:
        """Check, with both versions, the file's declarations that hold one of these words."""
        if not self._is_ours(source) or (marks is not None and marks.isdisjoint(source.words)):
            return
        package = self.code.package_of(self.root, path, self.system, source)
        for node in source.root.named_children:
            place = source.path, node.start_byte
            if place in self.checked or node.type in ("import_declaration", "comment"):
                continue
            if marks is None or not marks.isdisjoint(WORD.findall(syntax.text(node))):
                self.checked.add(place)
                if not self._evaluate(package, source, node):
                    self.unparsed.append(f"{source.path}:{syntax.line(node)} could not be parsed.")

    def _evaluate(self, package: Package, source: Source, node: Node) -> bool:
        with contextlib.suppress(RecursionError):
            if not is_damaged(node):
                Checker(self.old, package, source, self.before).evaluate(node)
                Checker(self.new, package, source, self.after).evaluate(node)
                return True
        return False

    def _import_errors(self, source: Source, one: Import) -> Iterator[Observation]:
        before, after, target = self.old.package(one.path), self.new.package(one.path), self.request.target
        folder, at = one.path[len(self.name) :], Site(source.path, one.line)
        label = self.new.module.archive.label
        if not before and not after:
            self.doubts.append((f"`{one.path}` is in neither version.", at))
        elif not after and any(within(self.new_path + folder, module) for module in self._split_off()):
            self.doubts.append(
                (f"`{one.path}` is a module of its own in {target}, and was not compared.", at)
            )
        elif not after:
            change = Change("package-removed", "module-removed", "proven", f"is gone in {target}")
            change = self.mender.mend_import(change, source, one)
            yield change.observed("go", one.path, label, [at])
        elif before and after.name != before.name and not one.alias:
            predicate, fix = f"is named `{after.name}` in {target}", f"Import it as `{before.name}`."
            change = Change("package-renamed", "module-format", "proven", predicate, fix=fix)
            change.edits = [Edit(source.path, one.line, one.column - 1, "", f"{before.name} ")]
            yield change.observed("go", one.path, label, [at])
        if after and self.new_path != self.imported_as:
            predicate, fix = (
                f"{target} is published as `{self.new_path}`",
                "`depbump apply` rewrites these imports.",
            )
            change = Change("major-path", "module-format", "hint", predicate, fix=fix)
            yield change.observed("go", self.name, label, [at])

    def _split_off(self) -> list[str]:
        requires = requirements(self.request, self.name, self.request.target)
        return [module for module in requires if within(module, self.new_path)]
