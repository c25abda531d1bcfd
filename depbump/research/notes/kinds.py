"""An entry's kind: from its own marker, from the headings above it, and from its wording."""

import functools
import re
from collections.abc import Sequence
from typing import Literal

from depbump.records.research import EntryKind
from depbump.research.notes import wording

Group = Literal[EntryKind, "altered", "changed", "chore"]
"""What is "altered" breaks unless it is a gain or a fix; what is "changed", if it names some API."""

_GROUPS: list[tuple[Group, str]] = [
    ("other", r"(?:non|not|no)[- ]breaking|what.s changed|(?:other|minor|patch|all|notable) changes"),
    ("breaking", r"breaking|compatibility breaks?|incompat\w*|major changes?|^ ?major$|expired|bc"),
    (
        "breaking",
        r"💥|:boom:|⚠|:warning:",
    ),
    ("breaking", r"remov(?:e|ed|als?)|renamed?|dropped|deleted"),
    ("altered", r"(?:behaviou?r(?:al)?|api) changes?|compatibility notes"),
    ("deprecation", r"deprecat\w*"),
    ("security", r"security|vulnerabilit\w+"),
    ("chore", r"docs?|documentation|tests?|testing|ci|chores?|internals?|trivial|style|build|meta|dev ?deps"),
    ("chore", r"housekeeping|maint(?:enance)?|tst|bld|contribut(?:ors?|ing)|translations?|tooling|examples?"),
    ("chore", r"infra\w*|issues closed|closed issues|packagers|development"),
    ("fix", r"fix(?:e[sd])?|bugs?|bug ?fix(?:es)?|hotfix|regressions?|robustness"),
    ("feature", r"feat(?:ures?)?|add(?:ed|itions?)?|new|enh(?:ancements?)?|improve(?:d|ments?)|usecase"),
    ("feature", r"perf(?:ormance)?"),
    ("changed", r"change[ds]?"),
    ("other", r"misc\w*|other|deps|dependenc\w+|packaging|refactor\w*|reverts?|highlights|summary|notes?"),
]
_GROUP_PATTERNS = [(group, re.compile(rf"(?<![a-z])(?:{words})(?![a-z])")) for group, words in _GROUPS]
_GROUP_FILLER = re.compile(r":\w+:|\b(?:and|in|code|backwards?|possible|potentially|important)\b|[^a-z]")
_MIXED = re.compile(
    r"deprecations?\W+(?:and\W+)?(?:removal|breaking)|(?:removals?|changes)\W+(?:and\W+)?deprec"
)
_TICKETS = re.compile(
    r"^(?:[(\[`]{0,2}(?:(?=[a-f]*\d)[0-9a-f]{7,40}|(?:gh-|[a-z]{0,6} ?#)\d+)[`)\]_,:]{0,3} (?:- )?){1,6}"
    r"(?:thanks [^!]{1,80}! - )?"
)
_MARKER = re.compile(
    r"(?:(?P<tags>(?:\[[\w ,/-]{2,30}\] ?){1,4})"
    r"|[*_]*(?P<label>[a-z][a-z -]{1,24}?)(?:\([^()]{0,60}\))?(?P<bang>!)?[*_]*:(?!:))"
)
_CODE = re.compile(r"`[^`]*`")
_TOOL = re.compile(
    r"(?<![\w.`*/-])[`*]?([\w./-]{1,60}\.(?:md|rst|ya?ml|toml|cfg|ini|txt)|setup\.py|makefile|manifest\.in"
    r"|(?:package|package-lock|bower|component|tsconfig)\.json|\.\w{1,20}(?:rc|ignore)"
    r"|travis|appveyor|codecov|coveralls|dependabot|pre-commit|nyc|istanbul|rollup|browserify|babel|prettier"
    r"|[et]slint|jshint|mocha|jest|karma|grunt|gulp|lerna|yarn|[tn]ox|flake8|ruff|mypy|pylint|pytest|nose"
    r"|poetry|hatch(?:ling)?|flit)(?:\.js)?(?![\w-]|\.\w|`? ?[<>=v]* ?\d)[`*]?"
)
"""A file or a program with which projects are kept up."""
_DONE = re.compile(
    r"\b(?:remov(?:e|ed|al)|dropped|renamed|moved|no longer (?!supported by))\b(?! from readme)"
)


@functools.lru_cache(4096)
def group(title: str) -> Group | None:
    """Return what a heading, a tag or a label such as `fix:` says of the entries below it."""
    text = _CODE.sub("", title[:120].lower())
    found = next((group for group, pattern in _GROUP_PATTERNS if pattern.search(text)), None)
    return found if found in ("breaking", "altered", "deprecation") or len(text.split()) < 6 else None


@functools.lru_cache(4096)
def is_group_name(title: str) -> bool:
    """Return whether a title only names a group, as "Bug fixes" does and "Removed the parser" does not."""
    if len(title) > 60 or "`" in title:
        return False
    text = title.lower()
    for _, pattern in _GROUP_PATTERNS:
        text = pattern.sub("", text)
    return not _GROUP_FILLER.sub("", text) and group(title) is not None


@functools.lru_cache(4096)
def context(headings: Sequence[str], guide: bool) -> Group | None:
    """Return what the headings say. The innermost decides, but "Breaking changes" holds for all below it."""
    groups = [_heading_group(heading, guide) for heading in reversed(headings)]
    grave = {"breaking", "altered"}.intersection(groups)
    telling = {*grave, "deprecation"} if grave else set(groups) - {None, "other"}
    return next((found for found in groups if found in telling), None)


def _heading_group(heading: str, guide: bool) -> Group | None:
    found, text = group(heading), prose(heading[:200].lower())
    if found in ("breaking", "altered") and _MIXED.search(text):
        return "changed"  # each entry's own wording must decide
    if is_group_name(heading) or found == "deprecation":
        return found
    if wording.SUPPORT(text) or wording.BREAKS(text) or (guide and wording.CHANGES(text)):
        return "breaking" if wording.FLAGGED(text) else "altered"
    if guide and "`" in heading:
        return "changed"
    return None if found == "chore" and (guide or "style" in text) else found


def inherited(text: str, kind: EntryKind | None) -> Group | None:
    """Return what an entry says of the bullets below it."""
    if kind == "breaking":
        return "breaking" if wording.FLAGGED(text[:300].lower()) else "altered"
    return kind if kind == "deprecation" else None


def marker(text: str) -> tuple[str, bool, str]:
    """Split an entry, in lower case, into its label or tags, whether `!` follows them, and the rest."""
    text = _TICKETS.sub("", text[:1200].lower(), 1)
    if found := _MARKER.match(text):
        return (
            (found["tags"] or found["label"]).strip(),
            bool(found["bang"]),
            text[found.end() :].lstrip("*_ "),
        )
    return "", False, text


@functools.lru_cache(4096)
def classify(
    text: str, above: Group | None, tags: str = "", named: bool = False, project: str = ""
) -> EntryKind:
    """Return an entry's kind. `above` is what its headings say, and `named` whether it names some API."""
    text = _TICKETS.sub("", text[:1200].lower(), 1)
    found = _MARKER.match(text)
    own = group(f"{tags} {found['tags'] or found['label']}" if found else tags)
    if own == "breaking" or (found and found["bang"]) or wording.FLAGGED(text):
        return "breaking"
    text = text[found.end() :].lstrip("*_ ") if found and (own or found["tags"]) else text
    words = prose(text)
    said = own if own and own != "other" and above != "breaking" else above
    if said == "deprecation" or "deprecat" in words:
        words = wording.FUTURE.sub("", words)
        if _only_deprecates(words):
            return "deprecation"
    opening = words.partition(". ")[0]
    is_altered = said == "altered" and not (wording.GAIN(opening) or wording.MENDS(opening))
    if said == "breaking" or is_altered or wording.SUPPORT(words):
        return "breaking"
    if said == "chore" and "deprecated" not in words:
        return "security" if wording.SECURITY(words) else "other"
    if _breaks(words, opening, said, named) and not _is_upkeep(text, project):
        return "breaking"
    if said == "security" or wording.SECURITY(words):
        return "security"
    if said in ("deprecation", "fix", "feature"):
        return said
    return "feature" if wording.GAIN(opening) else "fix" if wording.FIX(words) else "other"


def _breaks(prose: str, opening: str, said: Group | None, named: bool) -> bool:
    """Return whether the wording tells of a break. Weak wording counts only if nothing speaks against it."""
    if wording.BREAKS(_outcome(prose, opening, said)):
        return True
    if said in ("security", "deprecation", "fix", "feature") or wording.GAIN(opening):
        return False
    filed_as_change = said == "changed" and named and not wording.BENIGN(opening)
    return (filed_as_change or wording.CHANGES(prose)) and not (
        wording.HARMLESS(prose) or wording.SECURITY(prose)
    )


def _is_upkeep(text: str, project: str) -> bool:
    """Return whether the first sentence is about the project's own tools, and names no code."""
    marked = _TOOL.sub(lambda tool: tool[0] if tool[1] in project else "<tool>", text[:400])
    opening = prose(marked).partition(". ")[0]
    return "`_`" not in opening and wording.UPKEEP(opening)


def _outcome(prose: str, opening: str, said: Group | None) -> str:
    """Return an entry without its tale of an old fault, or its explanation of a new feature."""
    if wording.REPORTS_BUG.match(prose) and " now " not in prose:
        return prose[len(opening) :]
    return opening if said == "feature" and wording.GAIN(opening) else prose


def _only_deprecates(prose: str) -> bool:
    """Return whether an entry only deprecates, unlike "`a` now raises. It was deprecated in 1.0"."""
    earlier = prose.partition("deprecat")[0].rpartition(". ")[0]
    return wording.DEPRECATES(prose) and not _DONE.search(prose) and not wording.BREAKS(earlier)


def prose(text: str) -> str:
    """Return the text with each code span as `_`, since words within code are not wording."""
    return _CODE.sub("`_`", text).replace("*", "")
