"""The one way to ask git, and the files of a commit."""

from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from depbump.records.errors import DepbumpError, Unreadable
from depbump.system import programs
from depbump.system.files import Files
from depbump.system.repo import NOT_OURS, Repo

_SWITCHES = "--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false"
"""Git writes no index, takes no path for a pattern, and starts no file watcher that a checkout names."""


def run(folder: Path, *arguments: str) -> bytes:
    done = programs.run(["git", *_SWITCHES, *arguments], folder)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise DepbumpError(f"git {arguments[0]} failed ({said}). Run this in a checkout that git can read.")
    if len(done.stdout) >= programs.MOST_OUTPUT:
        raise DepbumpError(f"git {arguments[0]} gave more than the limit of {programs.MOST_OUTPUT >> 20} MB.")
    return done.stdout


def ask(folder: Path, *arguments: str) -> bytes | None:
    """None where git fails, or it or the folder is not there."""
    try:
        return run(folder, *arguments)
    except (DepbumpError, FileNotFoundError, NotADirectoryError):
        return None


def line(folder: Path, *arguments: str) -> str:
    """An answer of one line; empty if there is none."""
    return (ask(folder, *arguments) or b"").decode(errors="replace").rstrip("\r\n")


def fork_point(repo: Repo, base: str) -> str:
    """The commit at which the checked-out branch left `base`."""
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

    def __init__(self, repo: Repo, commit: str) -> None:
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
        return dict.fromkeys(name for name in self._blobs if NOT_OURS.isdisjoint(name.split("/")))

    def __contains__(self, name: str) -> bool:
        return name in self._blobs

    def read(self, name: str) -> bytes:
        if name in self._blobs and name not in self._changed and name in self.repo:
            return self.repo.read(name)  # a process for each of thousands of files would be slow
        data = ask(self.repo.root, "cat-file", "blob", self._blobs[name]) if name in self._blobs else None
        if data is None:
            raise Unreadable(name, "is not in the base. Restore it, or remove what refers to it.")
        return data
