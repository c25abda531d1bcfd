"""Whether a class that extends one of the package's still keeps its side of the contract."""

import re
from collections.abc import Iterator
from typing import Any

from depbump.records.wording import join_names

from ..model.calls import Target, by_keyword, by_position, parameters
from ..model.definitions import Class, Event, Function, Parameter
from ..model.evaluator import Evaluator
from ..model.package import changed_texts
from ..model.terms import Term
from ..model.values import Instance, Lookup, Method, class_of, kind_of
from ..model.version_pair import VersionPair
from .change import Change

Placed = tuple[Class | Function, int, Change]
NOT_CALLED_BY_BASE = frozenset(["__init__", "__new__", "__init_subclass__", "__repr__", "__str__"])
_NAMES = r"\w++(?:, \w++){1,9}"
UNLIKE = [{"dict", other} for other in ("list", "tuple", "set")]


def inherited(evaluator: Evaluator, of: Class, name: str) -> Lookup:
    """What the package's classes among its bases supply."""
    bases = (
        evaluator.member(Instance(each), name) for each in evaluator.classes(of) if each.module.published
    )
    return next((found for found in bases if found.present), Lookup())


def function_of(found: Lookup) -> Function | None:
    first = found.values[0]
    return found.getter or (
        first.function if isinstance(first, Method) else first if isinstance(first, Function) else None
    )


class Subclass:
    def __init__(self, pair: VersionPair, of: Class) -> None:
        self.pair, self.of = pair, of
        self.title = pair.title(of, pair.old)
        self.bases = [each for each in pair.new.classes(of) if each.module.published]

    def changes(self) -> Iterator[Placed]:
        if not self.bases:
            return
        for name, bound in (self._mixed_in() | self.of.scope.names).items():
            was = inherited(self.pair.old, self.of, name)
            if was.published and name not in NOT_CALLED_BY_BASE:
                own = bound.data if isinstance(bound.data, Function) else self.of
                yield from ((own, self._line(own, name), change) for change in self._override(name, own, was))
        yield from self._abstract()
        for method in self.of.methods:
            yield from self._product(method)
            yield from self._tuples(method)

    def _mixed_in(self) -> dict[str, Term]:
        """The methods that its mixins put before the package's."""
        old = self.pair.old
        return {
            name: bound
            for mixin in old.mixins(self.of)
            for name, bound in mixin.scope.names.items()
            if old.host(mixin) is self.of and isinstance(bound.data, Function)
            if old.member(self.of, name).home is mixin
        }

    def _line(self, own: Class | Function, name: str) -> int:
        below = self.of.module.text.split("\n")[own.line - 1 :] if own is self.of else []
        assigns = re.compile(rf"\s+{re.escape(name)}\s*[:=]")
        return own.line + next((index for index, line in enumerate(below) if assigns.match(line)), 0)

    def _change(self, effect: Any, name: str, summary: str, where: Class | Function, fix: str = "") -> Change:
        subject, source = f"{self.title}.{name}", self.pair.cite(self.pair.new, where)
        return Change(
            effect=effect,
            kind="override-changed",
            subject=subject,
            summary=f"`{subject}` {summary}",
            source=source,
            fix=fix,
        )

    def _override(self, name: str, own: Class | Function, was: Lookup) -> Iterator[Change]:
        now = inherited(self.pair.new, self.of, name)
        if not now.present:
            still_read = any(
                re.search(rf"""[."']{re.escape(name)}\b""", base.module.text) for base in self.bases
            )
            still_read |= own is self.of and any(base.metaclass for base in self.bases)
            if not still_read and not name.startswith("__") and not self._is_used_here(name):
                yield self._change("review", name, "is gone, so this override has no effect", self.bases[0])
            return
        old, new = function_of(was), function_of(now)
        if own is self.of and isinstance(now.home, Class):
            mine = self.pair.old.member(own, name)
            kept, before, after = (kind_of(each.values[0]) for each in (mine, was, now))
            if {kept, after} in UNLIKE and (kept == before or self._was_tolerated(name)):
                yield self._change("review", name, f"is now a {after}, but is set to a {kept} here", now.home)
        if not (old and new and isinstance(own, Function)) or new.is_property or own.is_property:
            return
        if self._is_passed_by(name, old):
            yield self._change("review", name, "is no longer called, so this override has no effect", new)
        elif old.is_async == own.is_async != new.is_async:
            summary = (
                f"is {'now' if new.is_async else 'no longer'} a coroutine function, unlike this override"
            )
            yield self._change("breaks", name, summary, new, "Change the override to match.")
        else:
            yield from self._signature(own, old, new)

    def _is_passed_by(self, name: str, old: Function) -> bool:
        """Whether its class called it, and now no code does that differs, nor does the subclass itself."""
        named = re.compile(rf"""\.{name}\b|["']{name}["']""")
        if not old.owner or f"self.{name}(" not in old.owner.text or name.startswith("__"):
            return False
        own = [each.text for each in self.of.methods if each.name != name]
        if any(map(named.search, own + [base.module.text for base in self.bases])):
            return False
        changed = changed_texts(self.pair.old.package, self.pair.new.package).values()
        return not any(f"self.{name}(" in text for text in changed)

    def _is_used_here(self, name: str) -> bool:
        return f"self.{name}" in self.of.module.text and name.startswith("_")

    def _signature(self, own: Function, old: Function, new: Function) -> Iterator[Change]:
        mine, before, after = (filled(self.pair.new, each) for each in (own, old, new))
        kinds, known = {each.kind for each in mine}, {each.name for each in before}
        calls = list(self._calls(new)) if len(after) > len(before) else []
        for index, each in enumerate(after):
            if each.name in known or each.kind in ("*", "**") or len(after) <= len(before):
                continue
            fits_position = each.kind != "keyword" and ("*" in kinds or index < len(by_position(mine)))
            fits_keyword = "**" in kinds or each.name in by_keyword(mine)
            by_name = any(each.name in call.keywords for call in calls)
            by_place = each.kind != "keyword" and any(len(call.positional) > index for call in calls)
            unmet = each.default is None and not (fits_position or fits_keyword)
            if (by_name and not fits_keyword) or (by_place and not fits_position) or unmet:
                summary = f"is now called with `{each.name}`, which this override does not take"
                yield self._change("breaks", own.name, summary, new, f"Add the parameter `{each.name}`.")
                return
        needed = [each for each in mine if each.default is None and each.kind in ("positional", "either")]
        if len(by_position(after)) >= len(needed) or any(each.kind == "*" for each in after):
            return
        if len(needed) <= len(by_position(before)):
            dropped = [name for name in by_position(before) if name not in {each.name for each in after}]
        else:
            dropped = [needed[-1].name] if self._was_tolerated(own.name) else []
        for name in dropped[:1]:
            summary = f"is no longer given `{name}`, which this override requires"
            yield self._change("breaks", own.name, summary, new, f"Drop the parameter `{name}`.")

    def _was_tolerated(self, name: str) -> bool:
        """Whether a deprecation warning stood just below the package's use of this member, and is gone."""
        old, new = self.pair.old.package, self.pair.new.package
        warns = re.compile(rf"""[."']{name}\b(?:(?!\bdef ).){{0,600}}?(?i:deprecat)""", re.DOTALL)
        homes = [
            home for home, text in changed_texts(new, old).items() if name in text and warns.search(text)
        ]
        return any(not warns.search(text) for text in new.texts(homes).values())

    def _calls(self, method: Function) -> Iterator[Any]:
        """The arguments with which the code near the bases calls a method of this name."""
        for module in dict.fromkeys(base.module for base in self.bases):
            for each in module.definitions(f".{method.name}("):
                if isinstance(each, Function) and f".{method.name}(" in each.text:
                    yield from (event.arguments for event in each.body.events if _calls(event, method.name))

    def _abstract(self) -> Iterator[Placed]:
        enforced = any(
            base.metaclass or any(each.data == "ABC" for each in base.bases) for base in self.bases
        )
        lacking = (
            [self._unimplemented(evaluator) for evaluator in (self.pair.old, self.pair.new)]
            if enforced
            else [{}, {}]
        )
        is_leaf = self.of.module.text.count(f"({self.of.name})") == 0
        for name, method in lacking[1].items() if not lacking[0] else ():
            summary = f"is now abstract, and `{self.of.name}` does not implement it"
            change = self._change(
                "breaks" if is_leaf else "review", name, summary, method, f"Implement `{name}`."
            )
            yield self.of, self.of.line, change

    def _unimplemented(self, evaluator: Evaluator) -> dict[str, Function]:
        if any(doubt.startswith("inherits") for doubt in evaluator.doubts(self.of)):
            return {}
        nearest = {
            name: bound.data
            for each in reversed(evaluator.classes(self.of))
            for name, bound in each.scope.names.items()
        }
        return {
            name: each
            for name, each in nearest.items()
            if isinstance(each, Function) and "abstractmethod" in each.decorators
        }

    def _tuples(self, own: Function) -> Iterator[Placed]:
        """An override whose tuples have the length that the package's own had, and no longer have."""
        given = [(event, size) for event in own.body.events if (size := _length(event))]
        if not given or not inherited(self.pair.old, self.of, own.name).published:
            return
        was, now = (self._lengths(evaluator, own.name) for evaluator in (self.pair.old, self.pair.new))
        for event, size in given:
            if size in was and now and size not in now:
                summary = f"must now give tuples of {min(now)}, not {size}"
                yield own, event.line, self._change("review", own.name, summary, self.bases[0])

    def _lengths(self, evaluator: Evaluator, name: str) -> set[int]:
        """Of the tuples that the bases' modules unpack from a method of this name, or give from one."""
        modules = dict.fromkeys(each.module for each in evaluator.classes(self.of) if each.module.published)
        found = [
            each for module in modules for each in module.definitions(f"def {name}") if each.name == name
        ]
        given = {_length(event) for each in found if isinstance(each, Function) for event in each.body.events}
        call = rf"[\w.]+\.{name}\("
        unpacks = re.compile(
            rf"(?:for \(?|, \(|  \(?)({_NAMES})\)? (?:in|=) (?:(?<=\) in )enumerate\()?{call}"
            rf"|for (\w+) in {call}.*(?:\n.*){{0,12}}"
        )
        other = self.pair.old if evaluator is self.pair.new else self.pair.new
        texts = [module.text for module in modules] + [
            *changed_texts(other.package, evaluator.package).values()
        ]
        taken = {
            names.count(",") + 1
            for match in (each for text in texts if f".{name}(" in text for each in unpacks.finditer(text))
            for names in ([match[1]] if match[1] else re.findall(rf"  ({_NAMES}) = {match[2]}\b", match[0]))
        }
        return (taken or given) - {0}

    def _product(self, own: Function) -> Iterator[Placed]:
        """An override that hands the package a stand-in for one of its classes, which has since grown."""
        old, new = (
            function_of(inherited(evaluator, self.of, own.name))
            for evaluator in (self.pair.old, self.pair.new)
        )
        if not old or not new or old is new or own.name in NOT_CALLED_BY_BASE:
            return
        products = [
            each for value in self.pair.old.returns(own, Instance(self.of)) if (each := class_of(value))
        ]
        for product in products:
            if self.pair.old.extends_package(product):
                continue
            was, now = self._offered(self.pair.old, old), self._offered(self.pair.new, new)
            texts = [base.module.text for base in self.bases]
            lacking = [
                name
                for name in sorted(now - was if was else ())
                if not self.pair.new.member(Instance(product), name).present
                and any(f".{name}" in text for text in texts)
            ]
            if lacking:
                members = join_names([f"`{name}`" for name in lacking])
                summary = f"must now return an object with {members}, which `{product.name}` lacks"
                yield (
                    product,
                    product.line,
                    self._change("review", own.name, summary, new, "Derive it from the package's own class."),
                )

    def _offered(self, evaluator: Evaluator, method: Function) -> set[str]:
        """The public members of the classes that it returns."""
        results = filter(None, map(class_of, evaluator.returns(method, Instance(self.of))))
        classes = [each for result in results for each in evaluator.classes(result) if each.module.published]
        return {name for each in classes for name in each.scope.names if not name.startswith("_")}


def _length(event: Event) -> int:
    """Of the tuple that it returns or yields; 0 for anything else."""
    is_table = event.kind in ("return", "yield") and event.target.op == "table"
    return int(event.target.data[0].partition(" of ")[2] or 0) if is_table else 0


def filled(evaluator: Evaluator, function: Function) -> list[Parameter]:
    return parameters(evaluator, Target(function, function.owner if function.takes_receiver else None))


def _calls(event: Event, name: str) -> bool:
    return (
        event.kind == "call"
        and event.name == name
        and event.target.op == "attribute"
        and event.target.parts[0].op != "super"
    )
