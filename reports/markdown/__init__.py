"""Any document as GitHub-flavoured Markdown."""

from depbump.api.reporting import PLAN_ONLY, ReportContext
from depbump.records.plan import Behind, Consolidated, Listing, Plan
from depbump.records.research import Research

from . import lists, notes, plans, upgrades
from .syntax import page


def render(
    document: Listing | Behind | Plan | Research | Consolidated, context: ReportContext = PLAN_ONLY
) -> str:
    match document:
        case Plan():
            return page(plans.plan(document, context))
        case Research():
            return page(notes.research(document))
        case Consolidated():
            return page(notes.consolidated(document))
        case Behind():
            return page(lists.behind(document))
        case Listing():
            return page(lists.listing(document))


def render_in_full(plan: Plan, context: ReportContext = PLAN_ONLY, *, all_notes: bool = False) -> str:
    """Return each of the plan's upgrades with every finding, line and entry of its checklist."""
    return page(upgrades.in_full(plan, context, all_notes=all_notes))
