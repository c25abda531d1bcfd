"""Fits a report into a limit by giving each of its parts as much detail as there is room for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass
class Part:
    """A piece of a report that can be told at several levels of detail. At level 0 it is left out."""

    write: Callable[[int], str]
    """Returns the text at a level, from 1."""
    turns: Sequence[int]
    """The priority of each level. Across all parts, lower numbers get their room first."""
    level: int = 0
    text: str = ""

    @property
    def is_whole(self) -> bool:
        return self.level == len(self.turns)


def fit(parts: Sequence[Part], room: int, size: Callable[[str], int]) -> None:
    """Raise the parts' levels, in the order of their turns, while they fit in `room` together."""
    raises = [(turn, level, part) for part in parts for level, turn in enumerate(part.turns, 1)]
    for _, level, part in sorted(raises, key=lambda one: one[0]):
        if part.level == level - 1:
            text = part.write(level)
            if (growth := size(text) - size(part.text)) <= room:
                part.level, part.text, room = level, text, room - growth
