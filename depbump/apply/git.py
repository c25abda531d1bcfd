"""What `apply` and `verify` ask of git. They never change a repo's history or index."""

import os
from collections.abc import Collection
from pathlib import Path

from depbump.records.errors import DepbumpError
from depbump.system import git


def _toplevel(folder: Path) -> Path | None:
    return next((one for one in (folder, *folder.parents) if (one / ".git").exists()), None)


def top(folder: Path) -> Path:
    """The whole repository, as a project may refer to its siblings. An untracked folder stands alone."""
    found = _toplevel(folder)
    return found if found and (found == folder or tracked(folder)) else folder


def tracked(folder: Path) -> list[str]:
    return os.fsdecode(git.ask(folder, "ls-files", "-z") or b"").split("\0")[:-1]


def share_history(source: Path, copy: Path) -> None:
    """For builds that take their version from tags. A clone has none of the hooks or stored credentials."""
    if (source / ".git").exists():
        git.ask(source, "clone", "--quiet", "--shared", "--no-checkout", "--template=", ".", str(copy))
    if (copy / ".git").exists():
        git.ask(copy, "remote", "remove", "origin")
        git.ask(copy, "read-tree", "HEAD")


def require_committed(folder: Path, paths: Collection[Path]) -> None:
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
