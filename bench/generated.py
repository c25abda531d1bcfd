"""Generated repos and their packages. `share` is 1 for the whole size, and 10 for a tenth of it."""

import json
import subprocess
from pathlib import Path

from tests.support.registry import Registry

WORKSPACES, EACH, FILES, LOCKED = 50, 8, 50_000, 50_000
"""Of the JavaScript monorepo: 400 dependencies, and a lock of 20 MB."""
MODULES, PINS = 10_000, 100
"""Of the Python application."""
UPGRADES = 400
"""Of the repo whose plan is published. One more package has as many releases."""


def _names(space: int) -> list[str]:
    return [f"lib-{space}-{number}" for number in range(EACH)]


def publish_javascript(registry: Registry, share: int) -> None:
    """One package of each workspace renames its export in 2.0.0."""
    for space in range(WORKSPACES // share):
        for number, name in enumerate(_names(space)):
            for version in "1.0.0", "1.1.0", "2.0.0":
                export = "start" if (number, version) == (0, "2.0.0") else "run"
                code, notes = f"exports.{export} = (x) => x;", f"## {version}\n\n- Fixed a leak.\n"
                registry.npm(name, version, {"index.js": code, "CHANGELOG.md": notes})


def write_javascript(repo: Path, share: int) -> None:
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
    _write(repo, files)


def publish_python(registry: Registry, share: int) -> None:
    """In 2.0, one package in ten renames its function. The others rewrite it, so only a run clears them."""
    for number in range(PINS // share):
        code = "def run(x):\n    return x + 1\n"
        later = code.replace("run", "start") if number % 10 == 0 else code.replace("x + 1", "1 + x")
        for version, text in {"1.0": code, "1.1": code, "2.0": later}.items():
            notes = f"## {version}\n\n- Fixed a leak.\n"
            registry.pypi(f"lib{number}", version, {f"lib{number}.py": text}, description=notes)


def write_python(repo: Path, share: int) -> None:
    """Its last commit moves one package, and `check.py` runs every use."""
    pins = "".join(f"lib{number}==1.0\n" for number in range(PINS // share))
    files: dict[str, object] = {"requirements.txt": pins, ".gitignore": "__pycache__\n"}
    body = "".join(f"def step{line}(x):\n    return x + {line}\n" for line in range(30))
    users = []
    for number in range(MODULES // share):
        name, library = f"app.part{number // 100}.file{number}", f"lib{number // 10 % (PINS // share)}"
        start = f"import {library}\nassert {library}.run(1) == 2\n" if number % 10 == 0 else "import os\n"
        files[f"{name.replace('.', '/')}.py"] = start + body
        users += [name] if number % 10 == 0 else []
    _write(repo, files | {"check.py": "".join(f"import {name}\n" for name in users)})
    _commit(repo)
    _write(repo, {"requirements.txt": pins.replace("lib1==1.0", "lib1==1.1")})
    _commit(repo)


def publish_many(registry: Registry, share: int) -> None:
    """In 2.0, every second package loses the function that the repo calls."""
    log = ""
    for number in range(UPGRADES // share):
        for version, name in ("1.0", "run"), ("2.0", "run" if number % 2 else "start"):
            code, notes = (
                f"def {name}(x):\n    return x + {len(name)}\n",
                f"## {version}\n\n- Fixed a leak.\n",
            )
            registry.pypi(f"lib{number}", version, {f"lib{number}.py": code}, description=notes)
        entries = "".join(f"- Removed `step{number}_{line}`. Use `walk{line}`.\n" for line in range(20))
        log = f"## 1.{number}\n\n{entries}\n{log}"
        registry.pypi("busy", f"1.{number}", {"busy.py": ""})
    registry.pypi("busy", "2.0", {"busy.py": ""}, sdist={"CHANGELOG.md": f"## 2.0\n\n- Tidied.\n\n{log}"})


def write_many(repo: Path, share: int) -> None:
    names = [f"lib{number}" for number in range(UPGRADES // share)]
    files: dict[str, object] = {f"use_{name}.py": f"import {name}\n{name}.run(1)\n" for name in names}
    _write(repo, files | {"requirements.txt": "".join(f"{name}==1.0\n" for name in names)})
    _commit(repo)


def _commit(repo: Path) -> None:
    commit = "git -c user.name=bench -c user.email=bench@example.com commit --quiet --message=state"
    subprocess.run(f"git init --quiet -b main && git add . && {commit}", shell=True, cwd=repo, check=True)


def _write(repo: Path, files: dict[str, object]) -> None:
    for name, content in files.items():
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_text(content if isinstance(content, str) else json.dumps(content, indent=2))
