"""The packages' files that were parsed last.

Two versions share most of their files, and the search for a safe version reads the old one again.
"""

from depbump.system.archives import Archive

from ..source import Source
from .top_level import TopLevel

KEPT_BYTES = 1_500_000
"""Of source. Its trees take up to twenty times as much."""


class Recent:
    def __init__(self) -> None:
        self._sources: dict[tuple[str, str], Source] = {}
        self._top_levels: dict[Source, TopLevel] = {}
        self._size = 0

    def parse(self, path: str, archive: Archive) -> Source:
        key = path, archive.text(path)
        if not (source := self._sources.pop(key, None)):
            source = Source(*key, in_outline=True)
            self._size += len(source.data)
        self._sources[path, source.content] = source
        while self._size > KEPT_BYTES:
            oldest = self._sources.pop(next(iter(self._sources)))
            self._top_levels.pop(oldest, None)
            self._size -= len(oldest.data)
        return source

    def top_level(self, path: str, archive: Archive) -> TopLevel | None:
        """Return a module's definitions, or None if it has syntax errors."""
        source = self.parse(path, archive)
        if source.root.has_error:
            return None
        found = self._top_levels.get(source) or TopLevel(source)
        if (path, source.content) in self._sources:
            self._top_levels[source] = found
        return found


RECENT = Recent()
