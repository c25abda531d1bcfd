"""Decides whose request goes next: the riskiest worker first, within the budget and the rate limit."""

import contextlib
import threading
import time
from collections.abc import Iterator


class GaveUp(Exception):
    """A worker ends with no result. The message says why, as a clause."""


class Gate:
    """Workers are known by their rank in the pass; 0 is the riskiest."""

    def __init__(self, budget: int, most: int) -> None:
        self.budget, self.most = budget, most
        self.spent = 0
        self.limit = 1
        """The first request goes alone, so that a bad key is tried once."""
        self.closed = ""
        self._ceiling = budget
        self._is_proven = False
        self._calm_at = 0.0
        self._waiting: set[int] = set()
        self._sending: set[int] = set()
        self._held: dict[int, int] = {}
        """The tokens that a worker may yet spend. It keeps them between turns, so that it can finish."""
        self._changed = threading.Condition()

    def open(self, workers: int, share: float) -> None:
        """Starts a pass, which may bring the spending up to this share of the budget."""
        self._ceiling, self._waiting = int(self.budget * share), set(range(workers))

    @contextlib.contextmanager
    def turn(self, rank: int, tokens: int) -> Iterator[None]:
        with self._changed:
            self._held.pop(rank, None)
            self._waiting.add(rank)
            self._changed.notify_all()
            while not self._admits(rank, tokens):
                self._changed.wait(0.25)  # the end of a pause wakes nobody
            self._waiting.remove(rank)
            self._sending.add(rank)
            self._held[rank] = tokens
            self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._sending.remove(rank)
                self._changed.notify_all()

    def _admits(self, rank: int, tokens: int) -> bool:
        if self.closed:
            raise GaveUp(self.closed)
        if self.spent + tokens > self._ceiling:
            raise GaveUp("the token budget was spent (see --ai-budget)")
        return (
            rank == min(self._waiting)
            and len(self._sending) < self.limit
            and self.spent + sum(self._held.values()) + tokens <= self._ceiling
            and not self._is_paused()
        )

    def _is_paused(self) -> bool:
        return time.monotonic() < self._calm_at

    def answered(self, tokens: int) -> None:
        with self._changed:
            self.spent += tokens
            self.limit = min(self.limit + 1, self.most) if self._is_proven else self.most
            self._is_proven = True

    def back_off(self, seconds: float) -> None:
        """Halves the limit, once for all the requests that were turned away together."""
        with self._changed:
            if not self._is_paused():
                self.limit = max(1, self.limit // 2)
            self._calm_at = max(self._calm_at, time.monotonic() + seconds)

    def close(self, reason: str) -> None:
        with self._changed:
            self.closed = self.closed or reason
            self._changed.notify_all()

    def leave(self, rank: int) -> None:
        with self._changed:
            self._waiting.discard(rank)
            self._held.pop(rank, None)
            self._changed.notify_all()
