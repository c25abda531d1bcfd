"""Follows a name through a package's aliases and re-exports, to the definition that it stands for."""

from typing import Literal

from msgspec import Struct

from depbump.records.errors import Unreadable
from depbump.system.archives import Archive

from ....common.paths import beside
from ..resolution import BUILTINS, Layout, Mode, is_builtin, split
from ..source import FUNCTIONS, SCRIPTS
from .links import Link
from .parsed_files import parsed
from .shipped import COMPILED
from .top_level import TopLevel
from .variables import EXPORTS, Place, as_place

LONGEST_ALIAS_CHAIN = 40
TOO_LARGE = "it is too large to compare"
_FINDS_FILES = "require", "module", "__dirname", "__filename", "eval"


class Key(Struct, frozen=True, gc=False):
    """A definition of the call graph."""

    kind: Literal["value", "whole", "import", "install", "effect", "outside", "files", "nothing"]
    """`whole` is a value with all its members; `import` is all that runs when a file is loaded; `outside`
    is something of another package or the runtime; `files` is all that the package ships."""
    path: str = ""
    place: Place = ()


FILES, INSTALL, NOTHING = Key("files"), Key("install"), Key("nothing")


class Linker:
    def __init__(self, archive: Archive, layout: Layout, name: str, budget: int) -> None:
        """`budget` is the bytes that may be parsed."""
        self.archive, self.layout, self.name, self._bytes_to_parse = archive, layout, name, budget
        self._modules: dict[str, TopLevel | str] = {}
        self._searched: set[str] = set()
        """The modules whose `export *` is being followed, since these can form a ring."""

    def export(self, path: str, members: Place, mode: Mode, is_whole: bool) -> Key:
        """Return the key of what a file gives to code that loads it and takes these members."""
        return self._enter(path, members, mode, is_whole, 0)[0]

    def function_at(self, path: str, start_byte: int) -> Key | None:
        module = self.module(path) if path in self.archive else ""
        place = module.places.get(start_byte) if isinstance(module, TopLevel) else None
        return Key("value", path, place) if place else None

    def module(self, path: str) -> TopLevel | str:
        """Return the module, or why it cannot be read."""
        if path not in self._modules:
            self._modules[path] = self._read(path)
        return self._modules[path]

    def _read(self, path: str) -> TopLevel | str:
        size = self.archive.checksum(path)[0]
        if path.endswith(COMPILED):
            return "it is compiled"
        if not path.endswith(SCRIPTS):
            return f"{path} is not JavaScript"
        if size > self._bytes_to_parse:
            return TOO_LARGE
        self._bytes_to_parse -= size
        try:
            return parsed(path, self.archive).top_level or f"{path} could not be parsed"
        except Unreadable:
            return f"{path} could not be read"

    def file(self, importer: str, link: Link) -> Key:
        """Return the `import` key of the file that a specifier leads to, or the key of what else it is."""
        specifier, mode = link.head, self._mode(importer, link)
        package, subpath = split(specifier)
        if specifier.startswith("."):
            written = beside(importer, specifier)
            path = (
                written if mode == "native" else self.layout.file(written)
            )  # Node adds no ending to an import
        elif specifier.startswith("#"):
            path = self.layout.mapped("imports", specifier, mode)
        elif package == self.name and not is_builtin(specifier):
            path = self.layout.entry(subpath, mode)
        elif any(f"node_modules/{package}/{one}" in self.archive for one in ("package.json", "index.js")):
            return FILES  # it ships its own copy
        else:
            return Key("outside", specifier.removeprefix("node:") if is_builtin(specifier[5:]) else specifier)
        return Key("import", path) if path and path in self.archive else FILES

    def _mode(self, importer: str, link: Link) -> Mode:
        if link.kind == "require":
            return "require"
        return "native" if self.layout.is_esm(importer) else "compiled"

    def resolve(self, path: str, link: Link, is_whole: bool, hops: int = 0) -> tuple[Key, Place]:
        """Return what a name in a file stands for, and the members behind it that are not followed."""
        module, place = self.module(path), as_place(link)
        if hops > LONGEST_ALIAS_CHAIN or isinstance(module, str):
            return FILES, ()
        if not place:
            file = self.file(path, link)
            if file.kind == "import":
                return self._enter(file.path, link.members, self._mode(path, link), is_whole, hops + 1)
            if file.path not in BUILTINS:  # another package can give each way of loading something else
                return file, (link.kind, *link.members)
            return file, link.members[1:] if link.members[:1] == ("default",) else link.members
        if place[0] not in module.variables:
            return (FILES, ()) if place[0] in _FINDS_FILES else (Key("outside"), place)
        variable, end = module.variables[place[0]], 1
        while not variable.link and place[end : end + 1] != ("prototype",) and end < len(place):
            if place[end] not in variable.members:
                return self._passed_on(module, path, place, end, is_whole, hops)
            variable, end = variable.members[place[end]], end + 1
        if variable.link:
            return self.resolve(path, variable.link.at(*place[end:]), is_whole, hops + 1)
        is_callable = "prototype" in variable.members or any(one.type in FUNCTIONS for one in variable.values)
        return _key(module, path, place[:end], is_whole or not is_callable), place[end:]

    def _passed_on(
        self, module: TopLevel, path: str, place: Place, end: int, is_whole: bool, hops: int
    ) -> tuple[Key, Place]:
        """Find a member that the top level does not define: in an `export *`, else anywhere in its owner."""
        if place[:end] == (EXPORTS,) and path not in self._searched:
            self._searched.add(path)
            try:
                for star in module.stars:
                    key, rest = self.resolve(path, star.at(*place[1:]), is_whole, hops + 1)
                    if key.kind in ("value", "whole") and len(rest) < len(place) - 1:
                        return key, rest
            finally:
                self._searched.remove(path)
        return _key(module, path, place[:end], is_whole=True), place[end:]

    def _enter(self, path: str, members: Place, mode: Mode, is_whole: bool, hops: int) -> tuple[Key, Place]:
        module = self.module(path) if not path.endswith(".json") else ""
        if members[:1] == ("default",) and mode != "require":
            source = module.source if isinstance(module, TopLevel) else None
            has_default = source and (source.is_module or (mode != "native" and b"__esModule" in source.data))
            members = members if has_default else members[1:]
        if isinstance(module, str):
            return Key("value", path, members[:1] if path.endswith(".json") else ()), members
        return self.resolve(path, Link(EXPORTS, members), is_whole, hops)


def _key(module: TopLevel, path: str, place: Place, is_whole: bool) -> Key:
    key = Key("whole", path, place)
    return key if is_whole and is_group(key, module) else Key("value", path, place)


def is_group(key: Key, module: TopLevel) -> bool:
    """Return whether the key stands for more than one value."""
    variable = module.variable(key.place) if key.kind == "whole" else None
    has_stars = key.place == (EXPORTS,) and bool(module.stars)
    return variable is not None and (has_stars or any(name != "prototype" for name in variable.members))
