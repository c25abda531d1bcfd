"""Lists the uses that checking the repo against the old version shows, and the code that each names."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from tree_sitter import Node

from depbump.records.analysis import Use

from ....common import syntax
from ...sources import fields, parts, qualified
from ..model import relations
from ..model.call_graph import Key
from ..model.environment import TypeEnvironment
from ..model.packages import Symbol
from ..model.scopes import Facts
from ..model.standard import has_known_callbacks
from ..model.types import show


class ResolvedUse(NamedTuple):
    use: Use
    roots: list[Key]
    symbol: Symbol | None = None


def named_uses(env: TypeEnvironment, facts: Facts) -> Iterator[ResolvedUse]:
    """Yield each place that names something of the module."""
    for fact in facts.values():
        symbol = fact.symbol
        if symbol and fact.question in ("name", "member") and env.is_upgraded(symbol.package.path):
            whole = qualified(fact.node)
            use = Use(name=symbol.qualified, site=fact.site, kind=_kind(whole, symbol))
            if fact.values and env.involves(receiver := fact.values[0].type.pointee):
                use.aliases = [*{f"{show(receiver._replace(args=()))}.{syntax.text(fact.node)}"} - {use.name}]
            if use.kind == "call" and whole.parent:
                _describe_call(use, whole.parent, symbol)
            yield ResolvedUse(use, _roots(symbol, use), symbol)


def overrides(env: TypeEnvironment, facts: Facts) -> Iterator[ResolvedUse]:
    """Yield the repo's methods that stand in for those of the module's interfaces."""
    flows = (fact.values for fact in facts.values() if fact.question == "flow" and fact.holds)
    for given, wanted in dict.fromkeys((values[0].type, values[1].type) for values in flows):
        if env.is_upgraded(wanted.package) and env.underlying(wanted).kind == "interface":
            for name, _ in relations.requirements(env, given, wanted):
                own = env.member(given, name).symbol if name else None
                if own and not own.package.archive:
                    use = Use(name=f"{show(wanted)}.{name}", site=own.site, kind="override")
                    yield ResolvedUse(use, [(wanted.package, wanted.name.rpartition(".")[2])])


def values_escape(env: TypeEnvironment, facts: Facts) -> bool:
    """Return whether a value of the module goes to another package, which may call any of its methods."""
    for given, wanted in (fact.values for fact in facts.values() if fact.question == "flow"):
        taker = wanted.type.name if wanted.type.kind == "unknown" else wanted.type.package
        is_known = env.is_upgraded(taker) or env.shared.own(taker) or has_known_callbacks(taker)
        if env.involves(given.type) and not is_known and (taker or wanted.type.kind == "unknown"):
            return True
    return False


def _roots(symbol: Symbol, use: Use) -> list[Key]:
    holder, _, member = symbol.name.partition(".")
    names = [symbol.name]
    if member and symbol.declaration.kind != "method":
        names = [holder, f".{member}"]  # any type may supply an interface's method
    elif use.kind == "subclass":
        names.append(f"{holder}.*")
    return [(symbol.package.path, name) for name in names]


def _kind(whole: Node, symbol: Symbol) -> Literal["call", "read", "subclass", "type"]:
    parent = whole.parent
    if parent and parent.type == "field_declaration" and not fields(parent, "name"):
        return "subclass"
    if symbol.declaration.kind in ("type", "alias") and "." not in symbol.name:
        return "type"
    is_called = parent and parent.type == "call_expression"
    return "call" if is_called else "read"


def _describe_call(use: Use, call: Node, symbol: Symbol) -> None:
    arguments = parts(syntax.child(call, "arguments"))
    use.literals = [syntax.text(one)[1:-1] for one in arguments if one.type.endswith("string_literal")]
    declared = parts(syntax.child(symbol.declaration.node, "parameters"))
    use.parameters = [syntax.text(name) for one in declared for name in fields(one, "name")][: len(arguments)]
