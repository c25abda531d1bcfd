"""Runs the project's checks in a copy, with any set of groups carried out."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from msgspec import Struct
from msgspec.structs import replace

from depbump.api import plugins
from depbump.api.context import Context
from depbump.api.editing import Command, Editor, Move
from depbump.apply.choice import Group
from depbump.apply.copy import Copy, Failed
from depbump.apply.moving import Mover, require_tools
from depbump.apply.output import label, tells_of_outage
from depbump.records.errors import DepbumpError, Unreachable
from depbump.records.project import Project
from depbump.system import programs
from depbump.system.cache import digest
from depbump.system.workers import parallel


class Environment(Struct, eq=False):
    """Projects that are installed by the same commands share one."""

    folder: str
    projects: list[Project]


class Trial(Struct):
    """One check, and the environments that it runs in."""

    command: Command
    places: list[Environment]


class CheckRunner:
    def __init__(self, copy: Copy, mover: Mover, groups: Sequence[Group]) -> None:
        self.copy, self.mover, self.settings = copy, mover, mover.settings
        moving = {upgrade.ecosystem for group in groups for upgrade, _ in group.members}
        # A configured check may well run the other languages' tests too.
        projects = [one for one in mover.homes.values() if one.ecosystem in moving or self.settings.checks]
        self._editors = _editors(copy, projects)
        self._homes: dict[tuple[str, str], Environment] = {}
        shared: dict[str, Environment] = {}
        for project in sorted(projects, key=lambda one: (len(one.root), one.manifest)):
            key = digest(project.ecosystem, self._editors[project.ecosystem].install(project, "scratch"))
            place = shared.setdefault(key, Environment(str(copy.scratch / str(len(shared))), []))
            place.projects.append(project)
            self._homes[project.ecosystem, project.manifest] = place
        needed = {place for group in groups for place in self.places(group)}
        self._needed = [place for place in shared.values() if place in needed]
        self.checks = list(self._configured() if self.settings.checks else self._detected())

    def places(self, group: Group) -> set[Environment]:
        return {self._homes[upgrade.ecosystem, upgrade.manifest] for upgrade, _ in group.members}

    def _variables(self, place: Environment, project: Project) -> dict[str, str]:
        return self._editors[project.ecosystem].environment(project, place.folder)

    def _detected(self) -> Iterator[Trial]:
        for place in self._needed:
            commands = [
                replace(command, env=self._variables(place, project) | command.env)
                for project in place.projects
                for command in self._editors[project.ecosystem].checks(project)
            ]
            yield from (
                Trial(command, [place]) for command in {digest(one): one for one in commands}.values()
            )

    def _configured(self) -> Iterator[Trial]:
        """At the repo's root; more than once only where one language has several environments."""
        rows = [
            [place for place in self._needed if place.projects[0].ecosystem == name]
            or [next(place for (ecosystem, _), place in self._homes.items() if ecosystem == name)]
            for name in self._editors
        ]
        for round in zip_longest(*rows):
            places = [place or row[0] for place, row in zip(round, rows, strict=True)]
            env = _merged([self._variables(place, place.projects[0]) for place in places])
            yield from (
                Trial(Command(argv=programs.shell(line), env=env), places) for line in self.settings.checks
            )

    def _installs(self, places: list[Environment]) -> list[Command]:
        """For the copy as it is now."""
        editors = _editors(self.copy, [place.projects[0] for place in places])
        firsts = ((place.projects[0], place.folder) for place in places)
        return [command for one, folder in firsts for command in editors[one.ecosystem].install(one, folder)]

    def require_tools(self, groups: Sequence[Group]) -> None:
        require_tools(
            [*self.mover.relocks(self.copy.repo, groups), *self._installs(self._needed)], self.copy.repo
        )

    def install(self) -> None:
        used = list(dict.fromkeys(place for trial in self.checks for place in trial.places))
        for place in used:
            os.makedirs(place.folder, exist_ok=True)
        for command in self._installs(used):
            self.copy.run(command, self.settings.check_timeout)

    def check(self, trial: Trial) -> Failed | None:
        try:
            self.copy.run(trial.command, self.settings.check_timeout, {"CI": "true", "NO_COLOR": "1"})
        except programs.Missing as error:
            return Failed(label(trial.command), str(error))
        except Failed as failure:
            return failure
        return None

    def attempt(self, groups: Sequence[Group]) -> Failed | None:
        """The first thing that fails with these groups, from locking to the last check.

        Raises `Unreachable` where the network, and not an upgrade, may be at fault.
        """
        self.copy.reset()
        try:
            self.mover.carry_out(self.copy, groups)
            self.install()
        except Failed as failure:
            self.rule_out_outage(failure, groups)
            return failure
        except DepbumpError as error:
            return Failed("depbump apply", str(error))
        return next(filter(None, map(self.check, self.checks)), None)

    def rule_out_outage(self, failure: Failed, groups: Sequence[Group]) -> None:
        """Some tools report a registry that is down as one with no such version, so it is asked afresh."""
        advice = "That says nothing of an upgrade. Run `depbump verify` again when the network is back."
        if tells_of_outage(failure.output):
            raise Unreachable(f"{failure}\n{advice}")
        if self.settings.offline:
            return
        settings = replace(self.settings, cache_dir=tempfile.mkdtemp(dir=self.copy.scratch))
        context = Context(settings, self.mover.config)

        def ask(move: Move) -> None:
            registry = plugins.ecosystem(move.dependency.ecosystem).registry(
                context, self.mover.home(move.dependency)
            )
            len(registry.archive(move.dependency.name, move.version).names)

        try:
            parallel(ask, [move for group in groups for move in group.moves], limit=8)
        except Unreachable as error:
            raise Unreachable(f"`{failure.command}` failed, and {error}\n{advice}") from None


def _editors(copy: Copy, projects: list[Project]) -> dict[str, Editor]:
    files = copy.repo
    return {
        name: plugins.ecosystem(name).editor(files) for name in sorted({one.ecosystem for one in projects})
    }


def _merged(environments: list[dict[str, str]]) -> dict[str, str]:
    usual = os.environ.get("PATH", os.defpath).split(os.pathsep)
    folders = [folder for one in environments for folder in one.get("PATH", "").split(os.pathsep)]
    path = os.pathsep.join([folder for folder in folders if folder and folder not in usual] + usual)
    return {name: value for one in environments for name, value in one.items()} | {"PATH": path}
