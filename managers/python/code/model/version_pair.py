"""The two versions of a package, side by side."""

import sys
from functools import cache

from .definitions import Class, Definition, Module
from .evaluator import Evaluator
from .values import Instance, Method, class_of, definition_of, is_published


class VersionPair:
    """Both evaluators. `provided` holds the other installed packages, spelled like module names."""

    def __init__(self, old: Evaluator, new: Evaluator, provided: set[str], breaks_only: bool) -> None:
        self.old, self.new, self.provided, self.breaks_only = old, new, provided, breaks_only
        self.quiet_calls: set[str] = set()
        """Digests of the calls whose code was followed in both versions, with nothing to report."""
        self.counterpart = cache(_counterpart)
        new.roots = sorted({*old.roots, *new.roots})
        new.callers, new.fixtures, new.hosts = old.callers, old.fixtures, old.hosts
        new.reexport = old.reexport

    def provides(self, module: str) -> bool:
        """Return whether a module of this name is likely to be installed."""
        root = module.partition(".")[0]
        return root in sys.stdlib_module_names or any(root.lower() in name for name in self.provided)


def _counterpart(value: object, evaluator: Evaluator) -> object:
    """Return what the other version defines in the same place; None if nothing."""
    if isinstance(value, Module):
        return evaluator.package.module(value.name)
    if isinstance(value, Method) or not (definition := definition_of(value)):
        return None
    package, home = evaluator.package, definition.module
    found: object = package.stub(home.name) if home.is_stub else package.module(home.name)
    for name in definition.inner.split("."):
        if not isinstance(found, (Module, Class)):
            return None
        lookup = evaluator.member(found, name)
        found = lookup.getter or (definition_of(lookup.values[0]) if lookup.present else None)
    return Instance(found) if isinstance(value, Instance) and isinstance(found, Class) else found


def cite(evaluator: Evaluator, what: Module | Definition) -> str:
    """Return where something stands in the archive of that version."""
    if isinstance(what, Module):
        return evaluator.package.archive.cite(what.path or what.name.replace(".", "/"))
    return evaluator.package.archive.cite(what.module.path, what.line)


def public_name(evaluator: Evaluator, owner: object) -> str:
    """Return the shortest name of a module, or of the package's class that an object is or extends."""
    if isinstance(owner, Module):
        return owner.name
    of = class_of(owner)
    named = (each for each in (evaluator.classes(of) if of else ()) if each.inner)  # `type()` gives none
    definition = next(filter(is_published, named), None) if of else definition_of(owner)
    if not definition:
        return ""
    parts, outermost = definition.module.name.split("."), definition.inner.partition(".")[0]
    for name in filter(evaluator.owns, (".".join(parts[:end]) for end in range(1, len(parts)))):
        if module := evaluator.package.module(name):
            is_starred = module.stars and "._" in definition.module.name and outermost in module.text
            if outermost in module.scope.names or is_starred:
                return f"{name}.{definition.inner}"
    return definition.qualified
