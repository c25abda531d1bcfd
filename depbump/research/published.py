"""The `registry` source: the long description, and the files of the published archives."""

from collections.abc import Callable

from depbump.archives import Archive
from depbump.cache import Cache, digest
from depbump.errors import Refused, Unreadable
from depbump.notes.span import Span, number
from depbump.protocols import Registry
from depbump.records.registry import Metadata
from depbump.research.found import Found, Need, listed, outcome

MOST_FILES = 400
OLDER_ARCHIVES = 2


class Published:
    def __init__(self, cache: Cache, registry: Registry, span: Span, limit: int) -> None:
        """`limit` is the size of the largest source archive that is worth its download."""
        self.cache, self.registry, self.span, self.limit = cache, registry, span, limit

    def search(self, metadata: Metadata, found: Found) -> None:
        """The cheapest first, until nothing is left open."""
        span = self.span
        if metadata.description:
            key = digest(metadata.description), span.key
            found.add(self.cache.remember("notes", key, Found, lambda: _describe(metadata.description, span)))
        for opener in self._installed, self._source:
            need = Need.after(found, span)
            if not need.missing and not need.guide:
                return
            if not (archive := opener(span.target)):
                found.tried.append(
                    f"registry: no further archive of up to {self.limit >> 20} MB is published"
                )
            elif self._add(found, archive, span):
                self._backports(found, opener)

    def _installed(self, version: str) -> Archive:
        return self.registry.archive(self.span.name, version)

    def _source(self, version: str) -> Archive | None:
        limit = self.limit if version == self.span.target else self.limit // 4
        return self.registry.source_archive(self.span.name, version, limit)

    def _backports(self, found: Found, opener: Callable[[str], Archive | None]) -> None:
        """Fixes to an older line are often noted only on that line's own branch."""
        span, missing = self.span, found.lacking(self.span.releases)
        newest = {number(one).line: one for one in missing if number(one).line != span.high.line}
        for version in list(newest.values())[:OLDER_ARCHIVES]:
            self._add(found, opener(version), Span(span.name, span.current, version, span.published.values()))

    def _add(self, found: Found, archive: Archive | None, span: Span) -> bool:
        """Whether the archive has notes."""
        if not archive:
            return False
        held = self.cache.remember("notes", (archive.key, span.key), Found, lambda: _search(archive, span))
        found.add(held)
        return any(part.covers for part in held.parts)


def _describe(description: str, span: Span) -> Found:
    from depbump.notes.reader import Document

    found, source = Found(), f"{span.name} {span.target}: long description"
    document = Document(text=description, path="", source=source, role="readme")
    found.read(document, span, "")
    found.leads = [lead for lead in found.leads if lead.version]
    found.tried.append(f"registry: the long description: {outcome(found.parts)}")
    return found


def _search(archive: Archive, span: Span) -> Found:
    from depbump.notes.reader import Document
    from depbump.research import locating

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
            found.gaps.append(f"A file of notes was passed over. {error}")
        used += [path] * (len(found.parts) > parts)
        pointed = dict.fromkeys(lead.url.lstrip("/") for lead in found.leads[leads:] if lead.kind != "post")
        queue += [name for name in pointed if name in archive and name not in queue][
            : MOST_FILES - len(queue)
        ]
    found.leads = [lead for lead in found.leads if lead.url.lstrip("/") not in queue]
    where = f"{archive.label} ({listed(used or queue) or 'no file of notes'})"
    found.tried.append(f"registry: the archive of {where}: {outcome(found.parts)}")
    return found
