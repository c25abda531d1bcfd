"""Tells the names by which a package is imported, and those that it imports."""

import re

from depbump.system.archives import Archive
from depbump.system.cache import Cache

_END_OF_NAME = re.compile(r"/|\.(?:py|so|pyd|cp)")

_QUOTED = [
    re.compile(rb"""%b ?\(?\s*["'`]([\w@/.-]+)""" % start) for start in (rb"import\w*+", b"from", b"require")
]
"""One pattern for each first word, as a literal start is searched for far faster."""
_BARE = [
    re.compile(rb"import ([\w.]++(?>(?:(?: as \w++)?, ?[\w.]++)*))"),
    re.compile(rb"from ([\w.]++) import"),
]
_PACKAGE = re.compile(r"(?<![^ ,])(?:@[\w.-]+/)?[\w-]+")
_NOT_RUN = re.compile(
    r"^(examples?|docs?|benchmarks?)/|(^|/)(_?_?tests?_?_?/|conftest\.|test_[^/]*$)|[._]test\."
)


def top_modules(archive: Archive, cache: Cache) -> set[str]:
    """Return the names of the public modules at the top of a package, as it is installed."""

    def find() -> set[str]:
        tops = {_END_OF_NAME.split(path, 1)[0] for path in archive.names}
        return {top for top in tops if top.isidentifier() and not top.startswith(("_", "test", "doc"))}

    return cache.remember("modules", archive.key, set[str], find)


def imported_names(archive: Archive, suffixes: tuple[str, ...], cache: Cache) -> set[str]:
    """Return the top-level names that a package's files with these suffixes may import."""

    def find() -> set[str]:
        paths = [path for path in archive.names if path.endswith(suffixes) and is_run(path)]
        archive.prefetch(paths)
        listed: set[bytes] = set()
        for path in paths:
            data = archive.read(path)
            listed.update(*(one.findall(data) for one in _QUOTED + _BARE * path.endswith(".py")))
        return set(_PACKAGE.findall(b" ".join(listed).decode()))

    return cache.remember("imports", archive.key, set[str], find)


def is_run(path: str) -> bool:
    """Return whether a file of a package is part of what its users run."""
    return not _NOT_RUN.search(path)
