"""What `apply` and `verify` ask of git. They never change a repo's history or index."""

import os
from collections.abc import Collection
from pathlib import Path

from depbump import programs
from depbump.errors import DepbumpError


def ask(folder: Path, *arguments: str) -> str | None:
    """None where there is no git, or no repository."""
    try:
        done = programs.run(["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments], folder)
    except programs.Missing:
        return None
    return None if done.returncode else os.fsdecode(done.stdout)


def top(folder: Path) -> Path:
    """The whole repository, as a project may refer to its siblings. An ignored folder stands alone."""
    found = ask(folder, "rev-parse", "--show-toplevel")
    is_ignored = ask(folder, "check-ignore", ".")
    return Path(found.rstrip("\n")).resolve() if found and not is_ignored else folder


def tracked(folder: Path) -> list[str]:
    return (ask(folder, "ls-files", "-z") or "").split("\0")[:-1]


def share_history(source: Path, copy: Path) -> None:
    """For builds that take their version from tags. A clone has none of the hooks or stored credentials."""
    if (source / ".git").exists():
        ask(source, "clone", "--quiet", "--shared", "--no-checkout", "--template=", ".", str(copy))
    if (copy / ".git").exists():
        ask(copy, "remote", "remove", "origin")
        ask(copy, "read-tree", "HEAD")


def require_committed(folder: Path, paths: Collection[Path]) -> None:
    status = ask(folder, "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames") or ""
    root = top(folder) if status else folder
    if dirty := sorted({root / entry[3:] for entry in status.split("\0")[:-1]} & set(paths)):
        names = ", ".join(os.path.relpath(path, folder) for path in dirty)
        raise DepbumpError(f"There are uncommitted changes in {names}. Commit them, or give --allow-dirty.")
