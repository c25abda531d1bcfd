"""Makes entries of items: the plain text with its parent's meaning, the kind, the names, the links."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import filterfalse
from textwrap import dedent

from depbump.records.research import Entry, EntryKind
from depbump.research.notes import kinds, names, traits
from depbump.research.notes.inline import Link, plain
from depbump.research.notes.items import Item
from depbump.research.notes.span import Span

LONGEST = 4000
_CREDITS = re.compile(r"[Cc]ontributors\b[^.]*$|[Aa]cknowledge?ments|^Authors$")
_DATE_LINE = re.compile(
    r"[\W_]*(?:released?(?: date| on)?\W+)?(?:\w+[ ,./-]+){0,3}\d{2,4}[\W_]*", re.IGNORECASE
)
_NO_CHANGE = re.compile(
    r"(?i)^\W*(?:introduction|overview|summary|install\w*|getting (?:started|help)|codemods?|feedback|faq|why"
    r"|how to|next steps|see also|resources|what.s new|examples?|before|after|new\b)|\bguide\b|migrat|upgrad"
)
"""The headings of a guide that stand over no change."""
_INTRODUCES = re.compile(r"(?:These|The following|This section|Below|Here (?:is|are))\b")
_PLAIN = traits.Traits(loud=False, changes_default=False, scope="use")


class Composer:
    """Makes the entries of one release from its items."""

    def __init__(self, span: Span, known: Mapping[str, str], cite: Callable[[int], str], guide: bool) -> None:
        self.span, self.known, self.cite, self.guide = span, known, cite, guide
        self.links: list[Link] = []
        """Each with the words of its entry as its label, where its own label says little."""
        self._texts: dict[Item, str] = {}
        self._kinds: dict[Item, EntryKind] = {}
        self._sorted_apart = False
        """The release has headings for fixes and features, so its "Changes" are neither."""
        self._titles: dict[str, str] = {}
        self._declaring: set[Item] = set()
        """The items that are marked as breaking, or stand below a heading or an item that is."""
        self._listed: set[Item] = set()
        """The items that became declared entries about use, which those below them only explain."""
        self._opened: set[tuple[str, ...]] = set()
        """The headings that name a declared, silent change, which later paragraphs only explain."""
        self._bulleted: set[tuple[str, ...]] = set()
        """The headings that have bullets right below them."""

    def entries(self, items: list[Item]) -> Iterator[Entry]:
        groups = {kinds.group(title) for title in {title for item in items for title in item.headings}}
        self._sorted_apart = {"fix", "feature"} <= groups
        self._bulleted = {item.headings for item in items if item.indent >= 0 and not item.parent}
        for item in filterfalse(_is_apparatus, items):
            text = self._texts[item] = self._text(item)
            if re.search(r"\w", text) and not _is_date(item, text):
                entry = self._entry(item)
                self._kinds[item] = entry.kind
                if not (item.children and _is_lead(text) and not _carries_title(item)):
                    if entry.declared and entry.scope == "use":
                        self._listed.add(item)
                        if _carries_title(item) and not entry.loud:
                            self._opened.add(item.headings)
                    yield entry

    def _text(self, item: Item) -> str:
        links: list[Link] = []
        text = "\n\n".join(
            plain(" ".join(lines)[:LONGEST], self.known, links) for lines in item.paragraphs[:20]
        )
        self.links += [
            (f"{text[:200]} {label}" if _says_little(label) else label, url) for label, url in links
        ]
        return text.strip().removesuffix(":") if text.endswith("::") else text.strip()

    def _entry(self, item: Item) -> Entry:
        titles = [self._title(title) for title in item.headings]
        parents = [self._texts.get(parent, "") for parent in _ancestors(item)]
        labels = [parent for parent in parents if len(parent) < 40 and kinds.is_group_name(parent)]
        text = _introduced(item, self._texts[item], titles, parents)
        mentioned = [name for name in names.mentioned(text) if not self._is_project(name, text)]
        above = self._above(item, titles, labels)
        judged = self._texts[item] if labels or item.cells else text
        kind = kinds.classify(judged, above, item.tags, bool(mentioned), self.span.name)
        declared = self._is_declared(item, titles, kind, bool(mentioned))
        kind = "breaking" if declared else kind
        if kind == "breaking" and self._says_nothing(self._texts[item]):
            kind, declared = "other", False
        found = _PLAIN
        if kind == "breaking" or (kind != "deprecation" and traits.mentions_default(text)):
            found = traits.of(text, mentioned, [*titles, *labels], self.span.names)
        replacement = names.replacement(text) if kind in ("breaking", "deprecation") else None
        if item.renames:
            mentioned, replacement = names.renamed(
                *(plain(cell, self.known) for cell in [*item.cells, ""][:2])
            )
        elif kind in ("breaking", "deprecation"):
            changed = names.changed(text)
            mentioned = [name for name in mentioned if name in changed]
            mentioned = names.apart_from(mentioned, text, replacement) if replacement else mentioned
        if item.code:
            text += "\n\n```\n" + dedent("\n".join(item.code[:40]))[:1500] + "\n```"
        return Entry(
            text=text[:LONGEST],
            kind=kind,
            source=self.cite(item.line + 1),
            heading=" > ".join([*titles, *(parent.partition("\n")[0][:120] for parent in parents if parent)]),
            names=[found.dependency] if found.dependency else mentioned,
            replacement=replacement,
            declared=declared,
            loud=found.loud and kind == "breaking",
            changes_default=found.changes_default and above != "chore",
            scope=found.scope,
            guide=self.guide,
        )

    def _says_nothing(self, text: str) -> bool:
        return traits.only_reassures(text) or (not self.guide and traits.only_points(text, self.span.names))

    def _is_declared(self, item: Item, titles: list[str], kind: EntryKind, named: bool) -> bool:
        """Return whether the makers list this item as a breaking change of its own."""
        text = self._texts[item]
        is_marked = (kind == "breaking" or bool(item.children)) and traits.is_marked(text, item.tags)
        is_placed = item.parent in self._declaring or any(map(traits.declares, titles))
        if is_marked or is_placed:
            self._declaring.add(item)
        if kind == "deprecation" or not (is_marked or is_placed or self.guide):
            return False
        if (not is_marked or item.children) and self._only_explains(item, named):
            return False
        if kind == "breaking":
            return True
        # Under a heading for several kinds, and in a guide, the wording has had its say.
        is_section = self.guide and _carries_title(item) and kind != "feature" and len(titles) > 0
        if is_section and not any(_NO_CHANGE.search(title) for title in titles[-1:]):
            return kinds.context(tuple(titles), self.guide) not in ("feature", "deprecation", "fix")
        return is_placed and kinds.context(tuple(titles), self.guide) is None and traits.tells_a_change(text)

    def _only_explains(self, item: Item, named: bool) -> bool:
        """Return whether an item only introduces or explains the changes that other items list."""
        text = self._texts[item]
        if item.parent in self._listed:
            return not (named and traits.tells_a_change(text))
        if item.children and (text.endswith(":") or item.indent >= 0):
            return not named and (text.endswith(":") or _is_topic(text))
        if item.indent < 0 and not named and item.headings in self._bulleted and _INTRODUCES.match(text):
            return True
        if item.indent >= 0 or _carries_title(item):
            return False
        if item.headings in self._opened and not named:
            return True
        stands_as_entry = item.headings not in self._bulleted and any(
            map(kinds.is_group_name, item.headings[-1:])
        )
        return not (stands_as_entry or traits.tells_a_change(text))

    def _above(self, item: Item, titles: list[str], labels: list[str]) -> kinds.Group | None:
        """Return what an item's place says of it. A guide's later paragraphs and tables only explain."""
        telling = [title for title in titles if self._sorted_apart or title.lower().strip(": ") != "changes"]
        above = kinds.context((*telling, *labels), self.guide)
        if item.parent and above != "breaking":
            above = kinds.inherited(self._texts.get(item.parent, ""), self._kinds.get(item.parent)) or above
        if item.renames and above != "deprecation":
            return "breaking" if self.guide else above
        explains = item.cells or (item.indent < 0 and not item.opens and not item.children)
        return None if self.guide and explains and above in ("altered", "changed") else above

    def _is_project(self, name: str, text: str) -> bool:
        """Return whether a name is only the project's own, in prose, and so no API."""
        return name.lower() in self.span.names and f"`{name}" not in text and f"{name}(" not in text

    def _title(self, title: str) -> str:
        if title not in self._titles:
            self._titles[title] = re.sub(r" ?\{ ?[#:][^{}]*\}$", "", plain(title[:400], self.known))
        return self._titles[title]


def _introduced(item: Item, text: str, titles: list[str], parents: list[str]) -> str:
    """Return an item's text, after the words above it if it makes no sense without them."""
    if parents and _is_lead(lead := _last_sentence(parents[-1])):
        return f"{lead.removesuffix(':')}: {text}"
    if _carries_title(item):
        return f"{titles[-1].removesuffix(':')}: {text}"
    return text


def _carries_title(item: Item) -> bool:
    """Return whether an item is the first paragraph under a heading that tells of a change of its own."""
    return bool(item.opens and item.indent < 0 and item.headings) and not kinds.is_group_name(
        item.headings[-1]
    )


def _is_date(item: Item, text: str) -> bool:
    placed = len(text) < 45 and (item.indent < 0 or text.startswith("Release"))
    return bool(placed and re.search(r"\d{4}", text) and _DATE_LINE.fullmatch(text))


def _is_apparatus(item: Item) -> bool:
    """Return whether an item is part of a table of contents or of a list of contributors."""
    if any(title.lower() in ("table of contents", "contents") for title in item.headings[-2:]):
        return True
    above = item.parent.paragraphs[-1][-1] if item.parent and item.parent.paragraphs else ""
    return bool(_CREDITS.search(item.headings[-1] if item.headings else "") or _CREDITS.search(above[-80:]))


def _ancestors(item: Item) -> list[Item]:
    return [*_ancestors(item.parent), item.parent] if item.parent else []


def _is_lead(text: str) -> bool:
    """Return whether a text only introduces the bullets below it."""
    if len(text) > 200 or _last_sentence(text) != text:
        return False
    return text.endswith(":") or kinds.is_group_name(text)


def _is_topic(text: str) -> bool:
    """Return whether it is a few words that only name what the bullets below are about."""
    return len(text.split()) < 6 and not traits.tells_a_change(text)


def _last_sentence(text: str) -> str:
    return re.split(r"(?<=[.!?])\s+(?=[A-Z`])|\n", text[-400:])[-1]


def _says_little(label: str) -> bool:
    return label.lower() in ("here", "this", "link", "this page", "docs", "documentation") or "://" in label
