"""Ticks off each breaking entry of the notes: it applies, it is dismissed with a reason, or it stays open."""

import hashlib
from collections import Counter
from collections.abc import Callable
from typing import Literal, NamedTuple

from depbump.assess import dropped_support
from depbump.assess.held_names import HeldNames
from depbump.assess.match_notes import UseIndex
from depbump.assess.note_subjects import ParsedNote
from depbump.records.analysis import Analysis
from depbump.records.findings import ChecklistEntry, Site
from depbump.records.wording import join_names

MOST_ON_A_NAME = 3
"""A name that more entries mention is where the package's changes happen, which says little of one line."""


class Outcome(NamedTuple):
    status: Literal["applies", "dismissed", "open"]
    reason: str
    subject: str = ""
    sites: tuple[Site, ...] = ()


class Checklist:
    def __init__(
        self,
        analysis: Analysis,
        held: HeldNames,
        installed: Callable[[str], str | None],
        declaration: Site,
        is_compatible: bool,
    ) -> None:
        """`installed` gives the version that another package will have, or None."""
        self.analysis, self.held, self.uses = analysis, held, UseIndex(analysis)
        self.installed, self.declaration, self.is_compatible = installed, declaration, is_compatible
        self.maybe_reached: list[str] = []
        """The versions of dismissed, silent changes that may lie past where a comparison ended."""

    def entries(self, notes: list[ParsedNote]) -> list[ChecklistEntry]:
        """Return what the makers declare as breaking, and what else applies or changes a default."""
        outcomes = {}
        for note in reversed({note.quote: note for note in reversed(notes)}.values()):
            if note.is_suspect:
                outcomes[note] = self._outcome(note)
            elif hit := self.uses.passing(note):
                outcomes[note] = Outcome("applies", f"The repo passes `{hit.subject}`.", *hit)
        crowded = Counter(outcome.subject for outcome in outcomes.values() if outcome.sites)
        entries = []
        for note, outcome in outcomes.items():
            changes_default = note.entry.changes_default and not self.is_compatible
            if not (note.entry.declared or changes_default or outcome.status == "applies"):
                continue
            if crowded[outcome.subject] > MOST_ON_A_NAME and "(" not in outcome.subject:
                outcome = Outcome(
                    "open", f"It is one of many notes on `{outcome.subject}`, which the repo uses."
                )
            entries.append(_entry(note, outcome))
        return entries

    def _outcome(self, note: ParsedNote) -> Outcome:
        return (
            self._proven(note)
            or self._dropped_support(note)
            or self._out_of_scope(note)
            or self._at_lines(note)
            or self._by_names(note)
        )

    def _proven(self, note: ParsedNote) -> Outcome | None:
        for observation in self.analysis.observations:
            if (
                observation.quote == note.quote
                and observation.certainty == "proven"
                and not observation.guarded
            ):
                reason = "Comparing the two versions confirms it at these lines."
                return Outcome("applies", reason, observation.subject, tuple(observation.sites))
        return None

    def _dropped_support(self, note: ParsedNote) -> Outcome | None:
        dropped = list(dropped_support.dropped(note.entry.text))
        for support in dropped:
            if (version := self.installed(support.name)) and support.covers(version):
                reason = f"It drops support for {support.name} {version}, which the project has."
                return Outcome("applies", reason, f"support for {support.name}", (self.declaration,))
        if dropped and not (note.mentions or note.says_more) and note.entry.scope != "runtime":
            versions = [f"{one.name} {at}" for one in dropped if (at := self.installed(one.name))]
            if versions:
                return Outcome(
                    "dismissed", f"It drops only versions other than the project's {join_names(versions)}."
                )
            if not any(self.held.mentions_product(support.name) for support in dropped):
                names = join_names(support.name for support in dropped)
                return Outcome("dismissed", f"It drops versions of {names}, which the project does not name.")
        return None

    def _out_of_scope(self, note: ParsedNote) -> Outcome | None:
        match None if note.says_more else note.entry.scope:
            case "project":
                return Outcome("dismissed", "It concerns the package's own build, tests or docs.")
            case "runtime":
                return Outcome(
                    "dismissed", "It only drops old language versions. The project's is checked separately."
                )
            case "platform" if not any(map(self.held.mentions_product, note.products)):
                return Outcome("dismissed", "It concerns a platform that the project does not name.")
            case "dependency" if not any(map(self.installed, note.entry.names)):
                return Outcome(
                    "dismissed",
                    "It raises the minimum version of a package that the project does not declare.",
                )
        return None

    def _at_lines(self, note: ParsedNote) -> Outcome | None:
        if hit := self.uses.named_by(note):
            return Outcome("applies", f"The repo uses `{hit.subject}`.", *hit)
        if hit := self.held.named_by(note, apart_from=self.uses.has_name):
            return Outcome("applies", f"The repo has `{hit.subject}`.", *hit)
        if hit := self.uses.reaching(note):
            return Outcome("applies", f"It names code that `{hit.subject}` runs.", *hit)
        if not self.is_compatible and (hit := self.uses.beside_unread(note)):
            return Outcome("applies", f"`{hit.subject}` cannot be read, and may run what it names.", *hit)
        return None

    def _by_names(self, note: ParsedNote) -> Outcome:
        """Dismiss an entry if the repo neither holds nor reaches what it names. Otherwise it stays open."""
        if reached := self.uses.reached_name(note):
            return Outcome("open", f"The repo's calls can reach `{reached}`, which changed.")
        if section := next((name for name in note.sections if not self.held.has_section(name)), None):
            return Outcome("dismissed", f"It is listed under `{section}`, which the repo does not use.")
        if not (names := note.api_names):
            return Outcome("open", "It names nothing to look for in the repo.")
        if (note.entry.changes_default or note.hits_omission) and not note.is_removal:
            if setting := next(filter(self.held.sets, names), None):
                return Outcome("dismissed", f"The repo sets `{setting}` itself.")
            if not note.owners or self.uses.has_any(note.owners):
                return Outcome("open", "It concerns code that sets nothing, as a new default does.")
        if call := self.uses.with_unknown_options(note):
            return Outcome("open", f"{call.path}:{call.line} passes options that could not be read.")
        if self.uses.has_any(note.mentions):
            if note.parameters or not self.uses.has_any(note.focus, changed=True):
                return Outcome("dismissed", "The repo does not use it in the way that changes.")
            return Outcome("open", "The repo refers to what it names.")
        if line := next(filter(None, (self.held.unresolved(name, note) for name in names)), None):
            return Outcome(
                "open", f"{line.path}:{line.line} uses a name from it, which may or may not be the package's."
            )
        is_silent = note.entry.declared and not (note.entry.loud or note.is_removal or note.parameters)
        if is_silent and any(body.is_partial for body in self.analysis.bodies):
            self.maybe_reached.append(note.version)
        listed = join_names(f"`{name}`" for name in names)
        return Outcome("dismissed", f"It names only {listed}, which the repo does not use.")


def _entry(note: ParsedNote, outcome: Outcome) -> ChecklistEntry:
    return ChecklistEntry(
        version=note.version,
        text=note.quote,
        source=note.entry.source,
        status=outcome.status,
        reason=outcome.reason,
        id=f"{note.version}#{hashlib.sha256(note.lead.encode()).hexdigest()[:6]}",
        loud=note.entry.loud,
        subject=outcome.subject,
        sites=sorted(set(outcome.sites)),
        fix=note.advice,
    )
