"""Each command on a generated monorepo, and on one ten times its size."""

import json
import shutil
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from bench.timing import DEPBUMP, Cost, clean_environment, measure, table
from tests.support.registry import Registry

WORKSPACES, EACH, FILES, LOCKED = 50, 8, 50_000, 50_000
"""The larger size: 400 dependencies, and a lock of 20 MB."""
COMMANDS = [
    "deps",
    "outdated",
    "plan",
    "plan --format json",
    "plan --format markdown",
    "plan --format sarif",
    "explain lib-0-0",
    "apply --dry-run",
]


def _names(space: int) -> list[str]:
    return [f"lib-{space}-{number}" for number in range(EACH)]


def publish(registry: Registry, share: int) -> None:
    """One package of each workspace renames its export in 2.0.0."""
    for space in range(WORKSPACES // share):
        for number, name in enumerate(_names(space)):
            for version in "1.0.0", "1.1.0", "2.0.0":
                export = "start" if (number, version) == (0, "2.0.0") else "run"
                code, notes = f"exports.{export} = (x) => x;", f"## {version}\n\n- Fixed a leak.\n"
                registry.npm(name, version, {"index.js": code, "CHANGELOG.md": notes})


def generate(repo: Path, share: int) -> None:
    workspaces = WORKSPACES // share
    lock: dict[str, object] = {"": {"name": "root", "workspaces": ["packages/*"]}}
    files: dict[str, object] = {
        "package.json": {"name": "root", "private": True, "workspaces": ["packages/*"]}
    }
    for space in range(workspaces):
        names = _names(space)
        manifest = {
            "name": f"app-{space}",
            "version": "1.0.0",
            "dependencies": dict.fromkeys(names, "^1.0.0"),
        }
        files[f"packages/app-{space}/package.json"] = lock[f"packages/app-{space}"] = manifest
        lock[f"node_modules/app-{space}"] = {"resolved": f"packages/app-{space}", "link": True}
        lock |= {f"node_modules/{name}": {"version": "1.0.0"} for name in names}
        for number in range(FILES // WORKSPACES):
            source = f'"{names[number // 5 % EACH]}"' if number % 5 == 0 else f'"./file-{number - 1}"'
            body = "".join(f"export const step{line} = (x) => x + {line};\n" for line in range(30))
            code = f"import {{ run as go }} from {source};\n{body}export const run = () => go({number});\n"
            files[f"packages/app-{space}/src/file-{number}.js"] = code
    for number in range(LOCKED // share):
        needs = {f"deep-{(number + step) % (LOCKED // share)}": "^1.0.0" for step in range(1, 7)}
        lock[f"node_modules/deep-{number}"] = {
            "version": "1.0.0",
            "integrity": "sha512-" + "A" * 88,
            "dependencies": needs,
        }
    files["package-lock.json"] = {"name": "root", "lockfileVersion": 3, "packages": lock}
    for name, content in files.items():
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_text(content if isinstance(content, str) else json.dumps(content, indent=2))


def _costs(share: int) -> dict[str, Cost]:
    registry, costs = Registry(), {}
    with tempfile.TemporaryDirectory() as scratch:
        repo, home = Path(scratch, "repo"), Path(scratch, "home")
        publish(registry, share)
        # A child's peak memory starts from its parent's, so this process stays small.
        with ProcessPoolExecutor(1) as apart:
            apart.submit(generate, repo, share).result()
        env = clean_environment(home) | {"npm_config_registry": registry.npm_url}
        for command in COMMANDS:
            cold = command in ("outdated", "plan")
            if cold:
                shutil.rmtree(home, ignore_errors=True)
            costs[f"`{command}`{', cold' * cold}"] = measure([DEPBUMP, *command.split()], repo, env)
    registry.close()
    return costs


def compare() -> None:
    small, large = _costs(10), _costs(1)
    rows = [
        [name, f"{one.wall:.2f}", f"{ten.wall:.2f}", f"{ten.wall / one.wall:.1f}", f"{ten.memory_mb:.0f}"]
        for name, one, ten in zip(small, small.values(), large.values(), strict=True)
    ]
    table(["Command", "A tenth, s", "Whole, s", "Ratio", "Peak MB"], rows)
