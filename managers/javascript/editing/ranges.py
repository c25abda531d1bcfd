"""Writes new specifiers in the style of the old."""

import re

from ..versions import VERSIONS

_SIMPLE = re.compile(r"((?:\^|~>?|=|) ?v?)(\d+(?:\.\d+){0,2})((?:\.[xX*]){0,2})([-+][\w.+-]+)?")
_CEILING = re.compile(r"(<=? ?| - )(v?\d+(?:\.[\dxX*]+){0,2})(?:-[\w.-]+)?")


def raised(range: str, version: str) -> str:
    """Return the range starting at the version, if its style has a way to say so; else widened to it."""
    simple = _SIMPLE.fullmatch(range)
    if not simple:
        return widened(range, version)
    if "-" in version or simple[2].count(".") == 2:
        return simple[1] + version
    return simple[1] + ".".join(version.split(".")[: simple[2].count(".") + 1]) + simple[3]


def widened(range: str, version: str) -> str:
    """Return a range that admits the version, and all that the old one did."""
    if VERSIONS.admits(range, version):
        return range
    last = range.rpartition("||")[2].strip()
    lifted = range.removesuffix(last) + _CEILING.sub(lambda ceiling: _lifted(ceiling, version), last)
    if VERSIONS.admits(lifted, version):
        return lifted
    joint = "||" if re.search(r"\S\|\|\S", range) else " || "
    return (range or "*") + joint + (raised(last, version) if _SIMPLE.fullmatch(last) else f"^{version}")


def _lifted(ceiling: re.Match[str], version: str) -> str:
    if ceiling[1].strip() != "<":
        return ceiling[1] + version
    major, minor = map(int, version.split(".")[:2])
    numbers = [major + 1, 0, 0] if major else [0, minor + 1, 0]
    length = max(ceiling[2].count(".") + 1, 1 if major else 2)
    return ceiling[1] + ".".join(map(str, numbers[:length]))
