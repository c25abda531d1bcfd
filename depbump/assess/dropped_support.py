"""Notes that drop support for the version of another package that the project has.

A plug-in's metadata often names no range of its framework, so only its notes tell.
"""

import re
from collections.abc import Callable, Iterator

from depbump.records.findings import Finding, Site
from depbump.records.research import Research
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


def findings(research: Research, installed: Callable[[str], str | None], site: Site) -> list[Finding]:
    """`installed` gives the version that another package will have."""
    return [
        Finding(
            effect="review",
            kind="noted-change",
            subject=f"support for {name}",
            summary=f"{release.version} drops support for {name} {installed(name)}, which the project has",
            source=entry.source,
            sites=[site],
            quote=entry.text,
            fix=f"Upgrade {name} first.",
        )
        for release in research.releases
        for entry in release.entries
        if entry.kind == "breaking"
        for name in _dropped(entry.text, installed)
    ]


def _dropped(text: str, installed: Callable[[str], str | None]) -> Iterator[str]:
    for clause in filter(_DROPS.search, _CLAUSE.split(text[:1000].lower())):
        for name, before, listed, older in _VERSIONS.findall(clause):
            and_below, inclusive = bool(before or older), bool(older or before in ("", "<="))
            if (version := installed(name)) and _is_among(version, listed, and_below, inclusive):
                yield name


def _is_among(version: str, listed: str, and_below: bool, inclusive: bool) -> bool:
    ours = (*number(version).release, 0, 0, 0)
    for text in re.findall(r"\d+(?:\.\d+)*", listed):
        named = tuple(map(int, text.split(".")))
        if (inclusive and ours[: len(named)] == named) or (and_below and ours[: len(named)] < named):
            return True
    return False
