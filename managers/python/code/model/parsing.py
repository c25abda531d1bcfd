"""Parses source text at the least cost: a body is parsed only when it is asked for."""

import ast
import re
import threading
import warnings
import zlib
from collections.abc import Iterator

FILENAME = "<read by depbump>"
warnings.filterwarnings("ignore", module=FILENAME)
_PARSING = threading.Lock()  # some 3.11 releases keep the parser's depth count for all threads

_CODE = re.compile(
    r"""(?>(?:[^"'#\n\\]++|\\.|"(?!"")(?>(?:[^"\\\n]++|\\.)*)"|'(?!'')(?>(?:[^'\\\n]++|\\.)*)')*)""",
    re.DOTALL,
)
_LONG_STRING = re.compile(
    r""""{3}(?>(?:[^"\\]++|\\.|"(?!""))*)"{3}|'{3}(?>(?:[^'\\]++|\\.|'(?!''))*)'{3}""", re.DOTALL
)
_DEFINITION = re.compile(
    r"\n(?:(?P<indent>[ \t]*+)(?:async +)?def +(?P<name>\w+)"
    r"[^\n]*+(?>(?:\n(?:(?P=indent)[ \t)\]][^\n]*+|[ \t]*+(?:#[^\n]*+)?(?=\n)))*)"
    r"|(?P<header>class \w[^:]*+:)[ \t]*+(?:#[^\n]*+)?(?>(?:\n++[ \t)\]#][^\n]*+)+))"
)
_DATA_TOKEN = (
    r"""[\[\]{}(),:. \t+-]++|\d\w*+|True|False|None|#.*+|\n(?=[\s\]})])"""
    r"""|[bru]?(?:"(?>(?:[^"\\\n]++|\\.)*)"|'(?>(?:[^'\\\n]++|\\.)*)')"""
)
_DATA = re.compile(rf"(?m)^(\w+(?:: [^=\n]+)? = )([\[{{(](?>(?>(?:{_DATA_TOKEN}){{1,999}})*))$")
"""It repeats in batches, as the matcher holds memory for each repeat until its group ends."""
LONGEST_DATA = 500_000
"""Characters of a literal with no names in it that are still parsed."""
_GOES_ON = re.compile(r"\s*+[]),}.%+]")
_BEYOND_ANY_INDENT = " " * 80
_INSIDE_STRING = f"\n{_BEYOND_ANY_INDENT}\f"
"""Stands for a line end in a string that is kept, so that its lines do not seem to end a function."""
_ONLY_WORDS = re.sub(rb"[^\w\x80-\xff]", b" ", bytes(range(256)))
LONGEST = 1 << 20
"""Characters that are parsed at once. A tree takes up to 200 times the memory of its text."""


def words_of(text: str) -> list[str]:
    """Return the names and numbers in a text. It takes a fifth of the time that a pattern would."""
    return text.encode(errors="replace").translate(_ONLY_WORDS).decode().split()


def parse(text: str) -> ast.Module:
    """Return the tree, or raise `SyntaxError`. Syntax too new for this Python is rewritten first."""
    if len(text) > LONGEST:
        raise SyntaxError("too long")
    text = text.replace(_INSIDE_STRING, "\n")
    try:
        return _parse(text)
    except SyntaxError:
        from .newer_syntax import downgrade

        return _parse(downgrade(text))


def _parse(text: str) -> ast.Module:
    try:
        with _PARSING:
            return ast.parse(text, FILENAME)
    except (ValueError, MemoryError, RecursionError) as error:
        raise SyntaxError(str(error)) from None


def outline(text: str) -> tuple[ast.Module, dict[int, str]]:
    """Return the tree with functions and outer classes left empty, and their texts by first line.

    `text` has been through `without_long_strings`.
    """
    short = f"\n{text}\n"
    pieces, texts, done, line = [], {}, 0, 0
    for match in _DEFINITION.finditer(short):
        start, header = match.start() + 1, match["header"] or f"{match['indent']}def {match['name']}():"
        line += short.count("\n", done, start)
        texts[line] = short[start : match.end()]
        length = texts[line].count("\n")
        pieces += [short[done:start], header, "pass", "\n" * (length - header.count("\n"))]
        done, line = match.end(), line + length
    try:
        return parse("".join([*pieces, short[done:]])[1:]), texts
    except SyntaxError:  # a continuation line that is indented less than its function
        return parse(text), {}


def outline_class(text: str) -> tuple[list[ast.stmt], dict[int, str]]:
    """Return the outline of one of `outline`'s classes, whose header is on line 1."""
    header, _, body = text.partition(":")
    tree, texts = outline("\n" * header.count("\n") + f"if 1:{body}")
    assert isinstance(tree.body[0], ast.If)
    return tree.body[0].body, texts


def parse_function(text: str) -> ast.FunctionDef | ast.AsyncFunctionDef:
    """Return the tree of one of `outline`'s functions, with its `def` on line 2."""
    indented = text[0] in " \t"
    first = parse(("if 1:\n" if indented else "\n") + text + "\n").body[0]
    node = first.body[0] if isinstance(first, ast.If) else first
    assert isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))
    return node


def without_long_strings(text: str) -> str:
    """Leave only a checksum of docstrings, of huge literals and of long strings that hold no code.

    Lines keep their numbers.
    """
    text = _DATA.sub(_without_data, text) if len(text) > LONGEST_DATA else text
    pieces, done = [], 0
    for start, end in _long_strings(text):
        before = text[done:start]
        string, breaks = text[start:end], "\n" * text.count("\n", start, end)
        lead, _, indent = before.rpartition("\n")
        is_docstring = indent.strip() in ("", "r", "u") and _stands_alone(text, done + len(lead), end)
        is_format = "{" in string and re.search(r"(?i)\b(r?[ft]|[ft]r)$", before[-3:])
        if not is_docstring and ("import " in string or is_format):
            string = string.replace("\n", _INSIDE_STRING)
        elif is_docstring or breaks:
            is_raw = "\\" in string and "r" in before[-2:].lower()
            string = (
                f'"""{zlib.crc32(string.encode(errors="replace"), is_raw)}{breaks}{_BEYOND_ANY_INDENT}"""'
            )
        pieces += [before, string]
        done = end
    return "".join([*pieces, text[done:]])


def _without_data(match: re.Match[str]) -> str:
    if len(data := match[2]) < LONGEST_DATA or not data.rstrip().endswith(("]", "}", ")")):
        return match[0]
    return f"{match[1]}(...)[{zlib.crc32(data.encode(errors='replace'))}]" + "\n" * data.count("\n")


def _stands_alone(text: str, line_end_before: int, end: int) -> bool:
    """Return whether a string that starts a line looks like a statement of its own."""
    last = text[max(0, line_end_before - 200) : line_end_before].rstrip()[-1:]
    return last not in tuple("([{,\\=+%") and not _GOES_ON.match(text, end)


def _long_strings(text: str) -> Iterator[tuple[int, int]]:
    """Yield the spans of the triple-quoted strings. For speed, only lines with three quotes are scanned."""
    at, double, single = 0, text.find('"""'), text.find("'''")
    while double >= 0 or single >= 0:
        start = single if double < 0 or 0 <= single < double else double
        line = text.rfind("\n", at, start)
        while line > at and text[line - 1] == "\\":  # it may go on with a short string
            line = text.rfind("\n", at, line - 1)
        code = _CODE.match(text, max(at, line + 1))
        assert code
        start, end = code.end(), -1
        if (quotes := text[start : start + 3]) in ('"""', "'''"):
            end = text.find(quotes, start + 3)
            if end > 0 and text[end - 1] == "\\":
                end = match.end() - 3 if (match := _LONG_STRING.match(text, start)) else -1
        if end > 0:
            yield start, (at := end + 3)
        else:
            at = text.find("\n", start) + 1 or len(text)
        double = text.find('"""', at) if 0 <= double < at else double
        single = text.find("'''", at) if 0 <= single < at else single
