"""Tries groups of upgrades, stores what the checks showed, and plans again with that."""

import contextlib
import posixpath
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from pathlib import Path
from textwrap import indent

from msgspec import Struct
from msgspec.structs import replace

from depbump.api.context import Context
from depbump.apply import fixes
from depbump.apply.choice import Group, at_safe_target
from depbump.apply.codemods import runnable
from depbump.apply.copy import Copy, throwaway
from depbump.apply.moving import Mover
from depbump.plan import store
from depbump.plan.check_results import StoredRuns
from depbump.plan.pipeline import plan_again
from depbump.project.discovery import discover
from depbump.project.selection import Selection
from depbump.records.errors import Unreachable, Unreadable
from depbump.records.findings import Edit, Site
from depbump.records.plan import Plan, Upgrade
from depbump.records.project import Problem
from depbump.records.research import Entry
from depbump.records.run import RunEvidence
from depbump.system.console import say
from depbump.system.repo import Repo
from depbump.verify import summary
from depbump.verify.evidence import Subject, names_of, share_remarks
from depbump.verify.lines import follow
from depbump.verify.retrying import Retrier, misformatted
from depbump.verify.search import culprits
from depbump.verify.starting import announce, shortcomings
from depbump.verify.suggestions import guesses
from depbump.verify.trials import CheckRunner, Failure


class Verification(Struct, kw_only=True):
    """What came of trying some groups."""

    plan: Plan
    """The repo as it stands, judged with the runs."""
    edited: dict[str, Upgrade] = {}
    """By id, the members of the groups that have edits, judged with those made."""
    proven: list[Group] = []
    """The groups that passed together and end as safe."""
    failed: list[Group] = []
    untested: str = ""
    """Why none of the project's own checks could run, if so."""
    remarks: list[str] = []
    """What limits the results."""
    results: list[str] = []
    """What came of each group."""
    news: list[str] = []
    """Of that, only the failures and the new warnings."""
    problems: list[Problem] = []

    @property
    def lines(self) -> list[str]:
        return self.remarks + self.results


def verify_groups(
    context: Context,
    repo: Repo,
    plan: Plan,
    groups: list[Group],
    *,
    undo: Mapping[str, bytes | None] = {},
    fall_back: bool = False,
    may_edit: bool = False,
    selection: Selection | None = None,
    spare: Copy | None = None,
) -> Verification:
    """Try the groups with their edits, store each result as it comes, and save the plan that follows.

    `undo` holds what files were before the upgrades, by their paths from the top of the repository. With
    `fall_back`, a group that does not end as safe goes as far as its safe target. With `may_edit`, one that
    fails is tried again with what the failure suggests. `selection` is a review's. A `spare` copy holds the
    edited code, and saves assessing that again if the caller has done so there.
    """
    context = Context(replace(context.settings, out=str(store.folder(context, repo))), context.config)
    with contextlib.ExitStack() as stack:

        def new_copy() -> Copy:
            copy = stack.enter_context(throwaway(repo))
            copy.rewind(dict(undo))
            return copy

        start = new_copy().repo if undo else repo
        mover = Mover(context, discover(start, context.settings.exclude, runtimes=True).projects)
        runner = CheckRunner(new_copy(), mover, groups, start)
        if spare:
            stack.callback(spare.reset)
        for_edits = (lambda: spare) if spare else new_copy
        verifier = _Verifier(context, repo if selection else start, plan, runner, for_edits, selection)
        return verifier.run(groups, fall_back, may_edit)


class _Verifier:
    """Holds what one call of `verify_groups` has learned so far."""

    def __init__(
        self,
        context: Context,
        repo: Repo,
        plan: Plan,
        runner: CheckRunner,
        new_copy: Callable[[], Copy],
        selection: Selection | None,
    ) -> None:
        self.context, self.repo, self.runner, self.new_copy = context, repo, runner, new_copy
        self.selection, self.result = selection, Verification(plan=plan)
        self.runs: dict[tuple[str, str], RunEvidence] = {}
        self.plain: dict[str, Subject] = {}
        self.with_edits: dict[str, Subject] = {}
        self.mending: list[Group] = []
        self.tried: list[Group] = []
        self.parted: set[str] = set()
        """The plan's groups of which some member passed, and then went back."""
        self.had_own = False
        """Whether the project has checks of its own. If none of those works, the added ones clear nothing."""
        self.retrier = Retrier(runner, repo)

    @cached_property
    def edited(self) -> Copy:
        """A copy that has the groups' edits, and the versions as they were."""
        return self.new_copy()

    def run(self, groups: list[Group], fall_back: bool, may_edit: bool) -> Verification:
        result, runner = self.result, self.runner
        self.tried += groups
        result.remarks += filter(None, map(runner.lacks, groups))
        groups = [group for group in groups if not runner.lacks(group)]
        if result.remarks and not groups:
            result.untested = " ".join(result.remarks)
            return result
        runner.require_tools(groups)
        self._study(groups)
        self.had_own = any(map(runner.is_tested, groups))
        if runner.checks:
            announce(runner)
        checked = [group for group in groups if runner.checks_of(group)]
        try:
            passed = self._try(checked, fall_back, may_edit)
            proven = self._proven(passed, fall_back)
            while self._needs_another_run(passed, proven):
                say("Some passed beside upgrades that stay in doubt, so they are tried without those.")
                self.tried += [group for group in proven if group not in self.tried]
                passed = self._try(proven, fall_back, may_edit=False)
                proven = self._proven(passed, fall_back)
            result.proven = proven
        except Unreachable as error:  # what the trials had shown until then stands
            result.problems.append(Problem("The trials were cut short", str(error), error.status))
        mended = {group.title for group in result.proven}
        result.failed = [group for group in result.failed if group.title not in mended]
        if not any(map(runner.is_tested, groups)):
            result.untested = summary.NONE_PASSES if self.had_own else summary.NONE_FOUND
        result.remarks += shortcomings(runner, runner.checks, runner.needed)
        result.remarks += [
            f"`{check.title}` said:\n{indent(said, '    ')}" for check, said in runner.left_out.items()
        ]
        upgrades = {one.id: one for one in result.plan.upgrades} | result.edited
        result.results += summary.lines(self.tried, self.runs, upgrades, result.plan.applied, result.untested)
        result.news += summary.news(self.tried, self.runs)
        return result

    def _study(self, groups: list[Group]) -> None:
        """Read each upgrade's uses, in the repo and in the edited code, and have them watched."""
        output = store.Store(self.context, self.repo)
        upgrades = [upgrade for group in groups for upgrade in group.upgrades]
        if not all(one.evidence and output.read(one.evidence) for one in upgrades):
            self._plan_again()  # the plan is older than its files of evidence, or came without them
            fresh = {one.id: one for one in self.result.plan.upgrades}
            upgrades = [fresh.get(one.id, one) for one in upgrades]
        self.plain = {one.id: Subject(one, output.read_evidence(one), self.repo) for one in upgrades}
        self.mending = [group for group in groups if group.fixes]
        self._study_edits()

    def _study_edits(self) -> None:
        output = store.Store(self.context, self.repo)
        if self.mending:
            self.edited.reset()
            self.edited.edit(edit for group in self.mending for edit in group.fixes)
            code, assessed = self.edited.repo, self._assess_edited()
            scratch = store.Store(self._writing_to(self.edited.scratch / "plan"), code)
            for group in self.mending:
                lines = follow([Site(edit.path, edit.line) for edit in group.fixes], self.repo, code).values()
                for one in (assessed[one.id] for one in group.upgrades if one.id in assessed):
                    self.with_edits[one.id] = Subject(one, scratch.read_evidence(one), code, lines)
        self.runner.watched.clear()
        for subject in *self.plain.values(), *self.with_edits.values():
            subject.notes = partial(_notes, output, self.plain[subject.upgrade.id].upgrade)
            self.runner.watched.append((subject.code, subject.watched))
            self.runner.names.update(*map(names_of, subject.analysis.uses))

    def _try(self, groups: list[Group], fall_back: bool, may_edit: bool) -> list[Group]:
        """Return the groups that pass together. Even if it is interrupted, the plan gets what was found."""
        passed, known = list(groups), dict(self.runs)
        try:
            for group, failure in culprits(self.runner, passed, self._suspects):
                position = passed.index(group)
                if failure.is_refusal:
                    self.result.problems.append(Problem(f"{group.title} was not tried", failure.output))
                else:
                    self.result.failed.append(group)
                    self._keep(list(self._failures(group, failure)))
                if may_edit and (mended := self._mended(group, failure)):
                    passed[position] = self.tried[self.tried.index(group)] = mended
                    continue
                lower = self._safe_targets([group]) if fall_back else []
                passed[position : position + 1] = lower
                self.tried += lower
            is_telling = not self.had_own or any(map(self.runner.is_tested, groups))
            passed = [group for group in passed if is_telling and self.runner.checks_of(group)]
            self._keep(list(self._passes(passed)))
        finally:
            if self.runs != known:
                self._plan_again()
                self.result.edited = self._assess_edited()
        return passed

    def _mended(self, group: Group, failure: Failure) -> Group | None:
        """Return the group with the edits that its failure calls for, or None if it calls for none."""
        others = [one for one in self.mending if one.upgrades != group.upgrades]
        if mended := self.retrier.mended(group, failure, others, lambda: self.edited):
            self.mending = [*others, mended]
            self._study_edits()
        return mended

    def _subject(self, group: Group, upgrade: Upgrade) -> Subject:
        return (self.with_edits.get(upgrade.id) if group.fixes else None) or self.plain[upgrade.id]

    def _suspects(self, failure: Failure, groups: list[Group]) -> list[Group]:
        def rank(group: Group) -> tuple[bool, int]:
            """First comes what has lost its partner, as all else has passed before."""
            is_parted = any(
                version == one.target and self.plain[one.id].upgrade.group in self.parted
                for one, version in group.members
            )
            return is_parted, max(self._subject(group, one).suspicion(failure) for one in group.upgrades)

        ranks = sorted(zip(map(rank, groups), groups, strict=True), key=lambda pair: pair[0], reverse=True)
        return [group for ranking, group in ranks if any(ranking)]

    def _failures(self, group: Group, failure: Failure) -> Iterator[tuple[Subject, RunEvidence]]:
        # Edits that are not proven may themselves be the fault, which says nothing of the code as it is.
        is_in_doubt = (
            group.likely or (group.fixes and runnable(group.upgrades)) or misformatted(group, failure)
        )
        for upgrade, version in group.members:
            partners = [one.name for one in group.upgrades if one.name != upgrade.name]
            subjects = [] if is_in_doubt else [self.plain[upgrade.id]]
            for subject in dict.fromkeys([*subjects, self._subject(group, upgrade)]):
                yield subject, subject.failed(version, partners, failure, self.runner.tidy)

    def _passes(self, groups: list[Group]) -> Iterator[tuple[Subject, RunEvidence]]:
        runner, trial = self.runner, self.runner.last_pass
        if not trial:
            return
        checks = {
            self._subject(group, one): runner.checks_of(group) for group in groups for one in group.upgrades
        }
        remarks = share_remarks(trial, checks)
        for group in groups:
            places = sorted(runner.places(group), key=runner.needed.index)
            caveats = shortcomings(runner, runner.checks_of(group), places)
            for upgrade, version in group.members:
                subject = self._subject(group, upgrade)
                check = subject.passed(version, trial, checks[subject], places[0].checker.erases_types)
                is_tool = bool(subject.tool_sites) and subject.upgrade.verdict != "safe"
                if doubts := list(runner.doubts(upgrade, version, trial, is_tool=is_tool)):
                    check.tool_ran = False
                    check.caveats += doubts
                check.caveats = list(dict.fromkeys(caveats + check.caveats))
                yield subject, RunEvidence(check, subject.remarks(remarks[subject], trial.code, runner.tidy))

    def _keep(self, found: list[tuple[Subject, RunEvidence]]) -> None:
        """Store each run against the code that it is a run of."""
        for code in dict.fromkeys(subject.code for subject, _ in found):
            stored = StoredRuns(self.context, code)
            for subject, run in found:
                if subject.code is code:
                    stored.add(subject.upgrade.id, run, [*subject.uses, *subject.tool_sites, *subject.edited])
                    self.runs[subject.upgrade.id, run.check.version] = run
            stored.save()

    def _plan_again(self) -> None:
        earlier = self.result.plan
        plan = plan_again(self.context, self.repo, earlier, self.selection)
        if (
            earlier.applied
        ):  # it was made from the files as they were before, and must go on following the repo
            for name in "applied", "left_out", "edits_made", "side_effects", "fingerprint", "inputs":
                setattr(plan, name, getattr(earlier, name))
            store.save(self.context, self.repo, plan)
        self.result.plan = plan

    def _assess_edited(self) -> dict[str, Upgrade]:
        if not self.mending:
            return {}
        needs = {id for group in self.mending for id in group.needs}
        needed = at_safe_target([one for one in self.result.plan.upgrades if one.id in needs])
        assessed = fixes.assess(self.context, self.edited, [*self.mending, needed])
        return {
            one.id: assessed[one.id] for group in self.mending for one in group.upgrades if one.id in assessed
        }

    def _writing_to(self, folder: Path) -> Context:
        return Context(replace(self.context.settings, out=str(folder)), self.context.config)

    def _proven(self, passed: list[Group], fall_back: bool) -> list[Group]:
        """Return the groups that end as safe. One that passed and stays in doubt may take its safe target."""
        found = [
            one
            for group in passed
            for one in ([group] if self._is_safe(group) else self._safe_targets([group]) if fall_back else [])
        ]
        while True:
            there = {one.id for group in found for one in group.upgrades} | self.result.plan.applied.keys()
            if all(there.issuperset(group.needs) for group in found):
                return found
            found = [group for group in found if there.issuperset(group.needs)]

    def _needs_another_run(self, passed: list[Group], proven: list[Group]) -> bool:
        """Return whether one that is taken as `tested` ran with a partner or a user that now goes back."""
        taken = {(one.id, version) for group in proven for one, version in group.members}
        left = [one for group in passed for one, version in group.members if (one.id, version) not in taken]
        self.parted, names = {one.group for one in left}, {one.name for one in left}
        planned = {one.id: one for one in self.result.plan.upgrades} | self.result.edited
        return any(
            one.group in self.parted or not names.isdisjoint(self.plain[one.id].evidence.dependents)
            for group in passed
            for one, version in group.members
            if (one.id, version) in taken and planned[one.id].safe_basis == "tested"
        )

    def _is_safe(self, group: Group) -> bool:
        planned = {one.id: one for one in self.result.plan.upgrades}
        judged = self.result.edited if group.fixes else planned
        if not all(
            one.id in judged and judged[one.id].safe_target == version for one, version in group.members
        ):
            return False
        if not group.fixes:
            return True
        # The edited code is judged without a model, which cannot show that a model's doubt is gone.
        has_doubt = any(one.by_model and one.counts for upgrade in group.upgrades for one in upgrade.findings)
        checks = [self.runs[one.id, version].check for one, version in group.members]
        ran = {site for check in checks for site in check.ran}
        seen = ran.union(*(check.type_checked for check in checks))
        subjects = [self._subject(group, one) for one in group.upgrades]
        now = follow((Site(edit.path, edit.line) for edit in group.likely), self.repo, subjects[0].code)
        # No line of a manifest or of a tool's config ever runs. What counts is that the package did.
        tools = [subject for subject, check in zip(subjects, checks, strict=True) if check.tool_ran]
        manifests = {posixpath.basename(one.manifest) for one in group.upgrades if seen or tools}
        configs = {site.path for one in tools for site in one.analysis.configures}
        configs -= {site.path for one in subjects for site in one.uses}
        guessed = guesses(group.likely)

        def is_confirmed(edit: Edit) -> bool:
            is_setting = edit.path in configs or posixpath.basename(edit.path) in manifests
            return is_setting or now.get(Site(edit.path, edit.line)) in (ran if edit in guessed else seen)

        return not has_doubt and all(map(is_confirmed, group.likely))

    def _safe_targets(self, groups: list[Group]) -> list[Group]:
        planned = {one.id: one for one in self.result.plan.upgrades}
        lower = [
            at_safe_target([planned[one.id] for one in group.upgrades if one.id in planned])
            for group in groups
        ]
        return [
            one for one, group in zip(lower, groups, strict=True) if one.members and one.title != group.title
        ]


def _notes(output: store.Store, upgrade: Upgrade) -> list[Entry]:
    try:
        return [
            entry for release in output.read_research(upgrade.research).releases for entry in release.entries
        ]
    except Unreadable:
        return []
