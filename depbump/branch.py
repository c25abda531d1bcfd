"""Works out which upgrades a branch makes, from the manifests and locks on either side."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from depbump import plugins
from depbump.discovery import Inventory
from depbump.records.project import Dependency, Project, Skipped
from depbump.selection import Selection
from depbump.settings import Settings

Key = tuple[str, str, str | None, str | None, str]


class Branch(Selection):
    """The branch's projects with each changed dependency put back, and its new version named as the target.

    So the branch's own code and lock are assessed, with whatever fixes they already hold.
    """

    def __init__(self, settings: Settings, base: Inventory, head: Inventory) -> None:
        self.targets: dict[Key, str] = {}
        before = {(project.ecosystem, project.manifest): project for project in base.projects}
        pairs = [(before.get((project.ecosystem, project.manifest)), project) for project in head.projects]
        projects = [self._rewind(old, new) for old, new in pairs]
        if not self.targets:
            self._rewind_locks([old for old, _ in pairs], projects)
        unread = [replace(problem, subject=f"{problem.subject} in the base") for problem in base.problems]
        fresh = [problem for problem in head.problems if problem not in base.problems]
        super().__init__(settings, Inventory(projects, unread + fresh))

    @property
    def is_whole(self) -> bool:
        return False

    def wants(self, dependency: Dependency) -> bool:
        return _key(dependency) in self.targets and super().wants(dependency)

    def version(self, dependency: Dependency) -> str | None:
        return self.targets[_key(dependency)]

    def _rewind(self, old: Project | None, new: Project) -> Project:
        old = old or replace(new, dependencies=[], skipped=[], sources={})
        project = replace(new, dependencies=[], sources=old.sources)
        project.skipped = [skipped for skipped in new.skipped if skipped not in old.skipped]
        kept = {_key(dependency) for dependency in new.dependencies}
        gone: dict[str, list[Dependency]] = defaultdict(list)
        for dependency in old.dependencies:
            gone[_identity(dependency)] += [dependency] * (_key(dependency) not in kept)
        known = set(map(_key, old.dependencies))
        for dependency in new.dependencies:
            earlier = gone[_identity(dependency)]
            if _key(dependency) in known:
                project.dependencies.append(dependency)
            elif earlier:
                project.dependencies.append(was := replace(earlier.pop(0), line=dependency.line))
                self.targets[_key(was)] = dependency.current or dependency.range or "latest"
            else:
                project.dependencies.append(dependency)
                project.skipped.append(Skipped(dependency.name, new.manifest, "added by the branch"))
        removed = (dependency for dependencies in gone.values() for dependency in dependencies)
        project.skipped += [Skipped(one.name, one.manifest, "removed by the branch") for one in removed]
        return project

    def _rewind_locks(self, bases: list[Project | None], projects: list[Project]) -> None:
        """A branch that moves only transitive packages, as a security update does, is about those."""
        by_lock = {
            new.lock or new.manifest: (old, new) for old, new in zip(bases[::-1], projects[::-1], strict=True)
        }
        for old, new in by_lock.values():
            for name, was, now in _moved(old, new) if old else ():
                manifest = new.lock or new.manifest
                dependency = Dependency(ecosystem=new.ecosystem, name=name, manifest=manifest, current=was)
                new.dependencies.append(dependency)
                self.targets[_key(dependency)] = now


def _moved(old: Project, new: Project) -> Iterable[tuple[str, str, str]]:
    before, after = ({(entry.name, entry.version) for entry in project.locked} for project in (old, new))
    arrived = dict(sorted(after - before))
    return [(name, version, arrived[name]) for name, version in sorted(before - after) if name in arrived]


def _identity(dependency: Dependency) -> str:
    return dependency.alias or plugins.ecosystem(dependency.ecosystem).versions.lineage(dependency.name)


def _key(dependency: Dependency) -> Key:
    """A locked dependency changes with its version; one that floats, with its range."""
    range = "" if dependency.current else dependency.range
    return dependency.manifest, dependency.name, dependency.alias, dependency.current, range
