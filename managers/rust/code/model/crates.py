"""A crate's files, macros and `cfg` conditions."""

import posixpath
import re
from contextlib import suppress

from tree_sitter import Node

from depbump.records.errors import Unreadable
from depbump.system.archives import Archive
from depbump.system.files import Files
from depbump.system.workers import once

from ....common.syntax import captures, child, parse, text
from ...manifest import Manifest, identifier
from .nodes import reparse

_USUAL = frozenset("unix linux gnu x86_64 64 ptr little unknown sse2".split())
_UNPARSED = re.compile(
    r"(?P<attribute>#\[(?:cfg|allow)\([^\]\n]*\])(?=\s*(?:(?:ref|mut) )*[a-z_]\w*\s*[,:}])"
    r"|\b(?:try|str|[iuf]\d+)(?=!\s*[(\[{])|\braw(?= @)"
)
"""Valid Rust that the grammar lacks: an attribute in a pattern, and a keyword as the name of a macro."""


def _in_known_syntax(found: re.Match[str]) -> str:
    """Return as many bytes in a form that parses."""
    return " " * len(found[0].encode()) if found["attribute"] else found[0][:-1] + "_"


class Sources:
    """The Rust files of a tree, each read and parsed once."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self.parsed = 0
        """How many characters have been parsed."""

    @once
    def text(self, file: str) -> str:
        return self.files.text(file)

    @once
    def under(self, folder: str) -> dict[str, str]:
        """Return the text of each Rust file in a folder that can be read."""
        start, texts = posixpath.join(folder, ""), {}
        for name in (name for name in self.files.names if name.endswith(".rs") and name.startswith(start)):
            with suppress(Unreadable):
                texts[name] = self.text(name)
        return texts

    @once
    def words(self, file: str) -> frozenset[str]:
        return frozenset(re.findall(r"\w+|::\*", self.text(file)))

    @once
    def words_around(self, function: Node) -> frozenset[str]:
        """Return the words of a function, and of the head of the impl or trait that holds it."""
        holder = function.parent and function.parent.parent
        head = text(holder).partition("{")[0] if holder and holder.type != "mod_item" else ""
        return frozenset(re.findall(r"\w+", f"{head} {text(function)}"))

    @once
    def tree(self, file: str | None) -> Node:
        source = self.text(file) if file else ""
        self.parsed += len(source)
        root = parse("rust", source)
        if root.has_error and not isinstance(self.files, Archive):  # a release's conditions must stay
            return parse("rust", _UNPARSED.sub(_in_known_syntax, source))
        return root

    @once
    def quoted(self, tokens: Node) -> Node | None:
        """Return a macro's input as a function's body, if it parses as arguments or as statements."""
        codes = (reparse(tokens, *around) for around in [("fn f(){f(", ");}"), ("fn f(){", "}")])
        return next((child(code.children[0], "body") for code in codes if not code.has_error), None)


class Crate:
    def __init__(
        self, sources: Sources, manifest: Manifest, file: str, features: set[str] | None = None
    ) -> None:
        """`features` are those that are on; None for the code that is judged, all of which counts."""
        self.sources, self.manifest, self.file, self.features = sources, manifest, file, features
        self.files, self.tree = sources.files, sources.tree
        self.package = manifest.package.name if manifest.package else ""
        self.name = manifest.lib.name or identifier(self.package)
        self.published = features is not None

    @property
    def label(self) -> str:
        return self.files.label if isinstance(self.files, Archive) else self.package

    def checksum(self, file: str) -> object:
        return self.files.checksum(file) if isinstance(self.files, Archive) else self.files.read(file)

    def cite(self, file: str, line: int = 0) -> str:
        return self.files.cite(file, line) if isinstance(self.files, Archive) else f"{file}:{line}"

    def mentions(self, word: str) -> bool:
        """Return whether any code could declare the name. Comments and method calls do not count."""
        pattern = re.compile(rf"(?<!\.)\b{re.escape(word)}\b")
        lines = (one for source in self.texts.values() for one in _lines_with(source, word))
        return any(pattern.search(one.partition("//")[0]) for one in lines)

    def definitions(self, macro: str) -> list[Node]:
        """Return the `macro_rules!` of this name, found without the modules, as macros may declare those."""
        return self._definitions(macro.rpartition("::")[2])

    @once
    def passed_gates(self, macro: str) -> tuple[str, ...] | None:
        """Return the conditions that a macro adds if it only hands on its items, or else None."""
        if macro.endswith("cfg_if"):
            return ()
        bodies = ["".join(text(node).split()) for node in self.definitions(macro)]
        if not bodies or not all(re.search(r"\$\(\$\w+:item\)\*", body) for body in bodies):
            return None
        conditions = re.findall(r"#\[cfg\(([^\[\]$]*)\)\]", bodies[0])
        return tuple(conditions[:1]) if len(bodies) == 1 else ()

    def switched_off(self, gates: tuple[str, ...]) -> str:
        """Return the first of these conditions that the features rule out, or ""."""
        return next((gate for gate in gates if self.published and self._holds(gate, False) is False), "")

    @once
    def is_off_platform(self, gates: tuple[str, ...]) -> bool:
        """Return whether these conditions rule out 64-bit Linux, whose declarations are compared."""
        return self.published and any(self._holds(gate, True) is False for gate in gates)

    @once
    def _holds(self, condition: str, usually: bool) -> bool | None:
        """Evaluate a condition by the features alone, or by the platform alone. None if it stays open."""
        calls: list[tuple[str, list[bool | None]]] = [("all", [])]
        for call, key, value, close in re.findall(r'(\w+)\s*\(|(\w+)(?:\s*=\s*"([^"]*)")?|(\))', condition):
            if call:
                calls.append((call, []))
            elif key == "feature":
                calls[-1][1].append(None if usually else value in (self.features or ()))
            elif usually and key.startswith(("target_", "unix", "windows")):
                calls[-1][1].append((value or key) in _USUAL)
            elif key:
                calls[-1][1].append(False if key in ("test", "doc", "docsrs", "doctest") else None)
            elif close and len(calls) > 1:
                result = _combine(*calls.pop())
                calls[-1][1].append(result)
        return _combine(*calls[0])

    @property
    @once
    def texts(self) -> dict[str, str]:
        """The files that may be its modules."""
        folder = self.file.rpartition("/")[0] if self.published else self.manifest.folder
        return self.sources.under(folder)

    @property
    @once
    def macro_files(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for file, source in self.texts.items():
            for name in set(re.findall(r"macro_rules!\s*(\w+)", source)):
                found.setdefault(name, []).append(file)
        return found

    @once
    def _definitions(self, name: str) -> list[Node]:
        files = self.macro_files.get(name, [])
        return [node for file in files for node in self._defined(file) if text(child(node, "name")) == name]

    @once
    def _defined(self, file: str) -> list[Node]:
        return captures("rust", "(macro_definition) @macro", self.tree(file)).get("macro", [])

    @once
    def expansion(self, macro: str) -> list[Node]:
        """Return a macro's definition, and those of the macros that it calls."""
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
