"""Finds a package's upgrades in the stored plan, for the commands that take a package's name."""

from difflib import get_close_matches

from depbump.api.context import Context
from depbump.plan import store
from depbump.project.selection import matches
from depbump.records.commands import Commands
from depbump.records.errors import DepbumpError
from depbump.records.plan import Plan, Upgrade
from depbump.records.wording import join_names
from depbump.system.repo import Repo


def find(context: Context, repo: Repo, name: str, commands: Commands) -> tuple[Plan, list[Upgrade]]:
    """Return the stored plan and its upgrades of this package, or say why it has none."""
    plan = store.load(context, repo)
    if not plan:
        raise DepbumpError(f"There is no plan yet. Run `{commands.plan()}` first.")
    if not (upgrades := [upgrade for upgrade in plan.upgrades if matches(name, upgrade)]):
        raise DepbumpError(_why_not(plan, name, commands))
    return plan, upgrades


def _why_not(plan: Plan, name: str, commands: Commands) -> str:
    for held in plan.held:
        if held.name.lower() == name.lower():
            return f"{held.name} has no upgrade: the config holds it below {held.below} ({held.reason})."
    for skipped in plan.skipped:
        if skipped.name.lower() == name.lower():
            return f"{skipped.name} was not looked up: {skipped.reason.rstrip('.')}."
    if current := next((one for one in plan.current if matches(name, one)), None):
        return f"{current.name} has no upgrade: it is up to date."
    if close := get_close_matches(name.lower(), {upgrade.name for upgrade in plan.upgrades}):
        return f"The plan has no upgrade of {name}. Did you mean {join_names(close)}?"
    return f"The plan has no upgrade of {name}. `{commands.plan()}` lists them all."
