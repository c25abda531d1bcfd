"""Scores the verdicts on upgrades whose outcome is known: `python -m bench.accuracy [--ai] [FILE...]`.

A case is a published client, one of its dependencies and two versions. Its truth is what happened under the
second version: to a script that passed under the first, or to `cargo check` or `go vet`.

With --ai it plans each case with Claude too, and prints both scores and the cost. That needs a key.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from .clients import CLIENTS, Case, get_program
from .timing import DEPBUMP, table

LINE_SLACK = 2
FIGURES = "breaks called safe", "breaks located", "safe cleared", "safe called breaks"


def plan(repo: Path, case: Case, options: list[str]) -> dict[str, Any]:
    """Return the plan of a case's one upgrade."""
    only = f"--only={case['dependency']}@{case['to']}"
    argv = DEPBUMP, "plan", only, "--sources=registry", "--format=json", *options
    made: dict[str, Any] = json.loads(subprocess.run(argv, cwd=repo, stdout=subprocess.PIPE).stdout)
    if faults := [one["message"] for one in made["problems"] if one["subject"] == "--ai"]:
        raise SystemExit(faults[0])  # the scores would be those without the model
    return made


def score(case: Case, made: dict[str, Any]) -> dict[str, bool]:
    """Return whether the plan counts toward each figure that applies to the case."""
    rows = (row for row in made["upgrades"] if row["name"] == case["dependency"])
    upgrade = next(rows, {"verdict": "no verdict", "findings": []})
    verdict = upgrade["verdict"]
    cited = [site for one in upgrade["findings"] if one["effect"] != "info" for site in one["sites"]]
    sites = [site.rsplit(":", 1) for site in case["sites"]]
    found = sum(
        any(path == one["path"] and abs(int(line) - one["line"]) <= LINE_SLACK for one in cited)
        for path, line in sites
    )
    got = f"{verdict} ({upgrade['basis']})" if upgrade.get("basis") else verdict
    print(f"{case['id']}: {case['truth']}, got {got}; cited {found} of {len(sites)} lines", file=sys.stderr)
    if case["truth"] == "safe":
        return {"safe cleared": verdict == "safe", "safe called breaks": verdict == "breaks"}
    return {
        "breaks called safe": verdict == "safe",
        "breaks located": verdict in ("breaks", "review") and found > 0,
    }


def main(paths: list[Path], modes: dict[str, list[str]]) -> None:
    """Score the cases in each mode, which is a name with its options."""

    def plan_in_each_mode(case: Case) -> dict[str, dict[str, Any]]:
        with tempfile.TemporaryDirectory() as folder:
            repo = (get_program if "files" in case else CLIENTS[case["ecosystem"]])(case, Path(folder))
            return {mode: plan(repo, case, options) for mode, options in modes.items()}

    cases = [json.loads(line) for path in paths for line in path.read_text().splitlines()]
    tallies: defaultdict[tuple[str, ...], Counter[tuple[str, bool]]] = defaultdict(Counter)
    spending = []
    with ThreadPoolExecutor(2) as pool:
        for case, plans in zip(cases, pool.map(plan_in_each_mode, cases), strict=True):
            for mode, made in plans.items():
                outcome = score(case, made)
                spending += made["spending"]
                for batch in str(case.get("batch", "")), "all":
                    tallies[case["ecosystem"], batch, mode].update(outcome.items())
    rows = [
        [*key, *(f"{tally[name, True]} of {tally[name, True] + tally[name, False]}" for name in FIGURES)]
        for key, tally in sorted(tallies.items())
        if key[1]
    ]
    table(["ecosystem", "batch", "model", *FIGURES], rows)
    if spending:
        cost, sent = (sum(spent[name] for spent in spending) for name in ("cost", "input"))
        print(
            f"Claude cost ${cost:.2f}: ${cost / len(cases):.3f} and {sent // len(cases):,} input tokens a"
            " case."
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.accuracy")
    parser.add_argument("files", nargs="*", type=Path, help="default: the Python and JavaScript cases")
    parser.add_argument("--ai", action="store_true", help="also plan each case with Claude")
    parser.add_argument(
        "--ai-max-cost", default="0.50", metavar="DOLLARS", help="for each case (default: 0.50)"
    )
    arguments = parser.parse_args()
    usual = [Path(__file__).parent / f"cases/impact-{name}.jsonl" for name in ("python", "javascript")]
    with_model = {"Claude": ["--ai", "--ai-max-cost", arguments.ai_max_cost]} if arguments.ai else {}
    main(arguments.files or usual, {"none": [], **with_model})
