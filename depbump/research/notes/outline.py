"""Finds the headings of Markdown, reStructuredText and plain text, in one cheap pass over the lines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

UNMARKED = 20
"""The level of a line that only its wording could make a heading."""
BULLETED = 21

_ATX = re.compile(r"(#{1,6})(?:[ \t]+|(?=[v\[]?\d+\.\d))(\S.*)")
_WIKI = re.compile(r"(={1,5}) (\S.*)")
_TAGGED = re.compile(r"<h([1-6])\b[^>]*>(.*)</h\1>")
_NUMBERED = re.compile(r"(?:\S+\s+){0,5}?\S{0,60}?\d\.\d")
_BULLETED = re.compile(
    r"[-*+] +(?::release:)?[*_`\[]*(?:(?:release|version) |\d{4}-\d\d-\d\d\W{1,3})?(?:v\d|\d+\.\d)",
    re.IGNORECASE,
)
_RULES = frozenset("=-~^+*#\"'`._")
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,}(?= ?\w))")


class Heading(NamedTuple):
    """A heading, or a line that may be one."""

    line: int
    """From 0."""
    end: int
    """The first line after it."""
    level: int
    title: str


def is_rule(line: str) -> bool:
    """Return whether a line is one mark repeated, as under a title."""
    line = line.rstrip()
    return len(line) > 2 and line[0] in _RULES and not line.strip(line[0])


def fence_end(lines: list[str], start: int) -> int | None:
    """Return the line after a code fence that opens at `start`, or None if none does or it never closes."""
    opening = _FENCE.match(lines[start])
    if not opening:
        return None
    for index in range(start + 1, min(start + 300, len(lines))):
        line = lines[index].strip()
        if line.startswith(opening[1]):
            return None if line.strip(opening[1][0]) else index + 1
    return None


def headings(lines: list[str], markdown: bool) -> Iterator[Heading]:
    """Yield the headings, and the lines that may be a release's heading though no markup says so."""
    styles = {"=": 1, "-": 2} if markdown else {}
    resume = 0
    for index, (line, below) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
        if index < resume or not line:
            continue
        first, above = line[0], lines[index - 1] if index else ""
        if first == "#" and (match := _ATX.match(line)):
            yield Heading(index, index + 1, len(match[1]), match[2].rstrip("# "))
        elif first in "`~" and (markdown or not is_rule(line)) and (end := fence_end(lines, index)):
            resume = end
        elif below[:1] in _RULES and is_rule(below) and _is_title(line, above, below, markdown):
            style = below[0] * (2 if above.rstrip() == below.rstrip() and not markdown else 1)
            resume = index + 2
            yield Heading(index, resume, styles.setdefault(style, len(styles) + 1), line.strip())
        elif first in " \t":
            if ":version:" in line and above.startswith(".. changelog::"):
                yield Heading(index, index + 1, 9, line.partition(":version:")[2].strip())
        elif first in "-*+" and line[1:2] == " ":
            if _BULLETED.match(line):
                yield Heading(index, index + 1, BULLETED, line[2:])
        elif first == "=" and (match := _WIKI.match(line)):
            yield Heading(index, index + 1, len(match[1]), match[2].rstrip("= "))
        elif first == "<" and (match := _TAGGED.match(line[:500])):
            yield Heading(index, index + 1, int(match[1]), match[2])
        elif _may_be_release(line, above):
            yield Heading(index, index + 1, UNMARKED, line)


def _is_title(line: str, above: str, below: str, markdown: bool) -> bool:
    if is_rule(line) or line.isspace() or line.startswith(("- ", "* ")) or len(line) > 300:
        return False
    if markdown and below[0] not in "=-~^":
        return False
    if above.rstrip() == below.rstrip():
        return not markdown or ": " not in line  # not front matter
    return line[0] not in " \t" and (
        not above.strip() or above[0] in ".*- (" or is_rule(above) or line[0].isdigit()
    )


def _may_be_release(line: str, above: str) -> bool:
    apart = not above.strip() or above[0] in " \t-*+<" or is_rule(above) or line[0].isdigit()
    return apart and not line.startswith("..") and "]: " not in line and bool(_NUMBERED.match(line[:120]))
