"""npm's versions, and its ranges as spans of releases."""

import functools
import re

from ..common.semver import SemVer

Numbers = tuple[int, ...]
Span = tuple[Numbers, Numbers]
"""From the first release, up to but without the second."""

ZERO, ENDLESS = (0, 0, 0), (10**31, 0, 0)
LONGEST_RANGE = 1000
_COMPARATOR = re.compile(
    r"(?P<sign>[<>]=?|~>?|\^|)=?v?(?P<numbers>(?:\d{1,30}|[xX*])(?:\.(?:\d{1,30}|[xX*])){0,2})(?:[-+][\w.+-]+)?",
    re.ASCII,
)


@functools.cache
def spans(range: str) -> list[Span] | None:
    """Return one span for each alternative, with pre-release labels dropped; None if this is not a range."""
    if len(range) > LONGEST_RANGE:
        return None
    found = []
    for alternative in range.split("||"):
        hyphenless = re.sub(r"^(\S+) - (\S+)$", r">=\1 <=\2", " ".join(alternative.split()))
        low, high = _span("", ())
        for word in re.sub(r"(?<=[<>=~^]) ", "", hyphenless).split():
            if not (match := _COMPARATOR.fullmatch(word)):
                return None
            stated = re.split("[xX*]", match["numbers"])[0].split(".")
            start, end = _span(match["sign"], tuple(int(number) for number in stated if number))
            low, high = max(low, start), min(high, end)
        found.append((low, high))
    return found


def _span(sign: str, stated: Numbers) -> Span:
    low, past = (*stated, *ZERO)[:3], _after(stated)
    if sign == "^":
        fixed = next((place for place, number in enumerate(stated, 1) if number), 3)
        return low, _after(stated[:fixed])
    if sign.startswith("~"):
        return low, _after(stated[:2])
    others = {">": (past, ENDLESS), ">=": (low, ENDLESS), "<": (ZERO, low), "<=": (ZERO, past)}
    return others.get(sign, (low, past))


def _after(stated: Numbers) -> Numbers:
    """Return the first release that does not start with these numbers."""
    return (*stated[:-1], stated[-1] + 1, *ZERO)[:3] if stated else ENDLESS


def _oldest(span: Span) -> Span:
    """Return the oldest runtimes of a span: whoever says 18 means an up-to-date 18, not 18.0.0."""
    low, high = span
    stated = low if low[2] else low[:2] if low[1] else low[:1] if low[0] else ()
    return low, min(high, _after(stated))


class NpmVersions(SemVer):
    def admits(self, range: str, version: str) -> bool:
        """Return whether a range admits a version. Spans settle most cases without the slow library."""
        parsed, allowed = self.parse(version), spans(range)
        if not parsed or parsed.pre or allowed is None or re.search(r"\w-", range):
            return super().admits(range, version)
        return any(low <= parsed.release < high for low, high in allowed)

    def supports(self, declared: str, required: str) -> bool:
        have, need = spans(declared), spans(required)
        if not have or not need:
            return True
        oldest = [_oldest(span) for span in have if span[0] < span[1]]
        return all(any(max(low, start) < min(high, end) for start, end in need) for low, high in oldest)


VERSIONS = NpmVersions()
