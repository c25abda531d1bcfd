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


def with_look_ups(
    cache: Cache, pair: VersionPair, reach: Reach, usage: CurrentUsage, bodies: list[BodyDiff]
) -> list[BodyDiff]:
    """Return the bodies, less those that a look at the version or a computed name puts in doubt."""
    # The comparison passes over the package's own version, since each release has another.
    doubts = {name: "it is the package's version" for name in reach.named if _is_version(pair, name)}
    relied_on = {ON_IMPORT, *reach.relied_on}
    if not doubts and all(each.status == "identical" for each in bodies if each.use in relied_on):
        doubts[ON_IMPORT] = _computed(cache, pair, reach, usage)
    return [
        replace(each, status="unread", reason=reason)
        if each.status == "identical" and (reason := doubts.get(each.use))
        else each
        for each in bodies
    ]


def _is_version(pair: VersionPair, name: str) -> bool:
    module, _, last = name.rpartition(".")
    return bool(VERSION_NAME.fullmatch(last)) and pair.old.package.has(module)


def _computed(cache: Cache, pair: VersionPair, reach: Reach, usage: CurrentUsage) -> str:
    """Return how a file may get at something that differs, or "" if none can."""
    look_ups, covers = usage.code.look_ups, usage.covers
    if path := next(filter(covers, look_ups.of_versions().get(usage.name, ())), None):
        return f"{path} asks for the package's version"
    if usage.code.tree.is_archive:  # all methods count already, and it loads only what the repo names to it
        return ""
    if path := next(filter(covers, look_ups.of_any_module()), None):
        reach = replace(reach, more=[*reach.more, WHOLE_PACKAGE])
    elif not (path := next(filter(covers, look_ups.of_any_member()), None)):
        return ""
    wider = compare_bodies(cache, pair, reach, {EVERY_MEMBER}, verdict_only=True)
    is_same = all(each.status == "identical" for each in wider)
    return "" if is_same else f"{path} computes a name, by which it may reach code that differs"
