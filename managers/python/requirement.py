"""One PEP 508 requirement. Unlike `packaging`, this keeps the order of clauses, and judges markers for all
platforms at once."""

import functools
import re
from typing import Literal

from msgspec import Struct

from .versions import CLAUSE, MINORS, admits, canonical, is_range, series

NAME = r"[A-Za-z0-9](?:[A-Za-z0-9._-]*[A-Za-z0-9])?"
HEAD = re.compile(rf"\s*({NAME})\s*(?:\[([\w\s,.-]*)\])?\s*")
_OPERAND = r"""((?<![\w.])\w[\w.]*+|"[^"]*"|'[^']*')"""
_MARKER_TOKEN = re.compile(
    rf"([()]|and\b|or\b)|{_OPERAND}\s*(===|[=!<>~]=|[<>]|not\s+in\b|in\b)\s*{_OPERAND}"
)
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
ANY_PYTHON = frozenset(MINORS)
DEEPEST_MARKER = 50


class Requirement(Struct, kw_only=True):
    name: str
    range: str = ""
    extras: list[str] = []
    marker: str = ""
    elsewhere: str = ""
    """Why it is not looked up in a registry, such as "a git dependency"."""
    path: str = ""
    span: tuple[int, int] = (0, 0)
    """Where its text stands in the file's."""
    notation: Literal["pep508", "range", "poetry"] = "pep508"
    """What that text is: a whole requirement, a range alone, or one of Poetry's constraints."""
    group: str = ""
    """The extra, group or category; "" for the main dependencies."""
    dev: bool = False
    source: str = ""
    """The named index that it is tied to."""
    hashes: list[str] = []

    def __str__(self) -> str:
        extras = f"[{','.join(self.extras)}]" if self.extras else ""
        return self.name + extras + self.range + (f"; {self.marker}" if self.marker else "")


def parse(text: str) -> Requirement | None:
    head = HEAD.match(text)
    if not head:
        return None
    extras = [canonical(extra) for extra in re.findall(NAME, head[2] or "")]
    name, rest = canonical(head[1]), text[head.end() :]
    if rest.startswith("@"):
        return Requirement(name=name, extras=extras, elsewhere=kind_of(rest[1:].strip()))
    written, semicolon, marker = rest.partition(";")
    written = written.strip()
    written = written[1:-1] if written[:1] + written[-1:] == "()" else written
    clauses = [CLAUSE.fullmatch(clause.strip()) for clause in written.split(",") if clause.strip()]
    range = ",".join(clause[1] + clause[2] for clause in clauses if clause)
    if not all(clauses) or not is_range(range) or (semicolon and not _is_marker(marker)):
        return None
    return Requirement(name=name, range=range, extras=extras, marker=marker.strip())


def located(text: str) -> Requirement | None:
    """Parse a bare path or address, which pip and PDM take in place of a requirement."""
    address = re.split(r"[;\s]", text.strip())[0]
    if not re.search(r"^[.~]|[/\\]|\.(whl|zip|tgz|tar\.\w+)$", address):
        return None
    egg = re.search(rf"[#&]egg=({NAME})", address)
    last = re.split(r"[/\\]", re.split(r"[#?\[]", address)[0].rstrip("/"))[-1]
    last = last.rpartition("@")[2] if ":" in last else last.partition("@")[0]  # a password, or a revision
    name = egg[1] if egg else re.sub(r"-\d.*|\.(git|zip|tgz|tar\.\w+)$", "", last)
    return Requirement(name=canonical(name) if name.strip(".") else ".", elsewhere=kind_of(address))


REMOTE = frozenset(f"a {kind} dependency" for kind in ("git", "hg", "svn", "bzr", "URL"))
"""The values of `Requirement.elsewhere` for code that is neither in the repo nor on a registry."""


def kind_of(address: str) -> str:
    if system := re.match(r"(git|hg|svn|bzr)[+:@]", address):
        return f"a {system[1]} dependency"
    return "a URL dependency" if re.match(r"(?!file)\w+://", address) else "a path dependency"


def _is_marker(text: str) -> bool:
    return bool(text.strip()) and not _MARKER_TOKEN.sub("", text).strip()


@functools.cache
def pythons(marker: str) -> frozenset[int]:
    """Return the Python 3 series on which a marker can hold, on some platform and with no extra."""
    tokens = iter(_MARKER_TOKEN.findall(marker))

    def group(depth: int) -> frozenset[int]:
        settled: frozenset[int] = frozenset()
        current = ANY_PYTHON
        for word, left, sign, right in tokens:
            if word == ")":
                break
            if word == "or":
                settled, current = settled | current, ANY_PYTHON
            elif word == "(" and depth < DEEPEST_MARKER:
                current &= group(depth + 1)
            elif not word:
                current &= _comparison(left, sign, right)
        return settled | current

    return group(0)


def _comparison(left: str, sign: str, right: str) -> frozenset[int]:
    if left[0] in "'\"":
        left, sign, right = right, _MIRRORED.get(sign, sign), left
    value = right.strip("'\"")
    if left == "extra" and sign == "==":
        return frozenset()
    if left == "python_version" and sign.endswith("in"):
        named = {minor for minor in MINORS if f"3.{minor}" in re.split(r"[\s,]+", value)}
        return frozenset(named) if sign == "in" else ANY_PYTHON - named
    if left == "python_version" and is_range(sign + value):
        return frozenset(minor for minor in MINORS if admits(sign + value, f"3.{minor}"))
    if left == "python_full_version" and is_range(sign + value):
        return frozenset(series(sign + value))
    return ANY_PYTHON
