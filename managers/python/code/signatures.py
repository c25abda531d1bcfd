"""Whether a call's arguments still fit."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct

from .definitions import Arguments, Class, Event, Function, Parameter
from .pair import Change, Pair, tokens
from .terms import UNKNOWN, Term, entries, literal, parameters_among
from .values import Instance, Table
from .world import World

MAKES_CONSTRUCTOR = frozenset("dataclass define frozen mutable".split())
KEEPS_SIGNATURE = re.compile(
    r"(?i)overload|override|method|cache|contextmanager|final|doc|module|deprecated$"
)
Fate = Literal["named", "handled", "rejected", "ignored", "unknown"]


class Target(Struct, frozen=True):
    """What a call runs: a function, or a class whose constructor is made from its fields."""

    definition: Function | Class
    receiver: Instance | Class | None = None


class Passed(Struct):
    """A call's arguments, with those that known dicts supply."""

    positional: tuple[Term, ...]
    keywords: dict[str, Term]
    more: bool
    """There may be others."""
    sometimes: set[str] = set()


def passed(world: World, arguments: Arguments) -> Passed:
    found = Passed(
        arguments.positional * (not arguments.starred), dict(arguments.keywords), arguments.starred
    )
    for mapping in arguments.mappings:
        values = world.evaluate(mapping)
        tables = [entries(value.term) for value in values if isinstance(value, Table)]
        found.more |= len(tables) < len(values) or any(... in table for table in tables)
        for table in tables:
            found.keywords |= {key: value for key, value in table.items() if isinstance(key, str)}
            found.sometimes |= {key for key in table if any(key not in other for other in tables)}
    return found


def targets(world: World, callee: Term) -> list[Target]:
    found = []
    for value in world.evaluate(callee):
        if isinstance(value, Class) and _has_made_constructor(world, value):
            found.append(Target(value))
        else:
            found += [Target(*each) for each in world.callables(value)]
    return found


def _has_made_constructor(world: World, of: Class) -> bool:
    for each in world.classes(of):
        if "__init__" in each.scope.names or "__new__" in each.scope.names:
            return False
        options = [words for name, words in each.decorators.items() if name in MAKES_CONSTRUCTOR]
        if each.is_named_tuple or any("init=False" not in words for words in options):
            return not world.doubts(of)
    return False


def parameters(world: World, target: Target) -> list[Parameter]:
    """Those that the caller fills."""
    if isinstance(target.definition, Class):
        classes = reversed(world.classes(target.definition))
        return list({field.name: field for each in classes for field in each.fields}.values())
    listed = target.definition.body.parameters
    return listed[1:] if target.receiver and listed and listed[0].kind != "*" else listed


def by_position(listed: list[Parameter]) -> list[str]:
    return [each.name for each in listed if each.kind in ("positional", "either")]


def by_keyword(listed: list[Parameter]) -> list[str]:
    return [each.name for each in listed if each.kind in ("either", "keyword")]


def fate(world: World, target: Target, keyword: str, depth: int = 4) -> Fate:
    """What becomes of a keyword argument, through any `**kwargs` that hand it on."""
    listed, function = parameters(world, target), target.definition
    if keyword in by_keyword(listed):
        return "named"
    if any(keyword in words.split() for words in function.decorators.values()):
        return "handled"
    rest = next((each for each in listed if each.kind == "**"), None)
    if not rest or isinstance(function, Class):
        return "rejected"
    if re.search(rf"""["']{re.escape(keyword)}["']""", function.text):
        return "handled"
    onward = [event for event in function.body.events if _hands_on(event, rest.name)]
    if not onward:
        is_read = len(re.findall(rf"\b{rest.name}\b", function.text)) != 1
        return "unknown" if is_read or function.module.is_stub else "ignored"
    fates: set[Fate] = set()
    for event in onward[:4]:
        further = targets(world, event.target) if depth else []
        fates |= {fate(world, each, keyword, depth - 1) for each in further} or {"unknown"}
    order: tuple[Fate, ...] = "named", "handled", "unknown", "ignored", "rejected"
    return min(fates, key=order.index)


def _hands_on(event: Event, rest: str) -> bool:
    return bool(event.arguments and any(rest in parameters_among(each) for each in event.arguments.mappings))


def missing(listed: list[Parameter], given: Passed) -> list[str]:
    filled = {*by_position(listed)[: len(given.positional)], *given.keywords}
    required = [each.name for each in listed if each.default is None and each.kind not in ("*", "**")]
    return [] if given.more else [name for name in required if name not in filled]


def overflows(listed: list[Parameter], given: Passed) -> bool:
    return len(given.positional) > len(by_position(listed)) and all(each.kind != "*" for each in listed)


def _differ_only_in(old: Function | Class, new: Function | Class, was: str, now: str) -> bool:
    if not isinstance(old, Function) or not isinstance(new, Function):
        return False
    return [now if token == was else token for token in tokens(old)] == list(tokens(new))


class Call:
    """One call, and what it runs in each version."""

    def __init__(self, pair: Pair, event: Event, title: str, old: Target, new: Target) -> None:
        self.pair, self.event, self.title, self.old, self.new = pair, event, title, old, new
        self.arguments = event.arguments or Arguments()
        self.gave, self.gives = passed(pair.old, self.arguments), passed(pair.new, self.arguments)
        self.before, self.after = parameters(pair.old, old), parameters(pair.new, new)

    def change(self, kind: Any, parameter: str, summary: str, effect: Any = "breaks", **more: Any) -> Change:
        doubtful = parameter in self.gives.sometimes or self._is_wrapped(self.new, self.old)
        return Change(
            effect="review" if doubtful and effect == "breaks" else effect,
            kind=kind,
            subject=f"{self.title}({parameter})" if parameter else self.title,
            summary=f"`{self.title}` {summary}",
            keyword=parameter,
            **{"source": self.pair.cite(self.pair.new, self.new.definition), "error": "TypeError"} | more,
        )

    @staticmethod
    def _is_wrapped(one: Target, other: Target) -> bool:
        """Whether a decorator that only `one` has may give it another signature than it shows."""
        own = one.definition.decorators.keys() - other.definition.decorators.keys()
        return not all(map(KEEPS_SIGNATURE.search, own))

    def misfits(self) -> list[Change]:
        """With overloads in a stub, the call needs to fit only one."""
        found = list(self._misfits())
        function = self.new.definition
        if found and isinstance(function, Function) and function.module.is_stub:
            others = [Target(each, self.new.receiver) for each in function.overloads]
            if not all(any(Call(self.pair, self.event, "", self.old, each)._misfits()) for each in others):
                return []
            for change in found:
                change.effect = "review"  # a stub is often stricter than the code
        return found

    def _misfits(self) -> Iterator[Change]:
        refused = [change for keyword in self.gives.keywords if (change := self._keyword(keyword))]
        yield from refused
        is_explained = overflows(self.after, self.gives) or any(change.fix for change in refused)
        if not missing(self.before, self.gave) and not is_explained:
            for name in missing(self.after, self.gives):
                yield self.change("parameter-required", name, f"now requires `{name}`", fix=f"Pass `{name}`.")
        yield from self._positions()
        old, new = self.old.definition, self.new.definition
        if isinstance(old, Function) and isinstance(new, Function) and old.is_async != new.is_async:
            yield from self._asynchrony(new)

    def _keyword(self, keyword: str) -> Change | None:
        if (now := fate(self.pair.new, self.new, keyword)) == "named":
            return None
        was = fate(self.pair.old, self.old, keyword)
        if was == now or (was == "rejected" and keyword in self.gave.keywords):
            return None
        if now == "handled":
            summary = f"no longer lists `{keyword}`, but still looks for it"
            return self.change("deprecated", keyword, summary, "info") if was == "named" else None
        if now == "rejected":
            if keyword in by_position(self.after):
                return self.change("signature-changed", keyword, f"now takes `{keyword}` only by position")
            return self.change(
                "parameter-removed", keyword, f"no longer takes `{keyword}`", **self._heir(keyword)
            )
        if was not in ("named", "handled"):
            return None
        is_quoted = re.search(rf"""["']{keyword}["']""", self.new.definition.module.text)
        if now == "unknown" and (is_quoted or keyword not in by_keyword(self.before)):
            self.pair.compared = False
            return None
        summary = f"no longer names `{keyword}`: it " + (
            "is ignored" if now == "ignored" else "falls into `**`"
        )
        return self.change("parameter-removed", keyword, summary, "review", error="", **self._heir(keyword))

    def _heir(self, keyword: str) -> dict[str, str]:
        """The parameter that took its place. That is proven if the code differs in nothing but the name."""
        before, after = ([each.name for each in listed] for listed in (self.before, self.after))
        old, new = self.old.definition, self.new.definition
        alike = [name for name in after if len(name) > 3 and name[:-1] in keyword and name != keyword]
        gone, gained = (
            set(before) - set(after),
            [name for name in by_keyword(self.after) if name not in before],
        )
        placed = after[before.index(keyword) :][:1] if keyword in before and len(before) == len(after) else []
        for name in gained if gone == {keyword} and len(gained) == 1 else set(placed) & set(gained):
            if name not in self.gives.keywords and _differ_only_in(old, new, keyword, name):
                return {"fix": f"Rename `{keyword}` to `{name}`.", "renamed": name}
            return {"fix": f"`{name}` is new in its place: check that it means the same."}
        return {"fix": f"See whether `{alike[0]}` does the job."} if len(alike) == 1 else {}

    def _positions(self) -> Iterator[Change]:
        before, after = by_position(self.before), by_position(self.after)
        count = len(self.gives.positional)
        if overflows(self.after, self.gives) and not overflows(self.before, self.gave):
            extra = [name for name in before[len(after) : count] if name in by_keyword(self.after)]
            fix = f"Pass {', '.join(f'`{name}`' for name in extra)} by keyword." if extra else ""
            summary = f"now takes at most {len(after)} positional argument{'s' * (len(after) != 1)}"
            yield self.change("signature-changed", "", summary, fix=fix)
            return
        names = {each.name for each in self.after}
        for was, now in list(zip(before, after, strict=False))[
            : 0 if self._is_wrapped(self.old, self.new) else count
        ]:
            is_respelled = was.replace("_", "").lower() == now.replace("_", "").lower()
            if not is_respelled and (was in after or now in before):
                clashes = now in self.gives.keywords
                summary = f"now takes `{now}` where it took `{was}`"
                fix = f"Pass `{was}` by keyword." if was in names else f"Drop the argument for `{was}`."
                yield self.change(
                    "signature-changed", was, summary, "breaks" if clashes else "review", fix=fix
                )
                return

    def _asynchrony(self, new: Function) -> Iterator[Change]:
        if new.is_async and self.event.note != "awaited" and "asynccontextmanager" not in new.decorators:
            effect = "breaks" if self.event.note else "review"
            yield self.change(
                "now-async", "", "is now a coroutine function", effect, fix="Await it.", error=""
            )
        elif (
            not new.is_async
            and self.event.note == "awaited"
            and not re.search("Await|Future|Corout", new.text)
        ):
            yield self.change(
                "now-async", "", "is no longer a coroutine function", "review", fix="Drop `await`."
            )

    def hidden_keywords(self, keys: set[str]) -> Iterator[Change]:
        """A dropped parameter that may come in a dict that was not followed, as the file has such a key."""
        if self.gives.more and self.arguments.mappings:
            for name in sorted(keys.intersection(by_keyword(self.before)) - self.gives.keywords.keys()):
                if fate(self.pair.new, self.new, name) == "rejected":
                    summary = f"no longer takes `{name}`, which may be among the `**` arguments"
                    yield self.change("parameter-removed", name, summary, "review")

    def defaults(self) -> Iterator[Change]:
        filled = {*by_position(self.after)[: len(self.gives.positional)], *self.gives.keywords}
        earlier = {each.name: each.default for each in self.before}
        for each in self.after:
            was, now = (literal(default or UNKNOWN) for default in (earlier.get(each.name), each.default))
            is_template = any(isinstance(value, str) and "\n" in value[:-1] for value in (was, now))
            if each.name not in filled and was != now and not ({was, now} & {..., None} or is_template):
                summary = f"now defaults `{each.name}` to `{now!r}`, not `{was!r}`"
                fix = f"Pass `{each.name}={was!r}` to keep today's behaviour."
                yield self.change("default-changed", each.name, summary, "review", fix=fix, error="")
