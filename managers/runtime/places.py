"""Finds the places where a repo's files name a version of Python or Node."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from depbump.records.errors import Unreadable
from depbump.system.files import Files

from ..common.positions import Lines
from .versions import line_of, numbers

Role = Literal["pin", "set-up", "image", "floor", "target", "matrix"]
"""What a place says: the version to run on, locally, in CI or in an image; the oldest that is supported;
the one that a tool writes code for; or one of several that are tested."""


class Place(NamedTuple):
    """One version in one file."""

    name: str
    role: Role
    path: str
    line: int
    start: int
    written: str
    """The version as it stands there, such as `3.11.4` or the `311` of `py311`."""
    needs_patch: bool
    """Whether whatever reads it takes only a version of three numbers."""

    @property
    def version(self) -> str:
        """Its release line."""
        is_run_together = self.name == "python" and "." not in self.written
        return f"3.{self.written[1:]}" if is_run_together else line_of(self.name, self.written)

    def is_below(self, version: str) -> bool:
        return numbers(self.version) < numbers(version)

    def spelled(self, version: str) -> str:
        """Return a release line as this place would write it."""
        if self.name == "python" and "." not in self.written:
            return version.replace(".", "")
        keeps_patch = self.written.count(".") == 2 and (self.needs_patch or self.role == "floor")
        return ".".join([*version.split("."), "0", "0"][:3]) if keeps_patch else version


class _Rule(NamedTuple):
    name: str
    role: Role
    files: str
    before: str
    """A pattern for what stands before the version."""
    needs_patch: bool = False


_VERSION = {"python": r"3\.\d{1,2}(?:\.\d{1,3})?", "node": r"[1-9]\d?(?:\.\d{1,3}){0,2}"}
_CI = r"\.github/workflows/[^/]+\.ya?ml|action\.ya?ml"
_IMAGES = r"([^/]*[._-])?(Docker|Container)file([._-][^/]*)?"
_TOOLS = r"pyproject\.toml|setup\.cfg|\.?mypy\.ini|\.?ruff\.toml|ty\.toml|pyrightconfig\.json|\.?pylintrc"
_KEY = r"""^[ \t]*["']?(?:{})["']?[ \t]*[=:][ \t]*["']?"""
_FROM = r"^FROM +(?:--\S+ +)?(?:\S*/)?{}:"
_MEMBER = r'"{}"\s*:\s*\{{[^{{}}]{{0,500}}?"node"\s*:\s*"'
_RULES = (
    _Rule("python", "pin", r"\.python-version", r"^(?:cpython[@-])?"),
    _Rule("python", "pin", r"runtime\.txt", "^python-", needs_patch=True),
    _Rule("python", "pin", r"\.tool-versions", "^python +", needs_patch=True),
    _Rule("python", "pin", r"\.?mise\.toml|\.readthedocs\.ya?ml", _KEY.format("python")),
    _Rule("python", "pin", r"environment\.ya?ml", r"^[ \t]*- python ?==? ?"),
    _Rule("python", "set-up", _CI, _KEY.format("(?:- )?(?:python-version|PYTHON_VERSION)")),
    _Rule("python", "image", _IMAGES, _FROM.format("python")),
    _Rule(
        "python", "floor", r"pyproject\.toml", _KEY.format("requires-python|python") + r"(?:[>~=]=|[~^]) ?"
    ),
    _Rule("python", "floor", r"setup\.(py|cfg)", r"""\bpython_requires ?= ?["']?[>~=]= ?"""),
    _Rule("python", "pin", "Pipfile", _KEY.format("python_version")),
    _Rule("python", "target", _TOOLS, _KEY.format("python[_-]version|pythonVersion|py-version")),
    _Rule("python", "target", _TOOLS, _KEY.format("target[_-]version") + r"""(?:\[["'])?py"""),
    _Rule("python", "target", r"\.pre-commit-config\.ya?ml", r"(?:python|language_version): python"),
    _Rule("node", "pin", r"\.nvmrc|\.node-version", "^v?"),
    _Rule("node", "pin", r"\.tool-versions", "^node(?:js)? +", needs_patch=True),
    _Rule("node", "pin", r"\.?mise\.toml", _KEY.format("node")),
    _Rule("node", "pin", r"package\.json", _MEMBER.format("volta"), needs_patch=True),
    _Rule("node", "set-up", _CI, _KEY.format("(?:- )?(?:node-version|NODE_VERSION)") + "v?"),
    _Rule("node", "image", _IMAGES, _FROM.format("node")),
    _Rule("node", "floor", r"package\.json", _MEMBER.format("engines") + r"(?:>=|[~^])? ?v?"),
)
_MATRIX = r"(?m)^[ \t]*{}(?:[-_]?versions?)?:[ \t]*(\[[^\]]{{0,500}}\]|(?:\n[ \t]*- .*)+)"


def find(files: Files, paths: Iterable[str]) -> list[Place]:
    """Return the places in these files. A file that cannot be read is reported by its own ecosystem."""
    found: list[Place] = []
    for path in paths:
        with contextlib.suppress(Unreadable):
            if path in files and (rules := [rule for rule in _RULES if _is_named(path, rule.files)]):
                found += _in_file(path, Lines(files.text(path)), rules)
    return found


def _is_named(path: str, pattern: str) -> bool:
    return bool(re.search(rf"(?:^|/)(?:{pattern})$", path))


def _in_file(path: str, lines: Lines, rules: list[_Rule]) -> Iterator[Place]:
    for rule in rules:
        version = r"3\d{1,2}" if rule.before.endswith("py") else _VERSION[rule.name]
        found = list(re.finditer(rf"(?m){rule.before}({version})(?!\d|\.\d)", lines.text))
        matrix = list(_matrix(rule.name, lines.text)) if rule.role == "set-up" else []
        # Where one file names several lines, it means to try them all.
        lines_named = {line_of(rule.name, one[1]) for one in found}
        are_several = rule.role in ("pin", "set-up") and (len(lines_named) > 1 or bool(matrix))
        for one in found + matrix:
            role: Role = "matrix" if are_several else rule.role
            start = one.start(1)
            yield Place(rule.name, role, path, lines.line(start), start, one[1], rule.needs_patch)


def _matrix(name: str, text: str) -> Iterator[re.Match[str]]:
    item = re.compile(rf"(?<![\w.-])({_VERSION[name]})(?![\w-])")
    for listed in re.finditer(_MATRIX.format(name), text):
        yield from item.finditer(text, *listed.span(1))


def is_library(files: Files, path: str) -> bool:
    """Return whether a manifest looks like that of a package which others install."""
    text = files.text(path)
    if path.endswith("package.json"):
        is_private = re.search(r'"private"\s*:\s*true', text)
        return not is_private and bool(re.search(r'"(main|exports|bin|files)"\s*:', text))
    is_private = re.search(r"(?m)Private :: |^package(-mode)? ?= ?false", text)
    return not is_private and (not path.endswith(".toml") or "[build-system]" in text)


class Places:
    """The places that name one runtime, and which of them an upgrade moves."""

    def __init__(self, files: Files, paths: Iterable[str], name: str) -> None:
        self.files, self.all = files, [place for place in find(files, paths) if place.name == name]

    def of(self, *roles: Role) -> list[Place]:
        return [place for place in self.all if place.role in roles]

    @property
    def deciding(self) -> Place | None:
        """The place that says what the repo runs on: the oldest of the kind that says it best."""
        for places in self.of("pin"), self.of("set-up"), self.of("image"), self.of("floor"):
            if places:
                return min(places, key=lambda one: (numbers(one.version), one.path.count("/"), one.path))
        return None

    def library_floors(self, version: str) -> list[Place]:
        """Return the floors below a version that other people's projects rely on."""
        floors = self.of("floor")
        return [one for one in floors if one.is_below(version) and is_library(self.files, one.path)]

    def moving(self, version: str) -> list[Place]:
        """Return the places to rewrite. An image is a dependency of its own, which follows.

        A library's floor stays, with the tools that keep its code to that floor, unless nothing else names
        the runtime.
        """
        has_only_floors = not self.of("pin", "set-up", "image")
        kept = [] if has_only_floors else self.library_floors(version)
        movable = self.of("pin", "set-up", "floor") + ([] if kept else self.of("target"))
        return [place for place in movable if place.is_below(version) and place not in kept]
