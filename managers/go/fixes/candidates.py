"""Searches the two archives for what takes the place of a name or a package."""

import re
from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace
from tree_sitter import Node

from depbump.api.analysis import AnalysisRequest
from depbump.records.errors import DepbumpError

from ...analysis.leads import essence, versions_between
from ...analysis.replacements import Replacement, advice_in_notes, advice_on
from ...common import syntax
from ..code.model.environment import TypeEnvironment
from ..code.model.packages import Module, Symbol
from ..code.model.types import Type
from ..sources import Declaration, field_text, fields, parts
from ..versions import VERSIONS

MOST_SEARCHED = 300
"""Files, in the search for a name's new package."""


def candidates(
    symbol: Symbol, message: str, old: TypeEnvironment, new: TypeEnvironment, request: AnalysisRequest
) -> Iterator[Replacement]:
    """Yield each name as the symbol's own file would spell it, or after its package's whole path."""
    declaration, name = symbol.declaration, symbol.name.rpartition(".")[2]
    is_whole = declaration.name == symbol.name  # else it is a field, or a method of an interface
    if is_whole and declaration.kind in ("alias", "var", "const"):
        target = field_text(declaration.node, "type" if declaration.kind == "alias" else "value")
        if re.fullmatch(r"(\w+\.)?[A-Z]\w*", target):
            yield Replacement("name", name, target, "alias")
    if is_whole and (call := forwarded_call(declaration)):
        callee, arguments = syntax.text(parts(call)[0]), parts(syntax.child(call, "arguments"))
        names = [syntax.text(one).removesuffix("...") for one in arguments]
        qualifier = callee.rpartition(".")[0]
        is_on_receiver = [qualifier] == parameter_names(declaration.node, "receiver")
        if names == parameter_names(declaration.node) and is_on_receiver == (declaration.kind == "method"):
            yield Replacement("name", name, callee, "forwarder")
        yield Replacement("call", name, syntax.text(call), "forwarder")
    body = "\n".join(declaration.lines).partition("{")[2] if is_whole else ""
    yield from advice_on(body, message, name)
    yield from _new_siblings(symbol, old, new)
    folders = _new_homes(symbol, old.module, new.module)
    for folder in folders:
        yield Replacement("name", name, f"{new.module.path}{folder}.{name}", "moved", exact=len(folders) == 1)
    for version in [] if message else versions_between(request, VERSIONS):
        with suppress(DepbumpError):  # advice is not worth failing for
            module = Module(
                old.module.path, request.registry.archive(old.module.path, version), old.module.system
            )
            package = module.package(symbol.package.path)
            if package and (later := package.find(symbol.name)):
                yield from advice_on(body, Symbol(package, symbol.name, later).deprecation or "", name)
    yield from (replace(one, old=name) for one in advice_in_notes(request.replacements, symbol.qualified))


def forwarded_call(function: Declaration) -> Node | None:
    """Return the call that is all of a function's body."""
    if function.kind not in ("func", "method") or len(function.lines) > 5:
        return None
    whole = syntax.parse("go", "\n".join(function.lines) + "\n").named_children[0]
    node = syntax.child(whole, "body")
    while node and node.type != "call_expression" and re.search("block|list|return|expression_st", node.type):
        node = parts(node)[0] if len(parts(node)) == 1 else None
    return node if node and node.type == "call_expression" else None


def parameter_names(function: Node, part: str = "parameters") -> list[str]:
    listed = parts(syntax.child(function, part))
    return [name for one in listed for name in [*map(syntax.text, fields(one, "name"))] or ["_"]]


def _new_siblings(symbol: Symbol, old: TypeEnvironment, new: TypeEnvironment) -> Iterator[Replacement]:
    """Yield the one new name with the same code, and any that is only spelled another way."""
    holder, _, name = symbol.name.rpartition(".")
    after, before = new.package(symbol.package.path), symbol.declaration
    siblings = {
        one.name.rpartition(".")[2]: one
        for one in (after.declarations(holder) if after else ())
        if one.name.rpartition(".")[0] == holder and not symbol.package.find(one.name)
    }
    twins = [
        other
        for other, one in siblings.items()
        if other[0].isupper() and [name if token == other else token for token in one.tokens] == before.tokens
    ]
    if len(twins) == 1:  # two constants can have one value and mean different things
        yield Replacement(
            "name", name, twins[0], "likeness" if before.kind in ("const", "var") else "same-body"
        )
    owner = Type("named", f"{symbol.package.path}.{holder}")
    fresh = sorted(set(new.member_names(owner)) - set(old.member_names(owner))) if holder else siblings
    for other in fresh:
        if other[0].isupper() and essence(other) == essence(name):
            yield Replacement("name", name, other, "likeness")


def _new_homes(symbol: Symbol, old: Module, new: Module) -> list[str]:
    """Return the folders that declare the name now, and did not before."""
    folders = [folder for folder in public_folders(new) if new.path + folder != symbol.package.path]
    if "." in symbol.name or sum(len(new.folders[folder]) for folder in folders) > MOST_SEARCHED:
        return []

    def declares(module: Module, folder: str) -> bool:
        package = module.package(module.path + folder)
        return bool(package and package.name != "main" and package.find(symbol.name))

    return [folder for folder in folders if declares(new, folder) and not declares(old, folder)]


def public_folders(module: Module) -> list[str]:
    return [one for one in module.folders if not re.search(r"/(internal|testdata|examples?)(/|$)", one)]
