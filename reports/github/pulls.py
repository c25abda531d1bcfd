"""Keeps one of the weekly pull requests, and its branch, up to date."""

from functools import cached_property
from urllib.parse import quote

from depbump.records.commits import WORKFLOWS, Batch, TakenUpgrade
from depbump.records.errors import DepbumpError, Unreachable
from depbump.records.wording import join_names
from depbump.system.cache import digest

from .. import commits
from ..markdown.syntax import bullets, code, join, text
from ..wording import sentence
from .api import Absent, Denied, Post, Pull
from .branch import Branch, File, Moved, NewCommit
from .changes import Scope
from .posts import Posts

LISTED = 100
LEVELS = "patch", "minor", "major"


class WeeklyPull:
    """One branch, and the last pull request that was opened from it."""

    def __init__(self, posts: Posts, scope: Scope, branch: str) -> None:
        self.api, self.checkout, self.plan, self.scope = posts.api, posts.checkout, posts.plan, scope
        self.settings = self.checkout.context.settings.pull_requests
        self.branch, self.marker = Branch(self.api, branch), posts.mark("pull")
        pulls = self._pulls()
        self.last = pulls[0] if pulls else None
        self.open = next((pull for pull in pulls if pull.state == "open"), None)
        self.is_current = False
        """The open pull request holds the batch that it was given."""
        self.failure: DepbumpError | None = None
        """What kept the branch from being updated. The report is posted all the same."""

    @cached_property
    def taken_over(self) -> str:
        """What to say if a person has committed to the branch; empty if nobody has."""
        return self._theirs() if self.branch.head and not self.branch.contents and not self._merged() else ""

    def propose(self, batch: Batch) -> str:
        """Bring the branch and the pull request up to date if allowed, and return what to remark on."""
        name = code(self.branch.name)
        if self.taken_over:
            return self.taken_over
        if not self.open and self.last and not self.last.merged_at and self._proposes(self.last, batch):
            return f"#{self.last.number} was closed. A new pull request opens when its upgrades change."
        if batch.name == WORKFLOWS and self.api.login == "github-actions[bot]":
            return self._needs_workflows_permission(batch)
        try:
            if not self._may_merge_itself(batch):
                self._stop_auto_merge()
            self.branch.put(self.checkout.commit, self._commits(batch), afresh=self._merged())
        except Moved:
            return self._theirs()
        except (Denied, Absent):
            if batch.name == WORKFLOWS:
                return self._needs_workflows_permission(batch)
            return f"**The token may not push to {name}.** Give the job `contents: write`."
        except Unreachable as error:
            self.failure = error
            return f"**{name} could not be updated.** {text(str(error), 600)}"
        return self._request(batch)

    def withdraw(self) -> None:
        """Close the pull request, unless the plan is incomplete and may only seem to have nothing for it."""
        if self.open and self._is_ours(self.open) and not self.plan.problems and not self.taken_over:
            body = f"{self.marker}-->\nNothing is left that is safe to apply."
            self.api.write("PATCH", f"pulls/{self.open.number}", Post, body=body, state="closed")
            self.open = None

    def _needs_workflows_permission(self, batch: Batch) -> str:
        names = join_names((code(one.name, 100) for one in _upgrades(batch)), 6)
        return (
            f"Not pushed, as the token may not change workflows: {names}. Give `github-token` an app's token"
            " with the `workflows` permission, or a personal one with the `workflow` scope."
        )

    def _theirs(self) -> str:
        return (
            f"**{code(self.branch.name)} has commits that depbump did not make, so it was left as it is** and"
            " may lack these upgrades. Merge or delete the branch to have it kept up to date again."
        )

    def _pulls(self) -> list[Pull]:
        head = f"{self.api.repository.owner.login}:{self.branch.name}"
        try:
            return self.api.get("pulls", list[Pull], head=head, state="all", sort="created", direction="desc")
        except Denied:
            return []

    def _commits(self, batch: Batch) -> list[NewCommit]:
        prefix, mode = self.checkout.prefix, self.scope.mode
        return [
            NewCommit(
                commits.message(one),
                [File(prefix + path, mode(path), one.files[path]) for path in sorted(one.files)],
            )
            for one in batch.commits
        ]

    def _merged(self) -> bool:
        """Return whether all of the branch, a person's commits too, went in with our last pull request."""
        pull = self.last
        return bool(pull and pull.merged_at and pull.head.sha == self.branch.head and self._is_ours(pull))

    def _request(self, batch: Batch) -> str:
        """Open or update the pull request, and return what to remark on."""
        base, is_new = self.api.repository.default_branch, not self.open
        fields = {"title": self._title(batch), "body": self._description(batch)}
        try:
            if not self.open:
                self.open = self.api.write("POST", "pulls", Pull, head=self.branch.name, base=base, **fields)
            elif self._is_ours(self.open) and self.open.body != fields["body"]:
                self.api.write("PATCH", f"pulls/{self.open.number}", Post, **fields)
        except Denied:
            compare = f"{self.checkout.url}/compare/{quote(base)}...{quote(self.branch.name)}?expand=1"
            return (
                f"**The safe upgrades are on {code(self.branch.name)}, but the token may not open a pull"
                f" request.** [Open it yourself]({compare}), or allow that under Settings, Actions, General."
            )
        self.is_current = True
        remarks = [self._label(self.open) if is_new else "", self._start_auto_merge(self.open, batch)]
        return " ".join(filter(None, remarks))

    def _label(self, pull: Pull) -> str:
        """Label a new pull request. Labels that a person takes off later stay off."""
        try:
            if self.settings.labels:
                self.api.write(
                    "POST", f"issues/{pull.number}/labels", list[object], labels=self.settings.labels
                )
        except (Denied, Absent, Unreachable) as error:
            return f"#{pull.number} could not be labelled. {text(str(error), 300)}"
        return ""

    def _may_merge_itself(self, batch: Batch) -> bool:
        """Return whether it may merge unread. It never does untested, or with edits to the code."""
        levels = LEVELS[: LEVELS.index(self.settings.auto_merge_level) + 1]
        is_chosen = all(
            one.basis in self.settings.auto_merge and one.level in levels for one in _upgrades(batch)
        )
        return is_chosen and not (self.plan.untested or self.plan.problems or self.scope.edits_code(batch))

    def _start_auto_merge(self, pull: Pull, batch: Batch) -> str:
        if pull.auto_merge or not self._is_ours(pull) or not self._may_merge_itself(batch):
            return ""
        wish = {"pullRequestId": pull.node_id, "mergeMethod": self.api.repository.merge_method}
        try:
            self.api.mutate("enablePullRequestAutoMerge", expectedHeadOid=self.branch.head, **wish)
        except (Denied, Unreachable) as error:
            return (
                f"Auto-merge could not be turned on for #{pull.number}. {text(sentence(str(error)), 300)}"
                " It needs the repository's setting, and a required check or review."
            )
        return ""

    def _stop_auto_merge(self) -> None:
        """Turn off an auto-merge of our own, before the branch gets upgrades that it was not meant for."""
        request = self.open.auto_merge if self.open else None
        if self.open and request and request.enabled_by and request.enabled_by.login == self.api.login:
            self.api.mutate("disablePullRequestAutoMerge", pullRequestId=self.open.node_id)
            self.open.auto_merge = None

    def _is_ours(self, pull: Pull) -> bool:
        return self.api.wrote(pull, self.marker)

    def _proposes(self, pull: Pull, batch: Batch) -> bool:
        return self.api.wrote(pull, self._stamp(batch))

    def _stamp(self, batch: Batch) -> str:
        moves = sorted({(one.name, one.current, one.version) for one in _upgrades(batch)})
        return f"{self.marker}{digest(moves)[:16]} -->"

    def _title(self, batch: Batch) -> str:
        title = commits.title(_upgrades(batch))
        is_group = any(group.name == batch.name for group in self.settings.group)
        return f"{title} ({batch.name})" if is_group else title

    def _description(self, batch: Batch) -> str:
        moves = list(dict.fromkeys(_move(one, with_reason=bool(batch.name)) for one in _upgrades(batch)))
        report = "The weekly report" if batch.name else "Its comment below"
        return join([
            self._stamp(batch),
            f"**{text(sentence(untested), 400)}**" if (untested := self.plan.untested) else "",
            f"depbump cleared these upgrades. Each commit has its evidence. {report} says what is left.",
            bullets(moves, LISTED),
            "The branch is rebuilt when these change, until somebody else commits to it. Close this to"
            " pass over this set of upgrades.",
        ])  # fmt: skip


def _upgrades(batch: Batch) -> list[TakenUpgrade]:
    return [upgrade for commit in batch.commits for upgrade in commit.upgrades]


def _move(upgrade: TakenUpgrade, with_reason: bool) -> str:
    line = f"{code(upgrade.name, 100)} {text(upgrade.current, 40)} → {text(upgrade.version, 40)}"
    basis = f" ({upgrade.basis})" if upgrade.basis else ""
    return f"{line}{basis}: {text(upgrade.reason, 200)}" if with_reason else line + basis
