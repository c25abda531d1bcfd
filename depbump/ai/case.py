"""One upgrade as it is put to a model: the numbered items to answer, and the package's changes."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec import Struct

from depbump.ai.changed_code import ChangedCode, changed_code
from depbump.ai.file_tools import LONGEST_LINE, clipped, squeezed
from depbump.ai.package_files import PackageMove
from depbump.ai.privacy import Tracked
from depbump.assess import findings, grounds
from depbump.assess.environment_assessor import Assessment
from depbump.assess.note_subjects import ParsedNote
from depbump.lookup.candidate import Candidate
from depbump.records.analysis import ON_IMPORT, Analysis, BodyDiff, Gap, Use
from depbump.records.errors import Unreadable
from depbump.records.findings import ChecklistEntry, Finding, Site
from depbump.records.research import Entry, Research
from depbump.records.wording import folded, join_names
from depbump.system.cache import Cache
from depbump.verify.redaction import redact

LONGEST_NOTE = 1500
"""Characters of one entry in a list. The whole of it is in `@notes`."""
MOST_FILES, LONGEST_DIFF = 30, 100_000
"""With more changed files or characters than this, a package's whole diff is not put to a model."""


class Note(Struct, frozen=True, eq=False):
    """An entry of the notes, with its release."""

    version: str
    entry: Entry

    def line(self, longest: int = LONGEST_NOTE) -> str:
        topic = self.entry.heading.rpartition(" > ")[2]
        is_told = not topic or topic.rstrip(":") in self.entry.text
        label = self.version if is_told else f"{self.version}, {topic[:60]}"
        return redact(f"{label}: {clipped(squeezed(self.entry.text), longest)}")


class UsedName(Struct):
    """Names that the repo uses, and whose code is not shown to be the same in both versions."""

    bodies: list[BodyDiff]


class Item(Struct):
    """One thing for the model to answer."""

    subject: Finding | ChecklistEntry | Gap | Note | UsedName
    text: str
    sites: list[Site] = []

    @property
    def is_proven(self) -> bool:
        return isinstance(self.subject, Finding) and self.subject.effect == "breaks"


class Case:
    """What code knows of one upgrade, arranged for a model."""

    def __init__(
        self,
        row: Candidate,
        assessment: Assessment,
        research: Research,
        cache: Cache,
        partners: list[Candidate],
    ) -> None:
        """Arrange an upgrade that moves with these `partners`. Raises `DepbumpError` without its archives."""
        self.row, self.assessment, self.evidence = row, assessment, assessment.evidence
        self.analysis = self.evidence.analysis or Analysis()
        self.notes = notes_of(research)
        self.found_notes: list[Note] = []
        """The changes that the model's researcher added."""
        self.remarks: list[str] = []
        """What the consolidator made of the notes."""
        self.move = PackageMove(row.registry, row.name, row.current, self.evidence.version)
        moves = {one.name: (one.old, one.new) for one in self.evidence.indirect if one.old and one.new}
        moves |= {one.name: (one.current, one.target) for one in partners if one.target}
        self.other_moves = [PackageMove(row.registry, name, *versions) for name, versions in moves.items()]
        self.uses_in_doubt = grounds.changed_uses(self.evidence)
        known = {body.use: body for body in self.analysis.bodies}
        names = dict.fromkeys(map(grounds.body_name, self.uses_in_doubt))
        if names and (ON_IMPORT not in known or known[ON_IMPORT].status != "identical"):
            names[ON_IMPORT] = None
        self.bodies = [known.get(name) or BodyDiff(use=name, status="unread") for name in names]
        self.code = changed_code(cache, self.move, self.bodies)
        self._cache = cache

    def add_research(self, notes: list[Note]) -> None:
        """Add the changes that a researcher found."""
        self.found_notes = notes
        self.__dict__.pop("items", None)

    @cached_property
    def items(self) -> dict[int, Item]:
        """All that stands between the upgrade and `safe`, by number."""
        decision = self.assessment.decision
        standing = [one for one in decision.findings if one.counts and one.rule != findings.CHECKLIST]
        items = [
            *(Item(one, _finding_text(one), one.sites) for one in standing),
            *(
                Item(one, self._entry_text(one), one.sites)
                for one in decision.entries
                if one.status != "dismissed"
            ),
            *(Item(one, f"note, as a researcher found it: {one.line()}") for one in self.found_notes),
            *(
                Item(one, f"not traced: {one.text}", list(one.sites))
                for one in decision.gaps
                if one.code == "use"
            ),
            *self._used_names(),
        ]
        return dict(enumerate(items, 1))

    @cached_property
    def words(self) -> set[str]:
        """The last part of each name that the repo uses, and the keywords that it passes."""
        uses = self.analysis.uses
        return {_last_part(use.name) for use in uses if use.kind != "import"}.union(
            *(use.keywords for use in uses)
        )

    def related_notes(self) -> list[Note]:
        """Return the entries that are no item, but name what the repo uses or changed code behind that."""
        listed = {
            (one.version, one.source) for one in self.assessment.decision.entries if one.status != "dismissed"
        }
        reached = {_last_part(hunk.name) for hunk in self.code.hunks} - {
            _last_part(self.row.name),
            "__init__",
        }
        ranked: list[tuple[bool, bool, int, Note]] = []
        for note in self.notes:
            entry, names = note.entry, set(map(_last_part, note.entry.names))
            is_grave = entry.kind == "breaking" or entry.changes_default
            is_used = not self.words.isdisjoint(names)
            if (is_used or names & reached) and not (
                (note.version, entry.source) in listed and entry.declared
            ):
                ranked.append((not is_grave, not is_used, len(ranked), note))
        return [row[-1] for row in sorted(ranked)]

    @cached_property
    def moves_to_read_whole(self) -> list[PackageMove]:
        """The packages whose whole diff must be read to clear the uses.

        The hunks are not enough: an analyser stops following a use soon after it has found a change.
        """
        staying = None if self.evidence.staying is None else set(map(folded, self.evidence.staying))
        calls_moved = staying is not None and any(
            folded(name) not in staying for body in self.bodies for name in body.dependencies
        )
        return [self.move, *self.other_moves] if calls_moved else [self.move]

    @cached_property
    def whole_diff(self) -> str | None:
        """Every change to the code of `moves_to_read_whole`, or None if that is too much to read."""
        files = {move: self._code_files(move) for move in self.moves_to_read_whole}
        if sum(map(len, files.values())) > MOST_FILES:
            return None
        try:
            text = "\n".join(self._diff_of(move, names) for move, names in files.items() if names)
        except Unreadable:
            return None
        return text if len(text) <= LONGEST_DIFF and max(map(len, text.split("\n"))) < LONGEST_LINE else None

    def prefix_of(self, move: PackageMove) -> str:
        """Return what the names of a package's folders start with."""
        return "@" if move is self.move else f"@deps/{move.name}/"

    def why_uses_stay(self, files: Tracked) -> str:
        """Return why no reading can clear the uses, as a clause, or an empty string if one can."""
        if not grounds.may_be_unchanged(self.evidence):
            return "the project runs it as a tool, so only a run can tell"
        if withheld := [site.path for site in self.evidence.sites if not files.lines(site.path)]:
            return f"{join_names(withheld)} may not be shown to a model"
        if not self.code.is_readable:
            return "compiled or minified code changed"
        is_readable = all(self._code_of(move).is_readable for move in self.moves_to_read_whole)
        if self.whole_diff is None or not is_readable:
            return "the changes that they may reach are too many to read"
        return ""

    def _diff_of(self, move: PackageMove, names: list[str]) -> str:
        prefix = f"{self.prefix_of(move)}diff/"
        key = move.diff.old.archive.key, move.diff.new.archive.key, names, prefix
        try:
            return self._cache.remember("changes", key, str, lambda: move.diff.joined(names, prefix))
        finally:
            move.diff.close()

    def _code_files(self, move: PackageMove) -> list[str]:
        # Some packages offer helpers for tests, in a folder that is named like their own tests.
        return self._code_of(move).code_files(any("test" in use.name.lower() for use in self.uses_in_doubt))

    def _code_of(self, move: PackageMove) -> ChangedCode:
        return self.code if move is self.move else changed_code(self._cache, move, [])

    def _entry_text(self, entry: ChecklistEntry) -> str:
        same_place = (note for note in self.notes if note.entry.source == entry.source)
        note = next(
            (one for one in same_place if ParsedNote(one.entry, one.version).quote == entry.text), None
        )
        text = note.line() if note else f"{entry.version}: {entry.text}"
        return f"note that names `{entry.subject}`: {text}" if entry.sites else f"note: {text}"

    def _used_names(self) -> Iterator[Item]:
        """Yield an item for the names that share their nearest changes, or their reason for being unread."""
        alike: dict[str, list[BodyDiff]] = defaultdict(list)
        for body in self.bodies:
            alike[_fate(body)].append(body)
        by_name: dict[str, list[Use]] = defaultdict(list)
        for use in self.uses_in_doubt:
            by_name[grounds.body_name(use)].append(use)
        for fate, bodies in alike.items():
            uses = [use for body in bodies if body.use != ON_IMPORT for use in by_name[body.use]]
            sites = {
                Site(use.site.path, line) for use in uses for line in (use.site.line, *use.keywords.values())
            }
            names = ("importing it" if body.use == ON_IMPORT else f"`{body.use}`" for body in bodies)
            imports = [use.site for use in by_name[ON_IMPORT][:1]]
            yield Item(UsedName(bodies), f"use of {join_names(names, 12)}: {fate}", sorted(sites) or imports)


def notes_of(research: Research) -> list[Note]:
    return [Note(release.version, entry) for release in research.releases for entry in release.entries]


def notes_text(notes: Iterable[Note]) -> str:
    """Return the notes in full, in lines that a page can show."""
    lines = (note.line(len(note.entry.text)) for note in notes)
    return "\n".join(
        line if len(line) < LONGEST_LINE else textwrap.fill(line, LONGEST_NOTE) for line in lines
    )


def _finding_text(finding: Finding) -> str:
    said = f" The notes: {squeezed(finding.quote)}" if finding.quote else ""
    label = "proven break" if finding.effect == "breaks" else "doubt"
    return redact(f"{label}: {finding.summary.rstrip('.')} ({finding.source}).{said}")


def _fate(body: BodyDiff) -> str:
    if body.status == "changed":
        return body.reason or "it reaches changes in " + join_names(
            (".".join(one.name.split(".")[-2:]) for one in body.changed), 4
        )
    if body.status == "identical":
        return "its own code is the same, but it calls a package that moves too"
    return f"its code was not compared ({body.reason})" if body.reason else "its code was not compared"


def _last_part(name: str) -> str:
    return "".join(re.findall(r"[\w$]+", name.partition("(")[0])[-1:])
