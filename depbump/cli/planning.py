"""Wires Claude into the pipeline, which knows it only as a protocol."""

from typing import TYPE_CHECKING

from depbump.api.context import Context
from depbump.plan.pipeline import make_plan
from depbump.project.selection import Selection
from depbump.records.plan import Plan
from depbump.system.repo import Repo

if TYPE_CHECKING:
    from depbump.apply.session import Drafter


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


def drafter(context: Context, *, verifies: bool) -> "Drafter | None":
    """Return Claude's drafter of edits, if it is on. A caller that `verifies` tries the drafts itself."""
    if not context.settings.uses_model:
        return None
    from depbump.ai.fix import draft, draft_to_verify

    return draft_to_verify if verifies else draft


def drop_model(context: Context) -> None:
    """Turn Claude off, whichever setting turned it on."""
    context.settings.ai, context.settings.model, context.settings.ai_dry_run = False, None, False
