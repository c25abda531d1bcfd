"""The syntax that go.mod and go.work share."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

_TOKEN = re.compile(r'//.*|"[^"]*"|`[^`]*`|=>|[()\[\],]|(?:[^\s()\[\],"`/=]|/(?!/)|=(?!>))+|\S')
_VERBS = frozenset("module go toolchain godebug require exclude replace retract tool ignore use".split())
_SHAPES = {
    "module": r"w",
    "go": r"w",
    "use": r"w",
    "tool": r"w",
    "require": r"ww",
    "exclude": r"ww",
    "replace": r"ww?=ww?",
    "retract": r"w|\[w,w]",
}


class Word(NamedTuple):
    text: str
    """Without its quotes."""
    column: int


class Directive(NamedTuple):
    verb: str
    words: list[Word]
    line: int
    above: str
    beside: str

    @property
    def values(self) -> list[str]:
        return [word.text for word in self.words]

    @property
    def comment(self) -> str:
        return f"{self.above}\n{self.beside}".strip()

    @property
    def replacement(self) -> list[str]:
        """For a `replace`, its right side: a folder, or a module and its version."""
        return self.values[self.values.index("=>") + 1 :]

    @property
    def indirect(self) -> bool:
        return self.beside.partition(";")[0].strip() == "indirect"


class ModFile:
    """`strict` is for the repo's own files. As in Go, a dependency's may hold unknown lines."""

    def __init__(self, text: str, strict: bool = True) -> None:
        self.directives = []
        for directive in _directives(text):
            if not (fault := _fault(directive)):
                self.directives.append(directive)
            elif strict:
                raise ValueError(f"line {directive.line}: {fault}")

    def all(self, verb: str) -> list[Directive]:
        return [directive for directive in self.directives if directive.verb == verb]

    def value(self, verb: str) -> str:
        return next((directive.values[0] for directive in self.all(verb)), "")

    @property
    def requires(self) -> dict[str, str]:
        return {directive.values[0]: directive.values[1] for directive in self.all("require")}

    def replace_line(self, path: str, version: str) -> Directive | None:
        """Return the line that replaces a module. One for this very version beats one for all versions."""
        return self._replacing.get((path, version)) or self._replacing.get((path,))

    @cached_property
    def _replacing(self) -> dict[tuple[str, ...], Directive]:
        return {tuple(line.values[: line.values.index("=>")]): line for line in self.all("replace")}


def deprecation(comment: str) -> str | None:
    """Return the paragraph of a comment that starts with "Deprecated:"."""
    found = re.search(r"(?:^|\n)Deprecated:(.*?)(?:\n\n|\Z)", comment, re.DOTALL)
    return " ".join(found[1].split()) if found else None


def _directives(text: str) -> Iterator[Directive]:
    block: Directive | None = None
    above: list[str] = []
    for number, line in enumerate(text.split("\n"), 1):
        tokens = list(_TOKEN.finditer(line))
        beside = tokens.pop()[0][2:].strip() if tokens and tokens[-1][0].startswith("//") else None
        if not tokens:
            above = [] if beside is None else [*above, beside]
            continue
        words = [_word(token) for token in tokens]
        found = Directive(words[0].text, words[1:], number, "\n".join(above), beside or "")
        above = []
        if block and found.verb == ")" and not found.words:
            block = None
        elif block:
            inherited = "" if found.comment else block.above
            yield found._replace(verb=block.verb, words=words, above=found.above or inherited)
        elif found.values == ["("]:
            block = found
        elif found.values != ["(", ")"]:
            yield found
    if block:
        raise ValueError(f"line {block.line}: the `{block.verb}` block is never closed")


def _word(token: re.Match[str]) -> Word:
    quoted = len(token[0]) > 1 and token[0][0] in '"`'
    return Word(token[0][1:-1], token.start() + 1) if quoted else Word(token[0], token.start())


def _fault(directive: Directive) -> str:
    if directive.verb not in _VERBS:
        return f"`{directive.verb[:40]}` is not a directive"
    shape = "".join(value[0] if value in ("=>", *'()[],"`') else "w" for value in directive.values)
    return "" if re.fullmatch(_SHAPES.get(directive.verb, ".*"), shape) else f"a malformed `{directive.verb}`"
