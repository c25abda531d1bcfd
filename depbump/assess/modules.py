"""Tells the names by which a package is imported, and whether another's code spells them."""

import re
from collections.abc import Collection

from depbump.system.archives import Archive
from depbump.system.cache import Cache
from depbump.system.files import decode

_END_OF_NAME = re.compile(r"/|\.(?:py|so|pyd|cp)")

_NOT_RUN = re.compile(
    r"^(examples?|docs?|benchmarks?)/|(^|/)(_?_?tests?_?_?/|conftest\.|test_[^/]*$)|[._]test\."
)


def top_modules(archive: Archive, cache: Cache) -> set[str]:
    """Return the names of the public modules at the top of a package, as it is installed."""

    def find() -> set[str]:
        tops = {_END_OF_NAME.split(path, 1)[0] for path in archive.names}
        return {top for top in tops if top.isidentifier() and not top.startswith(("_", "test", "doc"))}

    return cache.remember("modules", archive.key, set[str], find)


def loading(names: Collection[str]) -> re.Pattern[str]:
    """Return a pattern for an import of one of the names, for one in quotes, or for a requirement of one."""
    choice = "|".join(map(re.escape, sorted(names)))
    return re.compile(
        rf"""(?:import (?:[\w.]+, )*|from |["']|Requires-Dist: |dependencies\.)(?i:{choice})(?![\w-])"""
    )


def spells(archive: Archive, suffixes: tuple[str, ...], names: Collection[str]) -> bool:
    """Return whether any of an archive's files with these suffixes may load one of the names."""
    paths = [path for path in archive.names if path.endswith(suffixes) and is_run(path)]
    archive.prefetch(paths)
    pattern, words = loading(names), [name.encode() for name in names]
    holding = (data for data in map(archive.read, paths) if any(word in data for word in words))
    return any(pattern.search(decode(data)) for data in holding)


def is_run(path: str) -> bool:
    """Return whether a file of a package is part of what its users run."""
    return not _NOT_RUN.search(path)
