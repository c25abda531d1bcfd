"""Assesses the repo's other dependencies as clients of the one that moves."""

from msgspec import Struct

from depbump.assess.analyzer_pool import AnalyzerPool, Question
from depbump.assess.policy import as_finding
from depbump.lookup.candidate import Candidate
from depbump.lookup.environment import Environment, PackageVersion, member
from depbump.records.errors import DepbumpError
from depbump.system.workers import once


class Clash(Struct, frozen=True):
    """A client's published code uses something that the new version no longer has."""

    client: str
    summary: str
    source: str


class Clients:
    def __init__(self, comparer: AnalyzerPool, environment: Environment) -> None:
        self.comparer, self.environment = comparer, environment

    def of(self, candidate: Candidate) -> list[PackageVersion]:
        """Those that share the candidate's copy, other than the ones that it brings in and moves itself."""
        environment, admits = self.environment, candidate.versions.admits
        return [
            client
            for client in environment.clients.get(candidate.name, [])
            if admits(environment.caps(client)[candidate.name], candidate.current)
            and (client in environment.direct or environment.through(client.name) != [candidate.name])
        ]

    def clash(self, candidate: Candidate, version: str, client: PackageVersion) -> Clash | None:
        """Raises `DepbumpError` if the client's code cannot be had."""
        return self._clash(member(candidate), version, client)

    @once
    def _clash(self, package: PackageVersion, version: str, client: PackageVersion) -> Clash | None:
        candidate = self.environment.direct[package][0]
        range = self.environment.caps(client).get(package.name)
        if range is None or not candidate.versions.admits(range, version):
            return None  # it no longer uses the package, or its cap already says that it does not fit
        tested = self._tested_with(client, candidate)
        if candidate.order(tested).release[:2] >= candidate.order(version).release[:2]:
            return None
        if candidate.ecosystem.steady_minors and candidate.versions.compatible(tested, version):
            return None
        # What was already gone when the client came out is behind a path that it knows not to take.
        clash = self._compare(candidate, client, package.version, version)
        return clash and self._compare(candidate, client, tested, version)

    def _compare(self, candidate: Candidate, client: PackageVersion, old: str, new: str) -> Clash | None:
        archive = candidate.registry.archive(*client)

        def compare() -> list[Clash]:
            analysis = self.comparer.compare(candidate, Question(old, new, client=client))
            findings = [*analysis.findings, *map(as_finding, analysis.observations)]
            broken = sorted(
                (one.sites[0], one.summary) for one in findings if one.effect == "breaks" and one.sites
            )
            return [
                Clash(archive.label, summary, archive.cite(site.path, site.line))
                for site, summary in broken[:1]
            ]

        ends = [candidate.registry.archive(candidate.name, version).key for version in (old, new)]
        key = archive.key, ends, candidate.project.runtime
        return next(iter(self.comparer.context.cache.remember("clients", key, list[Clash], compare)), None)

    def _tested_with(self, client: PackageVersion, candidate: Candidate) -> str:
        """The newest version that the client admits and had to test with when it came out."""
        try:
            package = candidate.registry.package(client.name)
        except DepbumpError:
            package = None
        releases = package.releases if package else []
        born = next((one.published for one in reversed(releases) if one.version == client.version), None) or 0
        range = self.environment.caps(client)[candidate.name]
        earlier = (one.version for one in reversed(candidate.newer) if one.published and one.published < born)
        return next((one for one in earlier if candidate.versions.admits(range, one)), candidate.current)
