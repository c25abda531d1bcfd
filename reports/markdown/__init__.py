"""Any document as GitHub-flavoured Markdown."""

from depbump.records.plan import Behind, Consolidated, Listing, Plan, Step, Upgrade
from depbump.records.research import Research

from .. import outline
from . import lists, notes, plans
from .syntax import page


def render(document: Listing | Behind | Plan | Research | Consolidated) -> str:
    match document:
        case Plan():
            return page(plans.plan(document))
        case Research():
            return page(notes.research(document))
        case Consolidated():
            return page(notes.consolidated(document))
        case Behind():
            return page(lists.behind(document))
        case Listing():
            return page(lists.listing(document))


def render_impact(step: Step, upgrades: list[Upgrade]) -> str:
    """One step in full, with every finding and every line."""
    own = set(step.upgrades)
    return page(plans.impact(outline.Task(step, outline.rows(one for one in upgrades if one.id in own))))
