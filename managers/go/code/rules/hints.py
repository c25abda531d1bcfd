"""What the two archives say of a symbol's fate: where it went, and what its authors advise."""

import re

from ...sources import WORD
from ..model.packages import Module, Package, Symbol

MOST_SEARCHED = 300
"""Files, in the search for a name's new package."""


def renamed(symbol: Symbol, after: Package) -> str | None:
    """A function's new name: one that its deprecation gives, or the one new twin of its code."""
    before = symbol.declaration
    if before.kind not in ("func", "method"):
        return None
    owner, _, old = before.name.rpartition(".")
    kin = {
        one.name.rpartition(".")[2]: one
        for one in after.declarations(owner)
        if one.kind == before.kind and one.name.rpartition(".")[0] == owner
    }
    kin = {
        new: one
        for new, one in kin.items()
        if new[0].isupper() and one.head == before.head.replace(old, new, 1)
    }
    found = kin.keys() & WORD.findall(symbol.deprecation or "") or {
        new
        for new, one in kin.items()
        if [old if token == new else token for token in one.tokens] == before.tokens
        and not symbol.package.find(one.name)
    }
    return found.pop() if len(found) == 1 else None


def moved(symbol: Symbol, old: Module, new: Module) -> list[str]:
    """The folders that declare the name now, and did not before."""
    folders = [folder for folder in _public(new) if new.path + folder != symbol.package.path]
    if "." in symbol.name or sum(len(new.folders[folder]) for folder in folders) > MOST_SEARCHED:
        return []

    def declares(module: Module, folder: str) -> bool:
        package = module.package(module.path + folder)
        return bool(package and package.name != "main" and package.find(symbol.name))

    return [folder for folder in folders if declares(new, folder) and not declares(old, folder)]


def moved_package(folder: str, old: Module, new: Module) -> list[str]:
    """The new folders of the same name."""
    name = folder.rpartition("/")[2]
    return [one for one in _public(new) if name and one.endswith(f"/{name}") and one not in old.folders]


def _public(module: Module) -> list[str]:
    return [one for one in module.folders if not re.search(r"/(internal|testdata|examples?)(/|$)", one)]
