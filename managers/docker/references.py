"""A reference to an image, with the place that each of its characters comes from."""

import re
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from msgspec import Struct

LONGEST = 1000
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?(-|\?)([^${}]*))?\})")
_REFERENCE = re.compile(
    r"(?P<name>(?:[\w.-]+(?::\d{1,5})?/)?[a-z0-9][a-z0-9._-]*(?:/[a-z0-9][a-z0-9._-]*)*)"
    r"(?::(?P<tag>\w[\w.-]{0,127}))?(?:@(?P<digest>sha256:[0-9a-f]{64}))?",
    re.ASCII,
)


class Traced(NamedTuple):
    """Text that variables may have put together from several places of one file."""

    text: str
    offsets: tuple[int, ...]

    @classmethod
    def at(cls, text: str, offset: int) -> "Traced":
        return cls(str(text), tuple(range(offset, offset + len(text))))

    def part(self, start: int, end: int | None = None) -> "Traced":
        return Traced(self.text[start:end], self.offsets[start:end])

    def expanded(self, variables: Mapping[str, "Traced"]) -> "Traced":
        """Return the text with each variable's value or default. One that has neither stays as it is."""
        parts, done = [], 0
        for found in _VARIABLE.finditer(self.text[:LONGEST]):
            value = variables.get(found[1] or found[2])
            if found[3] == "-" and not (value and value.text):
                value = self.part(*found.span(4))
            parts += [self.part(done, found.start()), value or self.part(*found.span())]
            done = found.end()
        parts.append(self.part(done))
        joined = Traced("".join(one.text for one in parts), sum((one.offsets for one in parts), ()))
        return joined.part(0, LONGEST)

    def changes(self, new: str) -> Iterator[tuple[int, int, str]]:
        """Yield the spans of the file to replace for this to read `new`. Raises `ValueError` if none can."""
        if self.offsets == tuple(range(self.offsets[0], self.offsets[-1] + 1)):
            yield self.offsets[0], self.offsets[-1] + 1, new
            return
        before, after = (list(re.finditer(r"\d+|\D+", text)) for text in (self.text, new))
        if len(before) != len(after) or len(before) == 1:
            raise ValueError(new)
        for was, now in zip(before, after, strict=True):
            if was[0] != now[0]:
                yield from self.part(*was.span()).changes(now[0])


class Reference(Struct, kw_only=True):
    """One place where a file names an image, and what it does with the image there."""

    written: Traced
    offset: int
    role: Literal["run", "build", "copy"] = "run"
    """It is run; or only commands of a build run in it; or files are copied out of it."""
    platform: str = ""
    overrides: set[str] = set()
    """The fields of the image's config that the file sets itself."""
    ports: dict[str, int] = {}
    """The container's ports that the file publishes, each with its offset."""
    mounts: dict[str, int] = {}
    """The container's folders at which the file mounts something, each with its offset."""
    has_volume: bool = False
    is_temporary: bool = False
    """It lives for one job, so no data outlasts it."""
    is_built_here: bool = False

    @property
    def name(self) -> str:
        """The image as it is written, without its tag; "" if this is no valid reference."""
        return self._part("name").text

    @property
    def tag(self) -> Traced:
        return self._part("tag")

    @property
    def digest(self) -> Traced:
        return self._part("digest")

    def _part(self, group: str) -> Traced:
        found = _REFERENCE.fullmatch(self.written.text)
        return self.written.part(*found.span(group)) if found and found[group] else Traced("", ())


def locate(name: str) -> tuple[str, str]:
    """Return an image's registry and its repository there, as Docker does."""
    first, _, rest = name.partition("/")
    if not rest or not (first == "localhost" or "." in first or ":" in first):
        first, rest = "docker.io", name
    if first.lower() in ("docker.io", "index.docker.io", "registry-1.docker.io"):
        return "docker.io", rest if "/" in rest else f"library/{rest}"
    return first.lower(), rest
