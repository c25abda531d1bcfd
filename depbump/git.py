"""The files of a commit, read through git."""

from collections.abc import Collection
from functools import cached_property

from depbump import programs
from depbump.errors import DepbumpError, Unreadable
from depbump.files import Files
from depbump.repo import NOT_OURS, Repo


def _git(repo: Repo, *arguments: str) -> bytes | None:
    done = programs.run(["git", *arguments], repo.root)
    return done.stdout if done.returncode == 0 else None


def _commit(repo: Repo, *arguments: str) -> str:
    return (_git(repo, *arguments) or b"").decode().strip()


def fork_point(repo: Repo, base: str) -> str:
    """The commit at which the checked-out branch left `base`."""
    if _git(repo, "rev-parse", "--git-dir") is None:
        raise DepbumpError(f"{repo.root} is not a git checkout that git will read. Run `git status` there.")
    names = base, f"origin/{base}"
    found = (
        _commit(repo, "rev-parse", "--verify", "-q", "--end-of-options", f"{one}^{{commit}}") for one in names
    )
    tip = next(filter(None, found), None)
    if not tip:
        branch = base.removeprefix("origin/")
        raise DepbumpError(
            f"This checkout has no {base}. Run `git fetch origin {branch}:refs/remotes/origin/{branch}`, "
            "or give actions/checkout `fetch-depth: 0`."
        )
    if point := _commit(repo, "merge-base", tip, "HEAD"):
        return point
    # A shallow checkout of a pull request's merge commit hides its parents, but the commit still names them.
    header = (_git(repo, "cat-file", "commit", "HEAD") or b"").partition(b"\n\n")[0]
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
        self._blobs = self._list(_git(repo, "ls-tree", "-r", "-z", commit, "."))
        changed = _git(repo, "diff-index", "--name-only", "--relative", "-z", commit)
        self._changed = (
            self._blobs.keys() if changed is None else set(changed.decode(errors="replace").split("\0"))
        )

    @staticmethod
    def _list(listing: bytes | None) -> dict[str, str]:
        rows = (row.partition("\t") for row in (listing or b"").decode(errors="replace").split("\0"))
        return {path: facts.split()[2] for facts, _, path in rows if facts.startswith("100")}

    @cached_property
    def names(self) -> Collection[str]:
        return dict.fromkeys(name for name in self._blobs if NOT_OURS.isdisjoint(name.split("/")))

    def __contains__(self, name: str) -> bool:
        return name in self._blobs

    def read(self, name: str) -> bytes:
        if name in self._blobs and name not in self._changed and name in self.repo:
            return self.repo.read(name)  # a process for each of thousands of files would be slow
        data = _git(self.repo, "cat-file", "blob", self._blobs[name]) if name in self._blobs else None
        if data is None:
            raise Unreadable(name, "is not in the base. Restore it, or remove what refers to it.")
        return data
