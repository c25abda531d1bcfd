"""The code that uses packages: the repo, or another package's archive. Files are parsed on demand."""

import posixpath
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable

from depbump.records.errors import Unreadable
from depbump.system.archives import Archive
from depbump.system.files import Files, decode
from depbump.system.workers import once

from .definitions import Module
from .parsing import notebook_code
from .reader import read_module

_IMPORT = re.compile(
    r"\n[ \t]*+(?:from +([\w.]++) +import +(\([^()]*+|(?:[^\n\\]++|\\.)*+)|import +((?:[^\n\\]++|\\.)*+))",
    re.DOTALL,
)
_SHIPPED_TESTS = re.compile(r"(^|/)(tests?|testing|_testing|examples?|docs?)/|(^|/)conftest\.py$")


def module_name(path: str) -> str:
    """A name that no import spells but a relative one: the whole path, after a mark."""
    stem = path.rpartition(".")[0].replace(".", "_")
    return f"~/{stem}".removesuffix("/__init__").replace("/", ".")


def _source(data: bytes) -> str:
    """A NUL near the start would pass for UTF-16, and hide the names. It stays, so that parsing fails."""
    has_nul = b"\0" in data[:4] and not data.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    return "\0\n" + decode(data.replace(b"\0", b"")) if has_nul else decode(data)


class SourceTree:
    def __init__(self, files: Files) -> None:
        self.files = files
        self.is_archive = isinstance(files, Archive)
        self.unreadable: dict[str, str] = {}

    @once
    def paths(self) -> dict[str, str]:
        """By module name."""
        found = (path for path in self.files.names if path.endswith((".py", ".pyw", ".ipynb")))
        kept = [path for path in found if not (self.is_archive and _SHIPPED_TESTS.search(path))]
        return {module_name(path) + "~" * path.endswith(".ipynb"): path for path in kept}

    @once
    def texts(self) -> dict[str, str]:
        if isinstance(self.files, Archive):
            self.files.prefetch(self.paths().values())
        texts = {}
        for path in self.paths().values():
            try:
                text = _source(self.files.read(path))
                texts[path] = notebook_code(text) if path.endswith(".ipynb") else text
            except Unreadable as error:
                self.unreadable[path] = error.reason
            except SyntaxError:
                texts[path] = text
        return texts

    @once
    def module(self, path: str) -> Module:
        try:
            return read_module(module_name(path), path, self.texts().get(path, ""), published=False)
        except SyntaxError:
            broken = Module(module_name(path), path, published=False)
            broken.opaque = True
            return broken

    @once
    def spellings(self) -> dict[str, list[str]]:
        """The modules that an absolute import may mean: any folder that is no package can be on the path."""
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

    def find(self, name: str, near: str) -> str | None:
        """The path of the module; of several, the one in the project at `near`."""
        names = [name] if name in self.paths() else self.spellings().get(name, [])
        paths = [self.paths()[each] for each in names]
        return min(paths, key=lambda path: (not path.startswith(near), path.count("/"), path), default=None)

    def shadows(self, name: str, near: str) -> bool:
        """Whether a module of the project itself hides the package's."""
        folders = (near, posixpath.join(near, "src"))
        stems = (posixpath.join(folder, name.replace(".", "/")) for folder in folders)
        return any(f"{stem}{end}" in self.texts() for stem in stems for end in (".py", "/__init__.py"))

    def naming(self, words: Iterable[str]) -> list[str]:
        """The files that import one of these words, or may load it by name."""
        found: set[str] = set()
        for word in words:
            found.update(self.importers().get(word, ()))
            loads = re.compile(
                rf"""{word}(?:(?<=["'.+]{word})[.:"']|(?<=import {word})\b|(?<=from {word})\b)"""
            )
            found.update(path for path, text in self.texts().items() if word in text and loads.search(text))
        return sorted(found)

    @once
    def importers(self) -> dict[str, list[str]]:
        """For each word in an import statement, the files that have it."""
        found: dict[str, list[str]] = {}
        for path, text in self.texts().items():
            imports = _IMPORT.findall("\n" + text)
            words = set(re.findall(r"\w+", " ".join(map(" ".join, imports))))
            if any(source and not source.strip(".") for source, _, _ in imports):
                words |= set(path.split("/")[-3:-1]) or {"~"}
            for word in words:
                found.setdefault(word, []).append(path)
        return found
