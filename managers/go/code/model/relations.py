"""The rules of the Go specification on types, with a third answer for what cannot be seen."""

from collections.abc import Iterator

from .environment import TypeEnvironment
from .types import ANY, NIL, NUMBERS, Answer, Type, concrete, every, is_standard, some

_BLIND = "unknown", "parameter"
_NILLABLE = "pointer", "slice", "map", "chan", "func", "interface"


def identical(env: TypeEnvironment, a: Type, b: Type) -> Answer:
    if a.kind in _BLIND or b.kind in _BLIND:
        return None
    if a.kind == b.kind == "interface":
        return True if a == b else every([implements(env, a, b), implements(env, b, a)])
    if a.kind == b.kind == "array" and "?" in (a.name, b.name):
        return every([None, identical(env, a.element, b.element)])
    if (a.kind, a.name, len(a.args)) == (b.kind, b.name, len(b.args)):
        return True if a == b else every(identical(env, *pair) for pair in zip(a.args, b.args, strict=True))
    may_be_alias = (
        one.kind == "named" and not is_standard(one.package) and not env.symbol(one) for one in (a, b)
    )
    return None if any(may_be_alias) else False


def assignable(env: TypeEnvironment, given: Type, wanted: Type) -> Answer:
    source, target = env.underlying(given), env.underlying(wanted)
    if target == ANY or (given == wanted and given.kind != "unknown"):
        return True
    if given.kind in _BLIND or target.kind in _BLIND:
        return None
    if given == NIL:
        return target.kind in _NILLABLE
    if target.kind == "interface":
        return implements(env, concrete(given), wanted)
    if given.kind == "untyped":
        return _represents(given, target)
    if all(one.kind in ("named", "basic") for one in (given, wanted)):
        return identical(env, given, wanted)
    if source.kind == target.kind == "chan" and source.name == "chan":
        return identical(env, source.element, target.element)
    return identical(env, source, target)


def _represents(constant: Type, target: Type) -> Answer:
    if target.kind != "basic":
        return False
    if constant.name in ("string", "bool"):
        return constant.name == target.name
    if constant.name == "float64" and "int" in target.name:
        return None  # `1e3` does, `1.5` does not
    return target.name in NUMBERS


def implements(env: TypeEnvironment, given: Type, interface: Type) -> Answer:
    return every(answer for _, answer in requirements(env, given, interface))


def requirements(
    env: TypeEnvironment, given: Type, interface: Type, depth: int = 0
) -> Iterator[tuple[str, Answer]]:
    """Yield each method that an interface asks for ("" for a type set), and whether it is met."""
    shape = env.underlying(interface)
    if shape.kind != "interface" or depth > 20:
        yield "", None if shape.kind in (*_BLIND, "interface") else identical(env, given, interface)
        return
    for item in shape.args:
        if item.kind == "embedded":
            if not embeds(env, given, item.element):
                yield from requirements(env, given, item.element, depth + 1)
        elif item.kind == "union":
            terms = (_matches(env, given, term) for term in item.args)
            yield "", comparable(env, given) if item.name else some(terms)
        elif (member := env.member(given, item.name)).found:
            usable = member.is_method and not member.needs_address
            yield (
                item.name,
                usable and (member.type == item.element or identical(env, member.type, item.element)),
            )
        else:
            yield item.name, member.found


def embeds(env: TypeEnvironment, given: Type, interface: Type) -> bool:
    """Return whether one interface embeds another, and so has its methods, seen or not."""
    shape = env.underlying(given)
    return shape.kind == "interface" and any(item.args == (interface,) for item in shape.args)


def _matches(env: TypeEnvironment, given: Type, term: Type) -> Answer:
    if term.kind == "tilde":
        return identical(env, env.underlying(given), term.element)
    return implements(env, given, term)


def comparable(env: TypeEnvironment, type: Type, depth: int = 0) -> Answer:
    shape = env.underlying(type)
    if shape.kind in ("struct", "array", "member", "embedded") and depth < 20:
        return every(comparable(env, part, depth + 1) for part in shape.args)
    return None if shape.kind in _BLIND else shape.kind not in ("slice", "map", "func")


def convertible(env: TypeEnvironment, given: Type, wanted: Type) -> Answer:
    source, target = env.underlying(concrete(given)), env.underlying(wanted)
    if source.kind == target.kind == "pointer":
        source, target = env.underlying(source.element), env.underlying(target.element)
    elif source.kind == target.kind == "basic":
        numbers = source.name in NUMBERS and (target.name in NUMBERS or target.name == "string")
        return numbers or source == target
    elif {source.kind, target.kind} in ({"basic", "slice"}, {"slice", "array"}, {"slice", "pointer"}):
        return "string" in (source.name, target.name) or (None if source.kind == "slice" else False)
    return some([assignable(env, given, wanted), identical(env, source, target)])


def unify(env: TypeEnvironment, pattern: Type, given: Type, bindings: dict[Type, Type]) -> None:
    """Infer type parameters from an argument."""
    if pattern.kind == "parameter":
        if given.kind not in _BLIND and given != NIL and bindings.get(pattern, NIL).kind == "untyped":
            bindings[pattern] = given
        return
    if (pattern.kind == "named") != (given.kind == "named"):
        pattern, given = env.underlying(pattern), env.underlying(given)
        if pattern.kind in ("struct", "interface"):
            return
    if pattern.kind == given.kind and (pattern.kind != "named" or pattern.name == given.name):
        for inner, actual in zip(pattern.args, given.args, strict=False):
            unify(env, inner, actual, bindings)
