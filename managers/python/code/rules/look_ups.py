"""Withdraws the proof that code is the same, where what is looked up at run time may still differ."""

from msgspec.structs import replace

from depbump.records.analysis import ON_IMPORT, BodyDiff
from depbump.system.cache import Cache

from ....analysis.bodies import EVERY_MEMBER
from ..model.call_graph import WHOLE_PACKAGE
from ..model.evaluator import VERSION_NAME
from ..model.version_pair import VersionPair
from ..usage.current import CurrentUsage
from .bodies import Reach, compare_bodies

_UNNAMED = "other code of it differs, which a framework or a look-up could reach"


def with_look_ups(
    cache: Cache, pair: VersionPair, reach: Reach, usage: CurrentUsage, bodies: list[BodyDiff]
) -> list[BodyDiff]:
    """Return the bodies, less those that a look at the version or an unnamed method puts in doubt."""
    # The comparison passes over the package's own version, since each release has another.
    doubts = {name: "it is the package's version" for name in reach.named if _is_version(pair, name)}
    if path := next(filter(usage.covers, usage.code.look_ups.of_versions().get(usage.name, ())), None):
        doubts[ON_IMPORT] = f"{path} asks for the package's version"
    bodies = [
        replace(each, status="unread", reason=doubts[each.use])
        if each.use in doubts and each.status == "identical"
        else each
        for each in bodies
    ]
    relied_on = {ON_IMPORT, *reach.relied_on}
    is_same = all(each.status == "identical" for each in bodies if each.use in relied_on)
    return _with_all_in_reach(cache, pair, reach, usage) if is_same else bodies


def _is_version(pair: VersionPair, name: str) -> bool:
    module, _, last = name.rpartition(".")
    return bool(VERSION_NAME.fullmatch(last)) and pair.old.package.has(module)


def _with_all_in_reach(cache: Cache, pair: VersionPair, reach: Reach, usage: CurrentUsage) -> list[BodyDiff]:
    """Compare again, with all that the code spells and with every method, which a framework may call.

    What differs is not named, or a note on a method that nothing names would be put to the reader.
    """
    more = {*reach.more, *usage.spelled_reach}
    # A dependent loads only what the repo names to it.
    if not usage.code.tree.is_archive and any(map(usage.covers, usage.code.look_ups.of_any_module())):
        more.add(WHOLE_PACKAGE)
    reach = replace(
        reach, more=sorted(more), imported=sorted({*reach.imported, *(module for module, _ in more)})
    )
    wider = compare_bodies(cache, pair, reach, {EVERY_MEMBER}, verdict_only=False)
    return [
        each if each.status == "identical" else BodyDiff(use=each.use, status="changed", reason=_UNNAMED)
        for each in wider
    ]
