"""Times `depbump --ai` against a scripted Messages server, and counts what is sent to it.

python -m bench.model --mirror URL REPO...
"""

import argparse
import json
import re
import shutil
import tempfile
from pathlib import Path
from statistics import mean

from bench.timing import DEPBUMP, clean_environment, measure, table
from tests.support.messages import Messages, Turn, call, reply, submit

STAGES = "research", "consolidate", "assess"


def act(turn: Turn, calls: int) -> object:
    """Each researcher and assessor reads real pages, one a turn, and then makes one claim that holds."""
    if turn.stage == "research":
        return _research(turn, calls)
    cited = re.findall(r"(\S+):(\d+)\|(.+)", turn.brief) if turn.stage == "assess" else []
    if turn.stage == "assess" and turn.number < calls:
        return reply(call("read", source=cited[turn.number % len(cited)][0] if cited else ""))
    item = re.search(r"^(A\d+) ", turn.brief, re.MULTILINE)
    if not cited or not item:
        return submit()
    path, line, code = cited[0]
    claim = {"about": item[1], "effect": "review", "path": path, "line": int(line), "code": code}
    return submit(lines=[claim | {"reason": "Its behaviour may change, as the notes say."}])


def _research(turn: Turn, calls: int) -> object:
    found = re.match(r"(\w+) package (\S+), from \S+ to (\S+)\.", turn.brief)
    assert found
    ecosystem, name, target = found.groups()
    readme = "README.md" if ecosystem == "npm" else f"{name.replace('-', '_')}-{target}.dist-info/METADATA"
    source = "@notes" if "The rest is in `@notes`" in turn.brief else f"new/{readme}"
    if turn.number < calls:
        span = re.search(r"lines \d+ to (\d+) of (\d+)", turn.told) if turn.number else None
        return reply(call("read", source=source, line=int(span[1]) % int(span[2]) + 1 if span else 1))
    quotes = re.findall(r"^\d+\|(?:\S+ \w+: )?([^<…\n]{40,160})", turn.told, re.MULTILINE)
    change = {"version": target, "kind": "breaking", "source": source, "names": ["something"]}
    advice = {"summary": "Something behaves in another way.", "migration": "Pass the old value explicitly."}
    return submit(changes=[change | advice | {"quote": quote} for quote in quotes[:1]])


def compare(repo: Path, mirror: str, delay: float, calls: list[int]) -> None:
    """The first row starts from an empty cache. In the others only the model's results are missing."""
    server, rows = Messages(delay), []
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(repo, Path(scratch, "repo"), ignore=shutil.ignore_patterns(".depbump")))
        registries = {"PIP_INDEX_URL": f"{mirror}/pypi/simple/", "npm_config_registry": f"{mirror}/npm/"}
        env = clean_environment(Path(scratch)) | registries | server.env
        for number in calls:
            server.default = lambda turn, number=number: act(turn, number)
            command = [DEPBUMP, "plan", "--model", f"scripted-{number}"]
            cost = measure(command, copy, env)
            turns, server.turns = server.turns, []
            upgrades = len(json.loads((copy / ".depbump/plan.json").read_bytes())["upgrades"])
            measure(command, copy, env)
            requests = " + ".join(str(sum(turn.stage == stage for turn in turns)) for stage in STAGES)
            waited = max(turn.ended for turn in turns) - turns[0].started if turns else 0
            tokens = [turn.tokens for turn in turns] or [0]
            read = [len(turn.told) for turn in turns if turn.number] or [0]
            sizes = f"{sum(tokens) / max(upgrades, 1):,.0f}", f"{max(tokens):,}", f"{mean(read):,.0f}"
            times = f"{cost.wall:.0f}", f"{waited:.0f}", f"{cost.cpu:.0f}"
            rows.append([str(number), str(upgrades), *times, requests, *sizes, str(len(server.turns))])
            server.turns = []
    server.close()
    header = [f"{repo.name}: tool calls a worker", "Upgrades", "Seconds", "In the passes", "CPU, s"]
    more = "Characters a tool result", "Requests of a second run"
    table([*header, "Requests", "Input tokens an upgrade", "Largest", *more], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.model")
    parser.add_argument("repos", nargs="+", type=Path)
    parser.add_argument("--mirror", required=True, metavar="URL", help="laid out as bench/mirror.py's")
    parser.add_argument("--delay", type=float, default=5, help="seconds for each reply")
    parser.add_argument("--calls", type=int, nargs="+", default=[1, 2, 3], help="tool calls a worker")
    arguments = parser.parse_args()
    for path in arguments.repos:
        compare(path.resolve(), arguments.mirror.rstrip("/"), arguments.delay, arguments.calls)
