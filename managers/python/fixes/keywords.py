"""Mends a keyword argument that the target no longer takes, or that it calls deprecated."""

import ast
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from msgspec.structs import replace
from tree_sitter import Node

from ...analysis.replacements import (
    Fix,
    Replacement,
    Trial,
    advice,
    advice_in_notes,
    best_fix,
    is_opposite,
    is_unsafe,
)
from ...common import syntax
from ..code.model.calls import Target, by_keyword, by_position, keyword_handling, targets
from ..code.model.definitions import Function
from ..code.model.evaluator import Evaluator
from ..code.model.fingerprints import of_function
from ..code.model.parsing import parse_function
from ..code.model.terms import UNKNOWN, literal
from ..code.model.values import Instance, is_published
from ..code.rules.change import Change
from ..code.rules.signatures import Call
from .equivalents import GIVEN, Equivalents
from .messages import notices, warnings_of
from .residual import does_no_work
from .source_file import SourceFile, argument_list, arguments
from .versions import Versions
from .wrappers import Wrapper

MOST_HELPERS = 4
_DROP = ""
_MAY_BE_NONE = "identifier", "attribute", "call", "subscript", "conditional_expression", "none"
_ACTS = "call", "named_expression", "await", "yield"


class Substitution(Replacement, frozen=True):
    """A keyword that takes a value of its own, in place of one or more."""

    value: str = GIVEN
    replaced: tuple[str, ...] = ()


class KeywordMender:
    """Drops, renames or converts one keyword of one call."""

    def __init__(self, call: Call, file: SourceFile | None, node: Node | None, versions: Versions) -> None:
        self.call, self.pair, self.file, self.versions = call, call.pair, file, versions
        self.keywords = arguments(listed)[1] if (listed := node and argument_list(node)) else {}
        self.given = {name: literal(value) for name, value in call.gave.keywords.items()}
        self.converted: set[str] = set()
        """The keywords whose values some version works out from that of the retired one."""

    def fix(self, change: Change, notes: Mapping[str, str]) -> Fix | None:
        return best_fix(self._candidates(change, notes), self._graded)

    def _graded(self, each: Replacement) -> Trial | None:
        """Try a replacement. It is in doubt if a `**` beside it may pass the new keyword too."""
        may_clash = each.new != _DROP and self.keywords.keys() >= {each.old, "**"}
        is_in_doubt = may_clash or self._may_be_intercepted(each)
        return (trial := self._try(each)) and replace(trial, is_same=not is_in_doubt)

    def _may_be_intercepted(self, each: Replacement) -> bool:
        """Return whether only the function's body speaks for it, while a decorator may read the keyword."""
        wrapper = Wrapper.of(self.pair.old, self.call.old.definition)
        is_from_body = each.ground in ("old-default", "same-body") or isinstance(each, Substitution)
        return is_from_body and bool(wrapper and not wrapper.is_transparent)

    def _candidates(self, change: Change, notes: Mapping[str, str]) -> Iterator[Replacement]:
        call, name = self.call, change.parameter
        before, after = ([each.name for each in listed] for listed in (call.before, call.after))
        gained = [each for each in by_keyword(call.after) if each not in before]
        yield from (
            Replacement("keyword", name, each, "same-body") for each in gained if self._is_renamed(name, each)
        )
        default = next((each.default for each in call.before if each.name == name), None)
        is_default = default is call.gave.keywords.get(name) and self.given.get(name, ...) is not ...
        if is_default or keyword_handling(self.pair.old, call.old, name) == "ignored":
            yield Replacement("keyword", name, _DROP, "old-default")
        yield from self._from_version(self.pair.old, name)
        yield from self._from_version(self.pair.new, name)
        yield from advice(change.quote, name, "keyword")
        if later := self.versions.last_with(lambda version: self._takes(version, name)):
            yield from self._from_version(later, name)
        yield from advice_in_notes(notes, name, "keyword")
        for other in after[before.index(name) :][:1] if name in before else ():
            defaults = [
                literal(each.default or UNKNOWN)
                for each in (*call.before, *call.after)
                if each.name in (name, other)
            ]
            is_alike = (name in other or other in name) and len(set(map(repr, defaults))) == 1
            if other in gained and (is_alike or (len(gained) == 1 and set(before) - set(after) == {name})):
                yield Replacement("keyword", name, other, "likeness", is_alike)  # else its values may differ

    def _takes(self, version: Evaluator, keyword: str) -> bool:
        found = targets(version, self.call.event.target)
        return bool(found) and keyword_handling(version, found[0], keyword) in ("named", "handled")

    def _from_version(self, version: Evaluator, name: str) -> Iterator[Replacement]:
        """Yield what a version that still takes the keyword makes of it, or says about it."""
        for target in targets(version, self.call.event.target)[:1]:
            functions = list(_handlers(version, target, name))
            for function in functions:
                self.converted.update(_converted_from(function, name))
                yield from _renamed_by_decorator(function, name)
            if isinstance(front := target.definition, Function) and front.text:
                for function in filter(Equivalents.can_read, functions):
                    yield from self._equivalents(version, front, function, name)
            for function in functions:
                said = [
                    text for text in warnings_of(version.package, function) if re.search(rf"\b{name}\b", text)
                ]
                for text in said or notices(function.text, name):
                    yield from advice(text, name, "keyword")

    def _equivalents(
        self, version: Evaluator, front: Function, function: Function, name: str
    ) -> Iterator[Replacement]:
        trials = Equivalents(front, function, name, self.given)
        is_decorated = any(name in words for words in function.decorators.values())
        if name not in self.given or not (name in trials.named or trials.node.args.kwarg):
            return
        if trials.has_no_effect():
            if (
                function is front
                and not is_decorated
                and (name in trials.named or version is not self.pair.new)
            ):
                yield Replacement("keyword", name, _DROP, "old-default", exact=self._never_mattered(name))
            return
        wanted = [each for each in sorted(trials.related) if each not in self.given and self._is_taken(each)]
        retired = [each for each in self.given if each != name and not self._is_taken(each)]
        for new, value, replaced in trials.find(wanted, retired):
            yield Substitution("keyword", name, new, "forwarder", value=value, replaced=tuple(replaced))

    def _never_mattered(self, name: str) -> bool:
        """Return whether the old version, too, did nothing with the keyword but keep it."""
        old = self.call.old.definition
        if not (isinstance(old, Function) and Equivalents.can_read(old)):
            return False
        if old.owner and old.name != "__init__" and all(map(does_no_work, parse_function(old.text).body)):
            return False  # it is there to be overridden
        is_read = f".{name}" in old.module.text.replace(old.text, "")
        return Equivalents(old, old, name, self.given).has_no_effect(but_stored=not is_read)

    def _is_taken(self, name: str) -> bool:
        return keyword_handling(self.pair.new, self.call.new, name) == "named"

    def _is_renamed(self, was: str, now: str) -> bool:
        """Return whether the function differs in nothing but this name."""
        old, new = self.call.old.definition, self.call.new.definition
        with suppress(SyntaxError, RecursionError):
            if isinstance(old, Function) and isinstance(new, Function) and old.text and new.text:
                renamed = re.sub(rf"\b{was}\b", now, old.text)
                return of_function(renamed).tokens == of_function(new.text).tokens
        return False

    def _try(self, each: Replacement) -> Trial | None:
        old, new, node = each.old, each.new, self.keywords.get(each.old)
        if new == _DROP:
            if not each.exact and is_unsafe(old, "False") and self.given.get(old) is not False:
                return None  # it turns a protection on
            has_effect = node and any(one.type in _ACTS for one in syntax.walk(node))
            edits = [self.file.drop_argument(node)] if node and self.file and not has_effect else []
            return Trial(f"Drop `{old}`: it {'had' if each.exact else 'came to have'} no effect.", edits)
        if keyword_handling(self.pair.new, self.call.new, new) not in ("named", "handled"):
            return None
        if isinstance(each, Substitution) and (each.value != GIVEN or len(each.replaced) > 1):
            return self._substituted(each)
        is_turned = is_opposite(old, new) and not isinstance(each, Substitution)
        takes_other_values = each.ground == "message" and (
            new in self.converted or not self._is_like(old, new)
        )
        if is_turned or not each.exact or takes_other_values or self._loses_none(old, new):
            return Trial(f"`{new}` takes its place: check which value to give it.", fits=False)
        label = node and syntax.child(node, "name")
        edits = [self.file.replace(label, new)] if self.file and label else []
        return Trial(f"Rename `{old}` to `{new}`.", edits, fits=not self._is_given(new))

    def _is_given(self, name: str) -> bool:
        given = self.call.gives
        return name in given.keywords or name in by_position(self.call.after)[: len(given.positional)]

    def _loses_none(self, old: str, new: str) -> bool:
        """Return whether the value may be None, which meant "not given", while the new default is a value."""
        was, now = (
            next((literal(each.default or UNKNOWN) for each in listed if each.name == name), ...)
            for listed, name in ((self.call.before, old), (self.call.after, new))
        )
        value = (node := self.keywords.get(old)) and syntax.child(node, "value")
        return was is None and now not in (None, ...) and bool(value and value.type in _MAY_BE_NONE)

    def _substituted(self, each: Substitution) -> Trial | None:
        """Put the new argument where the first of the old ones stood."""
        nodes = [node for name, node in self.keywords.items() if name in each.replaced]
        own = self.keywords.get(each.old)
        value = each.value.replace(GIVEN, syntax.text(syntax.child(own, "value")) if own else "…")
        if not (self.file and len(nodes) == len(each.replaced)):
            return Trial(f"Pass `{each.new}={value}` in its place.")
        written = f"{each.new}={self.file.quoted(value, nodes[0])}"
        edits = [self.file.replace(nodes[0], written), *map(self.file.drop_argument, nodes[1:])]
        was_unsafe = is_unsafe(each.old, repr(self.given[each.old]))
        is_allowed = was_unsafe or not is_unsafe(each.new, value)
        return (
            Trial(f"Pass `{written}` in its place.", edits, not self._is_given(each.new))
            if is_allowed
            else None
        )

    def _is_like(self, old: str, new: str) -> bool:
        """Return whether the new keyword can take the value, to judge by its default."""
        before, after = (
            {each.name: each.default or UNKNOWN for each in listed}
            for listed in (self.call.before, self.call.after)
        )
        value, was, now = (
            self.given.get(old, ...),
            literal(before.get(old, UNKNOWN)),
            literal(after.get(new, UNKNOWN)),
        )
        is_same_switch = isinstance(value, bool) and (old in new or new in old) and was is not (not now)
        if now in (..., None):
            return not isinstance(value, bool) or is_same_switch
        return was == now or (type(value) is type(now) and (type(now) is not bool or is_same_switch))


def _handlers(version: Evaluator, target: Target, keyword: str) -> Iterator[Function]:
    """Yield the function, those that it overrides, and those near it that name the keyword."""
    front = target.definition
    classes = version.classes(target.receiver.of) if isinstance(target.receiver, Instance) else []
    methods = [each for of in classes if is_published(of) for each in of.methods]
    own = [front, *(each for each in methods if each.name == front.name)]
    near = [each for each in front.module.body.definitions if f"{each.name}(" in front.text]
    near += [each for each in methods if front.name == "__init__" or f".{each.name}(" in front.text]
    helpers = [each for each in near if re.search(rf"\b{keyword}\b", each.text)][:MOST_HELPERS]
    return (
        each for each in dict.fromkeys([*own, *helpers]) if isinstance(each, Function) and is_published(each)
    )


def _converted_from(function: Function, keyword: str) -> Iterator[str]:
    """Yield the names to which a function assigns something that it makes of the keyword's value."""

    def converts(value: ast.expr, name: str) -> bool:
        match value:
            case ast.IfExp(_, then, otherwise):
                return converts(then, name) or converts(otherwise, name)
            case ast.BoolOp(_, options):
                return any(converts(each, name) for each in options)
            case (
                ast.Name() | ast.Call(ast.Attribute(_, "pop" | "get")) | ast.Subscript(_, ast.Constant(str()))
            ):
                return False
        words = set(re.findall(r"\w+", ast.unparse(value)))
        return keyword in words and not (isinstance(value, ast.Call) and name in words)  # a helper chooses

    for node in ast.walk(parse_function(function.text)) if Equivalents.can_read(function) else ():
        for target in node.targets if isinstance(node, ast.Assign) else ():
            name = "".join(re.findall(r"\w+", ast.unparse(target))[-1:])
            yield from [name] if converts(node.value, name) else ()  # type: ignore[attr-defined]


def _renamed_by_decorator(function: Function, name: str) -> Iterator[Replacement]:
    """Yield the word that follows the keyword among a decorator's arguments, as in `renamed("a", "b")`."""
    is_declared = any(each.name == name for each in function.body.parameters)
    for mark, words in function.decorators.items():
        strings = [
            each for each in words.split() if not re.fullmatch(r"(old|new)\w*|\d.*|since|\w*version", each)
        ]
        # A decorator that names a declared parameter may only be listing several.
        if re.search("renam|alias" if is_declared else "deprecat|renam|alias", mark) and name in strings[:-1]:
            is_plain = "mapping" not in strings  # of old values to new ones
            yield Replacement("keyword", name, strings[strings.index(name) + 1], "forwarder", is_plain)
