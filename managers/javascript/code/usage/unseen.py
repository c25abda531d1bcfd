"""The ways to a package that no import shows: computed names, and own modules that are not in the repo."""

import posixpath
import re
from collections.abc import Callable, Iterator

from depbump.records.findings import Site
from depbump.system.workers import once

from ....common.paths import beside
from ..source import DECLARATIONS, Source
from . import computed, imports
from .index import LARGEST, Index
from .scopes import Scopes

_BUILT = re.compile(r"(^|/)(dist|build|out|cjs|esm|\.output|\.next|node_modules)([-/.]|$)")
"""Where a build of the listed sources goes by convention."""
_NOT_CODE = re.compile(
    r"\.(json\w?|ya?ml|toml|(s?c|sa|le|pc)ss|styl|svg|png|jpe?g|gif|webp|avif|ico|woff2?|[to]tf|mp[34]|wasm|node"
    r"|txt|md|html|csv|xml|graphql|gql|sql)$|[?!*]|\$\{|/$"
)


class Unseen:
    """Each answer takes parsing, so it is asked for only where it can change a result."""

    def __init__(self, index: Index) -> None:
        self.index = index

    def computed_loads(self, package: str, covers: Callable[[str], bool]) -> list[Site]:
        """Return the lines that load a module by a computed name which may be the package's."""
        return [
            Site(path, line)
            for path in filter(covers, self.index.computing())
            for line, patterns in self._loads(path)
            if any(computed.can_load(pattern, package) for pattern in patterns)
        ]

    @once
    def _loads(self, path: str) -> list[tuple[int, set[str]]]:
        scopes = self._scopes(path)
        return sorted(computed.loads(scopes), key=lambda load: load[0]) if scopes else []

    def _scopes(self, path: str) -> Scopes | None:
        """Return nothing for a file that is too large: it is a gap for each package that it names."""
        return None if self.index.size(path) > LARGEST else Scopes(Source(path, self.index.files.text(path)))

    def absent(self, covers: Callable[[str], bool]) -> list[str]:
        """Return the own modules that the code loads and the repo lacks, as those that git ignores."""
        lacking = self._lacking()
        return sorted({one for path in filter(covers, lacking) for one in self._loaded_absent(path)})

    @once
    def _lacking(self) -> dict[str, dict[str, str]]:
        """Return, for each file, the specifiers that seem to name a missing module, and its path."""
        found: dict[str, dict[str, str]] = {}
        for path, specifier in self.index.unresolved():
            if not (path.endswith((".md", *DECLARATIONS)) or _NOT_CODE.search(specifier)):
                bases = list(self.index.own_paths(path, specifier))
                if bases and not any(self._is_accounted_for(path, base) for base in bases):
                    found.setdefault(path, {})[specifier] = bases[0]
        return found

    def _is_accounted_for(self, importer: str, base: str) -> bool:
        """Return whether a path holds data or types, lies outside, or is built from what is listed."""
        stem, layout = re.sub(r"\.[cm]?jsx?$", "", base), self.index.layout
        if base.startswith("../") or _BUILT.search(base) or layout.file(base) or layout.declaration(stem):
            return True
        manifest = layout.nearest(f"{base}/_", "package.json") or ""
        main = beside(manifest, str(layout.settings(manifest).get("main", "index.js")))
        home, holder = posixpath.dirname(manifest), posixpath.dirname(main)
        outputs = [self.index.output_folder(importer), self.index.output_folder(base)]
        outputs += [holder] if holder != home and not layout.file(main) else []
        return base == (home or ".") or any(one and f"{base}/".startswith(f"{one}/") for one in outputs)

    @once
    def _loaded_absent(self, path: str) -> list[str]:
        return list(self._confirmed(path, self._lacking()[path]))

    def _confirmed(self, path: str, lacking: dict[str, str]) -> Iterator[str]:
        """Yield those that are loaded when the file runs. The others stand in types, comments or strings."""
        if scopes := self._scopes(path):
            for root in imports.follow(scopes, self.index.mode(path), False, lacking.__contains__):
                if root.name in lacking and not (root.typed or root.fates & {"located", "mocked"}):
                    yield lacking[root.name]
