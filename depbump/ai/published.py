"""What a researcher may read: the package's archives, and public pages through the guarded client."""

import re
from collections.abc import Collection
from functools import cached_property

from depbump.ai.file_tools import FileTools, RejectedClaim
from depbump.api.context import Context
from depbump.lookup.candidate import Candidate
from depbump.records.errors import DepbumpError, Unreadable
from depbump.research import pages
from depbump.research.forges import addresses
from depbump.system.archives import Archive
from depbump.system.files import Files

MOST_SEARCHED = 400
SOURCE_ARCHIVE = 30 << 20
LINK = re.compile(r"https?://", re.IGNORECASE)
_UNREADABLE = re.compile(r"\.(so|pyd|dll|dylib|a|node|wasm|png|jpe?g|gif|ico|woff2?|gz|zip|map|min\.js)$")


class Published(Files):
    """Both versions as folders, and public pages by their addresses."""

    def __init__(self, context: Context, row: Candidate, target: str, *, web: bool) -> None:
        self.context, self.row, self.target, self.web = context, row, target, web
        self.had_failure = False

    @cached_property
    def archives(self) -> dict[str, Archive]:
        if "registry" not in self.context.settings.sources:
            return {}
        registry, name = self.row.registry, self.row.name
        found = {
            "old": registry.archive(name, self.row.current),
            "new": registry.archive(name, self.target),
            "source": registry.source_archive(name, self.target, SOURCE_ARCHIVE),
        }
        return {folder: archive for folder, archive in found.items() if archive}

    def under(self, folder: str) -> list[str]:
        """Opens that archive alone."""
        archive = self.archives.get(folder)
        return [f"{folder}/{name}" for name in sorted(archive.names if archive else ())]

    @property
    def names(self) -> Collection[str]:
        return [name for folder in self.archives for name in self.under(folder)]

    def __contains__(self, name: str) -> bool:
        folder, _, path = name.partition("/")
        return bool(LINK.match(name) or (path and path in self.archives.get(folder, ())))

    def read(self, name: str) -> bytes:
        folder, _, path = name.partition("/")
        if LINK.match(name):
            return self._page(name).encode(errors="replace")
        if name not in self or _UNREADABLE.search(name):
            raise Unreadable(name, "there is no such text file. Read a folder to list it.")
        return self.archives[folder].read(path)

    def _page(self, url: str) -> str:
        if not self.web:
            raise Unreadable(url, "no page may be fetched for this package.")
        try:
            page = pages.fetch(self.context, addresses.readable(self.context, url))
        except DepbumpError:
            self.had_failure = True
            raise
        if not page or not page.body:
            raise Unreadable(url, "there is no such page.")
        return page.text

    def cite(self, source: str, line: int) -> str:
        folder, _, path = source.partition("/")
        return source if LINK.match(source) else self.archives[folder].cite(path, line)


class ArchiveDesk(FileTools):
    files: Published

    def names_under(self, prefix: str) -> Collection[str]:
        folder = prefix.partition("/")[0]
        return self.files.under(folder) if folder else self.files.names

    def searchable(self, sources: list[str]) -> list[str]:
        """A large archive is read by range, so each file may cost a request."""
        texts = [source for source in sources if not _UNREADABLE.search(source)]
        if len(texts) > MOST_SEARCHED:
            raise RejectedClaim(
                f"That is {len(texts)} files. Search within a smaller folder; read one to list it."
            )
        for folder, archive in self.files.archives.items():
            if paths := [text.partition("/")[2] for text in texts if text.startswith(f"{folder}/")]:
                archive.prefetch(paths)
        return texts
