"""The weekly pull request: one branch, one pull request, one comment; or else the tracking issue."""

from collections.abc import Iterator
from urllib.parse import quote

from depbump.records.errors import DepbumpError, Unreachable
from depbump.records.wording import count, join_names
from depbump.system import git
from depbump.system.cache import digest
from depbump.system.console import say

from .. import outline
from ..markdown.syntax import bullets, code, join, text
from .api import Denied, Post, Pull
from .branch import Branch, Moved, tip
from .changes import Proposal
from .posts import Posts

LISTED = 150


class Weekly:
    def __init__(self, posts: Posts) -> None:
        self.posts, self.api, self.checkout, self.plan = posts, posts.api, posts.checkout, posts.plan
        self.base = self.api.repository.default_branch
        self._require_base()
        self.branch = Branch(self.api, self.checkout.context.settings.weekly_branch)
        self.marker = posts.mark("pull")
        pulls = self._pulls()
        self.failure: DepbumpError | None = None
        """What kept the branch from being updated. The report is posted all the same."""
        self.last = pulls[0] if pulls else None
        self.open = next((pull for pull in pulls if pull.state == "open"), None)

    def publish(self, proposal: Proposal) -> str:
        """Gives the address of the report."""
        earlier = self.posts.comment_on(self.last.number) if self.last else None
        self.posts.earlier = list(filter(None, [earlier, self.posts.issue]))
        status = [self._propose(proposal), self._left_out()]
        if self.open:
            url = self.posts.to_pull(self.open.number, status)
            self.posts.retire_issue(self.open.number)
            return url
        if self.posts.issue or self.plan.upgrades or self.plan.problems or self.plan.exposures:
            return self.posts.to_issue(status)
        say("depbump: nothing is outdated, so nothing was posted")
        return ""

    def _pulls(self) -> list[Pull]:
        head = f"{self.api.repository.owner.login}:{self.branch.name}"
        try:
            return self.api.get("pulls", list[Pull], head=head, state="all", sort="created", direction="desc")
        except Denied:
            return []

    def _require_base(self) -> None:
        """From another branch, the pull request would bring that branch's commits along."""
        on_base = git.line(self.checkout.repo.root, "symbolic-ref", "--short", "--quiet", "HEAD") == self.base
        if not on_base and self.checkout.commit != tip(self.api, self.base):
            raise DepbumpError(
                f"--weekly starts from the default branch. Check out {self.base}, and plan again."
            )

    def _propose(self, proposal: Proposal) -> str:
        """Brings the branch and the pull request up to date where it may, and says how they stand."""
        name = code(self.branch.name)
        theirs = (
            f"**{name} has commits that depbump did not make, so it was left as it is** and may lack these"
            " upgrades. Merge or delete the branch to have it kept up to date again."
        )
        if self.branch.head and not self.branch.contents and not self._merged():
            return theirs
        if proposal.obstacle:
            return f"**Nothing was pushed:** {text(proposal.obstacle, 600)}"
        if not proposal.files:
            self._withdraw()
            return "Nothing is safe to apply." * bool(self.plan.upgrades)
        if not self.open and self.last and not self.last.merged_at and self._proposes(self.last, proposal):
            return f"#{self.last.number} was closed. A new pull request opens when the safe upgrades change."
        try:
            self.branch.put(self.checkout.commit, proposal.files, _message(proposal), afresh=self._merged())
        except Moved:
            return theirs
        except Denied:
            return f"**The token may not push to {name}.** Give the job `contents: write`."
        except Unreachable as error:
            self.failure = error
            return f"**{name} could not be updated.** {text(str(error), 600)}"
        return self._request(proposal)

    def _merged(self) -> bool:
        """Whether all that is on the branch, a person's commits too, went in with our last pull request."""
        pull = self.last
        return bool(pull and pull.merged_at and pull.head.sha == self.branch.head and self._ours(pull))

    def _request(self, proposal: Proposal) -> str:
        title, body = _title(proposal), self._description(proposal)
        try:
            if not self.open:
                where = {"head": self.branch.name, "base": self.base}
                self.open = self.api.write("POST", "pulls", Pull, title=title, body=body, **where)
            elif self._ours(self.open) and not self._proposes(self.open, proposal):
                self.api.write("PATCH", f"pulls/{self.open.number}", Post, title=title, body=body)
        except Denied:
            compare = f"{self.checkout.url}/compare/{quote(self.base)}...{quote(self.branch.name)}?expand=1"
            return (
                f"**The safe upgrades are on {code(self.branch.name)}, but the token may not open a pull"
                f" request.** [Open it yourself]({compare}), or allow that under Settings, Actions, General."
            )
        return " ".join(self._contents(proposal))

    def _contents(self, proposal: Proposal) -> Iterator[str]:
        yield f"This pull request applies {count(len(proposal.moves), 'upgrade')}."
        taken = [
            (one, self.plan.applied[one.id]) for one in self.plan.upgrades if one.id in self.plan.applied
        ]
        if short := [code(one.name, 100) for one, version in taken if version != one.target]:
            yield f"It takes {join_names(short, 6)} only as far as is safe."
        if mended := [code(one.name, 100) for one, version in taken if version != one.safe_target]:
            yield f"**It takes {join_names(mended, 6)} past what was safe, so read the lines below.**"
        if proposal.others:
            others = count(len(proposal.others), "other changed file was", "other changed files were")
            yield f"**{others} not pushed:** {join_names([code(path, 100) for path in proposal.others], 3)}."

    def _withdraw(self) -> None:
        """An incomplete plan may only seem to have nothing safe."""
        if self.open and self._ours(self.open) and not self.plan.problems:
            body = f"{self.marker}-->\nNothing is left that is safe to apply."
            self.api.write("PATCH", f"pulls/{self.open.number}", Post, body=body, state="closed")
            self.open = None

    def _ours(self, pull: Pull) -> bool:
        return self.api.wrote(pull, self.marker)

    def _proposes(self, pull: Pull, proposal: Proposal) -> bool:
        return self.api.wrote(pull, self._stamp(proposal))

    def _stamp(self, proposal: Proposal) -> str:
        return f"{self.marker}{digest(proposal.moves)[:16]} -->"

    def _description(self, proposal: Proposal) -> str:
        moves = [f"{code(name, 100)} {text(old, 40)} → {text(new, 40)}" for name, old, new in proposal.moves]
        return join([
            self._stamp(proposal),
            "depbump cleared these upgrades. Its comment below has the evidence, and what is left to do.",
            bullets(moves, LISTED),
            "The branch is rebuilt when these change, until somebody else commits to it. Close this to"
            " pass over this set of upgrades.",
        ])  # fmt: skip

    def _left_out(self) -> str:
        failed = [one for one in self.plan.upgrades if one.check and not one.check.passed]
        names = outline.unique([code(one.name, 100)] for one in failed if one.id not in self.plan.applied)
        return f"Left out, as the checks failed: {join_names(names, 6)}." * bool(names)


def _title(proposal: Proposal) -> str:
    return f"Upgrade {count(len(proposal.moves), 'dependency', 'dependencies')}"


def _message(proposal: Proposal) -> str:
    lines = [f"- {name} {old} -> {new}" for name, old, new in proposal.moves]
    return "\n".join([_title(proposal), "", *lines])
