"""Keeps no more of a check's output than is needed, since it may be posted in public."""

from collections.abc import Callable

from depbump.api.checking import Diagnostic
from depbump.apply.output import MOST_LINES, essence
from depbump.verify.redaction import redact

Tidy = Callable[[str], str]
"""Takes the secrets out of what a program printed."""


def sentence(message: str) -> str:
    """Return the message's first line, and its second if the first only announces it."""
    lines = [line.strip() for line in message.splitlines() if line.strip()]
    return redact(" ".join(lines[: 2 if lines and lines[0].endswith(":") else 1])[:1000])[:300]


def excerpt(failures: list[Diagnostic], output: str, tidy: Tidy) -> str:
    """Return a line for each failure, or the gist of the output if none could be read."""
    lines = [
        f"{tidy(one.test)[:120]}: {sentence(tidy(one.message))}" if one.test else sentence(tidy(one.message))
        for one in failures[: 10 * MOST_LINES]
        if one.message
    ]
    return "\n".join(list(dict.fromkeys(lines))[:MOST_LINES]) or redact(essence(tidy(output)))
