"""Researches upgrades: asks each source for what the sources before it left open."""

import contextlib
import threading
from collections.abc import Iterator, Sequence
from functools import partial

from depbump.api.context import Context
from depbump.api.reading import Registry
from depbump.lookup.advisories import may_ask
from depbump.records.errors import DepbumpError, Unreachable
from depbump.records.registry import Metadata, Release
from depbump.records.research import ReleaseNotes, Research, VersionChange
from depbump.research.forges import github
from depbump.research.forges.quota import Quota
from depbump.research.found import Found
from depbump.research.merging import merge
from depbump.research.notes.span import Span, fold, number
from depbump.research.published import Published
from depbump.system.cache import digest

LARGE_ARCHIVES = 80 << 20
"""Bytes of source archives, shared out among a run's upgrades, so that a short run can afford a large one."""
FAILURES = {
    "notes": "Some of the given notes could not be read: {}",
    "registry": "Some published notes could not be read: {}",
    "forge": "Some notes on a forge could not be read: {}",
    "web": "Some web pages could not be read. Each upgrade's research names them.",
}


class Researcher:
    def __init__(self, context: Context, notes: Sequence[str] = ()) -> None:
        """`notes` are files and addresses from the command line."""
        self.context, self.notes = context, notes
        self.quota = Quota(token=bool(github.endpoint(context).authorization))
        self._noticed: dict[str, str] = {}
        self._noticing = threading.Lock()

    def expect(self, topics: Sequence[VersionChange]) -> None:
        """Takes the run's topics, the riskiest first."""
        self.quota.order = list(dict.fromkeys(topics))

    def research(self, topic: VersionChange, registry: Registry | None) -> Research:
        found = Found()
        with self.quota.researching(topic):
            span = _span(topic, self._published(topic, registry, found))
            self._given(span, found)
            if registry:
                self._search(topic, span, registry, found)
        self._notice(found.gaps)
        return Research(
            ecosystem=topic.ecosystem,
            name=topic.name,
            current=topic.current,
            target=topic.target,
            releases=self._merged(found, span),
            missing=found.lacking(span.releases),
            tried=list(dict.fromkeys(found.tried)),
            gaps=list(dict.fromkeys(found.gaps)),
        )

    def _merged(self, found: Found, span: Span) -> list[ReleaseNotes]:
        key, compute = (digest(found.parts), span.key), partial(merge, found.parts, span)
        return self.context.cache.remember("notes", key, list[ReleaseNotes], compute) if found.parts else []

    def _published(self, topic: VersionChange, registry: Registry | None, found: Found) -> list[Release]:
        with _optional("registry", found):
            if package := registry and registry.package(topic.name):
                return package.releases
        found.gaps.append("The published versions are not known, so releases with no notes may go unlisted.")
        return []

    def _given(self, span: Span, found: Found) -> None:
        settings = self.context.settings
        configured = [
            one for name, places in settings.notes.items() if fold(name) == fold(span.name) for one in places
        ]
        if not self.notes and not configured:
            return
        from depbump.research import given

        for place in self.notes:
            with _optional("notes", found):
                found.add(given.search(self.context, span, place, trusted=True))
        for place in configured:
            with _optional("notes", found, DepbumpError):
                found.add(given.search(self.context, span, place, trusted=False))

    def _search(self, topic: VersionChange, span: Span, registry: Registry, found: Found) -> None:
        sources, metadata = self.context.settings.sources, Metadata()
        with _optional("registry", found, DepbumpError):
            metadata = registry.metadata(topic.name, topic.target)
        published = Published(self.context.cache, registry, span, found)
        if "registry" in sources:
            with _optional("registry", found, DepbumpError):
                published.search(metadata)
        if not {"forge", "web"}.isdisjoint(sources) and not metadata.describes:
            self._search_remote(topic, span, registry, metadata, found)
        with _optional("registry", found, DepbumpError):
            published.last_resort(LARGE_ARCHIVES // len(self.quota.order))

    def _search_remote(
        self, topic: VersionChange, span: Span, registry: Registry, metadata: Metadata, found: Found
    ) -> None:
        if may_ask(self.context, registry, topic.name, topic.target):
            from depbump.research.remote import Remote

            Remote(self.context, self.quota).search(topic, span, metadata, found)
        else:
            found.tried.append("forge, web: not asked, as the package may be private")

    def _notice(self, gaps: list[str]) -> None:
        """Names each failed source once for the run, by the cause that sorts first."""
        with self._noticing:
            for source, _, cause in (gap.partition(": ") for gap in gaps):
                if source in FAILURES:
                    notice = FAILURES[source].format(cause)
                    earlier = self._noticed.setdefault(source, notice)
                    self.context.notices.discard(earlier)
                    self._noticed[source] = min(earlier, notice)
                    self.context.notices.add(self._noticed[source])


def _span(topic: VersionChange, releases: list[Release]) -> Span:
    """Backports that came after the target need no notes, nor do yanked releases, unless they open a line."""
    high = number(topic.target)
    shipped = next((release.published for release in releases if release.version == topic.target), None)

    def is_aside(release: Release) -> bool:
        if shipped and (release.published or 0) > shipped and number(release.version).series < high.series:
            return True
        return release.yanked is not None and number(release.version).release != number(release.version).line

    aside = {release.version for release in releases if is_aside(release)}
    return Span(topic.name, topic.current, topic.target, (release.version for release in releases), aside)


@contextlib.contextmanager
def _optional(source: str, found: Found, failure: type[DepbumpError] = Unreachable) -> Iterator[None]:
    try:
        yield
    except failure as error:
        found.gaps.append(f"{source}: {error}")
