"""Shares out a run's calls to GitHub's API, the riskiest upgrade first."""

import contextlib
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from typing import TypeVar

from depbump.records.errors import Rejected, Unreachable
from depbump.records.research import VersionChange
from depbump.research.gaps import NeedsToken
from depbump.system.net.http import RateLimited

T = TypeVar("T")
ANONYMOUS = 50, 4
"""Calls for a run, of the 60 an hour, and for one upgrade. A renamed repository's redirects need the rest."""
WITH_TOKEN = 400, 10


class Spent(Unreachable):
    """The run has no API call left for this upgrade."""


class Quota:
    """A run's budget of API calls.

    It grants what it would if the upgrades were researched one by one, whatever the order of the threads.
    """

    def __init__(self, token: bool) -> None:
        self.token = token
        self.total, self.each = WITH_TOKEN if token else ANONYMOUS
        self.order: list[VersionChange] = []
        """The riskiest first."""
        self.spent: Counter[VersionChange] = Counter()
        self.running: set[VersionChange] = set()
        self.done: set[VersionChange] = set()
        self.closed: str | None = None
        """Why GitHub is not asked again, if it refused the token."""
        self.changed = threading.Condition()

    @contextlib.contextmanager
    def researching(self, change: VersionChange) -> Iterator[None]:
        """Mark an upgrade as under way, so that less risky ones wait to see what it leaves."""
        with self.changed:
            if change not in self.order:
                self.order.append(change)
            self.running.add(change)
        try:
            yield
        finally:
            with self.changed:  # what it has not spent goes to those behind it
                self.running.discard(change)
                self.done.add(change)
                self.changed.notify_all()

    def spend(self, change: VersionChange, call: Callable[[], T]) -> T:
        """Make one API call for an upgrade. Raises `Unreachable` if none is left or GitHub refuses."""
        if self.closed:
            raise Unreachable(self.closed)
        if not self._claim(change):
            spent = "This run's share of GitHub's API calls is spent."
            if self.token:
                raise Spent(f"{spent} Run again, which goes on from here, or with `--only` for this package.")
            raise NeedsToken(f"{spent} Set GITHUB_TOKEN.")
        try:
            return call()
        except RateLimited:
            if self.token:
                raise
            raise NeedsToken("GitHub's rate limit is reached. Set GITHUB_TOKEN.") from None
        except Rejected as error:
            if error.code != 401:
                raise
            self.closed = "GitHub does not accept the token. Renew or unset GITHUB_TOKEN."
            raise Unreachable(self.closed) from None

    def _claim(self, change: VersionChange) -> bool:
        rank = self.order.index(change)
        ahead, behind = self.order[:rank], len(self.order) - rank - 1

        def affordable() -> bool:
            # Any call after its first leaves one for each of those behind.
            owed = sum(self.spent[other] if other in self.done else self.each for other in ahead)
            kept = min(behind, self.total * 3 // 4) if self.spent[change] else 0
            return owed + self.spent[change] + kept < self.total

        with self.changed:
            self.changed.wait_for(lambda: affordable() or self.running.isdisjoint(ahead))
            granted = self.spent[change] < self.each and affordable()
            self.spent[change] += granted
            return granted
