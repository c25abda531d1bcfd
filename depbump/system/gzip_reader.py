"""What a gzip file holds, readable at any offset while little of it is in memory."""

import threading
from collections.abc import Callable, Iterator
from copy import copy
from typing import cast

from zlib_ng import zlib_ng as zlib  # three times as fast as the standard library's

BadStream = cast(type[Exception], zlib.error)  # its stubs declare an instance
CHUNK = 1 << 20
KEPT_CHUNKS = 4
STRIDE = 4
"""At rest, it can start from every this many chunks."""
_FEED = 64 << 10
_STATE_BYTES = 75 << 10
_GZIP = zlib.MAX_WBITS | 16


class Gunzipped:
    """Inflates on demand, from the inflater's state at each chunk, which takes a fraction of the room."""

    def __init__(self, packed: Callable[[int, int], bytes]) -> None:
        """`packed` takes an offset and a size, and returns those bytes of the file."""
        self._packed = packed
        self._starts = {0: (zlib.decompressobj(_GZIP), 0)}
        self._recent: dict[int, bytes] = {}
        self._lock = threading.Lock()

    @property
    def weight(self) -> int:
        """About how much memory it holds at rest."""
        return _STATE_BYTES * (1 + max(self._starts.copy()) // STRIDE)

    def rest(self) -> None:
        """Free what is quickly worked out again, unless it is being read. The collector may call this."""
        if self._lock.acquire(blocking=False):
            self._starts = {number: start for number, start in self._starts.items() if not number % STRIDE}
            self._recent = {}
            self._lock.release()

    def read(self, offset: int, size: int) -> bytes:
        """Return `size` bytes, or fewer at the end of the data."""
        first, start = divmod(offset, CHUNK)
        if start + size <= CHUNK:
            return self._chunk(first)[start : start + size]
        return b"".join(self.pieces(offset, size))

    def pieces(self, offset: int, size: int) -> Iterator[memoryview]:
        """Yield what `read` returns, with no copy made."""
        for edge in range(offset - offset % CHUNK, offset + size, CHUNK):
            yield memoryview(self._chunk(edge // CHUNK))[max(offset - edge, 0) : offset + size - edge]

    def _chunk(self, number: int) -> bytes:
        if (chunk := self._recent.get(number)) is None:
            with self._lock:
                nearest = next(one for one in range(number, -1, -1) if one in self._starts)
                for earlier in range(nearest, number):
                    self._inflate(earlier)
                chunk = self._recent[number] = self._inflate(number)
                if len(self._recent) > KEPT_CHUNKS:
                    del self._recent[next(iter(self._recent))]
        return chunk

    def _inflate(self, number: int) -> bytes:
        inflater, at = self._starts[number]
        inflater, pieces, room = copy(inflater), [], CHUNK
        while room:
            feed = self._packed(at, _FEED)
            if inflater.eof:
                if not feed.startswith(b"\x1f\x8b"):
                    break
                inflater = zlib.decompressobj(_GZIP)  # members may be strung together
            pieces.append(piece := inflater.decompress(feed, room))
            if not (piece or feed):
                raise EOFError
            room -= len(piece)
            at += len(feed) - len(inflater.unused_data if inflater.eof else inflater.unconsumed_tail)
        self._starts[number + 1] = inflater, at
        return b"".join(pieces)
