"""What `apply`, `verify` and `upgrade` ask of git. Only `commit` changes a repo's history or index."""

import os
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory

from depbump.apply.output import essence, readable
from depbump.records.errors import DepbumpError
from depbump.system import git, programs
from depbump.system.files import decode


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


def uncommitted(folder: Path) -> list[str]:
    """Return the files under the folder that are changed, or that git neither tracks nor ignores."""
    listing = git.ask(folder, "ls-files", "-z", "--modified", "--others", "--exclude-standard")
    return os.fsdecode(listing or b"").split("\0")[:-1]


def require_identity(folder: Path) -> None:
    """Raise unless a commit can be made here."""
    if not tracked(folder):
        raise DepbumpError("--commit needs a git repository that tracks these files. Commit them first.")
    if not git.ask(folder, "var", "GIT_AUTHOR_IDENT") or not git.ask(folder, "var", "GIT_COMMITTER_IDENT"):
        raise DepbumpError("git does not know who commits. Set user.name and user.email with `git config`.")


def commit(folder: Path, paths: Collection[Path], message: str) -> None:
    """Commit these files alone, with the user's hooks. What else is staged stays staged."""
    known = {*tracked(top(folder)), *uncommitted(top(folder))}  # not a lock that git ignores
    names = [path.relative_to(top(folder)).as_posix() for path in paths]
    with TemporaryDirectory(prefix="depbump-") as scratch:
        listing = Path(scratch, "paths")
        listing.write_bytes(b"".join(os.fsencode(name) + b"\0" for name in names if name in known))
        selection = f"--pathspec-from-file={listing}", "--pathspec-file-nul"
        if listing.stat().st_size:
            git.run(top(folder), "add", "--force", *selection)
        else:
            selection = "--allow-empty", "--"
        done = programs.run(
            ["git", "commit", "--quiet", "--only", "--message", message, *selection], top(folder)
        )
    if done.returncode:
        said = essence(readable(decode(done.stdout + done.stderr)))
        raise DepbumpError(
            f"git did not commit:\n{said}\nThis step's files are staged. Commit or restore them."
        )


def require_committed(folder: Path, paths: Collection[Path]) -> None:
    """Raise if one of these files has changes that git does not hold."""
    dirty = []
    for root in sorted({root for path in paths if (root := _toplevel(path.parent))}):
        status = git.ask(root, "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames")
        if status is None:
            raise DepbumpError(
                f"git cannot say what is committed in {root}. Fix that, or give --allow-dirty."
            )
        entries = os.fsdecode(status).split("\0")[:-1]
        dirty += sorted({root / entry[3:] for entry in entries}.intersection(paths))
    if dirty:
        names = ", ".join(os.path.relpath(path, folder) for path in dirty)
        raise DepbumpError(f"There are uncommitted changes in {names}. Commit them, or give --allow-dirty.")
