"""Rewrites syntax that the running Python may not know into older syntax on the same lines."""

import re

from tree_sitter import Node

from ....common import syntax


def downgrade(text: str) -> str:
    """Return code that uses the same names on the same lines, and that Python 3.11 can parse."""
    text = re.sub(r"(?m)^([ \t]*)lazy +(?=import |from )", r"\1", text)
    text = re.sub(r"(?m)^([ \t]*except\*? +)([\w.]+(?:, *[\w.]+)+):", r"\1(\2):", text)
    # The grammar knows no defaults of type parameters. As bounds, they name the same things.
    text = re.sub(
        r"(?m)^([ \t]*(?:class|def|async def|type) +\w+\[)(.*?\])(?=[(:]| *=)",
        lambda header: header[1] + re.sub(r"(\w+: [^,=]+)=", r"\1|", header[2]).replace("=", ":"),
        text,
    )
    try:
        return _rewritten(syntax.parse("python", f"\n{text}"), f"\n{text}".encode(), 1)
    except RecursionError:
        raise SyntaxError("nested too deeply") from None


def _rewritten(whole: Node, source: bytes, start: int | None = None) -> str:
    pieces, done = [], whole.start_byte if start is None else start
    for node in syntax.walk(whole):
        if node.start_byte >= done and (older := _older(node, source)) is not None:
            pieces += [source[done : node.start_byte], older.encode()]
            done = node.end_byte
    return b"".join([*pieces, source[done : whole.end_byte]]).decode()


def _older(node: Node, source: bytes) -> str | None:
    if node.type == "type_parameter" and node.parent and node.parent.type.endswith("_definition"):
        return "\\\n" * syntax.text(node).count("\n")
    if node.type == "type_alias_statement" and (value := node.child_by_field_name("right")):
        name = re.split(r"\W", syntax.text(node.child_by_field_name("left")))[0]
        return _spread(f"{name} = (", node, [value], source)
    if node.type in ("string", "concatenated_string") and (holes := _holes(node)):
        return _spread("''.format(", node, holes, source)
    return None


def _holes(string: Node) -> list[Node]:
    """Return the expressions in an f-string or a t-string, with those in their format specifiers."""
    found = []
    for child in string.children:
        if child == string.child_by_field_name("expression"):
            found.append(child)
        else:
            found += _holes(child)
    return found


def _spread(opening: str, whole: Node, parts: list[Node], source: bytes) -> str:
    """Return `opening` and the parts, each on its own line of the source, in place of `whole`."""
    text, row = opening, whole.start_point[0]
    for number, part in enumerate(parts):
        text += ("," if number else "") + "\n" * (part.start_point[0] - row) + _rewritten(part, source)
        row = part.end_point[0]
    return text + "\n" * (whole.end_point[0] - row) + ")"
