"""Times whole processes."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

DEPBUMP = str(Path(sys.executable).with_name("depbump"))


class Cost(NamedTuple):
    wall: float
    cpu: float
    memory_mb: float
    moved_mb: float = 0


def measure(argv: list[str], cwd: Path, env: dict[str, str], statuses: tuple[int, ...] = (0,)) -> Cost:
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(argv, cwd=cwd, env=env, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in statuses:
            output.seek(0)
            sys.exit(f"{' '.join(argv)} failed:\n{output.read().decode()[-2000:]}")
    megabyte = 1 << (20 if sys.platform == "darwin" else 10)
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / megabyte)


def median(costs: list[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def table(header: list[str], rows: list[list[str]]) -> None:
    for row in header, ["---"] * len(header), *rows:
        print(f"| {' | '.join(row)} |")
    print(flush=True)


def clean_environment(home: Path, *folders: Path) -> dict[str, str]:
    """No settings or credentials of the user's, and every cache under `home`."""
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    places = dict.fromkeys(("HOME", "TMPDIR", "XDG_CACHE_HOME"), str(home))
    quiet = dict.fromkeys(("CI", "DO_NOT_TRACK", "NO_UPDATE_NOTIFIER", "PIP_DISABLE_PIP_VERSION_CHECK"), "1")
    return places | quiet | {"PATH": path, "PIP_CONFIG_FILE": os.devnull, "DEPBUMP_SOURCES": "registry"}
