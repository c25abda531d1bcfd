"""Checks that a proposed name exists in the target, and that the repo's calls fit it."""

import sys
from collections.abc import Iterable, Iterator
from types import ModuleType

from msgspec import Struct

from ..code.model.calls import keyword_handling, missing, overflows, parameters, passed, targets
from ..code.model.definitions import Event, Module
from ..code.model.evaluator import Evaluator
from ..code.model.terms import known
from ..code.model.version_pair import VersionPair
from .versions import Versions


class Destination(Struct):
    """Where a replacement is found: in a module, or with no module, on the same owner."""

    module: str
    path: str
    value: object = None
    version: Evaluator | None = None
    is_certain: bool = True
    """False if it could not be checked that it exists."""

    @property
    def dotted(self) -> str:
        return self.path if self.module in ("", "builtins") else f"{self.module}.{self.path}"

    def fits(self, calls: Iterable[Event]) -> bool | None:
        """Return whether these calls are valid with it; None if that is not known."""
        version = self.version
        for call in calls:
            if not (version and call.arguments and (found := targets(version, known(self.value)))):
                return None
            given, listed = passed(version, call.arguments), parameters(version, found[0])
            is_refused = any(
                keyword_handling(version, found[0], name) == "rejected" for name in given.keywords
            )
            if is_refused or missing(listed, given) or overflows(listed, given):
                return False
        return self.is_certain or None


class Destinations:
    def __init__(self, pair: VersionPair, versions: Versions) -> None:
        self.pair, self.versions = pair, versions

    def find(self, spelled: str, owner: object) -> Destination | None:
        """Return what a name means. Messages spell it from the owner on, in full, or after a usual alias."""
        new, parts = self.pair.new, spelled.split(".")
        if not all(map(str.isidentifier, parts)):
            return None
        if new.owns(spelled):  # a public module may offer what is defined in a private one
            found = _in_package(new, parts)
            above = (new.package.module(".".join(parts[:end])) for end in range(1, len(parts)))
            nearer = (_on(new, each, parts[-1:]) for each in (*self._starts(owner), *above))
            return next(
                (
                    each
                    for each in nearer
                    if each and found and (each.value == found.value or "._" in found.module)
                ),
                found,
            )
        nearby = (
            _on(new, start, path) for path in (parts, parts[1:]) if path for start in self._starts(owner)
        )
        is_outside = len(parts) > 1 and (parts[0] in sys.stdlib_module_names or self._neighbour(parts[0]))
        return (None if is_outside else next(filter(None, nearby), None)) or self._outside(parts)

    def _starts(self, owner: object) -> Iterator[object]:
        is_repo = isinstance(owner, Module) and not owner.published  # it took the name with `*`
        yield from (
            map(self.pair.new.module, owner.stars) if isinstance(owner, Module) and is_repo else [owner]
        )
        yield from map(self.pair.new.package.module, self.pair.new.roots[:3])

    def _neighbour(self, root: str) -> Evaluator | None:
        return self.versions.neighbour(root, self.pair.new.package.version)

    def _outside(self, parts: list[str]) -> Destination | None:
        if len(parts) < 2:
            return None
        if neighbour := self._neighbour(parts[0]):
            return _in_package(neighbour, parts)
        if parts[0] in sys.stdlib_module_names:
            return _in_standard_library(parts)
        # With no source to ask, the first capitalised part is taken for a class.
        end = next((at for at, part in enumerate(parts) if at and part[0].isupper()), len(parts) - 1)
        return Destination(".".join(parts[:end]), ".".join(parts[end:]), is_certain=False)


def _in_standard_library(parts: list[str]) -> Destination | None:
    """Look a name up in the modules that are loaded anyway. A stranger's text must not import others."""
    value, end = sys.modules.get(parts[0]), 1
    for at, name in enumerate(parts[1:], 1):
        if value is None or (hasattr(value, "__path__") and not hasattr(value, name) and parts[at + 1 :]):
            return Destination(".".join(parts[:-1]), parts[-1], is_certain=False)
        if not hasattr(value, name):
            return None
        end = at if isinstance(value, ModuleType) else end
        value = getattr(value, name)
    return Destination(".".join(parts[:end]), ".".join(parts[end:]))


def _in_package(version: Evaluator, parts: list[str]) -> Destination | None:
    for end in range(len(parts) - 1, 0, -1):
        if module := version.package.module(".".join(parts[:end])):
            return _on(version, module, parts[end:])
    return None


def _on(version: Evaluator, owner: object, path: list[str]) -> Destination | None:
    value = owner
    for name in path:
        found = version.member(value, name)
        if (
            not found.present
            and isinstance(value, Module)
            and value.is_filled
            and f" {name} = " in value.text
        ):
            return Destination(value.name, name, is_certain=False)  # it is copied in as the module runs
        if not found.present or found.warning:
            return None
        value = found.values[0]
        if isinstance(value, Module) and not value.name.endswith(f".{name}"):
            return None  # a module's own alias for another, such as `np`
    return Destination(owner.name if isinstance(owner, Module) else "", ".".join(path), value, version)
