"""Versions that are tags of a repository or of an image, such as `v4`, `v4.1.0` or `3.11-slim`.

A short tag moves: `v4` stands for the newest `v4.x.y`, and so sorts above them all.
"""

import functools
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from depbump.api.reading import Versions
from depbump.records.registry import Package, Release, Version

_TAG = re.compile(
    r"(?P<prefix>[vV]?)(?P<numbers>\d{1,14}(?:\.\d{1,14}){0,3})"
    r"(?:[-.]?(?P<pre>(?:alpha|beta|rc|pre|preview|dev|[ab](?=\d))[-.]?\d{0,9})(?![A-Za-z\d]))?"
    r"(?P<variant>[-_][\w.-]{1,100}?)??(?:(?P<mark>-r|-ls|-|\.post)(?P<build>\d{1,9}))?",
    re.ASCII,
)
_NEWEST = 10**15


class Tag(NamedTuple):
    prefix: str
    numbers: tuple[int, ...]
    pre: str
    variant: str
    """Such as `-slim`. A build number at the end, as in `-r3`, leaves only its mark here."""
    build: int

    @property
    def plain(self) -> str:
        """The version alone, as release notes spell it."""
        return self.prefix + ".".join(map(str, self.numbers)) + (f"-{self.pre}" if self.pre else "")

    def is_like(self, other: "Tag") -> bool:
        """Return whether both have one variant and one kind of numbering: a date is no later `3`."""
        lengths = [len(str(tag.numbers[0])) for tag in (self, other)]
        return self.variant == other.variant and (max(lengths) < 4 or lengths[0] == lengths[1])


@functools.cache
def tag(text: str) -> Tag | None:
    """Return the parts of a tag, or None if it names no version."""
    found = _TAG.fullmatch(text)
    if not found:
        return None
    numbers = tuple(map(int, found["numbers"].split(".")))
    variant = (found["variant"] or "") + (found["mark"] or "").replace(".post", "")
    return Tag(found["prefix"], numbers, found["pre"] or "", variant, int(found["build"] or 0))


@functools.cache
def _parse(text: str) -> Version | None:
    if not (parts := tag(text)):
        return None
    stage = [int(word) if word.isdigit() else word for word in re.split(r"(\d+)", parts.pre)]
    numbers = (*parts.numbers, _NEWEST, _NEWEST, _NEWEST)[:4]
    key = numbers, not parts.pre, tuple(stage), parts.variant, parts.build
    major, minor, patch, *_ = *parts.numbers, 0, 0
    return Version(key, (major, minor, patch), bool(parts.pre))


class TagVersions(Versions):
    def parse(self, text: str) -> Version | None:
        return _parse(text)

    def admits(self, range: str, version: str) -> bool:
        """Return whether a version starts with the numbers of a range: `4` admits `v4.1.0`."""
        wanted, given = tag(range), tag(version)
        if not range or not given:
            return bool(given)
        return bool(wanted and given.numbers[: len(wanted.numbers)] == wanted.numbers)

    def compatible(self, old: str, new: str) -> bool:
        """Follow semantic versioning, except that a year promises nothing."""
        before, after = tag(old), tag(new)
        if not before or not after or before.pre or after.pre:
            return False
        return self.level(old, new) != "major" and (
            before.numbers[0] < 1000 or before.numbers == after.numbers
        )


def _ordered(names: Iterable[str]) -> list[tuple[str, Tag]]:
    """Return the tags that name versions, the oldest first."""
    keys = {name: version for name in names if (version := _parse(name))}
    return [(name, parts) for name in sorted(sorted(keys), key=keys.__getitem__) if (parts := tag(name))]


def _stands_for(ordered: list[tuple[str, Tag]]) -> dict[str, str]:
    """Return the release behind each tag: its own version, or the newest that a short tag covers."""
    newest: dict[tuple[str, tuple[int, ...]], str] = {}
    behind = {}
    for name, parts in ordered:
        behind[name] = parts.plain if parts.pre else newest.get((parts.variant, parts.numbers), parts.plain)
        for length in () if parts.pre else range(1, len(parts.numbers)):
            newest[parts.variant, parts.numbers[:length]] = behind[name]
    return behind


def package(name: str, tags: Iterable[str]) -> Package:
    """Return the releases behind these tags, which are what notes are written for."""
    versions = {_parse(version): version for version in _stands_for(_ordered(tags)).values()}
    return Package(name, [Release(versions[key]) for key in sorted(filter(None, versions))])


def choices(tags: Iterable[str], current: str, *, fill_gaps: bool) -> list[Release]:
    """Return each tag as a release. Those that would not keep the style of `current` stand aside.

    With `fill_gaps`, a major that has no tag of the same precision is offered by its other tags.
    """
    ordered, now = _ordered(tags), tag(current)
    behind, like = _stands_for(ordered), [(name, one) for name, one in ordered if now and one.is_like(now)]
    same = {name: one for name, one in like if now and len(one.numbers) == len(now.numbers)}
    served = {one.numbers[0] for one in same.values() if not one.pre}
    offered = {name for name, one in like if name in same or (fill_gaps and one.numbers[0] not in served)}
    releases: dict[Version | None, Release] = {}
    for name, parts in ordered:  # of `1.0` and `v1.0`, the one that is spelled like `current`
        if _parse(name) not in releases or (now and parts.prefix == now.prefix):
            releases[_parse(name)] = Release(name, stands_for=behind[name], aside=name not in offered)
    return list(releases.values())


def offered_after(releases: list[Release], current: str) -> list[Release]:
    """Return the final releases above `current` that do not stand aside, the newest first."""
    now, versions = _parse(current), ((release, _parse(release.version)) for release in reversed(releases))
    return [one for one, its in versions if now and its and its > now and not (its.pre or one.aside)]


def most_precise(commits: Mapping[str, str], commit: str) -> str | None:
    """Return the tag that names a commit best: a final release before a pre-release or a short tag."""
    named = _ordered(name for name, its in commits.items() if its.startswith(commit))[::-1]
    best = max(named, key=lambda one: (not one[1].pre, len(one[1].numbers)), default=None)
    return best[0] if best else None
