"""Turns the facts that held with the old version, and fail or are in doubt with the new, into findings."""

import re
from collections.abc import Iterator

from depbump.records.findings import Edit, Effect, Finding, FindingKind, Site

from ....common import syntax
from ..model import relations
from ..model.build import FORMER, Value
from ..model.environment import TypeEnvironment
from ..model.packages import Symbol
from ..model.scopes import Fact, Facts
from ..model.types import UNKNOWN, Type, concrete, likely_name, show
from . import hints
from .type_changes import TypeChanges


def site(fact: Fact) -> Site:
    return Site(fact.source.path, syntax.line(fact.node))


class CompileErrors:
    """Only a difference between the two runs counts, so what the checker misreads raises no alarm."""

    def __init__(self, changes: TypeChanges, target: str, changed_names: set[str]) -> None:
        self.changes, self.old, self.new, self.target = (
            changes,
            changes.old,
            changes.new,
            target,
        )
        self.changed_names = changed_names
        self.findings: list[Finding] = []
        self.gaps: dict[str, Site] = {}

    def judge(self, before: Facts, after: Facts) -> None:
        for key, now in after.items():
            then = before.get(key)
            operands = _types(now)[: 2 if now.question == "flow" else 1]
            if now.holds or any(type.is_invalid for type in operands):
                if then and now.holds and now.question in ("name", "member"):
                    self._deprecation(then, now)
            elif now.holds is False and (not then or then.holds is not False):
                self._report("breaks", then or now, now)
            elif (
                then
                and now.holds is None
                and (then.holds is False or any(one.is_invalid for one in _types(then)))
            ):
                continue  # written for the new version, as on a branch under review
            elif then and now.question in ("name", "member"):
                self._undecided_name(then, now)
            elif then and self._in_doubt(then, now):
                self._report("review", then, now)

    def _undecided_name(self, then: Fact, now: Fact) -> None:
        name = syntax.text(now.node)
        if then.holds or _types(then)[:1] != _types(now)[:1]:
            what = then.symbol.qualified if then.symbol else name
            self.gaps.setdefault(f"`{what}` could not be followed in {self.target}", site(now))
        elif now.question == "name" and all(one.alias != "." for one in now.source.imports):
            self.gaps.setdefault(f"`{name}` was found in neither version", site(now))
        elif name in self.changed_names and now.values and self._could_be_upgraded(now):
            doubt = f"A `{name}` changed in {self.target}, and is used on a value whose type was not found"
            self.gaps.setdefault(doubt, site(now))

    def _could_be_upgraded(self, fact: Fact) -> bool:
        return fact.holds is False or fact.values[-1].type == UNKNOWN

    def _in_doubt(self, then: Fact, now: Fact) -> bool:
        if now.question != "flow":
            return _types(then)[:1] != _types(now)[:1] or then.holds != now.holds
        (gave, wanted), (gives, wants) = _types(then), _types(now)
        if self.changes.reshaped(wants) and gives != wants and self.changes.leaves_open(gives, wants):
            return True
        if self.new.underlying(wants).kind == "unknown":
            if self.changes.reshaped(gives) and self.old.underlying(gives).kind != "interface":
                return True
            if self.changes.may_stop_fitting(gives, wants):
                return True
        # It compiled, so it still does if the new value fits the old, and the old place fits the new.
        steps = [(gives, gave)] * (gives != gave) + [(wanted, wants)] * (wanted != wants)
        return not all(relations.assignable(self.new, *step) for step in steps) if steps else bool(then.holds)

    def _report(self, effect: Effect, then: Fact, now: Fact) -> None:
        is_ours = then.symbol and self.old.is_upgraded(then.symbol.package.path)
        receivers = {fact.values[0].type.pointee.name for fact in (then, now) if fact.values}
        if then.symbol and is_ours and now.question in ("name", "member") and len(receivers) < 2:
            self.findings.append(self._removal(then.symbol, now))
            return
        if not (culprit := self._culprit(then, now)):
            self.gaps.setdefault(f"A type differs with {self.target}, and its cause was not found", site(now))
            return
        finding = self._change(effect, culprit, then, now)
        if effect == "breaks" and now.question == "flow":
            finding = self._interface(finding, then, now)
        self.findings.append(finding)

    def _culprit(self, then: Fact, now: Fact) -> Symbol | None:
        """The module's name behind the side that changed, or else a type of the module's that is involved."""
        pairs = list(zip(then.values, now.values, strict=False))
        suspects = [
            old.origin or new.origin for old, new in reversed(pairs) if old.type != new.type or then is now
        ]
        parts = [part for old, _ in reversed(pairs) for part in old.type.walk()]
        suspects += map(self.old.symbol, sorted(parts, key=lambda part: not self.changes.reshaped(part)))
        suspects += [value.origin for value in then.values] + [then.symbol]
        return next((one for one in suspects if one and self.old.is_upgraded(one.package.path)), None)

    def _removal(self, symbol: Symbol, now: Fact) -> Finding:
        finding = Finding(
            effect="breaks",
            kind="member-removed" if "." in symbol.name else "name-removed",
            subject=symbol.qualified,
            summary=f"`{symbol.qualified}` is gone in {self.target}",
            source=hints.cite(symbol),
            sites=[site(now)],
            fix=hints.deprecated(symbol) or "",
        )
        after = self.new.package(symbol.package.path)
        if now.values and self.new.member(now.values[0].type, syntax.text(now.node)).found:
            finding.summary = f"`{symbol.qualified}` is promoted from an embedded struct in {self.target}"
            finding.fix = "Set it in a literal of the embedded struct."
        elif after and (name := hints.renamed(symbol, after)):
            finding.fix, finding.edits = f"Use `{name}`.", [_rename(now, name)]
        elif folders := hints.moved(symbol, self.old.module, self.new.module):
            finding.fix = f"`{self.new.shared.new_path}{folders[0]}` now declares a `{symbol.name}`."
        return finding

    def _change(self, effect: Effect, symbol: Symbol, then: Fact, now: Fact) -> Finding:
        guessed = re.compile(rf"\b{re.escape(likely_name(symbol.package.path))}\.")
        before, after = (
            guessed.sub(f"{symbol.package.name}.", self._described(env, symbol))
            for env in (self.old, self.new)
        )
        callable_ = before.startswith("func")
        kind: FindingKind = "signature-changed" if callable_ else "type-changed"
        if now.question == "arguments" and effect == "breaks":
            fewer = len(now.values[0].type.args[0].args) < len(now.values[1].type.args)
            kind = "parameter-removed" if fewer else "parameter-required"
        summary = f"`{symbol.qualified}` changed from `{before}` to `{after}`"
        if before == after or not after:
            what = "has other type parameters" if now.question == "generic" else "changed"
            summary = f"`{symbol.qualified}` {what} in {self.target}"
        if _mixes_majors(now):
            summary = f"`{symbol.qualified}` of {self.target} does not mix with that of the old major"
        current = hints.counterpart(self.new, symbol)
        return Finding(
            effect=effect,
            kind=kind,
            subject=symbol.qualified,
            summary=summary + ("" if effect == "breaks" else ", which may no longer compile here"),
            source=hints.cite(current or symbol),
            sites=[site(now)],
            fix=_advice(now, current) if effect == "breaks" else "`depbump verify` settles it.",
        )

    def _interface(self, finding: Finding, then: Fact, now: Fact) -> Finding:
        """Where a type stopped implementing an interface, it names the methods, and cites the repo's own."""
        given, wanted = _types(now)
        if self.new.underlying(wanted).kind != "interface" or given.kind in ("basic", "untyped"):
            return finding
        failing = [
            name for name, has in relations.requirements(self.new, given, wanted) if name and has is False
        ]
        if not failing or _types(then) != _types(now) or given.pointee.package.startswith(FORMER):
            return finding
        methods = ", ".join(f"`{name}{show(self.new.member(wanted, name).type)[4:]}`" for name in failing[:5])
        finding.summary = f"`{show(given)}` no longer implements `{show(wanted)}`, which asks for {methods}"
        finding.fix = ""
        if (own := self.new.symbol(given.pointee)) and not own.package.archive:
            finding.kind, finding.fix = "override-changed", f"Give `{show(given)}` {methods}."
            places = (self.new.member(given, name).symbol or own for name in failing)
            finding.sites += [
                hints.declared_at(place if not place.package.archive else own) for place in places
            ]
        return finding

    def _described(self, env: TypeEnvironment, symbol: Symbol) -> str:
        holder, _, member = symbol.name.partition(".")
        type = Type("named", f"{symbol.package.path}.{holder}")
        if member:
            found = env.member(type, member)
            return show(found.type) if found.found else ""
        value = env.values.get((symbol.package.path, symbol.name), Value(type, mode="type"))
        shape = env.underlying(value.type) if value.mode == "type" else concrete(value.type)
        return "const " * (value.mode == "constant") + show(shape) if shape.kind != "unknown" else ""

    def _deprecation(self, then: Fact, now: Fact) -> None:
        symbol = now.symbol
        if not symbol or not then.symbol or not self.new.is_upgraded(symbol.package.path):
            return
        if (advice := hints.deprecated(symbol)) is not None and hints.deprecated(then.symbol) is None:
            self.findings.append(
                Finding(
                    effect="info",
                    kind="deprecated",
                    subject=then.symbol.qualified,
                    summary=f"`{then.symbol.qualified}` is deprecated in {self.target}",
                    source=hints.cite(symbol),
                    sites=[site(now)],
                    fix=advice,
                )
            )

    def listed_gaps(self) -> Iterator[str]:
        return (f"{gap} ({at.path}:{at.line})." for gap, at in self.gaps.items())


def _types(fact: Fact) -> list[Type]:
    return [value.type for value in fact.values]


def _mixes_majors(fact: Fact) -> bool:
    return any(part.package.startswith(FORMER) for one in _types(fact) for part in one.walk())


def _headline(symbol: Symbol) -> str:
    """The line that declares it, which has the names of its parameters."""
    return symbol.declaration.source.lines[hints.line_of(symbol) - 1].strip(" \t{")[:300]


def _rename(fact: Fact, name: str) -> Edit:
    line = syntax.line(fact.node)
    column = syntax.column(fact.node, fact.source.lines[line - 1])
    return Edit(fact.source.path, line, column, syntax.text(fact.node), name)


def _advice(now: Fact, current: Symbol | None) -> str:
    first = now.values[0].type if now.values else UNKNOWN
    match now.question:
        case "arguments" | "generic" if current:
            return f"Follow its new declaration: `{_headline(current)}`."
        case "flow" if _mixes_majors(now):
            return "Another dependency takes or gives this type from the old major. Upgrade that one first."
        case "flow" if current and now.values[1].origin and current.declaration.kind in ("func", "method"):
            return f"Follow its new declaration: `{_headline(current)}`."
        case "flow":
            return f"`{show(now.values[1].type)}` is wanted here, and `{show(concrete(first))}` is given."
        case "count":
            return (
                "Name the fields." if now.node.type == "literal_value" else f"It now gives `{show(first)}`."
            )
        case "member":
            return f"`{show(first)}` has no `{syntax.text(now.node)}`."
        case "address":
            return "It now needs a variable: store the value first, or stop assigning to it."
    return ""
