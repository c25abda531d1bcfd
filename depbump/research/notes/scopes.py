"""Whose an entry is, where one changelog serves several packages."""

import re

from depbump.records.research import Entry
from depbump.research.notes.span import Span, fold

_SCOPE = re.compile(r"[^\w@]{0,3}(?:\w+\(([^()]{1,100})\)!?:|(@[\w.-]+/[\w.-]+)[`*\]]*(?::| -))")
_PACKAGE = re.compile(r"@[\w.-]+/[\w.-]+")
_SHARED = {"", "all", "deps"}


def are_packages(text: str, span: Span) -> bool:
    """Return whether the scopes in `feat(scope):` are packages, as when this one is often among them."""
    short = span.name.rpartition("/")[2]
    return text.count(f"({short})") + text.count(f"({short},") > 1


def own_entries(entries: list[Entry], span: Span, scoped: bool) -> list[Entry]:
    """Return the entries that are not another package's. Only a name with a `/` is taken to have siblings."""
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
    """Return the packages that a heading names, if it holds nothing else."""
    return [] if re.search(r"[A-Za-z]", _PACKAGE.sub("", heading)) else _PACKAGE.findall(heading)
