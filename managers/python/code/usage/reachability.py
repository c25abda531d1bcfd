"""Tells which lines of a dependent the repo can come to, from the names of it that the repo uses."""

from depbump.records.findings import Site

from ....analysis.bodies import EVERY_MEMBER, MOST_DEFINITIONS
from ..model.call_graph import ALL_NAMES, EFFECTS, WHOLE_PACKAGE, CallGraph, Key
from ..model.package import PackageModel


class Reachability:
    def __init__(self, dependent: PackageModel, entry_points: list[str]) -> None:
        self.graph = graph = CallGraph(dependent, dependent)
        chains = (tuple(name.split(".")) for name in entry_points)
        links = [graph.linker.attribute(each[0], each[1:]) for each in chains if dependent.has(each[0])]
        self.loaded = set(graph.linker.loaded(entry_points))
        self.reached: set[Key] = set()
        self._members: dict[str, list[Key]] = {}
        self._selected = {name for link in links for name in link.rest}
        self._walk([(link.module, link.name) for link in links if link.name and not link.is_foreign])

    def reaches(self, site: Site) -> bool:
        """Return whether the line may run. Where that cannot be told, it may."""
        module = next((name for name, path in self.graph.package.sources.items() if path == site.path), "")
        index = self.graph.linker.index(module)
        if not module or not index or WHOLE_PACKAGE in self.reached or len(self.reached) > MOST_DEFINITIONS:
            return True
        names, statements = list[str](), index.statements
        while around := next(
            (each for each in statements if each.lines[0] < site.line <= each.lines[1]), None
        ):
            names, statements = [*names, getattr(around.node, "name", "")], around.body
            if names[-1] and not statements:
                return not self.reached.isdisjoint([(module, ".".join(names[:2])), (module, ALL_NAMES)])
        return (module, EFFECTS) in self.reached

    def _walk(self, pending: list[Key]) -> None:
        """Follow references. The repo may call any public method of a class that its imports load."""
        graph = self.graph
        graph.imported |= self.loaded
        while pending or (pending := self._further()):
            if (key := pending.pop()) not in self.reached and len(self.reached) <= MOST_DEFINITIONS:
                self.reached.add(key)
                if definition := graph.definition(key):
                    self._selected.update(definition.selects)
                    pending += definition.references.values()
                    for name, member in definition.members.items():
                        self._members.setdefault(name, []).append(member)
                        pending += [member] if name[0] != "_" and key[0] in self.loaded else []
            elif len(self.reached) > MOST_DEFINITIONS:
                return

    def _further(self) -> list[Key]:
        """Return the selected methods and the imported modules that have not been reached yet."""
        names = self._members if EVERY_MEMBER in self._selected else self._selected
        found = [member for name in names for member in self._members.get(name, ())]
        found += [(name, EFFECTS) for name in self.graph.linker.loaded(sorted(self.graph.imported))]
        return [key for key in found if key not in self.reached and self.graph.package.has(key[0])]
