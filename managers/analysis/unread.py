"""Finds the files that import a package although the analyser did not wholly understand them.

This is the net under every analyser: code in a place that nobody thought of is a gap, never "unused".
"""

import re
from collections.abc import Callable, Container, Iterable
from posixpath import basename, splitext

from depbump.api import plugins
from depbump.records.analysis import Gap
from depbump.records.errors import Unreadable
from depbump.system.files import Files
from depbump.system.workers import once

_PROSE = ".md .markdown .rst .txt .adoc .asciidoc .org .tex .po .pot .log .patch .diff"
_DATA = ".lock .sum .map .snap .csv .tsv .jsonl .ndjson .svg .xml .css .sarif .har"
_BINARY = (
    ".png .jpg .jpeg .gif .webp .ico .pdf .woff .woff2 .ttf .otf .eot .mp3 .mp4 .wav .zip .gz .tgz .xz"
    " .bz2 .whl .jar .so .dll .exe .pyc .wasm .bin .db .sqlite .sqlite3 .parquet .npy .npz .pkl .pt .h5"
)
_NOT_CODE = frozenset(f"{_PROSE} {_DATA} {_BINARY}".split())
_PROSE_NAME = re.compile(r"(?i)(readme|licen[cs]e|copying|notice|change(s|log)|history|news|authors|todo)$")
_OTHER_LANGUAGES = ".java .kt .scala .swift .dart .cs .rb .php .hs .elm .ex .exs .proto"
"""A file of one language holds no code of another, though their imports can look alike."""
_COMMENT = re.compile(r"[ \t]*(#|//|\* )")


class UnreadFiles:
    """Searches one tree of files for many packages. Each file is read once."""

    def __init__(self, files: Files, language: str, keyword: str) -> None:
        """`keyword` is a pattern that any import matches, such as `import|require`."""
        suffixes = {row.folder: row.suffixes.split() for row in plugins.ecosystems()}
        self._files, self._keyword = files, re.compile(keyword)
        self._own = tuple(suffixes[language])
        self._skipped = _NOT_CODE.union(_OTHER_LANGUAGES.split(), *suffixes.values()) - set(self._own)

    def gaps(
        self,
        imports: re.Pattern[str],
        understood: Container[str],
        covers: Callable[[str], bool],
        names: Iterable[str] = ("",),
    ) -> list[Gap]:
        """Return a gap for each covered file that is not `understood`, and in which `imports` matches.

        Every match holds one of `names`, which are far quicker to look for.
        """
        found = (
            self._gap(path, imports, names)
            for path in self._candidates()
            if path not in understood and covers(path)
        )
        return [gap for gap in found if gap]

    @once
    def _candidates(self) -> list[str]:
        return [
            path
            for path in self._files.names
            if splitext(path)[1].lower() not in self._skipped and not _PROSE_NAME.match(basename(path))
        ]

    @once
    def _text(self, path: str) -> str:
        """Return the file's text, or nothing if it cannot hold an import."""
        text = self._files.text(path)
        return text if "\0" not in text[:1024] and self._keyword.search(text) else ""

    def _gap(self, path: str, imports: re.Pattern[str], names: Iterable[str]) -> Gap | None:
        try:
            text = self._text(path)
        except Unreadable as error:
            return Gap("file", str(error)) if path.endswith(self._own) else None
        for match in imports.finditer(text) if any(name in text for name in names) else ():
            line_start = text.rfind("\n", 0, match.end() - 1) + 1
            if not _COMMENT.match(text, line_start):
                line = text.count("\n", 0, line_start) + 1
                return Gap("file", f"{path}:{line} imports it, in code that could not be analysed")
        return None
