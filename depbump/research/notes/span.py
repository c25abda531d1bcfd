"""Versions as notes spell them, which is looser than any registry allows, and the range of one upgrade."""

import functools
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

STAGE = (
    r"(?:[-._ ]?(?:alpha|beta|preview|pre|rc|dev|post|canary|next|[abc](?=\.?\d))(?![a-z])"
    r"(?:[-.]?\d{1,14}(?:\.\d{1,9})?| \d{1,2}(?![-/.\d]))?)"
)
VERSION = rf"\d{{1,9}}(?:\.\d{{1,9}}){{1,4}}(?:{STAGE}|-\d{{1,2}}(?![-/.\w]))?"
FINAL = 4
AGREEMENT = 0.75
"""The least `Span.agreement` of a list of versions that is the package's own."""
_RANKS = {"": FINAL, "final": FINAL, "post": 5, "a": 1, "alpha": 1, "b": 2, "beta": 2, "c": 3, "rc": 3}
_PARTS = re.compile(r"[v=]?(?:\d+!)?(\d{1,18}(?:\.\d{1,18}){0,9})[-._ ]?([a-z]*)([^+]*)")


class Number(NamedTuple):
    """A version for comparing. `v2.0` equals `2.0.0`, and `1.0b1` equals `1.0.0-beta.1`."""

    release: tuple[int, ...]
    stage: int = FINAL
    serial: tuple[int, ...] = ()

    @property
    def series(self) -> tuple[int, ...]:
        return (*self.release, 0, 0)[:2]

    @property
    def line(self) -> tuple[int, ...]:
        """What a breaking release changes: the major number or, below 1.0, the minor."""
        return self.series[: 1 if self.series[0] else 2]

    @property
    def pre(self) -> bool:
        return self.stage < FINAL


@functools.lru_cache(1 << 16)
def number(version: str) -> Number:
    """Parse a version. A text that is none sorts before every version."""
    match = _PARTS.match(version.strip().lower())
    if not match:
        return Number((), -1)
    release = [int(part) for part in match[1].split(".")]
    while release and not release[-1]:
        release.pop()
    serial = tuple(map(int, re.findall(r"\d{1,18}", match[3])))
    stage = 0 if serial and not match[2] else _RANKS.get(match[2], 0)
    return Number(tuple(release), stage, serial if any(serial) else ())


def fold(name: str) -> str:
    """Return a name in lower case, without its punctuation."""
    return re.sub(r"[^a-z0-9]", "", name.lower())


class Span:
    """The versions of one package in (current, target]."""

    def __init__(
        self, name: str, current: str, target: str, published: Iterable[str] = (), aside: Collection[str] = ()
    ) -> None:
        """Work out the range. The releases that stand `aside` are no steps on the way to the target."""
        self.name, self.current, self.target = name, current, target
        self.low, self.high = number(current), number(target)
        self._published = listed = list(published)
        if current in listed and target in listed:  # oldest first, and some packages have thousands
            listed = listed[listed.index(current) : listed.index(target)]
        inside = {key: version for version in listed if self.low < (key := number(version)) < self.high}
        self.releases = [inside[key] for key in sorted(inside) if not key.pre and inside[key] not in aside]
        self.releases.append(target)
        """Those that should have notes."""
        self.key = name, current, target, list(inside.values()), self.releases
        unversioned = re.sub(r"[/.]v\d+$", "", name)
        self.names = {fold(unversioned), fold(unversioned.rpartition("/")[2])}
        """What notes may call the package, folded."""

    @functools.cached_property
    def published(self) -> dict[Number, str]:
        return {number(version): version for version in self._published}

    def __contains__(self, version: str) -> bool:
        return self.low < number(version) <= self.high

    @property
    def breaking(self) -> bool:
        return self.low.line != self.high.line

    @property
    def boundary(self) -> str | None:
        """The release that began the target's line, if the upgrade crosses it."""
        first = ".".join(map(str, (*self.high.line, 0, 0)[:3]))
        return (first if first in self else self.target) if self.breaking else None

    def spell(self, version: str) -> str:
        """Return a version as the registry spells it."""
        key = number(version)
        prefix = "v" if self.target.startswith("v") else ""
        return self.target if key == self.high else self.published.get(key, prefix + version.lstrip("v"))

    def agreement(self, versions: Collection[str]) -> float:
        """Return the share of these versions that the package has published."""
        finals = {key for key in map(number, versions) if not key.pre}
        return len(finals & self.published.keys()) / len(finals) if finals else 0
