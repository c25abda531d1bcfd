"""Keeps requirements files that are installed together on the same pins."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from itertools import permutations

from depbump.records.errors import DepbumpError

from ..readers.requirements import RequirementsFile, RequirementsFiles, may_pin_oldest, read_requirements
from ..versions import VERSIONS, pin

_SIDE_FOLDER = re.compile(r"(^|/)(\.?(requirements|reqs)[^/]*(/[^/]+)?|tests?)$", re.IGNORECASE)


def beside(pip: RequirementsFiles, manifest: str) -> list[str]:
    """Return the files of pins that serve the same code as this manifest, compiled or not."""
    home = _home(manifest)
    pins = (
        path for path in (*pip.compiled, *pip.manifests) if path.endswith(".txt") and not may_pin_oldest(path)
    )
    return [path for path in pins if _home(path) == home]


def lagging(pip: RequirementsFiles, before: Mapping[str, str], manifest: str) -> dict[str, dict[str, str]]:
    """Return, for each compiled file, the pins that it must take from a file that it agreed with before.

    Files that agreed on every pin could be installed together, and nothing else says whether they are.
    """
    paths = [path for path in beside(pip, manifest) if path in before]
    old = {path: _pins(read_requirements(path, before[path])) for path in paths}
    new = {path: _pins(pip.all[path]) for path in paths}
    behind: dict[str, dict[str, str]] = {}
    for path, leader in permutations(paths, 2):
        pythons = {pip.all[one].python for one in (path, leader)} - {""}
        is_compiled = path in pip.compiled or leader in pip.compiled
        if len(pythons) > 1 or not is_compiled or any(_differences(old[path], old[leader])):
            continue
        for name in _differences(new[path], new[leader]):
            ours, theirs = (VERSIONS.parse(new[one][name]) for one in (path, leader))
            if ours and theirs and ours < theirs:
                if path not in pip.compiled:
                    raise DepbumpError(
                        f"{leader} would have {name} {new[leader][name]}, and {path}, which is installed with"
                        f" it, pins {new[path][name]}. To take both, add --only {name}@{new[leader][name]}."
                    )
                behind.setdefault(path, {})[name] = new[leader][name]
    return behind


def _home(path: str) -> str:
    return _SIDE_FOLDER.sub("", posixpath.dirname(path))


def _pins(file: RequirementsFile) -> dict[str, str]:
    """Return the file's pins, except those of a package that has one for each of several markers."""
    versions: dict[str, set[str]] = {}
    for one in file.requirements:
        if version := pin(one.range):
            versions.setdefault(one.name, set()).add(version)
    return {name: min(found) for name, found in versions.items() if len(found) == 1}


def _differences(one: dict[str, str], other: dict[str, str]) -> Iterator[str]:
    return (
        name for name in one if name in other and VERSIONS.parse(one[name]) != VERSIONS.parse(other[name])
    )
