"""Tells the names by which a package is imported, where they need not be its own."""

import re

from depbump.system.archives import Archive
from depbump.system.cache import Cache

_END_OF_NAME = re.compile(r"/|\.(?:py|so|pyd|cp)")


def top_modules(archive: Archive, cache: Cache) -> set[str]:
    """Return the names of the public modules at the top of a package, as it is installed."""

    def find() -> set[str]:
        tops = {_END_OF_NAME.split(path, 1)[0] for path in archive.names}
        return {top for top in tops if top.isidentifier() and not top.startswith(("_", "test", "doc"))}

    return cache.remember("modules", archive.key, set[str], find)
