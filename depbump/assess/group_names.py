"""Names the groups of a plan, so that a name stands for one step."""

from collections import defaultdict
from collections.abc import Mapping

from depbump.lookup.candidate import Candidate
from depbump.records.plan import Upgrade


def name_apart(upgrades: Mapping[Candidate, Upgrade], environments: Mapping[Candidate, object]) -> None:
    """Give separate projects that move the same packages a group each, as each is a step of its own."""
    homes: dict[str, dict[tuple[object, str], str]] = defaultdict(dict)
    places = {row: (environments[row], "" if one.together else one.current) for row, one in upgrades.items()}
    for row, upgrade in upgrades.items():
        label = f"{upgrade.group} ({upgrade.current} in {upgrade.manifest})"
        homes[upgrade.group].setdefault(places[row], label)
    for row, upgrade in upgrades.items():
        if len(labels := homes[upgrade.group]) > 1:
            upgrade.group = labels[places[row]]


def join(copies: list[Candidate], upgrades: Mapping[Candidate, Upgrade]) -> None:
    """Put the groups of one tool's copies, such as a hook and a dependency, under the name of the first."""
    joined, name = {upgrades[row].group for row in copies}, upgrades[copies[0]].group
    for upgrade in upgrades.values():
        if upgrade.group in joined:
            upgrade.group = name
    verb = "is also named in" if copies[0].ecosystem.is_interpreter else "also runs from"
    reason = f"{copies[0].name} {verb} {copies[-1].dependency.manifest}"
    for row in copies:
        upgrades[row].together = sorted({*upgrades[row].together, reason})
