"""Carries out moves in a copy: the version text, then the lock, then a look at what really happened."""

from collections.abc import Iterable, Iterator, Sequence

from depbump.api import plugins
from depbump.api.context import Context
from depbump.api.editing import Command, Move
from depbump.apply.choice import Group
from depbump.apply.copy import Copy
from depbump.project.discovery import discover
from depbump.records.errors import DepbumpError
from depbump.records.findings import Edit
from depbump.records.project import Dependency, Project
from depbump.records.wording import join_names
from depbump.system import programs
from depbump.system.files import Files
from depbump.system.repo import Repo


def require_tools(commands: Iterable[Command], repo: Repo) -> None:
    """A program that is named by its path may be one that an earlier command installs."""
    for command in commands:
        if "/" not in command.argv[0].replace("\\", "/"):
            programs.find(command.argv[0], repo.root, command.env)


class Mover:
    def __init__(self, context: Context, projects: list[Project]) -> None:
        self.settings, self.config = context.settings, context.config
        self.homes = {(project.ecosystem, project.manifest): project for project in projects}

    def home(self, dependency: Dependency) -> Project:
        return self.homes[dependency.ecosystem, dependency.manifest]

    def respect_limits(self, group: Group) -> None:
        """A range that a project sets on purpose is widened only on request."""
        for upgrade, version in group.members:
            limit, file = self.home(upgrade).limits.get(upgrade.name, ("", ""))
            if limit and not plugins.ecosystem(upgrade.ecosystem).versions.admits(limit, version):
                raise DepbumpError(
                    f"{file} keeps {upgrade.name} to {limit}. To lift that, name it with --only."
                )

    def edits(self, files: Files, groups: Sequence[Group]) -> list[Edit]:
        found = [edit for group in groups for edit in group.fixes]
        editors = {name: plugins.ecosystem(name).editor(files) for name in _ecosystems(groups)}
        for project, moves in self._batches(groups, by_lock=False):
            found += editors[project.ecosystem].edits(project, moves)
        return found

    def relocks(self, files: Files, groups: Sequence[Group]) -> Iterator[Command]:
        for project, moves in self._batches(groups, by_lock=True):
            yield from plugins.ecosystem(project.ecosystem).editor(files).relock(project, moves)

    def carry_out(self, copy: Copy, groups: Sequence[Group]) -> list[Project]:
        """Gives the projects as they are afterwards."""
        copy.edit(self.edits(copy.repo, groups))
        for command in self.relocks(copy.repo, groups):
            copy.run(command, self.settings.check_timeout)
        after = discover(copy.repo, self.settings.exclude).projects
        homes = {(project.ecosystem, project.manifest): project for project in after}
        for move in (move for group in groups for move in group.moves):
            self._confirm(move, homes.get((move.dependency.ecosystem, move.dependency.manifest)))
        return after

    def _batches(self, groups: Sequence[Group], by_lock: bool) -> list[tuple[Project, list[Move]]]:
        batches: dict[tuple[str, str], tuple[Project, list[Move]]] = {}
        for move in (move for group in groups for move in group.moves):
            project = self.home(move.dependency)
            file = project.lock if by_lock and project.lock else project.manifest
            batches.setdefault((project.ecosystem, file), (project, []))[1].append(move)
        return list(batches.values())

    def _confirm(self, move: Move, project: Project | None) -> None:
        versions = plugins.ecosystem(move.dependency.ecosystem).versions
        name = versions.lineage(move.dependency.name)
        found = [one for one in project.dependencies if versions.lineage(one.name) == name] if project else []
        if not any(
            versions.parse(one.current) == versions.parse(move.version)
            if one.current
            else versions.admits(one.range, move.version)
            for one in found
        ):
            held = join_names(one.current or one.range for one in found) or "no version"
            file = self.home(move.dependency).lock or move.dependency.manifest
            raise DepbumpError(f"{file} ended up with {held} of {move.dependency.name}, not {move.version}.")

    def side_effects(self, groups: Sequence[Group], after: list[Project]) -> Iterator[str]:
        """What else changed in each lock."""
        now = {(project.ecosystem, project.manifest): project for project in after}
        for project, moves in self._batches(groups, by_lock=True):
            lineage = plugins.ecosystem(project.ecosystem).versions.lineage
            planned = {lineage(move.dependency.name) for move in moves}
            old, new = _versions(project), _versions(now[project.ecosystem, project.manifest])
            others = [name for name in sorted(old | new) if lineage(name) not in planned]
            doubled = [name for name in new if len(new[name]) > len(old.get(name, [""]))]
            moved = [name for name in others if name in old and name in new and old[name] != new[name]]
            direct = {one.name for other in after if other.lock == project.lock for one in other.dependencies}
            effects = {
                "also moved": [
                    f"{name} {'/'.join(old[name])} → {'/'.join(new[name])}"
                    + " (a direct dependency)" * (name in direct)
                    for name in moved
                ],
                "new": [f"{name} {'/'.join(new[name])}" for name in others if name not in old],
                "new duplicates": [f"{name} {'/'.join(new[name])}" for name in doubled],
                "gone": [join_names(gone, 5)]
                if (gone := [name for name in others if name not in new])
                else [],
            }
            for title, items in effects.items() if project.lock else ():
                yield from [f"{project.lock}, {title}: {', '.join(items)}"] * bool(items)


def _ecosystems(groups: Sequence[Group]) -> set[str]:
    return {upgrade.ecosystem for group in groups for upgrade, _ in group.members}


def _versions(project: Project) -> dict[str, list[str]]:
    versions: dict[str, list[str]] = {}
    for name, version in sorted({(locked.name, locked.version) for locked in project.locked}):
        versions.setdefault(name, []).append(version)
    return versions
