"""Puts edits into a file's bytes. Its encoding, byte-order mark and line ends stay."""

import codecs
import json
import re
from collections.abc import Iterable

from depbump.records.errors import DepbumpError
from depbump.records.findings import Edit

_LINE_END = r"(?:\r\n?|\n)"


def by_path(edits: Iterable[Edit]) -> dict[str, list[Edit]]:
    grouped: dict[str, list[Edit]] = {}
    for edit in sorted(set(edits)):
        grouped.setdefault(edit.path, []).append(edit)
    return grouped


def edited(data: bytes, edits: Iterable[Edit]) -> bytes:
    """Return the data with the edits made. Raises `DepbumpError` if one does not fit."""
    encoding = _encoding(data)
    errors = "surrogateescape" if encoding == "utf-8" else "surrogatepass"
    text = data.decode(encoding, errors)
    starts = [int(text.startswith("\ufeff")), *(found.end() for found in re.finditer(_LINE_END, text))]
    pieces: list[str] = []
    done = 0
    for edit in sorted(set(edits)):
        row = starts[edit.line - 1] if 0 < edit.line <= len(starts) else len(text) + 1
        start = row + _raw_column(text[row : row + 4 * edit.column], edit.column)
        old = re.compile(_LINE_END.join(map(re.escape, edit.old.split("\n")))).match(text, start)
        if not old or start > len(text):
            raise DepbumpError(f"{edit.path}:{edit.line} is not as it was planned. Run `depbump plan` again.")
        if start < done:
            raise DepbumpError(
                f"Two edits overlap at {edit.path}:{edit.line}. Apply them apart, with --only."
            )
        pieces += text[done:start], edit.new.replace("\n", _line_end(text, start))
        done = old.end()
    return "".join([*pieces, text[done:]]).encode(encoding, errors)


def rewritten(data: bytes, text: str) -> bytes:
    """Return the text in the encoding of `data`, with its byte-order mark and its line ends."""
    encoding = _encoding(data)
    old = data.decode(encoding, "replace")
    mark = "\ufeff" if old.startswith("\ufeff") else ""
    return (mark + text.replace("\n", _line_end(old, 0))).encode(encoding)


def _encoding(data: bytes) -> str:
    """Return the data's encoding, in a form that leaves the byte-order mark in the text."""
    encoding = json.detect_encoding(data).removesuffix("-sig")
    order = "-le" if data.startswith(codecs.BOM_LE) else "-be"
    return encoding + order if encoding in ("utf-16", "utf-32") else encoding


def _raw_column(row: str, column: int) -> int:
    """Return the column with each byte that is not UTF-8 counted, where `Files.text` may merge several."""
    if not re.search("[\udc80-\udcff]", row):
        return column
    lengths = [
        len(row[:end].encode(errors="surrogateescape").decode(errors="replace"))
        for end in range(len(row) + 1)
    ]
    return sum(length <= column for length in lengths) - 1


def _line_end(text: str, place: int) -> str:
    ends = re.compile(_LINE_END)
    found = ends.search(text, place) or ends.search(text)
    return found[0] if found else "\n"
