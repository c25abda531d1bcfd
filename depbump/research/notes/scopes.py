"""Whose an entry is, where one changelog serves several packages."""

import re

from depbump.records.research import Entry
from depbump.research.notes.span import Span, fold

_SCOPE = re.compile(r"[^\w@]{0,3}(?:\w+\(([^()]{1,100})\)!?:|(@[\w.-]+/[\w.-]+)[`*\]]*(?::| -))")
_PACKAGE = re.compile(r"@[\w.-]+/[\w.-]+")
_SHARED = {"", "all", "deps"}


def are_packages(text: str, span: Span) -> bool:
    """Whether the scopes in `feat(scope):` are packages: the file then often gives this one as a scope."""
    short = span.name.rpartition("/")[2]
    return text.count(f"({short})") + text.count(f"({short},") > 1


def own_entries(entries: list[Entry], span: Span, scoped: bool) -> list[Entry]:
    """Only a package with a path or a scope in its name is taken to have siblings."""
    if "/" not in span.name:
        return entries

    def is_own(entry: Entry) -> bool:
        above = entry.heading.split(" > ")
        owners = [name for part in [*above, entry.text] for name in _packages(part)]
        for match in filter(None, map(_SCOPE.match, [*above, entry.text])):
            owners += [match[2]] if match[2] else match[1].split(",") if scoped else []
        return not owners or any(fold(owner) in span.names | _SHARED for owner in owners)

    return list(filter(is_own, entries))


def _packages(heading: str) -> list[str]:
    """If it is nothing but packages' names."""
    return [] if re.search(r"[A-Za-z]", _PACKAGE.sub("", heading)) else _PACKAGE.findall(heading)
