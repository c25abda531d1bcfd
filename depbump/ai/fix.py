"""Has a model draft the edits that no evidence proves. A draft is kept only if the checks then pass."""

import re

from depbump.ai.case import notes_of, notes_text
from depbump.ai.fixer import Fixer, FixRequest
from depbump.ai.package_files import PackageMove
from depbump.ai.privacy import Tracked
from depbump.ai.runner import Runner
from depbump.api import plugins
from depbump.apply import fixes
from depbump.apply.choice import Group
from depbump.apply.copy import throwaway
from depbump.apply.edits import by_path, differences, edited
from depbump.apply.output import essence
from depbump.apply.session import ApplySession, PassedOver
from depbump.plan.store import Store
from depbump.records.errors import DepbumpError
from depbump.records.findings import Finding
from depbump.records.plan import Upgrade
from depbump.records.project import Problem
from depbump.records.wording import count, join_names
from depbump.system.console import say
from depbump.system.files import decode
from depbump.verify.starting import run_baseline, shortcomings
from depbump.verify.trials import CheckRunner, Failure
from depbump.verify.verifying import verify_groups

MOST_TRIES = 12
"""Each runs the project's checks, which may take long however cheap the model is."""
MOST_STALLS = 3
"""Tries in a row that leave the same failures."""


def draft(session: ApplySession, groups: list[Group], base: list[Group]) -> None:
    """Add a model's edits to the `fixes` of each group that still breaks. The groups build on `base`."""
    broken = [group for group in groups if _findings(session, group, "breaks")]
    worth = [group for group in broken if session.is_named or _could_be_safe(session, group)]
    mended = _drafted(session, worth, base)
    if not session.is_named:
        mended = _proven(session, mended, base) if mended else []
        for group in broken:
            if group not in mended:
                group.fixes = []


def draft_to_verify(session: ApplySession, groups: list[Group], base: list[Group]) -> None:
    """Do as `draft` does, for a caller that goes on to verify the groups and takes only what ends as safe."""
    broken = [group for group in groups if _findings(session, group, "breaks")]
    _drafted(session, [group for group in broken if _could_be_safe(session, group)], base)


def _drafted(session: ApplySession, groups: list[Group], base: list[Group]) -> list[Group]:
    """Return the groups that got a draft with which the checks pass."""
    if not groups:
        return []
    with throwaway(session.repo) as copy:  # of its own, as the drafts run in it
        checks = CheckRunner(copy, session.mover, base + groups)
        if any(map(checks.is_tested, groups)):
            checks.require_tools(base + groups)
            run_baseline(checks)
            for line in shortcomings(checks, checks.checks, checks.needed):
                say(line)
        return FixLoop(session, checks, base).mend(groups)


def _could_be_safe(session: ApplySession, group: Group) -> bool:
    """Return whether mending the group's breaks could make it safe. Another draft is not worth paying for."""
    breaking, doubted = (
        {site for one in _findings(session, group, effect) for site in one.sites}
        for effect in ("breaks", "review")
    )
    if others := doubted - breaking:
        reason = f"It gets no draft, as it also has {count(len(others), 'line')} to read."
        session.passed_over.append(PassedOver(group, reason, needs_naming=True))
    return not others


def _findings(session: ApplySession, group: Group, *effects: str) -> list[Finding]:
    """Return the findings after the proven edits, with those of a model or a run, which those do not show."""
    found = []
    for upgrade in group.upgrades:
        now = fixes.standing(session.reassessed.get(upgrade.id, upgrade), *effects)
        others = [
            one for one in fixes.standing(upgrade, *effects) if one.by_model or one.kind == "check-failed"
        ]
        found += now + [one for one in others if one not in now]
    return found


def _proven(session: ApplySession, mended: list[Group], base: list[Group]) -> list[Group]:
    """Verify the drafts as any edits are, and return the groups that end as safe with their drafts run."""
    done = verify_groups(session.context, session.repo, session.plan, base + mended)
    session.plan = done.plan
    session.faults += done.problems
    session.reassessed |= done.edited
    for group in mended:
        if group not in done.proven:
            judged = (done.edited[one.id] for one in group.upgrades if one.id in done.edited)
            why = next(
                (one.reason for one in judged if one.verdict != "safe"), "No check ran all of the draft."
            )
            session.passed_over.append(
                PassedOver(group, f"It is not safe even with its draft. {why}", needs_naming=True)
            )
    return [group for group in mended if group in done.proven]


class FixLoop:
    """Drafts and tries edits, until the checks pass, the drafts stall or the budget ends."""

    def __init__(self, session: ApplySession, checks: CheckRunner, base: list[Group]) -> None:
        self.session, self.checks, self.taken = session, checks, list(base)
        self.output = Store(session.context, session.repo)
        self.runner = Runner(session.context, self.output)

    def mend(self, groups: list[Group]) -> list[Group]:
        """Return the groups that now pass, each on top of those before it."""
        self.output.reopen()
        for number, group in enumerate(groups):
            proven, budget = group.fixes, self.runner.budget
            # A hard one must not take all that is left for those after it.
            if cause := self._mend(group, budget.spent + (1 - budget.spent) / (len(groups) - number)):
                group.fixes = proven
                say(f"{group.title}: no draft was kept, as {cause}.")
            else:
                self.taken.append(group)
                group.likely = sorted(set(group.fixes) - (set(proven) - set(group.likely)))
                files = join_names(by_path(group.likely), 10)
                say(f"{group.title}: the checks pass with a model's edits to {files}. Read them.")
        self.output.record(finished=True)
        self.runner.report_cost()
        plan = self.session.plan
        for spent in self.runner.spending.values():
            plan.spending = [*(one for one in plan.spending if one.stage != spent.stage), spent]
        if fault := self.runner.client.fault:
            self.session.faults.append(Problem("--ai", fault))
        return [group for group in groups if group in self.taken]

    def _mend(self, group: Group, ceiling: float) -> str:
        """Set the group's `fixes` to a draft that passes. Return why there is none, as a clause."""
        if not self.checks.is_tested(group):
            return "no passing check could confirm one (see --check)"
        repo, budget, request = self.session.repo, self.runner.budget, self._request(group)
        texts = {path: decode(edited(repo.read(path), edits)) for path, edits in by_path(group.fixes).items()}
        for number in range(1, MOST_TRIES + 1):
            say(f"{group.title}: drafting edits, try {number}")
            name, window = f"{group.upgrades[0].id}-{number}", self.session.context.settings.ai_window
            task = Fixer(name, request, Tracked(repo, texts), window)
            [result] = self.runner.run([task], share=(ceiling - budget.spent) / max(1 - budget.spent, 1e-9))
            if not result or not result.texts:
                return self.runner.failures.get(task, "the model offered no edit that is allowed")
            texts |= result.texts
            group.fixes = [edit for path in texts for edit in differences(path, repo.text(path), texts[path])]
            assessed = self._assess(group)
            request.findings = [
                one for upgrade in assessed.values() for one in fixes.standing(upgrade, "breaks")
            ]
            request.failure = self.checks.attempt([*self.taken, group]) or self._fewer_tests()
            if not request.failure and not request.findings:
                self.session.reassessed |= assessed
                return ""
            outcome = _outcome(request.failure, request.findings)
            request.earlier.append(f"After edits to {join_names(result.texts)}: {outcome}")
            if sum(one.endswith(outcome) for one in request.earlier[-MOST_STALLS:]) == MOST_STALLS:
                break
        left = f"`{request.failure.command}` still failed" if request.failure else "a line still broke"
        return f"after {len(request.earlier)} tries {left}"

    def _fewer_tests(self) -> Failure | None:
        """Return a failure if the last passing trial passed fewer tests than the repo did before."""
        trial = self.checks.last_pass
        for check in trial.results if trial else ():
            if trial and (lost := self.checks.lost_tests(check, trial)):
                return Failure(check.title, f"Error: {lost}", trial.code)
        return None

    def _request(self, group: Group) -> FixRequest:
        findings, moves, notes = _findings(self.session, group, "breaks", "review"), {}, []
        for upgrade, version in group.members:
            home = self.session.mover.home(upgrade)
            registry = plugins.ecosystem(upgrade.ecosystem).registry(self.session.context, home)
            moves[upgrade.name] = PackageMove(registry, upgrade.name, upgrade.current, version)
            try:
                notes += notes_of(self.output.read_research(upgrade.research))
            except DepbumpError:
                continue  # the plan came without its research
        return FixRequest(
            title=group.title,
            moves=list(moves.values()),
            notes=notes_text(notes),
            broken={word for one in findings for word in re.findall(r"[\w$]+", one.subject)},
            findings=findings,
            failure=self.checks.attempt([*self.taken, group]),
        )

    def _assess(self, group: Group) -> dict[str, Upgrade]:
        copy = self.checks.copy
        copy.reset()
        copy.edit(group.fixes)
        assessed = fixes.assess(self.session.context, copy, [group])
        return {one.id: assessed.get(one.id, one) for one in group.upgrades}


def _outcome(failure: Failure | None, findings: list[Finding]) -> str:
    """Sum up what a try left broken, in words that are the same if nothing has changed."""
    broken = [f"{count(len(one.sites), 'line')} with `{one.subject}`" for one in findings]
    if failure:
        messages = [one.message.partition("\n")[0][:200] for one in failure.diagnostics if one.message]
        broken += (
            [count(len(messages), "failure"), *messages] if messages else [essence(failure.output)[-200:]]
        )
    return join_names(broken, 6)
