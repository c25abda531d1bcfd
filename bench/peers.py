"""depbump beside pip, uv, npm, npm-check-updates and Renovate, cold and warm, through one mirror."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import httpx
import tomli_w

from bench.timing import DEPBUMP, Cost, clean_environment, measure, median, table

OUTDATED, PLAN = "depbump outdated", "depbump plan"
LOOK_UP = "Renovate's look-up"
SLOW_MBIT = 100
SOURCES = ".py", ".js", ".jsx", ".ts", ".tsx"
RENOVATE = "renovate --platform=local --dry-run=lookup"


def install(tools: Path) -> None:
    if not (tools / "py").exists():
        subprocess.run(["uv", "venv", "--quiet", "--seed", tools / "py"], check=True)
    if not (tools / "node_modules").exists():
        peers = ["renovate", "npm-check-updates"]
        subprocess.run(
            ["npm", "install", "--silent", "--ignore-scripts", "--prefix", tools, *peers], check=True
        )


def _renovate_config(mirror: str) -> str:
    registries = {"npm": f"{mirror}/npm/", "pypi": f"{mirror}/pypi/pypi/"}
    rules = [{"matchDatasources": [name], "registryUrls": [url]} for name, url in registries.items()]
    off = dict.fromkeys(("onboarding", "useCloudMetadataServices", "osvVulnerabilityAlerts"), False)
    return json.dumps(
        off
        | {
            "requireConfig": "ignored",
            "fetchChangeLogs": "off",
            "enabledManagers": ["npm", "pep621", "pip_requirements"],
            "hostRules": [{"enabled": False}, {"matchHost": "127.0.0.1", "enabled": True}],
            "packageRules": [*rules, {"matchDatasources": ["!npm", "!pypi"], "enabled": False}],
        }
    )


class Race:
    def __init__(self, repo: Path, mirror: str, tools: Path, scratch: Path) -> None:
        self.mirror, self.home = mirror, scratch / "home"
        self.bare = Path(shutil.copytree(repo, scratch / "bare", ignore=shutil.ignore_patterns(".depbump")))
        self.installed = Path(shutil.copytree(self.bare, scratch / "installed"))
        folders = tools / "py/bin", tools / "node_modules/.bin", tools / "node/bin", Path(DEPBUMP).parent
        self.env = clean_environment(self.home, *folders) | {
            "PIP_INDEX_URL": f"{mirror}/pypi/simple/",
            "UV_DEFAULT_INDEX": f"{mirror}/pypi/simple/",
            "UV_PYTHON_DOWNLOADS": "never",
            "npm_config_registry": f"{mirror}/npm/",
            "npm_config_audit": "false",
            "npm_config_update_notifier": "false",
            "RENOVATE_CONFIG": _renovate_config(mirror),
        }
        self.home.mkdir()
        self.commands = {OUTDATED: (f"{OUTDATED} --min-age 0", self.bare), PLAN: (PLAN, self.bare)}
        self.commands |= self._node() if (repo / "package.json").exists() else self._python()
        self.commands[LOOK_UP] = RENOVATE, self.bare

    def _python(self) -> dict[str, tuple[str, Path]]:
        """pip and uv list what is installed, so they get an environment that holds just the dependencies."""
        listing = json.loads(subprocess.check_output([DEPBUMP, "deps", "--format", "json"], cwd=self.bare))
        pins = " ".join(
            f"{row['name']}=={row['current']}" for row in listing["dependencies"] if row["current"]
        )
        for command in "uv venv --no-project env", f"uv pip install -p env --no-deps --link-mode copy {pins}":
            measure(command.split(), self.installed, self.env)
        packages = next(self.installed.glob("env/lib/*/site-packages"))
        return {
            "uv pip list": ("uv pip list --outdated -p env", self.installed),
            "pip list": (f"pip list --outdated --trusted-host 127.0.0.1 --path {packages}", self.installed),
        }

    def _node(self) -> dict[str, tuple[str, Path]]:
        measure(["npm", "install", "--ignore-scripts"], self.installed, self.env)
        return {"npm outdated": ("npm outdated", self.installed), "npm-check-updates": ("ncu", self.bare)}

    def cold_and_warm(self, name: str) -> tuple[Cost, Cost]:
        self._forget()
        return self._time(name), self._time(name)

    def on_a_slow_line(self, name: str) -> Cost:
        self._forget()
        httpx.get(f"{self.mirror}/_set?mbit={SLOW_MBIT}")
        try:
            return self._time(name)
        finally:
            httpx.get(f"{self.mirror}/_set")

    def a_week_later(self) -> Cost:
        """Time a plan after five new releases and edits to twenty files, with every stored answer expired."""
        self._forget()
        listed = subprocess.check_output([DEPBUMP, "outdated", "--format=json"], cwd=self.bare, env=self.env)
        rows = json.loads(listed)["dependencies"]
        holds = [
            {"name": one["name"], "below": one["target"], "reason": "Not out yet."} for one in rows[::8][:5]
        ]
        config = self.bare / "depbump.toml"
        self._forget()
        config.write_text(tomli_w.dumps({"hold": holds}))
        httpx.get(f"{self.mirror}/_set?max_age=0")
        self._time(PLAN)
        httpx.get(f"{self.mirror}/_set")
        config.unlink()
        shutil.rmtree(self.bare / ".depbump")  # a weekly run starts from a new checkout
        for path in sorted(one for one in self.bare.rglob("*") if one.suffix in SOURCES)[:20]:
            path.write_bytes(b"\n" + path.read_bytes())
        return self._time(PLAN)

    def _forget(self) -> None:
        shutil.rmtree(self.home)
        shutil.rmtree(self.bare / ".depbump", ignore_errors=True)
        self.home.mkdir()

    def _time(self, name: str) -> Cost:
        command, folder = self.commands[name]
        self._moved()
        cost = measure(command.split(), folder, self.env, statuses=(0, 1) if name == "npm outdated" else (0,))
        return cost._replace(moved_mb=self._moved() / 1e6)

    def _moved(self) -> int:
        return int(httpx.get(f"{self.mirror}/_stats").json()["bytes"])


def compare(repo: Path, mirror: str, tools: Path, runs: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        race = Race(repo, mirror, tools, Path(scratch))
        rounds = [{name: race.cold_and_warm(name) for name in race.commands} for _ in range(runs + 1)]
        slow = {name: median([race.on_a_slow_line(name) for _ in range(runs)]) for name in (PLAN, LOOK_UP)}
        week = median([race.a_week_later() for _ in range(runs + 1)][1:])
    timed = rounds[1:]  # the first round fills the mirror
    costs = {name: [median([one[name][warm] for one in timed]) for warm in (0, 1)] for name in race.commands}
    rows = []
    for name, (cold, warm) in costs.items():
        ours = PLAN if name == LOOK_UP else OUTDATED
        ratio = f"{costs[ours][0].wall / cold.wall:.2f} / {costs[ours][1].wall / warm.wall:.2f} ({ours[8:]})"
        figures = f"{cold.wall:.2f} / {warm.wall:.2f}", f"{cold.cpu:.2f} / {warm.cpu:.2f}"
        sizes = f"{cold.memory_mb:.0f}", f"{cold.moved_mb:.1f}"
        rows.append([name, *figures, *sizes, "" if name in (OUTDATED, PLAN) else ratio])
    table([repo.name, "Cold / warm, s", "CPU, s", "Peak MB", "Moved MB", "depbump's time over its"], rows)
    others = {
        f"Cold, at {SLOW_MBIT} Mbit/s": (slow[PLAN], slow[LOOK_UP]),
        "A week later, against Renovate warm": (week, costs[LOOK_UP][1]),
    }
    rows = [
        [name, f"{ours.wall:.2f}", f"{theirs.wall:.2f}", f"{ours.wall / theirs.wall:.2f}"]
        for name, (ours, theirs) in others.items()
    ]
    table([repo.name, "depbump plan, s", "Renovate, s", "Ratio"], rows)
