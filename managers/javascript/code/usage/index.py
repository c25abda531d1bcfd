"""The repo's imports, each with the steps taken from it. A file is parsed only when it can matter."""

import re
import threading
from collections.abc import Callable, Container, Iterator
from typing import NamedTuple

from depbump.records.analysis import Gap
from depbump.system.files import Files
from depbump.system.tuning import uncollected
from depbump.system.workers import once

from ....analysis.unread import UnreadFiles
from ..markup import unread_part
from ..recent import Recent
from ..source import DECLARATIONS, SCRIPTS, Source
from . import imports
from .codebase import RUNTIME, Codebase, package_of
from .compilers import Installed
from .references import Reference, Wrap
from .scopes import Scopes

LARGEST = 2 << 20
KEPT_SOURCE = 1_000_000
"""Characters whose trees are kept, as a file is followed again for each module that hands it a value."""
LEAST_KEPT = 10_000
"""What a smaller file counts as, since it is quickly parsed again."""
_SPELT = {"call": "()", "new": "()", "instance": "()"}
_FROM = r"(?:[}*]|\b(?:import|as) [\w$]+)\s*from"
_ANY_IMPORT = r"""(?:from|import|equire)[\s(]*\\?["'][\w@]"""
_BUILT = re.compile(r"sourceMappingURL=|__esModule|_interop[A-Z]|\.(?:min|esm|cjs|umd)\.[\w.]*js\Z")
_ALL = "*"
"""In place of a package's name: every package but the runtime."""


class Parsed(NamedTuple):
    roots: list[Reference]
    faults: dict[str, Gap]
    """By package, why its uses in this file could not be read; "" stands for every package."""


class _Rest(Files):
    """A tree without some of its files."""

    def __init__(self, files: Files, without: Container[str]) -> None:
        self._files, self._names = files, [name for name in files.names if name not in without]

    @property
    def names(self) -> list[str]:
        return self._names

    def read(self, name: str) -> bytes:
        return self._files.read(name)


class Index(Codebase):
    def __init__(self, files: Files, installed: Installed | None = None) -> None:
        super().__init__(files, installed)
        self._scopes, self._following = Recent[Scopes](KEPT_SOURCE), threading.Lock()
        self._followed: list[Reference] = []

    def imports(self, package: str, covers: Callable[[str], bool]) -> tuple[list[Reference], list[Gap]]:
        """Return the imports of a package, and the gaps in what is known of them."""
        roots, gaps = [], []
        with uncollected():
            for path in self._without_output(list(self.importers(package, covers))):
                parsed = self._parse(package if self._is_apart(package, path) else _ALL, path)
                roots += [root for root in parsed.roots if package_of(root.name) == package]
                gaps += [parsed.faults[key] for key in ("", package) if key in parsed.faults]
        roots += [root for root in self._assets.get(package, ()) if covers(root.path)]
        gaps += [unparsed(path) for root in roots for path in root.lost_in]
        if not self._is_asked_once:
            named = re.compile(
                rf"""(?:{_FROM}|\bimport|equire)[\s(]*\\?["']{re.escape(package)}(/|\\?["'])"""
            )
            gaps += self._unread().gaps(named, (), covers, [package])
        return roots, gaps

    @once
    def _unread(self) -> UnreadFiles:
        return UnreadFiles(_Rest(self.files, self.specifiers()), "javascript", keyword=_ANY_IMPORT)

    def _is_apart(self, package: str, path: str) -> bool:
        """Return whether it is followed only on demand. Most packages are followed in one parse of a file."""
        if self._is_asked_once or package == RUNTIME:
            return True
        return any(package_of(one) == package and self._target(path, one) for one in self.specifiers()[path])

    def _without_output(self, paths: list[str]) -> list[str]:
        """Leave out what a build wrote, where the source beside it uses the package too."""
        projects = {f"/{path}".partition("/src/")[0] for path in paths if "/src/" in f"/{path}"}
        is_beside = [re.split("/(?:dist|build)/", f"/{path}")[0] in projects for path in paths]
        return [
            path for path, near in zip(paths, is_beside, strict=True) if not (near and self._is_built(path))
        ]

    def _is_built(self, path: str) -> bool:
        """Return whether a file bears a compiler's marks. Its folder's name is not enough."""
        has_types = path.endswith(DECLARATIONS) or (
            re.sub(r"\.([cm]?)js$", r".d.\1ts", path) in self.files.names and path.endswith(SCRIPTS)
        )
        return has_types or bool(_BUILT.search(path) or _BUILT.search(self.files.text(path)))

    @once
    def _parse(self, of: str, path: str) -> Parsed:
        """Follow a file's imports of one package, of `_ALL`, or of one own module, given as `/path`."""
        content = self.files.text(path)
        if len(content) > LARGEST:
            return Parsed(
                [], {"": Gap("file", f"{path} is over {LARGEST >> 20} MB, so its uses were not read")}
            )

        def wanted(specifier: str) -> bool:
            if of[0] == "/":
                return self._target(path, specifier) == of[1:]
            package = package_of(specifier)
            if of == _ALL:
                return specifier[0] != "." and package != RUNTIME and not self._target(path, specifier)
            return package == of

        with self._following:
            scopes = self._scopes.get(
                path, max(len(content), LEAST_KEPT), lambda: Scopes(Source(path, content))
            )
            roots = list(imports.follow(scopes, self.mode(path), self.is_checked(path), wanted))
        source = scopes.source
        self._followed += roots if self._is_asked_once else ()
        if of[0] == "/":
            for root in roots if source.is_too_deep else ():
                root.lost_in += (path,)
            return Parsed(roots, {})
        unread = {*map(package_of, imports.amd_specifiers(source.data))} - {
            package_of(one.name) for one in roots
        }
        if source.is_markup:
            unread.update(map(package_of, imports.specifiers(unread_part(path, content).encode())))
        if source.is_too_deep or _is_badly_broken(source):
            unread.add("")
        return Parsed(roots, dict.fromkeys(unread, unparsed(path)))

    def children(self, reference: Reference) -> list[Reference]:
        """Return the steps taken from a value, in its own file and in those that it is exported to."""
        if reference.exports and reference.everywhere is None:
            reference.everywhere = [*reference.children, *self._in_importers(reference)]
        return reference.everywhere or reference.children

    def _in_importers(self, reference: Reference) -> list[Reference]:
        found: dict[Reference, None] = {}
        todo, seen = [(reference.path, wrap) for wrap in reference.exports], set()
        while todo:
            if (export := todo.pop()) in seen or len(export[1]) > 6:
                continue
            seen.add(export)
            for root in self._importers_of(export[0], export[1][:1]):
                for reached, rest in _descend(root, export[1]):
                    todo += [(reached.path, wrap + rest) for wrap in reached.exports]
                    if not rest:
                        found.update(
                            (one, None) for one in reached.children if one.name not in (reference.own or ())
                        )
                        reference.lost_in += root.lost_in
        return sorted(found, key=lambda one: (one.path, one.line, one.column))

    @once
    def _importers_of(self, path: str, wrap: Wrap) -> list[Reference]:
        """Return the imports of an own module, in the files that can get at what it exports under `wrap`."""
        name = wrap[0][1:] if wrap and wrap[0][0] == "." and wrap[0] != ".default" else ""
        importers = self._importers_taking(path, name)
        roots = (root for one in importers for root in self._parse(f"/{path}", one).roots)
        return [root for root in roots if self._target(root.path, root.name) == path]

    def drop_trees(self) -> None:
        """Free the syntax trees. The next package seldom leads to the same files."""
        with self._following:
            self._scopes = Recent(KEPT_SOURCE)

    def release(self) -> None:
        """Take a dependent's references apart once it has been asked, as their cycles would linger."""
        while self._followed:
            reference = self._followed.pop()
            self._followed += reference.children
            reference.parent = None


def unparsed(path: str) -> Gap:
    return Gap("file", f"{path} was not wholly understood, so some of its uses may be missed")


def _is_badly_broken(source: Source) -> bool:
    """Return whether so much of a file is in error that it may hide uses."""
    root = source.root
    errors = [node for node in root.children if node.type == "ERROR"] if root.has_error else []
    return root.type == "ERROR" or sum(node.end_byte - node.start_byte for node in errors) > 40


def _descend(reference: Reference, wrap: Wrap) -> Iterator[tuple[Reference, Wrap]]:
    """Yield the steps that unwrap an export, each with what is left to unwrap."""
    yield reference, wrap
    for one in reference.children:
        if one.step == "interop":
            yield from _descend(one, wrap)
        elif wrap and wrap[0] == (f".{one.name}" if one.step == "member" else _SPELT.get(one.step, one.step)):
            yield from _descend(one, wrap[1:])
