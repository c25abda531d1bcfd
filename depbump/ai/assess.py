"""The impact assessor: reads the repo, with no network. It makes claims on lines; code draws the verdict."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from depbump.ai.consolidate import Note
from depbump.ai.file_tools import FileTools, RejectedClaim, data, squeezed
from depbump.ai.privacy import Tracked, redact
from depbump.ai.task import Task
from depbump.assess.environment_assessor import Assessment
from depbump.lookup.candidate import Candidate
from depbump.records.analysis import Analysis
from depbump.records.findings import Finding, Site
from depbump.records.research import Research
from depbump.records.wording import count

SHOWN = 240
EVIDENCE_SHOWN = 5000
NOTES_SHOWN = 2000
LONGEST = 500


class Line(Struct):
    about: str
    effect: Literal["breaks", "review", "none"]
    path: str
    line: int
    code: str
    reason: str
    new: str = ""


class Cleared(Struct):
    about: str
    reason: str


class Question(Struct):
    about: str
    question: str


class Opinion(Struct):
    lines: list[Line] = []
    cleared: list[Cleared] = []
    questions: list[Question] = []


class Case:
    """One upgrade before the assessor. Its items have ids such as `A1`, where `A` is the upgrade itself."""

    def __init__(
        self, id: str, row: Candidate, assessment: Assessment, research: Research, notes: list[Note]
    ) -> None:
        self.research = research
        self.id, self.row, self.assessment, decision = id, row, assessment, assessment.decision
        self.places = _places(assessment.evidence.analysis or Analysis())
        used = {word for name in self.places for word in re.findall(r"\w+", name)[1:]}
        notes = sorted(notes, key=lambda note: (not _mentions(note, used), not note.entry.by_model))
        findings = [one for one in decision.findings if one.counts and one.kind != "open-note"]
        items: list[Finding | str | Note] = [*findings, *(gap.text for gap in decision.gaps), *notes]
        self.items = {f"{id}{number}": item for number, item in enumerate(items, 1)}

    def evidence(self, files: Tracked) -> Iterator[str]:
        for id, item in self.items.items():
            if isinstance(item, Finding):
                yield f"{id} {'proven break' if item.effect == 'breaks' else 'to review'}: {item.summary}"
                yield from [f"  notes: {squeezed(item.quote)[:SHOWN]}"] * bool(item.quote)
                yield from (f"  {cited(site, files)}" for site in item.sites)
            elif isinstance(item, str):
                yield f"{id} gap: {item}"
        names: dict[Site, list[str]] = {}
        for name, sites in self.places.items():
            for site in sites:
                names.setdefault(site, []).append(name)
        for site in sorted(names):
            yield f"uses {', '.join(names[site])}: {cited(site, files)}"

    def notes(self) -> Iterator[str]:
        return (f"{id} {item.line(SHOWN)}" for id, item in self.items.items() if isinstance(item, Note))


class Assessor(Task[Opinion]):
    stage = "assess"
    claims = {"lines": Line, "cleared": Cleared, "questions": Question}
    turns = 12
    desk: FileTools

    def __init__(self, cases: list[Case], files: Tracked, background: list[str], room: int) -> None:
        self.cases, self.files, desk = {case.id: case for case in cases}, files, FileTools(files)
        parts, share = [data("\n".join(background)[: room // 6])], room // (3 * len(cases))
        for case in cases:
            row, assessment = case.row, case.assessment
            heading = (
                f"Upgrade {case.id}: {row.name} {row.current} to {row.target}, in {row.dependency.manifest}"
            )
            evidence = "\n".join(
                [f"So far {assessment.verdict}: {assessment.decision.reason}", *case.evidence(files)]
            )
            parts += [heading, desk.excerpt(f"@{case.id}-code", redact(evidence), min(EVIDENCE_SHOWN, share))]
            desk.papers[f"@{case.id}-notes"] = redact(notes_text(case.research))
            if notes := redact("\n".join(case.notes())):
                parts += ["Its changes:", desk.excerpt(f"@{case.id}-changes", notes, min(NOTES_SHOWN, share))]
        first = cases[0].row
        name = f"{first.ecosystem.name}-{first.name}-{first.current}-{first.dependency.manifest}"
        super().__init__(name, "\n".join(parts), Opinion(), desk)
        self.inputs = files.repo.fingerprint, list(files.names), desk.papers.copy()

    def admit(self, claim: Line | Cleared | Question) -> None:
        case = self.cases.get(claim.about.rstrip("0123456789"))
        if not case:
            raise RejectedClaim(f"There is no upgrade or item {claim.about[:20]}.")
        if isinstance(claim, Line):
            self._check_line(claim)
            _check_item(claim, case.items.get(claim.about), self.files.lines(claim.path)[claim.line - 1])
            self.result.lines.append(replace(claim, reason=_short(claim.reason), new=claim.new[:LONGEST]))
        elif isinstance(claim, Question):
            self.result.questions.append(Question(case.id, _short(claim.question)))
        elif case.assessment.verdict == "breaks":
            raise RejectedClaim("It has a proven break, so it cannot be cleared.")
        elif claim.about != case.id or not claim.reason.strip():
            raise RejectedClaim("Give the upgrade's letter, and a reason. Items are answered in `lines`.")
        else:
            for paper in f"@{case.id}-code", f"@{case.id}-changes":
                if paper in self.desk.papers and (unseen := self.desk.unseen(paper)):
                    raise RejectedClaim(f"First read the rest of `{paper}`, from line {min(unseen)}.")
            self.result.cleared.append(Cleared(case.id, _short(claim.reason)))

    def _check_line(self, claim: Line) -> None:
        rows, code = self.files.lines(claim.path), squeezed(claim.code)
        if not 0 < claim.line <= len(rows):
            raise RejectedClaim(f"There is no line {claim.line} of {claim.path[:100]} that you may read.")
        row = squeezed(rows[claim.line - 1])
        if code not in row or len(code) < max(1, min(len(row), 6)):
            raise RejectedClaim(f"Line {claim.line} does not hold that code. Read it again.")

    def finish(self) -> None:
        if self.dropped:  # what was dropped may have been a real break, miscited
            self.result.cleared = []


def _places(analysis: Analysis) -> dict[str, list[Site]]:
    """Return each name that the repo uses, and where."""
    places = {"(runs it)": set(analysis.runs), "(configures it)": set(analysis.configures)}
    for use in analysis.uses:
        places.setdefault(use.name, set()).add(use.site)
    return {name: sorted(sites) for name, sites in sorted(places.items()) if sites}


def _check_item(claim: Line, item: Finding | str | Note | None, row: str) -> None:
    if item is None:
        raise RejectedClaim(f"There is no item {claim.about[:20]}. A line must be about a listed item.")
    if claim.effect != "none":
        return
    if isinstance(item, Finding) and item.effect == "breaks":
        raise RejectedClaim("A proven break cannot be cleared.")
    if isinstance(item, Finding) and Site(claim.path, claim.line) not in item.sites:
        raise RejectedClaim("To dismiss a finding, cite its own lines.")
    if isinstance(item, str):
        names = [re.findall(r"\w+", span.partition("(")[0])[-1:] for span in re.findall("`([^`]+)`", item)]
        if claim.path not in item and not any(name and name[0] in row for name in names):
            raise RejectedClaim("To close a gap, cite the file or a use of the name that it is about.")


def overview(files: Tracked, rows: list[Candidate]) -> str:
    folders: dict[str, int] = {}
    for name in files.names:
        top = "".join(name.partition("/")[:2])
        folders[top] = folders.get(top, 0) + 1
    largest = sorted(folders, key=lambda top: -folders[top])[:12]
    listed = ", ".join(f"{top} ({count(folders[top], 'file')})" if "/" in top else top for top in largest)
    project = rows[0].project
    runtime = f", on {rows[0].ecosystem.runtime} {project.runtime}" if project.runtime else ""
    return f"The repo uses {project.manager}{runtime}. It holds {listed}."


def notes_text(research: Research) -> str:
    return "\n".join(
        f"{release.version}: {entry.text}" for release in research.releases for entry in release.entries
    )


def _mentions(note: Note, used: set[str]) -> bool:
    return any(not used.isdisjoint(re.findall(r"\w+", name)[-1:]) for name in note.entry.names)


def cited(site: Site, files: Tracked) -> str:
    rows = files.lines(site.path)[site.line - 1 : site.line]
    return f"{site.path}:{site.line}|{rows[0].strip()[:160] if rows else '(withheld)'}"


def _short(text: str) -> str:
    return squeezed(text)[:LONGEST]
