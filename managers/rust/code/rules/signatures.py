"""Whether the way that code uses an item still fits the item's new declaration."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from depbump.records.analysis import Certainty
from depbump.records.wording import count

from ....common.syntax import child, text
from ..model.inference import UNKNOWN, Inference, Type, is_published, takes_self, type_parameters
from ..model.items import Item
from ..model.nodes import ancestors, parts
from ..model.resolver import Found
from ..usage.references import Reference
from . import macros
from .kinds import Change
from .type_changes import TypeChanges

_WRAPPERS = "Result", "Option"
_UNWRAPS = "unwrap", "expect"
_IGNORES_ERROR = *_UNWRAPS, "ok", "is_ok", "is_err", "unwrap_or", "unwrap_or_default"


class Signatures:
    def __init__(self, old: Inference, new: Inference, types: TypeChanges) -> None:
        self.old, self.new, self.types = old, new, types

    def function(self, reference: Reference, before: Item, after: Item) -> Iterator[Change]:
        holder = self._holder(before)
        old, new = self.old.parameters(before), self.new.parameters(after, holder)
        call = reference.syntax if reference.syntax.type == "call_expression" else None
        certainty: Certainty = "proven" if call else "likely"
        advice = f"It is now `{header(after)}`."
        given = len(parts(child(call, "arguments"))) + (reference.role == "method") if call else None
        if len(old) != len(new) == given:
            return  # written for the new release, as on a branch under review
        if len(old) != len(new):
            rule = "more-arguments" if len(new) > len(old) else "fewer-arguments"
            number, was = len(new) - takes_self(after), len(old) - takes_self(before)
            if number != was:
                summary = f"takes {count(number, 'argument')}, not {was}"
            else:
                summary = "now takes `self`" if takes_self(after) else "no longer takes `self`"
            yield Change(rule, certainty, summary, advice)
        else:
            yield from self._parameters(reference, old, new, advice)
        if _is("unsafe", after) and not _is("unsafe", before) and not _in_unsafe(reference.syntax):
            yield Change("qualifier-changed", certainty, "is now unsafe", "Call it in an `unsafe` block.")
        if _is("const", before) and not _is("const", after) and _in_constant(reference.syntax):
            yield Change("qualifier-changed", "proven", "is no longer a `const fn`", advice)
        stated = parts(call and (callee := child(call, "function")) and child(callee, "type_arguments"))
        if stated and len(type_parameters(before.node)) != len(type_parameters(after.node)):
            yield Change("generics-changed", "proven", "has different type parameters", advice)
        if call:
            kept = {name for name, kind in self.new.bindings(after, holder).items() if kind.name == "impl"}
            yield from self._new_conditions(before, after, kept)
        results = self.old.value(before), self.new.value(after, holder)
        if _is("async", before) != _is("async", after) and not any("Future" in str(one) for one in results):
            now = _is("async", after)
            fix = "Add `.await`." if now else "Drop the `.await`."
            if not (call and call.parent) or now != (call.parent.type == "await_expression"):
                yield Change("async-changed", certainty, "is now async" if now else "is no longer async", fix)
        else:
            yield from self._result(call, *results, advice)

    def _holder(self, member: Item) -> Type:
        """Return the new type that a member is compared on, however generic that has become."""
        return self.types.holder(self.old.bindings(member).get("Self", UNKNOWN))

    def _new_conditions(self, before: Item, after: Item, chosen: set[str]) -> Iterator[Change]:
        """Yield a new bound on the type parameters that the code has `chosen`. A moved one is not new."""
        bindings = self.old.bindings(before)
        had = (bound for name, kind in bindings.items() if name != "Self" for bound in kind.arguments)
        known = {
            *_conditions(self.old, before, set(bindings)),
            *(_key(self.types.successor(one)) for one in had),
        }
        unmet = [one for key, one in _conditions(self.new, after, chosen).items() if key not in known]
        if unmet:
            yield Change(
                "bound-added", "likely", f"now needs `{min(unmet)}`", f"It is now `{header(after)}`."
            )

    def _parameters(
        self, reference: Reference, old: list[tuple[str, Type]], new: list[tuple[str, Type]], advice: str
    ) -> Iterator[Change]:
        given: list[Node | None] = [None] if reference.role == "method" else []
        given += [*parts(child(reference.syntax, "arguments")), *[None] * len(old)]
        for (_, before), (name, after), argument in zip(old, new, given, strict=False):
            if name == "self":
                # A temporary can be borrowed in any way, and `&self` takes any receiver.
                callee = child(reference.syntax, "function")
                receiver = callee and child(callee, "value")
                lent = before.name == "Self" and receiver and receiver.type == "call_expression"
                if after.name == "&" or lent or str(before) == str(after):
                    continue
            elif self.types.accepts(before, after) or (literal := _fits(argument, after)):
                continue
            proven = name != "self" and (literal is False or _stays_scalar(argument, before, after))
            summary = f"takes `{name}` as {_instead(after, before)}"
            yield Change("argument-type", "proven" if proven else "likely", summary, advice)
        was, now = [name for name, _ in old], [name for name, _ in new]
        if was != now and sorted(was) == sorted(now):
            yield Change("arguments-reordered", "likely", "takes its arguments in another order", advice)

    def _result(self, call: Node | None, old: Type, new: Type, advice: str) -> Iterator[Change]:
        consumer = _consumer(call)
        if old.name == new.name == "Result" and consumer in _IGNORES_ERROR:
            old, new = (Type("Result", (one.argument(),)) for one in (old, new))
        if self.types.provides(old, new):
            return
        gained = new.name in _WRAPPERS and old.name not in _WRAPPERS
        lost = old.name in _WRAPPERS and new.name not in _WRAPPERS
        if consumer == ";" and not (gained and new.name == "Result"):
            return
        if gained and self.types.same(old, new.argument()):
            if consumer == "?":
                return
            advice = f"Handle the `{new.name}`, such as with `?`."
        on_inner = old.bare.item and is_published(old.bare) and consumer in self.old.supplied(old.bare.item)
        proven = (lost and consumer in ("?", *_UNWRAPS) and is_published(new)) or (gained and on_inner)
        summary = f"returns {_instead(new, old)}"
        yield Change("result-type", "proven" if proven else "likely", summary, advice)

    def value(self, before: Item, after: Item) -> Iterator[Change]:
        old, new = self.old.value(before), self.new.value(after, self._holder(before))
        if not self.types.same(old, new):
            yield Change("value-type", "likely", f"is of type {_instead(new, old)}")

    def handed_on(self, old: Type, new: Type) -> Iterator[Change]:
        """Yield a change to what `for`, an index, `.await` and `*` take out of a value."""
        for name in "Item", "Output", "Target":
            now = list(self.new.associations(new, name))
            for was in self.old.associations(old, name) if now else ():
                if not any(self.types.provides(was, one) for one in now):
                    yield Change(
                        "associated-type", "likely", f"has the `{name}` type {_instead(now[0], was)}"
                    )
                    break

    def named_type(self, reference: Reference, before: Item, after: Item) -> Iterator[Change]:
        holder = reference.syntax.parent
        stated = parts(holder and child(holder, "type_arguments")) if "type" in reference.syntax.type else []
        number = sum(one.type not in ("lifetime", "type_binding") for one in stated)
        advice = f"It is now `{header(after)}`."
        sorts = [[one.type for one in type_parameters(item.node)][:number] for item in (before, after)]
        fits = _takes(after, number) and sorts[0] == sorts[1]
        if "type" in reference.syntax.type and _takes(before, number) and not fits:
            yield Change("generics-changed", "proven", "has different type parameters", advice)
        elif _lifetimes(before) != _lifetimes(after) and _must_state_lifetimes(reference.syntax, stated):
            yield Change("generics-changed", "proven", "has different lifetime parameters", advice)
        elif number and before.kind == after.kind != "type":
            chosen = {text(child(one, "name")) for one in type_parameters(after.node)[:number]}
            yield from self._new_conditions(before, after, chosen)
        old, new = self.old.instance(Found(before)), self.new.instance(Found(after))
        if not (is_published(old) and is_published(new)) and not self.types.same(old, new):
            yield Change("value-type", "likely", f"stands for {_instead(new, old)}")

    def implementation(self, reference: Reference, before: Item, after: Item) -> Iterator[Change]:
        """Yield what changed in a trait that the code implements."""
        impl = Item("impl", "", reference.syntax, reference.scope)
        stated = parts((trait := child(impl.node, "trait")) and child(trait, "type_arguments"))
        if not _takes(after, sum(one.type != "lifetime" for one in stated)):
            yield Change(
                "impl-mismatch", "proven", "has different type parameters", f"It is now `{header(after)}`."
            )
        written = {member.name: member for member in impl.members}
        for wanted in after.members:
            optional = any(child(wanted.node, part) for part in ("body", "value", "default_type"))
            if not optional and wanted.name not in written and not after.crate.switched_off(wanted.gates):
                was_optional = all(child(one.node, "body") for one in before.member(wanted.name))
                if was_optional:
                    fix = f"Add `{header(wanted)}`."
                    yield Change("impl-mismatch", "proven", "must now be implemented", fix, None, wanted.name)
        for name, member in written.items():
            old, new = next(before.member(name), None), next(after.member(name), None)
            if old and not new and not macros.may_generate([after.scope], after.name, name):
                yield Change("impl-mismatch", "proven", "is no longer in the trait", "", member.node, name)
            elif old and new and old.kind == "function" and (certainty := self._override(old, new)):
                if _spelled(self.new, member) == _spelled(self.new, new):
                    continue
                fix = f"Change it to `{header(new)}`."
                yield Change("impl-mismatch", certainty, "has another signature", fix, member.node, name)
        bounds = [
            inference.evaluate(child(item.node, "bounds"), item.scope, {})
            for inference, item in ((self.old, before), (self.new, after))
        ]
        if bounds[1].arguments and not self.types.accepts(bounds[0], bounds[1]):
            needed = str(bounds[1]).removeprefix("impl ")
            yield Change("impl-mismatch", "likely", f"now needs `{needed}` of its implementers")
        if _is("unsafe", before) != _is("unsafe", after):
            yield Change(
                "impl-mismatch",
                "proven",
                "is now `unsafe`" if _is("unsafe", after) else "is no longer `unsafe`",
                f"It is now `{header(after)}`.",
            )

    def _override(self, before: Item, after: Item) -> Certainty | None:
        old, new = _signature(self.old, before), _signature(self.new, after)
        if len(old) != len(new):
            return "proven"
        differing = [pair for pair in zip(old, new, strict=True) if not self.types.same(*pair)]
        if differing:
            vague = any(re.search(r"\bimpl\b|\b_", str(kind)) for pair in differing for kind in pair)
            return "likely" if vague else "proven"
        return "likely" if _is("async", before) != _is("async", after) else None


def _instead(new: Type, old: Type) -> str:
    return (
        f"`{new}`, not `{old}`"
        if str(new) != str(old)
        else f"`{new}`, with another type behind the same name"
    )


def _signature(inference: Inference, function: Item) -> list[Type]:
    return [*(kind for _, kind in inference.parameters(function)), inference.value(function)]


def _spelled(inference: Inference, function: Item) -> tuple[list[Item | str], bool]:
    kinds = (part for kind in _signature(inference, function) for part in kind.all())
    return [kind.item or kind.name for kind in kinds], _is("async", function)


def _conditions(inference: Inference, item: Item, chosen: set[str]) -> dict[str, str]:
    """Return the bounds that no parameter's type shows: those on a result, on the owner, and on other types.

    A type parameter may be renamed, so the key of its bound leaves its name out.
    """
    bindings = inference.bindings(item)
    own = {text(child(one, "name")) for one in type_parameters(item.node)}
    shown = own.intersection(re.findall(r"\w+", text(child(item.node, "parameters"))))
    found = {
        _key(bound): f"{name}: {bound}"
        for name in sorted(chosen - shown - {"Self"})
        for bound in bindings[name].arguments
        if "Fn" not in str(bound)
    }
    for predicate in parts(next((one for one in item.node.children if one.type == "where_clause"), None)):
        if (left := text(child(predicate, "left"))) and left not in bindings and "::" not in left:
            bounds = inference.evaluate(
                child(predicate, "bounds"), item.scope, dict.fromkeys(bindings, UNKNOWN)
            )
            is_own = is_published(inference.evaluate(child(predicate, "left"), item.scope, {}))
            named = "its own" if is_own else left  # the crate may rename its type, and meets the bound itself
            found |= {f"{named}: {bound}": f"{left}: {bound}" for bound in bounds.arguments}
    return found


def _key(bound: Type) -> str:
    """Return a bound's text without the bounds of its type parameters, which are compared apart."""
    return " ".join([bound.name, *("_" if one.name == "impl" else _key(one) for one in bound.arguments)])


def header(item: Item) -> str:
    """Return an item's declaration on one line, for a message."""
    return one_line(item.head).removeprefix("pub ").rstrip(";,")[:300]


def one_line(code: str) -> str:
    return " ".join(re.sub(r"(?m)(^|\s)//.*", "", code).split()).replace("( ", "(").replace(", )", ")")


def _is(modifier: str, item: Item) -> bool:
    return _has_modifier(modifier, item.node)


def _has_modifier(modifier: str, node: Node) -> bool:
    marks = (one for one in node.children if one.type in ("function_modifiers", modifier))
    return any(modifier in text(mark).split() for mark in marks)


def _in_unsafe(node: Node) -> bool:
    return any(_has_modifier("unsafe", one) for one in ancestors(node) if one.type != "impl_item")


def _in_constant(node: Node) -> bool:
    holders = (one for one in ancestors(node) if one.type.endswith(("_item", "closure_expression")))
    return next((one.type in ("const_item", "static_item") for one in holders), False)


def _consumer(call: Node | None) -> str:
    """Return what takes a call's result: `;`, `?`, a method's name, or "" for anything else."""
    holder = next((one for one in ancestors(call) if one.type != "await_expression"), None) if call else None
    if holder is None:
        return ""
    if holder.type == "expression_statement" or text(child(holder, "pattern")) == "_":
        return ";"
    return "?" if holder.type == "try_expression" else text(child(holder, "field"))


_LITERALS = {
    "integer_literal": r"[iu](\d+|size)",
    "float_literal": r"f\d+",
    "boolean_literal": "bool",
    "char_literal": "char",
    "string_literal": r"&str",
}


def _fits(argument: Node | None, kind: Type) -> bool | None:
    """Return whether a literal is of this type, or None for other arguments and converting types."""
    pattern = _LITERALS.get(argument.type) if argument else None
    if not pattern or text(argument).startswith("b") or re.search(r"\d_?[iuf](\d+|size)$", text(argument)):
        return None
    if kind.name == "impl":
        converts = pattern == "&str" and re.fullmatch(
            r"impl (Into<(String|PathBuf|Cow<str>)>|AsRef<(str|Path|\[u8\])>)", str(kind)
        )
        return True if converts else None
    if re.fullmatch(pattern, str(kind)):
        return True
    return (
        False
        if is_published(kind)
        or re.fullmatch(rf"{'|'.join(_LITERALS.values())}|String|Duration|PathBuf|(Option|Vec)<.*", str(kind))
        else None
    )


def _stays_scalar(argument: Node | None, old: Type, new: Type) -> bool:
    """Return whether an argument is fixed as a number, where a reference or a wrapper is now taken."""
    is_fixed = argument and argument.type in ("field_expression", "unary_expression", "type_cast_expression")
    is_scalar = re.fullmatch(r"[iuf](\d+|size)|bool|char", old.name)
    return bool(is_fixed and is_scalar and (new.name in ("&", "&mut", *_WRAPPERS) or is_published(new)))


def _takes(item: Item, number: int) -> bool:
    parameters = type_parameters(item.node)
    needed = sum(not (child(one, "default_type") or child(one, "value")) for one in parameters)
    return needed <= number <= len(parameters)


def _lifetimes(item: Item) -> int:
    return len(parts(child(item.node, "type_parameters"))) - len(type_parameters(item.node))


def _must_state_lifetimes(node: Node, stated: list[Node]) -> bool:
    """Return whether a type's lifetimes must be written here, as in another type's declaration."""
    holder = next((one.type for one in ancestors(node) if one.type.endswith("_item")), "")
    declared = "type" in node.type and holder in ("struct_item", "enum_item", "type_item")
    return declared or any(one.type == "lifetime" for one in stated)
