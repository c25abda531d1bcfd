"""The plan as one comment: the answer on the first screen, the details folded, within a size limit."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from depbump.records.findings import VERDICTS, Site
from depbump.records.plan import Plan
from depbump.records.wording import count

from .. import outline
from ..markdown import lists, plans
from ..markdown.syntax import fold, join
from ..outline import Task

LIMIT = 65_536
RESERVE = 1_000
"""For the headings of sections, and for saying what was left out."""


@dataclass
class Part:
    """A step or an appendix, in wordings from the shortest to the fullest."""

    section: str
    weight: tuple[bool, int]
    wordings: list[str]
    upgrades: int = 0
    chosen: int = 0

    @property
    def text(self) -> str:
        return self.wordings[self.chosen]


def size(text: str) -> int:
    """In UTF-16 units, the strictest reading of "characters"."""
    return len(text.encode("utf-16-le", "replace")) // 2


def render(
    plan: Plan,
    *,
    locate: Callable[[Site], str | None] = lambda site: None,
    news: str = "",
    status: Sequence[str] = (),
    whole: str = "`plan.html`",
    limit: int = LIMIT,
) -> str:
    """`news`, `status` and `whole`, which says where the full report is, are Markdown."""
    head = join([
        f"## depbump · {outline.headline(plan)}",
        news,
        plans.overview(plan, 6),
        " ".join(filter(None, [*status, outline.checks(plan) * bool(plan.upgrades)])),
        lists.incomplete(plan, 3),
    ])  # fmt: skip
    foot = "---\n" + f"{plans.footer(plan)} The full report is {whole}.".lstrip()
    parts = list(_parts(plan, locate))
    _choose(parts, limit - size(head + foot) - RESERVE)
    return join([head, *_sections(parts), _omissions(parts), foot]) + "\n"


def _parts(plan: Plan, locate: Callable[[Site], str | None]) -> Iterator[Part]:
    tasks = outline.tasks(plan)
    depths = plans.BRIEF._replace(locate=locate), plans.READABLE._replace(locate=locate, local=False)
    for task in tasks:
        opened = plan.base is not None and len(tasks) <= 3 and task.step.verdict != "safe"
        folds = [
            fold(plans.label(task), ["<dl><dd>", *plans.body(task, depth), "</dd></dl>"], opened)
            for depth in depths
        ]
        wordings = ["", f"- {plans.mention(task)}", *folds]
        yield Part(outline.SECTIONS[task.step.kind], _weight(task), wordings, len(task.rows))
    # What `apply` did in a job need not be on any branch, so only `status` speaks of it.
    for appendix in outline.appendices(replace(plan, applied={})):
        folds = [lists.appendix(appendix, limit) for limit in (3, 30)]
        yield Part("Also", (True, len(VERDICTS)), ["", f"- {appendix.title} ({len(appendix.lines)})", *folds])


def _weight(task: Task) -> tuple[bool, int]:
    """The lowest matters most."""
    order = "breaks", "safe", "review", "blocked", "unknown"
    return task.step.kind != "security", order.index(task.step.verdict)


def _choose(parts: list[Part], room: int) -> None:
    """Everything is named before anything is explained, and the weightiest is explained first."""
    for level in 1, 2, 3:
        for part in sorted(parts, key=lambda part: part.weight):
            growth = size(part.wordings[level]) - size(part.text) + 2 * (not part.chosen)
            if part.chosen == level - 1 and growth <= room:
                part.chosen, room = level, room - growth


def _sections(parts: list[Part]) -> Iterator[str]:
    for same in outline.grouped(parts, lambda part: part.section):
        yield f"### {same[0].section}"
        yield from (part.text for part in same if part.chosen > 1)
        yield "\n".join(part.text for part in same if part.chosen == 1)
        if unnamed := sum(part.upgrades for part in same if not part.chosen):
            yield f"… and {count(unnamed, 'more upgrade')}."


def _omissions(parts: list[Part]) -> str:
    if cut := sum(part.text != part.wordings[-1] for part in parts):
        left_out = f"detail is left out of {count(cut, 'entry', 'entries')}, the least important first"
        return f"> [!NOTE]\n> To fit GitHub's size limit, {left_out}. Every upgrade is counted above."
    return ""
