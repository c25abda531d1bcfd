"""The consolidator: merges repeats, drops what was reverted, and finds upgrades that interact."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec import Struct

from depbump.ai.agent import brief_room
from depbump.ai.case import Case, Note
from depbump.ai.errors import RejectedClaim
from depbump.ai.file_tools import as_data, find_quote, squeezed
from depbump.ai.runner import Runner
from depbump.ai.task import Task
from depbump.lookup.candidate import Candidate
from depbump.records.plan import Consolidated
from depbump.research.notes.span import fold
from depbump.verify.redaction import redact

PART = 48_000
"""Characters of notes in one request."""
_UNDOES = re.compile(r"\b(revert|restor|re-?add|re-?introduc|reinstat|undo|roll(ed)? ?back|br\w+ back)", re.I)


class PackageNote(Struct, eq=False):
    """A note, with the upgrade whose notes hold it."""

    case: Case
    note: Note

    @property
    def row(self) -> Candidate:
        return self.case.row

    def is_related(self, other: "PackageNote") -> bool:
        """Return whether the two share a name or half of their words, and so may be about one thing."""
        entries = self.note.entry, other.note.entry
        if {*map(fold, entries[0].names)} & {*map(fold, entries[1].names)}:
            return True
        ours, theirs = (set(re.findall(r"\w{4,}", entry.text.lower())) for entry in entries)
        return 2 * len(ours & theirs) >= max(1, min(len(ours), len(theirs)))


class Repeat(Struct):
    id: int
    same_as: int


class Reverted(Struct):
    id: int
    by: int
    quote: str


class Interaction(Struct):
    id: int
    package: str
    quote: str
    summary: str


class Corrections(Struct):
    """The claims that passed their checks. Notes are known by their place in the part."""

    repeats: list[Repeat] = []
    reverted: list[Reverted] = []
    interactions: list[Interaction] = []


class Consolidator(Task[Corrections]):
    """Reads one part of the notes."""

    stage = "consolidate"
    claims = {"repeats": Repeat, "reverted": Reverted, "interactions": Interaction}
    turns = 3
    effort = "low"

    def __init__(self, name: str, notes: list[PackageNote], upgrades: dict[str, str]) -> None:
        self.notes, self.upgrades, lines = notes, upgrades, []
        for id, note in enumerate(notes):
            if not id or note.row is not notes[id - 1].row:
                lines.append(f"# {note.row.name} {note.row.current} to {note.row.target}")
            lines.append(f"[{id}] {note.note.line()}")
        listed = ", ".join(f"{name} {target}" for name, target in upgrades.items())[: PART // 8]
        super().__init__(name, as_data(redact("\n".join([f"All upgrades: {listed}", *lines]))), Corrections())

    def _note(self, id: int) -> PackageNote:
        if not 0 <= id < len(self.notes):
            raise RejectedClaim(f"There is no note {id}.")
        return self.notes[id]

    def admit(self, claim: Repeat | Reverted | Interaction) -> None:
        note = self._note(claim.id)
        if isinstance(claim, Repeat):
            chained = {one.id for one in self.result.repeats} & {claim.same_as}
            chained |= {one.same_as for one in self.result.repeats} & {claim.id}
            if self._note(claim.same_as) is note or chained:
                raise RejectedClaim(
                    "Of notes that say the same, keep one, and point each of the others to it."
                )
            if not note.is_related(self.notes[claim.same_as]):
                raise RejectedClaim("The two notes have too little in common.")
            self.result.repeats.append(claim)
        elif isinstance(claim, Reverted):
            later = self._quoted(claim.by, claim.quote)
            if later.row is not note.row or note.row.order(later.note.version) <= note.row.order(
                note.note.version
            ):
                raise RejectedClaim("Only a later release of the same package can revert a change.")
            if not note.is_related(later):
                raise RejectedClaim("The two notes have too little in common.")
            self.result.reverted.append(claim)
        else:
            self._quoted(claim.id, claim.quote)
            if claim.package not in self.upgrades or claim.package == note.row.name:
                raise RejectedClaim("`package` must be another of the listed upgrades.")
            self.result.interactions.append(claim)

    def _quoted(self, id: int, quote: str) -> PackageNote:
        if not find_quote(quote, self._note(id).note.entry.text):
            raise RejectedClaim(f"The quote is not in note {id}.")
        return self.notes[id]


class Consolidation:
    """What the model makes of all the upgrades' notes together.

    It tidies the list for people and leaves remarks for the assessors. It takes nothing off a checklist.
    """

    def __init__(self, runner: Runner, cases: list[Case], rows: Iterable[Candidate]) -> None:
        self.runner, self.cases = runner, cases
        self.upgrades = dict(sorted((row.name, row.target or "") for row in rows))
        self._size = min(PART, brief_room(runner.settings.ai_window))
        self._repeats: dict[PackageNote, PackageNote] = {}
        self._reverted: set[PackageNote] = set()
        self._interactions: dict[str, set[str]] = {}
        """Each sentence, with the two packages."""

    def tasks(self) -> list[Consolidator]:
        """Return a task for each part of the notes, or none if there is nothing to compare."""
        moves = {(case.row.name, case.row.current, case.row.target): case for case in reversed(self.cases)}
        notes = [note for case in reversed(moves.values()) for note in _weighty_notes(case)]
        parts = self._parts(notes) if len(notes) > 1 or len(self.upgrades) > 1 else []
        return [Consolidator(f"part-{number}", part, self.upgrades) for number, part in enumerate(parts, 1)]

    def run(self, share: float, later: Sequence[Task[Any]]) -> None:
        """Read each part and then what no part could compare, within this share of the budget."""
        tasks = self.tasks()
        self._read(tasks, share, later)
        if not self.runner.settings.ai_dry_run and (shared := self._across([task.notes for task in tasks])):
            self._read([Consolidator("merge", self._parts(shared)[0], self.upgrades)], share, later)
        for case in self.cases:
            case.remarks += self.interactions_of(case.row.name)

    def interactions_of(self, package: str) -> list[str]:
        return [sentence for sentence, pair in self._interactions.items() if package in pair]

    def amend(self, consolidated: Consolidated) -> None:
        """Merge the repeats in the list for people, drop what was reverted, and add the interactions."""
        changes = {change.entry.text: change for change in consolidated.changes}
        for repeat, kept in (
            (one.note.entry.text, other.note.entry.text) for one, other in self._repeats.items()
        ):
            if kept in changes and kept != repeat and (merged := changes.pop(repeat, None)):
                changes[kept].packages = list(dict.fromkeys(changes[kept].packages + merged.packages))
        undone = {one.note.entry.text for one in self._reverted}
        consolidated.changes = [change for text, change in changes.items() if text not in undone]
        consolidated.interactions += sorted(self._interactions)

    def _parts(self, notes: list[PackageNote]) -> list[list[PackageNote]]:
        parts: list[list[PackageNote]] = []
        room = 0
        for note in notes:
            length = len(note.note.line()) + 8
            if length > room:
                parts.append([])
                room = self._size
            parts[-1].append(note)
            room -= length
        return parts

    def _across(self, parts: list[list[PackageNote]]) -> list[PackageNote]:
        """Return the notes that share a name with a note of another part."""
        homes = defaultdict(set)
        left = [(at, note) for at, part in enumerate(parts) for note in part if note not in self._reverted]
        for at, one in left:
            for name in one.note.entry.names:
                homes[fold(name)].add(at)
        shared = (one for _, one in left if any(len(homes[fold(name)]) > 1 for name in one.note.entry.names))
        return [note for note in shared if note not in self._repeats]

    def _read(self, tasks: list[Consolidator], share: float, later: Sequence[Task[Any]]) -> None:
        for task, result in zip(tasks, self.runner.run(tasks, share, later), strict=True):
            notes, corrections = task.notes, result or Corrections()
            self._repeats |= {notes[one.id]: notes[one.same_as] for one in corrections.repeats}
            for revert in corrections.reverted:
                undone = notes[revert.id]
                self._reverted.add(undone)
                undone.case.remarks.append(
                    f"“{undone.note.line(100)}” may be undone by {notes[revert.by].note.line()}"
                )
            for one in corrections.interactions:
                evidence = f'"{squeezed(one.quote)[:300]}" ({notes[one.id].note.entry.source})'
                sentence = f"As a model reads it: {squeezed(one.summary)[:300]} {evidence}"
                self._interactions[sentence] = {notes[one.id].row.name, one.package}


def _weighty_notes(case: Case) -> Iterator[PackageNote]:
    """Yield the notes that are declared as breaking or were found by a model, and any that may undo one."""
    weighty = [
        *case.found_notes,
        *(note for note in case.notes if note.entry.declared or note.entry.changes_default),
    ]
    listed = [PackageNote(case, note) for note in weighty if note.entry.scope not in ("runtime", "project")]
    reverts = (PackageNote(case, note) for note in case.notes if _UNDOES.search(note.entry.text[:300]))
    related = [one for one in reverts if one.note not in weighty and any(map(one.is_related, listed))]
    yield from sorted(listed + related, key=lambda one: case.row.order(one.note.version))
