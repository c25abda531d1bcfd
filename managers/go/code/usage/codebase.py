"""The Go code that is judged: the repo's, or a dependent's archive. It is read once for all upgrades."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from depbump.records.analysis import Gap
from depbump.records.errors import Unreadable
from depbump.records.findings import Site
from depbump.system.files import Files
from depbump.system.workers import once

from ....analysis.bodies import EVERY_MEMBER
from ....analysis.unread import UnreadFiles
from ....common import syntax
from ....common.scripts import Command, ScriptIndex, parse_command_line
from ...gomod import ModFile
from ...sources import WORD, Source, field_text, fields, is_damaged, module_files
from ...systems import SYSTEMS
from ...versions import owner, within
from ...workspaces import Workspaces
from ..model.call_graph import SHOWS_PATH
from ..model.packages import Package, importable

_MEMBERS = "[(field_declaration) (method_elem)] @it"
_BUILD_FILE = re.compile(r"(?i)\.(ya?ml|sh|mk|ps1)$|(^|/)(make|docker|just|earth)file")
_GENERATE = "//go:generate "
_SELECT_ANY = "text/template", "html/template", "net/rpc"


class Codebase(Workspaces):
    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self._scripts, self._unread = ScriptIndex(files), UnreadFiles(files, "go", r"\bimport\b")

    @once
    def roots(self) -> dict[str, str]:
        """Return the folder of each of the repo's modules, by its path."""
        manifests = (name for name in self.files.names if posixpath.basename(name) == "go.mod")
        return {self.module_path(name): posixpath.dirname(name) for name in manifests}

    @once
    def declared(self, root: str) -> ModFile:
        """Return a module's go.mod, which an old dependent may lack."""
        manifest = posixpath.join(root, "go.mod")
        return ModFile(self.files.text(manifest) if manifest in self.files else "", strict=False)

    @once
    def folders(self, root: str) -> dict[str, list[Source]]:
        """Return a module's files, by the import path of their folder."""
        module, folders = self.module_path(posixpath.join(root, "go.mod")), defaultdict(list)
        for name in module_files(self.files, root):
            folder = posixpath.dirname(name)[len(root) :].strip("/")
            with suppress(Unreadable):  # `unread` reports it
                source = Source(name, self.files.text(name))
                folders[f"{module}/{folder}".strip("/")].append(source)
        return dict(folders)

    def sources(self, root: str) -> Iterator[Source]:
        return (source for folder in self.folders(root).values() for source in folder)

    @once
    def systems(self, root: str) -> frozenset[str]:
        """Return the operating systems that the module has files for, or that a script builds for."""
        return self._built_for() | {source.system for source in self.sources(root)}

    @once
    def _built_for(self) -> frozenset[str]:
        words: set[str] = set()
        for name in filter(_BUILD_FILE.search, self.files.names):
            with suppress(Unreadable):
                if "goos" in (text := self.files.text(name).lower()):
                    words.update(re.findall(r"(?<![.\w])[a-z\d]+", text))
        return frozenset(words.intersection(SYSTEMS))

    @once
    def shows_paths(self, root: str) -> bool:
        """Return whether the code may store or send the import path of a type."""
        sources = self.sources(root)
        return any(word in one.text and word in one.words for one in sources for word in SHOWS_PATH)

    @once
    def selected_names(self, root: str) -> frozenset[str]:
        """Return every name after a dot or in an interface. A template or reflection can select any."""
        if not self.importers(root).keys().isdisjoint(_SELECT_ANY):
            return frozenset([EVERY_MEMBER])
        names = {
            name for source in self.sources(root) for name in re.findall(r"\.\s*([A-Z]\w*)", source.text)
        }
        listing = (source.text for source in self.sources(root) if "interface" in source.text)
        names.update(
            name for text in listing for name in re.findall(r"(?m)(?:^|[{;])[ \t]*([A-Z]\w*)\(", text)
        )
        return frozenset([EVERY_MEMBER] if "MethodByName" in names else names)

    def commands(self, root: str, words: list[str]) -> list[Command]:
        """Return the `go:generate` commands, and those of scripts that hold one of these words."""
        return self._generators(root) + [one for word in words for one in self._scripts.mentioning(word)]

    @once
    def _generators(self, root: str) -> list[Command]:
        return [
            command
            for source in self.sources(root)
            if _GENERATE in source.text
            for number, line in enumerate(source.lines, 1)
            if line.startswith(_GENERATE)
            for command in parse_command_line(line.removeprefix(_GENERATE), Site(source.path, number))
        ]

    @once
    def package(self, root: str, path: str, system: str) -> Package | None:
        sources = importable(self.folders(root).get(path, []))
        return Package(path, sources, system) if sources else None

    def package_of(self, root: str, path: str, system: str, source: Source) -> Package:
        """Return a file's package. An external test or an ignored program is in one of its own."""
        package = self.package(root, path, system)
        if package and source in package.sources:
            return package
        if source.constraint == "ignore":
            return Package(f"{path}/{source.path}", [source])
        return self._beside(root, path, system, source.package)

    @once
    def _beside(self, root: str, path: str, system: str, name: str) -> Package:
        sources = [source for source in self.folders(root)[path] if source.package == name]
        return Package(f"{path}/{name}", sources, system)

    def finder(self, root: str, system: str, published: set[str]) -> Callable[[str], Package | None]:
        """Return a finder of the repo's packages. A module that is required by version is not its."""
        roots = {module: folder for module, folder in self.roots().items() if module not in published}
        modules = {*roots, *published}

        def find(path: str) -> Package | None:
            sibling = roots.get(owner(path, modules) or "", root)
            return self.package(root, path, system) or self.package(sibling, path, system)

        return find

    @once
    def importers(self, root: str) -> dict[str, list[tuple[str, Source]]]:
        """Return the files that import each path, each with its own folder's path."""
        importers = defaultdict(list)
        for path, sources in self.folders(root).items():
            for source in sources:
                for imported in {one.path for one in source.imports}:
                    importers[imported].append((path, source))
        return dict(importers)

    def unread(self, roots: list[str], module: str, covers: Callable[[str], bool]) -> list[Gap]:
        """Return a gap for each file that imports the module, and whose imports were not all understood."""
        quoted = rf'["`]{re.escape(module)}(/[\w./~-]*)?["`]'

        def is_garbled(source: Source) -> bool:
            imported = sum(within(one.path, module) for one in source.imports)
            return len(re.findall(quoted, source.text)) > imported and is_damaged(source.root)

        sources = (source for root in roots for source in self.sources(root))
        understood = {one.path for one in sources if module not in one.text or not is_garbled(one)}
        imports = re.compile(rf"(?m)(\bimport[ (]*|^[ \t]*)([\w.]+ )?{quoted}[ \t)]*($|;|//)")
        return self._unread.gaps(imports, understood, covers)

    def downstream(self, root: str, imported: Iterable[str]) -> list[str]:
        """Return the packages that import one of these, at any remove."""
        reached = dict.fromkeys(pending := list(imported))
        for path in pending:
            for importer, _ in self.importers(root).get(path, []):
                if importer not in reached:
                    reached[importer] = None
                    pending.append(importer)
        return sorted(reached.keys() & self.folders(root).keys())


def carriers(source: Source, marks: set[str]) -> set[str]:
    """Return the names that a file declares with a type that mentions one of `marks`."""
    names = set()
    for declaration in source.declarations:
        if "." in marks or _mentions(declaration.head, marks):
            names.add(declaration.name.rpartition(".")[2])
            found = syntax.captures("go", _MEMBERS, declaration.node) if declaration.kind == "type" else {}
            for member in found.get("it", []):
                if "." in marks or _mentions(syntax.text(member), marks):
                    written = [syntax.text(name) for name in fields(member, "name")]
                    names.update(written or WORD.findall(field_text(member, "type"))[1:2])
    return names - {"_"}


def _mentions(text: str, marks: set[str]) -> bool:
    return not marks.isdisjoint(WORD.findall(text))


def all_carriers(sources: list[Source], names: set[str]) -> set[str]:
    """Return `names` and their carriers at any remove, such as an alias and a function that takes it."""
    found, fresh = set(names), names
    while fresh:
        holding = (source for source in sources if not fresh.isdisjoint(source.words))
        fresh = {name for source in holding for name in carriers(source, fresh)} - found
        found |= fresh
    return found
