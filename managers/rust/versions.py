"""Cargo's version requirements: npm's, but a bare version means `^` and a comma means "and"."""

import functools
import re

from ..common.semver import SemVer

COMPARATOR = re.compile(r"(?P<operator>[\^~=]|[<>]=?|)\s{0,99}+(?P<version>[\d*xX][\w.*+-]*)", re.ASCII)


class CargoVersions(SemVer):
    def admits(self, range: str, version: str) -> bool:
        """Return whether a requirement admits a version. A cap may also hold `||`, for other series."""
        spelled = _for_npm(range)
        return spelled is not None and super().admits(spelled, version)

    def series(self, version: str) -> str:
        """Return the numbers that compatible versions share, such as "1" or "0.8".

        A lock has one copy of each.
        """
        parsed = self.parse(version)
        major, minor, patch = parsed.release if parsed else (0, 0, 0)
        return f"{major}" if major else f"0.{minor}" if minor else f"0.0.{patch}"

    def series_of(self, range: str) -> str | None:
        """Return the series in which a requirement starts."""
        first = COMPARATOR.search(range)
        return self.series(first["version"]) if first and self.parse(first["version"]) else None

    def pin(self, range: str) -> str | None:
        """Return the one version that `=1.2.3` admits."""
        match = re.fullmatch(r"\s*=\s*(\d+\.\d+\.\d+[\w.+-]*)\s*", range)
        return match[1] if match else None

    def readable(self, range: str) -> bool:
        return _for_npm(range) is not None


@functools.cache
def _for_npm(range: str) -> str | None:
    alternatives = []
    for alternative in (range.strip() or "*").split("||"):
        comparators = []
        for part in alternative.split(","):
            if not (match := COMPARATOR.fullmatch(part.strip())):
                return None
            wildcard = re.match(r"[\d.]*[*xX]", match["version"])
            comparators.append((match["operator"] or ("" if wildcard else "^")) + match["version"])
        alternatives.append(" ".join(comparators))
    return " || ".join(alternatives)


VERSIONS = CargoVersions()
