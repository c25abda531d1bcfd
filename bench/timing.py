"""Times whole processes."""

import contextlib
import os
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple

DEPBUMP = str(Path(sys.executable).with_name("depbump"))
SAMPLE_SECONDS = 0.25


class Cost(NamedTuple):
    wall: float
    cpu: float
    memory_mb: float
    moved_mb: float = 0


def measure(argv: list[str], cwd: Path, env: dict[str, str], statuses: tuple[int, ...] = (0,)) -> Cost:
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(argv, cwd=cwd, env=env, stdout=output, stderr=output)
        samples = [0.0]
        threading.Thread(target=_sample_memory, args=(process, samples), daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in statuses:
            output.seek(0)
            sys.exit(f"{' '.join(argv)} failed:\n{output.read().decode()[-2000:]}")
    megabyte = 1 << (20 if sys.platform == "darwin" else 10)
    return Cost(wall, usage.ru_utime + usage.ru_stime, max(usage.ru_maxrss / megabyte, *samples))


def _sample_memory(process: subprocess.Popen[bytes], samples: list[float]) -> None:
    """Note what the process and its children hold together, counting a shared page once. Linux only."""

    def kilobytes(pid: str) -> int:
        children = (
            one for task in Path(f"/proc/{pid}/task").glob("*/children") for one in task.read_text().split()
        )
        own = re.search(r"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.MULTILINE)
        return (int(own[1]) if own else 0) + sum(map(kilobytes, children))

    while process.returncode is None:
        time.sleep(SAMPLE_SECONDS)
        with contextlib.suppress(OSError):  # one of them has just ended
            samples.append(kilobytes(str(process.pid)) / 1024)


def median(costs: list[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def table(header: list[str], rows: list[list[str]]) -> None:
    for row in header, ["---"] * len(header), *rows:
        print(f"| {' | '.join(row)} |")
    print(flush=True)


def clean_environment(home: Path, *folders: Path) -> dict[str, str]:
    """Return an environment with none of the user's settings, and every cache under `home`."""
    path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    places = dict.fromkeys(("HOME", "TMPDIR", "XDG_CACHE_HOME"), str(home))
    quiet = dict.fromkeys(("CI", "DO_NOT_TRACK", "NO_UPDATE_NOTIFIER", "PIP_DISABLE_PIP_VERSION_CHECK"), "1")
    return places | quiet | {"PATH": path, "PIP_CONFIG_FILE": os.devnull, "DEPBUMP_SOURCES": "registry"}
