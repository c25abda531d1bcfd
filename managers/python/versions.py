"""PEP 440 versions and ranges. A range may hold alternatives, joined by `||`, as Poetry's can."""

import functools
import re
from collections.abc import Collection

import packaging.version
from packaging.specifiers import SpecifierSet

from depbump.api.reading import Versions
from depbump.records.registry import Version

CLAUSE = re.compile(r"(===|[=!<>~]=|[<>])\s*+([^\s,;()|<>=]+)")
SHORT_YEARS = range(16, 36)
"""First numbers that may be a year, as in 24.2."""
MINORS = range(30)
"""The series of Python 3."""


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


@functools.cache
def pep440(text: str) -> packaging.version.Version | None:
    try:
        return packaging.version.Version(text)
    except ValueError:
        return None


@functools.cache
def _specifiers(text: str) -> SpecifierSet | None:
    if re.search(r"\d{100}", text):  # packaging would take it now, and fail on it later
        return None
    try:
        # Old releases wrote ">=3.6.*", which installers still take.
        return SpecifierSet(re.sub(r"([<>]=?\s*[\d.]*\d)\.?\*", r"\1", text))
    except ValueError:
        return None


def is_range(text: str) -> bool:
    return all(_specifiers(option) is not None for option in text.split("||"))


@functools.cache
def admits(range: str, version: str) -> bool:
    parsed = pep440(version)
    if parsed is None or not range:
        return parsed is not None
    options = map(_specifiers, range.split("||"))
    return any(option is not None and option.contains(parsed, prereleases=True) for option in options)


def pin(range: str) -> str | None:
    """Return the one version that a range names."""
    exact = [text for sign, text in CLAUSE.findall(range) if sign in ("==", "===") and "*" not in text]
    return exact[0] if exact and "||" not in range else None


def both(first: str, second: str) -> str:
    """Return the range that admits what both do."""
    if first == second:
        return first
    pairs = ((one.strip(), other.strip()) for one in first.split("||") for other in second.split("||"))
    return " || ".join(",".join(filter(None, pair)) for pair in pairs)


def between(minors: Collection[int]) -> str:
    """Return the range from the first to the last of these Python 3 series."""
    floor, ceiling = min(minors), max(minors) + 1
    clauses = f">=3.{floor}" if floor > 0 else "", f"<3.{ceiling}" if ceiling in MINORS else ""
    return ",".join(filter(None, clauses))


def _patches(minor: int, *ranges: str) -> list[str]:
    """Return enough releases of one Python series to tell these ranges apart."""
    named = re.findall(rf"\b3\.{minor}\.\d+", " ".join(ranges))
    return [f"3.{minor}.0", *named, f"3.{minor}.99"]


@functools.cache
def series(runtime: str) -> tuple[int, ...]:
    """Return the minor numbers of the Python 3 series that a range reaches into."""
    return tuple(minor for minor in MINORS if any(admits(runtime, one) for one in _patches(minor, runtime)))


@functools.cache
def _parse(text: str) -> Version | None:
    version = pep440(text)
    if version is None:
        return None
    major, minor, micro, *_ = *version.release, 0, 0
    return Version((version,), (major, minor, micro), version.is_prerelease)


class Pep440(Versions):
    def canonical(self, name: str) -> str:
        return canonical(name)

    def parse(self, text: str) -> Version | None:
        return _parse(text)

    def admits(self, range: str, version: str) -> bool:
        return admits(range, version)

    def compatible(self, old: str, new: str) -> bool:
        """Follow semantic versioning, except that a date promises nothing."""
        before, after = pep440(old), pep440(new)
        if not before or not after or before.is_prerelease or after.is_prerelease:
            return False
        if before.epoch != after.epoch or before.major >= 1000 or before.major == before.minor == 0:
            return before.base_version == after.base_version
        if before.major == 0 or before.major in SHORT_YEARS:
            return (before.major, before.minor) == (after.major, after.minor)
        return before.major == after.major

    def supports(self, declared: str, required: str) -> bool:
        return _supports(declared, required)


@functools.cache
def _supports(declared: str, required: str) -> bool:
    """Return whether the oldest declared Python is supported. A series (==3.9.*) has its last patch."""
    if not declared or not required or not series(declared) or not is_range(required):
        return True
    oldest = [one for one in _patches(series(declared)[0], declared, required) if admits(declared, one)]
    floors = ",".join(f">={text}" for sign, text in CLAUSE.findall(required) if sign in (">=", "~="))
    reaches_floor = "*" in declared or "||" in required or all(admits(floors, one) for one in oldest)
    return reaches_floor and any(admits(required, one) for one in oldest)


VERSIONS = Pep440()
