"""Turns the facts that held with the old version, and fail or are in doubt with the new, into findings."""

import re

from depbump.records.analysis import Certainty, Observation
from depbump.records.findings import FindingKind, Site

from ....analysis.observations import Change
from ....common import syntax
from ...fixes.mender import Mender
from ..model import relations
from ..model.build import FORMER, Value
from ..model.environment import TypeEnvironment
from ..model.packages import Symbol
from ..model.scopes import Fact, Facts
from ..model.types import UNKNOWN, Type, concrete, likely_name, show
from .type_changes import TypeChanges


def counterpart(env: TypeEnvironment, symbol: Symbol) -> Symbol | None:
    """Return the same name in the other version."""
    holder, _, member = symbol.name.partition(".")
    type = Type("named", f"{symbol.package.path}.{holder}")
    return env.member(type, member).symbol if member else env.symbol(type)


class CompileErrors:
    """Compares the two runs. Only a difference counts, so what the checker misreads is no alarm."""

    def __init__(self, changes: TypeChanges, mender: Mender, target: str, changed_names: set[str]) -> None:
        self.changes, self.old, self.new, self.target = (
            changes,
            changes.old,
            changes.new,
            target,
        )
        self.mender, self.changed_names = mender, changed_names
        self.observations: list[Observation] = []
        self.doubts: list[tuple[str, Site]] = []

    def compare(self, before: Facts, after: Facts) -> None:
        for key, now in after.items():
            then = before.get(key)
            operands = _types(now)[: 2 if now.question == "flow" else 1]
            if now.holds or any(type.is_invalid for type in operands):
                if then and now.holds and now.question in ("name", "member"):
                    self._deprecation(then, now)
            elif now.holds is False and (not then or then.holds is not False):
                self._report("proven", then or now, now)
            elif (
                then
                and now.holds is None
                and (then.holds is False or any(one.is_invalid for one in _types(then)))
            ):
                continue  # written for the new version, as on a branch under review
            elif then and now.question in ("name", "member"):
                self._undecided_name(then, now)
            elif then and self._in_doubt(then, now):
                self._report("likely", then, now)

    def _undecided_name(self, then: Fact, now: Fact) -> None:
        name = syntax.text(now.node)
        if then.holds or _types(then)[:1] != _types(now)[:1]:
            what = then.symbol.qualified if then.symbol else name
            self.doubts.append((f"`{what}` could not be followed in {self.target}.", now.site))
        elif now.question == "name" and all(one.alias != "." for one in now.source.imports):
            self.doubts.append((f"`{name}` was found in neither version.", now.site))
        elif name in self.changed_names and now.values and self._could_be_upgraded(now):
            doubt = f"A `{name}` changed in {self.target}, and is used on a value whose type was not found."
            self.doubts.append((doubt, now.site))

    def _could_be_upgraded(self, fact: Fact) -> bool:
        return fact.holds is False or fact.values[-1].type == UNKNOWN

    def _in_doubt(self, then: Fact, now: Fact) -> bool:
        if now.question != "flow":
            return _types(then)[:1] != _types(now)[:1] or then.holds != now.holds
        (gave, wanted), (gives, wants) = _types(then), _types(now)
        if gives.kind == "untyped" and now.values[0].origin and then.values[0].number != now.values[0].number:
            return self.new.underlying(wants).kind == "basic"  # its new value could not be worked out
        if self.changes.reshaped(wants) and gives != wants and self.changes.leaves_open(gives, wants):
            return True
        if self.new.underlying(wants).kind == "unknown":
            if self.changes.reshaped(gives) and self.old.underlying(gives).kind != "interface":
                return True
            if self.changes.may_stop_fitting(gives, wants):
                return True
        # It compiled, so it still does if the new value fits the old, and the old place fits the new.
        steps = [(source, to) for source, to in ((gives, gave), (wanted, wants)) if source != to]
        return not all(relations.assignable(self.new, *step) for step in steps) if steps else bool(then.holds)

    def _report(self, certainty: Certainty, then: Fact, now: Fact) -> None:
        is_ours = then.symbol and self.old.is_upgraded(then.symbol.package.path)
        receivers = {fact.values[0].type.pointee.name for fact in (then, now) if fact.values}
        if then.symbol and is_ours and now.question in ("name", "member") and len(receivers) < 2:
            self.observations.append(self._removal(then.symbol, now))
            return
        if not (culprit := self._culprit(then, now)):
            self.doubts.append(
                (f"With {self.target} a type no longer matches, for an unknown reason.", now.site)
            )
            return
        self.observations.append(found := self._mismatch(certainty, culprit, now))
        if certainty == "proven" and now.question == "flow":
            self._name_missing_methods(found, then, now)

    def _culprit(self, then: Fact, now: Fact) -> Symbol | None:
        """Return the module's name behind the side that changed, or else one of its types there."""
        pairs = list(zip(then.values, now.values, strict=False))
        suspects = [
            old.origin or new.origin for old, new in reversed(pairs) if old.type != new.type or then is now
        ]
        parts = [part for old, _ in reversed(pairs) for part in old.type.walk()]
        suspects += map(self.old.symbol, sorted(parts, key=lambda part: not self.changes.reshaped(part)))
        suspects += [value.origin for value in then.values] + [then.symbol]
        return next((one for one in suspects if one and self.old.is_upgraded(one.package.path)), None)

    def _removal(self, symbol: Symbol, now: Fact) -> Observation:
        kind: FindingKind = "member-removed" if "." in symbol.name else "name-removed"
        change = Change(kind, kind, "proven", f"is gone in {self.target}", fix=symbol.deprecation or "")
        if now.values and self.new.member(now.values[0].type, syntax.text(now.node)).found:
            change.predicate = f"is promoted from an embedded struct in {self.target}"
            change.fix = "Set it in a literal of the embedded struct."
        else:
            change = self.mender.mend_name(change, now, symbol)
        return change.observed("go", symbol.qualified, symbol.citation, [now.site])

    def _mismatch(self, certainty: Certainty, symbol: Symbol, now: Fact) -> Observation:
        guessed = re.compile(rf"\b{re.escape(likely_name(symbol.package.path))}\.")
        before, after = (
            guessed.sub(f"{symbol.package.name}.", self._described(env, symbol))
            for env in (self.old, self.new)
        )
        kind: FindingKind = "signature-changed" if before.startswith("func") else "type-changed"
        if now.question == "arguments" and certainty == "proven":
            fewer = len(now.values[0].type.args[0].args) < len(now.values[1].type.args)
            kind = "parameter-removed" if fewer else "parameter-required"
        predicate = f"changed from `{before}` to `{after}`"
        if _mixes_majors(now):
            predicate = f"of {self.target} does not mix with that of the old major"
        elif before == after or not after:
            what = "has different type parameters" if now.question == "generic" else "changed"
            predicate = f"{what} in {self.target}"
        current = counterpart(self.new, symbol)
        change = Change(f"{now.question}-mismatch", kind, certainty, predicate, fix=_advice(now, current))
        if certainty != "proven":
            change.predicate += ", which may no longer compile here"
            change.fix = "`depbump verify` settles it."
        elif current and (former := counterpart(self.old, symbol)):
            change = self.mender.mend_call(change, now, former, current)
        return change.observed("go", symbol.qualified, (current or symbol).citation, [now.site])

    def _name_missing_methods(self, found: Observation, then: Fact, now: Fact) -> None:
        """Reword a mismatch in which a type stopped implementing an interface."""
        given, wanted = _types(now)
        if self.new.underlying(wanted).kind != "interface" or given.kind in ("basic", "untyped"):
            return
        asked = relations.requirements(self.new, given, wanted)
        failing = [name for name, has in asked if name and has is False]
        if not failing or _types(then) != _types(now) or given.pointee.package.startswith(FORMER):
            return
        methods = ", ".join(f"`{name}{show(self.new.member(wanted, name).type)[4:]}`" for name in failing[:5])
        found.summary = f"`{show(given)}` no longer implements `{show(wanted)}`, which asks for {methods}"
        found.rule, found.fix = "go.interface-unmet", ""
        if (own := self.new.symbol(given.pointee)) and not own.package.archive:
            found.kind, found.fix = "override-changed", f"Give `{show(given)}` {methods}."
            places = (self.new.member(given, name).symbol or own for name in failing)
            found.sites += [own.site if place.package.archive else place.site for place in places]

    def _described(self, env: TypeEnvironment, symbol: Symbol) -> str:
        holder, _, member = symbol.name.partition(".")
        type = Type("named", f"{symbol.package.path}.{holder}")
        if member:
            found = env.member(type, member)
            return show(found.type) if found.found else ""
        value = env.values.get((symbol.package.path, symbol.name), Value(type, mode="type"))
        shape = env.underlying(value.type) if value.mode == "type" else concrete(value.type)
        if shape.kind == "unknown":
            return ""
        return f"const {show(shape)}" if value.mode == "constant" else show(shape)

    def _deprecation(self, then: Fact, now: Fact) -> None:
        symbol = now.symbol
        if not symbol or not then.symbol or not self.new.is_upgraded(symbol.package.path):
            return
        if (advice := symbol.deprecation) is not None and then.symbol.deprecation is None:
            change = Change("deprecated", "deprecated", "hint", f"is deprecated in {self.target}", fix=advice)
            change = self.mender.mend_name(change, now, symbol)
            self.observations.append(
                change.observed("go", then.symbol.qualified, symbol.citation, [now.site])
            )


def _types(fact: Fact) -> list[Type]:
    return [value.type for value in fact.values]


def _mixes_majors(fact: Fact) -> bool:
    return any(part.package.startswith(FORMER) for one in _types(fact) for part in one.walk())


def _headline(symbol: Symbol) -> str:
    """Return the line that declares a symbol, which has the names of its parameters."""
    return symbol.declaration.source.lines[symbol.site.line - 1].strip(" \t{")[:300]


def _advice(now: Fact, current: Symbol | None) -> str:
    first = now.values[0].type if now.values else UNKNOWN
    match now.question:
        case "arguments" | "generic" if current:
            return f"Follow its new declaration: `{_headline(current)}`."
        case "flow" if _mixes_majors(now):
            return "Another dependency takes or gives this type from the old major. Upgrade that one first."
        case "flow" if first.kind == "untyped" and now.values[0].number is not None:
            return f"The constant {now.values[0].number} does not fit `{show(now.values[1].type)}`."
        case "flow" if current and now.values[1].origin and current.declaration.kind in ("func", "method"):
            return f"Follow its new declaration: `{_headline(current)}`."
        case "flow":
            return (
                f"This line passes `{show(concrete(first))}` where `{show(now.values[1].type)}` is expected."
            )
        case "count":
            return (
                "Name the fields." if now.node.type == "literal_value" else f"It now gives `{show(first)}`."
            )
        case "member":
            return f"`{show(first)}` has no `{syntax.text(now.node)}`."
        case "address":
            return "It now needs a variable: store the value first, or stop assigning to it."
    return ""
