"""Cuts a document into the stretches that belong to each release, by version and never by position."""

import re
from collections import Counter
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from depbump.research.notes import kinds, titles
from depbump.research.notes.outline import BULLETED, UNMARKED, Heading
from depbump.research.notes.span import Span, number
from depbump.research.notes.titles import Title

_END_MATTER = re.compile(
    r"\W*(licen[cs]e|contributing|authors|(older|previous|earlier|past) \w+)\b", re.IGNORECASE
)
_NOTES_HEADING = re.compile(rf"\b({titles.NOTES})\b", re.IGNORECASE)
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|<[^<>]*>|\b(released?|on|yanked|diff|docs|lts|final|\d+)\b")


class Cut(NamedTuple):
    """A heading from which the text belongs to these versions, or to no release if there are none."""

    heading: Heading
    versions: list[str]
    guide: bool = False


def changelog(headings: list[Heading], span: Span, outside: list[str]) -> list[Cut]:
    """Cut a changelog. Text under no release's heading belongs to the versions in `outside`."""
    releases, foreign = _releases(headings, span)
    if len({number(title.versions[0]) for title in releases.values()}) > 2:
        outside = []
    cuts = [Cut(Heading(0, 0, 0, ""), outside)]
    for heading in headings:
        last = cuts[-1]
        nested = 0 < last.heading.level < heading.level
        if (title := releases.get(heading)) and not (nested and _is_topic(title)):
            cuts.append(Cut(heading, _shipped(heading, title, span)))
        elif nested or heading.level >= UNMARKED:
            continue
        elif heading in foreign or titles.is_unreleased(heading.title):
            cuts.append(Cut(heading, []))
        elif last.heading.level and _ends(heading, last.heading):
            cuts.append(_resumed(heading, outside))
    return cuts


def readme(headings: list[Heading], span: Span) -> list[Cut]:
    """Cut a readme, of which only its changelog and its sections on upgrading count."""
    cuts: list[Cut] = []
    index = 0
    while index < len(headings):
        heading, index = headings[index], index + 1
        version = re.search(titles.GUIDE, heading.title.lower()) and titles.guide_version(heading.title, span)
        if heading.level >= UNMARKED or not (version or _NOTES_HEADING.search(heading.title)):
            continue
        part = list(takewhile(partial(_belongs, heading), headings[index:]))
        index += len(part)
        cuts += [Cut(heading, [version], True)] if version else changelog([heading, *part], span, [])[1:]
        cuts += [_resumed(following, []) for following in headings[index : index + 1]]
    return cuts


def guide(headings: list[Heading], span: Span, outside: list[str]) -> list[Cut]:
    """Cut a guide, which may serve one release or, heading by heading, several."""
    marked = [heading for heading in headings if heading.level < UNMARKED]
    versions = {heading: found for heading in marked if (found := titles.guide_version(heading.title, span))}
    if versions and set(map(number, outside)) != set(map(number, versions.values())):
        outside = []
    cuts = [Cut(Heading(0, 0, 0, ""), outside, True)]
    open_cuts: list[Cut] = []
    for heading in marked:
        enclosing = [cut for cut in open_cuts if cut.heading.level < heading.level]
        if heading in versions:
            cuts.append(Cut(heading, [versions[heading]], True))
            enclosing.append(cuts[-1])
        elif len(enclosing) < len(open_cuts):
            cuts.append(_resumed(heading, enclosing[-1].versions if enclosing else outside, guide=True))
        open_cuts = enclosing
    return cuts


def _resumed(heading: Heading, versions: list[str], guide: bool = False) -> Cut:
    """Return a cut just above a heading that is no release's."""
    return Cut(Heading(heading.line, heading.line, 0, ""), versions, guide)


def _belongs(top: Heading, heading: Heading) -> bool:
    """Return whether a heading is in the section under `top`. A pasted changelog keeps its own levels."""
    if heading.level > top.level:
        return True
    is_notes = titles.release_title(heading.title) or kinds.is_group_name(heading.title)
    return bool(is_notes or titles.is_unreleased(heading.title)) and not re.search(
        titles.GUIDE, top.title.lower()
    )


def _shipped(heading: Heading, title: Title, span: Span) -> list[str]:
    """Return a heading's versions. One that still says "unreleased" counts only if it was published."""
    dated = not titles.is_unreleased(heading.title)
    return [version for version in title.versions if dated or number(version) in span.published]


def _is_topic(title: Title) -> bool:
    """Return whether a title is a topic within a release, such as "3.12 support"."""
    return title.versions[0].count(".") < 2 and _words(title.rest)


def _release_titles(headings: list[Heading]) -> dict[Heading, Title]:
    """Return the headings that name releases. A list of versions counts only if there are no better ones."""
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
    """Return whether a line is a heading such as "1.2.0 - 5 April", and not a sentence."""
    if not _words(title.rest):
        return not title.rest.rstrip().endswith(".") or (loosely and not title.label)
    return loosely and not title.label and bool(re.match(r"[\W_]*?(:|[-\u2013\u2014(,]|\s\s)", title.rest))


def _words(rest: str) -> bool:
    return bool(re.search(r"[a-z]{2}", _ASIDE.sub("", rest))) and not titles.is_unreleased(rest)


def _releases(headings: list[Heading], span: Span) -> tuple[dict[Heading, Title], set[Heading]]:
    """Return the headings of this package's releases, and those of other packages'."""
    found = _release_titles(headings)
    counts, own = Counter(title.label for title in found.values()), {"", *span.names}
    for label, count in counts.most_common(1):
        likely = count > 2 or any(label in name for name in span.names)
        if likely and count > 0.7 * len(found) and span.names.isdisjoint(counts):
            own.add(label)  # a project's name need not be its package's
    others = {heading for heading, title in found.items() if title.label not in own}
    foreign = {
        heading for heading in others if not _words(found[heading].rest) and " in " not in heading.title
    }
    return {heading: title for heading, title in found.items() if heading not in others}, foreign


def _ends(heading: Heading, release: Heading) -> bool:
    """Return whether a heading ends a release. "Features" does not, though many put it at that level."""
    above = heading.level < release.level < UNMARKED
    return bool(_END_MATTER.match(heading.title)) or (above and not kinds.group(heading.title))
