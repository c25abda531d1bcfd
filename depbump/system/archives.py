"""Published archives, read in memory or by range, and never unpacked onto the disk."""

import threading
import weakref
import zlib
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from depbump.records.errors import Unreadable
from depbump.records.registry import Artifact
from depbump.system.cache import Cache, digest
from depbump.system.files import Files
from depbump.system.net.http import Endpoint, Http

if TYPE_CHECKING:
    from depbump.system.unpacking import Contents

KEPT_BYTES = 14 << 20
"""Archives stay open for the next stage until together they hold this much, and half as much in listings."""
MOST_KEPT = 64


class Archive(Files):
    """The files of one release. They are fetched on first use, so a result cached by `key` costs nothing."""

    def __init__(self, label: str, key: str, unpack: Callable[[], "Contents"]) -> None:
        self.label = label
        """Its name in evidence, such as "demo 1.2.0"."""
        self.key = key
        self._unpack = unpack
        self._opened: Contents | None = None

    @property
    def _contents(self) -> "Contents":
        if not self._opened:
            self._opened = self._unpack()
            weakref.finalize(self, self._opened.rest)
        return self._opened

    @property
    def names(self) -> Collection[str]:
        return self._contents.names

    def read(self, name: str) -> bytes:
        if name not in self:
            raise Unreadable(self.cite(name), "there is no such file")
        return self._contents.read(name)

    def checksum(self, name: str) -> tuple[int, int]:
        """Return a value that is equal for equal files, in any two archives. It costs no request."""
        return self._contents.checksum(name)

    def prefetch(self, names: Iterable[str]) -> None:
        """Make all at once the requests that reading these files would make one by one."""
        self._contents.prefetch(name for name in names if name in self)

    def cite(self, name: str, line: int = 0) -> str:
        return f"{self.label}: {name}" + (f":{line}" if line else "")


class LooseFiles(Archive):
    """Stands for the archive of a release that has none, with the few files that describe the release."""

    def __init__(self, label: str, key: str, fetch: Callable[[], Mapping[str, bytes]]) -> None:
        self.label, self.key, self._fetch = label, key, fetch

    @cached_property
    def _files(self) -> Mapping[str, bytes]:
        return self._fetch()

    @property
    def names(self) -> Collection[str]:
        return self._files

    def read(self, name: str) -> bytes:
        return self._files[name] if name in self else super().read(name)

    def checksum(self, name: str) -> tuple[int, int]:
        return len(self._files[name]), zlib.crc32(self._files[name])

    def prefetch(self, names: Iterable[str]) -> None:
        pass


class Archives:
    """Opens archives, and keeps the latest ones open for the next stage."""

    def __init__(self, http: Http, cache: Cache) -> None:
        self.http, self.cache = http, cache
        self._recent: OrderedDict[str, Contents] = OrderedDict()
        self._locks: dict[str, threading.Lock] = {}
        self._keeping = threading.Lock()

    def open(
        self,
        artifact: Artifact,
        endpoint: Endpoint,
        label: str,
        root: str | None = None,
        *,
        keep: bool = True,
    ) -> Archive:
        """Open a zip or a gzipped tar. Paths lose the prefix `root`; by default, their first folder.

        `keep` is false for one that no later stage will read.
        """
        key = artifact.digest or digest(artifact.url)  # an address may hold a token

        def unpack() -> "Contents":
            from depbump.system import unpacking
            from depbump.system.net.download import Download

            with self._locks.setdefault(key, threading.Lock()):
                download = Download(self.http, self.cache, artifact, endpoint, label)
                contents = self._recent.get(key) or unpacking.unpack(download, root)
                return self._keep(key, contents) if keep else contents

        return Archive(label, key, unpack)

    def _keep(self, key: str, contents: "Contents") -> "Contents":
        with self._keeping:
            self._recent[key] = contents
            self._recent.move_to_end(key)
            if len(self._recent) > MOST_KEPT:
                self._recent.popitem(last=False)[1].shed()
            self._make_room()
        return contents

    def _make_room(self) -> None:
        """Free the texts of those that do not fit, and close the oldest of them."""
        full = bare = 0
        for key, contents in reversed(list(self._recent.items())):
            if bare or (full := full + contents.weight) > KEPT_BYTES:
                contents.shed()
                if (bare := bare + contents.weight) > KEPT_BYTES // 2:
                    del self._recent[key]
