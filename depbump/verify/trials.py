"""Tries groups of upgrades. Only a check that objects to them is also run with no upgrade."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from depbump.api import plugins
from depbump.api.checking import CheckReport, Diagnostic
from depbump.apply.choice import Group
from depbump.apply.copy import Copy, Failed
from depbump.apply.moving import Mover, UnfitTool
from depbump.apply.output import readable
from depbump.records.errors import DepbumpError, Unreachable
from depbump.records.plan import Upgrade
from depbump.records.wording import join_names
from depbump.system import programs
from depbump.system.console import say
from depbump.system.files import Files
from depbump.verify.baseline import CheckResult, are_steady
from depbump.verify.detection import Environment, ProjectCheck
from depbump.verify.excerpts import excerpt
from depbump.verify.lines import TriedCode
from depbump.verify.workspace import Workspace

Results = dict[ProjectCheck, CheckResult]


class Failure(Failed):
    """What went wrong in a trial, and had not with no upgrade."""

    def __init__(self, command: str, output: str, code: TriedCode) -> None:
        super().__init__(command, output)
        self.code = code
        self.check: ProjectCheck | None = None
        """None if locking or installing failed."""
        self.diagnostics: list[Diagnostic] = []
        self.report = CheckReport()
        self.is_refusal = False
        """depbump would not carry the groups out, which says nothing of whether they work."""

    @property
    def folder(self) -> str:
        """Where the paths that were printed start."""
        return self.check.command.folder if self.check else ""


class Trial(Struct):
    """A run of checks in which nothing new failed."""

    code: TriedCode
    results: Results


class CheckRunner(Workspace):
    """Compares what the checks do with some groups against what they do with none."""

    def __init__(self, copy: Copy, mover: Mover, groups: Sequence[Group], start: Files | None = None) -> None:
        super().__init__(copy, mover, groups, start)
        self.last_pass: Trial | None = None
        self.left_out: dict[ProjectCheck, str] = {}
        """The project's checks that fail with no upgrade, with the gist of their output."""
        self._installed_plain: set[Environment] = set()
        self._counts: dict[ProjectCheck, int] = {}
        """How many tests pass with no upgrade, in the checks that needed no baseline."""

    def doubts(self, upgrade: Upgrade, version: str, trial: Trial, *, is_tool: bool) -> Iterator[str]:
        """Yield why the passing checks do not clear a runtime, a test runner or its plug-in."""
        places, results = self._serving(upgrade), trial.results.items()
        if plugins.ecosystem(upgrade.ecosystem).is_interpreter:
            ran = (check.places for check, result in results if upgrade.name in result.report.started)
            if untried := sorted(one.projects[0].name for one in places.difference(*ran)):
                yield f"No tests of {join_names(untried)} ran on {version}."
            return
        for check, result in results if is_tool else ():
            is_test = check.command.role in ("tests", "configured") and not places.isdisjoint(check.places)
            if is_test and upgrade.name in result.report.started | result.report.loaded:
                yield from filter(None, [self.lost_tests(check, trial)])

    def lost_tests(self, check: ProjectCheck, trial: Trial) -> str:
        """Return a sentence if fewer tests passed in a trial than do with no upgrade, or else ""."""
        report, known = trial.results[check].report, check.baseline
        if not known.is_known and check not in self._counts:
            self._counts[check] = 0
            with contextlib.suppress(Failed):  # the upgrade may be what makes the project work
                self.set_up([], check.places)
                runs = [self.run(one, is_observed=False) for one in self._with_builds([check])]
                self._counts[check] = runs[-1].report.tests_passed
        now, before = report.tests_passed, self._counts.get(check, known.tests_passed)
        is_fewer = now + len(report.failures) + len(known.flaky) < before
        return f"With `{check.title}`, only {now} of {before} tests still run." if is_fewer else ""

    def attempt(self, groups: Sequence[Group], checks: list[ProjectCheck] | None = None) -> Failure | None:
        """Return the first thing that fails with these groups, from locking to the last check.

        Raises `Unreachable` where the network, and not an upgrade, may be at fault.
        """
        changed = {place for group in groups for place in self.places(group)}
        if checks is None:
            checks = [one for one in self.checks if not changed.isdisjoint(one.places)]
        results, unconfirmed = Results(), Results()
        due, code = checks, None
        while due or not code:
            groups = [group for group in groups if self.places(group).isdisjoint(self.broken)]
            due = self._with_builds(due)
            places = [place for check in due for place in check.places] or changed - self.broken.keys()
            failure, code = self._prepare(groups, places), self.code
            if not failure:
                failure = self._run_all(due, results, unconfirmed) or self._compare(results, unconfirmed)
            elif not failure.is_refusal and self._finds_broken(places):
                failure = None
            if failure:
                return failure
            due = [one for one in checks if one in self.checks and one not in results]
        self.last_pass = Trial(code, {one: results[one] for one in results if one in self.checks})
        return None

    def _with_builds(self, checks: list[ProjectCheck]) -> list[ProjectCheck]:
        """Return the checks in their order, with the builds whose output they may need."""
        found: list[ProjectCheck] = []
        for check in reversed(self.checks):
            is_needed = check.command.role == "build" and any(
                {*check.places} & {*one.places} for one in found
            )
            found += [check] if is_needed or check in checks else []
        return found[::-1]

    def _prepare(self, groups: Sequence[Group], places: Iterable[Environment]) -> Failure | None:
        try:
            self.set_up(groups, places)
        except Failed as failure:
            self.rule_out_outage(failure, groups)
            return Failure(failure.command, failure.output, self.code)
        except (Unreachable, UnfitTool, programs.Missing):
            raise
        except DepbumpError as error:
            refusal = Failure("depbump apply", readable(str(error)), self.code)
            refusal.is_refusal = True
            return refusal
        return None

    def _run_all(self, checks: list[ProjectCheck], results: Results, unconfirmed: Results) -> Failure | None:
        """Add each check's run to `results`, up to a failure that is known to be new."""
        for check in checks:
            if self._is_needless(check, results):
                continue
            if not check.baseline.is_known:
                results[check] = self.run(check)
                continue
            result, new = self._run_and_confirm(check, unconfirmed.pop(check, None))
            if new:
                return self._failure(check, result, new, self.code)
            results[check] = result
        return None

    def _is_needless(self, check: ProjectCheck, results: Results) -> bool:
        """Drop the check if another has started its tool in a run that counts, and return whether so."""
        if is_needless := any(
            check.command.unless_started in result.report.started and other is not check
            for other, result in results.items()
            if other.command.folder == check.command.folder and other in self.checks
            if result.has_passed or other.baseline.is_known
        ):
            self.checks.remove(check)
        return is_needless

    def _run_and_confirm(
        self, check: ProjectCheck, earlier: CheckResult | None
    ) -> tuple[CheckResult, list[Diagnostic]]:
        """Return a run and its new failures. One that may come and go must have come twice."""
        baseline, result = check.baseline, earlier or self.run(check)
        new = baseline.new_failures(result)
        if not earlier and (are_steady(new) or any(one.key in baseline.confirmed for one in new)):
            return result, new
        result = self.run(check)
        baseline.learn_flaky(new, again := baseline.new_failures(result))
        repeated = [one for one in again if one.key in baseline.confirmed]
        return result, repeated or again

    def _compare(self, results: Results, unconfirmed: Results) -> Failure | None:
        """Learn the baselines that these runs call for. A run that must be repeated leaves `results`."""
        code = self.code
        asking = [one for one in results if not one.baseline.is_known and self._has_news(one, results[one])]
        if asking:
            self.learn(asking, results)
        for check in (one for one in asking if one in self.checks and not results[one].has_passed):
            result = results[check]
            new = check.baseline.new_failures(result)
            if not result.report.failures or not are_steady([*result.report.failures, *new]):
                del results[check]  # it is run without the tests that fail anyway, or to see a failure twice
                unconfirmed |= {check: result} if new and check.baseline.is_stable else {}
            elif new:
                return self._failure(check, result, new, code)
        return None

    def _has_news(self, check: ProjectCheck, result: CheckResult) -> bool:
        """Return whether the run failed, or remarked on a line of the repo."""
        frames = (one.frames for one in (*result.report.warnings, *result.report.doubts))
        return not result.has_passed or any(self.code.own_sites(one, check.command.folder) for one in frames)

    def _failure(
        self, check: ProjectCheck, result: CheckResult, new: list[Diagnostic], code: TriedCode
    ) -> Failure:
        found = Failure(check.title, self.tidy(result.output), code)
        found.check, found.report = check, result.report
        for one in new:  # an error in a package's own file gets no line of the repo, so it names that file
            is_foreign = are_steady([one]) and not code.own_sites(one.frames, found.folder)
            message = f"{one.frames[0].path}: {one.message}" if is_foreign else one.message
            found.diagnostics.append(replace(one, message=message))
        return found

    def learn(self, checks: list[ProjectCheck], trial: Mapping[ProjectCheck, CheckResult] = {}) -> None:
        """Learn what fails with no upgrade, and drop the checks that cannot be compared.

        Where the `trial` has a failure that could have another cause, that is looked into at once.
        """
        say(f"Trying {join_names(f'`{one.title}`' for one in checks)} with no upgrade")
        checks, results = self._with_builds(checks), Results()
        self._install_plain(place for check in checks for place in check.places)
        for check in checks:
            if check not in self.checks or self._is_needless(check, results):
                continue
            is_known, results[check] = check.baseline.is_known, self._first_run(check)
            if not is_known and not check.baseline.learn(results[check]):
                self._leave_out(check, results[check])
            elif check in trial and not are_steady(check.baseline.new_failures(trial[check])):
                self._recheck(check)

    def _finds_broken(self, places: Iterable[Environment]) -> bool:
        """Return whether one of the environments turns out not to install even with no upgrade."""
        if unknown := [place for place in places if place not in self._installed_plain]:
            self._install_plain(unknown)
        return not self.broken.keys().isdisjoint(unknown)

    def _install_plain(self, places: Iterable[Environment]) -> None:
        """Install with no upgrade. A failure costs only the upgrades there, unless no other is left."""
        self.set_up([], [])
        for place in dict.fromkeys(places):
            self._installed_plain.add(place)
            try:
                self.install(place)
            except Failed as failure:
                self.rule_out_outage(failure, [])
                self.broken[place] = str(failure)
        if self.broken and self.broken.keys() >= set(self.needed):
            cause = self.broken[self.needed[0]]
            raise DepbumpError(f"{cause}\nThe project cannot be installed as it stands. Fix that first.")
        for check in self.checks:
            check.places = [place for place in check.places if place not in self.broken]
        self.checks = [check for check in self.checks if check.places]

    def _first_run(self, check: ProjectCheck) -> CheckResult:
        """Run a check. A configured one that cannot run may need the repo's other languages, so add those."""
        result = self.run(check, is_observed=False)
        if result.has_passed or result.report.failures or check.command.role != "configured":
            return result
        concerned = list(check.places)
        for place in self.environments:
            if all(place.projects[0].ecosystem != one.projects[0].ecosystem for one in check.places):
                try:
                    self.install(place)
                except (Failed, programs.Missing):
                    continue
                check.places.append(place)
        return result if check.places == concerned else self.run(check, is_observed=False)

    def is_new(self, failure: Failure) -> bool:
        """Return whether the failure stays new after one more run with no upgrade, made once a check.

        A service may have gone down since the first, or a test may not bear being recorded.
        """
        check = failure.check
        if check is None or check.baseline.is_rechecked or are_steady(failure.diagnostics):
            return True
        try:
            self.set_up([], check.places)
        except Failed as error:
            raise Unreachable(
                f"{error}\nThe project no longer installs even with no upgrade. Try again."
            ) from None
        for build in self._with_builds([check])[:-1]:
            self.run(build, is_observed=False)
        self._recheck(check)
        return check.baseline.is_stable

    def _recheck(self, check: ProjectCheck) -> None:
        """Run a check again with no upgrade, now as a trial runs it, and learn what else fails."""
        known = check.baseline
        known.is_rechecked = True
        if not (recorded := known.new_failures(self.run(check))):
            return
        known.is_stable, plain = False, self.run(check, is_observed=False)
        if not known.new_failures(plain):
            known.fragile = [one.test for one in recorded if one.test]
            known.bears_recording = len(known.fragile) == len(recorded)
        elif not known.learn(plain):
            self._leave_out(check, plain)

    def _leave_out(self, check: ProjectCheck, result: CheckResult) -> None:
        """Drop a check that fails with no upgrade in a way that later runs cannot be compared with."""
        self.checks.remove(check)
        if not check.command.is_added:
            self.left_out[check] = excerpt(result.report.failures, result.output, self.tidy)
