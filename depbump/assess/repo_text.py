"""Finds words in all that a repo holds: code, settings, config files, templates and scripts."""

import re
from collections import defaultdict
from typing import NamedTuple

from depbump.records.errors import Unreadable
from depbump.records.findings import Site
from depbump.system.files import Files, decode
from depbump.system.workers import once

LARGEST_FILE = 1 << 20
LONGEST_LINE = 1000
_NOT_HELD = re.compile(
    r"\.(md|rst|txt|adoc|pot?|mo|svg|map|csv|tsv|log|lock|lockb|sum|snap|min\.\w+|png|jpe?g|gif|ico|woff2?|ttf|pdf)$"
    r"|[.-]lock\.\w+$|(^|/)(npm-shrinkwrap\.json|licen[cs]e|changes|changelog|history|news|readme|authors)$",
    re.IGNORECASE,
)
"""Prose, data and locks: a word in them sets nothing."""
_COMMENT = re.compile(r"\s*(#(?![\[!])|//|/?\*|<!--|\{#)")
_ONLY_WORDS = bytes(byte if re.fullmatch(rb"[\w-]", bytes([byte])) else 32 for byte in range(256))
"""Hyphens stay, or else all packages whose names share a part would be sought in each other's files."""
LONGEST_WORD = 80
_IMPORT = re.compile(r"""\b(import|from|require|use|extern)\b|^\s*([\w.]+ )?"[^"]+"$""")


class Line(NamedTuple):
    site: Site
    text: str


class RepoText:
    def __init__(self, files: Files) -> None:
        self.files = files

    @once
    def _index(self) -> dict[bytes, list[str]]:
        """Return the files that hold each word."""
        index = defaultdict(list)
        for path in self.files.names:
            for word in _words(self._text(path)):
                index[word].append(path)
        return index

    def _text(self, path: str) -> str:
        try:
            data = b"" if _NOT_HELD.search(path) else self.files.read(path)
        except Unreadable:
            return ""  # if it is code, the analyser names it as a gap
        text = decode(data) if len(data) <= LARGEST_FILE else ""
        return "" if "\0" in text[:1000] else text

    def paths(self, phrase: str) -> list[str]:
        """Return the files that have every word of the phrase."""
        words = _words(phrase) if re.search(r"\w\w", phrase) else ()
        holders = sorted((self._index().get(word, []) for word in words), key=len)
        return sorted(set(holders[0]).intersection(*holders[1:])) if holders and holders[0] else []

    @once
    def find(self, phrase: str) -> list[Line]:
        """Return the lines, other than comments, on which the phrase stands as whole words."""
        pattern = rf"(?<![\w-]){re.escape(phrase)}(?![\w-])"
        return [
            Line(Site(path, number), line)
            for path in self.paths(phrase)
            for number, line in enumerate(self.lines(path), 1)
            if phrase in line
            and len(line) < LONGEST_LINE
            and re.search(pattern, line)
            and not _COMMENT.match(line)
        ]

    @once
    def lines(self, path: str) -> list[str]:
        return self.files.text(path).split("\n") if path in self.files else []

    def may_import(self, *names: str) -> bool:
        """Return whether a line that looks like an import has one of these packages' or modules' names."""
        spellings = {name.replace("-", dash) for name in names for dash in ("-", "_", ".", "")}
        return any(_IMPORT.search(line.text) for spelling in spellings for line in self.find(spelling))


def _words(text: str) -> set[bytes]:
    words = set(text.encode(errors="replace").translate(_ONLY_WORDS).split())
    return words if max(map(len, words), default=0) <= LONGEST_WORD else {one[:LONGEST_WORD] for one in words}
