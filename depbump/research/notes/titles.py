"""What a heading or a file's name says: which release it is for, and whether it is a guide."""

import re
from typing import NamedTuple

from depbump.research.notes.inline import plain
from depbump.research.notes.span import STAGE, VERSION, Span, fold

NOTES = (
    r"change[-_ ]?logs?|changes|(?:(?:release|version|change)[-_ ]?)?history|news|rel(?:ease)?[-_ ]?notes?"
    r"|releases?|what.?s[-_ ]?new|updates"
)
GUIDE = r"migrat(?:e|ion|ing)(?![a-z])|upgrad(?:e|ing)|porting|breaking[-_ ]changes"

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"(?<![\w.])(?:\d{{4}}[-/]\d\d?[-/]\d\d?|\d\d?[-/]\d\d?[-/]\d{{2,4}}"
    rf"|(?:{_DAY}[ -](?:of )?)?{_MONTH},?[ -](?:{_DAY},? )?\d{{4}})(?![\w])"
)
_DOTTED_DATE = re.compile(r"(?<![\w.])(?:(?:19|20)\d\d\.\d\d\.\d\d|\d\d?\.\d\d?\.(?:19|20)\d\d)(?![\w.])")
_VERSIONS = re.compile(rf"(?<![\d.])({VERSION})(?!\.?[\dx]|\.\*)((?:(?: ?[/,&] ?| and )v?{VERSION}){{0,8}})")
_MAJOR = re.compile(r"\W*(?:v|version |(?=\d+$))(\d{1,3})(?=[ *_\]]*(?:$|[(:]))")
_FILLER = frozenset(
    "v ver version versions release released releases notes note changes changelog change log in for of the "
    "on what s whats new is news stable announcing introducing tag rel overview patch minor major hotfix "
    "bugfix security to history current latest".split()
)
_GUIDE_FILLER = _FILLER | frozenset(
    "migrate migration migrating upgrade upgrading porting moving updating breaking guide guides from "
    "x how your code and or".split()
)
_UNRELEASED = re.compile(
    r"unreleased|not (?:yet )?released|\btb[adc]\b|upcoming|(?:in|under)[- ](?:development|progress)"
    r"|^\W*(?:dev|development|next|main|master|head|trunk|pending)(?: version| release| branch)?\W*$"
    r"|\d[-. (]+dev|xx-xx|\?\?"
)
_LOOSE = re.compile(rf"(?<![a-z\d.])v?(\d{{1,4}}(?:[._]\d{{1,4}}){{0,3}}{STAGE}?)(?:\.x){{0,2}}(?![a-z\d])")
_ARROW = re.compile(r"\d(?:\.x)?[-_ ]*(?:to|->|=>|→)[-_ ]*\D{0,30}\d")


class Title(NamedTuple):
    """The parts of a heading that names a release."""

    versions: list[str]
    """Several, where one heading serves packages that are numbered apart."""
    label: str
    """The folded words before the version that may name a package."""
    rest: str
    """What follows the version, without dates."""


def is_unreleased(title: str) -> bool:
    """Return whether a heading stands over changes that have not shipped."""
    return bool(_UNRELEASED.search(title[:200].lower()))


def release_title(title: str) -> Title | None:
    """Parse a heading that names a release, or return None for any other."""
    text = title[:400].lower()
    text = re.sub(r"\]\([^)]*\)", "]", text) if "](" in text else text
    text = plain(text) if "<" in text or "\\" in text or ":`" in text else text
    text = _DATE.sub(" ", text)
    match = _VERSIONS.search(_DOTTED_DATE.sub(" ", text)) or _VERSIONS.search(text)
    if not match:
        major = _MAJOR.match(text)
        return Title([major[1]], "", text[major.end() :]) if major else None
    before = re.sub(r":\w+:|(?<![a-z])v$", " ", match.string[: match.start()])
    words = [word for word in re.findall(r"[a-z0-9][\w./-]*", before) if word.strip("-.") not in _FILLER]
    more = re.findall(VERSION, match[2]) if match[2] else []
    return Title([match[1], *more], fold("".join(words)), match.string[match.end() :])


def guide_version(title: str, span: Span) -> str | None:
    """Return the release that "Upgrading from 3.x", "v3 to v4" or `migrate-to-4.0` leads to."""
    text = _DATE.sub(" ", plain(title[:200]).lower())
    versions = list(_LOOSE.finditer(text.replace("_", " ") if not re.search(r"\d_\d", text) else text))
    if not versions or not _is_guide_wording(_LOOSE.sub(" ", versions[0].string), span):
        return None
    text, last = versions[0].string, versions[-1]
    marked = re.search(rf"{GUIDE}|moving|updating|version|what.?s new", text) or _ARROW.search(text)
    if not marked and not re.search(r"[v.]", last[0]):
        return None
    leaving = [match for match in versions if re.search(r"\bfrom\b(?:(?!\bto\b)\D)*$", text[: match.start()])]
    arriving = [match for match in versions if match not in leaving]
    if arriving:
        return arriving[-1][1].replace("_", ".")
    major, minor = (*map(int, re.findall(r"\d+", last[1])), 0)[:2]
    return f"{major + 1}.0.0" if major and not minor else f"{major}.{minor + 1}.0"


def is_guide_name(stem: str, span: Span) -> bool:
    """Return whether a name is a guide's, unlike `writing-migrations` or `migrating-from-another-tool`."""
    words = re.sub(r"[-_.]|(?<![a-z])v?\d+", " ", stem.lower())
    general = "version" in words and not re.search(r"\d", stem)  # such as "upgrade-version"
    return bool(re.search(GUIDE, stem.lower())) and not general and _is_guide_wording(words, span)


def name_version(stem: str) -> str | None:
    """Return the version in a name such as `5.0`, `v2.2.0`, `1.26.0-notes` or `version_0_5`."""
    match = re.search(
        rf"(?<![\d.])\d{{1,4}}(?:[._]\d{{1,4}}){{1,3}}{STAGE}?(?!\d)", _DATE.sub(" ", stem.lower())
    )
    return match[0].replace("_", ".") if match else None


def _is_guide_wording(text: str, span: Span) -> bool:
    rest = "".join(word for word in re.findall(r"[a-z]+", text) if word not in _GUIDE_FILLER)
    return not rest or any(rest in (name, name * 2) or name.startswith(rest) for name in span.names)
