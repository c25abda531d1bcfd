"""Mends a call whose arguments no longer fit."""

import ast
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from msgspec.structs import replace
from tree_sitter import Node

from depbump.records.findings import Edit
from depbump.records.wording import join_names

from ...analysis.replacements import Fix, Replacement, Trial, advice, advice_in_notes, best_fix, is_unsafe
from ...common import syntax
from ..code.model.call_trace import MOST_FUNCTIONS, follow
from ..code.model.calls import by_keyword, by_position, keyword_handling, targets
from ..code.model.definitions import Class, Function
from ..code.model.evaluator import Evaluator
from ..code.model.fingerprints import of_function
from ..code.model.parsing import parse_function
from ..code.model.terms import NONE, UNKNOWN, literal
from ..code.model.values import Instance, is_published
from ..code.rules.change import Change
from ..code.rules.signatures import Call
from .names import warnings_of
from .source_file import SourceFile, arguments
from .versions import Versions

Speller = Callable[[str], tuple[str, list[Edit]] | None]
"""Returns how the file can spell a dotted name, and the imports that this takes."""


class CallMender:
    def __init__(self, call: Call, file: SourceFile | None, listed: Node | None, spell: Speller) -> None:
        """`listed` is the call's argument list, if the file can be edited."""
        self.call, self.file, self.listed, self.spell = call, file, listed, spell
        self.positional, self.keywords = arguments(listed) if listed else ([], {})

    def fix(self, change: Change, versions: Versions, notes: Mapping[str, str]) -> Fix | None:
        name = change.parameter
        if change.rule in ("too-many-arguments", "parameters-reordered", "positional-only"):
            attempt = self._by_position if change.rule == "positional-only" else self._by_keyword
            return best_fix([Replacement("call", name, "arguments", "signature")], attempt)
        if change.rule in ("parameter-required", "default-changed"):
            return best_fix(self._old_defaults(name), self._add)
        if change.kind in ("parameter-removed", "deprecated", "feature-removed") and name:
            return best_fix(self._keywords(change, versions, notes), self._rename)
        return None

    def _keywords(
        self, change: Change, versions: Versions, notes: Mapping[str, str]
    ) -> Iterator[Replacement]:
        """Yield the keywords that may take the place of one. An empty one says that it can go."""
        call, name = self.call, change.parameter
        before, after = ([each.name for each in listed] for listed in (call.before, call.after))
        gained = [each for each in by_keyword(call.after) if each not in before]
        yield from (
            Replacement("keyword", name, each, "same-body") for each in gained if self._is_renamed(name, each)
        )
        default = next((each.default for each in call.before if each.name == name), None)
        is_default = default is call.gave.keywords.get(name) and literal(default or UNKNOWN) is not ...
        if (
            is_default
            or keyword_handling(call.pair.old, call.old, name) == "ignored"
            or self._is_unused(name)
        ):
            yield Replacement("keyword", name, "", "old-default")
        yield from advice(change.quote, name, "keyword")
        yield from self._deprecations(call.pair.old, name)
        yield from self._deprecations(call.pair.new, name)
        if later := versions.last_with(lambda version: self._takes(version, name)):
            yield from self._deprecations(later, name)
        yield from advice_in_notes(notes, name, "keyword")
        if len(gained) == 1 and set(before) - set(after) == {name}:  # its values may mean something else
            yield Replacement("keyword", name, gained[0], "likeness", exact=False)

    def _takes(self, version: Evaluator, keyword: str) -> bool:
        found = targets(version, self.call.event.target)
        return bool(found) and keyword_handling(version, found[0], keyword) in ("named", "handled")

    def _deprecations(self, version: Evaluator, name: str) -> Iterator[Replacement]:
        """Yield what a version that still takes the keyword makes of it, or says about it."""
        for target in targets(version, self.call.event.target)[:1]:
            classes = version.classes(target.receiver.of) if isinstance(target.receiver, Instance) else []
            overridden = (
                one for each in classes for one in each.methods if one.name == target.definition.name
            )
            for function in filter(is_published, dict.fromkeys([target.definition, *overridden])):
                for mark, words in function.decorators.items():
                    strings = [
                        word for word in words.split() if not re.search(r"arg|name|^\d|since|version", word)
                    ]
                    if re.search("deprecat|renam", mark) and len(strings) == 2 and strings[0] == name:
                        yield Replacement("keyword", name, strings[1], "forwarder")
                for other in re.findall(
                    rf"""\n +(\w+) = (?:{name}|\w+\.pop\(["']{name}["'][^()]*\))\n""", function.text
                ):
                    yield Replacement("keyword", name, other, "forwarder")
                for text in warnings_of(version.package, function):
                    if re.search(rf"\b{name}\b", text):
                        yield from advice(text, name, "keyword")

    def _is_renamed(self, was: str, now: str) -> bool:
        """Return whether the function differs in nothing but this name."""
        old, new = self.call.old.definition, self.call.new.definition
        with suppress(SyntaxError, RecursionError):
            if isinstance(old, Function) and isinstance(new, Function) and old.text and new.text:
                renamed = re.sub(rf"\b{was}\b", now, old.text)
                return of_function(renamed).tokens == of_function(new.text).tokens
        return False

    def _is_unused(self, name: str) -> bool:
        old = self.call.old.definition
        is_plain = isinstance(old, Function) and not old.decorators and "locals(" not in old.text
        is_read = len(re.findall(rf"\b{name}\b", old.text)) != 1 or old.module.is_stub
        return is_plain and not is_read and name in by_keyword(self.call.before)

    def _rename(self, replacement: Replacement) -> Trial | None:
        old, new, node = replacement.old, replacement.new, self.keywords.get(replacement.old)
        if not new:
            has_effect = node and any(each.type == "call" for each in syntax.walk(node))
            edits = [self._drop(node)] if node and self.file and not has_effect else []
            return Trial(f"Drop `{old}`: it had no effect.", edits)
        if keyword_handling(self.call.pair.new, self.call.new, new) not in ("named", "handled"):
            return None
        if not replacement.exact or (replacement.ground == "message" and not self._is_like(old, new)):
            return Trial(f"`{new}` takes its place: check which value to give it.", fits=False)
        label = node and syntax.child(node, "name")
        edits = [self.file.replace(label, new)] if self.file and label else []
        return Trial(f"Rename `{old}` to `{new}`.", edits, fits=new not in self.call.gives.keywords)

    def _drop(self, node: Node) -> Edit:
        """Take an argument out with the comma before it, so that neighbours can go without overlap."""
        assert self.file
        comma = node.prev_sibling
        if comma and comma.type == "," and comma.prev_sibling:
            return self.file.between(comma.prev_sibling.end_byte, node.end_byte, "")
        return self.file.between(*self.file.without(node), "")

    def _is_like(self, old: str, new: str) -> bool:
        """Return whether the new keyword can take the value, to judge by its default."""
        before, after = (
            {each.name: each.default or UNKNOWN for each in listed}
            for listed in (self.call.before, self.call.after)
        )
        value, was, now = (
            literal(each.get(name, UNKNOWN))
            for each, name in ((self.call.gives.keywords, old), (before, old), (after, new))
        )
        return now in (..., None) or was == now or (type(value) is type(now) and type(now) is not bool)

    def _by_keyword(self, replacement: Replacement) -> Trial | None:
        """Name the arguments from the first whose position now means another parameter."""
        before, after = by_position(self.call.before), by_position(self.call.after)
        given = before[: len(self.call.gave.positional)]
        start = next(
            (
                at
                for at, name in enumerate(given)
                if after[at : at + 1] != [name] and (name in by_keyword(self.call.after) or at >= len(after))
            ),
            len(given),
        )
        moved = given[start:]
        if (
            not moved
            or len(given) < len(self.call.gave.positional)
            or not set(moved) <= set(by_keyword(self.call.after))
        ):
            return None
        nodes = self.positional[start:] if len(self.positional) == len(given) else []
        edits = [
            self.file.between(node.start_byte, node.start_byte, f"{name}=")
            for node, name in zip(nodes, moved, strict=False)
            if self.file
        ]
        return Trial(f"Pass {join_names([f'`{name}`' for name in moved])} by keyword.", edits)

    def _by_position(self, replacement: Replacement) -> Trial | None:
        node, place = self.keywords.get(replacement.old), by_position(self.call.after).index(replacement.old)
        written = [""] * len(self.positional) + list(self.keywords)
        only = [each.name for each in self.call.after if each.kind == "positional"]
        is_in_place = written[len(self.positional) : place + 1] == only[len(self.positional) : place + 1]
        value = node and syntax.child(node, "value")
        edits = (
            [self.file.between(node.start_byte, value.start_byte, "")] if self.file and node and value else []
        )
        return Trial(f"Pass `{replacement.old}` by position.", edits if is_in_place else [])

    def _old_defaults(self, name: str) -> Iterator[Replacement]:
        """Yield the value that the old version used when the argument was left out."""
        pair, old = self.call.pair, self.call.old.definition
        default = next((each.default for each in self.call.before if each.name == name), None)
        if not default or not isinstance(old, Function) or old.body.unreadable:
            return
        value = pair.old.evaluate(default)[0]
        spelled = value.qualified if isinstance(value, Class | Function) else repr(literal(default))
        match (
            [
                each
                for each in parse_function(old.text).body
                if isinstance(each, ast.If) and ast.unparse(each.test) == f"{name} is None"
            ]
            if old.text
            else []
        ):
            case [ast.If(body=[*_, ast.Assign([ast.Name(target)], ast.Name(other))], orelse=[])] if (
                target == name
            ):
                value = pair.old.member(old.module, other).values[0]
                spelled = value.qualified if isinstance(value, Class | Function) else "Ellipsis"
            case [_, *_]:
                return
        if spelled != "Ellipsis" and not is_unsafe(name, spelled) and not self._has_unsafe_twin(value):
            yield Replacement("call", name, spelled, "old-default")
        elif isinstance(value, Class):
            yield Replacement("call", name, f"{value.module.name}.Safe{value.name}", "likeness")

    def _has_unsafe_twin(self, value: object) -> bool:
        """Return whether the new version also offers this class under a name that calls it unsafe."""
        twin = self.call.pair.counterpart(value, self.call.pair.new)
        others = twin.module.body.definitions if isinstance(twin, Class) else []
        return any(
            is_unsafe("", each.name) and each.name.endswith(getattr(twin, "name", "")) for each in others
        )

    def _refuses(self, name: str) -> bool:
        """Return whether the new version raises when it is given None for this parameter."""
        given = replace(self.call.gives, keywords=self.call.gives.keywords | {name: NONE})
        return any(
            each.certain for each in follow(self.call.pair.new, self.call.new, given, MOST_FUNCTIONS).raises
        )

    def _add(self, replacement: Replacement) -> Trial | None:
        name, value, imports = replacement.old, replacement.new, list[Edit]()
        if value == "None" and self._refuses(name):
            return None
        if self.call.pair.new.owns(value):
            if not (spelled := self.spell(value)):
                return None
            value, imports = spelled
        sentence = f"Pass `{name}={value}`" + (
            " to keep today's behaviour." if replacement.ground == "old-default" else "."
        )
        given = [*self.positional, *self.keywords.values()]
        if not (self.file and self.listed) or name not in by_keyword(self.call.after):
            return Trial(sentence)
        end = max((node.end_byte for node in given), default=self.listed.start_byte + 1)
        return Trial(
            sentence, [*imports, self.file.between(end, end, f"{', ' if given else ''}{name}={value}")]
        )
