"""The one way to ask git, and the files of a commit."""

import os
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path
from typing import Protocol

from depbump.records.errors import DepbumpError, Unreadable
from depbump.system import foreign, programs
from depbump.system.files import Files

_SWITCHES = "--no-optional-locks --literal-pathspecs -c core.fsmonitor=false -c safe.bareRepository=explicit"
"""Git writes no index, takes no path for a pattern, starts no file watcher that a checkout names, and takes
no settings from a folder of the repo that is laid out like a git directory."""


class Checkout(Protocol):
    """The working tree in which git is asked."""

    root: Path

    def __contains__(self, name: str) -> bool: ...

    def read(self, name: str) -> bytes: ...


def run(folder: Path, *arguments: str, env: Mapping[str, str] = {}) -> bytes:
    """Run git in `folder` and return its output. Raises `DepbumpError` if it fails."""
    done = programs.run(["git", *_SWITCHES.split(), *arguments], folder, env)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise DepbumpError(f"git {arguments[0]} failed ({said}). Run this in a checkout that git can read.")
    if len(done.stdout) >= programs.MOST_OUTPUT:
        raise DepbumpError(f"git {arguments[0]} gave more than the limit of {programs.MOST_OUTPUT >> 20} MB.")
    return done.stdout


def ask(folder: Path, *arguments: str, env: Mapping[str, str] = {}) -> bytes | None:
    """Return git's output, or None if it fails or if git or the folder is not there."""
    try:
        return run(folder, *arguments, env=env)
    except (DepbumpError, FileNotFoundError, NotADirectoryError):
        return None


def line(folder: Path, *arguments: str) -> str:
    """Return git's answer of one line, or an empty string if it gives none."""
    return (ask(folder, *arguments) or b"").decode(errors="replace").rstrip("\r\n")


def tracked(folder: Path) -> list[str] | None:
    """Return the files under `folder` that git tracks, in submodules too, or None if git cannot say."""
    # A partial clone would fetch what it lacks, through whatever program its settings name.
    listing = ask(folder, "ls-files", "-z", "--recurse-submodules", env={"GIT_ALLOW_PROTOCOL": "none"})
    return None if listing is None else os.fsdecode(listing).split("\0")[:-1]


def fork_point(repo: Checkout, base: str) -> str:
    """Return the commit at which the checked-out branch left `base`."""
    run(repo.root, "rev-parse", "--git-dir")
    names = base, f"origin/{base}"
    found = (
        line(repo.root, "rev-parse", "--verify", "-q", "--end-of-options", f"{one}^{{commit}}")
        for one in names
    )
    tip = next(filter(None, found), None)
    if not tip:
        branch = base.removeprefix("origin/")
        raise DepbumpError(
            f"This checkout has no {base}. Run `git fetch origin {branch}:refs/remotes/origin/{branch}`, "
            "or give actions/checkout `fetch-depth: 0`."
        )
    if point := line(repo.root, "merge-base", tip, "HEAD"):
        return point
    # A shallow checkout of a pull request's merge commit hides its parents, but the commit still names them.
    header = (ask(repo.root, "cat-file", "commit", "HEAD") or b"").partition(b"\n\n")[0]
    if f"parent {tip}".encode() in header.splitlines():
        return tip
    raise DepbumpError(
        f"This checkout is too shallow to show where the branch left {base}. Run `git fetch --unshallow`, "
        "or give actions/checkout `fetch-depth: 0`."
    )


class Commit(Files):
    """The repo's folder as it was in one commit."""

    def __init__(self, repo: Checkout, commit: str) -> None:
        self.repo, self.commit = repo, commit
        self._blobs = self._list(run(repo.root, "ls-tree", "-r", "-z", commit, "."))
        changed = ask(repo.root, "diff-index", "--name-only", "--relative", "-z", commit)
        self._changed = (
            self._blobs.keys()
            if changed is None
            else set(changed.decode(errors="backslashreplace").split("\0"))
        )

    @staticmethod
    def _list(listing: bytes) -> dict[str, str]:
        rows = (row.partition("\t") for row in listing.decode(errors="backslashreplace").split("\0"))
        return {path: facts.split()[2] for facts, _, path in rows if facts.startswith("100")}

    @cached_property
    def names(self) -> Collection[str]:
        return dict.fromkeys(foreign.own_files(self._blobs, self))

    def __contains__(self, name: str) -> bool:
        return name in self._blobs

    def read(self, name: str) -> bytes:
        if name in self._blobs and name not in self._changed and name in self.repo:
            return self.repo.read(name)  # a process for each of thousands of files would be slow
        data = ask(self.repo.root, "cat-file", "blob", self._blobs[name]) if name in self._blobs else None
        if data is None:
            raise Unreadable(name, "is not in the base. Restore it, or remove what refers to it.")
        return data
