"""deno.lock, versions 3 to 5."""

import json
import re
from collections.abc import Iterator
from typing import Any

from depbump.records.project import Locked

from ...common.located_yaml import items
from ...common.shapes import Table, string, strings, table
from ..locks.lock import locked
from ..specifiers import Specifier as Resolved
from ..specifiers import split
from ..versions import ENDLESS, VERSIONS, spans
from .configs import Specifier


class Lock:
    def __init__(self, text: str) -> None:
        self.data: Table = json.loads(text)
        self.version = str(self.data.get("version", 1))
        if self.version not in ("3", "4", "5"):
            raise ValueError(f"its version, {self.version[:9]}, is not read")
        self.content = table(self.data, "packages") if self.version == "3" else self.data
        self.resolved: dict[tuple[str, str], dict[str, str]] = {}
        """For each package, the version that each of its ranges is locked to."""
        for key, value in strings(self.content.get("specifiers")).items():
            if one := Specifier.parse(key):
                version = split(value[4:])[1] if self.version == "3" else value
                self.resolved.setdefault((one.ecosystem, one.name), {})[one.range] = version.partition("_")[0]
        self.packages = {"npm": list(self._npm()), "jsr": list(self._jsr())}

    def find(self, wanted: Specifier) -> str | None:
        """Return the version that a range is locked to. The lock may spell that range another way."""
        known = self.resolved.get((wanted.ecosystem, wanted.name), {})
        return next((version for range, version in known.items() if is_same(range, wanted.range)), None)

    def _npm(self) -> Iterator[Locked]:
        seen = set()
        for key, entry in table(self.content, "npm").items():
            name, rest = split(key)
            needs = [*_listed(entry, "dependencies"), *_listed(entry, "optionalDependencies")]
            requires = (split(one.rpartition("@npm:")[2])[0] for one in needs)
            found = Resolved(name, rest.partition("_")[0])  # its peers follow the version
            if found not in seen and (
                one := locked(found, requires, None, entry.get("tarball"), entry.get("integrity"))
            ):
                seen.add(found)
                yield one

    def _jsr(self) -> Iterator[Locked]:
        for key, entry in table(self.content, "jsr").items():
            needs = filter(None, map(Specifier.parse, _listed(entry, "dependencies")))
            requires = sorted({one.name for one in needs if one.ecosystem == "jsr"})
            hashes = [f"sha256:{entry['integrity']}"] if "integrity" in entry else []
            yield Locked(*split(key), requires, caps={}, hashes=hashes)

    def declared(self) -> Iterator[tuple[str, bool, list[str]]]:
        """Yield each member's folder with its specifiers, and whether those are its package.json's."""
        workspace = table(self.data, "workspace")
        for folder, member in {".": workspace, **table(workspace, "members")}.items():
            yield folder, False, items(table(member).get("dependencies"))
            yield folder, True, items(table(member, "packageJson").get("dependencies"))

    def rename(self, listed: list[str], old: str, wanted: Specifier) -> None:
        """Put a range in place of the exact specifier that stood for it in one member's list."""
        new = f"{wanted.ecosystem}:{wanted.name}@{_as_deno_spells(wanted.range)}"
        listed[:] = sorted({new if one == old else one for one in listed})
        specifiers = self.content["specifiers"]
        specifiers[new] = specifiers[old]
        self._forget(old)
        self.content["specifiers"] = dict(sorted(specifiers.items(), key=lambda pair: _order(pair[0])))

    def unpin(self, listed: list[str], key: str) -> None:
        """Take an exact specifier out of one member's list, with the JSR release that it displaced."""
        listed.remove(key)
        workspace = table(self.data, "workspace")
        if workspace.get("dependencies") == []:
            del workspace["dependencies"]
        self._forget(key)
        self._drop_unused(split(key[4:])[0] if key.startswith("jsr:") else "")
        self._shorten()

    def _forget(self, key: str) -> None:
        """Drop a specifier, unless a member or a JSR package still has it."""
        lists = [*self._jsr_needs(), *(listed for _, _, listed in self.declared())]
        if not any(key in listed for listed in lists):
            del self.content["specifiers"][key]

    def _jsr_needs(self) -> list[list[str]]:
        return [items(table(entry).get("dependencies")) for entry in table(self.content, "jsr").values()]

    def _specifiers_of(self, need: str) -> list[str]:
        """Return the specifiers that a JSR package's dependency may mean. It has no range if there is one."""
        keys = self.content["specifiers"]
        return [need] if need in keys else [key for key in keys if _order(key)[0] == need]

    def _drop_unused(self, name: str) -> None:
        """Drop a JSR package's releases that no specifier leads to, and then those that only they needed."""
        packages, specifiers = table(self.content, "jsr"), self.content["specifiers"]
        used = {
            value.rpartition("@")[2] for key, value in specifiers.items() if _order(key)[0] == f"jsr:{name}"
        }
        for key in [key for key in packages if split(key)[0] == name and split(key)[1] not in used]:
            needs = [
                one
                for need in _listed(packages.pop(key, {}), "dependencies")
                for one in self._specifiers_of(need)
            ]
            lists = [*self._jsr_needs(), *(listed for _, _, listed in self.declared())]
            kept = {one for listed in lists for need in listed for one in self._specifiers_of(need)}
            for one in (one for one in needs if one not in kept and one.startswith("jsr:")):
                specifiers.pop(one, None)
                self._drop_unused(split(one[4:])[0])

    def _shorten(self) -> None:
        """Write a JSR package's dependency without its range where there is only one, as Deno does."""
        for needs in self._jsr_needs() if self.version != "3" else ():
            bare = [_order(need)[0] for need in needs]
            needs[:] = [
                need if self._specifiers_of(one)[1:] else one for one, need in zip(bare, needs, strict=True)
            ]

    def indirect_ranges(self, ecosystem: str) -> dict[str, str]:
        """Return what JSR packages and import statements ask of each copy that no member declares.

        A copy is named `name@version`. Two copies are asked for by ranges that may share no version.
        """
        declared = {_order(key)[0] for _, _, listed in self.declared() for key in listed}
        copies: dict[str, list[str]] = {}
        for (kind, name), ranges in self.resolved.items():
            if kind == ecosystem and f"{kind}:{name}" not in declared:
                for range, version in ranges.items():
                    copies.setdefault(f"{name}@{version}", []).append(range)
        return {copy: " ".join(ranges) for copy, ranges in copies.items()}

    def text(self) -> str:
        return json.dumps(self.data, indent=2, ensure_ascii=False) + "\n"


def is_same(first: str, second: str) -> bool:
    """Return whether two ranges admit the same versions, as `^2.0.0` and `2` do."""
    if "-" in first + second or spans(first) is None:
        return first == second
    return spans(first) == spans(second)


def _order(key: str) -> tuple[str, str]:
    return key[:4] + split(key[4:])[0], key


def _listed(entry: Any, key: str) -> list[str]:
    """Return an entry's dependencies. Version 3 has npm's in a table."""
    listed = table(entry).get(key)
    return [one for one in (listed.values() if isinstance(listed, dict) else items(listed)) if string(one)]


def _as_deno_spells(range: str) -> str:
    """Return the spelling of a range that Deno would write, so that its next run changes nothing."""
    if not (found := spans(range)) or len(found) > 1 or re.search(r"[-<>]", range):
        return range
    if found[0][1] == ENDLESS:
        return "*"
    full = ".".join(map(str, found[0][0]))
    choices = full.partition(".")[0], full.rpartition(".")[0], f"~{full}", f"^{full}"
    return next((one for one in choices if is_same(one, range) and VERSIONS.admits(one, full)), range)
