"""Scores the Rust and Go verdicts on upgrades that a compiler has judged: `python -m bench.compiled FILE...`.

A case is a published client, one of its dependencies and two versions. Its truth and its sites are what
`cargo check --all-targets` or `go vet ./...` said under the second version, having passed under the first.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from .timing import DEPBUMP, table

Case = dict[str, Any]
LINE_SLACK = 2
FIGURES = "breaks called safe", "breaks located", "safe cleared", "safe called breaks"


def run(folder: Path, *argv: str) -> str:
    return subprocess.run(argv, cwd=folder, check=True, capture_output=True, text=True).stdout


def get_crate(case: Case, folder: Path) -> Path:
    """The client, locked at the first version, with no Rust version of its own to block the second."""
    name = f"{case['client']}-{case['client_version']}"
    run(folder, "cargo", "info", f"{case['client']}@{case['client_version']}")
    home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    with tarfile.open(next(home.glob(f"registry/cache/*/{name}.crate"))) as archive:
        archive.extractall(folder, filter="data")
    repo = folder / name
    manifest = repo / "Cargo.toml"
    manifest.write_text(re.sub(r"(?m)^rust-version.*", "", manifest.read_text()))
    for toolchain in repo.glob("rust-toolchain*"):
        toolchain.unlink()
    run(repo, "cargo", "generate-lockfile")
    series = re.sub(r"^((?:0\.)*\d+).*", r"\1", case["from"])
    run(repo, "cargo", "update", f"{case['dependency']}@{series}", "--precise", case["from"])
    return repo


def get_module(case: Case, folder: Path) -> Path:
    """The client, which requires the first version, with a `go` line that does not block the second."""
    download = run(folder, "go", "mod", "download", "-json", f"{case['client']}@{case['client_version']}")
    repo = Path(shutil.copytree(json.loads(download)["Dir"], folder / "client"))
    run(repo, "chmod", "-R", "u+w", ".")
    shutil.rmtree(repo / "vendor", ignore_errors=True)  # a module's archive has only the list of it
    run(repo, "go", "mod", "edit", "-go", run(folder, "go", "env", "GOVERSION").strip().removeprefix("go"))
    run(repo, "go", "mod", "tidy")
    return repo


def assess(case: Case) -> tuple[str, set[tuple[str, int]]]:
    """The verdict, and the lines that are cited as broken or to review."""
    with tempfile.TemporaryDirectory() as folder:
        repo = {"cargo": get_crate, "golang": get_module}[case["ecosystem"]](case, Path(folder))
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
    tallies: defaultdict[tuple[str, str], Counter[tuple[str, bool]]] = defaultdict(Counter)
    for path in paths:
        for case in map(json.loads, Path(path).read_text().splitlines()):
            tallies[case["ecosystem"], str(case["batch"])].update(score(case).items())
    rows = [
        [*batch, *(f"{tally[name, True]} of {tally[name, True] + tally[name, False]}" for name in FIGURES)]
        for batch, tally in sorted(tallies.items())
    ]
    table(["ecosystem", "batch", *FIGURES], rows)


if __name__ == "__main__":
    main(sys.argv[1:])
