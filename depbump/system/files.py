"""A read-only tree of files: the repo, a commit of it, or a published archive."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from typing import TypeVar

from depbump.records.errors import Unreadable
from depbump.system.console import without_logins

T = TypeVar("T")


def decode(data: bytes) -> str:
    """Decode text as people save it (UTF-8, -16 or -32, BOM or none), with `\\n` for CRLF and for CR."""
    return data.decode(json.detect_encoding(data), "replace").replace("\r\n", "\n").replace("\r", "\n")


class Files(ABC):
    """A tree of files by their relative paths, with `/`. It is safe to share between threads."""

    @property
    @abstractmethod
    def names(self) -> Collection[str]: ...

    @property
    def absent(self) -> Collection[str]:
        """The folders that belong to the tree, but whose files are not in it."""
        return ()

    @abstractmethod
    def read(self, name: str) -> bytes:
        """Return a file's bytes. Raises `Unreadable`, or `Unreachable` for an archive read by range."""

    def __contains__(self, name: str) -> bool:
        return name in self.names

    def text(self, name: str) -> str:
        return decode(self.read(name))

    def parse(self, name: str, parser: Callable[[str], T]) -> T:
        """Parse a file's text with a parser such as `tomllib.loads`, whose failure becomes `Unreadable`."""
        text = self.text(name)
        try:
            return parser(text)
        except RecursionError:
            raise Unreadable(name, "is nested too deeply to read. Flatten or regenerate it.") from None
        except Exception as error:  # each library has its own kinds, and bad shapes raise the built-in ones
            if isinstance(error, Unreadable):
                raise
            conflicted = "\n<<<<<<< " in f"\n{text}"
            cause = "has unresolved merge conflicts" if conflicted else f"cannot be parsed ({_line(error)})"
            raise Unreadable(name, f"{cause}. Fix or regenerate it.") from error


def _line(error: Exception) -> str:
    return without_logins(str(error)).strip().partition("\n")[0][:200] or type(error).__name__
