"""How a piece of code takes text apart, read from its regular expressions and its comparisons."""

import re

from tree_sitter import Node

from depbump.records.wording import join_names

from ...common.syntax import text
from .source import field, number, string

_ESCAPES = re.compile(r"\\u\w{4}|\\x\w\w|\\[a-zA-Z\d]|\\p\{\w+\}")
_SYNTAX = re.compile(r"\(\?(?:<?[:=!]|<\w+>)|\{[\d,]+\}|\w-\w")
TINY = 2000
"""Characters of code, within which a replacement is most of what a function does."""
FEW = 3
"""When more characters than this go at once, their handling has moved out of sight."""
_MARK = re.compile(r"""[!"#%&',:;<=>@`~-]""")


def change(old: list[Node], new: list[Node], reached: set[int], size: int) -> str:
    """How the handling of text differs, as the end of a sentence; "" if no difference shows."""
    was, now = (
        {
            _plain(node): node
            for node in nodes
            if _transforms(node) and (node.type != "regex" or node.id in reached)
        }
        for nodes in (old, new)
    )
    handled, handles = ({mark for node in nodes for mark in _marks(node)} for nodes in (old, new))
    is_built = any(node.type == "new_expression" and "RegExp" in text(node)[:12] for node in old + new)
    if was and not is_built and (added := {mark for node in now.values() for mark in _marks(node)} - handled):
        return f"now gives a meaning to {_listed(added)} in its input"
    sought = {mark for node in (*was.values(), *filter(_is_compared, old)) for mark in _marks(node)}
    if not is_built and 0 < len(lost := sought - handles) <= FEW:
        return f"no longer looks for {_listed(lost)} in its input"
    if was and now and was.keys() - now.keys() and now.keys() - was.keys():
        return "now takes its input apart by other patterns"
    if was and any(_replaces(now[key]) for key in now.keys() - was.keys()) and size < TINY:
        return "now makes one more replacement in its input"
    return ""


def _listed(marks: set[str]) -> str:
    return join_names("a backtick" if mark == "`" else f"`{mark}`" for mark in sorted(marks))


def _plain(pattern: Node) -> str:
    """Without the escapes and the groups that change nothing."""
    return re.sub(r"\\+(?=\W)|\?:|[\s()]", "", re.sub(r"\n[ \t]*+//.*", "", text(pattern)))


def _replaces(pattern: Node) -> bool:
    call = pattern.parent.parent if pattern.parent else None
    return text(field(field(call, "function"), "property")) == "replace"


def _is_compared(node: Node) -> bool:
    return node.type == "string" and text(field(node.parent, "operator")) in ("==", "===", "!=", "!==")


def _marks(node: Node) -> list[str]:
    if node.type == "regex":
        return _MARK.findall(_SYNTAX.sub("", _ESCAPES.sub("a", text(field(node, "pattern")))))
    if node.type == "number":
        code = number(node) or 0
        return [chr(int(code))] if 32 < code < 127 else []
    literal = string(node) or ""
    return _MARK.findall(literal) if len(literal) < 4 else []


def _transforms(node: Node) -> bool:
    """Not a pattern that only tests."""
    if node.type == "new_expression":
        return bool(
            re.fullmatch(r"""new RegExp\(\s*['"`\[].*, ?['"]g\w*['"]\s*\)""", text(node)[:3000], re.DOTALL)
        )
    if node.type != "regex":
        return False
    pattern = text(field(node, "pattern"))
    groups = len(re.findall(r"\((?!\?)", re.sub(r"\\.|\[(?:[^\\\]]|\\.)*+\]?", "", pattern)))
    return "g" in text(field(node, "flags")) or (
        groups > 0 and not (pattern[0] == "^" and pattern[-1] == "$")
    )
