"""Writes the message of a commit that takes upgrades: what moves, and the evidence for it."""

from collections.abc import Iterable, Iterator
from textwrap import wrap

from depbump.records.commits import Commit, TakenUpgrade
from depbump.records.wording import count, join_names
from depbump.system.console import printable

WIDTH = 72


def title(upgrades: Iterable[TakenUpgrade]) -> str:
    moves = list(dict.fromkeys((one.name, one.current, one.version) for one in upgrades))
    names = list(dict.fromkeys(name for name, _, _ in moves))
    if len(moves) == 1:
        return _one_line("Upgrade {} from {} to {}".format(*moves[0]))
    named = _one_line(f"Upgrade {', '.join(names)}")
    return named if len(named) <= WIDTH else f"Upgrade {count(len(names), 'dependency', 'dependencies')}"


def message(commit: Commit) -> str:
    paragraphs = [title(commit.upgrades), *("\n".join(_evidence(one)) for one in commit.upgrades)]
    if commit.untested:
        paragraphs.append(_wrapped(commit.untested))
    if commit.edits:
        places = join_names((f"{edit.path}:{edit.line}" for edit in commit.edits), 20)
        paragraphs.append(_wrapped(f"Edits the code at {places}."))
    if commit.side_effects:
        lines = (_wrapped(effect, "  ") for effect in commit.side_effects)
        paragraphs.append("\n".join(["Also changed by the package manager:", *lines]))
    return "\n\n".join(paragraphs)


def _evidence(upgrade: TakenUpgrade) -> Iterator[str]:
    yield _one_line(f"- {upgrade.name} {upgrade.current} -> {upgrade.version} in {upgrade.manifest}")
    if upgrade.basis:
        yield _wrapped(f"Safe ({upgrade.basis}). {upgrade.reason}", "  ")
    if upgrade.checks:
        yield "  Checks that passed:"
        yield from (f"    {_one_line(check)}" for check in upgrade.checks[:30])
    if upgrade.advisories:
        yield _wrapped(f"No longer affected by {', '.join(upgrade.advisories)}.", "  ")


def _wrapped(text: str, indent: str = "") -> str:
    lines = wrap(_one_line(text), WIDTH - len(indent), break_long_words=False, break_on_hyphens=False)
    return "\n".join(indent + line for line in lines)


def _one_line(text: str) -> str:
    """Return the text on one line, in which `#1` closes no issue."""
    return " ".join(printable(text[:2000]).replace("#", "# ").split())
