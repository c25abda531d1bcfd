"""The `registry` source: the long description, and the files of the published archives."""

from collections.abc import Callable
from functools import partial

from depbump.api.reading import Registry
from depbump.records.errors import Refused, Unreadable
from depbump.records.registry import Metadata
from depbump.records.wording import join_names
from depbump.research.found import Found, Need, outcome
from depbump.research.gaps import Gap
from depbump.research.notes.span import Span, number
from depbump.system.archives import Archive
from depbump.system.cache import Cache, digest

MOST_FILES = 400
OLDER_ARCHIVES = 2
MB = 1 << 20
SMALL = 12 * MB
"""The size of a source archive that any run fetches."""
LARGEST = 200 * MB


class Published:
    """Reads what the registry holds for one upgrade into `found`."""

    def __init__(self, cache: Cache, registry: Registry, span: Span, found: Found) -> None:
        self.cache, self.registry, self.span, self.found = cache, registry, span, found
        self._passed_over = False

    def search(self, metadata: Metadata) -> None:
        """Read the description, the archive and a small source archive, until nothing is left open."""
        span = self.span
        if text := metadata.description:
            key = digest(text), span.key
            self.found.add(self.cache.remember("notes", key, Found, lambda: _describe(text, span)))
        if self._is_open():
            self._read(partial(self.registry.archive, span.name))
        if self._is_open():
            self._passed_over = not self._read(partial(self._source, SMALL))

    def last_resort(self, limit: int) -> None:
        """Read a large source archive, if no other source had the notes and the run can afford it."""
        span = self.span
        if not self._passed_over or not self.found.lacking(span.releases):
            return
        archive = self._source(LARGEST, span.target)
        if not archive or self._read(partial(self._source, limit)):
            return
        if earlier := self.cache.get("notes", (archive.key, span.key), Found):
            self.found.add(earlier)
            return
        what = f"the source archive of {archive.label}"
        self.found.tried.append(f"registry: {what}: not read, as it is too large for this run")
        if not self.found.listed:
            cause = f"Its notes are a large download, and were skipped. Read them with `--only {span.name}`."
            self.found.gaps.append(Gap("registry", cause, remedy="alone"))

    def _is_open(self) -> bool:
        need = Need.after(self.found, self.span)
        return bool(need.missing or need.guide)

    def _source(self, limit: int, version: str) -> Archive | None:
        share = limit if version == self.span.target else limit // 4
        return self.registry.source_archive(self.span.name, version, share)

    def _read(self, opener: Callable[[str], Archive | None]) -> bool:
        """Read the target's archive of one kind, and return whether there is one.

        Backports are often noted only in their own line's archives, so those are read too.
        """
        span, archive = self.span, opener(self.span.target)
        if archive and self._add(archive, span):
            newest = {number(one).line: one for one in self.found.lacking(span.releases)}
            for version in [one for line, one in newest.items() if line != span.high.line][:OLDER_ARCHIVES]:
                if older := opener(version):
                    self._add(older, Span(span.name, span.current, version, span.published.values()))
        return archive is not None

    def _add(self, archive: Archive, span: Span) -> bool:
        """Add what an archive says, and return whether it has notes."""
        held = self.cache.remember("notes", (archive.key, span.key), Found, lambda: _search(archive, span))
        self.found.add(held)
        return any(part.covers for part in held.parts)


def _describe(description: str, span: Span) -> Found:
    from depbump.research.notes.reader import Document

    found, source = Found(), f"{span.name} {span.target}: long description"
    document = Document(text=description, path="", source=source, role="readme")
    found.read(document, span, "")
    found.leads = [lead for lead in found.leads if lead.version]
    found.tried.append(f"registry: the long description: {outcome(found.parts)}")
    return found


def _search(archive: Archive, span: Span) -> Found:
    from depbump.research import locating
    from depbump.research.notes.reader import Document

    found, used = Found(), []
    queue = locating.notes(archive.names, span)[:MOST_FILES]
    archive.prefetch(queue)
    for path in queue:
        if path.endswith(".html") and not found.lacking(span.releases):
            continue
        parts, leads = len(found.parts), len(found.leads)
        try:
            document = Document(text=archive.text(path), path=path, source=archive.cite(path), line_mark=":")
            found.read(document, span, f"/{path}")
        except (Unreadable, Refused) as error:
            found.gaps.append(Gap("registry", f"A file of notes was passed over. {error}"))
        if len(found.parts) > parts:
            used.append(path)
        pointed = dict.fromkeys(lead.url.lstrip("/") for lead in found.leads[leads:] if lead.kind != "post")
        queue += [name for name in pointed if name in archive and name not in queue][
            : MOST_FILES - len(queue)
        ]
    found.leads = [lead for lead in found.leads if lead.url.lstrip("/") not in queue]
    where = f"{archive.label} ({join_names(used or queue, 4) or 'no file of notes'})"
    found.tried.append(f"registry: the archive of {where}: {outcome(found.parts)}")
    return found
