"""Keeps comparisons from one run to the next, since most edits of a repo only move its uses of a package.

The key holds every step that the repo takes, with ranks in place of its lines. What is stored has ranks too,
and numbers in place of the repo's names and strings, so the shared cache gets none of its code.
"""

import re
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import fields
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from depbump.api.reading import Registry
from depbump.records.analysis import Analysis, BodyDiff, Observation, Use
from depbump.records.findings import Site
from depbump.system.cache import Cache, digest

from ...analysis.body_cache import Selects
from .model.package import Opened, newest
from .rules.comparison import Compared
from .rules.uses import literals
from .usage.index import Index
from .usage.references import Reference

_POSITIONAL = "path line column parent children everywhere keywords reads whole_uses lost_in".split()
"""The fields of a reference that hold positions or other references. `_facts` puts ranks in their place."""
_OTHER_FIELDS = attrgetter(
    *(one.name for one in fields(Reference) if one.name[0] != "_" and one.name not in _POSITIONAL)
)
_WORD = re.compile(r"\0\d+\0|[\w$]+")


class _Entry(Struct):
    compared: Compared
    is_whole: bool
    """If not, only its bodies follow from the steps alone, and only they are stored."""
    selected: dict[str, bool]
    """The package's members that were asked about, and whether the repo has each as a word."""
    opened: Opened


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
        strings = dict.fromkeys(text for one in references for text in _strings(one))
        self._stand_ins = {text: f"\0{number}\0" for number, text in enumerate(strings)}
        self._steps = len(roots), list(map(self._facts, references))

    def remember(
        self,
        versions: object,
        registry: Registry,
        words: Container[str],
        compare: Callable[[Container[str], Opened, list[BodyDiff] | None], Compared],
    ) -> Compared:
        """Return `compare(words, a list to fill, the bodies if they are known)`."""
        key = digest(versions, self._steps)
        kept = self._cache.get("comparisons", key, _Entry)
        if (
            kept
            and Selects(words).agrees(kept.selected)
            and all(newest(registry, name, wanted) == version for name, wanted, version in kept.opened)
        ):
            sites = {rank: site for site, rank in self._ranks.items()}
            strings = {number: text for text, number in self._stand_ins.items()}
            compared = _translated(kept.compared, sites, strings)
            return compared if kept.is_whole else compare(words, [], compared.analysis.bodies)
        compared = compare(selects := Selects(words), opened := Opened(), None)
        if all(version for _, _, version in opened):
            is_whole = self._follows_from_steps(compared)
            lasting = compared if is_whole else Compared(Analysis(bodies=compared.analysis.bodies))
            stored = _translated(lasting, self._ranks, self._stand_ins)
            self._cache.put("comparisons", key, _Entry(stored, is_whole, selects.answers, opened))
        return compared

    def _facts(self, reference: Reference) -> object:
        index, path = self._index, reference.path
        return (
            _OTHER_FIELDS(reference),
            (reference.root.mode, index.reads_exports(path), index.is_configured(path)),
            (list(reference.keywords), len(reference.reads), bool(reference.lost_in)),
            [self._ranks[one].line for one in _sites(reference)],
            [self._numbers[child] for child in index.children(reference)],
        )

    def _follows_from_steps(self, compared: Compared) -> bool:
        """Return whether it needs no more of the repo, and quotes nothing that may be the repo's."""
        found = compared.analysis.observations
        sites = (site for one in found for site in one.sites)
        is_placed = all(site in self._ranks for site in sites) and not compared.analysis.gaps
        return is_placed and not (compared.is_mended or any(one.quote for one in found))


def _sites(reference: Reference) -> Iterator[Site]:
    yield reference.site
    yield from (Site(reference.path, line) for line in reference.keywords.values())
    yield from reference.reads
    yield from reference.whole_uses


def _strings(reference: Reference) -> Iterator[str]:
    """Yield the repo's own text in a step: its keys and strings whole, and each word of its names."""
    yield from reference.keywords
    yield from literals(reference.arguments)
    yield from _WORD.findall(" ".join((reference.name, *reference.keywords)))


def _translated(compared: Compared, sites: Mapping[Site, Site], strings: Mapping[str, str]) -> Compared:
    """Return a copy with other sites and strings."""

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

    def observation(one: Observation) -> Observation:
        placed = [sites[site] for site in one.sites]
        return replace(one, subject=worded(one.subject), summary=worded(one.summary), sites=placed)

    analysis = replace(
        compared.analysis,
        uses=list(map(use, compared.analysis.uses)),
        observations=list(map(observation, compared.analysis.observations)),
        bodies=[replace(one, use=worded(one.use)) for one in compared.analysis.bodies],
    )
    return replace(compared, analysis=analysis, lost_methods=list(map(observation, compared.lost_methods)))
