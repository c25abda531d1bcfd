"""Which punctuation a piece of code takes text apart at, read from its regular expressions."""

import re

from tree_sitter import Node

from ...syntax import text, walk
from .source import field, number, string

_ESCAPES = re.compile(r"\\u\w{4}|\\x\w\w|\\[a-zA-Z\d]|\\p\{\w+\}")
_SYNTAX = re.compile(r"\(\?(?:<?[:=!]|<\w+>)|\{[\d,]+\}|\w-\w")
_MARK = re.compile(r"""[!"#%&',:;<=>@`~-]""")


def new_marks(before: list[Node], after: list[Node]) -> list[str]:
    """Those that the new patterns capture around or replace, and that the old code never looked at."""
    old, new = ([node for root in roots for node in walk(root)] for roots in (before, after))
    if not any(node.type == "regex" for node in old) or any(
        b"RegExp(" in (root.text or b"") for root in before
    ):
        return []
    handled = {mark for node in old for mark in _marks(node)}
    return sorted({mark for node in new if _transforms(node) for mark in _marks(node)} - handled)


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
    if node.type != "regex":
        return False
    pattern = text(field(node, "pattern"))
    groups = len(re.findall(r"(?<!\\)\((?!\?)", pattern))
    return "g" in text(field(node, "flags")) or (
        groups > 0 and not (pattern[0] == "^" and pattern[-1] == "$")
    )
