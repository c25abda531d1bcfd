"""Shares out a run's calls to GitHub's API, the riskiest upgrade first."""

import contextlib
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from typing import TypeVar

from depbump.records.errors import Rejected, Unreachable
from depbump.records.research import VersionChange

T = TypeVar("T")
ANONYMOUS = 50, 4
"""Calls for a run, of the 60 an hour, and for one upgrade. A renamed repository's redirects need the rest."""
WITH_TOKEN = 400, 10
AT_ONCE = 6
ADVICE = "Set GITHUB_TOKEN to read every release page, and the guides that stand in docs folders."


class Quota:
    """Grants what it would if the upgrades were researched one by one, whatever the order of the threads."""

    def __init__(self, token: bool) -> None:
        self.token = token
        self.total, self.each = WITH_TOKEN if token else ANONYMOUS
        self.order: list[VersionChange] = []
        """The riskiest first."""
        self.spent: Counter[VersionChange] = Counter()
        self.running: set[VersionChange] = set()
        self.done: set[VersionChange] = set()
        self.closed: str | None = None
        """Why GitHub is not asked again."""
        self.changed = threading.Condition()
        self.lanes = threading.Semaphore(AT_ONCE)

    @contextlib.contextmanager
    def researching(self, topic: VersionChange) -> Iterator[None]:
        with self.changed:
            self.order += [topic] * (topic not in self.order)
            self.running.add(topic)
        try:
            yield
        finally:
            with self.changed:  # what it has not spent goes to those behind it
                self.running.discard(topic)
                self.done.add(topic)
                self.changed.notify_all()

    def spend(self, topic: VersionChange, call: Callable[[], T]) -> T:
        if not self._claim(topic):
            advice = "Research it alone with `depbump research`." if self.token else ADVICE
            raise Unreachable(f"This run's share of GitHub's API calls is spent. {advice}")
        with self.lanes:
            if self.closed:
                raise Unreachable(self.closed)
            try:
                return call()
            except Rejected as error:
                self.closed = self._refusal(error) or self.closed
                raise Unreachable(self._refusal(error) or str(error)) from None

    def _claim(self, topic: VersionChange) -> bool:
        rank = self.order.index(topic)
        ahead, behind = self.order[:rank], len(self.order) - rank - 1

        def affordable() -> bool:
            """Any call after its first leaves one for each of those behind."""
            owed = sum(self.spent[other] if other in self.done else self.each for other in ahead)
            kept = min(behind, self.total * 3 // 4) if self.spent[topic] else 0
            return owed + self.spent[topic] + kept < self.total

        with self.changed:
            self.changed.wait_for(lambda: affordable() or self.running.isdisjoint(ahead))
            granted = self.spent[topic] < self.each and affordable()
            self.spent[topic] += granted
            return granted

    def _refusal(self, error: Rejected) -> str | None:
        """A 403 without the marks of a limit concerns one repository alone."""
        limited = error.headers.get("x-ratelimit-remaining") == "0" or "retry-after" in error.headers
        if error.code == 429 or (error.code == 403 and limited):
            return f"GitHub's rate limit is reached. {'Try again in an hour.' if self.token else ADVICE}"
        return "GitHub does not accept the token. Renew or unset GITHUB_TOKEN." if error.code == 401 else None
