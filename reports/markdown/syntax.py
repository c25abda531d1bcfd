"""Writes Markdown in which strangers' text stays text.

GitHub finds mentions, issue references and addresses after it has undone backslash escapes, but never inside
code. So whatever it could take for one of those is set as code.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import groupby
from operator import itemgetter
from urllib.parse import unquote

from depbump.system.console import printable

from ..wording import address, line, pieces

_LIVE = re.compile(r"@|#\d|gh-\d|://|www\.|mailto:|:[\w+-]+:|\$")
_WORD = re.compile(r"""([^\s(),;"]+)""")
_MARKS = re.compile(r"[\\`*\[\]<~]|&(?=#?\w+;)|_(?:(?<![^\W_]_)|(?![^\W_]))")
_BLOCK_START = re.compile(r"^(\d{1,9}(?=[.)](?: |$))|(?=[-+=#>:]))")
_THREAD = re.compile(r"/(issues|pull|pulls|discussions|merge_requests)/", re.IGNORECASE)


def text(words: str, limit: int | None = None) -> str:
    """Return one line of prose. What it has between backticks stays code."""
    written = ""
    for is_code, same in groupby(_runs(line(words, limit)), itemgetter(1)):  # two code spans cannot touch
        joined = "".join([part for part, _ in same])
        written += code(joined) if is_code else _MARKS.sub(_escape, joined).replace("|", "&#124;")
    return _BLOCK_START.sub(lambda start: f"{start[0]}\\", written.strip(), 1)


def _runs(words: str) -> Iterator[tuple[str, bool]]:
    """Cut a line into runs, each with whether it must be set as code."""
    for piece, is_code in pieces(words):
        if not is_code and _is_live(piece):
            yield from ((part, _is_live(part)) for part in _WORD.split(piece) if part)
        elif piece.strip() or (piece and not is_code):
            yield piece, is_code


def _is_live(words: str) -> bool:
    return bool(_LIVE.search(words.lower()))


def _escape(mark: re.Match[str]) -> str:
    return f"\\{mark[0]}"


def code(words: str, limit: int | None = None) -> str:
    words = line(words, limit).strip()
    ticks = _ticks(words, 1)
    padding = " " if "`" in words else ""
    return f"{ticks}{padding}{words}{padding}{ticks}" if words else ""


def fence(lines: Iterable[str], language: str = "") -> str:
    body = printable("\n".join(lines))
    ticks = _ticks(body, 3)
    return f"{ticks}{language}\n{body}\n{ticks}"


def _ticks(words: str, least: int) -> str:
    runs = re.findall("`+", words) if "`" in words else ()
    return "`" * max(least, len(max(runs, default="")) + 1)


def link(label: str, source: str) -> str:
    """Link `label`, which is Markdown. An issue's address is only shown: a link would leave a back-link."""
    url = address(source)
    if url and not _THREAD.search(unquote(url)):
        return f"[{label}]({url})"
    return code(source, 200)


def inline(words: str, limit: int | None = None) -> str:
    """Return one line of prose as HTML, for where Markdown is not read, such as the title of a fold."""
    runs = _runs(line(words, limit))
    return "".join(f"<code>{escape(run)}</code>" if is_code else escape(run, False) for run, is_code in runs)


def fold(summary: str, blocks: Iterable[str], opened: bool = False) -> str:
    """Return the blocks folded under `summary`, which is HTML."""
    return join([f"<details{' open' if opened else ''}><summary>{summary}</summary>", *blocks, "</details>"])


def words_in_sight(markdown: str) -> int:
    """Count the words that a reader sees before opening any fold."""
    words = depth = 0
    for one in markdown.split("\n"):
        if depth == 0:
            words += len(one.split())
        depth += one.startswith("<details") - one.startswith("</details>")
    return words


def item(blocks: Iterable[str], marker: str = "- ") -> str:
    return marker + re.sub(r"\n(?=.)", "\n  ", join(blocks))


def bullets(lines: Sequence[str], limit: int | None = None) -> str:
    """Return a list of at most `limit` of the lines, which are Markdown, and count the rest."""
    shown = lines[:limit]
    rest = [f"… and {len(lines) - len(shown):,} more"] if len(shown) < len(lines) else []
    return "\n".join(item([one]) for one in [*shown, *rest])


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return a table of cells, which are Markdown. A column with nothing in it is left out."""
    columns = [column for column in zip(header, *rows, strict=True) if any(column[1:])]
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in zip(*columns, strict=True)]
    rule = [" | ".join(["---"] * len(columns))] if lines else []
    return "\n".join(f"| {one} |" for one in [*lines[:1], *rule, *lines[1:]])


def join(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks))


def page(blocks: Iterable[str]) -> str:
    return join(blocks) + "\n"
