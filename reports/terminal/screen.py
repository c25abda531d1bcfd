"""Colours, wraps and aligns text for a terminal."""

import os
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence

from depbump.system.console import printable

from ..wording import joined, line

STYLES = {
    "bold": "1", "dim": "2", "gutter": "34", "command": "36", "warning": "1;33",
    "done": "1;32", "safe": "1;32", "breaks": "1;31", "review": "1;33",
    "unknown": "1;36", "blocked": "1;35", "waiting": "1;35",
    "note": "1;33", "info": "1;34", "fixed": "1;32", "stays": "1;31", "fixes": "1;32", "changed": "33",
    "major": "31", "minor": "33", "patch": "32", "-": "31", "+": "32", "@": "2",
    "breaking": "1;31", "security": "1;35", "deprecation": "33", "feature": "32", "fix": "2", "other": "2",
}  # fmt: skip

Cell = tuple[str, str]
"""Text and the name of its style."""


class Screen:
    """Everything passes through `paint`, so no stranger's text can steer the terminal or a runner."""

    def __init__(self) -> None:
        live = sys.stdout.isatty()
        self.coloured = live and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        self.width = min(max(shutil.get_terminal_size().columns, 60), 140) if live else 120

    def paint(self, text: str, style: str = "") -> str:
        """Return the text as one printable line, in the style if there is one of that name."""
        text = printable(text).replace("\n", " ")
        return f"\x1b[{STYLES[style]}m{text}\x1b[0m" if style in STYLES and text and self.coloured else text

    def wrap(
        self, lead: str, text: str, lead_style: str = "", style: str = "", most: int | None = None
    ) -> str:
        """Return a paragraph of at most `most` lines that hangs from `lead`."""
        room = max(self.width - len(lead), 30)
        lines = textwrap.wrap(line(text), room, break_long_words=False, break_on_hyphens=False)
        if most and lines[most:]:
            lines[most - 1 :] = [line(" ".join(lines[most - 1 :]), room)]
        body = f"\n{' ' * len(lead)}".join(self.paint(one, style) for one in lines)
        return self.paint(lead, lead_style) + body

    def command(self, indent: str, command: str) -> str:
        """Return a command on one line, however long, so that it can be copied."""
        return self.paint(f"{indent}$ ", "dim") + self.paint(command, "command")

    def bullets(self, title: str, lines: Sequence[str]) -> str:
        """Return a list under its title; nothing if it is empty."""
        return stack([self.paint(title, "bold"), *(self.wrap("  - ", one) for one in lines)]) if lines else ""

    def table(self, rows: Sequence[Sequence[Cell]]) -> str:
        """Align the cells. The last column is cut to the width of the screen."""
        widths = [max(len(text) for text, _ in column) for column in zip(*rows, strict=True)]
        room = max(self.width - 2 - sum(width + 2 for width in widths[:-1] if width), 24)
        lines = []
        for *cells, (last, last_style) in rows:
            padded = [
                self.paint(text, style) + " " * (width - len(text) + 2)
                for (text, style), width in zip(cells, widths, strict=False)
                if width
            ]
            lines.append(f"  {''.join(padded)}{self.paint(line(last, room), last_style)}".rstrip())
        return "\n".join(lines)


def stack(lines: Iterable[str]) -> str:
    """Put the lines that are not empty under each other."""
    return joined(lines, "\n")
