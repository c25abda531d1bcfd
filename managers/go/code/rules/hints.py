"""What the two archives say of a symbol's fate: where it went, and what its authors advise."""

import re

from depbump.records.findings import Site

from ....common import syntax
from ...gomod import deprecation
from ...sources import WORD, field_text
from ..model.environment import TypeEnvironment
from ..model.packages import Module, Package, Symbol
from ..model.types import Type

MOST_SEARCHED = 300
"""Files, in the search for a name's new package."""


def line_of(symbol: Symbol) -> int:
    declaration, member = symbol.declaration, symbol.name.partition(".")[2]
    if member and declaration.kind != "method":
        for node in syntax.walk(declaration.node):
            if node.type == "field_identifier" and syntax.text(node) == member:
                return syntax.line(node)
    return declaration.line


def declared_at(symbol: Symbol) -> Site:
    return Site(symbol.declaration.source.path, line_of(symbol))


def counterpart(env: TypeEnvironment, symbol: Symbol) -> Symbol | None:
    """The same name in the other version."""
    holder, _, member = symbol.name.partition(".")
    type = Type("named", f"{symbol.package.path}.{holder}")
    return env.member(type, member).symbol if member else env.symbol(type)


def is_enumerated(symbol: Symbol) -> bool:
    return "iota" in field_text(symbol.declaration.node, "value")


def cite(symbol: Symbol) -> str:
    archive, path = symbol.package.archive, symbol.declaration.source.path
    return archive.cite(path, line_of(symbol)) if archive else f"{path}:{line_of(symbol)}"


def deprecated(symbol: Symbol) -> str | None:
    source = symbol.declaration.source
    return deprecation(source.comment_above(line_of(symbol))) if "Deprecated:" in source.text else None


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
    found = kin.keys() & WORD.findall(deprecated(symbol) or "") or {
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
