"""What one source found for one upgrade, and what all of them have found so far."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Literal
from urllib.parse import urljoin

from msgspec import Struct

from depbump.records.errors import Unreachable
from depbump.records.research import Entry
from depbump.research.notes.span import AGREEMENT, Span, number
from depbump.system.cache import Cache, digest

if TYPE_CHECKING:
    from depbump.research.notes.reader import Document


class Lead(Struct, frozen=True, array_like=True):
    """A link that may lead to more notes. Within an archive, `url` may be a path of its repository."""

    url: str
    kind: Literal["guide", "post", "notes", "site"]
    version: str | None = None
    """The release whose notes hold the link."""


class Part(Struct, array_like=True):
    version: str
    entries: list[Entry]
    covers: bool


class Found(Struct):
    parts: list[Part] = []
    leads: list[Lead] = []
    tried: list[str] = []
    gaps: list[str] = []

    def add(self, other: "Found") -> None:
        self.parts += other.parts
        self.leads += other.leads
        self.tried += other.tried
        self.gaps += other.gaps

    def read(
        self, document: "Document", span: Span, base: str, cache: Cache | None = None, foreign: bool = False
    ) -> None:
        """`base` is what its relative links start from. A `foreign` one may number another package."""
        from depbump.research import leads
        from depbump.research.notes.reader import Reading, read

        compute = partial(read, document, span)
        reading = (
            cache.remember("notes", (digest(document), span.key), Reading, compute) if cache else compute()
        )
        if foreign and reading.versions and span.published and span.agreement(reading.versions) < AGREEMENT:
            return
        for section in reading.sections:
            if section.entries:
                self.parts.append(Part(section.version, section.entries, section.covers))
            stub = not section.covers and not any(entry.guide for entry in section.entries)
            self.leads += leads.among(section.links, base, section.version, stub)
        if not reading.versions and not reading.sections:
            self.leads += leads.of_stub(document.text, base)

    @contextlib.contextmanager
    def attempt(self, source: str, what: str) -> Iterator[None]:
        """Records what reading this gave. A failure becomes a gap."""
        since = len(self.parts)
        try:
            yield
        except Unreachable as error:
            self.gaps.append(f"{source}: {error}")
            gained = f"{outcome(self.parts[since:])}; the rest " if self.parts[since:] else ""
            self.tried.append(f"{source}: {what}: {gained}could not be read")
        else:
            self.tried.append(f"{source}: {what}: {outcome(self.parts[since:])}")

    def lacking(self, versions: Iterable[str]) -> list[str]:
        """A release that only says "as the last candidate" is covered by that candidate's notes."""
        covered = {number(part.version) for part in self.parts if part.covers}
        previewed = {key.release for key in covered if key.pre}
        for part in self.parts:
            if number(part.version).release in previewed and any(map(_refers_back, part.entries)):
                covered.add(number(part.version))
        return [version for version in versions if number(version) not in covered]

    @property
    def has_guide(self) -> bool:
        return any(part.entries[0].guide for part in self.parts)


class Need(Struct, frozen=True):
    """What the sources before this one left open."""

    missing: tuple[str, ...]
    guide: bool

    @classmethod
    def after(cls, found: Found, span: Span) -> "Need":
        return cls(tuple(found.lacking(span.releases)), span.breaking and not found.has_guide)


def outcome(parts: list[Part]) -> str:
    """For a line of `tried`."""
    releases = len({number(part.version) for part in parts})
    if not releases:
        return "nothing for this range"
    entries = sum(len(part.entries) for part in parts)
    return (
        f"{entries:,} {'entry' if entries == 1 else 'entries'} of {releases:,} release{'s' * (releases > 1)}"
    )


def listed(names: list[str]) -> str:
    return ", ".join(names[:4]) + (f" and {len(names) - 4} more" if len(names) > 4 else "")


def resolved(base: str, link: str) -> str:
    try:
        return urljoin(base, link)
    except ValueError:
        return ""


def _refers_back(entry: Entry) -> bool:
    return bool(re.search(r"rc\b|rc\.?\d|beta|alpha|candidate|pre-?release", entry.text, re.IGNORECASE))
