"""Tells a new name for the same function from mere advice to use another one.

"Use `b` instead" is said of both, and only the first is an edit that needs no thought.
"""

import ast
import keyword
import re

from depbump.records.wording import folded

from ...analysis.replacements import is_spelled_alike
from ..code.model.calls import Passed, by_position
from ..code.model.definitions import Class, Definition, Function, Module
from ..code.model.evaluator import Evaluator
from ..code.model.parsing import words_of
from ..code.model.terms import UNKNOWN, Constant, Term, literal
from ..code.model.values import Foreign, Instance, Method, definition_of, is_published
from ..code.model.version_pair import VersionPair
from .destinations import Destination
from .wrappers import Wrapper


def is_other_kind(was: object, to: Destination) -> bool:
    """Return whether one is a module and the other a definition, as in "use the `json` module"."""
    is_module = isinstance(to.value, Module) or not to.path
    return is_module and isinstance(was, Class | Function | Method)


def moves_arguments(wrapper: Wrapper, to: Destination, given: int) -> bool:
    """Return whether one of so many positional arguments would reach another of its parameters."""
    places = by_position(to.parameters or [])
    return any(
        name in places and places.index(name) != at for at, name in enumerate(wrapper.parameters[:given])
    )


def is_other_value(was: object, now: object) -> bool:
    """Return whether both are constants, and differ."""
    return isinstance(was, Constant) and isinstance(now, Constant) and was != now


def reads_other_constants(old: Evaluator, was: Definition, new: Evaluator, home: Module | None) -> bool:
    """Return whether a definition names a constant or an import that has another value in `home`."""
    for name in set(words_of(was.text)) & (was.module.scope.names.keys() - {was.name}) if home else ():
        values = old.member(was.module, name).values[0], new.member(home, name).values[0]
        written = ("".join(each.assignments.get(name, "").split()) for each in (was.module, home) if each)
        imported = {each.name for each in values if isinstance(each, Foreign)}
        if is_other_value(*values) or len(imported) > 1 or len(set(written) - {""}) > 1:
            return True
    return False


def binds_alike(wrapper: Wrapper, to: Destination, calls: list[Passed]) -> bool:
    """Return whether the destination gets from these calls what the wrapper would have handed it.

    With no call to go by, any of its arguments may be passed by position, or left out.
    """
    places = by_position(to.parameters or [])
    own = {each.name: each.default for each in wrapper.function.body.parameters}
    theirs = {each.name: each.default for each in to.parameters or []}
    positional = [each for each in by_position(wrapper.function.body.parameters) if each != wrapper.receiver]
    for name, place in wrapper.places_in(to.dotted.rpartition(".")[2]).items():
        reached = places[place] if isinstance(place, int) and place < len(places) else place
        at = positional.index(name) if name in positional else -1
        fits_by_position = at == place or places[at : at + 1] == [reached]
        fits_left_out = _is_same_default(own[name], theirs.get(str(reached)))
        if not calls and not (fits_left_out and (fits_by_position or at < 0)):
            return False
        for call in calls:
            if 0 <= at < len(call.positional):
                fits = fits_by_position
            else:
                fits = reached == name if name in call.keywords else fits_left_out
            if not fits:
                return False
    return True


def _is_same_default(own: Term | None, theirs: Term | None) -> bool:
    """Return whether the other default can stand for a function's own, if that has one."""
    value, other = (literal(each or UNKNOWN) for each in (own, theirs))
    if value is ...:  # such as a sentinel or a type, for which no literal stands
        return own is None or (theirs is not None and other is ...)
    return repr(value) == repr(None if other is ... else other)


def is_same_function(pair: VersionPair, wrapper: Wrapper, to: Destination) -> bool:
    """Return whether the code bears out that the destination does what the function did."""
    last = to.dotted.rpartition(".")[2]
    if getattr(definition_of(to.value), "is_async", False) != wrapper.function.is_async:
        return False
    if wrapper.is_transparent and wrapper.calls(last):  # its body shows all that it adds
        return wrapper.hands_to(last)
    own, theirs = wrapper.parameters, [each.name for each in to.parameters or [] if each.kind[0] != "*"]
    has_like_name = is_spelled_alike(wrapper.function.name, last)
    has_its_parameters = wrapper.is_transparent and bool(own) and own == theirs[: len(own)]
    differs = _has_other_defaults(wrapper, to) or _returns_other_class(pair, wrapper, to)
    if differs or _scales(wrapper, to) or not (has_like_name or has_its_parameters):
        return False
    # A like name vouches for new code. Of two that stood side by side, only their code can tell.
    owner = wrapper.function.owner or wrapper.function.module
    beside = wrapper.version.member(owner, last).values[0]
    if has_like_name and not definition_of(beside):
        return True
    return _does_its_work(wrapper, definition_of(beside) or definition_of(to.value))


def _does_its_work(wrapper: Wrapper, other: Definition | None) -> bool:
    """Return whether another function calls this one, or has each name and value of its work."""
    work = [each for each in wrapper.work if not isinstance(each, ast.Raise)]
    nodes = [each for statement in work for each in ast.walk(statement)]
    own = {each.id for each in nodes if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)}
    code = "\n".join(map(ast.unparse, work))
    needed = set(words_of(code)) - own - {*keyword.kwlist, *wrapper.parameters, wrapper.receiver}
    text = other.text if other else ""
    calls_it = re.search(rf"(?<!def )\b{wrapper.function.name}\(", text)
    return bool(calls_it) or needed <= set(words_of(text))


def _scales(wrapper: Wrapper, to: Destination) -> bool:
    """Return whether the function multiplies or divides by a number that the destination does not have."""
    nodes = (each for statement in wrapper.work for each in ast.walk(statement))
    products = (each for each in nodes if isinstance(getattr(each, "op", None), ast.Mult | ast.Div))
    factors = (each for product in products for each in ast.iter_child_nodes(product))
    numbers = {
        each.value
        for each in factors
        if isinstance(each, ast.Constant) and isinstance(each.value, int | float)
    }
    text = getattr(definition_of(to.value), "text", "")
    return any(f"{number:g}" not in text for number in numbers)


def _has_other_defaults(wrapper: Wrapper, to: Destination) -> bool:
    """Return whether a choice that the function made by default is made otherwise, or no longer offered."""
    if not to.version or (listed := to.parameters) is None:
        return False
    theirs = {folded(each.name): literal(each.default or UNKNOWN) for each in listed}
    own = {folded(each.name): literal(each.default or UNKNOWN) for each in wrapper.function.body.parameters}
    chosen = {name: value for name, value in own.items() if value not in (..., None)}
    return any(
        theirs.get(name, not value) not in (value, ..., None)
        for name, value in chosen.items()
        if value or name in theirs
    )


def _returns_other_class(pair: VersionPair, wrapper: Wrapper, to: Destination) -> bool:
    """Return whether only one of the two returns an object of the package."""
    had = any(map(is_published, wrapper.version.returns(wrapper.function, None)))
    if to.version is not pair.new or not isinstance(to.value, Function | Method):
        return had and to.version is not pair.new
    made = [each for each in pair.new.result(to.value) if isinstance(each, Instance) and is_published(each)]
    return not had and any(not pair.counterpart(each, pair.old) for each in made)
