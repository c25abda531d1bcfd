"""Tells a locked package from a stranger's package of the same name.

A package is its name and where it was locked from. The registry that would be asked serves it if the lock
names that registry, or if it has the locked release with the locked hash, as it does for a lock that was
made through a mirror.
"""

import contextlib
from collections.abc import Callable, Collection, Iterable
from functools import cached_property

from depbump.records.errors import Unreachable
from depbump.records.project import Locked
from depbump.records.registry import Origin, PrivatePackage
from depbump.system import secrets
from depbump.system.net.http import host, netloc
from depbump.system.workers import once

Hashes = Callable[[str], Collection[str] | None]
"""From a version to the hashes that a registry gives for it, or None if it has no such release."""


class Provenance:
    """What one lock says of where its packages come from."""

    def __init__(
        self,
        locked: list[Locked],
        addresses: Callable[[str], Iterable[str]],
        is_public: Callable[[str], bool],
        can_be_tied: Callable[[str], bool] = lambda name: True,
    ) -> None:
        """`addresses` gives the registries that would be asked for a name, and for "" the default ones.

        `can_be_tied` says whether the package manager can give a package a registry of its own.
        """
        self.locked, self._addresses = locked, addresses
        self._is_public, self._can_be_tied = is_public, can_be_tied
        self._confirmed: dict[str, bool] = {}
        for source in {entry.source for entry in locked}:
            if source and not is_public(source):
                secrets.add_address(source)

    def permit(self, name: str) -> None:
        """Raise `PrivatePackage` if the lock alone shows that no default registry may learn this name."""
        if self._is_apart(name):
            raise self._refusal(name, "")

    def confirm(self, name: str, published: Hashes | None) -> None:
        """Raise `PrivatePackage` unless the registry that was asked serves the locked package.

        `published` is None if that registry has no package of this name.
        """
        if not published:
            if any(entry.source for entry in self.doubts(name)):
                raise self._refusal(name, "does not have it")
            return
        found = [(entry, published(entry.version)) for entry in self.doubts(name)]
        # An old copy may have been unpublished. It counts only where no copy vouches for the name.
        listed = [(entry, hashes) for entry, hashes in found if hashes is not None or self._is_foreign(entry)]
        for entry, hashes in listed or found:
            if hashes is None:
                raise self._refusal(name, f"has no release {entry.version}")
            same = _same_archive(entry.hashes, hashes)
            if same is False:
                raise self._refusal(name, f"has a {entry.version} with another hash")
            if same is None and self._is_foreign(entry):
                raise self._refusal(name, "cannot be shown by a hash to have the same package")
        self._confirmed[name] = True

    def doubts(self, name: str) -> list[Locked]:
        """Return the locked copies that `confirm` would compare with the registry's."""
        return [entry for entry in self._copies.get(name, []) if self._is_doubtful(entry)]

    def origin(self, name: str, configured: Callable[[], Origin]) -> Origin:
        """Return who serves a package, from the settings' answer and what is known of the locked one."""
        if self._is_apart(name) or self._confirmed.get(name) is False:
            return "private"
        origin, copies = configured(), self._copies.get(name, [])
        if origin == "public" and name not in self._confirmed and any(map(self._is_foreign, copies)):
            return "mirror"
        if (
            origin == "mirror"
            and copies
            and all(one.source and self._is_public(one.source) for one in copies)
        ):
            return "public"
        return origin

    @cached_property
    def _copies(self) -> dict[str, list[Locked]]:
        copies: dict[str, list[Locked]] = {}
        for entry in self.locked:
            copies.setdefault(entry.name, []).append(entry)
        return copies

    @once
    def _hosts(self, name: str) -> set[str]:
        with contextlib.suppress(Unreachable):  # the package's own look-up reports it
            return set(map(netloc, self._addresses(name)))
        return set()

    def _is_foreign(self, entry: Locked) -> bool:
        """Return whether it was locked from somewhere that is neither public nor going to be asked."""
        if not entry.source or self._is_public(entry.source):
            return False
        return netloc(entry.source) not in self._hosts(entry.name)

    def _is_doubtful(self, entry: Locked) -> bool:
        return self._is_foreign(entry) if entry.source else bool(entry.hashes)

    def _is_apart(self, name: str) -> bool:
        """Return whether it comes from a second registry, beside the one that served the rest of the lock."""
        foreign = [entry for entry in self._copies.get(name, []) if self._is_foreign(entry)]
        if not foreign or self._hosts(name) != self._hosts(""):
            return False
        return any(netloc(entry.source) in self._second_registries for entry in foreign)

    @cached_property
    def _second_registries(self) -> set[str]:
        """The foreign hosts that cannot be mirrors: a mirror would have served every package."""
        foreign = [entry for entry in self.locked if self._is_foreign(entry)]
        if len(foreign) == len(self.locked):
            return set()
        mirrors = {netloc(entry.source) for entry in foreign if not self._can_be_tied(entry.name)}
        return {netloc(entry.source) for entry in foreign} - mirrors

    def _refusal(self, name: str, fact: str) -> PrivatePackage:
        self._confirmed[name] = False
        source = next((entry.source for entry in self._copies[name] if self._is_foreign(entry)), "")
        where = f"it was locked from {host(source)}" if source else "the lock has it from another registry"
        why = f", and the configured one {fact}" if fact else ""
        return PrivatePackage(f"private: {where}{why}. Configure that registry to plan it.")


def _same_archive(locked: Collection[str], published: Collection[str]) -> bool | None:
    """Return whether two sets of hashes share an archive, or None if they share no algorithm."""
    if not set(locked).isdisjoint(published):
        return True
    ours, theirs = ({one.partition(":")[0] for one in hashes} for hashes in (locked, published))
    return False if ours & theirs else None
