"""What the checklist needs to know of an entry: who calls it breaking, how it fails, and what it concerns.

Each answer errs on the side that keeps an entry in front of a person: not loud, and about `use`.
"""

import functools
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from depbump.records.research import Scope
from depbump.research.notes import kinds, wording
from depbump.research.notes.span import fold
from depbump.research.notes.wording import Phrases

_DECLARING = re.compile(
    r"(?<!non-)(?<!non )(?<!not )(?<!no )\bbreaking\b|(?:wards?|api)[- ]incompat|^\W*incompatib|^\W*bc\b"
    r"|compatibility (?:breaks?|not(?:e|ice)s?|changes)|\bmajor changes?|^\W*major\W*$|semver-major|\bexpired"
    r"|(?:behaviou?r(?:al)?|api) changes?\W*$|changes? (?:in|of) behaviou?r|💥|:boom:|⚠|:warning:"
    r"|\b(?:upgrad(?:e|ing)|migrat(?:ion|ing))(?: (?:guide|notes?|steps|instructions|required))?\W*$"
    r"|^\W*(?:\w+ ){0,3}(?:remov(?:e[ds]?|als?)|renamed?|drop(?:ped)?|deleted)\b"
)
_LATER = re.compile(
    r"\b(?:next|future|upcoming|planned|pending|scheduled|timeline|to be|will be)\b|\bfix(?:e[sd])?\b"
)
_MARKED = Phrases(
    ("breaking", r"(?<!non-)(?<!non )(?<!not )(?<!no )\bbreaking(?:[ -]changes?)?[*_]*(?:[:\])!]| - )"),
    ("breaking", r"^\W*(?:(?:minor|major|possibl[ey]|potential(?:ly)?|slightly|small|api|\w+:) )?breaking\b"),
    ("breaking", r"\b(?:is|be|as) (?:\w+ly )?(?:considered )?(?:an? (?:\w+ ){0,2})?(?<!non )breaking\b"),
    ("incompatib", r"^\W*(?:\w+ )?backwards?[- ]incompatib|[(\[]\W*(?:backwards?[- ])?incompatible\W*[)\]]"),
    ("incompatib", r"\b(?:is|be) (?:an? )?(?:\w+ly )?backwards?[- ]incompatible"),
    ("compatible", r"\bis not backwards?[- ]compatible"),
    (
        "breaking",
        r"\b(?:brings|introduces|contains|includes|entails|has) an? (?:\w+ )?(?<!non )breaking change",
    ),
    ("!", r"^\w+\([^()]*\)! "),
    ("major", r"semver-major|[(\[]major[:)\]]"),
    ("⚠", r"⚠(?!\W*fix)"),
    *((mark, "") for mark in (":warning:", "💥", ":boom:")),
)

_API = r"(?:method|function|class(?:es)?|module|export|api|alias(?:es)?|argument|parameter|flag|command)s?"
_GONE = r"(?:remov|renam|delet|dropp?|mov)(?:ed?|es|ing|al of)?"
_REMOVES = re.compile(
    rf"\b{_GONE}:? (?:(?:the|all|old|long|previously|deprecated|legacy|unused|undocumented|private|internal"
    rf"|obsolete|experimental|public|following|{_API})[ :-]+){{0,5}}`_`"
    rf"|\b{_GONE} (?:[\w-]+ ){{0,3}}(?:{_API}|deprecated code)\b"
    rf"|(?:`_`|\b{_API}) (?:[\w-]+ ){{0,2}}?(?:(?:is|are|was|were|ha(?:s|ve) been) (?:\w+ )?)?"
    r"(?:removed|renamed|moved|deleted|dropped)\b|^`_` (?:→|->|=>) `_`"
)
_RAISES = re.compile(
    r"\bno longer (?:be )?(?:accept|allow|permit|export|exist|available|importable)|not (?:allowed|permitted)"
    r"|\b(?:now|will) (?:\w+ly |also |always |now )?(?:raise|throw|fail|error|panic|reject|refuse|require)"
    r"|\b(?:is|are|now) (?:now )?(?:required|mandatory|rejected|refused|forbidden|disallowed"
    r"|(?:an )?errors?)\b"
    r"|(?:^|: )(?:raise|throw|reject|refuse|forbid|disallow|require)[sd]? |\b(?:cause"
    r"|result in)s? an? \w* ?error"
    r"|(?:keyword|positional|esm)[- ]only|pure esm"
)
_SILENT = re.compile(
    r"\bsilent|\bignor|no effect|no-op|\bnow (?:\w+ly |also |always )?(?:returns?|uses?|treats?|sorts?"
    r"|gives?)\b"
    r"|\bnow (?:\w+ )?(?:raise|throw)s? an? [^.;]{0,20}warning|\bno longer (?:return|set|use|call)"
    r"|\bability to"
)
_LOOKED_UP = re.compile(
    r"\b(?:settings?|options?|config(?:uration)?s?|environment variables?|env vars?|hooks?|events?|props?"
    r"|headers?|fields?|keys?|plugins?|rules?)\b"
)
"""What a program looks up by name. If it no longer looks for one, nothing fails."""
_REMOVAL_HEADING = re.compile(r"\b(?:remov|delet|renam|drop)(?!.*\band\b)")
_LISTED = re.compile(r"\W*(?:(?:the|deprecated|old|legacy) ){0,3}`_`")

_DEFAULT = Phrases(
    (
        "default",
        r"\bdefault(?:s|ed)?\b(?! export| import"
        r"| branch)(?: \S*[^\s:.;]){0,12}? (?<!n't )(?<!not )(?<!as )(?:changed|switched|now)\b"
        r"|\bdefault [^.;]{0,80}has changed",
    ),
    ("default", r"\bdefaults? (?:\S+ ){0,6}?(?:is|was|been|are|were) (?:in|de)creased|\bnew defaults?\b"),
    (
        "default",
        r"\b(?<!can )(?:now|no longer)\b(?! (?:\w+ )?(?:accept|support|take|allow|respect))[^.;]{0,70}"
        r"\b(?:by default|defaults? (?:to|`_`)|(?:the|an?) default(?:\W*$| (?:value|is|of|for|max|min)"
        r"|[.,;(]))",
    ),
    (
        "default",
        r"(?:^|[.:;,)\]] |\band |\bwe |ve )(?:chang|switch|updat|increas|decreas|reduc|lower|rais|bump"
        r"|flip|swap"
        r"|set(?!s)|revert|restor|remov(?=\w+ (?:the )?default value))\w* (?:the )?"
        r"(?:\S+ ){0,2}defaults?\b(?! export| import| branch)",
    ),
    (
        "by default",
        r"(?:^|[.:;,)\]] )(?:enabl|disabl|turn|us|mak|set|switch|don.t|do not|stop)\w* [^.;]{0,70}by default",
    ),
    (
        "by default",
        r"\b(?:was|were|been) (?:enabled|disabled|removed|turned o\w+) by default"
        r"|by default,? [^.;]{0,50}\bnow\b",
    ),
    (
        "default",
        r"(?:^|[:)\]] )(?:make [^.;]{1,60} the default|default (?:`_` )?to )|\bbec[ao]mes? the default",
    ),
    ("default", r"\bdefaults? to [^.;]{1,40}(?:instead of|rather than)|\bdefault (?:\S+ ){0,4}from \S+ to "),
    ("default", r"^(?:by )?default,? (?:log|print|show|emit|warn|use|enable|disable)s?\b"),
    ("opt-", r"\bnow opt-(?:in|out)"),
)
_PLANS = re.compile(
    r"\b(?:plan(?:s|ning|ned)? to|will (?:also )?(?:be )?(?:enable|disable|turn)\w*|in (?:a|the) (?:future"
    r"|next|later))\b[^.;]*"
)

_RUNTIMES = frozenset(
    "python cpython pypy py node nodejs node.js deno bun rust rustc msrv go golang typescript ts".split()
)
_PLATFORMS = frozenset(
    "windows macos osx mac linux manylinux musllinux musl glibc alpine ubuntu debian centos rhel freebsd"
    " solaris"
    " aix android ios x86 x86_64 i686 arm arm64 aarch64 ppc64le s390x 32-bit win32 openssl libressl boringssl"
    " ie internet explorer edge safari chrome firefox opera browser browsers postgresql postgres postgis"
    " mysql"
    " mariadb sqlite spatialite oracle mssql gdal geos proj".split()
)
_SUPPORT_VERBS = re.compile(
    r"support|drop|remov|discontinu|requir|minim|msrv|baseline|\bend|no longer|at least|or (?:later|newer)"
)
_NARROWS = re.compile(r"minim|requir|(?:drop|remov|no longer).*support|support.*(?:drop|remov)")
_SUPPORT_WORDS = frozenset(
    "a all also an and are as at been for from has have in is it its no not now of on only or our the this to"
    " we will with above after before below later newer older higher greater lower less least than earlier"
    " prior"
    " up support supports supported supporting drop drops dropped dropping remove removes removed discontinue"
    " discontinued end ended require requires required requirement requirements need needs minimum minimal"
    " min"
    " bump bumped bumps raise raised update updated increase increased set change changed longer anymore"
    " major"
    " version versions release releases official officially eol end-of-life old legacy lts engine engines"
    " runtime runtimes add added adds new x v wheel wheels build builds binary binaries pre-built prebuilt"
    " baseline compatibility targeting package library be must make upgrade upgraded test testing run runs"
    " running"
    " updates pr closes".split()
)
_ASIDES = re.compile(
    r"\([^()]*\)|\[[^\[\]]*\]|https?://\S+|\b(?:by|thanks,?) @.*| --? by .*|#\d+"
    r"|,? (?:which|following|since|because|due to|as (?:it|they|these)|now that|to allow|in order to)\b.*"
)
_WORKSHOP = re.compile(
    r"`?setup\.(?:py|cfg)|\bbuild (?:backend|system)|\b(?:our|own) (?:test suite|ci)\b|\bdev[- ]?dependenc"
    r"|\bsource distribution|\bsdist\b|\breadme\b"
)
_WORKSHOP_LABELS = frozenset("doc docs documentation test tests ci".split())
_REASSURES = re.compile(
    r"\W*(?:there (?:are|is|should be) |we (?:expect|know of) |this (?:release|version) (?:has|contains) )?"
    r"(?:no|none|n/a)\b(?: known)?(?: (?:backwards?[- ])?(?:breaking changes?|(?:in)?compatib\w+(?: \w+)?))?"
    r"(?: (?:are|is|should|to|be|known|expected|arise|in|this|release|version))*\W*"
    r"|(?:.{0,30}: )?restore[ds]? [^.;]{0,60}(?:compatibility|support)\b[^.;]{0,40}\W*"
)
_POINTS = re.compile(
    r"guide|change ?log|notes|blog|announcement|post\b|docs|documentation|wiki|https?:|\bhere"
)
_POINTER_WORDS = frozenset(
    "a about all an and announcement are at available be before blog breaking can change changelog changes"
    " check"
    " complete consult contains details docs documentation follow for found from full guide has here how in"
    " includes info information instructions is it its link list listed log major many migrate migrating"
    " migration"
    " more new notes of on our out page please post read refer release see several some that the there"
    " this to"
    " up update upgrade upgrading version view visit what wiki with you your".split()
)


class Traits(NamedTuple):
    """The fields of an `Entry` that follow from its wording."""

    loud: bool
    changes_default: bool
    scope: Scope
    dependency: str | None = None
    """The package whose supported versions it is about."""


@functools.lru_cache(4096)
def declares(title: str) -> bool:
    """Return whether a heading or a label says that what stands below it is breaking."""
    text = kinds.prose(title[:200].lower())
    if not _DECLARING.search(text):
        return False
    return not _LATER.search(text) or bool(re.search(r"\bbreaking (?:bug ?)?fix|breaking changes? and", text))


def is_marked(text: str, tags: str = "") -> bool:
    """Return whether an entry carries its makers' own mark, such as `feat!:` or "BREAKING:"."""
    label, bang, rest = kinds.marker(text)
    labels = [one for one in re.split(r"[\[\],]", f"{tags},{label}") if kinds.is_group_name(one)]
    return bang or any(map(declares, labels)) or _MARKED(f"{label}: {rest}".lstrip(": "))


def tells_a_change(text: str) -> bool:
    """Return whether the words report a change, unlike an introduction, an explanation or a credit."""
    prose = kinds.prose(text[:1200].lower())
    return wording.BREAKS(prose) or wording.SUPPORT(prose) or wording.CHANGES(prose)


def only_reassures(text: str) -> bool:
    """Return whether an entry says nothing but that nothing breaks, or that something works again."""
    return len(text) < 160 and bool(_REASSURES.fullmatch(text.lower()))


def only_points(text: str, project: Collection[str]) -> bool:
    """Return whether an entry says nothing but where to read of the changes, as "See the guide" does."""
    lower = text[:400].lower()
    if len(text) > 400 or not _POINTS.search(lower):
        return False
    words = _words(re.sub(r"https?://\S+|\S+\.(?:md|rst)\b", "", lower)) - _POINTER_WORDS
    return all(fold(word) in project for word in words)


def mentions_default(text: str) -> bool:
    """Return whether an entry could be about a default. Few are, and only those need `of`."""
    return "efault" in text or "opt-" in text


def of(text: str, names: Sequence[str], titles: Sequence[str], project: Collection[str]) -> Traits:
    """Return the traits of an entry with these `names`, under these headings, in the notes of `project`."""
    label, _, rest = kinds.marker(text)
    if label and not kinds.group(label):
        rest = f"{label}: {rest}"  # a topic, or the start of a sentence
    prose = kinds.prose(_with_names_as_code(rest, names))
    default = _changes_default(prose)
    is_removed = any(_REMOVAL_HEADING.search(one.lower()) for one in (label, *titles[-1:]))
    scope, subject = _scope(rest, label, is_removed, project)
    is_flag = any(name.startswith("--") for name in names[:1])
    only_warns = re.search(r"raises? (?:an? )?`\w*warning`", rest)
    return Traits(
        not (default or only_warns) and _is_loud(prose, is_removed, is_flag), default, scope, subject
    )


def _is_loud(prose: str, is_removed: bool, is_flag: bool) -> bool:
    opening = prose.partition(". ")[0]
    is_listed = is_removed and _LISTED.match(opening) and not re.search(r"\bnow\b|\bchanged\b", opening)
    if is_listed or _REMOVES.search(opening):
        return is_flag or not (_LOOKED_UP.search(opening) or _SILENT.search(prose))
    return bool(_RAISES.search(opening)) and not _SILENT.search(opening)


def _with_names_as_code(text: str, names: Sequence[str]) -> str:
    """Put in backticks the names that the notes write as plain words."""
    parts = text.split("`")
    for name in names[:8]:
        if any(name.lower() in part for part in parts[::2]):
            word = re.compile(rf"(?<![\w.\0]){re.escape(name.lower())}(?:\(\))?(?![\w\0])")
            parts[::2] = [word.sub("\0", part) for part in parts[::2]]
    return "`".join(parts).replace("\0", "`_`")


def _changes_default(prose: str) -> bool:
    if not mentions_default(prose):
        return False
    present = _PLANS.sub("", wording.FUTURE.sub("", prose))
    opening = present.partition(". ")[0]
    if wording.GAIN(opening):  # the default of a new option changes nothing, but "now on by default" does
        return bool(
            re.search(r"\b(?:now|no longer)\b[^.;]{0,40}\bdefault|\bdefault[^.;]{0,40}\bnow\b", present)
        )
    return _DEFAULT(present)


def _scope(text: str, label: str, is_removed: bool, project: Collection[str]) -> tuple[Scope, str | None]:
    """Return what an entry concerns and, if that is another package's versions, its name."""
    opening, *later = re.split(r"(?<=[.!;])\s+|(?<=\d): |\n\n", text.partition("```")[0])
    claim = _ASIDES.sub("", opening)
    words = {word for word in _words(claim) if fold(word) not in project}
    others = words - _SUPPORT_WORDS - _RUNTIMES - _PLATFORMS
    if is_removed or _SUPPORT_VERBS.search(claim):
        about = words - _SUPPORT_WORDS
        if any(wording.BREAKS(kinds.prose(one)) for one in later if not _words(one) & about):
            return "use", None
        if not others and (about or re.search(r"support for v?\d", claim)):
            return "platform" if about & _PLATFORMS else "runtime", None
        if len(about) == 1 and re.search(r"\d", claim) and _NARROWS.search(claim):
            return "dependency", others.pop()
    is_own = label.partition("(")[0] in _WORKSHOP_LABELS or _WORKSHOP.search(opening)
    names_api = "`" in re.sub(r"`[\w./-]+\.(?:py|cfg|toml|md|rst|txt|in)`", "", opening)
    return "project" if is_own and not names_api else "use", None


def _words(text: str) -> set[str]:
    """Return the words of a text, without versions and commit hashes: `python3.8` is `python`."""
    words = (word.strip(".-") for word in re.findall(r"[\w.-]+", text))
    named = (word if word in _PLATFORMS else re.sub(r"[-v]?\d.*", "", word) for word in words)
    return {word for word in named if len(word) > 1 and not re.fullmatch("[a-f]{1,2}", word)}
