"""Publishing a plan to GitHub: to a pull request, to an issue, and to the job that runs."""

from pathlib import Path

from depbump.api.context import Context
from depbump.records.commits import Batch
from depbump.records.plan import Plan
from depbump.records.wording import count
from depbump.system.console import say
from depbump.system.repo import Repo

from . import changes, job
from .api import Api, Denied
from .checkout import Checkout
from .posts import Posts
from .weekly import Weekly


class Publisher:
    """Takes one plan to the places on GitHub that a command names."""

    def __init__(self, context: Context, repo: Repo, plan: Plan, repository: str | None) -> None:
        self.context, self.plan = context, plan
        self.checkout = Checkout(context, repo, repository)
        self._told_job = False

    def to_job(self) -> None:
        if not self._told_job:
            job.report(self.checkout, self.plan)
        self._told_job = True

    def to_pull(self, number: int) -> None:
        try:
            job.set_outputs({"url": self._posts().to_pull(number)})
        except Denied:
            if not job.running():
                raise
            self.to_job()
            say("depbump: the token may not comment, as in a fork's run. The report is in the job summary.")

    def to_issue(self) -> None:
        job.set_outputs({"url": self._posts().to_issue()})

    def pack(self, path: Path, *, fix: bool) -> None:
        """Save what `apply` changed in the work tree, for another job."""
        found = self._scope(self.plan.applied, fix).collect()
        changes.save(found, path)
        say(f"depbump: packed {count(len(found.files), 'changed file')} into {path}")

    def pack_batches(self, path: Path, batches: list[Batch]) -> None:
        """Save the commits that `upgrade` has prepared, for another job."""
        taken = changes.versions(commit for batch in batches for commit in batch.commits)
        changes.save(self._scope(taken, fix=True).pack(batches), path)

    def weekly(self, packed: Path | None, *, fix: bool) -> int:
        """Keep the weekly pull requests and the report up to date, and return the exit status."""
        posts, found = self._posts(), changes.load(packed) if packed else None
        scope = self._scope(found.taken if found and found.batches else self.plan.applied, fix)
        proposal = scope.propose(found if packed else scope.collect())
        if proposal.obstacle:
            say(f"depbump: nothing was pushed: {proposal.obstacle}")
        weekly = Weekly(posts, scope)
        job.set_outputs({"url": weekly.publish(proposal)})
        if weekly.failure:
            raise weekly.failure
        return 2 if proposal.refused else 0

    def _scope(self, applied: dict[str, str], fix: bool) -> changes.Scope:
        return changes.Scope(self.checkout, self.plan, applied, fix=fix)

    def _posts(self) -> Posts:
        return Posts(self.checkout, Api(self.context, self.checkout.repository), self.plan)
