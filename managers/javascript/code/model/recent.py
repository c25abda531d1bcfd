"""The packages' files that were parsed last.

Two versions share most of their files, and the search for a safe version reads the old one again.
"""

from depbump.system.archives import Archive

from ..source import Source

KEPT_BYTES = 1_500_000
"""Of source. Its trees take up to twenty times as much."""


class Recent:
    def __init__(self) -> None:
        self._sources: dict[tuple[str, str], Source] = {}
        self._size = 0

    def parse(self, path: str, archive: Archive) -> Source:
        key = path, archive.text(path)
        if not (source := self._sources.pop(key, None)):
            source = Source(*key, in_outline=True)
            self._size += len(source.data)
        self._sources[path, source.content] = source
        while self._size > KEPT_BYTES:
            self._size -= len(self._sources.pop(next(iter(self._sources))).data)
        return source


RECENT = Recent()
