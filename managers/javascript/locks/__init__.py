"""One reader for each package manager's lock."""

import posixpath
import re
from importlib import import_module

from depbump.records.errors import Unreadable
from depbump.system.files import Files

from .lock import Lock

MANAGERS = {
    "pnpm-lock.yaml": "pnpm",
    "bun.lock": "bun",
    "yarn.lock": "yarn",
    "npm-shrinkwrap.json": "npm",
    "package-lock.json": "npm",
    "bun.lockb": "bun",
}
"""Of several locks in a folder the first counts: npm's is the one that gets made by mistake."""
_FORMAT = re.compile(r"""(?:lockfileVersion"?: *|__metadata:\n  version: |# yarn lockfile v)'?([\d.]+)""")


def format_version(text: str) -> str:
    """Return the version of its format that any manager's lock states, or ""."""
    return found[1] if (found := _FORMAT.search(text)) else ""


def read(files: Files, path: str) -> Lock:
    name = posixpath.basename(path)
    if name == "bun.lockb":
        command = "bun install --save-text-lockfile --frozen-lockfile --lockfile-only"
        raise Unreadable(path, f"is binary, and only Bun can read it. Run `{command}` to get a bun.lock.")
    lock: Lock = files.parse(path, import_module(f".{MANAGERS[name]}", __name__).parse)
    return lock
