"""Finds the places where a repo's files name a version of Python or Node."""

import contextlib
import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import count, takewhile
from typing import NamedTuple

from depbump.records.errors import Unreadable
from depbump.system.files import Files

from ..common.positions import Lines
from . import lists, ranges
from .rules import CI, LINE_RULES, RULES, Role, Rule
from .versions import line_of, mentioned, numbers

Span = tuple[int, int]
_BLOCK = r"(?m)^( *)(?:{}):[ \t]*(?:#.*)?(?:\n(?:\1[ -].*|[ \t]*(?:#.*)?)$)*"
_SCRIPT = re.compile(r"(?m)^( *)(?:(- )|)(?:run|script|command): *[|>].*(?:\n(?:\1(?(2)  ) .*|[ \t]*)$)*")
_BARE_KEY = re.compile(r"""[ \t"']*(?i:py|python|node)["' ]*[=:]""")
_OWN_TABLE = re.compile(r"\[+tool\.(?:poetry\.dependencies\]|hatch\.|pixi\.)")
_MANIFESTS = {"python": r"pyproject\.toml|setup\.(?:py|cfg)", "node": r"package\.json"}
_ANY_FILE = re.compile(f"(?:^|/)(?:{'|'.join({rule.files: 1 for rule in RULES})})$")


class Place(NamedTuple):
    """A version, a range or a list of versions in one file."""

    role: Role
    path: str
    line: int
    spans: list[Span]
    """Where the version or the range stands, or each item of the list."""
    versions: list[str]
    """The release lines that it names, oldest first. For a range, that is its floor."""
    needs_patch: bool = False

    @property
    def version(self) -> str:
        return self.versions[0]

    def is_below(self, version: str) -> bool:
        return numbers(self.version) < numbers(version)


class Places:
    """The places that name one runtime. A file that cannot be read is reported by its own ecosystem."""

    def __init__(self, files: Files, paths: Iterable[str], name: str) -> None:
        self.files, self.name, self.all = files, name, list[Place]()
        self._paths = [path for path in paths if _ANY_FILE.search(path) and path in files]
        for path in self._paths:
            with contextlib.suppress(Unreadable):
                self.all += self._in_file(path)

    def of(self, *roles: Role) -> list[Place]:
        return [place for place in self.all if place.role in roles]

    @cached_property
    def library_floors(self) -> list[Place]:
        """The floors that other people's projects rely on."""
        return [one for one in self.of("floor") if _is_library(self.files, one.path)]

    @cached_property
    def serves_several(self) -> bool:
        """Whether others rely on more than one line: those who install a library, or pick from a matrix."""
        if self.of("floor"):
            return bool(self.library_floors)
        manifests = (path for path in self._paths if is_named(path, _MANIFESTS[self.name]))
        tested = {version for one in self.of("tested", "case") for version in one.versions}
        return len(tested) > 1 or any(_is_library(self.files, path) for path in manifests)

    @cached_property
    def deciding(self) -> Place | None:
        """The place that says what the repo runs on: the oldest of the kind that says it best.

        Of the lines that a library is tested on, that is the newest, as the oldest is its floor.
        """
        for places in self.of("pin"), self.of("set-up"), self.of("image"):
            if places:
                return oldest(places)
        tested = self.of("tested", "case")
        if tested and self.serves_several:
            newest = max(tested, key=lambda one: numbers(one.versions[-1]))
            return newest._replace(versions=newest.versions[-1:])
        return oldest(places) if (places := self.of("floor") or tested) else None

    def _in_file(self, path: str) -> list[Place]:
        rules = [one for one in (*RULES, *LINE_RULES) if one.name == self.name and is_named(path, one.files)]
        lines = Lines(self.files.text(path) if rules else "")
        found = [place for rule in rules for place in self._by_rule(path, lines, rule)]
        if path.endswith("pyproject.toml"):
            found = [one for one in found if not _is_of_another_table(lines, one)]
        if not found or not is_named(path, CI):
            return [one for one in found if one.role != "set-up" or not self._is_own_env(lines.text, one)]
        excluded, cases = blocks(lines.text, "exclude"), blocks(lines.text, "matrix|include")
        scripts = [one.span() for one in _SCRIPT.finditer(lines.text)]
        inputs = [one for one in blocks(lines.text, "with") if not _sets_up(lines.text, one[0])]
        found = _without_counts(
            [
                one
                for one in found
                if not any(span_at(one.spans[0][0], spans) for spans in (excluded, scripts))
                and not (span_at(one.spans[0][0], inputs) and _has_bare_key(lines, one))
            ]
        )
        # Where a file names several lines, a job on the oldest is there to try that one.
        named = sorted({version for one in found for version in one.versions}, key=numbers)
        return [
            one._replace(role="case")
            if one.role == "set-up"
            and (span_at(one.spans[0][0], cases) or (named[1:] and one.version == named[0]))
            else one
            for one in found
        ]

    def _is_own_env(self, text: str, place: Place) -> bool:
        """Return whether a version stands in a section that is named after it, as in `[testenv:py310]`."""
        start = text.rfind("\n[", 0, place.spans[0][0]) + 1
        header = re.compile(r"\[.*").match(text, start)
        return bool(header and place.version in mentioned(self.name, header[0]))

    def _by_rule(self, path: str, lines: Lines, rule: Rule) -> Iterator[Place]:
        text = lines.text
        matches = [one.span(1) for one in re.finditer(f"(?m){rule.pattern}", text)]
        if not rule.pattern.startswith("^#") and not path.endswith(".json"):
            matches = [
                one for one in matches if "#" not in text[one[0] - min(lines.column(one[0]), 300) : one[0]]
            ]
        is_list = rule.role in ("tested", "claimed", "targets")
        for spans in [matches] if rule in LINE_RULES else [[one] for one in matches]:
            if is_list:
                spans = spans if rule in LINE_RULES else lists.items(text, *spans[0])
                versions = [one for start, end in spans for one in lists.lines(self.name, text[start:end])]
            else:
                written = text[slice(*spans[0])]
                versions = (
                    ranges.floor(self.name, written)
                    if rule.role == "floor"
                    else [line_of(self.name, written)]
                )
            if versions:
                ordered = sorted(set(versions), key=numbers)
                yield Place(rule.role, path, lines.line(spans[0][0]), spans, ordered, rule.needs_patch)


def _has_bare_key(lines: Lines, place: Place) -> bool:
    """Return whether a place's key is only the runtime's name, which other things go by too."""
    return bool(_BARE_KEY.match(lines.text, lines.offset(place.line)))


def _is_of_another_table(lines: Lines, place: Place) -> bool:
    """Return whether it is a `python` that is not the project's, such as a Poetry dependency's marker."""
    header = lines.text.rfind("\n[", 0, place.spans[0][0]) + 1
    return _has_bare_key(lines, place) and not _OWN_TABLE.match(lines.text, header)


def _sets_up(text: str, offset: int) -> bool:
    """Return whether the inputs at an offset go to a set-up action, or to the repo's own."""
    used = re.findall(r"uses: *(\S+)", text[max(offset - 1000, 0) : offset])[-1:]
    return not used or bool(re.search(r"set-?up|install|^\W*\./|\.ya?ml@", used[0]))


def _without_counts(places: list[Place]) -> list[Place]:
    """Return a CI file's places without those that count machines, as the shards `node: [1, 2, 3]` do."""
    named = {version for one in places for version in one.versions}
    counted = {"0", *takewhile(named.__contains__, map(str, count(1)))}
    return [
        one for one in places if {"1", "2", "3"}.isdisjoint(one.versions) and not counted >= set(one.versions)
    ]


def oldest(places: list[Place]) -> Place:
    return min(places, key=lambda one: (numbers(one.version), one.path.count("/"), one.path))


def is_named(path: str, pattern: str) -> bool:
    return bool(re.search(rf"(?:^|/)(?:{pattern})$", path))


def blocks(text: str, keys: str) -> list[Span]:
    """Return where the values of these keys stand in a YAML file."""
    return [found.span() for found in re.finditer(_BLOCK.format(keys), text)]


def span_at(offset: int, spans: list[Span]) -> Span | None:
    """Return the one of these ordered spans that holds an offset."""
    at = bisect(spans, offset, key=lambda span: span[0])
    return spans[at - 1] if at and offset < spans[at - 1][1] else None


def _is_library(files: Files, path: str) -> bool:
    """Return whether a manifest looks like that of a package which others install."""
    try:
        text = files.text(path)
    except Unreadable:
        return False
    if path.endswith("package.json"):
        is_private = re.search(r'"private"\s*:\s*true', text)
        if '"peerDependencies"' in text:  # even a private one may be published from a built copy
            return True
        return not is_private and bool(re.search(r'"(main|exports|bin|files)"\s*:', text))
    is_private = re.search(r"(?m)Private :: |^package(-mode)? ?= ?false", text)
    return not is_private and bool(re.search(r"(?m)^\[(build-system|options)\]|\bsetup\(", text))
