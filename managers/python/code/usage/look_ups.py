"""Finds the files that can get at a package without naming anything of it."""

import re

from depbump.system.workers import once

from ...versions import canonical
from ..model.source_tree import SourceTree

_LOADERS = "import_module", "import_string", "__import__", "resolve_name", "run_module", "pydoc.locate"
_ANY_MODULE = re.compile(
    rf"""(?:{"|".join(_LOADERS)})\(\s*+(?!f?["'][\w.])"""
    r"""|exec\(\s*+f?["']+(?:import|from) [{%"']"""
)
_VERSION = re.compile(r"""(?:version|istribution)\(\s*["']([\w.-]+)["']""")


class LookUps:
    """Searches the whole tree once, for all packages."""

    def __init__(self, tree: SourceTree) -> None:
        self.tree = tree

    @once
    def of_any_module(self) -> list[str]:
        """Return the files that import a module whose name is computed from its first letter on."""
        return self._with(_ANY_MODULE, "exec(", *_LOADERS)

    @once
    def of_versions(self) -> dict[str, list[str]]:
        """Return, for each package, the files that ask the installer's records for its version."""
        found: dict[str, list[str]] = {}
        for path in self._with(_VERSION, "importlib", "pkg_resources"):
            for name in _VERSION.findall(self.tree.texts()[path]):
                found.setdefault(canonical(name), []).append(path)
        return found

    def _with(self, pattern: re.Pattern[str], *words: str) -> list[str]:
        texts = self.tree.texts().items()
        return [path for path, text in texts if any(word in text for word in words) and pattern.search(text)]
