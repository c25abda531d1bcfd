"""Chooses and grades the fix for a break, in the same way for every language.

A language proposes `Replacement`s, from the archives or from a message that `advice` has read. It also
supplies a function that tries one at the broken line. `best_fix` takes the first that holds.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from difflib import SequenceMatcher
from typing import Literal, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from depbump.records.analysis import Observation
from depbump.records.findings import Edit
from depbump.records.wording import folded

from .observations import Change

Ground = Literal[
    "alias", "forwarder", "same-body", "moved", "old-default", "signature", "compiler", "message",
    "note", "likeness",
]  # fmt: skip
"""What speaks for a replacement. A `message` is an error or a deprecation in the package's own code."""
ChangeT = TypeVar("ChangeT", bound=Change | Observation)

LEAST_LIKENESS = 0.7
"""The share of their letters that two spellings of one name have in common."""
_SUGGESTIVE = "note", "likeness"
_NAME = r"-?[A-Za-z_$@](?>(?:[\w$./@-]|::)*)"
_ADVICE = re.compile(
    r"\b(?i:use|using|renamed (?:to|as)|favou?r of|replaced (?:by|with)|moved to|superseded by"
    r"|alias (?:for|of))"
    rf"\s+(?:the )?(?:new |built-?in )?(?::\w+:)*(?P<quote>[`'\"\[]*)~?\.?(?P<name>{_NAME})(?P<call>\(\))?"
    r"(?P<rest>[`'\"\]]*[^.\n]{0,80})"
)
_PLAIN_ENDING = re.compile(
    r"[`'\"\]]*( (function|method|class|module|property|attribute|argument|parameter|option))?( directly)?"
    r"( instead\b.*| in the future| and will be removed.*| in (version )?v?\d.*)?[\s!)]*"
)
_GUARDS_SAFETY = re.compile(r"(?i)verif|valid|check|secure|safe|strict|escape|sanitiz|ssl|tls")
_SETS_STRENGTH = re.compile(r"(?i)salt|^rounds$|key_?(size|length|bits)|digest|cipher|(time|memory)_?cost")
_NEGATES = re.compile(
    r"(?:^|[_-])(?i:no|not|non|disable[ds]?|hide|hidden|skip|exclude[ds]?|without|ignore|insecure)(?![a-z])"
)
_DROPS_SAFETY = re.compile(r"(?i)unsafe|insecure|danger|trust|shell|pickle|eval|no_?(verif|check)|skip")


class Replacement(Struct, frozen=True):
    """Something to write in place of what no longer works."""

    kind: Literal["name", "keyword", "call"]
    """`name` covers modules, members and paths. `call` changes a call in any other way."""
    old: str
    new: str
    ground: Ground
    exact: bool = True
    """False if the evidence itself leaves room, as in "use `a` or `b`"."""


class _Sameness(Struct, kw_only=True):
    is_same: bool = True
    """False if the code or a constant behind a replacement is not what the line reached before."""


class Trial(_Sameness):
    """What came of trying a replacement that exists in the target."""

    sentence: str
    """The advice for the reader, such as "Use `pkg.new`."."""
    edits: list[Edit] = []
    """Empty if the line has a form that cannot be edited."""
    fits: bool | None = True
    """Whether the repo's calls are valid with it. None if that, or its existence, cannot be checked."""


class Fix(Struct):
    sentence: str
    edits: list[Edit]
    is_proven: bool
    replacement: Replacement

    def added_to(self, change: ChangeT) -> ChangeT:
        """Return the change with this fix. Where the change itself is in doubt, so is the edit."""
        if self.is_proven and (change.certainty != "likely" or self.replacement.ground == "signature"):
            return replace(change, fix=self.sentence, edits=self.edits)
        return replace(change, fix=self.sentence, likely_edits=self.edits)


def best_fix(candidates: Iterable[Replacement], attempt: Callable[[Replacement], Trial | None]) -> Fix | None:
    """Return the first proven fix, or else the first with edits, or else the first that is only advice.

    `attempt` returns None for a replacement that the target does not have. `candidates` is read no
    further than needed, so the costly ones should come last.
    """
    found = []
    for each in candidates:
        if each.new != each.old and (trial := attempt(each)):
            is_checked = trial.fits or (trial.fits is None and each.ground != "message")
            is_proven = bool(is_checked) and each.exact and trial.is_same and each.ground not in _SUGGESTIVE
            found.append(Fix(trial.sentence, [] if trial.fits is False else trial.edits, is_proven, each))
            if is_proven:
                return found[-1]
    return max(found, key=lambda fix: bool(fix.edits), default=None)


def advice(message: str, old: str, kind: Literal["name", "keyword"] = "name") -> Iterator[Replacement]:
    """Yield the names that an error or a deprecation message recommends, as it spells them."""
    matches = list(_ADVICE.finditer(" ".join(message[:2000].split())))
    found = {}
    for match in matches:
        name, rest = match["name"].rstrip("./-"), "" if match["name"].endswith(".") else match["rest"]
        if match["rest"].startswith("…"):
            continue  # the rest of the name is filled in as the program runs
        looks_like_code = match["quote"] or match["call"] or re.search(r"[._:]|[a-z][A-Z]", name)
        if (looks_like_code or rest.startswith(" instead")) and name != old:
            found[name] = bool(_PLAIN_ENDING.fullmatch(rest))
    is_single = len({re.split(r"\W", name)[-1] for name in found}) == 1
    for name, is_plain in found.items():
        yield Replacement(kind, old, name, "message", exact=is_plain and is_single)


def advice_on(code: str, message: str, old: str) -> Iterator[Replacement]:
    """Yield the advice on a function that has this body, and is more than a forwarder.

    If the body calls the advised function, it also adds something that a new name alone would lose.
    """
    for each in advice(message, old):
        is_called = re.search(rf"\b{re.escape(re.split(r'[.:]', each.new)[-1])}\(", code)
        yield replace(each, exact=each.exact and not is_called)


def is_spelled_alike(old: str, new: str) -> bool:
    """Return whether two names may be spellings of one."""
    shorter, longer = sorted((folded(old), folded(new)), key=len)
    is_inside = shorter in longer and 2 * len(shorter) >= len(longer)
    return is_inside or SequenceMatcher(None, folded(old), folded(new)).ratio() >= LEAST_LIKENESS


def advice_in_notes(
    notes: Mapping[str, str], old: str, kind: Literal["name", "keyword"] = "name"
) -> Iterator[Replacement]:
    """Yield what `AnalysisRequest.replacements` offers for a qualified name, which notes often shorten."""
    for written, new in notes.items():
        if f".{old}".endswith("." + written.removesuffix("()").replace("::", ".").lstrip(".")):
            yield Replacement(kind, old, new.removesuffix("()"), "note")


def is_opposite(old: str, new: str) -> bool:
    """Return whether only one of two names for a switch is a negation, as `skip_verify` is of `verify`."""
    return bool(_NEGATES.search(old)) != bool(_NEGATES.search(new))


def is_unsafe(parameter: str, value: str) -> bool:
    """Return whether passing this value, as it is spelled, gives up a protection. No edit may do that."""
    if _DROPS_SAFETY.search(parameter):
        return value.lower() not in ("false", "none", "null", "nil", "0")
    if _SETS_STRENGTH.search(parameter):
        return True  # such a default changes when the old one has become too weak
    if value.lower() in ("false", "0"):
        return bool(_GUARDS_SAFETY.search(parameter))
    return bool(re.search(r"(?i)unsafe|insecure|\b(md5|sha1|pbkdf2)\b", value))
