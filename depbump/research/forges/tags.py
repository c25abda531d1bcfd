"""Which tags are this package's. Names are matched, never built, as schemes vary and change."""

import re
from collections import defaultdict
from collections.abc import Iterable

from depbump.research.notes.span import AGREEMENT, STAGE, Number, Span, fold, number

_TAG = re.compile(rf"(.*?)v?(?<![\d.])(\d+(?:[._]\d+){{1,4}}{STAGE}?)(?:\+[\w.]+)?")
_PLAIN = {"", "release", "releases", "rel", "r", "version", "ver", "tag"}


def split(tag: str) -> tuple[str, str] | None:
    """Split a tag into its prefix and its version, or return None if it has no version."""
    parts = _TAG.fullmatch(tag[:200].lower())
    return (parts[1], parts[2].replace("_", ".")) if parts else None


def match(tags: Iterable[str], span: Span, directory: str) -> dict[Number, str]:
    """Return the package's own tags by version. `directory` is its folder in a monorepo."""
    schemes: dict[str, dict[str, str]] = defaultdict(dict)
    for tag in tags:
        if parts := split(tag):
            schemes[parts[0]][parts[1]] = tag
    names = span.names | {fold(directory), fold(directory.rpartition("/")[2])} - {""}
    named = [prefix for prefix in schemes if fold(prefix) in names]
    plain = [prefix for prefix in schemes if fold(prefix) in _PLAIN]
    if directory and span.published:  # plain tags may number another package of the repository
        plain = [prefix for prefix in plain if span.agreement(schemes[prefix]) >= AGREEMENT]
    if named and directory:
        since = min(number(version) for prefix in named for version in schemes[prefix])
        for prefix in plain:
            schemes[prefix] = {one: tag for one, tag in schemes[prefix].items() if number(one) < since}
    chosen = [*_by_agreement(schemes, span, [*plain, *named]), *plain, *named]
    return {number(version): tag for prefix in chosen for version, tag in schemes[prefix].items()}


def _by_agreement(schemes: dict[str, dict[str, str]], span: Span, known: list[str]) -> list[str]:
    """Return a prefix, such as `py-`, that only its versions show to be the package's."""
    if any(number(version) == span.high for prefix in known for version in schemes[prefix]):
        return []
    shares = {  # a prefix with `@` or `/` is another package's name
        prefix: span.agreement(versions) * len(versions)
        for prefix, versions in schemes.items()
        if "@" not in prefix and "/" not in prefix and span.agreement(versions) >= AGREEMENT
    }
    best = max(sorted(shares), key=shares.__getitem__, default=None)
    return [best] if best and shares[best] > 2 and span.high in map(number, schemes[best]) else []
