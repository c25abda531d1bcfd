"""A GitHub on loopback that serves clones, so that cases are scored with their packages' real changelogs.

    python -m bench.forge CLONES [COMMAND...]

CLONES holds a clone of each repository, bare or not, at OWNER+NAME or OWNER+NAME/repo. The command runs with
depbump pointed here. Without one, the variables that do so are printed, and the server runs until Ctrl-C.
A clone holds no release pages, so there are none. A repository with no clone is one that is gone.
"""

import argparse
import contextlib
import os
import re
import shlex
import subprocess
import sys
import threading
from pathlib import Path

from tests.support.server import Request, Server

ABSENT: tuple[int, dict[str, str], str] = 404, {}, "Not Found"


class Forge(Server):
    """Answers for GitHub's site at `/site`, its raw files at `/raw` and its API at `/api`."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        clones = (one / "repo" if (one / "repo/HEAD").exists() else one for one in folder.glob("*+*"))
        self.clones = {_slug(clone, folder): clone for clone in clones}
        self.fallback = self._answer
        self.env = {
            "DEPBUMP_SOURCES": "registry,forge",
            "DEPBUMP_PUBLIC_MIRROR": "true",
            "DEPBUMP_GITHUB_URL": f"{self.url}/site",
            "DEPBUMP_GITHUB_RAW_URL": f"{self.url}/raw",
            "DEPBUMP_GITHUB_API_URL": f"{self.url}/api",
            "DEPBUMP_GITLAB_URL": f"{self.url}/gitlab",
            "GITHUB_API_URL": f"{self.url}/api",
            "GITHUB_TOKEN": "dummy",
        }

    def _answer(self, request: Request) -> object:
        asked = re.fullmatch(r"/(site|raw|api/repos)/([^/]+/[^/]+?)(?:\.git)?/(.+)", request.path)
        if not asked or not (clone := self.clones.get(asked[2].lower())):
            return ABSENT
        place, slug, rest = asked.groups()
        if place == "site":
            return _tags(clone) if rest == "git-upload-pack" else ABSENT
        return _file(clone, rest) if place == "raw" else _api(clone, f"{self.url}/site/{slug}", rest)


def _slug(clone: Path, folder: Path) -> str:
    return clone.relative_to(folder).parts[0].replace("+", "/", 1).lower()


def _git(clone: Path, *arguments: str) -> bytes | None:
    env = os.environ | {"GIT_ALLOW_PROTOCOL": "none"}  # a partial clone must not fetch what it lacks
    done = subprocess.run(["git", *arguments], cwd=clone, env=env, capture_output=True)
    return None if done.returncode else done.stdout


def _tags(clone: Path) -> bytes:
    rows = _git(clone, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags") or b""
    return b"".join(b"%04x%s" % (len(row) + 4, row) for row in rows.splitlines(keepends=True)) + b"0000"


def _file(clone: Path, rest: str) -> object:
    """Return a file's bytes. A ref may hold slashes, so each way to split the address is tried."""
    for slash in re.finditer("/", rest):
        name = f"{rest[: slash.start()]}:{rest[slash.end() :]}"
        if (data := _git(clone, "cat-file", "blob", "--end-of-options", name)) is not None:
            return 200, {"Content-Type": "text/plain"}, data
    return ABSENT


def _api(clone: Path, site: str, rest: str) -> object:
    if rest == "releases":
        return 200, {}, b"[]"
    if ref := re.fullmatch("git/trees/(.+)", rest):
        listing = _git(clone, "ls-tree", "-rz", "--name-only", "--end-of-options", ref[1])
        paths = (listing or b"").decode(errors="replace").split("\0")[:-1]
        return {"tree": [{"path": path, "type": "blob"} for path in paths]} if listing else ABSENT
    if ends := re.fullmatch(r"compare/(.+)\.\.\.(.+)", rest):
        log = _git(
            clone, "log", "-250", "--reverse", "--format=%H %s", "--end-of-options", f"{ends[1]}..{ends[2]}"
        )
        rows = (row.partition(" ") for row in (log or b"").decode(errors="replace").splitlines())
        return {
            "commits": [{"html_url": f"{site}/commit/{id}", "commit": {"message": m}} for id, _, m in rows]
        }
    return ABSENT


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.forge", description=__doc__.partition("\n")[0])
    parser.add_argument("clones", type=Path)
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    forge = Forge(arguments.clones.resolve())
    if arguments.command:
        return subprocess.run(arguments.command, env=os.environ | forge.env).returncode
    print(shlex.join(f"{name}={value}" for name, value in forge.env.items()), flush=True)
    with contextlib.suppress(KeyboardInterrupt):
        threading.Event().wait()
    return 0


if __name__ == "__main__":
    sys.exit(main())
