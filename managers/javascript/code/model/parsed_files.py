"""What was last worked out from the packages' files, by their content.

Two versions share most of their files and functions, and the search for a safe one reads the old again.
"""

from collections import deque
from functools import cached_property

from tree_sitter import Node

from depbump.system.archives import Archive
from depbump.system.files import decode

from ..recent import Recent
from ..source import Source
from .tokens import Code, Strictness, tokenize
from .top_level import TopLevel


class Parsed:
    def __init__(self, path: str, data: bytes) -> None:
        self.source = Source(path, decode(data), in_outline=True)
        self.subject = ""
        """The package that was being compared when it was last asked for."""

    @cached_property
    def top_level(self) -> TopLevel | None:
        """Its definitions, or None if it has syntax errors."""
        return None if self.source.root.has_error else TopLevel(self.source)


_FILES = Recent[Parsed](1_500_000)
"""Trees take up to twenty times as much as their source."""
_CODES = Recent[Code](1_000_000)
_subjects = deque([""], maxlen=6)


def parsed(path: str, archive: Archive) -> Parsed:
    data = archive.read(path)
    found = _FILES.get((path, data), len(data), lambda: Parsed(path, data))
    found.subject = _subjects[-1]
    return found


def turn_to(package: str) -> None:
    """Free the trees of all but the last few packages, whose comparisons take turns."""
    if package in _subjects:
        _subjects.remove(package)
    _subjects.append(package)
    _FILES.keep(lambda one: one.subject in _subjects)


def tokenized(nodes: list[Node], source: Source, strictness: Strictness) -> Code:
    texts = [source.data[node.start_byte : node.end_byte] for node in nodes]
    key = strictness, *texts, *[(node.type, node.parent and node.parent.type) for node in nodes]
    return _CODES.get(key, 100 + sum(map(len, texts)), lambda: tokenize(nodes, source, strictness))
