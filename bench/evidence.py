"""Measures whether the assessor is given what it needs: `python -m bench.evidence`. No model is asked.

Each case of bench/cases/evidence.jsonl is a real break that planning alone does not locate, with texts of the
package's code or notes that decide it. The evidence counts if one of them is in the brief, or in the result
of one call that follows from the brief without knowing the answer:

- the next page of a document that the brief cuts short, `@tests`, or `@all-changes` where it is named;
- the first page of a changed file that the brief names;
- a search of `@diff` or `@notes` for a name on a broken line: one that is called, or of five letters or more.
"""

import contextlib
import json
import re
import sys
import tempfile
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.clients import CLIENTS, Case
from bench.timing import table
from depbump.ai.assessor import SecondLook
from depbump.ai.brief import ALL_CHANGES, NOTES, TESTS
from depbump.ai.errors import RejectedClaim
from depbump.ai.file_tools import find_quote
from depbump.ai.passes import Passes
from depbump.api.context import Context
from depbump.api.settings import load
from depbump.plan.pipeline import make_plan
from depbump.records.plan import Plan
from depbump.system.repo import Repo

CASES = Path(__file__).parent / "cases"


def prepare(case: Case, folder: Path) -> tuple[Plan, SecondLook | None]:
    """Plan a case's repo without a model, and return the plan and the task that a model would get."""
    repo, tasks = Repo(folder), []

    def keep_tasks(*arguments: Any) -> Passes:
        tasks.extend((passes := Passes(*arguments)).assessments())
        return passes

    settings = load(Namespace(only=[f"{case['dependency']}@{case['to']}"], sources=["registry"]), None)
    plan = make_plan(Context(settings, repo), repo, run_passes=keep_tasks)
    return plan, next((task for task in tasks if task.case.row.name == case["dependency"]), None)


def results(case: Case, task: SecondLook) -> Iterator[tuple[str, str]]:
    """Yield the brief, and then each call that follows from it, with its result."""
    tools = task.shown.tools
    yield "brief", task.brief
    reads = [
        (name, int(line)) for name, line in re.findall(r"The rest is in `(\S+)`, lines (\d+)", task.brief)
    ]
    reads += [(path, 1) for path in dict.fromkeys(re.findall(r"@diff/[^\s,`]+", task.brief))]
    reads += [(TESTS, 1), (ALL_CHANGES, 1)] if ALL_CHANGES in task.brief else [(TESTS, 1)]
    sites = (site.rpartition(":") for site in case["sites"])
    lines = ("".join(task.shown.files.lines(path)[int(line) - 1 : int(line)]) for path, _, line in sites)
    names = dict.fromkeys(name for line in lines for name in re.findall(r"[A-Za-z_]\w{4,}|\w+(?=\()", line))
    for source, line in reads:
        with contextlib.suppress(RejectedClaim):
            yield f"read {source} from line {line}", tools.read(source, line)
    for name, within in ((name, within) for name in names for within in (NOTES, "@diff")):
        with contextlib.suppress(RejectedClaim):
            yield f"search {within} for {name}", tools.search(name, within)


def reach(case: Case, folder: Path) -> tuple[str, str]:
    """Return the verdict without a model, and the first place where the deciding evidence is shown."""
    plan, task = prepare(case, folder)
    shown = results(case, task) if task else ()
    found = (call for call, text in shown if any(find_quote(one, text) for one in case["evidence"]))
    return plan.upgrades[0].verdict, next(found, "")


def main(only: list[str]) -> None:
    known = {case["id"]: case for path in CASES.glob("impact-*.jsonl") for case in _read(path)}
    rows, tally = [], Counter[str]()
    for label in _read(CASES / "evidence.jsonl"):
        if not only or label["id"] in only:
            case = known[label["id"]] | label
            with tempfile.TemporaryDirectory() as folder:
                verdict, place = reach(case, CLIENTS[case["ecosystem"]](case, Path(folder)))
            tally["in the brief" if place == "brief" else "one call away" if place else "further"] += 1
            rows.append([case["id"], verdict, place or "not shown"])
    table(["Case", "Without a model", "The evidence"], rows)
    print(", ".join(f"{number} {place}" for place, number in tally.most_common()))


def _read(path: Path) -> list[Case]:
    return [json.loads(line) for line in path.read_text().splitlines()]


if __name__ == "__main__":
    main(sys.argv[1:])
