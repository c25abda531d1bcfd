"""Times `depbump --ai` against a scripted Messages server, and counts what is sent to it.

python -m bench.model --mirror URL REPO...
"""

import argparse
import json
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from statistics import mean

from bench.timing import DEPBUMP, clean_environment, measure, table
from tests.support.messages import Messages, Turn, call, reply, submit, tokens

STAGES = "research", "consolidate", "assess", "recheck"
THINKING = {"research": 200, "consolidate": 500, "assess": 1000, "recheck": 300}
"""Tokens that are added to each reply, so that it costs about what a real one may."""
HEADER = [
    "Pages read by a researcher, an assessor",
    "Assessed",
    "Not sent",
    "Seconds in all",
    "In the passes",
    "CPU, s",
    f"Requests: {', '.join(STAGES)}",
    "Input tokens an upgrade",
    "Of which not cached",
    "Largest request",
    "Characters a page",
    "Cost",
    "Requests of a second run",
]


def act(turn: Turn, pages: dict[str, int], counts: dict[tuple[str, str], int]) -> dict[str, object]:
    """Play a worker that reads real pages, one a turn, and then makes one claim that holds."""
    key = turn.stage, turn.brief
    if "Your context is nearly full" in turn.told:
        return reply("I have found nothing yet.")
    if counts.get(key, 0) < pages.get(turn.stage, 0) and not turn.is_last:
        counts[key] = counts.get(key, 0) + 1
        return reply(_next_page(turn))
    cited = re.search(r"(?m)^\[(\d+)\] (?:note|doubt).*\n  (\S+):(\d+)\|([^…\n]+)", turn.brief)
    if turn.stage != "assess" or not cited:
        return submit()
    claim = {"item": int(cited[1]), "path": cited[2], "line": int(cited[3]), "code": cited[4]}
    return submit(
        hits=[claim | {"effect": "review", "reason": "Its behaviour may change, as the notes say."}]
    )


def _next_page(turn: Turn) -> dict[str, object]:
    """Go on through the file that is open, round and round, or else find one to open."""
    if span := re.match(r"(\S+), lines \d+ to (\d+) of (\d+)", turn.told):
        return call("read", source=span[1], line=int(span[2]) % int(span[3]) + 1)
    if turn.stage == "assess":
        rest = re.findall(r"The rest is in `(\S+)`, lines (\d+)", turn.brief) or [("@notes", 1)]
        return call("read", source=rest[-1][0], line=int(rest[-1][1]))
    found = re.match(r"(\w+) package (\S+), from \S+ to (\S+)\.\n", turn.brief)
    assert found
    ecosystem, name, target = found.groups()
    if "`@notes` has 0 entries" not in turn.brief:
        return call("read", source="@notes")
    readme = "README.md" if ecosystem == "npm" else f"{name.replace('-', '_')}-{target}.dist-info/METADATA"
    return call("read", source=f"@new/{readme}")


def compare(repo: Path, mirror: str, delay: float, readings: list[str]) -> None:
    """Print a row for each reading. The first starts from an empty cache, the others from a warm one."""
    server, rows = Messages(delay), []
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(repo, Path(scratch, "repo"), ignore=shutil.ignore_patterns(".depbump")))
        registries = {"PIP_INDEX_URL": f"{mirror}/pypi/simple/", "npm_config_registry": f"{mirror}/npm/"}
        env = clean_environment(Path(scratch)) | registries | server.env
        for reading in readings:
            # Another address of the same server makes the results of the rows before count for nothing.
            rows.append(_row(server, copy, env | {"DEPBUMP_AI_URL": f"{server.url}/{reading}"}, reading))
    server.close()
    print(repo.name)
    table(HEADER, rows)


def _row(server: Messages, repo: Path, env: dict[str, str], reading: str) -> list[str]:
    pages, counts = dict(zip(("research", "assess"), map(int, reading.split(",")), strict=True)), {}

    def answer(turn: Turn) -> dict[str, object]:
        said = act(turn, pages, counts)
        output = tokens(said["content"]) + THINKING[turn.stage]
        return said | {"output_tokens": min(output, turn.body["max_tokens"])}

    server.default, command = answer, [DEPBUMP, "plan", "--ai", "--ignore", "docker:*"]
    cost = measure(command, repo, env)
    turns, plan = server.restart(), json.loads((repo / ".depbump/plan.json").read_bytes())
    measure(command, repo, env)
    upgrades, spending = plan["upgrades"], plan["spending"]
    assessed = {turn.package for turn in turns if turn.stage in ("assess", "recheck")}
    others = Counter(one["basis"] or one["verdict"] for one in upgrades if one["name"] not in assessed)
    unaided = sum("without the model" in notice for one in upgrades for notice in one["notices"])
    sent = sum(spent["input"] for spent in spending)
    return [
        reading.replace(",", ", "),
        f"{len(assessed)}, of which {unaided} failed",
        ", ".join(f"{number} {verdict}" for verdict, number in others.items()),
        f"{cost.wall:.0f}",
        f"{max(turn.ended for turn in turns) - turns[0].started:.0f}",
        f"{cost.cpu:.0f}",
        ", ".join(str(sum(turn.stage == stage for turn in turns)) for stage in STAGES),
        f"{sent / len(upgrades):,.0f}",
        f"{(sent - sum(spent['cached'] for spent in spending)) / len(upgrades):,.0f}",
        f"{max(turn.tokens for turn in turns):,}",
        f"{mean([len(turn.told) for turn in turns if turn.number] or [0]):,.0f}",
        f"${sum(spent['cost'] for spent in spending):.2f}",
        str(len(server.restart())),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.model")
    parser.add_argument("repos", nargs="+", type=Path)
    parser.add_argument("--mirror", required=True, metavar="URL", help="laid out as bench/mirror.py's")
    parser.add_argument("--delay", type=float, default=5, help="seconds for each reply")
    pages = "the pages that each researcher and each assessor reads (repeatable; default: 1,1 and 24,3)"
    parser.add_argument("--pages", action="append", metavar="R,A", help=pages)
    arguments = parser.parse_args()
    for path in arguments.repos:
        compare(
            path.resolve(), arguments.mirror.rstrip("/"), arguments.delay, arguments.pages or ["1,1", "24,3"]
        )
