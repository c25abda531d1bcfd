"""Fixes for a call that needs `new`, `await`, another argument, or its arguments in another form."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from depbump.records.analysis import Observation
from depbump.records.findings import Edit
from depbump.records.wording import folded

from ...analysis.replacements import Ground, Replacement, Trial, is_unsafe
from ...common.syntax import text
from ..code.model import overloads
from ..code.model.declarations import Part
from ..code.model.package import Outcome
from ..code.rules import behaviour, type_changes
from ..code.rules.uses import is_for_options
from ..code.rules.visit import Visit, names_in, option_in, parameter_names
from ..code.source import FUNCTIONS, child, field, parameters, parts
from .source_file import SourceFile
from .trials import Attempt, Place, Proposal, declared_names, fits, steps_hold

_LITERAL = r"""(true|false|null|-?\d+|'[^'\n]*'|"[^"\n]*")"""
_OWN_BINDING = re.compile(r"\b(this|arguments)\b")
_TAKE_OPERANDS = "non_null_expression", "class_heritage", "extends_clause"
_EFFECT = re.compile(r"[(=`]|\+\+|--|\b(await|yield|new|delete)\b")
_CONSTANT = FUNCTIONS | {"string", "number", "true", "false", "null", "undefined", "regex"}
_ERROR = re.compile(r"_?(e|er|err|error)\d?")


def for_call(file: SourceFile, visit: Visit, observed: Observation) -> Iterator[Proposal]:
    rule = observed.rule.partition(".")[2]
    if (
        rule in ("callback-dropped", "call-throws")
        and visit.parent
        and visit.parent.reference.step == "promisify"
    ):
        yield from _unwrapped(file, visit.parent)
        return
    call = file.call_at(visit.reference)
    listed = field(call, "arguments")
    if call and listed and listed.type == "arguments" and not child(listed, "spread_element"):
        name = option_in(observed)
        for mend in _BY_RULE.get(rule, ()):
            yield from mend(_Call(file, visit, call, listed, name, observed.fix))


def _promises_without_callback(call: Visit) -> bool:
    """Return whether the call gives a promise once its last argument is left out."""
    assert call.parent
    outcome = call.pair.new.call(call.parent.after, "call", call.reference.arguments[:-1])
    reached = (text(one.node) for one in outcome.trace.definitions.values())
    is_chained = not outcome.kind and any(
        re.search(r"(return|=>) [^;]{0,200}\.then\(", one) for one in reached
    )
    return not outcome.thrown and (outcome.kind == "promise" or is_chained)


def _unwrapped(file: SourceFile, promisified: Visit) -> Iterator[Proposal]:
    """Yield a fix for `promisify(f)`, where `f` now gives a promise itself."""
    node = file.node_at(promisified.reference)
    while node and node.parent and node.parent.type != "arguments":
        node = node.parent
    call = node.parent.parent if node and node.parent else None
    steps = [one for one in promisified.children if one.is_call]
    if node and call and len(parts(node.parent)) == 1:
        editor = file.editor
        edits = [
            editor.between(editor.start(call), editor.start(node), ""),
            editor.between(editor.end(node), editor.end(call), ""),
        ]
        trial = Trial(
            "Call it without `promisify`.",
            edits,
            None if all(map(_promises_without_callback, steps)) else False,
        )
        yield Replacement("call", "", "unwrapped", "likeness"), trial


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
        sentence = sentence or self.sentence
        return Replacement("call", "", sentence or "changed", ground), Trial(sentence, edits, holds)

    def _as(self, step: str, edit: Edit) -> Proposal:
        """Return the proposal to make it a `new`, or a plain call."""
        assert self.visit.parent
        outcome = self.visit.pair.new.call(self.visit.parent.after, step, self.visit.reference.arguments)
        holds = False if outcome.thrown else steps_hold(self.visit, outcome) or None
        trial = Attempt(self.sentence, [edit], holds, self.visit.moved_to(outcome).children)
        return Replacement("call", "", step, "signature"), trial

    def add_new(self) -> Iterator[Proposal]:
        is_plain = re.match(r"[\w$.]+\s*[(<]", text(self.node)) and re.fullmatch(
            r"[\w$.]+", text(field(self.node, "function"))
        )
        if is_plain and self.visit.callees[1]:
            yield self._as("new", self.file.before(self.node, "new "))

    def drop_new(self) -> Iterator[Proposal]:
        if callee := field(self.node, "constructor"):
            editor = self.file.editor
            yield self._as("call", editor.between(editor.start(self.node), editor.start(callee), ""))

    def call_sync_twin(self) -> Iterator[Proposal]:
        """Call the function's `Sync` twin where the code cannot wait."""
        named = self.visit.parent
        if named and named.parent and named.reference.step == "member" and not self.file.may_await(self.node):
            for name in f"{named.reference.name}Sync", f"{named.reference.name}_sync":
                is_only_use = len(named.children) == 1 and not named.reference.is_read
                if (twin := Place.of(named.parent).at([name], named)) and is_only_use:
                    edits = self.file.rename(self.file.node_at(named.reference), name)
                    yield self._proposal("likeness", edits, fits(named, twin), f"Use `{name}`.")

    def settle_callback(self) -> Iterator[Proposal]:
        """Hand the promise's outcome to a callback that takes an error first."""
        visit, editor, callback = self.visit, self.file.editor, self.given[-1] if self.given else None
        is_ignored = visit.reference.fates <= {"dropped", "returned"} and visit.before.kind != "promise"
        if not callback or not is_ignored or visit.checked or not _promises_without_callback(visit):
            return
        start = editor.end(self.given[-2]) if self.given[1:] else editor.start(self.listed) + 1
        function = self.file.scopes.definition(callback)
        listed = parameters(function) if function and function.type in FUNCTIONS else None
        if listed is None:
            is_node_style = re.fullmatch(r"cb|callback|done|next", text(callback))
        else:
            is_node_style = _ERROR.fullmatch(text(listed[0])) if 0 < len(listed) < 3 else None
        if not is_node_style:
            return
        if callback.type == "identifier":
            settled = f").then((result) => {text(callback)}(null, result), {text(callback)}"
            edits = [editor.between(start, editor.end(callback), settled)]
        elif listed and (callback.type == "arrow_function" or not _OWN_BINDING.search(text(callback))):
            heading = field(callback, "parameters") or listed[0]
            edits = [
                editor.between(
                    start,
                    editor.start(callback),
                    ").then((result) => [null, result], (error) => [error]).then(",
                ),
                editor.replace(heading, f"([{', '.join(map(text, listed))}])"),
            ]
        else:
            return
        yield self._proposal("likeness", edits, None, "Take its result from the promise.")

    def add_await(self) -> Iterator[Proposal]:
        if self.file.may_await(self.node):
            holder = self.node.parent
            is_operand = self.node in (field(holder, one) for one in ("object", "function"))
            is_operand |= bool(child(holder, "**")) or bool(holder and holder.type in _TAKE_OPERANDS)
            edits = [self.file.before(self.node, "(await " if is_operand else "await ")]
            edits += [self.file.after(self.node, ")")] if is_operand else []
            is_misread = self.file.may_join_line_before(self.node) or "?." in text(
                field(self.node, "function")
            )
            value = self.visit.pair.new.machine.awaited(self.visit.after.value)
            holds = steps_hold(self.visit, Outcome(value)) or None
            then = self.visit.moved_to(Outcome(value), [None]).children
            trial = Attempt(self.sentence, [] if is_operand and is_misread else edits, holds, then)
            yield Replacement("call", "", "await", "signature"), trial

    def pass_old_default(self) -> Iterator[Proposal]:
        old, name = self.visit.callees[0], re.escape(self.name)
        if not old or parameter_names(old)[len(self.given) :][:1] != [self.name]:
            return
        # Only its own parameter and its opening statements count, as an inner function may reuse the name.
        own = text(parameters(old.node)[len(self.given)]) if old.node else ""
        opening = re.split(r"=>|\bfunction\b", text(field(old.node, "body")))[0]
        forms = (
            rf"\A{name} ?= ?",
            rf"\b{name} ?(?:= ?{name} ?(?:\|\||\?\?)|\|\|=|\?\?=) ?",
            rf"if ?\((?:!{name}|{name} ===? (?:undefined|void 0|null))\)[\s{{]*{name} = ",
        )
        fallback = re.search(rf"(?:{'|'.join(forms)}){_LITERAL} *[;\n}}]", f"{own};{opening}")
        if fallback and not is_unsafe(self.name, value := fallback[1]):
            sentence = f"Pass `{value}`, which was the default."
            is_always = not re.search(r"\b(if|switch|try|for|while)\b", fallback.string[: fallback.start()])
            yield self._proposal("old-default", [self._append(value)], is_always or None, sentence)

    def keep_old_option(self) -> Iterator[Proposal]:
        """Pass an option's old default among the call's options, or in the one object that it is given."""
        setting = next(behaviour.old_defaults(self.visit, self.name), None)
        if not setting or is_unsafe(self.name, setting):
            return
        places = [
            at for at, name in enumerate(parameter_names(self.visit.callees[1])) if is_for_options(name)
        ]
        objects = [
            one for at, one in enumerate(self.given) if one.type == "object" and at in (places or [at])
        ]
        pair = f"{self.name}: {setting}"
        if len(objects) == 1:
            members = parts(objects[0])
            gap = f"\n{self.file.indent_of(members[0])}" if members and "\n" in text(objects[0])[:2] else " "
            opening = self.file.before(members[0], f"{pair},{gap}") if members else None
            yield self._proposal(
                "old-default", [opening or self.file.replace(objects[0], f"{{ {pair} }}")], None
            )
        elif places == [len(self.given)] and self.name in self._keys_at(places[0]):
            yield self._proposal("old-default", [self._append(f"{{ {pair} }}")], None)

    def reorder(self) -> Iterator[Proposal]:
        old, new = map(parameter_names, self.visit.callees)
        declared = self.visit.declared_parameters
        was, now = (one[: len(self.given)] for one in (declared if declared and old == new else (old, new)))
        is_telling = any(len(one) > 2 for one in was)  # a minifier hands out its letters in any order
        if sorted(was) == sorted(now) and len(set(was)) == len(self.given) and was != now and is_telling:
            by_name = dict(zip(was, self.given, strict=True))
            edits = [
                self.file.replace(node, text(by_name[name]))
                for node, name in zip(self.given, now, strict=True)
                if node != by_name[name]
            ]
            varying = [text(one) for one in self.given if one.type not in _CONSTANT]
            has_effects = len(varying) > 1 and any(map(_EFFECT.search, varying))
            yield self._proposal(
                "signature", edits, None if has_effects else True, f"Pass ({', '.join(now)})."
            )

    def gather_in_object(self) -> Iterator[Proposal]:
        """Pass the last arguments as one object, whose keys are the names of their old parameters."""
        for names in self._old_parameters():
            for start in range(len(self.given)) if len(names) >= len(self.given) else ():
                keys = {folded(one): one for one in self._keys_at(start)}
                moved = list(zip(names[start:], self.given[start:], strict=False))
                rest = moved.pop()[1] if len(moved) > 1 and is_for_options(moved[-1][0]) else None
                if all(folded(name) in keys for name, _ in moved) and not is_for_options(moved[0][0]):
                    pairs = [(keys[folded(name)], node) for name, node in moved]
                    sentence = f"Pass `{{ {', '.join(key for key, _ in pairs)} }}`."
                    yield self._proposal("likeness", self._gathered(pairs, rest), None, sentence)
                    return

    def _old_parameters(self) -> list[list[str]]:
        """Return the old names of the arguments: in each declaration that the call fits, and in the code."""
        old = self.visit.pair.old
        declared = type_changes.fitting(self.visit, old) if old.typings else []
        listed = map(names_in, declared)
        kinds = [one.kind for one in self.visit.reference.arguments]
        return [
            names
            for names in (*listed, parameter_names(self.visit.callees[0]))
            if not any(
                is_for_options(name) and kind not in ("", "object")
                for name, kind in zip(names, kinds, strict=False)
            )
        ]

    def _keys_at(self, position: int) -> list[str]:
        """Return the keys that the new function declares or reads in the object at this position."""
        new, function = self.visit.pair.new, self.visit.callees[1]
        declared = type_changes.signatures(self.visit, new) if new.typings else []
        taken_type = overloads.parameter(declared, position)
        found = list(declared_names(taken_type))
        if new.typings and declared and None in taken_type and _takes_options(declared, position):
            # A mapped type hides its keys, so an old name counts if the new types still have it.
            found += [
                name for names in self._old_parameters() for name in names if new.typings.declares(name)
            ]
        for node in parameters(function.node)[position : position + 1] if function and function.node else ():
            taken, code = field(node, "left") or node, text(function.node if function else None)
            name = re.escape(text(taken))
            patterns = (
                [text(taken)]
                if taken.type == "object_pattern"
                else re.findall(rf"(\{{[^{{}}]*\}}) ?= ?{name}\b", code)
            )
            found += [key for one in patterns for key in re.findall(r"[{,]\s*([\w$]+)", one)]
            found += re.findall(rf"(?<![\w$.]){name}\??\.(?!length)([\w$]+)\b(?!\()", code)
        return found

    def _gathered(self, pairs: list[tuple[str, Node]], rest: Node | None) -> list[Edit]:
        """Return the edits that put keys before these arguments, and braces around them."""
        file, edits = self.file, []
        for at, (key, node) in enumerate(pairs):
            if opening := ("" if at else "{ ") + ("" if text(node) == key else f"{key}: "):
                edits.append((node, opening))
        last = rest or pairs[-1][1]
        if rest and rest.type == "object" and parts(rest):  # its own closing brace closes the whole
            members = parts(rest)
            gap = "\n" + file.indent_of(members[0]) if "\n" in text(rest)[:2] else ""
            start = file.editor.end(pairs[-1][1])
            joining = file.editor.between(start, file.editor.start(members[0]), f",{gap or ' '}")
            return [*(file.before(*one) for one in edits), joining]
        edits += [(rest, "...")] if rest else []
        opened = {node: file.before(node, opening) for node, opening in edits}
        closing = file.after(last, " }")
        if last in opened and opened[last].column == closing.column and opened[last].line == closing.line:
            closing = file.replace(last, f"{opened.pop(last).new} }}")
        return [*opened.values(), closing]

    def _append(self, argument: str) -> Edit:
        if self.given:
            return self.file.after(self.given[-1], f", {argument}")
        return self.file.replace(self.listed, f"({argument})")


def _takes_options(signatures: list[Part], position: int) -> bool:
    taken = (parts(field(one.node, "parameters"))[position : position + 1] for one in signatures)
    return all(one and is_for_options(text(field(one[0], "pattern"))) for one in taken)


_BY_RULE = {
    "now-a-class": [_Call.add_new],
    "not-a-constructor": [_Call.drop_new],
    "now-async": [_Call.add_await, _Call.call_sync_twin],
    "callback-dropped": [_Call.settle_callback],
    "call-throws": [_Call.reorder, _Call.gather_in_object, _Call.settle_callback],
    "parameter-required": [_Call.pass_old_default],
    "default-changed": [_Call.keep_old_option],
    "parameters-moved": [_Call.reorder, _Call.gather_in_object],
    "parameter-removed": [_Call.gather_in_object],
    "now-takes-options": [_Call.gather_in_object],
    "type-arity": [_Call.gather_in_object, _Call.pass_old_default],
}
