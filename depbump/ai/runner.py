"""Runs the workers of a pass, accounts for each of them, and never pays for the same reply twice."""

import contextlib
import functools
import hashlib
import json
import threading
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from depbump import __version__
from depbump.ai.agent import CONTINUING, Agent, NoAnswer, tokens
from depbump.ai.client import Client, Json, Reply
from depbump.ai.file_tools import PAGE
from depbump.ai.rate_limit import GaveUp
from depbump.ai.task import Stage, Task
from depbump.api.context import Context
from depbump.plan.store import Store, file_name
from depbump.records.errors import DepbumpError
from depbump.records.plan import Spending
from depbump.records.wording import count
from depbump.system.cache import digest
from depbump.system.console import Progress
from depbump.system.workers import parallel

R = TypeVar("R")
CHEAP, CAPABLE = "claude-haiku-5-5", "claude-sonnet-5-6"
SHARES: dict[Stage, float] = {"research": 0.5, "consolidate": 0.6, "assess": 1, "fix": 1}
"""How much of the budget may be gone when a pass ends: research that nobody assesses is wasted."""
ESTIMATED_READS = 3
ESTIMATED_OUTPUT = 1500


class Record(Struct):
    """What a worker has been paid for: its replies so far, by their requests, or else its result."""

    key: str
    replies: dict[str, Reply] = {}
    result: Any = None
    expires: float | None = None


@functools.cache
def _client(context: Context) -> Client:
    """One budget for the run, where `apply` both plans and fixes."""
    return Client(context.settings)


class Runner:
    def __init__(self, context: Context, output: Store) -> None:
        self.context, self.settings, self.output = context, context.settings, output
        self.client = _client(context)
        self.spending: dict[Stage, Spending] = {}
        self.failures: dict[Task[Any], str] = {}
        self.unsent: dict[Stage, Counter[str]] = {}
        """The estimate of a dry run."""
        self._lock = threading.Lock()

    def model(self, stage: Stage) -> str:
        own: str | None = getattr(self.settings, f"{stage}_model")
        return own or self.settings.model or (CHEAP if stage in ("research", "consolidate") else CAPABLE)

    def run(self, tasks: Sequence[Task[R]]) -> list[R | None]:
        """`tasks` are of one pass, the riskiest first. One that fails gives None, and is in `failures`."""
        if not tasks:
            return []
        stage = tasks[0].stage
        self.spending.setdefault(stage, Spending(stage=stage, model=self.model(stage)))
        workers = [Worker(self, task, rank) for rank, task in enumerate(tasks)]
        self.client.gate.open(len(tasks), SHARES[stage])
        self.output.record(finished=False)

        def work(worker: Worker) -> R | None:
            try:
                result: R | None = worker.work()
                return result
            finally:
                self.client.gate.leave(worker.rank)
                progress.advance(worker.task.name)

        try:
            with Progress(f"Claude: {stage}", len(tasks)) as progress:
                return parallel(work, workers)
        except KeyboardInterrupt:
            self.client.gate.close("it was interrupted")
            for worker in workers:
                if worker.state["state"] in ("waiting", "running"):
                    worker.note(state="interrupted")
            raise

    def count(self, stage: Stage, **amounts: int) -> None:
        with self._lock:
            for name, amount in amounts.items():
                setattr(self.spending[stage], name, getattr(self.spending[stage], name) + amount)

    def hold_back(self, worker: "Worker", request: Json) -> None:
        self.output.write(f"requests/{worker.stem}.json", json.dumps(request, indent=2))
        reads = ESTIMATED_READS if worker.task.desk else 0
        size = sum(tokens(request) + turn * PAGE // 3 for turn in range(reads + 1))
        with self._lock:
            self.unsent.setdefault(worker.task.stage, Counter()).update(workers=1, input=size)

    def estimate(self) -> list[str]:
        if not self.unsent:
            return ["Dry run: nothing would be sent, as every result is at hand or needs no model."]
        lines = [
            f"Dry run, {stage}: {count(size['workers'], 'worker')} on {self.model(stage)}, about"
            f" {size['input']:,} tokens in and {size['workers'] * ESTIMATED_OUTPUT:,} out."
            for stage, size in self.unsent.items()
        ]
        return [
            *lines,
            "Nothing was sent. Each worker's first request is in requests/ in the output folder. The"
            f" estimate assumes {ESTIMATED_READS} pages read by each."
            f" The cap is {self.client.gate.budget:,} tokens.",
        ]


class Worker:
    def __init__(self, crew: Runner, task: Task[Any], rank: int) -> None:
        self.crew, self.task, self.rank = crew, task, rank
        self.settings, self.cache, self.output = crew.settings, crew.context.cache, crew.output
        self.agent = Agent(task, crew.model(task.stage), self.settings.ai_window, self._ask)
        self.stem = file_name(task.stage, task.name[:120], digest(task.name)[:6])
        service = self.settings.ai_provider, self.settings.ai_url
        self.key = digest(__version__, service, self.agent.request(), task.inputs)
        self.record = Record(self.key)
        self.state: Json = {"state": "waiting", "model": self.agent.model, "requests": 0, "tokens": 0}
        self.output.workers[f"model/{self.stem}"] = self.state

    def work(self) -> Any:
        self.record = self._recall()
        if self.record.result is not None:
            with contextlib.suppress(msgspec.ValidationError):
                result = msgspec.convert(self.record.result, type(self.task.result))
                self.note(state="cached")
                return result
        try:
            self.agent.run()
        except Exception as error:  # it costs this worker's upgrades alone
            is_known = isinstance(error, GaveUp | DepbumpError)
            cause = str(error) if is_known else f"depbump failed ({error!r}; please report it)"
            self.crew.failures[self.task] = cause
            if isinstance(error, NoAnswer):
                self.record = Record(self.key)
                self._keep()
            self.note(state="failed" if self.state["state"] == "running" else "skipped", result=cause)
            return None
        task, lifetime = self.task, self.task.lifetime()
        self.crew.count(task.stage, dropped=task.dropped)
        expires = None if lifetime is None else time.time() + lifetime
        self.record = Record(self.key, result=task.result, expires=expires)
        self._keep()
        self.note(state="done", result=f"{count(len(task.accepted), 'claim')} kept, {task.dropped} dropped")
        return task.result

    def _ask(self, request: Json, size: int) -> Reply:
        """A conversation that was cut short is played again from its record, up to where it stopped."""
        if reply := self.record.replies.get(asked := digest(request)):
            return reply
        if self.settings.ai_dry_run:
            self.crew.hold_back(self, request)
            raise GaveUp("this is a dry run")
        if self.settings.offline:
            raise GaveUp("--offline allows no request")
        reply = self.crew.client.send(request, self.rank, size, lambda: self.note(state="running"))
        used = reply.usage
        self.crew.count(
            self.task.stage, requests=1, input=used.input, cached=used.cached, output=used.output_tokens
        )
        if reply.stop_reason in CONTINUING:
            self.record.replies[asked] = reply
            self._keep()
        spent = self.state["tokens"] + used.input + used.output_tokens
        self.note(requests=self.state["requests"] + 1, tokens=spent)
        return reply

    def note(self, **state: Any) -> None:
        if not state.items() <= self.state.items():
            self.state = self.output.workers[f"model/{self.stem}"] = self.state | state
            self.output.record(finished=False)

    def _keep(self) -> None:
        """What may hold the repo's code goes into the output folder. The cache gets only a receipt for it."""
        stored = msgspec.json.encode(self.record)
        if self.record.expires:
            self.cache.write("model", self.key, stored)
        self.cache.write("receipts", _receipt(stored), b"ours")
        self.output.write(f"model/{self.stem}.json", stored)

    def _recall(self) -> Record:
        """A pull request can bring an output folder of its own, but it cannot write a receipt."""
        own = self.output.read(f"model/{self.stem}.json")
        is_ours = self.cache.read("receipts", _receipt(own))
        for stored in self.cache.read("model", self.key), is_ours and own:
            with contextlib.suppress(msgspec.DecodeError):
                record = msgspec.json.decode(stored or b"", type=Record)
                is_stale = record.expires and record.expires < time.time() and not self.settings.offline
                if record.key == self.key and not is_stale:
                    return record
        return Record(self.key)


def _receipt(stored: bytes) -> str:
    return hashlib.sha256(stored).hexdigest()
