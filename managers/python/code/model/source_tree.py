"""The Python code that uses packages: the repo's, or that of a dependent's archive."""

import posixpath
import re
import sys
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable

from depbump.records.errors import Unreadable
from depbump.records.findings import Site
from depbump.system.archives import Archive
from depbump.system.files import Files, decode
from depbump.system.workers import once

from .definitions import Module
from .embedded_code import DIALECT, HOST, PLAIN, doctest_code, python_code
from .parsing import words_of
from .reader import read_module

DOCTESTS = "#doctests"
"""Follows a path in the key of the file's doctests, which are a module of their own."""
_IMPORT = re.compile(
    r"[\n;:][ \t]*+(?:from[\s\\]++([\w.]++)[\s\\]*+import\b[ \t]*+(\([^()]*+|(?>(?:[^\n\\]++|\\.)*))"
    r"|import[ \t]((?>(?:[^\n\\]++|\\.)*)))",
    re.DOTALL,
)
_LISTED = re.compile(r"(?:^|[(,])[\s\\]*+([\w.]++)")
_COMMENT = re.compile("#.*")
_SHIPPED_TESTS = re.compile(r"(^|/)(tests?|testing|_testing|examples?|docs?)/|(^|/)conftest\.py$")
_RUNS_DOCTESTS = re.compile(
    r"doctest(?:-modules|-glob|-plus|\.test(?:mod|file)|\.Doc\w+Suite|(?<=-[mb] doctest))"
)


def module_name(path: str) -> str:
    """Return a name that only a relative import can spell: the whole path, after a mark."""
    stem = posixpath.splitext(path)[0].replace(".", "_")
    return f"~/{stem}".removesuffix("/__init__").replace("/", ".")


def _source(data: bytes) -> str:
    """Decode a file. A NUL near the start would pass for UTF-16 and hide the names, so it fails to parse."""
    has_nul = b"\0" in data[:4] and not data.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    return "\0\n" + decode(data.replace(b"\0", b"")) if has_nul else decode(data)


class SourceTree:
    """Indexes the files by their imports, and parses each when it is first needed."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self.is_archive = isinstance(files, Archive)
        self.parsed: list[Module] = []

    @once
    def paths(self) -> dict[str, str]:
        """Return the files that can be imported, by module name."""
        found = (path for path in self.files.names if path.endswith(".py"))
        kept = [path for path in found if not (self.is_archive and _SHIPPED_TESTS.search(path))]
        return {module_name(path): path for path in kept}

    @once
    def texts(self) -> dict[str, str]:
        """Return the Python code of each file that has some. What fails here is left to `usage.gaps`."""
        paths = list(self.paths().values())
        if isinstance(self.files, Archive):
            self.files.prefetch(paths)
        else:
            kinds = PLAIN, DIALECT, HOST
            paths = [path for path in self.files.names if any(kind.search(path) for kind in kinds)]
        texts, runs_doctests = {}, False
        for path in paths:
            text = self.written(path)
            runs_doctests |= (
                "doctest" in text and not path.endswith("md") and bool(_RUNS_DOCTESTS.search(text))
            )
            try:
                if (code := python_code(path, text)) or path.endswith(".py"):
                    texts[path] = code
            except SyntaxError:
                texts[path] = "\0" + text
        return texts | self._doctests() if runs_doctests and not self.is_archive else texts

    @once
    def plain(self) -> set[str]:
        """Return the files that are all Python, and that could be read."""
        return {path for path, text in self.texts().items() if text and PLAIN.search(path)}

    def written(self, path: str) -> str:
        """Return a file's text, or nothing if it cannot be read."""
        try:
            return _source(self.files.read(path))
        except Unreadable:
            return ""

    def _doctests(self) -> dict[str, str]:
        found = {}
        for path in self.files.names:
            if path.endswith((".py", ".rst", ".txt", ".md")) and ">>> " in (text := self.written(path)):
                found[path + DOCTESTS] = code = doctest_code(text)
                if path.endswith(".py") and code.startswith("\n"):  # they see the names of their module
                    own = re.sub(r"\W", "_", posixpath.basename(path)[:-3]).replace("__init__", "")
                    found[path + DOCTESTS] = f"from .{own} import *{code}"
        return found

    @once
    def module(self, key: str) -> Module:
        """Return the module for a key of `texts`. It is opaque if it does not parse."""
        path = key.removesuffix(DOCTESTS)
        try:
            module = read_module(module_name(path), path, self.texts().get(key, ""), published=False)
        except SyntaxError:
            module = Module(module_name(path), path, published=False)
            module.opaque = True
        self.parsed.append(module)
        return module

    @once
    def spellings(self) -> dict[str, list[str]]:
        """Return the modules that each absolute import may mean. Any plain folder can be on the path."""
        found: dict[str, list[str]] = {}
        for name in self.paths():
            parts = name.split(".")
            for start in range(1, len(parts)):
                if start == 1 or ".".join(parts[:start]) not in self.paths():
                    found.setdefault(".".join(parts[start:]), []).append(name)
        return found

    @once
    def folders(self) -> set[str]:
        names = [*self.paths(), *self.spellings()]
        return {name[: dot.start()] for name in names for dot in re.finditer(r"\.", name)}

    @once
    def find(self, name: str, near: str) -> str | None:
        """Return the path of a module; of several, the one in the project at `near`."""
        names = [name] if name in self.paths() else self.spellings().get(name, [])
        paths = [self.paths()[each] for each in names]
        return min(paths, key=lambda path: (not path.startswith(near), path.count("/"), path), default=None)

    @once
    def top_level(self, near: str) -> list[str]:
        """Return the modules at the top of a project, which any code can import."""
        top = re.compile(rf"{re.escape(posixpath.join(near, ''))}(src/)?\w+(/__init__)?\.py")
        return list(filter(top.fullmatch, self.texts()))

    def shadow(self, name: str, near: str) -> str | None:
        """Return the project's own module that an import of this name gets in place of a package."""
        texts = self.texts()
        for folder in near, posixpath.join(near, "src"):
            stem = posixpath.join(folder, name.replace(".", "/"))
            if posixpath.join(folder, "__init__.py") in texts:
                continue
            if f"{stem}/__init__.py" in texts:
                return f"{stem}/__init__.py"
            if f"{stem}.py" in texts and f"{stem}.py" not in self.importers().get(name, ()):
                return f"{stem}.py"
        return None

    def naming(self, words: Iterable[str]) -> list[str]:
        """Return the files that import one of these words, or may load it by name."""
        found: set[str] = set()
        for word in words:
            loads = rf"""{word}(?:(?<=["'.+]{word})[.:"']|(?<=import {word})\b|(?<=from {word})\b)"""
            holding = (path for path, text in self.texts().items() if word in text or word in path)
            found.update(
                path
                for path in holding
                if word in self._imported(path) or re.search(loads, self.texts()[path])
            )
        return sorted(found)

    @once
    def matches(self, word: str, pattern: str) -> list[tuple[Site, str]]:
        """Return what a pattern finds on the lines that hold a word, in the files that `naming` gives."""
        return [
            (Site(path, number), found)
            for path in filter(self.files.__contains__, self.naming([word]))
            for number, line in enumerate(self.texts()[path].split("\n"), 1)
            if word in line
            for found in re.findall(pattern, line)
        ]

    @once
    def importers(self) -> dict[str, list[str]]:
        """Return, for each word in an import statement, the files that have it."""
        found: dict[str, list[str]] = {}
        for path in self.texts():
            for word in self._imported(path):
                found.setdefault(word, []).append(path)
        return found

    @once
    def _imported(self, path: str) -> frozenset[str]:
        """Return the words in a file's import statements. `from . import` names the folders above it."""
        imports = _IMPORT.findall("\n" + self.texts()[path])
        words = words_of(" ".join(map(" ".join, imports)))
        if any(source and not source.strip(".") for source, _, _ in imports):
            words += path.split("/")[-3:-1] or ["~"]
        return frozenset(map(sys.intern, words))

    def imports(self, path: str) -> list[tuple[str, bool]]:
        """Return the dotted names that a file imports, and whether each may be a member of a module."""
        found: list[tuple[str, bool]] = []
        for source, members, modules in _IMPORT.findall("\n" + self.texts()[path]):
            listed = _LISTED.findall(_COMMENT.sub("", members or modules).partition(";")[0])
            prefix = source + "." * bool(source.strip("."))
            found += [(source, False)] if source else []
            found += ((prefix + name, bool(source)) for name in listed)
        return found

    @once
    def words(self, path: str) -> frozenset[str]:
        return frozenset(map(sys.intern, set(words_of(self.texts()[path]))))

    @once
    def read_through(self, alias: str) -> set[str]:
        """Return the names that follow `.alias.`, as where one file reads what another has imported."""
        pattern = re.compile(rf"\.{re.escape(alias)}\.(\w+)")
        return {name for text in self.texts().values() for name in pattern.findall(text)}

    @once
    def attributes(self) -> set[str]:
        """Return every word that follows a dot or stands alone in quotes: the members that it may use."""
        return {word for text in self.texts().values() for word in re.findall(r"""[."']\s*+(\w++)""", text)}
