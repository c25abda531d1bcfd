"""Wires Claude into the pipeline, which knows it only as a protocol."""

from depbump.api.context import Context
from depbump.plan.pipeline import make_plan
from depbump.project.selection import Selection
from depbump.records.plan import Plan
from depbump.system.repo import Repo


def plan_repo(
    context: Context,
    repo: Repo,
    selection: Selection | None = None,
    base: str | None = None,
    earlier: Plan | None = None,
) -> Plan:
    """Make the plan as `make_plan` does, with Claude's passes if the settings ask for them."""
    if not context.settings.uses_model:
        return make_plan(context, repo, selection, base, earlier)
    from depbump.ai.passes import run_passes

    return make_plan(context, repo, selection, base, earlier, run_passes)
