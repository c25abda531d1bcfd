"""One step of the client, as it goes in the old version and in the new."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from depbump.records.impact import Effect, Finding, FindingKind, Site

from .declarations import Shape
from .model.values import Definition, Function, Object, Value, kind_of, options
from .resolution import split
from .side import Outcome, Side, callable_of
from .usage.index import Index
from .usage.references import Reference


@dataclass
class Pair:
    """The two versions, and what the judging needs to know of the repo."""

    name: str
    target: str
    old: Side
    new: Side
    compatible: bool
    runtime: str | None
    runtime_source: str
    covers: Callable[[str], bool]
    essences: dict[tuple[int, int], bytes] = field(default_factory=dict)


@dataclass(eq=False)
class Visit:
    pair: Pair
    reference: Reference
    parent: "Visit | None"
    before: Outcome
    after: Outcome
    index: Index
    children: list["Visit"] = field(default_factory=list)
    twin: "Visit | None" = None

    @property
    def first(self) -> "Visit":
        """The first visit that came the same way, which holds what is worked out for them all."""
        return self.twin or self

    @cached_property
    def aliases(self) -> list[str]:
        """By its own name, and as a member of its classes."""
        found, function, owner = set(), function_of(self.before.value), self.before.owner
        if (
            function
            and len(function.name) > 2
            and function.name not in ("exports", "default")
            and self.is_api
        ):
            found.add(f"{self.pair.name}.{function.name}")
        if self.reference.step in ("member", "override") and kind_of(owner) == "object":
            for holder in self.pair.old.lineage(owner):
                maker = holder.slots.get("constructor") if isinstance(holder, Object) else None
                if isinstance(maker, Function) and len(maker.name) > 2:
                    found.add(f"{self.pair.name}.{maker.name}.{self.reference.name}")
        return sorted(found - {self.name})

    @property
    def checked(self) -> bool:
        return self.index.is_checked(self.reference.path)

    @property
    def is_surely_required(self) -> bool:
        """With no compiler settings to read, that an `import` becomes a `require` is a guess."""
        return self.reference.mode == "require" or self.index.is_configured(self.reference.path)

    @cached_property
    def root(self) -> "Visit":
        return self.parent.root if self.parent else self

    @cached_property
    def origin(self) -> "Visit":
        """The first call on the way here, which made the object."""
        return self.parent.origin if self.parent and not self.parent.is_api else self

    @cached_property
    def name(self) -> str:
        """As a changelog would say it: calls and the default export add nothing."""
        reference = self.reference
        if not self.parent:
            return self.pair.name + re.sub(r"(/index)?\.[cm]?js$", "", split(reference.name)[1])
        is_named = reference.step in ("member", "override") and reference.name not in ("default", "prototype")
        return f"{self.parent.name}.{reference.name}" if is_named else self.parent.name

    @cached_property
    def is_api(self) -> bool:
        """Reached from the import by names alone."""
        return not self.parent or (
            self.parent.is_api and self.reference.step in ("member", "interop", "promisify")
        )

    @property
    def is_call(self) -> bool:
        return self.reference.step in ("call", "new") and not self.reference.rendered

    @property
    def is_guarded(self) -> bool:
        guard = self.reference.guard
        if guard == "tested":  # a test of data is no guard: it then quietly finds nothing
            kinds = {kind_of(one) for one in options(self.before.value)}
            return "function" in kinds or (self.is_api and kinds <= {"object", "namespace"})
        if guard == "fallback":
            return True
        return bool(self.parent and self.parent.parent and self.parent.reference.guard == "fallback")

    @cached_property
    def shapes(self) -> tuple[Shape, Shape]:
        if self.first is not self:
            return self.first.shapes
        nothing: tuple[Shape, Shape] = [None], [None]
        previous = self.parent.shapes if self.parent else nothing
        owners = self.parent.parent.shapes if self.parent and self.parent.parent else nothing
        old, new = self.pair.old, self.pair.new
        return old.declared(self.reference, previous[0], owners[0]), new.declared(
            self.reference, previous[1], owners[1]
        )

    @property
    def callees(self) -> tuple[Function | None, Function | None]:
        assert self.parent
        return function_of(self.parent.before.value), function_of(self.parent.after.value)

    @property
    def place(self) -> str:
        """Where the new version's part in this step stands."""
        for value in self.after.value, self.parent and self.parent.after.value:
            if where := definition_of(value):
                return where.place
        return self.pair.new.archive.cite(self.root.after.path or "package.json")

    def finding(self, effect: Effect, kind: FindingKind, summary: str, **more: Any) -> Finding:
        facts: dict[str, Any] = {
            "subject": self.name,
            "sites": [self.reference.site],
            "source": more.get("source") or self.place,
        }
        return Finding(
            effect="info" if self.is_guarded else effect, kind=kind, summary=summary, **facts | more
        )

    def key_site(self, key: str) -> Site:
        return Site(self.reference.path, self.reference.keywords.get(key, self.reference.line))


def function_of(value: Value) -> Function | None:
    return next((one for one in options(callable_of(value)) if isinstance(one, Function)), None)


def definition_of(value: Value) -> Definition | None:
    function = function_of(value)
    node = function and (function.node or function.class_node)
    return Definition(function.name, node, function.scope.unit) if function and node else None
