"""Writes the workflow steps that set up a repo's runtimes and package managers."""

import json
import re
import shlex
from collections.abc import Iterator

from depbump.api import plugins
from depbump.records.project import Project
from depbump.system.files import Files

RUNTIMES = {
    "python": "actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0",
    "node": "actions/setup-node@48b55a011bda9f5d6aeb4c2d9c7362e8dae4041e # v6.4.0",
    "go": "actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0",
}
PYTHON_TOOLS = "uv", "poetry", "pdm", "pipenv", "pip-tools"
NODE_TOOLS = "npm", "pnpm", "yarn", "@yarnpkg/cli-dist", "bun"
_VERSION = re.compile(r"[\w .,*<>=!~^|+-]*")


def setup_steps(files: Files, projects: list[Project]) -> list[str]:
    """Return the steps, each as YAML. Where projects differ on a tool, the top one's version is installed."""
    versions: dict[str, list[str]] = {}
    for project in sorted(projects, key=lambda project: project.manifest.count("/")):
        for name, version in plugins.host(project).editor(files).toolchain(project).items():
            if _VERSION.fullmatch(version) and version not in versions.setdefault(name, []):
                versions[name].append(version)
    return list(_steps({name: found for name, found in versions.items() if found}))


def _steps(versions: dict[str, list[str]]) -> Iterator[str]:
    for name, action in RUNTIMES.items():
        if stated := list(filter(None, versions.get(name, []))):
            # setup-python takes several versions, and puts the last one first on PATH.
            wanted = "\n".join(reversed(stated)) if name == "python" else stated[0]
            yield f"uses: {action}\n  with:\n    {name}-version: {json.dumps(wanted)}"
    for name in filter(versions.__contains__, PYTHON_TOOLS):
        # pip-compile resolves for the Python that it runs on.
        options = ["--python", "python"] if name == "pip-tools" else []
        yield "run: " + shlex.join(["pipx", "install", *options, name + versions[name][0]])
    for name in filter(versions.__contains__, NODE_TOOLS):
        yield (
            "run: "
            + shlex.join(["npm", "install", "--global", "--force", f"{name}@{versions[name][0]}"])
            + " # zizmor: ignore[adhoc-packages]"
        )
