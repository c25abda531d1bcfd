"""Plans an upgrade of Python or Node itself: when it is offered, and what moves along."""

import re
import threading
from collections.abc import Callable
from datetime import date
from functools import partial

from msgspec.structs import replace

from depbump.api import plugins
from depbump.api.context import Context
from depbump.lookup import offers
from depbump.lookup.candidate import Candidate
from depbump.lookup.support import Line, Support
from depbump.project.selection import Selection
from depbump.records.project import Dependency, Problem, Project, Skipped
from depbump.records.registry import Release

NOTICE = 180
"""The days before an end of life from which an upgrade is offered, and that packages need for a new line."""


class _Runtime(Candidate):
    """A runtime's row, whose versions are release lines."""

    lines: tuple[Line, ...] = ()
    guests: tuple[Candidate, ...] = ()
    """The packages that are named with it, and so move in its step."""

    def open(self, lines: list[Line]) -> None:
        """Offer the lines that are fit to move to: supported, settled, and long-term where some are."""
        self.lines = tuple(lines)
        has_long_term = any(line.is_lts or line.lts_from for line in lines)
        releases = {release.version: release for release in self.package.releases}
        for line in lines:
            age = (date.today() - line.release_date).days if line.release_date else 0
            is_fit = line.days_left > NOTICE and (line.is_long_term if has_long_term else age >= NOTICE)
            releases[line.name] = Release(line.name, aside=not is_fit)
        self.package.releases = sorted(releases.values(), key=lambda release: self.order(release.version))
        self.find_newer()
        self.warnings = [line.ending() for line in lines if line.name == self.current and _is_ending(line)]

    def pins(self, *versions: str | None) -> dict[str, str]:
        """Return each line's latest release, for the files that take only a full version."""
        return {line.name: line.newest for line in self.lines if line.name in versions and line.newest}

    def line_of(self, version: str) -> tuple[int, ...]:
        """Return as many of a version's numbers as the runtime's lines have."""
        return tuple(map(int, re.findall(r"\d{1,9}", version)[: self.current.count(".") + 1]))

    def leaves_behind(self, version: str) -> bool:
        return () < self.line_of(version) < self.line_of(self.offers[-1])


class Runtimes:
    """The selected runtimes. Each ends with a target, or in `current` or `skipped`.

    `offer` gives a row its offers as for any dependency, and reports it if there are none.
    """

    def __init__(self, context: Context, selection: Selection, offer: Callable[[Candidate], None]) -> None:
        self.context, self.selection, self._offer = context, selection, offer
        self.support = Support(context)
        if "advisories" in context.settings.sources and selection.projects:  # beside the other look-ups
            threading.Thread(target=self.support.fetch, daemon=True).start()
        self.current: list[Dependency] = []
        self.skipped: list[Skipped] = []
        self.notices: list[str] = []
        self.problems: list[Problem] = []
        self._rows = [row for one in filter(is_runtime, selection.projects) for row in self._look_up(one)]
        self._named = [row for row in self._rows if self._is_named(row)]
        for row in self._named:
            self._offer_named(row)

    def leads(self, dependency: Dependency) -> bool:
        """Return whether a dependency goes where a named runtime goes. A branch has made its own moves."""
        leading = (row for row in self._named if row.offers and not self.selection.is_branch)
        return any(_follows(dependency, row) for row in leading)

    def host(self, others: list[Candidate]) -> None:
        """Have the packages that are named with a runtime chosen and judged for its new line."""
        for runtime in (one for one in self._named if one.offers):
            named = (one for one in others if self.selection.names(one.dependency))
            for row in (one for one in named if one.ecosystem == plugins.language(runtime.name)):
                if self._limits(runtime, row.runtime) and not _follows(row.dependency, runtime):
                    _assume(row, runtime.offers[-1])
                    runtime.guests += (row,)

    def plan(self, others: list[Candidate], *, thorough: bool) -> list[list[Candidate]]:
        """Return each runtime that moves, followed by the images and types that move along."""
        self.support.fetch()  # no thread may be left when the analysers are forked
        for row in self._rows:
            if row not in self._named:
                self._offer_unnamed(row, others, thorough)
            if row.offers:
                row.target = row.offers[-1]
                row.doubt = f"No break was found, but reading cannot show that it works on {row.target}"
            else:
                self.notices += [f"{row.name} {warning}" for warning in row.warnings]
        moving = [row for row in self._rows if row.target]
        if thorough:  # a plan shows a row's own notices only in its details
            rows = [row for row in (*moving, *others) if row.target]
            self.notices += dict.fromkeys(
                f"{row.versions.lineage(row.name)} {one}" for row in rows for one in row.warnings
            )
        return [[row, *self._take_along(row, others, thorough)] for row in moving]

    def _look_up(self, project: Project) -> list[_Runtime]:
        registry, rows = plugins.ecosystem(project.ecosystem).registry(self.context, project), []
        for dependency in filter(self.selection.wants, project.dependencies):
            if self.selection.ignores(dependency):
                self._skip(dependency, "ignored")
            elif package := registry.package(dependency.name):
                rows.append(_Runtime(project, dependency, registry, package))
        return rows

    def _skip(self, dependency: Dependency, reason: str) -> None:
        self.skipped.append(Skipped.of(dependency, reason))

    def _is_named(self, row: _Runtime) -> bool:
        return self.selection.is_branch or self.selection.names(row.dependency)

    def _offer_named(self, row: _Runtime) -> None:
        row.open(self.support.lines(row))
        wanted = self.selection.version(row.dependency)
        if wanted and (release := row.release(wanted)):
            if release.version == row.current:
                self.current.append(row.dependency)
            else:
                self._offer(row)
        elif row.lines and wanted in (None, "latest"):
            self._offer(row)
        elif not any(map(self.selection.names, self._followers(row))):  # else the image is meant
            self._skip(row.dependency, reason := _how_to_name(row))
            self.problems += [Problem(f"{row.name}@{wanted}", reason)] if wanted else []

    def _offer_unnamed(self, row: _Runtime, others: list[Candidate], thorough: bool) -> None:
        """Offer a runtime. A plan does so only if it nears its end of life or holds upgrades back.

        A floor goes only to the first line that helps, as each one more shuts users out.
        """
        row.open(self.support.lines(row))
        if not row.lines:
            self._skip(row.dependency, f"its releases were not looked up; {_how_to_name(row)}")
            return
        self._offer(row)
        is_floor = bool(row.dependency.range)
        is_due = bool(row.warnings) or not (thorough or is_floor)
        helping = [one for one in row.offers if is_due or self._unlocks(row, one, others)]
        if helping and not is_due:
            row.warnings.append(f"{row.current} holds upgrades back, so a newer line is offered.")
        if helping:
            row.offers = row.offers[: row.offers.index(helping[0 if is_floor else -1]) + 1]
        elif row.offers:
            request = f"--only {row.name}@{row.offers[0 if is_floor else -1]}"
            self._skip(row.dependency, f"{row.current} is supported and holds nothing back; see {request}")
            row.offers = []

    def _followers(self, runtime: _Runtime) -> list[Dependency]:
        declared = (one for project in self.selection.projects for one in project.dependencies)
        return [one for one in declared if _follows(one, runtime)]

    def _take_along(self, runtime: _Runtime, others: list[Candidate], thorough: bool) -> list[Candidate]:
        """Return the images and types that reach the runtime's new line, and give it its findings."""
        if not thorough and runtime not in self._named:
            return []
        rows = [one for one in others if _follows(one.dependency, runtime)]
        behind = [one for one in rows if runtime.leaves_behind(one.current)]
        moving = [one for one in behind if self._follow(one, runtime)]
        moving += [one for one in runtime.guests if one.target]
        if thorough:
            from depbump.lookup.runtime_effects import RuntimeEffects

            settled = {_place(one.dependency) for one in rows if one in moving or one not in behind}
            left = (one for one in self._followers(runtime) if _place(one) not in settled)
            stuck = [one for one in left if runtime.leaves_behind(one.current or one.range)]
            effects = RuntimeEffects(self.context, runtime, self.selection.inventory.projects, moving)
            effects.add(stuck, partial(self._limits, runtime))
        return moving

    def _follow(self, row: Candidate, runtime: _Runtime) -> bool:
        """Take an image or the types to the runtime's new line. Return false if it stays behind that."""
        line, planned = runtime.offers[-1], row.offers
        if self.selection.is_branch:
            return not runtime.leaves_behind(row.target or row.current)
        offers.allow(row, self.context.settings)
        fitting = [one for one in row.offers if runtime.line_of(one) == runtime.line_of(line)][-1:]
        row.offers = fitting or planned
        if fitting:
            row.target, row.blocked, row.blockers = fitting[0], False, []
        if fitting and row.ecosystem.runtime:
            _assume(row, line)
        elif fitting:
            row.doubt = (
                "The tests run outside this image. A check that builds it, such as `docker build .`, would"
                f" settle it. Or let CI try `depbump apply --only {runtime.name}@{line}`"
            )
        return bool(fitting)

    def _unlocks(self, runtime: _Runtime, line: str, others: list[Candidate]) -> bool:
        """Return whether a line lets in an upgrade that the runtime blocks."""
        language = plugins.language(runtime.name)
        blocked = ((row, one) for row in others for one in row.blockers if one.by == language.runtime)
        releases = (row.release(one.version) for row, one in blocked if self._limits(runtime, row.runtime))
        return any(one and language.interpreter.is_in(one.runtime or "", line) for one in releases)

    def _limits(self, runtime: _Runtime, declared: str | None) -> bool:
        """Return whether this dependency decides a project's range. That of a library is its floor's."""
        plain, is_in = (
            runtime.versions.lineage(runtime.name),
            plugins.language(runtime.name).interpreter.is_in,
        )
        for project in filter(is_runtime, self.selection.inventory.projects):
            for one in project.dependencies:
                is_floor = one.name != plain == runtime.versions.lineage(one.name)
                if is_floor and declared and is_in(declared, one.current or ""):
                    return one.name == runtime.name
        return plain == runtime.name


def is_runtime(project: Project) -> bool:
    return plugins.ecosystem(project.ecosystem).is_interpreter


def _assume(row: Candidate, line: str) -> None:
    """Have a package judged as if its project ran on a line."""
    row.project = replace(row.project, runtime=row.ecosystem.interpreter.range_of(line))
    row.dependency = replace(row.dependency, runtime=None)


def _place(dependency: Dependency) -> tuple[str, int, str]:
    return dependency.manifest, dependency.line, dependency.name


def _is_ending(line: Line) -> bool:
    return line.days_left <= NOTICE


def _how_to_name(row: Candidate) -> str:
    later = [one.version for one in row.package.releases if row.order(one.version) > row.order(row.current)]
    example = later[-3:][0] if later else row.current
    return f"name a release line to move to, as in --only {row.name}@{example}"


def _follows(dependency: Dependency, runtime: Candidate) -> bool:
    """Return whether a dependency's versions are those of a runtime: its official image, or its types."""
    if dependency.ecosystem == "docker":
        return dependency.name.removeprefix("docker.io/").removeprefix("library/") == runtime.name
    return dependency.name == f"@types/{runtime.name}"
