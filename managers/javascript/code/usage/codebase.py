"""What the text of a repo's files shows with no parsing: the specifiers that they load, and their words."""

import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache

from depbump.records.errors import Unreadable
from depbump.records.findings import Site
from depbump.system.archives import Archive
from depbump.system.files import Files
from depbump.system.workers import once

from ..markup import MARKUP
from ..resolution import is_builtin, split
from ..source import SOURCES
from . import assets, computed, imports
from .compilers import Compilers, Installed
from .directives import Directive, directives
from .references import Reference

RUNTIME = "node"
"""The package that the runtime's own modules count as, which is how their types are named."""
_BUNDLED = "function(require,module,exports){"
"""The mark of a bundle that carries its own copies of what it requires."""
_SHEBANG = re.compile(rb"#!.*\b(node|bun|deno|tsx|ts-node|zx)\b")
_ONLY_WORDS = bytes(byte if re.fullmatch(rb"[\w$]", bytes([byte])) else 32 for byte in range(256))
_TAKES_WHOLE = re.compile(r"\*\s*(?:as\b|from\b|/[*/])"), re.compile(r"import(?:Actual|\s*[(/])")
_QUOTED = re.compile(r"""["'](?<!from .)((?:@[\w.-]++/)?\w[\w.-]*+)(?:/[\w./-]*+)?\\?["']""")
_WHOLE = b"? "
"""Stands in the vocabulary of a file that may take all of a module, with no need to name its exports."""


class Codebase(Compilers):
    def __init__(self, files: Files, installed: Installed | None = None) -> None:
        super().__init__(files, installed)
        self._is_asked_once = isinstance(files, Archive)
        """A repo is asked about many packages, so one scan of a file serves them all."""
        self._assets: dict[str, list[Reference]] = defaultdict(list)
        """By package, where its files are loaded with no import."""
        self._directives: dict[str, list[Directive]] = defaultdict(list)
        self._sizes: dict[str, int] = {}
        self._computing: list[str] = []
        self._quoted: dict[str, list[str]] = defaultdict(list)
        """By what may be a package's name, the files that have it in a string, other than after `from`."""
        self._vocabularies: dict[str, bytes] = {}
        """Each file's distinct words, with a space on both sides of each."""

    @once
    def specifiers(self) -> dict[str, tuple[str, ...]]:
        """Return what each file that is read seems to load. A file that is not here was skipped."""
        found = {}
        for path, content in self._texts():
            found[path] = self._named_in(path, content)
            for name in set(_QUOTED.findall(content)) if not path.endswith(MARKUP) else ():
                self._quoted[name].append(path)
            if not self._is_asked_once:
                self._vocabularies[path], self._sizes[path] = _vocabulary(content), len(content)
                if not (path.endswith(".md") or "dist/" in path or _is_bundle(path, content)):
                    self._computing += [path] if self._paths()[path] and computed.may_compute(content) else []
                    for root in assets.loads(path, content):
                        self._assets[package_of(root.name)].append(root)
                    for directive in directives(path, content):
                        self._directives[directive.package].append(directive)
        return found

    @once
    def _paths(self) -> dict[str, bool]:
        """Return the files that can load a package, and whether each holds code."""
        found = {}
        for path in self.files.names:
            has_code = path.endswith(SOURCES) or _is_script(self.files, path)
            if (has_code or path.endswith(assets.HOLDERS)) and not (
                self._is_asked_once and path.endswith(".md")
            ):
                found[path] = has_code
        return found

    def _texts(self, covers: Callable[[str], bool] = bool) -> Iterator[tuple[str, str]]:
        for path in filter(covers, self._paths()):
            with suppress(Unreadable):
                yield path, self.files.text(path)

    def _named_in(self, path: str, content: str) -> tuple[str, ...]:
        is_code = self._paths()[path] and not _is_bundle(path, content)
        return tuple(map(sys.intern, imports.specifiers(content.encode()))) if is_code else ()

    def directives(self, package: str) -> list[Directive]:
        self.specifiers()
        return self._directives.get(package, [])

    def computing(self) -> list[str]:
        """Return the files that seem to load a module by a computed name."""
        self.specifiers()
        return self._computing

    def unresolved(self) -> Iterator[tuple[str, str]]:
        """Yield each file with each of its specifiers that leads to no module of the repo."""
        for path, specifiers in self.specifiers().items():
            yield from ((path, one) for one in specifiers if not self._target(path, one))

    def size(self, path: str) -> int:
        return self.files.checksum(path)[0] if isinstance(self.files, Archive) else self._sizes.get(path, 0)

    def importers(self, package: str, covers: Callable[[str], bool]) -> Iterator[str]:
        """Yield the files that seem to import a package."""
        if not self._is_asked_once:
            return filter(covers, self._by_package().get(package, ()))
        return (
            path
            for path, content in self._texts(covers)
            if (package in content or package == RUNTIME)
            and package in map(package_of, self._named_in(path, content))
        )

    @once
    def _by_package(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path, specifiers in self.specifiers().items():
            for name in set(map(package_of, specifiers)):
                found[name].append(path)
        return found

    def importing_files(self, path: str) -> set[str]:
        """Return the file and all that load it, directly or through others."""
        found, pending = {path}, [path]
        while pending:
            fresh = set(self._by_target().get(pending.pop(), ())) - found
            found |= fresh
            pending += fresh
        return found

    @once
    def _by_target(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path, specifiers in self.specifiers().items():
            for target in {self._target(path, specifier) for specifier in specifiers}:
                found[target or ""].append(path)
        return found

    def _importers_taking(self, path: str, name: str) -> list[str]:
        """Return the files that load an own module, and can get at this export of it; "" stands for any."""
        importers, marks = self._by_target().get(path, []), (_mark(name), _WHOLE)
        return [one for one in importers if any(map(self._words_of(one).__contains__, marks))]

    def _target(self, importer: str, specifier: str) -> str | None:
        """Return the repo's own module that a specifier names."""
        return self._target_from(importer.rpartition("/")[0], specifier)

    @once
    def _target_from(self, folder: str, specifier: str) -> str | None:
        importer = posixpath.join(folder, "_")
        known = self._paths()
        for base in self._bases(importer, specifier):
            stems = base, re.sub(r"\.[cm]?jsx?$", "", base), posixpath.normpath(f"{base}/index")
            for path in (stem + ending for stem in stems for ending in ("", *SOURCES)):
                if path in known:
                    return path
        return None

    def words(self, covers: Callable[[str], bool]) -> set[str]:
        """Return every word of the code, and so every member name that it can use."""
        if self._is_asked_once:
            return {word.decode() for _, content in self._texts(covers) for word in set(_words(content))}
        return self._all_words()

    @once
    def _all_words(self) -> set[str]:
        found: set[str] = set()
        for path in self.specifiers():
            found.update(() if path.endswith(".md") else self._words_of(path).decode().split())
        return found

    def _words_of(self, path: str) -> bytes:
        if path not in self._vocabularies:
            self._vocabularies[path] = _vocabulary(self.files.text(path))
        return self._vocabularies[path]

    def search(self, patterns: dict[str, str], covers: Callable[[str], bool]) -> dict[str, list[Site]]:
        """Return where the repo's code matches each pattern. Each must hold its key as whole words."""
        return self._search(patterns, [path for word in patterns for path in self._holding(word)], covers)

    def _search(
        self, patterns: dict[str, str], paths: list[str], covers: Callable[[str], bool]
    ) -> dict[str, list[Site]]:
        found = defaultdict(list)
        for path in sorted(filter(covers, set(paths))):
            code = self.files.text(path)
            for word in (word for word in patterns if word in code):
                for number, line in enumerate(code.split("\n"), 1):
                    if (
                        word in line
                        and re.search(patterns[word], line)
                        and not line.lstrip().startswith(("*", "//"))
                    ):
                        found[word].append(Site(path, number))
        return found

    @once
    def _holding(self, word: str) -> list[str]:
        mark = _mark(word)
        return [path for path in self.specifiers() if mark in self._words_of(path)]

    def quoting(self, name: str, covers: Callable[[str], bool], rest: str = "") -> list[Site]:
        """Return where the code has a package's name as a string, as when another package is to load it."""
        self.specifiers()
        pattern = rf"""["']{re.escape(name)}{rest}["']"""
        return self._search({name: pattern}, self._quoted.get(name, []), covers).get(name, [])


@lru_cache(4096)
def package_of(specifier: str) -> str:
    return RUNTIME if is_builtin(specifier) else split(specifier)[0]


def _is_bundle(path: str, content: str) -> bool:
    return _BUNDLED in content or ".pnp." in path


def _is_script(files: Files, path: str) -> bool:
    """Return whether a file with no ending starts with a `#!` line for JavaScript."""
    try:
        return "." not in path.rpartition("/")[2] and bool(_SHEBANG.match(files.read(path)[:200]))
    except Unreadable:
        return False


def _vocabulary(code: str) -> bytes:
    words = set(_words(code))
    takes_whole = "equire" in code or any(pattern.search(code) for pattern in _TAKES_WHOLE)
    return b" %b %b" % (b" ".join(words), _WHOLE if takes_whole else b"")


def _mark(name: str) -> bytes:
    """Return what the vocabulary of each file with this name holds."""
    return b" %b " % max(words, key=len) if (words := _words(name)) else b""


def _words(code: str) -> list[bytes]:
    return code.encode().translate(_ONLY_WORDS).split()
