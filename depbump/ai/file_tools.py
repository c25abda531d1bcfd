"""What an agent may read: some files, a page at a time, with a record of what it has seen."""

import contextlib
import re
from collections.abc import Collection, Iterator
from itertools import islice

from depbump.records.errors import DepbumpError
from depbump.system.files import Files

PAGE = 4000
"""Characters."""
WIDEST = 400
"""Of a line in a search result."""
MOST_HITS = 500
SHORTEST_QUOTE = 12


class RejectedClaim(Exception):
    """Something that the model got wrong. The message goes back to it."""


def data(text: str) -> str:
    """Other people's text, which cannot end the element that marks it as such."""
    inert = re.sub(r"<(?=\s{0,9}/?\s{0,9}data\b)", "&lt;", text, flags=re.IGNORECASE)
    return f"<data>\n{inert}\n</data>"


def squeezed(text: str) -> str:
    return " ".join(text.split())


def find_quote(quote: str, text: str) -> int | None:
    """The line on which the quote starts. Line breaks and the marks of emphasis and code may differ."""
    wanted, rows = _bare(quote), [_bare(row) for row in text.split("\n")]
    start = "".join(rows).find(wanted)
    if len(wanted) < SHORTEST_QUOTE or start < 0:
        return None
    for number, row in enumerate(rows, 1):
        if (start := start - len(row)) < 0:
            return number
    return None


def _bare(text: str) -> str:
    return re.sub(r"[\s`*]+", "", text)


class FileTools:
    def __init__(self, files: Files) -> None:
        self.files = files
        self.papers: dict[str, str] = {}
        """Files of our own making: what did not fit into a brief or a tool's result."""
        self.seen: dict[str, set[int]] = {}
        """For each source that was opened, the numbers of the lines that were shown in a page."""
        self.log: list[str] = []
        """What was read and searched, for a checkpoint."""

    def text(self, source: str) -> str:
        try:
            return self.papers[source] if source in self.papers else self.files.text(source)
        except DepbumpError as error:
            raise RejectedClaim(str(error)) from None

    def excerpt(self, name: str, text: str, room: int = PAGE) -> str:
        """The text, or as much as there is room for, with the whole of it filed under this name."""
        self.papers[name] = text
        head = text if len(text) <= room else text[:room].rpartition("\n")[0]
        shown, total = head.count("\n") + (bool(head) or not text), text.count("\n") + 1
        self.seen[name] = set(range(1, shown + 1))
        return data(head) + f"\nThe rest is in `{name}`, lines {shown + 1} to {total}." * (shown < total)

    def unseen(self, paper: str) -> set[int]:
        return set(range(1, self.papers[paper].count("\n") + 2)) - self.seen[paper]

    def read(self, source: str, line: int = 1) -> str:
        if source not in self.papers and source not in self.files and (inside := self._within(source)):
            return self._result(self._listing(source, inside))
        rows = self.text(source).split("\n")
        first, page, size = max(1, line), [], 0
        if first > len(rows):
            raise RejectedClaim(f"{source} has only {len(rows)} lines.")
        for number, row in enumerate(rows[first - 1 :], first):
            shown = f"{number}|{row[: PAGE // 2]}" + "…" * (len(row) > PAGE // 2)
            if (size := size + len(shown) + 1) > PAGE:
                break
            page.append(shown)
        span = f"{source}, lines {first} to {first + len(page) - 1} of {len(rows)}"
        self.seen.setdefault(source, set()).update(range(first, first + len(page)))
        self.log.append(f"read {span}")
        return f"{span}\n" + data("\n".join(page))

    def search(self, text: str, within: str = "") -> str:
        """Plain text, not a pattern: a model's expression could take for ever."""
        if len(text.strip()) < 2:
            raise RejectedClaim("Give at least two characters to search for.")
        if within in self.papers or within in self.files:
            self.text(within)  # so that a failure is told
            sources = [within]
        elif not (sources := self._within(within)):
            raise RejectedClaim(f"There is no file or folder {within}.")
        hits = list(islice(self._hits(text.lower(), sources), MOST_HITS))
        self.log.append(f"searched {within or 'everything'} for {text[:80]!r}: {len(hits)} found")
        more = ["There may be more. Search more narrowly."] * (len(hits) == MOST_HITS)
        return self._result(hits + more) if hits else "Nothing was found."

    def searchable(self, sources: list[str]) -> list[str]:
        """May raise `Mistake`."""
        return sources

    def _hits(self, text: str, sources: list[str]) -> Iterator[str]:
        yield from (source for source in sources if len(sources) > 1 and text in source.lower())
        for source in self.searchable(sources):
            with contextlib.suppress(RejectedClaim):
                whole = self.text(source)
                for number, row in enumerate(whole.split("\n") if text in whole.lower() else [], 1):
                    if (at := row.lower().find(text)) >= 0:
                        shown = row[max(0, at - WIDEST // 2) :][:WIDEST].strip()
                        self.seen.setdefault(source, set())
                        yield f"{source}:{number}|{shown}"

    def names_under(self, prefix: str) -> Collection[str]:
        """At least those."""
        return self.files.names

    def _within(self, folder: str) -> list[str]:
        return [name for name in self.names_under(_prefix(folder)) if name.startswith(_prefix(folder))]

    def _listing(self, folder: str, names: list[str]) -> list[str]:
        self.log.append(f"listed {folder or 'the top folder'}")
        start = _prefix(folder)
        return sorted({start + "".join(name[len(start) :].partition("/")[:2]) for name in names})

    def _result(self, rows: list[str]) -> str:
        return self.excerpt(f"@result-{len(self.papers)}", "\n".join(rows))


def _prefix(folder: str) -> str:
    return "" if folder in ("", ".", "./", "/") else f"{folder.rstrip('/')}/"
