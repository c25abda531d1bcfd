"""The uses that the facts of the old version show, and what changed behind them."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal

from tree_sitter import Node

from depbump.records.analysis import Use
from depbump.records.findings import Finding, FindingKind

from ....common import syntax
from ...sources import fields, parts
from ..model import relations
from ..model.environment import TypeEnvironment
from ..model.packages import Symbol
from ..model.scopes import Facts
from ..model.types import show
from ..rules import hints
from ..rules.behaviour import Behaviour, Roots, roots_of
from ..rules.compile_errors import site


class Uses:
    def __init__(self, old: TypeEnvironment, new: TypeEnvironment, facts: Facts) -> None:
        self.env, self.behaviour = old, Behaviour(old, new)
        self.named = [
            (fact, fact.symbol)
            for fact in facts.values()
            if fact.symbol
            and fact.question in ("name", "member")
            and old.is_upgraded(fact.symbol.package.path)
        ]
        self.flows = [fact for fact in facts.values() if fact.question == "flow" and fact.holds]
        self.roots: dict[Roots, list[Use]] = {}

    def listed(self) -> Iterator[Use]:
        for fact, symbol in self.named:
            whole = _whole(fact.node)
            use = Use(name=symbol.qualified, site=site(fact), kind=_kind(whole, symbol))
            if fact.values and self.env.involves(receiver := fact.values[0].type.pointee):
                use.aliases = [*{f"{show(receiver._replace(args=()))}.{syntax.text(fact.node)}"} - {use.name}]
            if use.kind == "call" and whole.parent:
                _describe_call(use, whole.parent, symbol)
            yield self.marked(use, roots_of(symbol, use.kind == "subclass"))
        yield from self._overrides()

    def marked(self, use: Use, roots: Roots) -> Use:
        self.roots.setdefault(roots, []).append(use)
        if (changed := self.behaviour.changed(roots)) is not None:
            use.changed, use.reaches = bool(changed), sorted({name.rpartition(".")[2] for _, name in changed})
        return use

    def doubts(self) -> Iterator[Finding]:
        """What keeps the code alone from clearing the upgrade. Notes may still do so."""
        for roots, uses in self.roots.items():
            for doubt in islice(self.behaviour.doubts(roots), 1):
                yield Finding(
                    effect="info",
                    kind="code-changed",
                    # A finding on the name itself would take the place of the notes on that name.
                    subject=self.env.module.path,
                    summary=f"`{uses[0].name}` {doubt}",
                    source=self.behaviour.new.env.module.archive.label,
                    sites=[use.site for use in uses],
                )

    def _overrides(self) -> Iterator[Use]:
        """The repo's methods that stand in for those of the module's interfaces."""
        for given, wanted in dict.fromkeys((fact.values[0].type, fact.values[1].type) for fact in self.flows):
            if self.env.is_upgraded(wanted.package) and self.env.underlying(wanted).kind == "interface":
                for name, _ in relations.requirements(self.env, given, wanted):
                    own = self.env.member(given, name).symbol if name else None
                    if own and not own.package.archive:
                        yield Use(name=f"{show(wanted)}.{name}", site=hints.declared_at(own), kind="override")

    def findings(self, compatible: bool) -> Iterator[Finding]:
        """Changes that compile. Within a compatible bump they are taken as fixes, and only told."""
        for fact, symbol in self.named:
            kind: FindingKind
            if (values := self.behaviour.new_value(symbol)) and "version" not in symbol.name.lower():
                kind, change = "default-changed", f"changed from `{values[0]}` to `{values[1]}`"
            elif self.behaviour.new_panic(symbol):
                kind, change = "raise-added", "can now panic"
            else:
                continue
            renumbered = kind == "default-changed" and hints.is_enumerated(symbol)
            yield Finding(
                effect="info" if compatible or renumbered else "review",
                kind=kind,
                subject=symbol.qualified,
                summary=f"`{symbol.qualified}` {change}",
                source=hints.cite(hints.counterpart(self.behaviour.new.env, symbol) or symbol),
                sites=[site(fact)],
                fix="This matters only where the number is stored or sent." * renumbered,
            )


def _whole(name: Node) -> Node:
    """The name with its qualifier or receiver."""
    parent = name.parent
    qualified = (
        parent and parent.type in ("selector_expression", "qualified_type") and parts(parent)[-1] == name
    )
    return parent if parent and qualified else name


def _kind(whole: Node, symbol: Symbol) -> Literal["call", "read", "subclass", "type"]:
    parent = whole.parent
    if parent and parent.type == "field_declaration" and not fields(parent, "name"):
        return "subclass"
    if symbol.declaration.kind in ("type", "alias") and "." not in symbol.name:
        return "type"
    return "call" if parent and parent.type == "call_expression" else "read"


def _describe_call(use: Use, call: Node, symbol: Symbol) -> None:
    arguments = parts(syntax.child(call, "arguments"))
    use.literals = [syntax.text(one)[1:-1] for one in arguments if one.type.endswith("string_literal")]
    declared = parts(syntax.child(symbol.declaration.node, "parameters"))
    use.parameters = [syntax.text(name) for one in declared for name in fields(one, "name")][: len(arguments)]
