"""Ties notes to the uses that they name, and to the differences that they explain."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from depbump.assess.note_subjects import (
    Name,
    ParsedNote,
    could_mean,
    is_distinctive,
    spelt_out,
    split,
)
from depbump.records.analysis import Analysis, BodyStatus, Observation, Use
from depbump.records.findings import Site
from depbump.records.wording import folded

ROOT = "()"
"""Stands in the index for a call of the package itself."""
NEAR = 1
"""How many calls away changed code may be for a note on it to be shown at the repo's line."""
_EVERYDAY = re.compile(r"\s*|-?\d+|[/.,:_-]")
"""Strings that any call may pass, so that only a note on that very call is about them."""


class Hit(NamedTuple):
    subject: str
    sites: tuple[Site, ...]


def corroborate(observation: Observation, notes: list[ParsedNote]) -> None:
    """Give a difference between the archives the publisher's own words on it, and their advice."""
    qualified, parameter = split(observation.subject), re.search(r"\((\w+)", observation.subject)
    is_of_api = observation.kind != "duplicate-copy" and (observation.certainty != "likely" or parameter)
    if observation.quote or not qualified or not is_of_api:
        return

    def is_about(note: ParsedNote) -> bool:
        if (parameter[1] if parameter else qualified[-1]) not in note.where:
            return False
        owned = any(could_mean(mention, qualified) for mention in note.mentions)
        if parameter:
            return parameter[1] in note.parameters and (owned or not note.mentions)
        return any(could_mean(subject, qualified) for subject in note.subjects) and not note.parameters

    about = [note for note in notes if note.entry.kind in ("breaking", "deprecation") and is_about(note)]
    about.sort(key=lambda note: (note.entry.kind != "breaking", not note.is_removal))
    if about:
        observation.quote, observation.quote_source = about[0].quote, about[0].entry.source
        observation.fix = observation.fix or next((note.advice for note in about if note.advice), "")


class UseIndex:
    """The repo's uses of a package, by any word that a note could know them by."""

    def __init__(self, analysis: Analysis) -> None:
        self._status = {body.use: body.status for body in analysis.bodies}
        self._by_word: dict[str, list[Use]] = defaultdict(list)
        self._calls: dict[str, list[Use]] = defaultdict(list)
        self._keywords: dict[str, list[Use]] = defaultdict(list)
        for use in analysis.uses:
            for keyword in filter(is_distinctive, use.keywords):
                self._keywords[keyword].append(use)
            words = {name[-1] for name in _qualified(use)}.union(use.keywords, use.literals)
            for word in words | ({ROOT} if _is_root(use) else set()):
                self._by_word[word].append(use)
            if use.kind == "call" and not use.guarded:
                self._calls[use.name].append(use)
        self._reached: dict[str, list[tuple[int, Name, str]]] = defaultdict(list)
        """The changed definitions behind the uses, each with its depth and its use, by plain name."""
        for body in analysis.bodies:
            for definition in body.changed:
                if (name := split(definition.name)) and body.use in self._calls:
                    name = name[:-1] if name[-1].endswith("__") and name[1:] else name  # part of its class
                    for word in {name[-1], spelt_out(name[-1]), folded(name[-1])}:
                        self._reached[word].append((definition.depth, name, body.use))

    def status(self, use: Use) -> BodyStatus:
        return self._status.get(use.name, "unread")

    def named_by(self, note: ParsedNote) -> Hit | None:
        """Return the uses that the note changes. The subject is that of the first."""
        hits = [hit for hit, use in self._hits(note) if not use.guarded]
        return Hit(hits[0].subject, tuple(site for hit in hits for site in hit.sites)) if hits else None

    def deprecations(self, notes: Iterable[ParsedNote]) -> Iterator[Observation]:
        """Yield a remark for each use that a note deprecates."""
        for note in notes:
            for (subject, sites), _ in self._hits(note) if note.entry.kind == "deprecation" else ():
                yield Observation(
                    rule="notes.deprecation",
                    kind="deprecated",
                    certainty="hint",
                    subject=subject,
                    summary=f"`{subject}` is deprecated in {note.version}",
                    source=note.entry.source,
                    sites=list(sites),
                    quote=note.quote,
                    fix=note.advice,
                )

    def reaching(self, note: ParsedNote) -> Hit | None:
        """Return the calls that directly run the changed code which a note describes without naming an API.

        A note that does name a function is about its callers, and the package's own may allow for it.
        """
        if note.api_names or note.is_cosmetic or not note.entry.declared:
            return None
        used = [use for depth, _, use in self._changed_by(note) if 0 < depth <= NEAR]
        sites = tuple(call.site for use in dict.fromkeys(used) for call in self._calls[use])
        return Hit(used[0], sites) if used else None

    def passing(self, note: ParsedNote) -> Hit | None:
        """Return the calls of changed code that pass the very keyword whose meaning a note changes."""
        is_candidate = any(keyword in note.where for keyword in self._keywords) and note.tells_of_change
        for keyword in note.subject_spans if is_candidate else ():
            uses = self._keywords.get(keyword, [])
            if uses := [use for use in uses if self.status(use) != "identical" and not use.guarded]:
                return Hit(
                    f"{uses[0].name}({keyword})",
                    tuple(Site(use.site.path, use.keywords[keyword]) for use in uses),
                )
        return None

    def beside_unread(self, note: ParsedNote) -> Hit | None:
        """Return the calls of compiled code that a note on a function beside them may concern too."""
        if note.is_removal or note.is_cosmetic or note.parameters or note.entry.kind != "breaking":
            return None
        modules = {name[:-1] for name in note.focus if name[-1].islower() and name[-1] in note.spans}
        for name, calls in self._calls.items():
            if (
                self._status.get(name) == "unread"
                and len(split(name)) == 2
                and modules & {(), split(name)[:1]}
            ):
                return Hit(name, tuple(call.site for call in calls))
        return None

    def reached_name(self, note: ParsedNote) -> str | None:
        """Return a changed definition that the note is about, however far behind a call it lies."""
        found = () if note.is_removal or note.parameters else self._changed_by(note)
        return next((".".join(name) for depth, name, _ in found if depth), None)

    def with_unknown_options(self, note: ParsedNote) -> Site | None:
        """Return a call that the note is about, and that may pass the parameter in some unread way."""
        uses = (use for mention in sorted(note.mentions) for use in self._by_word.get(mention[-1], []))
        vague = (use for use in uses if use.passes_more and self.status(use) != "identical")
        return next((use.site for use in vague if note.parameters and _is_among(use, note.mentions)), None)

    def has_name(self, name: str) -> bool:
        """Return whether a name, as a note writes it, is one of the uses."""
        return bool(split(name)) and self.has_any({split(name)})

    def has_any(self, mentions: set[Name], *, changed: bool = False) -> bool:
        """Return whether the repo uses any of these names; with `changed`, one whose code may differ."""
        return any(
            _is_among(use, mentions) and not (changed and self.status(use) == "identical")
            for mention in mentions
            for use in self._by_word.get(mention[-1], [])
        )

    def _changed_by(self, note: ParsedNote) -> list[tuple[int, Name, str]]:
        named = [
            one
            for mention in note.focus
            for one in self._reached.get(mention[-1], [])
            if could_mean(mention, one[1])
        ]
        phrases = note.phrases | {folded(name) for name in note.subject_spans if "-" in name}
        return sorted(named + [one for phrase in phrases for one in self._reached.get(phrase, [])])

    def _hits(self, note: ParsedNote) -> Iterator[tuple[Hit, Use]]:
        words = {mention[-1] for mention in note.mentions} | note.parameters | set(note.spans)
        if note.parameters and not note.mentions:
            words.add(ROOT)
        for use in {id(use): use for word in sorted(words) for use in self._by_word.get(word, [])}.values():
            is_live = note.entry.kind == "deprecation" or self.status(use) != "identical"
            if is_live and use.kind not in ("import", "type") and (hit := self._hit(note, use)):
                yield Hit(hit[0], (Site(use.site.path, hit[1]),)), use

    def _hit(self, note: ParsedNote, use: Use) -> tuple[str, int] | None:
        """Return what the note changes of this use, and on which line."""
        if note.parameters:
            return self._hit_parameter(note, use) if use.kind == "call" else None
        if note.is_about_keywords and not use.keywords:
            return None
        if note.entry.kind == "deprecation":
            return (use.name, use.site.line) if _is_among(use, note.focus & note.subjects) else None
        if note.is_cosmetic:
            return None
        for span in (one for one in note.spans if one in use.literals and not one.isalpha()):
            if not _EVERYDAY.fullmatch(span) or _is_among(use, note.mentions):
                return f"{use.name}({span!r})", use.site.line
        is_unread = self.status(use) == "unread"
        if note.is_removal:
            # Whether a name is gone is read from the archives, unless they left it undecided.
            is_hit = is_unread and _is_among(use, note.subjects)
        else:
            is_hit = (use.kind in ("call", "override") or is_unread) and _is_among(use, note.focus)
        return (use.name, use.site.line) if is_hit else None

    def _hit_parameter(self, note: ParsedNote, use: Use) -> tuple[str, int] | None:
        is_deprecation = note.entry.kind == "deprecation"
        if note.is_cosmetic and not is_deprecation:
            return None
        owned = _is_among(use, note.mentions) or (_is_root(use) and not note.mentions)
        passed = sorted(note.parameters & {*use.keywords, *use.parameters})
        if note.hits_omission and not note.is_removal and not is_deprecation:
            return (f"{use.name}({min(note.parameters)})", use.site.line) if owned and not passed else None
        for parameter in passed:
            if owned or (parameter in use.keywords and is_distinctive(parameter)):
                return f"{use.name}({parameter})", use.keywords.get(parameter, use.site.line)
        return None


def _qualified(use: Use) -> list[Name]:
    return [name for name in map(split, [use.name, *use.aliases]) if name]


def _is_among(use: Use, mentions: set[Name]) -> bool:
    """The package's own name stands in many notes. It is an API only where it is called."""
    apis = [name for name in _qualified(use) if len(name) > 1 or use.kind == "call"]
    return any(could_mean(mention, name) for mention in mentions for name in apis)


def _is_root(use: Use) -> bool:
    return use.kind == "call" and "." not in use.name
