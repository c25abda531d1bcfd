"""Source text to syntax trees, at the least cost: a function is parsed only when someone asks for it."""

import ast
import json
import re
import threading
import warnings
import zlib

FILENAME = "<read by depbump>"
warnings.filterwarnings("ignore", module=FILENAME)
_PARSING = threading.Lock()  # some 3.11 releases keep the parser's depth count for all threads

_UP_TO_LONG_STRING = re.compile(
    r"""(?:[^"'#]++|#[^\n]*+|"(?!"")(?:[^"\\\n]++|\\.)*+"|'(?!'')(?:[^'\\\n]++|\\.)*+')*+"""
    r"""("{3}(?:[^"\\]++|\\.|"(?!""))*+"{3}|'{3}(?:[^'\\]++|\\.|'(?!''))*+'{3})""",
    re.DOTALL,
)
_FUNCTION = re.compile(
    r"\n(([ \t]*+)(?:async +)?def +(\w+)[^\n]*+(?:\n(?:\2[ \t)\]][^\n]*+|[ \t]*+(?:#[^\n]*+)?(?=\n)))*+)"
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
        from .modern import downgrade

        return _parse(downgrade(text))


def _parse(text: str) -> ast.Module:
    try:
        with _PARSING:
            return ast.parse(text, FILENAME)
    except (ValueError, MemoryError, RecursionError) as error:
        raise SyntaxError(str(error)) from None


def outline(text: str) -> tuple[ast.Module, dict[int, str]]:
    """The module with its functions left empty, and the text of each by its first line.

    `text` has been through `without_long_strings`.
    """
    short = f"\n{text}\n"
    pieces, functions, done, line = [], {}, 0, 0
    for match in _FUNCTION.finditer(short):
        line += short.count("\n", done, match.start(1))
        functions[line] = match[1]
        length = match[1].count("\n")
        pieces += [short[done : match.start(1)], f"{match[2]}def {match[3]}():0", "\n" * length]
        done, line = match.end(), line + length
    try:
        return parse("".join([*pieces, short[done:]])[1:]), functions
    except SyntaxError:  # a continuation line that is indented less than its function
        return parse(text), {}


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
    while match := _UP_TO_LONG_STRING.match(text, done):
        start, string = match.start(1), match[1]
        before = text[done:start]
        lead, _, indent = before.rpartition("\n")
        breaks = "\n" * string.count("\n")
        if indent.strip() in ("", "r", "u") and not lead.endswith(("(", ",")):
            string = f'"""{breaks}{_BEYOND_ANY_INDENT}"""'
        elif breaks:
            string = f'"""{zlib.crc32(string.encode(errors="replace"))}{breaks}{_BEYOND_ANY_INDENT}"""'
        pieces += [before, string]
        done = match.end()
    return "".join([*pieces, text[done:]])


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
