"""Keeps the copies of one tool at one version, such as a pre-commit hook and the project's own linter."""

from collections import defaultdict

from depbump.lookup.candidate import Candidate


def copies(candidates: list[Candidate]) -> list[list[Candidate]]:
    """Return each set of rows that are one tool. The project's own dependencies come first in it.

    The name alone does not show that, so the other row's releases must hold the project's version too.
    """
    tools, by_name = defaultdict(list), defaultdict(list)
    for row in candidates:
        if row.dependency.tool:
            tools[row.dependency.tool, row.dependency.manifest.rpartition("/")[0]].append(row)
        elif not row.floats:
            by_name[row.name.lower()].append(row)
    found = []
    for (name, folder), rows in tools.items():
        below = [
            row for row in by_name[name] if not folder or f"{row.project.root}/".startswith(f"{folder}/")
        ]
        if own := [row for row in below if all(one.release(row.current) for one in rows)]:
            found.append(own + rows)
    return found


def align(rows: list[Candidate]) -> list[tuple[Candidate, str]]:
    """Lower the rows' offers to the newest version that all of them can have.

    Return those that this leaves with no offer, each with the reason.
    """
    if any(row.named for row in rows):
        return []
    reachable = [{plain(one) for one in (row.current, *row.offers)} for row in rows]
    order, stopped = rows[0].order, []
    reach = [max(versions, key=order) for versions in reachable]
    common = max(set.intersection(*reachable), key=order, default=min(reach, key=order))
    slowest = rows[reach.index(min(reach, key=order))]
    for row in rows:
        offers = [one for one in row.offers if row.order(one) <= row.order(common)]
        if row.offers and not offers:
            stopped.append((row, f"it moves with {slowest.name}, which goes no further than {common}"))
            row.target = None
        elif row.target and offers:
            row.target = offers[-1]
        row.offers = offers
    return stopped


def plain(version: str) -> str:
    """Return a version as every copy of a tool spells it."""
    return version.removeprefix("v")
