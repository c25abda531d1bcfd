"""Installs the projects in a copy with any set of groups carried out, and runs single checks there."""

import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import fields, replace

from depbump.api import plugins
from depbump.api.checking import Checker, CheckReport, Recording
from depbump.api.context import Context
from depbump.api.editing import Command, Move
from depbump.apply.choice import Group
from depbump.apply.copy import Copy, Failed
from depbump.apply.moving import Mover, require_tools
from depbump.apply.output import label, readable, tells_of_outage, uncoloured
from depbump.records.errors import Unreachable
from depbump.records.findings import Site
from depbump.records.plan import Upgrade
from depbump.system import programs
from depbump.system.files import Files
from depbump.system.repo import Repo
from depbump.system.workers import parallel
from depbump.verify import isolation
from depbump.verify.baseline import CheckResult
from depbump.verify.detection import Environment, ProjectCheck, environments, select_checks
from depbump.verify.lines import TriedCode, follow

MOST_READ = 8 << 20
"""Bytes at the end of each of a check's two streams that are searched for failures."""


class Workspace:
    """Installs and checks the projects that the groups concern. `start` is what the copy began as."""

    def __init__(self, copy: Copy, mover: Mover, groups: Sequence[Group], start: Files | None = None) -> None:
        self.copy, self.mover, self.settings = copy, mover, mover.settings
        self._start = start or Repo(copy.source / copy.root.relative_to(copy.top))
        self._groups = groups
        """A trial of some of them may carry others along, as they have locked only all together."""
        self._cleaner = isolation.Cleaner(copy)
        self.code = TriedCode(self._start, copy.root, {})
        """The repo's files as the copy has them now."""
        self._lines: dict[str, list[int]] = {}
        self.environments = environments(self._start, mover.homes.values(), copy.scratch)
        self._homes: dict[tuple[str, str], set[Environment]] = defaultdict(set)
        for place in self.environments:
            for one in place.projects:
                self._homes[one.ecosystem, one.manifest].add(place)
        needed = {place for group in groups for place in self.places(group)}
        self.needed = [place for place in self.environments if place in needed]
        self.checks = select_checks(self.needed, self.settings.checks)
        self.names: set[str] = set()
        """What the watched lines use."""
        self.watched: list[tuple[Files, set[Site]]] = []
        """The lines to record, with the version of the code that they are lines of."""
        self.broken: dict[Environment, str] = {}
        """The environments that cannot be installed with no upgrade, with the cause."""
        self._learn_secrets()

    def places(self, group: Group) -> set[Environment]:
        """Return the environments that the group changes."""
        runtimes = (one for one in group.upgrades if plugins.ecosystem(one.ecosystem).is_interpreter)
        hosted = {plugins.language(one.name).name for one in runtimes}  # these are tried on the new runtime
        return {
            place for one in group.upgrades if one.ecosystem not in hosted for place in self._serving(one)
        }

    def _serving(self, upgrade: Upgrade) -> set[Environment]:
        return {place for place in self._homes[upgrade.ecosystem, upgrade.manifest] if place.serves(upgrade)}

    def lacks(self, group: Group) -> str:
        """Return a sentence if the group moves to a runtime that is not installed, or else ""."""
        for upgrade, line in group.members:
            if plugins.ecosystem(upgrade.ecosystem).is_interpreter:
                language = plugins.language(upgrade.name)
                if not language.interpreter.is_at_hand(line):
                    return f"No {language.runtime} {line} was found, so it was not tried. Install it first."
        return ""

    def checks_of(self, group: Group) -> list[ProjectCheck]:
        places = self.places(group)
        can_run = places.isdisjoint(self.broken)
        return [check for check in self.checks if can_run and not places.isdisjoint(check.places)]

    def is_tested(self, group: Group) -> bool:
        """Return whether one of the project's own checks runs where the group moves."""
        return any(not check.command.is_added for check in self.checks_of(group))

    def require_tools(self, groups: Sequence[Group]) -> None:
        """Raise `Missing` for a package manager that is needed and not installed."""
        installs = [command for place in self.needed for command in self._installs(place)]
        require_tools([*self.mover.relocks(self.copy.repo, groups), *installs], self.copy.repo)

    def set_up(self, groups: Sequence[Group], places: Iterable[Environment]) -> None:
        """Bring the copy to a fresh install with these groups carried out. Raises `Failed`."""
        self._cleaner.clean()
        self.code = TriedCode(self._start, self.copy.root, {})
        if groups:
            self.mover.carry_out(self.copy, groups, coming=self._groups)
        edited = [self.copy.top / name for name in self.copy.changed()]
        edited += {self.copy.root / edit.path for group in groups for edit in group.fixes}  # some are new
        inside = [path for path in edited if path.is_relative_to(self.copy.root) and path.is_file()]
        contents = {path.relative_to(self.copy.root).as_posix(): path.read_bytes() for path in inside}
        self.code = TriedCode(self._start, self.copy.root, contents)
        self._lines = {}
        for site in sorted(
            {one for code, sites in self.watched for one in follow(sites, code, self.code).values()}
        ):
            self._lines.setdefault(site.path, []).append(site.line)
        for place in dict.fromkeys(places):
            self.install(place)

    def install(self, place: Environment) -> None:
        """Install one environment from the copy's files as they are now. Raises `Failed`."""
        shutil.rmtree(place.scratch, ignore_errors=True)
        place.scratch.mkdir(exist_ok=True)
        variables = self._variables([place])
        for command in self._installs(place):
            has_passed, output = self._execute(command, variables)
            if not has_passed:
                raise Failed(label(command), self.tidy(output))
        for check in self.checks:
            for command in check.command.setup if place in check.places else []:
                self._execute(command, variables)  # if it fails, so does the check that needs it

    def run(self, check: ProjectCheck, *, is_observed: bool = True) -> CheckResult:
        """Run one check in the copy as it is now, and read what it did.

        If some tests do not bear being recorded, a plain run judges, and one without them tells what ran.
        """
        known = check.baseline
        is_observed &= known.bears_recording
        result = self._run(check, is_observed and not known.fragile, known.failing_tests)
        if is_observed and known.fragile and result.has_passed:
            recorded = self._run(check, True, [*known.failing_tests, *known.fragile])
            known.bears_recording = recorded.has_passed
            if recorded.has_passed:
                result.report = _combined([result.report, recorded.report])
        return result

    def _run(self, check: ProjectCheck, is_observed: bool, skipped: list[str]) -> CheckResult:
        variables, recordings = self._variables(check.places), []
        with tempfile.TemporaryDirectory(dir=self.copy.scratch, ignore_cleanup_errors=True) as folder:
            for place in check.places:
                recording = Recording(
                    project=check.project or place.projects[0],
                    role=check.command.role,
                    scratch=place.scratch,
                    folder=Path(folder),
                    root=self.copy.root,
                    moved=(self.copy.source, self.copy.top),
                    variables=variables,
                    is_observed=is_observed,
                    lines=self._lines if is_observed else {},
                    names=sorted(self.names),
                    skipped=skipped,
                    own_sites=partial(self.code.own_sites, folder=check.command.folder),
                )
                variables |= place.checker.prepare(recording)
                recordings.append((place.checker, recording))
            argv = list(check.command.argv)
            if check.command.role == "configured":
                argv[-1] = isolation.redirected(argv[-1], self.copy)
            has_passed, output = self._execute(replace(check.command, argv=argv), variables)
            reports = [checker.report(recording, output, has_passed) for checker, recording in recordings]
        report = _combined(reports)
        # A pipe or a script may drop the status of the tests that it runs.
        return CheckResult(has_passed and not any(one.test for one in report.failures), output, report)

    def tidy(self, text: str) -> str:
        """Return what a program printed without secrets, and with paths that start at the repo's root."""
        for folder in self.copy.root, self.copy.scratch:
            text = text.replace(f"{folder.as_uri()}/", "").replace(f"{folder}{os.sep}", "")
        return readable(text)

    def rule_out_outage(self, failure: Failed, groups: Sequence[Group]) -> None:
        """Raise `Unreachable` if a registry is down. Some tools report that as a missing version."""
        advice = "That is not the fault of an upgrade. Run this again when the network is back."
        if tells_of_outage(failure.output):
            raise Unreachable(f"{failure}\n{advice}")
        if self.settings.offline:
            return
        settings = replace(self.settings, cache_dir=tempfile.mkdtemp(dir=self.copy.scratch))
        context = Context(settings, self.mover.config)

        def ask(move: Move) -> None:
            home = self.mover.home(move.dependency)
            registry = plugins.ecosystem(home.ecosystem).registry(context, home)
            len(registry.archive(move.dependency.name, move.version).names)

        try:
            parallel(ask, [move for group in groups if self.places(group) for move in group.moves], limit=8)
        except Unreachable as error:
            raise Unreachable(f"`{failure.command}` failed, and {error}\n{advice}") from None

    def _learn_secrets(self) -> None:
        """Connect the registries, which tells the masking their tokens even if no plan was made here."""
        context = Context(self.settings, self.mover.config)
        for place in self.needed:
            plugins.ecosystem(place.projects[0].ecosystem).registry(context, place.projects[0])

    def _installs(self, place: Environment) -> Iterator[Command]:
        project = place.projects[0]
        checker = plugins.host(project).checker(self.copy.repo)
        yield from checker.install(project, place.scratch) if checker else []

    def _variables(self, places: list[Environment]) -> dict[str, str]:
        def checker(place: Environment) -> Checker:
            """A runtime's variables depend on the version that the copy names now."""
            host = plugins.host(place.projects[0])
            return (host.checker(self.copy.repo) if host.is_interpreter else None) or place.checker

        changes = [checker(place).environment(place.projects[0], place.scratch) for place in places]
        return isolation.variables(self.copy, changes)

    def _execute(self, command: Command, variables: dict[str, str]) -> tuple[bool, str]:
        """Return whether the command passed, and what it printed."""
        env = dict.fromkeys(os.environ) | variables | command.env
        try:
            done = programs.run(
                command.argv, self.copy.root / command.folder, env, self.settings.check_timeout
            )
        except programs.TimedOut as error:
            return False, f"{_text(error.output)}\nError: {error} See `check-timeout`."
        except programs.Missing as error:
            return False, str(error)
        return done.returncode == 0, f"{_text(done.stdout)}\n{_text(done.stderr)}"


def _text(output: bytes) -> str:
    return uncoloured(output[-MOST_READ:].decode(errors="replace")).replace("\r\n", "\n").replace("\r", "\n")


def _combined(reports: list[CheckReport]) -> CheckReport:
    """Return one report from those that several ecosystems made of the same run."""
    whole = reports[0]
    for report in reports[1:]:
        for field in fields(CheckReport):
            ours, theirs = getattr(whole, field.name), getattr(report, field.name)
            if isinstance(ours, set | dict):
                ours |= theirs
            elif isinstance(ours, list):
                ours += [one for one in theirs if one not in ours]
        whole.tests_passed = max(whole.tests_passed, report.tests_passed)
        whole.crash = whole.crash if whole.crash and whole.crash.frames else report.crash or whole.crash
    return whole
