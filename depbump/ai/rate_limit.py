"""Decides whose request goes next: the riskiest worker's, as soon as the service's rate limit allows."""

import contextlib
import threading
import time
from collections.abc import Iterator

from depbump.ai.errors import GaveUp


class RateLimiter:
    """Limits the requests under way. Workers are known by their rank in the pass, and 0 is the riskiest."""

    def __init__(self, most: int) -> None:
        self.most = most
        self.limit = 1
        """The first request goes alone, so that a bad key is tried once."""
        self.closed = ""
        """Why nothing more is sent."""
        self._is_proven = False
        self._calm_at = 0.0
        self._waiting: set[int] = set()
        self._sending = 0
        self._changed = threading.Condition()

    @contextlib.contextmanager
    def turn(self, rank: int) -> Iterator[None]:
        """Wait until this worker may send. Raises `GaveUp` once the limiter is closed."""
        with self._changed:
            self._waiting.add(rank)
            while not self.closed and not self._admits(rank):
                self._changed.wait(0.25)  # the end of a pause wakes nobody
            self._waiting.remove(rank)
            if self.closed:
                raise GaveUp(self.closed)
            self._sending += 1
            self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._sending -= 1
                self._changed.notify_all()

    def answered(self) -> None:
        """Allow more requests at once, as one has succeeded."""
        with self._changed:
            self.limit = min(self.limit + 1, self.most) if self._is_proven else self.most
            self._is_proven = True

    def back_off(self, seconds: float) -> None:
        """Pause all requests and halve the limit, once for all those that were turned away together."""
        with self._changed:
            if not self._is_paused():
                self.limit = max(1, self.limit // 2)
            self._calm_at = max(self._calm_at, time.monotonic() + seconds)

    def close(self, reason: str) -> None:
        """Let no more requests through. `reason` is a clause."""
        with self._changed:
            self.closed = self.closed or reason
            self._changed.notify_all()

    def _admits(self, rank: int) -> bool:
        return rank == min(self._waiting) and self._sending < self.limit and not self._is_paused()

    def _is_paused(self) -> bool:
        return time.monotonic() < self._calm_at
