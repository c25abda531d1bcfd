"""Any document for a terminal. It is plain when piped or under NO_COLOR."""

from collections.abc import Iterable

from depbump.api.reporting import PLAN_ONLY, ReportContext
from depbump.records.plan import Behind, Listing, Plan
from depbump.records.research import Research

from ..wording import joined
from . import lists, plans, upgrades
from .screen import Screen


def render(document: Listing | Behind | Plan | Research, context: ReportContext = PLAN_ONLY) -> str:
    screen = Screen()
    match document:
        case Plan():
            return _page(plans.plan(screen, document, context))
        case Research():
            return _page(lists.research(screen, document))
        case Behind():
            return _page(lists.behind(screen, document))
        case Listing():
            return _page(lists.listing(screen, document))


def render_in_full(plan: Plan, context: ReportContext = PLAN_ONLY, *, all_notes: bool = False) -> str:
    """Return all that is known of each of the plan's upgrades."""
    return _page(upgrades.in_full(Screen(), plan, context, all_notes=all_notes))


def _page(blocks: Iterable[str]) -> str:
    return joined(blocks, "\n\n") + "\n"
