"""The mechanical edits of `--fix`. Each is kept only if a new assessment no longer finds its break."""

import shutil
from pathlib import Path

from msgspec.structs import replace

from depbump.api.context import Context
from depbump.apply.choice import Group
from depbump.apply.copy import Copy
from depbump.plan import check_results, store
from depbump.plan.pipeline import make_plan
from depbump.records.errors import DepbumpError
from depbump.records.findings import Finding
from depbump.records.plan import Upgrade
from depbump.records.wording import join_names
from depbump.system.console import say


def standing(upgrade: Upgrade, *effects: str) -> list[Finding]:
    """Return the upgrade's findings that count and that have one of these effects."""
    return [one for one in upgrade.findings if one.effect in effects and one.counts]


def is_broken(group: list[Upgrade]) -> bool:
    """Return whether the group breaks code, and could be taken if that were mended."""
    return any(standing(one, "breaks") for one in group) and not any(one.blocked for one in group)


def is_mendable(group: list[Upgrade]) -> bool:
    """Return whether the group is broken, and each of its breaks has proven edits."""
    return is_broken(group) and all(one.edits for upgrade in group for one in standing(upgrade, "breaks"))


def mend(context: Context, copy: Copy, groups: list[Group], needed: list[Group]) -> dict[str, Upgrade]:
    """Set each group's `fixes`, and return its upgrades, by id, as they are assessed with those made.

    `needed` are the safe upgrades that the groups build on.
    """
    for group in groups:
        findings = [finding for one, _ in group.members for finding in standing(one, "breaks", "review")]
        group.fixes = sorted({edit for finding in findings for edit in finding.edits})
    mending = [group for group in groups if group.fixes]
    if not mending:
        return {}
    try:
        copy.edit(edit for group in mending for edit in group.fixes)
        assessed = assess(context, copy, mending + needed)
    finally:
        copy.reset()
    for group in mending:
        if left := [subject for one, _ in group.members for subject in _unmended(one, assessed.get(one.id))]:
            say(f"{group.title}: the edits were not made, as {join_names(left)} would still break.")
            group.fixes = []
    return {one.id: assessed[one.id] for group in mending if group.fixes for one, _ in group.members}


def assess(context: Context, copy: Copy, groups: list[Group]) -> dict[str, Upgrade]:
    """Return the groups' upgrades, judged against the copy's code. Its manifests must not have moved yet."""
    only = [f"{one.ecosystem}:{one.name}@{version}" for group in groups for one, version in group.members]
    settings = replace(
        context.settings, only=list(dict.fromkeys(only)), out=str(copy.scratch / "plan"), ai=False, model=None
    )
    _bring_runs(store.folder(context, copy.original_repo), copy.scratch / "plan")
    plan = make_plan(Context(settings, context.config), copy.repo)
    if problem := next((one for one in plan.problems if one.status == 3), None):
        raise DepbumpError(f"The fixes could not be confirmed. {problem.subject}: {problem.message}")
    return {upgrade.id: upgrade for upgrade in plan.upgrades}


def _bring_runs(source: Path, target: Path) -> None:
    """Copy the stored runs of the checks, since one may be of the very code that the fixes make."""
    if (source / check_results.FILE).is_file():
        target.mkdir(exist_ok=True)
        shutil.copyfile(source / check_results.FILE, target / check_results.FILE)


def _unmended(before: Upgrade, after: Upgrade | None) -> list[str]:
    """Return the breaks that the edits leave just as they were, or bring in."""
    if after is None:
        return [before.name]
    sites = {(one.kind, one.subject): len(one.sites) - bool(one.edits) for one in standing(before, "breaks")}
    return [
        f"`{one.subject}`"
        for one in standing(after, "breaks")
        if len(one.sites) > sites.get((one.kind, one.subject), 0)
    ]
