"""Finds the Node that a project runs on."""

import contextlib
import os
import re
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from depbump.records.errors import DepbumpError
from depbump.system import programs

from ..versions import VERSIONS

_INSTALLS = (
    ("NVM_DIR", "~/.nvm", "versions/node/*/bin"),
    ("FNM_DIR", "~/.local/share/fnm", "node-versions/*/installation/bin"),
    ("VOLTA_HOME", "~/.volta", "tools/image/node/*/bin"),
    ("ASDF_DATA_DIR", "~/.asdf", "installs/nodejs/*/bin"),
    ("MISE_DATA_DIR", "~/.local/share/mise", "installs/node/*/bin"),
    ("RUNNER_TOOL_CACHE", "/opt/hostedtoolcache", "node/*/*/bin"),
)
"""Where version managers keep theirs: a variable, its default, and the folders below it."""


@cache
def version_in(folder: str) -> str:
    """Return the version of the Node in this folder, or of the one on PATH for "". Empty if none runs."""
    with contextlib.suppress(DepbumpError, OSError):
        done = programs.run([os.path.join(folder, "node"), "--version"], tempfile.gettempdir(), timeout=30)
        if match := re.match(rb"v(\d+\.\d+\.\d+)", done.stdout):
            return match[1].decode()
    return ""


def find_node(wanted: str) -> str | None:
    """Return the folder of a Node in this range: "" if the usual one fits, None if there is none."""
    return next(
        (folder for folder in _folders() if VERSIONS.admits(wanted, version_in(folder) or "0.0.0")), None
    )


def _folders() -> Iterator[str]:
    yield ""
    yield from filter(os.path.isabs, os.environ.get("PATH", "").split(os.pathsep))
    for variable, default, pattern in _INSTALLS:
        home = Path(os.path.expanduser(os.environ.get(variable) or default))
        yield from map(str, sorted(home.glob(pattern), reverse=True))
