"""What `init` writes: the config and the workflows."""

import json
import re
from collections.abc import Iterator
from importlib import metadata
from importlib.resources import files
from pathlib import Path
from textwrap import indent
from typing import NamedTuple

import tomli_w

from depbump.records.errors import DepbumpError
from depbump.records.project import Project
from depbump.records.wording import join_names
from depbump.system import git
from depbump.system.cache import write_atomically
from depbump.system.repo import Repo

from .carrying import Carried
from .setup import setup_steps

PLACEHOLDER = "OWNER/depbump@REF"
_V3_ARTIFACTS = {
    "SAVE": "actions/upload-artifact@c6a366c94c3e0affe28c06c8df20a878f24da3cf # v3.2.2",
    "FETCH": "actions/download-artifact@a9bc5e6ef2cb54c177f32aa5726adaa15e7e2d59 # v3.1.0",
}
"""An Enterprise Server has only these, and github.com fails a job whose Action so much as names them."""
_HAND_OVER = """uses: ACTION
  if: ${{ !cancelled() }}
  continue-on-error: true
  with:
    name: NAME
    path: ${{ runner.temp }}/depbump-reports/depbump"""


class Wishes(NamedTuple):
    """What the user asks of `init`."""

    action: str | None = None
    report_only: bool = False
    verify_reviews: bool = False
    enterprise_server: bool = False
    force: bool = False


def write(repo: Repo, wishes: Wishes, projects: list[Project], checks: list[str]) -> Iterator[str]:
    """Write the config and the workflows, and yield what to tell the user."""
    action = wishes.action or _own_origin() or PLACEHOLDER
    if not re.fullmatch(r"\./|[\w-]+/[\w./-]+@[\w./+-]+", action, re.ASCII):
        raise DepbumpError(f"--action: {action!r} is not an Action's address. Write it as OWNER/REPO@REF.")
    top = next((one for one in (repo.root, *repo.root.parents) if (one / ".git").exists()), repo.root)
    folder = repo.root.relative_to(top).as_posix()
    if "${{" in folder:
        raise DepbumpError(f"A workflow would read {folder} as an expression. Rename the folder.")
    yield from _configure(repo, projects, folder, checks)
    templates = {
        "depbump": "report" if wishes.report_only else "weekly",
        "depbump-review": "review-verify" if wishes.verify_reviews else "review",
    }
    steps = setup_steps(repo, projects)
    for name, template in templates.items():
        path = top / ".github" / "workflows" / f"{name}{_suffix(folder)}.yml"
        yield _put(
            top, path, workflow(template, action, folder, steps, wishes.enterprise_server), wishes.force
        )
    if action == PLACEHOLDER:
        yield f"Next: replace {PLACEHOLDER} in the workflows with the Action's repository and commit."
    origin = git.line(top, "remote", "get-url", "origin")
    if (
        re.search(r"://|@", origin)
        and not re.search(r"github\.com|\.ghe\.com", origin)
        and not wishes.enterprise_server
    ):
        yield "Next: if the repository is on a GitHub Enterprise Server, add --enterprise-server --force."
    if not wishes.report_only:
        yield "Next: under Settings, Actions, General, allow GitHub Actions to create pull requests."


def workflow(
    template: str, action: str, folder: str, steps: list[str], enterprise_server: bool = False
) -> str:
    """Return a workflow's text. `steps` set up the job that runs the checks."""

    def hand_over(mark: re.Match[str]) -> str:
        step = _HAND_OVER.replace("ACTION", _V3_ARTIFACTS[mark[1]]).replace("NAME", mark[2])
        return _as_steps([step] if enterprise_server else [])

    text = (
        _template(f"{template}.yml")
        .replace(PLACEHOLDER, action)
        .replace("      # INSTALL\n", _as_steps(steps))
    )
    text = re.sub(r" +# (SAVE|FETCH) (\S+)\n", hand_over, text)
    if folder != ".":
        text = re.sub(
            r"( +)command: \w+\n", lambda one: f"{one[0]}{one[1]}path: {json.dumps(folder)}\n", text
        )
        text = re.sub(r"(?m)^(name|  group): depbump", rf"\g<0>{_suffix(folder)}", text)
    return text


def _as_steps(steps: list[str]) -> str:
    return "".join(indent(f"- {step}\n", " " * 6) for step in steps)


def _configure(repo: Repo, projects: list[Project], folder: str, checks: list[str]) -> Iterator[str]:
    if "depbump.toml" in repo or (
        "pyproject.toml" in repo and "[tool.depbump" in repo.text("pyproject.toml")
    ):
        yield "Kept the config that is there."
        return
    carried = Carried(repo, projects)
    own_branch = {"weekly-branch": f"depbump/weekly{_suffix(folder)}"} if folder != "." else {}
    settings = ({"checks": checks} if checks else {}) | own_branch | carried.config
    text = _template("config.txt") + "\n" + tomli_w.dumps(settings)
    yield _put(repo.root, repo.root / "depbump.toml", text.rstrip() + "\n", force=False)
    yield from carried.remarks
    if checks:
        yield f"Upgrades must pass: {join_names((f'`{check}`' for check in checks), 8)}."
    else:
        yield "Next: no checks were found. List your test commands under `checks` in depbump.toml."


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
    """Return the repository and commit that depbump was installed from, if that was GitHub."""
    try:
        origin = json.loads(metadata.distribution("depbump").read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        return None
    found = re.fullmatch(r"\w+://(?:[^/]*@)?github\.com/([\w-]+/[\w.-]+?)(?:\.git)?/?", origin.get("url", ""))
    return f"{found[1]}@{origin['vcs_info']['commit_id']}" if found and "vcs_info" in origin else None
