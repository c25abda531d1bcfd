"""Keeps a lock as the project has it: its format, its overrides, and the registry that it names."""

import json
import posixpath
import re
from collections.abc import Callable, Iterator

from depbump.api.editing import LockSummary
from depbump.records.project import Locked

from ...common.shapes import table, yaml
from .. import locks, specifiers
from ..versions import VERSIONS
from ..workspaces import Tree, Workspace

_NPM_FIELDS = "version", "integrity", "resolved", "os", "cpu", "libc"
_TARBALL = re.compile(r"""(https?://[^\s"']+?)/((?:@[^/\s"']+/)?[^/\s"'@]+)/-/[^\s"']+\.tgz""")


def summarize(tree: Tree, path: str) -> LockSummary:
    text, workspace = tree.files.text(path), tree.at(posixpath.dirname(path))
    packages = locks.read(tree.files, path).packages
    summary = LockSummary(format=f"version {locks.format_version(text).partition('.')[0] or 1}")
    summary.overrides = set(_honoured(workspace, packages))
    summary.requirements = {
        (one.name, one.version): set(one.requires) - set(one.caps or ()) for one in packages
    }
    if workspace.manager == "npm":
        entries = table(json.loads(text), "packages")
        for field in _NPM_FIELDS:
            summary.fields[field] = {
                (place.rpartition("node_modules/")[2], entry["version"])
                for place, entry in entries.items()
                if "node_modules/" in place and field in entry and "version" in entry
            }
    if workspace.manager == "pnpm":
        data = yaml(text)
        summary.overrides |= {
            str(key) for part in ("overrides", "patchedDependencies") for key in table(data, part)
        }
        summary.overrides |= {"`packageExtensions`"} if "packageExtensionsChecksum" in data else set()
        summary.settings = {key: str(value).lower() for key, value in table(data, "settings").items()}
    return summary


def _honoured(workspace: Workspace, packages: list[Locked]) -> Iterator[str]:
    """Yield the packages whose override holds for every copy in the lock."""
    for name, overrides in workspace.overrides.items():
        for selected, place in overrides:
            forced = specifiers.parse(name, place.text)
            versions = [one.version for one in packages if one.name == name]
            if not selected and forced.range and all(VERSIONS.admits(forced.range, one) for one in versions):
                yield name


def npm_options(text: str) -> list[str]:
    """Return the options under which npm writes this lock in its own style, whatever the user's settings."""
    version = locks.format_version(text) or "1"
    options = [f"--lockfile-version={version}"]
    if version == "1":  # npm 6 installed no peers
        options.append("--legacy-peer-deps")
    if '"integrity"' in text:
        options.append(f"--omit-lockfile-registry-resolved={str(not _TARBALL.search(text)).lower()}")
    return options


def with_own_registry(before: str, after: str, is_private: Callable[[str], bool]) -> str:
    """Return the new lock with each new address pointing at the registry that the old lock named.

    A tool writes the registry that this machine uses, which may be a mirror of the lock's or the reverse.
    A private package is left as it is, since another registry's package of its name is not the same.
    """
    known, bases = set(), dict[str, set[str]]()
    for found in _TARBALL.finditer(before):
        known.add(found[0])
        for key in found[2], _scope(found[2]):
            bases.setdefault(key, set()).add(found[1])

    if not known and "\n  version " in before:  # a lock of Yarn 1 that is kept free of addresses
        return re.sub(
            r'(?m)^  resolved "(.*)"\n', lambda line: "" if _TARBALL.match(line[1]) else line[0], after
        )

    def rehome(found: re.Match[str]) -> str:
        base, name = found[1], found[2]
        own = bases.get(name) or bases.get(_scope(name)) or bases.get("", set())
        if found[0] in known or len(own) != 1 or base in own or is_private(name):
            return found[0]
        return min(own) + found[0].removeprefix(base)

    return _TARBALL.sub(rehome, after)


def _scope(name: str) -> str:
    return name.partition("/")[0] if name.startswith("@") else ""
