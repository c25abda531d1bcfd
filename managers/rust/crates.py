"""A crate's modules, read only as far as they are needed."""

import re
from collections.abc import Callable, Iterator

from tree_sitter import Node

from depbump.archives import Archive
from depbump.files import Files
from depbump.workers import once

from ..syntax import captures, fingerprint, parse, text
from .items import Item, Scope
from .manifest import Manifest
from .nodes import child

_HAS_MODULES = re.compile(r"\bmod\s+(r#)?\w+\s*;")
_USUAL = frozenset("unix linux gnu x86_64 64 little unknown".split())
_BUILDS_NAMES = re.compile(r"\b(include|paste|concat_idents)\s*!")


class Sources:
    """The Rust files of a tree, each read and parsed once."""

    def __init__(self, files: Files) -> None:
        self.files = files

    @once
    def text(self, file: str) -> str:
        return self.files.text(file)

    @once
    def words(self, file: str) -> frozenset[str]:
        return frozenset(re.findall(r"\w+|::\*", self.text(file)))

    @once
    def tree(self, file: str | None) -> Node:
        return parse("rust", self.text(file) if file else "")


class Crate:
    def __init__(
        self, sources: Sources, manifest: Manifest, file: str, features: set[str] | None = None
    ) -> None:
        """`features` are those that are on; None for the code that is judged, all of which counts."""
        self.sources, self.manifest, self.file, self.features = sources, manifest, file, features
        self.files, self.tree = sources.files, sources.tree
        self.package = manifest.package.name if manifest.package else ""
        self.name = manifest.lib.name or self.package.replace("-", "_")
        self.published = features is not None

    @property
    @once
    def root(self) -> Scope:
        return Scope(self, self.file, self.tree(self.file if self.file in self.files else None), None)

    @property
    @once
    def item(self) -> Item:
        return Item("module", self.name, self.root.node, self.root)

    @property
    def label(self) -> str:
        return self.files.label if isinstance(self.files, Archive) else self.package

    def cite(self, file: str, line: int = 0) -> str:
        return self.files.cite(file, line) if isinstance(self.files, Archive) else f"{file}:{line}"

    def modules(self, wanted: Callable[[str], bool]) -> Iterator[Scope]:
        """At least the modules whose file is wanted. Others are parsed only if they lead to more files."""
        todo = [self.root]
        for scope in todo:
            yield scope
            for item in (item for items in scope.items.values() for item in items if item.kind == "module"):
                file = None if child(item.node, "body") else scope.file_of(item)
                tested = self.published and "test" in item.gates
                if not tested and (not file or wanted(file) or self._has_modules(file)):
                    todo.append(item.module)

    @once
    def mentioning(self, word: str) -> list[Scope]:
        def wanted(file: str) -> bool:
            return word in self.sources.text(file)

        return [scope for scope in self.modules(wanted) if scope.file in self.files and wanted(scope.file)]

    def named(self, name: str) -> list[Item]:
        """The items of this name, in whichever module."""
        return [item for scope in self.mentioning(name) for item in scope.items.get(name, [])]

    def mentions(self, word: str) -> bool:
        """Whether any code has the word. Comments do not count."""
        pattern = re.compile(rf"\b{re.escape(word)}\b")
        lines = (one for file in self._rust_files for one in _lines_with(self.sources.text(file), word))
        return any(pattern.search(one.partition("//")[0]) for one in lines)

    def definitions(self, macro: str) -> list[Node]:
        """The `macro_rules!` of this name, found without the modules, as macros may declare those."""
        return self._macros(macro.rpartition("::")[2])

    @once
    def passed_gates(self, macro: str) -> tuple[str, ...] | None:
        """For a macro that only hands on its items, the conditions that it adds. None for any other."""
        if macro.endswith("cfg_if"):
            return ()
        bodies = ["".join(text(node).split()) for node in self.definitions(macro)]
        if not bodies or not all(re.search(r"\$\(\$\w+:item\)\*", body) for body in bodies):
            return None
        conditions = re.findall(r"#\[cfg\(([^\[\]$]*)\)\]", bodies[0])
        return tuple(conditions[:1]) if len(bodies) == 1 else ()

    def generators(self, scopes: list[Scope], *words: str) -> set[bytes]:
        """The fingerprints of the macro calls that could make something of these names."""
        found = set()
        for node in (node for scope in scopes for node in scope.invocations):
            code = [node, *self.expansion(text(child(node, "macro")))]
            source = " ".join(map(text, code))
            spoken = [bool(re.search(rf"\b{re.escape(word)}\b", source)) for word in words]
            foreign = len(code) == 1 and node.type != "ERROR"
            if all(spoken) or (
                all(spoken[:-1]) and (_BUILDS_NAMES.search(source) or (foreign and words[1:]))
            ):
                found.add(b"".join(map(fingerprint, code)))
        return found

    def switched_off(self, gates: tuple[str, ...]) -> str:
        """The first of these conditions that the features rule out, or ""."""
        return next((gate for gate in gates if self.published and self._holds(gate, False) is False), "")

    def is_usual(self, gates: tuple[str, ...]) -> bool:
        """Of the variants that a name has on different platforms, the one for 64-bit Linux is compared."""
        return all(self._holds(gate, True) for gate in gates)

    @once
    def _holds(self, condition: str, usually: bool) -> bool | None:
        """None if it depends on more than features, unless the usual platform is assumed."""
        calls: list[tuple[str, list[bool | None]]] = [("all", [])]
        for call, key, value, close in re.findall(r'(\w+)\s*\(|(\w+)(?:\s*=\s*"([^"]*)")?|(\))', condition):
            if call:
                calls.append((call, []))
            elif key == "feature":
                calls[-1][1].append(value in (self.features or ()))
            elif key and usually:
                calls[-1][1].append(key == "target_has_atomic" or (value or key) in _USUAL)
            elif key:
                calls[-1][1].append(False if key in ("test", "doc", "docsrs", "doctest") else None)
            elif close and len(calls) > 1:
                result = _combine(*calls.pop())
                calls[-1][1].append(result)
        return _combine(*calls[0])

    @once
    def _has_modules(self, file: str) -> bool:
        return bool(_HAS_MODULES.search(self.sources.text(file)))

    @property
    @once
    def _rust_files(self) -> list[str]:
        folder = self.file.rpartition("/")[0]
        return [name for name in self.files.names if name.endswith(".rs") and name.startswith(folder)]

    @property
    @once
    def _macro_files(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for file in self._rust_files:
            for name in set(re.findall(r"macro_rules!\s*(\w+)", self.sources.text(file))):
                found.setdefault(name, []).append(file)
        return found

    @once
    def _macros(self, name: str) -> list[Node]:
        files = self._macro_files.get(name, [])
        return [node for file in files for node in self._defined(file) if text(child(node, "name")) == name]

    @once
    def _defined(self, file: str) -> list[Node]:
        return captures("rust", "(macro_definition) @macro", self.tree(file)).get("macro", [])

    @once
    def expansion(self, macro: str) -> list[Node]:
        """A macro's definition, and those of the macros that it calls."""
        called, found = [macro], []
        for name in called:
            for node in self.definitions(name):
                found.append(node)
                called += sorted(set(re.findall(r"\b(\w+)!", text(node))) - set(called))
        return found


def _lines_with(source: str, word: str) -> list[str]:
    return [one for one in source.split("\n") if word in one] if word in source else []


def _combine(operator: str, values: list[bool | None]) -> bool | None:
    deciding = operator == "any"
    result = deciding if deciding in values else None if None in values else not deciding
    return not result if operator == "not" and result is not None else result
