"""Lays out a case's client, a published package, as a repo that is at the dependency's first version."""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path
from typing import Any

Case = dict[str, Any]
NODE = "20.20.2"
"""The JavaScript cases were observed on this version."""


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
    lock_crate(case, repo)
    return repo


def lock_crate(case: Case, repo: Path) -> None:
    run(repo, "cargo", "generate-lockfile")
    series = re.sub(r"^((?:0\.)*\d+).*", r"\1", case["from"])
    run(repo, "cargo", "update", f"{case['dependency']}@{series}", "--precise", case["from"])


def get_program(case: Case, folder: Path) -> Path:
    """Write the small program that a case holds in `files`, and lock it at the first version."""
    for name, text in case["files"].items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    if case["ecosystem"] == "cargo":
        lock_crate(case, folder)
    elif case["ecosystem"] == "golang":
        run(folder, "go", "mod", "tidy")
    return folder


def get_module(case: Case, folder: Path) -> Path:
    """The client, which requires the first version, with a `go` line that does not block the second."""
    download = run(folder, "go", "mod", "download", "-json", f"{case['client']}@{case['client_version']}")
    repo = Path(shutil.copytree(json.loads(download)["Dir"], folder / "client"))
    run(repo, "chmod", "-R", "u+w", ".")
    shutil.rmtree(repo / "vendor", ignore_errors=True)  # a module's archive has only the list of it
    run(repo, "go", "mod", "edit", "-go", run(folder, "go", "env", "GOVERSION").strip().removeprefix("go"))
    run(repo, "go", "mod", "tidy")
    return repo


def get_wheel(case: Case, folder: Path) -> Path:
    options = "--no-deps", "--only-binary=:all:", "--ignore-requires-python"
    run(
        folder, sys.executable, "-m", "pip", "download", *options, "{client}=={client_version}".format(**case)
    )
    repo = folder / "client"
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(repo, [name for name in wheel.namelist() if ".dist-info/" not in name])
    (repo / "requirements.txt").write_text("{dependency}=={from}\n".format(**case))
    return repo


def get_tarball(case: Case, folder: Path) -> Path:
    run(folder, "npm", "pack", "--ignore-scripts", "{client}@{client_version}".format(**case))
    with tarfile.open(next(folder.glob("*.tgz"))) as archive:
        archive.extractall(folder / "client", filter="data")
    (repo,) = (folder / "client").iterdir()
    for lock in "yarn.lock", "package-lock.json", "npm-shrinkwrap.json":
        (repo / lock).unlink(missing_ok=True)
    manifest = repo / "package.json"
    others = {key: {} for key in ("devDependencies", "peerDependencies", "optionalDependencies")}
    pinned = {"dependencies": {case["dependency"]: case["from"]}, "engines": {"node": NODE}}
    manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | others | pinned, indent=2))
    return repo


CLIENTS = {"pypi": get_wheel, "npm": get_tarball, "cargo": get_crate, "golang": get_module}
