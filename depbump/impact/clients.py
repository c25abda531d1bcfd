"""Assesses the repo's other dependencies as clients of the one that moves."""

import re

from msgspec import Struct
from msgspec.structs import replace

from depbump.context import Context
from depbump.errors import DepbumpError
from depbump.lookup.candidate import Candidate
from depbump.lookup.environment import Environment, Member, member
from depbump.protocols import Subject
from depbump.workers import once

_NOT_RUN = re.compile(
    r"(^|/)(_?_?tests?_?_?|testing|examples?|docs?|benchmarks?)/|(^|/)(conftest|test_[^/]*)\.|[._]test\."
)


class Clash(Struct, frozen=True):
    """A client's published code uses something that the new version no longer has."""

    summary: str
    source: str


class Clients:
    def __init__(self, context: Context, environment: Environment) -> None:
        self.context, self.environment = context, environment

    def of(self, candidate: Candidate) -> list[Member]:
        """Those that share the candidate's copy, other than the ones that it brings in and moves itself."""
        environment, admits = self.environment, candidate.versions.admits
        return [
            client
            for client in environment.clients.get(candidate.name, [])
            if admits(environment.caps(client)[candidate.name], candidate.current)
            and (client in environment.direct or environment.through(client.name) != [candidate.name])
        ]

    def clash(self, candidate: Candidate, version: str, client: Member) -> Clash | None:
        """Raises `DepbumpError` if the client's code cannot be had."""
        return self._clash(member(candidate), version, client)

    @once
    def _clash(self, package: Member, version: str, client: Member) -> Clash | None:
        candidate = self.environment.direct[package][0]
        range = self.environment.caps(client).get(package.name)
        if range is None or not candidate.versions.admits(range, version):
            return None  # it no longer uses the package, or its cap already says that it does not fit
        if candidate.level(version) == "patch" or self._postdates(client, candidate, version):
            return None
        archive = candidate.registry.archive(*client)
        ends = [candidate.registry.archive(package.name, one).key for one in (package.version, version)]

        def compare() -> list[Clash]:
            subject = Subject(
                project=replace(candidate.project, root="", dependencies=[], locked=[]),
                dependency=replace(candidate.dependency, alias=None, features=[]),
                current=package.version,
                target=version,
                registry=candidate.registry,
                covers=lambda path: not _NOT_RUN.search(path),
                breaks_only=True,
            )
            findings = candidate.ecosystem.analyzer(archive, self.context).compare(subject).findings
            broken = sorted(
                (one.sites[0], one.summary) for one in findings if one.effect == "breaks" and one.sites
            )
            return [Clash(summary, archive.cite(site.path, site.line)) for site, summary in broken[:1]]

        key = archive.key, ends, candidate.project.runtime
        return next(iter(self.context.cache.remember("clients", key, list[Clash], compare)), None)

    def _postdates(self, client: Member, candidate: Candidate, version: str) -> bool:
        """A client that was released after this minor line began, and admits it, has had it to test with."""
        line = candidate.order(version).release[:2]
        first = next(
            (one for one in candidate.newer if candidate.order(one.version).release[:2] == line), None
        )
        try:
            package = candidate.registry.package(client.name)
        except DepbumpError:
            return False
        released = (
            [one.published for one in package.releases if one.version == client.version] if package else []
        )
        return bool(first and first.published and released and (released[0] or 0) > first.published)
