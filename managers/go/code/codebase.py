"""The Go code that is judged: the repo's, or a client's archive. It is read once for all upgrades."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable

from depbump.errors import Unreadable
from depbump.files import Files
from depbump.workers import once

from ... import syntax
from ..readers import module_path
from ..sources import WORD, Source, module_files
from ..versions import owner
from .packages import Package, importable


class Codebase:
    def __init__(self, files: Files) -> None:
        self.files = files
        self.unreadable: dict[str, str] = {}

    @once
    def roots(self) -> dict[str, str]:
        """Each module's path, to its folder."""
        manifests = (name for name in self.files.names if posixpath.basename(name) == "go.mod")
        return {module_path(self.files, name): posixpath.dirname(name) for name in manifests}

    @once
    def folders(self, root: str) -> dict[str, list[Source]]:
        """A module's files, by the import path of their folder."""
        module, folders = module_path(self.files, posixpath.join(root, "go.mod")), defaultdict(list)
        for name in module_files(self.files, root):
            folder = posixpath.dirname(name)[len(root) :].strip("/")
            try:
                folders[f"{module}/{folder}".strip("/")].append(Source(name, self.files.text(name)))
            except Unreadable as error:
                self.unreadable[name] = str(error)
        return dict(folders)

    @once
    def package(self, root: str, path: str) -> Package | None:
        sources = importable(self.folders(root).get(path, []))
        return Package(path, sources) if sources else None

    def package_of(self, root: str, path: str, source: Source) -> Package:
        """An external test, or a program that no build includes, is in a package of its own."""
        package = self.package(root, path)
        if package and source in package.sources:
            return package
        if source.constraint == "ignore":
            return Package(f"{path}/{source.path}", [source])
        return self._beside(root, path, source.package)

    @once
    def _beside(self, root: str, path: str, name: str) -> Package:
        return Package(f"{path}/{name}", [one for one in self.folders(root)[path] if one.package == name])

    def finder(self, root: str, published: Iterable[str]) -> Callable[[str], Package | None]:
        """Finds the repo's packages. A module of the repo that is required by version comes from a proxy."""
        roots = {module: folder for module, folder in self.roots().items() if module not in published}
        modules = [*roots, *published]

        def find(path: str) -> Package | None:
            module = owner(path, modules)
            return self.package(root, path) or (
                self.package(roots[module], path) if module in roots else None
            )

        return find

    @once
    def importers(self, root: str) -> dict[str, list[tuple[str, Source]]]:
        """For each imported path, the files that import it, each with its folder's path."""
        importers = defaultdict(list)
        for path, sources in self.folders(root).items():
            for source in sources:
                for imported in {one.path for one in source.imports}:
                    importers[imported].append((path, source))
        return dict(importers)

    def downstream(self, root: str, imported: Iterable[str]) -> list[str]:
        """The packages that import one of these, at any remove."""
        reached = dict.fromkeys(pending := list(imported))
        for path in pending:
            for importer, _ in self.importers(root).get(path, []):
                if importer not in reached:
                    reached[importer] = None
                    pending.append(importer)
        return sorted(reached.keys() & self.folders(root).keys())


def carriers(source: Source, marks: set[str]) -> set[str]:
    """The names that a file declares with a type that mentions one of `marks`: values can travel by them."""
    names = set()
    for declaration in source.declarations:
        node = declaration.node
        body = node.child_by_field_name("body")
        head = (node.text or b"")[: (body.start_byte if body else node.end_byte) - node.start_byte]
        if "." in marks or not marks.isdisjoint(WORD.findall(head.decode(errors="replace"))):
            names.add(declaration.name.rpartition(".")[2])
            members = syntax.captures("go", "[(field_declaration) (method_elem)] @it", node).get("it", [])
            for words in (WORD.findall(syntax.text(member)) for member in members if not body):
                names.update(words if not marks.isdisjoint(words) else ())
    return names - {"_", "string", "int", "bool", "error", "func", "map", "json", "ctx", "context", "Context"}
