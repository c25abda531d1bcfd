"""Rules on whether the standard library loses a name, a member or a keyword between two minors."""

import sys
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache

from depbump.records.analysis import Certainty
from depbump.records.findings import FindingKind
from depbump.records.wording import folded
from depbump.system.workers import once

from ....analysis.observations import Change
from ..model.values import BUILTIN_MEMBERS
from . import removed, running
from .former import FormerStubs, top_modules
from .typeshed import NEWEST, OLDEST, Found, classes, last_seen, lifetimes, look_up, members

SHORTEST_TELLING = 6
_OPEN_MODULES = "sys", "builtins", "__main__", "distutils"
"""Those to which programs add names of their own, or of which typeshed has only a part."""


class Losses:
    """`minors` are those of Python 3 that the upgrade passes, and `installed` the project's packages."""

    def __init__(self, minors: range, installed: Collection[str], former: FormerStubs) -> None:
        self.minors, self.installed, self.former = minors, installed, former
        self.current, self.target = minors.start - 1, minors.stop - 1
        self.is_blind = self.current < OLDEST <= self.target
        """Whether things may have left before typeshed's oldest Python, so that it never listed them."""
        self.unlisted_modules = top_modules(self.current) - top_modules(self.target) - lifetimes().keys()
        """Those that the upgrade loses, and that typeshed does not have."""
        self._members = cache(members)

    def of_name(self, name: str) -> tuple[Change | None, str]:
        """Return the change to a name or to the part of it that is missing, and that part."""
        top = name.partition(".")[0]
        if top in self.unlisted_modules:
            left = next(minor for minor in self.minors if top not in top_modules(minor))
            return None if self._is_supplied(top) else self._removal(top, "module-removed", left), top
        found = look_up(name, self.target)
        if not (found.is_missing or self._is_no_longer_imported(found)):
            is_new = found.deprecation and not (
                self.current >= OLDEST and look_up(name, self.current).deprecation
            )
            change = Change("deprecated", "deprecated", "proven", "is deprecated", quote=found.deprecation)
            return change if is_new else None, found.name
        had = [minor for minor in range(OLDEST, self.target) if not look_up(found.name, minor).is_missing]
        kind: FindingKind = "module-removed" if found.name in lifetimes() else "name-removed"
        if had and found.is_missing:
            is_supplied = kind == "module-removed" and self._is_supplied(found.name)
            return None if is_supplied else self._removal(found.name, kind, had[-1] + 1), found.name
        if early := self.former.left_in(found.name, self.minors):
            return self._removal(found.name, kind, early), found.name
        is_later = found.is_missing and not look_up(found.name, NEWEST).is_missing
        if not self.is_blind or top in _OPEN_MODULES or is_later:
            return None, name  # it is no more missing than in the version in use
        return self._unlisted(found.name, kind), found.name

    def _is_supplied(self, module: str) -> bool:
        """Return whether the project has a package that takes a removed module's place."""
        name = module.lower().replace("_", "-")
        return not {name, f"standard-{name}", removed.BACKPORTS.get(module)}.isdisjoint(self.installed)

    def _is_no_longer_imported(self, found: Found) -> bool:
        """Return whether it is a module read from one that once imported it, which stubs do not show."""
        module, _, last = found.name.rpartition(".")
        is_module = module == found.module and last in lifetimes() and not found.definitions
        return self.is_blind and is_module and not running.may_have(module, last)

    def _unlisted(self, name: str, kind: FindingKind) -> Change | None:
        """Judge a name that typeshed has never had: it left before its oldest Python, or is undocumented."""
        if not running.may_have(*name.rpartition(".")[::2]):
            return Change(kind, kind, "proven", f"does not exist in Python 3.{self.target}")
        is_settled = sys.version_info.minor >= self.target
        return (
            None
            if is_settled
            else Change(kind, kind, "hint", f"is undocumented, so Python 3.{self.target} may lack it")
        )

    def of_member(self, owner: str, name: str, certainty: Certainty) -> Change | None:
        """Return the change to a member of a class."""
        now = self._members(owner, self.target)
        if not now or name in now:
            return None
        if had := [minor for minor in range(OLDEST, self.target) if name in self._members(owner, minor)]:
            return self._removal(f"{owner}.{name}", "member-removed", had[-1] + 1, certainty)
        if early := self.former.left_in(f"{owner}.{name}", self.minors):
            return self._removal(f"{owner}.{name}", "member-removed", early, certainty)
        is_closed = now.keys().isdisjoint(["__getattr__", "__getattribute__"]) and not name.startswith("_")
        if self.is_blind and is_closed and not running.may_have_member(owner, name):
            fix, text = (
                removed.ADVICE.get(f"{owner}.{name}", ""),
                f"does not exist in Python 3.{self.target}",
            )
            return Change("member-removed", "member-removed", certainty, text, fix=fix)
        return None

    def likely_owner(self, modules: Iterable[str], receiver: str, name: str) -> str:
        """Return the class, among those of these modules, that has lost a member of an unknown object.

        The name must give the class away, or else the receiver's name does and the member was respelt.
        """
        if len(name) < SHORTEST_TELLING or name in BUILTIN_MEMBERS:
            return ""
        for module in modules:
            lost, respelt = self._changes_in(module)
            hinted = (each for each in respelt.get(folded(name), ()) if _is_named_after(receiver, each))
            if owner := lost.get(name) or next(hinted, ""):
                return owner
        return ""

    @once
    def _changes_in(self, module: str) -> tuple[dict[str, str], dict[str, list[str]]]:
        """Return the class of each lost member, and the classes of each kept one by its folded name."""
        lost, kept = dict[str, str](), defaultdict(list)
        former = [name.rpartition(".") for name in self.former.names(module, self.current)]
        for owner in classes(module, self.target):
            now = self._members(owner, self.target)
            had = {*self._members(owner, self.current), *(name for of, _, name in former if of == owner)}
            lost |= dict.fromkeys(had - now.keys(), owner)
            for name in now:
                kept[folded(name)].append(owner)
        return lost, kept

    def of_keyword(self, name: str, keyword: str) -> Change | None:
        if not look_up(name, self.target).refuses(keyword):
            return None
        # A stub may leave out a keyword that is not documented.
        is_lost = not look_up(name, self.current).refuses(keyword)
        if not (is_lost or self.is_blind):
            return None
        predicate = f"takes no `{keyword}` in Python 3.{self.target}"
        return Change(
            "parameter-removed", "parameter-removed", "proven" if is_lost else "likely", predicate, keyword
        )

    def _removal(
        self, name: str, kind: FindingKind, minor: int, certainty: Certainty = "proven"
    ) -> Change | None:
        if minor not in self.minors:
            return None
        backport = removed.BACKPORTS.get(name)
        fix = removed.ADVICE.get(name, "") + (
            f" The package `{backport}` still supplies it." if backport else ""
        )
        quote = last_seen(name, self.target).deprecation
        return Change(kind, kind, certainty, f"was removed in Python 3.{minor}", fix=fix.strip(), quote=quote)


def _is_named_after(receiver: str, owner: str) -> bool:
    return folded(owner.rpartition(".")[2]) in folded(receiver)
