"""Publishing a plan to GitHub: to a pull request, to an issue, and to the job that runs."""

from pathlib import Path

from depbump.api.context import Context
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
        found = changes.Scope(self.checkout, self.plan, fix=fix).collect()
        changes.save(found, path)
        say(f"depbump: packed {count(len(found.files), 'changed file')} into {path}")

    def weekly(self, packed: Path | None, *, fix: bool) -> int:
        """Gives the exit status."""
        posts, scope = self._posts(), changes.Scope(self.checkout, self.plan, fix=fix)
        proposal = scope.propose(changes.load(packed) if packed else scope.collect())
        if proposal.obstacle:
            say(f"depbump: nothing was pushed: {proposal.obstacle}")
        weekly = Weekly(posts)
        job.set_outputs({"url": weekly.publish(proposal)})
        if weekly.failure:
            raise weekly.failure
        return 2 if proposal.refused else 0

    def _posts(self) -> Posts:
        return Posts(self.checkout, Api(self.context, self.checkout.repository), self.plan)
