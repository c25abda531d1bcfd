"""What `apply` and `verify` ask of git. They never change a repo's history or index."""

import os
from collections.abc import Collection
from pathlib import Path

from depbump.records.errors import DepbumpError
from depbump.system import git


def _toplevel(folder: Path) -> Path | None:
    return next((one for one in (folder, *folder.parents) if (one / ".git").exists()), None)


def top(folder: Path) -> Path:
    """Return the top of the repository, as a project may use its siblings. An untracked folder is its own."""
    found = _toplevel(folder)
    return found if found and (found == folder or tracked(folder)) else folder


def tracked(folder: Path) -> list[str]:
    return git.tracked(folder) or []


def share_history(source: Path, copy: Path) -> None:
    """Give the copy the history but no hooks or credentials, for builds that take a version from tags."""
    if (source / ".git").exists():
        git.ask(source, "clone", "--quiet", "--shared", "--no-checkout", "--template=", ".", str(copy))
    if (copy / ".git").exists():
        git.ask(copy, "remote", "remove", "origin")
        git.ask(copy, "read-tree", "HEAD")


def require_committed(folder: Path, paths: Collection[Path]) -> None:
    """Raise if one of these files has changes that git does not hold."""
    dirty = []
    for root in sorted({root for path in paths if (root := _toplevel(path.parent))}):
        status = git.ask(root, "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
        if status is None:
            raise DepbumpError(
                f"git cannot say what is committed in {root}. Mend that, or give --allow-dirty."
            )
        entries = os.fsdecode(status).split("\0")[:-1]
        dirty += sorted({root / entry[3:] for entry in entries}.intersection(paths))
    if dirty:
        names = ", ".join(os.path.relpath(path, folder) for path in dirty)
        raise DepbumpError(f"There are uncommitted changes in {names}. Commit them, or give --allow-dirty.")
