"""What a run may spend on the model, and how that is shared out among its workers."""

import contextlib
import math
import re
import threading
from collections.abc import Iterator

from depbump.ai.errors import GaveUp
from depbump.ai.messages import Usage
from depbump.api.settings import Settings
from depbump.records.errors import DepbumpError

PRICES = {"haiku": (1.0, 5.0), "sonnet": (2.0, 10.0), "opus": (4.0, 20.0)}
"""Dollars for a million tokens in and out, by a word of the model's name.

They are the published prices of Haiku 4.5, Sonnet 5.5 and Opus 5.5, and are assumed for their successors.
"""
UNKNOWN_PRICE = 10.0, 50.0
"""High, so that the cap errs on the side of spending less."""
CACHE_WRITE, CACHE_READ = 1.25, 0.1
"""Of the price of input."""
WEB_SEARCH = 0.01
"""Dollars for one search."""
SHORTEST_REPLY = 1500
"""Tokens. A request is not worth sending if the budget cannot pay for a reply this long."""
_PRICE = re.compile(r"(.+)=(\d+(?:\.\d+)?)/(\d+(?:\.\d+)?)")


class Budget:
    """The caps of a run, in dollars and, if the user gave one, in tokens.

    Amounts are shares of the budget, from 0 to 1, by whichever cap a request comes closer to. Within a pass,
    workers are known by their rank, and 0 is the riskiest.

    Two rules apply. Nothing is sent whose longest reply could pass the cap. And each worker has enough held
    back to hand in an answer, so that those before it can only read on with what is left.
    """

    def __init__(self, settings: Settings) -> None:
        self.dollars, self.tokens = settings.ai_max_cost, settings.ai_budget
        self.spent = 0.0
        self._prices = dict(map(_parse_price, settings.ai_prices))
        self._ceiling = 1.0
        self._held: dict[int, float] = {}
        self._unfunded: set[int] = set()
        self._in_flight: dict[int, float] = {}
        self._changed = threading.Condition()

    def cost(self, model: str, usage: Usage) -> float:
        """Return the dollars that this usage costs."""
        by_family = next((price for word, price in PRICES.items() if word in model), UNKNOWN_PRICE)
        price_in, price_out = self._prices.get(model, by_family)
        written = usage.cache_creation_input_tokens or 0
        weighed = usage.input_tokens + written * CACHE_WRITE + usage.cached * CACHE_READ
        searches = usage.server_tool_use.web_search_requests if usage.server_tool_use else 0
        return (weighed * price_in + usage.output_tokens * price_out) / 1e6 + searches * WEB_SEARCH

    def share(self, model: str, usage: Usage) -> float:
        """Return the share of the budget that this usage takes."""
        used = [(self.cost(model, usage), self.dollars), (usage.input + usage.output_tokens, self.tokens)]
        return max(amount / cap if cap else math.inf for amount, cap in used if cap is not None)

    def open_pass(self, needs: dict[int, float], ceiling: float) -> None:
        """Start a pass that may bring the spending up to `ceiling`.

        `needs` is the least that each worker takes. It is held back for as many as it can be, in rank order.
        """
        self._ceiling, self._held, self._unfunded = ceiling, {}, set()
        for rank, need in sorted(needs.items()):
            if self._unfunded or need > self._free(rank):
                self._unfunded.add(rank)
            else:
                self._held[rank] = need

    def may_read_on(self, rank: int, this_turn: float, last_turn: float) -> bool:
        """Return whether a worker can afford a last turn after this one. If not, this one is its last.

        One for which nothing is held waits for what the others leave. Raises `GaveUp` if that is too little.
        """
        with self._changed:
            while rank in self._unfunded:
                if rank == min(self._unfunded) and this_turn <= self._free(rank):
                    self._unfunded.remove(rank)
                elif rank == min(self._unfunded) and not self._held:
                    raise self._exhausted()
                else:
                    self._changed.wait()
            affordable = this_turn + last_turn <= self._free(rank)
            self._held[rank] = this_turn + last_turn if affordable else this_turn
            self._changed.notify_all()
            return affordable

    @contextlib.contextmanager
    def reserve(self, rank: int, model: str, size: int, longest: int) -> Iterator[int]:
        """Set aside the most that a request of `size` tokens could cost, and give its `max_tokens`.

        That is `longest`, or less if no more can be paid for. Raises `GaveUp` if it would be too little.
        """

        def at_worst(reply: int) -> float:
            return self.share(model, Usage(cache_creation_input_tokens=size, output_tokens=reply))

        with self._changed:
            while self.spent + sum(self._in_flight.values()) + at_worst(longest) > 1:
                if self._in_flight:
                    self._changed.wait()
                elif (longest := longest * 3 // 4) < min(SHORTEST_REPLY, size):
                    raise self._exhausted()
            self._in_flight[rank] = at_worst(longest)
        try:
            yield longest
        finally:
            with self._changed:
                del self._in_flight[rank]
                self._changed.notify_all()

    def charge(self, rank: int, model: str, usage: Usage) -> None:
        """Count a reply's usage as spent, out of what is held for its worker."""
        with self._changed:
            self.spent += (share := self.share(model, usage))
            self._held[rank] = max(0, self._held.get(rank, 0) - share)

    def release(self, rank: int) -> None:
        """Give what is held for a worker that has ended to the others."""
        with self._changed:
            self._held.pop(rank, None)
            self._unfunded.discard(rank)
            self._changed.notify_all()

    def _free(self, rank: int) -> float:
        return self._ceiling - self.spent - sum(held for other, held in self._held.items() if other != rank)

    def _exhausted(self) -> GaveUp:
        flags = "--ai-max-cost" if self.tokens is None else "--ai-max-cost and --ai-budget"
        return GaveUp(f"the budget was spent (see {flags})")


def _parse_price(text: str) -> tuple[str, tuple[float, float]]:
    if not (parts := _PRICE.fullmatch(text)):
        raise DepbumpError(
            f"DEPBUMP_AI_PRICES: {text!r} is not a price. Write dollars for a million tokens in and out, "
            "as in my-model=3/15."
        )
    return parts[1], (float(parts[2]), float(parts[3]))
