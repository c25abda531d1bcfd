"""Runs one task's agent, accounts for it, and never pays for the same reply twice."""

import contextlib
import json
import time
from typing import Any

import msgspec
from msgspec import Struct

from depbump import __version__
from depbump.ai.agent import Agent
from depbump.ai.client import Client
from depbump.ai.errors import GaveUp, NoAnswer
from depbump.ai.messages import Json, Reply, Usage, tokens
from depbump.ai.task import Task
from depbump.api.context import Context
from depbump.plan.store import Store, file_name
from depbump.records.errors import DepbumpError
from depbump.records.wording import count
from depbump.system.cache import digest

PAGE_TOKENS, CALL_TOKENS, ANSWER_TOKENS = 2500, 400, 1500
"""What an estimate assumes for a page that is read, a reply that asks for it, and a final answer."""


class _Turn(Struct):
    may_read_on: bool
    reply: Reply


class _Record(Struct):
    """What a worker has been paid for: its turns so far, or else its result."""

    key: str
    turns: list[_Turn] = []
    result: Any = None
    expires: float | None = None
    cut_short_at: tuple[float, int | None] | None = None
    """The caps that ended it early. With other caps it is worth doing again."""


class Worker:
    """One task in a pass. It is its agent's `Channel`."""

    def __init__(self, context: Context, output: Store, client: Client, task: Task[Any], model: str) -> None:
        self.settings, self.cache, self.output = context.settings, context.cache, output
        self.client, self.budget, self.task, self.model = client, client.budget, task, model
        self.agent = Agent(task, model, self.settings.ai_window)
        self.rank = 0
        self.usages: list[Usage] = []
        """Those of the requests that this run paid for."""
        self.failure = ""
        """Why it has no result, as a clause."""
        self._stem = file_name(task.stage, task.name[:120], digest(task.name)[:6])
        self._state: Json = {"state": "waiting", "model": model, "requests": 0, "tokens": 0}
        self._caps = self.budget.dollars, self.budget.tokens
        self._size = tokens(first := self.agent.request())
        self._key = digest(__version__, self.settings.ai_provider, self.settings.ai_url, first, task.inputs)
        self._record = self._recall()
        self._turn = self._sent = 0
        """The number of the turn, and the tokens of the last request, which the service has cached."""
        self._may_read_on = True

    @property
    def is_done(self) -> bool:
        """Whether an earlier run left its result."""
        return self._record.result is not None

    def expected(self, reads: int) -> Usage:
        """Estimate the usage of the whole task, if it reads this many pages, one a turn."""
        grown = PAGE_TOKENS + CALL_TOKENS
        return Usage(
            cache_creation_input_tokens=self._size + reads * grown,
            cache_read_input_tokens=sum(self._size + turn * grown for turn in range(reads)),
            output_tokens=ANSWER_TOKENS + reads * CALL_TOKENS,
        )

    def work(self) -> Any:
        """Return the task's result, or None with the cause in `failure`."""
        if self.is_done:
            self.note(state="cached")
            return msgspec.convert(self._record.result, type(self.task.result))
        try:
            self.agent.run(self)
        except Exception as error:  # it costs this worker's upgrade alone
            if not (isinstance(error, GaveUp) and self.agent.has_answered):
                self._fail(error)
                return None
            self._may_read_on = False
        finally:
            if self.task.file_tools:
                self.task.file_tools.close()
        task, lifetime = self.task, self.task.lifetime()
        task.finish()
        expires = None if lifetime is None else time.time() + lifetime
        self._record = _Record(self._key, [], task.result, expires, None if self._may_read_on else self._caps)
        self._keep()
        self.note(
            state="done", result=f"{count(len(task.accepted), 'claim')} kept, {len(task.dropped)} dropped"
        )
        return task.result

    def may_read_on(self, size: int) -> bool:
        if self._turn < len(self._record.turns):
            self._may_read_on = self._record.turns[self._turn].may_read_on
        elif self.settings.ai_dry_run:
            self.output.write(f"requests/{self._stem}.json", json.dumps(self.agent.request(), indent=2))
            raise GaveUp("this is a dry run")
        elif self.settings.offline:
            raise GaveUp("--offline allows no request")
        elif self._may_read_on:
            cached = self._sent if self._sent <= size else 0
            this_turn = Usage(0, ANSWER_TOKENS, size - cached, cached)
            last_turn = Usage(0, CALL_TOKENS, 2 * PAGE_TOKENS if self.task.file_tools else 0, size)
            shares = (self.budget.share(self.model, usage) for usage in (this_turn, last_turn))
            self._may_read_on = self.budget.may_read_on(self.rank, *shares)
        return self._may_read_on

    def send(self, request: Json, size: int) -> Reply:
        """Return the next reply. A conversation that was cut short is first played again from its record."""
        if self._turn == len(self._record.turns):
            reply = self.client.send(request, self.rank, size, lambda: self.note(state="running"))
            self.usages.append(reply.usage)
            self._record.turns.append(_Turn(self._may_read_on, reply))
            self._keep()
            spent = sum(usage.input + usage.output_tokens for usage in self.usages)
            self.note(requests=len(self.usages), tokens=spent)
            self._sent = size if reply.usage.cached or reply.usage.cache_creation_input_tokens else 0
        self._turn += 1
        return self._record.turns[self._turn - 1].reply

    def note(self, **state: Any) -> None:
        """Update the worker's state in `run.toml`."""
        if not state.items() <= self._state.items():
            self._state = self._state | state
            self.register()
            self.output.record(finished=False)

    def register(self) -> None:
        self.output.workers[f"model/{self._stem}"] = self._state

    def interrupt(self) -> None:
        if self._state["state"] in ("waiting", "running"):
            self.note(state="interrupted")

    def _fail(self, error: Exception) -> None:
        is_known = isinstance(error, GaveUp | DepbumpError)
        self.failure = str(error) if is_known else f"depbump failed ({error!r}; please report it)"
        if isinstance(error, NoAnswer):
            self._record = _Record(self._key)
            self._keep()
        self.note(state="failed" if self._state["state"] == "running" else "skipped", result=self.failure)

    def _keep(self) -> None:
        """Store the record. Only one that knows nothing of the repo goes into the shared cache."""
        stored = msgspec.json.encode(self._record)
        if self._record.expires:
            self.cache.write("model", self._key, stored)
        self.output.write_own(f"model/{self._stem}.json", stored)

    def _recall(self) -> _Record:
        for stored in self.cache.read("model", self._key), self.output.read_own(f"model/{self._stem}.json"):
            with contextlib.suppress(msgspec.DecodeError):
                record = msgspec.json.decode(stored or b"", type=_Record)
                if record.result is not None:
                    msgspec.convert(record.result, type(self.task.result))
                has_expired = record.expires and record.expires < time.time()
                is_stale = has_expired or record.cut_short_at not in (None, self._caps)
                if record.key == self._key and (self.settings.offline or not is_stale):
                    return record
        return _Record(self._key)
