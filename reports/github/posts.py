"""Keeps one comment on a pull request, or one tracking issue, up to date."""

import re
from collections.abc import Sequence
from functools import cached_property

from msgspec.structs import replace

from depbump.records.plan import Plan
from depbump.system.cache import digest
from depbump.system.console import say

from . import comment, news
from .api import Api, Denied, Post
from .checkout import Checkout

_STATE = re.compile(r"<!-- depbump \S+ \S+ (\w+) (\S*) -->")


class Posts:
    """Posts the report. Each method that does so returns its address, or "" if there was no need of one."""

    def __init__(self, checkout: Checkout, api: Api, plan: Plan) -> None:
        self.checkout, self.api, self.plan = checkout, api, plan
        self.marker = self.mark("review" if plan.base else "plan")
        self.earlier: list[Post] = []
        """Reports elsewhere that the next one follows on from."""
        self._is_pushed = False

    def show_as_pushed(self, plan: Plan) -> None:
        """Report this plan instead, whose `applied` upgrades are in the pull request that gets the report."""
        self.plan, self._is_pushed = plan, True

    def mark(self, kind: str) -> str:
        """Return how a post of ours begins. Folders that are planned apart have posts apart."""
        return f"<!-- depbump {kind} {digest(self.checkout.prefix)[:8]} "

    def comment_on(self, number: int) -> Post | None:
        comments = self.api.each(f"issues/{number}/comments", list[Post])
        return next((one for one in comments if self.api.wrote(one, self.marker)), None)

    @cached_property
    def issue(self) -> Post | None:
        try:
            issues = self.api.each("issues", list[Post], creator=self.api.login, state="all")
            return next((one for one in issues if self.api.wrote(one, self.marker)), None)
        except Denied:
            return None

    def to_pull(self, number: int, status: Sequence[str] = ()) -> str:
        old = self.comment_on(number)
        if not old and self.plan.base and not self.plan.upgrades and not self.plan.problems:
            return ""  # most pull requests upgrade nothing, and need not hear so
        body, url = self._body(old, status), f"{self.checkout.url}/pull/{number}"
        if old and body:
            self.api.write("PATCH", f"issues/comments/{old.id}", Post, body=body)
        elif body:
            self.api.write("POST", f"issues/{number}/comments", Post, body=body)
        return _told(url, old, body)

    def to_issue(self, status: Sequence[str] = ()) -> str:
        """Keep the tracking issue. One that somebody closed opens again only when the report changes."""
        old = self.issue
        title = " ".join(
            filter(None, ["Dependency upgrades", self.checkout.prefix and f"in {self.checkout.prefix}"])
        )
        worth_reading = self.plan.upgrades or self.plan.problems or self.plan.exposures
        body = self._body(old, status)
        if old and body:
            self.api.write(
                "PATCH", f"issues/{old.number}", Post, body=body, state="open" if worth_reading else old.state
            )
        issue = old or self.api.write("POST", "issues", Post, title=title, body=body)
        return _told(f"{self.checkout.url}/issues/{issue.number}", old, body)

    def retire_issue(self, pull: int) -> None:
        """Close the tracking issue, so that only one report is current."""
        if self.issue and self.issue.state == "open":
            body = f"{self.marker}-->\nThe report is on #{pull} for as long as that is open."
            self.api.write("PATCH", f"issues/{self.issue.number}", Post, body=body, state="closed")

    def _body(self, old: Post | None, status: Sequence[str]) -> str | None:
        """Return the report, or None if `old` says the same. A new commit or run is no reason to edit it."""
        plan = self.plan
        essence = digest(
            comment.render(_steady(plan), status=status, is_pushed=self._is_pushed, limit=1 << 30)
        )[:16]
        if old and (state := _STATE.match(old.body or "")) and state[1] == essence:
            return None
        earlier = sorted(filter(None, [*self.earlier, old]), key=lambda post: post.updated_at)
        memories = [state[2] for post in earlier if (state := _STATE.match(post.body or ""))]
        marker = f"{self.marker}{essence} {'-' if plan.base else news.remember(plan)} -->\n"
        return marker + comment.render(
            plan,
            self.checkout.report_context,
            locate=self.checkout.locate,
            news=news.since(memories[-1] if memories else None, plan),
            status=status,
            is_pushed=self._is_pushed,
            whole=self.checkout.whole_report,
            limit=comment.LIMIT - len(marker),
        )


def _steady(plan: Plan) -> Plan:
    """Return the plan without what differs from run to run: token counts, and what checks print."""
    upgrades = [replace(one, check=one.check and replace(one.check, output="")) for one in plan.upgrades]
    return replace(plan, upgrades=upgrades, spending=[])


def _told(url: str, old: Post | None, body: str | None) -> str:
    say(f"depbump: {'left unchanged' if not body else 'updated' if old else 'posted'} the report at {url}")
    return url
