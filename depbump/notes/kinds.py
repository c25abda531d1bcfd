"""An entry's kind: from its own marker, from the headings above it, and from its wording."""

import functools
import re
from collections.abc import Sequence
from typing import Literal

from depbump.records.research import EntryKind

Group = Literal["breaking", "deprecation", "security", "feature", "fix", "changed", "chore", "general"]

_GROUPS: list[tuple[Group, str]] = [
    ("general", r"(?:non|not|no)[- ]breaking(?: changes?)?|what.s changed|(?:other|minor|patch|all|notable) changes"),
    ("breaking", r"breaking|(?:backwards?[- ])?incompat\w*|major changes?|💥|:boom:|⚠|:warning:|expired|bc"),
    ("breaking", r"remov(?:e|ed|als?)|dropped|renamed?|behaviou?r(?:al)? changes?|api changes?|compatibility notes"),
    ("deprecation", r"deprecat\w*"),
    ("security", r"security|vulnerabilit\w+"),
    ("chore", r"docs?|documentation|tests?|testing|ci|chores?|internals?|trivial|style|build|meta|dev ?deps"),
    ("chore", r"housekeeping|maintenance|contributors?|thanks|credits|translations?|tooling|examples?|infra\w*"),
    ("fix", r"fix(?:e[sd])?|bugs?|bug ?fix(?:es)?|hotfix|regressions?|robustness"),
    ("feature", r"feat(?:ures?)?|add(?:ed|itions?)?|new|enhancements?|improvements?|improved|usecase|perf(?:ormance)?"),
    ("changed", r"change[ds]?|updated?"),
    ("general", r"misc\w*|other|deps|dependenc\w+|packaging|refactor\w*|reverts?|highlights|summary|notes?|commits"),
]  # fmt: skip
_GROUP_PATTERNS = [(group, re.compile(rf"(?<![a-z])(?:{words})(?![a-z])")) for group, words in _GROUPS]
_GROUP_FILLER = re.compile(
    r"\b(?:and|changes?|in|code|features?|backwards?|possible|potentially|important)\b|[^a-z]"
)

_LEAD = r"(?:[\W_]{0,3}(?:[0-9a-f]{7,40}|#\d+)[\W_]{1,4})?"
_MARKER = re.compile(
    rf"{_LEAD}(?:((?:\[[\w ,/-]{{2,30}}\] ?){{1,4}})|[*_]*([a-z][a-z -]{{1,24}}?)(?:\([^()]{{0,60}}\))?(!)?[*_]*:(?!:))"
)
_FLAGGED = re.compile(
    r"(?<!non-)(?<!non )(?<!not a )(?<!no )\bbreaking(?:[ -]changes?\b(?! from| in | below| for )|[*_]*[:\])!])"
    r"|^\W*breaking\b|⚠|:warning:|💥|:boom:|backwards?[- ]incompatible|semver-major"
)
_CODE = re.compile(r"`[^`]*`")
_FUTURE = re.compile(
    r"\b(?:will|would|may|might|to|shall) (?:\w+ )?(?:be (?:\w+ )?(?:removed|dropped|changed|required)|stop|become)[^.;]{0,80}"
    r"|\b(?:for|before|pending|future) removal|in (?:a|the) future[^.;]{0,80}"
)
_RUNTIME = r"(?:c?python|pypy|node(?:\.?js)?|rustc?|go|typescript|msrv|ie|browsers?)"
_SUPPORT = re.compile(
    r"\b(?:(?:drop|remov|discontinu|end)(?:p?ed|p?ing|e?s|e)? (?:\w+ ){0,2}support\b"
    rf"|(?:drop(?:ped|s)?|removed?|requires?) (?:eol |at least )?{_RUNTIME} ?[v<>=]* ?\d"
    r"|support (?:for )?[^;]{0,70}?(?:removed|dropped|ended|discontinued)|no longer support"
    rf"|(?:minimum|minimal|min\.?|lowest) (?:\w+ ){{0,2}}(?:{_RUNTIME}|version)|msrv"
    rf"|{_RUNTIME} ?[\d.]+\+? (?:and|or) (?:above|later|newer|higher)|esm[- ]only|pure esm)"
)
_HARMLESS_OBJECT = (
    r"(?!(?:\w+ ){0,2}(?:unused|unneeded|unnecessary|redundant|obsolete ex|duplicat|dead|extra|stray|useless|leftover"
    r"|superfluous|trailing|internal|us(?:es?|age) of|dependenc|references?|mentions?|warning|typo|comment|test"
    r"|workaround|check|need|restriction|limitation|requirement|debug|badge|link|doc|example|\S+ (?:bounds?|depend)))"
)
_TROUBLE = (
    r"(?:\w+ly )?(?:crash|fail|hang|leak|panic|break|caus|raise|throw|error|los[et]|warn|need|require|trigger|produce"
    r"|result|report|get|block|deadlock|segfault|emit)|(?:incorrect|erroneous|mistaken|wrong|accidental)ly"
)
_STRONG = re.compile(
    rf"(?:^|[.:;)\]] |\band )(?:remov(?:e[ds]?|ing)|drop(?:ped|s)?|delete[ds]?) {_HARMLESS_OBJECT}"
    r"|\b(?:(?:is|are|was|were|been|now|be|and|also) (?:\w+ly |now |also )?(?:removed|dropped|deleted|gone)\b(?! from the (?:doc|readme))"
    r"|` (?:\w+ )?removed|removal of|renam(?:e[ds]?|ing)\b|(?:been|is|are|was|were|`) (?:moved|replaced) (?:to|by|with|in)"
    rf"|no longer (?!{_TROUBLE})|not [^.;]{{0,80}}any ?more"
    r"|now (?:\w+ly |also |always )?(?:raise|throw|reject|require|return|default|error|fail|panic|expect|enforce|validate|ignore|only|an error|keyword|async)"
    r"|(?:raise|throw)[sd]? [^.;]{0,80}(?:instead of|rather than)|error instead of|returns? [^.;]{0,60}(?:instead of|rather than)"
    r"|defaults? (?:\S+ ){0,6}?(?:changed|is now|now)|(?:chang|switch|updat|increas|reduc|lower|rais)\w+ (?:the )?default|by default,? (?:now|instead)"
    r"|(?:keyword|positional)[- ]only|(?:is|are) now (?:required|mandatory|private|read-only|immutable)|must now|stricter|strictly"
    r"|(?:chang\w+|different) (?:the |in )?(?:behaviou?r|signature|return|semantics|order)|behaviou?r (?:\w+ )?(?:change|differs)"
    r"|(?:add(?:ed|s)?|introduce[ds]?) (?:\S+ ){0,4}validation|disallow|forbid|(?:don.t|do not) (?:allow|accept))"
    r"|(?:^|[.:;)\]] )(?:reject|enforce|validate|require|raise|throw)[sd]? "
)  # fmt: skip
_GAIN = (
    r"(?:\w+ly )?(?:support|accept|allow|work|ha(?:s|ve)|include|provide|offer|expose|export|handle|show|display|run"
    r"|available|possible|be |can|faster|more|much|able|optional|documented|tested|compatible|public|implement|ship)"
    r"|also|correctly|properly"
)
_WEAK = re.compile(
    rf"(?<!can )(?<!may )(?<!for )\bnow\b(?! (?:{_GAIN})| (?:\w+ )?deprecated)"
    r"|(?:^|[.:;)\]] )(?:chang(?:e[ds]?|ing)|mov(?:e[ds]?)|replace[ds]?|switch(?:ed)?|disable[ds]?|stop(?:ped)?|restrict\w*) "
    r"(?!(?:\w+ ){0,2}(?:internal|test|doc|ci\b|build|link|readme))"
    r"|\b(?:(?:has|have|was|were|been) changed|changed (?:from|to)|instead of|in favou?r of|replaced (?:by|with)|moved to"
    r"|(?:does|do|is|are|will) not (?:fall|preserv|accept|set|inherit|includ|support)|will (?:ignore|raise|throw)|accepts only|only accepts)"
)
_ADDITIVE = re.compile(
    r"(?:add|allow|support|implement|introduc|new\b|improv|fix|optimi[sz]|speed|document|enable|expose|bump|upgrad|updat"
    r"|refactor|clarif|correct|avoid|prevent|reduc|simplif|better|ensure|handle|provide|restore|test|publish)"
)
_INTERNAL = re.compile(
    r"\b(?:internal(?:ly| implementation)|performance|faster|typos?|readme|docstrings?|test suite)\b"
)
_SECURITY = re.compile(
    r"\b(?:cve-\d|ghsa-|vulnerab|security (?:fix|issue|advis)|redos\b|xss\b|prototype pollution)"
)
_OPENINGS: list[tuple[EntryKind, re.Pattern[str]]] = [
    ("fix", re.compile(r"\b(?:fix(?:e[sd])?|bug|resolved?|corrected|regression)\b|^(?:avoid|prevent|correct|restore|ensure)")),
    ("feature", re.compile(r"^(?:add|allow|support|implement|introduc|new\b|improv|expose)|\b(?:can now|now (?:support|accept))")),
]  # fmt: skip


@functools.lru_cache(4096)
def group(title: str) -> Group | None:
    """What a heading, a tag or a label such as `fix:` says of the entries below it."""
    text = _CODE.sub("", title[:120].lower())
    found = next((group for group, pattern in _GROUP_PATTERNS if pattern.search(text)), None)
    return found if found in ("breaking", "deprecation") or len(text.split()) < 6 else None


@functools.lru_cache(4096)
def is_group_name(title: str) -> bool:
    """Whether it says nothing but the group, as "Bug fixes" does and "Removed the old parser" does not."""
    text = title[:120].lower()
    for _, pattern in _GROUP_PATTERNS:
        text = pattern.sub("", text)
    return group(title) is not None and not _GROUP_FILLER.sub("", re.sub(r":\w+:", "", text))


@functools.lru_cache(4096)
def context(headings: Sequence[str], guide: bool) -> Group | None:
    """The innermost heading that says something decides, but "Breaking changes" holds for all below it."""
    groups = [_heading_group(heading, guide) for heading in headings]
    if "breaking" in groups:
        innermost = next(found for found in reversed(groups) if found in ("breaking", "deprecation"))
        return innermost
    return next((found for found in reversed(groups) if found and found != "general"), None)


def _heading_group(heading: str, guide: bool) -> Group | None:
    found, text = group(heading), heading[:200].lower()
    if found == "breaking" and re.search(
        r"deprecations?\W+(?:and\W+)?(?:removal|breaking)|removals?\W+(?:and\W+)?deprec", text
    ):
        return "changed"  # the heading mixes two kinds, so each entry's wording decides
    if is_group_name(heading) or found == "deprecation":
        return found
    if _SUPPORT.search(text) or _STRONG.search(text) or (guide and _WEAK.search(text)):
        return "breaking"
    return None if found == "chore" and guide else found


def classify(text: str, above: Group | None, tags: str = "", named: bool = False) -> EntryKind:
    """`above` is what the headings say; `named`, whether the entry names some API."""
    text = text[:1200].lower()
    marker = _MARKER.match(text)
    own = group(f"{tags} {marker[1] or marker[2]}" if marker else tags) if marker or tags else None
    prose = _CODE.sub("`_`", text[marker.end() :].lstrip("*_ ") if marker and (own or marker[1]) else text)
    if own == "breaking" or (marker and marker[3]) or _FLAGGED.search(text):
        return "breaking"
    deprecates = "deprecat" in prose
    prose = _FUTURE.sub("", prose) if deprecates or above == "deprecation" else prose
    if above == "breaking":
        return "deprecation" if deprecates and _only_deprecates(prose) else "breaking"
    said = own if own and own != "general" else above
    if _SUPPORT.search(prose) and not (deprecates and _only_deprecates(prose)):
        return "breaking"
    if said == "chore" and not (deprecates and _STRONG.search(prose)):
        return "other"
    if _STRONG.search(prose) and not (deprecates and _only_deprecates(prose)):
        return "breaking"
    if said == "security" or _SECURITY.search(prose):
        return "security"
    if said == "deprecation" or (deprecates and not prose.startswith("fix")):
        return "deprecation"
    if said in ("fix", "feature"):
        return said
    additive = _ADDITIVE.match(prose) or _INTERNAL.search(prose)
    if not additive and (_WEAK.search(prose) or (said == "changed" and named and " now " not in prose)):
        return "breaking"
    return next((kind for kind, pattern in _OPENINGS if pattern.search(prose)), "other")


def _only_deprecates(prose: str) -> bool:
    announces = re.search(
        r"(?:^|[.:] )deprecat(?:e[ds]?|ing) |(?:is|are|been|now) (?:\w+ )?deprecated|deprecationwarning",
        prose,
    )
    return bool(announces) and not re.search(r"\b(?:remov(?:e|ed|al)|dropped|no longer|renamed)\b", prose)
