"""Semantic versions and npm's ranges, which JavaScript, Rust and Go build on."""

import functools
import re
from typing import Any

from depbump.api.reading import Versions
from depbump.records.registry import Version

_VERSION = re.compile(
    r"[v=]?(\d{1,30})(?:\.(\d{1,30}))?(?:\.(\d{1,30}))?(?:-([0-9A-Za-z.-]{1,200}))?(?:\+[0-9A-Za-z.-]+)?",
    re.ASCII,
)


@functools.cache
def _range(text: str) -> Any:
    import nodesemver  # slow to import, and a warm run seldom meets a range

    try:
        return nodesemver.make_range(text, loose=True)
    except (ValueError, TypeError, AttributeError):
        return None


@functools.cache
def _parse(text: str) -> Version | None:
    match = _VERSION.fullmatch(text.strip())
    if not match:
        return None
    major, minor, patch, label = match.groups()
    release = int(major), int(minor or 0), int(patch or 0)
    if not label:
        return Version((release, True, ()), release, False)
    pre = [(0, int(word), "") if word.isdigit() else (1, 0, word) for word in label.split(".")]
    return Version((release, False, tuple(pre)), release, True)


class SemVer(Versions):
    def parse(self, text: str) -> Version | None:
        return _parse(text)

    def admits(self, range: str, version: str) -> bool:
        allowed = _range(range.strip() or "*")
        try:
            return bool(allowed and allowed.test(version))
        except (ValueError, TypeError):
            return False

    def compatible(self, old: str, new: str) -> bool:
        """Return whether the first number that is not zero stays."""
        before, after = self.parse(old), self.parse(new)
        if not before or not after or before.pre or after.pre:
            return False
        fixed = 1 if before.release[0] else 2 if before.release[1] else 3
        return before.release[:fixed] == after.release[:fixed]

    def supports(self, declared: str, required: str) -> bool:
        """Compare toolchains that are each stated as one lowest version, such as "1.70"."""
        have, need = self.parse(declared), self.parse(required)
        return not have or not need or have >= need
