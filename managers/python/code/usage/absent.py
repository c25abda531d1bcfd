"""Finds the repo's own modules that it imports although the checkout lacks them, such as generated ones."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from depbump.system.workers import once

from ..model.linking import is_standard
from ..model.source_tree import SourceTree, module_name

_NO_CODE = re.compile(r"(\w*_)?version|__\w+__")
"""What build tools write only to hold the project's version, and the attributes that every module has."""


class AbsentModules:
    def __init__(self, tree: SourceTree) -> None:
        self.tree = tree

    @once
    def by_importer(self, installed: frozenset[str]) -> dict[str, str]:
        """Return one such module for each file that imports any. `installed` are other packages' names."""
        found = {}
        for path in self.tree.paths().values():
            for name, is_member in self.tree.imports(path):
                if absent := self._absent(_absolute(name, path), is_member, installed):
                    found[path] = absent.removeprefix("~.")
        return found

    @once
    def _absent(self, name: str, is_member: bool, installed: frozenset[str]) -> str | None:
        """Return the start of a dotted name that should be a module of the repo, and is none."""
        parent, _, last = name.rpartition(".")
        if name == "~" or self._is_folder(name) or self._paths(name) or _NO_CODE.fullmatch(last):
            return None
        top = name.partition(".")[0]
        if is_standard(top) or top.lower() in installed:
            return None
        if not parent:
            return name if self._is_ignored(name) else None
        if not self._is_folder(parent):
            return self._absent(parent, False, installed)
        if self._paths(last) and self._is_folder(last):  # the build puts that package inside this one
            return None
        inits = self._paths(parent)
        # A plain folder loses to an installed package of its name, and may share a namespace with one.
        is_own = top == "~" or self._paths(top) or self._is_ignored(last)
        return name if is_own and not (is_member and any(self._binds(each, last) for each in inits)) else None

    def _paths(self, name: str) -> list[str]:
        paths = self.tree.paths()
        return [paths[each] for each in ([name] if name in paths else self.tree.spellings().get(name, []))]

    def _is_folder(self, name: str) -> bool:
        return name in self.tree.folders() or any(each.endswith("__init__.py") for each in self._paths(name))

    def _binds(self, init: str, name: str) -> bool:
        """Return whether a package's `__init__` may set a name other than by importing that submodule."""
        if (f".{name}", True) in self.tree.imports(init):
            return False
        text = self.tree.texts()[init]
        return name in self.tree.words(init) or any(each in text for each in ("import *", "__getattr__"))

    def _is_ignored(self, name: str) -> bool:
        return any(
            fnmatchcase(each, pattern) for pattern in self._patterns() for each in (name, f"{name}.py")
        )

    @once
    def _patterns(self) -> set[str]:
        return set(self._ignored_names())

    def _ignored_names(self) -> Iterator[str]:
        """Yield the last part of each pattern in a .gitignore, if it spells some of a name."""
        for path in self.tree.files.names:
            if posixpath.basename(path) == ".gitignore":
                for line in self.tree.written(path).split("\n"):
                    last = posixpath.basename(re.sub(r"(/\**)+$", "", line.strip()))
                    if not line.startswith(("#", "!")) and re.match(r"\**\w\w", last):
                        yield last


def _absolute(name: str, path: str) -> str:
    """Return an imported name, a relative one spelled as `module_name` does."""
    rest = name.lstrip(".")
    if rest == name:
        return name
    folders = module_name(posixpath.join(posixpath.dirname(path), "x.py")).split(".")
    return ".".join(filter(None, [*folders[: max(1, len(folders) - len(name) + len(rest))], rest]))
