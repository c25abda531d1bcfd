"""One step of the repo's code, as it goes in the old version and in the new."""

import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, cast

from depbump.api.analysis import AnalysisRequest
from depbump.records.analysis import Certainty, Observation
from depbump.records.findings import Site

from ....common.syntax import text
from ..model.declarations import Part, Shape
from ..model.overloads import signatures
from ..model.package import Outcome, PackageModel, callable_of
from ..model.shapes import entry, follow
from ..model.values import Definition, Function, Object, Value, kind_of, options
from ..resolution import is_builtin, split
from ..source import parameters
from ..usage.index import Index
from ..usage.references import Reference
from .catalogue import observation

T = TypeVar("T")


@dataclass
class VersionPair:
    """The two versions, and what the judging needs to know of the repo."""

    name: str
    """Of the package that the code imports."""
    request: AnalysisRequest
    old: PackageModel
    new: PackageModel
    compatible: bool
    imports: int = 0
    """How many times the repo imports it."""
    added: dict[str, set[str]] = field(default_factory=dict)
    """The members that the repo itself sets on the package's objects, each with its qualified names."""
    copies: list["Visit"] = field(default_factory=list)
    """The visits that trying a fix has made."""
    _known: dict[Hashable, Any] = field(default_factory=dict)

    def once(self, question: Hashable, answer: Callable[[], T]) -> T:
        """Return the answer to a question that each line with the same break would ask again."""
        if question not in self._known:
            self._known[question] = answer()
        return cast(T, self._known[question])


@dataclass(eq=False)
class Visit:
    pair: VersionPair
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
        """By its own name, by the way to it, and as a member of its classes."""
        found, function = {self.way, *self._in_classes}, function_of(self.before.value)
        if (
            self.is_api
            and function
            and len(function.name) > 2
            and function.name not in ("exports", "default")
        ):
            found.add(f"{self.pair.name}.{function.name}")
        return sorted(found - {self.name})

    @cached_property
    def _in_classes(self) -> list[str]:
        if self.reference.step not in ("member", "override") or kind_of(self.before.owner) != "object":
            return []
        holders = [one for one in self.pair.old.lineage(self.before.owner) if isinstance(one, Object)]
        makers = [one.slots.get("constructor") for one in holders]
        classes = [one.name for one in makers if isinstance(one, Function) and len(one.name) > 2]
        return [f"{self.pair.name}.{name}.{self.reference.name}" for name in classes if name[0].isupper()]

    @property
    def checked(self) -> bool:
        return self.reference.checked

    @property
    def is_surely_required(self) -> bool:
        """With no compiler settings to read, that an `import` becomes a `require` is a guess."""
        return self.reference.mode == "require" or self.index.is_configured(self.reference.path)

    @cached_property
    def root(self) -> "Visit":
        return self.parent.root if self.parent else self

    @cached_property
    def name(self) -> str:
        """As a changelog would say it: a member of an instance goes by its class."""
        if self.first is not self:
            return self.first.name
        if not self.is_api and self._in_classes:
            return self._in_classes[0]
        if not self.parent:
            return self.way
        return self.parent._stem + self._own_name if self._own_name else self.parent.name

    @property
    def _stem(self) -> str:
        """A call that gives back its own object adds nothing to the names that follow it."""
        method = self.parent if self.is_call else None
        is_fluent = (
            method and isinstance(self.before.value, Object) and self.before.value is method.before.owner
        )
        return method.parent._stem if is_fluent and method and method.parent else self.name

    @cached_property
    def way(self) -> str:
        """The names from the import to here."""
        if self.parent:
            return self.parent.way + self._own_name
        if is_builtin(self.reference.name):
            return self.reference.name.removeprefix("node:")
        return self.pair.name + re.sub(r"(/index)?\.[cm]?js$", "", split(self.reference.name)[1])

    @property
    def members(self) -> tuple[str, ...]:
        """The members that are taken from the module to get here."""
        before = self.parent.members if self.parent else ()
        return (*before, self.reference.name) if self.reference.step == "member" else before

    @property
    def _own_name(self) -> str:
        """Calls and the default export add nothing."""
        step, name = self.reference.step, self.reference.name
        return f".{name}" if step in ("member", "override") and name not in ("default", "prototype") else ""

    @cached_property
    def is_api(self) -> bool:
        """Reached from the import by names alone."""
        return not self.parent or (
            self.parent.is_api and self.reference.step in ("member", "interop", "promisify")
        )

    @property
    def is_mixed(self) -> bool:
        """Whether its line may also run with a value that is not this one."""
        parent = self.parent
        is_imported = (
            parent and parent.reference.path != self.reference.path and parent.reference.exports_mixed
        )
        return self.reference.is_mixed or bool(is_imported or (parent and parent.is_mixed))

    @property
    def is_called(self) -> bool:
        return any(one.is_call for one in self.children)

    @property
    def is_call(self) -> bool:
        return self.reference.step in ("call", "new") and not self.reference.rendered

    @property
    def is_guarded(self) -> bool:
        # A `try` around an import covers only its loading.
        guard = self.reference.guard if self.parent else ""
        if guard == "tested":  # a test of data is no guard: it then quietly finds nothing
            kinds = {kind_of(one) for one in options(self.before.value)}
            return "function" in kinds or (self.is_api and kinds <= {"object", "namespace"})
        if guard == "fallback":
            return True
        return bool(self.parent and self.parent.parent and self.parent.reference.guard == "fallback")

    def shape(self, model: PackageModel) -> Shape:
        """Return what one version declares for this step. Each is read apart, as the old is seldom needed."""
        known = self.first._shapes
        if model not in known and self.parent:
            owner = self.parent.parent or self.parent
            known[model] = follow(self.reference, self.parent.shape(model), owner.shape(model))
        elif model not in known:
            known[model] = entry(model.typings, self.reference, self.index.reads_exports(self.reference.path))
        return known[model]

    @cached_property
    def _shapes(self) -> dict[PackageModel, Shape]:
        return {}

    def moved_to(self, after: Outcome, shape: Shape | None = None) -> "Visit":
        """Return this step and all behind it as they go once an edit has it give another value."""
        moved = self._copy(self.parent, after)
        if shape is not None:
            moved._shapes[self.pair.new] = shape
        return moved

    def _copy(self, parent: "Visit | None", after: Outcome) -> "Visit":
        copy = Visit(self.pair, self.reference, parent, self.before, after, self.index)
        copy.twin = copy
        for step in self.children:
            is_run, reference = step.before is not step.after, step.reference
            taken = self.pair.new.take(reference, after, reference.arguments) if is_run else step.after
            copy.children.append(step._copy(copy, taken))
        self.pair.copies.append(copy)
        return copy

    @property
    def callees(self) -> tuple[Function | None, Function | None]:
        assert self.parent
        return function_of(self.parent.before.value), function_of(self.parent.after.value)

    @property
    def declared_parameters(self) -> tuple[list[str], list[str]] | None:
        """The old and the new names of a call's parameters, if each version declares it in one way."""
        assert self.parent
        shapes = (self.parent.shape(model) for model in (self.pair.old, self.pair.new))
        was, now = (signatures(one, self.reference.step == "new") or [] for one in shapes)
        return (names_in(was[0]), names_in(now[0])) if len(was) == len(now) == 1 else None

    @cached_property
    def parameters(self) -> list[str]:
        """The old version's names for a call's arguments."""
        return parameter_names(self.callees[0])

    @property
    def place(self) -> str:
        """Where the new version's part in this step stands."""
        for value in self.after.value, self.parent and self.parent.after.value:
            if where := definition_of(value):
                return where.place
        return self.pair.new.archive.cite(self.root.after.path or "package.json")

    def observe(self, rule: str, certainty: Certainty, summary: str, **more: Any) -> Observation:
        """Return an observation of this step. `more` replaces its subject, line or source, or adds facts."""
        facts = {"subject": self.name, "sites": [self.reference.site], "guarded": self.is_guarded}
        return observation(
            rule, certainty, summary, **facts | more | {"source": more.get("source") or self.place}
        )

    def deprecation(self, version: int) -> str | None:
        """Return what the old (0) or the new (1) version says against using it, or None."""
        value, model = (self.before, self.after)[version].value, (self.pair.old, self.pair.new)[version]
        if isinstance(value, Object) and value.deprecation:
            return value.deprecation
        parts = self.shape(model) if self.checked or model.own_typings.exist else []
        notes = [part.deprecation if isinstance(part, Part) else None for part in parts]
        return (notes[0] or "")[:300] if notes and None not in notes else None

    @property
    def all_sites(self) -> list[Site]:
        """Its line, and if that only binds a name, every line that uses the name."""
        reference = self.reference
        if not (reference.declared or reference.is_bound):
            return [reference.site]
        return sorted({reference.site, *reference.reads, *(one.reference.site for one in self.children)})

    def about_option(self, key: str) -> dict[str, Any]:
        """Return the subject and the line for an observation of one option of this call."""
        line = self.reference.keywords.get(key, self.reference.line)
        return {"subject": f"{self.name}({key})", "sites": [Site(self.reference.path, line)]}


def option_in(observed: Observation) -> str:
    """Return the parameter, option or key that an observation is about."""
    return observed.subject.rpartition("(")[2].rstrip(")")


def function_of(value: Value) -> Function | None:
    return next((one for one in options(callable_of(value)) if isinstance(one, Function)), None)


def definition_of(value: Value) -> Definition | None:
    function = function_of(value)
    node = function and (function.node or function.class_node)
    return Definition(function.name, node, function.scope.unit) if function and node else None


def names_in(signature: Part) -> list[str]:
    """Return the names of the parameters that a signature declares."""
    return [text(one.child_by_field_name("pattern")) for one in parameters(signature.node)]


def parameter_names(function: Function | None) -> list[str]:
    listed = parameters(function.node) if function and function.node else []
    return [
        name
        if (name := text(one.child_by_field_name("left") or one).lstrip(".")).isidentifier()
        else "options"
        for one in listed
    ]
