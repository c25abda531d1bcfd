"""setup.cfg, and what setup.py says in literals. Nothing is run."""

import ast
import re
import warnings
from collections.abc import Iterator

from ...common.paths import beside
from ...common.positions import Lines
from ..requirement import Requirement
from ..versions import canonical
from .pyproject import DEV_NAME
from .records import Manifest

_LINE = re.compile(r"^[ \t]*([^#;\s].*)", re.MULTILINE)
_COMMENT = re.compile(r"(?<!\S)#.*")
Value = list[tuple[str, int]]
"""Its lines, each with the place where it starts."""


def read_setup_cfg(path: str, text: str) -> Manifest:
    manifest = Manifest(path=path, manager="setuptools", runtime_key="python_requires")
    for (section, key), value in _options(text).items():
        option, whole = (section, key.replace("-", "_")), " ".join(line for line, _ in value).strip()
        if option == ("metadata", "name"):
            manifest.name = canonical(whole)
        elif option == ("options", "python_requires"):
            manifest.runtime = whole or None
        elif section == "options.extras_require" or option in _LISTS:
            group = _LISTS.get(option, key)
            if whole.startswith("file:"):
                manifest.includes += [beside(path, name.strip()) for name in whole[5:].split(",")]
            else:
                manifest.requirements += _listed(manifest, value, group)
    return manifest


_LISTS = {("options", "install_requires"): "", ("options", "tests_require"): "test"}


def _options(text: str) -> dict[tuple[str, str], Value]:
    options: dict[tuple[str, str], Value] = {}
    section, depth = "", None
    value: Value = []
    if re.search(r"(?m)^<{7} ", text):
        raise ValueError("conflict")
    for line in _LINE.finditer(text):
        indent, content = line.start(1) - line.start(), _COMMENT.sub("", line[1]).rstrip()
        if depth is not None and indent > depth:
            value.append((content, line.start(1)))
        elif content.startswith("["):
            section, depth = content.strip("[] "), None
        elif option := re.match(r"([^=:]+)[=:]\s*", content):
            depth, value = indent, [(content[option.end() :], line.start(1) + option.end())]
            options[section, option[1].strip().lower()] = value
    return options


def _listed(manifest: Manifest, value: Value, group: str) -> Iterator[Requirement]:
    for line, start in value:
        # A value of one line is a list with semicolons, unless what follows one is a marker.
        for item in re.finditer(r"[^;]+(?:;[^;]*['\"][^;]*)?" if len(value) == 1 else r".+", line):
            if not item[0].startswith("%("):
                span = start + item.start(), start + item.end()
                yield from manifest.parse(item[0], span, group, bool(DEV_NAME.search(group)))


def read_setup_py(path: str, text: str) -> Manifest:
    manifest = Manifest(path=path, manager="setuptools", runtime_key="python_requires")
    if not re.search(r"_requires?\b", text) or not re.search(r"setuptools|distutils|skbuild", text):
        return manifest
    script = _Script(text)
    for key, node in script.arguments():
        literal = next((one.value for one in script.values(node) if isinstance(one, ast.Constant)), None)
        if key == "name" and isinstance(literal, str):
            manifest.name = canonical(literal)
        elif key == "python_requires" and isinstance(literal, str):
            manifest.runtime = literal
        elif key in ("install_requires", "tests_require"):
            _add(manifest, script, key, "test" if key == "tests_require" else "", node)
        elif key == "extras_require":
            for extra, value in script.entries(node):
                _add(manifest, script, key, extra, value)
    return manifest


def _add(manifest: Manifest, script: "_Script", key: str, extra: str, node: ast.expr) -> None:
    group, _, marker = extra.partition(":")
    for item in script.values(node):
        if isinstance(item, ast.Constant) and isinstance(item.value, str):
            for text, span in script.lines(item, item.value):
                for one in manifest.parse(text, span, group, bool(DEV_NAME.search(group))):
                    one.marker = one.marker or marker
                    manifest.requirements.append(one)
        else:
            reason = "computed when setup.py runs"
            manifest.requirements.append(Requirement(name=key, elsewhere=reason, path=manifest.path))


class _Script:
    def __init__(self, text: str) -> None:
        with warnings.catch_warnings(action="ignore"):
            self.tree = ast.parse(text)
        self.text, self.rows = text, text.split("\n")
        self.positions = Lines(text)
        self.given: dict[str, list[ast.expr]] = {}
        """All that is ever assigned or added to each name."""
        for node in ast.walk(self.tree):
            match node:
                case (
                    ast.Assign([ast.Name(name)], value)
                    | ast.AugAssign(ast.Name(name), _, value)
                    | ast.AnnAssign(ast.Name(name), _, ast.expr() as value)
                    | ast.Call(ast.Attribute(ast.Name(name), "append" | "extend" | "update"), [value])
                ):
                    self.given.setdefault(name, []).append(value)
                case ast.Assign([ast.Subscript(ast.Name(name), key)], value):
                    self.given.setdefault(name, []).append(ast.Dict([key], [value]))

    def arguments(self) -> Iterator[tuple[str, ast.expr]]:
        for node in ast.walk(self.tree):
            match node:
                case ast.Call(ast.Name("setup") | ast.Attribute(_, "setup")):
                    yield from self._keywords(node)

    def values(self, node: ast.expr) -> Iterator[ast.expr]:
        """Yield what a list, a sum of lists or a name comes down to. Each name is followed once."""
        todo, seen = [node], set()
        while todo:
            match todo.pop():
                case ast.Name(name) if name in self.given:
                    todo += [] if name in seen else self.given[name][::-1]
                    seen.add(name)
                case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                    todo += items[::-1]
                case ast.BinOp(first, ast.Add(), second) | ast.IfExp(_, first, second):
                    todo += second, first
                case ast.Starred(inner):
                    todo.append(inner)
                case other:
                    yield other

    def entries(self, node: ast.expr) -> Iterator[tuple[str, ast.expr]]:
        for table in self.values(node):
            match table:
                case ast.Dict(keys, values):
                    names = [str(key.value) if isinstance(key, ast.Constant) else "" for key in keys]
                    yield from zip(names, values, strict=True)
                case ast.Call(ast.Name("dict"), []):
                    yield from self._keywords(table)
                case _:
                    yield "", table

    def _keywords(self, call: ast.Call) -> Iterator[tuple[str, ast.expr]]:
        for keyword in call.keywords:
            yield from [(keyword.arg, keyword.value)] if keyword.arg else self.entries(keyword.value)

    def lines(self, node: ast.expr, value: str) -> Iterator[tuple[str, tuple[int, int]]]:
        """Yield a string's requirements. One written in pieces gets an empty span, and is never edited."""
        start = self._offset(node.lineno, node.col_offset)
        end = self._offset(node.end_lineno or 0, node.end_col_offset or 0)
        for line in filter(None, (_COMMENT.sub("", line).strip() for line in value.splitlines())):
            head = line.partition(";")[0]
            found = self.text.find(head, start, end)
            span = (start, start) if found < 0 else (found, found + len(head))
            start = span[1]
            yield line, span

    def _offset(self, line: int, column: int) -> int:
        return self.positions.offset(line, len(self.rows[line - 1].encode()[:column].decode()))
