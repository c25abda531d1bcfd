"""The repo's imports, scanned once for all packages. A file is parsed only when it can matter."""

import gc
import posixpath
import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any, NamedTuple

from depbump.records.errors import Unreadable
from depbump.records.findings import Site
from depbump.system.archives import Archive
from depbump.system.files import Files
from depbump.system.workers import once, parallel

from ..collector import uncollected
from ..resolution import Layout, Mode, beside, is_builtin, split
from ..source import COMPONENTS, SOURCES, Source
from . import imports
from .references import Reference, Wrap

LARGEST = 2 << 20
MANY = 100
RUNTIME = "node"
"""The package that the runtime's own modules count as, which is how their types are named."""
_BUNDLED = b"function(require,module,exports){"
"""The mark of a bundle that carries its own copies of what it requires."""
_SPELT = {"call": "()", "new": "()", "instance": "()"}
_GENERATED = re.compile(r"[.-]min\.[cm]?js$|(^|/)\.pnp\.")
_ONLY_WORDS = bytes(byte if re.fullmatch(rb"[\w$]", bytes([byte])) else 32 for byte in range(256))
_OWN, _ALL = ".", "*"
"""In place of a package's name: the repo's own modules, and those with every package but the runtime."""


class Parsed(NamedTuple):
    roots: list[Reference]
    faults: dict[str, str]
    """By package, why its uses in this file could not be read; "" stands for every package."""


class Index:
    def __init__(self, files: Files) -> None:
        self._is_asked_once = isinstance(files, Archive)
        """A repo is asked about many packages, so one parse of a file serves them all."""
        self.files, self.layout = files, Layout(files)
        self._unread: dict[str, str] = {}
        self.sizes: dict[str, int] = {}
        self._parsing = threading.Lock()
        """Two questions on the same files would only wait for each other, file by file."""

    @once
    def specifiers(self) -> dict[str, set[str]]:
        """What each source file seems to load."""
        found = {}
        for path in self.files.names:
            if path.endswith(SOURCES) or _is_script(self.files, path):
                code = b"" if _GENERATED.search(path) else self._bytes(path)
                if code and _BUNDLED not in code:
                    self.sizes[path] = len(code)
                    found[path] = imports.specifiers(code)
        return found

    def _bytes(self, path: str) -> bytes:
        try:
            return self.files.text(path).encode()
        except Unreadable as error:
            self._unread[path] = str(error)
            return b""

    @once
    def _by_package(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path, specifiers in self.specifiers().items():
            for name in set(map(_package_of, specifiers)):
                found[name].append(path)
        return found

    def imports(self, package: str, covers: Callable[[str], bool]) -> tuple[list[Reference], list[str]]:
        """The imports of a package, and the gaps in what is known of them."""
        roots, gaps = [], []
        paths = _without_output(list(filter(covers, self._by_package().get(package, []))))
        for parsed in self._parse_all(paths, package):
            roots += [root for root in parsed.roots if _package_of(root.name) == package]
            gaps += [parsed.faults[key] for key in ("", package) if key in parsed.faults]
        return roots, gaps + [
            f"Its uses may be missed in {why}" for path, why in self._unread.items() if covers(path)
        ]

    def _parse_all(self, paths: list[str], package: str) -> list[Parsed]:
        """The parser lets other threads run, so with many files two go faster than one."""
        of = package if self._is_asked_once or package == RUNTIME else _ALL
        parse = partial(self._parse, of)
        if len(paths) <= MANY:
            return list(map(parse, paths))
        with self._parsing, uncollected():
            parsed = parallel(parse, paths, limit=2)
            if not self._is_asked_once:
                gc.freeze()  # they stay for the whole run
        return parsed

    @once
    def _parse(self, of: str, path: str) -> Parsed:
        """Follows the file's imports of one package, or of a sort."""
        content = self.files.text(path)
        if len(content) > LARGEST:
            return Parsed([], {"": f"{path} is over {LARGEST >> 20} MB, so its uses were not read"})

        def wanted(specifier: str) -> bool:
            if of in (_OWN, _ALL) and self._target(path, specifier):
                return True
            package = _package_of(specifier)
            return specifier[0] != "." and (package != RUNTIME if of == _ALL else package == of)

        source = Source(path, content)
        found = list(imports.follow(source, self.mode(path), self.is_checked(path), wanted))
        unread = [split(one)[0] for one in found if isinstance(one, str)]
        if source.is_too_deep or _is_badly_broken(source):
            unread.append("")
        faults = dict.fromkeys(unread, f"{path} could not be parsed, so some of its uses may be missed")
        return Parsed([one for one in found if isinstance(one, Reference)], faults)

    @once
    def words(self) -> set[str]:
        """Return every word of the repo's code, and so every member name that it can use."""
        found: set[bytes] = set()
        for path in self.specifiers():
            found.update(self._bytes(path).translate(_ONLY_WORDS).split())
        return {word.decode() for word in found}

    def search(self, patterns: dict[str, str], covers: Callable[[str], bool]) -> dict[str, list[Site]]:
        """Where the text of the repo's code matches each pattern. Each holds its key as a plain word."""
        found = defaultdict(list)
        for path in filter(covers, self.specifiers() if patterns else ()):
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

    def children(self, reference: Reference) -> list[Reference]:
        """The steps taken from a value, in its own file and in those that it is exported to."""
        if reference.exports and reference.everywhere is None:
            reference.everywhere = [*reference.children, *self._abroad(reference)]
        return reference.everywhere or reference.children

    def _abroad(self, reference: Reference) -> list[Reference]:
        found: dict[Reference, None] = {}
        todo, seen = [(reference.path, wrap) for wrap in reference.exports], set()
        while todo:
            if (export := todo.pop()) in seen or len(export[1]) > 6:
                continue
            seen.add(export)
            for root in self._importers_of(export[0]):
                for reached, rest in _descend(root, export[1]):
                    todo += [(reached.path, wrap + rest) for wrap in reached.exports]
                    found.update(dict.fromkeys(() if rest else reached.children))
        return sorted(found, key=lambda one: (one.path, one.line, one.column))

    @once
    def _importers_of(self, path: str) -> list[Reference]:
        roots = (root for one in self._parse_all(self._by_target().get(path, []), _OWN) for root in one.roots)
        return [root for root in roots if self._target(root.path, root.name) == path]

    @once
    def _by_target(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path, specifiers in self.specifiers().items():
            for target in {self._target(path, specifier) for specifier in specifiers}:
                found[target or ""].append(path)
        return found

    def _target(self, importer: str, specifier: str) -> str | None:
        """The repo's own module that a specifier names."""
        return self._target_from(importer.rpartition("/")[0], specifier)

    @once
    def _target_from(self, folder: str, specifier: str) -> str | None:
        importer = posixpath.join(folder, "_")
        bases = [beside(importer, specifier)] if specifier[0] == "." else self._aliased(importer, specifier)
        known = self.specifiers()
        for base in bases:
            stems = base, re.sub(r"\.[cm]?jsx?$", "", base), posixpath.normpath(f"{base}/index")
            for path in (stem + ending for stem in stems for ending in ("", *SOURCES)):
                if path in known:
                    return path
        return None

    def _aliased(self, importer: str, specifier: str) -> Iterator[str]:
        config, options = self._compiler(importer)
        base = beside(config, f"{options.get('baseUrl', '.')}/_")
        paths = options.get("paths")
        for pattern, targets in paths.items() if isinstance(paths, dict) else ():
            head, star, _ = pattern.partition("*")
            if specifier.startswith(head) if star else specifier == head:
                for target in targets if isinstance(targets, list) else ():
                    yield beside(base, str(target).replace("*", specifier[len(head) :]))
        if "baseUrl" in options:
            yield beside(base, specifier)
        if specifier.startswith(("@/", "~/", "$lib/")):  # what frameworks set up unasked
            manifest = self.layout.nearest(importer, "package.json") or ""
            yield beside(manifest, "src/" + specifier.lstrip("@~$/"))

    def _compiler(self, path: str) -> tuple[str, dict[str, Any]]:
        return self._compiler_of(path.rpartition("/")[0])

    @once
    def _compiler_of(self, folder: str) -> tuple[str, dict[str, Any]]:
        nearest = (self.layout.nearest(f"{folder}/_", name) for name in ("tsconfig.json", "jsconfig.json"))
        config = current = next(filter(None, nearest), "")
        options: dict[str, Any] = {}
        for _ in range(5):
            settings = self.layout.settings(current)
            own, base = settings.get("compilerOptions"), settings.get("extends")
            options = (own if isinstance(own, dict) else {}) | options
            if not isinstance(base, str) or not base.startswith("."):
                break
            current = beside(current, base.removesuffix(".json") + ".json")
        return config, options

    def mode(self, path: str) -> Mode:
        """How the file's `import` statements are run; "require" for a plain CommonJS script."""
        options = self._compiler(path)[1]
        module, resolution = (str(options.get(key, "")).lower() for key in ("module", "moduleResolution"))
        if path.endswith((".mjs", ".mts")):
            return "native"
        if resolution == "bundler" or module == "preserve" or path.endswith((*COMPONENTS, ".jsx")):
            return "bundled"
        if self.layout.is_esm(path) and module != "commonjs":
            return "bundled" if path.endswith(".tsx") and not module.startswith("node") else "native"
        if not path.endswith((".ts", ".tsx", ".cts")):
            return "require"
        if re.search(r"\.config\.ts$", path):  # its tool compiles it
            return "bundled"
        return "bundled" if module.startswith("es") or (not module and path.endswith("x")) else "compiled"

    def reads_exports(self, path: str) -> bool:
        """Whether TypeScript looks for a package's types in its `exports`."""
        return str(self._compiler(path)[1].get("moduleResolution")).lower() not in ("node", "node10")

    def is_configured(self, path: str) -> bool:
        return bool(self._compiler(path)[0])

    @once
    def checks_types(self) -> bool:
        return any(self.is_checked(path) for path in self.files.names if path.endswith(SOURCES))

    def is_checked(self, path: str) -> bool:
        """Whether a change to types alone can fail a build here. Published declarations are not compiled."""
        config, options = self._compiler(path)
        if re.search(r"\.d\.[cm]?ts$", path):
            return bool(config) and not options.get("skipLibCheck") and not self._is_output(path)
        return path.endswith((".ts", ".tsx", ".mts", ".cts")) or (
            bool(config) and (path.endswith(COMPONENTS) or options.get("checkJs") is True)
        )

    def _is_output(self, declarations: str) -> bool:
        return re.sub(r"\.d\.([cm]?)ts$", r".\1js", declarations) in self.files.names


def _without_output(paths: list[str]) -> list[str]:
    """A build's output is left out where the source beside it uses the package too."""
    sourced = {f"/{path}".partition("/src/")[0] for path in paths if "/src/" in f"/{path}"}
    return [path for path in paths if re.split("/(?:dist|build)/", f"/{path}")[0] not in sourced]


@lru_cache(4096)
def _package_of(specifier: str) -> str:
    return RUNTIME if is_builtin(specifier) else split(specifier)[0]


def _is_script(files: Files, path: str) -> bool:
    folder, _, name = path.rpartition("/")
    if "." in name or folder.rpartition("/")[2] not in ("bin", "scripts"):
        return False
    try:
        return b"node" in files.read(path)[:80].partition(b"\n")[0]
    except Unreadable:
        return False


def _is_badly_broken(source: Source) -> bool:
    """The grammar mends small faults; a file that is mostly one error hides its uses."""
    root = source.root
    errors = [node for node in root.children if node.type == "ERROR"] if root.has_error else []
    return root.type == "ERROR" or sum(node.end_byte - node.start_byte for node in errors) > 40


def _descend(reference: Reference, wrap: Wrap) -> Iterator[tuple[Reference, Wrap]]:
    """The steps that unwrap an export, each with what is left to unwrap."""
    yield reference, wrap
    for one in reference.children:
        if one.step == "interop":
            yield from _descend(one, wrap)
        elif wrap and wrap[0] == (f".{one.name}" if one.step == "member" else _SPELT.get(one.step, one.step)):
            yield from _descend(one, wrap[1:])
