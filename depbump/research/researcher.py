"""Researches upgrades, asking each source for what the sources before it left open."""

import contextlib
from collections.abc import Iterator, Sequence
from functools import partial

from depbump.api.context import Context
from depbump.api.reading import Registry
from depbump.lookup.privacy import may_follow_links
from depbump.records.errors import DepbumpError, Unreachable
from depbump.records.registry import Metadata, Release
from depbump.records.research import ReleaseNotes, Research, VersionChange
from depbump.research.forges import github
from depbump.research.forges.quota import Quota
from depbump.research.found import Found
from depbump.research.gaps import Gap, GapNotices, Source
from depbump.research.merging import merge
from depbump.research.notes.span import Span, fold, number
from depbump.research.published import Published
from depbump.system.cache import digest

LARGE_ARCHIVES = 80 << 20
"""Bytes of source archives, shared out among a run's upgrades, so that a short run can afford a large one."""
_UNKNOWN_VERSIONS = "The published versions are not known, so releases with no notes may go unlisted."


class Researcher:
    """Gathers the notes of a run's upgrades. It is safe to call from several threads."""

    def __init__(self, context: Context, notes: Sequence[str] = ()) -> None:
        """Prepare a run. `notes` are the files and addresses that the command line names."""
        self.context, self.notes = context, notes
        self.quota = Quota(token=bool(github.endpoint(context).authorization))
        self.gaps = GapNotices(context.unchecked)

    def expect(self, changes: Sequence[VersionChange]) -> None:
        """Take note of the run's upgrades, the riskiest first, to share the budgets out among them."""
        self.quota.order = list(dict.fromkeys(changes))

    def research(self, change: VersionChange, registry: Registry | None) -> Research:
        """Return all that the sources say of one upgrade. A source that fails leaves a gap."""
        found = Found()
        with self.quota.researching(change):
            published = self._published(change, registry, found)
            span = _span(change, published)
            self._read_given(span, found)
            if registry:
                self._search(change, span, registry, found)
        self.gaps.add(change.name, found.gaps)
        guides = found.unread_guides(span)
        only_linked = [version for version in guides if not found.declares_a_break(version)]
        missing = {*found.lacking(span.releases), *only_linked}
        remarks = [] if published else [_UNKNOWN_VERSIONS]
        remarks += [
            f"The notes of {one} link to a guide that was not read: {url}" for one, url in guides.items()
        ]
        return Research(
            ecosystem=change.ecosystem,
            name=change.name,
            current=change.current,
            target=change.target,
            releases=self._merged(found, span),
            missing=[version for version in span.releases if version in missing],
            tried=list(dict.fromkeys(found.tried)),
            gaps=[*dict.fromkeys(map(str, found.gaps)), *remarks],
            unanswered=list(dict.fromkeys(gap.sentence for gap in found.gaps if gap.unanswered)),
        )

    def _merged(self, found: Found, span: Span) -> list[ReleaseNotes]:
        key, compute = (digest(found.parts), span.key), partial(merge, found.parts, span)
        return self.context.cache.remember("notes", key, list[ReleaseNotes], compute) if found.parts else []

    def _published(self, change: VersionChange, registry: Registry | None, found: Found) -> list[Release]:
        with _gap_on_failure("registry", found, Unreachable):
            if package := registry and registry.package(change.name):
                return package.releases
        return []

    def _read_given(self, span: Span, found: Found) -> None:
        """Read the notes that the command line and the config name."""
        settings = self.context.settings
        configured = [
            one for name, places in settings.notes.items() if fold(name) == fold(span.name) for one in places
        ]
        if not self.notes and not configured:
            return
        from depbump.research import given

        for place in self.notes:
            with _gap_on_failure("notes", found, Unreachable):  # a mistyped path is bad usage
                found.add(given.search(self.context, span, place, trusted=True))
        for place in configured:
            with _gap_on_failure("notes", found):
                found.add(given.search(self.context, span, place, trusted=False))

    def _search(self, change: VersionChange, span: Span, registry: Registry, found: Found) -> None:
        sources, metadata = self.context.settings.sources, Metadata()
        if registry.notes_page(change.name, change.target):
            if "forge" in sources:
                from depbump.research.remote import Remote

                Remote(self.context, self.quota).read_pages(span, registry, found)
            return
        if {"registry", "forge", "web"}.isdisjoint(sources):
            return
        with _gap_on_failure("registry", found):
            metadata = registry.metadata(change.name, change.target)
        published = Published(self.context.cache, registry, span, found)
        if "registry" in sources:
            with _gap_on_failure("registry", found):
                published.search(metadata)
        if not {"forge", "web"}.isdisjoint(sources) and not metadata.describes:
            with _gap_on_failure("registry", found):
                self._search_remote(change, span, registry, metadata, found)
        with _gap_on_failure("registry", found):
            published.last_resort(LARGE_ARCHIVES // len(self.quota.order))

    def _search_remote(
        self, change: VersionChange, span: Span, registry: Registry, metadata: Metadata, found: Found
    ) -> None:
        if may_follow_links(self.context, registry, change.name, change.target):
            from depbump.research.remote import Remote

            Remote(self.context, self.quota).search(change, span, metadata, found)
        else:
            found.tried.append("forge, web: not asked, as the package may be private")


def _span(change: VersionChange, releases: list[Release]) -> Span:
    """Return the range of an upgrade.

    Backports that came after the target need no notes, nor do yanked releases, unless they open a line.
    """
    high = number(change.target)
    shipped = next((release.published for release in releases if release.version == change.target), None)

    def is_aside(release: Release) -> bool:
        if shipped and (release.published or 0) > shipped and number(release.version).series < high.series:
            return True
        return release.yanked is not None and number(release.version).release != number(release.version).line

    aside = {release.version for release in releases if is_aside(release)}
    return Span(change.name, change.current, change.target, (release.version for release in releases), aside)


@contextlib.contextmanager
def _gap_on_failure(
    source: Source, found: Found, failure: type[DepbumpError] = DepbumpError
) -> Iterator[None]:
    try:
        yield
    except failure as error:
        found.gaps.append(Gap.of(source, error))
