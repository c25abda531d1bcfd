"""The weekly run's pull requests, and its one report: on the main pull request, or else in the issue."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from depbump.records.commits import Batch, is_workflow
from depbump.records.errors import DepbumpError
from depbump.records.plan import Plan
from depbump.records.wording import count, join_names
from depbump.system import git
from depbump.system.cache import digest
from depbump.system.console import say

from ..markdown.syntax import code, text
from .api import Denied, Pull
from .branch import tip
from .changes import Proposal, Scope, versions
from .posts import Posts
from .pulls import WeeklyPull


class Weekly:
    """Pushes each batch to its pull request, within the cap, and posts the report."""

    def __init__(self, posts: Posts, scope: Scope) -> None:
        self.posts, self.api, self.checkout, self.plan = posts, posts.api, posts.checkout, posts.plan
        self.scope, self.settings = scope, posts.checkout.context.settings
        self._require_base()
        self.main = WeeklyPull(posts, scope, self.settings.weekly_branch)
        self.separate: list[WeeklyPull] = []

    @property
    def failure(self) -> DepbumpError | None:
        """What kept a branch from being updated."""
        return next((pull.failure for pull in (self.main, *self.separate) if pull.failure), None)

    def publish(self, proposal: Proposal) -> str:
        """Return the address of the report."""
        posts, plan = self.posts, self.plan
        earlier = posts.comment_on(self.main.last.number) if self.main.last else None
        posts.earlier = list(filter(None, [earlier, posts.issue]))
        if proposal.obstacle:
            status = [self.main.taken_over or f"**Nothing was pushed:** {text(proposal.obstacle, 600)}"]
        else:
            main, *others = proposal.batches
            status = [
                *self._keep_main(main, bool(others)),
                *self._keep_separate(others),
                *_not_pushed(proposal),
            ]
        status += self._left_out(proposal)
        if self.main.open:
            url = posts.to_pull(self.main.open.number, status)
            posts.retire_issue(self.main.open.number)
            return url
        if posts.issue or plan.upgrades or plan.problems or plan.exposures:
            return posts.to_issue(status)
        say("depbump: nothing is outdated, so nothing was posted")
        return ""

    def _require_base(self) -> None:
        """Raise unless the default branch is checked out, as another's commits would come along."""
        base = self.api.repository.default_branch
        on_base = git.line(self.checkout.repo.root, "symbolic-ref", "--short", "--quiet", "HEAD") == base
        if not on_base and self.checkout.commit != tip(self.api, base):
            raise DepbumpError(f"--weekly starts from the default branch. Check out {base}, and plan again.")

    def _keep_main(self, batch: Batch, has_others: bool) -> Iterator[str]:
        """Update the main pull request, and yield how it stands."""
        if not batch.commits:
            self.main.withdraw()
            is_idle = self.plan.upgrades and not has_others
            yield self.main.taken_over or ("Nothing is safe to apply." if is_idle else "")
            return
        remark = self.main.propose(batch)
        if self.main.is_current:
            self.posts.show_as_pushed(_with_batch(self.plan, batch))
            yield from self._contents(batch)
        yield remark

    def _contents(self, batch: Batch) -> Iterator[str]:
        taken = [upgrade for commit in batch.commits for upgrade in commit.upgrades]
        planned = {upgrade.id: upgrade for upgrade in self.plan.upgrades}
        moves = {(one.name, one.version) for one in taken}
        yield f"This pull request applies {count(len(moves), 'upgrade')}."
        if short := [code(one.name, 100) for one in taken if one.version != planned[one.id].target]:
            yield f"It takes {join_names(short, 6)} only as far as is safe."
        edited = {one.id for commit in batch.commits if commit.edits for one in commit.upgrades if one.basis}
        if mended := [code(one.name, 100) for one in taken if one.id in edited]:
            yield f"**It edits the code for {join_names(mended, 6)}.**"
        unsafe = [one for one in taken if one.version != planned[one.id].safe_target and one.id not in edited]
        if unsafe:
            names = join_names((code(one.name, 100) for one in unsafe), 6)
            yield f"**It takes {names} past what was safe, so read the lines below.**"

    def _keep_separate(self, batches: list[Batch]) -> Iterator[str]:
        """Update the pull requests of their own, close those with nothing left, and yield how they stand."""
        settings = self.settings.pull_requests
        has_workflows = any(is_workflow(one.manifest) for one in (*self.plan.current, *self.plan.upgrades))
        if not (batches or has_workflows or settings.group or settings.separate != "none"):
            return
        wanted = {self._branch_of(batch): batch for batch in sorted(batches, key=_urgency) if batch.commits}
        open_now = self._open_branches()
        for branch in open_now - wanted.keys():
            (pull := WeeklyPull(self.posts, self.scope, branch)).withdraw()
            open_now -= set() if pull.open else {branch}
        links, waiting = [], []
        for branch, batch in wanted.items():
            if branch not in open_now and len(open_now) + bool(self.main.open) >= settings.limit:
                waiting.append(code(batch.name, 100))
                continue
            self.separate.append(pull := WeeklyPull(self.posts, self.scope, branch))
            yield pull.propose(batch)
            if pull.open:
                open_now.add(branch)
                links.append(f"#{pull.open.number} {code(batch.name, 100)}")
        if links:
            yield f"In pull requests of their own: {join_names(links, 20)}."
        if waiting:
            yield f"Waiting, as at most {settings.limit} may be open: {join_names(waiting, 10)}."

    def _branch_of(self, batch: Batch) -> str:
        """Return a name beside the main branch's. Git allows none below it."""
        slug = re.sub(r"[^a-z0-9]+", "-", batch.name.lower()).strip("-")[:60]
        ending = "" if slug == batch.name else f"-{digest(batch.name)[:4]}"  # two names may share a slug
        return f"{self.settings.weekly_branch}--{slug}{ending}"

    def _open_branches(self) -> set[str]:
        try:
            pulls = list(self.api.each("pulls", list[Pull], state="open"))
        except Denied:
            return set()
        ours = [pull.head.ref for pull in pulls if self.api.wrote(pull, self.posts.mark("pull"))]
        return {branch for branch in ours if branch.startswith(f"{self.settings.weekly_branch}--")}

    def _left_out(self, proposal: Proposal) -> Iterator[str]:
        taken = versions(commit for batch in proposal.batches for commit in batch.commits)
        failed = [one for one in self.plan.upgrades if one.check and not one.check.passed]
        if names := [code(one.name, 100) for one in failed if one.id not in taken]:
            yield f"Left out, as the checks failed: {join_names(names, 6)}."


def _with_batch(plan: Plan, batch: Batch) -> Plan:
    """Return the plan as it stands on the batch's branch, where edits have made some upgrades safe."""
    edited = {one.id: one for commit in batch.commits if commit.edits for one in commit.upgrades if one.basis}
    upgrades = [
        replace(one, verdict="safe", basis=taken.basis, reason=taken.reason)
        if (taken := edited.get(one.id))
        else one
        for one in plan.upgrades
    ]
    return replace(
        plan,
        upgrades=upgrades,
        applied=versions(batch.commits),
        edits_made=[edit for commit in batch.commits for edit in commit.edits],
        side_effects=list(
            dict.fromkeys(effect for commit in batch.commits for effect in commit.side_effects)
        ),
    )


def _urgency(batch: Batch) -> tuple[bool, str]:
    """Return a key under which the batches that fix a vulnerability come first."""
    return not any(one.advisories for commit in batch.commits for one in commit.upgrades), batch.name


def _not_pushed(proposal: Proposal) -> Iterator[str]:
    if proposal.others:
        others = count(len(proposal.others), "other changed file was", "other changed files were")
        yield f"**{others} not pushed:** {join_names([code(path, 100) for path in proposal.others], 3)}."
