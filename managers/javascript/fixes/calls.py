"""Fixes for a call that needs `new`, `await`, another argument, or its arguments in another order."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from depbump.records.analysis import Observation
from depbump.records.findings import Edit

from ...analysis.replacements import Ground, Replacement, Trial, is_unsafe
from ...common.syntax import text
from ..code.model.package import Outcome
from ..code.rules import behaviour
from ..code.rules.visit import Visit, parameter_names
from ..code.source import child, field, parameters, parts
from .source_file import SourceFile
from .trials import Proposal, steps_hold

_LITERALS = "string", "number", "true", "false", "null"


def for_call(file: SourceFile, visit: Visit, observed: Observation) -> Iterator[Proposal]:
    call, mend = file.call_at(visit.reference), _BY_RULE.get(observed.rule.partition(".")[2])
    listed = field(call, "arguments")
    if call and mend and listed and listed.type == "arguments" and not child(listed, "spread_element"):
        name = observed.subject.rpartition("(")[2].rstrip(")")
        yield from mend(_Call(file, visit, call, listed, name, observed.fix))


class _Call:
    """A call of the repo. `name` is the parameter or option that the change is about."""

    def __init__(
        self, file: SourceFile, visit: Visit, node: Node, listed: Node, name: str, sentence: str
    ) -> None:
        self.file, self.visit, self.node, self.name, self.sentence = file, visit, node, name, sentence
        self.listed, self.given = listed, parts(listed)

    def _proposal(
        self, ground: Ground, edits: list[Edit], holds: bool | None, sentence: str = ""
    ) -> Proposal:
        return Replacement("call", "", "changed", ground), Trial(sentence or self.sentence, edits, holds)

    def _holds_as(self, step: str) -> bool | None:
        assert self.visit.parent
        outcome = self.visit.pair.new.call(self.visit.parent.after, step, self.visit.reference.arguments)
        return not outcome.thrown and steps_hold(self.visit, outcome)

    def add_new(self) -> Iterator[Proposal]:
        if re.fullmatch(r"[\w$.]+", text(field(self.node, "function"))) and self.visit.callees[1]:
            yield self._proposal("signature", [self.file.before(self.node, "new ")], self._holds_as("new"))

    def drop_new(self) -> Iterator[Proposal]:
        if callee := field(self.node, "constructor"):
            edit = self.file.replace(self.node.children[0], text(callee), callee)
            yield self._proposal("signature", [edit], self._holds_as("call"))

    def add_await(self) -> Iterator[Proposal]:
        if self.file.may_await(self.node):
            is_operand = self.node in (field(self.node.parent, one) for one in ("object", "function"))
            edits = [self.file.before(self.node, "(await " if is_operand else "await ")]
            edits += [self.file.after(self.node, ")")] if is_operand else []
            starts_line = is_operand and self.file.source.column(self.node) == len(
                self.file.indent_of(self.node)
            )
            value = self.visit.pair.new.machine.awaited(self.visit.after.value)
            # A line that starts with a bracket may join the one before it.
            yield self._proposal(
                "signature", [] if starts_line else edits, steps_hold(self.visit, Outcome(value))
            )

    def pass_old_default(self) -> Iterator[Proposal]:
        old = self.visit.callees[0]
        missing = parameters(old.node)[len(self.given) :] if old and old.node else []
        value = (
            field(missing[0], "right") if missing and text(field(missing[0], "left")) == self.name else None
        )
        if value and value.type in _LITERALS and not is_unsafe(self.name, text(value)):
            sentence = f"Pass `{text(value)}`, which was the default."
            yield self._proposal("old-default", [self._append(text(value))], True, sentence)

    def keep_old_option(self) -> Iterator[Proposal]:
        """The option goes into an object that the call passes already, since its place is not known."""
        objects = [one for one in self.given if one.type == "object"]
        setting = next(behaviour.old_defaults(self.visit, self.name), None)
        if setting and len(objects) == 1 and not is_unsafe(self.name, setting):
            members, pair = parts(objects[0]), f"{self.name}: {setting}"
            gap = f"\n{self.file.indent_of(members[0])}" if members and "\n" in text(objects[0])[:2] else " "
            edit = (
                self.file.before(members[0], f"{pair},{gap}")
                if members
                else self.file.replace(objects[0], f"{{ {pair} }}")
            )
            yield self._proposal("old-default", [edit], None)

    def reorder(self) -> Iterator[Proposal]:
        was, now = (parameter_names(one)[: len(self.given)] for one in self.visit.callees)
        if sorted(was) == sorted(now) and len(set(was)) == len(self.given):
            by_name = dict(zip(was, self.given, strict=True))
            edits = [
                self.file.replace(node, text(by_name[name]))
                for node, name in zip(self.given, now, strict=True)
                if node != by_name[name]
            ]
            has_effects = sum("(" in text(one) for one in self.given) > 1
            yield self._proposal(
                "signature", edits, None if has_effects else True, f"Pass ({', '.join(now)})."
            )

    def wrap_in_options(self) -> Iterator[Proposal]:
        was, new = parameter_names(self.visit.callees[0]), self.visit.callees[1]
        if (
            new
            and [self.name] == was[len(self.given) - 1 : len(self.given)]
            and re.search(rf"[.{{,]\s*{self.name}\b", text(new.node))
        ):
            node = self.given[-1]
            wrapped = f"{{ {self.name} }}" if text(node) == self.name else f"{{ {self.name}: {text(node)} }}"
            yield self._proposal(
                "likeness", [self.file.replace(node, wrapped)], None, f"Pass `{{ {self.name} }}`."
            )

    def _append(self, argument: str) -> Edit:
        if self.given:
            return self.file.after(self.given[-1], f", {argument}")
        return self.file.replace(self.listed, f"({argument})")


_BY_RULE = {
    "now-a-class": _Call.add_new,
    "not-a-constructor": _Call.drop_new,
    "now-async": _Call.add_await,
    "parameter-required": _Call.pass_old_default,
    "default-changed": _Call.keep_old_option,
    "parameters-moved": _Call.reorder,
    "now-takes-options": _Call.wrap_in_options,
}
