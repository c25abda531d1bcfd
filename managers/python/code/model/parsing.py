"""Source text to syntax trees, at the least cost: a body is parsed only when someone asks for it."""

import ast
import json
import re
import threading
import warnings
import zlib
from collections.abc import Iterator

FILENAME = "<read by depbump>"
warnings.filterwarnings("ignore", module=FILENAME)
_PARSING = threading.Lock()  # some 3.11 releases keep the parser's depth count for all threads

_CODE = re.compile(
    r"""(?:[^"'#\n\\]++|\\.|"(?!"")(?:[^"\\\n]++|\\.)*+"|'(?!'')(?:[^'\\\n]++|\\.)*+')*+""", re.DOTALL
)
_LONG_STRING = re.compile(
    r""""{3}(?:[^"\\]++|\\.|"(?!""))*+"{3}|'{3}(?:[^'\\]++|\\.|'(?!''))*+'{3}""", re.DOTALL
)
_DEFINITION = re.compile(
    r"\n(?:(?P<indent>[ \t]*+)(?:async +)?def +(?P<name>\w+)"
    r"[^\n]*+(?:\n(?:(?P=indent)[ \t)\]][^\n]*+|[ \t]*+(?:#[^\n]*+)?(?=\n)))*+"
    r"|(?P<header>class \w[^:]*+:)[ \t]*+(?:#[^\n]*+)?(?:\n++[ \t)\]#][^\n]*+)++)"
)
_BEYOND_ANY_INDENT = " " * 80
LONGEST = 4 << 20
"""Characters that are parsed at once. A tree takes up to 200 times the memory of its text."""


def parse(text: str) -> ast.Module:
    """Raises `SyntaxError`. Syntax that is newer than the running Python is first rewritten."""
    if len(text) > LONGEST:
        raise SyntaxError("too long")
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
    """The module with its functions and outer classes left empty, and the text of each by its first line.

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
    """The body of one of `outline`'s classes, whose header is on line 1."""
    header, _, body = text.partition(":")
    tree, texts = outline("\n" * header.count("\n") + f"if 1:{body}")
    assert isinstance(tree.body[0], ast.If)
    return tree.body[0].body, texts


def parse_function(text: str) -> ast.FunctionDef | ast.AsyncFunctionDef:
    """One of `outline`'s functions. Its `def` is on line 2."""
    indented = text[0] in " \t"
    first = parse(("if 1:\n" if indented else "\n") + text + "\n").body[0]
    node = first.body[0] if isinstance(first, ast.If) else first
    assert isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    return node


def without_long_strings(text: str) -> str:
    """Empties docstrings, and leaves a checksum of other long strings. Lines keep their numbers."""
    pieces, done = [], 0
    for start, end in _long_strings(text):
        before = text[done:start]
        lead, _, indent = before.rpartition("\n")
        string, breaks = text[start:end], "\n" * text.count("\n", start, end)
        if indent.strip() in ("", "r", "u") and not lead.endswith(("(", ",")):
            string = f'"""{breaks}{_BEYOND_ANY_INDENT}"""'
        elif breaks:
            string = f'"""{zlib.crc32(string.encode(errors="replace"))}{breaks}{_BEYOND_ANY_INDENT}"""'
        pieces += [before, string]
        done = end
    return "".join([*pieces, text[done:]])


def _long_strings(text: str) -> Iterator[tuple[int, int]]:
    """Only the lines with three quotes are scanned: a search for those is many times faster."""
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


def notebook_code(text: str) -> str:
    """A notebook's code, each line where it stands in the file, so that findings cite the file's lines."""
    try:
        cells = [cell["source"] for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
        cells = [cell.splitlines(keepends=True) if isinstance(cell, str) else list(cell) for cell in cells]
        sources = [line for cell in cells if cell and not cell[0].startswith("%%") for line in cell]
        spellings = [(line.rstrip("\n"), json.dumps(line, ensure_ascii=False)) for line in sources]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise SyntaxError("not a notebook") from None
    lines: list[str] = []
    position = number = 0
    for line, spelling in spellings:
        if (found := text.find(spelling, position, position + (4 << 20))) >= 0:
            number += text.count("\n", position, found)
            position = found + 1
        lines += [""] * (number - len(lines))
        lines.append(re.sub(r"^(\s*)(?:\w+ *= *)?(?:!|%[a-z]|\?).*", r"\1pass", line))
    return "\n".join(lines)
