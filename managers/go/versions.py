"""Go's versions, and the major version that a module's path carries."""

import re
from collections.abc import Container

from depbump.records.registry import Version

from ..common.semver import SemVer

_PSEUDO = re.compile(r"[-.]\d{14}-[0-9a-f]{12}(\+incompatible)?$")
_SUFFIX = re.compile(r"/v([2-9]|[1-9]\d{1,5})$")
_DOTTED_SUFFIX = re.compile(r"\.v(\d{1,6})(-unstable)?$")


class GoVersions(SemVer):
    def lineage(self, name: str) -> str:
        return split_major(name)[0]

    def parse(self, text: str) -> Version | None:
        """Parse a version. A pseudo-version counts as final, as an untagged module has no other kind."""
        version = super().parse(text)
        return Version(version.key, version.release, False) if version and is_pseudo(text) else version

    def admits(self, range: str, version: str) -> bool:
        """Return whether a version reaches a requirement, which is only ever a lowest version."""
        lowest, given = self.parse(range.removeprefix(">=") or "0.0.0-0"), self.parse(version)
        return bool(lowest and given and given >= lowest)

    def compatible(self, old: str, new: str) -> bool:
        """Follow semantic versioning, except that v0 promises nothing, not even between patches."""
        return major(old) > 0 and not is_pseudo(new) and super().compatible(old, new)

    def supports(self, declared: str, required: str) -> bool:
        return super().supports(*(re.sub(r"(rc|beta)\d+$", "", text) for text in (declared, required)))


VERSIONS = GoVersions()


def is_pseudo(version: str) -> bool:
    return bool(_PSEUDO.search(version))


def is_incompatible(version: str) -> bool:
    """Return whether it is a major that was tagged with no go.mod, and so kept the plain path."""
    return version.endswith("+incompatible")


def order(version: str) -> Version:
    return VERSIONS.parse(version) or Version((), (0, 0, 0), True)


def major(version: str) -> int:
    return order(version).release[0]


def split_major(path: str) -> tuple[str, int]:
    """Split a path from its major: `a.b/c/v3` is `a.b/c` at 3, and a plain path is at 1."""
    suffix = (_DOTTED_SUFFIX if path.startswith("gopkg.in/") else _SUFFIX).search(path)
    return (path[: suffix.start()], int(suffix[1])) if suffix else (path, 1)


def path_of_major(path: str, number: int) -> str:
    stem, own = split_major(path)
    if max(number, 1) == max(own, 1):
        return path
    if path.startswith("gopkg.in/"):
        return f"{stem}.v{number}"
    return f"{stem}/v{number}" if number > 1 else stem


def path_at(path: str, version: str) -> str:
    """Return the path under which this version of the module is published."""
    return path_of_major(path, 1 if is_incompatible(version) else major(version))


def within(package: str, module: str) -> bool:
    return f"{package}/".startswith(f"{module}/")


def owner(package: str, modules: Container[str]) -> str | None:
    """Return the module that supplies a package: the longest path that leads to it."""
    while package and package not in modules:
        package = package.rpartition("/")[0]
    return package or None
