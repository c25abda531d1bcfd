"""Runs the tasks of a pass in parallel, within the pass's share of the budget."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from depbump.ai.client import Client
from depbump.ai.task import Stage, Task
from depbump.ai.worker import Worker
from depbump.api.context import Context
from depbump.plan.store import Store
from depbump.records.plan import Spending
from depbump.records.wording import count
from depbump.system.console import Progress, say
from depbump.system.workers import parallel

R = TypeVar("R")
CHEAP, CAPABLE = "claude-haiku-5-5", "claude-sonnet-5-6"
MODELS: dict[Stage, str] = {
    "research": CHEAP,
    "consolidate": CHEAP,
    "assess": CAPABLE,
    "recheck": CHEAP,
    "fix": CAPABLE,
}
PLANNED = 0.95
"""The share of the budget that is planned for. The rest is for replies that are longer than expected."""

_clients: WeakKeyDictionary[Context, Client] = WeakKeyDictionary()
"""One for each run, so that `apply` has one budget for its plan and its fixes."""


class Runner:
    """Runs passes, and keeps the account of what they cost and why any task failed."""

    def __init__(self, context: Context, output: Store) -> None:
        self.context, self.settings, self.output = context, context.settings, output
        self.client = _clients.get(context) or _clients.setdefault(context, Client(context.settings))
        self.budget = self.client.budget
        self.spending: dict[Stage, Spending] = {}
        self.failures: dict[Task[Any], str] = {}

    def model(self, stage: Stage) -> str:
        own: str | None = getattr(self.settings, f"{stage}_model")
        return own or self.settings.model or MODELS[stage]

    def run(
        self, tasks: Sequence[Task[R]], share: float = 1, later: Sequence[Task[Any]] = ()
    ) -> list[R | None]:
        """Run tasks, given the riskiest first. One that fails gives None, and its cause is in `failures`.

        They may take this `share` of what is left of the budget, but not what the `later` tasks need.
        """
        if not tasks:
            return []
        workers = list(map(self._worker, tasks))
        for rank, worker in enumerate(workers):
            worker.rank = rank
            worker.register()
        self.output.record(finished=False)
        left, kept = PLANNED - self.budget.spent, sum(self._need(self._worker(task)) for task in later)
        needs = {worker.rank: self._need(worker) for worker in workers if not worker.is_done}
        self.budget.open_pass(needs, self.budget.spent + min(left * share, left - kept))

        def work(worker: Worker) -> R | None:
            try:
                result: R | None = worker.work()
                return result
            finally:
                self.budget.release(worker.rank)
                progress.advance(worker.task.name)

        try:
            with Progress(f"Claude: {tasks[0].stage}", len(tasks)) as progress:
                results = parallel(work, workers)
        except KeyboardInterrupt:
            self.client.limiter.close("it was interrupted")
            for worker in workers:
                worker.interrupt()
            raise
        for worker in workers:
            self._account_for(worker)
        return results

    def estimate(self, tasks: Iterable[Task[Any]]) -> list[str]:
        """Return a line on the expected cost of each pass and one on the total, or none if all is at hand."""
        by_stage: dict[Stage, list[Worker]] = defaultdict(list)
        for worker in map(self._worker, tasks):
            if not worker.is_done:
                by_stage[worker.task.stage].append(worker)
        lines, total = [], 0.0
        for stage, workers in by_stage.items():
            usages = [worker.expected(worker.task.usual_reads) for worker in workers]
            total += (cost := sum(self.budget.cost(self.model(stage), usage) for usage in usages))
            lines.append(
                f"Claude, {stage}: {count(len(workers), 'worker')} on {self.model(stage)}, about"
                f" {sum(usage.input for usage in usages):,} tokens in, {dollars(cost)}."
            )
        cap = f"Claude: about {dollars(total)} in all. The cap is {dollars(self.budget.dollars)}."
        return [*lines, cap] if lines else []

    def report_cost(self) -> None:
        """Tell the user what the passes so far have cost, if anything."""
        if requests := sum(spent.requests for spent in self.spending.values()):
            cost = sum(spent.cost for spent in self.spending.values())
            say(f"Claude: {count(requests, 'request')} cost {dollars(cost)}.")

    def _worker(self, task: Task[Any]) -> Worker:
        return Worker(self.context, self.output, self.client, task, self.model(task.stage))

    def _need(self, worker: Worker) -> float:
        """Return the share of the budget with which a worker can read a little and hand in its answer."""
        if worker.is_done:
            return 0
        return self.budget.share(worker.model, worker.expected(min(worker.task.usual_reads, 2)))

    def _account_for(self, worker: Worker) -> None:
        stage = worker.task.stage
        spent = self.spending.setdefault(stage, Spending(stage=stage, model=worker.model))
        spent.dropped += len(worker.task.dropped)
        for usage in worker.usages:
            spent.requests += 1
            spent.input += usage.input
            spent.cached += usage.cached
            spent.output += usage.output_tokens
            spent.cost = round(spent.cost + self.budget.cost(worker.model, usage), 6)
        if worker.failure:
            self.failures[worker.task] = worker.failure


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.005 or not amount else "under $0.01"
