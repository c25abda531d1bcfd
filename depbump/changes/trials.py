"""Runs the project's checks in a copy, with any set of groups carried out."""

import os
import posixpath
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from depbump import plugins, programs
from depbump.changes.choice import Group
from depbump.changes.copy import Copy, Failed
from depbump.changes.moving import Mover, require_tools
from depbump.changes.output import label, shell
from depbump.errors import DepbumpError
from depbump.protocols import Command, Editor
from depbump.records.project import Project

T = TypeVar("T")
F = TypeVar("F")
Place = tuple[str, str]
"""An environment: its ecosystem and its folder."""


class Trial(Struct):
    """One check, and the environments that it runs in."""

    command: Command
    places: list[Place]


def place_of(project: Project) -> Place:
    is_shared = (
        project.lock
        and project.root.startswith(posixpath.dirname(project.lock))
        and project.root != project.manifest
    )
    return project.ecosystem, posixpath.dirname(project.lock or "") if is_shared else project.root


class Bench:
    def __init__(self, copy: Copy, mover: Mover, groups: Sequence[Group]) -> None:
        self.copy, self.mover, self.settings = copy, mover, mover.settings
        moving = {place for group in groups for place in self.places(group)}
        everything = sorted(
            mover.homes.values(), key=lambda project: (len(place_of(project)[1]), project.manifest)
        )
        # A configured check may well run the other languages' tests too.
        idle = {project.ecosystem: place_of(project) for project in everything[::-1] if self.settings.checks}
        wanted = moving | {place for name, place in idle.items() if name not in dict(moving)}
        self.projects = [project for project in everything if place_of(project) in wanted]
        self.folders = {place: str(copy.scratch / str(number)) for number, place in enumerate(sorted(wanted))}
        self.checks = list(self._configured() if self.settings.checks else self._detected())
        self._needed = moving

    def places(self, group: Group) -> set[Place]:
        return {place_of(self.mover.home(upgrade)) for upgrade, _ in group.members}

    def _editor(self, project: Project) -> Editor:
        return plugins.ecosystem(project.ecosystem).editor(self.copy.repo)

    def _environment(self, project: Project) -> dict[str, str]:
        return self._editor(project).environment(project, self.folders[place_of(project)])

    def _detected(self) -> Iterator[Trial]:
        seen = []
        for project in self.projects:
            for command in self._editor(project).checks(project):
                trial = Trial(
                    replace(command, env=self._environment(project) | command.env), [place_of(project)]
                )
                if trial not in seen:
                    seen.append(trial)
                    yield trial

    def _configured(self) -> Iterator[Trial]:
        """At the repo's root; more than once only where one language has several environments."""
        languages: dict[str, dict[Place, Project]] = {}
        for project in self.projects:
            languages.setdefault(project.ecosystem, {}).setdefault(place_of(project), project)
        rows = [list(places.values()) for places in languages.values()]
        for round in zip_longest(*rows):
            projects = [project or row[0] for project, row in zip(round, rows, strict=True)]
            environments = list(map(self._environment, projects))
            env = {name: value for one in environments for name, value in one.items()}
            usual = os.environ.get("PATH", os.defpath).split(os.pathsep)
            folders = [folder for one in environments for folder in one.get("PATH", "").split(os.pathsep)]
            env["PATH"] = os.pathsep.join(
                [folder for folder in folders if folder and folder not in usual] + usual
            )
            for line in self.settings.checks:
                yield Trial(Command(argv=shell(line), env=env), list(map(place_of, projects)))

    def _installs(self, project: Project) -> list[Command]:
        return self._editor(project).install(project, self.folders[place_of(project)])

    def require_tools(self, groups: Sequence[Group]) -> None:
        installs = [
            command
            for one in self.projects
            if place_of(one) in self._needed
            for command in self._installs(one)
        ]
        require_tools([*self.mover.relocks(self.copy.repo, groups), *installs], self.copy.repo)

    def install(self) -> None:
        done: list[list[Command]] = []
        used = {place for trial in self.checks for place in trial.places}
        for project in (project for project in self.projects if place_of(project) in used):
            if (commands := self._installs(project)) not in done:
                done.append(commands)
                os.makedirs(self.folders[place_of(project)], exist_ok=True)
                for command in commands:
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
        """The first thing that fails with these groups, from locking to the last check."""
        self.copy.reset()
        try:
            self.mover.carry_out(self.copy, groups)
            self.install()
        except Failed as failure:
            return failure
        except DepbumpError as error:
            return Failed("depbump apply", str(error))
        return next(filter(None, map(self.check, self.checks)), None)


def bisect(items: Sequence[T], attempt: Callable[[list[T]], F | None]) -> Iterator[tuple[T, F | None]]:
    """Each item with its failure, if any. The items that pass have passed together.

    An item is tried on top of those that passed before it, so two that clash are caught as well.
    """
    passed: list[T] = []
    left = list(items)
    while left and (failure := attempt(passed + left)):
        good, bad = 0, len(left)
        while bad - good > 1:
            middle = (good + bad) // 2
            if found := attempt(passed + left[:middle]):
                bad, failure = middle, found
            else:
                good = middle
        yield left[good], failure
        passed, left = passed + left[:good], left[bad:]
    yield from ((item, None) for item in passed + left)
