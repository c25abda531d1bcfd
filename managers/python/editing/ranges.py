"""Rewrites a range so that it admits a version. Only the clauses that shut the version out change."""

import re

from msgspec import Struct

from .. import poetry
from ..versions import admits, pep440

_CLAUSE = re.compile(
    r"(?P<sign>===|[=!<>~]=|[<>^~=])?(?P<space>(?>(?:\s|\\\n){0,99}))v?(?P<version>\d[\w.*+!-]*)"
)


class Goal(Struct):
    """The version that a range must come to admit, and what it must go on shutting out."""

    version: str
    floats: bool = False
    """No lock holds the version, so users get whatever the range admits. Its lower bound must stay."""
    unproven: str | None = None
    """A later version that a floating range must not let in."""
    is_partial: bool = False
    """The very next release may be the one that breaks."""


def rewritten(text: str, goal: Goal) -> str:
    """Return the range, in PEP 440's notation or Poetry's, with its last alternative moved to the goal."""
    head, bar, last = text.rpartition("|")
    return head + bar + _CLAUSE.sub(lambda clause: _moved(clause, goal), last)


def admitted(clause: str, version: str) -> bool:
    """Return whether the clause admits the version. Text that is no constraint admits nothing."""
    try:
        return admits(poetry.to_range(clause), version)
    except ValueError:
        return False


def _moved(clause: re.Match[str], goal: Goal) -> str:
    sign, old = clause["sign"] or "", clause["version"]
    if sign == "!=" or admitted(sign + old, goal.version):
        return clause[0]
    is_series = sign in ("^", "~", "~=") or old.endswith((".*", ".x"))
    if sign == "<":
        new_sign, new = _ceiling(old, goal)
        return new_sign + clause[0][1:].removesuffix(old) + new
    if is_series and goal.floats:
        floor = re.sub(r"(\.[*x])+$", "", old)
        above = poetry.ceiling(sign or "~", floor) if floor == old else poetry.ceiling("~=", f"{floor}.0")
        space = clause["space"]
        return f"{'' if sign else space}>={space if sign else ''}{floor},{''.join(_ceiling(above, goal))}"
    new = _like(old, goal.version) if is_series else goal.version
    return clause[0].removesuffix(old) + (new if admitted(sign + new, goal.version) else goal.version)


def _numbers(version: str) -> list[int]:
    parsed = pep440(version)
    return list(parsed.release) if parsed else [0]


def _like(old: str, version: str) -> str:
    """Return the version with as many numbers as the old text had, and its wildcard."""
    written = old.split(".")
    numbers = [*map(str, _numbers(version)), *["0"] * len(written)]
    return ".".join(part if part in "*x" else new for part, new in zip(written, numbers, strict=False))


def _ceiling(old: str, goal: Goal) -> tuple[str, str]:
    """Return a sign and a bound as tight as the old: `<2.3` caps a minor release, `<3.0` a major one."""
    before, numbers = _numbers(old), [*_numbers(goal.version), 0, 0, 0]
    tightness = max((place for place, number in enumerate(before[:3]) if number), default=0)
    for place in () if goal.floats and goal.is_partial else range(max(tightness, int(not numbers[0])), 3):
        bound = [*numbers[:place], numbers[place] + 1, *[0] * (len(before) - place - 1)]
        text = ".".join(map(str, bound))
        lets_in = goal.floats and goal.unproven and admits(f"<{text}", goal.unproven)
        if admits(f"<{text}", goal.version) and not lets_in:
            return "<", text
    return "<=", goal.version
