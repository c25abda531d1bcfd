"""Finds the Python in files that are not plain modules: notebooks, doctests, scripts and dialects.

Each line of code keeps the number that it has in its file, so that findings cite the file's lines.
"""

import json
import re
from collections.abc import Iterable, Iterator
from textwrap import dedent

Snippets = Iterator[tuple[int, str]]
"""Pieces of code, each with its offset in the file."""

PLAIN = re.compile(r"\.(py|pyi|pyw|wsgi|tac|rpy)$|(^|/)(SConstruct|SConscript|wscript)$")
DIALECT = re.compile(r"\.(pyx|pxd|pxi|smk|sage|py[.-](mako|j2|jinja2?|tm?pl|template))$|(^|/)Snakefile$")
"""Languages and templates that extend Python, and that its parser does not know."""
HOST = re.compile(
    r"\.(ipynb|ipy|[qR]md|md|sh|bash|mk|ya?ml|toml|ini|cfg|f?cgi)$|(^|/)(Dockerfile[^/]*|[^/.]+)$"
)
"""Files that may be Python scripts, or hold some code."""
PLAIN_IMPORT = re.compile(r"(?m)^(?:from [\w.]+ )?import (\([^()]*+\)|.*)")
"""The imports that are followed in a dialect."""
_SHEBANG = re.compile(r"#!.*\b(python|pypy|uv run|pipx run)")
_INTERPRETER = r"(?:python[\d.]*|PYTHON[)}]?)[^\n<|;&]{0,80}?"
_COMMAND = re.compile(rf"""{_INTERPRETER} -c +(?:"((?>(?:[^"\\]|\\.)*))"|'([^']*+)')""", re.DOTALL)
_HEREDOC = re.compile(rf"""{_INTERPRETER}<<-? *["']?(\w+).*\n((?:.*\n){{0,2000}}?)[ \t]*\1$""", re.MULTILINE)
_CELL = re.compile(r"^```+ *\{(?:python|code-cell)\b.*\n(?::\w.*\n)*((?>(?:(?!```).*\n)*))", re.MULTILINE)
_EXAMPLE = re.compile(r"^([ \t]*+)>>> (.*(?>(?:\n\1\.\.\.(?: .*)?)*))(\n\1Traceback)?", re.MULTILINE)
_RUNS_PYTHON = r"%%?(?:time|timeit|capture|prun)\b(?: +-\w+(?: \d+)?)* *"
"""The magics whose argument or cell is Python."""


def python_code(path: str, text: str) -> str:
    """Return the Python that a file holds. Raises `SyntaxError` for a notebook that is malformed."""
    if PLAIN.search(path) or _SHEBANG.match(text):
        return text
    if path.endswith(".ipynb"):
        return _notebook(text)
    if path.endswith(".ipy"):
        return "\n".join(map(_without_magic, text.split("\n")))
    if DIALECT.search(path):
        return _imported_names(text)
    if path.endswith("md"):
        return _in_place(text, ((cell.start(1), cell[1]) for cell in _CELL.finditer(text)))
    return _in_place(text, sorted(_in_shell(text))) if "import" in text else ""


def doctest_code(text: str) -> str:
    """Return the examples that doctest would run and expect to work."""
    examples = (
        (example.start(), re.sub(r"\n[ \t]*\.\.\. ?", "\n", example[2]))
        for example in _EXAMPLE.finditer(text)
        if not example[3] and "+SKIP" not in example[2]
    )
    return _in_place(text, examples)


def _in_shell(text: str) -> Snippets:
    for command in _COMMAND.finditer(text):
        code = re.sub(r'\\(["$])', r"\1", command[1]) if command[1] else command[2] or ""
        yield command.start(), code
    for heredoc in _HEREDOC.finditer(text):
        yield heredoc.start(2), heredoc[2]


def _in_place(text: str, snippets: Iterable[tuple[int, str]]) -> str:
    lines: list[str] = []
    position = number = 0
    for offset, code in snippets:
        number += text.count("\n", position, offset)
        position = offset
        if number >= len(lines):
            lines += [""] * (number - len(lines)) + dedent(code).rstrip().split("\n")
    return "\n".join(lines)


def _imported_names(text: str) -> str:
    """Return a dialect's unconditional imports, and the dotted names that start with what they bind."""
    imports = list(PLAIN_IMPORT.finditer(text))
    bound = {word for each in imports for word in re.findall(r"\w+", each[1])}
    names = re.finditer(
        r"""#.*|"{3}(?s:.*?)"{3}|"[^"\n]*"|'[^'\n]*'|cimport .*|(\w++)(?>(?:\.\w++)*)""", text
    )
    has_guards = re.search(r"hasattr|AttributeError|__version__", text)
    read = [name for name in names if name[1] in bound and "." in name[0] and not has_guards]
    return _in_place(text, sorted((each.start(), each[0]) for each in imports + read))


def _notebook(text: str) -> str:
    try:
        cells = [cell["source"] for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
        cells = [cell.splitlines(keepends=True) if isinstance(cell, str) else list(cell) for cell in cells]
        sources = [(line, _cell_line(line.rstrip("\n"), cell[0])) for cell in cells for line in cell]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise SyntaxError("not a notebook") from None
    lines: list[str] = []
    position = number = 0
    for line, code in sources:
        if (found := text.find(json.dumps(line, ensure_ascii=False), position, position + (4 << 20))) >= 0:
            number += text.count("\n", position, found)
            position = found + 1
        lines += [""] * (number - len(lines)) + [code]
    return "\n".join(lines)


def _cell_line(line: str, first_line: str) -> str:
    """Return a line of a cell as Python. One in another language becomes a string, where imports show."""
    is_python = not first_line.startswith("%%") or re.match(_RUNS_PYTHON, first_line)
    return _without_magic(line) if is_python else repr(line)


def _without_magic(line: str) -> str:
    line = re.sub(rf"^(\s*(?:\w+ *= *)?){_RUNS_PYTHON}", r"\1", line)
    magic = re.fullmatch(r"(\s*)((?:\w+ *= *)?(?:!(?!=)|%%?[a-z]|\?).*|[\w.]+\?+)", line)
    return magic[1] + repr(magic[2]) if magic else line
