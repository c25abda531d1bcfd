"""Undoes what a compiler changed only because it ran on another platform than the file was made on."""

import re
from collections.abc import Callable, Collection

from depbump.records.errors import DepbumpError

from ..readers.requirements import RequirementsFile, read_requirements
from ..requirement import HEAD
from ..versions import admits, canonical, pin

Requirements = Callable[[str, str], dict[str, str] | None]
"""From a name and a version to what that release requires on any platform; None if that is not known."""
_ENTRY = re.compile(r"(?m)^[A-Za-z0-9].*\n(?:[ \t].*\n)*")


class _Compiled:
    """A compiled file as its entries: a pin with its hashes and comments."""

    def __init__(self, path: str, text: str) -> None:
        self.text = text if text.endswith("\n") else f"{text}\n"
        self.file: RequirementsFile = read_requirements(path, text)
        self.versions = {one.name: pin(one.range) or "" for one in self.file.requirements}
        self.entries: dict[str, str] = {}
        for entry in _ENTRY.findall(self.text):
            self.entries[_name(entry)] = self.entries.get(_name(entry), "") + entry

    def parents(self, name: str) -> list[str]:
        """Return the packages that its comments say bring this one in. "" stands for a manifest."""
        vias = [via for via in self.file.via.get(name, []) if not via.startswith("-c")]
        return ["" if " " in via else canonical(via) for via in vias]

    def has_marker(self, name: str) -> bool:
        return any(one.marker for one in self.file.requirements if one.name == name)


def restored(path: str, before: str, after: str, requires: Requirements, conditional: Collection[str]) -> str:
    """Return the new text with the pins of other platforms put back, and without this platform's own.

    `conditional` are the packages that the manifests declare under a marker that its Python meets.
    """
    change = _Change(_Compiled(path, before), _Compiled(path, after), requires, conditional)
    unwanted = change.foreign_arrivals()
    text = _ENTRY.sub(lambda entry: "" if _name(entry[0]) in unwanted else entry[0], change.new.text)
    kept = change.still_needed()
    if (kept or unwanted) and change.old.file.hashed:  # pip then installs nothing that the file lacks
        change.require_whole()
    for name in sorted(kept):
        entries = list(_ENTRY.finditer(text))
        later = (entry.start() for entry in entries if _name(entry[0]) > name)
        place = next(later, entries[-1].end() if entries else len(text))
        text = text[:place] + change.old.entries[name] + text[place:]
    return after if text == change.new.text else text


class _Change:
    def __init__(
        self, old: _Compiled, new: _Compiled, requires: Requirements, conditional: Collection[str]
    ) -> None:
        self.old, self.new, self.requires, self.conditional = old, new, requires, conditional
        self.has_same_python = old.file.python == new.file.python
        self.moved = {
            name for name, version in new.versions.items() if old.versions.get(name, version) != version
        }
        self.lost = (old.versions.keys() & old.entries.keys()) - new.versions.keys()
        self.arrived = new.versions.keys() - old.versions.keys()

    def still_needed(self) -> set[str]:
        """Return the lost pins that a manifest, or a package that stays, still needs on some platform."""
        kept: set[str] = set()
        while found := {name for name in self.lost - kept if self._is_needed(name, kept)}:
            kept |= found
        return kept

    def foreign_arrivals(self) -> set[str]:
        """Return the new pins that no upgrade has brought in."""
        foreign: set[str] = set()

        def is_foreign(name: str) -> bool:
            parents = self.new.parents(name)
            return bool(parents) and all(
                parent in foreign or self._is_unaffected(parent)
                if parent
                else self.has_same_python and name in self.conditional
                for parent in parents
            )

        while found := set(filter(is_foreign, self.arrived - foreign)):
            foreign |= found
        return foreign

    def require_whole(self) -> None:
        """Raise if an upgrade has a new requirement that this platform's compiler passed over."""
        pinned = self.old.versions.keys() | self.new.versions.keys()
        for name in sorted(self.moved | self.arrived):
            was = self.requires(name, self.old.versions[name]) if name in self.moved else {}
            now = self.requires(name, self.new.versions[name]) or {}
            if missing := sorted(now.keys() - pinned - set(was or ())):
                raise DepbumpError(
                    f"On another platform, {name} {self.new.versions[name]} needs {missing[0]}, which"
                    f" {self.old.file.path} does not pin. Compile the file on the platform that it is for."
                )

    def _is_unaffected(self, name: str) -> bool:
        """Return whether it and its dependents stayed, so that it is not asked for other extras either."""
        changed = self.moved | self.arrived | self.lost
        return self.has_same_python and changed.isdisjoint([name, *self._all_parents(name)])

    def _all_parents(self, name: str) -> list[str]:
        return self.old.parents(name) + self.new.parents(name)

    def _is_needed(self, name: str, kept: set[str]) -> bool:
        parents = self.old.parents(name) or self._former_parents(name) or [""]
        staying = [
            parent for parent in parents if not parent or parent in self.new.versions or parent in kept
        ]
        return any([self._needs(parent, name, kept) for parent in staying])  # noqa: C419 (each one may raise)

    def _former_parents(self, name: str) -> list[str]:
        """Return the changed packages that required this one, for a file with no comments to say so."""
        changed = sorted(self.moved | self.lost)
        return [one for one in changed if name in (self.requires(one, self.old.versions[one]) or ())]

    def _needs(self, parent: str, name: str, kept: set[str]) -> bool:
        if not parent:
            return self.has_same_python or name in self.conditional
        if parent in kept or self._is_unaffected(parent):
            return True
        ranges, version = self.requires(parent, self.new.versions[parent]), self.old.versions[name]
        if ranges is None:
            return True
        if name in ranges and version and not admits(ranges[name], version):
            raise DepbumpError(
                f"On another platform, {parent} {self.new.versions[parent]} needs {name}{ranges[name]}, and"
                f" {self.old.file.path} pins {version}. Compile the file on that platform."
            )
        return name in ranges or (
            self.has_same_python and parent not in self.moved and self.old.has_marker(name)
        )


def _name(entry: str) -> str:
    head = HEAD.match(entry)
    return canonical(head[1]) if head else ""
