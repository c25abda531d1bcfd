"""Finds the version of the package manager that a project uses, and the words that start it."""

import contextlib
import os
import posixpath
import re
import tempfile
from collections.abc import Iterator
from functools import cache

from depbump.system import programs

from ...common.paths import upwards
from ...common.shapes import string, table
from ..locks import format_version
from ..versions import VERSIONS, spans
from ..workspaces import PNPM_SETTINGS, Tree, Workspace

_LOCK_WRITERS = {
    "pnpm": {"5.3": "6", "5.4": "7", "6.0": "8", "6.1": "8", "9.0": ">=9"},
    "yarn": {
        "1": "1",
        "4": ">=2 <3.1",
        "5": "3.1",
        "6": "^3.2",
        "8": ">=4 <4.14",
        "9": "4.14",
        "10": "^4.15",
    },
}
"""The releases that write each version of a lock."""
_RELEASE_FILE = re.compile(r"(?:.*/)?yarn(?:-(\d+\.\d+\.\d+[\w.-]*?)|[\w.-]*)\.c?js")
_PNPM_ON_ANY_NODE = "<11"
"""Preferred when one must be fetched, as version 11 needs Node 22."""


def launcher(tree: Tree, home: str, manager: str, folder: str) -> list[str]:
    """Return the words that start the manager of the workspace at `home`, for a command run in `folder`.

    That is the repo's own release of Yarn, or the program on PATH if it fits, or else one that npm fetches.
    """
    if manager == "yarn" and (release := _yarn_path(tree, home)) in tree.files:
        return ["node", f"./{posixpath.relpath(f'/{release}', f'/{folder}')}"]
    pinned, wanted = pinned_version(tree, home, manager), wanted_version(tree, home, manager)
    at_hand = _version_on_path(manager) if wanted else ""
    if not wanted or (at_hand == "" and not pinned) or VERSIONS.admits(wanted, at_hand or ""):
        return [manager]
    if not _version_on_path("npm"):
        raise programs.Missing(
            f"The project uses {manager} {wanted}. Install that, or npm to have it fetched."
        )
    return fetched(package(manager, wanted), manager)


def fetched(request: str, program: str) -> list[str]:
    """Return the words that fetch an npm package and run its program."""
    # With a prefix of its own, npm takes neither the program nor its registry from the repo.
    return ["npm", "exec", "--yes", f"--prefix={os.sep}", f"--package={request}", "--", program]


def package(manager: str, wanted: str) -> str:
    """Return the request for the npm package that holds this version of a package manager."""
    if manager == "pnpm" and wanted.startswith(">=") and _overlap(wanted, _PNPM_ON_ANY_NODE):
        wanted = _both(wanted, _PNPM_ON_ANY_NODE)
    is_berry = manager == "yarn" and not _overlap(wanted, "<2")
    return f"{'@yarnpkg/cli-dist' if is_berry else manager}@{wanted}"


def request_to_pin(tree: Tree, home: str, manager: str) -> str:
    """Return the npm package that CI is to install: the project's version, or the one here if it fits."""
    wanted, at_hand = wanted_version(tree, home, manager), _version_on_path(manager)
    if manager == "npm" and not pinned_version(tree, home, manager):
        return ""  # it comes with Node, and one that is too old is passed over when it is needed
    version = at_hand if at_hand and VERSIONS.admits(wanted or "*", at_hand) else wanted
    return package(manager, version or "latest")


def node_to_pin(runtime: str) -> str:
    """Return the version of Node for CI: the major that runs here if the project admits it, else its own."""
    at_hand = _version_on_path("node") or ""
    if VERSIONS.parse(runtime) or not VERSIONS.admits(runtime or "*", at_hand):
        return runtime
    return at_hand.partition(".")[0]


def wanted_version(tree: Tree, home: str, manager: str) -> str:
    """Return the range of versions that suits the project; "" if any does."""
    if pinned := pinned_version(tree, home, manager):
        return pinned
    wanted = ""
    for range in (*_implied(tree.at(home), manager), *_stated(tree.at(home), manager)):
        if spans(range) and _overlap(wanted, range):
            wanted = _both(wanted, range)
    return wanted


def pinned_version(tree: Tree, home: str, manager: str) -> str:
    """Return the one version that the project names, or ""."""
    release = _RELEASE_FILE.fullmatch(_yarn_path(tree, home)) if manager == "yarn" else None
    named = [release[1] or ""] if release else []
    for workspace in map(tree.at, upwards(home)):
        data = workspace.settings("package.json")
        name, _, version = string(data.get("packageManager")).partition("@")
        named += [
            version.partition("+")[0] if name == manager else "",
            string(table(data, "volta").get(manager)),
        ]
        if (path := workspace.path(".tool-versions")) in tree.files:
            named += re.findall(rf"(?m)^{manager}[ \t]+(\S+)", tree.files.text(path))
    return next((version for version in named if VERSIONS.parse(version)), "")


def _implied(workspace: Workspace, manager: str) -> Iterator[str]:
    """Yield the ranges of versions that would leave the lock's format, and read the project's settings."""
    text = workspace.tree.files.text(workspace.lock) if workspace.lock else ""
    if version := format_version(text):
        yield _LOCK_WRITERS.get(manager, {}).get(version, "")
    if manager == "npm" and '"libc": [' in text:
        yield ">=11.11"
    if manager == "pnpm":
        if table(workspace.settings("package.json"), "pnpm") or "resolutions" in workspace.settings(
            "package.json"
        ):
            yield "<11"
        if workspace.settings(PNPM_SETTINGS).keys() - {"packages", "catalog", "catalogs"}:
            yield ">=10.5"
        if text.startswith("---"):
            yield ">=11"


def _stated(workspace: Workspace, manager: str) -> Iterator[str]:
    """Yield the ranges that the manifest and the CI workflows give for the package manager."""
    data, files = workspace.settings("package.json"), workspace.tree.files
    if (engine := table(data, "devEngines", "packageManager")).get("name") == manager:
        yield string(engine.get("version"))
    yield string(table(data, "engines").get(manager))
    setup = {"pnpm": r"pnpm/action-setup@.*\n(?:(?!\s*- ).*\n){0,6}?\s*version", "bun": "bun-version"}.get(
        manager
    )
    for path in files.names if setup else ():
        if path.startswith(".github/"):
            yield from re.findall(rf"""{setup}: *["']?(\d[\d.x]*)""", files.text(path))


def _yarn_path(tree: Tree, home: str) -> str:
    """Return the release of Yarn that the repo's settings point at, or "". Other scripts are not run."""
    for workspace in map(tree.at, upwards(home)):
        named = [string(workspace.settings(".yarnrc.yml").get("yarnPath"))]
        if (path := workspace.path(".yarnrc")) in tree.files:
            named += re.findall(r"""(?m)^"?yarn-path"?[ \t]+"?([^"\n]+)""", tree.files.text(path))
        for name in filter(_RELEASE_FILE.fullmatch, named):
            if not (release := posixpath.normpath(workspace.path(name))).startswith(("/", "..")):
                return release
    return ""


@cache
def _version_on_path(program: str) -> str | None:
    """Return None if the program is missing or fails, and "" if it names no version."""
    with contextlib.suppress(programs.Missing, programs.TimedOut, OSError):
        with tempfile.TemporaryDirectory(prefix="depbump-") as folder:
            done = programs.run([program, "--version"], folder, {"COREPACK_ENABLE_NETWORK": "0"}, 60)
        found = re.search(rb"(?m)^\d+\.\d+\.\d+\S*", done.stdout)
        return None if done.returncode else found[0].decode() if found else ""
    return None


def _both(one: str, other: str) -> str:
    pairs = (f"{left.strip()} {right.strip()}" for left in one.split("||") for right in other.split("||"))
    return " || ".join(pair.strip() for pair in pairs)


def _overlap(one: str, other: str) -> bool:
    return any(low < high for low, high in spans(_both(one, other)) or [])
