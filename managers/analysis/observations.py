"""Builds an analyser's observations, so that each rule only says what changed."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from depbump.api.analysis import AnalysisRequest
from depbump.records.analysis import Certainty, Gap, Observation
from depbump.records.findings import Edit, FindingKind, Site


class Change(Struct):
    """What a rule found, before it is tied to the name and the lines that it bears on."""

    rule: str
    """Its id without the language, such as `name-removed`."""
    kind: FindingKind
    certainty: Certainty
    predicate: str
    """The sentence that follows the name, such as "was removed"."""
    parameter: str = ""
    """The parameter, option or field that it is about, if any."""
    fix: str = ""
    quote: str = ""
    source: str = ""
    """The evidence, if it is not the definition of the name."""
    edits: list[Edit] = []
    likely_edits: list[Edit] = []

    def observed(
        self, language: str, name: str, source: str, sites: Iterable[Site], *, guarded: bool = False
    ) -> Observation:
        """Return the observation that this change to `name` makes at these lines."""
        return Observation(
            rule=f"{language}.{self.rule}",
            kind=self.kind,
            certainty=self.certainty,
            subject=f"{name}({self.parameter})" if self.parameter else name,
            summary=f"`{name}` {self.predicate}",
            source=self.source or source,
            sites=list(sites),
            guarded=guarded,
            quote=self.quote,
            fix=self.fix,
            edits=self.edits,
            likely_edits=self.likely_edits,
        )


def states_own_version(request: AnalysisRequest, was: str, now: str) -> bool:
    """Return whether two values of a constant differ only by spelling the release that they are in."""
    current, target = (one.removeprefix("v").partition("+")[0] for one in (request.current, request.target))
    return was.replace(current, target) == now


def merged(observations: Iterable[Observation]) -> list[Observation]:
    """Return one observation for each change, with the lines and edits of all that report it."""
    groups: dict[tuple[object, ...], list[Observation]] = {}
    for one in observations:
        groups.setdefault((one.rule, one.certainty, one.subject, one.summary, one.guarded), []).append(one)
    return [
        replace(
            group[0],
            sites=sorted({site for one in group for site in one.sites}),
            edits=sorted({edit for one in group for edit in one.edits}),
            likely_edits=sorted({edit for one in group for edit in one.likely_edits}),
        )
        for group in groups.values()
    ]


def use_gaps(doubts: Iterable[tuple[str, Site]]) -> list[Gap]:
    """Return one gap for each sentence, with all the lines that it is said of."""
    sites: dict[str, set[Site]] = {}
    for text, site in doubts:
        sites.setdefault(text, set()).add(site)
    return [Gap("use", text, tuple(sorted(places))) for text, places in sorted(sites.items())]
