"""How each file of a repo is compiled and run, by the `tsconfig.json` and the `package.json` above it."""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Any

from depbump.system.files import Files
from depbump.system.workers import once

from ....common.paths import beside
from ....common.shapes import string, table
from ..markup import COMPONENTS, MARKUP
from ..resolution import Layout, Mode, split
from ..source import SOURCES

MOST_CONFIGS = 30
"""How many one config may extend, directly or not."""
Options = dict[str, Any]
"""Those of the compiler. Their paths start at the repo's top, and `pathsBase` is where `paths` was set."""
Installed = Callable[[str, str], Files | None]
"""Given a file and the name of a package, returns the files of the release that it gets."""


class Compilers:
    def __init__(self, files: Files, installed: Installed | None = None) -> None:
        self.files, self.layout, self._installed = files, Layout(files), installed

    def mode(self, path: str) -> Mode:
        """Return how a file's `import` statements are run, or "require" for a plain CommonJS script."""
        options = self._compiler(path)[1]
        module, resolution = (str(options.get(key, "")).lower() for key in ("module", "moduleResolution"))
        if path.endswith((".mjs", ".mts")):
            return "native"
        if resolution == "bundler" or module == "preserve" or path.endswith((*MARKUP, ".jsx")):
            return "bundled"
        if self.layout.is_esm(path) and module != "commonjs":
            return "bundled" if path.endswith(".tsx") and not module.startswith("node") else "native"
        if not path.endswith((".ts", ".tsx", ".cts")):
            return "require"
        if re.search(r"\.config\.ts$", path):  # its tool compiles it
            return "bundled"
        return "bundled" if module.startswith("es") or (not module and path.endswith("x")) else "compiled"

    def reads_exports(self, path: str) -> bool:
        """Return whether TypeScript looks for a package's types in its `exports`."""
        return str(self._compiler(path)[1].get("moduleResolution")).lower() not in ("node", "node10")

    def checks_libraries(self, path: str) -> bool:
        """Return whether TypeScript checks all the declarations of the packages that a file loads."""
        config, options = self._compiler(path)
        return bool(config) and not options.get("skipLibCheck")

    def keeps_imports(self, path: str) -> bool:
        """Return whether an import may be run although only types use it."""
        keeping = (
            "verbatimModuleSyntax",
            "preserveValueImports",
            "importsNotUsedAsValues",
            "emitDecoratorMetadata",
        )
        return any(map(self._compiler(path)[1].get, keeping))

    def is_configured(self, path: str) -> bool:
        return bool(self._compiler(path)[0])

    @once
    def checks_types(self) -> bool:
        return any(self.is_checked(path) for path in self.files.names if path.endswith(SOURCES))

    def is_checked(self, path: str) -> bool:
        """Return whether a change to types alone can fail a build in this file."""
        config, options = self._compiler(path)
        if re.search(r"\.d\.[cm]?ts$", path):
            return self.checks_libraries(path) and not self._is_output(path)
        return path.endswith((".ts", ".tsx", ".mts", ".cts")) or (
            bool(config)
            and (
                path.endswith(COMPONENTS[:3])
                or (options.get("checkJs") is True and not path.endswith(MARKUP))
            )
        )

    def _is_output(self, declarations: str) -> bool:
        return re.sub(r"\.d\.([cm]?)ts$", r".\1js", declarations) in self.files.names

    def output_folder(self, path: str) -> str | None:
        """Return where the compiler writes a file's project to."""
        return self._compiler(path)[1].get("outDir")

    def own_paths(self, importer: str, specifier: str) -> Iterator[str]:
        """Yield the paths, less their endings, that a relative specifier or an alias stands for."""
        if specifier[0] == ".":
            yield beside(importer, specifier)
            return
        config, options = self._compiler(importer)
        base = options.get("baseUrl", options.get("pathsBase", ""))
        for pattern, targets in table(options, "paths").items():
            head, star, _ = pattern.partition("*")
            if specifier.startswith(head) if star else specifier == head:
                for target in targets if isinstance(targets, list) else ():
                    written = str(target).replace("*", specifier[len(head) :])
                    yield _path(written, f"{base}/_", config)
        manifest = (self.layout.nearest(importer, "package.json") if specifier[0] in "#@~$" else "") or ""
        if specifier[0] == "#":
            yield from filter(None, [self.layout.mapped("imports", specifier, "native", manifest=manifest)])
        elif specifier.startswith(("@/", "~/", "$lib/")):  # what frameworks set up unasked
            yield from (beside(manifest, top + specifier.lstrip("@~$/")) for top in ("src/", "app/", ""))

    def _bases(self, importer: str, specifier: str) -> Iterator[str]:
        """Yield those paths, and the one at which a module of the repo would hide a package."""
        yield from self.own_paths(importer, specifier)
        if specifier[0] != "." and (base := self._compiler(importer)[1].get("baseUrl")):
            yield beside(f"{base}/_", specifier)

    def _compiler(self, path: str) -> tuple[str, Options]:
        return self._compiler_of(path.rpartition("/")[0])

    @once
    def _compiler_of(self, folder: str) -> tuple[str, Options]:
        nearest = (self.layout.nearest(f"{folder}/_", name) for name in ("tsconfig.json", "jsconfig.json"))
        config = next(filter(None, nearest), "")
        config = next((one for one in self._referenced(config) if self._includes(one, folder)), config)
        return config, self._options(config)

    def _referenced(self, config: str) -> list[str]:
        """Return the configs that this one leaves its files to, as Vite's and Angular's templates do."""
        settings = self.layout.settings(config)
        listed = _listed(settings.get("references")) if settings.get("files") == [] else []
        paths = (beside(config, string(table(one).get("path"))) for one in listed)
        return [path for path in paths if path in self.files]

    def _includes(self, config: str, folder: str) -> bool:
        patterns = _listed(self.layout.settings(config).get("include", "."))
        starts = (beside(config, str(one).partition("*")[0]) for one in patterns)
        return any(start == "." or f"{folder}/".startswith(f"{start}/") for start in starts)

    @once
    def _options(self, config: str) -> Options:
        """Return a config's options, over those of all that it extends. Of those, the last one wins."""
        options: Options = {}
        pending = [(self.layout, config)]
        for _ in range(MOST_CONFIGS):
            if not pending:
                break
            layout, path = pending.pop()
            own = dict(table(layout.settings(path), "compilerOptions"))
            home = path if layout is self.layout else "node_modules/_"
            own |= {key: _path(str(own[key]), home, config) for key in ("baseUrl", "outDir") if key in own}
            own |= {"pathsBase": beside(home, ".")} if "paths" in own else {}
            options = own | options
            for base in _listed(layout.settings(path).get("extends")):
                pending += self._extended(layout, path, str(base), config)
        return options

    def _extended(self, layout: Layout, path: str, base: str, config: str) -> list[tuple[Layout, str]]:
        """Return the config that an `extends` names, in the repo or in a package, if it is there."""
        base = base.rpartition("node_modules/")[2]
        if base.startswith("."):
            tries = [beside(path, base)]
        else:
            name, subpath = split(base)
            manifest = self._members().get(name)
            archive = self._installed(config, name) if self._installed and not manifest else None
            if not (manifest or archive):
                return []
            layout, manifest = Layout(archive) if archive else self.layout, manifest or "package.json"
            main = subpath[1:] or string(layout.settings(manifest).get("tsconfig")) or "."
            exported = layout.mapped("exports", f".{subpath}", "require", manifest=manifest)
            tries = [*filter(None, [exported]), beside(manifest, main)]
        paths = (posixpath.normpath(one + end) for one in tries for end in ("", ".json", "/tsconfig.json"))
        return [(layout, one) for one in paths if one.endswith(".json") and one in layout.files][:1]

    @once
    def _members(self) -> dict[str, str]:
        """Return the manifests of the repo's own packages, by their names."""
        manifests = (path for path in self.files.names if posixpath.basename(path) == "package.json")
        return {string(self.layout.settings(path).get("name")): path for path in manifests}


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _path(written: str, home: str, config: str) -> str:
    """Return a path that the config at `home` has. `${configDir}` is the folder of the one in use."""
    rest = written.removeprefix("${configDir}")
    return beside(home, written) if rest == written else beside(config, f".{rest}")
