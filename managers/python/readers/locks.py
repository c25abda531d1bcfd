"""The lock files of uv, Poetry, PDM and Pipenv, and the standard pylock.toml."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from depbump.system import formats
from depbump.system.files import Files

from ...common.shapes import Table, is_address, table
from .. import poetry, requirement
from ..versions import canonical, pep440
from .pipfile import SECTIONS
from .records import Lock, Pin

_DOWNLOADS = re.compile(
    r'^(?:(sdist|wheels) = \[?\{ ?url = ".*\}\]?\n|(?>(?: +\{ ?(?:url|file) = ".*\},?\n)+))', re.MULTILINE
)
"""The lines that list archives. They are most of a lock's bytes, and only their hashes are of use here."""
_SHA256 = re.compile(r"""sha256(?::|["']?: ["']| = ")([0-9a-f]{64})""")
_KINDS = {
    "git": "git",
    "vcs": "git",
    "hg": "hg",
    "svn": "svn",
    "bzr": "bzr",
    "url": "URL",
    "archive": "URL",
    "file": "path",
    "path": "path",
    "directory": "path",
    "editable": "path",
    "virtual": "path",
}


def _elsewhere(keys: Any) -> str:
    return next((f"a {kind} dependency" for key, kind in _KINDS.items() if key in keys), "")


def _condensed(downloads: re.Match[str]) -> str:
    """Return one string with the hashes of these lines, which TOML reads far faster than their tables."""
    hashes = " ".join(f"sha256:{one}" for one in _SHA256.findall(downloads[0]))
    return f"{downloads[1]} = '{hashes}'\n" if downloads[1] else f"'{hashes}',\n"


def _hashes(package: Table, more: Any = None) -> list[str]:
    archives = [package.get(key) for key in ("sdist", "wheels", "files", "hashes")]
    return [f"sha256:{one}" for one in _SHA256.findall(str([archives, more]))]


def _address(source: Any) -> str:
    """Return an index's address; "" for a folder, or for one with a variable, which could lead anywhere."""
    return source if is_address(source) and "$" not in source else ""


def _either(markers: str | list[str] | dict[str, str]) -> str:
    if isinstance(markers, dict):
        return _either(list(markers.values()))
    return markers if isinstance(markers, str) else " or ".join(f"({marker})" for marker in markers)


def _uv(data: Table) -> Iterator[Pin]:
    for package in data.get("package") or data.get("distribution", []):
        extras = package.get("optional-dependencies", {}).values()
        edges = [*package.get("dependencies", []), *(edge for extra in extras for edge in extra)]
        yield Pin(
            name=package["name"],
            version=package.get("version", ""),
            elsewhere=_elsewhere(package["source"]) if "registry" not in package["source"] else "",
            marker=_either(package.get("resolution-markers", [])),
            requires=[edge["name"] for edge in edges],
            source=_address(package["source"].get("registry")) if isinstance(package["source"], dict) else "",
            hashes=_hashes(package),
        )


def _poetry(data: Table) -> Iterator[Pin]:
    for package in data["package"]:
        needs = package.get("dependencies", {})
        yield Pin(
            name=package["name"],
            version=package["version"],
            elsewhere=_elsewhere([package.get("source", {}).get("type")]),
            marker=_either(package.get("markers", [])),
            requires=list(needs),
            needs=_poetry_needs(needs),
            source=_address(package.get("source", {}).get("url")),
            hashes=_hashes(package, table(data, "metadata", "files").get(package["name"])),
        )


def _poetry_needs(needs: Table) -> list[str] | None:
    """Return requirements in PEP 508, or None where it cannot say them, so that the registry is asked."""
    lines = []
    for name, value in needs.items():
        for choice in value if isinstance(value, list) else [value]:
            details = {"version": choice} if isinstance(choice, str) else choice
            try:
                range = poetry.to_range(details.get("version", ""))
            except ValueError:
                return None
            if "||" in range:
                return None
            lines.append(name + range + (f"; {details['markers']}" if "markers" in details else ""))
    return lines


def _pdm(data: Table) -> Iterator[Pin]:
    listed = table(data, "metadata", "files")
    for package in data.get("package", []):
        needs = package.get("dependencies", [])
        yield Pin(
            name=package["name"],
            version=package.get("version", ""),
            elsewhere=_elsewhere(package),
            marker=package.get("marker", ""),
            requires=[head[1] for head in map(requirement.HEAD.match, needs) if head],
            needs=needs,
            hashes=_hashes(package, listed.get(f"{package['name']} {package.get('version')}")),
        )


def _pylock(data: Table) -> Iterator[Pin]:
    for package in data["packages"]:
        yield Pin(
            name=package["name"],
            version=package.get("version", ""),
            elsewhere=_elsewhere(package),
            marker=package.get("marker", ""),
            requires=[edge["name"] for edge in package.get("dependencies", []) if "name" in edge],
            source=_address(package.get("index")),
            hashes=_hashes(package),
        )


def _pipenv(data: Table) -> Iterator[Pin]:
    categories = {section: category for category, section in SECTIONS.items()}
    indexes = {one.get("name"): one.get("url") for one in data["_meta"].get("sources", [])}
    for section in (key for key in data if key != "_meta"):
        for name, package in data[section].items():
            version, group = package.get("version", "").lstrip("="), categories.get(section, section)
            yield Pin(
                name=name,
                version=version,
                elsewhere=_elsewhere(package),
                group=group,
                source=_address(indexes.get(package.get("index", ""))),
                hashes=_hashes(package),
            )


_FORMATS: dict[str, tuple[Callable[[Table], Iterator[Pin]], tuple[str, ...], str]] = {
    # The reader, where the lock states its format's version, and the first numbers that are known.
    "uv": (_uv, ("version",), "1"),
    "poetry": (_poetry, ("metadata", "lock-version"), "1 2"),
    "pdm": (_pdm, ("metadata", "lock_version"), "2 3 4"),
    "pylock": (_pylock, ("lock-version",), "1"),
    "pipenv": (_pipenv, ("_meta", "pipfile-spec"), "6"),
}


def read_lock(files: Files, path: str, manager: str) -> Lock:
    return files.parse(path, lambda text: _read(text, path, manager))


def _read(text: str, path: str, manager: str) -> Lock:
    read, key, known = _FORMATS[manager]
    data = json.loads(text) if manager == "pipenv" else formats.toml(_DOWNLOADS.sub(_condensed, text))
    if key[0] not in data:
        raise ValueError(f"it has no `{key[0]}`, so it is empty or cut short")
    stated = data[key[0]] if len(key) == 1 else data[key[0]].get(key[1], known[0])
    unknown = str(stated).partition(".")[0] not in known.split()
    try:
        pins = msgspec.convert(msgspec.to_builtins(list(read(data))), list[Pin])
    except KeyError as error:
        raise ValueError(f"in format version {stated}, {error} is missing") from None
    if unknown and not pins:
        raise ValueError(f"its format version, {stated}, is unknown to depbump")
    for pin in pins:
        pin.name, pin.requires = canonical(pin.name), [canonical(name) for name in pin.requires]
        if not pin.elsewhere and not pep440(pin.version):
            pin.elsewhere = f"{path} gives no usable version for it"
    notice = (
        f"{path} has format version {stated}, which depbump does not know. It was read like the last known."
    )
    return Lock(path, manager, pins, [notice] if unknown else [])
