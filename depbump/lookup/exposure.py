"""Which versions in use have known vulnerabilities, transitive ones included."""

from depbump.api.context import Context
from depbump.api.reading import Registry
from depbump.lookup import advisories
from depbump.lookup.candidate import Candidate
from depbump.lookup.environment import Environment
from depbump.records.errors import Unreachable
from depbump.records.plan import Exposure
from depbump.system.workers import parallel

Query = tuple[str, str, str]


def ask(context: Context, candidates: list[Candidate], environments: list[Environment]) -> list[Exposure]:
    """Gives each candidate its advisories, and returns those of the environments' transitive packages."""
    asking: list[tuple[Query, Registry]] = [
        ((candidate.ecosystem.name, candidate.name, candidate.current), candidate.registry)
        for candidate in candidates
    ]
    transitive = [
        ((environment.projects[0].ecosystem, *package), environment)
        for environment in environments
        for package in environment.locked
        if package not in environment.direct
    ]
    asking += [(query, environment.registry) for query, environment in transitive]

    def may_ask(pair: tuple[Query, Registry]) -> bool:
        (_, name, version), registry = pair
        try:
            return advisories.may_ask(context, registry, name, version)
        except Unreachable:
            return False

    answers = parallel(may_ask, asking)
    private = {query for (query, _), allowed in zip(asking, answers, strict=True) if not allowed}
    if private:
        context.notices.add(
            f"{len(private)} packages were not checked for vulnerabilities, as they may be private. "
            "If your index mirrors the public one, set `public-mirror = true`."
        )
    try:
        found = advisories.look_up(context, sorted({query for query, _ in asking} - private))
    except Unreachable as error:
        context.notices.add(f"Known vulnerabilities were not checked: {error}")
        return []
    for candidate, (query, _) in zip(candidates, asking, strict=False):
        candidate.advisories = found.get(query, [])
    return [
        Exposure(
            ecosystem=query[0],
            name=query[1],
            version=query[2],
            file=environment.projects[0].lock or environment.projects[0].manifest,
            through=environment.through(query[1]),
            advisories=found[query],
        )
        for query, environment in transitive
        if found.get(query)
    ]
