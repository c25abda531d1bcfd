"""`depbump research`: what the notes say of one upgrade, with no repo."""

from argparse import ArgumentParser, Namespace

from depbump.api import plugins
from depbump.api.context import Context
from depbump.api.reading import Registry
from depbump.cli import session
from depbump.cli.commands import options
from depbump.lookup import advisories, privacy
from depbump.records.errors import DepbumpError, Unreachable
from depbump.records.research import Research, VersionChange
from depbump.research.notes.span import number
from depbump.research.researcher import Researcher
from depbump.system.console import say


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("package", metavar="ECOSYSTEM:NAME", help="such as pypi:demo or npm:@scope/demo")
    parser.add_argument("current", metavar="FROM", help="the version in use")
    parser.add_argument("target", metavar="TO", help="the version to move to")
    parser.add_argument(
        "--notes",
        action="append",
        metavar="FILE_OR_URL",
        help="more notes to read; with --offline, the only ones (repeatable)",
    )
    for add in options.output, options.sources:
        add(parser)


def run(arguments: Namespace) -> int:
    change = _change(arguments)
    with session.opened(arguments, None) as context:
        registry = None
        if not (arguments.notes and context.settings.offline):
            registry = plugins.ecosystem(change.ecosystem).registry(context, None)
            change = _as_published(change, registry)
        researcher = Researcher(context, arguments.notes or ())
        research = researcher.research(change, registry)
        if registry and "advisories" in context.settings.sources:
            _add_advisories(context, registry, research)
        session.show(context, research)
        for notice in sorted(context.notices | context.unchecked):
            say(f"depbump: {notice}")
        return Unreachable.status if "registry" in researcher.gaps.failed else 0


def _change(arguments: Namespace) -> VersionChange:
    ecosystem, _, name = arguments.package.partition(":")
    if not ecosystem or not name:
        raise DepbumpError(f"{arguments.package!r} names no ecosystem. Write it as in pypi:demo or npm:demo.")
    for version in arguments.current, arguments.target:
        if number(version).stage < 0:
            raise DepbumpError(f"{version!r} is not a version. Give one such as 1.2.0.")
    if number(arguments.current) >= number(arguments.target):
        raise DepbumpError(
            f"{arguments.target} is not above {arguments.current}. Give the older version first."
        )
    return VersionChange(ecosystem.lower(), name, arguments.current, arguments.target)


def _as_published(change: VersionChange, registry: Registry) -> VersionChange:
    name = plugins.ecosystem(change.ecosystem).versions.canonical(change.name)
    package = registry.package(name)
    if not package or not package.releases:
        raise DepbumpError(f"The registry has no package named {name}. Check the name and the ecosystem.")
    spellings = {number(release.version): release.version for release in package.releases}
    if number(change.target) not in spellings:
        newest = package.latest or package.releases[-1].version
        raise DepbumpError(f"{name} has no release {change.target}. Its newest is {newest}.")
    current = spellings.get(number(change.current), change.current)
    return VersionChange(change.ecosystem, name, current, spellings[number(change.target)])


def _add_advisories(context: Context, registry: Registry, research: Research) -> None:
    if not privacy.is_public(context, registry, research.name):
        research.tried.append("advisories: not asked, as the package may be private")
        return
    query = research.ecosystem, research.name, research.current
    try:
        research.advisories = advisories.look_up(context, [query])[query]
    except Unreachable as error:
        research.gaps.append(f"advisories: {error}")
        context.unchecked.add(f"Vulnerabilities were not looked up: {error}")
    else:
        research.tried.append(f"advisories: OSV knows of {len(research.advisories)} in {research.current}")
