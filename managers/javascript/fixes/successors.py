"""Finds the names that may have taken the place of a member. None of them is checked here."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property

from msgspec.structs import replace
from tree_sitter import Node

from depbump.api.analysis import AnalysisRequest
from depbump.records.wording import folded

from ...analysis.leads import versions_between
from ...analysis.replacements import Ground, Replacement, advice, advice_in_notes, is_spelled_alike
from ...common.syntax import text, walk
from ..code.model.declarations import Part, Shape, expand, member
from ..code.model.values import Function, kind_of
from ..code.rules.visit import Visit, function_of, parameter_names
from ..code.source import child, essence, field, first, parameters, parts
from ..versions import VERSIONS
from .remarks import Remarks
from .trials import Place

_CHOICE = re.compile(
    r"""(?i)\buse (?:the )?[`'"]?[\w$.#]+(?:\(\))?[`'"]?(?: \w+)?(?:,| or| and| with| in combination with)"""
    r"""(?: or)?(?: use)?(?: the)? (?:`|[\w$]+(?:\.\w|\())"""
)
MOST_COMPARED, MOST_RELATED = 600, 150
_TURNING = frozenset("not no un non asy syn uns all is has on off set rem del dis".split())
"""The starts of words that make another thing of a name, such as `unsafe`, `async` and `remove`."""
_CONVERTS = "unary_expression", "binary_expression", "member_expression", "subscript_expression", "arguments"
"""Where a call's result is made into something else."""
_WORD = re.compile(r"[\w$]+")
_DATA = r"""\{[^{}]*\}|\[[^\[\]]*\]|[-\d"'`/][^;\n]*"""
_WARNING = re.compile(r"(?i)warn|deprecat")


class History:
    """What the old version, the new one and a few between them say of names."""

    def __init__(self, request: AnalysisRequest) -> None:
        self.request = request

    def _of(self, version: str) -> Remarks:
        return Remarks(self.request.registry.archive(self.request.dependency.name, version))

    @cached_property
    def ends(self) -> list[Remarks]:
        return [self._of(self.request.current), self._of(self.request.target)]

    @cached_property
    def versions_between(self) -> list[str]:
        return versions_between(self.request, VERSIONS)

    @cached_property
    def between(self) -> list[Remarks]:
        return [self._of(one) for one in reversed(self.versions_between)]

    def said_of(
        self, name: str, visit: Visit | None = None, is_between: bool = False
    ) -> Iterator[tuple[str, bool]]:
        """Yield each message on the name, and whether it is surely about the one that `visit` takes."""
        own = known_as(visit) if visit else set()
        for remarks in self.between if is_between else self.ends:
            yield from remarks.deprecations(name)
            said = [(message, not owner or folded(owner) in own) for message, owner in remarks.messages(name)]
            yield from [one for one in said if one[1]] or said * (len({one[0] for one in said}) == 1)

    def described_alike(self, name: str) -> Iterator[Replacement]:
        if successor := self.ends[0].described_alike(name, self.ends[1]):
            yield Replacement("name", name, successor, "likeness")

    def noted(self, name: str) -> Iterator[Replacement]:
        """Yield what the notes give. Of several names in one entry, it is for the one most like it."""
        notes = self.request.replacements
        for found in advice_in_notes(notes, name):
            rivals = {_last(old) for old, new in notes.items() if new.removesuffix("()") == found.new}
            successor = words(_last(found.new))
            others = [len(successor & words(one)) for one in rivals - {_last(name), _last(found.new)}]
            if not others or len(successor & words(_last(name))) >= max(*others, 1):
                yield found


def known_as(visit: Visit) -> set[str]:
    """Return the folded words of all the names that a step goes by."""
    return {folded(word) for one in (visit.name, *visit.aliases) for word in re.split(r"[./]", one)}


def is_choice(message: str) -> bool:
    """Return whether a message offers several names, or one that needs another. A person must choose."""
    return bool(_CHOICE.search(" ".join(message[:2000].split())))


def advised(messages: Iterator[tuple[str, bool]], name: str) -> Iterator[Replacement]:
    for message, is_sure in messages:
        yield from (replace(one, exact=one.exact and is_sure) for one in advice(message, name))


def by_code(visit: Visit, owner: Place) -> Iterator[Replacement]:
    """Yield the names that the archives show to be the same thing."""
    old, new, gone = visit.pair.old, visit.pair.new, visit.reference.name
    was, before = function_of(visit.before.value), visit.before.owner
    declared = {one.node for one in visit.shape(old) if isinstance(one, Part)}

    def is_alias(name: str) -> bool:
        if visit.reference.typed and visit.parent:
            return any(
                isinstance(one, Part) and one.node in declared
                for one in member(visit.parent.shape(old), name)
            )
        return old.member(before, name) is visit.before.value

    def with_its(code: Callable[[Function | None, Function | None], bool]) -> Iterator[str]:
        gained = (name for name in names if was and (name == "default" or not old.has(before, name)))
        return (name for name in gained if code(was, function_of(new.member(owner.value, name))))

    names = (
        owner.names[:MOST_COMPARED]
        if visit.before.kind in ("function", "object") or visit.reference.typed
        else []
    )
    grounds: dict[Ground, Iterator[str]] = {
        "alias": filter(is_alias, names),
        "forwarder": _forwarded_to(visit, was),
        "same-body": with_its(has_same_body),
        "likeness": with_its(_has_same_text),
    }
    for ground, found in grounds.items():
        yield from (Replacement("name", gone, name, ground) for name in found)


def _forwarded_to(visit: Visit, function: Function | None) -> Iterator[str]:
    """Yield the sibling that the old code only hands its arguments to, or the type that it was a name for."""
    for part in visit.shape(visit.pair.old):
        value = (
            (field(part.node, "value") or first(field(part.node, "type"))) if isinstance(part, Part) else None
        )
        if value and value.type == "type_query":
            yield text(first(value))
        elif (
            value
            and value.type == "type_identifier"
            and visit.reference.typed
            and field(value.parent, "value")
        ):
            yield text(value)
    call = returned_by(function)
    callee = text(field(call, "function"))
    for name in re.findall(r"^(?:this\.|(?:module\.)?exports\.)?([\w$]+)(?:\.apply)?$", callee):
        if "exports." in callee and (
            not visit.is_api or [one for one in visit.members if one != "default"] != [visit.reference.name]
        ):
            continue
        is_namesake = callee.startswith(name) and visit.pair.old.has(visit.before.owner, name)
        if function and _passes_on(function, call) and (not is_namesake or is_sibling(visit, function, name)):
            yield name


def _passes_on(function: Function, call: Node | None) -> bool:
    """Return whether a call in a function gets that function's arguments as they came."""
    given, names = re.sub(r"\s", "", text(field(call, "arguments")))[1:-1], parameter_names(function)
    written = [re.sub(r"\s", "", text(one)) for one in parameters(function.node)] if function.node else []
    is_plain = not any("=" in one for one in written) and given in (",".join(names), ",".join(written))
    return is_plain or given in ("...arguments", "this,arguments", f"this,{','.join(names)}")


def is_sibling(visit: Visit, function: Function, name: str) -> bool:
    """Return whether a variable of the old function holds the member of that name which stood beside it."""
    old, scope = visit.pair.old, function.scope.owner(name)
    return bool(scope and old.machine.force(scope.slots[name]) is old.member(visit.before.owner, name))


def differs(visit: Visit, name: str, place: Place) -> bool:
    """Return whether the old code shows that a successor would give another result."""
    was, now = visit.before.value, place.value
    if isinstance(was, str | float | bool) and type(was) is type(now):
        return was != now
    if not (function := function_of(was)) or not function.node or function.class_node:
        return False
    callees = {
        one: text(field(one, "function")) for one in walk(function.node) if one.type == "call_expression"
    }
    calls = [
        one
        for one, callee in callees.items()
        if _last(callee.removesuffix(".apply")) == name
        and callee.split(".")[0] not in parameter_names(function)
    ]
    is_converted = any(one.parent and one.parent.type in _CONVERTS for one in calls)
    if is_converted or not all(_passes_on(function, one) for one in calls):
        return True
    count = len(parameters(function.node))  # it dropped any further arguments
    has_surplus = visit.reference.escapes or any(
        len(one.reference.arguments) > count for one in visit.children
    )
    is_cut = bool(calls) and not re.search(r"\barguments\b|\.\.\.", text(function.node))
    return is_cut and has_surplus and len(parameter_names(function_of(now))) > count


def is_in_doubt(visit: Visit, name: str, place: Place) -> bool:
    """Return whether only a message's word says that a successor does what the old function did."""
    was, now = function_of(visit.before.value), function_of(place.value)
    if not (was and now and was.node and now.node) or was.class_node:
        return False
    body = text(field(was.node, "body"))
    if re.search(rf"(?<![\w$]){re.escape(name)}(\.apply)?\(", body):
        is_void = body.startswith("{") and not re.search(r"\breturn\b *[^\s;}]", body)
        results = (one.reference for one in visit.children if one.is_call)
        return is_void and any(one.is_read or one.children for one in results)
    beside = function_of(visit.pair.old.member(visit.before.owner, name))
    gone = visit.reference.name
    if not beside and is_spelled_alike(gone, name):
        return False  # a like name vouches for new code
    other = text((beside or now).node)
    calls_it = re.search(rf"(?<![\w$]){re.escape(gone)}\(", other.partition(")")[2])
    return not calls_it and not _works_with(was) <= set(_WORD.findall(other))


def _works_with(function: Function) -> set[str]:
    """Return the words of a function's code, apart from its parameters and from what warns or throws."""
    body = field(function.node, "body")
    is_block = body is not None and body.type == "statement_block"
    listed = function.scope.unit.source.outline.statements(body) if body and is_block else [body]
    work = (
        one
        for one in listed
        if one and one.type not in ("comment", "throw_statement") and not _only_warns(one)
    )
    return set(_WORD.findall(" ".join(map(text, work)))) - {*parameter_names(function), "return"}


def returned_by(function: Function | None) -> Node | None:
    """Return the expression that a function consists of, apart from warnings."""
    body = field(function.node, "body") if function and not function.class_node else None
    if not function or not body or body.type != "statement_block":
        return body
    listed = [one for one in function.scope.unit.source.outline.statements(body) if one.type != "comment"]
    if listed and listed[-1].type == "return_statement" and all(_only_warns(one) for one in listed[:-1]):
        return first(listed[-1])
    return None


def _only_warns(statement: Node) -> bool:
    """Return whether a statement is a call that warns, perhaps with a flag to do that only once."""
    if statement.type in ("if_statement", "statement_block"):
        inner = [field(statement, "consequence")] if statement.type == "if_statement" else parts(statement)
        return not field(statement, "alternative") and all(one and _only_warns(one) for one in inner)
    done = first(statement) if statement.type == "expression_statement" else None
    named = field(done, "function") or (field(done, "left") if text(field(done, "right")) == "true" else None)
    return bool(_WARNING.search(text(named)))


def own_warnings(visit: Visit) -> Iterator[tuple[str, bool]]:
    """Yield the deprecation of the very definition, and the warning that its code starts with."""
    yield from ((one, True) for one in (visit.deprecation(0), visit.deprecation(1)) if one)
    function = function_of(visit.before.value)
    opening = text(function.node)[:500].partition("{")[2] if function and function.node else ""
    if found := re.match(r"""\s*[\w$.]*(?i:warn|deprecat)\w*\(\s*(["'`])(.*?)\1\s*[,)]""", opening):
        yield found[2], True


def by_likeness(visit: Visit, owner: Place) -> Iterator[Replacement]:
    """Yield the one name that is spelt like the old, has its parameters or is declared in its place."""
    old, gone, kind = visit.pair.old, visit.reference.name, visit.before.kind
    before = visit.parent.shape(old) if visit.parent else []
    names = [one for one in owner.names if one[0].isupper() == gone[0].isupper()]

    def is_fresh(name: str) -> bool:
        is_new = not old.has(visit.before.owner, name) and not any(member(before, name))
        return is_new and kind_of(owner.model.member(owner.value, name)) in (kind, "")

    own, context = words(gone), words(visit.name)
    related = [
        name for name in names if own & words(name) or name.startswith(gone) or _abbreviates(gone, name)
    ][:MOST_RELATED]
    fresh = list(filter(is_fresh, related))
    is_known = bool(kind or visit.reference.typed or visit.is_called)  # of other data, words say too little
    tries: tuple[Callable[[], list[str]], ...] = (
        lambda: [name for name in names if folded(name) == folded(gone)],
        lambda: [name for name in fresh if _abbreviates(gone, name)],
        lambda: [name for name in fresh if is_known and re.fullmatch(f"{re.escape(gone)}[a-z]{{1,5}}", name)],
        lambda: closest([name for name in fresh if is_known and _is_nested(gone, name)], context),
        lambda: [name for name in fresh if _has_same_parameters(visit, owner.at([name], visit))],
        lambda: [name for name in related if f"{name}Sync" == gone and _has_same_result(visit, owner, name)],
        lambda: in_its_place(gone, before, owner.shape),
    )
    alike = next((found for attempt in tries if len(found := attempt()) == 1), [])
    yield from (Replacement("name", gone, name, "likeness") for name in alike)


def closest(names: list[str], wanted: set[str]) -> list[str]:
    """Return the names that have most of the wanted words, and of those the ones with the fewest others."""
    ranks = {name: (len(words(name) & wanted), -len(words(name) - wanted)) for name in names}
    return [name for name, rank in ranks.items() if rank == max(ranks.values())]


def _is_nested(gone: str, name: str) -> bool:
    """Return whether one name is the other with a word or two more, none of which turns its meaning."""
    was, now = words(gone), words(name)
    return (was <= now or now <= was) and len(was ^ now) <= 2 and not (was ^ now) & _TURNING


def _has_same_parameters(visit: Visit, place: Place | None) -> bool:
    was = parameter_names(function_of(visit.before.value))
    is_telling = len([name for name in was if len(name) > 3 and not re.match("opt|arg|callback", name)]) > 1
    return is_telling and place is not None and was == parameter_names(function_of(place.value))


def _has_same_result(visit: Visit, owner: Place, name: str) -> bool:
    """Return whether a name is now declared with the very type that the old one had."""
    shapes = visit.shape(visit.pair.old), member(owner.shape, name)
    was, now = (
        {
            text(field(one.node, "return_type") or field(one.node, "type")).split(" => ")[-1]
            for one in each
            if isinstance(one, Part)
        }
        for each in shapes
    )
    return was == now and bool(was - {""})


def in_its_place(gone: str, before: Shape, after: Shape) -> list[str]:
    """Return the new member that is declared after the same neighbour, with the same type and last word."""

    def declared(shape: Shape) -> dict[str, tuple[str, str, str]]:
        found = {}
        for body in expand(shape, "value"):
            members = parts(body.node) if isinstance(body, Part) else []
            names = [text(field(one, "name")) for one in members]
            for previous, name, node in zip(["", *names], names, members, strict=False):
                if not name:
                    continue
                ending = re.split(r"(?=[A-Z][a-z])|_", name)[-1].lower()
                found[name] = previous, ending, "".join(text(node).partition(name)[2].split())
        return found

    was, now = declared(before), declared(after)
    is_switch = "boolean" in was.get(gone, "   ")[2]  # its successor may mean the opposite
    return [
        name for name, facts in now.items() if name not in was and facts == was.get(gone) and not is_switch
    ]


def has_same_body(was: Function | None, now: Function | None) -> bool:
    """Return whether two functions have the same code, and the constants that it names the same values."""
    if not (was and now and _has_same_text(was, now)):
        return False
    pairs = ((_constant(was, name), _constant(now, name)) for name in set(_WORD.findall(text(was.node))))
    return all(before == after for before, after in pairs if before and after)


def _constant(function: Function, name: str) -> str:
    """Return the value of a variable outside a function, if it is written out as data."""
    if not (scope := function.scope.owner(name)):
        return ""
    if isinstance(value := scope.slots[name], str | float | bool):
        return repr(value)
    written = re.search(rf"\b(?:const|let|var) {re.escape(name)} *= *({_DATA})", scope.unit.source.content)
    return "".join(written[1].split()) if written else ""


def _has_same_text(was: Function | None, now: Function | None) -> bool:
    if (
        not was
        or not now
        or not was.node
        or not now.node
        or len(parameters(was.node)) != len(parameters(now.node))
    ):
        return False
    (old_kind, old), (new_kind, new) = _code(was.node), _code(now.node)
    return len(old) > 20 and (old_kind, old) == (new_kind, new) and was.scope.frame.parent is None


def _code(function: Node) -> tuple[list[bool], bytes]:
    """Return whether a function is `async` and a generator, and its essence from its parameters on."""
    start = (field(function, "parameters") or field(function, "parameter") or function).start_byte
    code = (function.text or b"")[start - function.start_byte :]
    return [bool(child(function, one)) for one in ("async", "*")], essence(code)


def words(name: str) -> set[str]:
    """Return the first letters of each word of a name, so that `eval` and `evaluate` share theirs."""
    return {one.lower()[:3] for one in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)}


def _last(name: str) -> str:
    return re.split(r"[.#]", name.removesuffix("()"))[-1]


def _abbreviates(short: str, long: str) -> bool:
    """Return whether a name with no vowel is short for another, as `pkg` is for `packageJson`."""
    letters = iter(long.lower())
    is_contraction = len(short) > 2 and not re.search(r"[aeiou]", short[1:])
    return is_contraction and short[0] == long[0] and all(letter in letters for letter in short.lower())
