"""Picks the changelogs and guides for a range among the paths of an archive or a repository."""

import posixpath
import re
from collections.abc import Iterable

from depbump.research.notes import titles
from depbump.research.notes.reader import stem, version_of
from depbump.research.notes.span import Span, fold, number

CANDIDATE = re.compile(rf"{titles.NOTES}|{titles.GUIDE}|readme|migrations?/|blog/")
"""Every path that `notes` could pick matches this, in lower case."""
_TEXT = re.compile(r"(?:^|/)(?:[^./]+|[^/]+\.(?:md|mdx|markdown|rst|txt|adoc|rdoc|html|\d+))$")
_NOTES = re.compile(rf"(?:\d+[-_])?(?:{titles.NOTES})(?:$|[-_. ]?v?\d|[-_.](?:old|archive|pre|main))")
_NOTES_FOLDER = re.compile(rf"(?:(?:prev(?:ious)?|old|past|api)[-_])*(?:{titles.NOTES})(?:[-_]v?[\d.]+)?")
_GUIDE_FOLDER = re.compile(rf"(?:{titles.GUIDE}|migrations)(?:[-_]guides?)?")
_DOCS = re.compile(r"docs?|documentation|docsrc|website|sites?|www|guides?|manual|sphinx|.*\.dist-info")
_FOREIGN = re.compile(
    r"(?:^|/)(?:node_modules|_?vendor(?:ed)?|third[-_]party|tests?|examples?|fixtures|locales?|i18n"
    r"|translations"
    r"|announce|_sources|versioned_docs|unreleased[^/]*|upcoming[^/]*|next|[a-z]{2}[-_][a-z]{2,4}|de|es|fa"
    r"|fr|ja|ko|pt|ru|tr|zh)/"
)


def notes(paths: Iterable[str], span: Span) -> list[str]:
    """Return the files of notes: those for one release of the range, changelogs, guides, then built HTML."""
    ranked = []
    for path in paths:
        lower = path.lower()
        if CANDIDATE.search(lower) and _TEXT.search(lower) and (rank := _rank(lower, span)) is not None:
            newest_first = [-int(digits) for digits in re.findall(r"\d{1,9}", path)]
            ranked.append((lower.endswith(".html"), rank, path.count("/"), newest_first, path))
    return [row[-1] for row in sorted(ranked)]


def _rank(path: str, span: Span) -> int | None:
    folders, name = posixpath.dirname(path).split("/"), stem(path)
    if _FOREIGN.search(path) or not _is_place(folders, span):
        return None
    if name == "readme" and not folders[0]:
        return 4
    if titles.is_guide_name(name, span) or (
        _GUIDE_FOLDER.fullmatch(folders[-1]) and titles.guide_version(name, span)
    ):
        leads_to = titles.guide_version(name, span)
        return 2 if not leads_to or leads_to in span or name.endswith(tuple(_squeezed(span))) else None
    filed = any(map(_NOTES_FOLDER.fullmatch, folders))
    own = re.sub(rf"^(?:{'|'.join(span.names)})[-_.]", "", name)
    if not filed and not _NOTES.match(own):
        return None
    if version := version_of(path):
        whole_series = (
            version.count(".") == 1 and span.low.series <= number(version).series <= span.high.series
        )
        return 0 if version in span or whole_series else None
    if _NOTES.match(own):
        return 1
    return 3 if re.fullmatch(r"index|(v|version[-_]?)?\d+(\.x)*", name) else None


def _is_place(folders: list[str], span: Span) -> bool:
    """Return whether this is the root, the docs, a folder of notes or the package's own folder."""
    is_docs_package = folders[0] in ("packages", "apps") and any(map(_DOCS.fullmatch, folders[1:2]))
    top, *below = folders[1:] if is_docs_package or (folders[0] == "src" and folders[1:]) else folders
    if not top or _DOCS.fullmatch(top) or _NOTES_FOLDER.fullmatch(top) or _GUIDE_FOLDER.fullmatch(top):
        return True
    return (
        any(fold(top) in name for name in span.names)
        and len(top) > 2
        and (not below or _is_place(below, span))
    )


def _squeezed(span: Span) -> set[str]:
    """Return the series of the range as some names spell them: 2.1 as `21`."""
    return {"{}{}".format(*number(version).series) for version in span.releases}
