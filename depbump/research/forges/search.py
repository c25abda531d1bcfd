"""Searches one repository for one upgrade: its changelog, its release pages and its guides."""

import posixpath
import re
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cached_property, partial
from typing import TypeVar

from depbump.records.errors import Unreachable
from depbump.records.research import Entry, VersionChange
from depbump.research import locating
from depbump.research.forges import addresses, tags
from depbump.research.forges.github import GitHub
from depbump.research.forges.quota import Quota, Spent
from depbump.research.forges.repository import DEFAULT_BRANCH, Commit, Release, Repository, file_of
from depbump.research.found import Found, Need, Part
from depbump.research.gaps import Gap, NeedsToken
from depbump.research.leads import Lead
from depbump.research.notes import kinds, names
from depbump.research.notes.reader import Document, Role, role_of
from depbump.research.notes.span import Number, Span, number
from depbump.system.workers import parallel

T = TypeVar("T")
USUAL_CHANGELOG = "CHANGELOG.md"
"""The one file that is asked for unseen, where a listing would cost one of few API calls."""
MOST_FILES = 60
MOST_LEADS = 6
MOST_PAGES = 3
MOST_BY_TAG = 6


class Search:
    """One upgrade's search of one repository. `directory` is the package's folder in a monorepo."""

    def __init__(
        self,
        repository: Repository,
        directory: str,
        change: VersionChange,
        span: Span,
        quota: Quota,
        need: Need,
    ) -> None:
        self.repository, self.directory = repository, directory.strip("./")
        self.change, self.span, self.quota, self.need = change, span, quota, need
        self.found = Found()
        self.seen: set[tuple[str, str]] = set()
        self.listings: dict[str, list[str]] = {}
        """For each ref that was listed, its files of notes, the likeliest first."""

    def notes(self, leads: list[Lead]) -> Found:
        """Return what the repository says of the releases and the guide that are still needed."""
        if self._missing or any(lead.kind == "guide" for lead in leads):
            with self._step("files"):
                self._follow(leads)
                self._changelog()
        if self._missing or self.span.breaking:
            with self._step("release pages"):
                self._releases()
        elif self.quota.token:  # they may add to complete notes, so the budget may deny them
            with self._step("release pages"), suppress(Spent):
                self._releases()
        if self._missing or self._wants_guide or any(lead.kind == "guide" for lead in self.found.leads):
            with self._step("guides and docs"):
                self._follow(self.found.leads)
                self._docs()
        if self.need.missing and not (self.seen or self.listings or self.found.gaps):
            # Release pages are often a mere list of pull requests, beside a changelog of another name.
            with self._step("files"), suppress(NeedsToken):
                listing = self._listing(DEFAULT_BRANCH)
                self._read(
                    DEFAULT_BRANCH, [one for one in listing if role_of(one) == "changelog"][:MOST_FILES]
                )
        return self.found

    def commits(self) -> Found:
        """Return the commit subjects of the releases with no notes. They do not count as notes."""
        versions, missing = [self.span.current, *self.span.releases], self.need.missing
        before = versions[versions.index(missing[0]) - 1]
        with self._step("commit subjects"):
            base, head = self._tags.get(number(before)), self._tags.get(number(missing[-1]))
            commits = self._call(lambda: self.repository.commits(base, head)) if base and head else []
            if entries := [_as_entry(one) for one in commits if not one.subject.startswith("Merge ")]:
                self.found.parts.append(Part(missing[0], entries, covers=False))
        return self.found

    def _step(self, what: str) -> AbstractContextManager[None]:
        """Return a block whose failure spares the next one, as files and the API are different hosts."""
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
            self.found.gaps.append(Gap.of("forge", error))
            return {}

    @property
    def _ref(self) -> str:
        return self._tags.get(self.span.high, DEFAULT_BRANCH)

    def _own(self, path: str) -> str:
        return posixpath.join(self.directory, path)

    def _call(self, call: Callable[[], T]) -> T:
        rationed = isinstance(self.repository, GitHub) and not self.repository.context.settings.offline
        return self.quota.spend(self.change, call) if rationed else call()

    def _changelog(self) -> None:
        """Read the changelog of the default branch, which has later corrections."""
        if not self._missing:
            return
        since, usual = len(self.found.leads), self._own(USUAL_CHANGELOG)
        if self.quota.token or not isinstance(self.repository, GitHub):
            try:
                self._read_listed(DEFAULT_BRANCH, "changelog")
            except Unreachable:
                self._read(DEFAULT_BRANCH, [usual])  # no API call is needed, and some notes beat none
                raise
        elif self._read(DEFAULT_BRANCH, [usual]) and self._missing:
            self._read(self._ref, [usual])  # old parts get archived
        self._follow(self.found.leads[since:])

    def _docs(self) -> None:
        """Read the guides at the target's tag, and whichever files may have the notes that are missing."""
        if self._missing:
            self._read_listed(self._ref, "changelog")
        if self._missing:
            self._read_listed(DEFAULT_BRANCH, "changelog")
        if self._wants_guide:
            self._read_listed(self._ref, "guide")
        if self._wants_guide and DEFAULT_BRANCH in self.listings:  # a guide may be written after the release
            self._read_listed(DEFAULT_BRANCH, "guide", lambda path: bool(re.search(r"\d", path)))

    def _follow(self, leads: list[Lead]) -> None:
        """Read the files that leads point to. A guide's path may serve each major, so its tag comes first."""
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

    def _listing(self, ref: str) -> list[str]:
        if ref not in self.listings:
            paths, prefix = self._call(lambda: self.repository.paths(ref)), self._own("")
            inside = [path.removeprefix(prefix) for path in paths if path.startswith(prefix)]
            self.listings[ref] = [prefix + path for path in locating.notes(inside, self.span)]
            self.listings[ref] += locating.notes(paths, self.span) if prefix else []
            self.found.listed |= bool(paths)
        return self.listings[ref]

    def _read_listed(self, ref: str, role: Role, admits: Callable[[str], bool] = bool) -> None:
        """Read the listed files of one role, the package's own first, and its readme as a last hope."""
        listing = [path for path in self._listing(ref) if (ref, path) not in self.seen and admits(path)]
        own = [path for path in listing if path.startswith(self._own(""))]
        groups = (
            [path for path in own if role_of(path) == role],
            [path for path in listing if role_of(path) == role and path not in own],
            [path for path in own if role_of(path) == "readme"],
        )
        for paths in groups:
            if not (self._wants_guide if role == "guide" else self._missing):
                return
            if paths and not self._read(ref, paths[:MOST_FILES]):
                raise Unreachable(
                    f"{self.repository.url} lists {paths[0]} but does not serve it. If the repository is "
                    "private, name a copy in `notes` and leave `forge` out of `sources`."
                )

    def _read(self, ref: str, paths: list[str]) -> list[str]:
        """Read files into `found`, and return the paths of those that exist."""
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
        return [path for path, text in zip(paths, texts, strict=True) if text is not None]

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
        """Fill `releases`, and return whether that reached the start of the range.

        They are listed by date, so backports stand between.
        """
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
