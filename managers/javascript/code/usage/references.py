"""A file's uses of one import, as a tree of steps. It holds no syntax, so every file's can be kept."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from depbump.records.findings import Site

from ..resolution import Mode

Step = Literal[
    "import", "interop", "member", "call", "new", "await", "parameter", "instance", "override", "promisify"
]
Wrap = tuple[str, ...]
"""The way from a value of the repo's own to the package's inside it: ".name", "()" and "await"."""
_NO_KEYWORDS: Mapping[str, int] = {}
"""Shared, as a large repo has tens of thousands of references."""


class Argument(NamedTuple):
    kind: str = ""
    """As `kind_of` names them, or "spread"; "" where it is not known."""
    value: str | float | bool | None = None
    """For the attributes of a JSX element, True if any are spread."""
    keys: tuple[tuple[str, "Argument"], ...] = ()
    open: bool = False
    """An object that may have other keys."""
    items: tuple["Argument", ...] = ()
    """The first elements of an array."""


@dataclass(eq=False, slots=True)
class Reference:
    step: Step
    path: str
    line: int
    column: int = 0
    name: str = ""
    """A member's or a parameter's name, or an import's specifier."""
    parent: "Reference | None" = None
    mode: Mode = "require"
    is_bound: bool = False
    """A pattern or an import binds the member to a variable here."""
    arguments: tuple[Argument, ...] = ()
    keywords: Mapping[str, int] = field(default_factory=lambda: _NO_KEYWORDS)
    position: tuple[int, int] = (0, 0)
    """Of a callback among the arguments, and of the parameter in it."""
    children: list["Reference"] = field(default_factory=list)
    exports: tuple[Wrap, ...] = ()
    fates: frozenset[str] = frozenset()
    """What else becomes of the value: "dropped", "returned", "passed", "tested", "written", "used" or
    "indexed" (with "looked up", unless what is found is called). A module may be "located" or "mocked"."""
    is_stored: bool = False
    """It is put in one of the repo's own values, from where it may get to code that is not followed."""
    is_mixed: bool = False
    """What the step is taken from can also be another value, as a parameter or one side of a `?:` can."""
    exports_mixed: bool = False
    """The same holds of what it is exported as."""
    reads: tuple[Site, ...] = ()
    """Where the value itself is used, and no member or result of it."""
    lost_in: tuple[str, ...] = ()
    """The files in which the value could not be followed to the end."""
    whole_uses: tuple[Site, ...] = ()
    """Where it is passed or indexed."""
    own: frozenset[str] | None = None
    """The members that hide the package's: those of the repo's subclass, or beside an `export *`."""
    typed: bool = False
    """It stands only in types, so it is never run."""
    declared: bool = False
    """It is named by an `import` or `export` statement."""
    rendered: bool = False
    """A JSX element."""
    guard: Literal["", "tested", "fallback"] = ""
    """It runs only if a test finds this very name, or only where the code has another way."""
    checked: bool = False
    """Its file is type-checked."""
    everywhere: list["Reference"] | None = None
    """The children with those in other files, once they are asked for."""
    _manner: object = None
    _kinds: tuple[Argument, ...] = ()

    def export(self, *wraps: Wrap) -> None:
        self.exports += wraps

    def meet(self, fate: str) -> None:
        self.fates = _with(self.fates, fate)

    @property
    def is_read(self) -> bool:
        """Whether the value itself matters, apart from the steps that are taken from it."""
        return self.escapes or bool(self.fates - {"dropped"})

    @property
    def escapes(self) -> bool:
        """Whether code that is not followed may use any member of the value."""
        return self.is_stored or bool(self.exports or self.fates & {"passed", "indexed", "returned", "used"})

    @property
    def site(self) -> Site:
        return Site(self.path, self.line)

    @property
    def argument_kinds(self) -> tuple[Argument, ...]:
        """Without their strings and numbers."""
        self._kinds = self._kinds or tuple(map(_kind, self.arguments))
        return self._kinds

    @property
    def manner(self) -> object:
        """One token for all else that its judging looks at, other than where it stands."""
        if not self._manner:
            self._manner = _token(
                (self.typed, self.declared, self.checked, self.guard, self.fates, bool(self.exports)),
                tuple(self.keywords),
                tuple([one.kind for one in self.arguments]),
                frozenset([(one.step, one.name, bool(one.children)) for one in self.children]),
            )
        return self._manner

    @property
    def root(self) -> "Reference":
        reference = self
        while reference.parent:
            reference = reference.parent
        return reference


def _kind(argument: Argument) -> Argument:
    keys = tuple([(key, _kind(one)) for key, one in argument.keys])
    return _shared(
        Argument(argument.kind, argument.value if argument.kind == "boolean" else None, keys, argument.open)
    )


@lru_cache(2000)
def _shared(argument: Argument) -> Argument:
    return argument


@cache
def _with(fates: frozenset[str], fate: str) -> frozenset[str]:
    return fates | {fate}


@lru_cache(20_000)
def _token(*facts: Hashable) -> object:
    return object()
