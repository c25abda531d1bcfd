"""Finds where the repo reaches a package through another of its dependencies."""

import re
from collections.abc import Iterator
from functools import cached_property, reduce

from depbump.api.analysis import AnalysisRequest
from depbump.records.errors import DepbumpError
from depbump.records.findings import Site
from depbump.system.archives import Archive
from depbump.system.workers import Once

from ...versions import canonical
from ..model.linking import Linker
from ..model.package import PackageModel
from ..model.source_tree import SourceTree
from ..model.terms import Term, attribute, term
from .tools import metadata

MOST_FILES = 20


class Neighbours:
    """The other direct dependencies that the repo imports under a name like their own."""

    def __init__(
        self, request: AnalysisRequest, tree: SourceTree, package: PackageModel, memory: Once
    ) -> None:
        """`memory` is shared by all the packages of the tree."""
        self.request, self.tree, self.package, self.memory = request, tree, package, memory
        others = (each for each in request.project.dependencies if each.name != request.dependency.name)
        named = {each.name.lower().replace("-", "_"): each for each in others if each.current}
        self._imported = {root: each for root, each in named.items() if root in tree.importers()}

    @cached_property
    def dependents(self) -> dict[str, Linker]:
        """Those that require the package, and so may offer its names as their own."""
        found = {}
        for root, each in self._imported.items():
            try:
                requires = self.request.registry.metadata(each.name, each.current or "").requires
            except DepbumpError:
                continue
            if self.request.dependency.name in requires and (package := self._open(root)):
                found[root] = Linker(package)
        return found

    def reexport(self, module: str, name: str) -> Term | None:
        """Return the package's own name that a dependent's module offers under this name."""
        linker = self.dependents.get(module.partition(".")[0])
        link = linker.attribute(module, (name,)) if linker and linker.package.has(module) else None
        if not link or not link.is_foreign or not self.package.has(link.module):
            return None
        return reduce(attribute, link.rest, term("module", link.module))

    def loading(self) -> Iterator[Site]:
        """Yield the lines that have a neighbour load the package: as an extra, or as a back end."""
        roots = "|".join(map(re.escape, self.package.roots)) or "(?!)"
        for root in self._imported:
            if self.request.dependency.name in self._extras(root):
                yield from (site for site, _ in self.tree.matches(root, rf"^\s*(?:from|import) {root}\b")[:1])
            named = self.tree.matches(root, rf"""["']({root}\.[\w.]+)["']""")
            if not (other := named and self._open(root)):
                continue
            for site, module in named:
                inside = [each for each in other.sources if f"{each}.".startswith(f"{module}.")]
                texts = other.texts(inside).values() if len(inside) <= MOST_FILES else ()
                if any(re.search(rf"\b(import|from) ({roots})\b", text) for text in texts):
                    yield site

    def _extras(self, root: str) -> list[str]:
        """Return the packages that a neighbour requires under its extras."""
        each = self._imported[root]
        try:
            archive = self.request.registry.archive(each.name, each.current or "")
            return self.memory(("extras", archive.key), _extras, archive)
        except DepbumpError:
            return []

    def _open(self, root: str) -> PackageModel | None:
        each = self._imported[root]
        try:
            archive = self.request.registry.archive(each.name, each.current or "")
            return PackageModel(archive, each.current or "", self.package.shared)
        except DepbumpError:
            return None


def _extras(archive: Archive) -> list[str]:
    names = re.findall(r"(?im)^requires-dist: ([\w.-]++).*extra", metadata(archive, "METADATA"))
    return list(map(canonical, names))
