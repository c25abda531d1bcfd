"""Tells whether Deno or another package manager installs a package.json."""

import contextlib
import posixpath

from depbump.records.errors import Unreadable
from depbump.system.files import Files

from ...common.paths import folders_above
from ..locks import MANAGERS


def is_denos(files: Files, manifest: str) -> bool:
    """Return whether the nearest lock is Deno's, with no other beside it, and holds this manifest."""
    for folder in folders_above(manifest):
        if any(posixpath.join(folder, name) in files for name in MANAGERS):
            return False
        if (lock := posixpath.join(folder, "deno.lock")) in files:
            member = posixpath.relpath(f"/{posixpath.dirname(manifest)}", f"/{folder}")
            with contextlib.suppress(Unreadable):
                return member == "." or f'"{member}": {{' in files.text(lock)
    return False
