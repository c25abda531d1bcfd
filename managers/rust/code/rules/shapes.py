"""Whether literals, patterns and matches still fit a struct or an enum."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from ....common.syntax import child, text, walk
from ..model.inference import Inference
from ..model.items import Item
from ..model.nodes import ancestors, fields_of, parts
from ..usage.references import Reference
from .kinds import Change
from .signatures import Signatures, header, one_line

_FORMS = {
    "call_expression": "a tuple",
    "tuple_struct_pattern": "a tuple",
    "struct_expression": "a record",
    "struct_pattern": "a record",
}


def fields(signatures: Signatures, reference: Reference, before: Item, after: Item) -> Iterator[Change]:
    """Yield what changed in a struct or a variant that the code builds or takes apart."""
    node, advice = reference.syntax, f"It is now `{one_line(text(after.node))[:200]}`."
    named, is_open = _named(reference, before)
    if _form(after) != _form(before) and _form(after) != _FORMS.get(node.type) and (named or not is_open):
        yield Change("shape-changed", "proven", f"is now {_form(after)}, not {_form(before)}", advice)
        return
    offered = {field.name: field for field in after.members if not after.crate.switched_off(field.gates)}
    for name, place in named.items():
        old, new = next(before.member(name), None), offered.get(name)
        if old and old.public and not (new and new.public):
            yield Change("field-removed", "proven", "is private" if new else "was removed", "", place, name)
        elif old and new and text(place) != "_":
            yield from (change._replace(node=place, member=name) for change in signatures.value(old, new))
    added = [name for name in offered if not any(before.member(name)) and name not in named]
    hidden = [name for name in added if not offered[name].public]
    sealed = after.attribute("non_exhaustive") and not before.attribute("non_exhaustive")
    builds = reference.role != "pattern"
    if (sealed or hidden) and (builds or not is_open):
        fix = "Use its constructor." if builds else "Add `..` to the pattern."
        yield Change(
            "shape-changed",
            "proven",
            "can no longer be built or matched with a full list of its fields",
            fix,
            node,
        )
    elif added and not is_open:
        listed = ", ".join(f"`{header(offered[name])}`" for name in added)
        yield Change("field-added", "proven", f"has gained {listed}", advice if added[0].isdigit() else "")


def _form(item: Item) -> str:
    body = child(item.node, "body")
    if item.kind == "enum":
        return "an enum"
    return "a bare name" if not body else "a tuple" if body.type.startswith("ordered") else "a record"


def _named(reference: Reference, item: Item) -> tuple[dict[str, Node], bool]:
    """Return the fields that the code writes out, and whether `..` stands for the rest."""
    node = reference.syntax
    if node.type == "call_expression":
        return {str(number): one for number, one in enumerate(parts(child(node, "arguments")))}, False
    if node.type == "struct_expression":
        listed = parts(child(node, "body"))
    elif node.type.endswith("struct_pattern"):
        listed = fields_of(node)
    else:  # a bare name: a value, or a constructor that is passed on
        return {field.name: node for field in item.members}, False
    given = [one for one in listed if not text(one).startswith("..")]
    if node.type == "tuple_struct_pattern":
        return {str(number): one for number, one in enumerate(given)}, len(given) < len(listed)
    return {text(child(one, "field") or child(one, "name") or one): one for one in given}, len(given) < len(
        listed
    )


def exhaustive(reference: Reference, before: Item, after: Item) -> Iterator[Change]:
    """Yield a change if the match around this pattern no longer covers the enum."""
    arm = next((one for one in ancestors(reference.syntax) if one.type in ("match_arm", "block")), None)
    match = arm.parent.parent if arm and arm.type == "match_arm" and arm.parent else None
    if not arm or not match or before.attribute("non_exhaustive"):
        return
    old, new = (
        [one.name for one in item.members if not item.crate.switched_off(one.gates)]
        for item in (before, after)
    )
    patterns = [one for other in parts(arm.parent) if (one := child(other, "pattern"))]
    words = [{text(node) for node in walk(pattern) if not node.child_count} for pattern in patterns]
    head = text(child(arm, "pattern")).partition("(")[0]
    catch_all = rf"(ref )?[a-z_]\w*|{re.escape(head)}\(\s*[a-z_.][\w.]*\s*\)"
    for pattern, used in zip(patterns, words, strict=True):
        if used.isdisjoint(old) and re.fullmatch(catch_all, text(pattern)):
            return
    listed_names = set().union(*words)
    added = [name for name in new if name not in old and name not in listed_names]
    if not set(old) <= listed_names:
        return  # some arm must already catch the rest
    if after.attribute("non_exhaustive"):
        yield Change("match-incomplete", "proven", "is now non-exhaustive", "Add a `_` arm.", match)
    elif added:
        listed = ", ".join(f"`{name}`" for name in added)
        yield Change(
            "match-incomplete",
            "proven",
            f"has gained {listed}, which this match misses",
            "Add an arm for each.",
            match,
        )


def has_trait(inference: Inference, item: Item, name: str) -> bool:
    """Return whether a type derives or implements a trait."""
    impls = (impl for impl in inference.impls(item) if not item.crate.switched_off(impl.gates))
    is_derived = re.search(rf"derive\([^)]*\b{re.escape(name)}\b", " ".join(item.attributes))
    return bool(is_derived) or any(inference.implemented(impl).name == name for impl in impls)
