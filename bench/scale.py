"""Each command on a generated repo, and on one ten times its size."""

import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from bench import generated
from bench.timing import DEPBUMP, Cost, clean_environment, measure, table
from tests.support.github import GitHub
from tests.support.registry import Registry

COLD = "outdated", "plan"


class Subject(NamedTuple):
    publish: Callable[[Registry, int], None]
    write: Callable[[Path, int], None]
    commands: list[str]
    """They run one after another on the same repo."""


SUBJECTS = {
    "JavaScript": Subject(
        generated.publish_javascript,
        generated.write_javascript,
        [
            "deps",
            "outdated",
            "plan",
            *(f"plan --format {format}" for format in ("json", "markdown", "sarif")),
            "explain lib-0-0",
            "apply --dry-run",
            "clean",
        ],
    ),
    "Python": Subject(
        generated.publish_python,
        generated.write_python,
        [
            "review --base HEAD~1",
            "clean",
            "plan",
            "explain lib0",
            "verify --check 'python check.py'",
            "upgrade --check 'python check.py'",
            "init --action owner/repo@v1",
        ],
    ),
    "400 upgrades": Subject(
        generated.publish_many,
        generated.write_many,
        [
            "research pypi:busy 1.0 2.0",
            "plan",
            "publish --issue",
            "publish --pr 1",
            "apply",
            "publish --weekly",
        ],
    ),
}


def _costs(subject: Subject, share: int) -> dict[str, Cost]:
    registry, costs = Registry(), {}
    with tempfile.TemporaryDirectory() as scratch:
        repo, home = Path(scratch, "repo"), Path(scratch, "home")
        subject.publish(registry, share)
        # A child's peak memory starts from its parent's, so this process stays small.
        with ProcessPoolExecutor(1) as apart:
            apart.submit(subject.write, repo, share).result()
        indexes = dict.fromkeys(("PIP_INDEX_URL", "UV_DEFAULT_INDEX"), registry.pypi_url)
        env = clean_environment(home, Path(DEPBUMP).parent) | indexes
        forge = GitHub(str(Path(scratch, "forge.git")), env)
        if "publish --weekly" in subject.commands:
            subprocess.run(["git", "push", "--quiet", forge.bare, "main"], cwd=repo, check=True)
            env |= forge.variables
        for command in subject.commands:
            if command in COLD:
                shutil.rmtree(home, ignore_errors=True)
            home.mkdir(exist_ok=True)
            name = f"`{command}`, cold" if command in COLD else f"`{command}`"
            argv = [DEPBUMP, *shlex.split(command)]
            costs[name] = measure(argv, repo, env | {"npm_config_registry": registry.npm_url}, (0, 1))
        forge.close()
    registry.close()
    return costs


def compare() -> None:
    for language, subject in SUBJECTS.items():
        small, large = _costs(subject, 10), _costs(subject, 1)
        rows = [
            [name, f"{one.wall:.2f}", f"{ten.wall:.2f}", f"{ten.wall / one.wall:.1f}", f"{ten.memory_mb:.0f}"]
            for name, one, ten in zip(small, small.values(), large.values(), strict=True)
        ]
        table([language, "A tenth, s", "Whole, s", "Ratio", "Peak MB"], rows)
