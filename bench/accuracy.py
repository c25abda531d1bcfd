"""Scores the verdicts on upgrades whose outcome is known: `python -m bench.accuracy FILE...`.

A case is a published client, one of its dependencies and two versions. Its truth is what happened under the
second version: to a script that passed under the first, or to `cargo check` or `go vet`.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .clients import CLIENTS, Case, get_program
from .timing import DEPBUMP, table

LINE_SLACK = 2
FIGURES = "breaks called safe", "breaks located", "safe cleared", "safe called breaks"


def assess(case: Case) -> tuple[str, set[tuple[str, int]]]:
    """The verdict, and the lines that are cited as broken or to review."""
    with tempfile.TemporaryDirectory() as folder:
        repo = (get_program if "files" in case else CLIENTS[case["ecosystem"]])(case, Path(folder))
        only = f"--only={case['dependency']}@{case['to']}"
        argv = DEPBUMP, "plan", only, "--sources=registry", "--format=json"
        plan = json.loads(subprocess.run(argv, cwd=repo, stdout=subprocess.PIPE).stdout)
    rows = (row for row in plan["upgrades"] if row["name"] == case["dependency"])
    upgrade = next(rows, {"verdict": "no verdict", "findings": []})
    sites = [site for one in upgrade["findings"] if one["effect"] != "info" for site in one["sites"]]
    return upgrade["verdict"], {(site["path"], site["line"]) for site in sites}


def score(case: Case) -> dict[str, bool]:
    verdict, cited = assess(case)
    sites = [site.rsplit(":", 1) for site in case["sites"]]
    found = sum(
        any(path == at and abs(int(line) - n) <= LINE_SLACK for at, n in cited) for path, line in sites
    )
    print(
        f"{case['id']}: {case['truth']}, got {verdict}; cited {found} of {len(sites)} lines", file=sys.stderr
    )
    if case["truth"] == "safe":
        return {"safe cleared": verdict == "safe", "safe called breaks": verdict == "breaks"}
    return {
        "breaks called safe": verdict == "safe",
        "breaks located": verdict in ("breaks", "review") and found > 0,
    }


def main(paths: list[str]) -> None:
    cases = [json.loads(line) for path in paths for line in Path(path).read_text().splitlines()]
    tallies: defaultdict[tuple[str, str], Counter[tuple[str, bool]]] = defaultdict(Counter)
    with ThreadPoolExecutor(2) as pool:
        for case, outcome in zip(cases, pool.map(score, cases), strict=True):
            for batch in str(case["batch"]), "all":
                tallies[case["ecosystem"], batch].update(outcome.items())
    rows = [
        [*batch, *(f"{tally[name, True]} of {tally[name, True] + tally[name, False]}" for name in FIGURES)]
        for batch, tally in sorted(tallies.items())
    ]
    table(["ecosystem", "batch", *FIGURES], rows)


if __name__ == "__main__":
    main(sys.argv[1:])
