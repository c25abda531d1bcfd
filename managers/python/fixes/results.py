"""Mends the code around a member whose value now has another form."""

from tree_sitter import Node

from ...analysis.replacements import Fix, Replacement, Trial, best_fix
from ...common import syntax
from ..code.rules.change import Change
from .source_file import SourceFile, argument_list, is_assigned, reference

RESHAPED = "now-property", "now-method", "result-type", "result-unwrapped"
"""The rules whose changes are mended here."""


def reshape(change: Change, file: SourceFile, node: Node) -> Fix | None:
    """Add or drop a pair of brackets, or drop a step that the result no longer needs."""
    only = Replacement("call", syntax.text(node), "", "signature")
    return best_fix([only], lambda _: _trial(change, file, node))


def _trial(change: Change, file: SourceFile, node: Node) -> Trial | None:
    listed, owner, name = argument_list(node), syntax.child(reference(node), "object"), syntax.text(node)
    if change.rule == "now-method":
        edits = [file.between(node.end_byte, node.end_byte, "()")]
        return Trial(change.fix, [] if is_assigned(reference(node)) else edits)
    if change.rule == "now-property":
        return Trial(change.fix, [file.replace(listed, "")] if listed and not listed.named_children else [])
    if (
        change.rule == "result-unwrapped"
        and owner
        and change.about == name
        and not is_assigned(reference(node))
    ):
        return Trial(f"Drop `.{name}`.", [file.between(owner.end_byte, node.end_byte, "")])
    encoding = (
        syntax.text(listed).lower().strip("()'\"").replace("-", "").removeprefix("encoding=").lstrip("'\"")
    )
    is_conversion = name in ("decode", "encode") and encoding in ("", "utf8", "ascii")
    if is_conversion and owner and listed and change.about in ("str", "bytes"):
        return Trial(f"Drop `.{name}()`.", [file.between(owner.end_byte, listed.end_byte, "")])
    return None
