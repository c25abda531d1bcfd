"""Reads which versions of other products a note stops supporting.

A plug-in's metadata often names no range of its framework, so only its notes tell.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from depbump.research.notes.span import number

_CLAUSE = re.compile(r"[.;]\s|\n|\b(?=(?:add|confirm|officially|now support|drop|remov))")
_DROPS = re.compile(
    r"^drop|^remov\w+ (?:\w+ )?support|no longer support|support \w* ?\w* ?(?:dropped|removed)"
)
_BELOW = r"<=?|before|below|older than|prior to|earlier than|less than"
_VERSIONS = re.compile(
    rf"(?<![\w@/-])([@a-z][\w/-]{{1,60}}?)`? ?(?:versions? )?({_BELOW})? ?v?"
    r"((?:\d{1,4}(?:\.\d{1,4}){0,2}(?:\.x)?(?:,? (?:and |or |& )?|/)?){1,8})(older|earlier|below|lower)?"
)


class Support(NamedTuple):
    """Some versions of a package, a database or the like."""

    name: str
    versions: list[tuple[int, ...]]
    and_below: bool
    inclusive: bool

    def covers(self, version: str) -> bool:
        ours = (*number(version).release, 0, 0, 0)
        return any(
            (self.inclusive and ours[: len(named)] == named)
            or (self.and_below and ours[: len(named)] < named)
            for named in self.versions
        )


def dropped(text: str) -> Iterator[Support]:
    """Yield each product whose versions the text says are no longer supported."""
    for clause in filter(_DROPS.search, _CLAUSE.split(text[:1000].lower())):
        for name, before, listed, older in _VERSIONS.findall(clause):
            versions = [tuple(map(int, one.split("."))) for one in re.findall(r"\d+(?:\.\d+)*", listed)]
            yield Support(name, versions, bool(before or older), bool(older or before in ("", "<=")))
