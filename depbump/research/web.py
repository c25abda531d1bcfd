"""The `web` source: follows links to changelogs, announcements and guides, two hops and a few pages far."""

import re
from collections import deque
from urllib.parse import urlsplit

from depbump.api.context import Context
from depbump.research import leads, pages
from depbump.research.forges import addresses
from depbump.research.forges.repository import Repository, file_of
from depbump.research.found import Found, Need
from depbump.research.leads import Lead, resolved
from depbump.research.notes import html, titles
from depbump.research.notes.reader import Document, Role, role_of, stem
from depbump.research.notes.span import Span, number

HOPS = 2
ONWARD = 5
"""Links followed from one page."""
PAGES = {False: 6, True: 12}
"""For a bump within a line, and for one across lines."""
_ORDER = "guide", "post", "notes", "site"


class Crawl:
    """One upgrade's walk along links."""

    def __init__(self, context: Context, span: Span, searched: Repository | None, need: Need) -> None:
        """Prepare one upgrade's crawl. `searched` is the repository that the forge source has read."""
        self.context, self.span, self.searched, self.need = context, span, searched, need
        self.found = Found()

    def run(self, starts: list[Lead]) -> Found:
        """Follow the leads, and return what their pages say."""
        queue = deque((lead, 0) for lead in self._sorted(starts))
        seen: set[str] = set()
        while queue and len(seen) < PAGES[self.span.breaking]:
            lead, hops = queue.popleft()
            if lead.url.rstrip("/") not in seen and self._is_wanted(lead):
                seen.add(lead.url.rstrip("/"))
                with self.found.attempt(
                    "web", lead.url.partition("?")[0][:200], lead.kind in ("post", "site")
                ):
                    onward = self._visit(lead)
                    if hops < HOPS:
                        queue.extendleft((one, hops + 1) for one in reversed(self._sorted(onward)[:ONWARD]))
        self.found.leads = []
        return self.found

    def _sorted(self, found: list[Lead]) -> list[Lead]:
        """Return the wanted leads: guides first, and the links of the weightiest releases before patches'."""

        def rank(lead: Lead) -> tuple[int, int]:
            return _ORDER.index(lead.kind), len(number(lead.version).release) if lead.version else 9

        return sorted(filter(self._is_wanted, dict.fromkeys(found)), key=rank)

    def _is_wanted(self, lead: Lead) -> bool:
        if not lead.url.lower().startswith(("http://", "https://")):
            return False
        if place := addresses.locate(self.context, lead.url):
            searched = self.searched and self.searched.url.lower() == place[0].url.lower()
            if not re.match(r"(/-)?/(wikis?|discussions)\b", place[1]) and (
                searched or not file_of(place[1])
            ):
                return False
        missing = self.found.lacking(self.need.missing)
        if lead.version and (lead.kind != "notes" or number(lead.version) in map(number, missing)):
            return True
        return (bool(missing) and lead.kind != "guide") or (self._wants_guide and lead.kind != "notes")

    @property
    def _wants_guide(self) -> bool:
        return self.need.guide and not self.found.has_guide

    def _visit(self, lead: Lead) -> list[Lead]:
        """Read a lead's page, and return the page's own leads."""
        address = addresses.readable(self.context, lead.url)
        page = pages.fetch(self.context, address)
        if not page or not page.body:
            return []
        url, since = page.url if address == lead.url else lead.url, len(self.found.leads)
        if lead.kind != "site" or re.search(r"id=.?(change-?log|history|release-?notes)\b", page.body):
            self.found.read(self._document(lead, url, page.body), self.span, url, self.context.cache)
        onward = self.found.leads[since:]
        return onward + self._menu(html.links(page.body), url) if lead.kind in ("site", "notes") else onward

    def _document(self, lead: Lead, url: str, body: str) -> Document:
        path = urlsplit(url).path
        role: Role = "guide" if lead.kind == "guide" else "readme" if lead.kind == "site" else role_of(path)
        version = (
            lead.version if lead.version and (role == "guide" or _is_about(body, url, lead.version)) else None
        )
        return Document(text=body, path=path, source=url, role=role, version=version)

    def _menu(self, links: list[tuple[str, str]], base: str) -> list[Lead]:
        """Return a site's own links to notes and guides, but not to those of releases outside the range."""
        missing = {number(version): version for version in self.found.lacking(self.need.missing)}
        found = []
        for label, link in links[:3000]:
            url = resolved(base, link).partition("#")[0]
            if url == base or url.split("/")[2:3] != base.split("/")[2:3]:
                continue
            name = stem(url.partition("?")[0])
            version = titles.guide_version(label, self.span) or titles.name_version(name)
            for lead in leads.among([(label, url)], base, None):
                if lead.kind == "guide":
                    named = any(titles.is_guide_name(words, self.span) for words in (name, label))
                    found += [lead] if (version in self.span if version else named) else []
                elif version and number(version) in missing:
                    found.append(Lead(url, "notes", missing[number(version)]))
                elif lead.kind == "notes" and not version:
                    found.append(lead)
        return found


def _is_about(body: str, url: str, version: str) -> bool:
    """Return whether a page's address or title names the release, as that of a blog's index does not."""
    spelled = "[._-]".join(map(str, number(version).release)) + "(?:[._-]0){0,2}"
    heads = re.findall(r"(?:<title\b[^<>]*>|<h1\b[^<>]*>|^# |^title:)(.{0,300})", body, re.MULTILINE)[:2]
    text = " ".join([urlsplit(url).path, *(re.sub(r"<[^<>]*>", "", head) for head in heads)])
    return bool(re.search(rf"(?<![\d.]){spelled}(?![._]?\d)", text))
