"""What is new since the last report, which carries a short memory of its upgrades in its marker."""

from depbump.records.findings import VERDICTS
from depbump.records.plan import Plan, Upgrade
from depbump.records.wording import count, join_names
from depbump.system.cache import digest

from .. import outline
from ..markdown.syntax import code, text

MOST = 800
"""Upgrades. Past this, the memory would take too much of the comment."""
NAME, TARGET, VERDICT, FIXES = slice(0, 7), slice(7, 10), slice(10, 11), slice(11, 13)
WIDTH = FIXES.stop


def remember(plan: Plan) -> str:
    """Return a short trace of each upgrade, for the next report to compare with."""
    traces = sorted({_trace(upgrade) for upgrade in plan.upgrades})
    return "".join(traces) if len(traces) <= MOST else "-"


def _trace(upgrade: Upgrade) -> str:
    fixes = digest(sorted(known.id for known in upgrade.fixes))[:2] if upgrade.fixes else "__"
    name, target = digest(upgrade.ecosystem, upgrade.name)[:7], digest(upgrade.target)[:3]
    return f"{name}{target}{VERDICTS.index(upgrade.verdict)}{fixes}"


def since(memory: str | None, plan: Plan) -> str:
    """Return what has changed since the report that left `memory`, as one paragraph of Markdown."""
    if memory is None or memory == "-":
        return ""
    traces = [memory[start : start + WIDTH] for start in range(0, len(memory), WIDTH)]
    before = {same[0][NAME]: same for same in outline.grouped(traces, lambda trace: trace[NAME])}
    upgrades = sorted(plan.upgrades, key=lambda one: (not one.fixes, VERDICTS.index(one.verdict)))
    changes = outline.unique(_change(one, before.get(_trace(one)[NAME], [])) for one in upgrades)
    gone = len(before.keys() - {_trace(upgrade)[NAME] for upgrade in upgrades})
    said = f"{join_names(changes, 5)}." if changes else "no new release or verdict."
    left = f" {count(gone, 'upgrade')} left the list." if gone else ""
    return f"**New since the last report:** {said}{left}"


def _change(upgrade: Upgrade, before: list[str]) -> list[str]:
    now = _trace(upgrade)
    same_target = [trace for trace in before if trace[TARGET] == now[TARGET]]
    if upgrade.fixes and all(trace[FIXES] != now[FIXES] for trace in before):
        what = f"{upgrade.verdict}, a security fix"
    elif not same_target:
        what = upgrade.verdict
    elif all(trace[VERDICT] != now[VERDICT] for trace in same_target):
        what = f"now {upgrade.verdict}"
    else:
        return []
    return [f"{code(upgrade.name, 100)} {text(upgrade.target, 60)} ({what})"]
