"""Keeps comparisons from one run to the next, since most edits of a repo only move its uses of a package.

The key holds every step that the repo takes, with ranks in place of its lines. What is stored has ranks too,
and numbers in place of the repo's names and strings, so the shared cache gets none of its code.
Fixes depend on more than the steps, so they are kept by the code of the files that they were sought in.
"""

import re
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import fields
from operator import attrgetter
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from depbump.api.reading import Registry
from depbump.records.analysis import Analysis, BodyDiff, Observation, Use
from depbump.records.findings import Edit, Site
from depbump.system.cache import Cache, digest

from ...analysis.body_cache import Selects
from ..fixes.mender import Mender
from .model.package import Opened, newest
from .rules.comparison import Compared
from .rules.uses import literals
from .usage.index import Index
from .usage.references import Reference

T = TypeVar("T")
_POSITIONAL = "path line column parent children everywhere keywords reads whole_uses lost_in".split()
"""The fields of a reference that hold positions or other references. `_facts` puts ranks in their place."""
_OTHER_FIELDS = attrgetter(
    *(one.name for one in fields(Reference) if one.name[0] != "_" and one.name not in _POSITIONAL)
)
_NO_CODE = re.compile(r"\s*(//.*)?")
_WORD = re.compile(r"\0\d+\0|[\w$]+")


class _Entry(Struct):
    compared: Compared
    is_whole: bool
    """If not, only its bodies follow from the steps alone, and only they are stored."""
    selected: dict[str, bool]
    """The package's members that were asked about, and whether the repo has each as a word."""
    opened: Opened
    mended_in: list[int] | None = None
    """If the whole is stored with its fixes, the rank of a site in each file that these were sought in."""


class _Code:
    """Some files of the repo, by their lines that are neither blank nor a comment."""

    def __init__(self, paths: list[str], index: Index) -> None:
        self.texts = {path: index.files.text(path).split("\n") for path in paths}
        lines = {
            Site(path, number): line
            for path, text in self.texts.items()
            for number, line in enumerate(text, 1)
            if not _NO_CODE.fullmatch(line)
        }
        self.ranks = {site: Site("", rank) for rank, site in enumerate(lines)}
        self.words = _WORD.findall("\n".join(lines.values()))
        self.key = [(site.path, line) for site, line in lines.items()], list(map(index.mode, paths))

    def holds(self, edit: Edit) -> bool:
        """Return whether the text that an edit replaces is there, and is all on those lines."""
        numbers = range(edit.line, edit.line + edit.old.removesuffix("\n").count("\n") + 1)
        if not all(Site(edit.path, number) in self.ranks for number in numbers):
            return False
        text = "\n".join(self.texts[edit.path][edit.line - 1 : numbers.stop])
        return text.startswith(edit.old, edit.column)


class ComparisonCache:
    """The stored comparisons for all that a repo does with one package, wherever it does it."""

    def __init__(self, cache: Cache, roots: list[Reference], index: Index) -> None:
        self._cache, self._index, references = cache, index, list(roots)
        self._numbers = {root: number for number, root in enumerate(roots)}
        for reference in references:
            for child in index.children(reference):
                if self._numbers.setdefault(child, len(references)) == len(references):
                    references.append(child)
        sites = sorted({site for one in references for site in _sites(one)})
        self._ranks = {site: Site("", rank) for rank, site in enumerate(sites)}
        self._strings = [text for one in references for text in _strings(one)]
        self._with_strings = {one.site for one in references if any(literals(one.arguments))}
        self._steps = len(roots), list(map(self._facts, references))

    def remember(
        self,
        versions: object,
        registry: Registry,
        words: Container[str],
        compare: Callable[[Container[str], Opened, list[BodyDiff] | None], Compared],
        mender: Mender | None,
    ) -> Compared:
        """Return `compare(words, a list to fill, the bodies if they are known)`.

        Its fixes are kept only if the `mender` that finds them is given.
        """
        key = digest(versions, self._steps)
        kept = self._cache.get("comparisons", key, _Entry)
        selects, opened, bodies = Selects(words), Opened(), None
        if (
            kept
            and selects.agrees(kept.selected)
            and all(newest(registry, name, wanted) == version for name, wanted, version in kept.opened)
        ):
            if kept.is_whole:
                return self._restored(kept.compared)
            bodies = self._restored(kept.compared).analysis.bodies
            if mender and (mended := self._with_fixes(key, kept, bodies, mender)):
                return mended
        compared = compare(selects, opened, bodies)
        if kept and bodies:
            selects.answers, opened = (
                kept.selected | selects.answers,
                list(dict.fromkeys(kept.opened + opened)),
            )
        if all(version for _, _, version in opened):
            self._store(key, _Entry(compared, False, selects.answers, opened), mender)
        return compared

    def _with_fixes(self, key: str, kept: _Entry, bodies: list[BodyDiff], mender: Mender) -> Compared | None:
        if kept.mended_in is None:
            return None
        sites = list(self._ranks)
        code = _Code([sites[rank].path for rank in kept.mended_in], self._index)
        if not (
            stored := self._cache.get(
                "fixes", (key, kept.selected, kept.opened, code.key, mender.key), Compared
            )
        ):
            return None
        compared = self._restored(stored, code)
        compared.analysis.bodies = bodies
        return compared if all(map(code.holds, _edits(compared))) else None

    def _store(self, key: str, entry: _Entry, mender: Mender | None) -> None:
        compared = entry.compared
        is_lasting = self._is_lasting(compared)
        entry.is_whole = is_lasting and not compared.is_mended
        if is_lasting and compared.is_mended and mender and not mender.had_failure():
            ranks = {site.path: rank.line for site, rank in self._ranks.items() if site.path in mender.read}
            code = _Code(list(ranks), self._index)
            if ranks.keys() == mender.read and all(map(code.holds, _edits(compared))):
                entry.mended_in = list(ranks.values())
                self._cache.put(
                    "fixes",
                    (key, entry.selected, entry.opened, code.key, mender.key),
                    self._masked(compared, code),
                )
        lasting = compared if entry.is_whole else Compared(Analysis(bodies=compared.analysis.bodies))
        self._cache.put("comparisons", key, replace(entry, compared=self._masked(lasting)))

    def _stand_ins(self, code: _Code | None) -> dict[str, str]:
        strings = dict.fromkeys(self._strings + (code.words if code else []))
        return {text: f"\0{number}\0" for number, text in enumerate(strings)}

    def _masked(self, compared: Compared, code: _Code | None = None) -> Compared:
        return _translated(compared, self._ranks, code.ranks if code else {}, self._stand_ins(code))

    def _restored(self, stored: Compared, code: _Code | None = None) -> Compared:
        lines = _inverse(code.ranks if code else {})
        return _translated(stored, _inverse(self._ranks), lines, _inverse(self._stand_ins(code)))

    def _facts(self, reference: Reference) -> object:
        index, path = self._index, reference.path
        return (
            _OTHER_FIELDS(reference),
            (reference.root.mode, index.reads_exports(path), index.is_configured(path)),
            (index.checks_libraries(path), index.keeps_imports(path)),
            (list(reference.keywords), len(reference.reads), bool(reference.lost_in)),
            [self._ranks[one].line for one in _sites(reference)],
            [self._numbers[child] for child in index.children(reference)],
        )

    def _is_lasting(self, compared: Compared) -> bool:
        """Return whether all of it stands at the steps, and it quotes nothing made of their strings."""
        found = compared.analysis.observations
        is_placed = all(site in self._ranks for one in found for site in one.sites)
        is_plain = all(self._with_strings.isdisjoint(one.sites) for one in found if one.quote)
        return is_placed and is_plain and not compared.analysis.gaps


def _edits(compared: Compared) -> Iterator[Edit]:
    return (edit for one in compared.analysis.observations for edit in one.edits + one.likely_edits)


def _inverse(mapping: Mapping[T, T]) -> dict[T, T]:
    return {value: key for key, value in mapping.items()}


def _sites(reference: Reference) -> Iterator[Site]:
    yield reference.site
    yield from (Site(reference.path, line) for line in reference.keywords.values())
    yield from reference.reads
    yield from reference.whole_uses


def _strings(reference: Reference) -> Iterator[str]:
    """Yield the repo's own text in a step: its keys and strings, and the words of those and of its name."""
    yield from reference.keywords
    yield from literals(reference.arguments)
    yield from _WORD.findall(" ".join((reference.name, *reference.keywords, *literals(reference.arguments))))


def _translated(
    compared: Compared, sites: Mapping[Site, Site], lines: Mapping[Site, Site], strings: Mapping[str, str]
) -> Compared:
    """Return a copy with other sites, other lines for its edits, and other strings."""

    def worded(text: str) -> str:
        return _WORD.sub(lambda word: strings.get(word[0], word[0]), text)

    def use(one: Use) -> Use:
        return replace(
            one,
            name=worded(one.name),
            aliases=list(map(worded, one.aliases)),
            site=sites[one.site],
            keywords={strings[key]: sites[Site(one.site.path, at)].line for key, at in one.keywords.items()},
            literals=[strings[text] for text in one.literals],
        )

    def edit(one: Edit) -> Edit:
        place = lines[Site(one.path, one.line)]
        return Edit(place.path, place.line, one.column, worded(one.old), worded(one.new))

    def observation(one: Observation) -> Observation:
        return replace(
            one,
            **{name: worded(getattr(one, name)) for name in ("subject", "summary", "quote", "fix")},
            sites=[sites[site] for site in one.sites],
            edits=list(map(edit, one.edits)),
            likely_edits=list(map(edit, one.likely_edits)),
        )

    analysis = replace(
        compared.analysis,
        uses=list(map(use, compared.analysis.uses)),
        observations=list(map(observation, compared.analysis.observations)),
        bodies=[replace(one, use=worded(one.use)) for one in compared.analysis.bodies],
    )
    return replace(compared, analysis=analysis, lost_methods=list(map(observation, compared.lost_methods)))
