"""The plan as one comment: the answers in sight, the details folded, within GitHub's size limit."""

from collections.abc import Sequence

from msgspec.structs import replace

from depbump.api.reporting import PLAN_ONLY, ReportContext
from depbump.records.plan import Plan

from ..markdown.plans import Report
from ..markdown.syntax import join, text
from ..markdown.upgrades import Locate
from ..outline.budget import fit
from ..outline.overview import Overview
from ..wording import joined

LIMIT = 65_536
RESERVE = 500
"""For the folds around parts that overflow, and for saying that detail was left out."""
SHORTENED = "Some detail is left out, to fit GitHub's size limit."


def size(text: str) -> int:
    """Return the length in UTF-16 units, the strictest reading of "characters"."""
    return len(text.encode("utf-16-le", "replace")) // 2


def render(
    plan: Plan,
    context: ReportContext = PLAN_ONLY,
    *,
    locate: Locate = lambda site: None,
    news: str = "",
    status: Sequence[str] = (),
    whole: str = "`plan.html`",
    is_pushed: bool = False,
    limit: int = LIMIT,
) -> str:
    """Return the comment. `news`, `status` and `whole`, which says where the full report is, are Markdown.

    What `apply` did in a job need not be on any branch, so it shows as done only if it `is_pushed`.
    """
    shown = plan if is_pushed else replace(plan, applied={}, edits_made=[], side_effects=[])
    overview = Overview(shown, context.commands)
    report = Report(overview, context, is_file=False, locate=locate)

    def assemble() -> str:
        is_whole = all(part.is_whole for part in report.parts)
        blocks = [
            f"**{text(overview.untested, 400)}**" if overview.untested else "",
            f"## depbump · {overview.headline()}",
            *report.blocks([news, joined(status)]),
            joined([report.footer(), "" if is_whole else SHORTENED, f"The full report is {whole}."]),
        ]
        return join(blocks) + "\n"

    fit(report.parts, limit - size(assemble()) - RESERVE, lambda text: size(text) + 2 if text else 0)
    report.unfold_steps(_most_words(len(overview.rows)), assemble)
    return assemble()


def _most_words(upgrades: int) -> int:
    """Return how many words may stand outside the folds: 400 for up to 50 upgrades, 600 from 150."""
    return min(max(300 + 2 * upgrades, 400), 600)
