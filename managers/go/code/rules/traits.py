"""What a definition's tokens tell of its behaviour: its refusals, its settings and its wording."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...sources import Declaration, field_text

_PLAIN = r'-?\d[\w.]*(?: ?\* ?time\.\w+)?|true|false|"[^"\n]{0,80}"'
_SETTING = re.compile(rf"(?:(\w+):|^\t?\w+\.(\w+) =) +({_PLAIN}) *(?:[,}}]|//|$)", re.MULTILINE)
"""An assignment counts only outside any branch."""
_MARK = re.compile(r"""[\d"`'<>+*/%^-]|[!=&|]{2}|(true|false)$""")
_FAILS = frozenset("panic Errorf errorf Fatal Fatalf Exit".split())
_SENTINEL = re.compile(r"[eE]rr[A-Z]\w*")
_RETURNS_SENTINEL = re.compile(
    rf"(?:\breturn (?:.*, )?|\berr = ){_SENTINEL.pattern}(?: *//.*)?$", re.MULTILINE
)
_TABLE = 16
"""Numbers."""


class Traits(NamedTuple):
    phrases: set[tuple[str, ...]]
    """Each three tokens in a row, in the bodies of functions."""
    marks: set[tuple[tuple[str, ...], str]]
    """Each literal and operator, after the tokens around it. A failure's message is not among them."""
    settings: set[tuple[str, str]]
    """The fields and constants that it sets to a plain value other than zero."""
    refusals: int
    """The panics and errors that start here. One that wraps another error only passes that on."""
    exits: int


def traits_of(declarations: Iterable[Declaration]) -> Traits:
    found, refusals, exits = Traits(set(), set(), set(), 0, 0), 0, 0
    for declaration in declarations:
        tokens = list(map(_uncased, declaration.tokens))
        if _is_data(declaration, tokens):
            continue
        failures = list(_failures(tokens))
        messages = {number for one in failures for number in one}
        if not _SENTINEL.fullmatch(declaration.name):  # it counts where it is returned
            refusals += sum(
                "panic" in tokens[one.start] or "err" not in tokens[one.start : one.stop] for one in failures
            )
            refusals += len(_RETURNS_SENTINEL.findall("\n".join(declaration.lines)))
        exits += tokens.count("return") + tokens.count("continue")
        found.marks.update(
            ((*tokens[max(number - 2, 0) : number], *tokens[number + 1 : number + 3]), token)
            for number, token in enumerate(tokens)
            if number not in messages and _MARK.match(token)
        )
        found.settings.update(one for one in _settings(declaration) if one[1] not in ("", "0", "false", '""'))
        if declaration.kind in ("func", "method") and "{" in tokens:
            body = tokens[tokens.index("{") :]
            found.phrases.update(zip(body, body[1:], body[2:], strict=False))
    return found._replace(refusals=refusals, exits=exits)


def _uncased(token: str) -> str:
    """A sentence means the same with or without its capital."""
    return token[:2].lower() + token[2:] if " " in token and token[2:3].islower() else token


def _is_data(declaration: Declaration, tokens: list[str]) -> bool:
    """A table, such as Unicode's, or what a generator writes with it, is refreshed and not retuned."""
    if declaration.kind not in ("var", "const"):
        return False
    is_generated = "DO NOT EDIT" in declaration.source.text[:500]
    return is_generated or sum(token[0].isdigit() for token in tokens) > _TABLE


def plain_value(declaration: Declaration) -> str:
    """What a constant or a variable is set to, if that is a plain literal."""
    written = field_text(declaration.node, "value")
    return written if re.fullmatch(_PLAIN, written) else str(declaration.iota) * (written == "iota")


def _settings(declaration: Declaration) -> Iterator[tuple[str, str]]:
    if field_text(declaration.node, "value") != "iota":
        yield declaration.name, plain_value(declaration)
    for keyed, assigned, value in _SETTING.findall("\n".join(declaration.lines)):
        yield keyed or assigned, value


def _failures(tokens: list[str]) -> Iterator[range]:
    """Where each call that panics, exits or makes an error stands, with its arguments."""
    end = 0
    for start, token in enumerate(tokens):
        if start >= end and (token in _FAILS or (token == "New" and tokens[start - 2] == "errors")):
            depth = 0
            for end in range(start + 1, len(tokens)):
                if not (depth := depth + (tokens[end] == "(") - (tokens[end] == ")")):
                    break
            yield range(start, end)


def retuning(before: Traits, after: Traits) -> tuple[str, str] | None:
    """A literal or an operator that is gone, and the one that stands in its very place."""
    kept = {mark for _, mark in after.marks}
    if after.exits > before.exits:  # a condition was turned round, to leave early
        kept |= {"==", "!=", "&&", "||"}
    refilled = dict(sorted(after.marks - before.marks))
    swaps = (
        (mark, refilled[place]) for place, mark in before.marks if place in refilled and mark not in kept
    )
    return min(swaps, default=None)


def is_rewritten(before: list[Traits], after: list[Traits]) -> bool:
    """Less than half of the code is left. A few lines may be put in other words, if their literals stay."""
    phrases = {phrase for one in before for phrase in one.phrases}
    lost = phrases.difference(*(one.phrases for one in after))
    if len(lost) <= len(phrases) / 2:
        return False
    literals = {token for phrase in lost for token in phrase if re.fullmatch(_PLAIN, token)}
    return len(lost) > 25 or not literals <= {mark for one in after for _, mark in one.marks}
