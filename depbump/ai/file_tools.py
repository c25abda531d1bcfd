"""What an agent may read: some folders, a page at a time, with a record of what it has seen."""

import contextlib
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import islice

from depbump.ai.errors import RejectedClaim
from depbump.records.errors import DepbumpError
from depbump.system.files import Files

PAGE = 8000
"""Characters."""
LONGEST_LINE = 2000
"""Characters. The rest of a longer line is not shown, and can only be searched."""
WIDEST_HIT = 300
MOST_HITS = 500
SHORTEST_QUOTE = 8
"""Characters, without spaces."""


def as_data(text: str) -> str:
    """Mark other people's text as such, in an element that it cannot end."""
    inert = re.sub(r"<(?=\s{0,9}/?\s{0,9}data\b)", "&lt;", text, flags=re.IGNORECASE)
    return f"<data>\n{inert}\n</data>"


def squeezed(text: str) -> str:
    """Return the text on one line, with single spaces."""
    return " ".join(text.split())


def clipped(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[:longest]}…"


def find_quote(quote: str, text: str) -> int | None:
    """Return the line on which a quote starts. Line breaks and the marks of emphasis and code may differ."""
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


class Folder(Files):
    """Files that an agent may read under one prefix."""

    def worth_searching(self, names: list[str], text: str) -> list[str]:
        """Return those of the files that may hold `text`, which is in lower case."""
        return names

    def close(self) -> None:
        """Let go of whatever was opened. It is opened again if it is needed."""


class FileTools:
    """The `read` and `search` tools of one agent. Each may raise `RejectedClaim`."""

    def __init__(self, folders: Mapping[str, Folder], window: int = 200_000) -> None:
        """Offer each folder under its prefix, such as `@new/`. `window` is the model's, in tokens."""
        self.folders = dict(sorted(folders.items(), key=lambda item: -len(item[0])))
        self.page = min(PAGE, window // 5)
        self.documents: dict[str, str] = {}
        """Texts of our own making, such as what did not fit into a brief or into a tool's result."""
        self.on_demand: dict[str, Callable[[], str]] = {}
        """Documents that are costly to make, and are made when they are first asked for."""
        self.seen: dict[str, set[int]] = {}
        """For each source that was opened, the numbers of the lines that were shown in a page."""
        self.log: list[str] = []
        """What was read and searched, for a fresh context."""

    def text(self, source: str) -> str:
        """Return the whole text of a file or a document."""
        try:
            if source in self.on_demand and source not in self.documents:
                self.documents[source] = self.on_demand[source]()
            if source in self.documents:
                return self.documents[source]
            prefix, folder = self._locate(source)
            return folder.text(source.removeprefix(prefix))
        except DepbumpError as error:
            raise RejectedClaim(str(error)) from None

    def excerpt(self, name: str, text: str, room: int) -> str:
        """Return as much of a text as there is room for, and keep the whole as a document of this name."""
        self.documents[name] = text
        head = text if len(text) <= room else text[:room].rpartition("\n")[0]
        shown, total = head.count("\n") + (bool(head) or not text), text.count("\n") + 1
        self.seen[name] = set(range(1, shown + 1))
        rest = f"\nThe rest is in `{name}`, lines {shown + 1} to {total}." if shown < total else ""
        return as_data(head) + rest

    def unseen(self, source: str) -> set[int]:
        """Return the numbers of the lines that have not been shown."""
        return set(range(1, self.text(source).count("\n") + 2)) - self.seen.get(source, set())

    def read(self, source: str, line: int = 1) -> str:
        """Return a page of a file with its lines numbered, or the listing of a folder."""
        if not self._is_file(source) and (inside := self._files_in(source)):
            return self._result(self._listing(source, inside))
        rows = self.text(source).split("\n")
        first, page, size = max(1, line), [], 0
        if first > len(rows):
            raise RejectedClaim(f"{source} has only {len(rows)} lines.")
        for number, row in enumerate(rows[first - 1 :], first):
            shown = f"{number}|{clipped(row, LONGEST_LINE)}"
            if (size := size + len(shown) + 1) > self.page:
                break
            page.append(shown)
        span = f"{source}, lines {first} to {first + len(page) - 1} of {len(rows)}"
        self.seen.setdefault(source, set()).update(range(first, first + len(page)))
        self.log.append(f"read {span}")
        return f"{span}\n" + as_data("\n".join(page))

    def search(self, text: str, within: str = "") -> str:
        """Return the lines that hold a text. It is no pattern, as a model's could take for ever."""
        hits = list(islice(self.hits(text, within), MOST_HITS))
        self.log.append(f"searched {within or 'the top folder'} for {text[:80]!r}: {len(hits)} found")
        if len(hits) == MOST_HITS:
            hits.append("There may be more. Search more narrowly.")
        return self._result(hits) if hits else "Nothing was found."

    def hits(self, text: str, within: str = "") -> Iterator[str]:
        """Yield each path and each line that holds a text, in any case."""
        wanted = text.lower()
        if len(wanted.strip()) < 2:
            raise RejectedClaim("Give at least two characters to search for.")
        if self._is_file(within):
            yield from self._hits_in(within, wanted)
            return
        prefix, folder = self._locate(_as_folder(within))
        if not (sources := self._files_in(within)):
            raise RejectedClaim(f"There is no file or folder {within}.")
        yield from (source for source in sources if wanted in source.lower())
        for name in folder.worth_searching([source.removeprefix(prefix) for source in sources], wanted):
            with contextlib.suppress(RejectedClaim):
                yield from self._hits_in(prefix + name, wanted)

    def close(self) -> None:
        for folder in self.folders.values():
            folder.close()

    def _hits_in(self, source: str, wanted: str) -> Iterator[str]:
        whole = self.text(source)
        for number, row in enumerate(whole.split("\n") if wanted in whole.lower() else [], 1):
            if (at := row.lower().find(wanted)) >= 0:
                self.seen.setdefault(source, set())
                yield f"{source}:{number}|{row[max(0, at - WIDEST_HIT // 2) :][:WIDEST_HIT].strip()}"

    def _locate(self, source: str) -> tuple[str, Folder]:
        for prefix, folder in self.folders.items():
            if source.startswith(prefix):
                return prefix, folder
        folders = ", ".join(prefix for prefix in self.folders if prefix.startswith("@"))
        raise RejectedClaim(f"There is no {source[:100] or 'top folder'}. The folders are {folders}.")

    def _is_file(self, source: str) -> bool:
        if source in self.documents or source in self.on_demand:
            return True
        return any(
            source.startswith(prefix) and source.removeprefix(prefix) in folder
            for prefix, folder in self.folders.items()
        )

    def _files_in(self, source: str) -> list[str]:
        start = _as_folder(source)
        prefix, folder = self._locate(start)
        names: Collection[str] = folder.names
        return [prefix + name for name in names if f"{prefix}{name}".startswith(start)]

    def _listing(self, source: str, names: list[str]) -> list[str]:
        """Return all the files of a small folder, and the top level of a large one."""
        self.log.append(f"listed {source or 'the top folder'}")
        if sum(map(len, names)) < self.page // 2:
            return sorted(names)
        start = _as_folder(source)
        return sorted({start + "".join(name[len(start) :].partition("/")[:2]) for name in names})

    def _result(self, rows: list[str]) -> str:
        return self.excerpt(f"@result-{len(self.documents)}", "\n".join(rows), self.page)


def _as_folder(source: str) -> str:
    return "" if source in ("", ".", "./", "/") else f"{source.rstrip('/')}/"
