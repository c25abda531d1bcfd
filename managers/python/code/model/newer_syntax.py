"""Rewrites syntax that the running Python may not know into older syntax on the same lines."""

import re

from tree_sitter import Node

from ....common import syntax


def downgrade(text: str) -> str:
    text = re.sub(r"(?m)^([ \t]*)lazy +(?=import |from )", r"\1", text)
    text = re.sub(r"(?m)^([ \t]*except\*? +)([\w.]+(?:, *[\w.]+)+):", r"\1(\2):", text)
    source, pieces, done = text.encode(), [], 0
    for node in syntax.walk(syntax.parse("python", text)):
        if node.start_byte >= done and (older := _older(node)) is not None:
            pieces += [source[done : node.start_byte], older.encode()]
            done = node.end_byte
    return b"".join([*pieces, source[done:]]).decode()


def _older(node: Node) -> str | None:
    if node.type == "type_parameter" and node.parent and node.parent.type.endswith("_definition"):
        return "\\\n" * _breaks(node)
    if node.type == "type_alias_statement":
        name = re.split(r"\W", syntax.text(node.child_by_field_name("left")))[0]
        return f"{name} = ..." + "\n" * _breaks(node)
    if node.type in ("string", "concatenated_string"):
        holes = [each for each in syntax.walk(node) if each.type == "interpolation"]
        inner = [syntax.text(hole.child_by_field_name("expression")) for hole in holes]
        simple = [code for code in inner if not re.search(r"\n|\b[ft]['\"]", code)]
        return f"''.format({', '.join(simple)}" + "\n" * _breaks(node) + ")" if holes else None
    return None


def _breaks(node: Node) -> int:
    return node.end_point[0] - node.start_point[0]
