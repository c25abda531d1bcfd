"""Words the results of the trials for a terminal."""

from collections.abc import Collection, Iterator, Mapping
from textwrap import indent

from depbump.api.reporting import has_checks
from depbump.apply.choice import Group
from depbump.records.plan import Upgrade
from depbump.records.run import Check, RunEvidence
from depbump.records.wording import count, join_names

NONE_FOUND = "No checks were found. Name one with --check, or set `checks` in depbump.toml."
NONE_PASSES = "None of the project's checks passes as the repo stands."


def lines(
    groups: list[Group],
    runs: Mapping[tuple[str, str], RunEvidence],
    upgrades: Mapping[str, Upgrade],
    applied: Collection[str],
    untested: str,
) -> Iterator[str]:
    """Yield what came of each group, then the totals. `upgrades` are as they are judged now."""
    outcomes = []
    for group in groups:
        found = [(one, run) for one, version in group.members if (run := runs.get((one.id, version)))]
        if not found:
            yield from [] if untested else [f"no check  {group.title}"]
            continue
        outcomes.append(found[0][1].check.passed)
        if not outcomes[-1]:
            yield from _failure(group, found[0][1], group.upgrades[0].id in applied)
            continue
        now = [upgrades.get(one.id, one) for one, _ in found]
        is_safe = all(one.safe_target == run.check.version for one, (_, run) in zip(now, found, strict=True))
        bases = join_names(one.safe_basis for one in now if one.safe_basis)
        yield f"passed    {group.title}: safe ({bases})" if is_safe else f"passed    {group.title}"
        for upgrade, run in found:
            yield from _pass(upgrades.get(upgrade.id, upgrade), run, is_named=len(found) > 1)
    if outcomes:
        yield f"{outcomes.count(True)} passed, {outcomes.count(False)} failed."
    if untested:
        yield f"Only the checks that need no tests were run. {untested}" if outcomes else untested


def news(groups: list[Group], runs: Mapping[tuple[str, str], RunEvidence]) -> Iterator[str]:
    """Yield only the failures and the new warnings, for a command that goes on to list what it took."""
    for group in groups:
        found = [run for one, version in group.members if (run := runs.get((one.id, version)))]
        if found and not found[0].check.passed:
            yield from _failure(group, found[0], is_applied=False)
        elif warnings := [line for run in found for line in _warnings(run)]:
            yield from (f"passed    {group.title}", *warnings)


def _pass(upgrade: Upgrade, run: RunEvidence, is_named: bool) -> Iterator[str]:
    """Yield why an upgrade that passed is not safe, if it is not, and its new warnings."""
    if upgrade.safe_target != run.check.version and upgrade.cause != "partner":
        name = f"{upgrade.name}: " if is_named else ""
        yield f"    {name}{_doubt(upgrade, run.check)} Its verdict stays `{upgrade.verdict}`."
    yield from _warnings(run)


def _warnings(run: RunEvidence) -> Iterator[str]:
    remarks = run.observations if run.check.passed else []
    return (f"    {one.sites[0].path}:{one.sites[0].line}: {one.summary}" for one in remarks)


def _failure(group: Group, run: RunEvidence, is_applied: bool) -> Iterator[str]:
    yield f"failed    {group.title}: `{run.check.commands[0]}`"
    yield indent(run.check.output, "    ")
    places = (f"{site.path}:{site.line}" for one in run.observations for site in one.sites)
    yield f"    at {join_names(places, 6)}"
    if is_applied:
        yield "    It is already applied to your files: take it back, or fix what fails."


def _doubt(upgrade: Upgrade, check: Check) -> str:
    if not has_checks(upgrade.ecosystem):
        return upgrade.reason
    if check.ran and check.not_ran:
        places = join_names(f"{site.path}:{site.line}" for site in check.not_ran)
        return f"But {len(check.not_ran)} of its {count(upgrade.uses, 'use')} never ran: {places}."
    if check.ran or (check.tool_ran and not check.not_ran):
        return f"The checks ran it, which does not settle this: {upgrade.reason}"
    return "Its uses compile, but no check runs them." if check.type_checked else "But no check runs it."
