"""The pipeline: read, look up, research, assess, consolidate, plan."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec.structs import asdict, replace

from depbump.api.context import Context
from depbump.api.settings import configured
from depbump.lookup.lookup import Lookup
from depbump.lookup.privacy import has_private
from depbump.plan import steps, store
from depbump.plan.check_results import StoredRuns
from depbump.plan.last_plan import LastPlan
from depbump.project.discovery import discover
from depbump.project.selection import Selection
from depbump.records.plan import Exposure, Options, Plan
from depbump.system.repo import Repo

if TYPE_CHECKING:
    from depbump.plan.assessing import RunPasses

Planner = Callable[[Context, Repo], Plan]


def make_plan(
    context: Context,
    repo: Repo,
    selection: Selection | None = None,
    base: str | None = None,
    earlier: Plan | None = None,
    run_passes: "RunPasses | None" = None,
) -> Plan:
    """Plan the selection, by default what the settings select, and write the output folder.

    The `earlier` plan's research is kept, and so is what a model added if the files are the same.
    """
    output, runs = store.Store(context, repo), StoredRuns(context, repo)
    selection = selection or Selection(
        context.settings, discover(repo, context.settings.exclude, runtimes=True)
    )
    inventory = selection.inventory
    lookup = Lookup(context, selection, thorough=True)
    plan = Plan(
        base=base,
        current=lookup.current,
        floating=sum(candidate.floats for candidate in lookup.candidates),
        indirect=steps.unrefreshed(selection),
        held=lookup.held,
        exposures=_stranded(lookup) + lookup.exposures,
        skipped=lookup.skipped,
        notices=inventory.notices + lookup.notices,
        problems=inventory.problems + lookup.problems,
        spending=earlier.spending if earlier else [],
        inputs=store.inputs(repo, inventory.projects),
        fingerprint=repo.fingerprint,
        options=Options(**{name: getattr(context.settings, name) for name in Options.__struct_fields__}),
        overridden=_overridden(context),
    )
    last = None if earlier or run_passes else LastPlan(plan, lookup, output, runs)
    if last and (same := last.find()):
        return same

    from depbump.plan.assessing import add_upgrades

    is_whole = add_upgrades(plan, lookup, output, runs, earlier, run_passes)
    plan.notices += sorted(context.notices)
    plan.unchecked = _unchecked(context)
    plan.has_private = has_private(context, inventory.projects, lookup.asked)
    steps.arrange(plan)
    output.write_plan(plan)
    output.record(finished=True)
    if last and is_whole:
        last.keep()
    return plan


def plan_again(context: Context, repo: Repo, earlier: Plan, selection: Selection | None = None) -> Plan:
    """Judge an earlier plan's upgrades again, as after a run of the checks. No model is asked.

    A review needs its `selection`, which holds the branch's moves.
    """
    options = asdict(earlier.options) if earlier.options else {}
    settings = replace(context.settings, **options, ai=False, model=None, ai_dry_run=False)
    return make_plan(Context(settings, context.config), repo, selection, earlier.base, earlier)


def _overridden(context: Context) -> list[str]:
    """Return the names of the `Options` that differ from what the repo's config alone would give."""
    usual = configured(context.config)
    names = Options.__struct_fields__
    return [name for name in names if getattr(context.settings, name) != getattr(usual, name)]


def _unchecked(context: Context) -> list[str]:
    unchecked = sorted(context.unchecked)
    if "advisories" not in context.settings.sources:
        unchecked.append(
            "Known vulnerabilities were not looked up, as the source `advisories` is switched off."
        )
    return unchecked


def _stranded(lookup: Lookup) -> list[Exposure]:
    """Return the vulnerable direct dependencies that the plan has no upgrade for."""
    return [
        Exposure(
            ecosystem=row.ecosystem.name,
            name=row.name,
            version=row.current,
            file=row.dependency.manifest,
            through=[],
            advisories=row.advisories,
        )
        for row in lookup.candidates
        if row.advisories and not row.target
    ]
