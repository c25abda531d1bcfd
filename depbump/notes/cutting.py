"""Cuts a document into the stretches that belong to each release, by version and never by position."""

import re
from collections import Counter
from typing import NamedTuple

from depbump.notes import kinds, titles
from depbump.notes.outline import BULLETED, UNMARKED, Heading
from depbump.notes.span import Span, number
from depbump.notes.titles import Title

_END_MATTER = re.compile(
    r"\W*(licen[cs]e|contributing|authors|(older|previous|earlier|past) \w+)\b", re.IGNORECASE
)
_NOTES_HEADING = re.compile(rf"\b({titles.NOTES})\b", re.IGNORECASE)
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|<[^<>]*>|\b(released?|on|yanked|diff|docs|lts|final|\d+)\b")


class Cut(NamedTuple):
    """From this heading on, the text belongs to these versions; to no release, if there are none."""

    heading: Heading
    versions: list[str]
    guide: bool = False


def changelog(headings: list[Heading], span: Span, outside: list[str], readme: bool = False) -> list[Cut]:
    """`outside` is the release of the text that stands under no release's heading."""
    parsed = _release_titles(headings)
    own, others = _labels(list(parsed.values()), span)
    if len({number(title.versions[0]) for title in parsed.values() if title.label in own}) > 2:
        outside = []
    cuts = [Cut(Heading(0, 0, 0, ""), outside)]
    notes_level = 0 if readme else -1
    for heading in headings:
        title, last = parsed.get(heading), cuts[-1]
        inside = bool(last.heading.level)
        nested = inside and heading.level > last.heading.level
        if (
            readme
            and heading.level < UNMARKED
            and not title
            and (not notes_level or heading.level <= notes_level)
        ):
            notes_level = heading.level if _NOTES_HEADING.search(heading.title) else 0
        if nested and (last.guide or (title and _words(title.rest) and not title.versions[0].count(".") > 1)):
            continue
        if title and title.label in own and notes_level:
            shipped = not titles.is_unreleased(heading.title)
            cuts.append(
                Cut(heading, [one for one in title.versions if shipped or number(one) in span.published])
            )
        elif nested or heading.level >= UNMARKED:
            continue
        elif (title and title.label in others) or titles.is_unreleased(heading.title):
            cuts.append(Cut(heading, []))
        elif readme and (version := _guide_heading(heading, span)):
            cuts.append(Cut(heading, [version], guide=True))
        elif inside and _ends(heading, last, readme):
            cuts.append(Cut(Heading(heading.line, heading.line, 0, ""), outside))
    return cuts


def guide(headings: list[Heading], span: Span, outside: list[str]) -> list[Cut]:
    """A guide may serve one release or, heading by heading, several."""
    marked = [heading for heading in headings if heading.level < UNMARKED]
    versions = {heading: found for heading in marked if (found := titles.guide_version(heading.title, span))}
    if len(set(map(number, versions.values()))) > 1:
        outside = []
    elif versions and not set(map(number, outside)) <= set(map(number, versions.values())):
        outside = []
    cuts = [Cut(Heading(0, 0, 0, ""), outside, True)]
    open_cuts: list[Cut] = []
    for heading in marked:
        enclosing = [cut for cut in open_cuts if cut.heading.level < heading.level]
        if heading in versions:
            cuts.append(Cut(heading, [versions[heading]], True))
            enclosing.append(cuts[-1])
        elif len(enclosing) < len(open_cuts):
            resumed = enclosing[-1].versions if enclosing else outside
            cuts.append(Cut(Heading(heading.line, heading.line, 0, ""), resumed, True))
        open_cuts = enclosing
    return cuts


def _release_titles(headings: list[Heading]) -> dict[Heading, Title]:
    """A list of versions is a changelog only where the document has no better headings."""
    found = {heading: title for heading in headings if (title := titles.release_title(heading.title))}
    marked = sum(heading.level < UNMARKED and not title.label for heading, title in found.items())
    proper = {
        heading: title
        for heading, title in found.items()
        if heading.level < UNMARKED
        or (heading.level == UNMARKED and _stands_alone(title, loosely=marked < 2))
    }
    if len(proper) > 1:
        return proper
    return proper | {heading: title for heading, title in found.items() if heading.level == BULLETED}


def _stands_alone(title: Title, loosely: bool) -> bool:
    """Tells "1.2.0 - 5 April" from a sentence that begins with a version."""
    if not _words(title.rest):
        return not title.rest.rstrip().endswith(".") or (loosely and not title.label)
    return loosely and not title.label and bool(re.match(r"[\W_]*?(:|[-\u2013\u2014(,]|\s\s)", title.rest))


def _words(rest: str) -> bool:
    return bool(re.search(r"[a-z]{2}", _ASIDE.sub("", rest))) and not titles.is_unreleased(rest)


def _labels(found: list[Title], span: Span) -> tuple[set[str], set[str]]:
    """The labels under which this package's releases stand, and those of other packages."""
    counts = Counter(title.label for title in found)
    own = {"", *span.names}
    for label, count in counts.most_common(1):
        if (
            count > 0.7 * len(found)
            and not span.names & counts.keys()
            and (count > 2 or label in min(span.names, key=len))
        ):
            own.add(label)  # a project's name need not be its package's
    return own, set(counts) - own


def _guide_heading(heading: Heading, span: Span) -> str | None:
    return (
        titles.guide_version(heading.title, span) if re.search(titles.GUIDE, heading.title.lower()) else None
    )


def _ends(heading: Heading, cut: Cut, readme: bool) -> bool:
    """Many changelogs put "Features" at the level of the release, or above it."""
    if _END_MATTER.match(heading.title):
        return True
    if not readme and (heading.level == cut.heading.level or cut.heading.level >= UNMARKED):
        return False
    return cut.guide or not kinds.group(heading.title)
