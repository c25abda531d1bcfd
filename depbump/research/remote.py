"""The forge and the web, whose results are cached for a while: unlike an archive, a page can change."""

import time
from collections.abc import Callable
from functools import partial

from msgspec import Struct

from depbump.api.context import Context
from depbump.api.reading import Registry
from depbump.records.registry import Metadata
from depbump.records.research import VersionChange
from depbump.research import leads, pages
from depbump.research.forges import addresses
from depbump.research.forges.quota import Quota
from depbump.research.forges.repository import Repository
from depbump.research.forges.search import Search
from depbump.research.found import Found, Need
from depbump.research.notes.reader import Document
from depbump.research.notes.span import Span
from depbump.research.web import Crawl

DAY = 86400
SETTLED = 30 * DAY
"""For a search that left no release without notes. Any other is made again after a day."""


class _Kept(Struct):
    expires: float
    found: Found


class Remote:
    """Searches the forge and the web for one upgrade."""

    def __init__(self, context: Context, quota: Quota) -> None:
        self.context, self.quota = context, quota

    def search(self, change: VersionChange, span: Span, metadata: Metadata, found: Found) -> None:
        sources = self.context.settings.sources
        repository = self._repository(metadata) if "forge" in sources else None
        key = change, span.key, metadata.repository, metadata.directory, metadata.links, bool(repository)
        found.leads += leads.of_metadata(metadata.links)
        forge = repository and partial(Search, repository, metadata.directory, change, span, self.quota)
        if forge:
            self._add(found, span, ("forge", key), lambda need: forge(need).notes(found.leads))
        elif "forge" in sources:
            found.tried.append("forge: its metadata names no repository on GitHub or GitLab")
        if "web" in sources:
            crawl = partial(Crawl, self.context, span, repository)
            self._add(found, span, ("web", key), lambda need: crawl(need).run(found.leads))
        if forge and not metadata.directory and found.lacking(span.releases):
            self._add(found, span, ("commits", key), lambda need: forge(need).commits())

    def read_pages(self, span: Span, registry: Registry, found: Found) -> None:
        """Read each release's notes from the page that the registry names for it."""
        links = {version: registry.notes_page(span.name, version) or "" for version in span.releases}
        for before, (version, link) in zip([span.current, *links], links.items(), strict=False):
            with found.attempt("forge", link):
                if page := pages.fetch(self.context, addresses.readable(self.context, link)):
                    document = Document(text=page.body, path=link, source=link, version=version)
                    found.read(document, Span(span.name, before, version), link, self.context.cache)
        found.leads = []

    def _repository(self, metadata: Metadata) -> Repository | None:
        links = [metadata.repository] if metadata.repository else metadata.links.values()
        return next((place[0] for link in links if (place := addresses.locate(self.context, link))), None)

    def _add(self, found: Found, span: Span, key: object, search: Callable[[Need], Found]) -> None:
        """Add a search's result. It is cached by all that it was made from, if every source answered."""
        settings, need = self.context.settings, Need.after(found, span)
        forges = settings.github_url, settings.github_api_url, settings.github_raw_url, settings.gitlab_url
        key = key, need, found.leads, forges, self.quota.token
        kept = self.context.cache.get("research", key, _Kept)
        if not kept or (kept.expires < time.time() and not settings.offline):
            more = search(need)
            kept = _Kept(time.time() + (DAY if more.gaps or more.lacking(need.missing) else SETTLED), more)
            if not any(gap.unanswered for gap in more.gaps):
                self.context.cache.put("research", key, kept)
        found.add(kept.found)
