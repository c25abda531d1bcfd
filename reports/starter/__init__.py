"""What `init` writes: the config and the workflows."""

import json
import re
from collections.abc import Iterator
from importlib import metadata
from importlib.resources import files
from pathlib import Path

import tomli_w

from depbump.project.discovery import discover
from depbump.records.errors import DepbumpError
from depbump.records.project import Project
from depbump.system.cache import write_atomically
from depbump.system.repo import Repo

from .ignores import Carried

PLACEHOLDER = "OWNER/depbump@REF"
TOOLS = {
    **{name: f"run: pipx install {name}" for name in ("uv", "poetry", "pdm", "pipenv", "pip-tools")},
    "pnpm": "run: corepack enable",
    "yarn": "run: corepack enable",
    "bun": "uses: oven-sh/setup-bun@0c5077e51419868618aeaa5fe8019c62421857d6 # v2.2.0",
}
"""The step that gets each package manager that GitHub's runners lack."""


def write(repo: Repo, action: str | None, *, report_only: bool, force: bool) -> Iterator[str]:
    """Yields what to tell the user."""
    action = action or _own_origin() or PLACEHOLDER
    if not re.fullmatch(r"\./|[\w-]+/[\w./-]+@[\w./+-]+", action, re.ASCII):
        raise DepbumpError(f"--action: {action!r} is not an Action's address. Write it as OWNER/REPO@REF.")
    top = next((one for one in (repo.root, *repo.root.parents) if (one / ".git").exists()), repo.root)
    folder = repo.root.relative_to(top).as_posix()
    if "${{" in folder:
        raise DepbumpError(f"A workflow would read {folder} as an expression. Rename the folder.")
    projects = discover(repo, []).projects
    yield from _configure(repo, projects, folder)
    for template, name in ("report" if report_only else "weekly", "depbump"), ("review", "depbump-review"):
        path = top / ".github" / "workflows" / f"{name}{_suffix(folder)}.yml"
        yield _put(top, path, workflow(template, action, folder, projects), force)
    if action == PLACEHOLDER:
        yield f"Next: replace {PLACEHOLDER} in the workflows with the Action's repository and commit."
    if not report_only:
        yield "Next: under Settings, Actions, General, allow GitHub Actions to create pull requests."
        yield "Next: list your test commands under `checks` in the config, to have upgrades tried first."


def workflow(template: str, action: str, folder: str, projects: list[Project]) -> str:
    installs = sorted({TOOLS[project.manager] for project in projects if project.manager in TOOLS})
    steps = "".join(f"      - {step}\n" for step in installs)
    text = _template(f"{template}.yml").replace(PLACEHOLDER, action).replace("      # INSTALL\n", steps)
    if folder != ".":
        text = re.sub(
            r"( +)command: \w+\n", lambda one: f"{one[0]}{one[1]}path: {json.dumps(folder)}\n", text
        )
        text = re.sub(r"(?m)^(name|  group): depbump", rf"\g<0>{_suffix(folder)}", text)
    return text


def _configure(repo: Repo, projects: list[Project], folder: str) -> Iterator[str]:
    if "depbump.toml" in repo or (
        "pyproject.toml" in repo and "[tool.depbump" in repo.text("pyproject.toml")
    ):
        yield "Kept the config that is there."
        return
    carried = Carried(repo, projects)
    own_branch = {"weekly-branch": f"depbump/weekly{_suffix(folder)}"} if folder != "." else {}
    text = _template("config.txt") + "\n" + tomli_w.dumps(own_branch | carried.config)
    yield _put(repo.root, repo.root / "depbump.toml", text.rstrip() + "\n", force=False)
    yield from carried.remarks


def _put(top: Path, path: Path, text: str, force: bool) -> str:
    name = path.relative_to(top).as_posix()
    if not path.resolve().is_relative_to(top):
        raise DepbumpError(f"{name} leads outside the repo. Remove the link.")
    if path.exists() and not force:
        return f"Kept {name}; --force replaces it."
    write_atomically(path, text.encode())
    return f"Wrote {name}."


def _suffix(folder: str) -> str:
    return "" if folder == "." else "-" + re.sub(r"\W+", "-", folder, flags=re.ASCII)


def _template(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")


def _own_origin() -> str | None:
    """An install from git records its repository and its commit, which pins the Action to this very code."""
    try:
        origin = json.loads(metadata.distribution("depbump").read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        return None
    found = re.fullmatch(r"\w+://(?:[^/]*@)?github\.com/([\w-]+/[\w.-]+?)(?:\.git)?/?", origin.get("url", ""))
    return f"{found[1]}@{origin['vcs_info']['commit_id']}" if found and "vcs_info" in origin else None
