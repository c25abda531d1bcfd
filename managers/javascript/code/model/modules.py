"""One version of a package, as modules that are loaded into the model when something reads them."""

import json
import re
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import islice

from depbump.records.errors import Unreadable
from depbump.system.archives import Archive

from ....common.paths import TEST_FOLDER, beside
from ..resolution import Layout, Mode, is_builtin, split
from ..source import SCRIPTS, without_comments
from . import statements as statements  # adds its rules to the machine
from .machine import Machine
from .parsed_files import parsed
from .values import (
    MISSING,
    UNKNOWN,
    Foreign,
    Lazy,
    Native,
    Object,
    Scope,
    Unit,
    Value,
)

BYTES_A_STEP = 40
"""Parsing this much costs about as much as evaluating one node."""
LARGEST_DATA = 20_000
MOST_LINES = 2000
"""Of one file, that are searched for a word."""
_COPY = re.compile(r"[./](umd|min|iife|global)[./]")
"""A build for browsers, which has the package's dependencies inside it."""
_RELATIVE = [re.compile(quote + rb"""(\.[\w./@-]{0,200}+)['"]""") for quote in (b"'", b'"')]
_LOADS = [
    re.compile(word + rb"""(?:['"]([^'"\n]{1,200}+)['"](?! ?\+))?""")
    for word in (rb"require\(", rb"import\(", rb"""from (?=['"])""")
]
_PASSES_ON = re.compile(
    rb"export\s*\*|[sS]tar\w*\(|reExport|Object\.(?:keys|assign)\(|exports\s*=\s*require|\.\.\."
)


class Modules:
    def __init__(self, machine: Machine, archive: Archive, layout: Layout, largest: int) -> None:
        self.machine, self.archive, self.largest = machine, archive, largest
        self.layout = layout
        self.loaded: dict[str, Lazy] = {}
        self.read: list[str] = []
        self.skipped: list[str] = []
        """The files that were too large or too strange to follow."""
        self.esm: set[str] = set()
        self._views: dict[tuple[str, Mode], Value] = {}
        self._passes_on: dict[str, bool] = {}
        self._largest = "", b""
        self._mentions: dict[bytes, bool] = {}

    def view(self, path: str, mode: Mode) -> Value:
        """Return what an importer gets. A CommonJS module is wrapped for an `import`."""
        module = self._module(path)
        if mode == "require":
            return module
        if (path, mode) not in self._views:
            self._views[path, mode] = Lazy(partial(self._namespace, path, mode), may_offer=module.may_offer)
        return self._views[path, mode]

    def _namespace(self, path: str, mode: Mode) -> Value:
        exports = self.machine.force(self._module(path))
        return exports if path in self.esm else namespace(self.machine, exports, mode)

    def _module(self, path: str) -> Lazy:
        if path not in self.loaded:
            self.loaded[path] = Lazy(partial(self._load, path), may_offer=partial(self._may_offer, path))
        return self.loaded[path]

    def _may_offer(self, path: str, name: str) -> bool:
        if not self.loaded[path].job or not path.endswith(SCRIPTS):
            return True
        code = self._bytes(path)
        if path not in self._passes_on:
            self._passes_on[path] = not code or bool(_PASSES_ON.search(code))
        return self._passes_on[path] or name.encode() in code

    def _bytes(self, path: str) -> bytes:
        """Return a file's code. The largest is held, as its archive would inflate it again for each word."""
        if path == self._largest[0]:
            return self._largest[1]
        try:
            code = self.archive.read(path)
        except Unreadable:
            return b""
        if len(code) > len(self._largest[1]):
            self._largest = path, code
        return code

    def _load(self, path: str) -> Value:
        machine, size = self.machine, self.archive.checksum(path)[0]
        self.read.append(path)
        if path.endswith(".json"):
            return self._data(path) if size < LARGEST_DATA else UNKNOWN
        if (
            size > self.largest
            or (size and not self._bytes(path))
            or not (path.endswith((*SCRIPTS, ".jsx")) or "." not in path.rpartition("/")[2])
        ):
            self.skipped.append(path)
            return UNKNOWN
        source = parsed(path, self.archive).source
        machine.reserve -= size // BYTES_A_STEP
        unit = Unit(source, self.archive.cite, partial(self._require, path))
        scope, exports = machine.new(Scope(None, unit)), machine.new(Object())
        module = machine.new(Object())
        module.slots["exports"] = exports
        if source.is_module or self.layout.is_esm(path):
            self.esm.add(path)
            scope.slots["[[exports]]"] = self.loaded[path].value = exports
            exports.kind, exports.open = "namespace", True  # open to a ring of imports that reads it early
            machine.run_block(source.root.named_children, scope)
            exports.open = False
        else:
            require = Native(partial(self._call_require, path))
            scope.slots.update(module=module, exports=exports, require=require, this=exports)
            machine.run_block(source.root.named_children, scope)
        result = machine.get(module, "exports")
        if (source.root.has_error or not machine.trace.complete) and isinstance(result, Object):
            result.open = True
        return result

    def _call_require(self, path: str, this: Value, arguments: list[Value]) -> Value:
        specifier = arguments[0] if arguments else None
        return (
            self.machine.force(self._require(path, specifier, False))
            if isinstance(specifier, str)
            else UNKNOWN
        )

    def _require(self, importer: str, specifier: str, imported: bool) -> Value:
        mode: Mode = "bundled" if imported else "require"
        path: str | None
        if specifier.startswith("."):
            path = self.layout.file(beside(importer, specifier))
        elif specifier.startswith("#"):
            path = self.layout.mapped("imports", specifier, mode)
        elif split(specifier)[0] == self.layout.manifest.get("name") and self.layout.subpaths():
            path = self.layout.entry(split(specifier)[1], mode)
        else:
            builtin = is_builtin(specifier)
            name = specifier.removeprefix("node:")
            return Foreign(specifier=name, builtin=builtin, importer=self, imported=imported)
        return self.view(path, mode) if path and path in self.archive else UNKNOWN

    def _data(self, path: str) -> Value:
        def convert(item: object) -> Value:
            if isinstance(item, dict):
                made = self.machine.new(Object())
                made.slots = {key: convert(value) for key, value in item.items()}
                return made
            return self.machine.array(list(map(convert, item))) if isinstance(item, list) else item

        try:
            return convert(json.loads(self.archive.text(path), parse_int=float))
        except ValueError:
            return UNKNOWN

    @cached_property
    def scripts(self) -> list[str]:
        """The code that ships to be run."""
        return [
            name for name in self.archive.names if name.endswith(SCRIPTS) and not TEST_FOLDER.search(name)
        ]

    @cached_property
    def is_small(self) -> bool:
        """Whether all its code can be searched for many words at little cost."""
        return sum(self.archive.checksum(name)[0] for name in self.scripts) < self.largest

    def mentions(self, word: str, pattern: str = r"(?<![\w$]){}(?![\w$])") -> bool:
        """Return whether any code that the package could load has the word outside a comment."""
        expression = pattern.replace("{}", re.escape(word)).encode()
        if expression not in self._mentions:
            self._mentions[expression] = any(re.search(expression, line) for line in self.lines(word))
        return self._mentions[expression]

    def lines(self, word: str) -> Iterator[bytes]:
        """Yield the code around each place that has the word."""
        for path in self.scripts:
            if path in self.read or not _COPY.search(path):
                code = self._bytes(path)
                if word.encode() in code and (path in self.read or path in self._reachable):
                    yield from islice(_lines_with(code, word.encode()), MOST_LINES)

    @cached_property
    def _reachable(self) -> set[str]:
        """The files that the loaded ones can lead to."""
        return loadable(self.layout, self.read) or set(self.scripts)


def loadable(layout: Layout, entries: list[str]) -> set[str]:
    """Return the entries and the files that they name, and so on; none if any works out what it loads."""
    todo, found, tried = list(entries), set(entries), set[str]()
    while todo:
        try:
            code = layout.files.read(importer := todo.pop())
        except Unreadable:
            return set()
        if any(
            _is_opaque(one, layout.manifest.get("name"))
            for pattern in _LOADS
            for one in pattern.findall(code)
        ):
            return set()
        named = {beside(importer, one.decode()) for pattern in _RELATIVE for one in pattern.findall(code)}
        todo += (fresh := set(filter(None, map(layout.file, named - tried))) - found)
        tried |= named
        found |= fresh
    return found


def _is_opaque(specifier: bytes, package: object) -> bool:
    """Return whether a specifier is computed, or leads back into the package without a path."""
    return not specifier or specifier.startswith((b"#", f"{package}/".encode()))


def _lines_with(code: bytes, word: bytes) -> Iterator[bytes]:
    at = 0
    while at := code.find(word, at) + 1:
        start = max(code.rfind(b"\n", max(at - 200, 0), at) + 1, at - 200, 0)
        line = code[start : at + len(word) + 100].partition(b"\n")[0]
        if not line.lstrip().startswith(b"* "):
            yield without_comments(line)


def namespace(machine: Machine, exports: Value, mode: Mode) -> Value:
    """Return a CommonJS module as an `import` sees it. Compilers honour `__esModule`; Node does not."""
    if not isinstance(exports, Object) or exports.kind == "namespace":
        return exports
    made = machine.new(Object("namespace"))
    made.donors.append(exports)
    made.slots["[[exports]]"] = exports
    flagged = mode != "native" and machine.get(exports, "__esModule") is True
    default = machine.find(exports, "default") if flagged else exports
    if default is not MISSING or mode == "bundled":
        made.slots["default"] = exports if default is MISSING else default
    return made
