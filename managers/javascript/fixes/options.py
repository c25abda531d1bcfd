"""Fixes for an option key that a call no longer takes."""

import re
from collections.abc import Iterator
from itertools import chain

from tree_sitter import Node

from depbump.records.analysis import Observation
from depbump.records.findings import Edit
from depbump.records.wording import folded

from ...analysis.replacements import Replacement, Trial, is_opposite, is_unsafe
from ...common.syntax import line, text
from ..code.model.declarations import Shape, expand, member
from ..code.model.package import PackageModel
from ..code.rules import type_changes
from ..code.rules.visit import Visit, option_in
from ..code.source import field, first, key_of, parts
from ..code.usage.references import Argument
from . import successors
from .source_file import SourceFile
from .successors import History
from .trials import Proposal, declared_names

_HOLDERS = "pair", "object", "jsx_attribute", "method_definition"


class Option:
    def __init__(self, file: SourceFile, call: Visit, observed: Observation, history: History) -> None:
        self.file, self.call, self.history, self.said = file, call, history, observed.fix
        self.key = option_in(observed)
        self.labels = [
            one.parent if one.type == "string_fragment" and one.parent else one
            for one in file.source.words(self.key)
            if line(one) == observed.sites[0].line and one.type != "identifier"
        ]
        self.labels = [one for one in self.labels if one.parent and one.parent.type in _HOLDERS]
        self.before, self.after = (self._declared(one) for one in (call.pair.old, call.pair.new))

    def _declared(self, model: PackageModel) -> Shape:
        """Return the type of the object that has the key."""

        def within(given: Argument, shape: Shape) -> Iterator[Shape]:
            for key, value in given.keys:
                yield from [shape] if key == self.key else within(value, member(shape, key))

        given = enumerate(self.call.reference.arguments if model.typings else ())
        shapes = (
            one for at, each in given for one in within(each, type_changes.parameter(self.call, model, at))
        )
        return next(shapes, [None])

    def proposals(self) -> Iterator[Proposal]:
        key, history = self.key, self.history
        fresh = [one for one in declared_names(self.after) if not any(member(self.before, one))]
        alike = [one for one in fresh if folded(one) == folded(key)] or [_camel(key)]
        said = chain([(self.said, True)], history.said_of(key))
        guesses = chain(alike, successors.in_its_place(key, self.before, self.after))
        return self._tried(
            chain(
                successors.advised((one for one in said if not successors.is_choice(one[0])), key),
                history.noted(f"{self.call.name}.{key}"),
                (Replacement("keyword", key, one, "likeness") for one in guesses),
                # No call checks what an option means, so its documentation alone is too little.
                (
                    one
                    for one in history.described_alike(key)
                    if successors.words(one.new) & successors.words(key)
                ),
            )
        )

    def from_versions_between(self) -> Iterator[Proposal]:
        return self._tried(successors.advised(self.history.said_of(self.key, is_between=True), self.key))

    def _tried(self, replacements: Iterator[Replacement]) -> Iterator[Proposal]:
        new = self.call.pair.new
        for replacement in replacements:
            way = re.sub(r"^(?:opt(?:ion)?s|props|config)\.", "", replacement.new).split(".")
            shape = self.after
            for name in way:
                shape = member(shape, name)
            is_read = all(one.isidentifier() and new.mentions(one) for one in way)
            if way != [self.key] and (any(shape) or (shape and is_read)):
                edits = self._edits(way) if self._means_the_same(way[-1], shape) else []
                yield replacement, Trial(f"Pass `{'.'.join(way)}`.", edits, None)

    def _means_the_same(self, name: str, shape: Shape) -> bool:
        """Return False if the value would have to change with the key."""
        was, now = type_changes.plain_types(member(self.before, self.key)), type_changes.plain_types(shape)
        is_turned = is_opposite(self.key, name)
        value = self._value()
        is_switch = not value or value.type in ("true", "false")
        is_other_type = (
            bool(was) and any(shape) and (not was <= now if now else is_switch and not _may_be_boolean(shape))
        )
        return (
            not is_turned
            and not is_other_type
            and not (is_unsafe(name, text(value)) > is_unsafe(self.key, text(value)))
        )

    def _value(self) -> Node | None:
        holder = self.labels[0].parent if self.labels else None
        if holder and holder.type == "jsx_attribute":
            value = parts(holder)[-1] if len(parts(holder)) > 1 else None
            return first(value) if value and value.type == "jsx_expression" else value
        return field(holder, "value") or holder

    def _edits(self, way: list[str]) -> list[Edit]:
        label = self.labels[0] if len(self.labels) == 1 else None
        holder = label.parent if label else None
        if not label or not holder:
            return []
        beside = parts(holder if holder.type == "object" else holder.parent)
        if way[0] in (key_of(field(one, "key") or field(one, "name") or first(one) or one) for one in beside):
            return []
        if len(way) == 1:
            return self.file.rename(label, way[0])
        value = field(holder, "value") if holder.type == "pair" and len(way) == 2 else None
        if not value or not self.file.claim(
            f"{way[0]} of {holder.parent and holder.parent.start_byte}", label
        ):
            return []  # a second key that moves into the same object would overwrite the first
        return [self.file.replace(label, f"{way[0]}: {{ {way[1]}"), self.file.after(value, " }")]


def _may_be_boolean(shape: Shape) -> bool:
    return any(
        atom is None or "boolean" in text(getattr(atom, "node", None)) for atom in expand(shape, "value")
    )


def _camel(name: str) -> str:
    return re.sub(r"(?<=[a-z])[_-]([a-z])", lambda found: found[1].upper(), name)
