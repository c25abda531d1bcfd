"""Gathers the evidence on one move: from the archives, from the notes, and from the repo's code."""

from collections import defaultdict
from functools import partial

from msgspec.structs import replace

from depbump.api.plugins import Ecosystem
from depbump.assess import dropped_support, match_notes, tools
from depbump.assess.analyzer_pool import AnalyzerPool, Question
from depbump.assess.policy import as_finding
from depbump.assess.transitive import Forced, is_named
from depbump.assess.verdict import Evidence, merge
from depbump.lookup.candidate import Candidate
from depbump.project.selection import matches
from depbump.records.analysis import Analysis
from depbump.records.findings import Finding, Site
from depbump.records.project import Project
from depbump.records.research import Entry, Research
from depbump.records.wording import join_names
from depbump.system.cache import digest
from depbump.system.workers import once

EXCERPT = 200


class EvidenceCollector:
    def __init__(self, comparer: AnalyzerPool, projects: list[Project]) -> None:
        self.comparer, self.projects = comparer, projects
        self.context, self.repo = comparer.context, comparer.repo

    def assess(
        self,
        candidate: Candidate,
        version: str,
        research: Research,
        moves: dict[str, str],
        forced: list[Forced],
    ) -> Evidence:
        """`research` may reach past `version`."""
        research = _up_to(research, candidate, version)
        archives = [
            candidate.registry.archive(candidate.name, one).key for one in (candidate.current, version)
        ]
        place = self._state(), candidate.dependency, candidate.current
        key = place, version, archives, moves, forced, research.releases, research.missing
        evidence = self.context.cache.get("assessments", key, Evidence)
        if evidence is None:
            evidence = self._gather(candidate, version, research, moves)
            dragged = [finding for one in forced for finding in self._dragged(candidate, one)]
            evidence.findings = merge(evidence.findings + dragged)
            if not self.context.http.had_failure:
                self.context.cache.put("assessments", key, evidence)
        for finding in evidence.findings:
            finding.accepted = self.acceptance(candidate, finding)
        return evidence

    @once
    def _state(self) -> str:
        """A lock that git ignores is outside the fingerprint, so the projects count too."""
        locks = {id(project.locked): project.locked for project in self.projects}
        projects = [replace(project, locked=[]) for project in self.projects]
        return digest(self.repo.fingerprint, projects, list(locks.values()))

    def _gather(
        self, candidate: Candidate, version: str, research: Research, moves: dict[str, str]
    ) -> Evidence:
        comparison = self.comparer.compare(candidate, Question(candidate.current, version, moves))
        compatible = candidate.versions.compatible(candidate.current, version) or version == candidate.current
        notes = match_notes.readings(research)
        is_noted = bool(research.releases) and not research.missing
        comparison.findings += map(as_finding, comparison.observations)
        statuses = {body.use: body.status for body in comparison.bodies}
        if statuses:
            comparison.harmless = set(statuses.values()) == {"identical"}
            for use in comparison.uses:
                use.changed = {"identical": False, "changed": True}.get(statuses.get(use.name, ""))
        telling = [one for one in comparison.findings if one.kind != "rewritten"]
        findings = match_notes.tie(notes, merge(telling), comparison.uses, compatible)
        findings += [] if is_noted else _rewritten(candidate.name, comparison)
        findings += tools.findings(candidate.name, comparison, notes, self.repo, compatible)
        declared = Site(candidate.dependency.manifest, candidate.dependency.line or 1)
        findings += dropped_support.findings(research, partial(self._installed, candidate, moves), declared)
        return Evidence(
            findings=merge(findings),
            gaps=sorted({gap if isinstance(gap, str) else gap.text for gap in comparison.gaps}),
            uses=len({use.site for use in comparison.uses}),
            places=_places(comparison),
            is_run=bool(comparison.runs),
            harmless=comparison.harmless,
            compatible=compatible,
            unnoted=research.missing,
            noted=is_noted,
        )

    def _installed(self, candidate: Candidate, moves: dict[str, str], name: str) -> str | None:
        """Another direct dependency's version, once the candidate's group has moved."""
        name, project = candidate.versions.canonical(name), candidate.project
        beside = self._declared(project.ecosystem, project.root)
        return None if name == candidate.name else moves.get(name) or beside.get(name)

    @once
    def _declared(self, ecosystem: str, root: str) -> dict[str, str | None]:
        projects = (one for one in self.projects if (one.ecosystem, one.root) == (ecosystem, root))
        return {one.name: one.current for project in projects for one in project.dependencies}

    def _dragged(self, candidate: Candidate, forced: Forced) -> list[Finding]:
        if not self._is_named(candidate.ecosystem, forced.name):
            return []
        package = candidate.registry.package(forced.name)
        if not package:
            return []
        other = Candidate(
            candidate.project, replace(candidate.dependency, name=forced.name), candidate.registry, package
        )
        old = forced.now if other.versions.parse(forced.now) else other.newest_in(forced.now)
        new = other.newest_in(forced.range)
        if not old or not new or other.versions.admits(forced.range, old):
            return []
        analysis = self.comparer.compare(candidate, Question(old, new, transitive=forced.name))
        findings = [*analysis.findings, *map(as_finding, analysis.observations)]
        cause = f"It takes {forced.name} from {old} to {new}: "
        return [replace(one, summary=cause + one.summary) for one in findings if one.effect == "breaks"]

    @once
    def _is_named(self, ecosystem: Ecosystem, package: str) -> bool:
        return is_named(self.repo, ecosystem, self.projects, package)

    def acceptance(self, candidate: Candidate, finding: Finding) -> str | None:
        for accept in self.context.settings.accept:
            applies = accept.finding in (finding.subject, finding.kind) and not accept.expired
            if applies and matches(accept.name, candidate.dependency):
                return accept.reason
        return None

    def excerpted(self, finding: Finding) -> Finding:
        """Code goes into the plan alone: the cache is shared between repos."""
        return replace(
            finding, sites=[Site(site.path, site.line, self._line(site)) for site in finding.sites]
        )

    def _line(self, site: Site) -> str:
        return "".join(self._lines(site.path)[site.line - 1 : site.line]).strip()[:EXCERPT]

    @once
    def _lines(self, path: str) -> list[str]:
        return self.repo.text(path).split("\n") if path in self.repo else []


def _rewritten(package: str, comparison: Analysis) -> list[Finding]:
    """As one finding: they name no effect, so each would tell the reader the same."""
    found = merge(one for one in comparison.findings if one.kind == "rewritten")
    names = join_names([f"`{one.subject}`" for one in found])
    summary, sites = f"The code behind {names} has changed widely", [at for one in found for at in one.sites]
    return [replace(one, subject=package, summary=summary, sites=sites) for one in found[:1]]


def _places(comparison: Analysis) -> dict[str, list[Site]]:
    places = defaultdict(
        set, {"(runs it)": set(comparison.runs), "(configures it)": set(comparison.configures)}
    )
    for use in comparison.uses:
        places[use.name].add(use.site)
    return {name: sorted(sites) for name, sites in sorted(places.items()) if sites}


def _up_to(research: Research, candidate: Candidate, version: str) -> Research:
    order, end = candidate.order, candidate.order(version)

    def standing(entry: Entry) -> Entry:
        return (
            replace(entry, kind="breaking") if entry.reverted_in and order(entry.reverted_in) > end else entry
        )

    releases = [
        replace(release, entries=list(map(standing, release.entries)))
        for release in research.releases
        if order(release.version) <= end
    ]
    return replace(
        research, releases=releases, missing=[one for one in research.missing if order(one) <= end]
    )
