"""The consolidator: merges repeats, drops what was reverted, and finds upgrades that interact."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct

from depbump.ai.agent import room
from depbump.ai.file_tools import RejectedClaim, data, find_quote, squeezed
from depbump.ai.privacy import redact
from depbump.ai.runner import Runner
from depbump.ai.task import Task
from depbump.lookup.candidate import Candidate
from depbump.records.plan import Consolidated
from depbump.records.research import Entry, Research
from depbump.research.notes.span import fold

PART = 24_000
"""Characters of notes in one request."""
SHOWN = 160
_UNDOES = re.compile(r"\b(revert|restor|re-?add|re-?introduc|reinstat|undo|roll(ed)? ?back|br\w+ back)", re.I)


class Note(Struct, eq=False):
    row: Candidate
    version: str
    entry: Entry

    def line(self, width: int) -> str:
        """A model's entry is short already, and ends with how to migrate."""
        text = squeezed(self.entry.text)
        return f"{self.version}: {text if self.entry.by_model or len(text) <= width else text[:width] + '…'}"

    def is_akin(self, other: "Note") -> bool:
        """Whether the two could be about one thing: they share a name, or half of their words."""
        if {*map(fold, self.entry.names)} & {*map(fold, other.entry.names)}:
            return True
        ours, theirs = (set(re.findall(r"\w{4,}", note.entry.text.lower())) for note in (self, other))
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


class Reading(Struct):
    """Notes are known by their place in the part."""

    repeats: list[Repeat] = []
    reverted: list[Reverted] = []
    interactions: list[Interaction] = []


class Consolidator(Task[Reading]):
    stage = "consolidate"
    claims = {"repeats": Repeat, "reverted": Reverted, "interactions": Interaction}
    turns = 3

    def __init__(self, name: str, notes: list[Note], upgrades: dict[str, str]) -> None:
        self.notes, self.upgrades, lines = notes, upgrades, []
        for id, note in enumerate(notes):
            if not id or note.row is not notes[id - 1].row:
                lines.append(f"# {note.row.name} {note.row.current} to {note.row.target}")
            lines.append(f"[{id}] {note.line(SHOWN)}")
        listed = ", ".join(f"{name} {target}" for name, target in upgrades.items())[: PART // 8]
        super().__init__(name, data(redact("\n".join([f"All upgrades: {listed}", *lines]))), Reading())

    def _note(self, id: int) -> Note:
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
            if not note.is_akin(self.notes[claim.same_as]):
                raise RejectedClaim("The two notes have too little in common.")
            self.result.repeats.append(claim)
        elif isinstance(claim, Reverted):
            later = self._quoted(claim.by, claim.quote)
            if later.row is not note.row or note.row.order(later.version) <= note.row.order(note.version):
                raise RejectedClaim("Only a later release of the same package can revert a change.")
            if not note.is_akin(later):
                raise RejectedClaim("The two notes have too little in common.")
            self.result.reverted.append(claim)
        else:
            self._quoted(claim.id, claim.quote)
            if claim.package not in self.upgrades or claim.package == note.row.name:
                raise RejectedClaim("`package` must be another of the listed upgrades.")
            self.result.interactions.append(claim)

    def _quoted(self, id: int, quote: str) -> Note:
        if not find_quote(quote, self._note(id).entry.text):
            raise RejectedClaim(f"The quote is not in note {id}.")
        return self.notes[id]


class Consolidation:
    """Each upgrade's notes, less what the model struck out."""

    def __init__(
        self, crew: Runner, researches: dict[Candidate, Research], rows: Iterable[Candidate]
    ) -> None:
        self.crew, self.upgrades = crew, dict(sorted((row.name, row.target or "") for row in rows))
        self.size = min(PART, room(crew.settings.ai_window))
        self.notes = [note for row, research in researches.items() for note in _notes(row, research)]
        self.repeats: dict[Note, Note] = {}
        self.reverted: set[Note] = set()
        self.interactions: dict[str, set[str]] = {}
        """Each sentence, with the two packages."""

    def run(self) -> None:
        can_compare = len(self.notes) > 1 or len(self.upgrades) > 1
        parts = list(self._parts(self.notes)) if can_compare else []
        self._read({f"part-{number}": part for number, part in enumerate(parts, 1)})
        if not self.crew.settings.ai_dry_run and (shared := self._across(parts)):
            self._read({"merge": next(self._parts(shared))})

    def standing(self, row: Candidate) -> list[Note]:
        same = (row.name, row.current, row.target)
        return [
            note
            for note in self.notes
            if (note.row.name, note.row.current, note.row.target) == same
            and note not in self.reverted
            and not self._is_told(note)
        ]

    def _is_told(self, note: Note) -> bool:
        """Another package's note may go to another assessor, and a later one would misdate the change."""
        kept, order = self.repeats.get(note), note.row.order
        return kept is not None and kept.row is note.row and order(kept.version) <= order(note.version)

    def amend(self, consolidated: Consolidated) -> None:
        changes = {change.entry.text: change for change in consolidated.changes}
        for note, kept in self.repeats.items():
            if kept.entry.text in changes and kept.entry.text != note.entry.text:
                merged, change = changes.pop(note.entry.text, None), changes[kept.entry.text]
                change.packages = list(dict.fromkeys(change.packages + (merged.packages if merged else [])))
        undone = {note.entry.text for note in self.reverted}
        consolidated.changes = [change for text, change in changes.items() if text not in undone]
        consolidated.interactions += sorted(self.interactions)

    def _parts(self, notes: list[Note]) -> Iterator[list[Note]]:
        part: list[Note] = []
        size = 0
        for note in notes:
            if (size := size + len(note.line(SHOWN)) + 8) > self.size and part:
                yield part
                part, size = [], len(note.line(SHOWN))
            part.append(note)
        yield from [part] * bool(part)

    def _across(self, parts: list[list[Note]]) -> list[Note]:
        """What no part could compare: the notes that share a name with a note of another."""
        homes = defaultdict(set)
        left = [(at, note) for at, part in enumerate(parts) for note in part if note not in self.reverted]
        for at, note in left:
            for name in note.entry.names:
                homes[fold(name)].add(at)
        shared = (note for _, note in left if any(len(homes[fold(name)]) > 1 for name in note.entry.names))
        return [note for note in shared if note not in self.repeats]

    def _read(self, parts: dict[str, list[Note]]) -> None:
        readings = self.crew.run([Consolidator(name, part, self.upgrades) for name, part in parts.items()])
        for part, reading in zip(parts.values(), (one or Reading() for one in readings), strict=True):
            self.repeats |= {part[one.id]: part[one.same_as] for one in reading.repeats}
            self.reverted |= {part[one.id] for one in reading.reverted}
            for one in reading.interactions:
                note = part[one.id]
                evidence = f'"{squeezed(one.quote)[:300]}" ({note.entry.source})'
                sentence = f"As a model reads it: {squeezed(one.summary)[:300]} {evidence}"
                self.interactions[sentence] = {note.row.name, one.package}


def _notes(row: Candidate, research: Research) -> Iterator[Note]:
    seen = set()
    for release in research.releases:
        for entry in release.entries:
            is_weighty = entry.kind == "breaking" or entry.by_model or _UNDOES.search(entry.text[:SHOWN])
            if is_weighty and entry.text not in seen:
                seen.add(entry.text)
                yield Note(row, release.version, entry)
