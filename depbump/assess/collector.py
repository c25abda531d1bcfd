"""Collects the evidence that the archives, the notes and the repo's own files give on one move."""

from functools import partial

from msgspec.structs import replace

from depbump.api import plugins
from depbump.assess import match_notes
from depbump.assess.analyzer_pool import AnalyzerPool, Question
from depbump.assess.assessment_cache import AssessmentCache
from depbump.assess.checklist import Checklist
from depbump.assess.held_names import HeldNames
from depbump.assess.modules import top_modules
from depbump.assess.note_subjects import ParsedNote, split
from depbump.assess.repo_text import RepoText
from depbump.lookup.candidate import Candidate
from depbump.records.analysis import Analysis, Certainty, Gap, Observation
from depbump.records.evidence import Evidence
from depbump.records.plan import IndirectMove
from depbump.records.project import Project
from depbump.records.research import Entry, Research
from depbump.system.workers import once


class EvidenceCollector:
    def __init__(self, pool: AnalyzerPool, projects: list[Project], cache: AssessmentCache) -> None:
        self.pool, self.projects, self.cache = pool, projects, cache
        self.context, self.text = pool.context, RepoText(pool.repo)

    def collect(
        self, row: Candidate, version: str, research: Research, moves: dict[str, str], *, verdict_only: bool
    ) -> Evidence:
        """Return the evidence on `version`. `research` may reach past it; `moves` are the group's others.

        With `verdict_only`, the comparison may end early, leaving more uses in doubt than need be. It
        does not where a breaking entry is declared, as that may name code far behind a use.
        """
        releases = (one for one in research.releases if row.order(one.version) <= row.order(version))
        verdict_only = verdict_only and not any(entry.declared for one in releases for entry in one.entries)
        question = Question(row.name, row.current, version, moves, verdict_only=verdict_only)
        archives = [row.registry.archive(row.name, one).key for one in (row.current, version)]
        key = row.dependency, question, archives, research.releases, research.missing
        evidence = self.cache.remember(key, Evidence, lambda: self._collect(row, question, research))
        evidence.gaps += [Gap("notes", text) for text in research.unanswered]
        return evidence

    def _collect(self, row: Candidate, question: Question, research: Research) -> Evidence:
        version, moves = question.new, question.moves
        evidence, notes = bare_evidence(row, version), _notes_up_to(version, row, research)
        advice = {
            name: note.entry.replacement
            for note in notes
            if note.entry.replacement
            for name in note.entry.names
        }
        evidence.analysis = self.pool.compare(row, replace(question, replacements=advice))
        analysis = evidence.analysis or Analysis()
        for observation in analysis.observations:
            match_notes.corroborate(observation, notes)
        held = HeldNames(row.name, analysis, self.text, self.pool.scope(row))
        installed = partial(self._installed, row, moves)
        checklist = Checklist(analysis, held, installed, evidence.declaration, evidence.is_compatible)
        evidence.entries = checklist.entries(notes)
        evidence.break_behind_uses = next(iter(checklist.maybe_reached), "")
        told = {(one.quote, site) for one in analysis.observations for site in one.sites}
        evidence.observations = [
            one for one in checklist.uses.deprecations(notes) if (one.quote, one.sites[0]) not in told
        ]
        # They have been matched against the notes, and any of them may be a password.
        analysis.uses = [replace(use, literals=[]) if use.literals else use for use in analysis.uses]
        if row.ecosystem.is_interpreter:
            _narrow_for_runtime(evidence, analysis)
        evidence.is_stubs = bool(row.registry.metadata(row.name, version).describes)
        evidence.removal_in_minor = removal_in_minor(row, research)
        evidence.unnoted = [one for one in research.missing if row.order(one) <= row.order(version)]
        listed = {row.order(note.version).release[0] for note in notes if note.entry.declared}
        majors = range(row.order(row.current).release[0] + 1, row.order(version).release[0] + 1)
        evidence.lists_breaks = bool(listed) and listed.issuperset(majors)
        return evidence

    def _installed(self, row: Candidate, moves: dict[str, str], name: str) -> str | None:
        """Return another direct dependency's version, once the row's group has moved."""
        name, project = row.versions.canonical(name), row.project
        beside = self._declared(project.ecosystem, project.root)
        return None if name == row.name else moves.get(name) or beside.get(name)

    @once
    def _declared(self, ecosystem: str, root: str) -> dict[str, str | None]:
        projects = (one for one in self.projects if (one.ecosystem, one.root) == (ecosystem, root))
        return {one.name: one.current for project in projects for one in project.dependencies}

    def indirect_breaks(self, row: Candidate, move: IndirectMove) -> list[Observation]:
        """Return what an indirect move asks of the repo: a declaration, or a change where it is imported."""
        if move.is_peer:
            return [_new_peer(row, move)]
        key = row.dependency, move
        return self.cache.remember(key, list[Observation], lambda: self._indirect_breaks(row, move))

    def _indirect_breaks(self, row: Candidate, move: IndirectMove) -> list[Observation]:
        if not move.old:
            return []
        modules: set[str] = set()
        if not row.ecosystem.steady_minors:  # only its archive tells what a Python package is imported as
            modules = top_modules(row.registry.archive(move.name, move.old), self.context.cache)
        if not self.text.may_import(move.name, *modules):
            return []
        question = Question(move.name, move.old, move.new or move.old, breaks_only=bool(move.new))
        analysis = self.pool.compare(row, question) or Analysis()
        # Without a lock's edges, something further down may bring in the version that the repo needs.
        is_settled = row.ecosystem.takes_lowest or any(one.requires for one in row.project.locked)
        certainty: Certainty = "proven" if is_settled else "likely"
        if move.new:
            cause = f"It also moves {move.name} from {move.old} to {move.new}: "
            proven = [one for one in analysis.observations if one.certainty == "proven" and not one.guarded]
            return [replace(one, summary=cause + one.summary, certainty=certainty) for one in proven]
        imports = [use.site for use in analysis.uses if use.kind == "import" and not use.guarded]
        if not imports:
            return []
        gone = Observation(
            rule="indirect.leaves",
            kind="module-removed",
            certainty=certainty,
            subject=move.name,
            summary=f"{row.name} no longer brings in {move.name}, which {imports[0].path} imports",
            source=f"the requirements of {row.name}",
            sites=imports if certainty == "proven" else [row.dependency.site],
            fix=f"Declare {move.name} in {row.dependency.manifest}.",
        )
        return [gone]


def _narrow_for_runtime(evidence: Evidence, analysis: Analysis) -> None:
    """Keep the entries on an argument that the repo passes. One on a whole name becomes a remark.

    A runtime's notes hold hundreds of entries, and only a run clears it, which needs no list of uses.
    Its deprecations are read from its stubs.
    """
    applying = [  # a bare name, such as `split`, may be any module's
        entry
        for entry in evidence.entries
        if entry.status == "applies" and ".".join(split(entry.subject)[-2:]) in entry.text
    ]
    evidence.entries = [entry for entry in applying if "(" in entry.subject]
    evidence.observations = [
        Observation(
            rule="notes.remark",
            kind="noted-change",
            certainty="hint",
            subject=entry.subject,
            summary=f"The notes of {entry.version} tell of a change to `{entry.subject}`",
            source=entry.source,
            sites=entry.sites,
            quote=entry.text,
        )
        for entry in applying
        if entry not in evidence.entries
    ]
    analysis.uses, analysis.bodies = [], []


def _new_peer(row: Candidate, move: IndirectMove) -> Observation:
    """Some installers add a missing peer by themselves and others do not, so it is no proven break."""
    return Observation(
        rule="indirect.new-peer",
        kind="peer-required",
        certainty="likely",
        subject=move.name,
        summary=f"{row.name} now needs the project to install {move.name}",
        source=f"the requirements of {row.name}",
        sites=[row.dependency.site],
        fix=f"Add {move.name} {move.new} to {row.dependency.manifest}, as `apply` and `upgrade` do.",
    )


def bare_evidence(row: Candidate, version: str) -> Evidence:
    """Return what the version numbers alone say of a move."""
    return Evidence(
        name=row.name,
        version=version,
        declaration=row.dependency.site,
        level=row.level(version),
        doubt=row.doubt,
        can_run=plugins.host(row.project).has("checks"),
        is_compatible=version == row.current or row.versions.compatible(row.current, version),
    )


def removal_in_minor(row: Candidate, research: Research) -> str:
    """Return the first minor release whose notes say that it removes a name, or ""."""
    for release in research.releases:
        _, minor, patch = row.order(release.version).release
        if minor and not patch:
            named = (
                one for one in release.entries if one.kind == "breaking" and one.scope == "use" and one.names
            )
            if any(one.loud and ParsedNote(one, release.version).is_removal for one in named):
                return release.version
    return ""


def _notes_up_to(version: str, row: Candidate, research: Research) -> list[ParsedNote]:
    order, end = row.order, row.order(version)

    def standing(entry: Entry) -> Entry:
        is_undone_later = entry.reverted_in and order(entry.reverted_in) > end
        return replace(entry, kind="breaking", reverted_in=None) if is_undone_later else entry

    return [
        ParsedNote(standing(entry), release.version)
        for release in research.releases
        if order(release.version) <= end
        for entry in release.entries
        if entry.names
        or entry.kind in ("breaking", "deprecation")
        or entry.changes_default
        or entry.reverted_in
    ]
