"""Every reference to the dependency in a package's code. Only files that can hold one are walked."""

import posixpath
import re
from collections.abc import Callable, Iterator

from tree_sitter import Node

from depbump.api.analysis import AnalysisRequest
from depbump.records.errors import Unreadable

from ....common.syntax import child, line, text, walk
from ...manifest import Manifest
from ..model.crates import Crate, Sources
from ..model.inference import Inference
from ..model.items import Scope
from ..model.linking import Workspace
from ..model.modules import modules_in
from ..model.nodes import ancestors, parts
from ..model.tokens import tokens_of
from .references import Reference
from .walker import Walker

_TARGET = re.compile(r"src/main\.rs|build\.rs|(src/bin|tests|examples|benches)/([^/]+\.rs|[^/]+/main\.rs)")
_DOC_FILE = re.compile(r'doc\s*=\s*include_str!\("([^"]+)"')
EVERYWHERE = ""
"""A clue that every file holds."""


class UsageScan:
    def __init__(self, workspace: Workspace, inference: Inference, request: AnalysisRequest) -> None:
        self.workspace, self.inference, self.request = workspace, inference, request
        self.references: list[Reference] = []
        self.gaps: list[str] = []
        self._walked: dict[Scope, Walker] = {}
        self._names: set[str] = set()
        self._clues: set[str] = set()

    def find(self, manifests: list[Manifest], names: set[str], thorough: bool) -> None:
        """Find every reference to the dependency, which the first manifest calls by `names`.

        The others reach it through that one. `thorough` also reads the functions that show no sign of it.
        """
        crates = [crate for manifest in manifests for crate in self._targets(manifest)]
        fresh = self._names = set(names)
        while fresh:
            self._clues |= fresh
            known = len(self.references)
            for crate in crates:
                self._search(crate, fresh)
            fresh = {
                clue for reference in self.references[known:] for clue in _carriers(reference)
            } - self._clues
        matters = (lambda _: True) if thorough else self._suspects()
        for scope in self._walked:
            self._finish(scope, matters)
        self._strays(manifests[0], names)
        if not self.workspace.is_published:
            self._examples(manifests[0])

    @property
    def understood(self) -> set[str]:
        return {scope.file for scope in self._walked}

    def is_quoted_in(self, code: str) -> bool:
        """Return whether a string in this code holds a path into the dependency."""
        strings = (token for token in tokens_of(code) if token.rstrip("#").endswith('"'))
        return any(not self._names.isdisjoint(re.findall(r"(\w+)::\w", string)) for string in strings)

    def _examples(self, manifest: Manifest) -> None:
        """Walk the examples in the library's doc comments, and in files that it includes as its docs."""
        library, examples = self.workspace.library(manifest), self.workspace.examples
        for file, source in library.texts.items() if library.file in library.files.names else ():
            if "```" in source or "~~~" in source or "include_str!" in source:
                included = (posixpath.join(posixpath.dirname(file), one) for one in _DOC_FILE.findall(source))
                for path in file, *map(posixpath.normpath, included):
                    if (
                        path in library.files.names
                        and self.request.covers(path)
                        and self._is_suspect(examples, path)
                    ):
                        self._walk_whole(Crate(examples, manifest, path))

    def _is_suspect(self, sources: Sources, file: str) -> bool:
        return not self._clues.isdisjoint(sources.words(file))

    def _walk_whole(self, crate: Crate) -> list[Reference]:
        """Walk a file that is a crate by itself, with the modules that it holds."""
        known = len(self.references)
        for scope in modules_in(crate, [crate.file]):
            self._walk(scope)
            self._finish(scope, lambda _: True)
        return self.references[known:]

    def _targets(self, manifest: Manifest) -> list[Crate]:
        files, start = self.workspace.files, len(posixpath.join(manifest.folder, ""))
        inside = (name for name in files.names if name.endswith(".rs") and name.startswith(manifest.folder))
        roots = [manifest.beside(name[start:]) for name in inside if _TARGET.fullmatch(name[start:])]
        stated = (manifest.values((table, "path")) for table in ("bin", "test", "example", "bench"))
        roots += [manifest.beside(value.text) for values in stated for value in values]
        roots += [manifest.beside(value.text) for value in manifest.values(("package", "build"))]
        roots = [manifest.beside(manifest.lib.path), *([] if self.workspace.is_published else roots)]
        return [self.workspace.crate(manifest, root) for root in dict.fromkeys(roots) if root in files.names]

    def _search(self, crate: Crate, clues: set[str]) -> None:
        try:
            words, files = crate.sources.words, crate.sources.under("")
            wanted = {file for file in files if EVERYWHERE in clues or not clues.isdisjoint(words(file))}
            while fresh := [scope for scope in modules_in(crate, wanted) if scope not in self._walked]:
                for scope in fresh:
                    wanted |= {part.file for part in scope.parts}
                    wanted |= self._inheriting_files(scope, self._walk(scope))
        except Unreadable as error:
            self.gaps.append(str(error))

    def _inheriting_files(self, scope: Scope, references: list[Reference]) -> set[str]:
        """Return the files inside a module that may use its private imports of the dependency."""
        imported = {one.imported.name for one in references if one.role == "import" and one.scope is scope}
        words, inside = scope.crate.sources.words, scope.crate.sources.under(scope.folder) if imported else {}
        return {file for file in inside if "*" in imported or not words(file).isdisjoint({"::*", *imported})}

    def _walk(self, scope: Scope) -> list[Reference]:
        walker = self._walked[scope] = Walker(self.inference, scope)
        self._collect(walker, walker.walk_declarations)
        return walker.references

    def _collect(self, walker: Walker, walk: Callable[[], None]) -> None:
        known, file = len(walker.references), walker.scope.file
        try:
            walk()
        except RecursionError:
            self.gaps.append(f"{file} is nested too deeply to follow.")
        except Unreadable as error:
            self.gaps.append(str(error))
        self.references += walker.references[known:]

    def _finish(self, scope: Scope, matters: Callable[[Node], bool]) -> None:
        walker = self._walked[scope]
        self._collect(walker, lambda: walker.walk_bodies(matters))
        words = {EVERYWHERE, *scope.crate.sources.words(scope.file)}
        is_user = walker.references or not self._clues.isdisjoint(words)
        if is_user and scope.node.has_error and not scope.node.parent and (broken := _broken(scope.node)):
            self.gaps.append(f"{scope.file}:{line(broken)} does not parse, so a use there may be missed.")

    def _suspects(self) -> Callable[[Node], bool]:
        """Return a test for the functions that name something by which the dependency can be reached."""
        imports = [one for one in self.references if one.role == "import"]
        marks = {*(self._clues - {"::*"}), *(one.imported.name for one in imports)}
        traits = (one.found.item for one in imports if one.found.item and one.found.item.kind == "trait")
        marks |= {
            member.name
            for trait in traits
            for one in self.inference.supertraits(trait)
            for member in one.members
        }
        if not marks.isdisjoint({"*", EVERYWHERE}):
            return lambda _: True
        return lambda function: not marks.isdisjoint(self.workspace.sources.words_around(function))

    def _strays(self, manifest: Manifest, names: set[str]) -> None:
        """Walk the files that no `mod` leads to. They may be dead, or be pulled in by a macro."""
        files, seen = self.workspace.files, self.understood
        packages = tuple(
            name.removesuffix("Cargo.toml") for name in files.names if name.endswith("/Cargo.toml")
        )
        others = tuple(folder for folder in packages if not manifest.path.startswith(folder))
        for file in self.workspace.sources.under(""):
            is_ours = self.request.covers(file) and not file.startswith(others)
            if is_ours and file not in seen and not names.isdisjoint(self.workspace.sources.words(file)):
                for reference in self._walk_whole(self.workspace.crate(manifest, file)):
                    reference.sure = False


def _broken(root: Node) -> Node | None:
    """Return the first syntax error. One stray word, such as an unknown keyword, hides nothing."""
    errors = (node for node in walk(root) if node.is_error or node.is_missing)
    return next((node for node in errors if node.is_missing or not text(node).isalpha()), None)


def _carriers(reference: Reference) -> Iterator[str]:
    """Yield the words by which other files can reach what this reference reaches."""
    if reference.role == "import":
        if not reference.scope.is_block:
            use = reference.imported
            is_global = any("macro_use" in one for one in use.attributes) or (use.name == "*" and use.public)
            if is_global or text(
                next(one for one in ancestors(reference.syntax) if one.type.endswith("_declaration"))
            ).startswith("pub"):
                yield from [EVERYWHERE] if is_global else ["::*", use.name]
        return
    for node in ancestors(reference.syntax if reference.role != "impl" else reference.written[0]):
        if node.type == "block":
            return
        named = child(node, "type") if node.type == "impl_item" else child(node, "name")
        if named and node.type.endswith(("_item", "_declaration", "_variant")):
            yield text(next(iter(parts(named)), named))
