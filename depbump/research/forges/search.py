"""Searches one repository for one upgrade: raw files first, as they cost no API call."""

import posixpath
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cached_property, partial
from typing import TypeVar

from depbump.records.errors import Unreachable
from depbump.records.research import Entry, VersionChange
from depbump.research import locating
from depbump.research.forges import addresses, tags
from depbump.research.forges.github import GitHub
from depbump.research.forges.quota import Quota
from depbump.research.forges.repository import DEFAULT_BRANCH, Commit, Release, Repository, file_of
from depbump.research.found import Found, Lead, Need, Part
from depbump.research.notes import kinds, names
from depbump.research.notes.reader import Document, role_of
from depbump.research.notes.span import Number, Span, number
from depbump.system.workers import parallel

T = TypeVar("T")
CHANGELOGS = "CHANGES.rst CHANGELOG.rst CHANGES.md HISTORY.md History.md RELEASES.md changelog.md".split()
"""Tried by name after CHANGELOG.md. The listing of the repository finds any other."""
GUIDES = "MIGRATION.md MIGRATING.md UPGRADING.md UPGRADE.md MIGRATION_GUIDE.md docs/migration.md".split()
MOST_FILES = 60
MOST_LEADS = 6
MOST_PAGES = 3
MOST_BY_TAG = 6


class Search:
    def __init__(
        self,
        repository: Repository,
        directory: str,
        topic: VersionChange,
        span: Span,
        quota: Quota,
        need: Need,
    ) -> None:
        self.repository, self.directory = repository, directory.strip("./")
        self.topic, self.span, self.quota, self.need = topic, span, quota, need
        self.found = Found()
        self.seen: set[tuple[str, str]] = set()

    def notes(self, leads: list[Lead]) -> Found:
        if self._missing or any(lead.kind == "guide" for lead in leads):
            with self._step("files"):
                self._follow(leads)
                self._changelog()
        if self._missing or self.span.breaking or self.quota.token:
            with self._step("release pages"):
                self._releases()
        if self._missing or self._wants_guide or any(lead.kind == "guide" for lead in self.found.leads):
            with self._step("guides and docs"):
                self._follow(self.found.leads)
                if self._wants_guide:
                    self._read(self._ref, [self._own(name) for name in GUIDES])
                if self._missing or self._wants_guide:
                    self._listed()
        return self.found

    def commits(self) -> Found:
        """The last resort. They are no notes, so they cover nothing."""
        versions, missing = [self.span.current, *self.span.releases], self.need.missing
        before = versions[versions.index(missing[0]) - 1]
        with self._step("commit subjects"):
            base, head = self._tags.get(number(before)), self._tags.get(number(missing[-1]))
            commits = self._call(lambda: self.repository.commits(base, head)) if base and head else []
            if entries := [_as_entry(one) for one in commits if not one.subject.startswith("Merge ")]:
                self.found.parts.append(Part(missing[0], entries, covers=False))
        return self.found

    def _step(self, what: str) -> AbstractContextManager[None]:
        """Files and the API are different hosts, and one may fail alone."""
        return self.found.attempt("forge", f"{what} of {self.repository.url}")

    @property
    def _missing(self) -> list[str]:
        return self.found.lacking(self.need.missing)

    @property
    def _wants_guide(self) -> bool:
        return self.need.guide and not self.found.has_guide

    @cached_property
    def _tags(self) -> dict[Number, str]:
        try:
            return tags.match(self.repository.tags(), self.span, self.directory)
        except Unreachable as error:
            self.found.gaps.append(f"forge: {error}")
            return {}

    @property
    def _ref(self) -> str:
        return self._tags.get(self.span.high, DEFAULT_BRANCH)

    def _own(self, path: str) -> str:
        return posixpath.join(self.directory, path)

    def _call(self, call: Callable[[], T]) -> T:
        rationed = isinstance(self.repository, GitHub) and not self.repository.context.settings.offline
        return self.quota.spend(self.topic, call) if rationed else call()

    def _changelog(self) -> None:
        """On the default branch, which has later corrections; then at the tag, as old parts get archived."""
        places = [[self._own("CHANGELOG.md")], [self._own(name) for name in CHANGELOGS]]
        for paths in places + [["CHANGELOG.md"]] * bool(self.directory):
            since = len(self.found.leads)
            if self._missing and (present := self._read(DEFAULT_BRANCH, paths)):
                self._follow(self.found.leads[since:])
                if self._missing:
                    self._read(self._ref, present)

    def _follow(self, leads: list[Lead]) -> None:
        """A guide's path may be reused for each major, so it is read at the target's tag."""
        wanted = [lead for lead in leads if lead.kind == "guide" or (self._missing and lead.kind != "site")]
        files = dict.fromkeys(filter(None, map(self._file_of, wanted)))
        for ref, path in list(files)[:MOST_LEADS]:
            if role_of(path) != "guide" or not self._read(self._ref, [path]):
                self._read(ref, [path])

    def _file_of(self, lead: Lead) -> tuple[str, str] | None:
        if lead.url.startswith("/") and not lead.url.startswith("//"):
            return DEFAULT_BRANCH, self._own(lead.url.lstrip("/"))
        place = addresses.locate(self.repository.context, lead.url)
        return file_of(place[1]) if place and place[0].url.lower() == self.repository.url.lower() else None

    def _listed(self) -> None:
        ref = self._ref
        paths, prefix = self._call(lambda: self.repository.paths(ref)), self._own("")
        inside = [path.removeprefix(prefix) for path in paths if path.startswith(prefix)]
        chosen = [prefix + path for path in locating.notes(inside, self.span)]
        chosen += locating.notes(paths, self.span) if prefix else []
        guides = [path for path in chosen if role_of(path) != "changelog"]
        self._read(ref, (chosen if self._missing else guides)[:MOST_FILES])

    def _read(self, ref: str, paths: list[str]) -> list[str]:
        """Gives those that exist."""
        texts = parallel(lambda path: self.repository.text(ref, path), paths, limit=4)
        for path, text in zip(paths, texts, strict=True):
            if text and (ref, path) not in self.seen:
                self.seen.add((ref, path))
                address = self.repository.file_address(ref, path)
                shared = not path.startswith(self._own(""))
                document = Document(
                    text=text, path=path, source=address, line_mark="?plain=1#L", shared=shared
                )
                self.found.read(document, self.span, address, self.repository.context.cache, foreign=shared)
        return [path for path, text in zip(paths, texts, strict=True) if text]

    def _releases(self) -> None:
        releases: dict[str, Release] = {}
        try:
            if not self._page_through(releases):
                known = tags.match(releases, self.span, self.directory)
                lacking = [self._tags.get(key) for key in map(number, self._missing) if key not in known]
                for tag in list(filter(None, lacking))[:MOST_BY_TAG]:
                    if release := self._call(partial(self.repository.release, tag)):
                        releases[tag] = release
        finally:  # what was fetched before a limit is kept
            self._read_releases(releases)

    def _page_through(self, releases: dict[str, Release]) -> bool:
        """Whether it got to the end of the range. They are listed by date, so backports stand between."""
        address = None
        for _ in range(MOST_PAGES if self.quota.token else MOST_PAGES - 1):
            page = self._call(partial(self.repository.releases, address))
            releases |= {release.tag: release for release in page.releases}
            own = tags.match(releases, self.span, self.directory)
            reached = self.span.low in own and all(number(one) in own for one in self._missing)
            older = [key for key, tag in own.items() if tag in {one.tag for one in page.releases[-5:]}]
            if not (address := page.next) or reached or (older and max(older) <= self.span.low):
                return True
        return False

    def _read_releases(self, releases: dict[str, Release]) -> None:
        for tag in tags.match(releases, self.span, self.directory).values():
            release, (_, version) = releases[tag], tags.split(tag) or ("", "")
            if version in self.span:
                document = Document(
                    text=release.body,
                    path=".md",
                    source=release.url,
                    version=version,
                    shared=bool(self.directory),
                )
                self.found.read(document, self.span, release.url)


def _as_entry(commit: Commit) -> Entry:
    subject = commit.subject[:500]
    return Entry(subject, kinds.classify(subject, None), commit.url, "Commits", names.mentioned(subject))
