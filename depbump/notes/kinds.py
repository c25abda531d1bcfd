"""An entry's kind: from its own marker, from the headings above it, and from its wording."""

import functools
import re
from collections.abc import Sequence
from typing import Literal

from depbump.notes import wording
from depbump.records.research import EntryKind

Group = Literal["breaking", "deprecation", "security", "feature", "fix", "changed", "chore", "general"]

_GROUPS: list[tuple[Group, str]] = [
    ("general", r"(?:non|not|no)[- ]breaking|what.s changed|(?:other|minor|patch|all|notable) changes"),
    ("breaking", r"breaking|incompat\w*|major changes?|💥|:boom:|⚠|:warning:|expired|bc|dropped|deleted"),
    ("breaking", r"remov(?:e|ed|als?)|renamed?|(?:behaviou?r(?:al)?|api) changes?|compatibility notes"),
    ("deprecation", r"deprecat\w*"),
    ("security", r"security|vulnerabilit\w+"),
    ("chore", r"docs?|documentation|tests?|testing|ci|chores?|internals?|trivial|style|build|meta|dev ?deps"),
    (
        "chore",
        r"housekeeping|maint(?:enance)?|tst|bld|contributors?|translations?|tooling|examples?|infra\w*",
    ),
    ("fix", r"fix(?:e[sd])?|bugs?|bug ?fix(?:es)?|hotfix|regressions?|robustness"),
    ("feature", r"feat(?:ures?)?|add(?:ed|itions?)?|new|enh(?:ancements?)?|improve(?:d|ments?)|usecase"),
    ("feature", r"perf(?:ormance)?"),
    ("changed", r"change[ds]?"),
    ("general", r"misc\w*|other|deps|dependenc\w+|packaging|refactor\w*|reverts?|highlights|summary|notes?"),
]
_GROUP_PATTERNS = [(group, re.compile(rf"(?<![a-z])(?:{words})(?![a-z])")) for group, words in _GROUPS]
_GROUP_FILLER = re.compile(r":\w+:|\b(?:and|in|code|backwards?|possible|potentially|important)\b|[^a-z]")
_MIXED = re.compile(
    r"deprecations?\W+(?:and\W+)?(?:removal|breaking)|(?:removals?|changes)\W+(?:and\W+)?deprec"
)
_MARKER = re.compile(
    r"(?:[\W_]{0,3}(?:[0-9a-f]{7,40}|#\d+)[\W_]{1,4})?"
    r"(?:(?P<tags>(?:\[[\w ,/-]{2,30}\] ?){1,4})"
    r"|[*_]*(?P<label>[a-z][a-z -]{1,24}?)(?:\([^()]{0,60}\))?(?P<bang>!)?[*_]*:(?!:))"
)
_CODE = re.compile(r"`(?:([^`]*\.(?:json|md|ya?ml|toml|cfg|txt|lock))|[^`]*)`")
_DONE = re.compile(
    r"\b(?:remov(?:e|ed|al)|dropped|renamed|moved|no longer (?!supported by))\b(?! from readme)"
)


@functools.lru_cache(4096)
def group(title: str) -> Group | None:
    """What a heading, a tag or a label such as `fix:` says of the entries below it."""
    text = _CODE.sub("", title[:120].lower())
    found = next((group for group, pattern in _GROUP_PATTERNS if pattern.search(text)), None)
    return found if found in ("breaking", "deprecation") or len(text.split()) < 6 else None


@functools.lru_cache(4096)
def is_group_name(title: str) -> bool:
    """Whether it says nothing but the group, as "Bug fixes" does and "Removed the old parser" does not."""
    if len(title) > 60 or "`" in title:
        return False
    text = title.lower()
    for _, pattern in _GROUP_PATTERNS:
        text = pattern.sub("", text)
    return not _GROUP_FILLER.sub("", text) and group(title) is not None


@functools.lru_cache(4096)
def context(headings: Sequence[str], guide: bool) -> Group | None:
    """The innermost heading that says something decides, but "Breaking changes" holds for all below it."""
    groups = [_heading_group(heading, guide) for heading in reversed(headings)]
    telling = ("breaking", "deprecation") if "breaking" in groups else set(groups) - {None, "general"}
    return next((found for found in groups if found in telling), None)


def _heading_group(heading: str, guide: bool) -> Group | None:
    found, text = group(heading), _prose(heading[:200].lower())
    if found == "breaking" and _MIXED.search(text):
        return "changed"  # each entry's own wording must decide
    if is_group_name(heading) or found == "deprecation":
        return found
    if wording.SUPPORT(text) or wording.BREAKS(text) or (guide and wording.CHANGES(text)):
        return "breaking"
    if guide and "`" in heading:
        return "changed"
    return None if found == "chore" and (guide or "style" in text) else found


def classify(text: str, above: Group | None, tags: str = "", named: bool = False) -> EntryKind:
    """`above` is what the headings say; `named`, whether the entry names some API."""
    text = text[:1200].lower()
    marker = _MARKER.match(text)
    own = group(f"{tags} {marker['tags'] or marker['label']}" if marker else tags)
    if own == "breaking" or (marker and marker["bang"]) or wording.FLAGGED(text):
        return "breaking"
    prose = _prose(text[marker.end() :].lstrip("*_ ") if marker and (own or marker["tags"]) else text)
    said = own if own and own != "general" and above != "breaking" else above
    if said == "deprecation" or "deprecat" in prose:
        prose = wording.FUTURE.sub("", prose)
        if wording.DEPRECATES(prose) and not _DONE.search(prose):
            return "deprecation"
    if said == "breaking" or wording.SUPPORT(prose):
        return "breaking"
    if said == "chore" and "deprecated" not in prose:
        return "other"
    outcome = prose.partition(". ")[2] if wording.REPORTS_BUG.match(prose) and " now " not in prose else prose
    return "breaking" if wording.BREAKS(outcome) else _unless_breaking(prose, said, named)


def _unless_breaking(prose: str, said: Group | None, named: bool) -> EntryKind:
    if said == "security" or wording.SECURITY(prose):
        return "security"
    if said in ("deprecation", "fix", "feature"):
        return said
    filed_as_change = said == "changed" and named and " now " not in prose
    if (filed_as_change or wording.CHANGES(prose)) and not wording.HARMLESS(prose):
        return "breaking"
    return "fix" if wording.FIX(prose) else "feature" if wording.FEATURE(prose) else "other"


def _prose(text: str) -> str:
    """Words within code are not wording."""
    return _CODE.sub(lambda code: "`file`" if code[1] else "`_`", text) if "`" in text else text
