"""A move in its manifest: the places that state its version, and what each becomes."""

from collections.abc import Iterator

from depbump.api.editing import Move
from depbump.records.errors import DepbumpError

from .. import specifiers
from ..workspaces import Place, Tree
from . import ranges

PEERS = "peerDependencies"


class Target:
    """One move, with the places that decide its version: an override, a catalog entry, the manifest."""

    def __init__(self, tree: Tree, move: Move, *, locked: bool) -> None:
        self.key, self.version = move.dependency.alias or move.dependency.name, move.version
        self.manifest = manifest = tree.manifest(move.dependency.manifest)
        self.sections = manifest.sections_of(self.key)
        if not self.sections:
            raise DepbumpError(f"{manifest.path} no longer names {self.key}. Plan again.")
        workspace = tree.workspace(manifest.folder)
        self.deciding = workspace.places(manifest, self.key)
        self.declared = {
            section: workspace.declared(manifest, section, self.key) for section in self.sections
        }
        # In a library with no lock, the range says which versions its own users may have.
        self.shared = (
            not locked and not manifest.data.get("private") and self.sections[0] != "devDependencies"
        )

    def changes(self) -> Iterator[tuple[Place, str]]:
        """Yield each place that must change, with its new specifier."""
        for place in dict.fromkeys([*self.deciding, *self.declared.values()]):
            old = specifiers.parse(self.key, place.text)
            if old.patched:
                raise DepbumpError(f"{place.path}: {self.key} is patched. Upgrade it and its patch by hand.")
            if not old.elsewhere and not old.tag:
                new = (ranges.widened if self._widens(place) else ranges.raised)(old.range, self.version)
                if new != old.range:
                    yield place, self._spelled(place, new)

    def pinned(self, place: Place) -> str:
        return self._spelled(place, self.version)

    def _widens(self, place: Place) -> bool:
        pin = specifiers.parse(self.key, place.text).pin
        is_promise = place == self.declared.get(PEERS) and (
            place.keys[0] == PEERS or place not in self.deciding
        )
        return not pin and (self.shared or is_promise)

    def _spelled(self, place: Place, range: str) -> str:
        """Return the place's specifier with another range, behind the same alias or protocol."""
        old = specifiers.parse(self.key, place.text)
        start = place.text.strip().removesuffix(old.range or old.tag)
        return start + ("@" if start == f"npm:{old.name}" else "") + range
