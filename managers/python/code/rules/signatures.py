"""Whether a call's arguments still fit."""

import re
from collections.abc import Iterator
from typing import Any

from ..model.calls import (
    Target,
    by_keyword,
    by_position,
    keyword_handling,
    missing,
    overflows,
    parameters,
    passed,
)
from ..model.definitions import Arguments, Class, Event, Function
from ..model.terms import UNKNOWN, literal
from ..model.version_pair import VersionPair, tokens
from .change import Change

KEEPS_SIGNATURE = re.compile(
    r"(?i)overload|override|method|cache|contextmanager|final|doc|module|deprecated$"
)


def _differ_only_in(old: Function | Class, new: Function | Class, was: str, now: str) -> bool:
    if not isinstance(old, Function) or not isinstance(new, Function):
        return False
    return [now if token == was else token for token in tokens(old)] == list(tokens(new))


class Call:
    """One call, and what it runs in each version."""

    def __init__(self, pair: VersionPair, event: Event, title: str, old: Target, new: Target) -> None:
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
        if (now := keyword_handling(self.pair.new, self.new, keyword)) == "named":
            return None
        was = keyword_handling(self.pair.old, self.old, keyword)
        if was == now or (was == "rejected" and keyword in self.gave.keywords):
            return None
        if now == "handled":
            summary = f"no longer lists `{keyword}`, but still looks for it"
            return self.change("deprecated", keyword, summary, "info") if was == "named" else None
        if now == "rejected":
            if keyword in by_position(self.after):
                return self.change("signature-changed", keyword, f"now takes `{keyword}` only by position")
            return self.change(
                "parameter-removed", keyword, f"no longer takes `{keyword}`", **self._replacement(keyword)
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
        return self.change(
            "parameter-removed", keyword, summary, "review", error="", **self._replacement(keyword)
        )

    def _replacement(self, keyword: str) -> dict[str, str]:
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
                if keyword_handling(self.pair.new, self.new, name) == "rejected":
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
